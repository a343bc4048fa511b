/* Opens Multipath TCP sockets, and reads the state of their paths from the kernel. */
#include "wv/soft/tcp/multipath.h"

#include "compat/util/log.h"
#include "wv/core/common/settings.h"
#include "wv/core/loop/progress.h"
#include "wv/soft/common/settings.h"
#include "wv/soft/tcp/states.h"

#include <errno.h>
#include <isa-l/crc64.h>
#include <linux/tcp.h>
#include <string.h>

/* These are part of the kernel's ABI, but headers older than Linux 5.16 lack them. */
#define PROTOCOL_MPTCP 262
#define LEVEL_MPTCP 284
#define OPTION_PATH_STATES 2	/* MPTCP_TCPINFO */
#define OPTION_PATH_ADDRESSES 3 /* MPTCP_SUBFLOW_ADDRS */

/* This is struct mptcp_subflow_data, which comes before a list with one entry for each path. */
struct list_header {
	uint32_t header_size;
	uint32_t count;
	uint32_t kernel_entry_size;
	uint32_t entry_size;
};

/* This leaves room above what `ip mptcp limits` allows, which is 8 paths beside the first. */
#define MAX_PATHS 16U

/* One timeout can be a lost packet, so it takes two in a row for a path to count as lost. */
#define TIMEOUTS_OF_LOST_PATH 2

struct path_states {
	struct list_header header;
	struct tcp_info entries[MAX_PATHS];
};

struct path_addresses {
	struct list_header header;
	struct {
		struct sockaddr_storage local;
		struct sockaddr_storage peer;
	} entries[MAX_PATHS];
};

static atomic_bool has_opened_any;

/*
 * The first kernels with Multipath TCP refuse these options. Without them short messages would be
 * delayed, and an idle connection could not keep to the peer timeout.
 */
static bool takes_needed_options(int socket)
{
	const int one = 1;

	return !setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &one, sizeof(one)) &&
	       !setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &one, sizeof(one));
}

static bool loses_traffic_class(int socket, sa_family_t family)
{
	const int class = wv_settings.traffic_class;

	return family == AF_INET6 && wv_settings.has_traffic_class &&
	       setsockopt(socket, IPPROTO_IPV6, IPV6_TCLASS, &class, sizeof(class));
}

int tcp_multipath_open(const union wv_address *local)
{
	const sa_family_t family = local->any.sa_family;

	assert_control_held();
	if (!soft_settings.multipath)
		return -1;
	/* A link-local address ties all paths to its link, and accept would lose its scope. */
	if (family == AF_INET6 && local->v6.sin6_scope_id) {
		log_warn("using plain TCP, since %s is link-local", wv_address_text(local).text);
		return -1;
	}

	const int fd = wv_fd_adopt(
		socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, PROTOCOL_MPTCP));
	if (fd < 0) {
		log_warn("using plain TCP, since the kernel gives no Multipath TCP socket: %s",
			 errno == ENOPROTOOPT ? "net.mptcp.enabled is 0" : strerror(errno));
		return -1;
	}
	if (!takes_needed_options(fd)) {
		log_warn("using plain TCP, since this kernel's Multipath TCP is too old to time "
			 "its keepalive");
		wv_fd_close(fd);
		return -1;
	}
	if (loses_traffic_class(fd, family))
		log_warn("this kernel's Multipath TCP ignores ND_TRAFFIC_CLASS on IPv6");
	has_opened_any = true;
	return fd;
}

bool tcp_multipath_was_offered(int socket)
{
	int protocol = 0;
	socklen_t size = sizeof(protocol);

	return has_opened_any && !getsockopt(socket, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) &&
	       protocol == PROTOCOL_MPTCP;
}

/* The kernel refuses these lists for a plain connection, also for one that has fallen back. */
static bool list_paths(int socket, int option, struct list_header *list, uint32_t entry_size)
{
	socklen_t size = (socklen_t)sizeof(*list) + MAX_PATHS * entry_size;

	if (!has_opened_any)
		return false;
	memset(list, 0, size);
	list->header_size = sizeof(*list);
	list->entry_size = entry_size;
	if (getsockopt(socket, LEVEL_MPTCP, option, list, &size))
		return false;
	list->count = MIN(list->count, MAX_PATHS);
	return true;
}

