/* Translates errno values into causes. */
#include "wv/core/common/cause.h"

#include "compat/util/log.h"

#include <errno.h>
#include <string.h>

enum wv_cause wv_cause_from_errno(int error)
{
	switch (error) {
	case EMFILE:
		log_error("the process is out of file descriptors; raise its limit with ulimit -n");
		return CAUSE_NO_RESOURCES;
	case ENOMEM:
	case ENFILE:
	case ENOBUFS:
	case ENOSPC:
	case EAGAIN:
	case ETOOMANYREFS:
		return CAUSE_NO_RESOURCES;
	case EINVAL:
		return CAUSE_INVALID_PARAMETER;
	case EFAULT:
		return CAUSE_INACCESSIBLE_BUFFER;
	case EOPNOTSUPP:
	case ENOSYS:
		return CAUSE_NOT_SUPPORTED;
	case EADDRINUSE:
		return CAUSE_ADDRESS_IN_USE;
	case EADDRNOTAVAIL:
	case EAFNOSUPPORT:
	case ENODEV:
		return CAUSE_INVALID_ADDRESS;
	case ENETUNREACH:
	case ENETDOWN:
		return CAUSE_NETWORK_UNREACHABLE;
	case EHOSTUNREACH:
		return CAUSE_HOST_UNREACHABLE;
	case ECONNREFUSED:
		return CAUSE_REFUSED;
	case ECONNRESET:
	case EPIPE:
		return CAUSE_ABORTED;
	default:
		log_error("unexpected system error: %s", strerror(error));
		return CAUSE_INTERNAL;
	}
}
