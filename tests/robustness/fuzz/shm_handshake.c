/*
 * The messages on shm's socket, with files of every kind. The first byte picks the role. Each
 * message has a byte for its files, and two for its size.
 */
#include "fuzz.h"
#include "support/shm_peer.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_MESSAGES 16

static union address own_address;
static int port;
static int files[PEER_FILES];

static void add_message(struct shm_message message, int copies)
{
	const uint16_t size =
		message.header.type < SHM_DISCONNECT ? sizeof(message) : sizeof(message.header);

	seed_add(&(uint8_t){ (uint8_t)(copies * PEER_FILES + FILE_GOOD) }, 1);
	seed_add(&size, sizeof(size));
	seed_add(&message, size);
}

static void add_seed(bool victim_connects, enum shm_message_type last)
{
	struct shm_message export = shm_peer_message(SHM_EXPORT);

	seed_begin(victim_connects);
	add_message(shm_peer_message(victim_connects ? SHM_REPLY : SHM_REQUEST), !victim_connects);
	if (!victim_connects)
		add_message(shm_peer_message(SHM_READY), 0);
	for (uint16_t i = 0; i < 2; i++) {
		export.export = (struct shm_export_info){ i,
							  1,
							  REGION_MARK,
							  i,
							  victim_connects,
							  (uintptr_t)victim_site.buffer,
							  VICTIM_SIZE };
		add_message(export, victim_connects);
	}
	add_message(shm_peer_message(last), 0);
}

void prepare(void)
{
	victim_prepare("shm");
	own_address = victim_site.address;
	own_address.v4.sin_port = htons(1);
	port = shm_peer_listen(&own_address);
	for (enum peer_file kind = 0; kind < PEER_FILES; kind++)
		files[kind] = shm_peer_make_file(kind);
	for (enum shm_message_type last = SHM_REJECT; last <= SHM_EXPORT_REVOKED; last++)
		add_seed(last % 2, last);
}

static void send_message(int fd, struct input *input)
{
	const uint8_t choice = take_byte(input);
	uint8_t bytes[2 * sizeof(struct shm_message)];
	uint16_t size;

	take_bytes(input, &size, sizeof(size));
	size %= sizeof(bytes);
	take_bytes(input, bytes, size);
	shm_peer_send(fd, bytes, size, files[choice % PEER_FILES],
		      choice / PEER_FILES % (MAX_STRAY_FILES + 1));
}

static void await_reading(int fd)
{
	int unread;

	while (!ioctl(fd, SIOCOUTQ, &unread) && unread && !has_hung_up(fd))
		usleep(1);
}

/* Clears the file, so that its request is unclaimed, and an export with the serial 1 counts. */
static void stand_by_exports(struct shm_segment *segment)
{
	REQUIRE(segment != MAP_FAILED);
	memset(segment, 0, offsetof(struct shm_segment, gap));
	for (int i = 0; i < 2 * SHM_EXPORTS; i++)
		segment->status[i % 2].serials[i / 2] = 1;
	munmap(segment, sizeof(*segment));
}

void try_input(struct input input)
{
	const bool victim_connects = take_byte(&input) % 2;
	const int descriptors = count_entries("/proc/self/fd");
	int fd;

	if (victim_connects) {
		victim_connect(&own_address);
		fd = accept(port, NULL, NULL);
		stand_by_exports(shm_peer_take_request(fd));
	} else {
		stand_by_exports(mmap(NULL, sizeof(struct shm_segment), PROT_READ | PROT_WRITE,
				      MAP_SHARED, files[FILE_GOOD], 0));
		victim_await_client();
		fd = shm_peer_connect(&victim_address);
	}
	send_message(fd, &input);
	if (victim_accept(fd)) {
		for (int i = 0; input.size && i < MAX_MESSAGES; i++)
			send_message(fd, &input);
		await_reading(fd);
		victim_post(Nd2RequestTypeWrite, 100);
		victim_post(Nd2RequestTypeRead, VICTIM_SIZE);
	}
	victim_finish(fd);
	REQUIRE(count_entries("/proc/self/fd") <= descriptors);
}
