/*
 * Objects that are made while ND_LOG is at warn or above get a second table of methods, which logs
 * the calls that fail. Other objects pay nothing for that.
 */
#ifndef COMPAT_COM_AUDIT_H
#define COMPAT_COM_AUDIT_H

#include "compat/com_object.h"
#include "compat/diagnosis.h"

void com_audit_add(struct com_object *object);
void com_audit_remove(struct com_object *object);

/* Logs the objects that the application has yet to release, of interfaces that start so. */
void com_audit_list(const char *prefix, const char *occasion);

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */

/* Applies `each` to every type, with a name that goes with it. */
#define COM_EACH_1(each, type) each(type, a1)
#define COM_EACH_2(each, type, ...) each(type, a2), COM_EACH_1(each, __VA_ARGS__)
#define COM_EACH_3(each, type, ...) each(type, a3), COM_EACH_2(each, __VA_ARGS__)
#define COM_EACH_4(each, type, ...) each(type, a4), COM_EACH_3(each, __VA_ARGS__)
#define COM_EACH_5(each, type, ...) each(type, a5), COM_EACH_4(each, __VA_ARGS__)
#define COM_EACH_6(each, type, ...) each(type, a6), COM_EACH_5(each, __VA_ARGS__)
#define COM_EACH_7(each, type, ...) each(type, a7), COM_EACH_6(each, __VA_ARGS__)
#define COM_EACH_8(each, type, ...) each(type, a8), COM_EACH_7(each, __VA_ARGS__)
#define COM_EACH_9(each, type, ...) each(type, a9), COM_EACH_8(each, __VA_ARGS__)
#define COM_EACH_10(each, type, ...) each(type, a10), COM_EACH_9(each, __VA_ARGS__)
#define COM_PICK_EACH(t1, t2, t3, t4, t5, t6, t7, t8, t9, t10, count, ...) COM_EACH_##count
#define COM_EACH(each, ...) \
	COM_PICK_EACH(__VA_ARGS__, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(each, __VA_ARGS__)
#define COM_PARAMETER(type, name) type name
#define COM_ARGUMENT(type, name) name

#define COM_AUDITED_METHOD(Interface, Method, ...) \
	static HRESULT Interface##_audited_##Method(Interface *iface, \
						    COM_EACH(COM_PARAMETER, __VA_ARGS__)) \
	{ \
		const Interface##Vtbl *plain = ((struct com_object *)iface)->class->vtbl; \
		\
		return DIAGNOSED(#Interface "::" #Method, \
				 plain->Method(iface, COM_EACH(COM_ARGUMENT, __VA_ARGS__))); \
	}
#define COM_AUDITED_SLOT(Interface, Method, ...) .Method = Interface##_audited_##Method,

/* Defines audit_Interface. `METHODS(X, Interface)` lists those that can fail, with their types. */
#define COM_AUDIT(Interface, METHODS) \
	METHODS(COM_AUDITED_METHOD, Interface) \
	static Interface##Vtbl Interface##_audited = { .Release = NULL, \
						       METHODS(COM_AUDITED_SLOT, Interface) }; \
	struct com_audit audit_##Interface = { #Interface, &Interface##_audited, \
					       sizeof(Interface##_audited) }
#define COM_NO_METHODS(X, Interface)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
