/* netdirect_register_dmabuf. tests/verbs/profiles has the memory that only a device can reach. */
#include "support/file_memory.h"
#include "support/target.h"
#include "support/wv_node.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define OFFSET 4099
#define SIZE (FILE_MEMORY_SIZE - 2 * OFFSET)

static struct netdirect_registration registration;

TEST(a_file_serves_every_request_and_outlives_its_descriptor, "DT-48", &v2_fixture)
{
	const int descriptors = count_descriptors();
	const int file = make_memfd("registered");
	const uint8_t *own = mmap(NULL, FILE_MEMORY_SIZE, PROT_READ, MAP_SHARED, file, 0);
	IND2MemoryRegion *region = register_file(&server, file, OFFSET, SIZE, &registration);

	close(file);
	ck_assert_int_eq(count_descriptors(), descriptors);
	fixture_reach(CONNECTED);
	use_server_memory(region, registration.address);
	expect_writable(registration.address, 100, registration.remote_token);
	ck_assert_mem_eq(own + OFFSET, client.buffer, 100);
	OK(read_from(1, (uint8_t *)registration.address + SIZE - 1, 2, registration.remote_token,
		     0));
	expect_refusal(HERE, &client, Nd2RequestTypeRead, 1, ND_ACCESS_VIOLATION);

	COMPLETES(IND2MemoryRegion_Deregister(region, &server.ov), &server.ov, ND_SUCCESS);
	ck_assert_int_eq(count_mappings("memfd:registered"), 1);
	RELEASE(region);
}

TEST(a_file_has_a_handle_in_v1, "DT-48", &v1_fixture)
{
	const int file = make_memfd("registered");

	OK(netdirect_register_dmabuf((IUnknown *)server.v1.adapter, file, OFFSET, SIZE, 0,
				     &registration));
	fixture_reach(CONNECTED);
	v1_use_server_memory(registration.handle, registration.address);
	V1_ENDS(INDAdapter_DeregisterMemory(server.v1.adapter, registration.handle, &server.ov),
		&server.ov, ND_SUCCESS);
	ck_assert_int_eq(count_mappings("memfd:registered"), 0);
}

TEST(a_file_has_keys_in_winverbs, "DT-48", &wv_fixture)
{
	const int file = make_memfd("registered");
	WV_SGE sge = wv_sge(&client, 0, 5);

	ck_assert_int_eq(pwrite(file, "bytes", 5, OFFSET), 5);
	OK(netdirect_register_dmabuf((IUnknown *)server.wv.pd, file, OFFSET, SIZE,
				     WV_ACCESS_REMOTE_READ | WV_ACCESS_LOCAL_WRITE, &registration));
	fixture_reach(CONNECTED);
	OK(IWVConnectQueuePair_Read(client.wv.qp, 1, &sge, 1, WV_SEND_SIGNALED,
				    htobe64((uintptr_t)registration.address),
				    registration.remote_token));
	WV_RESULT(&client, WvRdmaRead, 1, WvWcSuccess);
	ck_assert_mem_eq(client.buffer, "bytes", 5);
	OK(IWVProtectionDomain_DeregisterMemory(server.wv.pd, registration.local_token, NULL));
}

static HRESULT try_file(void *owner, int file, uint64_t offset, size_t size)
{
	return netdirect_register_dmabuf(owner, file, offset, size, ALL_RIGHTS, &registration);
}

TEST(what_cannot_be_registered_gets_its_status_and_leaves_nothing, "DT-48", &v2_fixture)
{
	IND2MemoryRegion *region = make_region(&server, NULL, 0, 0);
	const int file = make_memfd("registered");
	char path[32];
	int ends[2];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file);
	ck_assert_int_eq(pipe(ends), 0);

	const int read_only = open(path, O_RDONLY);
	const int descriptors = count_descriptors();
	EXPECT(try_file(region, -1, 0, 8), ND_INVALID_PARAMETER);
	EXPECT(try_file(region, ends[0], 0, 8), ND_NOT_SUPPORTED);
	EXPECT_LOGGED("neither a dma-buf nor a memfd");
	EXPECT(try_file(region, file, 0, 0), ND_INVALID_BUFFER_SIZE);
	EXPECT(try_file(region, file, 1, FILE_MEMORY_SIZE), ND_INVALID_PARAMETER);
	EXPECT(try_file(region, file, UINT64_MAX, 2), ND_INVALID_PARAMETER);
	EXPECT(try_file(region, read_only, 0, 8), ND_ACCESS_VIOLATION);
	EXPECT(try_file(server.adapter, file, 0, 8), ND_INVALID_PARAMETER_1);
	EXPECT(try_file(NULL, file, 0, 8), ND_INVALID_PARAMETER_1);
	EXPECT(try_file(server.region, file, 0, 8), ND_INVALID_DEVICE_STATE);
	EXPECT(netdirect_register_dmabuf((IUnknown *)region, file, 0, 8, 0, NULL),
	       ND_INVALID_PARAMETER_6);
	ck_assert_int_eq(fcntl(file, F_ADD_SEALS, F_SEAL_WRITE), 0);
	EXPECT(try_file(region, file, 0, 8), ND_ACCESS_VIOLATION);
	ck_assert_int_eq(count_descriptors(), descriptors);
	ck_assert_int_eq(count_mappings("memfd:registered"), 0);
	RELEASE(region);
}

/* vgem is a graphics driver with no hardware. Its headers are not needed for two calls. */
static int make_dmabuf(void)
{
	struct {
		uint32_t height, width, bits, flags, handle, pitch;
		uint64_t size;
	} buffer = { .height = FILE_MEMORY_SIZE / 4096, .width = 4096, .bits = 8 };

	shell("modprobe vgem");

	const int card = open("/dev/dri/card0", O_RDWR);
	ck_assert_int_eq(ioctl(card, _IOWR('d', 0xb2, buffer), &buffer), 0);

	struct {
		uint32_t handle, flags;
		int32_t file;
	} exported = { buffer.handle, O_RDWR, -1 };
	ck_assert_int_eq(ioctl(card, _IOWR('d', 0x2d, exported), &exported), 0);
	return exported.file;
}

TEST(the_software_adapter_maps_a_true_dma_buf, "DT-48", &started_fixture, .place = IN_GUEST,
     .runs = 2)
{
	library_set("ND_TRANSPORT", run ? "tcp" : "shm");
	fixture_open_at(address_of("127.0.0.1"), address_of("127.0.0.1"));

	IND2MemoryRegion *region =
		register_file(&server, make_dmabuf(), OFFSET, SIZE, &registration);
	fixture_reach(CONNECTED);
	use_server_memory(region, registration.address);
	RELEASE(region);
}

TEST(a_device_that_can_neither_import_nor_pin_a_dma_buf_says_so, "DT-48", &v2_fixture,
     .place = IN_GUEST)
{
	IND2MemoryRegion *region = make_region(&server, NULL, 0, 0);

	EXPECT(try_file(region, make_dmabuf(), 0, SIZE), ND_NOT_SUPPORTED);
	EXPECT_LOGGED("neither import this dma-buf nor pin");
	RELEASE(region);
}
