#include "check/pointers.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

/* A time of about 10^14 ticks lies among the addresses. Few of those are in use, but in a long run some such number
 * would hit one, so only the first numbers of that size are tried. */
enum { MOST_TRIES = 256 };

static char *address_at(const char *word) {
    char *address = NULL;
    memcpy((void *)&address, word, sizeof address);
    return address;
}

/* Where Linux puts programs, heaps and stacks. */
static bool lies_among_addresses(const char *address) {
    return (uintptr_t)address >> 46 != 0 && (uintptr_t)address >> 48 == 0;
}

/* A page that is merely reserved does not count: an allocator may reserve terabytes. */
static bool is_in_use(char *address) {
    unsigned char is_resident = 0;
    Dl_info object;
    if (mincore(address - (uintptr_t)address % (uintptr_t)getpagesize(), 1, &is_resident) != 0)
        return false;
    return is_resident & 1 || dladdr(address, &object);
}

size_t find_pointer(struct pointer_search *search, const char *data, size_t size) {
    for (size_t offset = 0; search->tries < MOST_TRIES && offset + sizeof data <= size; offset += sizeof data) {
        char *address = address_at(data + offset);
        if (!lies_among_addresses(address))
            continue;
        search->tries++;
        if (is_in_use(address))
            return offset;
    }
    return size;
}

bool are_pointers(const char *word, const char *other_word) {
    return is_mapped(address_at(word)) && is_mapped(address_at(other_word));
}

void explain_pointer(const char *holder, size_t offset, bytes *text) {
    bytes_printf(text,
                 ": %s holds a pointer, at byte %zu. What a pointer leads to is not rolled back, sent to other ranks "
                 "or checkpointed: keep an index or a container instead",
                 holder, offset);
}
