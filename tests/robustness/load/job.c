/* What the start of a big job asks of shm: descriptors in flight, and requests that wait. */
#include "support/pair.h"
#include "support/shm_peer.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define RANKS 96
#define PEERS (RANKS - 1)
#define USUAL_DESCRIPTORS 1024
#define MAX_WAITING 4096

static struct job {
	pthread_barrier_t barrier;
	union address addresses[RANKS];
	atomic_int over_shm;
} * job;

static int rank;

/* A rank sleeps for its steps, since 96 that poll would leave the library no processor. */
static void await_step(const struct end *end, OVERLAPPED *ov)
{
	OK(IND2Connector_GetOverlappedResult((IND2Connector *)end->connector, ov, TRUE));
}

static void be_rank(void)
{
	static struct end clients[PEERS], servers[PEERS];
	static OVERLAPPED calls[PEERS], answers[PEERS];
	struct site site = { api, address_of("127.0.0.1"), client.messages, sizeof(client.messages),
			     .port = 0 };

	OK(NdStartup());
	OK(site_open(&site));
	OK(api->listen(&site, &job->addresses[rank], &any_listener));
	for (int i = 0; i < PEERS; i++) {
		clients[i].site = servers[i].site = &site;
		OK(end_open(&clients[i], 1));
		OK(end_open(&servers[i], 1));
		PENDS(api->get_request(&servers[i], any_listener, &answers[i]));
	}
	pthread_barrier_wait(&job->barrier);
	for (int i = 0; i < PEERS; i++)
		PENDS(api->connect(&clients[i], &job->addresses[(rank + 1 + i) % RANKS], "a rank!",
				   &calls[i]));
	for (int i = 0; i < PEERS; i++) {
		await_step(&servers[i], &answers[i]);
		PENDS(api->accept(&servers[i], &answers[i]));
	}
	for (int i = 0; i < PEERS; i++) {
		await_step(&clients[i], &calls[i]);
		PENDS(api->complete(&clients[i], &calls[i]));
	}
	for (int i = 0; i < PEERS; i++) {
		await_step(&clients[i], &calls[i]);
		await_step(&servers[i], &answers[i]);
		job->over_shm +=
			!strcmp(netdirect_connection_transport(clients[i].connector), "shm");
	}
	pthread_barrier_wait(&job->barrier);
}

/* The kernel counts descriptors in flight for each user, but lets root off. */
TEST(every_process_of_a_job_connects_to_every_other, "", NULL, .place = ON_SHM, .runs = 2)
{
	const char *setting = run ? "auto" : "shm";
	const uint64_t started = now_ms();
	pthread_barrierattr_t shared;
	pid_t ranks[RANKS];

	drop_privileges();
	ck_assert(!setrlimit(RLIMIT_NOFILE,
			     &(struct rlimit){ USUAL_DESCRIPTORS, USUAL_DESCRIPTORS }));
	setenv("ND_TRANSPORT", setting, true);
	setenv("ND_LOG", "off", false);
	api = &api_v2;
	job = mmap(NULL, sizeof(*job), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ck_assert(job != MAP_FAILED);
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&job->barrier, &shared, RANKS);

	for (rank = 0; rank < RANKS; rank++)
		ranks[rank] = spawn(be_rank);
	for (int i = 0; i < RANKS; i++)
		expect_clean_exit(ranks[i]);
	printf("%s: %d processes made %d connections in %d ms, %d of them on shm\n", setting, RANKS,
	       RANKS * PEERS, (int)(now_ms() - started), job->over_shm);
	fflush(stdout);
}

static void send_request(void)
{
	munmap(shm_peer_request(shm_peer_connect(&listener_address)), sizeof(struct shm_segment));
}

/* The fixture's listener has no limit on its backlog. */
TEST(requests_that_wait_hold_a_limited_number_of_mappings, "", &v2_fixture, .place = ON_SHM)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	fixture_reach(LISTENING);
	for (int i = 0; i < MAX_WAITING; i++)
		send_request();
	EVENTUALLY(count_mappings("memfd:peer") == MAX_WAITING)
		;
	send_request();
	sleep_ms(QUIET_MS);
	ck_assert_int_eq(count_mappings("memfd:peer"), MAX_WAITING);
	node_take_request(&server);
	EVENTUALLY(count_mappings("memfd:peer") == MAX_WAITING + 1)
		;
}
