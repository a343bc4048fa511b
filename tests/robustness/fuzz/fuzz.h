/* What each of libFuzzer's targets supplies, and what they share. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "support/api.h"

#include <sys/param.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What is left of an input. */
struct input {
	const uint8_t *bytes;
	size_t size;
};

/* The target's. The first sets it up and makes its seeds. */
void prepare(void);
void try_input(struct input input);

/* Zeros stand in for what is missing. */
void take_bytes(struct input *input, void *out, size_t size);
uint8_t take_byte(struct input *input);

/* A seed is a byte that picks a case, and then what is added. It goes into $FUZZ_SEEDS. */
void seed_begin(uint8_t choice);
void seed_add(const void *bytes, size_t size);

/* At the same address in every run, with no mapping on either side. */
uint8_t *map_guarded(size_t size);

/* victim.c: the library's side of a connection whose other side is the input. */

#define VICTIM_SIZE (64 << 10)

/* Inputs say these for the keys, which change. Both byte orders read the same. */
#define REGION_MARK UINT32_C(0x52525252)
#define WINDOW_MARK UINT32_C(0x57575757)

extern struct site victim_site;
extern union address victim_address; /* of its listener */

void victim_prepare(const char *transport);

/* Each begins a new end, with receives posted. */
void victim_await_client(void);
void victim_connect(const union address *to);

/*
 * Waits for a request or a reply, or for the socket's end, and accepts. Returns whether it could.
 */
bool victim_accept(int socket);

/* Whether the handshake succeeds, which the socket's bytes or its end must decide. */
bool victim_is_connected(void);

/* An atomic stands in for the Invalidate that WinVerbs lacks. */
void victim_post(ND2_REQUEST_TYPE type, uint32_t size);
void victim_poll(void);

void victim_fill_in_keys(uint8_t *bytes, size_t size, bool in_network_order);

/* Ends the input, closes all, and checks that each request has ended once. */
void victim_finish(int socket);

bool has_hung_up(int socket);

/* It does not wait, so the library may get only the start. */
void send_some(int socket, const void *bytes, size_t size);

int connect_to_victim_by_tcp(void);

#endif
