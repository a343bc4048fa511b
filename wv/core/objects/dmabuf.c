/*
 * Requests name memory by its address, so a file's region gets a range of addresses of its own. A
 * device that can import the dma-buf uses that range only to address it, and the range stays
 * inaccessible. For any other device the file is mapped, and that mapping is registered like
 * ordinary memory.
 */
#include "wv/core/objects/dmabuf.h"

#include "compat/debug/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool is_dmabuf(int descriptor)
{
	struct statfs system;

	return !fstatfs(descriptor, &system) && system.f_type == DMA_BUF_MAGIC;
}

static enum wv_cause check_file(const struct wv_file_range *range, bool is_for_writing)
{
	struct stat file;

	if (fstat(range->descriptor, &file))
		return EXPLAINED(CAUSE_INVALID_PARAMETER, "descriptor %d is not open",
				 range->descriptor);
	/* Only files in memory have seals. */
	if (!is_dmabuf(range->descriptor) && fcntl(range->descriptor, F_GET_SEALS) < 0) {
		log_error("descriptor %d is neither a dma-buf nor a memfd", range->descriptor);
		return CAUSE_NOT_SUPPORTED;
	}
	if (!range->size)
		return EXPLAINED(CAUSE_EMPTY_BUFFER, "the range is empty");

	const uint64_t size = (uint64_t)file.st_size;
	if (range->offset > size || range->size > size - range->offset)
		return EXPLAINED(CAUSE_INVALID_PARAMETER,
				 "the range is not within the file's %" PRIu64 " bytes", size);
	if (is_for_writing && (fcntl(range->descriptor, F_GETFL) & O_ACCMODE) != O_RDWR)
		return EXPLAINED(CAUSE_INACCESSIBLE_BUFFER, "the file is not open for writing");
	return CAUSE_OK;
}

/* Widens the range to whole pages, which for a memfd may be huge pages. */
static struct wv_mapping whole_pages_of(const struct wv_file_range *range)
{
	struct statfs system;
	const bool is_huge =
		!fstatfs(range->descriptor, &system) && system.f_type == HUGETLBFS_MAGIC;
	const size_t page = (size_t)(is_huge ? system.f_bsize : getpagesize());
	const size_t head = range->offset % page;

	return (struct wv_mapping){ .size = roundup(head + range->size, page),
				    .offset = range->offset - head };
}

static enum wv_cause mapping_cause(int descriptor, int error)
{
	if (error == ENOMEM)
		return CAUSE_NO_MEMORY;
	if (!is_dmabuf(descriptor))
		return EXPLAINED(CAUSE_INACCESSIBLE_BUFFER,
				 "the memfd cannot be mapped with the rights asked for: %s",
				 strerror(error));
	log_error("the adapter cannot import a dma-buf, and this one cannot be mapped: %s",
		  strerror(error));
	return CAUSE_NOT_SUPPORTED;
}

static enum wv_cause register_mapping(struct wv_pd *pd, const struct wv_mapping *mapping,
				      const struct wv_file_range *range, uint32_t access,
				      struct wv_region **out)
{
	const uint8_t *start = (uint8_t *)mapping->start + (range->offset - mapping->offset);
	const enum wv_cause cause =
		wv_region_create_in(pd, mapping, start, range->size, access, out);

	if (cause)
		wv_mapping_close(mapping);
	return cause;
}

static enum wv_cause import_dmabuf(struct wv_pd *pd, struct wv_mapping mapping,
				   const struct wv_file_range *range, uint32_t access,
				   struct wv_region **out)
{
	/*
	 * The region keeps its own descriptor, since a window may need another registration long
	 * after the caller's is closed.
	 */
	mapping.dmabuf = fcntl(range->descriptor, F_DUPFD_CLOEXEC, 0);
	if (mapping.dmabuf < 0)
		return wv_cause_from_errno(errno);
	mapping.is_dmabuf = true;
	mapping.start = mmap(NULL, mapping.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (mapping.start != MAP_FAILED)
		return register_mapping(pd, &mapping, range, access, out);
	close(mapping.dmabuf);
	return CAUSE_NO_MEMORY;
}

enum wv_cause wv_region_create_from_file(struct wv_pd *pd, const struct wv_file_range *range,
					 uint32_t access, struct wv_region **out)
{
	const bool is_for_writing = access & (ACCESS_LOCAL_WRITE | ACCESS_REMOTE_CHANGE);
	enum wv_cause cause = check_file(range, is_for_writing);

	if (cause)
		return cause;

	struct wv_mapping mapping = whole_pages_of(range);
	cause = import_dmabuf(pd, mapping, range, access, out);
	if (cause != CAUSE_NOT_SUPPORTED)
		return cause;
	mapping.start = mmap(NULL, mapping.size, PROT_READ | (is_for_writing ? PROT_WRITE : 0),
			     MAP_SHARED, range->descriptor, (off_t)mapping.offset);
	if (mapping.start == MAP_FAILED)
		return mapping_cause(range->descriptor, errno);
	cause = register_mapping(pd, &mapping, range, access, out);
	if (cause != CAUSE_INACCESSIBLE_BUFFER || !is_dmabuf(range->descriptor))
		return cause;
	log_error("the adapter can neither import this dma-buf nor pin its mapping");
	return CAUSE_NOT_SUPPORTED;
}

void wv_mapping_close(const struct wv_mapping *mapping)
{
	if (mapping->start)
		munmap(mapping->start, mapping->size);
	if (mapping->is_dmabuf)
		close(mapping->dmabuf);
}
