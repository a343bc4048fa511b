/* Overlapped files, and the requests that report through them. */
#ifndef COMPAT_OVERLAPPED_H
#define COMPAT_OVERLAPPED_H

#include "compat/port.h"

struct event;
struct ov_file;

/* All state of a request lives here, none in the caller's OVERLAPPED (OV-25). */
struct ov_request {
	struct packet packet; /* first, and allocated up front, so that completing cannot fail */
	struct event *event;
	struct ov_file *file; /* NULL if no packet is wanted */
	TAILQ_ENTRY(ov_request) entry;
	uint32_t kind; /* like `entry`, for whoever keeps the request while it is pending */
};

TAILQ_HEAD(ov_request_list, ov_request);

/* NULL if memory ran out. */
HANDLE ov_file_create(void);

/* A reference that outlives the handle (OV-10), or NULL if the handle is no overlapped file. */
struct ov_file *ov_file_get(HANDLE handle);
void ov_file_put(struct ov_file *file);

/* Prepares a request, and leaves the OVERLAPPED as it is. Start it or discard it. */
HRESULT ov_request_create(struct ov_file *file, OVERLAPPED *overlapped, struct ov_request **out);
void ov_request_discard(struct ov_request *request);

/* Marks the request as pending (OV-1). It must then be completed, which consumes it. */
void ov_request_start(struct ov_request *request);
void ov_request_complete(struct ov_request *request, HRESULT status);

/* Completes the listed requests that have a bit of `kinds`, oldest first. */
void ov_requests_complete(struct ov_request_list *list, uint32_t kinds, HRESULT status);

HRESULT ov_result(const OVERLAPPED *overlapped, bool wait);

#endif
