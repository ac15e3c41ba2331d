/* Finds two actions of one instant whose order matters. If no state has any, every Select gives the same firings, the
 * same outputs and the same state at the end of each instant: any order turns into any other by swaps of neighbours. */
#pragma once

#include "verify/stepper.h"

struct tie_step {
    struct action action;
    uint64_t signature;
    size_t offset, size; /* of the state that it leads to */
};

struct tie_checker {
    struct stepper second;
    VECTOR(struct tie_step) steps;
    VECTOR(struct tie_group) groups;
    VECTOR(struct tie_touch) touches;
    size_t *last_touches; /* by place: a position plus one, or 0 */
    bytes states;
};

struct tie_checker tie_checker_new(struct system *system);
void tie_checker_free(struct tie_checker *checker);

void tie_checker_begin(struct tie_checker *checker);
/* Takes note of each step out of one state. */
void tie_checker_add(struct tie_checker *checker, const struct stepper *stepper);
/* False if all of its actions commute. */
bool tie_checker_find_conflict(struct tie_checker *checker, struct action conflict[2]);
