/* Which messages undo the most work, by arriving late or by being cancelled. A model can have 10^12 pairs of atomics,
 * so only the worst are kept, by the Space-Saving algorithm within each of a few small sets. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { BLAME_SETS = 64, BLAME_WAYS = 4, MOST_CULPRITS = BLAME_SETS * BLAME_WAYS };

/* In place of a receiver: all of the sender's together. */
#define ANY_RECEIVER UINT32_MAX

struct culprit {
    uint32_t sender, receiver; /* places */
    uint64_t undone;           /* transitions, since it last entered the table */
};

struct culprit_table {
    struct suspect {
        struct culprit culprit;
        uint64_t score; /* includes that of the one that it displaced */
    } sets[BLAME_SETS][BLAME_WAYS];
};

struct blame {
    uint64_t undone;
    struct culprit_table atomics, couplings;
};

void blame_add(struct blame *blame, struct culprit culprit);
/* Fills a list with room for MOST_CULPRITS, and returns its length. */
size_t culprits_list(const struct culprit_table *table, struct culprit *list);
/* Adds up those that occur more than once, and puts the worst first. Returns the new length. */
size_t culprits_rank(struct culprit *list, size_t count);
