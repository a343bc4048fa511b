/* One of a run's two processes: it takes its addresses from the list, and connects its sessions. */
#include "sessions.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* All listeners have this port, so only the address tells them apart. */
#define PORT 5102
#define MAX_ADDRESSES 16

struct interface {
	union address address;
	IND2Adapter *adapter;
	HANDLE file;
	IND2Listener *listener;
};

struct host {
	struct run *run;
	struct interface listed[MAX_ADDRESSES];
	uint32_t listed_count;
	struct interface loopback;
	struct session *sessions[SESSIONS];
};

/* A connection request's private data. */
struct greeting {
	union address client;
	int32_t number;
};

void expect_status(HRESULT status, HRESULT wanted, const char *file, int line, const char *what)
{
	const char *name = netdirect_status_name(status);

	if (status == wanted)
		return;
	fprintf(stderr, "%s is %s (%#x)\n", what, name ? name : "unknown", (uint32_t)status);
	give_up(file, line, netdirect_status_name(wanted));
}

HRESULT finish(void *object, HRESULT status, OVERLAPPED *overlapped)
{
	IND2Overlapped *owner = object;

	return status == ND_PENDING ? IND2Overlapped_GetOverlappedResult(owner, overlapped, TRUE)
				    : status;
}

static bool is_loopback(const union address *address)
{
	if (address->any.sa_family == AF_INET6)
		return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
	return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static bool is_link_local(const union address *address)
{
	return address->any.sa_family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&address->v6.sin6_addr);
}

/* The port is at the same place in both families. */
static bool is_same(const union address *one, const union address *other)
{
	if (one->any.sa_family != other->any.sa_family || one->v4.sin_port != other->v4.sin_port)
		return false;
	if (one->any.sa_family == AF_INET6)
		return IN6_ARE_ADDR_EQUAL(&one->v6.sin6_addr, &other->v6.sin6_addr);
	return one->v4.sin_addr.s_addr == other->v4.sin_addr.s_addr;
}

static union address with_port(union address address)
{
	address.v4.sin_port = htons(PORT);
	return address;
}

static void list_addresses(struct host *host)
{
	SIZE_T size = 0;

	EXPECT(NdQueryAddressList(ND_QUERY_EXCLUDE_NDv1_ADDRESSES, NULL, &size),
	       ND_BUFFER_OVERFLOW);
	SOCKET_ADDRESS_LIST *list = malloc(size);
	REQUIRE(list);
	EXPECT(NdQueryAddressList(ND_QUERY_EXCLUDE_NDv1_ADDRESSES, list, &size), ND_SUCCESS);
	REQUIRE(list->iAddressCount > 0 && list->iAddressCount <= MAX_ADDRESSES);

	const SOCKET_ADDRESS *entries = list->Address;
	host->listed_count = (uint32_t)list->iAddressCount;
	for (uint32_t i = 0; i < host->listed_count; i++) {
		union address *address = &host->listed[i].address;

		REQUIRE((size_t)entries[i].iSockaddrLength <= sizeof(*address));
		memcpy(address, entries[i].lpSockaddr, (size_t)entries[i].iSockaddrLength);
		/* No other host could reach a server that published such an address. */
		REQUIRE(!is_loopback(address));
	}
	free(list);
}

static void open_interface(struct interface *interface)
{
	if (interface->adapter)
		return;
	EXPECT(NdOpenAdapter(&IID_IND2Adapter, &interface->address.any, sizeof(interface->address),
			     (void **)&interface->adapter),
	       ND_SUCCESS);
	REQUIRE(interface->adapter);
	EXPECT(IND2Adapter_CreateOverlappedFile(interface->adapter, &interface->file), ND_SUCCESS);
}

static void close_interface(struct interface *interface)
{
	if (!interface->adapter)
		return;
	RELEASE(interface->listener);
	REQUIRE(CloseHandle(interface->file));
	RELEASE(interface->adapter);
}

static void listen_on(struct interface *interface)
{
	const union address address = with_port(interface->address);

	open_interface(interface);
	EXPECT(IND2Adapter_CreateListener(interface->adapter, &IID_IND2Listener, interface->file,
					  (void **)&interface->listener),
	       ND_SUCCESS);
	EXPECT(IND2Listener_Bind(interface->listener, &address.any, sizeof(address)), ND_SUCCESS);
	EXPECT(IND2Listener_Listen(interface->listener, 0), ND_SUCCESS);
}

static IND2Connector *create_connector(const struct interface *interface)
{
	IND2Connector *connector;

	EXPECT(IND2Adapter_CreateConnector(interface->adapter, &IID_IND2Connector, interface->file,
					   (void **)&connector),
	       ND_SUCCESS);
	return connector;
}

static void start_session(struct session *session, IND2Connector *connector)
{
	REQUIRE(!strcmp(netdirect_connection_transport((IUnknown *)connector),
			expected_transport()));
	session_start(session);
}

