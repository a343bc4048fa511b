/* Interlocked calls. They take any integer, since programs pass LONG, long and unsigned alike. */
#ifndef NDKIT_INTERLOCKED_H
#define NDKIT_INTERLOCKED_H

#ifdef __cplusplus
extern "C++" {
/* Keeps an operand out of deduction, so that it converts to the target's type. */
template <class T> struct netdirect_operand {
	typedef T type;
};

#define NETDIRECT_INTERLOCKED(name, builtin) \
	template <class T> \
	inline T name(volatile T *target, typename netdirect_operand<T>::type value) \
	{ \
		return builtin(target, value, __ATOMIC_SEQ_CST); \
	}
NETDIRECT_INTERLOCKED(InterlockedAdd, __atomic_add_fetch)
NETDIRECT_INTERLOCKED(InterlockedExchange, __atomic_exchange_n)
NETDIRECT_INTERLOCKED(InterlockedExchangeAdd, __atomic_fetch_add)
NETDIRECT_INTERLOCKED(InterlockedAnd, __atomic_fetch_and)
NETDIRECT_INTERLOCKED(InterlockedOr, __atomic_fetch_or)
NETDIRECT_INTERLOCKED(InterlockedXor, __atomic_fetch_xor)

template <class T> inline T InterlockedIncrement(volatile T *target)
{
	return __atomic_add_fetch(target, 1, __ATOMIC_SEQ_CST);
}

template <class T> inline T InterlockedDecrement(volatile T *target)
{
	return __atomic_sub_fetch(target, 1, __ATOMIC_SEQ_CST);
}

template <class T>
inline T InterlockedCompareExchange(volatile T *target, typename netdirect_operand<T>::type value,
				    typename netdirect_operand<T>::type expected)
{
	return __sync_val_compare_and_swap(target, expected, value);
}
}
#else
#define InterlockedAdd(target, value) __atomic_add_fetch(target, value, __ATOMIC_SEQ_CST)
#define InterlockedExchange(target, value) __atomic_exchange_n(target, value, __ATOMIC_SEQ_CST)
#define InterlockedExchangeAdd(target, value) __atomic_fetch_add(target, value, __ATOMIC_SEQ_CST)
#define InterlockedAnd(target, value) __atomic_fetch_and(target, value, __ATOMIC_SEQ_CST)
#define InterlockedOr(target, value) __atomic_fetch_or(target, value, __ATOMIC_SEQ_CST)
#define InterlockedXor(target, value) __atomic_fetch_xor(target, value, __ATOMIC_SEQ_CST)
#define InterlockedIncrement(target) __atomic_add_fetch(target, 1, __ATOMIC_SEQ_CST)
#define InterlockedDecrement(target) __atomic_sub_fetch(target, 1, __ATOMIC_SEQ_CST)
#define InterlockedCompareExchange(target, value, expected) \
	__sync_val_compare_and_swap(target, expected, value)
#endif

#define InterlockedAdd64 InterlockedAdd
#define InterlockedExchange64 InterlockedExchange
#define InterlockedExchangeAdd64 InterlockedExchangeAdd
#define InterlockedAnd64 InterlockedAnd
#define InterlockedOr64 InterlockedOr
#define InterlockedXor64 InterlockedXor
#define InterlockedIncrement64 InterlockedIncrement
#define InterlockedDecrement64 InterlockedDecrement
#define InterlockedCompareExchange64 InterlockedCompareExchange
#define _InterlockedExchange InterlockedExchange
#define _InterlockedExchangeAdd InterlockedExchangeAdd
#define _InterlockedIncrement InterlockedIncrement
#define _InterlockedDecrement InterlockedDecrement
#define _InterlockedCompareExchange InterlockedCompareExchange
#define InterlockedExchangePointer InterlockedExchange
#define InterlockedCompareExchangePointer InterlockedCompareExchange

static inline void MemoryBarrier(void)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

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
