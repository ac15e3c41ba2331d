/* Lists the steps out of a composed state. A step is one delayed delivery, or one firing with its deliveries. */
#pragma once

#include "verify/composed.h"

/* What Select decides between. Chance then decides between an action's steps. */
struct action {
    enum { ACTION_START, ACTION_DELIVER, ACTION_FIRE, ACTION_BAD_SELECT } kind;
    uint32_t place;  /* of the atomic that fires, or of the sender */
    uint32_t flight; /* a position */
};

struct event {
    struct occasion occasion;
    const struct move *move;
};

struct stepper {
    struct system *system;
    bool all_ties;
    struct composed from; /* once the sojourn has passed */
    wd_time sojourn;
    VECTOR(struct action) actions;
    size_t next_action;
    struct odometer branches;
    struct {
        const struct processor *coordinator;
        uint32_t child;
    } bad_select;

    /* The step. */
    struct action action;
    bool starts_action, emits_watched, fails;
    VECTOR(struct event) events; /* a failure is the last, unless Select is at fault */
    struct composed to;
    bytes encoded;
};

struct stepper stepper_new(struct system *system, bool all_ties);
void stepper_free(struct stepper *stepper);

/* Its steps will lead to the initial states. */
void stepper_start(struct stepper *stepper);
void stepper_leave(struct stepper *stepper, struct string state);
/* Keeps only the action of that kind and place, if it comes at once. */
void stepper_restrict(struct stepper *stepper, struct action action);
/* False after the last step. */
bool stepper_next(struct stepper *stepper);
