/*
 * The order in which locks are taken, ahead of those that compat/util/lock.h ranks. A failed check
 * reports the number. docs/architecture.md says what each lock covers.
 */
#ifndef WV_CORE_COMMON_RANKS_H
#define WV_CORE_COMMON_RANKS_H

enum {
	RANK_REGION = 0, /* a v2 region's or an MR table's */
	RANK_WINDOWS = 1,
	RANK_SRQ_MODIFY = 2,
	RANK_AHS = 3,
	RANK_LIFECYCLE = 4,
	RANK_CONTROL = 5,
	RANK_CQ_POLL = 6,
	RANK_SOFT_PD = 7,
	RANK_LINGER = 8,
	RANK_QP = 9,
	RANK_SRQ = 10,
	RANK_CQ = 11,
	RANK_TASKS = 12,
};

#endif
