/*
 * The host's RDMA ports, and what keeps each from use. This reads sysfs, because libibverbs and
 * librdmacm do not show a device that they cannot use.
 */
#include "wv/verbs/verbs.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "/sys/class/infiniband/"
#define FILES "/dev/infiniband/"

struct word {
	char text[64];
};

/* The file's first line, or nothing. */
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

static bool blame(struct netdirect_port *port, const char *problem, const char *fix)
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
		return blame(port, "a device file is missing from " FILES,
			     "run modprobe -a ib_uverbs rdma_ucm, or pass " FILES
			     " into the container");
	return blame(port, "there is no permission to use the files in " FILES,
		     "install rdma-core, whose udev rules allow it, or run chmod a+rw " FILES "*");
}

static bool check_files(struct netdirect_port *port)
{
	struct word file = { "none" };
	glob_t found;

	if (!glob("/sys/class/infiniband_verbs/uverbs*", 0, NULL, &found)) {
		for (size_t i = 0; i < found.gl_pathc; i++) {
			if (!strcmp(read_word(found.gl_pathv[i], "ibdev").text, port->device))
				snprintf(file.text, sizeof(file.text), "%s",
					 basename(found.gl_pathv[i]));
		}
		globfree(&found);
	}
	return check_file(port, file.text) && check_file(port, "rdma_cm");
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
	return port->adapter_id ||
	       blame(port, "libibverbs has no provider library for it",
		     "install ibverbs-providers (Debian) or libibverbs (Fedora), or the vendor's package");
}

static bool has_address(const struct netdirect_port *port)
{
	struct wv_address_list list;
	bool has = false;

	wv_host_addresses(&list);
	for (size_t i = 0; !has && i < list.count; i++) {
		struct wv_location found;

		has = !wv_verbs_transport.locate(&list.addresses[i], &found) &&
		      found.id == port->adapter_id && found.port == port->number;
	}
	free(list.addresses);
	return has;
}

static void find_problem(struct netdirect_port *port)
{
	if (!check_files(port) || !check_provider(port))
		return;
	port->is_accessible = true;
	if (!strcmp(port->state, "INIT"))
		blame(port, "no subnet manager has set the port up", "start one, such as opensm");
	else if (strncmp(port->state, "ACTIVE", strlen("ACTIVE")) != 0)
		blame(port, "the port is down",
		      "check the cable, and run ip link set INTERFACE up");
	else if (!has_address(port))
		blame(port, "the port has no IP address",
		      "run ip address add ADDRESS dev INTERFACE; on InfiniBand, modprobe ib_ipoib first");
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
		/* It reads "4: ACTIVE". */
		.state = state.text + strspn(state.text, "0123456789: "),
		.link_layer = link_layer.text,
		.rate = rate.text,
		.interface_name = interface.text,
	};
	/* It opens descriptors, which a fork must not catch. */
	wv_control_lock();
	find_problem(&port);
	wv_control_unlock();
	visit(&port, context);
}

void verbs_survey(netdirect_port_visitor *visit, void *context)
{
	glob_t ports;

	if (glob(DEVICES "*/ports/*", 0, NULL, &ports))
		return;
	for (size_t i = 0; i < ports.gl_pathc; i++)
		visit_port(ports.gl_pathv[i], visit, context);
	globfree(&ports);
}
