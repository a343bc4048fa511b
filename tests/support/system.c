#include "system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <net/if.h>
#include <netdb.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A sanitizer's, if there is one. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);

#define LONG_WAIT_MS 20
#define LONG_NAP_MS 5

void give_up(const char *file, int line, const char *what)
{
	fprintf(stderr, "%s:%d: process %d: this does not hold: %s\n", file, line, getpid(), what);
	abort();
}

union address address_of(const char *text)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST };
	union address address = { 0 };
	struct addrinfo *found;

	REQUIRE(!getaddrinfo(text, NULL, &hints, &found));
	memcpy(&address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return address;
}

union address suite_address(int family, bool of_server)
{
	const char *list = getenv("ND_TEST_ADDRESS");
	char text[128];

	if (!list || !*list)
		return address_of(family == AF_INET ? "127.0.0.1" : "::1");
	if (family == AF_INET6)
		list = getenv("ND_TEST_ADDRESS6");
	if (!list)
		return (union address){ 0 };
	if (of_server && strchr(list, ','))
		list = strchr(list, ',') + 1;
	snprintf(text, sizeof(text), "%.*s", (int)strcspn(list, ","), list);
	return address_of(text);
}

HRESULT status_of(const OVERLAPPED *overlapped)
{
	return (HRESULT)__atomic_load_n(&overlapped->Internal, __ATOMIC_ACQUIRE);
}

HRESULT await_status(const OVERLAPPED *overlapped)
{
	const uint64_t until = now_ms() + PATIENCE_MS;

	while (status_of(overlapped) == ND_PENDING && now_ms() < until)
		nap_before(until);
	return status_of(overlapped);
}

uint64_t read_clock_us(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

uint64_t now_ms(void)
{
	return read_clock_us(CLOCK_MONOTONIC) / 1000;
}

void sleep_ms(uint32_t milliseconds)
{
	usleep(milliseconds * 1000);
}

void nap(void)
{
	usleep(200);
}

/* In the guest each wake-up is dear, so on a device the naps of a long wait are longer. */
void nap_before(uint64_t until)
{
	const char *address = getenv("ND_TEST_ADDRESS");

	if (address && *address && now_ms() + PATIENCE_MS > until + LONG_WAIT_MS)
		sleep_ms(LONG_NAP_MS);
	else
		nap();
}

uint32_t random_below(uint64_t *state, uint32_t bound)
{
	*state = *state * UINT64_C(6364136223846793005) + 1;
	return (uint32_t)((*state >> 32) * bound >> 32);
}

static uint8_t pattern_at(size_t index, uint32_t seed)
{
	return (uint8_t)((((uint32_t)index + seed * 40503U) * 2654435761U) >> 24);
}

void fill_pattern(uint8_t *data, size_t size, uint32_t seed)
{
	for (size_t i = 0; i < size; i++)
		data[i] = pattern_at(i, seed);
}

bool has_pattern(const uint8_t *data, size_t size, uint32_t seed)
{
	for (size_t i = 0; i < size; i++) {
		if (data[i] != pattern_at(i, seed))
			return false;
	}
	return true;
}

int count_entries(const char *folder)
{
	DIR *listing = opendir(folder);
	int count = 0;

	REQUIRE(listing);
	for (const struct dirent *entry; (entry = readdir(listing));)
		count += entry->d_name[0] != '.';
	closedir(listing);
	return count;
}

/* A file that has vanished has none. */
static int count_lines(const char *path, const char *part)
{
	FILE *file = fopen(path, "r");
	char line[512];
	int count = 0;

	while (file && fgets(line, sizeof(line), file))
		count += strstr(line, part) != NULL;
	if (file)
		fclose(file);
	return count;
}

int count_mappings(const char *name)
{
	return count_lines("/proc/self/maps", name);
}

int count_library_threads(void)
{
	DIR *listing = opendir("/proc/self/task");
	char path[300];
	int count = 0;

	REQUIRE(listing);
	for (const struct dirent *entry; (entry = readdir(listing));) {
		snprintf(path, sizeof(path), "/proc/self/task/%s/stat", entry->d_name);
		count += entry->d_name[0] != '.' && count_lines(path, "(nd-");
	}
	closedir(listing);
	return count;
}

int count_descriptors(void)
{
	return count_entries("/proc/self/fd");
}

bool nothing_is_left(int descriptors)
{
	return DllCanUnloadNow() == S_OK && !count_library_threads() &&
	       count_descriptors() == descriptors && !count_mappings("memfd:netdirect ");
}

size_t heap_in_use(void)
{
	return __sanitizer_get_current_allocated_bytes ? __sanitizer_get_current_allocated_bytes()
						       : mallinfo2().uordblks;
}

size_t resident_bytes(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	char line[128];

	REQUIRE(file && fgets(line, sizeof(line), file));
	fclose(file);
	return strtoul(strchr(line, ' '), NULL, 10) * (size_t)getpagesize();
}

static bool write_text(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd >= 0 && write(fd, text, strlen(text)) > 0 && !close(fd);
}

static bool map_to_root(const char *path, unsigned int id)
{
	char line[32];

	snprintf(line, sizeof(line), "0 %u 1", id);
	return write_text(path, line);
}

/* The group is mapped too, or the process could make no further user namespace. */
bool unshare_network(void)
{
	const uid_t user = geteuid();
	const gid_t group = getegid();

	return !unshare(CLONE_NEWNET) ||
	       (!unshare(CLONE_NEWUSER | CLONE_NEWNET) && map_to_root("/proc/self/uid_map", user) &&
		write_text("/proc/self/setgroups", "deny") &&
		map_to_root("/proc/self/gid_map", group));
}

bool isolate_network(void)
{
	if (!unshare_network())
		return false;

	const int fd = socket(AF_INET, SOCK_DGRAM, 0);
	REQUIRE(!ioctl(fd, SIOCSIFFLAGS, &(struct ifreq){ .ifr_name = "lo", .ifr_flags = IFF_UP }));
	close(fd);
	return true;
}

void forbid_family(uint32_t family)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, family, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { COUNT_OF(steps), steps };

	REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}
