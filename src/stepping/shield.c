#include "stepping/shield.h"

#include "base/memory.h"
#include "run/mishaps.h"

static bool try_work(jmp_buf *escape, void (*work)(void *argument), void *argument) {
    if (setjmp(*escape))
        return false;
    work(argument);
    return true;
}

bool shield_work(struct shield shield, void (*work)(void *argument), void *argument) {
    struct write_signals signals;
    if (shield.covers_writes)
        signals = write_signals_hold(true);
    jmp_buf escape;
    jmp_buf *const outer = memory_set_escape(shield.covers_memory ? &escape : NULL);
    const bool is_done = try_work(&escape, work, argument);
    memory_set_escape(outer);
    if (shield.covers_writes)
        write_signals_release(&signals);
    return is_done;
}