/* An older kernel has a shorter tcp_info, and packs the entries, so this spreads them out again. */
static bool list_states(int socket, struct path_states *states)
{
	const uint32_t full_size = sizeof(*states->entries);

	if (!list_paths(socket, OPTION_PATH_STATES, &states->header, full_size))
		return false;

	const size_t size = MIN(states->header.entry_size, full_size);
	for (size_t i = states->header.count; i--;)
		memmove(&states->entries[i], (uint8_t *)states->entries + i * size, size);
	return true;
}

static bool list_addresses(int socket, struct path_addresses *addresses)
{
	return list_paths(socket, OPTION_PATH_ADDRESSES, &addresses->header,
			  sizeof(*addresses->entries));
}

static bool is_open(const struct tcp_info *path)
{
	return path->tcpi_state != STATE_CLOSED && path->tcpi_state != STATE_SYN_SENT;
}

bool tcp_multipath_query(int socket, struct tcp_info *merged)
{
	struct path_states states;

	if (!list_states(socket, &states))
		return false;
	*merged = (struct tcp_info){ .tcpi_state = STATE_CLOSED,
				     .tcpi_last_ack_recv = UINT32_MAX,
				     .tcpi_last_data_recv = UINT32_MAX };
	for (uint32_t i = 0; i < states.header.count; i++) {
		const struct tcp_info *path = &states.entries[i];

		if (!is_open(path))
			continue;
		if (merged->tcpi_state != STATE_ESTABLISHED)
			merged->tcpi_state = path->tcpi_state;
		if (!merged->tcpi_snd_mss || path->tcpi_snd_mss < merged->tcpi_snd_mss)
			merged->tcpi_snd_mss = path->tcpi_snd_mss;
		merged->tcpi_last_ack_recv =
			MIN(merged->tcpi_last_ack_recv, path->tcpi_last_ack_recv);
		merged->tcpi_last_data_recv =
			MIN(merged->tcpi_last_data_recv, path->tcpi_last_data_recv);
		merged->tcpi_segs_in += path->tcpi_segs_in;
	}
	return true;
}

/*
 * The sum of these checksums stands for a set of paths, so that a connection need not keep their
 * addresses.
 */
static uint64_t fingerprint_of(const struct path_addresses *addresses, uint32_t path)
{
	return crc64_ecma_refl(0, (const uint8_t *)&addresses->entries[path],
			       sizeof(*addresses->entries));
}

void tcp_paths_init(struct tcp_paths *paths, int socket)
{
	struct path_addresses addresses;

	*paths = (struct tcp_paths){ .is_multipath = list_addresses(socket, &addresses),
				     .in_use = 1 };
	if (paths->is_multipath)
		paths->fingerprint = fingerprint_of(&addresses, 0);
}

static bool is_in_use(const struct tcp_info *path)
{
	return is_open(path) && path->tcpi_retransmits < TIMEOUTS_OF_LOST_PATH &&
	       path->tcpi_probes < TIMEOUTS_OF_LOST_PATH;
}

bool tcp_paths_update(struct tcp_paths *paths, int socket)
{
	struct path_addresses addresses;
	struct path_states states;
	uint64_t fingerprint = 0;

	/* If a path has come or gone between the two lists, the next look will see it. */
	if (!paths->is_multipath || !list_states(socket, &states) ||
	    !list_addresses(socket, &addresses) || addresses.header.count != states.header.count)
		return false;
	paths->in_use = 0;
	for (uint32_t i = 0; i < states.header.count; i++) {
		if (is_in_use(&states.entries[i])) {
			paths->in_use++;
			fingerprint += fingerprint_of(&addresses, i);
		}
	}
	if (fingerprint == paths->fingerprint)
		return false;
	paths->fingerprint = fingerprint;
	paths->changes++;
	return true;
}
