/*
 * Windows programs define operator new and delete inline, over HeapAlloc, and Microsoft's linker
 * then uses them throughout. gcc and clang would only inline them, and leave the C++ library and
 * sized deallocation with malloc and free. These declarations make them emit such definitions.
 */
#ifndef NDKIT_OPERATORS_H
#define NDKIT_OPERATORS_H

#ifdef __cplusplus
#pragma GCC system_header

extern "C++" {
/* Programs also count on Microsoft's headers to bring this in, for std::nothrow. */
#include <new>

/* NOLINTBEGIN(readability-*) */
__attribute__((__used__)) void *operator new(std::size_t);
__attribute__((__used__)) void *operator new[](std::size_t);
__attribute__((__used__)) void *operator new(std::size_t, const std::nothrow_t &) noexcept;
__attribute__((__used__)) void *operator new[](std::size_t, const std::nothrow_t &) noexcept;
__attribute__((__used__)) void operator delete(void *) noexcept;
__attribute__((__used__)) void operator delete[](void *) noexcept;
#ifdef __cpp_sized_deallocation
__attribute__((__used__)) void operator delete(void *, std::size_t) noexcept;
__attribute__((__used__)) void operator delete[](void *, std::size_t) noexcept;
#endif
/* NOLINTEND(readability-*) */
}
#endif

#endif
