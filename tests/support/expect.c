#include "expect.h"

#include <dirent.h>
#include <grp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOBODY 65534

static const char *name_of(HRESULT status)
{
	return netdirect_status_name(status) ? netdirect_status_name(status) : "an unknown status";
}

void expect_status(const char *file, int line, const char *what, HRESULT actual, HRESULT expected)
{
	if (actual != expected)
		_ck_assert_failed(file, line, what, "%.200s is %s (0x%08X), not %s", what,
				  name_of(actual), (unsigned int)actual, name_of(expected));
}

void expect_logged(const char *file, int line, const char *part)
{
	char message[512];

	netdirect_last_logged_error(message, sizeof(message));
	if (!strstr(message, part))
		_ck_assert_failed(file, line, part, "the log says \"%s\", not \"%s\"", message,
				  part);
}

void expect_in_time(const char *file, int line, const char *what, uint64_t until)
{
	if (now_ms() > until)
		_ck_assert_failed(file, line, what, "never came true: %s", what);
}

HRESULT status_of(const OVERLAPPED *overlapped)
{
	return (HRESULT)__atomic_load_n(&overlapped->Internal, __ATOMIC_ACQUIRE);
}

HRESULT await_status(const OVERLAPPED *overlapped)
{
	const uint64_t until = now_ms() + PATIENCE_MS;

	while (status_of(overlapped) == ND_PENDING && now_ms() < until)
		nap();
	return status_of(overlapped);
}

uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void sleep_ms(uint32_t milliseconds)
{
	usleep(milliseconds * 1000);
}

void nap(void)
{
	usleep(200);
}

void shell(const char *format, ...)
{
	char command[1024] = "PATH=$PATH:/usr/sbin:/sbin; ";
	const size_t used = strlen(command);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command + used, sizeof(command) - used, format, arguments);
	va_end(arguments);
	/* NOLINTNEXTLINE(cert-env33-c): the tests' own commands */
	ck_assert_msg(system(command) == 0, "failed: %s", command + used);
}

int count_entries(const char *folder)
{
	DIR *listing = opendir(folder);
	int count = 0;

	ck_assert_ptr_nonnull(listing);
	for (const struct dirent *entry; (entry = readdir(listing));)
		count += entry->d_name[0] != '.';
	closedir(listing);
	return count;
}

int count_mappings(const char *name)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int count = 0;

	while (fgets(line, sizeof(line), maps))
		count += strstr(line, name) != NULL;
	fclose(maps);
	return count;
}

pid_t spawn(void (*body)(void))
{
	const pid_t child = fork();

	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		body();
		_exit(EXIT_SUCCESS);
	}
	ck_assert_int_gt(child, 0);
	return child;
}

void expect_clean_exit(pid_t child)
{
	int status = -1;

	waitpid(child, &status, 0);
	/* Not ck_assert, which would hide the place where the child failed. */
	if (status)
		ck_abort_msg("the child process ended with wait status 0x%x", status);
}

void kill_and_reap(pid_t child)
{
	int status = 0;

	kill(child, SIGKILL);
	waitpid(child, &status, 0);
	ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the child had failed");
}

void drop_privileges(void)
{
	if (geteuid())
		return;
	ck_assert(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	/* The change of user hid /proc/self from this process, and from its leak checker. */
	prctl(PR_SET_DUMPABLE, 1);
}
