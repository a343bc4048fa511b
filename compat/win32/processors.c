/* Processor groups, and the affinity of threads. */
#include "include/win32/ndkit/processors.h"

#include "compat/win32/error.h"
#include "compat/win32/thread.h"

#define GROUP_SIZE 64
/* Linux supports up to 8,192 processors. */
#define MAX_GROUPS 128

/* The kernel's CPU mask is an array of 64-bit words, so each word is the mask of a group. */
union cpu_mask {
	cpu_set_t set;
	KAFFINITY groups[MAX_GROUPS];
};

DWORD GetActiveProcessorCount(WORD group)
{
	const long online = sysconf(_SC_NPROCESSORS_ONLN);
	const DWORD total = (DWORD)MAX(online, 1);
	const DWORD first = (DWORD)group * GROUP_SIZE;

	if (group == ALL_PROCESSOR_GROUPS)
		return total;
	return first < total ? MIN(total - first, GROUP_SIZE)
			     : (DWORD)win32_result(ERROR_INVALID_PARAMETER);
}

WORD GetActiveProcessorGroupCount(void)
{
	return (WORD)howmany(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), GROUP_SIZE);
}

void GetCurrentProcessorNumberEx(PROCESSOR_NUMBER *processor)
{
	unsigned int cpu = 0;

	getcpu(&cpu, NULL);
	*processor =
		(PROCESSOR_NUMBER){ .Group = (WORD)(cpu / GROUP_SIZE), .Number = cpu % GROUP_SIZE };
}

DWORD GetCurrentProcessorNumber(void)
{
	PROCESSOR_NUMBER processor;

	GetCurrentProcessorNumberEx(&processor);
	return processor.Number;
}

static int get_affinity(pid_t id, void *affinity)
{
	union cpu_mask mask;
	WORD group = 0;

	if (sched_getaffinity(id, sizeof(mask), &mask.set))
		return -1;
	while (group < MAX_GROUPS - 1 && !mask.groups[group])
		group++;
	*(GROUP_AFFINITY *)affinity =
		(GROUP_AFFINITY){ .Mask = mask.groups[group], .Group = group };
	return 0;
}

static int swap_affinity(pid_t id, void *context)
{
	GROUP_AFFINITY *affinity = context;
	union cpu_mask mask = { .groups = { 0 } };

	mask.groups[affinity->Group] = affinity->Mask;
	return get_affinity(id, affinity) ? -1 : sched_setaffinity(id, sizeof(mask), &mask.set);
}

BOOL GetThreadGroupAffinity(HANDLE handle, GROUP_AFFINITY *affinity)
{
	return affinity ? thread_apply(handle, get_affinity, affinity)
			: win32_result(ERROR_NOACCESS);
}

BOOL SetThreadGroupAffinity(HANDLE handle, const GROUP_AFFINITY *affinity, GROUP_AFFINITY *previous)
{
	if (!affinity || affinity->Group >= MAX_GROUPS)
		return win32_result(ERROR_INVALID_PARAMETER);

	GROUP_AFFINITY swapped = *affinity;
	const BOOL done = thread_apply(handle, swap_affinity, &swapped);
	if (done && previous)
		*previous = swapped;
	return done;
}

DWORD_PTR SetThreadAffinityMask(HANDLE handle, DWORD_PTR mask)
{
	GROUP_AFFINITY affinity = { .Mask = mask };

	return SetThreadGroupAffinity(handle, &affinity, &affinity) ? affinity.Mask : 0;
}

BOOL GetProcessAffinityMask(HANDLE process, DWORD_PTR *process_mask, DWORD_PTR *system_mask)
{
	union cpu_mask mask;

	if (process != INVALID_HANDLE_VALUE)
		return win32_result(ERROR_INVALID_HANDLE);
	if (sched_getaffinity(getpid(), sizeof(mask), &mask.set))
		return win32_result(error_from_errno(errno));
	if (process_mask)
		*process_mask = mask.groups[0];
	if (system_mask)
		*system_mask =
			mask.groups[0] |
			UINTPTR_MAX >> (GROUP_SIZE - GetActiveProcessorCount(0)) % GROUP_SIZE;
	return TRUE;
}
