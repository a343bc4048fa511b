#include "shm_peer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <unistd.h>

union control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(MAX_STRAY_FILES * sizeof(int))];
};

static int attach(const union address *address, bool listens)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	const int length =
		snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "netdirect/%d/127.0.0.1:%u",
			 SHM_VERSION, ntohs(address->v4.sin_port));
	const socklen_t size =
		(socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	REQUIRE(listens ? !bind(fd, (struct sockaddr *)&name, size) && !listen(fd, 0)
			: !connect(fd, (struct sockaddr *)&name, size));
	return fd;
}

int shm_peer_connect(const union address *listener)
{
	return attach(listener, false);
}

int shm_peer_listen(const union address *local)
{
	return attach(local, true);
}

struct shm_message shm_peer_message(enum shm_message_type type)
{
	const struct sockaddr_in loopback = { .sin_family = AF_INET,
					      .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };

	return (struct shm_message){ .header = { SHM_MAGIC, SHM_VERSION, (uint16_t)type },
				     .source.v4 = loopback,
				     .destination.v4 = loopback };
}

int shm_peer_make_file(enum peer_file kind)
{
	if (kind == FILE_NOT_MEMORY)
		return socket(AF_UNIX, SOCK_STREAM, 0);

	const int file = memfd_create("peer", MFD_ALLOW_SEALING);
	REQUIRE(!ftruncate(file, sizeof(struct shm_segment) - (kind == FILE_SHORT ? 4096 : 0)));
	if (kind != FILE_UNSEALED)
		REQUIRE(!fcntl(file, F_ADD_SEALS,
			       F_SEAL_SHRINK | (kind == FILE_READ_ONLY ? F_SEAL_WRITE : 0)));
	return file;
}

bool shm_peer_send(int socket, const void *bytes, size_t size, int file, int copies)
{
	const size_t files_size = (size_t)copies * sizeof(file);
	union control control = { .bytes = { 0 } };
	struct iovec body = { (void *)bytes, size };
	const struct msghdr packet = { .msg_iov = &body,
				       .msg_iovlen = 1,
				       .msg_control = &control,
				       .msg_controllen = copies ? CMSG_SPACE(files_size) : 0 };

	control.header.cmsg_len = CMSG_LEN(files_size);
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	for (size_t at = 0; at < files_size; at += sizeof(file))
		memcpy(control.bytes + CMSG_LEN(at), &file, sizeof(file));
	return sendmsg(socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) == (ssize_t)size;
}

void shm_peer_wake(int socket)
{
	const struct shm_header signal = { SHM_MAGIC, SHM_VERSION, SHM_DOORBELL };

	shm_peer_send(socket, &signal, sizeof(signal), -1, 0);
}

struct shm_segment *shm_peer_request(int socket)
{
	const struct shm_message request = shm_peer_message(SHM_REQUEST);
	const int file = shm_peer_make_file(FILE_GOOD);
	void *segment =
		mmap(NULL, sizeof(struct shm_segment), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	REQUIRE(segment != MAP_FAILED && shm_peer_send(socket, &request, sizeof(request), file, 1));
	close(file);
	return segment;
}

struct shm_segment *shm_peer_take_request(int socket)
{
	union control control;
	struct shm_message request;
	struct iovec body = { &request, sizeof(request) };
	struct msghdr packet = { NULL, 0, &body, 1, &control, sizeof(control), 0 };
	int file;

	REQUIRE(recvmsg(socket, &packet, 0) == sizeof(request));
	memcpy(&file, control.bytes + CMSG_LEN(0), sizeof(file));
	REQUIRE(ftruncate(file, 0) == -1);

	void *segment =
		mmap(NULL, sizeof(struct shm_segment), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	REQUIRE(segment != MAP_FAILED);
	close(file);
	return segment;
}

void shm_peer_complete(int socket)
{
	struct shm_message message;

	REQUIRE(recv(socket, &message, sizeof(message), 0) == sizeof(message) &&
		message.header.type == SHM_REPLY);
	message = shm_peer_message(SHM_READY);
	REQUIRE(shm_peer_send(socket, &message, sizeof(message), -1, 0));
}
