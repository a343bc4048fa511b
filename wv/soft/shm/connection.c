/* The shm handshake. The passive side makes the memory file, so a failed attempt costs none. */
#include "compat/log.h"
#include "wv/core/config.h"
#include "wv/soft/shm/shm.h"

#include <errno.h>
#include <stdlib.h>

#define REDIAL_MS 10

/* Of one listener's sockets whose request has yet to come. */
#define MAX_NEWCOMERS 512

enum phase {
	DIALLING,
	AWAITING_REQUEST,
	AWAITING_REPLY,
	HOLDING,
	AWAITING_READY,
	ESTABLISHED
};

struct shm_connection {
	struct soft_connection soft;
	enum phase phase;
	struct wv_watch watch;
	struct wv_timer timer; /* to redial, to drop a mute newcomer, or for SOFT_PEER_GONE_MS */
	struct wv_offer request;
	struct soft_qp *qp;
	struct shm_link link;
};

static struct shm_connection *to_shm(struct wv_connection *connection)
{
	return container_of(connection, struct shm_connection, soft.base);
}

static void shm_close(struct wv_connection *base);

static void report(struct shm_connection *connection, enum cm_input event, enum wv_cause error)
{
	if (connection->phase == AWAITING_REQUEST)
		shm_close(&connection->soft.base);
	else
		wv_connection_report(&connection->soft.base, event, error);
}

static enum wv_cause send_offer(const struct shm_connection *connection, enum shm_message_type type,
				const struct wv_offer *offer, int file)
{
	struct shm_message message = {
		.offer = *offer,
		.source = connection->soft.base.local,
		.destination = connection->soft.base.peer,
	};

	return shm_send_message(connection->link.socket, type, &message, file);
}

static enum wv_cause map_segment(struct shm_connection *connection, int file, enum shm_side side)
{
	struct shm_segment *segment;
	const enum wv_cause cause = shm_segment_map(file, &segment);

	if (!cause)
		shm_link_init(&connection->link, segment, side);
	return cause;
}

static void on_request(struct shm_connection *connection, const struct shm_message *message)
{
	const struct soft_port *port = connection->soft.door->port;
	union wv_address *local = &connection->soft.base.local;

	if (wv_address_import(local, &message->destination, sizeof(*local)) ||
	    wv_address_import(&connection->soft.base.peer, &message->source, sizeof(*local)) ||
	    local->any.sa_family != port->address.any.sa_family ||
	    connection->soft.base.peer.any.sa_family != port->address.any.sa_family) {
		shm_close(&connection->soft.base);
		return;
	}
	/* The request is believed only where the port cannot tell. */
	if (wv_address_is_wildcard(&port->address))
		wv_address_set_port(local, wv_address_port(&port->address));
	else
		*local = port->address;

	wv_timer_stop(&connection->timer);
	connection->phase = HOLDING;
	soft_door_report_request(&connection->soft);
}

static void on_reply(struct shm_connection *connection, int file)
{
	/* The kernel drops a descriptor for which the process has no room. */
	const enum wv_cause cause =
		file < 0 ? wv_cause_from_errno(EMFILE) : map_segment(connection, file, SHM_ACTIVE);

	connection->phase = HOLDING;
	report(connection, cause ? CM_ON_ERROR : CM_ON_REPLY, cause);
}

static void expect_silence(struct shm_connection *connection)
{
	if (connection->phase == ESTABLISHED && !connection->timer.deadline)
		wv_timer_start(&connection->timer, SOFT_PEER_GONE_MS);
}

/* With no message, the peer is gone, and all its loans with it. */
static void change_loans(struct shm_connection *connection, const struct shm_message *message,
			 int file)
{
	wv_qp_lock(&connection->qp->base, NULL);
	if (message && message->header.type == SHM_LOAN)
		shm_borrow(&connection->link, &message->loan, file);
	else
		shm_return_loans(&connection->link, !message);
	wv_qp_unlock(&connection->qp->base);
}

static void on_end(struct shm_connection *connection)
{
	/* The end may be of this side's making, and its program need not close at once. */
	shutdown(connection->link.socket, SHUT_RDWR);
	wv_fd_unwatch(connection->link.socket);
	if (connection->phase == ESTABLISHED)
		change_loans(connection, NULL, -1);
	expect_silence(connection);
	report(connection, connection->phase == ESTABLISHED ? CM_ON_DISCONNECTED : CM_ON_ABANDONED,
	       CAUSE_OK);
}