static void check_request(IND2Connector *connector, const struct interface *interface, int number)
{
	const union address destination = with_port(interface->address);
	struct greeting greeting;
	union address address;
	ULONG size = sizeof(greeting);

	/* The data is padded to the full size, of which the greeting is the start (CM-43). */
	EXPECT(IND2Connector_GetPrivateData(connector, &greeting, &size), ND_BUFFER_OVERFLOW);
	REQUIRE(greeting.number == number);
	size = sizeof(address);
	EXPECT(IND2Connector_GetLocalAddress(connector, &address.any, &size), ND_SUCCESS);
	REQUIRE(is_same(&address, &destination));
	size = sizeof(address);
	EXPECT(IND2Connector_GetPeerAddress(connector, &address.any, &size), ND_SUCCESS);
	REQUIRE(is_same(&address, &greeting.client));
}

static void accept_session(struct host *host, int number, const struct interface *interface)
{
	IND2Connector *connector = create_connector(interface);
	OVERLAPPED overlapped = { 0 };
	HRESULT status;

	status = IND2Listener_GetConnectionRequest(interface->listener, (IUnknown *)connector,
						   &overlapped);
	EXPECT(finish(interface->listener, status, &overlapped), ND_SUCCESS);
	check_request(connector, interface, number);

	struct session *session = session_create(host->run, number, SERVER, interface->adapter,
						 interface->file, connector);
	status = IND2Connector_Accept(connector, session_queue_pair(session), 0, 0, NULL, 0,
				      &overlapped);
	EXPECT(finish(connector, status, &overlapped), ND_SUCCESS);
	host->sessions[number] = session;
	start_session(session, connector);
}

static void serve(struct host *host)
{
	struct run *run = host->run;
	const struct interface *published =
		&host->listed[run->publishes_last ? host->listed_count - 1 : 0];

	for (uint32_t i = 0; i < host->listed_count; i++)
		listen_on(&host->listed[i]);
	for (int i = 0; i < SESSIONS; i++) {
		if (run->plans[i].targets_loopback)
			listen_on(&host->loopback);
	}
	run->published = with_port(published->address);
	run->is_published = true;
	for (int i = 0; i < SESSIONS; i++)
		accept_session(host, i,
			       run->plans[i].targets_loopback ? &host->loopback : published);
}

/* Any listed address of the family will do, but a link-local one reaches only its own link. */
static struct interface *choose_source(struct host *host, const union address *server,
				       uint32_t start)
{
	for (uint32_t i = 0; i < host->listed_count; i++) {
		struct interface *interface = &host->listed[(start + i) % host->listed_count];
		const union address address = with_port(interface->address);

		if (is_link_local(server) || is_link_local(&address)
			    ? is_same(&address, server)
			    : address.any.sa_family == server->any.sa_family)
			return interface;
	}
	give_up(__FILE__, __LINE__, "a listed address can reach the server");
}

static void connect_session(struct host *host, int number)
{
	const struct plan *plan = &host->run->plans[number];
	const union address server =
		plan->targets_loopback ? with_port(host->loopback.address) : host->run->published;
	struct interface *interface = choose_source(host, &server, plan->seed % MAX_ADDRESSES);
	struct greeting greeting = { .number = number };
	ULONG size = sizeof(greeting.client);
	OVERLAPPED overlapped = { 0 };
	HRESULT status;

	open_interface(interface);
	IND2Connector *connector = create_connector(interface);
	EXPECT(IND2Connector_Bind(connector, &interface->address.any, sizeof(interface->address)),
	       ND_SUCCESS);
	EXPECT(IND2Connector_GetLocalAddress(connector, &greeting.client.any, &size), ND_SUCCESS);

	struct session *session = session_create(host->run, number, CLIENT, interface->adapter,
						 interface->file, connector);
	status = IND2Connector_Connect(connector, session_queue_pair(session), &server.any,
				       sizeof(server), 0, 0, &greeting, sizeof(greeting),
				       &overlapped);
	EXPECT(finish(connector, status, &overlapped), ND_SUCCESS);
	status = IND2Connector_CompleteConnect(connector, &overlapped);
	EXPECT(finish(connector, status, &overlapped), ND_SUCCESS);
	host->sessions[number] = session;
	start_session(session, connector);
}

static void start_connect(struct host *host)
{
	while (!host->run->is_published)
		nap();
	for (int i = 0; i < SESSIONS; i++)
		connect_session(host, i);
}

void run_host(struct run *run, enum side side)
{
	struct host host = { .run = run, .loopback.address = address_of("127.0.0.1") };

	EXPECT(NdStartup(), ND_SUCCESS);
	list_addresses(&host);
	if (side == SERVER)
		serve(&host);
	else
		start_connect(&host);
	for (int i = 0; i < SESSIONS; i++)
		session_join(host.sessions[i]);
	for (uint32_t i = 0; i < host.listed_count; i++)
		close_interface(&host.listed[i]);
	close_interface(&host.loopback);
	EXPECT(NdCleanup(), ND_SUCCESS);
	EXPECT(DllCanUnloadNow(), S_OK);
}
