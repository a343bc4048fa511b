/* Reads single keys, and takes a program's text for its debugger. */
#include "compat/util/log.h"
#include "compat/win32/text.h"
#include "include/win32/conio.h"
#include "include/win32/ndkit/strings.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Runs `work` while a terminal passes on each key at once, with no echo. */
static int with_single_keys(int (*work)(void))
{
	struct termios usual;

	if (tcgetattr(STDIN_FILENO, &usual))
		return work();

	struct termios raw = usual;
	raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
	raw.c_iflag &= ~(tcflag_t)ICRNL;
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);

	const int result = work();
	tcsetattr(STDIN_FILENO, TCSANOW, &usual);
	return result;
}

static int read_key(void)
{
	unsigned char key;

	return TEMP_FAILURE_RETRY(read(STDIN_FILENO, &key, 1)) == 1 ? key : EOF;
}

/* The end of the input is readable too, and must not look like a key to a job that has no input. */
static int has_key(void)
{
	int waiting = 0;

	return !ioctl(STDIN_FILENO, FIONREAD, &waiting) && waiting > 0;
}

int _getch(void)
{
	fflush(stdout);
	return with_single_keys(read_key);
}

int _kbhit(void)
{
	return with_single_keys(has_key);
}

void OutputDebugStringA(LPCSTR text)
{
	size_t length = text ? strlen(text) : 0;

	while (length && strchr("\r\n", text[length - 1]))
		length--;
	if (length)
		log_debug("OutputDebugString: %.*s", (int)MIN(length, INT32_MAX), text);
}

void OutputDebugStringW(LPCWSTR text)
{
	char *narrow = text_narrow(text);

	OutputDebugStringA(narrow);
	free(narrow);
}
