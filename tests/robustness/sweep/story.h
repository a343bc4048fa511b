/* A connection from start to end, by a program that stops at the first failure. */
#ifndef TESTS_SWEEP_STORY_H
#define TESTS_SWEEP_STORY_H

#include "support/api.h"

/* Releases everything, and returns whether all worked. The call is counted as for fail_call. */
bool story_tell(const struct api *api, int failing_call);

#endif
