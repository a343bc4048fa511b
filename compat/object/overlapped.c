/* Delivers an overlapped request's completion: its status, its event, and its packet. */
#include "compat/object/overlapped.h"

#include "compat/debug/inherited.h"
#include "compat/debug/injection.h"
#include "compat/object/callback_pool.h"
#include "compat/object/event.h"
#include "compat/util/starvation.h"

#include <stdlib.h>

#define NO_PACKET_BIT ((uintptr_t)1)

/*
 * The status of this thread's latest ov_call is copied here, since the program may free the
 * OVERLAPPED as soon as the request completes.
 */
static _Thread_local struct {
	uint64_t number;
	HRESULT status;
} latest_call;

/*
 * These track the pending requests, under the sync lock. Requests that were inherited through fork
 * stay in by_overlapped for good, and are not in own_requests.
 */
static struct key_queues by_overlapped;
static LIST_HEAD(, ov_request) own_requests;
static atomic_bool has_inherited_requests;

HRESULT ov_request_create(struct ov_file *file, OVERLAPPED *overlapped, struct ov_request **out)
{
	if (!overlapped)
		return EXPLAINED(STATUS_INVALID_PARAMETER, "the OVERLAPPED is NULL");
	if (injection_fires(&injection_fail_alloc, NULL))
		return STATUS_NO_MEMORY;

	const uintptr_t tagged = (uintptr_t)overlapped->hEvent;
	struct ov_request *request = calloc(1, sizeof(*request));
	HRESULT status = STATUS_SUCCESS;

	if (!request)
		return STATUS_NO_MEMORY;
	request->packet.overlapped = overlapped;
	request->traced = trace_current();

	sync_lock();
	request->event = event_lookup((HANDLE)tagged);
	if (request->event)
		handle_object_get(&request->event->object);
	else if (tagged & ~NO_PACKET_BIT)
		status = EXPLAINED(STATUS_INVALID_HANDLE,
				   "hEvent is no event; clear a new OVERLAPPED");
	if (status == STATUS_SUCCESS && !(tagged & NO_PACKET_BIT))
		request->file = (struct ov_file *)handle_object_get(&file->object);
	sync_unlock();

	if (status == STATUS_SUCCESS)
		*out = request;
	else
		free(request);
	return status;
}

void ov_request_discard(struct ov_request *request)
{
	sync_lock();
	if (request->event)
		handle_object_put(&request->event->object);
	if (request->file)
		handle_object_put(&request->file->object);
	sync_unlock();
	free(request);
}

/* The status is stored atomically, since programs read Internal themselves with no lock. */
static void store_status(OVERLAPPED *overlapped, HRESULT status)
{
	__atomic_store_n(&overlapped->Internal, (ULONG)status, __ATOMIC_RELEASE);
}

static HRESULT load_status(const OVERLAPPED *overlapped)
{
	return (HRESULT)__atomic_load_n(&overlapped->Internal, __ATOMIC_ACQUIRE);
}

/* Returns this process's pending request for the OVERLAPPED, or else an inherited one, or NULL. */
static const struct ov_request *find_pending(const OVERLAPPED *overlapped)
{
	const struct ov_request *found = NULL;

	assert_sync_held();
	for (struct key_queue_entry *entry = key_queue_first(&by_overlapped, overlapped);
	     entry && (!found || found->packet.is_inherited); entry = key_queue_next(entry))
		found = container_of(entry, struct ov_request, by_overlapped);
	return found;
}

/*
 * Nothing will complete the parent's requests in a forked child, so this signals their events and
 * queues failed packets on their completion ports. An OVERLAPPED may lie in memory that the child
 * lacks, and is left alone.
 */
static void fail_inherited_requests(void)
{
	struct ov_request *request;

	assert_sync_held();
	LIST_FOREACH(request, &own_requests, own_entry) {
		request->packet.is_inherited = true;
		request->packet.status = INHERITED_STATUS;
		if (request->event)
			event_set(request->event);
		if (request->file && request->file->port) {
			request->packet.key = request->file->key;
			iocp_enqueue(request->file->port, &request->packet);
		}
	}
	LIST_INIT(&own_requests);
}

/* Failing the requests is left until later, so a child that never uses the library pays nothing. */
static void note_inherited_requests(void)
{
	if (LIST_EMPTY(&own_requests))
		return;
	has_inherited_requests = true;
	sync_schedule_after_fork(fail_inherited_requests);
}

__attribute__((constructor(FORK_PRIORITY_ABOVE_SYNC))) static void install_fork_handler(void)
{
	pthread_atfork(NULL, NULL, note_inherited_requests);
}

/*
 * Attaches the source to each key that a thread can wait on for the request. The callback pool is
 * left out, since only the program's own calls should spin and copy data.
 */
static void add_source(struct ov_request *request)
{
	const void *keys[] = { request->packet.overlapped, request->event,
			       request->file ? request->file->port : NULL };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i])
			sync_add_source(&request->source_entries[request->source_entry_count++],
					keys[i], request->source);
	}
}

