/* Enters and leaves a COM method. */
#include "compat/com/method.h"

bool com_enter(const void *object, const char *function)
{
	const struct com_object *com = object;

	cancellation_disable();
	if (com_object_is_traced(com))
		trace_begin((struct trace_call){ com->class->name, function });
	return !com_object_refuses(com, function);
}

HRESULT com_leave(HRESULT status)
{
	if (trace_current().function)
		trace_end(status);
	cancellation_restore();
	return status;
}
