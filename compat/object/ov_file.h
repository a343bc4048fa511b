/* Overlapped files, which say where the packets of their requests go. */
#ifndef COMPAT_OBJECT_OV_FILE_H
#define COMPAT_OBJECT_OV_FILE_H

#include "compat/object/iocp.h"

/* An overlapped file can be bound only once, to a completion port or to a callback routine. */
struct ov_file {
	struct handle_object object;
	struct iocp *port;
	ULONG_PTR key;
	LPOVERLAPPED_COMPLETION_ROUTINE routine;
	bool skips_packet_on_success;
};

/* Returns the handle of a new overlapped file, or NULL if memory ran out. */
HANDLE ov_file_create(void);

/*
 * Returns a reference that outlives the handle (OV-10), or NULL if the handle does not name an
 * overlapped file.
 */
struct ov_file *ov_file_get(HANDLE handle);
void ov_file_put(struct ov_file *file);

/*
 * These open and close a file that an object owns (OV-11). ov_file_open returns NULL if memory ran
 * out, and ov_file_close accepts NULL.
 */
struct ov_file *ov_file_open(HANDLE *handle);
void ov_file_close(struct ov_file *file, HANDLE handle);

/* Undoes the binding, for the `destroy` of a type that starts with an overlapped file. */
void ov_file_destroy(struct handle_object *object);

/*
 * Returns a reference to a socket's overlapped file, which is made on first use. Returns NULL if
 * the descriptor is no socket or memory ran out.
 */
struct ov_file *ov_file_of_socket(int descriptor);

/* Drops the file of a socket that is being closed. */
void ov_file_forget_socket(int descriptor);

/*
 * Puts the socket `from` under the number and the file of the socket `to`. Returns 0 or an errno.
 */
int ov_file_replace_socket(int to, int from);

#endif
