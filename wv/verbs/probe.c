/*
 * Lists the ports of the host's RDMA devices, and says why any of them cannot be used. This reads
 * sysfs, because libibverbs and librdmacm do not show a device that they cannot use. Where sysfs is
 * not mounted, libibverbs still finds the usable devices, through netlink.
 */
#include "wv/verbs/probe.h"

#include "wv/core/common/address.h"
#include "wv/core/common/route.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/lock.h"
#include "wv/verbs/attributes.h"
#include "wv/verbs/discovery.h"
#include "wv/verbs/quirks.h"

#include <errno.h>
#include <glob.h>
#include <infiniband/sa.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "/sys/class/infiniband/"
#define FILES "/dev/infiniband/"
#define SETTINGS "/sys/kernel/config/rdma_cm/"

#define RESOLVE_TIMEOUT_MS 100

struct word {
	char text[64];
};

/* Returns the file's first line, or an empty string if it cannot be read. */
static struct word read_word(const char *folder, const char *name)
{
	struct word word = { "" };
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", folder, name);

	FILE *file = fopen(path, "re");
	if (file && fgets(word.text, sizeof(word.text), file))
		word.text[strcspn(word.text, "\n")] = '\0';
	if (file)
		fclose(file);
	return word;
}

static bool set_problem(struct netdirect_port *port, const char *problem, const char *fix)
{
	port->problem = problem;
	port->fix = fix;
	return false;
}

static bool check_file(struct netdirect_port *port, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), FILES "%s", name);
	if (!access(path, R_OK | W_OK))
		return true;
	if (errno == ENOENT)
		return set_problem(port, "a device file is missing from " FILES,
				   "run modprobe -a ib_uverbs rdma_ucm, or pass " FILES
				   " into the container");
	return set_problem(port, "there is no permission to use the files in " FILES,
			   "install rdma-core, whose udev rules allow it, or run chmod a+rw " FILES
			   "*");
}

static struct word find_device_file(const char *device)
{
	struct word file = { "none" };
	glob_t found;

	if (!glob("/sys/class/infiniband_verbs/uverbs*", 0, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			if (!strcmp(read_word(found.gl_pathv[i], "ibdev").text, device))
				snprintf(file.text, sizeof(file.text), "%s",
					 basename(found.gl_pathv[i]));
		}
		globfree(&found);
	}
	return file;
}

/* Without netlink, libibverbs cannot tell the driver of some devices, such as siw's. */
static bool is_netlink_forbidden(void)
{
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);

	if (fd < 0)
		return errno == EAFNOSUPPORT || errno == EPERM || errno == EACCES;
	close(fd);
	return false;
}

static bool check_provider(struct netdirect_port *port)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	for (size_t i = 0; list && list[i]; i++) {
		if (!strcmp(ibv_get_device_name(list[i]), port->device))
			port->adapter_id = verbs_device_id(list[i]);
	}
	if (list)
		ibv_free_device_list(list);
	if (!port->adapter_id && is_netlink_forbidden())
		return set_problem(
			port,
			"netlink is forbidden, and libibverbs finds no provider library without it",
			"allow AF_NETLINK, as in systemd's RestrictAddressFamilies");
	return port->adapter_id ||
	       set_problem(
		       port, "libibverbs has no provider library for it",
		       "install ibverbs-providers (Debian) or libibverbs (Fedora), or the vendor's package");
}

/* Returns an rdma_cm_id that is bound to an IP address of the device's port, or NULL. */
static struct rdma_cm_id *bind_to_port(const struct netdirect_port *port)
{
	struct wv_address_list list;
	struct rdma_cm_id *id = NULL;

	wv_host_addresses(&list);
	for (size_t i = 0; !id && i < list.count; i++) {
		id = verbs_bind_to_device(&list.addresses[i]);
		if (id && (verbs_device_id(id->verbs->device) != port->adapter_id ||
			   id->port_num != port->number)) {
			rdma_destroy_id(id);
			id = NULL;
		}
	}
	free(list.addresses);
	return id;
}

