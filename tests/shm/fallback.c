/*
 * Whatever keeps shm from being set up, `auto` connects over tcp, and `shm` alone says why not.
 * Each end is a process of its own, so that an obstacle is in the way of only one.
 */
#include "support/pair.h"
#include "support/shm_peer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define FEW_DESCRIPTORS 64
#define FIRST_TEST_USER 60001

/* The size of the address of "netdirect/4/127.0.0.1:49152", which no IP address has. */
#define NAME_SIZE 30

enum moment {
	IN_CLIENT,
	IN_SERVER,
	ONCE_LISTENING, /* also in the server */
	IN_BOTH
};

struct obstacle {
	enum moment moment;
	/* Without `raise`, a filter refuses `call` where its argument `index` has `value`. */
	int call;
	uint32_t index;
	uint32_t value;
	void (*raise)(void);
	/*
	 * With shm alone: the status of Connect, or of a Listen that cannot succeed, and the line.
	 */
	HRESULT status;
	const char *logged;
};

#define ANY_ARGUMENTS UINT32_MAX, 0

static const struct obstacle *obstacle;
static const char *link_name;
static int address_pipe[2];
static int in_flight[2];

/* Returns what seccomp does, which with some flags is a descriptor. */
static int filter_call(int call, uint32_t index, uint32_t value, uint32_t action, uint32_t flags)
{
	const bool is_any = index == UINT32_MAX;
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)call, is_any ? 2 : 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
			 (uint32_t)offsetof(struct seccomp_data, args) + (is_any ? 0 : 8 * index)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
			    &(struct sock_fprog){ COUNT_OF(steps), steps });
}

/* For all threads, as a container's filter would. */
static void refuse_call(int call, uint32_t index, uint32_t value)
{
	ck_assert_int_eq(filter_call(call, index, value, SECCOMP_RET_ERRNO | EPERM,
				     SECCOMP_FILTER_FLAG_TSYNC),
			 0);
}

static void lower_limit(int resource, rlim_t value)
{
	ck_assert_int_eq(setrlimit(resource, &(struct rlimit){ value, value }), 0);
}

static void limit_file_size(void)
{
	lower_limit(RLIMIT_FSIZE, 1 << 20);
}

/* The last one is for the socket, so the file that comes with the request finds no room. */
static void leave_one_descriptor(void)
{
	int last = -1;

	lower_limit(RLIMIT_NOFILE, FEW_DESCRIPTORS);
	for (int fd; (fd = dup(STDERR_FILENO)) >= 0;)
		last = fd;
	close(last);
}

static int socket_option(int fd, int option)
{
	int value = 0;

	getsockopt(fd, SOL_SOCKET, option, &value, &(socklen_t){ sizeof(value) });
	return value;
}

static void refuse_unix_accept(void)
{
	int fd = 0;

	while (socket_option(fd, SO_DOMAIN) != AF_UNIX || !socket_option(fd, SO_ACCEPTCONN))
		ck_assert_int_lt(++fd, 1024);
	refuse_call(SYS_accept4, 0, (uint32_t)fd);
}

/*
 * The kernel counts the descriptors of all of a user's processes, and those of other tests come
 * and go. So this process alone exceeds the limit, until it closes the pair of sockets.
 */
static void fill_flight(void)
{
	const int file = shm_peer_make_file(FILE_GOOD);

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, in_flight), 0);
	for (int sent = 0; sent <= FEW_DESCRIPTORS; sent += MAX_STRAY_FILES)
		ck_assert(shm_peer_send(in_flight[0], "", 1, file, MAX_STRAY_FILES));
	lower_limit(RLIMIT_NOFILE, FEW_DESCRIPTORS);
	ck_assert(!shm_peer_send(in_flight[0], "", 1, file, 1));
	ck_assert_int_eq(errno, ETOOMANYREFS);
}

/* Only root can make the two ends different users. They could not tell in any case. */
static void become_unmapped(void)
{
	if (setuid(FIRST_TEST_USER + (uid_t)getpid() % 2))
		ck_assert_int_eq(errno, EINVAL);
	ck_assert_int_eq(unshare(CLONE_NEWUSER), 0);
}

#define SEGMENT_SIZE sizeof(struct shm_segment)

