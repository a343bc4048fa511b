/* A program outside the project: it opens the loopback adapter, and a WinVerbs provider. */
#include <arpa/inet.h>
#include <netdirect.h>
#include <rdma/winverbs.h>
#include <stdio.h>

int main(void)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	IND2Adapter *adapter = NULL;
	IWVProvider *provider = NULL;
	HRESULT status = NdStartup();

	if (status == ND_SUCCESS)
		status = NdOpenAdapter(&IID_IND2Adapter, (const struct sockaddr *)&address,
				       sizeof(address), (void **)&adapter);
	if (status == ND_SUCCESS)
		status = WvGetObject(&IID_IWVProvider, (void **)&provider);
	printf("%s %s\n", netdirect_version(), netdirect_status_name(status));
	return !provider || IWVProvider_Release(provider) || IND2Adapter_Release(adapter);
}
