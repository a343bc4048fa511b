/* The errors that a Terminate can name (RFC 5040, RFC 5041, RFC 5044, RFC 6581). */
#ifndef WV_SOFT_TCP_TERMINATE_H
#define WV_SOFT_TCP_TERMINATE_H

#include "compat/util/base.h"

/* The low 16 bits are those of the wire: the layer, the type of error, and its code. */
enum tcp_fault {
	FAULT_NONE,

	FAULT_LOCAL = 0x10000,
	FAULT_SOURCE_KEY = 0x10100,
	FAULT_SOURCE_BOUNDS = 0x10101,
	FAULT_CANNOT_INVALIDATE = 0x10109,
	FAULT_RDMAP_VERSION = 0x10205,
	FAULT_OPCODE = 0x10206,
	FAULT_STREAM = 0x10207,

	FAULT_SINK_KEY = 0x11100,
	FAULT_SINK_BOUNDS = 0x11101,
	FAULT_TAGGED_VERSION = 0x11104,
	FAULT_QUEUE = 0x11201,
	FAULT_NO_BUFFER = 0x11202,
	FAULT_SEQUENCE = 0x11203,
	FAULT_OFFSET = 0x11204,
	FAULT_TOO_LONG = 0x11205,
	FAULT_UNTAGGED_VERSION = 0x11206,

	FAULT_CRC = 0x12002,
	FAULT_LENGTH = 0x12003,
	FAULT_DECLINED = 0x12005,
	FAULT_INSUFFICIENT_IRD = 0x12006,
	FAULT_NO_READY_OPTION = 0x12007,
};

/* Returns whether the fault is a refused access to memory. */
bool tcp_fault_is_of_access(enum tcp_fault fault);

const char *tcp_fault_text(enum tcp_fault fault);

#endif
