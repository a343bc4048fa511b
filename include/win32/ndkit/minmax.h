/* min and max. In C++ they are templates, because macros would break the standard headers. */
#if !defined(NDKIT_MINMAX_H) && !defined(NOMINMAX)
#define NDKIT_MINMAX_H

#ifdef __cplusplus
extern "C++" {
#include <type_traits>

/* The parentheses let a program keep macros of its own. */
template <class A, class B, class Both = typename std::common_type<A, B>::type>
constexpr Both(min)(A a, B b)
{
	return static_cast<Both>(a) < static_cast<Both>(b) ? static_cast<Both>(a)
							   : static_cast<Both>(b);
}

template <class A, class B, class Both = typename std::common_type<A, B>::type>
constexpr Both(max)(A a, B b)
{
	return static_cast<Both>(a) > static_cast<Both>(b) ? static_cast<Both>(a)
							   : static_cast<Both>(b);
}
}
#else
#ifndef min
#define min(a, b) (((a) < (b)) ? (a) : (b))
#endif
#ifndef max
#define max(a, b) (((a) > (b)) ? (a) : (b))
#endif
#endif

#endif
