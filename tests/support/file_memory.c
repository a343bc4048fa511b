#include "file_memory.h"

#include "target.h"

#include <sys/mman.h>
#include <unistd.h>

static const ULONG sizes[] = { 1, 8, 32, 100, 5000, 100000 };

int make_memfd(const char *name)
{
	const int file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	ck_assert(file >= 0 && !ftruncate(file, FILE_MEMORY_SIZE));
	return file;
}

IND2MemoryRegion *register_file(const struct node *node, int file, uint64_t offset, size_t size,
				struct netdirect_registration *registration)
{
	IND2MemoryRegion *region = make_region(node, NULL, 0, 0);

	OK(netdirect_register_dmabuf((IUnknown *)region, file, offset, size, ALL_RIGHTS,
				     registration));
	ck_assert_uint_eq(registration->local_token, IND2MemoryRegion_GetLocalToken(region));
	ck_assert_uint_eq(registration->remote_token, IND2MemoryRegion_GetRemoteToken(region));
	return region;
}

static void echo(const ND2_SGE *sge)
{
	fill_pattern(client.buffer, sge->BufferLength, sge->BufferLength);
	OK(IND2QueuePair_Receive(server.qp, CONTEXT(1), sge, 1));
	OK(node_send(&client, 2, 0, sge->BufferLength, 0));
	RECEIVED(&server, 1, ND_SUCCESS);
	SENT(&client, 2, ND_SUCCESS);

	memset(client.buffer, 0, sge->BufferLength);
	OK(node_receive(&client, 3, 0, sge->BufferLength));
	OK(IND2QueuePair_Send(server.qp, CONTEXT(4), sge, 1, 0));
	RECEIVED(&client, 3, ND_SUCCESS);
	SENT(&server, 4, ND_SUCCESS);
	ck_assert(has_pattern(client.buffer, sge->BufferLength, sge->BufferLength));
}

static void write_and_read_back(const uint8_t *remote, ULONG size, UINT32 token)
{
	fill_pattern(client.buffer, size, token);
	OK(write_to(1, remote, size, token, 0));
	WROTE(1, ND_SUCCESS);
	memset(client.buffer, 0, size);
	OK(read_from(2, remote, size, token, 0));
	READ(2, ND_SUCCESS);
	ck_assert(has_pattern(client.buffer, size, token));
}

static void read_and_write_back(const ND2_SGE *sge)
{
	IND2MemoryRegion *open = make_region(&client, client.buffer, NODE_BUFFER_SIZE, ALL_RIGHTS);
	const UINT32 token = IND2MemoryRegion_GetRemoteToken(open);
	uint8_t *copy = client.buffer + NODE_BUFFER_SIZE / 2;

	fill_pattern(client.buffer, sge->BufferLength, token);
	OK(IND2QueuePair_Read(server.qp, CONTEXT(1), sge, 1, (uintptr_t)client.buffer, token, 0));
	expect_result(HERE, &server, Nd2RequestTypeRead, 1, ND_SUCCESS);
	OK(IND2QueuePair_Write(server.qp, CONTEXT(2), sge, 1, (uintptr_t)copy, token, 0));
	expect_result(HERE, &server, Nd2RequestTypeWrite, 2, ND_SUCCESS);
	node_await_arrival(&server);
	ck_assert(has_pattern(copy, sge->BufferLength, token));
	RELEASE(open);
}

void use_server_memory(IND2MemoryRegion *region, uint8_t *start)
{
	IND2MemoryWindow *window;

	for (int i = 0; i < COUNT_OF(sizes); i++) {
		const ND2_SGE sge = { start + i, sizes[i], IND2MemoryRegion_GetLocalToken(region) };

		echo(&sge);
		write_and_read_back(start + i, sizes[i], IND2MemoryRegion_GetRemoteToken(region));
		read_and_write_back(&sge);
	}
	OK(IND2Adapter_CreateMemoryWindow(server.adapter, &IID_IND2MemoryWindow, (void **)&window));
	OK(IND2QueuePair_Bind(server.qp, CONTEXT(1), (IUnknown *)region, (IUnknown *)window,
			      start + 5000, 6000, ND_OP_FLAG_ALLOW_READ | ND_OP_FLAG_ALLOW_WRITE));
	expect_result(HERE, &server, Nd2RequestTypeBind, 1, ND_SUCCESS);

	const UINT32 token = IND2MemoryWindow_GetRemoteToken(window);
	write_and_read_back(start + 5000, 6000, token);
	/* The window is on the region's own bytes. */
	memset(client.buffer, 0, 6000);
	OK(read_from(2, start + 5000, 6000, IND2MemoryRegion_GetRemoteToken(region), 0));
	READ(2, ND_SUCCESS);
	ck_assert(has_pattern(client.buffer, 6000, token));
	RELEASE(window);
}

void v1_use_server_memory(ND_MR_HANDLE handle, uint8_t *start)
{
	const ND_MW_DESCRIPTOR window = v1_expose(&client, 0, NODE_BUFFER_SIZE);

	for (int i = 0; i < COUNT_OF(sizes); i++) {
		const ND_SGE sge = { start + i, sizes[i], handle };

		fill_pattern(client.buffer, sizes[i], sizes[i]);
		OK(INDEndpoint_Receive(server.v1.endpoint, v1_result(&server, 1), &sge, 1));
		OK(v1_send(&client, 2, 0, sizes[i]));
		V1_RESULT(&server, 1, ND_SUCCESS);
		V1_RESULT(&client, 2, ND_SUCCESS);

		memset(client.buffer, 0, sizes[i]);
		OK(v1_receive(&client, 3, 0, sizes[i]));
		OK(INDEndpoint_Write(server.v1.endpoint, v1_result(&server, 4), &sge, 1, &window,
				     NODE_BUFFER_SIZE / 2, 0));
		OK(INDEndpoint_Send(server.v1.endpoint, v1_result(&server, 5), &sge, 1, 0));
		V1_RESULT(&server, 4, ND_SUCCESS);
		V1_RESULT(&server, 5, ND_SUCCESS);
		V1_RESULT(&client, 3, ND_SUCCESS);
		ck_assert(has_pattern(client.buffer, sizes[i], sizes[i]));
		ck_assert(has_pattern(client.buffer + NODE_BUFFER_SIZE / 2, sizes[i], sizes[i]));
	}
}
