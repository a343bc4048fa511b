/* One end of a connection through one of the three APIs, and the loop that times them all. */
#ifndef TESTS_BENCH_API_H
#define TESTS_BENCH_API_H

#include "samples/tools/common/adapter.h"

#define MESSAGE_SIZE 8
#define DEPTH 16

/* A process has one end, so each API keeps its objects to itself. */
struct api {
	const char *name;

	/* Makes the queues and the connector, and registers MESSAGE_SIZE bytes. */
	void (*open)(const union address *local, void *buffer);

	/* Stores the port that it got. */
	void (*listen)(union address *local);
	void (*accept)(void);

	/* Returns the status of Connect, and after a success completes the connection. */
	HRESULT (*connect)(const union address *server);

	void (*receive)(void);
	void (*play)(bool leads, uint32_t trips);
};

extern const struct api api_v1;
extern const struct api api_v2;
extern const struct api api_winverbs;

struct tally {
	uint32_t sends;
	uint32_t receives;
};

static inline void tally_add(struct tally *tally, bool is_receive)
{
	tally->receives += is_receive;
	tally->sends += !is_receive;
}

static inline void expect_success(HRESULT status)
{
	if (status != ND_SUCCESS)
		tool_fail(status, "a transfer failed");
}

static inline void tally_v2(IND2CompletionQueue *cq, struct tally *finished)
{
	ND2_RESULT results[DEPTH];
	const ULONG count = IND2CompletionQueue_GetResults(cq, results, DEPTH);

	for (ULONG i = 0; i < count; i++) {
		expect_success(results[i].Status);
		tally_add(finished, results[i].RequestType == Nd2RequestTypeReceive);
	}
}

/* In api_v2.c. Stores the port that it got. */
IND2Listener *listen_v2(const struct adapter *on, union address *local);

/*
 * The shape of ndpingpong's loop, inlined into each API so that none pays for a further call.
 * It returns with all its sends finished.
 */
static inline __attribute__((always_inline)) void play(bool leads, uint32_t trips,
						       void (*send)(void), void (*receive)(void),
						       void (*poll)(struct tally *finished))
{
	struct tally finished = { 0 };

	for (uint32_t trip = 0; trip < trips; trip++) {
		while (finished.receives < trip + !leads || trip - finished.sends == DEPTH)
			poll(&finished);
		send();
		receive();
	}
	while (finished.receives < trips || finished.sends < trips)
		poll(&finished);
}

#endif
