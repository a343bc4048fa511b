// The precompiled header.
#pragma once

#include <WinSock2.h>

#include <NdSupport.h>
#include <WS2tcpip.h>
#include <process.h>
