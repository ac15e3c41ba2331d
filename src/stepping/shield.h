/* Keeps the library from ending its host's process. */
#pragma once

#include <stdbool.h>

struct shield {
    /* A write past `ulimit -f`, or into a closed pipe, fails in place of raising a fatal signal. */
    bool covers_writes;
    /* Memory that the system refuses ends the work, in place of the process. This is only for work that no other rank
     * waits for, since there is no way to tell them. */
    bool covers_memory;
};

/* False if the work was cut short for want of memory. What it was changing is then not even fit to be freed. */
bool shield_work(struct shield shield, void (*work)(void *argument), void *argument);
