/*
 * Learning what kind of device the suite is pointed at. This asks libibverbs and not the library,
 * so that a feature which the library overlooks makes its tests fail, and not vanish.
 */
#include "test.h"

#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

struct test_device test_device;

static const struct {
	enum test_place need;
	const char *name;
} feature_names[] = {
	{ NEEDS_INLINE, "inline data" },  { NEEDS_SRQ, "shared receive queues" },
	{ NEEDS_ATOMICS, "atomics" },	  { NEEDS_WINDOWS, "type 2 windows" },
	{ NEEDS_CQ_RESIZE, "CQ resize" }, { NEEDS_SOLICITED, "solicited events" },
	{ NEEDS_RESET, "QP reset" },	  { NEEDS_UC, "UC" },
	{ NEEDS_DATAGRAMS, "datagrams" }, { NEEDS_MULTICAST, "multicast" },
};

static struct ibv_qp *make_qp(struct ibv_pd *pd, struct ibv_cq *cq, enum ibv_qp_type type,
			      uint32_t inline_size)
{
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .qp_type = type, .cap = { 1, 1, 1, 1, inline_size }
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &attr);

	return qp && attr.cap.max_inline_data >= inline_size ? qp : NULL;
}

static bool starts_again(struct ibv_qp *qp, uint8_t port)
{
	const int mask = IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS;
	struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT, .port_num = port };
	struct ibv_qp_attr reset = { .qp_state = IBV_QPS_RESET };

	return qp && !ibv_modify_qp(qp, &init, mask) && !ibv_modify_qp(qp, &reset, IBV_QP_STATE) &&
	       !ibv_modify_qp(qp, &init, mask);
}

static uint32_t flag_if(bool holds, enum test_place need)
{
	return holds ? need : 0;
}

/* What it makes goes with the process. */
static uint32_t try_features(const struct rdma_cm_id *id, const struct ibv_device_attr *card)
{
	const unsigned int type_2 = IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B;
	struct ibv_pd *pd = ibv_alloc_pd(id->verbs);
	struct ibv_cq *cq = ibv_create_cq(id->verbs, 8, NULL, NULL, 0);
	struct ibv_ah_attr path = { .port_num = 0 };

	REQUIRE(pd && cq);

	const uint32_t features =
		flag_if(getenv("GUEST_DRIVER"), NEEDS_GUEST) |
		flag_if(transport.kind == KIND_SIW, NEEDS_SIW) |
		flag_if(transport.is_card && !getenv("GUEST_DRIVER"), NEEDS_PROCESSOR_FREE) |
		flag_if(make_qp(pd, cq, IBV_QPT_RC, 64) && !make_qp(pd, cq, IBV_QPT_RC, 1 << 20),
			NEEDS_INLINE) |
		flag_if(card->max_srq, NEEDS_SRQ) | flag_if(card->atomic_cap, NEEDS_ATOMICS) |
		flag_if((card->device_cap_flags & type_2) && ibv_alloc_mw(pd, IBV_MW_TYPE_2),
			NEEDS_WINDOWS) |
		flag_if(!ibv_resize_cq(cq, 64), NEEDS_CQ_RESIZE) |
		flag_if(transport.kind != KIND_SIW && !ibv_req_notify_cq(cq, 1), NEEDS_SOLICITED);
	if (transport.runs_over_tcp)
		return features;

	errno = 0;

	const bool has_datagrams =
		make_qp(pd, cq, IBV_QPT_UD, 0) && (ibv_create_ah(pd, &path) || errno != EOPNOTSUPP);
	return features |
	       /* qedr can, but trying it on a QP that was never connected harms its driver. */
	       flag_if(card->vendor_id == 0x1077 ||
			       starts_again(make_qp(pd, cq, IBV_QPT_RC, 0), id->port_num),
		       NEEDS_RESET) |
	       flag_if(make_qp(pd, cq, IBV_QPT_UC, 0), NEEDS_UC) |
	       flag_if(has_datagrams, NEEDS_DATAGRAMS) |
	       flag_if(has_datagrams && card->max_mcast_grp, NEEDS_MULTICAST);
}

static void describe_port(const struct netdirect_port *port, void *context)
{
	const struct rdma_cm_id *id = ((void **)context)[0];

	if (!strcmp(port->device, ibv_get_device_name(id->verbs->device)) &&
	    port->number == id->port_num)
		fprintf(((void **)context)[1],
			"port:    %s, %s, MTU %u, GID type %s, traffic class %u\n", port->protocol,
			port->rate, port->mtu, *port->gid_type ? port->gid_type : "none",
			port->traffic_class);
}

