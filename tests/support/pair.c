#include "pair.h"

const struct api *api;

void pair_renew(struct node *node)
{
	end_close(&node->end);
	OK(end_open(&node->end, PAIR_DEPTH));
}

static void open_site_of(struct node *node)
{
	node->site = (struct site){ .api = api,
				    .address = suite_address(AF_INET, node == &server),
				    .buffer = node->messages,
				    .size = sizeof(node->messages) };
	node->end.site = &node->site;
	OK(site_open(&node->site));
	pair_renew(node);
}

void pair_open(const struct api *chosen)
{
	api = chosen;
	open_site_of(&client);
	open_site_of(&server);
	OK(api->listen(&server.site, &listener_address, &any_listener));
}

void pair_send_request(const char *data)
{
	char padded[API_DATA_SIZE] = "";

	memcpy(padded, data, strnlen(data, sizeof(padded)));
	PENDS(api->connect(&client.end, &listener_address, padded, &client.ov));
}

void pair_take_request(void)
{
	COMPLETES(api->get_request(&server.end, any_listener, &server.ov), &server.ov, ND_SUCCESS);
}

void pair_reply(void)
{
	PENDS(api->accept(&server.end, &server.ov));
	AWAIT(&client.ov, ND_SUCCESS);
}

void pair_complete(void)
{
	COMPLETES(api->complete(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	AWAIT(&server.ov, ND_SUCCESS);
}

void pair_connect(void)
{
	pair_renew(&server);
	pair_send_request("");
	pair_take_request();
	pair_reply();
	pair_complete();
}

HRESULT pair_post(struct node *node, ND2_REQUEST_TYPE type)
{
	const size_t place = node->posted++ % COUNT_OF(node->requests);
	struct request *request = &node->requests[place];

	*request = (struct request){ .type = type,
				     .start = node->messages + place * PAIR_MESSAGE,
				     .size = PAIR_MESSAGE };
	fill_pattern(request->start, PAIR_MESSAGE, type == Nd2RequestTypeSend);
	return api->post(&node->end, request);
}

struct request *end_await(struct end *end)
{
	const uint64_t until = now_ms() + PATIENCE_MS;
	struct request *request;

	while (!(request = end->site->api->poll(end)) && now_ms() < until)
		nap_before(until);
	return request;
}

HRESULT pair_result(struct node *node, ND2_REQUEST_TYPE type)
{
	const struct request *request = end_await(&node->end);

	ck_assert_ptr_nonnull(request);
	ck_assert_int_eq(request->type, type);
	ck_assert(request->result.Status || has_pattern(request->start, PAIR_MESSAGE, 1));
	return request->result.Status;
}

void pair_pass(struct node *from, struct node *to)
{
	OK(pair_post(from, Nd2RequestTypeSend));
	OK(pair_result(from, Nd2RequestTypeSend));
	OK(pair_result(to, Nd2RequestTypeReceive));
}
