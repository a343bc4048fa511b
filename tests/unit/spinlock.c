/* The data path's lock, while its privilege is granted and ended over and over. */
#include "compat/util/spinlock.h"
#include "support/test.h"
#include "wv/core/common/ranks.h"

#include <unistd.h>

#define INTRUDERS 2
#define INTRUSIONS 2000

static struct spinlock lock;
static volatile uint64_t counter;
static atomic_int intruders_left = INTRUDERS;

static void count_one(void)
{
	spin_lock(&lock);
	const uint64_t before = counter;
	cpu_relax();
	counter = before + spin_is_busy(&lock);
	spin_unlock(&lock);
}

static void *intrude(void *unused)
{
	for (int i = 0; i < INTRUSIONS; i++) {
		usleep(100);
		count_one();
	}
	intruders_left--;
	return unused;
}

TEST(the_owner_and_the_others_exclude_each_other, "", NULL)
{
	pthread_t threads[INTRUDERS];
	uint64_t own = 0;

	spinlocks_prepare();
	spinlock_init(&lock, RANK_QP);
	for (; own < 10000; own++)
		count_one();
	ck_assert(spin_is_biased_to_self(&lock) && !spin_is_busy(&lock));
	for (int i = 0; i < INTRUDERS; i++)
		pthread_create(&threads[i], NULL, intrude, NULL);
	for (; intruders_left; own++)
		count_one();
	for (int i = 0; i < INTRUDERS; i++)
		pthread_join(threads[i], NULL);
	ck_assert_uint_eq(counter, own + (uint64_t)INTRUDERS * INTRUSIONS);
}
