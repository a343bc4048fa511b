/* The kernel's TCP states, which its UAPI headers lack. */
#ifndef WV_SOFT_TCP_STATES_H
#define WV_SOFT_TCP_STATES_H

#define STATE_ESTABLISHED 1
#define STATE_SYN_SENT 2
#define STATE_FIN_WAIT1 4
#define STATE_CLOSED 7
#define STATE_LAST_ACK 9
#define STATE_CLOSING 11

#endif
