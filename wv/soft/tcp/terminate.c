/* Classifies the errors of a Terminate, and names them for the log. */
#include "wv/soft/tcp/terminate.h"

#define TYPE_MASK 0x1ff00U

/*
 * siw sends RDMAP's protection errors with the layer and the type swapped, which gives this value.
 */
#define SIW_PROTECTION 0x11000U

static const struct {
	enum tcp_term_code term;
	const char *text;
} texts[] = {
	{ TERM_LOCAL, "the queue pair has failed" },
	{ TERM_SOURCE_KEY, "a Read or an atomic has a bad token" },
	{ TERM_SOURCE_BOUNDS, "a Read or an atomic is out of bounds" },
	{ TERM_CANNOT_INVALIDATE, "a token cannot be invalidated" },
	{ TERM_RDMAP_VERSION, "unknown RDMAP version" },
	{ TERM_OPCODE, "unexpected opcode" },
	{ TERM_STREAM, "a malformed message" },
	{ TERM_SINK_KEY, "a Write or a response has a bad token" },
	{ TERM_SINK_BOUNDS, "a Write or a response is out of bounds" },
	{ TERM_TAGGED_VERSION, "unknown DDP version" },
	{ TERM_QUEUE, "bad queue number" },
	{ TERM_NO_BUFFER, "no receive is posted, or there are more Reads than agreed" },
	{ TERM_SEQUENCE, "bad sequence number" },
	{ TERM_OFFSET, "bad message offset" },
	{ TERM_TOO_LONG, "a message is longer than its receive" },
	{ TERM_UNTAGGED_VERSION, "unknown DDP version" },
	{ TERM_CRC, "bad CRC" },
	{ TERM_LENGTH, "a frame is shorter than its header" },
	{ TERM_DECLINED, "the reply was declined" },
	{ TERM_INSUFFICIENT_IRD, "the ORD of the reply exceeds the IRD of the request" },
	{ TERM_NO_READY_OPTION, "no kind of ready message suits both sides" },
};

bool tcp_term_is_of_access(enum tcp_term_code term)
{
	const uint32_t type = term & TYPE_MASK;

	return type == TERM_SOURCE_KEY || type == TERM_SINK_KEY || type == SIW_PROTECTION;
}

const char *tcp_term_text(enum tcp_term_code term)
{
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (texts[i].term == term)
			return texts[i].text;
	}
	return "another error";
}
