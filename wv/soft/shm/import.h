/* Reads and writes the ranges that the peer has exported. The caller holds the QP's lock. */
#ifndef WV_SOFT_SHM_IMPORT_H
#define WV_SOFT_SHM_IMPORT_H

#include "compat/util/base.h"

struct shm_export_info;
struct shm_link;
struct soft_qp;
struct wv_request;
struct wv_sge;

/* Imports a range that the peer has exported, or ignores it if it is unusable. `file` may be -1. */
void shm_import_range(struct shm_link *link, const struct shm_export_info *info, int file);

/* Drops the imports that the peer has revoked, or every import if `all` is set. */
void shm_drop_imports(struct shm_link *link, bool all);

enum shm_direct_result {
	DIRECT_DONE,
	DIRECT_LATER,
	DIRECT_USE_RING /* the request takes the ring, from request_offset on */
};

enum shm_direct_result shm_issue_direct(struct soft_qp *qp, const struct wv_request *request,
					const struct wv_sge *sges);

#endif
