// A program whose inline operator new and delete use a heap: the process's, or with an argument its
// own.
#include <string>
#include <vector>
#include <windows.h>

#ifdef __clang__
#pragma clang diagnostic ignored "-Winline-new-delete"
#else
#pragma GCC diagnostic ignored "-Wsized-deallocation"
#endif

static HANDLE ownHeap;
static LONG blocks;

inline void *__cdecl operator new(size_t size)
{
	++blocks;
	return HeapAlloc(ownHeap ? ownHeap : GetProcessHeap(), 0, size);
}

inline void __cdecl operator delete(void *memory) noexcept
{
	blocks -= memory && HeapFree(ownHeap ? ownHeap : GetProcessHeap(), 0, memory);
}

struct Object {
	std::string name = std::to_string(1e30);
};

int main(int argc, char **)
{
	const LONG before = blocks;

	if (argc > 1)
		ownHeap = HeapCreate(0, 0, 0);

	Object *volatile object = new Object;
	object->name.append(100, 'x');

	const LONG most = blocks;
	delete object;
	std::vector<Object>(10).resize(100);
	printf("blocks %ld %ld\n", most - before, blocks - before);
	return ownHeap && !HeapDestroy(ownHeap);
}
