/* The shm link's dealings with the kernel: socket names, messages and the memory file. */
#include "wv/soft/shm/socket.h"

#include "compat/util/log.h"
#include "wv/core/loop/fd.h"
#include "wv/soft/common/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define DEFAULT_OVERFLOW_UID 65534

/* Padding can make room for a second descriptor; the kernel closes any that do not fit. */
union control_buffer {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static uid_t overflow_uid = DEFAULT_OVERFLOW_UID;

static const char *describe_error(int error)
{
	switch (error) {
	case EMFILE:
		return "the process is out of file descriptors; raise its limit with ulimit -n";
	case ETOOMANYREFS:
		return "this user has too many descriptors in flight; raise the limit with ulimit -n";
	case EFBIG:
		return "it exceeds the limit on file sizes; raise that with ulimit -f";
	default:
		return strerror(error);
	}
}

enum wv_cause shm_setup_failed(const union wv_address *address, const char *step, int error)
{
	log_write(soft_settings.uses_tcp ? LOG_LEVEL_WARN : LOG_LEVEL_ERROR,
		  "%s for %s, because shm cannot %s: %s",
		  soft_settings.uses_tcp ? "using tcp" : "no transport",
		  wv_address_text(address).text, step, describe_error(error));

	switch (error) {
	case EADDRINUSE:
		return CAUSE_ADDRESS_IN_USE;
	/* A sandbox chooses the error with which it refuses a call. These are the usual ones. */
	case EACCES:
	case EAFNOSUPPORT:
	case ENOSYS:
	case EPERM:
		return CAUSE_NOT_SUPPORTED;
	default:
		return CAUSE_NO_RESOURCES;
	}
}

int shm_socket_open(void)
{
	return wv_fd_adopt(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

/* An abstract name: it vanishes with its owner, and belongs to a network namespace as ports do. */
socklen_t shm_socket_name(const union wv_address *address, struct sockaddr_un *name)
{
	*name = (struct sockaddr_un){ .sun_family = AF_UNIX };

	const int length = snprintf(name->sun_path + 1, sizeof(name->sun_path) - 1,
				    "netdirect/%d/%s", SHM_VERSION, wv_address_text(address).text);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

/* Reads the numbers with which a file of /proc begins. Those that it lacks are 0. */
static void read_numbers(const char *path, unsigned long *numbers, size_t count)
{
	const int file = open(path, O_RDONLY | O_CLOEXEC);
	char text[64] = "";
	char *next = text;

	if (file >= 0) {
		if (read(file, text, sizeof(text) - 1) < 0)
			text[0] = '\0';
		close(file);
	}
	for (size_t i = 0; i < count; i++)
		numbers[i] = strtoul(next, &next, 10);
}

static void read_overflow_uid(void)
{
	unsigned long uid;

	read_numbers("/proc/sys/kernel/overflowuid", &uid, 1);
	if (uid)
		overflow_uid = (uid_t)uid;
}

/* All users that this process's user namespace does not map appear under the overflow uid. */
static bool names_one_user(uid_t uid)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	unsigned long first_range[3]; /* its start inside, its start outside, and its length */

	pthread_once(&once, read_overflow_uid);
	if (uid != overflow_uid)
		return true;
	read_numbers("/proc/self/uid_map", first_range, ARRAY_SIZE(first_range));
	return first_range[2] == UINT32_MAX;
}

bool shm_socket_peer_is_trusted(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       peer.uid == geteuid() && names_one_user(peer.uid);
}

pid_t shm_socket_peer_process(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) ? 0 : peer.pid;
}

static struct shm_header make_header(enum shm_message_type type)
{
	return (struct shm_header){ SHM_MAGIC, SHM_VERSION, (uint16_t)type };
}

/*
 * A full socket or a dead peer is ignored: an honest peer never has more than a few signals unread,
 * and a dead one shows when this side reads.
 */
void shm_send_header(int socket, enum shm_message_type type)
{
	const struct shm_header header = make_header(type);

	/* Both sides would wait for ever on a signal that the kernel had no memory for. */
	if (uncancelled(send(socket, &header, sizeof(header), MSG_NOSIGNAL)) < 0 &&
	    (errno == ENOBUFS || errno == ENOMEM))
		shutdown(socket, SHUT_RDWR);
}

int shm_send_message(int socket, enum shm_message_type type, struct shm_message *message, int file)
{
	union control_buffer control = { .bytes = { 0 } };
	struct iovec body = { message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &body, .msg_iovlen = 1 };

	message->header = make_header(type);
	if (file >= 0) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(sizeof(file));
		memcpy(control.bytes + CMSG_LEN(0), &file, sizeof(file));
		packet.msg_control = &control;
		packet.msg_controllen = sizeof(control);
	}
	return uncancelled(sendmsg(socket, &packet, MSG_NOSIGNAL)) < 0 ? errno : 0;
}

/* Returns the first descriptor that came with a packet, and closes the others. */
static int take_file(struct msghdr *packet)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(packet);
	int first = -1;

