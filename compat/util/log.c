/* Formats and writes log lines, and keeps the latest error for log_last_error. */
#include "compat/util/log.h"

#include "compat/util/lock.h"
#include "compat/util/sigpipe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_MESSAGE 512

static const char *const level_names[LOG_LEVEL_COUNT] = { "off", "error", "warn", "info", "debug" };

static _Atomic(enum log_level) threshold = LOG_LEVEL_ERROR;

/*
 * The mutex covers file_path and last_error. The file is opened for each line, so the log holds no
 * descriptor.
 */
static struct mutex mutex = MUTEX_INITIALIZER(RANK_LOG);
static char file_path[PATH_MAX];
static char last_error[MAX_MESSAGE];

/* fork need not wait for the mutex: a half-replaced string still ends within its array. */
static void free_lock_in_child(void)
{
	mutex_init(&mutex, RANK_LOG);
}

__attribute__((constructor(FORK_PRIORITY_LEAF))) static void install_fork_handler(void)
{
	pthread_atfork(NULL, NULL, free_lock_in_child);
}

static int open_log(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
}

void log_set_level(enum log_level level)
{
	threshold = level;
}

int log_set_file(const char *path)
{
	char absolute[PATH_MAX] = "";
	int error = 0;

	if (path) {
		char directory[PATH_MAX] = "";
		const int fd = open_log(path);

		/* Store an absolute path, since the program may change its directory later. */
		if (fd < 0 || (path[0] != '/' && !getcwd(directory, sizeof(directory))))
			error = errno;
		else if (snprintf(absolute, sizeof(absolute), "%s/%s", directory, path) >= PATH_MAX)
			error = ENAMETOOLONG;
		if (fd >= 0)
			close(fd);
	}
	mutex_lock(&mutex);
	snprintf(file_path, sizeof(file_path), "%s", error ? "" : absolute);
	mutex_unlock(&mutex);
	return error;
}

bool log_enabled(enum log_level level)
{
	return level <= atomic_load_explicit(&threshold, memory_order_relaxed);
}

static void escape_controls(char *out, size_t size, const char *text)
{
	size_t used = 0;

	for (; *text && used + sizeof("\\xNN") <= size; text++) {
		const unsigned char c = (unsigned char)*text;

		if (c < ' ' || c == 0x7f)
			used += (size_t)snprintf(out + used, size - used, "\\x%02x", c);
		else
			out[used++] = *text;
	}
	out[used] = '\0';
}

struct log_quotation log_quote(const uint8_t *bytes, size_t size)
{
	struct log_quotation quotation = { "\"" };
	size_t used = 1;

	while (size && !bytes[size - 1])
		size--;
	for (; size && used + sizeof("\\xNN\"...") <= sizeof(quotation.text); bytes++, size--) {
		if (*bytes < ' ' || *bytes > '~' || *bytes == '"' || *bytes == '\\')
			used += (size_t)sprintf(quotation.text + used, "\\x%02x", *bytes);
		else
			quotation.text[used++] = (char)*bytes;
	}
	sprintf(quotation.text + used, size ? "\"..." : "\"");
	return quotation;
}

/* If the file has reached RLIMIT_FSIZE, the line is lost and the SIGXFSZ is discarded. */
static void write_within_limit(int fd, const char *line, size_t length)
{
	sigset_t too_large;
	sigset_t before;
	ssize_t written;

	sigemptyset(&too_large);
	sigaddset(&too_large, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &too_large, &before);
	do
		written = write(fd, line, length);
	while (written < 0 && errno == EINTR);
	if (written < 0 && errno == EFBIG)
		sigtimedwait(&too_large, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* This avoids stdio's streams, whose locks the program may hold while it calls the library. */
static void put_line(const char *path, enum log_level level, const char *message)
{
	char line[MAX_MESSAGE + sizeof("netdirect[4294967295] error: \n")];
	const int length = snprintf(line, sizeof(line), "netdirect[%d] %s: %s\n", getpid(),
				    level_names[level], message);
	const int fd = path[0] ? open_log(path) : -1;
	const bool has_blocked_sigpipe = sigpipe_block();

	write_within_limit(fd >= 0 ? fd : STDERR_FILENO, line, (size_t)length);
	if (has_blocked_sigpipe)
		sigpipe_drop();
	if (fd >= 0)
		close(fd);
}

void log_write(enum log_level level, const char *format, ...)
{
	const int saved_errno = errno;
	char raw[MAX_MESSAGE];
	char message[MAX_MESSAGE];
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(raw, sizeof(raw), format, arguments);
	va_end(arguments);
	escape_controls(message, sizeof(message), raw);

	mutex_lock(&mutex);
	if (level == LOG_LEVEL_ERROR)
		memcpy(last_error, message, strlen(message) + 1);
	memcpy(path, file_path, strlen(file_path) + 1);
	mutex_unlock(&mutex);

	if (log_enabled(level))
		uncancelled(put_line(path, level, message));
	errno = saved_errno;
}

size_t log_last_error(char *buffer, size_t size)
{
	mutex_lock(&mutex);
	const int length = snprintf(buffer, buffer ? size : 0, "%s", last_error);
	mutex_unlock(&mutex);
	return (size_t)length;
}
