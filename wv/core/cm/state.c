/* Holds the table of transitions, and the causes with which a call in the wrong state fails. */
#include "wv/core/cm/state.h"

/* These pseudo-actions depend on the policy or the input. cm_next resolves them. */
#define EAGER_CLOSE (1 << 16)
#define EAGER_FLUSH (1 << 17)
#define FAIL_WATCHERS (1 << 18)
#define GIVEN_CAUSE (1 << 19)
#define REAL_ACTIONS (EAGER_CLOSE - 1)

#define REJECT (CM_SEND_REJECT | CM_CLOSE)
#define FINISH_ALL (CM_FINISH | CM_FINISH_WATCHERS)
#define SHUT_DOWN (CM_CLOSE | CM_STOP_POSTPONING | CM_FLUSH | FINISH_ALL)
#define PEER_LEFT (EAGER_CLOSE | EAGER_FLUSH | CM_FINISH_WATCHERS)

struct row {
	enum cm_state state;
	enum cm_input input;
	enum cm_state next;
	uint32_t actions;
	enum wv_cause outcome;
};

/* clang-format off */
static const struct row rows[] = {
	{ CM_IDLE,         CM_BIND,              CM_BOUND,        0, CAUSE_OK },
	{ CM_BOUND,        CM_ROUTE,             CM_ROUTED,       0, CAUSE_OK },

	/* These rows are for listening (CM-3 to CM-5, CM-46). */
	{ CM_BOUND,        CM_LISTEN,            CM_LISTENING,    0, CAUSE_OK },
	{ CM_LISTENING,    CM_GET_REQUEST,       CM_LISTENING,    0, CAUSE_OK },
	{ CM_LISTENING,    CM_CANCEL,            CM_LISTENING,    CM_DEQUEUE_ALL, CAUSE_CANCELLED },
	{ CM_LISTENING,    CM_RELEASE,           CM_FAILED,       CM_DEQUEUE_ALL, CAUSE_CANCELLED },
	{ CM_LISTENING,    CM_ON_REMOVED,        CM_REMOVED,      CM_DEQUEUE_ALL, CAUSE_DEVICE_REMOVED },
	{ CM_IDLE,         CM_ENQUEUE,           CM_QUEUED,       0, CAUSE_OK },
	{ CM_QUEUED,       CM_ON_REQUEST,        CM_REQ_RCVD,     CM_LEAVE_LISTENER | CM_FINISH, CAUSE_OK },
	{ CM_QUEUED,       CM_ON_DEQUEUED,       CM_IDLE,         CM_LEAVE_LISTENER | CM_FINISH | GIVEN_CAUSE, CAUSE_OK },
	{ CM_QUEUED,       CM_RELEASE,           CM_FAILED,       CM_LEAVE_LISTENER | CM_FINISH, CAUSE_CANCELLED },
	{ CM_QUEUED,       CM_ON_REMOVED,        CM_REMOVED,      CM_LEAVE_LISTENER | CM_FINISH, CAUSE_DEVICE_REMOVED },

	/*
	 * These rows are the active side's (CM-6 to CM-14, CM-17). It leaves the QP alone until
	 * CM_COMPLETE (CM-36).
	 */
	{ CM_BOUND,        CM_CONNECT,           CM_REQ_SENT,     CM_SEND_REQUEST, CAUSE_OK },
	{ CM_ROUTED,       CM_CONNECT,           CM_REQ_SENT,     CM_SEND_REQUEST, CAUSE_OK },
	{ CM_WITHDRAWN,    CM_CONNECT,           CM_REQ_SENT,     CM_SEND_REQUEST, CAUSE_OK },
	{ CM_REQ_SENT,     CM_ON_REPLY,          CM_REP_RCVD,     CM_FINISH, CAUSE_OK },
	{ CM_REQ_SENT,     CM_ON_TIMEOUT,        CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_CONNECT_TIMEOUT },
	{ CM_REQ_SENT,     CM_ON_REJECTED,       CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_REFUSED },
	{ CM_REQ_SENT,     CM_ON_ABANDONED,      CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_REFUSED },
	{ CM_REQ_SENT,     CM_ON_DISCONNECTED,   CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_REFUSED },
	{ CM_REQ_SENT,     CM_ON_ERROR,          CM_ROUTED,       REJECT | CM_FINISH | GIVEN_CAUSE, CAUSE_OK },
	{ CM_REQ_SENT,     CM_CANCEL,            CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_CANCELLED },
	{ CM_REQ_SENT,     CM_RELEASE,           CM_FAILED,       CM_CLOSE | CM_FINISH, CAUSE_CANCELLED },
	{ CM_REQ_SENT,     CM_ON_REMOVED,        CM_REMOVED,      CM_CLOSE | CM_FINISH, CAUSE_DEVICE_REMOVED },
	{ CM_REP_RCVD,     CM_COMPLETE,          CM_ESTABLISHING, CM_SEND_READY, CAUSE_OK },
	{ CM_REP_RCVD,     CM_REJECT,            CM_ROUTED,       REJECT, CAUSE_OK },
	{ CM_REP_RCVD,     CM_CANCEL,            CM_WITHDRAWN,    REJECT, CAUSE_OK },
	{ CM_REP_RCVD,     CM_RELEASE,           CM_FAILED,       REJECT, CAUSE_OK },
	{ CM_REP_RCVD,     CM_ON_REJECTED,       CM_ABORTED,      CM_CLOSE, CAUSE_OK },
	{ CM_REP_RCVD,     CM_ON_ABANDONED,      CM_ABORTED,      CM_CLOSE, CAUSE_OK },
	{ CM_REP_RCVD,     CM_ON_DISCONNECTED,   CM_ABORTED,      CM_CLOSE, CAUSE_OK },
	{ CM_REP_RCVD,     CM_ON_ERROR,          CM_ABORTED,      REJECT, CAUSE_OK },
	{ CM_REP_RCVD,     CM_ON_REMOVED,        CM_REMOVED,      REJECT, CAUSE_OK },
	{ CM_ESTABLISHING, CM_ON_READY,          CM_CONNECTED,    CM_START_QP | CM_FINISH, CAUSE_OK },
	{ CM_ESTABLISHING, CM_ON_ERROR,          CM_FAILED,       REJECT | CM_FLUSH | CM_FINISH, CAUSE_CANNOT_ESTABLISH },
	{ CM_ESTABLISHING, CM_ON_REMOVED,        CM_REMOVED,      REJECT | CM_FINISH, CAUSE_DEVICE_REMOVED },

	/* These rows are the passive side's (CM-15 to CM-20, CM-52). */
	{ CM_REQ_RCVD,     CM_ACCEPT,            CM_REP_SENT,     CM_SEND_REPLY, CAUSE_OK },
	{ CM_REQ_RCVD,     CM_REJECT,            CM_FAILED,       REJECT, CAUSE_OK },
	{ CM_REQ_RCVD,     CM_RELEASE,           CM_FAILED,       REJECT, CAUSE_OK },
	{ CM_REQ_RCVD,     CM_ON_REJECTED,       CM_ABORTED,      CM_CLOSE, CAUSE_OK },
	{ CM_REQ_RCVD,     CM_ON_ABANDONED,      CM_ABORTED,      CM_CLOSE, CAUSE_OK },
	{ CM_REQ_RCVD,     CM_ON_DISCONNECTED,   CM_ABORTED,      CM_CLOSE, CAUSE_OK },
	{ CM_REQ_RCVD,     CM_ON_ERROR,          CM_ABORTED,      REJECT, CAUSE_OK },
	{ CM_REQ_RCVD,     CM_ON_REMOVED,        CM_REMOVED,      REJECT, CAUSE_OK },
	{ CM_REP_SENT,     CM_ON_READY,          CM_CONNECTED,    CM_START_QP | CM_FINISH, CAUSE_OK },
	{ CM_REP_SENT,     CM_ON_DISCONNECTED,   CM_PEER_CLOSED,  PEER_LEFT | CM_FINISH, CAUSE_OK },
	{ CM_REP_SENT,     CM_ON_REJECTED,       CM_FAILED,       CM_CLOSE | EAGER_FLUSH | CM_FINISH, CAUSE_REFUSED },
	{ CM_REP_SENT,     CM_ON_ABANDONED,      CM_FAILED,       CM_CLOSE | EAGER_FLUSH | CM_FINISH, CAUSE_ABORTED },
	{ CM_REP_SENT,     CM_ON_TIMEOUT,        CM_FAILED,       REJECT | EAGER_FLUSH | CM_FINISH, CAUSE_ACCEPT_TIMEOUT },
	{ CM_REP_SENT,     CM_ON_ERROR,          CM_FAILED,       REJECT | EAGER_FLUSH | CM_FINISH | GIVEN_CAUSE, CAUSE_OK },
	{ CM_REP_SENT,     CM_CANCEL,            CM_FAILED,       REJECT | EAGER_FLUSH | CM_FINISH, CAUSE_CANCELLED },
	{ CM_REP_SENT,     CM_RELEASE,           CM_FAILED,       REJECT | EAGER_FLUSH | CM_FINISH, CAUSE_CANCELLED },
	{ CM_REP_SENT,     CM_ON_REMOVED,        CM_REMOVED,      REJECT | CM_FINISH, CAUSE_DEVICE_REMOVED },

	/*
	 * These rows are for a peer-to-peer connect (CM-71 to CM-75). p2p_step has what it shares
	 * with Connect and Accept.
	 */
	{ CM_BOUND,        CM_P2P_CONNECT,       CM_P2P_REQ_SENT, CM_SEND_REQUEST, CAUSE_OK },
	{ CM_ROUTED,       CM_P2P_CONNECT,       CM_P2P_REQ_SENT, CM_SEND_REQUEST, CAUSE_OK },
	{ CM_WITHDRAWN,    CM_P2P_CONNECT,       CM_P2P_REQ_SENT, CM_SEND_REQUEST, CAUSE_OK },
	{ CM_P2P_REQ_SENT, CM_ON_REPLY,          CM_ESTABLISHING, CM_SEND_READY, CAUSE_OK },
	{ CM_P2P_REQ_SENT, CM_ON_WRONG_REPLY,    CM_ROUTED,       REJECT | CM_FINISH, CAUSE_REFUSED },
	{ CM_P2P_REQ_SENT, CM_ON_REJECTED,       CM_P2P_PAUSED,   CM_PAUSE, CAUSE_OK },
	{ CM_P2P_REQ_SENT, CM_ON_ABANDONED,      CM_P2P_PAUSED,   CM_PAUSE, CAUSE_OK },
	{ CM_P2P_REQ_SENT, CM_ON_DISCONNECTED,   CM_P2P_PAUSED,   CM_PAUSE, CAUSE_OK },
	{ CM_P2P_PAUSED,   CM_ON_RETRY,          CM_P2P_REQ_SENT, CM_SEND_REQUEST, CAUSE_OK },
	{ CM_BOUND,        CM_P2P_ACCEPT,        CM_P2P_WAITING,  0, CAUSE_OK },
	{ CM_ROUTED,       CM_P2P_ACCEPT,        CM_P2P_WAITING,  0, CAUSE_OK },
	{ CM_WITHDRAWN,    CM_P2P_ACCEPT,        CM_P2P_WAITING,  0, CAUSE_OK },
	{ CM_P2P_WAITING,  CM_ON_REQUEST,        CM_P2P_REP_SENT, CM_SEND_REPLY, CAUSE_OK },

	/* These rows are for datagram lookups, which leave no connection behind (WV-27, WV-28). */
	{ CM_BOUND,        CM_LOOKUP,            CM_LOOKING_UP,   CM_SEND_REQUEST, CAUSE_OK },
	{ CM_ROUTED,       CM_LOOKUP,            CM_LOOKING_UP,   CM_SEND_REQUEST, CAUSE_OK },
	{ CM_LOOKING_UP,   CM_ON_REPLY,          CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_OK },
	{ CM_LOOKING_UP,   CM_ON_REJECTED,       CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_REFUSED },
	{ CM_LOOKING_UP,   CM_ON_TIMEOUT,        CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_CONNECT_TIMEOUT },
	{ CM_LOOKING_UP,   CM_ON_ERROR,          CM_ROUTED,       CM_CLOSE | CM_FINISH | GIVEN_CAUSE, CAUSE_OK },
	{ CM_LOOKING_UP,   CM_CANCEL,            CM_ROUTED,       CM_CLOSE | CM_FINISH, CAUSE_CANCELLED },
	{ CM_LOOKING_UP,   CM_RELEASE,           CM_FAILED,       CM_CLOSE | CM_FINISH, CAUSE_CANCELLED },
	{ CM_LOOKING_UP,   CM_ON_REMOVED,        CM_REMOVED,      CM_CLOSE | CM_FINISH, CAUSE_DEVICE_REMOVED },
	{ CM_REQ_RCVD,     CM_ANSWER,            CM_FAILED,       CM_CLOSE | CM_FINISH, CAUSE_OK },

	/*
	 * These rows are for established and closing connections (CM-21 to CM-31). A rejection
	 * closes the connection, so that it is never answered.
	 */
	{ CM_CONNECTED,    CM_NOTIFY_DISCONNECT, CM_CONNECTED,    CM_POSTPONE, CAUSE_OK },
	{ CM_CONNECTED,    CM_DISCONNECT,        CM_CLOSING,      CM_STOP_POSTPONING | CM_SEND_DISCONNECT | FAIL_WATCHERS, CAUSE_OK },
	{ CM_CONNECTED,    CM_ON_DISCONNECTED,   CM_PEER_CLOSED,  PEER_LEFT, CAUSE_OK },
	{ CM_CONNECTED,    CM_ON_REJECTED,       CM_PEER_CLOSED,  CM_CLOSE | PEER_LEFT, CAUSE_OK },
	{ CM_CONNECTED,    CM_ON_ABANDONED,      CM_PEER_CLOSED,  CM_CLOSE | PEER_LEFT, CAUSE_OK },
	{ CM_CONNECTED,    CM_ON_ERROR,          CM_PEER_CLOSED,  CM_CLOSE | PEER_LEFT, CAUSE_OK },
	{ CM_CONNECTED,    CM_ON_QP_ERROR,       CM_PEER_CLOSED,  CM_CLOSE | PEER_LEFT, CAUSE_OK },
	{ CM_CONNECTED,    CM_CANCEL,            CM_CONNECTED,    CM_STOP_POSTPONING | FINISH_ALL, CAUSE_CANCELLED },
	{ CM_CONNECTED,    CM_RELEASE,           CM_CLOSED,       SHUT_DOWN, CAUSE_CANCELLED },
	{ CM_CONNECTED,    CM_ON_REMOVED,        CM_REMOVED,      CM_CLOSE | CM_STOP_POSTPONING | FINISH_ALL, CAUSE_DEVICE_REMOVED },
	{ CM_CLOSING,      CM_NOTIFY_DISCONNECT, CM_CLOSING,      0, CAUSE_OK },
	{ CM_CLOSING,      CM_ON_DISCONNECTED,   CM_CLOSED,       SHUT_DOWN, CAUSE_OK },
	{ CM_CLOSING,      CM_ON_REJECTED,       CM_CLOSED,       SHUT_DOWN, CAUSE_OK },
	{ CM_CLOSING,      CM_ON_ABANDONED,      CM_CLOSED,       SHUT_DOWN, CAUSE_OK },
	{ CM_CLOSING,      CM_ON_ERROR,          CM_CLOSED,       SHUT_DOWN, CAUSE_OK },
	{ CM_CLOSING,      CM_ON_TIMEOUT,        CM_CLOSING,      CM_FLUSH | FINISH_ALL, CAUSE_DISCONNECT_TIMEOUT },
	{ CM_CLOSING,      CM_DISCONNECT,        CM_CLOSED,       SHUT_DOWN, CAUSE_OK },
	{ CM_CLOSING,      CM_CANCEL,            CM_CLOSING,      FINISH_ALL, CAUSE_CANCELLED },
	{ CM_CLOSING,      CM_RELEASE,           CM_CLOSED,       SHUT_DOWN, CAUSE_CANCELLED },
	{ CM_CLOSING,      CM_ON_REMOVED,        CM_REMOVED,      CM_CLOSE | FINISH_ALL, CAUSE_DEVICE_REMOVED },
	{ CM_PEER_CLOSED,  CM_NOTIFY_DISCONNECT, CM_PEER_CLOSED,  CM_FINISH_WATCHERS, CAUSE_OK },
	{ CM_PEER_CLOSED,  CM_DISCONNECT,        CM_CLOSED,       SHUT_DOWN, CAUSE_OK },
	{ CM_PEER_CLOSED,  CM_RELEASE,           CM_CLOSED,       SHUT_DOWN, CAUSE_OK },
	{ CM_PEER_CLOSED,  CM_ON_ERROR,          CM_PEER_CLOSED,  CM_CLOSE, CAUSE_OK },
	{ CM_PEER_CLOSED,  CM_ON_TIMEOUT,        CM_PEER_CLOSED,  CM_STOP_POSTPONING, CAUSE_OK },
	{ CM_PEER_CLOSED,  CM_ON_REMOVED,        CM_REMOVED,      CM_CLOSE | CM_STOP_POSTPONING, CAUSE_OK },
	{ CM_CLOSED,       CM_NOTIFY_DISCONNECT, CM_CLOSED,       CM_FINISH_WATCHERS, CAUSE_OK },
};
/* clang-format on */

