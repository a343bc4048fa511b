/* Declaring tests. Each file is a Check suite, and each test a case that runs in its own process.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include "system.h"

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

	/* Added to a place: on verbs, the test is left out unless the device has all that it needs.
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
	uint32_t vendor_id;
	bool is_rnic;
	uint32_t features; /* the NEEDS_ flags that it meets */
	char description[1024];
};

extern struct test_device test_device;

/* Returns false, and says why, if the address has no device. */
bool test_device_find(void);

struct test {
	TTest check;
	enum test_place place;
	int runs; /* the test's `run` counts them from 0 */
	SFun set_up;
	SFun tear_down;
	struct test *next;
};

void test_register(struct test *test);

/* Whether ND_TEST_ADDRESS points the suite at an RDMA device. */
static inline bool test_on_verbs(void)
{
	const char *address = getenv("ND_TEST_ADDRESS");

	return address && *address;
}

static inline bool test_has(enum test_place need)
{
	return !test_on_verbs() || (test_device.features & need);
}

static inline bool test_on_rnic(void)
{
	return test_device.is_rnic;
}

static inline bool test_on_rxe(void)
{
	return test_device.vendor_id == 0xffffff;
}

static inline bool test_on_siw(void)
{
	return test_device.vendor_id == 0x626d74;
}

static inline bool test_on_card(void)
{
	return test_on_verbs() && !test_on_rxe() && !test_on_siw();
}

/* On iWARP, irdma tells a listener nothing of a request's read limits, and ignores Accept's. */
static inline bool test_on_irdma_rnic(void)
{
	return test_on_rnic() && test_device.vendor_id == 0x8086;
}

static inline bool test_in_guest(void)
{
	return test_on_verbs() && test_has(NEEDS_GUEST);
}

/* Soft-RoCE in Linux 6.12 flushes a send whose local token is bad, where 6.1 gives the reason. */
bool test_flushes_bad_sends(void);

/* The runner sets this if it finds ND_TRANSPORT=tcp, which tests may change. */
static inline bool test_on_tcp(void)
{
	return getenv("ND_TEST_TCP");
}

static inline bool test_on_iwarp(void)
{
	return test_on_tcp() || test_on_rnic();
}

static inline const char *test_transport(void)
{
	return test_on_verbs() ? "verbs" : test_on_tcp() ? "tcp" : "shm";
}

#ifdef __cplusplus
}
#endif

/* `rules` lists what it covers, by the numbers of docs/contract.md. */
#define TEST_WITH(name, rules, place, runs, set_up, tear_down) \
	static void name(int run); \
	__attribute__((constructor)) static void register_##name(void) \
	{ \
		static struct test test = { { #name " [" rules "]", name, __FILE__, __LINE__ }, \
					    place, \
					    runs, \
					    set_up, \
					    tear_down, \
					    NULL }; \
		test_register(&test); \
	} \
	static void name(int run __attribute__((unused)))

/* With no fixture. */
#define BARE_TEST(name, rules) TEST_WITH(name, rules, ANYWHERE, 1, NULL, NULL)

#endif
