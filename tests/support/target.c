#include "target.h"

#include <sys/mman.h>

#define GUARD_SIZE (64 << 10)
#define PROBE_CONTEXT 9100

uint8_t *target;
IND2MemoryRegion *target_region;

void target_open(ULONG flags)
{
	uint8_t *pages = mmap(NULL, TARGET_SIZE + 2 * GUARD_SIZE, PROT_NONE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	target = pages + GUARD_SIZE;
	ck_assert_int_eq(mprotect(target, TARGET_SIZE, PROT_READ | PROT_WRITE), 0);
	fixture_open();
	target_region =
		make_region(&server, target, TARGET_SIZE, ND_MR_FLAG_ALLOW_LOCAL_WRITE | flags);
	fixture_reach(CONNECTED);
}

void target_close(void)
{
	RELEASE(target_region);
	fixture_close();
}

HRESULT write_to(int context, const void *remote, ULONG size, UINT32 token, ULONG flags)
{
	const ND2_SGE sge = node_sge(&client, 0, size);

	return IND2QueuePair_Write(client.qp, CONTEXT(context), &sge, 1, (uintptr_t)remote, token,
				   flags);
}

HRESULT read_from(int context, const void *remote, ULONG size, UINT32 token, ULONG flags)
{
	const ND2_SGE sge = node_sge(&client, 0, size);

	return IND2QueuePair_Read(client.qp, CONTEXT(context), &sge, 1, (uintptr_t)remote, token,
				  flags);
}

static uint32_t seed;

void expect_writable(uint8_t *remote, ULONG size, UINT32 token)
{
	fill_pattern(client.buffer, size, ++seed);
	OK(write_to(PROBE_CONTEXT, remote, size, token, 0));
	WROTE(PROBE_CONTEXT, ND_SUCCESS);
	node_await_arrival(&client);
	ck_assert(has_pattern(remote, size, seed));
}

void expect_readable(uint8_t *remote, ULONG size, UINT32 token)
{
	fill_pattern(remote, size, ++seed);
	OK(read_from(PROBE_CONTEXT, remote, size, token, 0));
	READ(PROBE_CONTEXT, ND_SUCCESS);
	ck_assert(has_pattern(client.buffer, size, seed));
}

void expect_refused(ND2_REQUEST_TYPE type, const void *remote, ULONG size, UINT32 token)
{
	fill_pattern(target, TARGET_SIZE, 1);
	fill_pattern(client.buffer, size, 2);
	OK(node_receive(&server, PROBE_CONTEXT, 0, 8));
	OK((type == Nd2RequestTypeWrite ? write_to : read_from)(PROBE_CONTEXT, remote, size, token,
								0));
	expect_refusal(HERE, &client, type, PROBE_CONTEXT, ND_ACCESS_VIOLATION);
	RECEIVED(&server, PROBE_CONTEXT, ND_CANCELED);
	ck_assert(has_pattern(target, TARGET_SIZE, 1) && has_pattern(client.buffer, size, 2));
}
