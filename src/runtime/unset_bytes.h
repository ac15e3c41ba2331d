/* Before each function that the kernel runs, `check` fills the stack with one of these bytes. A local variable that the
 * function never sets is then known by its value. One pattern is odd and positive, and the other even and negative, so
 * that most tests of such a value come out otherwise than for the zeros that the reference coordinator gets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { UNSET_ODD = 0x5b, UNSET_EVEN = 0xda };

static inline bool looks_unset(const void *data, size_t size) {
    const unsigned char *byte = data;
    for (size_t i = 1; i < size; i++)
        if (byte[i] != byte[0])
            return false;
    return byte[0] == UNSET_ODD || byte[0] == UNSET_EVEN;
}
