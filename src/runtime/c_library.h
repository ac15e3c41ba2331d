/* Tells a signal handler whether it has interrupted the C library. The library may then hold a lock, or have left the
 * heap half changed, so that the handler must not jump away. */
#pragma once

#include "base/memory.h"

#include <ucontext.h>

struct code_range {
    uintptr_t start, size;
};

enum { LEAVABLE_FUNCTIONS = 5 };

/* Where its code lies, with that of the dynamic linker, the unwinder, the allocator and any sanitizer. */
struct c_library {
    VECTOR(struct code_range) ranges;
    uintptr_t leavable_functions[LEAVABLE_FUNCTIONS];
};

void c_library_locate(struct c_library *library);
void c_library_free(struct c_library *library);

bool c_library_is_running(const struct c_library *library, const ucontext_t *interrupted);
/* For a crash inside the library: whether it is in a call that holds nothing at that point. Those are abort, a failed
 * assert, and functions that only touch their arguments' memory, such as memcpy and strlen. Call it in the handler. */
bool c_library_can_be_left(const struct c_library *library, const ucontext_t *interrupted, int signal);