/* The kernel prefers RoCE v2, unless root has set default_roce_mode in configfs. */
static const char *roce_version(const struct netdirect_port *port, struct ibv_context *context,
				uint32_t gid_count)
{
	struct ibv_gid_entry gid;
	char folder[PATH_MAX / 2];

	snprintf(folder, sizeof(folder), SETTINGS "%s/ports/%u", port->device, port->number);
	if (strstr(read_word(folder, "default_roce_mode").text, "v1"))
		return "RoCE v1";
	for (uint32_t i = 0; i < gid_count; i++) {
		if (!ibv_query_gid_ex(context, port->number, i, &gid, 0) &&
		    gid.gid_type == IBV_GID_TYPE_ROCE_V2)
			return "RoCE v2";
	}
	return "RoCE v1";
}

/*
 * A resolved route carries the traffic class that root has set for the port. A route to the port's
 * own address resolves without sending a packet.
 */
static uint32_t default_roce_class(struct rdma_cm_id *id)
{
	struct sockaddr_storage self = id->route.addr.src_storage;

	if (rdma_resolve_addr(id, NULL, (struct sockaddr *)&self, RESOLVE_TIMEOUT_MS) ||
	    rdma_resolve_route(id, RESOLVE_TIMEOUT_MS) || !id->route.num_paths)
		return 0;
	return id->route.path_rec->traffic_class;
}

static void describe_connections(struct netdirect_port *port, struct rdma_cm_id *id)
{
	const bool is_iwarp = id->verbs->device->transport_type == IBV_TRANSPORT_IWARP;
	struct ibv_device_attr card;
	struct ibv_port_attr attributes;

	if (ibv_query_device(id->verbs, &card) ||
	    ibv_query_port(id->verbs, id->port_num, &attributes))
		return;
	port->is_software = verbs_quirks_of(card.vendor_id, is_iwarp).is_software;
	port->mtu = verbs_mtu_bytes(attributes.active_mtu);
	if (is_iwarp) {
		port->protocol = "iWARP";
	} else if (attributes.link_layer == IBV_LINK_LAYER_INFINIBAND) {
		port->protocol = "InfiniBand";
		port->gid_type = "IB";
	} else {
		port->protocol = "RoCE";
		port->gid_type = roce_version(port, id->verbs, (uint32_t)attributes.gid_tbl_len);
		if (!wv_settings.has_traffic_class)
			port->traffic_class = default_roce_class(id);
	}
	if (wv_settings.has_traffic_class)
		port->traffic_class = wv_settings.traffic_class;
}

static void check_address(struct netdirect_port *port)
{
	struct rdma_cm_id *id = bind_to_port(port);

	if (!id) {
		set_problem(
			port, "the port has no IP address",
			"run ip address add ADDRESS dev INTERFACE; on InfiniBand, modprobe ib_ipoib first");
		return;
	}
	if (verbs_makes_rc_qps(id->verbs)) {
		describe_connections(port, id);
	} else {
		port->is_accessible = false;
		port->adapter_id = 0;
		set_problem(
			port, "it cannot make an RC queue pair",
			"update its driver, firmware and provider library, or set ND_TRANSPORT=shm,tcp");
	}
	rdma_destroy_id(id);
}

static void find_problem(struct netdirect_port *port, const char *device_file)
{
	port->protocol = "";
	port->gid_type = "";
	if (!check_file(port, device_file) || !check_file(port, "rdma_cm") || !check_provider(port))
		return;
	port->is_accessible = true;
	if (!strcmp(port->state, "INIT"))
		set_problem(port, "no subnet manager has set the port up",
			    "start one, such as opensm");
	else if (strncmp(port->state, "ACTIVE", strlen("ACTIVE")) != 0)
		set_problem(port, "the port is down",
			    "check the cable, and run ip link set INTERFACE up");
	else
		check_address(port);
}

