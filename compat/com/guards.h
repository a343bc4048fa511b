/*
 * The method tables (vtables) that COM objects point to.
 *
 * A class supplies the plain methods. Its interface has a table of guards: wrappers that disable
 * pthread_cancel, refuse an object that was inherited through fork, and log failures for
 * ND_LOG=warn. Objects that are created at that log level or above point to the guards.
 *
 * Other objects point to a working table. In it, posts and polls are the plain methods and so have
 * no overhead, and the other methods keep their guards. A forked child overwrites the working
 * tables that it inherits with the guards, and makes new ones for its own objects.
 */
#ifndef COMPAT_COM_GUARDS_H
#define COMPAT_COM_GUARDS_H

#include "compat/com/object.h"
#include "compat/debug/inherited.h"
#include "compat/debug/trace.h"

/* Returns the method table for a new object, or NULL if memory ran out. */
const void *com_table_for(const struct com_class *class, bool is_traced);

/* Returns whether objects of the class use this table, in this process or in an ancestor. */
bool com_table_is_of(const void *table, const struct com_class *class);

/*
 * A guard calls these around the plain method. If com_guard_enter returns false, the method must
 * not run, and com_guard_leave is given INHERITED_STATUS. com_guard_leave returns its argument.
 */
bool com_guard_enter(void *object, const char *method);
HRESULT com_guard_leave(HRESULT status);

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */

/* COM_EACH applies `each` to every type in a list, with a parameter name for that type. */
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

/* An argument whose type ends in two stars returns an object, so a refused call clears it. */
#define COM_CLEAR_OUTPUT(type, name) \
	(void)(#type[sizeof(#type) - 3] == '*' && com_clear_output((void *)(uintptr_t)name))

#define COM_PLAIN(Interface) ((const Interface##Vtbl *)((struct com_object *)iface)->class->vtbl)

#define COM_GUARD_METHOD(Interface, Method, ...) \
	static HRESULT Interface##_guarded_##Method(Interface *iface, \
						    COM_EACH(COM_PARAMETER, __VA_ARGS__)) \
	{ \
		return com_guard_leave(com_guard_enter(iface, #Interface "::" #Method) \
			? COM_PLAIN(Interface)->Method(iface, COM_EACH(COM_ARGUMENT, __VA_ARGS__)) \
			: (COM_EACH(COM_CLEAR_OUTPUT, __VA_ARGS__), INHERITED_STATUS)); \
	}
#define COM_GUARD_POST COM_GUARD_METHOD
#define COM_GUARD_BARE(Interface, Method) \
	static HRESULT Interface##_guarded_##Method(Interface *iface) \
	{ \
		return com_guard_leave(com_guard_enter(iface, #Interface "::" #Method) \
			? COM_PLAIN(Interface)->Method(iface) : INHERITED_STATUS); \
	}
#define COM_GUARD_POLL(Interface, Method, Results, Count) \
	static Count Interface##_guarded_##Method(Interface *iface, Results results, Count count) \
	{ \
		return com_object_refuses(iface, #Interface "::" #Method) \
			? 0 : COM_PLAIN(Interface)->Method(iface, results, count); \
	}

#define COM_SLOT(Interface, Method) .Method = Interface##_guarded_##Method,
#define COM_ALL_METHOD(Interface, Method, ...) COM_SLOT(Interface, Method)
#define COM_ALL_BARE COM_SLOT
#define COM_ALL_POST COM_ALL_METHOD
#define COM_ALL_POLL COM_ALL_METHOD
#define COM_SLOW_METHOD COM_ALL_METHOD
#define COM_SLOW_BARE COM_SLOT
#define COM_SLOW_POST(...)
#define COM_SLOW_POLL(...)

/*
 * Defines interface_Interface and its guards. `METHODS(X, Interface)` lists each method that
 * touches the core, with its parameter types. An entry is X##_METHOD, or X##_BARE for a method with
 * no arguments, or X##_POST or X##_POLL for one on the data path.
 */
#define COM_DEFINE_GUARDS(Interface, METHODS) \
	METHODS(COM_GUARD, Interface) \
	static Interface##Vtbl Interface##_guards = { .Release = NULL, METHODS(COM_ALL, Interface) }; \
	static const Interface##Vtbl Interface##_slow_guards = { .Release = NULL, \
								 METHODS(COM_SLOW, Interface) }; \
	struct com_interface interface_##Interface = { .name = #Interface, \
					       .guards = &Interface##_guards, \
					       .slow_guards = &Interface##_slow_guards, \
					       .vtbl_size = sizeof(Interface##Vtbl) }
#define COM_NO_METHODS(X, Interface)

/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