static bool is_in_use(enum cm_state state)
{
	return state >= CM_REQ_SENT && state <= CM_PEER_CLOSED;
}

/* Returns why a call that has no row fails (CM-14, CM-17, CM-32, CM-54, CM-55, CM-62). */
static enum wv_cause invalid_call_cause(enum cm_state state, enum cm_input call)
{
	if (state == CM_REMOVED)
		return CAUSE_DEVICE_REMOVED;

	switch (call) {
	case CM_BIND:
		return state == CM_QUEUED ? CAUSE_INVALID_STATE : CAUSE_ALREADY_BOUND;
	case CM_ENQUEUE:
		return CAUSE_CONNECTION_ACTIVE;
	case CM_RENEW:
	case CM_CONNECT:
	case CM_P2P_CONNECT:
	case CM_P2P_ACCEPT:
		if (state == CM_IDLE)
			return CAUSE_NOT_BOUND;
		return is_in_use(state) ? CAUSE_CONNECTION_ACTIVE : CAUSE_INVALID_STATE;
	case CM_ACCEPT:
		if (state == CM_ABORTED)
			return CAUSE_ABORTED;
		return is_in_use(state) ? CAUSE_CONNECTION_ACTIVE : CAUSE_INVALID_STATE;
	case CM_COMPLETE:
		if (state == CM_WITHDRAWN)
			return CAUSE_REPLY_WITHDRAWN;
		return state == CM_ABORTED ? CAUSE_ABORTED : CAUSE_NOT_CONNECTED;
	case CM_REJECT:
		if (state == CM_WITHDRAWN)
			return CAUSE_CANCELLED;
		return state >= CM_CLOSED ? CAUSE_NOT_CONNECTED : CAUSE_INVALID_STATE;
	case CM_DISCONNECT:
	case CM_NOTIFY_DISCONNECT:
		return CAUSE_NOT_CONNECTED;
	default:
		return CAUSE_INVALID_STATE;
	}
}

