/* What tests ask of the system. It needs no Check, so any thread or program may use it. */
#ifndef TESTS_SUPPORT_SYSTEM_H
#define TESTS_SUPPORT_SYSTEM_H

#include <netdirect.h>
#include <stdbool.h>
#include <time.h>

/* Only a failing test ever waits this long. */
#define PATIENCE_MS 30000

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#define RELEASE(object) \
	((object) ? (void)(object)->lpVtbl->Release(object) : (void)0, (object) = NULL)

/* For programs that Check does not run. */
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
void give_up(const char *file, int line, const char *what) __attribute__((noreturn));

union address {
	struct sockaddr_in6 v6;
	struct sockaddr_in v4;
	struct sockaddr any;
};

union address address_of(const char *text);

/* The suite's addresses. An IPv6 one has no family if there is none. */
union address suite_address(int family, bool of_server);

HRESULT status_of(const OVERLAPPED *overlapped);

/* ND_PENDING if patience runs out. */
HRESULT await_status(const OVERLAPPED *overlapped);

uint64_t read_clock_us(clockid_t clock);
uint64_t now_ms(void);
void sleep_ms(uint32_t milliseconds);
void nap(void);

/* This is for a wait of PATIENCE_MS that ends at `until`. */
void nap_before(uint64_t until);

/* A number below the bound, from a sequence that depends on the first state alone. */
uint32_t random_below(uint64_t *state, uint32_t bound);

void fill_pattern(uint8_t *data, size_t size, uint32_t seed);
bool has_pattern(const uint8_t *data, size_t size, uint32_t seed);

/* The entries of a folder such as /proc/self/fd. */
int count_entries(const char *folder);

/* The lines of /proc/self/maps that have the name in them. */
int count_mappings(const char *name);

/* Those of the library: an emulator or a sanitizer may have threads too. */
int count_library_threads(void);

int count_descriptors(void);

/* Whether the library has no object, thread or ring, and the process just these descriptors. */
bool nothing_is_left(int descriptors);

size_t heap_in_use(void);
size_t resident_bytes(void);

/* Gives the process a network of its own, which is empty. */
bool unshare_network(void);

/* The same, with loopback up. */
bool isolate_network(void);

/*
 * Refuses sockets of that family, as systemd's RestrictAddressFamilies does. This holds for the
 * calling thread, and for the threads and programs that it starts.
 */
void forbid_family(uint32_t family);

#endif
