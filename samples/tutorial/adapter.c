/*
 * adapter IPV4-ADDRESS: opens the adapter of a local address, and prints some of its limits.
 *
 *     cc adapter.c $(pkg-config --cflags --libs netdirect) -o adapter
 */
#include <arpa/inet.h>
#include <netdirect.h>
#include <stdio.h>
#include <stdlib.h>

static HRESULT report(const char *call, HRESULT status)
{
	fprintf(stderr, "adapter: %s: %s (%s)\n", call, netdirect_status_name(status),
		netdirect_status_meaning(status));
	return status;
}

static HRESULT describe(const struct sockaddr_in *address)
{
	ND2_ADAPTER_INFO info = { .InfoVersion = ND_VERSION_2 };
	ULONG size = sizeof(info);
	IND2Adapter *adapter;
	HRESULT status;

	status = NdOpenAdapter(&IID_IND2Adapter, (const struct sockaddr *)address, sizeof(*address),
			       (void **)&adapter);
	if (status != ND_SUCCESS)
		return report("NdOpenAdapter", status);

	status = IND2Adapter_Query(adapter, &info, &size);
	if (status == ND_SUCCESS) {
		printf("transport: %s\n", netdirect_adapter_transport((IUnknown *)adapter));
		printf("requests in a send queue: %u\n", info.MaxInitiatorQueueDepth);
		printf("bytes in a request: %u\n", info.MaxTransferLength);
	} else {
		report("Query", status);
	}
	IND2Adapter_Release(adapter);
	return status;
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET };
	HRESULT status;

	if (argc != 2 || inet_pton(AF_INET, argv[1], &address.sin_addr) != 1) {
		fputs("usage: adapter IPV4-ADDRESS\n", stderr);
		return 2;
	}
	status = NdStartup();
	if (status != ND_SUCCESS) {
		report("NdStartup", status);
		return EXIT_FAILURE;
	}
	status = describe(&address);
	NdCleanup();
	return status == ND_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