/*
 * Under `hides_state`, only an ended handshake or a removed device keeps its own cause (CM-32).
 */
static enum wv_cause stateless_cause(enum cm_state state, enum cm_input call)
{
	const enum wv_cause cause = invalid_call_cause(state, call);

	if (cause == CAUSE_DEVICE_REMOVED || cause == CAUSE_ABORTED ||
	    cause == CAUSE_REPLY_WITHDRAWN || cause == CAUSE_CANCELLED)
		return cause;
	if (call == CM_ENQUEUE)
		return CAUSE_ENDPOINT_IN_USE;
	return call == CM_DISCONNECT ? CAUSE_INVALID_STATE : CAUSE_OUT_OF_SEQUENCE;
}

static struct cm_step resolve_row(const struct cm_policy *policy, const struct row *row,
				  enum wv_cause error)
{
	struct cm_step step = {
		.next = row->next,
		.actions = row->actions & REAL_ACTIONS,
		.outcome = row->actions & GIVEN_CAUSE ? error : row->outcome,
	};

	if (policy->closes_by_itself && (row->actions & EAGER_CLOSE))
		step.actions |= CM_CLOSE;
	if (policy->closes_by_itself && (row->actions & EAGER_FLUSH))
		step.actions |= CM_FLUSH;
	if (policy->disconnect_fails_watchers && (row->actions & FAIL_WATCHERS)) {
		step.actions |= CM_FINISH_WATCHERS;
		step.outcome = CAUSE_DISCONNECTED_LOCALLY;
	}
	return step;
}

