/* The software device's link between processes of one user on one host. */
#ifndef WV_SOFT_SHM_SHM_H
#define WV_SOFT_SHM_SHM_H

#include "wv/soft/port.h"
#include "wv/soft/shm/wire.h"
#include "wv/soft/soft.h"

#include <sys/un.h>

_Static_assert(SHM_MAX_READS >= SOFT_MAX_READS, "the link takes what the device offers");

/* ring.h: the data path, under the QP's lock. */

struct shm_link {
	struct soft_link base;
	struct shm_segment *segment;
	int socket;

	struct shm_status *own_status;
	struct shm_status *peer_status;
	struct shm_slot *out_slots;
	struct shm_slot *in_slots;
	uint8_t *out_bulk;
	uint8_t *in_bulk;

	/* Free-running counts of slots */
	uint32_t sent;
	uint32_t acknowledged;
	uint32_t consumed;

	uint32_t request_offset; /* how much of the request being issued has been sent */
	uint32_t polls_since_receipt;
	uint32_t streak;     /* slots consumed since either side last waited for the other */
	uint32_t poll_score; /* how well polls alone have served Writes and Reads */
	/* The peer may have fallen below this without seeing the latest store. */
	enum shm_alertness owed_wake_up;
	enum shm_fault fault; /* once there is one, nothing more is consumed */
	uint32_t own_reads;   /* that wait for their response; atomics count as Reads */
	uint32_t peer_reads;
	uint32_t oldest_peer_read;
	bool has_results_left; /* of requests that are acknowledged */
	bool served_one_sided;
	bool requests_go_first;
	bool peer_gone;		 /* nothing more will be acknowledged */
	bool disconnect_pending; /* SHM_DISCONNECT follows the last send */

	/* Free-running counts of bulk bytes, and the head as of each slot in flight */
	uint32_t bulk_head;
	uint32_t bulk_tail;
	uint32_t bulk_head_after[SHM_SLOTS];

	struct wv_sge peer_read_ranges[SHM_MAX_READS]; /* what is left of each */
	bool answers_atomic[SHM_MAX_READS];	       /* then `start` is the answer itself */
};

void shm_link_init(struct shm_link *link, struct shm_segment *segment, enum shm_side side);

/* socket.c: names, messages and the memory file. Descriptors are tracked ones. */

/* Both return -1 and leave errno on failure. */
int shm_socket_open(void);
int shm_segment_create(void);

socklen_t shm_socket_name(const union wv_address *address, struct sockaddr_un *name);
bool shm_socket_peer_is_trusted(int socket);

/* Sends a bare header. Any thread may. */
void shm_send_signal(int socket, enum shm_message_type type);

/* `file` may be -1. Fills in the header. */
enum wv_cause shm_send_message(int socket, enum shm_message_type type, struct shm_message *message,
			       int file);

enum shm_receive_result {
	SHM_GOT_NOTHING,
	SHM_GOT_MESSAGE,
	SHM_GOT_END,
	SHM_GOT_OTHER_VERSION
};

/* A malformed message counts as the end. *file is the caller's to close, or -1. */
enum shm_receive_result shm_receive_message(int socket, struct shm_message *message, int *file);

/* Refuses a file that could shrink under the mapping. */
enum wv_cause shm_segment_map(int file, struct shm_segment **segment);
void shm_segment_unmap(struct shm_segment *segment);

/* connection.c: the handshake, under the control lock. */

/* Takes over an accepted socket. */
void shm_greet(struct soft_door *door, int socket);

/* To this host. If it is refused, it has sent no request. */
enum wv_cause shm_connect(const struct wv_attempt *attempt, struct wv_connection **out);

#endif
