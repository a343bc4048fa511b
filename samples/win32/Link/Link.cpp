#include "stdafx.h"

#include "link.h"

static const int ThreadCount = 2;
static const ULONG QueueDepth = 4;

void Check(HRESULT status, LPCWSTR step)
{
	// ND_TIMEOUT passes SUCCEEDED().
	if (status != ND_SUCCESS)
		throw Failure{ step, status };
}

void CheckWin32(bool succeeded, LPCWSTR step)
{
	if (!succeeded)
		throw Failure{ step, HRESULT_FROM_WIN32(GetLastError()) };
}

int RunProgram(const std::function<void()> &work)
{
	int result = EXIT_SUCCESS;
	WSADATA winsock;

	if (WSAStartup(MAKEWORD(2, 2), &winsock) != 0)
		return EXIT_FAILURE;
	try {
		Check(NdStartup(), L"NdStartup");
		work();
	} catch (const Failure &failure) {
		fwprintf(stderr, L"%s failed with %08lx\n", failure.step, failure.status);
		result = EXIT_FAILURE;
	}
	NdCleanup();
	WSACleanup();
	return result;
}

CompletionPort::CompletionPort()
    : m_port(CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 0))
{
	CheckWin32(m_port, L"CreateIoCompletionPort");
}

CompletionPort::~CompletionPort()
{
	for (size_t i = 0; i < m_threads.size(); i++)
		PostQueuedCompletionStatus(m_port, 0, 0, nullptr);
	if (!m_threads.empty())
		WaitForMultipleObjects(static_cast<DWORD>(m_threads.size()), m_threads.data(), TRUE,
				       INFINITE);
	for (HANDLE thread : m_threads)
		CloseHandle(thread);
	CloseHandle(m_port);
}

void CompletionPort::Watch(HANDLE file)
{
	CheckWin32(CreateIoCompletionPort(file, m_port, 0, 0), L"CreateIoCompletionPort");
	// A receive that succeeds at once must not set its event, or the next wait would end too
	// soon.
	CheckWin32(SetFileCompletionNotificationModes(file, FILE_SKIP_COMPLETION_PORT_ON_SUCCESS),
		   L"SetFileCompletionNotificationModes");
	while (m_threads.size() < ThreadCount) {
		HANDLE thread = reinterpret_cast<HANDLE>(
			_beginthreadex(nullptr, 0, Serve, m_port, 0, nullptr));

		CheckWin32(thread, L"_beginthreadex");
		m_threads.push_back(thread);
	}
}

unsigned __stdcall CompletionPort::Serve(void *port)
{
	for (;;) {
		DWORD bytes;
		ULONG_PTR key;
		OVERLAPPED *overlapped;

		GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, INFINITE);
		if (!overlapped)
			return 0;
		static_cast<Request *>(overlapped)->Signal();
	}
}

Request::Request() : OVERLAPPED(), m_done(CreateEvent(nullptr, FALSE, FALSE, nullptr))
{
	CheckWin32(m_done, L"CreateEvent");
}

Request::~Request()
{
	CloseHandle(m_done);
}

void Request::Signal()
{
	SetEvent(m_done);
}

void Request::Wait()
{
	WaitForSingleObject(m_done, INFINITE);
}

Link::~Link()
{
	// The memory must outlive everything that may still use it.
	m_connector.Reset();
	m_pair.Reset();
	m_window.Reset();
	m_region.Reset();
	if (m_memory)
		VirtualFree(m_memory, 0, MEM_RELEASE);
	if (m_file)
		CloseHandle(m_file);
}

void Link::Finish(HRESULT started, LPCWSTR step)
{
	if (started == ND_PENDING) {
		m_request.Wait();
		started = m_queue->GetOverlappedResult(&m_request, FALSE);
	}
	Check(started, step);
}

