/* How the library's functions are declared. */
#ifndef NETDIRECT_LINKAGE_H
#define NETDIRECT_LINKAGE_H

#ifdef __cplusplus
#define NETDIRECT_BEGIN_C extern "C" {
#define NETDIRECT_END_C }
#else
#define NETDIRECT_BEGIN_C
#define NETDIRECT_END_C
#endif

#define NETDIRECT_API __attribute__((visibility("default")))

#endif
