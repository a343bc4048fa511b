/* What the parts of the layer share. */
#include "layer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

struct record {
	const void *object;
	void *record;
};

const struct profile *profile;
struct profile_counts profile_counts;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *records;

/* A child has pinned nothing, and the thread that may have held the lock is gone. */
static void start_child(void)
{
	pthread_mutex_init(&mutex, NULL);
	profile_counts.pinned_bytes = 0;
}

__attribute__((constructor)) static void choose_profile(void)
{
	const char *name = getenv("CARD_PROFILE");

	profile = name ? profile_named(name) : NULL;
	if (!profile) {
		fputs("CARD_PROFILE must name a family of cards\n", stderr);
		_exit(EXIT_FAILURE);
	}
	pthread_atfork(NULL, NULL, start_child);
}

/* The layer is in every process of the guest, so it does not link what most of them never use. */
void *find_real(void **cache, const char *name)
{
	if (!*cache)
		*cache = dlsym(
			dlopen(*name == 'r' ? "librdmacm.so.1" : "libibverbs.so.1", RTLD_LAZY),
			name);
	return *cache;
}

int layer_lock(void)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&mutex);
	return cancel_state;
}

void layer_unlock(const int *cancel_state)
{
	const int error = errno;

	pthread_mutex_unlock(&mutex);
	pthread_setcancelstate(*cancel_state, NULL);
	errno = error;
}

void layer_yield(void)
{
	pthread_mutex_unlock(&mutex);
	usleep(100);
	pthread_mutex_lock(&mutex);
}

static sigset_t only_sigpipe(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	return set;
}

bool block_sigpipe(void)
{
	const sigset_t set = only_sigpipe();
	sigset_t before;

	pthread_sigmask(SIG_BLOCK, &set, &before);
	return sigismember(&before, SIGPIPE);
}

void drop_sigpipe(const bool *was_blocked)
{
	const sigset_t set = only_sigpipe();
	const int error = errno;

	if (*was_blocked)
		return;
	sigtimedwait(&set, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	errno = error;
}

bool has_trouble(const char *name)
{
	const char *trouble = getenv("CARD_TROUBLE");

	return trouble && !strcmp(trouble, name);
}

bool pin(uint64_t bytes)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_MEMLOCK, &limit) &&
	    profile_counts.pinned_bytes + bytes > limit.rlim_cur)
		return false;
	profile_counts.pinned_bytes += bytes;
	return true;
}

/* A child may release what its parent had pinned. */
void unpin(uint64_t bytes)
{
	profile_counts.pinned_bytes -= MIN(bytes, profile_counts.pinned_bytes);
}

uint64_t power_of_two_from(uint64_t least)
{
	return least > 1 ? UINT64_C(2) << (63 - __builtin_clzll(least - 1)) : least;
}

static int compare_objects(const void *first, const void *second)
{
	const uintptr_t a = (uintptr_t)((const struct record *)first)->object;
	const uintptr_t b = (uintptr_t)((const struct record *)second)->object;

	return (a > b) - (a < b);
}

void remember(const void *object, void *record)
{
	struct record *node = malloc(sizeof(*node));

	*node = (struct record){ object, record };
	tsearch(node, &records, compare_objects);
}

static struct record *find(const void *object)
{
	struct record **node = tfind(&(struct record){ object, NULL }, &records, compare_objects);

	return node ? *node : NULL;
}

void *recall(const void *object)
{
	const struct record *node = find(object);

	return node ? node->record : NULL;
}

void *forget(const void *object)
{
	struct record *node = find(object);
	void *record = node->record;

	tdelete(node, &records, compare_objects);
	free(node);
	return record;
}

bool doorbell_open(struct doorbell *doorbell, int real)
{
	struct epoll_event event = { .events = EPOLLIN };

	*doorbell = (struct doorbell){ epoll_create1(EPOLL_CLOEXEC), real,
				       timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC) };
	if (doorbell->descriptor >= 0 && doorbell->timer >= 0 &&
	    !fcntl(real, F_SETFL, O_NONBLOCK) &&
	    !epoll_ctl(doorbell->descriptor, EPOLL_CTL_ADD, real, &event) &&
	    !epoll_ctl(doorbell->descriptor, EPOLL_CTL_ADD, doorbell->timer, &event))
		return true;
	doorbell_close(doorbell);
	return false;
}

void doorbell_close(const struct doorbell *doorbell)
{
	close(doorbell->descriptor);
	close(doorbell->timer);
}

/* Setting the timer also makes it unreadable, until it expires again. 0 stops it. */
void doorbell_set(const struct doorbell *doorbell, long nanoseconds)
{
	timerfd_settime(doorbell->timer, 0, &(struct itimerspec){ .it_value.tv_nsec = nanoseconds },
			NULL);
}

bool doorbell_await(const struct doorbell *doorbell)
{
	errno = EAGAIN;
	return !(fcntl(doorbell->descriptor, F_GETFL) & O_NONBLOCK) &&
	       poll(&(struct pollfd){ doorbell->descriptor, POLLIN, 0 }, 1, -1) > 0;
}
