/*
 * Regions and windows. A memfd that is named "device-memory" stands for a GPU's: it passes for a
 * dma-buf, and a mapping of it that allows no access is registered as peer memory would be.
 */
#include "layer.h"

#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DEVICE_MEMORY "/memfd:device-memory"
#define PAGE 4096

struct region {
	uint32_t key;
	const struct ibv_pd *pd;
	uint64_t start;
	uint64_t size;
	unsigned int access;
	uint64_t pinned;
};

struct window {
	struct ibv_mw *real;
	LIST_ENTRY(window) entry;
	const struct ibv_qp *qp;
	uint32_t key;
	struct ibv_mr *range;
};

static int compare_keys(const void *first, const void *second)
{
	const uint32_t a = ((const struct region *)first)->key;
	const uint32_t b = ((const struct region *)second)->key;

	return (a > b) - (a < b);
}

static bool is_peer_memory(const void *address)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	bool is_found = false;
	char line[512];

	while (maps && !is_found && fgets(line, sizeof(line), maps)) {
		char *rest;
		const uintptr_t start = strtoull(line, &rest, 16);
		const uintptr_t end = strtoull(rest + 1, &rest, 16);

		is_found = (uintptr_t)address - start < end - start && strstr(rest, " ---s ") &&
			   strstr(rest, DEVICE_MEMORY);
	}
	if (maps)
		fclose(maps);
	return is_found;
}

/* The driver pins the pages, and reaches them from then on whatever the mapping allows. */
static struct ibv_mr *register_with_driver(struct ibv_pd *pd, void *address, size_t size,
					   uint64_t iova, unsigned int access)
{
	struct ibv_mr *mr = REAL(ibv_reg_mr_iova2)(pd, address, size, iova, access);
	const size_t head = (uintptr_t)address % PAGE;

	if (mr || errno != EFAULT)
		return mr;
	if (!is_peer_memory(address))
		return refuse(EFAULT);
	mprotect((char *)address - head, head + size, PROT_READ | PROT_WRITE);
	mr = REAL(ibv_reg_mr_iova2)(pd, address, size, iova, access);
	mprotect((char *)address - head, head + size, PROT_NONE);
	return mr;
}

static void note_region(struct ibv_mr *mr, uint64_t iova, unsigned int access, uint64_t pinned)
{
	struct card *card = recall(mr->context);
	struct region *region = malloc(sizeof(*region));

	*region = (struct region){ mr->lkey, mr->pd, iova, mr->length, access, pinned };
	tsearch(region, &card->regions, compare_keys);
	remember(mr, region);
}

EXPORTED struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t size,
					 uint64_t iova, unsigned int access)
{
	const uint64_t pinned = roundup((uintptr_t)address % PAGE + size, PAGE);
	struct ibv_mr *mr = register_with_driver(pd, address, size, iova, access);

	if (!mr)
		return NULL;

	LOCKED;
	if (!pin(pinned)) {
		REAL(ibv_dereg_mr)(mr);
		return refuse(ENOMEM);
	}
	note_region(mr, iova, access, pinned);
	return mr;
}

EXPORTED struct ibv_mr *(ibv_reg_mr)(struct ibv_pd *pd, void *address, size_t size, int access)
{
	return ibv_reg_mr_iova2(pd, address, size, (uintptr_t)address, (unsigned int)access);
}

static bool passes_for_dmabuf(int descriptor)
{
	char path[32];
	char name[64] = "";

	snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);
	return readlink(path, name, sizeof(name) - 1) > 0 && strstr(name, DEVICE_MEMORY);
}

