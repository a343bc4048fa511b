/* RDMA devices that vanish, or that the process may not use as it likes. */
#include "support/node.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <unistd.h>

static HRESULT try_to_open(union address address)
{
	return NdOpenAdapter(&IID_IND2Adapter, &address.any, sizeof(address),
			     (void **)&client.adapter);
}

/* A forked child keeps the device's files open until it calls exec. */
static void delete_device(void)
{
	execlp("rdma", "rdma", "link", "delete", "spare0", NULL);
	_exit(EXIT_FAILURE);
}

static void open_spare_device(void)
{
	shell("rdma link add spare0 type $GUEST_DRIVER netdev spare");
	fixture_open_at(address_of("10.78.0.1"), address_of("10.78.0.1"));
	fixture_reach(CONNECTED);
	fixture_exchange();
}

TEST(a_removed_device_ends_everything_and_can_come_back, "CM-31 OB-10 OB-22", &started_fixture,
     .place = IN_GUEST)
{
	OVERLAPPED pending[5] = { 0 };
	void *out;

	shell("ip link add spare type dummy && ip address add 10.78.0.1/24 dev spare && "
	      "ip link set spare up");
	open_spare_device();

	IND2Connector *queued = make_connector(&server);
	OK(node_receive(&client, 1, 0, 8));
	PENDS(IND2Listener_GetConnectionRequest(listener, (IUnknown *)queued, &pending[0]));
	PENDS(IND2Connector_NotifyDisconnect(client.connector, &pending[1]));
	PENDS(IND2CompletionQueue_Notify(client.cq, ND_CQ_NOTIFY_ANY, &pending[2]));
	PENDS(IND2CompletionQueue_Notify(server.cq, ND_CQ_NOTIFY_ERRORS, &pending[3]));

	IND2SharedReceiveQueue *srq = NULL;
	IUnknown *window;
	if (test_has(NEEDS_SRQ)) {
		OK(IND2Adapter_CreateSharedReceiveQueue(server.adapter, &IID_IND2SharedReceiveQueue,
							server.file, 1, 1, 0, 0, 0, (void **)&srq));
		PENDS(IND2SharedReceiveQueue_Notify(srq, &pending[4]));
	}
	OK(IND2Adapter_CreateMemoryWindow(server.adapter, &IID_IUnknown, (void **)&window));
	OK(IND2QueuePair_Bind(server.qp, NULL, (IUnknown *)server.region, window, server.buffer, 8,
			      ND_OP_FLAG_SILENT_SUCCESS));

	/* The kernel finishes the deletion only once the objects are released. */
	const pid_t deleter = spawn(delete_device);
	for (int i = 0; i < COUNT_OF(pending) - !srq; i++)
		AWAIT(&pending[i], ND_DEVICE_REMOVED);
	RECEIVED(&client, 1, ND_CANCELED);
	EXPECT(node_send(&client, 2, 0, 8, 0), ND_DEVICE_REMOVED);
	EXPECT(node_disconnect(&client), ND_DEVICE_REMOVED);
	EXPECT(IND2Adapter_CreateConnector(client.adapter, &IID_IND2Connector, client.file, &out),
	       ND_DEVICE_REMOVED);
	OK(IND2Connector_CancelOverlappedRequests(client.connector));
	COMPLETES(IND2MemoryRegion_Deregister(client.region, &client.ov), &client.ov, ND_SUCCESS);
	if (srq)
		EXPECT(IND2SharedReceiveQueue_Receive(srq, NULL, NULL, 0), ND_DEVICE_REMOVED);
	RELEASE(srq);
	RELEASE(window);
	RELEASE(queued);
	fixture_close();
	expect_clean_exit(deleter);

	open_spare_device();
}

static void add_twin(int number)
{
	shell("ip link add twin%d address 02:79:00:00:00:01 type dummy && "
	      "ip address add 10.79.%d.1/24 dev twin%d && ip link set twin%d up && "
	      "rdma link add twin%d0 type $GUEST_DRIVER netdev twin%d",
	      number, number, number, number, number, number);
}

/*
 * A device's GUID comes from its interface's address, and these two have the same one. The kernel
 * itself cannot tell two such siw devices apart.
 */
