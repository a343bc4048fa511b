/* For --verify: contents that differ with each message and each place in it. */
#ifndef SAMPLES_PAYLOAD_H
#define SAMPLES_PAYLOAD_H

#include "tool.h"

/* Every byte has its high bit set, so that none looks like a mark of ndrpingpong's. */
void payload_fill(uint8_t *payload, uint32_t size, uint64_t message);

/* Fails the tool on a difference. */
void payload_check(const uint8_t *payload, uint32_t size, uint64_t message);

#endif
