/* Keeps the event loop's epoll set, and a table of the library's descriptors. */
#include "wv/core/loop/fd.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#define EVENTS_PER_WAKEUP 32

struct descriptor {
	struct wv_watch *watch;
	bool tracked;
};

static int epoll_fd;

/*
 * An epoll event carries an index into this table and not a pointer to the watch, since the handler
 * of an earlier event may free the watch.
 */
static struct descriptor *descriptors;
static size_t descriptor_count;

/*
 * The table has a mapping of its own, since the child's fork handler reads it. After ibv_fork_init
 * a child lacks every heap page that has a registered byte.
 */
static bool grow_descriptors(size_t count)
{
	struct descriptor *grown = mmap(NULL, count * sizeof(*grown), PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (grown == MAP_FAILED)
		return false;
	if (descriptors) {
		memcpy(grown, descriptors, descriptor_count * sizeof(*grown));
		munmap(descriptors, descriptor_count * sizeof(*grown));
	}
	descriptors = grown;
	descriptor_count = count;
	return true;
}

bool wv_fd_track(int fd)
{
	assert_control_held();
	if ((size_t)fd >= descriptor_count && !grow_descriptors(2 * (size_t)fd + 32))
		return false;
	descriptors[fd].tracked = true;
	return true;
}

void wv_fd_untrack(int fd)
{
	assert_control_held();
	if ((size_t)fd >= descriptor_count)
		return;
	wv_fd_unwatch(fd);
	descriptors[fd].tracked = false;
}

int wv_fd_adopt(int fd)
{
	assert_control_held();
	if (fd < 0 || wv_fd_track(fd))
		return fd;
	close(fd);
	errno = ENOMEM;
	return -1;
}

void wv_fd_close(int fd)
{
	assert_control_held();
	if (fd < 0)
		return;
	wv_fd_untrack(fd);
	close(fd);
}

enum wv_cause wv_fd_watch(int fd, struct wv_watch *watch)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	assert_control_held();
	if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event))
		return wv_cause_from_errno(errno);
	descriptors[fd].watch = watch;
	return CAUSE_OK;
}

void wv_fd_set_events(int fd, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.fd = fd };

	epoll_ctl(epoll_fd, EPOLL_CTL_MOD, fd, &event);
}

void wv_fd_unwatch(int fd)
{
	assert_control_held();
	if (!descriptors[fd].watch)
		return;
	epoll_ctl(epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	descriptors[fd].watch = NULL;
}

enum wv_cause wv_fd_watch_new(int fd, struct wv_watch *watch, int *out)
{
	*out = wv_fd_adopt(fd);
	return *out < 0 ? wv_cause_from_errno(errno) : wv_fd_watch(*out, watch);
}

bool wv_fds_dispatch(void)
{
	struct epoll_event events[EVENTS_PER_WAKEUP];
	const int count = epoll_wait(epoll_fd, events, EVENTS_PER_WAKEUP, 0);

	assert_control_held();
	for (int i = 0; i < count; i++) {
		struct wv_watch *watch = descriptors[events[i].data.fd].watch;

		if (watch)
			watch->readable(watch);
	}
	return count > 0;
}

int wv_fds_open(void)
{
	epoll_fd = wv_fd_adopt(epoll_create1(EPOLL_CLOEXEC));
	return epoll_fd;
}

void wv_fds_close(void)
{
	wv_fd_close(epoll_fd);
}

/* These are plain closes, since the epoll set is the parent's and must not be edited. */
void wv_fds_close_in_child(void)
{
	for (size_t fd = 0; fd < descriptor_count; fd++) {
		if (descriptors[fd].tracked)
			uncancelled(close((int)fd));
		descriptors[fd] = (struct descriptor){ 0 };
	}
}
