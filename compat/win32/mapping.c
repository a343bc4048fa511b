/*
 * File mappings and their views. A named mapping is a POSIX shared-memory object. Each user of one
 * holds a read lock on it, so whoever gets the write lock is alone, even after another has crashed.
 */
#include "compat/win32/address_space.h"
#include "compat/win32/file.h"
#include "compat/win32/path.h"
#include "compat/win32/secure_memory.h"
#include "include/win32/ndkit/files.h"
#include "include/win32/ndkit/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define PRIVATE_MODE 0600

struct mapping {
	struct handle_object object;
	int descriptor;
	uint64_t size;
	bool is_writable;
	pid_t opener; /* a forked child shares the lock, and so cannot tell whether it is alone */
	char name[NAME_MAX];
};

struct view {
	struct deferred_release memory;
	struct key_queue_entry by_address;
	struct mapping *mapping;
};

/* The sync lock covers this. */
static struct key_queues views;

static bool lock_object(int descriptor, int command, short type)
{
	return !fcntl(descriptor, command, &(struct flock){ .l_type = type });
}

static void close_mapping(const struct mapping *mapping)
{
	if (*mapping->name && mapping->opener == getpid() &&
	    lock_object(mapping->descriptor, F_OFD_SETLK, F_WRLCK))
		shm_unlink(mapping->name);
	/* A view that is still registered keeps the description open, and with it the lock. */
	if (*mapping->name && mapping->opener == getpid())
		lock_object(mapping->descriptor, F_OFD_SETLK, F_UNLCK);
	close(mapping->descriptor);
}

static void mapping_destroy(struct handle_object *object)
{
	close_mapping((struct mapping *)object);
}

static const struct handle_type mapping_type = { .destroy = mapping_destroy };

static DWORD set_name(struct mapping *mapping, const struct path *name)
{
	const char *text = name->text;

	if (name->error)
		return name->error;
	if (!strncmp(text, "Local/", strlen("Local/")) ||
	    !strncmp(text, "Global/", strlen("Global/")))
		text = strchr(text, '/') + 1;
	if (strchr(text, '/'))
		return ERROR_PATH_NOT_FOUND;
	return snprintf(mapping->name, sizeof(mapping->name), "/netdirect-%u-%s", geteuid(), text) <
			       (int)sizeof(mapping->name)
		       ? ERROR_SUCCESS
		       : ERROR_FILENAME_EXCED_RANGE;
}

/* Opens and locks the named object. Its last user may unlink it meanwhile, hence the loop. */
static DWORD open_named(struct mapping *mapping, bool *is_alone, struct stat *facts)
{
	for (;;) {
		mapping->descriptor = shm_open(mapping->name, O_RDWR | O_CREAT, PRIVATE_MODE);
		if (mapping->descriptor < 0 || fstat(mapping->descriptor, facts))
			return error_from_errno(errno);
		if (facts->st_uid != geteuid())
			return ERROR_ACCESS_DENIED;
		*is_alone = lock_object(mapping->descriptor, F_OFD_SETLK, F_WRLCK);
		if ((*is_alone || lock_object(mapping->descriptor, F_OFD_SETLKW, F_RDLCK)) &&
		    !fstat(mapping->descriptor, facts)) {
			if (facts->st_nlink)
				return ERROR_SUCCESS;
		} else if (errno != EINTR) {
			return error_from_errno(errno);
		}
		close(mapping->descriptor);
	}
}

/* A size of 0 only opens. The result is ERROR_ALREADY_EXISTS if another user has the object. */
static DWORD map_named(struct mapping *mapping, const struct path *name)
{
	struct stat facts = { 0 };
	bool is_alone = false;
	DWORD error = set_name(mapping, name);

	if (!error)
		error = open_named(mapping, &is_alone, &facts);
	if (error)
		return error;
	mapping->opener = getpid();
	if (!is_alone) {
		mapping->size = (uint64_t)facts.st_size;
		return ERROR_ALREADY_EXISTS;
	}
	if (!mapping->size)
		return ERROR_FILE_NOT_FOUND;
	if (ftruncate(mapping->descriptor, 0) ||
	    ftruncate(mapping->descriptor, (off_t)mapping->size) ||
	    !lock_object(mapping->descriptor, F_OFD_SETLK, F_RDLCK))
		return error_from_errno(errno);
	return ERROR_SUCCESS;
}

static DWORD map_memory(struct mapping *mapping, const struct path *name)
{
	if (!mapping->size)
		return ERROR_INVALID_PARAMETER;
	if (name)
		return map_named(mapping, name);
	mapping->descriptor = memfd_create("netdirect-mapping", MFD_CLOEXEC);
	if (mapping->descriptor < 0 || ftruncate(mapping->descriptor, (off_t)mapping->size))
		return error_from_errno(errno);
	return ERROR_SUCCESS;
}

static DWORD map_file(struct mapping *mapping, HANDLE file)
{
	const DWORD error = file_duplicate(file, mapping->is_writable, &mapping->descriptor);
	struct stat facts;

	if (error)
		return error;
	if (fstat(mapping->descriptor, &facts))
		return error_from_errno(errno);
	if (!mapping->size)
		mapping->size = (uint64_t)facts.st_size;
	if (!mapping->size)
		return ERROR_FILE_INVALID;
	if (mapping->size <= (uint64_t)facts.st_size)
		return ERROR_SUCCESS;
	if (!mapping->is_writable)
		return ERROR_NOT_ENOUGH_MEMORY;
	return ftruncate(mapping->descriptor, (off_t)mapping->size) ? error_from_errno(errno)
								    : ERROR_SUCCESS;
}

