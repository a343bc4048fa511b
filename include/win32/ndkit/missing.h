/* The parts of Win32 that the kit lacks on purpose. Using one gives an error that names a cure. */
#ifndef NDKIT_MISSING_H
#define NDKIT_MISSING_H

/* clang-format off */
#define NETDIRECT_NO_SEH \
	_Pragma("GCC error \"Linux has no structured exceptions: check first, or use a destructor\"")
#define NETDIRECT_NO_APC \
	_Pragma("GCC error \"the porting kit has no APCs: use an event or a completion port\"") 0
#define NETDIRECT_NO_REGISTRY \
	_Pragma("GCC error \"Linux has no registry: read a file or an environment variable\"") 0
#define NETDIRECT_NO_TRACING \
	_Pragma("GCC error \"Linux has no event tracing for Windows: write to a log\"") 0
/* clang-format on */

/* The C++ library has a macro __try of its own, so there the error comes with the handler. */
#ifndef __cplusplus
#define __try NETDIRECT_NO_SEH
#endif
/* clang-format off */
#define __except(...) NETDIRECT_NO_SEH
/* clang-format on */
#define __finally NETDIRECT_NO_SEH
#define RaiseException(...) NETDIRECT_NO_SEH
#define SetUnhandledExceptionFilter(...) NETDIRECT_NO_SEH

#define QueueUserAPC(...) NETDIRECT_NO_APC
#define ReadFileEx(...) NETDIRECT_NO_APC
#define WriteFileEx(...) NETDIRECT_NO_APC

/* Programs get as far as the call that opens a key. */
typedef struct HKEY__ *HKEY;
#define RegCreateKeyEx(...) NETDIRECT_NO_REGISTRY
#define RegCreateKeyExA(...) NETDIRECT_NO_REGISTRY
#define RegCreateKeyExW(...) NETDIRECT_NO_REGISTRY
#define RegGetValue(...) NETDIRECT_NO_REGISTRY
#define RegGetValueA(...) NETDIRECT_NO_REGISTRY
#define RegGetValueW(...) NETDIRECT_NO_REGISTRY
#define RegOpenKey(...) NETDIRECT_NO_REGISTRY
#define RegOpenKeyA(...) NETDIRECT_NO_REGISTRY
#define RegOpenKeyW(...) NETDIRECT_NO_REGISTRY
#define RegOpenKeyEx(...) NETDIRECT_NO_REGISTRY
#define RegOpenKeyExA(...) NETDIRECT_NO_REGISTRY
#define RegOpenKeyExW(...) NETDIRECT_NO_REGISTRY
#define RegQueryValueEx(...) NETDIRECT_NO_REGISTRY
#define RegQueryValueExA(...) NETDIRECT_NO_REGISTRY
#define RegQueryValueExW(...) NETDIRECT_NO_REGISTRY
#define RegSetValueEx(...) NETDIRECT_NO_REGISTRY
#define RegSetValueExA(...) NETDIRECT_NO_REGISTRY
#define RegSetValueExW(...) NETDIRECT_NO_REGISTRY

#define EventRegister(...) NETDIRECT_NO_TRACING
#define EventWrite(...) NETDIRECT_NO_TRACING
#define EventWriteString(...) NETDIRECT_NO_TRACING
#define TraceEvent(...) NETDIRECT_NO_TRACING
#define TraceLoggingRegister(...) NETDIRECT_NO_TRACING
#define TraceLoggingWrite(...) NETDIRECT_NO_TRACING
#define WPP_INIT_TRACING(...) NETDIRECT_NO_TRACING
#define RegisterTraceGuids(...) NETDIRECT_NO_TRACING
#define RegisterTraceGuidsA(...) NETDIRECT_NO_TRACING
#define RegisterTraceGuidsW(...) NETDIRECT_NO_TRACING
#define TRACELOGGING_DECLARE_PROVIDER(...) NETDIRECT_NO_TRACING
#define TRACELOGGING_DEFINE_PROVIDER(...) NETDIRECT_NO_TRACING

#endif
