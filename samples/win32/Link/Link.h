// One NetworkDirect connection, whose overlapped requests report to a port that threads serve.
#pragma once

#include <winsock2.h>

#include <functional>
#include <ndsupport.h>
#include <vector>
#include <wrl\client.h>

using Microsoft::WRL::ComPtr;

struct Failure {
	LPCWSTR step;
	HRESULT status;
};

void Check(HRESULT status, _In_z_ LPCWSTR step);
void CheckWin32(bool succeeded, _In_z_ LPCWSTR step);

// Runs the work between the start and the end of Winsock and ND, and returns the exit status.
int RunProgram(const std::function<void()> &work);

class CompletionPort
{
public:
	CompletionPort();
	~CompletionPort();
	CompletionPort(const CompletionPort &) = delete;
	CompletionPort &operator=(const CompletionPort &) = delete;

	void Watch(HANDLE file);

private:
	static unsigned __stdcall Serve(_In_ void *port);

	HANDLE m_port;
	std::vector<HANDLE> m_threads;
};

// One overlapped request at a time. A thread of the port sets the event.
class Request : public OVERLAPPED
{
public:
	Request();
	~Request();
	Request(const Request &) = delete;
	Request &operator=(const Request &) = delete;

	void Signal();
	void Wait();

private:
	HANDLE m_done;
};

struct Note {
	UINT64 address;
	UINT32 token;
	UINT32 length;
};

class Link
{
public:
	static const ULONG ChunkSize = 1 << 20;

	// All that the adapter touches, so that one registration covers it.
	struct Memory {
		Note incoming;
		Note outgoing;
		BYTE chunk[ChunkSize];
	};

	Link() = default;
	~Link();
	Link(const Link &) = delete;
	Link &operator=(const Link &) = delete;

	// Returns the port, in network order.
	USHORT Listen(SOCKADDR_IN local);

	// After either of these, one note may arrive.
	void Accept();
	void Connect(SOCKADDR_IN local, const SOCKADDR_IN &remote);
	void Disconnect();

	// Each of these four yields one result for Await.
	void ExpectNote();
	void Send(const Note &note);
	void WriteChunk(const Note &window, ULONG length);
	Note OpenWindow();

	void Await(ULONG results);
	void CloseWindow();

	const Note &LastNote() const;
	BYTE *Chunk();

private:
	void Open(const SOCKADDR_IN &local);
	void Finish(HRESULT started, _In_z_ LPCWSTR step);

	Request m_request;
	CompletionPort m_port;
	HANDLE m_file = nullptr;
	Memory *m_memory = nullptr;
	ComPtr<IND2Adapter> m_adapter;
	ComPtr<IND2CompletionQueue> m_queue;
	ComPtr<IND2MemoryRegion> m_region;
	ComPtr<IND2MemoryWindow> m_window;
	ComPtr<IND2QueuePair> m_pair;
	ComPtr<IND2Listener> m_listener;
	ComPtr<IND2Connector> m_connector;
};