static void visit_port(const char *folder, netdirect_port_visitor *visit, void *context)
{
	const char *name = folder + strlen(DEVICES);
	const struct word state = read_word(folder, "state");
	const struct word link_layer = read_word(folder, "link_layer");
	const struct word rate = read_word(folder, "rate");
	const struct word interface = read_word(folder, "gid_attrs/ndevs/0");
	struct word device;

	snprintf(device.text, sizeof(device.text), "%.*s", (int)strcspn(name, "/"), name);

	struct netdirect_port port = {
		.device = device.text,
		.number = (uint32_t)strtoul(basename(folder), NULL, 10),
		/* The file reads like "4: ACTIVE". */
		.state = state.text + strspn(state.text, "0123456789: "),
		.link_layer = link_layer.text,
		.rate = rate.text,
		.interface_name = interface.text,
	};
	/* find_problem opens descriptors, and the control lock keeps a fork from catching them. */
	wv_control_lock();
	find_problem(&port, find_device_file(device.text).text);
	wv_control_unlock();
	visit(&port, context);
}

/* This holds a copy of what libibverbs says of one port, so that the visitor runs under no lock. */
struct found_port {
	struct netdirect_port port;
	struct word device;
	char interface[IF_NAMESIZE];
};

static void describe_port(struct ibv_context *context, struct found_port *found)
{
	/* These are sysfs's names for the states, which differ from those of ibv_port_state_str. */
	static const char *const states[] = { "NOP",   "DOWN",	 "INIT",
					      "ARMED", "ACTIVE", "ACTIVE_DEFER" };
	struct ibv_port_attr attributes;
	struct ibv_gid_entry gid;

	if (ibv_query_port(context, (uint8_t)found->port.number, &attributes))
		return;
	if ((size_t)attributes.state < ARRAY_SIZE(states))
		found->port.state = states[attributes.state];
	found->port.link_layer =
		attributes.link_layer == IBV_LINK_LAYER_ETHERNET ? "Ethernet" : "InfiniBand";
	if (!ibv_query_gid_ex(context, found->port.number, 0, &gid, 0))
		if_indextoname(gid.ndev_ifindex, found->interface);
}

/*
 * Describes one port in `found`, and returns whether the device has another. A device that cannot
 * be opened is taken to have only port 1.
 */
static bool ask_libibverbs(struct ibv_device *device, uint32_t number, struct found_port *found)
{
	struct ibv_device_attr attributes = { 0 };

	*found = (struct found_port){ .port = { .device = found->device.text,
						.number = number,
						.state = "",
						.link_layer = "",
						.rate = "",
						.interface_name = found->interface } };
	snprintf(found->device.text, sizeof(found->device.text), "%s", ibv_get_device_name(device));

	wv_control_lock();
	struct ibv_context *context = ibv_open_device(device);
	if (context) {
		ibv_query_device(context, &attributes);
		describe_port(context, found);
		ibv_close_device(context);
	}
	find_problem(&found->port, device->dev_name);
	wv_control_unlock();
	return number < attributes.phys_port_cnt;
}

static void probe_without_sysfs(netdirect_port_visitor *visit, void *context)
{
	wv_control_lock();
	struct ibv_device **list = ibv_get_device_list(NULL);
	wv_control_unlock();

	for (size_t i = 0; list && list[i]; i++) {
		bool has_more = true;

		for (uint32_t number = 1; has_more; number++) {
			struct found_port found;

			has_more = ask_libibverbs(list[i], number, &found);
			visit(&found.port, context);
		}
	}
	if (list)
		ibv_free_device_list(list);
}

void verbs_probe_ports(netdirect_port_visitor *visit, void *context)
{
	assert_no_lock_held();
	glob_t ports;

	if (access("/sys/class/net", F_OK)) {
		probe_without_sysfs(visit, context);
		return;
	}
	if (glob(DEVICES "*/ports/*", 0, NULL, &ports))
		return;
	for (size_t i = 0; i < ports.gl_pathc; i++)
		visit_port(ports.gl_pathv[i], visit, context);
	globfree(&ports);
}
