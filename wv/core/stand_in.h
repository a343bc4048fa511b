/*
 * A thread that has begun a step of a connection will probably wait for it. A near peer answers
 * sooner than two threads wake up, so for a moment this one does the progress thread's work in
 * place of sleeping.
 */
#ifndef WV_CORE_STAND_IN_H
#define WV_CORE_STAND_IN_H

#include "compat/base.h"

/*
 * Covers this thread's waits within that time from now. Returns false if it is declined, as most
 * offers are once they have kept being in vain.
 */
bool wv_stand_in_offer(uint32_t microseconds);

#endif
