// Windows C++ code whose results depend on more than one function. tests/win32/run reads the
// output.
// clang-format off
#include <sys/select.h>
#include <functional>
#include <pthread.h>
using namespace std;
#include <windows.h>
#include <process.h>
#include <iostream>
// clang-format on

static int destructors;
static int threadDestructors;

template <int *Count> struct Counted {
	~Counted()
	{
		++*Count;
	}
};

static unsigned __stdcall EndWithinTry(void *)
{
	static thread_local const Counted<&threadDestructors> perThread;
	const Counted<&destructors> local;

	try {
		_endthreadex(7);
	} catch (...) {
		return 1;
	}
	return 2;
}

static void *EndOtherThread(void *)
{
	EndWithinTry(nullptr);
	abort();
}

static void EndThreads()
{
	HANDLE handle = CreateThread(nullptr, 0, EndWithinTry, nullptr, 0, nullptr);
	DWORD code = 0;
	pthread_t other;

	WaitForSingleObject(handle, INFINITE);
	GetExitCodeThread(handle, &code);
	CloseHandle(handle);
	if (!pthread_create(&other, nullptr, EndOtherThread, nullptr))
		pthread_join(other, nullptr);
	printf("threads %lu %d %d\n", code, destructors, threadDestructors);
}

static void Scan()
{
	long real = 0;
	DWORD pair[2] = { 0, 9 };
	unsigned long other = 1UL << 40;
	WCHAR word[8];

	sscanf_s("-5", "%ld", &real);
	std::sscanf("6", "%lu", &pair[0]);
	swscanf_s(L"word 8", L"%s %lu", word, 8U, &other);
	printf("scanned %I64d %u %u %I64u %ls\n", real, pair[0], pair[1], other, word);
}

static void Count()
{
	volatile LONG pair[2] = { 0, 0 };
	volatile long real = 0;
	LONG64 large = MAXULONG;
	LONG64 *const pointer = &large;

	::InterlockedDecrement(pair);
	::InterlockedDecrement((&real));
	::InterlockedIncrement64(pointer);
	printf("counted %ld %ld %I64d %I64d\n", pair[0], pair[1], real, large);
}

// Members may have the names of socket calls.
struct Channel {
	static const SOCKET descriptor = INVALID_SOCKET;

	int bind() const
	{
		const SOCKADDR address = {};

		return ::bind(descriptor, &address, sizeof(address)) ? WSAGetLastError() : 0;
	}

	int recv(size_t size) const
	{
		char buffer[8];

		return ::recv(descriptor, buffer, size, 0) < 0 ? WSAGetLastError() : 0;
	}

	static int select()
	{
		timeval never = { -1, 0 };

		return ::select(0, nullptr, nullptr, nullptr, &never) ? WSAGetLastError() : 0;
	}
};

static void MixWidths()
{
	wstring word;
	int number = 0;

	wcout << L"streams ";
	wcin >> word;
	if (scanf("%d", &number) == 1)
		printf("%d ", number);
	wcin.get();
	wcin.unget();
	wcout << word << wcin.get() << L' ';
	cout << "end" << endl;
}

int main(int argc, char **)
{
	const Channel channel = {};

	MixWidths();
	EndThreads();
	Scan();
	Count();
	printf("sockets %d", channel.bind());
	printf(" %d", Channel::select());
	printf(" %d\n", channel.recv(static_cast<size_t>(argc)));
}