static const struct obstacle obstacles[] = {
	{ IN_CLIENT, SYS_socket, 0, AF_UNIX, NULL, ND_NOT_SUPPORTED, "a Unix socket" },
	{ IN_CLIENT, SYS_memfd_create, ANY_ARGUMENTS, NULL, ND_NOT_SUPPORTED, "make its memory" },
	{ IN_CLIENT, SYS_ftruncate, ANY_ARGUMENTS, NULL, ND_NOT_SUPPORTED, "make its memory" },
	{ IN_CLIENT, SYS_fcntl, 1, F_ADD_SEALS, NULL, ND_NOT_SUPPORTED, "make its memory" },
	{ IN_CLIENT, SYS_connect, 2, NAME_SIZE, NULL, ND_NOT_SUPPORTED, "connect its socket" },
	{ IN_CLIENT, SYS_mmap, 1, SEGMENT_SIZE, NULL, ND_NOT_SUPPORTED, "map its memory" },
	{ IN_CLIENT, 0, 0, 0, limit_file_size, ND_INSUFFICIENT_RESOURCES, "ulimit -f" },
	{ IN_BOTH, 0, 0, 0, limit_file_size, ND_INSUFFICIENT_RESOURCES, "ulimit -f" },
	{ IN_SERVER, SYS_socket, 0, AF_UNIX, NULL, ND_NOT_SUPPORTED, "bind a Unix socket" },
	{ IN_SERVER, SYS_bind, 2, NAME_SIZE, NULL, ND_NOT_SUPPORTED, "bind a Unix socket" },
	{ IN_SERVER, SYS_fcntl, 1, F_GET_SEALS, NULL, ND_CONNECTION_REFUSED, "dropped an shm" },
	{ IN_SERVER, SYS_fstatfs, ANY_ARGUMENTS, NULL, ND_CONNECTION_REFUSED, "dropped an shm" },
	{ IN_SERVER, SYS_mmap, 1, SEGMENT_SIZE, NULL, ND_CONNECTION_REFUSED, "dropped an shm" },
	{ IN_SERVER, SYS_getsockopt, 2, SO_PEERCRED, NULL, ND_CONNECTION_REFUSED,
	  "dropped an shm" },
	{ ONCE_LISTENING, 0, 0, 0, leave_one_descriptor, ND_CONNECTION_REFUSED, "dropped an shm" },
};

static void meet_obstacle(enum moment moment)
{
	if (obstacle->moment != moment && (obstacle->moment != IN_BOTH || moment == ONCE_LISTENING))
		return;
	if (obstacle->raise)
		obstacle->raise();
	else
		refuse_call(obstacle->call, obstacle->index, obstacle->value);
}

static void open_site_of(struct node *node, enum moment moment)
{
	meet_obstacle(moment);
	node->site = (struct site){ .api = api,
				    .address = address_of("127.0.0.1"),
				    .buffer = node->messages,
				    .size = sizeof(node->messages) };
	node->end.site = &node->site;
	OK(NdStartup());
	OK(site_open(&node->site));
	pair_renew(node);
	OK(pair_post(node, Nd2RequestTypeReceive));
}

static void publish_address(void)
{
	meet_obstacle(ONCE_LISTENING);
	ck_assert_int_eq(write(address_pipe[1], &listener_address, sizeof(listener_address)),
			 sizeof(listener_address));
}

/* WinVerbs binds first, and that can fail at once. */
static HRESULT start_connect(void)
{
	open_site_of(&client, IN_CLIENT);
	close(address_pipe[1]);
	ck_assert_int_eq(read(address_pipe[0], &listener_address, sizeof(listener_address)),
			 sizeof(listener_address));
	return api->connect(&client.end, &listener_address, (char[API_DATA_SIZE]){ "once" },
			    &client.ov);
}

static void finish_call(void)
{
	AWAIT(&client.ov, ND_SUCCESS);
	COMPLETES(api->complete(&client.end, &client.ov), &client.ov, ND_SUCCESS);
	ck_assert_str_eq(netdirect_connection_transport(client.end.connector), link_name);
	OK(pair_post(&client, Nd2RequestTypeSend));
	OK(pair_result(&client, Nd2RequestTypeSend));
	OK(pair_result(&client, Nd2RequestTypeReceive));
	/* Unlike the _exit that follows, this confirms the server's Send on tcp. */
	RELEASE(client.end.connector);
}

static void call(void)
{
	PENDS(start_connect());
	finish_call();
}

