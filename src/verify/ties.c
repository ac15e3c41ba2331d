#include "verify/ties.h"

/* The steps of one action. */
struct tie_group {
    size_t first, end;
    uint64_t touched; /* a bit for each atomic's place, modulo 64: actions with none in common commute */
};

struct tie_checker tie_checker_new(struct system *system) {
    return (struct tie_checker){.second = stepper_new(system, true)};
}

void tie_checker_free(struct tie_checker *checker) {
    stepper_free(&checker->second);
    free(checker->steps.items);
    free(checker->groups.items);
    bytes_free(&checker->states);
}

void tie_checker_begin(struct tie_checker *checker) {
    checker->steps.count = checker->groups.count = checker->states.count = 0;
}

static uint64_t signature_of(const struct stepper *stepper) {
    uint64_t signature = 0;
    for (size_t i = 0; i < stepper->events.count; i++)
        signature += stepper->events.items[i].move->signature;
    return signature;
}

void tie_checker_add(struct tie_checker *checker, const struct stepper *stepper) {
    if (stepper->starts_action)
        VECTOR_PUSH(checker->groups) = (struct tie_group){checker->steps.count};
    VECTOR_PUSH(checker->steps) =
        (struct tie_step){stepper->action, signature_of(stepper), checker->states.count, stepper->encoded.count};
    bytes_append(&checker->states, stepper->encoded.items, stepper->encoded.count);
    struct tie_group *group = &VECTOR_LAST(checker->groups);
    group->end = checker->steps.count;
    for (size_t i = 0; i < stepper->events.count; i++)
        group->touched |=
            stepper->to.stopped ? UINT64_MAX : UINT64_C(1) << stepper->events.items[i].occasion.place % 64;
}

/* A sum over all that can come of one action and then the other. False if the first can rule out the second. */
static bool sum_outcomes(struct tie_checker *checker, const struct tie_group *first, struct action then,
                         uint64_t *sum) {
    struct stepper *second = &checker->second;
    for (const struct tie_step *step = checker->steps.items + first->first; step < checker->steps.items + first->end;
         step++) {
        stepper_leave(second, (struct string){checker->states.items + step->offset, step->size});
        stepper_restrict(second, then);
        if (second->actions.count == 0)
            return false;
        while (stepper_next(second))
            *sum += hash_mix(step->signature + signature_of(second) + second->fails,
                             hash_bytes(second->encoded.items, second->encoded.count));
    }
    return true;
}

bool tie_checker_find_conflict(struct tie_checker *checker, struct action conflict[2]) {
    for (size_t later = 1; later < checker->groups.count; later++) {
        for (size_t earlier = 0; earlier < later; earlier++) {
            const struct tie_group *a = &checker->groups.items[earlier];
            const struct tie_group *b = &checker->groups.items[later];
            if (!(a->touched & b->touched))
                continue;
            conflict[0] = checker->steps.items[a->first].action;
            conflict[1] = checker->steps.items[b->first].action;
            uint64_t one_way = 0;
            uint64_t other_way = 0;
            if (!sum_outcomes(checker, a, conflict[1], &one_way) ||
                !sum_outcomes(checker, b, conflict[0], &other_way) || one_way != other_way)
                return true;
        }
    }
    return false;
}
