/* Declaring tests. Each file is a Check suite, and each test a case that runs in its own process.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <check.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

enum test_place {
	ANYWHERE,
	ON_SHM,
	IN_NAMESPACE, /* on shm, in a network namespace of its own */
	ON_VERBS,
	IN_GUEST, /* on verbs, where a test may change the network and the devices */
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

static inline bool test_on_iwarp(void)
{
	const char *driver = getenv("GUEST_DRIVER");

	return test_on_verbs() && driver && !strcmp(driver, "siw");
}

#ifdef __cplusplus
}
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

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
