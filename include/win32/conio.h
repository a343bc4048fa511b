/* Single keys from standard input, with no need for Enter. */
#ifndef NDKIT_CONIO_H
#define NDKIT_CONIO_H

#include "ndkit/function.h"

NETDIRECT_BEGIN_C

/* Enter gives '\r' on a terminal, and the end of the input gives EOF. Nothing is echoed. */
NETDIRECT_FUNCTION(int, _getch, void);
NETDIRECT_FUNCTION(int, _kbhit, void);

NETDIRECT_END_C

#endif
