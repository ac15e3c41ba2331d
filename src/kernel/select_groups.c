#include "kernel/select_groups.h"

#include "model/cursor.h"

static void add_group(struct select_groups *groups, const wd_coupled *coupled, uint32_t first_place) {
    struct group group = {.unit = pool_take(&groups->memory, sizeof *group.unit), .coupled = coupled, .leaves = 1};
    while (group.leaves < coupled->atomics)
        group.leaves *= 2;
    group.soonest = pool_take(&groups->memory, 2 * group.leaves * sizeof *group.soonest);
    for (size_t node = 0; node < 2 * group.leaves; node++)
        group.soonest[node] = WD_NEVER;
    /* With its last transition at the end of time, every input to it is checked for being a straggler. */
    *group.unit = (struct atomic){.queued = WD_NEVER,
                                  .place = first_place,
                                  .group = (uint32_t)groups->groups.count + 1,
                                  .progress = {.last = WD_NEVER, .next = WD_NEVER}};
    VECTOR_PUSH(groups->groups) = group;
}

void select_groups_build(struct select_groups *groups, const struct population *population) {
    if (!population->model->root->holds_select_function)
        return;
    struct cursor cursor = cursor_new(population->model);
    FOR_EACH_ATOMIC(atomic, population) {
        const struct select_group group = cursor_seek(&cursor, atomic->place)->group;
        if (group.coupled && group.first_place == atomic->place)
            add_group(groups, group.coupled, group.first_place);
        atomic->group = group.coupled ? (uint32_t)groups->groups.count : 0;
    }
    cursor_free(&cursor);
}

void select_groups_free(struct select_groups *groups) {
    free(groups->groups.items);
    free(groups->imminent.items);
    pool_free(&groups->memory);
}

struct atomic *select_groups_update(struct select_groups *groups, const struct atomic *member) {
    const struct group *group = &groups->groups.items[member->group - 1];
    size_t node = group->leaves + (member->place - group->unit->place);
    group->soonest[node] = member->progress.next;
    for (; node > 1; node /= 2)
        group->soonest[node / 2] = MIN(group->soonest[node], group->soonest[node ^ 1]);
    group->unit->progress.next = group->soonest[1];
    return group->unit;
}

/* The first imminent member from `member` on, or else a number past the last. */
static uint32_t next_imminent(const struct group *group, uint32_t member) {
    const wd_time *soonest = group->soonest;
    if (member >= group->leaves)
        return member;
    size_t node = group->leaves + member;
    while (soonest[node] != soonest[1]) {
        node = (node + 1) >> __builtin_ctzll(node + 1);
        if (node == 1)
            return UINT32_MAX;
    }
    while (node < group->leaves)
        node = 2 * node + (soonest[2 * node] != soonest[1]);
    return (uint32_t)(node - group->leaves);
}

/* Fills `imminent` with the numbers of the imminent children, and after those with a place inside each. */
static size_t list_imminent(struct select_groups *groups, const struct group *group, const wd_coupled *coupled,
                            uint32_t first) {
    VECTOR_RESERVE(groups->imminent, 2 * (size_t)coupled->children);
    size_t count = 0;
    for (uint32_t member = next_imminent(group, first); member - first < coupled->atomics; count++) {
        const struct child child = coupled_child_at(coupled, member - first);
        groups->imminent.items[count] = child.component->first_child + child.element;
        groups->imminent.items[coupled->children + count] = member - first;
        member = next_imminent(group, first + child.first_place + component_element_atomics(child.component));
    }
    return count;
}

struct selection select_groups_select(struct select_groups *groups, const struct atomic *unit) {
    const struct group *group = &groups->groups.items[unit->group - 1];
    uint32_t first = 0;
    for (const wd_coupled *coupled = group->coupled; coupled && coupled->holds_select_function;) {
        uint32_t inside = next_imminent(group, first) - first;
        const size_t count = coupled->select ? list_imminent(groups, group, coupled, first) : 1;
        if (count > 1) {
            const uint32_t picked = coupled->select(coupled->select_data, groups->imminent.items, count);
            size_t position = 0;
            while (position < count && groups->imminent.items[position] != picked)
                position++;
            if (position == count)
                return (struct selection){unit->place + first, coupled, picked};
            inside = groups->imminent.items[coupled->children + position];
        }
        const struct child child = coupled_child_at(coupled, inside);
        first += child.first_place;
        coupled = child.component->coupled;
    }
    return (struct selection){.place = unit->place + next_imminent(group, first)};
}
