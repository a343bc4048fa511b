/*
 * What Microsoft's compiler and C runtime give a file that never includes <windows.h>. The target
 * netdirect::msvc puts this header before each file.
 */
#ifndef NDKIT_MSVC_H
#define NDKIT_MSVC_H

#pragma redefine_extname clock netdirect_clock
#pragma redefine_extname rand netdirect_rand
#pragma redefine_extname srand netdirect_srand

#include <stdlib.h>
#include <time.h>

/* Programs write these two values as numbers, so the functions follow Windows. */
#undef RAND_MAX
#define RAND_MAX 0x7FFF
#undef CLOCKS_PER_SEC
#define CLOCKS_PER_SEC ((clock_t)1000)

#include "../sal.h"
#include "compiler.h"
#include "printf.h"
#include "scanf.h"

#endif
