netdirect(7) "libnetdirect"

# NAME

netdirect - NetworkDirect and WinVerbs RDMA interfaces for Linux

# SYNOPSIS

```
cc app.c $(pkg-config --cflags --libs netdirect)
c++ *.cpp $(pkg-config --cflags --libs netdirect-win32)
```

# DESCRIPTION

A Windows program written to ND v2, ND v1 or WinVerbs builds against this
library. The module netdirect-win32 adds the part of Win32 that such programs
use. <netdirect.h> has what only Linux offers, such as descriptors for epoll.

The local address picks the transport:

*verbs*
	An address of an InfiniBand, RoCE or iWARP device.

*shm*
	Any other address, with a peer of the same user on this host.

*tcp*
	Any other address, with a peer anywhere. It speaks iWARP, and neither
	authenticates nor encrypts.

ND\_TIMEOUT and WV\_TIMEOUT are success codes, which FAILED() misses. Compare
with ND\_SUCCESS instead. A Connect that has failed or timed out can be made
again on the same connector and queue pair.

When something is wrong, run *ndcheck*(1), and then the program with
ND\_LOG=warn.

# ENVIRONMENT

Letter case and surrounding spaces do not matter.
1, true and yes mean on; 0, false and no mean off. A time may end in us, ms, s
or min. A value that makes no sense
fails start-up, and the log names the variable.

*ND_TRANSPORT*
	auto (the default), verbs, shm, tcp, or a comma list in order of preference.

*ND_CONNECT_TIMEOUT_MS*
	The deadline of one Connect, Accept or Lookup. The default is 60000.

*ND_DISCONNECT_TIMEOUT_MS*
	The deadline of one Disconnect, and of the cancelled results that wait after
	NotifyDisconnect has completed. The default is 5000.

*ND_PEER_TIMEOUT_MS*
	On tcp, the time within which a silent peer is noticed. The default is 30000.

*ND_RNR_TIMEOUT_MS*
	For how long a peer's Send waits for a receive that this process is late to
	post, from 0 to infinite. The default is 1000.

*ND_ACK_TIMEOUT_MS*
	On InfiniBand and RoCE, for how long a request waits for its
	acknowledgement before it is sent again. The default is the kernel's.

*ND_TRAFFIC_CLASS*
	The traffic class of connections on verbs and tcp: a byte such as 106, a
	DSCP such as dscp=26, or a name such as af31.

*ND_CONNECT_SPIN_US*
	For how long a wait for a step of a connection spins before it
	sleeps. The default is 200, and 0 turns it off.

*ND_SHM_DIRECT*
	on (the default) or off; always means on. off keeps an shm peer from
	mapping or copying this process's memory.

*ND_TCP_CRC*
	Whether tcp asks for CRC32C: on, off, or auto (the default), which asks
	unless the peer is on this host.

*ND_MULTIPATH*
	on or off (the default). With on at both ends, a tcp connection uses
	Multipath TCP, on the paths that *ip-mptcp*(8) has set, and survives the
	loss of all but one. *ndcheck*(1) says what to set.

*ND_LOG*
	off, error (the default), warn, info or debug.

*ND_LOG_FILE*
	A file to append the log to, in place of stderr.

*ND_FAULT*
	Faults to inject, as in lose-request@2,delay-reply=500,break=100.
	_reliability.md_ lists them.

# FILES

_/usr/share/doc/libnetdirect-dev_
	The manual, as Debian's packages install it.

# SEE ALSO

*ndcheck*(1), *ndpingpong*(1), *ndport*(1), *NdStartup*(3), *NdOpenAdapter*(3), *netdirect-nd2*(3),
*netdirect-nd1*(3), *netdirect-winverbs*(3), *netdirect-native*(3), *rdma_cm*(7)
