/*
 * Memory windows. Each Bind makes a binding, which its window owns until Invalidate.
 *
 * A device may open and close a binding in the order of its QP's requests. Such a binding then
 * passes to its region until the device is done with it, so that the window is free at once.
 */
#ifndef WV_CORE_OBJECTS_MW_H
#define WV_CORE_OBJECTS_MW_H

#include "wv/core/objects/mr.h"
#include "wv/core/objects/qp.h"

struct wv_binding {
	struct wv_region *region; /* referenced while a window owns the binding */
	struct wv_qp *qp;	  /* referenced; only this QP's peer may use the binding */
	void *start;
	size_t size;
	uint32_t access;
	struct wv_window *window;
	LIST_ENTRY(wv_binding) region_entry;

	/*
	 * The QP's lock covers these two. Once the peer has revoked the binding, the window's next
	 * use frees it.
	 */
	enum {
		BINDING_UNLISTED,
		BINDING_LISTED,
		BINDING_REVOKED
	} listing;
	TAILQ_ENTRY(wv_binding) qp_entry;

	bool is_invalidated; /* the device has closed it, so its handle can be bound again */

	/* The transport fills in these four. */
	uint32_t key;
	void *handle;
	void *registration;
	bool is_ordered; /* the device opens and closes it in the order of the QP's requests */

	/*
	 * The latest request that names the binding lies before last_position in the send queue of
	 * last_qp. The binding has a reference to that QP.
	 */
	struct wv_qp *last_qp;
	uint32_t last_position;
	SLIST_ENTRY(wv_binding) entry;
};

/* A zeroed window is unbound. A window changes only under its PD's window_mutex. */
struct wv_window {
	struct wv_binding *binding;
	atomic_uint key;	  /* of the latest Bind */
	void *revocation_context; /* for a result when the peer invalidates it; NULL for none */
};

struct wv_window_range {
	struct wv_region *region;
	const void *start;
	size_t size;
	uint32_t access;
};

/*
 * These two use only the context and the flags of `work`. If the window had a region, Bind returns
 * a reference to it in *earlier. The caller puts that once it holds no lock, since deregistering
 * may wait for a peer.
 */
enum wv_cause wv_window_bind(struct wv_window *window, struct wv_qp *qp,
			     const struct wv_window_range *range, struct wv_work work,
			     struct wv_region **earlier);
enum wv_cause wv_window_invalidate(struct wv_window *window, struct wv_qp *qp, struct wv_work work);

/* Unbinds the window without posting a request (OB-7). */
void wv_window_destroy(struct wv_window *window, struct wv_pd *pd);

bool wv_region_has_windows(struct wv_region *region);

/* Frees the bindings that have passed to the region, once its last reference is gone. */
void wv_region_drop_bindings(struct wv_region *region);

/* Returns the QP's open binding with that key, or NULL. A transport calls it with the QP locked. */
struct wv_binding *wv_binding_find(struct wv_qp *qp, uint32_t key);

/*
 * Notes that the peer has invalidated the binding. A transport calls it with the QP locked, after
 * the result of the receive that carried the invalidation (DT-47).
 */
void wv_binding_revoke(struct wv_binding *binding);

/* Tells a transport whether the latest request that names the binding has completed. */
bool wv_binding_is_idle(const struct wv_binding *binding);

/* Takes the binding out of the requests that still wait, which then do nothing. */
void wv_binding_withdraw(const struct wv_binding *binding);

#endif
