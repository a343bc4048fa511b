/* Runs the registered tests. This process never calls the library: each test forks from it. */
#include "test.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_S 90
#define EXIT_SKIPPED 77
#define MOST_FAILURES_SHOWN 20

static struct test *tests;
static struct test **last_test = &tests;

void test_register(struct test *test)
{
	if (!test->place)
		test->place = ANYWHERE;
	if (!test->runs)
		test->runs = 1;
	*last_test = test;
	last_test = &test->next;
}

static void enter_namespace(void)
{
	ck_assert(unshare_network());
}

static bool has_namespaces(void)
{
	const pid_t child = fork();
	int status = 1;

	if (!child)
		_exit(!unshare_network());
	waitpid(child, &status, 0);
	return !status;
}

/* CI must not lose these tests unnoticed, so there they run, and fail. */
static bool lacks_multipath(const struct test *test)
{
	if (!(test->place & WITH_MULTIPATH) || getenv("CI"))
		return false;

	const int fd = socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP);
	const bool lacks = setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){ 1 }, sizeof(int));

	if (fd >= 0)
		close(fd);
	if (lacks)
		printf("SKIPPED: this kernel lacks the Multipath TCP for %s\n", test->check.name);
	return lacks;
}

/* Namespace tests run apart, so that a machine that forbids them skips nothing else. */
static enum test_place find_place(bool namespaces)
{
	if (transport.is_device)
		return transport.runs_over_tcp ? ON_RNIC : ON_ROCE;
	if (transport.kind == KIND_SHM)
		return namespaces ? IN_SHM_NAMESPACE : ON_SHM;
	return namespaces ? IN_TCP_NAMESPACE : ON_TCP;
}

/* "a/b/connect.c" is "connect". Check keeps the pointer. */
static const char *stem(const char *text, const char *ends)
{
	static char pool[1 << 16];
	static size_t used;
	const char *start = strrchr(text, '/') ? strrchr(text, '/') + 1 : text;
	char *copy = pool + used;

	used += 1 + (size_t)snprintf(copy, sizeof(pool) - used, "%.*s", (int)strcspn(start, ends),
				     start);
	return copy;
}

static void add_case(Suite *suite, const struct test *test, bool namespaces)
{
	TCase *tcase = tcase_create(stem(test->check.name, " "));

	/* The original tools' schedules are millions of messages. */
	tcase_set_timeout(tcase, namespaces ? 5 * TIMEOUT_S : TIMEOUT_S);
	if (namespaces)
		tcase_add_checked_fixture(tcase, enter_namespace, NULL);
	if (test->fixture)
		tcase_add_checked_fixture(tcase, test->fixture->set_up, test->fixture->tear_down);
	tcase_add_loop_test(tcase, &test->check, 0, test->runs);
	suite_add_tcase(suite, tcase);
}

/* All tests of one transport, wherever they run. */
static int list_tests(const char *name)
{
	const int places = !strcmp(name, "verbs") ? ON_VERBS
			   : !strcmp(name, "tcp") ? ON_TCP | IN_TCP_NAMESPACE
						  : ON_SHM | IN_SHM_NAMESPACE;

	for (const struct test *test = tests; test; test = test->next) {
		if (test->place & places)
			puts(test->check.name);
	}
	return EXIT_SUCCESS;
}

/* This is short, and can be pasted into a bug as it is. */
static void report(SRunner *runner, int left_out)
{
	TestResult **failures = srunner_failures(runner);
	const int failed = srunner_ntests_failed(runner);

	printf("\n--- libnetdirect's suite ---\n%s", test_device.description);
	printf("checks:  %d passed, %d failed, %d left out\n", srunner_ntests_run(runner) - failed,
	       failed, left_out);
	for (int i = 0; i < failed && i < MOST_FAILURES_SHOWN; i++)
		printf("failed:  %s, at %s:%d: %.160s\n", tr_tcname(failures[i]),
		       basename(tr_lfile(failures[i])), tr_lno(failures[i]), tr_msg(failures[i]));
	free(failures);
}

int main(int argc, char **argv)
{
	if (argc > 2 && !strcmp(argv[1], "--list"))
		return list_tests(argv[2]);

	const bool namespaces = argc > 1 && !strcmp(argv[1], "--namespaces");
	const char *file = "";
	Suite *suite = NULL;

	if (namespaces && !has_namespaces()) {
		puts("SKIPPED: this user cannot make a network namespace");
		return getenv("CI") ? EXIT_FAILURE : EXIT_SKIPPED;
	}

	if (namespaces) {
		unsetenv("ND_TEST_ADDRESS");
		transport_select_by_environment();
	}
	if (transport.is_device && !test_device_find())
		return EXIT_FAILURE;

	const enum test_place place = find_place(namespaces);
	int left_out = 0;
	SRunner *runner = srunner_create(NULL);
	for (const struct test *test = tests; test; test = test->next) {
		if (!(test->place & place) || lacks_multipath(test) ||
		    ((test->place & NOT_EMULATED) && getenv("ND_TEST_EMULATED")))
			continue;
		if (transport.is_device && (test->place & ALL_NEEDS & ~test_device.features)) {
			left_out += test->runs;
			continue;
		}
		if (strcmp(file, test->check.file) != 0) {
			file = test->check.file;
			suite = suite_create(stem(file, "."));
			srunner_add_suite(runner, suite);
		}
		add_case(suite, test, namespaces);
	}
	srunner_set_fork_status(runner, CK_FORK);
	srunner_run_all(runner, CK_ENV);

	if (transport.is_device)
		report(runner, left_out);

	const bool passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
