/* Allocation that never returns NULL, and growable vectors. */
#pragma once

#include "base/compiler.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

__attribute__((returns_nonnull)) void *allocate(size_t size);
__attribute__((returns_nonnull)) void *allocate_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *reallocate(void *memory, size_t size);
/* Aligned to cache lines, and on huge pages when large: for memory that events touch at random. */
__attribute__((returns_nonnull)) void *allocate_hot(size_t size);

/* Makes those jump here when the system refuses memory, in this thread, in place of ending the process. NULL sets no
 * escape. Returns the former one. */
jmp_buf *memory_set_escape(jmp_buf *escape);

/* Makes the process keep some memory that it frees. Otherwise each long message would fault its pages in anew. */
void memory_keep_freed(void);

/* Whether the address lies in any of the process's memory. */
bool is_mapped(const void *address);

#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

__attribute__((returns_nonnull)) void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

#define VECTOR_RESERVE(vector, wanted)                                                                                 \
    (UNLIKELY((wanted) > (vector).capacity)                                                                            \
         ? (void)((vector).items = vector_grow((vector).items, &(vector).capacity, wanted, sizeof *(vector).items))    \
         : (void)0)

/* The new last item, to assign to. */
#define VECTOR_PUSH(vector) (*(VECTOR_RESERVE(vector, (vector).count + 1), &(vector).items[(vector).count++]))
#define VECTOR_LAST(vector) ((vector).items[(vector).count - 1])
#define VECTOR_FREE(vector) (free((vector).items), (vector).items = NULL, (vector).count = (vector).capacity = 0)
#define VECTOR_BYTES(vector) ((vector).capacity * sizeof *(vector).items)

#define VECTOR_DROP_FIRST(vector, dropped)                                                                             \
    vector_drop_first((vector).items, &(vector).count, dropped, sizeof *(vector).items)

static inline void vector_drop_first(void *items, size_t *count, size_t dropped, size_t item_size) {
    *count -= dropped;
    if (dropped > 0)
        memmove(items, (char *)items + dropped * item_size, *count * item_size);
}

/* memcpy and qsort must not be given NULL, which is what an empty vector holds. */
static inline void copy_bytes(void *to, const void *from, size_t size) {
    if (size > 0)
        memcpy(to, from, size);
}

static inline void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, size, compare);
}

/* For short copies on the event path, where a call to memcpy costs more than the copy. */
ALWAYS_INLINE void copy_short(void *to, const void *from, size_t size) {
    char *target = to;
    const char *source = from;
    if (size == 0)
        return;
    if (size >= 16 && size <= 128) {
        for (size_t done = 0; done + 16 < size; done += 16) {
            memcpy(target + done, source + done, 16);
            __asm__ volatile(""); /* or the compiler turns the loop back into the call */
        }
        memcpy(target + size - 16, source + size - 16, 16);
    } else if (size >= 8 && size < 16) {
        memcpy(target, source, 8);
        memcpy(target + size - 8, source + size - 8, 8);
    } else if (size >= 4 && size < 8) {
        memcpy(target, source, 4);
        memcpy(target + size - 4, source + size - 4, 4);
    } else if (size < 4) {
        target[0] = source[0];
        target[size / 2] = source[size / 2];
        target[size - 1] = source[size - 1];
    } else {
        memcpy(target, source, size);
    }
}

/* The first three cache lines. */
ALWAYS_INLINE void prefetch_start(const void *object) {
    __builtin_prefetch(object);
    __builtin_prefetch((const void *)((uintptr_t)object + 64));  // NOLINT(performance-no-int-to-ptr): it may be NULL
    __builtin_prefetch((const void *)((uintptr_t)object + 128)); // NOLINT(performance-no-int-to-ptr)
}

enum { CACHE_LINE = 64 };

ALWAYS_INLINE void prefetch_lines(const void *start, size_t size) {
    for (size_t offset = 0; offset < size; offset += CACHE_LINE)
        __builtin_prefetch((const char *)start + offset);
}
