/* A side that disconnects while its peer's message waits for a receive. */
#include "support/node.h"
#include "support/objects.h"

#include <stdlib.h>

/* On tcp the peer's answer lies behind the message, and the sockets do not hold a long one. */
TEST(a_message_that_waits_does_not_hold_up_the_receivers_disconnect, "CM-25 DT-28", &v2_fixture,
     .place = NOT_ON_RNIC, .runs = 2)
{
	const ULONG size = (ULONG[]){ 8, transport.is_slow ? 1 << 20 : 16 << 20 }[run];
	uint8_t *message = calloc(1, size);
	IND2MemoryRegion *region = make_region(&server, message, size, 0);

	library_set("ND_RNR_TIMEOUT_MS", "infinite");
	fixture_reach(CONNECTED);
	OK(IND2QueuePair_Send(server.qp, CONTEXT(1),
			      &(ND2_SGE){ message, size, IND2MemoryRegion_GetLocalToken(region) },
			      1, 0));
	sleep_ms(20);
	COMPLETES(node_disconnect(&client), &client.ov, ND_SUCCESS);
	SENT(&server, 1, ND_CANCELED);
	RELEASE(region);
	free(message);
}
