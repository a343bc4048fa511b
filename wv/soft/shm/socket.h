/* An shm link's socket names, messages and memory file. wv_fd_adopt tracks the descriptors. */
#ifndef WV_SOFT_SHM_SOCKET_H
#define WV_SOFT_SHM_SOCKET_H

#include "wv/soft/shm/wire.h"

#include <sys/un.h>

/* Both return -1 and leave errno on failure. */
int shm_socket_open(void);
int shm_segment_create(void);

/*
 * Logs that a step of setting up shm for the address has failed with the errno, and returns the
 * cause. The line is only a warning if tcp can take over.
 */
enum wv_cause shm_setup_failed(const union wv_address *address, const char *step, int error);

socklen_t shm_socket_name(const union wv_address *address, struct sockaddr_un *name);
bool shm_socket_peer_is_trusted(int socket);

/* Returns the peer's process ID, or 0 if it is not visible in this PID namespace. */
pid_t shm_socket_peer_process(int socket);

/* Sends a message that is only a header. Any thread may call this. */
void shm_send_header(int socket, enum shm_message_type type);

/*
 * Fills in the message's header and sends it, with `file` unless that is -1. Returns 0 or an errno.
 */
int shm_send_message(int socket, enum shm_message_type type, struct shm_message *message, int file);

enum shm_receive_result {
	SHM_GOT_NOTHING,
	SHM_GOT_MESSAGE,
	SHM_GOT_END
};

/* A malformed message counts as the end. *file is the caller's to close, or -1. */
enum shm_receive_result shm_receive_message(int socket, struct shm_message *message, int *file);

/* Refuses a file that could shrink under the mapping. Returns NULL and leaves errno on failure. */
void *shm_file_map(int file, size_t size);
void shm_segment_prepare(const struct shm_segment *segment);
void shm_segment_unmap(struct shm_segment *segment);

#endif
