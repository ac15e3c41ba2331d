/* A unit is what has one place in stamps, and fires and rolls back as one: an atomic, or else the group of all atomics
 * in a coupled model with a Select function. A stateless atomic stands for the group. */
#pragma once

#include "runtime/population.h"

struct group {
    struct atomic *unit;
    const wd_coupled *coupled;
    wd_time *soonest; /* a binary tree of minima over the members' next firings, with its root at 1 */
    size_t leaves;
};

struct select_groups {
    VECTOR(struct group) groups;
    VECTOR(uint32_t) imminent;
    struct pool memory;
};

/* The member that fires; or else the coupled model whose Select returned a child that is not imminent. */
struct selection {
    uint32_t place;
    const wd_coupled *mistaken;
    uint32_t child;
};

void select_groups_build(struct select_groups *groups, const struct population *population);
void select_groups_free(struct select_groups *groups);
/* Takes note of a member's next firing, and returns its unit. */
struct atomic *select_groups_update(struct select_groups *groups, const struct atomic *member);
struct selection select_groups_select(struct select_groups *groups, const struct atomic *unit);

ALWAYS_INLINE struct atomic *unit_of(const struct select_groups *groups, struct atomic *atomic) {
    return LIKELY(atomic->group == 0) ? atomic : groups->groups.items[atomic->group - 1].unit;
}
