/* The table of statuses, with each one's ND name, WinVerbs name and meaning. */
#include "wv/core/debug/status.h"

#include <ndstatus.h>
#include <rdma/winverbs.h>
#include <string.h>

/* clang-format off */
#define SPELT(status, twin, meaning) { status, { #status, #twin }, meaning }
#define NAMED(status, meaning) { status, { #status, #status }, meaning }
#define IN_BOTH(name, meaning) { ND_##name, { "ND_" #name, "WV_" #name }, meaning }
#define ARGUMENT(place) IN_BOTH(INVALID_PARAMETER_##place, \
	"argument " #place " is NULL, out of range, or of another kind or adapter")
#define RESULT(status) [status] = #status

static const struct entry {
	HRESULT status;
	const char *names[2];
	const char *meaning;
} entries[] = {
	IN_BOTH(SUCCESS, "it succeeded"),
	IN_BOTH(TIMEOUT, "the peer did not answer in time; this is a success code"),
	IN_BOTH(PENDING, "the request has yet to complete; this is a success code"),
	IN_BOTH(BUFFER_OVERFLOW, "a buffer or a queue is too small, or a transfer too long"),
	IN_BOTH(DEVICE_BUSY, "a window is still bound to the memory"),
	IN_BOTH(NO_MORE_ENTRIES, "the queue is full"),
	IN_BOTH(UNSUCCESSFUL, "the change is not allowed in this state"),
	IN_BOTH(ACCESS_VIOLATION, "the memory is not mapped, or its token does not allow the access"),
	IN_BOTH(INVALID_HANDLE, "the overlapped file or the event is no open handle of that kind"),
	NAMED(ND_INVALID_DEVICE_REQUEST, "the window is not bound"),
	IN_BOTH(INVALID_PARAMETER, "an argument is NULL, out of range, or of another kind or adapter"),
	IN_BOTH(NO_MEMORY, "memory ran out"),
	IN_BOTH(INVALID_PARAMETER_MIX, "the arguments do not go together"),
	IN_BOTH(DATA_OVERRUN, "the list has too many SGEs, or a message is longer than its receive"),
	NAMED(ND_SHARING_VIOLATION, "the address and port are in use"),
	IN_BOTH(INSUFFICIENT_RESOURCES, "a limit of the system, the device or the queue is reached"),
	SPELT(ND_DEVICE_NOT_READY, WV_NOT_INITIALIZED, "NdStartup has not been called"),
	IN_BOTH(IO_TIMEOUT, "the peer did not answer in time"),
	IN_BOTH(NOT_SUPPORTED, "the device lacks it, or the object's state does not allow it"),
	IN_BOTH(INTERNAL_ERROR, "the device or the system failed unexpectedly"),
	ARGUMENT(1),
	ARGUMENT(2),
	ARGUMENT(3),
	ARGUMENT(4),
	ARGUMENT(5),
	ARGUMENT(6),
	ARGUMENT(7),
	ARGUMENT(8),
	ARGUMENT(9),
	ARGUMENT(10),
	SPELT(ND_CANCELED, WV_CANCELLED, "it was cancelled or flushed, or its object was released"),
	IN_BOTH(REMOTE_ERROR, "the peer refused the request"),
	IN_BOTH(INVALID_ADDRESS, "the address is malformed, or not one of this adapter"),
	SPELT(ND_INVALID_DEVICE_STATE, STATUS_INVALID_DEVICE_STATE, "the object's state does not allow it"),
	SPELT(ND_INVALID_BUFFER_SIZE, STATUS_INVALID_BUFFER_SIZE, "the private data is too long, or the buffer is empty"),
	SPELT(ND_TOO_MANY_ADDRESSES, STATUS_TOO_MANY_ADDRESSES, "no port is free"),
	IN_BOTH(ADDRESS_ALREADY_EXISTS, "the address and port are in use"),
	IN_BOTH(CONNECTION_REFUSED, "the peer rejected the connection, or nothing listens there"),
	IN_BOTH(CONNECTION_INVALID, "there is no connection"),
	IN_BOTH(CONNECTION_ACTIVE, "it is in an attempt or a connection already"),
	SPELT(ND_NETWORK_UNREACHABLE, STATUS_NETWORK_UNREACHABLE, "no route leads to the address"),
	IN_BOTH(HOST_UNREACHABLE, "the host cannot be reached"),
	IN_BOTH(CONNECTION_ABORTED, "the handshake ended before it was complete"),
	IN_BOTH(DEVICE_REMOVED, "the device is gone; release its objects and open it again"),
	NAMED(WV_FILE_NOT_FOUND, "the provider was not found"),
	NAMED(WV_BAD_NETPATH, "the network path was not found"),
	NAMED(WV_NOT_FOUND, "nothing has that key or address"),
	NAMED(WV_IO_PENDING, "the request has yet to complete, although FAILED() holds"),
	NAMED(WV_REJECTED, "the request was not accepted"),
	NAMED(WV_LOCAL_LENGTH, "a message is longer than its receive"),
	NAMED(WV_INVALIDATION_ERROR, "the window is not bound"),
	NAMED(WV_LOCAL_OP_ERROR, "the queue pair could not carry out the request"),
	NAMED(WV_LOCAL_PROTECTION_ERROR, "a buffer is not within the region of its key"),
	NAMED(WV_WR_FLUSHED_ERROR, "the request was flushed"),
	NAMED(WV_BIND_WINDOW_ERROR, "the window could not be bound"),
	NAMED(WV_REMOTE_ACCESS_ERROR, "the peer's key does not allow the access"),
	NAMED(WV_REMOTE_OP_ERROR, "the request failed at the peer"),
	NAMED(WV_RNR_RETRY_ERROR, "the peer had no receive posted"),
	NAMED(WV_TIMEOUT_RETRY_ERROR, "the peer does not answer"),
	NAMED(WV_REMOTE_INVALID_REQUEST_ERROR, "the request makes no sense to the peer"),
	NAMED(WV_BAD_RESPONSE_ERROR, "the peer's response makes no sense"),
	NAMED(WV_LOCAL_ACCESS_ERROR, "the peer's request is not allowed here"),
	NAMED(WV_UNKNOWN_ERROR, "the device reports a fault"),
	NAMED(STATUS_ALERTED, "the shared receive queue is below its limit; this is a success code"),
	NAMED(STATUS_NOTIFY_CLEANUP, "a failed queue pair has stopped taking receives; this is a success code"),
	NAMED(STATUS_NO_SUCH_DEVICE, "no device has that GUID"),
	NAMED(STATUS_BUFFER_TOO_SMALL, "the buffer is too small"),
	NAMED(STATUS_INVALID_PORT_HANDLE, "the device has no such port; they count from 1"),
	NAMED(STATUS_UNEXPECTED_IO_ERROR, "the queue has overflowed or failed"),
	NAMED(STATUS_CONNECTION_IN_USE, "the endpoint has been used before"),
	NAMED(STATUS_DATA_ERROR, "the request failed at the peer"),
	NAMED(STATUS_BAD_NETWORK_NAME, "the destination is a wildcard"),
	NAMED(STATUS_CONNECTION_DISCONNECTED, "this side has disconnected"),
	NAMED(STATUS_ADDRESS_ALREADY_ASSOCIATED, "it is bound already"),
	NAMED(STATUS_ADDRESS_NOT_ASSOCIATED, "it has not been bound"),
	NAMED(S_FALSE, "the answer is no; this is a success code"),
	NAMED(E_NOTIMPL, "the method is not implemented"),
	NAMED(E_NOINTERFACE, "the object does not have that interface"),
	NAMED(E_POINTER, "the pointer for the result is NULL"),
	NAMED(E_FAIL, "it failed"),
	NAMED(E_UNEXPECTED, "the call is out of sequence"),
	NAMED(E_OUTOFMEMORY, "memory ran out"),
	NAMED(E_INVALIDARG, "an argument is not valid"),
	NAMED(CLASS_E_NOAGGREGATION, "the object cannot be part of another"),
	NAMED(CLASS_E_CLASSNOTAVAILABLE, "there is no such class"),
};
/* clang-format on */

