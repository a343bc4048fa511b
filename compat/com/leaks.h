/* The leak report, which covers objects that were created with ND_LOG at warn or above. */
#ifndef COMPAT_COM_LEAKS_H
#define COMPAT_COM_LEAKS_H

#include "compat/com/object.h"
#include "compat/debug/trace.h"

void com_leaks_add(struct com_object *object);
void com_leaks_remove(struct com_object *object);

/* Logs the unreleased objects whose interface's name starts with `prefix`. */
void com_leaks_report(const char *prefix, const char *occasion);

#endif
