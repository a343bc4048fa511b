/* Winsock's catalogue, through which programs that do without NdOpenAdapter find a provider. */
#include "compat/win32/error.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/sockets.h"
#include "nd/module.h"

#include <nddef.h>
#include <stdlib.h>

/*
 * Loaders recognise an ND provider by these flags, its version, and socket type -1 with protocol 0.
 */
#define SERVICES \
	(XP1_GUARANTEED_DELIVERY | XP1_GUARANTEED_ORDER | XP1_MESSAGE_ORIENTED | XP1_CONNECT_DATA)
#define NO_SOCKET_TYPE (-1)

/* v2 comes first, for loaders that take the first entry. Both providers are in this library. */
static const struct {
	int version;
	GUID id;
} providers[] = {
	{ ND_VERSION_2,
	  { 0x6f1d83b2, 0x47ac, 0x4e59, { 0x9b, 0x30, 0xd5, 0x8e, 0x21, 0xc7, 0x64, 0xfa } } },
	{ ND_VERSION_1,
	  { 0x3c97e4a1, 0xd208, 0x4b6f, { 0x85, 0x1e, 0x7a, 0x42, 0xf9, 0x0b, 0xc3, 0x5d } } },
};

static const struct {
	int family;
	int address_size;
} families[] = { { AF_INET, sizeof(SOCKADDR_IN) }, { AF_INET6, sizeof(SOCKADDR_IN6) } };

#define ENTRY_COUNT (ARRAY_SIZE(providers) * ARRAY_SIZE(families))

static int fail_with(INT *error, INT code)
{
	if (error)
		*error = code;
	return SOCKET_ERROR;
}

int WSCEnumProtocols(const INT *protocols, WSAPROTOCOL_INFOW *entries, DWORD *size, INT *error)
{
	const DWORD needed = ENTRY_COUNT * sizeof(*entries);

	if (!size)
		return fail_with(error, WSAEFAULT);
	/* A list of protocols ends at 0, so it can never name the providers' protocol, 0. */
	if (protocols)
		return 0;
	if (!entries || *size < needed) {
		*size = needed;
		return fail_with(error, WSAENOBUFS);
	}
	for (DWORD i = 0; i < ENTRY_COUNT; i++) {
		const size_t provider = i / ARRAY_SIZE(families);
		const size_t family = i % ARRAY_SIZE(families);

		entries[i] = (WSAPROTOCOL_INFOW){
			.dwServiceFlags1 = SERVICES,
			.dwProviderFlags = PFL_HIDDEN | PFL_NETWORKDIRECT_PROVIDER,
			.ProviderId = providers[provider].id,
			.dwCatalogEntryId = i + 1,
			.ProtocolChain.ChainLen = BASE_PROTOCOL,
			.iVersion = providers[provider].version,
			.iAddressFamily = families[family].family,
			.iMaxSockAddr = families[family].address_size,
			.iMinSockAddr = families[family].address_size,
			.iSocketType = NO_SOCKET_TYPE,
			.szProtocol = L"libnetdirect",
		};
	}
	return ENTRY_COUNT;
}

static bool is_listed(const GUID *id)
{
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		if (IsEqualGUID(id, &providers[i].id))
			return true;
	}
	return false;
}

int WSCGetProviderPath(const GUID *provider, WCHAR *path, INT *length, INT *error)
{
	if (!provider || !length)
		return fail_with(error, WSAEFAULT);
	if (!is_listed(provider))
		return fail_with(error, WSAEINVAL);

	char *file = module_own_path();
	if (!file)
		return fail_with(error, WSAENOBUFS);

	const INT needed = (INT)text_widen_into(NULL, 0, file, strlen(file) + 1);
	const bool fits = path && *length >= needed;
	if (fits)
		text_widen_into(path, (size_t)needed, file, strlen(file) + 1);
	else
		*length = needed;
	free(file);
	return fits ? 0 : fail_with(error, WSAEFAULT);
}
