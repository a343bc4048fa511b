/* The restartable copy, in assembly for x86-64 and arm64, with stubs for other systems. */
#include "wv/soft/shm/restartable.h"

#if __has_include(<sys/rseq.h>) && (defined(__x86_64__) || defined(__aarch64__))
#include <sys/rseq.h>

/*
 * The kernel reads this struct rseq_cs. The sequence runs from label 1 to label 2, and starts
 * again at label 3, which the signature must precede.
 */
#define DESCRIBE_SEQUENCE \
	".pushsection .data.rel.ro, \"aw\"\n" \
	".balign 32\n" \
	"9: .long 0, 0\n" \
	".quad 1f, 2f - 1f, 3f\n" \
	".popsection\n"

bool restartable_is_available(void)
{
	return __rseq_size;
}

/*
 * The sequence cannot call memcpy, since the kernel knows it only by its range of addresses. As
 * memcpy does on x86, it leaves long copies to `rep movsb`, which saves up to a third of their
 * time.
 */
bool restartable_copy(void *to, const void *from, size_t size, const atomic_uint *permit,
		      uint32_t expected)
{
	struct rseq *thread = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
	const size_t last = size - 1;
	const size_t words_end = last - last % 8;
	const size_t lines_end = last - last % 64;
	uint64_t at;
	uint64_t value;

	/* clang-format off */
#ifdef __x86_64__
	__asm__ volatile(DESCRIBE_SEQUENCE
		"	jmp 3f\n"
		"	.long %c[signature]\n"
		"3:	movq $-1, %[at]\n"
		"	leaq 9b(%%rip), %[value]\n"
		"	movq %[value], %[sequence]\n"
		"1:	cmpl %[expected], (%[permit])\n"
		"	jne 2f\n"
		"	xorq %[at], %[at]\n"
		"	cmpq $2048, %[lines_end]\n"
		"	jb 41f\n"
		"	movq %[from], %%rsi\n"
		"	movq %[to], %%rdi\n"
		"	movq %[lines_end], %%rcx\n"
		"	rep movsb\n"
		"	movq %[lines_end], %[at]\n"
		"	jmp 41f\n"
		"	.p2align 4\n"
		"4:	movups (%[from], %[at]), %%xmm0\n"
		"	movups 16(%[from], %[at]), %%xmm1\n"
		"	movups 32(%[from], %[at]), %%xmm2\n"
		"	movups 48(%[from], %[at]), %%xmm3\n"
		"	movups %%xmm0, (%[to], %[at])\n"
		"	movups %%xmm1, 16(%[to], %[at])\n"
		"	movups %%xmm2, 32(%[to], %[at])\n"
		"	movups %%xmm3, 48(%[to], %[at])\n"
		"	addq $64, %[at]\n"
		"41:	cmpq %[lines_end], %[at]\n"
		"	jb 4b\n"
		"	jmp 51f\n"
		"5:	movq (%[from], %[at]), %[value]\n"
		"	movq %[value], (%[to], %[at])\n"
		"	addq $8, %[at]\n"
		"51:	cmpq %[words_end], %[at]\n"
		"	jb 5b\n"
		"	jmp 61f\n"
		"6:	movb %b[value], (%[to], %[at])\n"
		"	incq %[at]\n"
		"61:	movzbl (%[from], %[at]), %k[value]\n"
		"	cmpq %[last], %[at]\n"
		"	jb 6b\n"
		"	movb %b[value], (%[to], %[at])\n"
		"2:\n"
#else
	__asm__ volatile(DESCRIBE_SEQUENCE
		"	b 3f\n"
		"	.long %c[signature]\n"
		"3:	mov %[at], #-1\n"
		"	adrp %[value], 9b\n"
		"	add %[value], %[value], :lo12:9b\n"
		"	str %[value], %[sequence]\n"
		"1:	ldar %w[value], [%[permit]]\n"
		"	cmp %w[value], %w[expected]\n"
		"	b.ne 2f\n"
		"	mov %[at], #0\n"
		"	b 41f\n"
		"4:	add %[value], %[from], %[at]\n"
		"	ld1 {v0.16b-v3.16b}, [%[value]]\n"
		"	add %[value], %[to], %[at]\n"
		"	st1 {v0.16b-v3.16b}, [%[value]]\n"
		"	add %[at], %[at], #64\n"
		"41:	cmp %[at], %[lines_end]\n"
		"	b.lo 4b\n"
		"	b 51f\n"
		"5:	ldr %[value], [%[from], %[at]]\n"
		"	str %[value], [%[to], %[at]]\n"
		"	add %[at], %[at], #8\n"
		"51:	cmp %[at], %[words_end]\n"
		"	b.lo 5b\n"
		"	b 61f\n"
		"6:	strb %w[value], [%[to], %[at]]\n"
		"	add %[at], %[at], #1\n"
		"61:	ldrb %w[value], [%[from], %[at]]\n"
		"	cmp %[at], %[last]\n"
		"	b.lo 6b\n"
		"	dmb ish\n"
		"	strb %w[value], [%[to], %[at]]\n"
		"2:\n"
#endif
		: [at] "=&r"(at), [value] "=&r"(value), [sequence] "=m"(thread->rseq_cs)
		: [to] "r"(to), [from] "r"(from), [last] "r"(last), [words_end] "r"(words_end),
		  [lines_end] "r"(lines_end), [permit] "r"(permit), [expected] "r"(expected),
		  [signature] "i"(RSEQ_SIG)
#ifdef __x86_64__
		: "cc", "memory", "rsi", "rdi", "rcx", "xmm0", "xmm1", "xmm2", "xmm3");
#else
		: "cc", "memory", "v0", "v1", "v2", "v3");
#endif
	/* clang-format on */
	return at == last;
}

#else

bool restartable_is_available(void)
{
	return false;
}

bool restartable_copy(void *to, const void *from, size_t size, const atomic_uint *permit,
		      uint32_t expected)
{
	(void)to, (void)from, (void)size, (void)permit, (void)expected;
	return false;
}

#endif