/* Both connectors wait from the start, so a request that came twice would reach the second. */
static void serve(void)
{
	struct end spare = { .site = &server.site };
	OVERLAPPED second = { 0 };
	char data[API_DATA_SIZE];

	open_site_of(&server, IN_SERVER);
	OK(end_open(&spare, 1));
	OK(api->listen(&server.site, &listener_address, &any_listener));
	PENDS(api->get_request(&server.end, any_listener, &server.ov));
	PENDS(api->get_request(&spare, any_listener, &second));
	publish_address();
	AWAIT(&server.ov, ND_SUCCESS);
	OK(api->peer_data(&server.end, data));
	ck_assert_str_eq(data, "once");
	COMPLETES(api->accept(&server.end, &server.ov), &server.ov, ND_SUCCESS);
	ck_assert_str_eq(netdirect_connection_transport(server.end.connector), link_name);
	OK(pair_result(&server, Nd2RequestTypeReceive));
	OK(pair_post(&server, Nd2RequestTypeSend));
	OK(pair_result(&server, Nd2RequestTypeSend));
	COMPLETES(api->watch(&server.end, &server.watch), &server.watch, ND_SUCCESS);
	PENDS(status_of(&second));
}

static void prepare(const char *setting, const struct obstacle *in_the_way, int which)
{
	setenv("ND_TRANSPORT", setting, true);
	setenv("ND_LOG", "off", false);
	obstacle = in_the_way;
	api = apis[which];
	ck_assert_int_eq(pipe(address_pipe), 0);
}

static void expect_connection(const char *over, void (*clients_part)(void))
{
	link_name = over;

	const pid_t serving = spawn(serve);
	const pid_t calling = spawn(clients_part);
	close(address_pipe[1]);
	expect_clean_exit(calling);
	expect_clean_exit(serving);
}

static const struct fixture fixture = { drop_privileges, NULL };

TEST(auto_connects_over_tcp_whichever_step_of_shm_fails, "CM-6 CM-33", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = COUNT_OF(obstacles) * API_COUNT)
{
	prepare("auto", &obstacles[run / API_COUNT], run % API_COUNT);
	expect_connection("tcp", call);
}

TEST(a_listener_that_may_not_accept_on_shm_serves_tcp, "CM-3", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = API_COUNT)
{
	prepare("auto", &(struct obstacle){ ONCE_LISTENING, .raise = refuse_unix_accept }, run);
	expect_connection("tcp", call);
}

TEST(a_listener_makes_no_file_and_so_needs_no_room_for_one, "CM-15", &fixture,
     .place = ON_SHM | NOT_EMULATED, .runs = API_COUNT)
{
	prepare("auto", &(struct obstacle){ IN_SERVER, .raise = limit_file_size }, run);
	expect_connection("shm", call);
}

#define FULL_LOG_SIZE (2 << 20)