TEST(devices_with_one_guid_are_separate_adapters, "OB-15", &started_fixture,
     .place = ON_ROCE | NEEDS_GUEST)
{
	struct node first;
	UINT64 id;

	add_twin(1);
	node_open(&first, address_of("10.79.1.1"));
	add_twin(2);
	fixture_open_at(address_of("10.79.2.1"), address_of("10.79.2.1"));
	ck_assert_uint_ne(client.info.AdapterId, first.info.AdapterId);
	fixture_reach(CONNECTED);
	fixture_exchange();

	/* The first has kept its ID. */
	IND2Provider *provider;
	OK(DllGetClassObject(&IID_IND2Provider, &IID_IND2Provider, (void **)&provider));
	OK(IND2Provider_ResolveAddress(provider, &first.address.any, sizeof(first.address), &id));
	ck_assert_uint_eq(id, first.info.AdapterId);
	RELEASE(provider);
	node_close(&first);
	shell("ip address flush dev twin1 && ip address flush dev twin2");
}

TEST(a_low_memlock_limit_is_named_in_the_log, "", &started_fixture, .place = IN_GUEST)
{
	enum {
		LIMIT = 64 << 10,
		SIZE = 1 << 20
	};
	void *buffer = calloc(1, SIZE);

	setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ LIMIT, LIMIT });
	drop_privileges();
	OK(try_to_open(suite_address(AF_INET, false)));
	OK(IND2Adapter_CreateOverlappedFile(client.adapter, &client.file));
	client.cq = make_cq(&client, 256);
	client.region = make_region(&client, NULL, 0, 0);
	EXPECT(IND2MemoryRegion_Register(client.region, buffer, SIZE, 0, &client.ov),
	       ND_INSUFFICIENT_RESOURCES);
	EXPECT_LOGGED("RLIMIT_MEMLOCK lets this process pin only 64 KiB; raise it with ulimit -l");
	COMPLETES(IND2MemoryRegion_Register(client.region, buffer, 100, 0, &client.ov), &client.ov,
		  ND_SUCCESS);
	RELEASE(client.region);
	free(buffer);
}

/* libibverbs reads its variables when it first lists the devices, which is after this begins. */
TEST(part_of_a_huge_page_needs_the_variable_that_the_log_names, "", &started_fixture,
     .place = IN_GUEST, .runs = 2)
{
	enum {
		HUGE_PAGE = 2 << 20
	};

	setenv("RDMAV_FORK_SAFE", "1", true);
	if (run)
		setenv("RDMAV_HUGEPAGES_SAFE", "1", true);
	shell("echo 1 >/proc/sys/vm/nr_overcommit_hugepages");

	uint8_t *page = mmap(NULL, HUGE_PAGE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	ck_assert_ptr_ne(page, MAP_FAILED);
	node_open(&client, suite_address(AF_INET, false));

	IND2MemoryRegion *region = make_region(&client, NULL, 0, 0);
	const HRESULT status = IND2MemoryRegion_Register(region, page + 8192, 4096,
							 ND_MR_FLAG_ALLOW_LOCAL_WRITE, &client.ov);
	if (run) {
		COMPLETES(status, &client.ov, ND_SUCCESS);
	} else {
		EXPECT(status, ND_INVALID_PARAMETER);
		EXPECT_LOGGED("RDMAV_HUGEPAGES_SAFE=1");
	}
	RELEASE(region);
}

TEST(an_address_with_no_device_says_so, "OB-25", &started_fixture, .place = IN_GUEST)
{
	shell("ip link add plain type dummy && ip address add 10.79.0.1/24 dev plain && "
	      "ip link set plain up");
	EXPECT(try_to_open(address_of("10.79.0.1")), ND_INVALID_ADDRESS);
	EXPECT_LOGGED("no RDMA device has this address");
}

TEST(missing_permission_says_so, "OB-25", &started_fixture, .place = IN_GUEST)
{
	/* A private copy of the device files, so that later tests keep theirs. */
	ck_assert(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	shell("mount -t tmpfs none /mnt && cp -a /dev/infiniband/* /mnt && chmod 600 /mnt/uverbs* && "
	      "mount --bind /mnt /dev/infiniband");
	drop_privileges();
	EXPECT(try_to_open(suite_address(AF_INET, false)), ND_INVALID_ADDRESS);
	EXPECT_LOGGED("no permission to use the files in /dev/infiniband");
}

TEST(auto_gives_an_rdma_address_to_its_device, "OB-15", &started_fixture, .place = IN_GUEST)
{
	library_set("ND_TRANSPORT", "auto");
	fixture_open_at(suite_address(AF_INET, false), suite_address(AF_INET, true));
	fixture_reach(CONNECTED);
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector), "verbs");
	ck_assert_uint_ne(client.info.AdapterId, server.info.AdapterId);
}
