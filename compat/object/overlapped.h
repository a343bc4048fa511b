/* Overlapped requests, which report through an OVERLAPPED, an event and an overlapped file. */
#ifndef COMPAT_OBJECT_OVERLAPPED_H
#define COMPAT_OBJECT_OVERLAPPED_H

#include "compat/debug/trace.h"
#include "compat/object/ov_file.h"
#include "compat/util/key_queue.h"
#include "include/win32/ntstatus.h"

struct event;

/* All state of a request lives here, none in the caller's OVERLAPPED (OV-25). */
struct ov_request {
	struct packet packet; /* first, and allocated up front, so that completing cannot fail */
	struct event *event;
	struct ov_file *file;	  /* NULL if no packet is wanted */
	uint64_t call;		  /* the number of the ov_call that made it, or 0 */
	struct trace_call traced; /* the call that made it, if that is traced */
	struct key_queue_entry by_overlapped;
	LIST_ENTRY(ov_request) own_entry;

	/* If this is set before ov_request_start, a thread that waits for the request drives it. */
	struct sync_source *source;
	/* There is an entry for each way to wait: on the OVERLAPPED, event or completion port. */
	struct sync_source_entry source_entries[3];
	uint32_t source_entry_count;

	/* The remaining fields are for the object that keeps the request while it is pending. */
	TAILQ_ENTRY(ov_request) entry;
	uint32_t kind;
	uint32_t count;
	HRESULT status; /* the final status, if that is known before completion */
	DWORD *output;
};

TAILQ_HEAD(ov_request_list, ov_request);

/* Prepares a request without changing the OVERLAPPED. The caller must start or discard it. */
HRESULT ov_request_create(struct ov_file *file, OVERLAPPED *overlapped, struct ov_request **out);
void ov_request_discard(struct ov_request *request);

/* Marks the request as pending (OV-1). It must then be completed, which consumes it. */
void ov_request_start(struct ov_request *request);
void ov_request_complete(struct ov_request *request, HRESULT status);

/* Completes and unlinks each listed request whose `kind` has a bit of `kinds`, oldest first. */
void ov_requests_complete(struct ov_request_list *list, uint32_t kinds, HRESULT status);

/* Starts and at once completes a request that has nothing to wait for. */
void ov_request_complete_inline(struct ov_request *request, HRESULT status);

/*
 * This wraps a method's request, for the APIs in which a request that succeeds during the call
 * makes the method return that success (OV-14).
 */
struct ov_call {
	struct ov_request *request;
	bool blocks;
	OVERLAPPED own;
};

/* With no OVERLAPPED, the call blocks (OV-16). Unless this fails, ov_call_end must follow. */
HRESULT ov_call_begin(struct ov_call *call, struct ov_file *file, OVERLAPPED *overlapped);

/*
 * Returns the method's status. `refusal` is 0 if the request was started; otherwise the request is
 * discarded and `refusal` is returned. A started request gives its final status or STATUS_PENDING.
 * Unless the call blocks, a failure that has already been delivered also gives STATUS_PENDING,
 * since a call that fails must notify nobody (OV-8).
 */
HRESULT ov_call_end(struct ov_call *call, HRESULT refusal);

/*
 * Works like ov_call_end, for a method that has done its work, or been refused, without starting
 * the request.
 */
HRESULT ov_call_end_inline(struct ov_call *call, HRESULT refusal);

/*
 * Implements GetOverlappedResult. A request that was pending when this process was forked gives
 * INHERITED_STATUS.
 */
HRESULT ov_result(const OVERLAPPED *overlapped, bool wait);

#endif
