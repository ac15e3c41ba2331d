/* Hints for the event path. */
#pragma once

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define NORETURN __attribute__((noreturn))
#define PRINTF(text, first) __attribute__((format(printf, text, first)))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define ROUND_UP(size, multiple) (((size) + (multiple)-1) / (multiple) * (multiple))

__extension__ typedef unsigned __int128 uint128;

/* The offset may lead anywhere. For x86-64, the compiler's own prefetch would fetch the line only to read it, unless it
 * were told which processor to expect. */
ALWAYS_INLINE void prefetch_to_write(const char *start, unsigned long offset) {
#ifdef __x86_64__
    __asm__("prefetchw (%0,%1)" : : "r"(start), "r"(offset));
#else
    __builtin_prefetch((const char *)((unsigned long)start + offset), 1);
#endif
}
