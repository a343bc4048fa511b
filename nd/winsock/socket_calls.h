/* What Winsock's other calls share with those that have libc's names. */
#ifndef ND_WINSOCK_SOCKET_CALLS_H
#define ND_WINSOCK_SOCKET_CALLS_H

#include "compat/win32/error.h"

/* Returns the WSAE code of a transfer without MSG_DONTWAIT that has failed with this errno. */
DWORD socket_transfer_error(int descriptor, int number);

/* Makes the calls of accept and recv that other threads are in fail, as closing does on Windows. */
void socket_interrupt_calls(int descriptor);

#endif
