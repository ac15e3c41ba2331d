#include "base/memory.h"

#include "base/last_words.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

/* Allocation is everywhere, and has no argument that could lead to its caller. */
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
static _Thread_local jmp_buf *refusal_escape;

jmp_buf *memory_set_escape(jmp_buf *escape) {
    jmp_buf *const former = refusal_escape;
    refusal_escape = escape;
    return former;
}

static void *checked(void *memory, size_t size) {
    if (!memory && refusal_escape)
        longjmp(*refusal_escape, 1);
    if (!memory) {
        char text[96];
        (void)snprintf(text, sizeof text, "warpdevs: the system refused %zu more bytes of memory\n", size);
        last_words_say(text, strlen(text));
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t size) {
    return checked(malloc(MAX(size, 1)), size);
}

void *allocate_zeroed(size_t count, size_t size) {
    return checked(calloc(MAX(count, 1), MAX(size, 1)), count * size);
}

void *reallocate(void *memory, size_t size) {
    /* Only an aligned block lies on huge pages from its start. */
    if (size >= HUGE_PAGE && malloc_usable_size(memory) < HUGE_PAGE / 2) {
        void *aligned = allocate_hot(size);
        copy_bytes(aligned, memory, malloc_usable_size(memory));
        free(memory);
        return aligned;
    }
    char *moved = checked(realloc(memory, MAX(size, 1)), size);
    /* Faults on small pages cost more than filling them. Advice for only a part would keep the block from moving. */
    if (size >= HUGE_PAGE) {
        const size_t before = (uintptr_t)moved % (uintptr_t)getpagesize();
        (void)madvise(moved - before, before + malloc_usable_size(moved), MADV_HUGEPAGE);
    }
    return moved;
}

void *allocate_hot(size_t size) {
    const size_t alignment = size >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    const size_t rounded = ROUND_UP(MAX(size, 1), alignment);
    void *memory = checked(aligned_alloc(alignment, rounded), size);
    if (alignment == HUGE_PAGE)
        (void)madvise(memory, rounded, MADV_HUGEPAGE);
    return memory;
}

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) {
    *capacity = MAX(wanted, *capacity + *capacity / 2 + 4);
    return reallocate(items, *capacity * item_size);
}

void memory_keep_freed(void) {
    /* These are the most that glibc raises them to by itself, after a single block of that size has been freed. */
    enum { LARGEST_HEAP_BLOCK = 32 << 20, MOST_KEPT_BYTES = 2 * LARGEST_HEAP_BLOCK };
    (void)mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    (void)mallopt(M_TRIM_THRESHOLD, MOST_KEPT_BYTES);
}

bool is_mapped(const void *address) {
    unsigned char resident = 0;
    return mincore((char *)address - (uintptr_t)address % (uintptr_t)getpagesize(), 1, &resident) == 0;
}
