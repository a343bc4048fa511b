/* Copies between processes with process_vm_readv and process_vm_writev. */
#ifndef WV_SOFT_SHM_CMA_H
#define WV_SOFT_SHM_CMA_H

#include "compat/util/base.h"

#include <sys/uio.h>

struct shm_link;
struct shm_remote_iov;

/* The caller holds the control lock, and has not yet attached the link. */
void shm_enable_kernel_copies(struct shm_link *link);

bool shm_can_reach_peer(struct shm_link *link);

/* Returns how many bytes were copied. Neither that nor the two counts include the guard. */
size_t shm_kernel_copy(struct shm_link *link, bool is_write, const struct iovec *local,
		       uint32_t local_count, const struct shm_remote_iov *remote,
		       uint32_t remote_count);

#endif
