/* The endpoint's state machine with no I/O: every state, every input, the policy of each API. */
#include "support/test.h"
#include "wv/core/cm/state.h"

#include <string.h>

#define FINISH_ALL (CM_FINISH | CM_FINISH_WATCHERS)
#define SENDS (CM_SEND_REQUEST | CM_SEND_REPLY | CM_SEND_READY | CM_SEND_DISCONNECT)

static const struct cm_policy v1 = { 0 };
static const struct cm_policy winverbs = { .hides_state = true };
static const struct cm_policy v2 = { .closes_by_itself = true, .disconnect_fails_watchers = true };

#define POLICY ((const struct cm_policy *[]){ &v1, &v2, &winverbs }[run])

#define FOR_EACH_CELL(state, input) \
	for (enum cm_state state = 0; (state) < CM_STATE_COUNT; (state)++) \
		for (enum cm_input input = 0; (input) < CM_INPUT_COUNT; (input)++)

#define DEMAND(condition, state, input) \
	ck_assert_msg(condition, "%s + %s: %s", cm_state_name(state), cm_input_name(input), \
		      #condition)

static struct cm_step step_of(const struct cm_policy *policy, enum cm_state state,
			      enum cm_input input)
{
	return cm_next(policy, state, input, CAUSE_INTERNAL);
}

/*
 * The next state of every cell, written from the contract. A dot is a refused call or an ignored
 * event. Letters are the states in order: Idle, Bound, Listening, Queued, Routed, Withdrawn,
 * q ReqSent, u LookingUp, p RepRcvd, Establishing, r ReqRcvd, s RepSent, j P2pReqSent, k P2pPaused,
 * w P2pWaiting, y P2pRepSent, Connected, g Closing, h PeerClosed, z Closed, Failed, Aborted, X
 * Removed.
 */
static const char letters[] = "IBLQRWqupErsjkwyCghzFAX";

/* clang-format off */
static const char *const expected_states[CM_STATE_COUNT] = {
	/*
	 * Bind Renew Route | Listen GetRequest Enqueue | Connect Complete Accept Reject | P2pConnect P2pAccept | Lookup
	 * Answer | Disconnect Watch | Cancel Release | request dequeued | reply ready | rejected
	 * abandoned disconnected | timeout error removed | broken | retry wrong-reply
	 */
	[CM_IDLE]         = "BI. ..Q .... .. .. .. II .. .. ... ..X . ..",
	[CM_BOUND]        = ".IR L.. q... jw u. .. BB .. .. ... ..X . ..",
	[CM_LISTENING]    = "... .L. .... .. .. .. LF .. .. ... ..X . ..",
	[CM_QUEUED]       = "... ... .... .. .. .. QF rI .. ... ..X . ..",
	[CM_ROUTED]       = ".I. ... q... jw u. .. RR .. .. ... ..X . ..",
	[CM_WITHDRAWN]    = ".I. ... q... jw .. .. WW .. .. ... ..X . ..",
	[CM_REQ_SENT]     = "... ... .... .. .. .. RF .. p. RRR RRX . ..",
	[CM_LOOKING_UP]   = "... ... .... .. .. .. RF .. R. R.. RRX . ..",
	[CM_REP_RCVD]     = "... ... .E.R .. .. .. WF .. .. AAA .AX . ..",
	[CM_ESTABLISHING] = "... ... .... .. .. .. EE .. .C ... .FX . ..",
	[CM_REQ_RCVD]     = "... ... ..sF .. .F .. rF .. .. AAA .AX . ..",
	[CM_REP_SENT]     = "... ... .... .. .. .. FF .. .C FFh FFX . ..",
	[CM_P2P_REQ_SENT] = "... ... .... .. .. .. RF .. E. kkk RRX . .R",
	[CM_P2P_PAUSED]   = "... ... .... .. .. .. RF .. .. ... RRX . j.",
	[CM_P2P_WAITING]  = "... ... .... .. .. .. RF y. .. ... RRX . ..",
	[CM_P2P_REP_SENT] = "... ... .... .. .. .. FF .. .C FFh FFX . ..",
	[CM_CONNECTED]    = "... ... .... .. .. gC Cz .. .. hhh .hX h ..",
	[CM_CLOSING]      = "... ... .... .. .. zg gz .. .. zzz gzX . ..",
	[CM_PEER_CLOSED]  = "... ... .... .. .. zh hz .. .. ... hhX . ..",
	[CM_CLOSED]       = ".I. ... .... .. .. .z zz .. .. ... ..X . ..",
	[CM_FAILED]       = ".I. ... .... .. .. .. FF .. .. ... ..X . ..",
	[CM_ABORTED]      = ".I. ... .... .. .. .. AA .. .. ... ..X . ..",
	[CM_REMOVED]      = "... ... .... .. .. .. XX .. .. ... ..X . ..",
};
/* clang-format on */

static char expected_letter(enum cm_state state, enum cm_input input)
{
	const char *cell = expected_states[state];

	for (unsigned int i = 0; i < input; i++)
		cell += cell[1] == ' ' ? 2 : 1;
	return *cell;
}

TEST(every_cell_leads_where_the_contract_says,
     "CM-1 CM-2 CM-3 CM-4 CM-5 CM-6 CM-7 CM-15 CM-18 CM-21 CM-24 CM-32 CM-33 CM-59 CM-67", NULL,
     .runs = 3)
{
	FOR_EACH_CELL(state, input) {
		const struct cm_step step = step_of(POLICY, state, input);
		const bool closed_locally = state == CM_CLOSING || state == CM_CLOSED;
		const char letter = expected_letter(state, input);

		if (POLICY == &winverbs && input == CM_NOTIFY_DISCONNECT &&
		    strchr("FA", letters[state])) {
			DEMAND(step.actions == CM_FINISH_WATCHERS && !step.outcome, state, input);
		} else if (letter == '.' ||
			   (POLICY == &v2 && input == CM_NOTIFY_DISCONNECT && closed_locally)) {
			DEMAND(step.next == state && !step.actions, state, input);
			DEMAND((step.invalid_call != CAUSE_OK) == (input < CM_FIRST_EVENT), state,
			       input);
		} else {
			DEMAND(letters[step.next] == letter && !step.invalid_call, state, input);
		}
	}
}

static const struct {
	enum cm_state state;
	enum cm_input input;
	enum wv_cause outcome;
	uint32_t does;
	uint32_t does_not;
} duties[] = {
	{ CM_REQ_SENT, CM_ON_TIMEOUT, CAUSE_CONNECT_TIMEOUT, CM_FINISH | CM_CLOSE, 0 },
	{ CM_REQ_SENT, CM_ON_REJECTED, CAUSE_REFUSED, CM_FINISH | CM_CLOSE, 0 },
	{ CM_REQ_SENT, CM_ON_ERROR, CAUSE_INTERNAL, CM_FINISH | CM_SEND_REJECT, 0 },
	{ CM_REQ_SENT, CM_ON_REPLY, CAUSE_OK, CM_FINISH, CM_START_QP },
	{ CM_LOOKING_UP, CM_ON_REPLY, CAUSE_OK, CM_FINISH | CM_CLOSE, 0 },
	{ CM_LOOKING_UP, CM_ON_REJECTED, CAUSE_REFUSED, CM_FINISH | CM_CLOSE, 0 },
	{ CM_LOOKING_UP, CM_ON_TIMEOUT, CAUSE_CONNECT_TIMEOUT, CM_FINISH | CM_CLOSE, 0 },
	{ CM_LOOKING_UP, CM_CANCEL, CAUSE_CANCELLED, CM_FINISH | CM_CLOSE, 0 },
	{ CM_ROUTED, CM_RENEW, CAUSE_OK, CM_FREE_PORTS, CM_FLUSH },
	{ CM_REP_RCVD, CM_CANCEL, CAUSE_OK, CM_SEND_REJECT, 0 },
	{ CM_REP_RCVD, CM_REJECT, CAUSE_OK, CM_SEND_REJECT, 0 },
	{ CM_ESTABLISHING, CM_ON_READY, CAUSE_OK, CM_START_QP | CM_FINISH, 0 },
	{ CM_ESTABLISHING, CM_ON_ERROR, CAUSE_CANNOT_ESTABLISH, CM_SEND_REJECT | CM_FINISH, 0 },
	{ CM_REQ_RCVD, CM_REJECT, CAUSE_OK, CM_SEND_REJECT, 0 },
	{ CM_REP_SENT, CM_ON_DISCONNECTED, CAUSE_OK, CM_FINISH, 0 },
	{ CM_REP_SENT, CM_ON_REJECTED, CAUSE_REFUSED, CM_FINISH, 0 },
	{ CM_REP_SENT, CM_ON_ABANDONED, CAUSE_ABORTED, CM_FINISH, 0 },
	{ CM_REP_SENT, CM_ON_TIMEOUT, CAUSE_ACCEPT_TIMEOUT, CM_FINISH | CM_SEND_REJECT, 0 },
	{ CM_REP_SENT, CM_CANCEL, CAUSE_CANCELLED, CM_FINISH | CM_SEND_REJECT, 0 },
	{ CM_P2P_REQ_SENT, CM_ON_REJECTED, CAUSE_OK, CM_PAUSE, CM_FINISH | CM_CLOSE },
	{ CM_P2P_REQ_SENT, CM_ON_WRONG_REPLY, CAUSE_REFUSED, CM_SEND_REJECT | CM_FINISH, 0 },
	{ CM_P2P_PAUSED, CM_ON_TIMEOUT, CAUSE_CONNECT_TIMEOUT, CM_FINISH | CM_CLOSE, CM_FLUSH },
	{ CM_P2P_WAITING, CM_CANCEL, CAUSE_CANCELLED, CM_FINISH | CM_CLOSE, CM_FLUSH },
	{ CM_P2P_REP_SENT, CM_ON_TIMEOUT, CAUSE_ABORTED, CM_FINISH | CM_SEND_REJECT, 0 },
	{ CM_P2P_REP_SENT, CM_CANCEL, CAUSE_ABORTED, CM_FINISH | CM_SEND_REJECT, 0 },
	{ CM_CONNECTED, CM_ON_REJECTED, CAUSE_OK, CM_FINISH_WATCHERS | CM_CLOSE, 0 },
	{ CM_CONNECTED, CM_ON_QP_ERROR, CAUSE_OK, CM_FINISH_WATCHERS | CM_CLOSE, 0 },
	{ CM_CONNECTED, CM_CANCEL, CAUSE_CANCELLED, FINISH_ALL, CM_FLUSH | CM_CLOSE },
	{ CM_CLOSING, CM_ON_DISCONNECTED, CAUSE_OK, FINISH_ALL | CM_FLUSH | CM_CLOSE, 0 },
	{ CM_CLOSING, CM_ON_TIMEOUT, CAUSE_DISCONNECT_TIMEOUT, FINISH_ALL | CM_FLUSH, CM_CLOSE },
	{ CM_CLOSING, CM_DISCONNECT, CAUSE_OK, FINISH_ALL | CM_FLUSH | CM_CLOSE, 0 },
	{ CM_CLOSING, CM_ON_REMOVED, CAUSE_DEVICE_REMOVED, FINISH_ALL, 0 },
	{ CM_PEER_CLOSED, CM_DISCONNECT, CAUSE_OK, CM_FINISH | CM_FLUSH | CM_CLOSE, 0 },
};

TEST(the_core_rules_have_their_outcomes_and_actions,
     "CM-8 CM-9 CM-11 CM-12 CM-13 CM-14 CM-16 CM-19 CM-20 CM-23 CM-25 CM-26 CM-27 CM-28 "
     "CM-29 CM-31 CM-52 DT-26 WV-28",
     NULL, .runs = 3)
{
	for (int i = 0; i < COUNT_OF(duties); i++) {
		const struct cm_step step = step_of(POLICY, duties[i].state, duties[i].input);

		DEMAND(step.outcome == duties[i].outcome, duties[i].state, duties[i].input);
		DEMAND((step.actions & (duties[i].does | duties[i].does_not)) == duties[i].does,
		       duties[i].state, duties[i].input);
	}
}

TEST(only_v2_answers_and_flushes_by_itself, "CM-22 CM-66", NULL, .runs = 3)
{
	const uint32_t eager = POLICY == &v2 ? CM_FLUSH | CM_CLOSE : 0;

	ck_assert_uint_eq(step_of(POLICY, CM_CONNECTED, CM_ON_DISCONNECTED).actions,
			  CM_FINISH_WATCHERS | eager);
	ck_assert_uint_eq(step_of(POLICY, CM_REP_SENT, CM_ON_TIMEOUT).actions & CM_FLUSH,
			  eager & CM_FLUSH);
}

TEST(cancelled_results_wait_from_the_watch_until_the_program_closes, "CM-66", NULL, .runs = 3)
{
	FOR_EACH_CELL(state, input) {
		const uint32_t actions = step_of(POLICY, state, input).actions;
		const bool closes =
			input == CM_DISCONNECT || input == CM_RELEASE || input == CM_ON_REMOVED;
		const bool stops = actions & CM_STOP_POSTPONING;

		DEMAND(!!(actions & CM_POSTPONE) ==
			       (state == CM_CONNECTED && input == CM_NOTIFY_DISCONNECT),
		       state, input);
		if (state == CM_CONNECTED)
			DEMAND(stops == (closes || input == CM_CANCEL), state, input);
		if (state == CM_PEER_CLOSED)
			DEMAND(stops == (closes || input == CM_ON_TIMEOUT), state, input);
	}
}

TEST(an_attempt_never_touches_the_qp_before_the_active_accept, "CM-10 CM-36", NULL, .runs = 3)
{
	FOR_EACH_CELL(state, input) {
		if (state <= CM_REP_RCVD || state == CM_REQ_RCVD)
			DEMAND(!(step_of(POLICY, state, input).actions & (CM_FLUSH | CM_START_QP)),
			       state, input);
	}
}

/* What an endpoint holds, as far as the actions tell. */
enum {
	OPERATION = 1,
	WATCHER = 2,
	CONNECTION = 4,
	IN_QUEUE = 8,
	HOLDINGS = 16
};

static unsigned int holdings_after(unsigned int held, enum cm_input input, uint32_t actions)
{
	if (input == CM_NOTIFY_DISCONNECT)
		held |= WATCHER;
	if (input == CM_ENQUEUE)
		held |= IN_QUEUE | OPERATION;
	if (input < CM_FIRST_EVENT && input != CM_NOTIFY_DISCONNECT && (actions & SENDS))
		held |= OPERATION;
	if (input == CM_DISCONNECT || input == CM_ANSWER || input == CM_P2P_ACCEPT)
		held |= OPERATION;
	if ((actions & CM_SEND_REQUEST) || (input == CM_ON_REQUEST && actions))
		held |= CONNECTION;
	return held & ~((actions & CM_FINISH ? OPERATION : 0U) |
			(actions & CM_FINISH_WATCHERS ? WATCHER : 0U) |
			(actions & (CM_CLOSE | CM_PAUSE) ? CONNECTION : 0U) |
			(actions & CM_LEAVE_LISTENER ? IN_QUEUE : 0U));
}

/* Within the active accept, only its own result can come. */
static bool can_happen(enum cm_state state, enum cm_input input)
{
	return state != CM_ESTABLISHING || input == CM_ON_READY || input == CM_ON_ERROR;
}

static bool visit(const struct cm_policy *policy, enum cm_state state, enum cm_input input,
		  bool reached[CM_STATE_COUNT][HOLDINGS])
{
	const struct cm_step step = step_of(policy, state, input);
	bool found_more = false;

	for (unsigned int held = 0; held < HOLDINGS; held++) {
		if (!reached[state][held] || step.invalid_call || !can_happen(state, input))
			continue;

		const unsigned int left = holdings_after(held, input, step.actions);
		if (input == CM_RELEASE || input == CM_ON_REMOVED)
			DEMAND(!left, state, input);
		if (input == CM_CANCEL && state != CM_QUEUED)
			DEMAND(!(left & (OPERATION | WATCHER)), state, input);
		if (step.actions & CM_SEND_REQUEST)
			DEMAND(held == (input == CM_ON_RETRY ? OPERATION : 0U), state, input);
		/* A request pends only where a deadline runs, or a listener has it. */
		if (left & OPERATION)
			DEMAND(strchr("QquEsjkwyg", letters[step.next]), state, input);
		found_more |= !reached[step.next][left];
		reached[step.next][left] = true;
	}
	return found_more;
}

TEST(no_path_strands_a_request_or_a_connection, "CM-30 CM-31 CM-33 OV-21 OV-24", NULL, .runs = 3)
{
	bool reached[CM_STATE_COUNT][HOLDINGS] = { [CM_IDLE][0] = true };
	const bool never[HOLDINGS] = { 0 };

	for (bool found_more = true; found_more;) {
		found_more = false;
		FOR_EACH_CELL(state, input)
			found_more |= visit(POLICY, state, input, reached);
	}
	for (enum cm_state state = 0; state < CM_STATE_COUNT; state++)
		ck_assert_msg(memcmp(reached[state], never, sizeof(never)) != 0,
			      "%s is unreachable", cm_state_name(state));
}
