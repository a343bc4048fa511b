/* Events and completion ports by themselves. */
#include "support/node.h"

#include <pthread.h>

static int woken;

static void *wait_for_event(void *event)
{
	if (WaitForSingleObject(event, INFINITE) == WAIT_OBJECT_0)
		__atomic_add_fetch(&woken, 1, __ATOMIC_SEQ_CST);
	return NULL;
}

TEST(an_automatic_event_wakes_one_thread_and_a_manual_one_all, "", NULL, .place = ON_SHM, .runs = 2)
{
	HANDLE event = CreateEvent(NULL, run, FALSE, NULL);
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, wait_for_event, event);
	ck_assert(SetEvent(event));
	EVENTUALLY(__atomic_load_n(&woken, __ATOMIC_SEQ_CST) == 1 + run)
		;
	sleep_ms(QUIET_MS);
	ck_assert_int_eq(__atomic_load_n(&woken, __ATOMIC_SEQ_CST), 1 + run);
	ck_assert_uint_eq(WaitForSingleObject(event, 0), run ? WAIT_OBJECT_0 : WAIT_TIMEOUT);
	ck_assert(SetEvent(event));
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);

	const uint64_t started = now_ms();
	ck_assert(ResetEvent(event));
	ck_assert_uint_eq(WaitForSingleObject(event, 30), WAIT_TIMEOUT);
	ck_assert_uint_ge(now_ms() - started, 29);
	ck_assert(CloseHandle(event));
}

TEST(stale_and_made_up_handles_are_refused, "", NULL, .place = ON_SHM)
{
	HANDLE closed = CreateEvent(NULL, FALSE, FALSE, NULL);

	ck_assert(CloseHandle(closed));

	HANDLE successor = CreateEvent(NULL, FALSE, FALSE, NULL);
	const HANDLE bad[] = { closed, NULL, INVALID_HANDLE_VALUE, &closed };
	for (int i = 0; i < COUNT_OF(bad); i++) {
		SetLastError(ERROR_SUCCESS);
		ck_assert(!SetEvent(bad[i]) && !CloseHandle(bad[i]));
		ck_assert_uint_eq(WaitForSingleObject(bad[i], 0), WAIT_FAILED);
		ck_assert_uint_eq(GetLastError(), ERROR_INVALID_HANDLE);
	}
	ck_assert(!PostQueuedCompletionStatus(successor, 0, 0, NULL));
	ck_assert_ptr_null(CreateIoCompletionPort(successor, NULL, 0, 0));
	ck_assert(CloseHandle(successor));
}

static void *dequeue(void *port)
{
	OVERLAPPED *overlapped;
	ULONG_PTR key;
	DWORD bytes;

	GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, INFINITE);
	return CONTEXT(GetLastError());
}

TEST(a_port_keeps_posted_packets_in_order_and_closing_ends_waits, "", NULL, .place = ON_SHM)
{
	HANDLE port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 0);
	OVERLAPPED *overlapped;
	pthread_t thread;
	ULONG_PTR key;
	DWORD bytes;
	void *error;

	for (DWORD i = 0; i < 3; i++)
		ck_assert(PostQueuedCompletionStatus(port, 10 + i, 20 + i, CONTEXT(i)));
	for (DWORD i = 0; i < 3; i++) {
		ck_assert(GetQueuedCompletionStatus(port, &bytes, &key, &overlapped, 0));
		ck_assert(bytes == 10 + i && key == 20 + i && overlapped == CONTEXT(i));
	}

	SetLastError(12345);
	pthread_create(&thread, NULL, dequeue, port);
	sleep_ms(QUIET_MS);
	ck_assert(CloseHandle(port));
	pthread_join(thread, &error);
	/* The second if the thread came too late. */
	ck_assert(error == CONTEXT(ERROR_ABANDONED_WAIT_0) ||
		  error == CONTEXT(ERROR_INVALID_HANDLE));
	ck_assert_uint_eq(GetLastError(), 12345);
}