static struct cm_step look_up_step(const struct cm_policy *policy, enum cm_state state,
				   enum cm_input input, enum wv_cause error)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (rows[i].state == state && rows[i].input == input)
			return resolve_row(policy, &rows[i], error);
	}

	if (input == CM_ON_REMOVED)
		return (struct cm_step){ .next = CM_REMOVED };
	if (input == CM_CANCEL || input == CM_RELEASE || input >= CM_FIRST_EVENT)
		return (struct cm_step){ .next = state };
	return (struct cm_step){ .next = state,
				 .invalid_call = policy->hides_state
							 ? stateless_cause(state, input)
							 : invalid_call_cause(state, input) };
}

/*
 * A peer-to-peer connect ends as a Connect does, until it has replied. It then ends as an Accept
 * does, which spends the QP, and so must not report what a program would retry (CM-75).
 */
static struct cm_step p2p_step(const struct cm_policy *policy, enum cm_state state,
			       enum cm_input input, enum wv_cause error)
{
	const bool ends = input == CM_CANCEL || input == CM_RELEASE || input == CM_ON_TIMEOUT ||
			  input == CM_ON_ERROR || input == CM_ON_REMOVED;

	if (state == CM_P2P_REP_SENT && (ends || input >= CM_FIRST_EVENT)) {
		struct cm_step step = look_up_step(policy, CM_REP_SENT, input, error);

		if (step.next == CM_REP_SENT)
			step.next = state;
		if (step.next == CM_FAILED && input != CM_RELEASE)
			step.outcome = CAUSE_ABORTED;
		return step;
	}
	/* A transport may report as an error that nothing listens. */
	if (state == CM_P2P_REQ_SENT && input == CM_ON_ERROR && error == CAUSE_REFUSED)
		return look_up_step(policy, state, CM_ON_REJECTED, error);
	return look_up_step(policy, ends ? CM_REQ_SENT : state, input, error);
}