void ov_request_start(struct ov_request *request)
{
	sync_lock();
	const struct ov_request *other =
		request->traced.function ? find_pending(request->packet.overlapped) : NULL;
	const struct trace_call rival =
		other && !other->packet.is_inherited ? other->traced : (struct trace_call){ 0 };
	key_queue_append(&by_overlapped, &request->by_overlapped, request->packet.overlapped);
	LIST_INSERT_HEAD(&own_requests, request, own_entry);
	if (request->source)
		add_source(request);
	store_status(request->packet.overlapped, STATUS_PENDING);
	if (request->event)
		event_reset(request->event);
	sync_unlock();
	if (rival.function)
		log_warn("%s was given OVERLAPPED %p, which is still pending in %s",
			 trace_name(request->traced).text, (void *)request->packet.overlapped,
			 trace_name(rival).text);
}

static void deliver_packet(const struct ov_file *file, struct packet *packet)
{
	if (file && file->port) {
		packet->key = file->key;
		iocp_enqueue(file->port, packet);
	} else if (file && file->routine) {
		packet->routine = file->routine;
		callback_pool_enqueue(packet);
	} else {
		free(packet);
	}
}

void ov_request_complete(struct ov_request *request, HRESULT status)
{
	OVERLAPPED *overlapped = request->packet.overlapped;
	struct ov_file *file = request->file;

	const bool is_within_call = request->call && request->call == latest_call.number;

	request->packet.status = status;
	if (is_within_call)
		latest_call.status = status;
	if (request->traced.function)
		trace_completed(request->traced, status);
	sync_lock();
	key_queue_remove(&by_overlapped, &request->by_overlapped);
	LIST_REMOVE(request, own_entry);
	while (request->source_entry_count)
		sync_remove_source(&request->source_entries[--request->source_entry_count]);
	overlapped->InternalHigh = request->packet.bytes;
	store_status(overlapped, status);
	/* The program may have freed the OVERLAPPED by now (OV-3), so only its address is used. */
	sync_wake(overlapped, UINT32_MAX);
	if (request->event) {
		event_set(request->event);
		handle_object_put(&request->event->object);
	}
	if (file && file->skips_packet_on_success && is_within_call && SUCCEEDED(status))
		free(request);
	else
		deliver_packet(file, &request->packet);
	if (file)
		handle_object_put(&file->object);
	sync_unlock();
}

void ov_requests_complete(struct ov_request_list *list, uint32_t kinds, HRESULT status)
{
	struct ov_request *next;

	for (struct ov_request *request = TAILQ_FIRST(list); request; request = next) {
		next = TAILQ_NEXT(request, entry);
		if (request->kind & kinds) {
			TAILQ_REMOVE(list, request, entry);
			ov_request_complete(request, status);
		}
	}
}

void ov_request_complete_inline(struct ov_request *request, HRESULT status)
{
	ov_request_start(request);
	ov_request_complete(request, status);
}

HRESULT ov_call_begin(struct ov_call *call, struct ov_file *file, OVERLAPPED *overlapped)
{
	static _Atomic uint64_t calls;

	call->blocks = !overlapped;
	call->own = (OVERLAPPED){ .hEvent = (HANDLE)NO_PACKET_BIT };

	const HRESULT status =
		ov_request_create(file, overlapped ? overlapped : &call->own, &call->request);
	if (status != STATUS_SUCCESS)
		return status;
	call->request->call = ++calls;
	latest_call.number = call->request->call;
	latest_call.status = STATUS_PENDING;
	return STATUS_SUCCESS;
}

HRESULT ov_call_end(struct ov_call *call, HRESULT refusal)
{
	latest_call.number = 0;
	if (refusal) {
		ov_request_discard(call->request);
		return refusal;
	}
	trace_suppress();
	if (call->blocks)
		return ov_result(&call->own, true);
	return SUCCEEDED(latest_call.status) ? latest_call.status : STATUS_PENDING;
}

HRESULT ov_call_end_inline(struct ov_call *call, HRESULT refusal)
{
	if (!refusal)
		ov_request_complete_inline(call->request, STATUS_SUCCESS);
	return ov_call_end(call, refusal);
}

static bool is_inherited(const OVERLAPPED *overlapped)
{
	sync_lock();
	const struct ov_request *request = find_pending(overlapped);
	const bool found = request && request->packet.is_inherited &&
			   load_status(overlapped) == STATUS_PENDING;
	sync_unlock();
	return found;
}

HRESULT ov_result(const OVERLAPPED *overlapped, bool wait)
{
	if (!overlapped)
		return STATUS_INVALID_PARAMETER;

	HRESULT status = load_status(overlapped);
	if (status != STATUS_PENDING)
		return status;
	if (has_inherited_requests && is_inherited(overlapped)) {
		inherited_warn_once("GetOverlappedResult");
		return INHERITED_STATUS;
	}
	if (!wait) {
		starvation_note_poll();
		return status;
	}

	sync_lock();
	while ((status = load_status(overlapped)) == STATUS_PENDING)
		sync_sleep(overlapped, SYNC_FOREVER);
	sync_unlock();
	return status;
}
