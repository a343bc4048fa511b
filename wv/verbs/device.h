/* An open RDMA device. */
#ifndef WV_VERBS_DEVICE_H
#define WV_VERBS_DEVICE_H

#include "compat/util/sigpipe.h"
#include "wv/core/loop/fd.h"
#include "wv/core/transport.h"
#include "wv/verbs/channel.h"
#include "wv/verbs/quirks.h"

#include <infiniband/verbs.h>

struct verbs_device {
	struct wv_device base;
	struct ibv_context *context;
	bool is_iwarp;
	struct verbs_quirks quirks;
	bool has_windows;
	bool splits_writes; /* the last byte goes in a work request of its own (DT-17) */
	bool arms_for_solicited;
	uint32_t most_cq_entries;
	struct ibv_cq *spacer; /* on siw, an unused CQ; see make_spacer */
	struct verbs_channel *channel;
	struct verbs_id sentinel; /* only an id learns that its device is being removed */
	struct ibv_comp_channel *completions;
	struct wv_watch completion_watch;
	struct wv_watch async_watch;
};

/* Returns the highest transport retry count to use. Soft-RoCE takes 7 to mean for ever. */
static inline uint16_t verbs_most_retries(const struct verbs_device *device)
{
	return device->quirks.is_software ? WV_RETRY_FOR_EVER - 1 : WV_RETRY_FOR_EVER;
}

static inline struct verbs_device *to_verbs_device(struct wv_device *device)
{
	return container_of(device, struct verbs_device, base);
}

static inline bool verbs_is_siw(const struct verbs_device *device)
{
	return device->is_iwarp && device->quirks.is_software;
}

static inline bool verbs_is_rxe(const struct verbs_device *device)
{
	return !device->is_iwarp && device->quirks.is_software;
}

/*
 * This and verbs_unblock_sigpipe go around any call in which siw may write to its socket. If the
 * peer has closed, the kernel sends the calling thread SIGPIPE, which would end the program.
 */
static inline bool verbs_block_sigpipe(const struct verbs_device *device)
{
	return unlikely(verbs_is_siw(device)) && sigpipe_block();
}

static inline void verbs_unblock_sigpipe(bool has_blocked_sigpipe)
{
	if (unlikely(has_blocked_sigpipe))
		sigpipe_drop();
}

#endif
