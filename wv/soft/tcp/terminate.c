/* Classifies the errors of a Terminate, and names them for the log. */
#include "wv/soft/tcp/terminate.h"

#define TYPE_MASK 0x1ff00U

/*
 * siw sends RDMAP's protection errors with the layer and the type swapped, which gives this value.
 */
#define SIW_PROTECTION 0x11000U

static const struct {
	enum tcp_fault fault;
	const char *text;
} texts[] = {
	{ FAULT_LOCAL, "the queue pair has failed" },
	{ FAULT_SOURCE_KEY, "a Read or an atomic has a bad token" },
	{ FAULT_SOURCE_BOUNDS, "a Read or an atomic is out of bounds" },
	{ FAULT_CANNOT_INVALIDATE, "a token cannot be invalidated" },
	{ FAULT_RDMAP_VERSION, "unknown RDMAP version" },
	{ FAULT_OPCODE, "unexpected opcode" },
	{ FAULT_STREAM, "a malformed message" },
	{ FAULT_SINK_KEY, "a Write or a response has a bad token" },
	{ FAULT_SINK_BOUNDS, "a Write or a response is out of bounds" },
	{ FAULT_TAGGED_VERSION, "unknown DDP version" },
	{ FAULT_QUEUE, "bad queue number" },
	{ FAULT_NO_BUFFER, "no receive is posted, or there are more Reads than agreed" },
	{ FAULT_SEQUENCE, "bad sequence number" },
	{ FAULT_OFFSET, "bad message offset" },
	{ FAULT_TOO_LONG, "a message is longer than its receive" },
	{ FAULT_UNTAGGED_VERSION, "unknown DDP version" },
	{ FAULT_CRC, "bad CRC" },
	{ FAULT_LENGTH, "a frame is shorter than its header" },
	{ FAULT_DECLINED, "the reply was declined" },
	{ FAULT_INSUFFICIENT_IRD, "the ORD of the reply exceeds the IRD of the request" },
	{ FAULT_NO_READY_OPTION, "no kind of ready message suits both sides" },
};

bool tcp_fault_is_of_access(enum tcp_fault fault)
{
	const uint32_t type = fault & TYPE_MASK;

	return type == FAULT_SOURCE_KEY || type == FAULT_SINK_KEY || type == SIW_PROTECTION;
}

const char *tcp_fault_text(enum tcp_fault fault)
{
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (texts[i].fault == fault)
			return texts[i].text;
	}
	return "another error";
}
