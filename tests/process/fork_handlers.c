/*
 * A program whose own fork handlers guard a mutex under which it calls SetEvent. It installs them
 * before it first uses the library. With LIBRARY defined, it loads the library only after that.
 */
#include <dlfcn.h>
#include <netdirect.h>
#include <pthread.h>
#include <rdma/winverbs.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FORKS 20
#define PATIENCE_S 60

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))

#ifdef LIBRARY
#define FIND(name) (__typeof__(name) *)dlsym(dlopen(LIBRARY, RTLD_NOW), #name)
#else
#define FIND(name) name
#endif

static __typeof__(netdirect_SetEvent) *set_event;
static __typeof__(netdirect_WaitForSingleObject) *wait_for;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static HANDLE event;
static HANDLE busy_event;
static atomic_int forks_begun;
static atomic_int mutex_taken;
static atomic_bool is_over;

static void give_up(const char *what)
{
	fprintf(stderr, "failed: %s\n", what);
	_exit(EXIT_FAILURE);
}

static void before_fork(void)
{
	forks_begun++;
	pthread_mutex_lock(&mutex);
	REQUIRE(wait_for(event, 0) == WAIT_OBJECT_0);
}

static void after_fork(void)
{
	REQUIRE(set_event(event));
	pthread_mutex_unlock(&mutex);
}

static void in_child(void)
{
	alarm(PATIENCE_S);
	after_fork();
}

__attribute__((constructor)) static void install_handlers(void)
{
	pthread_atfork(before_fork, after_fork, in_child);
}

/* It calls SetEvent only once the forking thread is waiting for the mutex. */
static void *set_under_mutex(void *unused)
{
	pthread_mutex_lock(&mutex);
	for (const int round = ++mutex_taken; forks_begun < round;)
		usleep(100);
	REQUIRE(set_event(event));
	pthread_mutex_unlock(&mutex);
	return unused;
}

/* A fork must not catch it within the library. */
static void *keep_busy(void *unused)
{
	while (!is_over)
		REQUIRE(set_event(busy_event) && wait_for(busy_event, 0) == WAIT_OBJECT_0);
	return unused;
}

static void fork_once(int round)
{
	pthread_t setter;
	int status;

	REQUIRE(!pthread_create(&setter, NULL, set_under_mutex, NULL));
	while (mutex_taken < round)
		usleep(100);

	const pid_t child = fork();
	REQUIRE(wait_for(event, 0) == WAIT_OBJECT_0);
	if (!child)
		_exit(!set_event(busy_event) || wait_for(busy_event, 0) != WAIT_OBJECT_0);
	REQUIRE(waitpid(child, &status, 0) == child && !status);
	pthread_join(setter, NULL);
}

int main(void)
{
	__typeof__(netdirect_CreateEvent) *create_event = FIND(netdirect_CreateEvent);
	__typeof__(WvGetObject) *get_object = FIND(WvGetObject);
	pthread_t bystander;

	alarm(PATIENCE_S);
	set_event = FIND(netdirect_SetEvent);
	wait_for = FIND(netdirect_WaitForSingleObject);
	REQUIRE(create_event && get_object && set_event && wait_for);
	/* This gives a static program the core's fork handlers too. */
	REQUIRE(get_object(NULL, NULL) == E_POINTER);
	event = create_event(FALSE, FALSE, NULL);
	busy_event = create_event(FALSE, FALSE, NULL);

	REQUIRE(!pthread_create(&bystander, NULL, keep_busy, NULL));
	for (int round = 1; round <= FORKS; round++)
		fork_once(round);
	is_over = true;
	pthread_join(bystander, NULL);
	return EXIT_SUCCESS;
}
