// A WinVerbs program in the Windows manner. Two threads connect with blocking calls. The client
// writes into the server's buffer, reads it back, and ends with a Send.
#include <windows.h>

#include <process.h>
#include <rdma\winverbs.h>
#include <stdio.h>
#include <tchar.h>
#include <wrl\client.h>

using Microsoft::WRL::ComPtr;

#define REQUIRE(condition) Require(condition, #condition)
#define CHECK(call) REQUIRE((call) == WV_SUCCESS)

static const char Greeting[] = "written and read back";
static const UINT32 Farewell = 0x01020304;

static void Require(bool holds, const char *what)
{
	if (!holds) {
		fprintf(stderr, "not true: %s\n", what);
		exit(EXIT_FAILURE);
	}
}

// Travels as the private data of the server's Accept.
struct Target {
	NET64 address;
	NET32 rkey;
};

struct Side {
	ComPtr<IWVDevice> device;
	ComPtr<IWVProtectionDomain> domain;
	ComPtr<IWVCompletionQueue> queue;
	ComPtr<IWVConnectQueuePair> pair;
	ComPtr<IWVConnectEndpoint> endpoint;
	WV_MEMORY_KEYS keys = {};
	char buffer[2][sizeof(Greeting)] = {};
};

static void Open(Side &side, IWVProvider *provider, const SOCKADDR *address)
{
	WV_DEVICE_ADDRESS place;
	WV_QP_CREATE create;
	WV_QP_ATTRIBUTES attributes;
	SIZE_T entries = 4;

	CHECK(provider->TranslateAddress(address, &place));
	CHECK(provider->OpenDevice(place.DeviceGuid, &side.device));
	CHECK(side.device->AllocateProtectionDomain(&side.domain));
	CHECK(side.device->CreateCompletionQueue(&entries, &side.queue));
	CHECK(side.domain->RegisterMemory(side.buffer, sizeof(side.buffer),
					  WV_ACCESS_REMOTE_READ | WV_ACCESS_REMOTE_WRITE, NULL,
					  &side.keys));

	RtlZeroMemory(&create, sizeof(create));
	create.pSendCq = create.pReceiveCq = side.queue.Get();
	create.Context = &side;
	create.SendDepth = create.ReceiveDepth = 2;
	create.SendSge = create.ReceiveSge = 1;
	create.InitiatorDepth = create.ResponderResources = 1;
	create.QpType = WvQpTypeRc;
	create.QpFlags = WV_QP_SIGNAL_SENDS;
	CHECK(side.domain->CreateConnectQueuePair(&create, &side.pair));

	RtlZeroMemory(&attributes, sizeof(attributes));
	attributes.QpState = WvQpStateInit;
	attributes.AddressVector.PortNumber = place.PortNumber;
	CHECK(side.pair->Modify(&attributes, WV_QP_ATTR_STATE, NULL));
	CHECK(provider->CreateConnectEndpoint(&side.endpoint));
}

static WV_SGE Element(Side &side, int index)
{
	return { side.buffer[index], sizeof(Greeting), side.keys.Lkey };
}

static WV_COMPLETION Await(Side &side, WV_OPCODE opcode)
{
	WV_COMPLETION completion;

	while (side.queue->Poll(&completion, 1) == 0)
		CHECK(side.queue->Notify(WvCqNextCompletion, NULL));
	REQUIRE(completion.Status == WvWcSuccess && completion.Opcode == opcode &&
		completion.QpContext == &side);
	return completion;
}

static WV_CONNECT_PARAM Parameters()
{
	WV_CONNECT_PARAM parameters;

	RtlZeroMemory(&parameters, sizeof(parameters));
	parameters.InitiatorDepth = parameters.ResponderResources = 1;
	parameters.RetryCount = parameters.RnrRetryCount = 7;
	return parameters;
}

