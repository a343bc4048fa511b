/* Memory of the server's that the client reads and writes, between two pages that fault. */
#ifndef TESTS_SUPPORT_TARGET_H
#define TESTS_SUPPORT_TARGET_H

#include "node.h"

#define TARGET_SIZE (128 << 10)

#define ALL_RIGHTS \
	(ND_MR_FLAG_ALLOW_LOCAL_WRITE | ND_MR_FLAG_ALLOW_REMOTE_READ | \
	 ND_MR_FLAG_ALLOW_REMOTE_WRITE)

/* Of a child process, at the moment that its access to some memory ends. */
enum child_state {
	RUNS_ON,
	IS_STOPPED,
	IS_KILLED,
	CHILD_STATES
};

extern uint8_t *target;
extern IND2MemoryRegion *target_region; /* of all of it */

/* The fixture, connected, and a zeroed target with local write and these further rights. */
void target_open(ULONG flags);
void target_close(void);

/* Between the start of the client's buffer and `remote`. */
HRESULT write_to(int context, const void *remote, ULONG size, UINT32 token, ULONG flags);
HRESULT read_from(int context, const void *remote, ULONG size, UINT32 token, ULONG flags);

#define WROTE(context, status) expect_result(HERE, &client, Nd2RequestTypeWrite, context, status)
#define READ(context, status) expect_result(HERE, &client, Nd2RequestTypeRead, context, status)

/* The access works, and the bytes are right. */
void expect_writable(uint8_t *remote, ULONG size, UINT32 token);
void expect_readable(uint8_t *remote, ULONG size, UINT32 token);

/* The access fails both QPs, and neither side's memory changes. */
void expect_refused(ND2_REQUEST_TYPE type, const void *remote, ULONG size, UINT32 token);

#endif
