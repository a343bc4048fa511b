/* The ND_* variables, and addresses as text. The first byte picks which. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <winsock2.h>

#define MAX_VALUE 1100

/* Not ND_LOG_FILE, whose value is a file to create. */
static const char *const cases[][2] = {
	{ "ND_FAULT", "lose-request@2-4, delay-reply=50ms@/3,break=7@all,fail-alloc@9-" },
	{ "ND_TRANSPORT", " Verbs, shm,tcp,auto" },
	{ "ND_CONNECT_TIMEOUT_MS", "+2147483647" },
	{ "ND_DISCONNECT_TIMEOUT_MS", "1" },
	{ "ND_PEER_TIMEOUT_MS", "3000" },
	{ "ND_CONNECT_SPIN_US", "0" },
	{ "ND_SHM_DIRECT", "off" },
	{ "ND_TCP_CRC", "auto" },
	{ "ND_MULTIPATH", "on" },
	{ "ND_LOG", "warn" },
	{ "ND_TRAFFIC_CLASS", "dscp=26" },
	{ "ND_ACK_TIMEOUT_MS", "100" },
	{ NULL, "127.0.0.1:5000" },
	{ NULL, "[fe80::1%1]:80" },
};

void prepare(void)
{
	WSADATA data;

	REQUIRE(!WSAStartup(MAKEWORD(2, 2), &data));
	for (int i = 0; i < COUNT_OF(cases); i++) {
		seed_begin((uint8_t)i);
		seed_add(cases[i][1], strlen(cases[i][1]));
	}
}

static void try_variable(const char *name, const char *value)
{
	/* setenv would keep every value. */
	static char setting[MAX_VALUE + 100];
	char message[512];

	snprintf(setting, sizeof(setting), "%s=%s", name, value);
	putenv(setting);

	const HRESULT status = NdStartup();
	netdirect_last_logged_error(message, sizeof(message));
	REQUIRE(status ? status == ND_INVALID_PARAMETER && strstr(message, name) == message
		       : !NdCleanup());
	REQUIRE(!strchr(message, '\n'));
	unsetenv(name);
}

/* What is taken comes out as text that means the same. */
static void try_address(char *text, int family)
{
	union address addresses[2] = { 0 };
	INT size = sizeof(addresses[0]);
	char again[100];
	DWORD length = sizeof(again);

	if (WSAStringToAddressA(text, family, NULL, &addresses[0].any, &size))
		return;
	REQUIRE(!WSAAddressToStringA(&addresses[0].any, (DWORD)size, NULL, again, &length));
	REQUIRE(!WSAStringToAddressA(again, family, NULL, &addresses[1].any, &size));
	REQUIRE(!memcmp(&addresses[0].v6, &addresses[1].v6, sizeof(addresses[0].v6)));
}

void try_input(struct input input)
{
	const char *name = cases[take_byte(&input) % COUNT_OF(cases)][0];
	const size_t length = MIN(input.size, MAX_VALUE);
	char *value = calloc(1, length + 1);

	take_bytes(&input, value, length);
	if (name) {
		try_variable(name, value);
	} else {
		try_address(value, AF_INET);
		try_address(value, AF_INET6);
	}
	free(value);
}
