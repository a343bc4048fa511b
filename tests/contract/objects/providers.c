/* Providers, as middleware finds them and counts their references. */
#include "support/node.h"

#define ADAPTERS 3

static const IID *const provider_iids[] = { &IID_INDProvider, &IID_IND2Provider };

static IUnknown *create_provider(bool is_v2, bool through_factory)
{
	IClassFactory *factory;
	IUnknown *provider;

	if (!through_factory) {
		OK(DllGetClassObject(&IID_IUnknown, provider_iids[is_v2], (void **)&provider));
		return provider;
	}
	OK(DllGetClassObject(&IID_IUnknown, &IID_IClassFactory, (void **)&factory));
	OK(IClassFactory_CreateInstance(factory, NULL, provider_iids[is_v2], (void **)&provider));
	ck_assert_uint_eq(IClassFactory_Release(factory), 0);
	return provider;
}

static HRESULT open_at(IUnknown *provider, bool is_v2, union address address, IUnknown **adapter)
{
	IND2Provider *v2 = (IND2Provider *)provider;
	UINT64 id = 0;

	if (!is_v2)
		return INDProvider_OpenAdapter((INDProvider *)provider, &address.any,
					       sizeof(address), (INDAdapter **)adapter);
	/* An unknown address leaves the ID at 0, which OpenAdapter refuses in turn. */
	IND2Provider_ResolveAddress(v2, &address.any, sizeof(address), &id);
	return IND2Provider_OpenAdapter(v2, &IID_IND2Adapter, id, (void **)adapter);
}

static IUnknown *open_adapter(IUnknown *provider, bool is_v2)
{
	IUnknown *adapter;

	OK(open_at(provider, is_v2, suite_address(AF_INET, false), &adapter));
	return adapter;
}

static ULONG release(IUnknown *object)
{
	return object->lpVtbl->Release(object);
}

static ULONG count_of(IUnknown *object)
{
	object->lpVtbl->AddRef(object);
	return release(object);
}

static void choose_transport(void)
{
	setenv("ND_TRANSPORT", transport.name, true);
	setenv("ND_LOG", "off", false);
}

static void expect_nothing_alive(void)
{
	EXPECT(DllCanUnloadNow(), S_OK);
}

/* No test here calls NdStartup, since programs that load providers themselves do not. */
static const struct fixture fixture = { choose_transport, expect_nothing_alive };

TEST(either_provider_comes_directly_or_from_the_factory, "OB-2 OB-14", &fixture, .runs = 4)
{
	const bool is_v2 = run & 1;
	IUnknown *provider = create_provider(is_v2, run & 2);
	IUnknown *same;

	EXPECT(provider->lpVtbl->QueryInterface(provider, provider_iids[!is_v2], (void **)&same),
	       E_NOINTERFACE);
	OK(provider->lpVtbl->QueryInterface(provider, provider_iids[is_v2], (void **)&same));
	ck_assert_uint_eq(release(same), 1);
	ck_assert_uint_eq(release(open_adapter(provider, is_v2)), 0);
	ck_assert_uint_eq(release(provider), 0);
}

TEST(an_open_adapter_counts_as_a_reference_to_its_provider, "OB-1 OB-4", &fixture, .runs = 2)
{
	IUnknown *provider = create_provider(run, true);
	IUnknown *other = create_provider(run, true);
	IUnknown *first = open_adapter(provider, run);
	IUnknown *second = open_adapter(provider, run);
	IUnknown *none;

	ck_assert_uint_eq(count_of(provider), 3);
	ck_assert_uint_eq(release(other), 0);
	ck_assert(FAILED(open_at(provider, run, address_of("198.51.100.7"), &none)));
	ck_assert_uint_eq(count_of(first), 1);
	ck_assert_uint_eq(count_of(provider), 3);
	ck_assert_uint_eq(release(first), 0);
	ck_assert_uint_eq(release(provider), 1);

	/* The adapter's reference is enough to keep the provider working. */
	ck_assert_uint_eq(release(open_adapter(provider, run)), 0);
	EXPECT(DllCanUnloadNow(), S_FALSE);
	ck_assert_uint_eq(release(second), 0);
}

/* These are the calls of libfabric's start: it keeps the factory, and opens each listed address. */
static void start_as_libfabric(IClassFactory **factory, IND2Provider **provider,
			       IND2Adapter *adapters[ADAPTERS])
{
	ULONG size = 0;

	OK(DllGetClassObject(&IID_IUnknown, &IID_IClassFactory, (void **)factory));
	OK(IClassFactory_CreateInstance(*factory, NULL, &IID_IND2Provider, (void **)provider));
	EXPECT(IND2Provider_QueryAddressList(*provider, NULL, &size), ND_BUFFER_OVERFLOW);

	SOCKET_ADDRESS_LIST *list = malloc(size);
	const SOCKET_ADDRESS *entries = list->Address;
	OK(IND2Provider_QueryAddressList(*provider, list, &size));
	/* A short list is used again, so that every host has several adapters to close. */
	for (int i = 0; i < ADAPTERS; i++) {
		const SOCKET_ADDRESS *entry = &entries[i % list->iAddressCount];
		ND2_ADAPTER_INFO info = { .InfoVersion = ND_VERSION_2 };
		UINT64 id;

		OK(IND2Provider_ResolveAddress(*provider, entry->lpSockaddr,
					       (ULONG)entry->iSockaddrLength, &id));
		OK(IND2Provider_OpenAdapter(*provider, &IID_IND2Adapter, id,
					    (void **)&adapters[i]));
		size = sizeof(info);
		OK(IND2Adapter_Query(adapters[i], &info, &size));
		ck_assert_uint_eq(info.AdapterId, id);
		ck_assert(info.AdapterFlags & ND_ADAPTER_FLAG_LOOPBACK_CONNECTIONS_SUPPORTED);
	}
	free(list);
}

/* Each letter releases the provider or the next adapter. */
static const char *const shutdowns[] = { "pppaaa", "papapa", "apapap", "aaappp" };

TEST(libfabric_may_release_the_provider_once_for_each_adapter, "OB-1 OB-14", &fixture,
     .runs = COUNT_OF(shutdowns))
{
	for (int round = 0; round < 2; round++) {
		IND2Adapter *adapters[ADAPTERS];
		IND2Adapter **next = adapters;
		IClassFactory *factory;
		IND2Provider *provider;
		int count = 1 + ADAPTERS;

		start_as_libfabric(&factory, &provider, adapters);
		for (const char *step = shutdowns[run]; *step; step++) {
			count -= count > 0;
			if (*step == 'p')
				ck_assert_int_eq(IND2Provider_Release(provider), count);
			else
				ck_assert_uint_eq(release((IUnknown *)*next++), 0);
		}
		EXPECT(DllCanUnloadNow(), S_FALSE);
		ck_assert_uint_eq(IClassFactory_Release(factory), 0);
		expect_nothing_alive();
	}
}

TEST(releasing_a_dead_provider_does_nothing_and_its_memory_is_reused, "OB-1", &fixture, .runs = 2)
{
	IUnknown *provider = create_provider(run, false);

	ck_assert_uint_eq(release(provider), 0);
	ck_assert_uint_eq(release(provider), 0);
	expect_nothing_alive();

	IUnknown *next = create_provider(run, false);
	ck_assert_ptr_eq(next, provider);
	ck_assert_uint_eq(release(open_adapter(next, run)), 0);
	ck_assert_uint_eq(release(next), 0);
}
