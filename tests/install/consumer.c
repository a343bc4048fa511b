/* A program outside the project: it opens the loopback adapter. */
#include <arpa/inet.h>
#include <netdirect.h>
#include <stdio.h>

int main(void)
{
	const struct sockaddr_in address = { .sin_family = AF_INET,
					     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	IND2Adapter *adapter = NULL;
	HRESULT status = NdStartup();

	if (status == ND_SUCCESS)
		status = NdOpenAdapter(&IID_IND2Adapter, (const struct sockaddr *)&address,
				       sizeof(address), (void **)&adapter);
	printf("%s %s\n", netdirect_version(), netdirect_status_name(status));
	return !adapter || IND2Adapter_Release(adapter);
}
