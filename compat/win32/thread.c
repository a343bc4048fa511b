/* Win32 threads. A thread's handle is an event, which is set when the thread ends. */
#include "compat/win32/thread.h"

#include "compat/object/event.h"
#include "compat/util/clock.h"
#include "compat/util/thread.h"
#include "compat/win32/error.h"
#include "include/win32/ndkit/threads.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define NICE_PER_PRIORITY 5

/* pthread_exit loads the unwinder on this stack. */
#define EXIT_STACK_SIZE (64 << 10)

/*
 * The fields are under the sync lock, except exit_code, which only the thread itself touches until
 * it has ended.
 */
struct thread {
	struct event ended;
	LPTHREAD_START_ROUTINE routine;
	void *parameter;
	pid_t id;
	DWORD exit_code;
	bool suspended;
};

static const struct handle_type thread_type = { .waitable = true };

/*
 * This key's destructor runs however the thread ends, and after the destructors of C++'s
 * thread_local objects.
 */
static pthread_key_t current;
static bool has_key;

static void announce_end(void *argument)
{
	struct thread *thread = argument;

	sync_lock();
	event_set(&thread->ended);
	handle_object_put(&thread->ended.object);
	sync_unlock();
}

static void *run_thread(void *argument)
{
	struct thread *thread = argument;
	const bool keyed = !pthread_setspecific(current, thread);

	sync_lock();
	thread->id = gettid();
	sync_wake(&thread->id, 1);
	while (thread->suspended)
		sync_sleep(&thread->suspended, SYNC_FOREVER);
	sync_unlock();

	thread->exit_code = thread->routine(thread->parameter);
	if (!keyed)
		announce_end(thread);
	return NULL;
}

static bool start_thread(struct thread *thread, size_t stack_size)
{
	pthread_attr_t attributes;
	pthread_t started;
	size_t usual_size = 0;

	has_key = has_key || !pthread_key_create(&current, announce_end);
	if (!has_key || pthread_attr_init(&attributes))
		return false;
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_getstacksize(&attributes, &usual_size);

	const bool running = !pthread_attr_setstacksize(&attributes, MAX(stack_size, usual_size)) &&
			     !thread_create(&started, &attributes, run_thread, thread);
	pthread_attr_destroy(&attributes);
	if (running)
		handle_object_get(&thread->ended.object);
	return running;
}

HANDLE CreateThread(const void *attributes, SIZE_T stack_size, LPTHREAD_START_ROUTINE routine,
		    LPVOID parameter, DWORD flags, DWORD *id)
{
	HANDLE handle = NULL;

	(void)attributes;
	if (!routine || flags & ~(CREATE_SUSPENDED | STACK_SIZE_PARAM_IS_A_RESERVATION)) {
		win32_result(ERROR_INVALID_PARAMETER);
		return NULL;
	}

	sync_lock();
	struct thread *thread =
		(struct thread *)handle_create(&thread_type, sizeof(*thread), &handle);
	if (thread) {
		thread->ended.manual_reset = true;
		thread->routine = routine;
		thread->parameter = parameter;
		/* The thread starts suspended, since its routine may read *id, stored below. */
		thread->suspended = true;
	}

	const bool running = thread && start_thread(thread, stack_size);
	while (running && !thread->id)
		sync_sleep(&thread->id, SYNC_FOREVER);
	if (running && id)
		*id = (DWORD)thread->id;
	sync_unlock();

	if (!running) {
		CloseHandle(handle);
		win32_result(ERROR_NOT_ENOUGH_MEMORY);
		return NULL;
	}
	if (!(flags & CREATE_SUSPENDED))
		ResumeThread(handle);
	return handle;
}

static struct thread *thread_lookup(HANDLE handle)
{
	struct thread *thread = (struct thread *)handle_lookup(handle, &thread_type);

	win32_result(thread || handle == CURRENT_THREAD ? ERROR_SUCCESS : ERROR_INVALID_HANDLE);
	return thread;
}

DWORD ResumeThread(HANDLE handle)
{
	DWORD suspensions = handle == CURRENT_THREAD ? 0 : MAXDWORD;

	sync_lock();
	struct thread *thread = thread_lookup(handle);
	if (thread) {
		suspensions = thread->suspended;
		thread->suspended = false;
		sync_wake(&thread->suspended, 1);
	}
	sync_unlock();
	return suspensions;
}

static void exit_thread(void)
{
	pthread_exit(NULL);
}

/*
 * pthread_exit unwinds the stack, which runs destructors and aborts at a `catch (...)`. Windows
 * does neither. From a new context the unwinder finds no frames, and the thread simply ends.
 */
static _Noreturn void exit_without_unwinding(void)
{
	char stack[EXIT_STACK_SIZE];
	ucontext_t context;

	if (!getcontext(&context)) {
		context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
		context.uc_link = NULL;
		makecontext(&context, exit_thread, 0);
		setcontext(&context);
	}
	pthread_exit(NULL);
}

void ExitThread(DWORD exit_code)
{
	sync_lock();
	struct thread *thread = has_key ? pthread_getspecific(current) : NULL;
	if (thread)
		thread->exit_code = exit_code;
	sync_unlock();
	exit_without_unwinding();
}

BOOL GetExitCodeThread(HANDLE handle, DWORD *exit_code)
{
	if (!exit_code)
		return win32_result(ERROR_INVALID_PARAMETER);

	sync_lock();
	const struct thread *thread = thread_lookup(handle);
	const bool found = thread || handle == CURRENT_THREAD;
	if (found)
		*exit_code = thread && thread->ended.signalled ? thread->exit_code : STILL_ACTIVE;
	sync_unlock();
	return found;
}

HANDLE GetCurrentThread(void)
{
	return CURRENT_THREAD;
}

DWORD GetCurrentThreadId(void)
{
	return (DWORD)gettid();
}

DWORD GetCurrentProcessId(void)
{
	return (DWORD)getpid();
}

BOOL thread_apply(HANDLE handle, int (*change)(pid_t id, void *context), void *context)
{
	sync_lock();
	const struct thread *thread = thread_lookup(handle);
	bool done = thread || handle == CURRENT_THREAD;
	if (done && !(thread && thread->ended.signalled) &&
	    change(thread ? thread->id : gettid(), context))
		done = win32_result(error_from_errno(errno));
	sync_unlock();
	return done;
}

static int set_nice(pid_t id, void *nice_value)
{
	return setpriority(PRIO_PROCESS, (id_t)id, *(const int *)nice_value);
}

BOOL SetThreadPriority(HANDLE handle, int priority)
{
	if ((priority < THREAD_PRIORITY_LOWEST && priority != THREAD_PRIORITY_IDLE) ||
	    (priority > THREAD_PRIORITY_HIGHEST && priority != THREAD_PRIORITY_TIME_CRITICAL))
		return win32_result(ERROR_INVALID_PARAMETER);

	/* The kernel clamps the two extremes to its range. */
	int nice_value = -NICE_PER_PRIORITY * priority;
	return thread_apply(handle, set_nice, &nice_value);
}

static long count_preemptions(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

BOOL SwitchToThread(void)
{
	const long before = count_preemptions();

	sched_yield();
	return count_preemptions() != before;
}

void Sleep(DWORD milliseconds)
{
	const struct timespec until = timespec_from_ns(sync_deadline(milliseconds));

	if (!milliseconds)
		sched_yield();
	while (milliseconds &&
	       clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
}
