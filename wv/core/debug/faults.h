/* Lists the faults that ND_FAULT can name, apart from compat's injection_fail_alloc. */
#ifndef WV_CORE_DEBUG_FAULTS_H
#define WV_CORE_DEBUG_FAULTS_H

#include "compat/debug/injection.h"

/* Each message has lose, delay and remove faults in that order, which cm/fault.c relies on. */
enum wv_fault_kind {
	INJECT_LOSE_REQUEST,
	INJECT_DELAY_REQUEST,
	INJECT_REMOVE_AT_REQUEST,
	INJECT_LOSE_REPLY,
	INJECT_DELAY_REPLY,
	INJECT_REMOVE_AT_REPLY,
	INJECT_LOSE_READY,
	INJECT_DELAY_READY,
	INJECT_REMOVE_AT_READY,
	INJECT_LOSE_DISCONNECT,
	INJECT_DELAY_DISCONNECT,
	INJECT_REMOVE_AT_DISCONNECT,
	INJECT_REFUSE,
	INJECT_FAIL_ACCEPT,
	INJECT_BREAK,
	INJECT_REMOVE,
	INJECT_FAIL_REGISTER,
	INJECT_COUNT
};

extern struct injection wv_faults[INJECT_COUNT];

#endif
