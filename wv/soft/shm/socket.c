/* The shm link's dealings with the kernel: socket names, messages and the memory file. */
#include "compat/log.h"
#include "wv/soft/shm/shm.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Padding can make room for a second descriptor; the kernel closes any that do not fit. */
union control_buffer {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

int shm_socket_open(void)
{
	return wv_fd_adopt(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

/* An abstract name: it vanishes with its owner, and belongs to a network namespace as ports do. */
socklen_t shm_socket_name(const union wv_address *address, struct sockaddr_un *name)
{
	*name = (struct sockaddr_un){ .sun_family = AF_UNIX };

	const int length = snprintf(name->sun_path + 1, sizeof(name->sun_path) - 1, "netdirect/%s",
				    wv_address_text(address).text);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

bool shm_socket_peer_is_trusted(int socket)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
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

/* An honest peer never has more than a few unread, and a dead one shows on the reading side. */
void shm_send_signal(int socket, enum shm_message_type type)
{
	const struct shm_header header = make_header(type);

	/* Both would wait for ever on a signal that the kernel had no memory for. */
	if (send(socket, &header, sizeof(header), MSG_NOSIGNAL) < 0 &&
	    (errno == ENOBUFS || errno == ENOMEM))
		shutdown(socket, SHUT_RDWR);
}

enum wv_cause shm_send_message(int socket, enum shm_message_type type, struct shm_message *message,
			       int file)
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
	return sendmsg(socket, &packet, MSG_NOSIGNAL) < 0 ? wv_cause_from_errno(errno) : CAUSE_OK;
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
	return size == sizeof(*message) && message->offer.data_size <= sizeof(message->offer.data);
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
	if ((size_t)size < sizeof(message->header) || message->header.magic != SHM_MAGIC)
		return SHM_GOT_END;
	if (message->header.version != SHM_VERSION) {
		log_error("the peer's libnetdirect speaks shm version %u, and this one version %u",
			  message->header.version, SHM_VERSION);
		return SHM_GOT_OTHER_VERSION;
	}
	return is_well_formed(message, (size_t)size) ? SHM_GOT_MESSAGE : SHM_GOT_END;
}

int shm_segment_create(void)
{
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

void *shm_file_map(int file, uint64_t offset, size_t size, bool is_writable)
{
	const int seals = fcntl(file, F_GET_SEALS);
	struct statfs system;
	struct stat status;

	/* Touching a page that is gone, or a huge page that cannot be had, raises SIGBUS. */
	if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(file, &status) ||
	    offset > (uint64_t)status.st_size || size > (uint64_t)status.st_size - offset ||
	    fstatfs(file, &system) || system.f_type != TMPFS_MAGIC) {
		log_error("an shm peer sent an unusable memory file");
		errno = EINVAL;
		return NULL;
	}

	void *memory = mmap(NULL, size, is_writable ? PROT_READ | PROT_WRITE : PROT_READ,
			    MAP_SHARED, file, (off_t)offset);
	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTFORK);
	return memory;
}

enum wv_cause shm_segment_map(int file, struct shm_segment **segment)
{
	*segment = shm_file_map(file, 0, sizeof(**segment), true);
	if (*segment)
		return CAUSE_OK;
	return errno == ENOMEM ? CAUSE_NO_RESOURCES : CAUSE_ABORTED;
}

/* If both sides meet a new page at once, one of them sleeps until the other has made it. */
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
