#include "verify/ties.h"

/* The steps of one action. */
struct tie_group {
    size_t first, end;
    size_t compared_with; /* the last later group, or 0 */
    bool stops;
};

/* An action moves an atomic. Those of one atomic form a list, newest first. */
struct tie_touch {
    uint32_t group, place;
    size_t earlier; /* a position plus one, or 0 */
};

struct tie_checker tie_checker_new(struct system *system) {
    return (struct tie_checker){.second = stepper_new(system, true),
                                .last_touches = allocate_zeroed(system->atomics, sizeof(size_t))};
}

void tie_checker_free(struct tie_checker *checker) {
    stepper_free(&checker->second);
    free(checker->steps.items);
    free(checker->groups.items);
    free(checker->touches.items);
    free(checker->last_touches);
    bytes_free(&checker->states);
}

void tie_checker_begin(struct tie_checker *checker) {
    while (checker->touches.count > 0)
        checker->last_touches[checker->touches.items[--checker->touches.count].place] = 0;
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
    group->stops |= stepper->to.stopped;
    const uint32_t number = (uint32_t)checker->groups.count - 1;
    for (size_t i = 0; i < stepper->events.count; i++) {
        const uint32_t place = stepper->events.items[i].occasion.place;
        size_t *last = &checker->last_touches[place];
        if (*last > 0 && checker->touches.items[*last - 1].group == number)
            continue;
        VECTOR_PUSH(checker->touches) = (struct tie_touch){number, place, *last};
        *last = checker->touches.count;
    }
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

static bool are_in_conflict(struct tie_checker *checker, size_t earlier, size_t later, struct action conflict[2]) {
    struct tie_group *a = &checker->groups.items[earlier];
    const struct tie_group *b = &checker->groups.items[later];
    if (a->compared_with == later)
        return false;
    a->compared_with = later;
    conflict[0] = checker->steps.items[a->first].action;
    conflict[1] = checker->steps.items[b->first].action;
    uint64_t one_way = 0;
    uint64_t other_way = 0;
    return !sum_outcomes(checker, a, conflict[1], &one_way) || !sum_outcomes(checker, b, conflict[0], &other_way) ||
           one_way != other_way;
}

/* Two actions commute for sure if they move no atomic in common and neither stops the run. */
bool tie_checker_find_conflict(struct tie_checker *checker, struct action conflict[2]) {
    for (size_t i = 0; i < checker->groups.count; i++)
        if (checker->groups.items[i].stops)
            return are_in_conflict(checker, 0, MAX(i, 1), conflict);
    const struct tie_touch *touches = checker->touches.items;
    for (size_t i = 0; i < checker->touches.count; i++)
        for (size_t earlier = touches[i].earlier; earlier > 0; earlier = touches[earlier - 1].earlier)
            if (are_in_conflict(checker, touches[earlier - 1].group, touches[i].group, conflict))
                return true;
    return false;
}
