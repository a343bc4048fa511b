/* Keeps overlapped socket requests in order, and serves them from an epoll thread. */
#include "nd/winsock/io_queue.h"

#include "compat/util/thread.h"
#include "nd/winsock/socket_calls.h"

#include <stdlib.h>
#include <sys/epoll.h>

#define EVENTS_AT_ONCE 16

static struct mutex mutex = MUTEX_INITIALIZER(RANK_SOCKET_IO);
static struct key_queues queues;
static int epoll = -1;

/* A completion port reports these statuses as Win32 errors, and Winsock as its own. */
static const struct {
	DWORD error;
	HRESULT status;
} statuses[] = {
	{ WSAECONNRESET, STATUS_CONNECTION_RESET },
	{ WSAECONNREFUSED, STATUS_CONNECTION_REFUSED },
	{ WSAECONNABORTED, STATUS_CONNECTION_ABORTED },
	{ WSAENETUNREACH, STATUS_NETWORK_UNREACHABLE },
	{ WSAEHOSTUNREACH, STATUS_HOST_UNREACHABLE },
	{ WSAETIMEDOUT, STATUS_IO_TIMEOUT },
	{ WSAEMSGSIZE, STATUS_BUFFER_OVERFLOW },
};

static HRESULT status_of(DWORD error)
{
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++) {
		if (statuses[i].error == error)
			return statuses[i].status;
	}
	return STATUS_OF_ERROR(error);
}

DWORD io_queue_error(HRESULT status)
{
	for (size_t i = 0; i < ARRAY_SIZE(statuses); i++) {
		if (statuses[i].status == status)
			return statuses[i].error;
	}
	return error_from_status(status);
}

enum queue {
	INPUT,
	OUTPUT,
	AWAITING_CONNECTION, /* each AcceptEx that would give this socket its connection */
	QUEUE_KINDS
};

static const void *queue_key(int descriptor, enum queue queue)
{
	return (const void *)((uintptr_t)descriptor * QUEUE_KINDS + queue);
}

static enum queue queue_of(const struct socket_request *request)
{
	return request->is_output ? OUTPUT : INPUT;
}

static struct socket_request *request_of(struct key_queue_entry *entry, enum queue queue)
{
	return queue == AWAITING_CONNECTION
		       ? container_of(entry, struct socket_request, by_accepted)
		       : container_of(entry, struct socket_request, entry);
}

static struct socket_request *oldest_request(int descriptor, enum queue queue)
{
	struct key_queue_entry *entry = key_queue_first(&queues, queue_key(descriptor, queue));

	return entry ? request_of(entry, queue) : NULL;
}

static void dequeue_request(struct socket_request *request)
{
	key_queue_remove(&queues, &request->entry);
	if (request->is_accept)
		key_queue_remove(&queues, &request->by_accepted);
}

/* Asks for one event, for the directions that have requests. Returns 0 or an errno. */
static int watch_socket(int descriptor)
{
	struct epoll_event event = { .events = (oldest_request(descriptor, INPUT) ? EPOLLIN : 0) |
					       (oldest_request(descriptor, OUTPUT) ? EPOLLOUT : 0),
				     .data.fd = descriptor };

	if (!event.events)
		return 0;
	event.events |= EPOLLONESHOT;
	if (!epoll_ctl(epoll, EPOLL_CTL_MOD, descriptor, &event) ||
	    (errno == ENOENT && !epoll_ctl(epoll, EPOLL_CTL_ADD, descriptor, &event)))
		return 0;
	return errno;
}

/* Returns EAGAIN if the request is now queued, and otherwise why it is not. */
static int enqueue_request(struct socket_request *request)
{
	key_queue_append(&queues, &request->entry,
			 queue_key(request->descriptor, queue_of(request)));
	if (request->is_accept)
		key_queue_append(&queues, &request->by_accepted,
				 queue_key(request->accepted, AWAITING_CONNECTION));

	const int error = watch_socket(request->descriptor);
	if (error)
		dequeue_request(request);
	return error ? error : EAGAIN;
}

static void complete_request(struct socket_request *request, HRESULT status)
{
	request->overlapped->packet.bytes = request->done;
	ov_request_complete(request->overlapped, status);
	free(request);
}

