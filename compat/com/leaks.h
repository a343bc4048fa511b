/* The objects that were made while ND_LOG was at warn or above, for the report of leaks. */
#ifndef COMPAT_COM_LEAKS_H
#define COMPAT_COM_LEAKS_H

#include "compat/com/object.h"
#include "compat/debug/trace.h"

void com_leaks_add(struct com_object *object);
void com_leaks_remove(struct com_object *object);

/* Logs the objects that the application has yet to release, of interfaces that start so. */
void com_leaks_report(const char *prefix, const char *occasion);

#endif
