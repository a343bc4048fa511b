/* A peer that speaks shm's handshake by hand. It needs no Check. */
#ifndef TESTS_SUPPORT_SHM_PEER_H
#define TESTS_SUPPORT_SHM_PEER_H

#include "system.h"
#include "wv/soft/shm/wire.h"

#define MAX_STRAY_FILES 5

/* Of an address on 127.0.0.1. Each returns a new socket. */
int shm_peer_connect(const union address *listener);
int shm_peer_listen(const union address *local);

struct shm_message shm_peer_message(enum shm_message_type type);

enum peer_file {
	FILE_GOOD,
	FILE_UNSEALED,
	FILE_SHORT,
	FILE_READ_ONLY,
	FILE_NOT_MEMORY,
	PEER_FILES
};

int shm_peer_make_file(enum peer_file kind);

/* With that many copies of the file. Returns whether it was sent. */
bool shm_peer_send(int socket, const void *bytes, size_t size, int file, int copies);

void shm_peer_wake(int socket);

/* Sends a request with a new file, and maps that. */
struct shm_segment *shm_peer_request(int socket);

/* Waits for the reply, and answers that this side is ready. */
void shm_peer_complete(int socket);

/* As a listener: maps the file that comes with the request. */
struct shm_segment *shm_peer_take_request(int socket);

/* A byte of this process that can serve as the peer's guard. */
static inline uint64_t shm_peer_guard(void)
{
	static uint8_t guard;

	return (uintptr_t)&guard;
}

#endif