void Link::Open(const SOCKADDR_IN &local)
{
	Check(NdOpenAdapter(IID_IND2Adapter, reinterpret_cast<const SOCKADDR *>(&local),
			    sizeof(local), &m_adapter),
	      L"NdOpenAdapter");
	Check(m_adapter->CreateOverlappedFile(&m_file), L"CreateOverlappedFile");
	m_port.Watch(m_file);
	Check(m_adapter->CreateCompletionQueue(IID_IND2CompletionQueue, m_file, 2 * QueueDepth, 0,
					       0, &m_queue),
	      L"CreateCompletionQueue");
	Check(m_adapter->CreateQueuePair(IID_IND2QueuePair, m_queue.Get(), m_queue.Get(), nullptr,
					 QueueDepth, QueueDepth, 1, 1, 0, &m_pair),
	      L"CreateQueuePair");
	Check(m_adapter->CreateConnector(IID_IND2Connector, m_file, &m_connector),
	      L"CreateConnector");
	Check(m_adapter->CreateMemoryRegion(IID_IND2MemoryRegion, m_file, &m_region),
	      L"CreateMemoryRegion");

	m_memory = static_cast<Memory *>(
		VirtualAlloc(nullptr, sizeof(*m_memory), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
	CheckWin32(m_memory, L"VirtualAlloc");
	Finish(m_region->Register(m_memory, sizeof(*m_memory), ND_MR_FLAG_ALLOW_LOCAL_WRITE,
				  &m_request),
	       L"Register");
	ExpectNote();
}

USHORT Link::Listen(SOCKADDR_IN local)
{
	SOCKADDR *const address = reinterpret_cast<SOCKADDR *>(&local);
	ULONG size = sizeof(local);

	local.sin_port = 0;
	Open(local);
	Check(m_adapter->CreateListener(IID_IND2Listener, m_file, &m_listener), L"CreateListener");
	Check(m_listener->Bind(address, size), L"Bind");
	Check(m_listener->Listen(0), L"Listen");
	Check(m_listener->GetLocalAddress(address, &size), L"GetLocalAddress");
	return local.sin_port;
}

void Link::Accept()
{
	Finish(m_listener->GetConnectionRequest(m_connector.Get(), &m_request),
	       L"GetConnectionRequest");
	Finish(m_connector->Accept(m_pair.Get(), 0, 0, nullptr, 0, &m_request), L"Accept");
}

void Link::Connect(SOCKADDR_IN local, const SOCKADDR_IN &remote)
{
	const SOCKADDR *const peer = reinterpret_cast<const SOCKADDR *>(&remote);

	local.sin_port = 0;
	Open(local);
	Check(m_connector->Bind(reinterpret_cast<SOCKADDR *>(&local), sizeof(local)), L"Bind");
	Finish(m_connector->Connect(m_pair.Get(), peer, sizeof(remote), 0, 0, nullptr, 0,
				    &m_request),
	       L"Connect");
	Finish(m_connector->CompleteConnect(&m_request), L"CompleteConnect");
}

void Link::Disconnect()
{
	Finish(m_connector->Disconnect(&m_request), L"Disconnect");
}

void Link::ExpectNote()
{
	const ND2_SGE sge = { &m_memory->incoming, sizeof(Note), m_region->GetLocalToken() };

	Check(m_pair->Receive(nullptr, &sge, 1), L"Receive");
}

void Link::Send(const Note &note)
{
	const ND2_SGE sge = { &m_memory->outgoing, sizeof(Note), m_region->GetLocalToken() };

	m_memory->outgoing = note;
	Check(m_pair->Send(nullptr, &sge, 1, 0), L"Send");
}

void Link::WriteChunk(const Note &window, ULONG length)
{
	const ND2_SGE sge = { m_memory->chunk, length, m_region->GetLocalToken() };

	Check(m_pair->Write(nullptr, &sge, 1, window.address, window.token, 0), L"Write");
}

Note Link::OpenWindow()
{
	Check(m_adapter->CreateMemoryWindow(IID_IND2MemoryWindow, &m_window),
	      L"CreateMemoryWindow");
	Check(m_pair->Bind(nullptr, m_region.Get(), m_window.Get(), m_memory->chunk, ChunkSize,
			   ND_OP_FLAG_ALLOW_WRITE),
	      L"Bind");
	return Note{ reinterpret_cast<ULONG_PTR>(m_memory->chunk), m_window->GetRemoteToken(),
		     ChunkSize };
}

void Link::CloseWindow()
{
	Check(m_pair->Invalidate(nullptr, m_window.Get(), 0), L"Invalidate");
	Await(1);
}

void Link::Await(ULONG results)
{
	while (results) {
		ND2_RESULT result;

		if (m_queue->GetResults(&result, 1)) {
			Check(result.Status, L"A transfer");
			results--;
		} else {
			Finish(m_queue->Notify(ND_CQ_NOTIFY_ANY, &m_request), L"Notify");
		}
	}
}

const Note &Link::LastNote() const
{
	return m_memory->incoming;
}

BYTE *Link::Chunk()
{
	return m_memory->chunk;
}
