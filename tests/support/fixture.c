/* Opens, connects and closes the fixture's two nodes, whichever API they use. */
#include "node.h"

struct node client;
struct node server;
IND2Listener *listener;
INDListen *v1_listener;
IWVConnectEndpoint *wv_listener;
IUnknown *any_listener;
union address listener_address;

static enum stage reached;

void library_start(void)
{
	setenv("ND_TRANSPORT", transport.name, true);
	setenv("ND_LOG", "off", false);
	OK(NdStartup());
}

void library_set(const char *variable, const char *value)
{
	OK(NdCleanup());
	setenv(variable, value, true);
	OK(NdStartup());
}

void node_open_as(const struct node_ops *ops, struct node *node, union address address)
{
	*node = (struct node){ .ops = ops,
			       .address = address,
			       .buffer = calloc(1, NODE_BUFFER_SIZE) };
	ops->open(node);
}

void node_open(struct node *node, union address address)
{
	node_open_as(&v2_ops, node, address);
}

/* In v1 and WinVerbs the parents go first, and deregister the buffer in the end (OB-4, OB-7). */
void node_close(struct node *node)
{
	RELEASE(node->connector);
	RELEASE(node->qp);
	RELEASE(node->cq);
	RELEASE(node->region);
	RELEASE(node->adapter);
	CloseHandle(node->file);

	RELEASE(node->v1.adapter);
	RELEASE(node->v1.cq);
	RELEASE(node->v1.endpoint);
	RELEASE(node->v1.connector);
	RELEASE(node->v1.window);

	RELEASE(node->wv.provider);
	RELEASE(node->wv.device);
	RELEASE(node->wv.pd);
	RELEASE(node->wv.cq);
	RELEASE(node->wv.qp);
	RELEASE(node->wv.endpoint);

	end_close(&node->end);
	site_close(&node->site);

	free(node->buffer);
	*node = (struct node){ 0 };
}

static void open_nodes(const struct node_ops *ops, union address from, union address to)
{
	node_open_as(ops, &client, from);
	node_open_as(ops, &server, to);
	listener_address = to;
	reached = UNSTARTED;
}

void fixture_open_at(union address client_address, union address server_address)
{
	open_nodes(&v2_ops, client_address, server_address);
}

static void start_and_open(const struct node_ops *ops)
{
	library_start();
	open_nodes(ops, suite_address(AF_INET, false), suite_address(AF_INET, true));
}

void fixture_open(void)
{
	start_and_open(&v2_ops);
}

void v1_fixture_open(void)
{
	start_and_open(&v1_ops);
}

void wv_fixture_open(void)
{
	start_and_open(&wv_ops);
}

void fixture_close(void)
{
	RELEASE(listener);
	RELEASE(v1_listener);
	RELEASE(wv_listener);
	RELEASE(any_listener);
	node_close(&client);
	node_close(&server);
	EXPECT(DllCanUnloadNow(), S_OK);
	EVENTUALLY(!count_library_threads())
		;
}

const struct fixture v1_fixture = { v1_fixture_open, fixture_close };
const struct fixture v2_fixture = { fixture_open, fixture_close };
const struct fixture wv_fixture = { wv_fixture_open, fixture_close };
const struct fixture unstarted_fixture = { NULL, fixture_close };
const struct fixture started_fixture = { library_start, fixture_close };

static void enter_stage(enum stage stage)
{
	switch (stage) {
	case LISTENING:
		server.ops->listen();
		break;
	case REQUEST_SENT:
		/* A test may have sent its own. */
		if (status_of(&client.ov) != ND_PENDING)
			client.ops->connect();
		break;
	case REQUEST_HELD:
		server.ops->take_request(&server);
		break;
	case REPLY_HELD:
		server.ops->accept();
		AWAIT(&client.ov, ND_SUCCESS);
		break;
	default:
		client.ops->complete();
		AWAIT(&server.ov, ND_SUCCESS);
	}
}

void fixture_reach(enum stage stage)
{
	while (reached < stage)
		enter_stage(++reached);
}

void fixture_retry(enum stage stage)
{
	server.ops->renew(&server);
	reached = listener || v1_listener || wv_listener ? LISTENING : UNSTARTED;
	fixture_reach(stage);
}

void fixture_connect_again(void)
{
	reached = LISTENING;
	fixture_reach(CONNECTED);
}

static void pass_pattern(struct node *from, struct node *to)
{
	static uint32_t seed;

	fill_pattern(from->buffer + EXCHANGE_OFFSET, EXCHANGE_SIZE, ++seed);
	from->ops->pass_message(from, to);
	ck_assert(has_pattern(to->buffer + EXCHANGE_OFFSET, EXCHANGE_SIZE, seed));
}

void fixture_exchange(void)
{
	pass_pattern(&client, &server);
	pass_pattern(&server, &client);
}
