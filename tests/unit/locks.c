/* The checks of the locks' order, and what the log and a real-time thread may do under a lock. */
#include "compat/util/log.h"
#include "compat/util/spinlock.h"
#include "compat/util/sync.h"
#include "support/test.h"
#include "wv/core/common/ranks.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct mutex control = MUTEX_INITIALIZER(RANK_CONTROL);
static struct mutex leaf = MUTEX_INITIALIZER(RANK_LEAF);
static struct mutex other_leaf = MUTEX_INITIALIZER(RANK_LEAF);
static struct spinlock qp;
static struct spinlock other_qp;

static void set_up(void)
{
	spinlocks_prepare();
	spinlock_init(&qp, RANK_QP);
	spinlock_init(&other_qp, RANK_QP);
}

static const struct fixture fixture = { set_up, NULL };

TEST(a_thread_knows_the_mutexes_that_it_holds, "", &fixture)
{
	mutex_lock(&control);
	spin_lock(&qp);
	mutex_lock(&leaf);
	assert_spin_held(&qp);
	ck_assert(holds_rank(RANK_CONTROL) && mutex_is_held(&leaf) && !mutex_is_held(&other_leaf));
	mutex_unlock(&control);
	ck_assert(!holds_rank(RANK_CONTROL) && holds_rank(RANK_LEAF));
	mutex_unlock(&leaf);
	spin_unlock(&qp);
	ck_assert_uint_eq(held_ranks, 0);
}

#if LOCK_CHECKS
static void become_owner(struct spinlock *lock)
{
	for (int i = 0; i < 10000; i++) {
		spin_lock(lock);
		spin_unlock(lock);
	}
}

static void mutex_under_spin_lock(void)
{
	spin_lock(&qp);
	mutex_lock(&control);
}

static void biased_under_leaf(void)
{
	become_owner(&qp);
	mutex_lock(&leaf);
	spin_lock(&qp);
}

static void two_of_a_rank(void)
{
	spin_lock(&qp);
	spin_lock(&other_qp);
}

static void another_spin_lock(void)
{
	become_owner(&other_qp);
	spin_lock(&qp);
	assert_spin_held(&other_qp);
}

static void another_mutex(void)
{
	mutex_lock(&leaf);
	assert_mutex_held(&other_leaf);
}

static void any_lock(void)
{
	spin_lock(&qp);
	assert_no_lock_held();
}

static const struct {
	void (*make)(void);
	const char *message;
} mistakes[] = {
	{ mutex_under_spin_lock,
	  "rank 5 is taken out of order; the thread holds locks of rank 9\n" },
	{ biased_under_leaf, "rank 9 is taken out of order; the thread holds locks of rank 30\n" },
	{ two_of_a_rank, "rank 9 is taken out of order; the thread holds locks of rank 9\n" },
	{ another_spin_lock, "another_spin_lock needs &other_qp" },
	{ another_mutex, "another_mutex needs &other_leaf" },
	{ any_lock, "any_lock needs to be called with no lock held" },
};

TEST(a_mistake_with_locks_aborts, "", &fixture, .runs = COUNT_OF(mistakes))
{
	char text[400] = "";
	int ends[2];
	int status;

	ck_assert_int_eq(pipe(ends), 0);

	const pid_t child = fork();
	if (!child) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
		dup2(ends[1], STDERR_FILENO);
		mistakes[run].make();
		_exit(EXIT_SUCCESS);
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
	ck_assert_int_gt(read(ends[0], text, sizeof(text) - 1), 0);
	ck_assert_msg(strstr(text, mistakes[run].message), "it said: %s", text);
}
#endif

static atomic_bool is_over;

static void *keep_logging(void *unused)
{
	while (!is_over)
		log_error("from a thread");
	return unused;
}

TEST(the_log_works_under_any_lock_and_in_any_child, "", NULL)
{
	pthread_t thread;
	char text[32];

	log_set_level(LOG_LEVEL_OFF);
	sync_lock();
	mutex_lock(&leaf);
	log_error("under locks");
	mutex_unlock(&leaf);
	sync_unlock();
	log_last_error(text, sizeof(text));
	ck_assert_str_eq(text, "under locks");

	ck_assert_int_eq(pthread_create(&thread, NULL, keep_logging, NULL), 0);
	for (int i = 0; i < 100; i++) {
		const pid_t child = fork();
		int status;

		if (!child) {
			log_error("from a child");
			_exit(log_last_error(NULL, 0) != strlen("from a child"));
		}
		ck_assert(waitpid(child, &status, 0) == child && !status);
	}
	is_over = true;
	pthread_join(thread, NULL);
}

static _Atomic uint64_t turns;

static void *keep_locking(void *unused)
{
	while (!is_over) {
		spin_lock(&qp);
		for (int i = 0; i < 100; i++)
			turns++;
		spin_unlock(&qp);
	}
	return unused;
}

/* Each time that the thread wakes, it displaces the other, which nearly always holds the lock. */
TEST(a_real_time_thread_lets_a_displaced_holder_run, "", &fixture)
{
	pthread_t thread;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	ck_assert_int_eq(sched_setaffinity(0, sizeof(one), &one), 0);
	ck_assert_int_eq(pthread_create(&thread, NULL, keep_locking, NULL), 0);
	/* For an ordinary user, the two have the same policy. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 });
	for (int i = 0; i < 200; i++) {
		usleep(500);
		spin_lock(&qp);
		ck_assert_uint_eq(turns % 100, 0);
		spin_unlock(&qp);
	}
	is_over = true;
	pthread_join(thread, NULL);
}
