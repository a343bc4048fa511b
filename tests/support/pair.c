#include "pair.h"

const struct face *api;
struct party caller;
struct party callee;
IUnknown *door;

void party_renew(struct party *party)
{
	end_close(&party->end);
	OK(end_open(&party->end, PAIR_DEPTH));
}

static void open_party(struct party *party)
{
	party->site = (struct site){ .face = api,
				     .address = suite_address(AF_INET, party == &callee),
				     .buffer = party->buffer,
				     .size = sizeof(party->buffer) };
	party->end.site = &party->site;
	OK(site_open(&party->site));
	party_renew(party);
}

void pair_open(const struct face *face)
{
	api = face;
	open_party(&caller);
	open_party(&callee);
	OK(api->listen(&callee.site, &listener_address, &door));
}

void pair_close(void)
{
	RELEASE(door);
	end_close(&caller.end);
	end_close(&callee.end);
	site_close(&caller.site);
	site_close(&callee.site);
	fixture_close();
}

void pair_dial(const char *data)
{
	char padded[FACE_DATA_SIZE] = "";

	memcpy(padded, data, strnlen(data, sizeof(padded)));
	PENDS(api->connect(&caller.end, &listener_address, padded, &caller.ov));
}

void pair_take_request(void)
{
	COMPLETES(api->get_request(&callee.end, door, &callee.ov), &callee.ov, ND_SUCCESS);
}

void pair_reply(void)
{
	PENDS(api->accept(&callee.end, &callee.ov));
	AWAIT(&caller.ov, ND_SUCCESS);
}

void pair_complete(void)
{
	COMPLETES(api->complete(&caller.end, &caller.ov), &caller.ov, ND_SUCCESS);
	AWAIT(&callee.ov, ND_SUCCESS);
}

void pair_connect(void)
{
	party_renew(&callee);
	pair_dial("");
	pair_take_request();
	pair_reply();
	pair_complete();
}

HRESULT party_post(struct party *party, ND2_REQUEST_TYPE type)
{
	const size_t place = party->posted++ % COUNT_OF(party->requests);
	struct request *request = &party->requests[place];

	*request = (struct request){ .type = type,
				     .start = party->buffer + place * PAIR_MESSAGE,
				     .size = PAIR_MESSAGE };
	fill_pattern(request->start, PAIR_MESSAGE, type == Nd2RequestTypeSend);
	return api->post(&party->end, request);
}

struct request *end_await(struct end *end)
{
	const uint64_t until = now_ms() + PATIENCE_MS;
	struct request *request;

	while (!(request = end->site->face->poll(end)) && now_ms() < until)
		nap_before(until);
	return request;
}

HRESULT party_result(struct party *party, ND2_REQUEST_TYPE type)
{
	const struct request *request = end_await(&party->end);

	ck_assert_ptr_nonnull(request);
	ck_assert_int_eq(request->type, type);
	ck_assert(request->result.Status || has_pattern(request->start, PAIR_MESSAGE, 1));
	return request->result.Status;
}

void pair_pass(struct party *from, struct party *to)
{
	OK(party_post(from, Nd2RequestTypeSend));
	OK(party_result(from, Nd2RequestTypeSend));
	OK(party_result(to, Nd2RequestTypeReceive));
}