static void on_message(struct shm_connection *connection, const struct shm_message *message,
		       int file)
{
	const enum phase phase = connection->phase;
	const uint16_t type = message->header.type;

	if (type < SHM_READY)
		connection->soft.base.received = message->offer;
	if (type == SHM_WAKE_UP && phase == ESTABLISHED) {
		soft_qp_wake(connection->qp);
	} else if (type == SHM_REQUEST && phase == AWAITING_REQUEST) {
		on_request(connection, message);
	} else if (type == SHM_REPLY && phase == AWAITING_REPLY) {
		on_reply(connection, file);
	} else if (type == SHM_READY && phase == AWAITING_READY) {
		report(connection, CM_ON_READY, CAUSE_OK);
	} else if (type == SHM_REJECT) {
		report(connection, CM_ON_REJECTED, CAUSE_OK);
	} else if (type == SHM_DISCONNECT && phase == ESTABLISHED) {
		soft_qp_wake(connection->qp);
		report(connection, CM_ON_DISCONNECTED, CAUSE_OK);
	} else if (type == SHM_QP_FAILED && phase == ESTABLISHED) {
		expect_silence(connection);
	} else if ((type == SHM_LOAN || type == SHM_RECALLED) && phase == ESTABLISHED) {
		change_loans(connection, message, file);
	} else {
		on_end(connection);
	}
}

/* One message at a time, since any may close the connection. */
static void on_readable(struct wv_watch *watch)
{
	struct shm_connection *connection = container_of(watch, struct shm_connection, watch);
	struct shm_message message;
	int file;

	switch (shm_receive_message(connection->link.socket, &message, &file)) {
	case SHM_GOT_MESSAGE:
		on_message(connection, &message, file);
		break;
	case SHM_GOT_OTHER_VERSION:
		/* Its header tells the peer our version. */
		shm_send_signal(connection->link.socket, SHM_REJECT);
		on_end(connection);
		break;
	case SHM_GOT_END:
		on_end(connection);
		break;
	case SHM_GOT_NOTHING:
		break;
	}
	wv_fd_close(file);
}

static int connect_to(int socket, const union wv_address *address)
{
	struct sockaddr_un name;
	const socklen_t size = shm_socket_name(address, &name);

	return connect(socket, (struct sockaddr *)&name, size) ? errno : 0;
}

static enum wv_cause dial(struct shm_connection *connection)
{
	const union wv_address wildcard = wv_address_wildcard(&connection->soft.base.peer);
	const int socket = connection->link.socket;
	int error = connect_to(socket, &connection->soft.base.peer);

	if (error == ECONNREFUSED)
		error = connect_to(socket, &wildcard);
	if (error == EAGAIN) {
		/* A busy listener is no refusal (CM-34). */
		wv_timer_start(&connection->timer, REDIAL_MS);
		return CAUSE_OK;
	}
	if (error)
		return wv_cause_from_errno(error);
	if (!shm_socket_peer_is_trusted(socket)) {
		log_write(wv_config.uses_tcp ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR,
			  "the listener on %s belongs to another user, and shm serves only one",
			  wv_address_text(&connection->soft.base.peer).text);
		return CAUSE_REFUSED;
	}

	connection->phase = AWAITING_REPLY;
	const enum wv_cause cause = send_offer(connection, SHM_REQUEST, &connection->request, -1);
	if (cause)
		return cause == CAUSE_ABORTED ? CAUSE_REFUSED : cause;
	return wv_fd_watch(socket, &connection->watch);
}

static void on_timer(struct wv_timer *timer)
{
	struct shm_connection *connection = container_of(timer, struct shm_connection, timer);

	if (connection->phase == DIALLING) {
		const enum wv_cause cause = dial(connection);

		if (cause)
			report(connection, CM_ON_ERROR, cause);
	} else if (connection->phase == AWAITING_REQUEST) {
		shm_close(&connection->soft.base);
	} else {
		wv_qp_lock(&connection->qp->base, NULL);
		connection->link.peer_gone = true;
		connection->link.base.ops->progress(connection->qp, true);
		wv_qp_unlock(&connection->qp->base);
	}
}

static bool shm_is_abandoned(struct wv_connection *base)
{
	return soft_peer_has_closed(to_shm(base)->link.socket);
}

