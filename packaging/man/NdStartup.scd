NdStartup(3) "libnetdirect"

# NAME

NdStartup, NdCleanup, NdFlushProviders - start and stop using NetworkDirect

# SYNOPSIS

```
#include <ndsupport.h>

HRESULT NdStartup(void);
HRESULT NdCleanup(void);
void NdFlushProviders(void);
```

# DESCRIPTION

Call *NdStartup* before any other Nd function. Calls are counted, and the first
reads the variables of *netdirect*(7).

*NdCleanup* undoes one *NdStartup*. Open adapters keep working. With
ND\_LOG=warn, the last one logs the objects that are still alive.

*NdFlushProviders* does nothing, since the provider is part of the library.

Any thread may call them.

# RETURN VALUE

*ND_SUCCESS*
	It succeeded.

*ND_INVALID_PARAMETER*
	A variable has a value that makes no sense. One line of the log names it.

*ND_DEVICE_NOT_READY*
	No *NdStartup* is left to undo.

# SEE ALSO

*NdOpenAdapter*(3), *NdQueryAddressList*(3), *netdirect*(7)