/* Both ends log each step, from the program's thread and from the library's. */
TEST(a_log_beyond_the_limit_on_file_sizes_raises_no_signal, "", &fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	const int log = memfd_create("log", 0);
	char path[32];

	ck_assert_int_eq(ftruncate(log, FULL_LOG_SIZE), 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", log);
	setenv("ND_LOG_FILE", path, true);
	setenv("ND_LOG", "debug", true);
	prepare("auto", &(struct obstacle){ IN_BOTH, .raise = limit_file_size }, 0);
	expect_connection("tcp", call);
	ck_assert_int_eq(lseek(log, 0, SEEK_END), FULL_LOG_SIZE);
}

static void fail_to_listen(void)
{
	open_site_of(&server, IN_SERVER);
	EXPECT(api->listen(&server.site, &listener_address, &any_listener), obstacle->status);
	EXPECT_LOGGED(obstacle->logged);
}

static void hear_nothing(void)
{
	open_site_of(&server, IN_SERVER);
	OK(api->listen(&server.site, &listener_address, &any_listener));
	PENDS(api->get_request(&server.end, any_listener, &server.ov));
	publish_address();
	ck_assert_msg(await_status(&server.ov) == ND_PENDING, "the listener saw the request");
}

static void fail_to_call(void)
{
	const HRESULT returned = start_connect();

	EXPECT(returned == ND_PENDING ? await_status(&client.ov) : returned, obstacle->status);
	EXPECT_LOGGED(obstacle->logged);
}

TEST(shm_alone_gives_a_status_and_names_the_step, "CM-57", &fixture, .place = ON_SHM | NOT_EMULATED,
     .runs = COUNT_OF(obstacles) * API_COUNT)
{
	prepare("shm", &obstacles[run / API_COUNT], run % API_COUNT);
	if (obstacle->moment == IN_SERVER && obstacle->status != ND_CONNECTION_REFUSED) {
		expect_clean_exit(spawn(fail_to_listen));
		return;
	}

	const pid_t serving = spawn(hear_nothing);
	const pid_t calling = spawn(fail_to_call);
	close(address_pipe[1]);
	expect_clean_exit(calling);
	kill_and_reap(serving);
}

static const struct obstacle full_flight = { IN_CLIENT, .raise = fill_flight };

TEST(descriptors_that_stay_in_flight_lead_to_tcp, "CM-34", &fixture, .place = ON_SHM | NOT_EMULATED)
{
	prepare("auto", &full_flight, run);
	expect_connection("tcp", call);
}

static bool has_logged(const char *part)
{
	char line[512];

	netdirect_last_logged_error(line, sizeof(line));
	return strstr(line, part);
}

static void call_once_flight_has_drained(void)
{
	PENDS(start_connect());
	EVENTUALLY(has_logged("too many descriptors in flight"))
		;
	PENDS(status_of(&client.ov));
	close(in_flight[1]);
	finish_call();
}

TEST(shm_alone_waits_for_descriptors_in_flight, "CM-34", &fixture, .place = ON_SHM | NOT_EMULATED)
{
	prepare("shm", &full_flight, run);
	expect_connection("shm", call_once_flight_has_drained);
}

TEST(users_that_a_namespace_does_not_map_get_tcp, "", NULL,
     .place = IN_SHM_NAMESPACE | NOT_EMULATED, .runs = API_COUNT)
{
	shell("ip link set lo up");
	prepare("auto", &(struct obstacle){ IN_BOTH, .raise = become_unmapped }, run);
	expect_connection("tcp", call);
}

/* Under the name that a release with another shm version gives the listener's address. */
static int meet_other_release(int run, int (*attach)(int, const struct sockaddr *, socklen_t))
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	char version[16] = "";

	if (run)
		snprintf(version, sizeof(version), "%d/", SHM_VERSION + 1);

	const int length =
		snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "netdirect/%s127.0.0.1:%u",
			 version, ntohs(listener_address.v4.sin_port));
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0);
	if (!attach(fd, (struct sockaddr *)&name,
		    (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length)))
		return fd;
	close(fd);
	return -1;
}

static int bind_name(int fd, const struct sockaddr *name, socklen_t size)
{
	return bind(fd, name, size) || listen(fd, 1);
}

static int connect_to_name(int fd, const struct sockaddr *name, socklen_t size)
{
	return connect(fd, name, size);
}

static void expect_fixture_over_tcp(void)
{
	fixture_reach(CONNECTED);
	ck_assert_str_eq(netdirect_connection_transport((IUnknown *)client.connector), "tcp");
	fixture_exchange();
}

TEST(a_listener_of_another_shm_version_is_reached_over_tcp, "CM-6", &v2_fixture, .place = ON_SHM,
     .runs = 2)
{
	library_set("ND_TRANSPORT", "tcp");
	fixture_reach(LISTENING);

	const int other = meet_other_release(run, bind_name);
	ck_assert_int_ge(other, 0);
	library_set("ND_TRANSPORT", "auto");
	expect_fixture_over_tcp();
	ck_assert(accept(other, NULL, NULL) < 0 && errno == EAGAIN);
	close(other);
}

TEST(a_client_of_another_shm_version_finds_only_tcp, "CM-3", &v2_fixture, .place = ON_SHM,
     .runs = 2)
{
	library_set("ND_TRANSPORT", "auto");
	fixture_reach(LISTENING);
	ck_assert_int_eq(meet_other_release(run, connect_to_name), -1);
	library_set("ND_TRANSPORT", "tcp");
	expect_fixture_over_tcp();
}

/*
 * The listener that is played by hand has the name, and the real one the TCP port. The first
 * request that is dropped comes again over shm, since its listener may only have restarted.
 */
TEST(a_request_goes_over_tcp_only_if_no_program_has_seen_it, "CM-33", &v2_fixture, .place = ON_SHM,
     .runs = 2)
{
	library_set("ND_TRANSPORT", "tcp");
	fixture_reach(LISTENING);
	library_set("ND_TRANSPORT", "auto");

	const int port = shm_peer_listen(&listener_address);
	PENDS(node_connect(&client, &listener_address, NULL, 0));
	close(accept(port, NULL, NULL));

	const int fd = accept(port, NULL, NULL);
	struct shm_segment *segment = shm_peer_take_request(fd);
	segment->status[SHM_PASSIVE].request_is_claimed = (unsigned int)run;
	close(fd);
	if (run) {
		AWAIT(&client.ov, ND_CONNECTION_REFUSED);
	} else {
		node_take_request(&server);
		ck_assert(segment->status[SHM_PASSIVE].request_is_claimed);
	}
	munmap(segment, sizeof(*segment));
	close(port);
}

