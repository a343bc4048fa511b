/* Two of the core's own endpoints and a listener, on the model's link. */
#ifndef TESTS_MODEL_WORLD_H
#define TESTS_MODEL_WORLD_H

#include "link.h"

/* What can happen to either side. */
enum deed {
	BEGIN, /* Connect, GetConnectionRequest, or a peer-to-peer connect */
	AGREE, /* CompleteConnect, or Accept */
	REJECT,
	CANCEL,
	HANG_UP,
	WATCH,
	REPLACE, /* the last Release, and new objects */
	FLUSH,
	TIME_OUT,
	FAIL_LOCALLY,
	BREAK,	/* the device fails the QP */
	NOTICE, /* the progress thread learns of that */
	RESUME, /* the timer of a peer-to-peer connect expires */
	DEEDS
};

/* Each side's deeds, then the deliveries, then these. */
enum {
	FIRST_DELIVERY = SIDES * DEEDS,
	RELEASE_LISTENER =
		FIRST_DELIVERY + ALL_MESSAGES, /* or a peer-to-peer one drops a request */
	REMOVE_DEVICE,
	MOVES
};

/* The first broken promise since the world began, or NULL. */
const char *world_fault(void);

/* With `renews`, Connect starts afresh as v1's does. With `p2p`, both sides connect as peers. */
void world_set_policy(struct cm_policy machine, bool renews, bool p2p);
void world_begin(void);

/* False if the move cannot be made, or was refused. Then nothing has changed. */
bool world_move(uint32_t move);

/* Equal for worlds that have the same future. */
uint64_t world_key(void);
enum cm_state world_state(enum side side);

/* Each of these ends the world, and checks that all was completed and freed. */
void world_end(void);
void world_end_in_silence(void);
void world_end_after_all_arrives(void);
void world_end_after_peers_meet(void);

#endif
