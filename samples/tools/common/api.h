/* What a session does differently in each version of ND. Only the session's own files need it. */
#ifndef SAMPLES_API_H
#define SAMPLES_API_H

#include "session.h"

/* Calls that return a status have waited for it. The others end the tool if they fail. */
struct api {
	/* Opens the adapter of session->local, fills in its limits, and makes the connector. */
	void (*open)(struct session *session);
	/* It also takes a session that was never prepared. */
	void (*close)(struct session *session);

	/* Makes the queues, and registers session->buffer. */
	void (*prepare)(struct session *session, uint32_t receive_depth, uint32_t send_depth,
			size_t buffer_size);

	/* Listens on session->local, and stores the port there. */
	HRESULT (*listen)(struct session *session);
	/* This one does not wait, since a server may listen in several places. */
	HRESULT (*ask_for_request)(struct session *session, OVERLAPPED *overlapped);
	void (*stop_listening)(struct session *session);
	HRESULT (*accept)(struct session *session, const void *data, ULONG size);

	/* May be repeated after a failure. */
	HRESULT (*connect)(struct session *session, const void *data, ULONG size);
	HRESULT (*complete_connect)(struct session *session);

	void (*reject)(struct session *session, const void *data, ULONG size);
	HRESULT (*disconnect)(struct session *session);

	/* Leaves `data` alone if the peer sent none. */
	void (*get_private_data)(struct session *session, void *data, ULONG size);

	/* Stores session->local too. Returns the connector. */
	IUnknown *(*get_addresses)(struct session *session, union address *peer);

	/* Sleeps until there may be a result. */
	HRESULT (*await_result)(struct session *session);
};

extern const struct api api_v1;
extern const struct api api_v2;

/* The timed calls are not in the table, so that v2's stay direct. These are v1's, in v2's terms. */
HRESULT v1_post(struct v1_state *v1, ND2_REQUEST_TYPE type, void *context, const ND2_SGE *sges,
		ULONG count);
ULONG v1_get_results(struct v1_state *v1, ND2_RESULT results[SESSION_POLL_BATCH]);

#endif
