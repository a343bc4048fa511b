/* Lists the RDMA devices, gives each an ID, and finds the one that serves a local address. */
#include "wv/verbs/discovery.h"

#include "compat/util/log.h"
#include "wv/core/loop/lock.h"
#include "wv/core/objects/device.h"
#include "wv/verbs/limits.h"
#include "wv/verbs/symbol_clash.h"

#include <endian.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* In an EUI-64, these bits mark a locally administered value and a group address. */
#define LOCAL_GUID_BIT (UINT64_C(1) << 57)
#define GROUP_GUID_BIT (UINT64_C(1) << 56)

/* A device is remembered, so that its ID outlasts the arrival of another with the same GUID. */
struct known_device {
	char name[IBV_SYSFS_NAME_MAX];
	int index;
	uint64_t guid;
	uint64_t id;
	enum {
		RC_UNTRIED,
		RC_WORKS,
		RC_REFUSED
	} rc;
};

/* The control lock covers this table. When it is full, the oldest entry is replaced. */
static struct known_device known[WV_MAX_DEVICES];
static size_t known_count;

static uint64_t guid_of(struct ibv_device *device)
{
	return be64toh(ibv_get_device_guid(device));
}

static bool has_own_guid(struct ibv_device *device)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	bool is_own = guid_of(device);

	for (size_t i = 0; list && list[i]; i++)
		is_own &= list[i] == device || guid_of(list[i]) != guid_of(device);
	if (list)
		ibv_free_device_list(list);
	return is_own;
}

/*
 * Makes an ID for a device whose GUID is shared or 0, as a virtual function's is until somebody
 * sets it. All processes agree on the hash of the device's name.
 */
static uint64_t id_from_name(const char *name)
{
	uint64_t hash = FNV_BASIS;

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * FNV_PRIME;
	return (hash | LOCAL_GUID_BIT) & ~GROUP_GUID_BIT;
}

static struct known_device *find_or_add_device(struct ibv_device *device)
{
	const char *name = ibv_get_device_name(device);
	const int index = ibv_get_device_index(device);
	struct known_device *entry;

	assert_control_held();
	for (entry = known; entry < known + MIN(known_count, ARRAY_SIZE(known)); entry++) {
		if (entry->index == index && entry->guid == guid_of(device) &&
		    !strcmp(entry->name, name))
			return entry;
	}
	entry = &known[known_count++ % ARRAY_SIZE(known)];
	*entry = (struct known_device){ .index = index, .guid = guid_of(device) };
	snprintf(entry->name, sizeof(entry->name), "%s", name);
	entry->id = has_own_guid(device) ? entry->guid : id_from_name(name);
	return entry;
}

uint64_t verbs_device_id(struct ibv_device *device)
{
	return find_or_add_device(device)->id;
}

/*
 * A trial that runs out of memory or descriptors leaves the device untried and usable. Opening the
 * device then reports what is lacking.
 */
bool verbs_makes_rc_qps(struct ibv_context *context)
{
	struct known_device *entry = find_or_add_device(context->device);
	const int error = entry->rc == RC_UNTRIED ? verbs_try_rc(context) : EAGAIN;

	if (!error)
		entry->rc = RC_WORKS;
	if (verbs_is_unsupported(error)) {
		entry->rc = RC_REFUSED;
		log_warn("RDMA device %s is passed over, since it cannot make an RC queue pair: %s",
			 entry->name, strerror(error));
	}
	return entry->rc != RC_REFUSED;
}

struct ibv_context *verbs_open_context(uint64_t id)
{
	struct ibv_device **list = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	size_t i = 0;

	assert_control_held();
	while (list && list[i] && verbs_device_id(list[i]) != id)
		i++;
	errno = ENODEV;
	if (list && list[i])
		context = ibv_open_device(list[i]);

	const int error = errno;
	if (list)
		ibv_free_device_list(list);
	errno = error;
	return context;
}

bool verbs_is_usable(uint64_t id)
{
	for (size_t i = 0; i < MIN(known_count, ARRAY_SIZE(known)); i++) {
		if (known[i].id == id && known[i].rc == RC_WORKS)
			return true;
	}

	struct ibv_context *context = verbs_open_context(id);
	const bool is_usable = !context || verbs_makes_rc_qps(context);

	if (context)
		ibv_close_device(context);
	return is_usable;
}

size_t verbs_list_devices(uint64_t *ids, size_t capacity)
{
	struct ibv_device **list = verbs_resolve_clashes() ? NULL : ibv_get_device_list(NULL);
	size_t count = 0;

	if (!list)
		return 0;
	for (; list[count] && count < capacity; count++)
		ids[count] = verbs_device_id(list[count]);
	ibv_free_device_list(list);
	return count;
}

bool verbs_is_infiniband(struct ibv_context *context, uint8_t port)
{
	struct ibv_port_attr attributes;

	return !ibv_query_port(context, port, &attributes) &&
	       attributes.link_layer == IBV_LINK_LAYER_INFINIBAND;
}

/* Returns the id's P_Key as the port's table has it, so that FindPkey finds it (WV-5). */
static uint16_t pkey_of(const struct rdma_cm_id *id)
{
	const uint16_t pkey = id->route.addr.addr.ibaddr.pkey;

	/* Ethernet has no partitions, and there the id's P_Key is part of the broadcast address. */
	if (!verbs_is_infiniband(id->verbs, id->port_num))
		return UINT16_MAX;
	/* IPoIB always sets the bit of full membership, even if the port is a limited member. */
	return ibv_get_pkey_index(id->verbs, id->port_num, pkey) >= 0 ? pkey
								      : pkey & htons(INT16_MAX);
}

struct rdma_cm_id *verbs_bind_to_device(const union wv_address *local)
{
	union wv_address address = *local;
	struct rdma_cm_id *id;

	/* The kernel binds a loopback address to no device, and cannot route from it. */
	if (wv_address_is_loopback(local) || rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP))
		return NULL;
	wv_address_set_port(&address, 0);
	if (!rdma_bind_addr(id, &address.any) && id->verbs)
		return id;
	rdma_destroy_id(id);
	return NULL;
}

const char *verbs_locate(const union wv_address *local, struct wv_location *location)
{
	if (wv_address_is_loopback(local))
		return "no RDMA device serves loopback addresses";

	const char *clash = verbs_resolve_clashes();
	if (clash)
		return clash;

	struct rdma_cm_id *id = verbs_bind_to_device(local);
	if (!id)
		return "no RDMA device has this address";

	const bool is_usable = verbs_makes_rc_qps(id->verbs);
	location->id = verbs_device_id(id->verbs->device);
	location->pkey = pkey_of(id);
	location->port = id->port_num;
	rdma_destroy_id(id);
	return is_usable ? NULL : "its RDMA device cannot make an RC queue pair";
}
