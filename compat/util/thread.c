/* Creates threads with the CPU mask and scheduling policy that the process had at load time. */
#include "compat/util/thread.h"

#include "compat/util/cancellation.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_SLICE_NS 100000

/* Linux supports up to 8,192 processors. */
#define MAX_CPUS 8192

struct placement {
	bool has_cpus;
	cpu_set_t cpus[MAX_CPUS / CPU_SETSIZE];
	int policy; /* -1 if it is not known */
	struct sched_param priority;
};

static struct placement of_process = { .policy = -1 };

static void get_placement(pid_t thread, struct placement *out)
{
	*out = (struct placement){ .policy = sched_getscheduler(thread) };
	out->has_cpus = !sched_getaffinity(thread, sizeof(out->cpus), out->cpus);
	sched_getparam(thread, &out->priority);
}

/* In a static link, priority 101 runs this before the program's own constructors. */
__attribute__((constructor(101))) static void note_process_placement(void)
{
	get_placement(getpid(), &of_process);
}

static bool ask_for_process_policy(pthread_attr_t *attributes, const struct placement *own)
{
	const bool is_real_time = of_process.policy == SCHED_FIFO || of_process.policy == SCHED_RR;
	const struct sched_param none = { 0 };

	if (of_process.policy < 0 ||
	    (own->policy == of_process.policy &&
	     own->priority.sched_priority == of_process.priority.sched_priority))
		return false;
	/* pthread attributes can name only SCHED_FIFO, SCHED_RR and SCHED_OTHER. */
	pthread_attr_setschedpolicy(attributes, is_real_time ? of_process.policy : SCHED_OTHER);
	pthread_attr_setschedparam(attributes, is_real_time ? &of_process.priority : &none);
	return !pthread_attr_setinheritsched(attributes, PTHREAD_EXPLICIT_SCHED);
}

static bool ask_for_process_cpus(pthread_attr_t *attributes, const struct placement *own)
{
	return of_process.has_cpus && memcmp(own->cpus, of_process.cpus, sizeof(own->cpus)) != 0 &&
	       !pthread_attr_setaffinity_np(attributes, sizeof(of_process.cpus), of_process.cpus);
}

/* The policy and CPU mask are set only if they differ, since a sandbox may forbid those calls. */
int thread_create(pthread_t *thread, pthread_attr_t *attributes, void *(*run)(void *),
		  void *argument)
{
	struct placement own;

	get_placement(0, &own);

	const bool sets_policy = ask_for_process_policy(attributes, &own);
	const bool sets_cpus = ask_for_process_cpus(attributes, &own);
	int error = pthread_create(thread, attributes, run, argument);

	/* The process may have lost the right to that policy, or its cpuset may have shrunk. */
	if (error == EPERM && sets_policy) {
		pthread_attr_setinheritsched(attributes, PTHREAD_INHERIT_SCHED);
		error = pthread_create(thread, attributes, run, argument);
	}
	if (error && sets_cpus) {
		pthread_attr_setaffinity_np(attributes, 0, own.cpus);
		error = pthread_create(thread, attributes, run, argument);
	}
	return error;
}

struct launch {
	void *(*run)(void *);
	void *argument;
	sem_t has_begun;
};

static void *enter_thread(void *context)
{
	struct launch *launch = context;
	void *(*run)(void *) = launch->run;
	void *argument = launch->argument;

	sem_post(&launch->has_begun);
	return run(argument);
}

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
	struct launch launch = { .run = run, .argument = argument };
	sigset_t all;
	sigset_t before;
	pthread_attr_t attributes;
	pthread_t started;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	sem_init(&launch.has_begun, 0, 0);
	pthread_attr_init(&attributes);

	const int error = thread_create(&started, &attributes, enter_thread, &launch);
	pthread_attr_destroy(&attributes);
	/*
	 * Wait for the thread: a fork during its start would leave ASan's allocator locked in the
	 * child.
	 */
	while (!error && uncancelled(sem_wait(&launch.has_begun)))
		continue;
	sem_destroy(&launch.has_begun);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (error)
		return false;

	pthread_setname_np(started, name);
	if (thread)
		*thread = started;
	else
		pthread_detach(started);
	return true;
}

void thread_shorten_slice(void)
{
	/* This is the kernel's struct sched_attr, whose header clashes with <sched.h>. */
	struct {
		uint32_t size;
		uint32_t policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t slice_ns;
		uint64_t deadline_ns;
		uint64_t period_ns;
	} attributes = { 0 };

	/* A seccomp filter such as systemd's ~@resources may kill the process for sched_setattr. */
	if (prctl(PR_GET_SECCOMP) ||
	    syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) ||
	    attributes.policy != SCHED_OTHER)
		return;
	attributes.slice_ns = SHORTEST_SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}
