/* Overlapped files, and the requests that report through them. */
#ifndef COMPAT_OBJECT_OVERLAPPED_H
#define COMPAT_OBJECT_OVERLAPPED_H

#include "compat/util/key_queue.h"
#include "compat/object/iocp.h"

struct event;
struct ov_file;

/* All state of a request lives here, none in the caller's OVERLAPPED (OV-25). */
struct ov_request {
	struct packet packet; /* first, and allocated up front, so that completing cannot fail */
	struct event *event;
	struct ov_file *file; /* NULL if no packet is wanted */
	uint64_t call;	      /* the number of the ov_call that made it, or 0 */
	const char *method;   /* that made it, if that is audited */
	struct key_queue_entry by_overlapped;
	LIST_ENTRY(ov_request) own_entry;

	/* If this is set before the start, whoever waits for the request drives it. */
	struct sync_source *source;
	/* There is one for each way to wait: for the OVERLAPPED, the event, and the packet. */
	struct sync_source_entry source_entries[3];
	uint32_t source_entry_count;

	/* For whoever keeps the request while it is pending */
	TAILQ_ENTRY(ov_request) entry;
	uint32_t kind;
	uint32_t count;
	HRESULT status; /* that it is to get, if that is known ahead of its completion */
	DWORD *output;
};

TAILQ_HEAD(ov_request_list, ov_request);

/* NULL if memory ran out. */
HANDLE ov_file_create(void);

/* A reference that outlives the handle (OV-10), or NULL if the handle is no overlapped file. */
struct ov_file *ov_file_get(HANDLE handle);
void ov_file_put(struct ov_file *file);

/* A file that an object owns (OV-11). NULL if memory ran out, which closing ignores. */
struct ov_file *ov_file_open(HANDLE *handle);
void ov_file_close(struct ov_file *file, HANDLE handle);

/* Prepares a request, and leaves the OVERLAPPED as it is. Start it or discard it. */
HRESULT ov_request_create(struct ov_file *file, OVERLAPPED *overlapped, struct ov_request **out);
void ov_request_discard(struct ov_request *request);

/* Marks the request as pending (OV-1). It must then be completed, which consumes it. */
void ov_request_start(struct ov_request *request);
void ov_request_complete(struct ov_request *request, HRESULT status);

/* Completes the listed requests that have a bit of `kinds`, oldest first. */
void ov_requests_complete(struct ov_request_list *list, uint32_t kinds, HRESULT status);

/* For a request that needs no waiting. */
void ov_request_finish(struct ov_request *request, HRESULT status);

/* A method's request, in the APIs that return a success that comes within the call (OV-14). */
struct ov_call {
	struct ov_request *request;
	bool blocks;
	OVERLAPPED own;
};

/* With no OVERLAPPED, the call blocks (OV-16). Unless this fails, ov_call_end must follow. */
HRESULT ov_call_begin(struct ov_call *call, struct ov_file *file, OVERLAPPED *overlapped);

/*
 * `refusal` is 0 if the request was started. Returns that, or the final status, or ND_PENDING:
 * also for a failure that has been delivered, since a call that fails notifies nobody (OV-8).
 */
HRESULT ov_call_end(struct ov_call *call, HRESULT refusal);

/* The same for a call that has done its work, or been refused, without the request. */
HRESULT ov_call_finish(struct ov_call *call, HRESULT refusal);

/* A request that was pending when this process was forked has failed with INHERITED_STATUS. */
HRESULT ov_result(const OVERLAPPED *overlapped, bool wait);

#endif
