#include "story.h"

#include "failures.h"
#include "support/expect.h"

#define MESSAGE_SIZE 70000
#define DEPTH 16

/* Enough for an export. Writes and Reads take turns. */
#define ACCESSES 12

enum side {
	CLIENT,
	SERVER
};

static const struct api *api;

static struct {
	struct site sites[2];
	struct end ends[2];
	struct request requests[2];
	IUnknown *listener;
	OVERLAPPED steps[2];
	OVERLAPPED watch; /* the server's NotifyDisconnect */
	OVERLAPPED notify;
} set;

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
	return returned == ND_PENDING;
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

static bool succeeds(HRESULT returned, OVERLAPPED *overlapped)
{
	return has_begun(returned) && await_success(overlapped, NULL);
}

static bool post(enum side side, ND2_REQUEST_TYPE type, struct remote remote)
{
	set.requests[side] = (struct request){ .type = type,
					       .start = set.sites[side].buffer,
					       .size = MESSAGE_SIZE,
					       .remote = remote };
	return !api->post(&set.ends[side], &set.requests[side]);
}

/* It sleeps in Notify, so that a wake-up which is lost shows as a hang. */
static bool result_succeeds(enum side side)
{
	while (!api->poll(&set.ends[side])) {
		if (!has_begun(api->notify(&set.ends[side], &set.notify)) ||
		    !await_success(&set.notify, side == SERVER ? &set.watch : NULL))
			return false;
	}
	return set.requests[side].result.Status == ND_SUCCESS;
}

static bool open_side(enum side side)
{
	set.sites[side].buffer = netdirect_alloc(MESSAGE_SIZE);
	set.ends[side].site = &set.sites[side];
	return set.sites[side].buffer && !site_open(&set.sites[side]) &&
	       !end_open(&set.ends[side], DEPTH);
}

static bool connect_sides(void)
{
	struct end *requester = &set.ends[CLIENT];
	struct end *taker = &set.ends[SERVER];
	OVERLAPPED *destination = &set.steps[CLIENT];
	OVERLAPPED *taken = &set.steps[SERVER];
	union address address;

	return open_side(CLIENT) && open_side(SERVER) &&
	       !api->listen(taker->site, &address, &set.listener) &&
	       post(SERVER, Nd2RequestTypeReceive, (struct remote){ 0 }) &&
	       has_begun(api->connect(requester, &address, "a story", destination)) &&
	       has_begun(api->get_request(taker, set.listener, taken)) &&
	       await_success(taken, destination) && has_begun(api->accept(taker, taken)) &&
	       await_success(destination, NULL) &&
	       succeeds(api->complete(requester, destination), destination) &&
	       await_success(taken, NULL) && has_begun(api->watch(taker, &set.watch));
}

static bool transfer(void)
{
	struct remote target = { (uintptr_t)set.sites[SERVER].buffer,
				 set.sites[SERVER].remote_key };
	uint8_t *own = set.sites[CLIENT].buffer;

	fill_pattern(own, MESSAGE_SIZE, 1);
	if (!post(CLIENT, Nd2RequestTypeSend, target) || !result_succeeds(CLIENT) ||
	    !result_succeeds(SERVER))
		return false;
	require(has_pattern(set.sites[SERVER].buffer, MESSAGE_SIZE, 1), "a message was spoilt");
	if (!target.key) {
		if (api->make_window(&set.ends[SERVER]) ||
		    !post(SERVER, Nd2RequestTypeBind, target) || !result_succeeds(SERVER))
			return false;
		target = set.requests[SERVER].remote;
	}

	for (uint32_t i = 0; i < ACCESSES; i += 2) {
		fill_pattern(own, MESSAGE_SIZE, i);
		if (!post(CLIENT, Nd2RequestTypeWrite, target) || !result_succeeds(CLIENT))
			return false;
		memset(own, 0, MESSAGE_SIZE);
		if (!post(CLIENT, Nd2RequestTypeRead, target) || !result_succeeds(CLIENT))
			return false;
		require(has_pattern(own, MESSAGE_SIZE, i), "a Write or a Read was spoilt");
	}
	return true;
}

static bool disconnect_sides(void)
{
	return has_begun(api->disconnect(&set.ends[CLIENT], &set.steps[CLIENT])) &&
	       await_success(&set.watch, &set.steps[CLIENT]) &&
	       succeeds(api->disconnect(&set.ends[SERVER], &set.steps[SERVER]),
			&set.steps[SERVER]) &&
	       await_success(&set.steps[CLIENT], NULL);
}

bool story_tell(const struct api *chosen, int failing_call)
{
	api = chosen;
	memset(&set, 0, sizeof(set));
	for (int side = CLIENT; side <= SERVER; side++)
		set.sites[side] = (struct site){ .api = chosen,
						 .address = suite_address(AF_INET, side),
						 .size = MESSAGE_SIZE };
	fail_call(failing_call);

	const bool has_started = NdStartup() == ND_SUCCESS;
	const bool has_worked = has_started && connect_sides() && transfer() && disconnect_sides();

	RELEASE(set.listener);
	for (int side = SERVER; side >= CLIENT; side--) {
		end_close(&set.ends[side]);
		site_close(&set.sites[side]);
		netdirect_free(set.sites[side].buffer);
	}
	require(has_ended(&set.steps[CLIENT]) && has_ended(&set.steps[SERVER]) &&
			has_ended(&set.watch) && has_ended(&set.notify),
		"a request outlived its object");
	require(!has_started || NdCleanup() == ND_SUCCESS, "NdCleanup failed");
	stop_failing();
	return has_worked;
}
