/*
 * Interlocked calls. They take any integer, since programs pass LONG, long and unsigned alike.
 *
 * A `long *` is in doubt, though. Windows programs cast a LONG's address to it, and the call would
 * then change 64 bits. So the names without "64" take one only in the form `&variable`.
 */
#ifndef NDKIT_INTERLOCKED_H
#define NDKIT_INTERLOCKED_H

#define NETDIRECT_IN_DOUBT \
	"long has 64 bits here: pass a LONG *, or use the Interlocked call that ends in 64"

/* Whether the text of a call's arguments starts by taking an address. */
#define NETDIRECT_TAKES_ADDRESS(...) NETDIRECT_STARTS_WITH_ADDRESS(#__VA_ARGS__)
#define NETDIRECT_STARTS_WITH_ADDRESS(text) \
	(!__builtin_strncmp(text, "&", 1) || !__builtin_strncmp(text, "(&", 2))

#ifdef __cplusplus
extern "C++" {
/* Keeps an operand out of deduction, so that it converts to the target's type. */
template <class T> struct netdirect_operand {
	typedef T type;
};

template <class T> struct netdirect_is_long {
	static const bool value = false;
};

template <> struct netdirect_is_long<long> {
	static const bool value = true;
};

template <> struct netdirect_is_long<unsigned long> {
	static const bool value = true;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): these are declarations */
#define NETDIRECT_OPERAND typename netdirect_operand<T>::type
#define NETDIRECT_OPERATION(name, result, ...) \
	template <bool TakesLong, class T> inline T netdirect_##name(__VA_ARGS__) \
	{ \
		static_assert(TakesLong || !netdirect_is_long<T>::value, NETDIRECT_IN_DOUBT); \
		return result; \
	}
#define NETDIRECT_BINARY(name, builtin) \
	NETDIRECT_OPERATION(name, builtin(target, value, __ATOMIC_SEQ_CST), volatile T *target, \
			    NETDIRECT_OPERAND value)
/* NOLINTEND(bugprone-macro-parentheses) */

NETDIRECT_BINARY(add, __atomic_add_fetch)
NETDIRECT_BINARY(exchange, __atomic_exchange_n)
NETDIRECT_BINARY(exchange_add, __atomic_fetch_add)
NETDIRECT_BINARY(fetch_and, __atomic_fetch_and)
NETDIRECT_BINARY(fetch_or, __atomic_fetch_or)
NETDIRECT_BINARY(fetch_xor, __atomic_fetch_xor)
NETDIRECT_OPERATION(increment, __atomic_add_fetch(target, 1, __ATOMIC_SEQ_CST), volatile T *target)
NETDIRECT_OPERATION(decrement, __atomic_sub_fetch(target, 1, __ATOMIC_SEQ_CST), volatile T *target)
NETDIRECT_OPERATION(compare_exchange, __sync_val_compare_and_swap(target, expected, value),
		    volatile T *target, NETDIRECT_OPERAND value, NETDIRECT_OPERAND expected)
}

#define NETDIRECT_INTERLOCKED(name, ...) \
	netdirect_##name<NETDIRECT_TAKES_ADDRESS(__VA_ARGS__)>(__VA_ARGS__)
#define NETDIRECT_INTERLOCKED_64(name, ...) netdirect_##name<true>(__VA_ARGS__)
#else
#define netdirect_add(target, value) __atomic_add_fetch(target, value, __ATOMIC_SEQ_CST)
#define netdirect_exchange(target, value) __atomic_exchange_n(target, value, __ATOMIC_SEQ_CST)
#define netdirect_exchange_add(target, value) __atomic_fetch_add(target, value, __ATOMIC_SEQ_CST)
#define netdirect_fetch_and(target, value) __atomic_fetch_and(target, value, __ATOMIC_SEQ_CST)
#define netdirect_fetch_or(target, value) __atomic_fetch_or(target, value, __ATOMIC_SEQ_CST)
#define netdirect_fetch_xor(target, value) __atomic_fetch_xor(target, value, __ATOMIC_SEQ_CST)
#define netdirect_increment(target) __atomic_add_fetch(target, 1, __ATOMIC_SEQ_CST)
#define netdirect_decrement(target) __atomic_sub_fetch(target, 1, __ATOMIC_SEQ_CST)
#define netdirect_compare_exchange(target, value, expected) \
	__sync_val_compare_and_swap(target, expected, value)

