/* A peer that speaks iWARP by hand, on a plain socket, to the fixture's server or client. */
#ifndef TESTS_TCP_PEER_H
#define TESTS_TCP_PEER_H

#include "support/node.h"
#include "wv/soft/tcp/frame.h"
#include "wv/soft/tcp/mpa.h"

struct peer {
	int socket;
	bool has_crc;
	uint8_t bytes[FRAME_MAX_SIZE]; /* of the frame that was built or taken last */
};

extern struct peer peer;

/* Revision 2, peer-to-peer with a Write, and NODE_READS each way. */
extern const struct mpa_frame usual_offer;

/* A socket that is connected to the listener. */
int connect_to_listener(void);

/* Listens in the listener's place, and starts the client's Connect. Returns the socket. */
int peer_await_connect(void);

/* The same, and takes the request. */
struct mpa_frame peer_take_request(void);

/* Dials, has the server accept, and takes the reply. */
struct mpa_frame peer_get_reply(const struct mpa_frame *request);

/* All of the handshake, with the server. */
void peer_connect(bool with_crc);

void peer_write(const void *bytes, size_t size);
void peer_send_offer(enum mpa_kind kind, const struct mpa_frame *frame);
struct mpa_frame peer_take_offer(enum mpa_kind kind);

/* The payload is pattern 1. Returns the size. */
uint32_t peer_build(const struct frame *frame);
void peer_send(const struct frame *frame);
struct frame peer_take(void);
const uint8_t *peer_payload(const struct frame *frame);

/* The next frame is an empty Read with that number. */
struct frame peer_take_confirmation(uint32_t number);
void peer_answer(const struct frame *read);

/* Nothing arrives for a while. */
void peer_expect_silence(void);

/* Passes over responses. The stream ends behind it. */
struct frame_terminate peer_expect_terminate(enum tcp_term_code fault);

/* Nothing more comes before the end. Closes the socket. */
void expect_end(int socket);

#endif
