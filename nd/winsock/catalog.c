/* Winsock's catalogue, through which programs that do without NdOpenAdapter find the provider. */
#include "compat/win32/error.h"
#include "compat/win32/module.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/sockets.h"

#include <nddef.h>
#include <stdlib.h>

/* Loaders know an ND provider by these flags, its version, and socket type -1 with protocol 0. */
#define SERVICES \
	(XP1_GUARANTEED_DELIVERY | XP1_GUARANTEED_ORDER | XP1_MESSAGE_ORIENTED | XP1_CONNECT_DATA)
#define NO_SOCKET_TYPE (-1)

DEFINE_GUID(provider_id, 0x6f1d83b2, 0x47ac, 0x4e59, 0x9b, 0x30, 0xd5, 0x8e, 0x21, 0xc7, 0x64,
	    0xfa);

static const struct {
	int family;
	int address_size;
} families[] = { { AF_INET, sizeof(SOCKADDR_IN) }, { AF_INET6, sizeof(SOCKADDR_IN6) } };

static int fail(INT *error, INT code)
{
	if (error)
		*error = code;
	return SOCKET_ERROR;
}

int WSCEnumProtocols(const INT *protocols, WSAPROTOCOL_INFOW *entries, DWORD *size, INT *error)
{
	const DWORD needed = ARRAY_SIZE(families) * sizeof(*entries);

	if (!size)
		return fail(error, WSAEFAULT);
	/* A list ends at 0, so it can never name the provider's protocol. */
	if (protocols)
		return 0;
	if (!entries || *size < needed) {
		*size = needed;
		return fail(error, WSAENOBUFS);
	}
	for (DWORD i = 0; i < ARRAY_SIZE(families); i++) {
		entries[i] = (WSAPROTOCOL_INFOW){
			.dwServiceFlags1 = SERVICES,
			.dwProviderFlags = PFL_HIDDEN | PFL_NETWORKDIRECT_PROVIDER,
			.ProviderId = provider_id,
			.dwCatalogEntryId = i + 1,
			.ProtocolChain.ChainLen = BASE_PROTOCOL,
			.iVersion = ND_VERSION_2,
			.iAddressFamily = families[i].family,
			.iMaxSockAddr = families[i].address_size,
			.iMinSockAddr = families[i].address_size,
			.iSocketType = NO_SOCKET_TYPE,
			.szProtocol = L"libnetdirect",
		};
	}
	return ARRAY_SIZE(families);
}

int WSCGetProviderPath(const GUID *provider, WCHAR *path, INT *length, INT *error)
{
	if (!provider || !length)
		return fail(error, WSAEFAULT);
	if (!IsEqualGUID(provider, &provider_id))
		return fail(error, WSAEINVAL);

	char *file = module_own_path();
	if (!file)
		return fail(error, WSAENOBUFS);

	const INT needed = (INT)text_widen_into(NULL, 0, file, strlen(file) + 1);
	const bool fits = path && *length >= needed;
	if (fits)
		text_widen_into(path, (size_t)needed, file, strlen(file) + 1);
	else
		*length = needed;
	free(file);
	return fits ? 0 : fail(error, WSAEFAULT);
}
