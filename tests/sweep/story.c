#include "story.h"

#include "failures.h"

#include <rdma/winverbs.h>

struct stage_set set;

static IUnknown *objects[32];
static int object_count;

bool made(HRESULT status, void *out)
{
	if (status == ND_SUCCESS)
		memcpy(&objects[object_count++], out, sizeof(void *));
	return status == ND_SUCCESS;
}

/* Not ck_assert, which allocates even if all is well. */
static void require(bool holds, const char *otherwise)
{
	if (holds)
		return;
	stop_failing();
	ck_abort_msg("%s, after %s failed", otherwise, failed_call() ? failed_call() : "nothing");
}

static bool has_begun(HRESULT returned)
{
	return returned == ND_SUCCESS || returned == ND_PENDING || returned == WV_IO_PENDING;
}

static bool has_ended(const OVERLAPPED *overlapped)
{
	return overlapped && status_of(overlapped) != ND_PENDING;
}

/* False if it fails, or if `unless` ends first. Nothing may be left waiting for ever. */
static bool await_success(const OVERLAPPED *overlapped, const OVERLAPPED *unless)
{
	for (const uint64_t until = now_ms() + PATIENCE_MS;
	     !has_ended(overlapped) && !has_ended(unless); nap()) {
		require(now_ms() < until, "it hangs");
	}
	return status_of(overlapped) == ND_SUCCESS;
}

bool succeeds(HRESULT returned, OVERLAPPED *overlapped)
{
	return has_begun(returned) && await_success(overlapped, NULL);
}

/* It sleeps in Notify, so that a wake-up which is lost shows as a hang. */
static bool result_succeeds(const struct story *story, int side)
{
	HRESULT status;

	while ((status = story->poll(side)) == ND_PENDING) {
		if (!has_begun(story->notify(side)) ||
		    !await_success(&set.notify, side ? &set.watch : NULL))
			return false;
	}
	return status == ND_SUCCESS;
}

static bool connect_sides(const struct story *story)
{
	return story->open(0) && story->open(1) && story->listen() &&
	       story->post(Nd2RequestTypeReceive) == ND_SUCCESS && has_begun(story->connect()) &&
	       has_begun(story->get_request()) && await_success(&set.steps[1], &set.steps[0]) &&
	       has_begun(story->accept()) && await_success(&set.steps[0], NULL) &&
	       succeeds(story->complete(), &set.steps[0]) && await_success(&set.steps[1], NULL) &&
	       has_begun(story->watch());
}

static bool transfer(const struct story *story)
{
	fill_pattern(set.buffers[0], MESSAGE_SIZE, 1);
	if (story->post(Nd2RequestTypeSend) != ND_SUCCESS || !result_succeeds(story, 0) ||
	    !result_succeeds(story, 1))
		return false;
	require(has_pattern(set.buffers[1], MESSAGE_SIZE, 1), "a message was spoilt");
	if (story->expose && !(story->expose() && result_succeeds(story, 1)))
		return false;

	for (uint32_t i = 0; i < ACCESSES; i += 2) {
		fill_pattern(set.buffers[0], MESSAGE_SIZE, i);
		if (story->post(Nd2RequestTypeWrite) != ND_SUCCESS || !result_succeeds(story, 0))
			return false;
		memset(set.buffers[0], 0, MESSAGE_SIZE);
		if (story->post(Nd2RequestTypeRead) != ND_SUCCESS || !result_succeeds(story, 0))
			return false;
		require(has_pattern(set.buffers[0], MESSAGE_SIZE, i),
			"a Write or a Read was spoilt");
	}
	return true;
}

static bool disconnect_sides(const struct story *story)
{
	return has_begun(story->disconnect(0)) && await_success(&set.watch, &set.steps[0]) &&
	       succeeds(story->disconnect(1), &set.steps[1]) && await_success(&set.steps[0], NULL);
}

bool story_tell(const struct story *story, int failing_call)
{
	set = (struct stage_set){ .addresses = { suite_address(AF_INET, false),
						 suite_address(AF_INET, true) } };
	fail_call(failing_call);
	set.buffers[0] = netdirect_alloc(MESSAGE_SIZE);
	set.buffers[1] = netdirect_alloc(MESSAGE_SIZE);

	const bool has_started = NdStartup() == ND_SUCCESS;
	const bool has_worked = has_started && set.buffers[0] && set.buffers[1] &&
				connect_sides(story) && transfer(story) && disconnect_sides(story);

	while (object_count--)
		RELEASE(objects[object_count]);
	object_count = 0;
	require(has_ended(&set.steps[0]) && has_ended(&set.steps[1]) && has_ended(&set.watch) &&
			has_ended(&set.notify),
		"a request outlived its object");
	if (has_started)
		OK(NdCleanup());
	netdirect_free(set.buffers[0]);
	netdirect_free(set.buffers[1]);
	stop_failing();
	return has_worked;
}