static enum wv_cause shm_accept(struct wv_connection *base, struct wv_qp *qp,
				const struct wv_offer *offer)
{
	struct shm_connection *connection = to_shm(base);
	const int file = shm_segment_create();

	if (file < 0)
		return wv_cause_from_errno(errno);

	enum wv_cause cause = map_segment(connection, file, SHM_PASSIVE);
	if (!cause)
		cause = send_offer(connection, SHM_REPLY, offer, file);
	wv_fd_close(file);
	if (cause)
		return cause;
	shm_segment_prepare(connection->link.segment);
	connection->qp = to_soft_qp(qp);
	connection->phase = AWAITING_READY;
	return CAUSE_OK;
}

static enum wv_cause shm_establish(struct wv_connection *base, const struct wv_offer *agreed)
{
	return send_offer(to_shm(base), SHM_READY, agreed, -1);
}

static void shm_start(struct wv_connection *base)
{
	struct shm_connection *connection = to_shm(base);

	connection->phase = ESTABLISHED;
	connection->link.qp = connection->qp;
	connection->link.goes_direct = wv_config.shm_direct != SHM_DIRECT_OFF;
	if (connection->link.goes_direct)
		connection->link.peer_process = shm_socket_peer_process(connection->link.socket);
	if (wv_config.shm_direct == SHM_DIRECT_ALWAYS)
		shm_always_pull(&connection->link);
	soft_qp_attach(connection->qp, &connection->link.base);
}

static void shm_reject(struct wv_connection *base, const struct wv_offer *offer)
{
	if (to_shm(base)->phase != DIALLING)
		send_offer(to_shm(base), SHM_REJECT, offer, -1);
}

static void shm_disconnect(struct wv_connection *base)
{
	struct shm_connection *connection = to_shm(base);

	wv_qp_lock(&connection->qp->base, NULL);
	connection->link.disconnect_pending = true;
	connection->link.base.ops->progress(connection->qp, true);
	wv_qp_unlock(&connection->qp->base);
}

static void shm_close(struct wv_connection *base)
{
	struct shm_connection *connection = to_shm(base);

	if (connection->phase == ESTABLISHED)
		soft_qp_detach(connection->qp);
	soft_door_forget(&connection->soft);
	wv_timer_stop(&connection->timer);
	/* The peer may be waiting for the close, and unmapping is slow. */
	wv_fd_close(connection->link.socket);
	shm_segment_unmap(connection->link.segment);
	free(connection);
}

/* Takes over the socket, even if it fails. */
static struct shm_connection *create(int socket, enum phase phase)
{
	static const struct soft_connection_ops ops = {
		.is_abandoned = shm_is_abandoned,
		.accept = shm_accept,
		.establish = shm_establish,
		.start = shm_start,
		.reject = shm_reject,
		.disconnect = shm_disconnect,
		.close = shm_close,
	};
	struct shm_connection *connection = calloc(1, sizeof(*connection));

	if (!connection) {
		wv_fd_close(socket);
		return NULL;
	}
	connection->soft.base.transport_name = "shm";
	connection->soft.ops = &ops;
	connection->phase = phase;
	connection->watch.readable = on_readable;
	connection->timer.expired = on_timer;
	connection->link.socket = socket;
	return connection;
}

void shm_greet(struct soft_door *door, int socket)
{
	if (!shm_socket_peer_is_trusted(socket)) {
		log_warn("refused another user's connection to %s",
			 wv_address_text(&door->port->address).text);
		wv_fd_close(socket);
		return;
	}

	struct shm_connection *connection = create(socket, AWAITING_REQUEST);
	if (!connection)
		return;
	soft_door_add_newcomer(door, &connection->soft);
	wv_timer_start(&connection->timer, wv_config.connect_timeout_ms);
	/* The request is usually there already. Reading it now keeps the order of arrival. */
	if (wv_fd_watch(socket, &connection->watch))
		shm_close(&connection->soft.base);
	else
		on_readable(&connection->watch);
	soft_door_make_room(door, MAX_NEWCOMERS);
}

enum wv_cause shm_connect(const struct wv_attempt *attempt, struct wv_connection **out)
{
	const int socket = shm_socket_open();

	if (socket < 0)
		return wv_cause_from_errno(errno);

	struct shm_connection *connection = create(socket, DIALLING);
	if (!connection)
		return CAUSE_NO_MEMORY;
	connection->soft.base.local = attempt->local;
	connection->soft.base.peer = attempt->peer;
	connection->qp = to_soft_qp(attempt->qp);
	connection->request = *attempt->offer;

	const enum wv_cause cause = dial(connection);
	if (cause)
		shm_close(&connection->soft.base);
	else
		*out = &connection->soft.base;
	return cause;
}
