/*
 * Gives libc's struct in_addr and in6_addr the members of Windows', at the same size and under the
 * same tag.
 *
 * <netinet/in.h> declares `in_addr_t s_addr;`. The macro turns that into an empty bit-field and a
 * union. If that header came earlier, nothing changes and there is no S_un.
 */
#if !defined(_NETINET_IN_H) && defined(__GLIBC__)
#include <sys/socket.h>

struct netdirect_in_addr_bytes {
	uint8_t s_b1, s_b2, s_b3, s_b4;
};

struct netdirect_in_addr_words {
	uint16_t s_w1, s_w2;
};

union netdirect_in_addr_views {
	uint32_t S_addr;
	struct netdirect_in_addr_bytes S_un_b;
	struct netdirect_in_addr_words S_un_w;
};

/* clang-format off */
#define s_addr : 0; __extension__ union { in_addr_t s_addr; union netdirect_in_addr_views S_un; }
/* clang-format on */
/* glibc's s6_addr and its kin are macros over these names, which therefore stay defined. */
#define __in6_u u
#define __u6_addr8 Byte
#define __u6_addr16 Word
#include <netinet/in.h>
#undef s_addr
#define s6_bytes u.Byte
#define s6_words u.Word

#define s_net S_un.S_un_b.s_b1
#define s_host S_un.S_un_b.s_b2
#define s_lh S_un.S_un_b.s_b3
#define s_impno S_un.S_un_b.s_b4
#define s_imp S_un.S_un_w.s_w2
#endif