/* Gives the prepared mapping a handle, or closes it if `error` is a failure. */
static HANDLE publish_mapping(struct mapping *prepared, DWORD error)
{
	HANDLE handle = NULL;

	if (!error || error == ERROR_ALREADY_EXISTS) {
		sync_lock();
		struct handle_object *object =
			handle_create(&mapping_type, sizeof(*prepared), &handle);
		if (object) {
			prepared->object = *object;
			*(struct mapping *)object = *prepared;
		} else {
			error = ERROR_NOT_ENOUGH_MEMORY;
		}
		sync_unlock();
	}
	if (!handle && prepared->descriptor >= 0)
		close_mapping(prepared);
	SetLastError(error);
	return handle;
}

static HANDLE create_mapping(HANDLE file, DWORD protection, DWORD high, DWORD low,
			     const struct path *name)
{
	struct mapping mapping = { .descriptor = -1, .size = (uint64_t)high << 32 | low };
	DWORD error;

	protection &= ~SEC_COMMIT;
	mapping.is_writable = protection == PAGE_READWRITE;
	if (!mapping.is_writable && protection != PAGE_READONLY && protection != PAGE_WRITECOPY)
		error = ERROR_INVALID_PARAMETER;
	else if (file == INVALID_HANDLE_VALUE)
		error = map_memory(&mapping, name);
	else
		error = name ? ERROR_NOT_SUPPORTED : map_file(&mapping, file);
	return publish_mapping(&mapping, error);
}

HANDLE CreateFileMappingA(HANDLE file, const void *attributes, DWORD protection, DWORD size_high,
			  DWORD size_low, LPCSTR name)
{
	const struct path converted = path_from_narrow(name);

	(void)attributes;
	return create_mapping(file, protection, size_high, size_low,
			      name && *name ? &converted : NULL);
}

HANDLE CreateFileMappingW(HANDLE file, const void *attributes, DWORD protection, DWORD size_high,
			  DWORD size_low, LPCWSTR name)
{
	const struct path converted = path_from_wide(name);

	(void)attributes;
	return create_mapping(file, protection, size_high, size_low,
			      name && *name ? &converted : NULL);
}

static HANDLE open_mapping(DWORD access, const struct path *name)
{
	struct mapping mapping = { .descriptor = -1, .is_writable = access & FILE_MAP_WRITE };
	const DWORD error = map_named(&mapping, name);

	return publish_mapping(&mapping, error == ERROR_ALREADY_EXISTS ? ERROR_SUCCESS : error);
}

HANDLE OpenFileMappingA(DWORD access, BOOL inherited, LPCSTR name)
{
	const struct path converted = path_from_narrow(name);

	(void)inherited;
	return open_mapping(access, &converted);
}

HANDLE OpenFileMappingW(DWORD access, BOOL inherited, LPCWSTR name)
{
	const struct path converted = path_from_wide(name);

	(void)inherited;
	return open_mapping(access, &converted);
}

static void release_view(struct deferred_release *memory)
{
	munmap((void *)memory->start, memory->size);
	free(container_of(memory, struct view, memory));
}

static DWORD map_view(struct mapping *mapping, DWORD access, uint64_t offset, size_t size,
		      void **address)
{
	const bool copies = access == FILE_MAP_COPY;
	const bool writes = access & FILE_MAP_WRITE;

	if (offset % ALLOCATION_GRANULARITY)
		return ERROR_MAPPED_ALIGNMENT;
	if (offset >= mapping->size || size > mapping->size - offset ||
	    (writes && !mapping->is_writable))
		return ERROR_ACCESS_DENIED;
	size = size ? size : mapping->size - offset;

	void *start = mmap(NULL, size, PROT_READ | (writes || copies ? PROT_WRITE : 0),
			   copies ? MAP_PRIVATE : MAP_SHARED, mapping->descriptor, (off_t)offset);
	if (start == MAP_FAILED)
		return error_from_errno(errno);

	struct view *view = malloc(sizeof(*view));
	if (!view) {
		munmap(start, size);
		return ERROR_NOT_ENOUGH_MEMORY;
	}
	*view = (struct view){ .memory = { .start = start, .size = size, .release = release_view },
			       .mapping = mapping };
	sync_lock();
	key_queue_append(&views, &view->by_address, start);
	handle_object_get(&mapping->object);
	sync_unlock();
	*address = start;
	return ERROR_SUCCESS;
}

LPVOID MapViewOfFile(HANDLE handle, DWORD access, DWORD offset_high, DWORD offset_low, SIZE_T size)
{
	struct mapping *mapping = (struct mapping *)handle_acquire(handle, &mapping_type);
	void *address = NULL;

	win32_result(mapping ? map_view(mapping, access, (uint64_t)offset_high << 32 | offset_low,
					size, &address)
			     : ERROR_INVALID_HANDLE);
	if (mapping)
		handle_release(&mapping->object);
	return address;
}

/* Windows only starts the writing, which Linux does unasked, so this checks the range alone. */
BOOL FlushViewOfFile(LPCVOID address, SIZE_T size)
{
	const size_t skipped = (uintptr_t)address % (size_t)getpagesize();

	return win32_result(msync((char *)address - skipped, skipped + MAX(size, 1), MS_ASYNC)
				    ? ERROR_INVALID_ADDRESS
				    : ERROR_SUCCESS);
}

BOOL UnmapViewOfFile(LPCVOID address)
{
	sync_lock();
	struct key_queue_entry *entry = key_queue_first(&views, address);
	if (entry)
		key_queue_remove(&views, entry);
	sync_unlock();
	if (!entry)
		return win32_result(ERROR_INVALID_ADDRESS);

	struct view *view = container_of(entry, struct view, by_address);
	secure_memory_notify(view->memory.start, view->memory.size);
	handle_release(&view->mapping->object);
	registered_release_when_unused(&view->memory);
	return TRUE;
}
