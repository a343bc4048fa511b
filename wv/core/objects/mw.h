/*
 * Memory windows. Each Bind makes a binding, which its window owns until Invalidate.
 *
 * A device may open and close a binding in the order of its QP's requests. Such a binding then
 * passes to its region until the device is done with it, so that the window is free at once.
 */
#ifndef WV_CORE_OBJECTS_MW_H
#define WV_CORE_OBJECTS_MW_H

#include "wv/core/objects/qp.h"

struct wv_binding {
	struct wv_region *region; /* held while a window owns the binding */
	struct wv_qp *qp;	  /* held; the one whose peer may use it */
	void *start;
	size_t size;
	uint32_t access;
	struct wv_window *window;
	LIST_ENTRY(wv_binding) region_entry;

	/* Under its QP's lock. Once the peer has revoked it, the window's next use clears it away.
	 */
	enum {
		BINDING_UNLISTED,
		BINDING_LISTED,
		BINDING_REVOKED
	} listing;
	TAILQ_ENTRY(wv_binding) qp_entry;

	bool is_invalidated; /* the device has closed it, so its handle can be bound again */

	/* The transport's */
	uint32_t key;
	void *handle;
	void *registration;
	bool is_ordered;

	/* The latest request that names it lies before this position of this QP, which is held. */
	struct wv_qp *last_qp;
	uint32_t last_position;
	SLIST_ENTRY(wv_binding) entry;
};

/* Zeroed, it is unbound. Changed under its PD's window_mutex. */
struct wv_window {
	struct wv_binding *binding;
	atomic_uint key;	  /* of the latest Bind */
	void *revocation_context; /* of a result to give if the peer invalidates it; may be NULL */
};

struct wv_window_range {
	struct wv_region *region;
	const void *start;
	size_t size;
	uint32_t access;
};

/*
 * Of `work`, only the context and the flags count. If the window had a region, Bind leaves a hold
 * on it in *earlier, which the caller puts once it has no lock: deregistering may wait for a peer.
 */
enum wv_cause wv_window_bind(struct wv_window *window, struct wv_qp *qp,
			     const struct wv_window_range *range, struct wv_work work,
			     struct wv_region **earlier);
enum wv_cause wv_window_invalidate(struct wv_window *window, struct wv_qp *qp, struct wv_work work);

/* Unbinds it with no request (OB-7). */
void wv_window_destroy(struct wv_window *window, struct wv_pd *pd);

bool wv_region_has_windows(struct wv_region *region);

/* For the region's last holder. */
void wv_region_drop_bindings(struct wv_region *region);

/* For transports, with the QP locked: its open binding of that key, or NULL. */
struct wv_binding *wv_binding_find(struct wv_qp *qp, uint32_t key);

/* Notes that the peer has closed it, behind the result of the receive that said so (DT-47). */
void wv_binding_revoke(struct wv_binding *binding);

/* For transports: whether the latest request that names the binding has completed. */
bool wv_binding_is_idle(const struct wv_binding *binding);

/* Takes the binding out of the requests that still wait, which then do nothing. */
void wv_binding_withdraw(const struct wv_binding *binding);

#endif