static unsigned __stdcall RunClient(void *server)
{
	SOCKADDR_IN local = *static_cast<SOCKADDR_IN *>(server);
	WV_CONNECT_PARAM parameters = Parameters();
	WV_CONNECT_ATTRIBUTES attributes;
	ComPtr<IWVProvider> provider;
	Side side;
	Target target;

	local.sin_port = 0;
	CHECK(WvGetObject(IID_IWVProvider, (LPVOID *)provider.GetAddressOf()));

	Open(side, provider.Get(), (SOCKADDR *)&local);
	CHECK(side.endpoint->BindAddress((SOCKADDR *)&local));
	CHECK(side.endpoint->Connect(side.pair.Get(), (SOCKADDR *)server, &parameters, NULL));
	CHECK(side.endpoint->Query(&attributes));
	RtlCopyMemory(&target, attributes.Param.Data, sizeof(target));
	CHECK(side.endpoint->Accept(NULL, &parameters, NULL));

	WV_SGE out = Element(side, 0);
	WV_SGE in = Element(side, 1);
	strcpy_s(side.buffer[0], Greeting);
	CHECK(side.pair->Write(1, &out, 1, 0, 0, target.address, target.rkey));
	CHECK(side.pair->Read(2, &in, 1, 0, target.address, target.rkey));
	Await(side, WvRdmaWrite);
	Await(side, WvRdmaRead);
	CHECK(side.pair->Send(3, &in, 1, WV_SEND_IMMEDIATE, htonl(Farewell)));
	REQUIRE(Await(side, WvSend).WrId == 3);
	CHECK(side.endpoint->Disconnect(NULL));
	return 0;
}

static void Serve(IWVProvider *provider, SOCKADDR *address)
{
	WV_CONNECT_PARAM parameters = Parameters();
	WV_CONNECT_ATTRIBUTES attributes;
	ComPtr<IWVConnectEndpoint> listener;
	Side side;

	Open(side, provider, address);

	WV_SGE in = Element(side, 1);
	const Target target = { htonll((ULONG_PTR)side.buffer[0]), side.keys.Rkey };

	CHECK(provider->CreateConnectEndpoint(&listener));
	CHECK(listener->BindAddress(address));
	CHECK(listener->Listen(1));
	CHECK(listener->Query(&attributes));

	HANDLE client =
		(HANDLE)_beginthreadex(NULL, 0, RunClient, &attributes.LocalAddress.Sin, 0, NULL);
	CHECK(listener->GetRequest(side.endpoint.Get(), NULL));
	CHECK(side.pair->PostReceive(0, &in, 1));
	RtlCopyMemory(parameters.Data, &target, sizeof(target));
	parameters.DataLength = sizeof(target);
	CHECK(side.endpoint->Accept(side.pair.Get(), &parameters, NULL));

	const WV_COMPLETION message = Await(side, WvReceive);
	REQUIRE(message.Flags & WV_WC_IMMEDIATE);
	_tprintf(_T("%hs, %hs, %lu bytes, %08lx\n"), side.buffer[0], side.buffer[1], message.Length,
		 ntohl(message.ImmediateData));
	CHECK(side.endpoint->NotifyDisconnect(NULL));
	CHECK(side.endpoint->Disconnect(NULL));
	REQUIRE(WaitForSingleObject(client, INFINITE) == WAIT_OBJECT_0 && CloseHandle(client));
}

int __cdecl _tmain(int argc, TCHAR *argv[])
{
	IWVProvider *provider = NULL;
	SOCKADDR_IN address;
	INT size = sizeof(address);

	REQUIRE(argc == 2 &&
		WSAStringToAddress(argv[1], AF_INET, NULL, (SOCKADDR *)&address, &size) == 0);
	CHECK(WvGetObject(IID_IWVProvider, (LPVOID *)&provider));
	Serve(provider, (SOCKADDR *)&address);
	REQUIRE(provider->Release() == 0);
	return EXIT_SUCCESS;
}
