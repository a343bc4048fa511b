/* The ways in which some drivers depart from verbs. */
#ifndef WV_VERBS_QUIRKS_H
#define WV_VERBS_QUIRKS_H

#include "compat/util/base.h"

struct verbs_quirks {
	bool is_software;     /* the kernel places data with memcpy, in any order */
	bool posts_in_kernel; /* ibv_post_send calls write, which is a cancellation point */
	bool places_in_order;
	bool hides_request_limits;
	bool swaps_reply_limits;
	bool fences_only_sends;
	bool lacks_last_wqe_event;
	bool lacks_vendor_codes;
	bool resets_only_from_error;
};

struct verbs_quirks verbs_quirks_of(uint32_t vendor_id, bool is_iwarp);

#endif
