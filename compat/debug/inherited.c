/* Logs the use of an inherited object, once in each forked process. */
#include "compat/debug/inherited.h"

#include "compat/debug/trace.h"
#include "compat/util/sync.h"

void inherited_warn_once(const char *call)
{
	static _Atomic uint32_t warned_at_depth;

	trace_explain("the object was made before fork");
	if (atomic_exchange(&warned_at_depth, sync_fork_depth()) != sync_fork_depth())
		log_error("%s: the object was made before fork, and works only in the parent; "
			  "open the adapter after fork or daemon",
			  call);
}
