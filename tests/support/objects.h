/* Assertions that hold for the objects of any API. */
#ifndef TESTS_SUPPORT_OBJECTS_H
#define TESTS_SUPPORT_OBJECTS_H

#include "expect.h"

/* For an object that has one reference. */
void expect_interface(void *object, const IID *iid, bool is_offered);

/* The OVERLAPPED of the port's next packet, or NULL if none comes in time. */
OVERLAPPED *next_packet(HANDLE port, DWORD milliseconds);

#endif
