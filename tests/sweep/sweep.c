/* Each story again and again, with its first, second, ... call failing. */
#include "failures.h"
#include "story.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define APIS 3

static const struct story *const stories[APIS] = { &story_v2, &story_v1, &story_winverbs };
static int usual_descriptors;

/* A freed block that is kept for the next caller has a descriptor, and is mapped once. */
static int count_descriptors(void)
{
	return count_entries("/proc/self/fd") - count_mappings("netdirect-heap");
}

static void set_patience(const char *milliseconds)
{
	setenv("ND_CONNECT_TIMEOUT_MS", milliseconds, true);
	setenv("ND_DISCONNECT_TIMEOUT_MS", milliseconds, true);
}

/* Under ASan, the end of the process checks the heap too. */
static void expect_nothing_left(const char *after)
{
	for (const uint64_t until = now_ms() + PATIENCE_MS;
	     DllCanUnloadNow() != S_OK || count_entries("/proc/self/task") != 1 ||
	     count_descriptors() != usual_descriptors || count_mappings("memfd:netdirect ");
	     nap()) {
		if (now_ms() > until)
			ck_abort_msg("an object, thread, descriptor or ring is left after %s",
				     after);
	}
}

static void expect_it_works(const struct story *story)
{
	set_patience("60000");
	ck_assert(story_tell(story, 0));
	set_patience(test_on_verbs() ? "2000" : "500");
}

/* librdmacm keeps what it opens the first time. */
static void prepare(const struct story *story)
{
	setenv("ND_TRANSPORT", test_transport(), true);
	setenv("ND_LOG", "off", false);
	expect_it_works(story);
	EVENTUALLY(count_entries("/proc/self/task") == 1)
		;
	usual_descriptors = count_descriptors();
}

static void sweep_calls(const struct story *story)
{
	int number = 0;
	int stopped = 0;

	prepare(story);
	do {
		stopped += !story_tell(story, ++number);
		expect_nothing_left(failed_call());
	} while (failed_call());
	printf("%s on %s: %d calls failed in turn, and %d of them ended it\n", story->name,
	       test_transport(), number - 1, stopped);
	fflush(stdout);
	ck_assert_int_gt(stopped, 30);
	expect_it_works(story);
}

TEST_WITH(any_call_may_fail, "", ON_SOFTWARE, APIS, NULL, NULL)
{
	sweep_calls(stories[run]);
}

/* The faces allocate alike on every transport, and the guest is slow. */
TEST_WITH(any_verb_may_fail, "", ON_VERBS, 1, NULL, NULL)
{
	sweep_calls(&story_v2);
}

TEST_WITH(descriptors_may_run_out_at_any_point, "", ON_SOFTWARE, APIS, NULL, NULL)
{
	struct rlimit usual;
	bool has_worked = false;
	rlim_t limit = 0;

	prepare(stories[run]);
	getrlimit(RLIMIT_NOFILE, &usual);
	for (; !has_worked; limit++) {
		ck_assert_uint_lt(limit, usual.rlim_cur);
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, usual.rlim_max });
		has_worked = story_tell(stories[run], 0);
		setrlimit(RLIMIT_NOFILE, &usual);
		expect_nothing_left("descriptors ran out");
	}
	ck_assert_uint_gt(limit, (rlim_t)usual_descriptors);
}

static void dial_with_room(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	node_open(&client, client.address);
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov, ND_SUCCESS);
}

TEST_AT(a_listener_with_no_descriptors_waits_and_does_not_spin, "", ON_SOFTWARE, 1)
{
	struct rlimit usual;

	fixture_reach(LISTENING);
	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max });

	const pid_t child = spawn(dial_with_room);
	EVENTUALLY(accept_calls)
		;

	const uint64_t started = now_ms();
	sleep_ms(300);
	const int calls = accept_calls;
	ck_assert_uint_le((uint64_t)calls, 5 + (now_ms() - started) / 10);
	setrlimit(RLIMIT_NOFILE, &usual);
	node_take_request(&server);
	PENDS(node_accept(&server, NULL, 0));
	expect_clean_exit(child);
}