#define NETDIRECT_IS_LONG(target, ...) _Generic(*(target), long : 1, unsigned long : 1, default : 0)
#define NETDIRECT_INTERLOCKED(name, ...) \
	__extension__({ \
		_Static_assert(!NETDIRECT_IS_LONG(__VA_ARGS__, 0) || \
				       NETDIRECT_TAKES_ADDRESS(__VA_ARGS__), \
			       NETDIRECT_IN_DOUBT); \
		netdirect_##name(__VA_ARGS__); \
	})
#define NETDIRECT_INTERLOCKED_64(name, ...) netdirect_##name(__VA_ARGS__)
#endif

#define InterlockedAdd(...) NETDIRECT_INTERLOCKED(add, __VA_ARGS__)
#define InterlockedAdd64(...) NETDIRECT_INTERLOCKED_64(add, __VA_ARGS__)
#define InterlockedExchange(...) NETDIRECT_INTERLOCKED(exchange, __VA_ARGS__)
#define InterlockedExchange64(...) NETDIRECT_INTERLOCKED_64(exchange, __VA_ARGS__)
#define InterlockedExchangeAdd(...) NETDIRECT_INTERLOCKED(exchange_add, __VA_ARGS__)
#define InterlockedExchangeAdd64(...) NETDIRECT_INTERLOCKED_64(exchange_add, __VA_ARGS__)
#define InterlockedAnd(...) NETDIRECT_INTERLOCKED(fetch_and, __VA_ARGS__)
#define InterlockedAnd64(...) NETDIRECT_INTERLOCKED_64(fetch_and, __VA_ARGS__)
#define InterlockedOr(...) NETDIRECT_INTERLOCKED(fetch_or, __VA_ARGS__)
#define InterlockedOr64(...) NETDIRECT_INTERLOCKED_64(fetch_or, __VA_ARGS__)
#define InterlockedXor(...) NETDIRECT_INTERLOCKED(fetch_xor, __VA_ARGS__)
#define InterlockedXor64(...) NETDIRECT_INTERLOCKED_64(fetch_xor, __VA_ARGS__)
#define InterlockedIncrement(...) NETDIRECT_INTERLOCKED(increment, __VA_ARGS__)
#define InterlockedIncrement64(...) NETDIRECT_INTERLOCKED_64(increment, __VA_ARGS__)
#define InterlockedDecrement(...) NETDIRECT_INTERLOCKED(decrement, __VA_ARGS__)
#define InterlockedDecrement64(...) NETDIRECT_INTERLOCKED_64(decrement, __VA_ARGS__)
#define InterlockedCompareExchange(...) NETDIRECT_INTERLOCKED(compare_exchange, __VA_ARGS__)
#define InterlockedCompareExchange64(...) NETDIRECT_INTERLOCKED_64(compare_exchange, __VA_ARGS__)
#define _InterlockedExchange InterlockedExchange
#define _InterlockedExchangeAdd InterlockedExchangeAdd
#define _InterlockedIncrement InterlockedIncrement
#define _InterlockedDecrement InterlockedDecrement
#define _InterlockedCompareExchange InterlockedCompareExchange
#define InterlockedExchangePointer InterlockedExchange64
#define InterlockedCompareExchangePointer InterlockedCompareExchange64

static inline void MemoryBarrier(void)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* clang has a built-in function of this name with -fms-extensions. */
#define _ReadWriteBarrier netdirect_compiler_barrier
static inline void _ReadWriteBarrier(void)
{
	__asm__ __volatile__("" ::: "memory");
}

static inline void YieldProcessor(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#endif
	_ReadWriteBarrier();
}

#endif
