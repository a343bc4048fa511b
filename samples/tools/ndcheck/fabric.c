/* What the operator of a fabric sets on a port: its MTU, GID type and traffic class. */
#include "check.h"

#define LARGEST_MTU 4096
#define MAX_DSCP 63

void add_fabric_settings(json_t *entry, const struct netdirect_port *port)
{
	if (!*port->protocol)
		return;
	json_object_update_new(entry, json_pack("{s:s, s:b, s:i, s:s, s:i, s:i}", "protocol",
						port->protocol, "software", port->is_software,
						"mtu", (int)port->mtu, "gid_type", port->gid_type,
						"traffic_class", (int)port->traffic_class, "dscp",
						(int)(port->traffic_class >> 2)));
}

static void warn_of(const json_t *entry, const char *what, const char *fix)
{
	add_problem(false,
		    plain_text("RDMA device %s port %d %s", text_of(entry, "device"),
			       number_of(entry, "port"), what),
		    fix);
}

static void warn_of_card(const json_t *entry)
{
	const bool is_roce = !strcmp(text_of(entry, "protocol"), "RoCE");

	if (number_of(entry, "mtu") < LARGEST_MTU && *text_of(entry, "gid_type"))
		warn_of(entry, "has an MTU below 4096, which costs bandwidth",
			is_roce ? "give its interface, the switches and all peers an MTU of 4200 or more"
				: "raise the partition's MTU in the subnet manager");
	if (is_roce && !number_of(entry, "dscp"))
		warn_of(entry,
			"sends with DSCP 0, which misses the lossless priority of a network with PFC",
			"set ND_TRAFFIC_CLASS as the switches expect it, such as dscp=26");
	if (!strcmp(text_of(entry, "gid_type"), "RoCE v1"))
		warn_of(entry, "speaks RoCE v1, which no router passes and no v2 peer answers",
			"write \"RoCE v2\" to its default_roce_mode in /sys/kernel/config/rdma_cm");
}

void show_fabric_settings(const json_t *entry)
{
	const char *gid_type = text_of(entry, "gid_type");
	const int class = number_of(entry, "traffic_class");

	if (!*text_of(entry, "protocol"))
		return;
	report_line("    %s, MTU %d, GID type %s, traffic class %d (DSCP %d)",
		    text_of(entry, "protocol"), number_of(entry, "mtu"),
		    *gid_type ? gid_type : "none", class, number_of(entry, "dscp"));
	/* The standard code points that give so low a byte are all multiples of 8. */
	if (class <= MAX_DSCP && class % 8)
		warn_of(entry,
			"has a traffic class that looks like a DSCP, which is a quarter of it",
			"if a DSCP was meant, write it as in ND_TRAFFIC_CLASS=dscp=26");
	if (json_is_false(json_object_get(entry, "software")))
		warn_of_card(entry);
}
