/* The host's addresses and RDMA ports. */
#include "check.h"

#include <endian.h>
#include <errno.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <stdlib.h>
#include <unistd.h>

static json_t *id_text(uint64_t id)
{
	return plain_text("0x%08" PRIx64, id);
}

/* NULL if the device cannot be asked. */
static json_t *missing_features(uint64_t id)
{
	WV_DEVICE_ATTRIBUTES device;
	IWVProvider *provider;

	if (WvGetObject(&IID_IWVProvider, (void **)&provider) != WV_SUCCESS)
		return NULL;

	const HRESULT status = IWVProvider_QueryDevice(provider, htobe64(id), &device);
	IWVProvider_Release(provider);
	if (status != WV_SUCCESS)
		return NULL;

	const char *const lacking[] = {
		device.AtomicCapability == WvAtomicNone ? "atomics" : NULL,
		device.DeviceType == WvDeviceIwarp ? "immediate data" : NULL,
		!device.MaxSrqWr ? "shared receive queues" : NULL,
		!device.MaxAh ? "datagrams" : NULL,
		!device.MaxMulticast ? "multicast" : NULL,
	};
	json_t *list = json_array();

	for (size_t i = 0; i < sizeof(lacking) / sizeof(*lacking); i++)
		json_array_append_new(list, json_string(lacking[i]));
	return list;
}

static void add_port(const struct netdirect_port *port, void *ports)
{
	json_t *entry = json_pack(
		"{s:o, s:i, s:o, s:o, s:o, s:o, s:b, s:o, s:o?, s:s?, s:s?}", "device",
		plain_text("%s", port->device), "port", (int)port->number, "state",
		plain_text("%s", port->state), "link_layer", plain_text("%s", port->link_layer),
		"rate", plain_text("%s", port->rate), "interface",
		plain_text("%s", port->interface_name), "accessible", port->is_accessible,
		"adapter_id", id_text(port->adapter_id), "missing",
		missing_features(port->adapter_id), "problem", port->problem, "fix", port->fix);

	add_fabric_settings(entry, port);
	json_array_append_new(ports, entry);
}

json_t *survey_ports(void)
{
	json_t *ports = json_array();

	netdirect_visit_ports(add_port, ports);
	return ports;
}

static const json_t *find_entry(const json_t *list, const char *key, const char *value)
{
	const json_t *entry;
	size_t index;

	json_array_foreach(list, index, entry) {
		if (!strcmp(text_of(entry, key), value))
			return entry;
	}
	return NULL;
}

static void show_missing(const json_t *features)
{
	const json_t *feature;
	size_t index;

	json_array_foreach(features, index, feature)
		report_line("    lacks %s", json_string_value(feature));
}

static bool has_sysfs(void)
{
	return !access("/sys/class/net", F_OK);
}

static const char *explain_no_ports(const json_t *addresses)
{
	if (find_entry(addresses, "transport", "verbs"))
		return ": /sys does not show them, but verbs serves the addresses above";
	return has_sysfs() ? ": none, so all runs in software"
			   : ": none that can be used, so all runs in software";
}

void show_ports(json_t *ports, const json_t *addresses)
{
	const bool has_usable = find_entry(ports, "problem", "");
	const json_t *port;
	size_t index;

	report_line("\nRDMA ports%s", json_array_size(ports) ? "" : explain_no_ports(addresses));
	if (!has_sysfs())
		add_problem(
			false,
			plain_text("/sys is not mounted, so an RDMA device that lacks its device "
				   "file or provider library is not seen"),
			"mount sysfs on /sys; read-only will do");
	json_array_foreach(ports, index, port) {
		const int number = (int)json_integer_value(json_object_get(port, "port"));
		const char *interface = text_of(port, "interface");
		const char *rate = text_of(port, "rate");

		report_line("  %s port %d: %s, %s%s%s%s%s", text_of(port, "device"), number,
			    text_of(port, "state"), text_of(port, "link_layer"), *rate ? ", " : "",
			    rate, *interface ? ", on " : "", interface);
		show_fabric_settings(port);
		show_missing(json_object_get(port, "missing"));
		/* A spare port beside one that works is nobody's mistake. */
		if (*text_of(port, "problem"))
			add_problem(!has_usable ||
					    json_is_false(json_object_get(port, "accessible")),
				    plain_text("RDMA device %s port %d is not used: %s",
					       text_of(port, "device"), number,
					       text_of(port, "problem")),
				    text_of(port, "fix"));
	}
	report_field("ports", json_incref(ports));
}

static json_t *find_reason(const json_t *entry, const struct ifaddrs *interface,
			   const json_t *ports)
{
	const json_t *own = find_entry(ports, "adapter_id", text_of(entry, "adapter_id"));
	const json_t *near =
		*interface->ifa_name ? find_entry(ports, "interface", interface->ifa_name) : NULL;

	if (own)
		return plain_text("an address of RDMA device %s", text_of(own, "device"));
	if (!strcmp(text_of(entry, "transport"), "verbs"))
		return plain_text("an address of an RDMA device");
	if (interface->ifa_flags & IFF_LOOPBACK)
		return plain_text("no RDMA device serves loopback");
	if (!near)
		return plain_text("no RDMA device has this address");
	return plain_text("RDMA device %s is not used: %s", text_of(near, "device"),
			  *text_of(near, "problem") ? text_of(near, "problem")
						    : "ND_TRANSPORT does not put verbs first");
}

