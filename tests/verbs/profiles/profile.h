/* What a profile says of a family of cards. docs/cards.md describes the simulation. */
#ifndef TESTS_PROFILES_PROFILE_H
#define TESTS_PROFILES_PROFILE_H

#include <infiniband/verbs.h>
#include <stdbool.h>

/* A limit is lowered to that of the driver beneath, where the data has to pass through it. */
struct profile {
	const char *name;
	uint32_t vendor_id;

	int requests;
	int receives; /* if a queue takes more of them than is stated */
	int sges;
	int read_sges;
	int inbound_reads;
	int outbound_reads;
	int cq_entries;
	int srq_requests;
	uint32_t inline_size;
	uint32_t message_size;
	uint64_t region_size;
	uint64_t window_size; /* 0 if no window can be allocated */

	/* Pinned bytes. A function gives a send entry's, where that depends on the QP's shape. */
	uint32_t cq_entry_size;
	uint32_t send_entry_size;
	uint32_t (*size_send_entry)(const struct ibv_qp_cap *attr);
	uint32_t spare_send_bytes;
	uint32_t most_send_bytes; /* 0 if only the count of requests is limited */
	uint32_t receive_element_size;

	bool has_window_flag;
	bool has_atomics;
	bool has_uc;
	bool has_ud;
	bool has_address_handles;
	bool has_multicast;
	bool resizes_cqs;
	bool imports_dmabufs;

	bool scatters_to_cqe;
	bool invalidates_only_on_binding_qp;
	bool takes_reset_for_error;
	bool refuses_reset_from_init;
	bool refuses_without_errno;
	bool hides_request_limits;
	bool swaps_reply_limits;
	bool fences_only_sends;
	bool refuses_posts_in_error;
	bool refuses_solicited_arming;
	bool ignores_inline;
	bool lacks_last_wqe_event;
	bool leaves_vendor_code_unset;
};

/* NULL if there is none of that name. */
const struct profile *profile_named(const char *name);

/* What a program has made the simulated card do. The layer exports it as `profile_counts`. */
struct profile_counts {
	uint64_t pinned_bytes;
	uint32_t window_allocations;
	uint32_t dropped_fences;
	uint32_t empty_writes_with_key_0;
	uint32_t scattered_messages;
	uint32_t split_writes; /* Writes of one byte that follow another in the same post */
	int last_comp_vector;
	int last_initiator_depth; /* of rdma_connect */
};

#endif
