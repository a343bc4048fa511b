/* Each story again and again, with its first, second, ... call failing. */
#include "failures.h"
#include "story.h"
#include "support/node.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static int usual_descriptors;

static void set_patience(const char *milliseconds)
{
	setenv("ND_CONNECT_TIMEOUT_MS", milliseconds, true);
	setenv("ND_DISCONNECT_TIMEOUT_MS", milliseconds, true);
}

/* Under ASan, the end of the process checks the heap too. */
static void expect_nothing_left(const char *after)
{
	for (const uint64_t until = now_ms() + PATIENCE_MS; !nothing_is_left(usual_descriptors);
	     nap()) {
		if (now_ms() > until)
			ck_abort_msg("an object, thread, descriptor or ring is left after %s",
				     after);
	}
}

static void expect_it_works(const struct api *api)
{
	set_patience("60000");
	ck_assert(story_tell(api, 0));
	set_patience(transport.is_slow ? "2000" : "500");
}

/* librdmacm keeps what it opens the first time. */
static void prepare(const struct api *api, const char *link_name)
{
	setenv("ND_TRANSPORT", link_name, true);
	setenv("ND_LOG", "off", false);
	expect_it_works(api);
	EVENTUALLY(!count_library_threads())
		;
	usual_descriptors = count_descriptors();
}

static void sweep_calls(const struct api *api)
{
	int number = 0;
	int stopped = 0;

	prepare(api, transport.name);
	do {
		stopped += !story_tell(api, ++number);
		expect_nothing_left(failed_call());
	} while (failed_call());
	printf("%s on %s: %d calls failed in turn, and %d of them ended it\n", api->name,
	       transport.name, number - 1, stopped);
	fflush(stdout);
	ck_assert_int_gt(stopped, 30);
	expect_it_works(api);
}

TEST(any_call_may_fail, "", NULL, .place = ON_SOFTWARE, .runs = API_COUNT)
{
	sweep_calls(apis[run]);
}

TEST(tcp_takes_over_from_any_call_that_sets_up_shm, "", NULL, .place = ON_SHM)
{
	int number = 0;
	int taken_over = 0;

	prepare(&api_v2, "shm,tcp");
	do {
		const bool has_worked = story_tell(&api_v2, ++number);

		ck_assert_msg(has_worked || !failed_call_sets_up_shm(), "%s ended it",
			      failed_call());
		taken_over += failed_call_sets_up_shm();
		expect_nothing_left(failed_call());
	} while (failed_call());
	ck_assert_int_ge(taken_over, 7);
}

/* The faces allocate alike on every transport, and the guest is slow. */
TEST(any_verb_may_fail, "", NULL, .place = ON_VERBS)
{
	sweep_calls(&api_v2);
}

TEST(descriptors_may_run_out_at_any_point, "", NULL, .place = ON_SOFTWARE, .runs = API_COUNT)
{
	struct rlimit usual;
	bool has_worked = false;
	rlim_t limit = 0;

	prepare(apis[run], transport.name);
	getrlimit(RLIMIT_NOFILE, &usual);
	for (; !has_worked; limit++) {
		ck_assert_uint_lt(limit, usual.rlim_cur);
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit, usual.rlim_max });
		has_worked = story_tell(apis[run], 0);
		setrlimit(RLIMIT_NOFILE, &usual);
		expect_nothing_left("descriptors ran out");
	}
	ck_assert_uint_gt(limit, (rlim_t)usual_descriptors);
}

static void connect_with_room(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	node_open(&client, client.address);
	COMPLETES(node_connect(&client, &listener_address, NULL, 0), &client.ov, ND_SUCCESS);
}

TEST(a_listener_with_no_descriptors_waits_and_does_not_spin, "", &v2_fixture, .place = ON_SOFTWARE)
{
	struct rlimit usual;

	fixture_reach(LISTENING);
	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, usual.rlim_max });

	const pid_t child = spawn(connect_with_room);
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
