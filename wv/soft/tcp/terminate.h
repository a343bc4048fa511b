/* The errors that a Terminate can name (RFC 5040, RFC 5041, RFC 5044, RFC 6581). */
#ifndef WV_SOFT_TCP_TERMINATE_H
#define WV_SOFT_TCP_TERMINATE_H

#include "compat/util/base.h"

/* The low 16 bits are those of the wire: the layer, the type of error, and its code. */
enum tcp_term_code {
	TERM_NONE,

	TERM_LOCAL = 0x10000,
	TERM_SOURCE_KEY = 0x10100,
	TERM_SOURCE_BOUNDS = 0x10101,
	TERM_CANNOT_INVALIDATE = 0x10109,
	TERM_RDMAP_VERSION = 0x10205,
	TERM_OPCODE = 0x10206,
	TERM_STREAM = 0x10207,

	TERM_SINK_KEY = 0x11100,
	TERM_SINK_BOUNDS = 0x11101,
	TERM_TAGGED_VERSION = 0x11104,
	TERM_QUEUE = 0x11201,
	TERM_NO_BUFFER = 0x11202,
	TERM_SEQUENCE = 0x11203,
	TERM_OFFSET = 0x11204,
	TERM_TOO_LONG = 0x11205,
	TERM_UNTAGGED_VERSION = 0x11206,

	TERM_CRC = 0x12002,
	TERM_LENGTH = 0x12003,
	TERM_DECLINED = 0x12005,
	TERM_INSUFFICIENT_IRD = 0x12006,
	TERM_NO_READY_OPTION = 0x12007,
};

/* Returns whether the error is a refused access to memory. */
bool tcp_term_is_of_access(enum tcp_term_code term);

const char *tcp_term_text(enum tcp_term_code term);

#endif
