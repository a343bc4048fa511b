/*
 * Declaring tests. Each file is a Check suite, and each test a case that runs in its own process.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "system.h"
#include "transport.h"

#include <check.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One run of the suite is in one of the first six. */
enum test_place {
	ON_SHM = 1 << 0,
	ON_TCP = 1 << 1,
	IN_SHM_NAMESPACE = 1 << 2, /* each test in a network namespace of its own */
	IN_TCP_NAMESPACE = 1 << 3,
	ON_ROCE = 1 << 4, /* or on InfiniBand */
	ON_RNIC = 1 << 5, /* a device that speaks iWARP, be it a card or siw */

	/* Added to a place: qemu-user lacks process_vm_writev, seccomp, madvise and MSG_CTRUNC. */
	NOT_EMULATED = 1 << 6,

	/*
	 * Added to a place: on verbs, the test is left out unless the device has all that it needs.
	 */
	NEEDS_GUEST = 1 << 7, /* where a test may change the network and the devices */
	NEEDS_SIW = 1 << 8,
	NEEDS_PROCESSOR_FREE = 1 << 9, /* the device moves data with no thread of the kernel's */
	NEEDS_INLINE = 1 << 10,
	NEEDS_SRQ = 1 << 11,
	NEEDS_ATOMICS = 1 << 12,
	NEEDS_WINDOWS = 1 << 13, /* of type 2 */
	NEEDS_CQ_RESIZE = 1 << 14,
	NEEDS_SOLICITED = 1 << 15,
	NEEDS_RESET = 1 << 16,
	NEEDS_UC = 1 << 17,
	NEEDS_DATAGRAMS = 1 << 18,
	NEEDS_MULTICAST = 1 << 19,
	ALL_NEEDS = 2 * NEEDS_MULTICAST - NEEDS_GUEST,

	/* Added to a place: the test is left out if the kernel has no usable Multipath TCP. */
	WITH_MULTIPATH = 1 << 30,

	ON_SOFTWARE = ON_SHM | ON_TCP,
	IN_NAMESPACE = IN_SHM_NAMESPACE | IN_TCP_NAMESPACE,
	ON_VERBS = ON_ROCE | ON_RNIC,
	ON_SIW = ON_RNIC | NEEDS_SIW,
	IN_GUEST = ON_VERBS | NEEDS_GUEST,
	ON_NETWORK = IN_GUEST | IN_TCP_NAMESPACE, /* see network.h */
	ANYWHERE = ON_SOFTWARE | ON_VERBS,
	NOT_ON_RNIC = ANYWHERE & ~ON_RNIC, /* another test then asserts what an RNIC does instead */
};

/* What the runner has found at ND_TEST_ADDRESS, by asking libibverbs. Zeroed if that is not set. */
struct test_device {
	enum transport_kind kind;
	uint32_t features; /* the NEEDS_ flags that it meets */
	char description[1024];
};

extern struct test_device test_device;

/* Returns false, and says why, if the address has no device. */
bool test_device_find(void);

/* Check runs these in the test's own process. Either may be NULL. */
struct fixture {
	SFun set_up;
	SFun tear_down;
};

struct test {
	TTest check;
	const struct fixture *fixture;
	enum test_place place; /* 0 means ANYWHERE */
	int runs;	       /* 0 means 1; the test's `run` counts them from 0 */
	struct test *next;
};

void test_register(struct test *test);

static inline bool test_has(enum test_place need)
{
	return !transport.is_device || (test_device.features & need);
}

static inline bool test_in_guest(void)
{
	return transport.is_device && test_has(NEEDS_GUEST);
}

#ifdef __cplusplus
}
#endif

/*
 * Declares a test. `rules` lists the rules of docs/contract.md that it checks. The fixture, or
 * NULL, comes next, and then any of `.place = ...` and `.runs = ...`.
 */
#define TEST(name, rules, ...) \
	static void name(int run); \
	__attribute__((constructor)) static void register_##name(void) \
	{ \
		static struct test test = { .check = { #name " [" rules "]", name, __FILE__, \
						       __LINE__ }, \
					    .fixture = __VA_ARGS__ }; \
		test_register(&test); \
	} \
	static void name(int run __attribute__((unused)))

#endif
