/* Keeps the keys of a software PD's regions and windows. */
#ifndef WV_SOFT_COMMON_MR_H
#define WV_SOFT_COMMON_MR_H

#include "compat/util/base.h"
#include "wv/core/common/cause.h"

struct wv_binding;
struct wv_pd;
struct wv_region;

enum wv_cause soft_init_pd(struct wv_pd *base);
void soft_destroy_pd(struct wv_pd *base);
enum wv_cause soft_register_region(struct wv_region *region);
void soft_deregister_region(struct wv_region *region);
enum wv_cause soft_open_window(struct wv_binding *binding);
void soft_close_window(struct wv_binding *binding);

/* Makes the window's key stop working, ahead of soft_close_window. Its QP must be locked. */
void soft_disable_window(const struct wv_binding *binding);

#endif