static int late_listener;

/* Holds up the system call that the filter reports, and meanwhile takes the listener's shm name. */
static void *listen_during_call(void *filter)
{
	struct seccomp_notif call = { 0 };

	ck_assert_int_eq(ioctl(*(int *)filter, SECCOMP_IOCTL_NOTIF_RECV, &call), 0);
	late_listener = shm_peer_listen(&listener_address);

	struct seccomp_notif_resp go_on = { call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
	ck_assert_int_eq(ioctl(*(int *)filter, SECCOMP_IOCTL_NOTIF_SEND, &go_on), 0);
	return NULL;
}

/* Connect sets that socket option after it has tried shm, and before it connects over TCP. */
TEST(a_listener_that_opens_during_a_connect_is_reached_over_shm, "CM-6", &v2_fixture,
     .place = ON_SHM | NOT_EMULATED)
{
	pthread_t thread;

	library_set("ND_TRANSPORT", "tcp");
	fixture_reach(LISTENING);
	library_set("ND_TRANSPORT", "auto");

	int filter = filter_call(SYS_setsockopt, 2, IP_BIND_ADDRESS_NO_PORT, SECCOMP_RET_USER_NOTIF,
				 SECCOMP_FILTER_FLAG_NEW_LISTENER);
	ck_assert_int_ge(filter, 0);
	ck_assert_int_eq(pthread_create(&thread, NULL, listen_during_call, &filter), 0);
	PENDS(node_connect(&client, &listener_address, NULL, 0));
	ck_assert_int_eq(pthread_join(thread, NULL), 0);
	close(filter);

	ck_assert_int_eq(fcntl(late_listener, F_SETFL, O_NONBLOCK), 0);

	const int fd = accept(late_listener, NULL, NULL);
	ck_assert_msg(fd >= 0, "the request went over tcp");

	struct shm_segment *segment = shm_peer_take_request(fd);
	segment->status[SHM_PASSIVE].request_is_claimed = true;
	close(fd);
	AWAIT(&client.ov, ND_CONNECTION_REFUSED);
	munmap(segment, sizeof(*segment));
	close(late_listener);
}

/* A full backlog loses the SYN, as a listener can while it opens. The kernel repeats it in 1 s. */
TEST(a_listener_that_opens_before_a_repeated_syn_is_reached_over_shm, "CM-6", &v2_fixture,
     .place = ON_SHM)
{
	const int port = socket(AF_INET, SOCK_STREAM, 0);
	const int filler = socket(AF_INET, SOCK_STREAM, 0);
	union address address = address_of("127.0.0.1");
	socklen_t size = sizeof(address.v4);

	library_set("ND_TRANSPORT", "auto");
	library_set("ND_CONNECT_TIMEOUT_MS", "60000");
	ck_assert(!bind(port, &address.any, size) && !listen(port, 0) &&
		  !getsockname(port, &address.any, &size) && !connect(filler, &address.any, size));
	PENDS(node_connect(&client, &address, NULL, 0));
	late_listener = shm_peer_listen(&address);
	close(accept(port, NULL, NULL));
	ck_assert_msg(poll(&(struct pollfd){ late_listener, POLLIN, 0 }, 1, PATIENCE_MS) == 1,
		      "the request went over tcp");
	close(late_listener);
	close(filler);
	close(port);
}

TEST(a_request_that_has_gone_over_to_tcp_is_not_shown, "CM-33", &v2_fixture, .place = ON_SHM)
{
	struct shm_message request = shm_peer_message(SHM_REQUEST);
	const int file = shm_peer_make_file(FILE_GOOD);
	const unsigned int claimed = true;

	fixture_reach(LISTENING);
	ck_assert_int_eq(
		pwrite(file, &claimed, sizeof(claimed),
		       offsetof(struct shm_segment, status[SHM_PASSIVE].request_is_claimed)),
		sizeof(claimed));

	const int fd = shm_peer_connect(&listener_address);
	ck_assert(shm_peer_send(fd, &request, sizeof(request), file, 1));
	ck_assert_int_eq(recv(fd, &request, sizeof(request), 0), 0);
}
