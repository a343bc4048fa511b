/* The interfaces as C sees them. Most of this file is checked by compiling it. */
#include "support/test.h"

#include <netdirect.h>
#include <rdma/winverbs.h>
#include <stdio.h>

#define LAYOUT(type, size, alignment) \
	_Static_assert(sizeof(type) == (size) && _Alignof(type) == (alignment), #type);
#define FIELD(type, field, offset, size) \
	_Static_assert(offsetof(type, field) == (offset) && \
			       sizeof(__typeof__(((type *)0)->field)) == (size), \
		       #type "." #field);
#define TAG(keyword, type) \
	_Static_assert(__builtin_types_compatible_p(keyword _##type, type), #type);
#include "layouts.def"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define PIN_SLOT(iface, index, method, type) \
	_Static_assert(offsetof(iface##Vtbl, method) == (index) * sizeof(void *) && \
			       __builtin_types_compatible_p( \
				       __typeof__(((iface##Vtbl *)0)->method), type), \
		       #iface "::" #method);
#define SLOT(iface, index, method, result, ...) \
	PIN_SLOT(iface, index, method, result (*)(iface *, __VA_ARGS__))
#define SLOT0(iface, index, method, result) PIN_SLOT(iface, index, method, result (*)(iface *))
/* NOLINTEND(bugprone-macro-parentheses) */
#include "slots.def"
#undef SLOT
#undef SLOT0

#define TEXT_OF(...) #__VA_ARGS__
#define EXPANSION_OF(...) TEXT_OF(__VA_ARGS__)

TEST(each_call_macro_calls_its_own_method, "", NULL)
{
#define SLOT(iface, index, method, ...) \
	ck_assert_str_eq(EXPANSION_OF(iface##_##method(o, a)), "(o)->lpVtbl->" #method "(o, a)");
#define SLOT0(iface, index, method, ...) \
	ck_assert_str_eq(EXPANSION_OF(iface##_##method(o)), "(o)->lpVtbl->" #method "(o)");
#include "slots.def"
}

static void expect_iid(const IID *iid, const char *expected)
{
	const UINT8 *tail = iid->Data4;
	char text[40];

	snprintf(text, sizeof(text), "%08x-%04x-%04x-%02x%02x-%02x%02x%02x%02x%02x%02x", iid->Data1,
		 iid->Data2, iid->Data3, tail[0], tail[1], tail[2], tail[3], tail[4], tail[5],
		 tail[6], tail[7]);
	ck_assert_str_eq(text, expected);
}

TEST(each_interface_has_its_iid_and_no_further_slot, "", NULL)
{
#define IFACE(iface, slots, iid) \
	_Static_assert(sizeof(iface##Vtbl) == (slots) * sizeof(void *), #iface); \
	expect_iid(&IID_##iface, iid);
#include "interfaces.def"
}

TEST(each_constant_has_its_value_and_each_status_its_name, "", NULL)
{
#define VALUE(name, value) _Static_assert((name) == (value), #name);
#define PIN_STATUS(name, value) \
	_Static_assert((name) == (HRESULT)(value) && _Generic((name), HRESULT : 1, default : 0), \
		       #value);
#define STATUS(name, value) \
	PIN_STATUS(name, value) ck_assert_pstr_eq(netdirect_status_name(name), #name);
#define ALIAS(name, value) \
	PIN_STATUS(name, value) ck_assert_ptr_nonnull(netdirect_status_name(name));
#include "values.def"
	ck_assert_ptr_null(netdirect_status_name(0x12345));
}
