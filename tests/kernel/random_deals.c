#include "kernel/random_deals.h"

#include "base/hash.h"
#include "model/cursor.h"

bool is_crowd(const struct model *model) {
    return strcmp(model->root->name, "Crowd") == 0;
}

struct ownership *deal_at_random(const struct model *model, uint32_t ranks, uint64_t seed) {
    uint32_t *owners = allocate(model->root->atomics * sizeof *owners);
    struct cursor cursor = cursor_new(model);
    for (uint32_t place = 0; place < model->root->atomics; place++) {
        const struct frame *parent = cursor_seek(&cursor, place);
        const struct select_group group = parent->group;
        const bool stays =
            place > 0 && (group.coupled                                  ? group.first_place != place
                          : strcmp(parent->coupled->name, "Island") == 0 ? parent->first_place != place
                                                                         : hash_mix(~seed, place) % 4 < seed % 4);
        if (is_crowd(model) && seed % 2 == 0) /* in strips, as a grid is cut */
            owners[place] = place * ranks / model->root->atomics;
        else
            owners[place] = stays ? owners[place - 1] : (uint32_t)(hash_mix(seed, place) % ranks);
    }
    cursor_free(&cursor);
    return ownership_of_list(owners, model->root->atomics, ranks, free, owners);
}

/* A quarter of all moves go to one rank, and another quarter to all. */
struct ownership *redeal(const struct model *model, uint32_t most_ranks, uint64_t draw) {
    const uint32_t choices[] = {1, most_ranks, 1 + (uint32_t)(draw / 4 % most_ranks), MIN(2, most_ranks)};
    return deal_at_random(model, choices[draw % LENGTH(choices)], draw >> 16);
}
