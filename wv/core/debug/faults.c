#include "wv/core/debug/faults.h"

struct injection wv_mishaps[MISHAP_COUNT] = {
	[MISHAP_LOSE_REQUEST] = { .name = "lose-request" },
	[MISHAP_DELAY_REQUEST] = { .name = "delay-request", .unit = "ms" },
	[MISHAP_REMOVE_AT_REQUEST] = { .name = "remove-at-request" },
	[MISHAP_LOSE_REPLY] = { .name = "lose-reply" },
	[MISHAP_DELAY_REPLY] = { .name = "delay-reply", .unit = "ms" },
	[MISHAP_REMOVE_AT_REPLY] = { .name = "remove-at-reply" },
	[MISHAP_LOSE_READY] = { .name = "lose-ready" },
	[MISHAP_DELAY_READY] = { .name = "delay-ready", .unit = "ms" },
	[MISHAP_REMOVE_AT_READY] = { .name = "remove-at-ready" },
	[MISHAP_LOSE_DISCONNECT] = { .name = "lose-disconnect" },
	[MISHAP_DELAY_DISCONNECT] = { .name = "delay-disconnect", .unit = "ms" },
	[MISHAP_REMOVE_AT_DISCONNECT] = { .name = "remove-at-disconnect" },
	[MISHAP_REFUSE] = { .name = "refuse" },
	[MISHAP_FAIL_ACCEPT] = { .name = "fail-accept" },
	[MISHAP_BREAK] = { .name = "break", .unit = "" },
	[MISHAP_REMOVE] = { .name = "remove", .unit = "" },
	[MISHAP_FAIL_REGISTER] = { .name = "fail-register" },
};
