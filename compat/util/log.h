/* The library's log: one line a message, to stderr or a file. */
#ifndef COMPAT_UTIL_LOG_H
#define COMPAT_UTIL_LOG_H

#include "compat/util/base.h"

enum log_level {
	LOG_LEVEL_OFF,
	LOG_LEVEL_ERROR,
	LOG_LEVEL_WARN,
	LOG_LEVEL_INFO,
	LOG_LEVEL_DEBUG,
	LOG_LEVEL_COUNT
};

void log_set_level(enum log_level level);

/* Appends to `path` from now on, or to stderr if it is NULL. Returns 0 or an errno. */
int log_set_file(const char *path);

bool log_enabled(enum log_level level);

/*
 * Logs one line. Control characters are escaped, so that quoted text cannot forge a line. The call
 * preserves errno, and may be made under any lock.
 */
void log_write(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct log_quotation {
	char text[400];
};

/* Returns a peer's bytes as printable ASCII in double quotes, without trailing zeros. */
struct log_quotation log_quote(const uint8_t *bytes, size_t size);

/* Copies the latest error message as snprintf would, and returns its full length. */
size_t log_last_error(char *buffer, size_t size);

/* Errors are formatted even with the log off, for log_last_error. */
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_at(level, ...) (log_enabled(level) ? log_write(level, __VA_ARGS__) : (void)0)
#define log_warn(...) log_at(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)

#endif