struct cm_step cm_next(const struct cm_policy *policy, enum cm_state state, enum cm_input input,
		       enum wv_cause error)
{
	if (policy->disconnect_fails_watchers && input == CM_NOTIFY_DISCONNECT &&
	    (state == CM_CLOSING || state == CM_CLOSED))
		return (struct cm_step){ .next = state,
					 .invalid_call = CAUSE_DISCONNECTED_LOCALLY };
	if (policy->hides_state && input == CM_NOTIFY_DISCONNECT &&
	    (state == CM_FAILED || state == CM_ABORTED))
		return (struct cm_step){ .next = state, .actions = CM_FINISH_WATCHERS };
	if (input == CM_RENEW && !is_in_use(state) && state != CM_LISTENING && state != CM_QUEUED &&
	    state != CM_REMOVED)
		return (struct cm_step){ .next = CM_IDLE, .actions = CM_FREE_PORTS };

	struct cm_step step = cm_is_p2p(state) ? p2p_step(policy, state, input, error)
					       : look_up_step(policy, state, input, error);
	if (input == CM_RELEASE || input == CM_ON_REMOVED)
		step.actions |= CM_FREE_PORTS;
	return step;
}

const char *cm_state_name(enum cm_state state)
{
	static const char *const names[] = {
		"Idle",	      "Bound",	   "Listening",	 "Queued",	 "Routed",    "Withdrawn",
		"ReqSent",    "LookingUp", "RepRcvd",	 "Establishing", "ReqRcvd",   "RepSent",
		"P2pReqSent", "P2pPaused", "P2pWaiting", "P2pRepSent",	 "Connected", "Closing",
		"PeerClosed", "Closed",	   "Failed",	 "Aborted",	 "Removed",
	};

	_Static_assert(ARRAY_SIZE(names) == CM_STATE_COUNT, "one name for each state");
	return names[state];
}

const char *cm_input_name(enum cm_input input)
{
	static const char *const names[] = {
		"Bind",		"Renew",   "Route",	  "Listen",
		"GetRequest",	"Enqueue", "Connect",	  "Complete",
		"Accept",	"Reject",  "P2pConnect",  "P2pAccept",
		"Lookup",	"Answer",  "Disconnect",  "NotifyDisconnect",
		"Cancel",	"Release", "request",	  "dequeued",
		"reply",	"ready",   "rejected",	  "abandoned",
		"disconnected", "timeout", "error",	  "removed",
		"QP error",	"retry",   "wrong reply",
	};

	_Static_assert(ARRAY_SIZE(names) == CM_INPUT_COUNT, "one name for each input");
	return names[input];
}
