/* Makes overlapped files, and binds them to completion ports and callback routines. */
#include "compat/object/ov_file.h"

#include "compat/object/callback_pool.h"
#include "include/win32/ndkit/io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

void ov_file_destroy(struct handle_object *object)
{
	const struct ov_file *file = (struct ov_file *)object;

	if (file->port)
		handle_object_put(&file->port->object);
	if (file->routine)
		callback_pool_leave();
}

static const struct handle_type file_type = { .overlapped = true, .destroy = ov_file_destroy };

HANDLE ov_file_create(void)
{
	HANDLE handle = NULL;

	sync_lock();
	handle_create(&file_type, sizeof(struct ov_file), &handle);
	sync_unlock();
	return handle;
}

struct ov_file *ov_file_get(HANDLE handle)
{
	return (struct ov_file *)handle_acquire(handle, &file_type);
}

void ov_file_put(struct ov_file *file)
{
	handle_release(&file->object);
}

struct ov_file *ov_file_open(HANDLE *handle)
{
	*handle = ov_file_create();
	return *handle ? ov_file_get(*handle) : NULL;
}

void ov_file_close(struct ov_file *file, HANDLE handle)
{
	if (!file)
		return;

	/* If the application has closed the handle itself, it may name another object by now. */
	struct ov_file *present = ov_file_get(handle);
	if (present == file)
		CloseHandle(handle);
	if (present)
		ov_file_put(present);
	ov_file_put(file);
}

/* A socket's file has no handle, and is found by its descriptor. */
struct socket_file {
	struct ov_file file;
	struct key_queue_entry by_descriptor;
	ino_t inode; /* shows that the program has used close, and the number names another socket
		      */
};

static struct key_queues socket_files;

static struct socket_file *find_socket_file(int descriptor)
{
	struct key_queue_entry *entry =
		key_queue_first(&socket_files, (void *)(intptr_t)descriptor);

	assert_sync_held();
	return entry ? container_of(entry, struct socket_file, by_descriptor) : NULL;
}

static void drop_socket_file(struct socket_file *socket)
{
	if (!socket)
		return;
	key_queue_remove(&socket_files, &socket->by_descriptor);
	handle_object_put(&socket->file.object);
}

static struct socket_file *find_or_make_socket_file(int descriptor)
{
	struct socket_file *socket = find_socket_file(descriptor);
	struct stat facts;

	if (fstat(descriptor, &facts) || !S_ISSOCK(facts.st_mode))
		return NULL;
	if (socket && socket->inode == facts.st_ino)
		return socket;
	drop_socket_file(socket);
	socket = calloc(1, sizeof(*socket));
	if (!socket)
		return NULL;
	socket->file.object = (struct handle_object){ .type = &file_type, .references = 1 };
	socket->inode = facts.st_ino;
	key_queue_append(&socket_files, &socket->by_descriptor, (void *)(intptr_t)descriptor);
	return socket;
}

struct ov_file *ov_file_of_socket(int descriptor)
{
	sync_lock();
	struct ov_file *file = (struct ov_file *)find_or_make_socket_file(descriptor);
	if (file)
		handle_object_get(&file->object);
	sync_unlock();
	return file;
}

void ov_file_forget_socket(int descriptor)
{
	sync_lock();
	drop_socket_file(find_socket_file(descriptor));
	sync_unlock();
}

int ov_file_replace_socket(int to, int from)
{
	struct stat facts = { 0 };
	int error = ENOTSOCK;

	sync_lock();
	struct socket_file *socket = find_or_make_socket_file(to);
	if (socket)
		error = fstat(from, &facts) || dup3(from, to, O_CLOEXEC) < 0 ? errno : 0;
	if (socket && !error)
		socket->inode = facts.st_ino;
	sync_unlock();
	return error;
}

static struct ov_file *find_any_file(HANDLE handle)
{
	struct handle_object *object = handle_lookup_any(handle);

	if (handle && (uintptr_t)handle < LOWEST_HANDLE)
		return (struct ov_file *)find_or_make_socket_file((int)(uintptr_t)handle);
	return object && object->type->overlapped ? (struct ov_file *)object : NULL;
}

static DWORD find_untied_file(HANDLE handle, struct ov_file **file)
{
	*file = find_any_file(handle);
	if (!*file)
		return ERROR_INVALID_HANDLE;
	return (*file)->port || (*file)->routine ? ERROR_INVALID_PARAMETER : ERROR_SUCCESS;
}

static DWORD tie_to_port(HANDLE file_handle, HANDLE *port_handle, ULONG_PTR key)
{
	struct ov_file *file = NULL;

	if (file_handle != INVALID_HANDLE_VALUE) {
		const DWORD error = find_untied_file(file_handle, &file);

		if (error)
			return error;
	} else if (*port_handle) {
		return ERROR_INVALID_PARAMETER;
	}

	struct iocp *port = *port_handle ? iocp_lookup(*port_handle) : iocp_create(port_handle);
	if (!port)
		return *port_handle ? ERROR_INVALID_HANDLE : ERROR_NOT_ENOUGH_MEMORY;
	if (file) {
		file->port = (struct iocp *)handle_object_get(&port->object);
		file->key = key;
	}
	return ERROR_SUCCESS;
}

HANDLE netdirect_CreateIoCompletionPort(HANDLE file_handle, HANDLE port_handle, ULONG_PTR key)
{
	sync_lock();
	const DWORD error = tie_to_port(file_handle, &port_handle, key);
	sync_unlock();
	return win32_result(error) ? port_handle : NULL;
}

BOOL netdirect_BindIoCompletionCallback(HANDLE handle, LPOVERLAPPED_COMPLETION_ROUTINE routine,
					ULONG flags)
{
	struct ov_file *file;

	if (!routine || flags)
		return win32_result(ERROR_INVALID_PARAMETER);

	sync_lock();
	DWORD error = find_untied_file(handle, &file);
	if (!error && !callback_pool_join())
		error = ERROR_NOT_ENOUGH_MEMORY;
	if (!error)
		file->routine = routine;
	sync_unlock();
	return win32_result(error);
}

BOOL SetFileCompletionNotificationModes(HANDLE handle, UCHAR modes)
{
	sync_lock();
	struct ov_file *file = find_any_file(handle);
	if (file && modes & FILE_SKIP_COMPLETION_PORT_ON_SUCCESS)
		file->skips_packet_on_success = true;
	sync_unlock();
	return win32_result(file ? ERROR_SUCCESS : ERROR_INVALID_HANDLE);
}
