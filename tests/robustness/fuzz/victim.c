/* It uses WinVerbs, which has all kinds of request. Its buffers end where the mapping does. */
#include "fuzz.h"

#include <endian.h>
#include <poll.h>
#include <rdma/winverbs.h>
#include <stdlib.h>
#include <unistd.h>

#define DEPTH 32
#define WINDOW_SIZE 4096

#define AWAIT(condition) \
	for (const uint64_t until = now_ms() + PATIENCE_MS; !(condition); usleep(1)) \
	REQUIRE(now_ms() < until)

struct site victim_site;
union address victim_address;

static const struct api *const api = &api_winverbs;
static IUnknown *listener;
static struct end end = { .site = &victim_site };
static OVERLAPPED ov;
static bool is_active;
static struct request requests[DEPTH];
static int posted;
static int completed;
static UINT32 window_key;

void victim_prepare(const char *transport)
{
	setenv("ND_TRANSPORT", transport, true);
	victim_site = (struct site){ api, address_of("127.0.0.1"), map_guarded(VICTIM_SIZE),
				     VICTIM_SIZE, .port = 0 };
	REQUIRE(!site_open(&victim_site) && !api->listen(&victim_site, &victim_address, &listener));
}

void victim_post(ND2_REQUEST_TYPE type, uint32_t size)
{
	struct request *request = &requests[posted];
	const bool is_bind = type == Nd2RequestTypeBind;

	if (posted == DEPTH)
		return;
	*request = (struct request){
		.result.Status = ND_PENDING,
		.type = type,
		.start = victim_site.buffer + (is_bind ? 0 : VICTIM_SIZE - size),
		.size = size,
		/* A peer that is this process can be written to, so keep to the buffer. */
		.remote = { (uintptr_t)victim_site.buffer, REGION_MARK }
	};
	if (type != Nd2RequestTypeInvalidate) {
		posted += !api->post(&end, request);
	} else {
		WV_SGE sge = { request->start, size, (UINT32)victim_site.local_key };

		posted += !IWVConnectQueuePair_FetchAdd((IWVConnectQueuePair *)end.qp,
							(uintptr_t)request, &sge, WV_SEND_SIGNALED,
							htobe64(1), 0, REGION_MARK);
	}
	if (is_bind)
		window_key = request->remote.key;
}

void victim_poll(void)
{
	for (struct request *request; (request = api->poll(&end)); completed++) {
		REQUIRE(request >= requests && request < requests + posted && request->start);
		request->start = NULL;
	}
}

static void begin(bool connects)
{
	static const uint32_t sizes[] = { 100, 8, 20000, 0, 100, VICTIM_SIZE };

	is_active = connects;
	posted = completed = 0;
	REQUIRE(!end_open(&end, DEPTH) && !api->make_window(&end));
	for (int i = 0; i < COUNT_OF(sizes); i++)
		victim_post(Nd2RequestTypeReceive, sizes[i]);
}

void victim_await_client(void)
{
	begin(false);
	REQUIRE(api->get_request(&end, listener, &ov) == ND_PENDING);
}

void victim_connect(const union address *to)
{
	begin(true);
	REQUIRE(api->connect(&end, to, "a victim", &ov) == ND_PENDING);
}

bool has_hung_up(int socket)
{
	return poll(&(struct pollfd){ .fd = socket, .events = POLLRDHUP }, 1, 0) > 0;
}

bool victim_accept(int socket)
{
	AWAIT(status_of(&ov) != ND_PENDING || has_hung_up(socket));
	if (status_of(&ov) || (is_active ? api->complete : api->accept)(&end, &ov) != ND_PENDING)
		return false;
	victim_post(Nd2RequestTypeBind, WINDOW_SIZE);
	return true;
}

bool victim_is_connected(void)
{
	AWAIT(status_of(&ov) != ND_PENDING);
	return !status_of(&ov);
}

void victim_fill_in_keys(uint8_t *bytes, size_t size, bool in_network_order)
{
	for (size_t at = 0; at + sizeof(uint32_t) <= size; at++) {
		uint32_t word;

		memcpy(&word, bytes + at, sizeof(word));
		if (word != REGION_MARK && word != WINDOW_MARK)
			continue;
		word = word == REGION_MARK ? victim_site.remote_key : window_key;
		word = in_network_order ? word : ntohl(word);
		memcpy(bytes + at, &word, sizeof(word));
	}
}

static bool has_seen_the_end(const OVERLAPPED *watch)
{
	victim_poll();
	return status_of(watch) != ND_PENDING;
}

void victim_finish(int socket)
{
	OVERLAPPED watch = { 0 };

	shutdown(socket, SHUT_WR);
	AWAIT(status_of(&ov) != ND_PENDING || has_hung_up(socket));
	if (api->watch(&end, &watch) == ND_PENDING)
		AWAIT(has_seen_the_end(&watch));
	close(socket);
	RELEASE(end.connector);
	REQUIRE(!api->flush(&end));
	victim_poll();
	REQUIRE(completed == posted && status_of(&ov) != ND_PENDING);
	end_close(&end);
}

void send_some(int socket, const void *bytes, size_t size)
{
	send(socket, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
}

int connect_to_victim_by_tcp(void)
{
	const int fd = socket(AF_INET, SOCK_STREAM, 0);

	victim_await_client();
	REQUIRE(!connect(fd, &victim_address.any, sizeof(victim_address.v4)));
	return fd;
}
