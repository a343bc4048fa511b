/* The C runtime's names for the calls on descriptors. Every file is binary here. */
#ifndef NDKIT_CRT_IO_H
#define NDKIT_CRT_IO_H

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define _O_RDONLY O_RDONLY
#define _O_WRONLY O_WRONLY
#define _O_RDWR O_RDWR
#define _O_APPEND O_APPEND
#define _O_CREAT O_CREAT
#define _O_TRUNC O_TRUNC
#define _O_EXCL O_EXCL
#define _O_BINARY 0
#define _O_TEXT 0
#define O_BINARY 0
#define _S_IREAD (S_IRUSR | S_IRGRP | S_IROTH)
#define _S_IWRITE S_IWUSR

/* These are no plain macros, which would also rename a program's members called _read or _close. */
#define _fileno(stream) fileno(stream)
#define _open(...) open(__VA_ARGS__)

static inline int _access(const char *path, int mode)
{
	return access(path, mode);
}

static inline int _close(int file)
{
	return close(file);
}

static inline int _dup(int file)
{
	return dup(file);
}

static inline int _dup2(int file, int copy)
{
	return dup2(file, copy);
}

static inline int _isatty(int file)
{
	return isatty(file);
}

static inline int _unlink(const char *path)
{
	return unlink(path);
}

static inline int _read(int file, void *buffer, unsigned int size)
{
	return (int)read(file, buffer, size);
}

static inline int _write(int file, const void *buffer, unsigned int size)
{
	return (int)write(file, buffer, size);
}

static inline off_t _lseeki64(int file, off_t offset, int origin)
{
	return lseek(file, offset, origin);
}

static inline int _setmode(int file, int mode)
{
	(void)mode;
	return fcntl(file, F_GETFD) < 0 ? -1 : _O_BINARY;
}

#endif
