/* Devices: which one serves an address, opening it, and losing it. */
#ifndef WV_CORE_OBJECTS_DEVICE_H
#define WV_CORE_OBJECTS_DEVICE_H

#include "wv/core/common/address.h"
#include "wv/core/common/refcount.h"

#include <stdatomic.h>
#include <sys/queue.h>

/* This depth is odd, because the ndping protocol loses credits with an even one. */
#define WV_MAX_QUEUE_DEPTH 16383
#define WV_MAX_CQ_DEPTH 262144
#define WV_MAX_SRQ_DEPTH 65535
#define WV_MAX_SGES 16
#define WV_MAX_INLINE 512
#define WV_MAX_DEVICES 256
#define WV_MAX_REGION_SIZE ((size_t)1 << 46)

struct wv_queue_limits {
	uint32_t send_depth;
	uint32_t receive_depth;
	uint32_t cq_depth;
	uint32_t srq_depth; /* 0 if the device has no shared queues */
	uint32_t inline_size;
};

struct wv_limits {
	uint16_t vendor_id;
	uint16_t part_id;
	size_t region_size;
	uint32_t transfer_size;
	/*
	 * Programs are told the `advertised` limits, which can all be used at once (OB-18). A card
	 * may grant up to the `grantable` ones.
	 */
	struct wv_queue_limits advertised;
	struct wv_queue_limits grantable;
	uint32_t sges;
	uint32_t read_sges;
	uint32_t inline_threshold;
	uint32_t large_threshold;
	uint32_t inbound_reads;	 /* IRD */
	uint32_t outbound_reads; /* ORD */
	uint8_t ports;
	bool has_atomics;
	bool has_immediates;
	bool has_remote_invalidation;
	bool has_datagrams;
	bool has_uc;
	bool allows_manual_connect; /* the program can move a QP to RTR and RTS itself */
	bool resets_qps;
	bool resizes_cqs;
};

/* The process has one of these for each open device, which all adapters on that device share. */
struct wv_device {
	const struct wv_transport *transport;
	uint64_t id;
	char name[64]; /* the kernel's, for an RDMA device */
	struct wv_limits limits;
	atomic_bool removed;

	wv_refcount refs; /* the first get and the last put are under the lifecycle lock */

	/* The lifecycle lock covers these two. */
	uint32_t fork_depth;
	LIST_ENTRY(wv_device) entry;

	/* The control lock covers these lists. */
	LIST_HEAD(, wv_monitor) monitors;
	LIST_HEAD(, wv_cq) cqs;
	LIST_HEAD(, wv_srq) srqs;
	LIST_HEAD(, wv_qp) qps;
};

/* A location names the device, and the device's port, that serve a local address. */
struct wv_location {
	const struct wv_transport *transport;
	uint64_t id;
	uint16_t pkey; /* in network order */
	uint8_t port;
};

/* A set has a reference to each of its devices. */
struct wv_device_set {
	struct wv_device **devices;
	size_t count;
};

/* Finds the device that serves a local address. With `explain`, a failure logs its reason. */
enum wv_cause wv_device_resolve(const union wv_address *local, bool explain,
				struct wv_location *found);

/* Stores the IDs of all usable devices, also of those with no address, and returns their count. */
size_t wv_device_list(uint64_t ids[WV_MAX_DEVICES]);

/* These narrow a list of addresses, and can be combined. */
enum wv_address_filter {
	WV_ONLY_LISTED = 1 << 0, /* those that programs should use by default (OB-13) */
	WV_ONLY_RDMA = 1 << 1
};

/* Lists the addresses of one device, or of all if it is NULL. The caller frees list->addresses. */
enum wv_cause wv_device_addresses(const struct wv_device *device, uint32_t filters,
				  struct wv_address_list *list);

const char *wv_device_transport_name(const struct wv_device *device);
struct wv_device *wv_device_get(struct wv_device *device);

/* These four take the lifecycle lock. */
enum wv_cause wv_device_open(uint64_t id, struct wv_device **out);
void wv_device_put(struct wv_device *device);

/*
 * Opens the device of a local address, or for a wildcard all devices that have an address of its
 * family.
 */
enum wv_cause wv_device_set_open(const union wv_address *local, bool for_datagrams,
				 struct wv_device_set *set);
void wv_device_set_close(struct wv_device_set *set);

/* The rest need the control lock. */

/* Finds the device for an address that is known to be local. Returns NULL, or why there is none. */
const char *wv_device_locate(const union wv_address *local, struct wv_location *found);

/*
 * Succeeds if the device serves the address, and then gives the address its interface's scope ID.
 */
enum wv_cause wv_device_find_address(const struct wv_device *device, union wv_address *address);

/* Replaces the wildcard in `source` with the device's best address for reaching `peer`. */
enum wv_cause wv_device_pick_source(const struct wv_device *device, const union wv_address *peer,
				    union wv_address *source);

/* Connection management hears of each device's removal through this handler. */
typedef void wv_removal_fn(const struct wv_device *device);
void wv_device_set_removal_handler(wv_removal_fn *handler);

/* A transport calls this to end everything that is pending on a removed device (OB-10, CM-31). */
void wv_device_report_removal(struct wv_device *device);

static inline bool wv_device_is_removed(const struct wv_device *device)
{
	return atomic_load_explicit(&device->removed, memory_order_relaxed);
}

#endif
