/* Memory regions. */
#include "support/target.h"

#include <sys/mman.h>
#include <unistd.h>

static HRESULT enrol(IND2MemoryRegion *region, const void *buffer, size_t size)
{
	return IND2MemoryRegion_Register(region, buffer, size, ND_MR_FLAG_ALLOW_LOCAL_WRITE,
					 &client.ov);
}

TEST(bad_buffers_are_refused_in_order, "DT-35", &v2_fixture, .place = ANYWHERE | NOT_EMULATED)
{
	const size_t page = (size_t)getpagesize();
	uint8_t *pages =
		mmap(NULL, 4 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	IND2MemoryRegion *region = make_region(&client, NULL, 0, 0);

	munmap(pages + page, page);
	mprotect(pages + 3 * page, page, PROT_READ);
	EXPECT(enrol(region, NULL, 0), ND_INVALID_PARAMETER);
	EXPECT(enrol(region, pages + page, 0), ND_INVALID_BUFFER_SIZE);
	EXPECT(enrol(region, pages + page, client.info.MaxRegistrationSize + 1),
	       ND_INVALID_PARAMETER);
	EXPECT(enrol(region, pages + page, 1), ND_ACCESS_VIOLATION);
	EXPECT(enrol(region, pages, 3 * page), ND_ACCESS_VIOLATION);
	EXPECT(enrol(region, pages + 3 * page, 1), ND_ACCESS_VIOLATION);
	EXPECT(enrol(region, CONTEXT(UINTPTR_MAX - 10), 100), ND_ACCESS_VIOLATION);
	COMPLETES(enrol(region, pages, page), &client.ov, ND_SUCCESS);
	RELEASE(region);
}

TEST(a_region_holds_one_buffer_at_a_time, "DT-36 OV-13", &v2_fixture)
{
	IND2MemoryRegion *region = make_region(&client, NULL, 0, 0);

	EXPECT(IND2MemoryRegion_Deregister(region, &client.ov), ND_INVALID_DEVICE_STATE);
	for (size_t offset = 1; offset < 4; offset++) {
		COMPLETES(enrol(region, client.buffer + offset, 101), &client.ov, ND_SUCCESS);
		EXPECT(enrol(region, client.buffer, 8), ND_INVALID_DEVICE_STATE);
		OK(IND2MemoryRegion_CancelOverlappedRequests(region));
		COMPLETES(IND2MemoryRegion_Deregister(region, &client.ov), &client.ov, ND_SUCCESS);
	}
	RELEASE(region);
}

TEST(remote_write_includes_local_write_and_constants_can_be_sent, "DT-36 DT-37", &v2_fixture)
{
	static const char constant[] = "read-only";
	IND2MemoryRegion *source = make_region(&client, (void *)constant, sizeof(constant),
					       ND_MR_FLAG_DO_NOT_SECURE_VM);
	IND2MemoryRegion *sink =
		make_region(&server, server.buffer + 1, 99, ND_MR_FLAG_ALLOW_REMOTE_WRITE);

	fixture_reach(CONNECTED);
	OK(IND2QueuePair_Receive(
		server.qp, CONTEXT(1),
		&(ND2_SGE){ server.buffer + 1, 99, IND2MemoryRegion_GetLocalToken(sink) }, 1));
	OK(IND2QueuePair_Send(client.qp, CONTEXT(2),
			      &(ND2_SGE){ (void *)constant, sizeof(constant),
					  IND2MemoryRegion_GetLocalToken(source) },
			      1, 0));
	RECEIVED(&server, 1, ND_SUCCESS);
	SENT(&client, 2, ND_SUCCESS);
	ck_assert_str_eq((char *)server.buffer + 1, constant);
	RELEASE(source);
	RELEASE(sink);
}

TEST(memory_is_not_touched_after_deregister_or_release, "DT-38 OB-7", &v2_fixture, .runs = 2)
{
	fixture_reach(CONNECTED);
	OK(node_receive(&server, 1, 0, 8));
	if (run)
		RELEASE(server.region);
	else
		COMPLETES(IND2MemoryRegion_Deregister(server.region, &server.ov), &server.ov,
			  ND_SUCCESS);
	memset(client.buffer, 1, 8);
	OK(node_send(&client, 2, 0, 8, 0));
	SEND_REFUSED(&client, 2, STATUS_DATA_ERROR);
	ck_assert(FAILED(next_result(server.cq).Status));
	ck_assert_uint_eq(server.buffer[0], 0);
}

TEST(a_read_sink_takes_a_read_and_gives_the_peer_no_access, "DT-37", &v2_fixture)
{
	enum {
		SIZE = 5000
	};
	IND2MemoryRegion *sink =
		make_region(&server, server.buffer, SIZE, ND_MR_FLAG_RDMA_READ_SINK);
	IND2MemoryRegion *source =
		make_region(&client, client.buffer, SIZE, ND_MR_FLAG_ALLOW_REMOTE_READ);
	const ND2_SGE sge = { server.buffer, SIZE, IND2MemoryRegion_GetLocalToken(sink) };

	fixture_reach(CONNECTED);
	fixture_exchange();
	fill_pattern(client.buffer, SIZE, 7);
	OK(IND2QueuePair_Read(server.qp, CONTEXT(1), &sge, 1, (uintptr_t)client.buffer,
			      IND2MemoryRegion_GetRemoteToken(source), 0));
	expect_result(HERE, &server, Nd2RequestTypeRead, 1, ND_SUCCESS);
	ck_assert(has_pattern(server.buffer, SIZE, 7));

	memset(client.buffer, 0, SIZE);
	OK(write_to(2, server.buffer, SIZE, IND2MemoryRegion_GetRemoteToken(sink), 0));
	expect_refusal(HERE, &client, Nd2RequestTypeWrite, 2, ND_ACCESS_VIOLATION);
	ck_assert(has_pattern(server.buffer, SIZE, 7));
	RELEASE(source);
	RELEASE(sink);
}
