/* Memory windows. */
#ifndef WV_VERBS_MW_H
#define WV_VERBS_MW_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

#include <infiniband/verbs.h>
#include <sys/queue.h>

struct verbs_pd;
struct wv_binding;

/* A wv_binding's `handle` points to this, if the binding uses a memory window of the device. */
struct verbs_window {
	struct ibv_mw *mw;
	SLIST_ENTRY(verbs_window) entry;
};

enum wv_cause verbs_open_window(struct wv_binding *binding);
void verbs_close_window(struct wv_binding *binding);
void verbs_free_spare_windows(struct verbs_pd *pd);

#endif