/* siw cannot register memory under another address than its own. */
EXPORTED struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t size,
					  uint64_t iova, int descriptor, int access)
{
	const size_t head = offset % PAGE;

	if (!profile->imports_dmabufs || pd->context->device->transport_type == IBV_TRANSPORT_IWARP)
		return refuse(EOPNOTSUPP);
	/* The kernel's UVERBS_METHOD_REG_DMABUF_MR refuses the last two. */
	if (!passes_for_dmabuf(descriptor) || iova % PAGE != head || (access & IBV_ACCESS_MW_BIND))
		return refuse(EINVAL);

	char *pages = mmap(NULL, head + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor,
			   (off_t)(offset - head));
	if (pages == MAP_FAILED)
		return NULL;

	struct ibv_mr *mr =
		register_with_driver(pd, pages + head, size, iova, (unsigned int)access);
	munmap(pages, head + size);

	LOCKED;
	if (mr)
		note_region(mr, iova, (unsigned int)access, 0);
	return mr;
}

EXPORTED int ibv_dereg_mr(struct ibv_mr *mr)
{
	LOCKED;
	struct card *card = recall(mr->context);
	struct region *region = forget(mr);

	tdelete(region, &card->regions, compare_keys);
	unpin(region->pinned);
	free(region);
	return REAL(ibv_dereg_mr)(mr);
}

bool are_keys_good(const struct ibv_pd *pd, const struct ibv_sge *sges, int count,
		   unsigned int access)
{
	struct card *card = recall(pd->context);

	for (const struct ibv_sge *sge = sges; sge < sges + count; sge++) {
		struct region *const *node =
			tfind(&(struct region){ .key = sge->lkey }, &card->regions, compare_keys);
		const struct region *region = node ? *node : NULL;

		if (sge->length &&
		    (!region || region->pd != pd || (region->access & access) != access ||
		     sge->addr < region->start ||
		     sge->addr + sge->length > region->start + region->size))
			return false;
	}
	return true;
}

struct ibv_mw *allocate_window(struct ibv_pd *pd, enum ibv_mw_type type)
{
	LOCKED;
	struct card *card = recall(pd->context);
	struct ibv_mw *mw =
		profile->window_size ? card->real.alloc_mw(pd, type) : refuse(EOPNOTSUPP);

	if (!mw)
		return NULL;

	struct window *window = calloc(1, sizeof(*window));
	window->real = mw;
	LIST_INSERT_HEAD(&card->windows, window, entry);
	remember(mw, window);
	profile_counts.window_allocations++;
	return mw;
}

int free_window(struct ibv_mw *mw)
{
	LOCKED;
	const struct card *card = recall(mw->context);
	struct window *window = forget(mw);
	const int error = card->real.dealloc_mw(mw);

	if (window->range)
		REAL(ibv_dereg_mr)(window->range);
	LIST_REMOVE(window, entry);
	free(window);
	return error;
}

/* Soft-RoCE checks an access against the window's region alone, so that is made to fit. */
static int prepare_bind(struct ibv_qp *qp, struct ibv_send_wr *work)
{
	struct ibv_mw_bind_info *bind = &work->bind_mw.bind_info;
	struct window *window = recall(work->bind_mw.mw);
	const struct region *region = recall(bind->mr);

	if (bind->length > profile->window_size)
		return EOPNOTSUPP;
	if (window->range)
		REAL(ibv_dereg_mr)(window->range);
	window->range = register_with_driver(qp->pd, (void *)(uintptr_t)bind->addr, bind->length,
					     bind->addr, region->access);
	window->qp = qp;
	window->key = work->bind_mw.rkey;
	if (window->range)
		bind->mr = window->range;
	return 0;
}

int prepare_window_request(struct ibv_qp *qp, struct ibv_send_wr *work)
{
	const struct card *card = recall(qp->context);
	const struct window *window;

	if (!profile->window_size)
		return EINVAL;
	if (work->opcode == IBV_WR_BIND_MW)
		return prepare_bind(qp, work);
	LIST_FOREACH(window, &card->windows, entry) {
		if (window->key == work->invalidate_rkey && window->qp != qp &&
		    profile->invalidates_only_on_binding_qp)
			return EINVAL;
	}
	return 0;
}
