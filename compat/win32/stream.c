/* The stream functions of Microsoft's C runtime. */
#include "compat/win32/path.h"
#include "compat/win32/text.h"
#include "include/win32/ndkit/crt.h"

#include <stdlib.h>

/* glibc exports its list of open streams, but declares it in no header. */
extern FILE *_IO_list_all;
void _IO_list_lock(void);
void _IO_list_unlock(void);

/* Opens the file as a new stream, or reopens `stream` if that is not NULL. */
static FILE *open_stream(const char *path, const char *mode, FILE *stream)
{
	char plain[8] = "";
	size_t length = 0;

	if (!path || !mode) {
		errno = EINVAL;
		return NULL;
	}
	/* Other mode letters are only hints, and ",ccs=" would make the stream refuse bytes. */
	for (; *mode && *mode != ',' && length < sizeof(plain) - 1; mode++) {
		if (strchr("rwa+x", *mode))
			plain[length++] = *mode;
	}

	const struct path converted = path_from_narrow(path);
	return stream ? freopen(converted.text, plain, stream) : fopen(converted.text, plain);
}

static FILE *open_wide(const wchar_t *path, const wchar_t *mode, FILE *stream)
{
	char *narrow_path = text_narrow(path);
	char *narrow_mode = text_narrow(mode);
	FILE *opened = open_stream(narrow_path, narrow_mode, stream);
	const int error = errno;

	free(narrow_path);
	free(narrow_mode);
	errno = error;
	return opened;
}

FILE *_wfopen(const wchar_t *path, const wchar_t *mode)
{
	return open_wide(path, mode, NULL);
}

FILE *_wfreopen(const wchar_t *path, const wchar_t *mode, FILE *stream)
{
	return open_wide(stream ? path : NULL, mode, stream);
}

static errno_t store_stream(FILE **opened, FILE *stream)
{
	if (opened)
		*opened = stream;
	return stream ? 0 : errno;
}

errno_t fopen_s(FILE **opened, const char *path, const char *mode)
{
	return store_stream(opened, open_stream(opened ? path : NULL, mode, NULL));
}

errno_t freopen_s(FILE **opened, const char *path, const char *mode, FILE *stream)
{
	return store_stream(opened, open_stream(opened && stream ? path : NULL, mode, stream));
}

errno_t _wfopen_s(FILE **opened, const wchar_t *path, const wchar_t *mode)
{
	return store_stream(opened, _wfopen(opened ? path : NULL, mode));
}

errno_t _wfreopen_s(FILE **opened, const wchar_t *path, const wchar_t *mode, FILE *stream)
{
	return store_stream(opened, _wfreopen(opened ? path : NULL, mode, stream));
}

int _fcloseall(void)
{
	int closed = 0;
	bool failed = false;
	FILE *next;

	/* The lock is recursive, so fclose may take it too. */
	_IO_list_lock();
	for (FILE *stream = _IO_list_all; stream; stream = next) {
		next = stream->_chain;
		if (stream == stdin || stream == stdout || stream == stderr)
			continue;
		failed |= fclose(stream) != 0;
		closed++;
	}
	_IO_list_unlock();
	return failed ? EOF : closed;
}
