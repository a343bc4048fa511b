/* Runs each test in a process of its own, as Check does. With a test's name it runs that one. */
#include "runner.h"

#include <process.h>

#define MAX_TESTS 256

static struct {
	const char *name;
	void (*run)(void);
} tests[MAX_TESTS];
static size_t test_count;
static LONG failures;

void register_test(const char *name, void (*run)(void))
{
	if (test_count == MAX_TESTS)
		abort();
	tests[test_count].name = name;
	tests[test_count++].run = run;
}

void expect_truth(bool holds, const char *file, int line, const char *text, int64_t a, int64_t b)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: not true under Wine: %s, with %lld and %lld\n", file, line, text, a,
		b);
	InterlockedIncrement(&failures);
}

/* The kit's secure functions return their error, which on Windows takes a handler that returns. */
static void ignore_parameter(const wchar_t *expression, const wchar_t *function,
			     const wchar_t *file, unsigned int line, uintptr_t reserved)
{
	(void)expression, (void)function, (void)file, (void)line, (void)reserved;
}

static int run_one(size_t index)
{
	WSADATA data;

	SetErrorMode(SEM_NOGPFAULTERRORBOX);
	_set_invalid_parameter_handler(ignore_parameter);
	ck_assert_int_eq(WSAStartup(MAKEWORD(2, 2), &data), 0);
	tests[index].run();
	return failures != 0;
}

static bool passes_in_child(const char *program, const char *name)
{
	HANDLE child = (HANDLE)_spawnl(_P_NOWAIT, program, "tests", name, NULL);
	DWORD exit_code = 1;

	if (WaitForSingleObject(child, 2 * PATIENCE_MS) == WAIT_OBJECT_0)
		GetExitCodeProcess(child, &exit_code);
	else
		TerminateProcess(child, 1);
	CloseHandle(child);
	if (exit_code)
		fprintf(stderr, "FAILED under Wine: %s\n", name);
	return !exit_code;
}

int main(int argc, char **argv)
{
	size_t passed = 0;

	for (size_t i = 0; i < test_count; i++) {
		if (argc == 1)
			passed += passes_in_child(argv[0], tests[i].name);
		else if (!strcmp(argv[1], tests[i].name))
			return run_one(i);
	}
	printf("%zu of %zu tests passed under Wine\n", passed, test_count);
	return !passed || passed != test_count;
}
