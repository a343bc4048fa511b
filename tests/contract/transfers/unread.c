/* Results that wait in a CQ while their QP goes, among those of QPs that stay. */
#include "support/node.h"

#define QPS 3
#define ROUNDS 5

/* A flushed QP gives each post its result at once, so the QPs' results take turns in the CQ. */
static void post_rounds(IND2QueuePair **qps)
{
	for (int i = 0; i < ROUNDS * QPS; i++)
		OK(IND2QueuePair_Receive(qps[i % QPS], CONTEXT(i), NULL, 0));
}

static void expect_results(int from, int to)
{
	for (int i = from; i < to; i++)
		ck_assert_ptr_eq(next_result(client.cq).RequestContext, CONTEXT(i));
}

/* A result that still pointed to the released QP would write to freed memory, which ASan sees. */
TEST(releasing_a_qp_cuts_loose_only_its_own_results, "DT-5 DT-19", &v2_fixture,
     .place = ON_SOFTWARE, .runs = QPS)
{
	IND2QueuePair *qps[QPS];

	for (int i = 0; i < QPS; i++) {
		qps[i] = make_qp(&client, ROUNDS, 1);
		OK(IND2QueuePair_Flush(qps[i]));
	}
	post_rounds(qps);
	expect_results(0, QPS + 1);
	RELEASE(qps[run]);
	expect_results(QPS + 1, ROUNDS * QPS);

	/* Reading has freed every slot of the others. */
	qps[run] = make_qp(&client, ROUNDS, 1);
	OK(IND2QueuePair_Flush(qps[run]));
	post_rounds(qps);
	for (int i = 0; i < QPS; i++)
		RELEASE(qps[i]);
	expect_results(0, ROUNDS * QPS);
}