	if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
		return -1;
	for (size_t at = CMSG_LEN(0); at + sizeof(int) <= header->cmsg_len; at += sizeof(int)) {
		int file;

		memcpy(&file, (const char *)header + at, sizeof(file));
		if (first < 0)
			first = file;
		else
			close(file);
	}
	return wv_fd_adopt(first);
}

static bool is_well_formed(const struct shm_message *message, size_t size)
{
	if (message->header.type >= SHM_DISCONNECT)
		return size == sizeof(message->header);
	return size == sizeof(*message) && message->param.data_size <= sizeof(message->param.data);
}

enum shm_receive_result shm_receive_message(int socket, struct shm_message *message, int *file)
{
	union control_buffer control;
	struct iovec body = { message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &body,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };

	*message = (struct shm_message){ 0 };
	*file = -1;

	ssize_t size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_TRUNC);
	/* A peer that closes with a message unread causes one reset, ahead of its last messages. */
	if (size < 0 && errno == ECONNRESET)
		size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC | MSG_TRUNC);
	if (size < 0)
		return errno == EAGAIN ? SHM_GOT_NOTHING : SHM_GOT_END;

	*file = take_file(&packet);
	if ((size_t)size < sizeof(message->header) || message->header.magic != SHM_MAGIC ||
	    message->header.version != SHM_VERSION)
		return SHM_GOT_END;
	return is_well_formed(message, (size_t)size) ? SHM_GOT_MESSAGE : SHM_GOT_END;
}

int shm_segment_create(void)
{
	struct rlimit limit;

	/* Beyond the limit ftruncate would also raise SIGXFSZ, which ends the process. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < sizeof(struct shm_segment)) {
		errno = EFBIG;
		return -1;
	}

	const int file = wv_fd_adopt(memfd_create("netdirect", MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (file >= 0 && (ftruncate(file, sizeof(struct shm_segment)) ||
			  fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))) {
		const int error = errno;

		wv_fd_close(file);
		errno = error;
		return -1;
	}
	return file;
}

void *shm_file_map(int file, size_t size)
{
	const int seals = fcntl(file, F_GET_SEALS);
	struct statfs system;
	struct stat status;

	/* EINVAL only says that this kind of file has no seals. */
	if ((seals < 0 && errno != EINVAL) || fstat(file, &status) || fstatfs(file, &system))
		return NULL;
	/* Touching a page that is gone, or a huge page that cannot be had, raises SIGBUS. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || size > (uint64_t)status.st_size ||
	    system.f_type != TMPFS_MAGIC) {
		log_error("an shm peer sent an unusable memory file");
		errno = EINVAL;
		return NULL;
	}

	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTFORK);
	return memory;
}

/*
 * Touches each ring's first page ahead of use. If both sides fault on a new page at once, one of
 * them sleeps until the other has made it.
 */
void shm_segment_prepare(const struct shm_segment *segment)
{
	for (size_t side = 0; side < ARRAY_SIZE(segment->slots); side++)
		(void)*(const volatile uint8_t *)segment->slots[side];
}

void shm_segment_unmap(struct shm_segment *segment)
{
	if (segment)
		munmap(segment, sizeof(*segment));
}