static const struct entry *find_entry(HRESULT status)
{
	static const struct entry unknown;

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++) {
		if (entries[i].status == status)
			return &entries[i];
	}
	return &unknown;
}

const char *wv_status_name(HRESULT status)
{
	return find_entry(status)->names[0];
}

const char *wv_status_meaning(HRESULT status)
{
	return find_entry(status)->meaning;
}

struct trace_status wv_describe_status(HRESULT status, struct trace_call call)
{
	const bool is_winverbs = call.interface ? !strncmp(call.interface, "IWV", 3)
						: call.function && !strncmp(call.function, "Wv", 2);
	const struct entry *entry = find_entry(status);

	if (!entry->meaning)
		return (struct trace_status){ "an unknown status", "no header defines it" };
	return (struct trace_status){ entry->names[is_winverbs], entry->meaning };
}

const char *wv_result_status_name(HRESULT status)
{
	static const char *const names[] = {
		RESULT(WvWcSuccess),
		RESULT(WvWcLocalLengthError),
		RESULT(WvWcLocalOpError),
		RESULT(WvWcLocalProtectionError),
		RESULT(WvWcFlushed),
		RESULT(WvWcMwBindError),
		RESULT(WvWcRemoteAccessError),
		RESULT(WvWcRemoteOpError),
		RESULT(WvWcRnrRetryError),
		RESULT(WvWcTimeoutRetryError),
		RESULT(WvWcRemoteInvalidRequest),
		RESULT(WvWcBadResponse),
		RESULT(WvWcLocalAccessError),
		RESULT(WvWcError),
	};

	return (size_t)status < ARRAY_SIZE(names) ? names[status] : wv_status_name(status);
}
