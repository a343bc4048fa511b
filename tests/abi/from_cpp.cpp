// The interfaces as C++ sees them: the same layouts, and virtual calls on the library's C objects.
#include "support/test.h"

#include <arpa/inet.h>
#include <netdirect.h>
#include <rdma/winverbs.h>
#include <type_traits>

#define LAYOUT(type, size, alignment) \
	static_assert(sizeof(type) == (size) && alignof(type) == (alignment), #type);
#define FIELD(type, field, offset, size) \
	static_assert(offsetof(type, field) == (offset), #type "." #field);
#define TAG(keyword, type) static_assert(std::is_same<keyword _##type, type>::value, #type);
#include "layouts.def"

#define VALUE(name, value) static_assert((name) == (value), #name);
#define STATUS(name, code) \
	static_assert((name) == (HRESULT)(code) && std::is_same<decltype(name), HRESULT>::value, \
		      #name);
#define ALIAS STATUS
#include "values.def"

#define IFACE(iface, slots, iid) \
	static_assert(sizeof(iface) == sizeof(void *) && std::is_abstract<iface>::value && \
			      !std::has_virtual_destructor<iface>::value, \
		      #iface);
#include "interfaces.def"

// In the Itanium ABI, a pointer to a virtual method holds the offset of its slot.
template <typename Method> static size_t slot_of(Method method)
{
	size_t words[2];

	static_assert(sizeof(words) == sizeof(method), "a pointer and an adjustment");
	memcpy(words, &method, sizeof(words));
	return words[0] / sizeof(void *);
}

TEST(each_virtual_method_has_its_slot_and_type, "", NULL)
{
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SLOT(iface, index, method, result, ...) \
	ck_assert_msg((slot_of<result (iface::*)(__VA_ARGS__)>(&iface::method)) == (index), \
		      #iface "::" #method);
#define SLOT0(iface, index, method, result) SLOT(iface, index, method, result, void)
// NOLINTEND(bugprone-macro-parentheses)
#include "slots.def"
}

TEST(virtual_calls_reach_the_objects, "OB-1 OB-2 DT-29", NULL)
{
	sockaddr_in address = {};
	IND2Adapter *adapter = nullptr;
	IND2CompletionQueue *cq = nullptr;
	IND2QueuePair *qp = nullptr;
	HANDLE file = nullptr;
	OVERLAPPED ov = {};
	ND2_RESULT result = {};

	address.sin_family = AF_INET;
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	ck_assert(NdStartup() == ND_SUCCESS);
	ck_assert(NdOpenAdapter(IID_IND2Adapter, reinterpret_cast<sockaddr *>(&address),
				sizeof(address),
				reinterpret_cast<void **>(&adapter)) == ND_SUCCESS);
	ck_assert(adapter->CreateOverlappedFile(&file) == ND_SUCCESS);
	ck_assert(adapter->CreateCompletionQueue(IID_IND2CompletionQueue, file, 2, 0, 0,
						 reinterpret_cast<void **>(&cq)) == ND_SUCCESS);
	ck_assert(adapter->CreateQueuePair(IID_IND2QueuePair, cq, cq, &file, 1, 1, 1, 1, 0,
					   reinterpret_cast<void **>(&qp)) == ND_SUCCESS);

	IND2Overlapped *base = cq;
	ck_assert(cq->Notify(ND_CQ_NOTIFY_ANY, &ov) == ND_PENDING);
	ck_assert(IND2QueuePair_Receive(qp, &ov, nullptr, 0) == ND_SUCCESS);
	ck_assert(qp->Flush() == ND_SUCCESS);
	ck_assert(base->GetOverlappedResult(&ov, TRUE) == ND_SUCCESS);
	ck_assert(cq->GetResults(&result, 1) == 1 && result.Status == ND_CANCELED);
	ck_assert(result.RequestContext == &ov && result.QueuePairContext == &file);
	ck_assert(qp->Release() == 0 && cq->Release() == 0 && adapter->Release() == 0);
	ck_assert(CloseHandle(file) && IID_IUnknown != IID_IND2Adapter);
}

TEST(virtual_calls_reach_the_winverbs_objects, "OB-1 OB-2 WV-1", NULL)
{
	sockaddr_in address = {};
	WV_DEVICE_ADDRESS place = {};
	IWVProvider *provider = nullptr;
	IWVDevice *device = nullptr;
	IWVCompletionQueue *cq = nullptr;
	OVERLAPPED ov = {};
	SIZE_T entries = 2;
	DWORD bytes = 0;

	address.sin_family = AF_INET;
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	ck_assert(WvGetObject(IID_IWVProvider, reinterpret_cast<void **>(&provider)) == WV_SUCCESS);
	ck_assert(provider->TranslateAddress(reinterpret_cast<sockaddr *>(&address), &place) ==
		  WV_SUCCESS);
	ck_assert(provider->OpenDevice(place.DeviceGuid, &device) == WV_SUCCESS);
	ck_assert(IWVDevice_CreateCompletionQueue(device, &entries, &cq) == WV_SUCCESS);

	IWVOverlapped *base = cq;
	ck_assert(cq->Notify(WvCqNextCompletion, &ov) == WV_IO_PENDING);
	ck_assert(base->CancelOverlappedRequests() == WV_SUCCESS);
	ck_assert(base->GetOverlappedResult(&ov, &bytes, TRUE) == WV_CANCELLED);
	ck_assert(cq->Release() == 0 && device->Release() == 0 && provider->Release() == 0);
}
