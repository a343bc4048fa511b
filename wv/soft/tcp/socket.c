/* Connects TCP sockets, sets their options, and reads their state from the kernel. */
#include "wv/soft/tcp/socket.h"

#include "compat/util/clock.h"
#include "wv/soft/common/listen.h"
#include "wv/soft/tcp/multipath.h"
#include "wv/soft/tcp/states.h"

#include <errno.h>
#include <linux/sockios.h>
#include <linux/tcp.h>
#include <sys/ioctl.h>

/* These are the kernel's keepalive limits, which its UAPI headers lack. */
#define MAX_PROBE_PAUSE_S 32767U
#define MAX_PROBES 127U

#define MAX_DISCARD (16 << 20)

/* Returns 0 or an errno. */
static int connect_from(const union wv_address *local, const union wv_address *peer, int *out)
{
	int fd = tcp_multipath_open(local);

	if (fd < 0)
		fd = wv_fd_adopt(
			socket(peer->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
	if (fd < 0)
		return errno;
	/* Without SO_REUSEADDR, this socket's TIME_WAIT would keep a listener from the TCP port. */
	soft_set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	soft_set_option(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1);
	soft_set_traffic_class(fd, peer->any.sa_family);
	if (!bind(fd, &local->any, wv_address_size(local)) &&
	    (!connect(fd, &peer->any, wv_address_size(peer)) || errno == EINPROGRESS)) {
		*out = fd;
		return 0;
	}

	const int error = errno;
	wv_fd_close(fd);
	return error;
}

enum wv_cause tcp_connect_cause(int error)
{
	switch (error) {
	case ECONNRESET:
	case EPIPE:
		return CAUSE_REFUSED;
	case EADDRINUSE:
		return CAUSE_NO_FREE_PORT;
	/* These come from a loopback source, a prohibiting route, or this host's firewall. */
	case EINVAL:
	case EACCES:
	case EPERM:
	case ENONET:
		return CAUSE_NETWORK_UNREACHABLE;
	case EHOSTDOWN:
		return CAUSE_HOST_UNREACHABLE;
	case ETIMEDOUT:
		return CAUSE_CONNECT_TIMEOUT;
	default:
		return wv_cause_from_errno(error);
	}
}

enum wv_cause tcp_socket_connect(const struct wv_attempt *attempt, union wv_address *local,
				 int *out)
{
	socklen_t size = sizeof(*local);
	int error = EADDRINUSE;

	assert_control_held();
	*local = attempt->local;
	if (!wv_attempt_targets_own_port(attempt)) {
		soft_port_share(attempt->port, true);
		error = connect_from(local, &attempt->peer, out);
		soft_port_share(attempt->port, false);
	}
	/* If the TCP port is taken or needs privileges, the kernel picks another (CM-63). */
	if (error == EADDRINUSE || error == EADDRNOTAVAIL || error == EACCES) {
		wv_address_set_port(local, 0);
		error = connect_from(local, &attempt->peer, out);
	}
	if (error)
		return tcp_connect_cause(error);
	getsockname(*out, &local->any, &size);
	return CAUSE_OK;
}

/* The keepalive is set to give up at nine tenths of the timeout, since kernel timers run late. */
void tcp_socket_prepare(int socket, uint32_t peer_timeout_ms)
{
	const uint32_t total_s = peer_timeout_ms / 10 * 9 / 1000;
	const uint32_t idle_s = MIN(MAX(total_s / 3, 1), MAX_PROBE_PAUSE_S);
	const uint32_t pause_s = MIN(MAX(total_s / 12, 1), MAX_PROBE_PAUSE_S);
	const uint32_t probes = MIN(MAX((total_s - idle_s) / pause_s, 1), MAX_PROBES);

	soft_set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
	soft_set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, (int)idle_s);
	soft_set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, (int)pause_s);
	soft_set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, (int)probes);
}

void tcp_socket_start_keepalive(int socket)
{
	soft_set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
}

void tcp_socket_keep_silent_paths(int socket)
{
	soft_set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, MAX_PROBES);
}

void tcp_socket_defer_accept(int socket)
{
	soft_set_option(socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, 1);
}

void tcp_socket_abort(int socket)
{
	const struct sockaddr nobody = { .sa_family = AF_UNSPEC };

	if (connect(socket, &nobody, sizeof(nobody)))
		shutdown(socket, SHUT_RDWR);
}

/* With MSG_TRUNC, TCP drops the bytes without copying them. */
void tcp_socket_discard_input(int socket)
{
	struct iovec nowhere = { NULL, MAX_DISCARD };
	struct msghdr message = { .msg_iov = &nowhere, .msg_iovlen = 1 };

	(void)recvmsg(socket, &message, MSG_TRUNC);
}

static int count_unacknowledged(int socket)
{
	int size;

	return ioctl(socket, SIOCOUTQ, &size) ? 0 : size;
}

bool tcp_socket_unacknowledged(int socket)
{
	return count_unacknowledged(socket) > 0;
}

/* On a multipath connection, TCP_INFO would describe only the first path, which may be gone. */
static struct tcp_info query_tcp_info(int socket)
{
	struct tcp_info info = { .tcpi_state = STATE_CLOSED };
	socklen_t size = sizeof(info);

	if (!tcp_multipath_query(socket, &info))
		getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
	return info;
}

/* Most kernels have no TCP_MAXSEG for a multipath connection, whose paths may also differ. */
uint32_t tcp_socket_segment_size(int socket)
{
	struct tcp_info info;
	int segment = 0;
	socklen_t size = sizeof(segment);

	if (tcp_multipath_query(socket, &info))
		return info.tcpi_snd_mss;
	getsockopt(socket, IPPROTO_TCP, TCP_MAXSEG, &segment, &size);
	return (uint32_t)segment;
}

bool tcp_socket_is_dead(int socket)
{
	return query_tcp_info(socket).tcpi_state == STATE_CLOSED;
}

/*
 * SIOCOUTQ counts a FIN as a byte. It is read again in case a shutdown came in between. The paths
 * of a multipath connection stay established until its end is acknowledged, so that end is owed.
 */
bool tcp_socket_owes_data(int socket)
{
	if (!tcp_socket_unacknowledged(socket))
		return false;

	const uint8_t state = query_tcp_info(socket).tcpi_state;
	const bool owes_end =
		state == STATE_FIN_WAIT1 || state == STATE_LAST_ACK || state == STATE_CLOSING;

	return state != STATE_CLOSED && count_unacknowledged(socket) > owes_end;
}

/*
 * TCP_INFO times only data and ACKs, but a peer that takes no data may send nothing but probes. So
 * the count of incoming segments is watched too. That count falls when a path closes.
 */
uint64_t tcp_socket_silence_ms(int socket, struct tcp_liveness *liveness)
{
	const struct tcp_info info = query_tcp_info(socket);
	const uint64_t timed_ms = MIN(info.tcpi_last_ack_recv, info.tcpi_last_data_recv);
	const uint64_t now = monotonic_ns();

	if (!liveness->last_ns)
		liveness->last_ns = MAX(now - MIN(now, timed_ms * NS_PER_MS), 1);
	else if ((int32_t)(info.tcpi_segs_in - liveness->segments) > 0)
		liveness->last_ns = now;
	liveness->segments = info.tcpi_segs_in;
	return MIN(timed_ms, (now - liveness->last_ns) / NS_PER_MS);
}
