/*
 * The endpoint's state machine is a table with no I/O. Given a state and a call or an event, it
 * says what to do, and endpoint.c does it.
 */
#ifndef WV_CORE_CM_STATE_H
#define WV_CORE_CM_STATE_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

enum cm_state {
	CM_IDLE,
	CM_BOUND,
	CM_LISTENING,
	CM_QUEUED,    /* waits in a listener for a request */
	CM_ROUTED,    /* bound, after an attempt that failed */
	CM_WITHDRAWN, /* like ROUTED, but a reply was waiting when it was cancelled */
	CM_REQ_SENT,
	CM_LOOKING_UP,
	CM_REP_RCVD,
	CM_ESTABLISHING, /* during the active side's accept (CM_COMPLETE) */
	CM_REQ_RCVD,
	CM_REP_SENT,
	/* A peer-to-peer connect is in one of these four, and lastly perhaps in ESTABLISHING. */
	CM_P2P_REQ_SENT,
	CM_P2P_PAUSED,	/* its request was refused, and will be sent again */
	CM_P2P_WAITING, /* it listens for the peer's request */
	CM_P2P_REP_SENT,
	CM_CONNECTED,
	CM_CLOSING,
	CM_PEER_CLOSED,
	CM_CLOSED,  /* closed after being connected */
	CM_FAILED,  /* closed without ever being connected */
	CM_ABORTED, /* like FAILED, but the application has yet to learn that the peer left */
	CM_REMOVED, /* the device is gone */
	CM_STATE_COUNT
};

enum cm_input {
	/* These inputs are the program's calls, which can be refused. */
	CM_BIND,
	CM_RENEW, /* return to Idle for a new attempt (CM-59) */
	CM_ROUTE,
	CM_LISTEN,
	CM_GET_REQUEST, /* GetConnectionRequest, for the listener */
	CM_ENQUEUE,	/* GetConnectionRequest, for the endpoint that is to get the request */
	CM_CONNECT,
	CM_COMPLETE, /* the active side's accept */
	CM_ACCEPT,
	CM_REJECT,
	CM_P2P_CONNECT, /* a peer-to-peer connect, on the side that sends the request */
	CM_P2P_ACCEPT,	/* the same call, on the side that listens */
	CM_LOOKUP,
	CM_ANSWER, /* answer a lookup */
	CM_DISCONNECT,
	CM_NOTIFY_DISCONNECT, /* NotifyDisconnect */
	CM_CANCEL,
	CM_RELEASE,

	/* These inputs are events, which change nothing where they are not expected (CM-33). */
	CM_ON_REQUEST,
	CM_ON_DEQUEUED, /* the listener was cancelled or released */
	CM_ON_REPLY,
	CM_ON_READY,
	CM_ON_REJECTED,	    /* the peer refused */
	CM_ON_ABANDONED,    /* the peer gave up, or died, in the handshake */
	CM_ON_DISCONNECTED, /* the peer's disconnect, its answer to ours, or its death */
	CM_ON_TIMEOUT,
	CM_ON_ERROR, /* a local failure, which brings its own cause */
	CM_ON_REMOVED,
	CM_ON_QP_ERROR,	   /* the QP has failed, and not through a flush */
	CM_ON_RETRY,	   /* the pause of a peer-to-peer connect is over */
	CM_ON_WRONG_REPLY, /* an ordinary listener has accepted a peer-to-peer request */
	CM_INPUT_COUNT
};

#define CM_FIRST_EVENT CM_ON_REQUEST
#define CM_NO_INPUT CM_INPUT_COUNT

/* A message that is sent can give the machine its next input, such as a failure. */
struct cm_event {
	enum cm_input input;
	enum wv_cause error;
};

#define CM_NO_EVENT ((struct cm_event){ .input = CM_NO_INPUT })

/* A step's actions are done in this order, so that the program wakes to a finished state (OV-2). */
enum cm_action {
	CM_SEND_REJECT = 1 << 0,
	CM_CLOSE = 1 << 1, /* drop the connection, which tells the peer whatever it still needs */
	CM_LEAVE_LISTENER = 1 << 2,
	CM_FREE_PORTS = 1 << 3, /* also rejects the connection requests that wait there */
	CM_POSTPONE = 1 << 4,	/* keep the QP's cancelled results from the program (CM-66) */
	CM_STOP_POSTPONING = 1 << 5,
	CM_FLUSH = 1 << 6,
	CM_START_QP = 1 << 7,
	CM_FINISH = 1 << 8, /* complete all requests but the watchers (NotifyDisconnect) */
	CM_FINISH_WATCHERS = 1 << 9,
	CM_DEQUEUE_ALL = 1 << 10, /* end the listener's pending requests */
	/* If one of these sends fails, the failure comes back as an event. */
	CM_SEND_REQUEST = 1 << 11,
	CM_SEND_REPLY = 1 << 12,
	CM_SEND_READY = 1 << 13,
	CM_SEND_DISCONNECT = 1 << 14,
	CM_PAUSE = 1 << 15, /* drop the connection, but keep the QP for the next request */
};

/* A step has at most one of these actions. */
#define CM_SENDS (CM_SEND_REQUEST | CM_SEND_REPLY | CM_SEND_READY | CM_SEND_DISCONNECT)

/* A policy lists the ways in which the APIs' state machines differ. */
struct cm_policy {
	/*
	 * The endpoint flushes and answers when the peer disconnects, and flushes when Accept fails
	 * (CM-66).
	 */
	bool closes_by_itself;
	/* A local Disconnect fails pending and later NotifyDisconnect requests (CM-67). */
	bool disconnect_fails_watchers;
	/* All closed states act alike, and a refused call does not reveal the state (CM-32). */
	bool hides_state;
};

struct cm_step {
	enum wv_cause invalid_call; /* if set, the call fails with it and nothing else happens */
	enum cm_state next;
	uint32_t actions;
	enum wv_cause outcome; /* the cause for the requests that the actions complete */
};

/* Returns the step for an input. `error` is the cause that CM_ON_ERROR or CM_ON_DEQUEUED brings. */
struct cm_step cm_next(const struct cm_policy *policy, enum cm_state state, enum cm_input input,
		       enum wv_cause error);

static inline bool cm_is_p2p(enum cm_state state)
{
	return state >= CM_P2P_REQ_SENT && state <= CM_P2P_REP_SENT;
}

const char *cm_state_name(enum cm_state state);
const char *cm_input_name(enum cm_input input);

#endif
