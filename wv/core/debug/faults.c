/* Gives each injected fault its name in ND_FAULT, and the unit of its amount. */
#include "wv/core/debug/faults.h"

struct injection wv_faults[INJECT_COUNT] = {
	[INJECT_LOSE_REQUEST] = { .name = "lose-request" },
	[INJECT_DELAY_REQUEST] = { .name = "delay-request", .unit = "ms" },
	[INJECT_REMOVE_AT_REQUEST] = { .name = "remove-at-request" },
	[INJECT_LOSE_REPLY] = { .name = "lose-reply" },
	[INJECT_DELAY_REPLY] = { .name = "delay-reply", .unit = "ms" },
	[INJECT_REMOVE_AT_REPLY] = { .name = "remove-at-reply" },
	[INJECT_LOSE_READY] = { .name = "lose-ready" },
	[INJECT_DELAY_READY] = { .name = "delay-ready", .unit = "ms" },
	[INJECT_REMOVE_AT_READY] = { .name = "remove-at-ready" },
	[INJECT_LOSE_DISCONNECT] = { .name = "lose-disconnect" },
	[INJECT_DELAY_DISCONNECT] = { .name = "delay-disconnect", .unit = "ms" },
	[INJECT_REMOVE_AT_DISCONNECT] = { .name = "remove-at-disconnect" },
	[INJECT_REFUSE] = { .name = "refuse" },
	[INJECT_FAIL_ACCEPT] = { .name = "fail-accept" },
	[INJECT_BREAK] = { .name = "break", .unit = "" },
	[INJECT_REMOVE] = { .name = "remove", .unit = "" },
	[INJECT_FAIL_REGISTER] = { .name = "fail-register" },
};
