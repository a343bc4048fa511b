/* Lists the devices through own_verbs.c, and then sends a message through each API. */
#include "own_verbs.h"
#include "support/api.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SIZE 4096

static void finish(HRESULT status, const OVERLAPPED *overlapped)
{
	REQUIRE(status == ND_PENDING && await_status(overlapped) == ND_SUCCESS);
}

static void connect_ends(const struct api *api, struct end *client, struct end *server)
{
	static const uint8_t data[API_DATA_SIZE];
	union address address = server->site->address;
	OVERLAPPED active = { 0 };
	OVERLAPPED passive = { 0 };
	IUnknown *listener;

	REQUIRE(!api->listen(server->site, &address, &listener));

	const HRESULT connecting = api->connect(client, &address, data, &active);
	finish(api->get_request(server, listener, &passive), &passive);

	const HRESULT accepting = api->accept(server, &passive);
	finish(connecting, &active);
	finish(api->complete(client, &active), &active);
	finish(accepting, &passive);
	RELEASE(listener);
}

static void send_through(const struct api *api)
{
	static uint8_t buffers[2][SIZE];
	struct site sites[2];
	struct end ends[2];
	struct request requests[2];

	for (int i = 0; i < 2; i++) {
		sites[i] = (struct site){ .api = api,
					  .address = suite_address(AF_INET, i),
					  .buffer = memset(buffers[i], 0, SIZE),
					  .size = SIZE };
		ends[i] = (struct end){ .site = &sites[i] };
		requests[i] =
			(struct request){ .type = i ? Nd2RequestTypeReceive : Nd2RequestTypeSend,
					  .start = buffers[i],
					  .size = SIZE };
		REQUIRE(!site_open(&sites[i]) && !end_open(&ends[i], 4));
	}
	fill_pattern(buffers[0], SIZE, 1);
	connect_ends(api, &ends[0], &ends[1]);
	REQUIRE(!api->post(&ends[1], &requests[1]) && !api->post(&ends[0], &requests[0]));
	for (int i = 0; i < 2; i++) {
		while (!api->poll(&ends[i]))
			nap();
		REQUIRE(requests[i].result.Status == ND_SUCCESS);
	}
	REQUIRE(has_pattern(buffers[1], SIZE, 1));
	printf("%s over %s\n", api->name, netdirect_connection_transport(ends[0].connector));
	for (int i = 0; i < 2; i++) {
		end_close(&ends[i]);
		site_close(&sites[i]);
	}
}

/* Only a card would make its provider library call these functions, so its memory is searched. */
static int check_provider(struct dl_phdr_info *object, size_t size, void *checked)
{
	(void)size;
	if (!strstr(object->dlpi_name, "-rdmav"))
		return 0;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		const uintptr_t trap = (uintptr_t)own_verbs_trap;

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W))
			REQUIRE(!memmem((void *)(object->dlpi_addr + segment->p_vaddr),
					segment->p_filesz, &trap, sizeof(trap)));
	}
	++*(int *)checked;
	return 0;
}

int main(void)
{
	const union address local = suite_address(AF_INET, false);
	IUnknown *adapter;
	int count = 0;

	alarm(PATIENCE_MS / 1000);
	REQUIRE(ibv_get_device_list(&count));
	printf("%d devices\n", count);
	REQUIRE(!NdStartup());

	const HRESULT status =
		NdOpenAdapter(&IID_IND2Adapter, &local.any, sizeof(local), (void **)&adapter);
	printf("adapter: %s\n", netdirect_status_name(status));
	RELEASE(adapter);
	for (int i = 0; status == ND_SUCCESS && i < API_COUNT; i++)
		send_through(apis[i]);
	count = 0;
	dl_iterate_phdr(check_provider, &count);
	printf("%d provider libraries\n", count);
	return NdCleanup() ? EXIT_FAILURE : EXIT_SUCCESS;
}