static void describe_adapter(FILE *text, const union address *address)
{
	ND2_ADAPTER_INFO info = { .InfoVersion = ND_VERSION_2 };
	IND2Adapter *adapter;
	const HRESULT status =
		NdOpenAdapter(&IID_IND2Adapter, &address->any, sizeof(*address), (void **)&adapter);

	if (status != ND_SUCCESS) {
		fprintf(text, "adapter: does not open: %s\n", netdirect_status_name(status));
		return;
	}
	IND2Adapter_Query(adapter, &info, &(ULONG){ sizeof(info) });
	fprintf(text,
		"adapter: %s, %u sends, %u receives, %u results, %u SGEs, %u inline bytes, %u/%u Reads\n",
		netdirect_adapter_transport((IUnknown *)adapter), info.MaxInitiatorQueueDepth,
		info.MaxReceiveQueueDepth, info.MaxCompletionQueueDepth, info.MaxInitiatorSge,
		info.MaxInlineDataSize, info.MaxInboundReadLimit, info.MaxOutboundReadLimit);
}

/* It has no address and no name of a host, so that it can be published. */
static void describe(struct rdma_cm_id *id, const struct ibv_device_attr *card,
		     const union address *address)
{
	FILE *text = fmemopen(test_device.description, sizeof(test_device.description), "w");
	const char *separator = "";
	struct utsname system;
	struct rlimit memlock;

	REQUIRE(text && !uname(&system) && !getrlimit(RLIMIT_MEMLOCK, &memlock));
	fprintf(text, "library: %s, on Linux %s %s, memlock ", netdirect_version(), system.release,
		system.machine);
	if (memlock.rlim_cur == RLIM_INFINITY)
		fputs("unlimited\n", text);
	else
		fprintf(text, "%lu KiB\n", memlock.rlim_cur >> 10);
	fprintf(text, "device:  %s, vendor 0x%04x, part %u, firmware %s\n",
		ibv_get_device_name(id->verbs->device), card->vendor_id, card->vendor_part_id,
		*card->fw_ver ? card->fw_ver : "unknown");
	if (getenv("CARD_PROFILE"))
		fprintf(text, "         a SIMULATION of %s\n", getenv("CARD_PROFILE"));
	if (NdStartup() == ND_SUCCESS) {
		netdirect_visit_ports(describe_port, (void *[]){ id, text });
		describe_adapter(text, address);
	}
	fputs("lacks:   ", text);
	for (int i = 0; i < COUNT_OF(feature_names); i++) {
		if (!test_has(feature_names[i].need)) {
			fprintf(text, "%s%s", separator, feature_names[i].name);
			separator = ", ";
		}
	}
	fputs(*separator ? "\n" : "nothing\n", text);
	fclose(text);
}

static enum transport_kind kind_of(const struct ibv_device *device, uint32_t vendor_id)
{
	if (device->transport_type != IBV_TRANSPORT_IWARP)
		return vendor_id == 0xffffff ? KIND_RXE : KIND_ROCE_CARD;
	if (vendor_id == 0x626d74)
		return KIND_SIW;
	return vendor_id == 0x8086 ? KIND_IRDMA_IWARP : KIND_IWARP_CARD;
}

static bool examine(void)
{
	union address address = suite_address(AF_INET, false);
	struct ibv_device_attr card;
	struct rdma_cm_id *id;

	if (rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP) || rdma_bind_addr(id, &address.any) ||
	    !id->verbs || ibv_query_device(id->verbs, &card))
		return false;
	test_device.kind = kind_of(id->verbs->device, card.vendor_id);
	transport_select(test_device.kind);
	test_device.features = try_features(id, &card);
	describe(id, &card, &address);
	return true;
}

/* A child does the asking, since each test has to start with no device open. */
bool test_device_find(void)
{
	struct test_device *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status = 1;

	REQUIRE(shared != MAP_FAILED);

	const pid_t child = fork();
	if (!child) {
		const bool is_found = examine();

		*shared = test_device;
		_exit(!is_found);
	}
	waitpid(child, &status, 0);
	test_device = *shared;
	transport_select(test_device.kind);
	munmap(shared, sizeof(*shared));
	if (status)
		fputs("ND_TEST_ADDRESS must be an IPv4 address of an RDMA device; ndcheck lists them\n",
		      stderr);
	return !status;
}
