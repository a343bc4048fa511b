#include "expect.h"

#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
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

static int log_file;

void capture_log(const char *level)
{
	char path[32];

	log_file = memfd_create("log", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", log_file);
	setenv("ND_LOG", level, true);
	setenv("ND_LOG_FILE", path, true);
}

int log_count(const char *part)
{
	static char text[1 << 16];
	int count = 0;

	text[pread(log_file, text, sizeof(text) - 1, 0)] = '\0';
	for (const char *found = text; (found = strstr(found, part)); found++)
		count++;
	return count;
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

void stop_child(pid_t child)
{
	kill(child, SIGSTOP);
	ck_assert_int_eq(waitpid(child, NULL, WUNTRACED), child);
}

void kill_and_reap(pid_t child)
{
	int status = 0;

	kill(child, SIGKILL);
	waitpid(child, &status, 0);
	ck_assert_msg(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the child had failed");
}

void forbid_kernel_copies(void)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
	};

	ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	ck_assert_int_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			       &(struct sock_fprog){ COUNT_OF(steps), steps }),
			 0);
}

void drop_privileges(void)
{
	if (geteuid())
		return;
	ck_assert(!setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
	/* The change of user hid /proc/self from this process, and from its leak checker. */
	prctl(PR_SET_DUMPABLE, 1);
}
