/*
 * After ibv_fork_init, a child lacks every page that has a registered byte, and so may lack any
 * page of the heap. A child that only calls exec must survive the library's fork handlers all the
 * same.
 */
#include "support/api.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
	static uint8_t buffer[64];
	struct site site = { .api = &api_v2,
			     .address = suite_address(AF_INET, true),
			     .buffer = buffer,
			     .size = sizeof(buffer) };
	struct end end = { .site = &site };
	OVERLAPPED ov = { .hEvent = CreateEvent(NULL, TRUE, FALSE, NULL) };
	union address address;
	IUnknown *listener;
	int status;

	REQUIRE(!NdStartup() && !site_open(&site) && !end_open(&end, 1));
	REQUIRE(netdirect_alloc(1) && netdirect_alloc(NETDIRECT_DIRECT_SIZE));
	REQUIRE(!site.api->listen(&site, &address, &listener));
	REQUIRE(site.api->get_request(&end, listener, &ov) == ND_PENDING);

	const uintptr_t heap_end = (uintptr_t)sbrk(0);
	const uintptr_t heap = (heap_end - mallinfo2().arena) & -(uintptr_t)getpagesize();
	REQUIRE((uintptr_t)listener > heap && (uintptr_t)listener < heap_end);
	REQUIRE(!madvise((void *)heap, heap_end - heap, MADV_DONTFORK));

	const pid_t child = fork();
	if (!child)
		_exit(EXIT_SUCCESS);
	REQUIRE(waitpid(child, &status, 0) == child && !status);
	return EXIT_SUCCESS;
}
