/* Facts about the machine, and UuidCompare. */
#include "include/win32/ndkit/system.h"

#include "compat/win32/address_space.h"
#include "compat/win32/error.h"
#include "compat/win32/filetime.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE PROCESSOR_ARCHITECTURE_AMD64
#elif defined(__aarch64__)
#define ARCHITECTURE PROCESSOR_ARCHITECTURE_ARM64
#else
#define ARCHITECTURE PROCESSOR_ARCHITECTURE_UNKNOWN
#endif

/* The start of a /proc file is enough for the lines that are read here. */
struct proc_file {
	char text[4096];
};

static bool read_proc(struct proc_file *file, const char *path)
{
	const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	const ssize_t length =
		descriptor < 0 ? -1 : read(descriptor, file->text, sizeof(file->text) - 1);

	if (descriptor >= 0)
		close(descriptor);
	file->text[MAX(length, 0)] = '\0';
	return win32_result(length > 0 ? ERROR_SUCCESS : ERROR_NOT_SUPPORTED);
}

/* Returns in bytes the value of a line such as "MemTotal: 4 kB", or 0 if there is none. */
static uint64_t bytes_after(const struct proc_file *file, const char *label)
{
	const char *line = strstr(file->text, label);

	return line ? strtoull(line + strlen(label), NULL, 10) << 10 : 0;
}

void GetSystemInfo(SYSTEM_INFO *info)
{
	const long online = sysconf(_SC_NPROCESSORS_ONLN);
	const DWORD processors = (DWORD)MAX(online, 1);

	*info = (SYSTEM_INFO){
		.wProcessorArchitecture = ARCHITECTURE,
		.dwPageSize = (DWORD)getpagesize(),
		.lpMinimumApplicationAddress = (void *)ALLOCATION_GRANULARITY,
		.lpMaximumApplicationAddress = (void *)(address_space_end() - 1),
		.dwActiveProcessorMask = UINTPTR_MAX >> (64 - MIN(processors, 64)),
		.dwNumberOfProcessors = processors,
		.dwAllocationGranularity = ALLOCATION_GRANULARITY,
	};
}

BOOL GlobalMemoryStatusEx(MEMORYSTATUSEX *status)
{
	struct proc_file memory;
	struct proc_file process;

	if (!status || status->dwLength != sizeof(*status))
		return win32_result(ERROR_INVALID_PARAMETER);
	if (!read_proc(&memory, "/proc/meminfo") || !read_proc(&process, "/proc/self/status"))
		return FALSE;

	const uint64_t total = bytes_after(&memory, "MemTotal:");
	const uint64_t available = bytes_after(&memory, "MemAvailable:");
	*status = (MEMORYSTATUSEX){
		.dwLength = sizeof(*status),
		.dwMemoryLoad = total ? (DWORD)(100 * (total - available) / total) : 0,
		.ullTotalPhys = total,
		.ullAvailPhys = available,
		.ullTotalPageFile = total + bytes_after(&memory, "SwapTotal:"),
		.ullAvailPageFile = available + bytes_after(&memory, "SwapFree:"),
		.ullTotalVirtual = address_space_end(),
		.ullAvailVirtual = address_space_end() - bytes_after(&process, "VmSize:"),
	};
	return TRUE;
}

BOOL GetSystemTimes(FILETIME *idle, FILETIME *kernel, FILETIME *user)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IO_WAIT,
		IRQ,
		SOFT_IRQ,
		COLUMNS
	};
	const uint64_t ticks_per_jiffy = TICKS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
	struct proc_file file;
	uint64_t ticks[COLUMNS];

	if (!read_proc(&file, "/proc/stat"))
		return FALSE;

	char *next = file.text + strcspn(file.text, " ");
	for (size_t i = 0; i < COLUMNS; i++)
		ticks[i] = strtoull(next, &next, 10) * ticks_per_jiffy;

	/*
	 * Programs divide by the time between two calls, which may be less than a jiffy and so read
	 * as 0. Each call therefore adds one tick of system time, which is less than the call has
	 * spent in the kernel.
	 */
	static atomic_uint_fast64_t calls;
	ticks[SYSTEM] += ++calls;

	const uint64_t idle_ticks = ticks[IDLE] + ticks[IO_WAIT];
	if (idle)
		*idle = filetime_from_ticks(idle_ticks);
	if (kernel)
		*kernel = filetime_from_ticks(idle_ticks + ticks[SYSTEM] + ticks[IRQ] +
					      ticks[SOFT_IRQ]);
	if (user)
		*user = filetime_from_ticks(ticks[USER] + ticks[NICE]);
	return TRUE;
}

static uint64_t leading_fields(const UUID *uuid)
{
	return (uint64_t)uuid->Data1 << 32 | (uint64_t)uuid->Data2 << 16 | uuid->Data3;
}

int UuidCompare(const UUID *a, const UUID *b, RPC_STATUS *status)
{
	static const UUID nil;

	a = a ? a : &nil;
	b = b ? b : &nil;
	if (status)
		*status = RPC_S_OK;
	if (leading_fields(a) != leading_fields(b))
		return leading_fields(a) < leading_fields(b) ? -1 : 1;

	const int order = memcmp(a->Data4, b->Data4, sizeof(a->Data4));
	return (order > 0) - (order < 0);
}