static bool is_listed(const SOCKET_ADDRESS_LIST *list, const char *text)
{
	bool is_found = false;

	for (int i = 0; !is_found && i < list->iAddressCount; i++) {
		const union address entry = address_at(list, i);

		is_found = !strcmp(address_format(&entry).text, text);
	}
	return is_found;
}

static json_t *describe_address(const struct ifaddrs *interface, const json_t *ports)
{
	union address address = { 0 };
	ND2_ADAPTER_INFO info = { .InfoVersion = ND_VERSION_2 };
	IND2Adapter *adapter;
	char logged[512];

	memcpy(&address, interface->ifa_addr,
	       interface->ifa_addr->sa_family == AF_INET ? sizeof(address.v4) : sizeof(address.v6));

	json_t *entry =
		json_pack("{s:o, s:o}", "address", plain_text("%s", address_format(&address).text),
			  "interface", plain_text("%s", interface->ifa_name));
	const HRESULT status =
		NdOpenAdapter(&IID_IND2Adapter, &address.any, sizeof(address), (void **)&adapter);

	if (status != ND_SUCCESS) {
		netdirect_last_logged_error(logged, sizeof(logged));
		json_object_set_new(
			entry, "why",
			plain_text("%s", *logged ? logged : netdirect_status_meaning(status)));
		json_object_set_new(entry, "transport", json_string("none"));
		if (status != ND_INVALID_ADDRESS)
			add_problem(
				true,
				plain_text("the adapter of %s does not open: %s",
					   text_of(entry, "address"), text_of(entry, "why")),
				"raise the limit that is named, or look at the kernel's log with dmesg");
		return entry;
	}
	IND2Adapter_Query(adapter, &info, &(ULONG){ sizeof(info) });
	json_object_set_new(entry, "transport",
			    json_string(netdirect_adapter_transport((IUnknown *)adapter)));
	json_object_set_new(entry, "adapter_id", id_text(info.AdapterId));
	json_object_set_new(entry, "why", find_reason(entry, interface, ports));
	IND2Adapter_Release(adapter);
	return entry;
}

static void show_address(json_t *addresses, const struct ifaddrs *interface, const json_t *ports,
			 const SOCKET_ADDRESS_LIST *listed)
{
	json_t *entry = describe_address(interface, ports);
	const bool is_in_list = is_listed(listed, text_of(entry, "address"));

	json_object_set_new(entry, "listed", json_boolean(is_in_list));
	report_line("  %-32s %-8s %-10s %-8s %s", text_of(entry, "address"),
		    text_of(entry, "interface"), is_in_list ? "listed" : "not listed",
		    text_of(entry, "transport"), text_of(entry, "why"));
	json_array_append_new(addresses, entry);
}

static bool is_loopback(const union address *address)
{
	return address->any.sa_family == AF_INET
		       ? ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
		       : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

/* The library can list its addresses without netlink, but does not name their interfaces. */
static void show_served_addresses(json_t *addresses, const json_t *ports,
				  const SOCKET_ADDRESS_LIST *listed)
{
	SOCKET_ADDRESS_LIST *list =
		address_list(NETDIRECT_QUERY_ALL_ADDRESSES | ND_QUERY_EXCLUDE_NDv1_ADDRESSES);

	add_problem(false,
		    plain_text("netlink is forbidden, so this report names no interfaces, and "
			       "lists only the addresses that have an adapter"),
		    "allow AF_NETLINK, as in systemd's RestrictAddressFamilies");
	for (int i = 0; i < list->iAddressCount; i++) {
		union address address = address_at(list, i);
		const struct ifaddrs interface = {
			.ifa_name = (char[]){ "" },
			.ifa_flags = is_loopback(&address) ? IFF_LOOPBACK : 0,
			.ifa_addr = &address.any,
		};

		show_address(addresses, &interface, ports, listed);
	}
	free(list);
}

json_t *show_addresses(const json_t *ports)
{
	json_t *addresses = json_array();
	struct ifaddrs *interfaces = NULL;
	const int error = getifaddrs(&interfaces) ? errno : 0;

	if (error == ENOMEM || error == ENOBUFS || error == EMFILE || error == ENFILE)
		tool_fail(ND_INSUFFICIENT_RESOURCES, "cannot list the addresses");

	SOCKET_ADDRESS_LIST *listed = address_list(ND_QUERY_EXCLUDE_NDv1_ADDRESSES);
	report_line("Addresses");
	if (error)
		show_served_addresses(addresses, ports, listed);
	for (const struct ifaddrs *it = interfaces; it; it = it->ifa_next) {
		if (it->ifa_addr && (it->ifa_flags & IFF_UP) &&
		    (it->ifa_addr->sa_family == AF_INET || it->ifa_addr->sa_family == AF_INET6))
			show_address(addresses, it, ports, listed);
	}
	freeifaddrs(interfaces);
	free(listed);
	report_field("addresses", json_incref(addresses));
	return addresses;
}
