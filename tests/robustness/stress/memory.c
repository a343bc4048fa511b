/*
 * Freeing, protecting and forking around registered memory, while a peer reads and writes it. Each
 * episode has a connection of its own. Any step of making that may fail, since faults are injected.
 */
#include "include/win32/ndkit/memory.h"
#include "stress.h"

#include <sys/mman.h>
#include <sys/param.h>

#define BLOCK_SIZE ((size_t)256 << 10)
#define REQUESTS 40

enum allocator {
	NATIVE,
	VIRTUAL,
	HEAP,
	MAPPED,
	ALLOCATORS
};

struct episode {
	enum allocator allocator;
	uint8_t *block;	    /* the target, until it is freed */
	uint8_t *successor; /* allocated after that, and never registered */
	bool is_inaccessible;

	struct site sites[2]; /* the target's, and the peer's */
	struct end ends[2];
	IUnknown *listener;
	OVERLAPPED steps[4];
	struct request requests[REQUESTS];
	struct request bind;
	struct remote remote;
};

static uint8_t *allocate(enum allocator allocator)
{
	if (allocator == NATIVE)
		return netdirect_alloc(BLOCK_SIZE);
	if (allocator == VIRTUAL)
		return VirtualAlloc(NULL, BLOCK_SIZE, MEM_COMMIT, PAGE_READWRITE);
	if (allocator == HEAP)
		return HeapAlloc(GetProcessHeap(), 0, BLOCK_SIZE);
	return mmap(NULL, BLOCK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void release(enum allocator allocator, uint8_t *block)
{
	if (allocator == NATIVE)
		netdirect_free(block);
	else if (allocator == VIRTUAL)
		REQUIRE(VirtualFree(block, 0, MEM_RELEASE));
	else if (allocator == HEAP)
		REQUIRE(HeapFree(GetProcessHeap(), 0, block));
	else
		REQUIRE(!munmap(block, BLOCK_SIZE));
}

static bool succeeds(HRESULT returned, const OVERLAPPED *step)
{
	const HRESULT status = returned == ND_PENDING ? await_status(step) : returned;

	REQUIRE(status != ND_PENDING);
	return !status;
}

static bool connect_ends(struct episode *episode)
{
	const struct api *api = episode->sites[0].api;
	struct end *target = &episode->ends[0];
	struct end *peer = &episode->ends[1];
	OVERLAPPED *steps = episode->steps;
	const uint64_t data = 0;
	union address local;

	if (api->listen(&episode->sites[0], &local, &episode->listener) ||
	    api->get_request(target, episode->listener, &steps[0]) != ND_PENDING ||
	    api->connect(peer, &local, &data, &steps[1]) != ND_PENDING)
		return false;
	while (status_of(&steps[0]) == ND_PENDING && status_of(&steps[1]) == ND_PENDING)
		nap();
	return !status_of(&steps[0]) && api->accept(target, &steps[2]) == ND_PENDING &&
	       succeeds(ND_PENDING, &steps[1]) &&
	       succeeds(api->complete(peer, &steps[3]), &steps[3]) &&
	       succeeds(ND_PENDING, &steps[2]);
}

static struct request *next_result(struct end *end)
{
	struct request *request;

	for (const uint64_t until = now_ms() + PATIENCE_MS; !(request = end->site->api->poll(end));)
		REQUIRE(now_ms() < until);
	return request;
}

/* In v1 only a window has a token. */
static bool open_target(struct episode *episode)
{
	struct end *end = &episode->ends[0];
	const struct api *api = end->site->api;

	episode->remote = (struct remote){ (uintptr_t)episode->block, end->site->remote_key };
	if (episode->remote.key && one_in(2))
		return true;
	episode->bind = (struct request){ .type = Nd2RequestTypeBind,
					  .start = episode->block,
					  .size = BLOCK_SIZE };
	if (api->make_window(end) || api->post(end, &episode->bind))
		return false;
	episode->remote = episode->bind.remote;
	return !next_result(end)->result.Status;
}

/* The kit refuses to take an access that the region needs, and keeps what it decommits. */
static void change_virtual(struct episode *episode)
{
	uint8_t *block = episode->block;
	DWORD before;

	if (one_in(2)) {
		VirtualProtect(block, BLOCK_SIZE, one_in(2) ? PAGE_NOACCESS : PAGE_READONLY,
			       &before);
		return;
	}
	REQUIRE(VirtualFree(block, BLOCK_SIZE, MEM_DECOMMIT));
	/* A commit zeroes the pages, which would race with the peer's Writes. */
	if (one_in(4) && !episode->sites[0].api->flush(&episode->ends[0]))
		REQUIRE(VirtualAlloc(block, BLOCK_SIZE, MEM_COMMIT, PAGE_READWRITE));
}

/* Mapped memory is only protected: after munmap, its address could become anybody's. */
static void disturb(struct episode *episode)
{
	if (one_in(20)) {
		fork_and_wait();
	} else if (episode->allocator == MAPPED) {
		episode->is_inaccessible = true;
		REQUIRE(!mprotect(episode->block, BLOCK_SIZE, one_in(2) ? PROT_NONE : PROT_READ));
		count(PROTECTS);
	} else if (episode->block && episode->allocator == VIRTUAL && one_in(2)) {
		change_virtual(episode);
		count(PROTECTS);
	} else if (episode->block) {
		release(episode->allocator, episode->block);
		episode->block = NULL;
		episode->successor = allocate(episode->allocator);
		REQUIRE(episode->successor);
		fill_pattern(episode->successor, BLOCK_SIZE, 1);
		count(FREES);
	}
}

static bool post_access(struct episode *episode, struct request *request)
{
	struct end *peer = &episode->ends[1];

	*request = (struct request){ .type = one_in(2) ? Nd2RequestTypeRead : Nd2RequestTypeWrite,
				     .start = peer->site->buffer,
				     .size = 1 + roll(one_in(2) ? 100 : BLOCK_SIZE),
				     .remote = episode->remote };
	return !peer->site->api->post(peer, request);
}

/* Each request completes once, and in order, whatever becomes of its target. */
static void stream(struct episode *episode)
{
	const struct api *api = episode->sites[0].api;
	uint32_t posted = 0;

	for (uint32_t done = 0; done < REQUESTS; done++) {
		while (posted < MIN(done + DEPTH, REQUESTS) &&
		       post_access(episode, &episode->requests[posted]))
			posted++;
		if (done == posted)
			return;
		if (one_in(REQUESTS / 3))
			disturb(episode);
		/* A poll copies directly, so it needs pages that the program has left in place. */
		if (!episode->is_inaccessible && one_in(2))
			REQUIRE(!api->poll(&episode->ends[0]));
		if (one_in(3 * REQUESTS))
			expect_sane(api->flush(&episode->ends[0]));
		REQUIRE(next_result(&episode->ends[1]) == &episode->requests[done]);
	}
}

void disturb_registered_memory(void)
{
	const struct api *api = apis[roll(API_COUNT)];
	struct episode episode = { .allocator = roll(ALLOCATORS) };
	uint8_t *buffers[] = { allocate(episode.allocator), netdirect_alloc(BLOCK_SIZE) };
	bool is_open = true;

	episode.block = buffers[0];
	for (int i = 0; i < COUNT_OF(buffers); i++) {
		REQUIRE(buffers[i] && buffers[i] != MAP_FAILED);
		episode.sites[i] = (struct site){ api, suite_address(AF_INET, true), buffers[i],
						  BLOCK_SIZE, .port = 0 };
		episode.ends[i].site = &episode.sites[i];
		is_open = is_open && !site_open(&episode.sites[i]) &&
			  !end_open(&episode.ends[i], DEPTH);
	}
	if (is_open && connect_ends(&episode) && open_target(&episode))
		stream(&episode);

	RELEASE(episode.listener);
	for (int i = 0; i < COUNT_OF(buffers); i++) {
		end_close(&episode.ends[i]);
		site_close(&episode.sites[i]);
	}
	if (episode.successor)
		REQUIRE(has_pattern(episode.successor, BLOCK_SIZE, 1));
	release(episode.allocator, episode.block ? episode.block : episode.successor);
	netdirect_free(buffers[1]);
}
