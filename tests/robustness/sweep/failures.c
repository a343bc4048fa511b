/* The linker sends the library's calls here. CMakeLists.txt reads the list from this file. */
#include "failures.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

static atomic_int calls_left;
static const char *_Atomic victim;
static atomic_bool victim_sets_up_shm;
atomic_int accept_calls;

void fail_call(int number)
{
	victim = NULL;
	victim_sets_up_shm = false;
	calls_left = number;
}

void stop_failing(void)
{
	calls_left = 0;
}

const char *failed_call(void)
{
	return victim;
}

bool failed_call_sets_up_shm(void)
{
	return victim_sets_up_shm;
}

/* Only one call fails in a story, so this call of getsockopt does not. */
static bool sets_up_shm(const char *name, int first_argument)
{
	int domain = first_argument;

	if (!strcmp(name, "memfd_create") || !strcmp(name, "ftruncate"))
		return true;
	if (!strcmp(name, "bind") || !strcmp(name, "listen") || !strcmp(name, "connect"))
		getsockopt(first_argument, SOL_SOCKET, SO_DOMAIN, &domain,
			   &(socklen_t){ sizeof(domain) });
	else if (strcmp(name, "socket") != 0)
		return false;
	return domain == AF_UNIX;
}

static bool fails(const char *name, int error, int first_argument)
{
	accept_calls += !strcmp(name, "accept4");
	if (calls_left <= 0 || --calls_left)
		return false;
	victim = name;
	victim_sets_up_shm = sets_up_shm(name, first_argument);
	errno = error;
	return true;
}

/* Each takes at most seven integers or pointers, and returns one. */
#define FAILS_IF(name, result, error, condition) \
	long real_##name(long a, long b, long c, long d, long e, long f, \
			 long g) __asm__("__real_" #name); \
	long wrap_##name(long a, long b, long c, long d, long e, long f, \
			 long g) __asm__("__wrap_" #name); \
	long wrap_##name(long a, long b, long c, long d, long e, long f, long g) \
	{ \
		return (condition) && fails(#name, error, (int)a) \
			       ? (result) \
			       : real_##name(a, b, c, d, e, f, g); \
	}
#define FAILS(name, result, error) FAILS_IF(name, result, error, true)

FAILS(calloc, 0, ENOMEM)
FAILS(malloc, 0, ENOMEM)
FAILS(realloc, 0, ENOMEM)
FAILS(reallocarray, 0, ENOMEM)
FAILS(strdup, 0, ENOMEM)
FAILS(strndup, 0, ENOMEM)
FAILS(tsearch, 0, ENOMEM)
FAILS(mmap, -1, ENOMEM)
FAILS(madvise, -1, EAGAIN)
FAILS(pthread_create, EAGAIN, EAGAIN)

FAILS(eventfd, -1, EMFILE)
FAILS(timerfd_create, -1, EMFILE)
FAILS(epoll_create1, -1, EMFILE)
/* Only adding allocates. */
FAILS_IF(epoll_ctl, -1, ENOSPC, (int)b == EPOLL_CTL_ADD)
FAILS(memfd_create, -1, ENFILE)
FAILS(ftruncate, -1, ENOSPC)
FAILS(fcntl, -1, EMFILE)
FAILS(fstat, -1, ENOMEM)
FAILS(getrandom, -1, EAGAIN)
FAILS(getifaddrs, -1, ENOBUFS)
FAILS(process_vm_readv, -1, ENOMEM)
FAILS(process_vm_writev, -1, ENOMEM)

FAILS(socket, -1, EMFILE)
FAILS(bind, -1, ENOMEM)
FAILS(listen, -1, ENOBUFS)
FAILS(accept4, -1, ENOBUFS)
FAILS(connect, -1, ENOBUFS)
FAILS(getsockname, -1, ENOBUFS)
FAILS(getpeername, -1, ENOBUFS)
FAILS(getsockopt, -1, ENOMEM)
FAILS(setsockopt, -1, ENOMEM)
FAILS(send, -1, ENOBUFS)
FAILS(sendmsg, -1, ENOBUFS)
FAILS(recv, -1, ENOMEM)
FAILS(recvmsg, -1, ENOMEM)
FAILS_IF(syscall, -1, ENOBUFS, a == SYS_sendto || a == SYS_recvfrom)
FAILS(poll, -1, ENOMEM)

FAILS(ibv_get_device_list, 0, ENOMEM)
FAILS(ibv_open_device, 0, EMFILE)
FAILS(ibv_alloc_pd, 0, ENOMEM)
FAILS(ibv_create_comp_channel, 0, EMFILE)
FAILS(ibv_create_cq, 0, ENOMEM)
FAILS(ibv_create_qp, 0, ENOMEM)
FAILS(rdma_create_event_channel, 0, EMFILE)
FAILS(rdma_create_id, -1, ENOMEM)
FAILS(rdma_bind_addr, -1, ENOMEM)
FAILS(rdma_listen, -1, ENOMEM)
FAILS(rdma_resolve_addr, -1, ENOMEM)
FAILS(rdma_resolve_route, -1, ENOMEM)
FAILS(rdma_init_qp_attr, -1, ENOMEM)
FAILS(rdma_connect, -1, ENOMEM)
FAILS(rdma_accept, -1, ENOMEM)
FAILS(rdma_establish, -1, ENOMEM)
FAILS(rdma_disconnect, -1, ENOMEM)
FAILS(ibv_reg_mr_iova2, 0, ENOMEM)
