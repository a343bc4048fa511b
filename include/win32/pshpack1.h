/* Packs structures until <poppack.h>. */
#ifdef __clang__
/* It warns of a header that changes the packing, which is all that this one is for. */
#pragma clang diagnostic ignored "-Wpragma-pack"
#endif
#pragma pack(push, 1)