static void serve_queue(int descriptor, enum queue queue)
{
	for (struct socket_request *request; (request = oldest_request(descriptor, queue));) {
		int error = request->attempt(request);

		if (error == EAGAIN && request->descriptor == descriptor)
			return;
		dequeue_request(request);
		if (error == EAGAIN)
			error = enqueue_request(request);
		if (error != EAGAIN)
			complete_request(request, error ? status_of(socket_transfer_error(
								  request->descriptor, error))
							: STATUS_SUCCESS);
	}
}

static void *serve_sockets(void *argument)
{
	const int own_epoll = (int)(intptr_t)argument;
	struct epoll_event events[EVENTS_AT_ONCE];
	int count;

	while ((count = epoll_wait(own_epoll, events, EVENTS_AT_ONCE, -1)) >= 0 || errno == EINTR) {
		mutex_lock(&mutex);
		for (int i = 0; i < count; i++) {
			serve_queue(events[i].data.fd, INPUT);
			serve_queue(events[i].data.fd, OUTPUT);
			watch_socket(events[i].data.fd);
		}
		mutex_unlock(&mutex);
	}
	return NULL;
}

static bool start_serving(void)
{
	if (epoll >= 0)
		return true;
	epoll = epoll_create1(EPOLL_CLOEXEC);
	if (epoll >= 0 &&
	    !thread_start(NULL, "nd-sockets", serve_sockets, (void *)(intptr_t)epoll)) {
		close(epoll);
		epoll = -1;
	}
	return epoll >= 0;
}

/* Returns 0 or WSA_IO_PENDING if the request has started, and frees it unless it is pending. */
static DWORD start_request(struct socket_request *request, DWORD *done)
{
	const bool has_turn = !oldest_request(request->descriptor, queue_of(request));
	int error = request->needs_empty_queue ? EALREADY : EAGAIN;

	if (!start_serving())
		error = ENOBUFS;
	else if (has_turn)
		error = request->attempt(request);
	if (error == EAGAIN)
		error = enqueue_request(request);
	if (error && error != EAGAIN) {
		const DWORD code = socket_transfer_error(request->descriptor, error);

		free(request);
		return code;
	}
	ov_request_start(request->overlapped);
	if (error)
		return WSA_IO_PENDING;
	if (done)
		*done = request->done;
	complete_request(request, STATUS_SUCCESS);
	return 0;
}

DWORD io_queue_submit(struct socket_request *request, OVERLAPPED *overlapped, DWORD *done)
{
	struct ov_file *file = ov_file_of_socket(request->descriptor);
	struct ov_call call;
	DWORD error =
		file ? error_from_status(ov_call_begin(&call, file, overlapped)) : WSAENOTSOCK;

	if (file)
		ov_file_put(file);
	if (!file || error) {
		free(request);
		return error;
	}
	request->overlapped = call.request;
	mutex_lock(&mutex);
	error = start_request(request, done);
	mutex_unlock(&mutex);
	ov_call_end(&call,
		    error && error != WSA_IO_PENDING ? STATUS_OF_ERROR(error) : STATUS_SUCCESS);
	return error;
}

bool io_queue_cancel(int descriptor, const OVERLAPPED *overlapped)
{
	bool found = false;

	mutex_lock(&mutex);
	for (enum queue queue = INPUT; queue < QUEUE_KINDS; queue++) {
		struct key_queue_entry *next =
			key_queue_first(&queues, queue_key(descriptor, queue));

		while (next) {
			struct socket_request *request = request_of(next, queue);

			next = key_queue_next(next);
			if (overlapped && request->overlapped->packet.overlapped != overlapped)
				continue;
			dequeue_request(request);
			complete_request(request, STATUS_CANCELLED);
			found = true;
		}
	}
	mutex_unlock(&mutex);
	return found;
}

static void lock_for_fork(void)
{
	mutex_lock_for_fork(&mutex);
}

static void unlock_in_parent(void)
{
	mutex_unlock_after_fork(&mutex);
}

/* The child has no thread, and the requests and the epoll instance are still the parent's. */
static void reset_in_child(void)
{
	if (epoll >= 0) {
		close(epoll);
		key_queues_forget(&queues);
	}
	epoll = -1;
	mutex_unlock_after_fork(&mutex);
}

__attribute__((constructor(FORK_PRIORITY_ABOVE_SYNC))) static void install_fork_handlers(void)
{
	pthread_atfork(lock_for_fork, unlock_in_parent, reset_in_child);
}
