/*
 * What every COM method does around its work. It disables pthread_cancel, refuses an object that
 * was inherited through fork, and traces a failure for ND_LOG=warn.
 *
 * A method is a function with a name like cq_Resize, which returns one of the macros below. The
 * trace shows the part of that name after the underscore.
 */
#ifndef COMPAT_COM_METHOD_H
#define COMPAT_COM_METHOD_H

#include "compat/com/object.h"
#include "compat/debug/inherited.h"
#include "compat/debug/trace.h"

/* If com_enter returns false, the work must not be done. com_leave returns its argument. */
bool com_enter(const void *object, const char *function);
HRESULT com_leave(HRESULT status);

/* Yields the status of `work`, which is evaluated only if the object may serve the call. */
#define COM_METHOD(iface, work) com_leave(com_enter(iface, __func__) ? (work) : INHERITED_STATUS)

/* This form is for work that yields nothing, and cannot fail. */
#define COM_VOID_METHOD(iface, work) COM_METHOD(iface, (work, S_OK))

/* This form is for a method that returns an object in *out, which any failure leaves NULL. */
#define COM_CREATE(iface, out, work) (com_clear_output(out), COM_METHOD(iface, work))

/*
 * This form is for the data path, where it costs one comparison. It leaves pthread_cancel enabled:
 * see cancellation.h.
 */
#define COM_POST(iface, work) \
	(likely(com_object_is_plain(iface)) ? (work) : COM_METHOD(iface, work))

/*
 * This defines a method as COM_POST would run it, for `work` that ends in a tail call. The traced
 * path is a function of its own, since the usual path would otherwise save registers for it.
 */
#define COM_DEFINE_POST(method, work, parameters, arguments) \
	static out_of_line HRESULT method##_traced parameters \
	{ \
		return com_leave(com_enter(iface, #method) ? work arguments : INHERITED_STATUS); \
	} \
	static HRESULT method parameters \
	{ \
		return likely(com_object_is_plain(iface)) ? work arguments \
							  : method##_traced arguments; \
	}

#endif
