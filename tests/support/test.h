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

/* One run of the suite is in one of the first seven. */
enum test_place {
	ON_SHM = 1 << 0,
	ON_TCP = 1 << 1,
	IN_SHM_NAMESPACE = 1 << 2, /* each test in a network namespace of its own */
	IN_TCP_NAMESPACE = 1 << 3,
	ON_CARD = 1 << 4,
	ON_RXE = 1 << 5, /* in the guest, where a test may change the network and the devices */
	ON_SIW = 1 << 6,

	/* Added to a place: qemu-user lacks process_vm_writev, seccomp, madvise and MSG_CTRUNC. */
	NOT_EMULATED = 1 << 7,

	ON_SOFTWARE = ON_SHM | ON_TCP,
	IN_NAMESPACE = IN_SHM_NAMESPACE | IN_TCP_NAMESPACE,
	IN_GUEST = ON_RXE | ON_SIW,
	ON_VERBS = ON_CARD | IN_GUEST,
	ON_NETWORK = IN_GUEST | IN_TCP_NAMESPACE, /* see network.h */
	ANYWHERE = ON_SOFTWARE | ON_VERBS,
	NOT_ON_SIW = ANYWHERE & ~ON_SIW, /* another test then asserts what siw does instead */
};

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

static inline bool test_on_driver(const char *name)
{
	const char *driver = getenv("GUEST_DRIVER");

	return test_on_verbs() && driver && !strcmp(driver, name);
}

static inline bool test_on_rxe(void)
{
	return test_on_driver("rxe");
}

static inline bool test_on_siw(void)
{
	return test_on_driver("siw");
}

static inline bool test_in_guest(void)
{
	return test_on_rxe() || test_on_siw();
}

/* Soft-RoCE in Linux 6.12 flushes a send whose local token is bad, where 6.1 gives the reason. */
static inline bool test_flushes_bad_sends(void)
{
	const char *series = getenv("GUEST_KERNEL");

	return test_on_rxe() && series && !strcmp(series, "6.12");
}

/* The runner sets this if it finds ND_TRANSPORT=tcp, which tests may change. */
static inline bool test_on_tcp(void)
{
	return getenv("ND_TEST_TCP");
}

static inline bool test_on_iwarp(void)
{
	return test_on_tcp() || test_on_siw();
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
