/* Processors and affinity. Linux's CPUs form groups of 64, in the order of their numbers. */
#ifndef NDKIT_PROCESSORS_H
#define NDKIT_PROCESSORS_H

#include "base.h"

NETDIRECT_BEGIN_C

#define ALL_PROCESSOR_GROUPS 0xFFFF

typedef struct _GROUP_AFFINITY {
	KAFFINITY Mask;
	WORD Group;
	WORD Reserved[3];
} GROUP_AFFINITY, *PGROUP_AFFINITY;

typedef struct _PROCESSOR_NUMBER {
	WORD Group;
	BYTE Number;
	BYTE Reserved;
} PROCESSOR_NUMBER, *PPROCESSOR_NUMBER;

NETDIRECT_FUNCTION(WORD, GetActiveProcessorGroupCount, void);
NETDIRECT_FUNCTION(DWORD, GetActiveProcessorCount, WORD group);
#define GetMaximumProcessorGroupCount GetActiveProcessorGroupCount
#define GetMaximumProcessorCount GetActiveProcessorCount

NETDIRECT_FUNCTION(DWORD, GetCurrentProcessorNumber, void);
NETDIRECT_FUNCTION(void, GetCurrentProcessorNumberEx, PROCESSOR_NUMBER *processor);

/* A thread that may run in several groups counts as being in the first of them. */
NETDIRECT_FUNCTION(BOOL, GetThreadGroupAffinity, HANDLE handle, GROUP_AFFINITY *affinity);
NETDIRECT_FUNCTION(BOOL, SetThreadGroupAffinity, HANDLE handle, const GROUP_AFFINITY *affinity,
		   GROUP_AFFINITY *previous);

/* These masks are of group 0. The process's mask is that of its first thread. */
NETDIRECT_FUNCTION(DWORD_PTR, SetThreadAffinityMask, HANDLE handle, DWORD_PTR mask);
NETDIRECT_FUNCTION(BOOL, GetProcessAffinityMask, HANDLE process, DWORD_PTR *process_mask,
		   DWORD_PTR *system_mask);

NETDIRECT_END_C

#endif
