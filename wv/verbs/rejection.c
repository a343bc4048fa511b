/* Names the reason codes of an InfiniBand or RoCE REJ, which librdmacm gives only as numbers. */
#include "wv/verbs/rejection.h"

static const char *const reasons[] = {
	[1] = "no QP is available (REJ 1)",
	[2] = "no EE context is available (REJ 2)",
	[3] = "no resources are available (REJ 3)",
	[4] = "timeout (REJ 4)",
	[5] = "unsupported request (REJ 5)",
	[6] = "invalid communication ID (REJ 6)",
	[7] = "invalid communication instance (REJ 7)",
	[8] = "invalid service ID (REJ 8), so nothing listens there",
	[9] = "invalid transport type (REJ 9)",
	[10] = "stale connection (REJ 10)",
	[11] = "the RDC does not exist (REJ 11)",
	[12] = "invalid GID (REJ 12); compare the addresses, VLANs and RoCE versions of both ports",
	[13] = "invalid LID (REJ 13)",
	[14] = "invalid SL (REJ 14)",
	[15] = "invalid traffic class (REJ 15)",
	[16] = "invalid hop limit (REJ 16)",
	[17] = "invalid packet rate (REJ 17)",
	[18] = "invalid alternate GID (REJ 18)",
	[19] = "invalid alternate LID (REJ 19)",
	[20] = "invalid alternate SL (REJ 20)",
	[21] = "invalid alternate traffic class (REJ 21)",
	[22] = "invalid alternate hop limit (REJ 22)",
	[23] = "invalid alternate packet rate (REJ 23)",
	[24] = "port and CM redirection (REJ 24)",
	[25] = "port redirection (REJ 25)",
	[26] = "invalid path MTU (REJ 26); compare the MTUs of both ports",
	[27] = "insufficient responder resources (REJ 27)",
	[28] = "consumer reject (REJ 28), by the peer's program",
	[29] = "invalid RNR retry count (REJ 29)",
	[30] = "duplicate local communication ID (REJ 30)",
	[31] = "invalid class version (REJ 31)",
	[32] = "invalid flow label (REJ 32)",
	[33] = "invalid alternate flow label (REJ 33)",
	[35] = "unsupported vendor option (REJ 35)",
};

const char *verbs_rejection_reason(int status)
{
	/* iWARP has no reasons, and reports an errno. */
	if (status <= 0)
		return NULL;
	return (size_t)status < ARRAY_SIZE(reasons) && reasons[status]
		       ? reasons[status]
		       : "a REJ with an unknown reason";
}
