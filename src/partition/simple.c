#include "partition/simple.h"

#include "model/cursor.h"

static uint32_t *deal(const struct model *model, uint32_t ranks, bool in_turn) {
    const uint32_t atomics = model->root->atomics;
    uint32_t *owners = allocate(atomics * sizeof *owners);
    struct cursor cursor = cursor_new(model);
    for (uint32_t place = 0, unit = 0; place < atomics; unit++) {
        const wd_coupled *group =
            model->root->holds_select_function ? cursor_seek(&cursor, place)->group.coupled : NULL;
        const uint32_t size = group ? group->atomics : 1;
        const uint32_t rank = in_turn ? unit % ranks : (uint32_t)((uint64_t)(place + size / 2) * ranks / atomics);
        for (const uint32_t end = place + size; place < end; place++)
            owners[place] = rank;
    }
    cursor_free(&cursor);
    return owners;
}

uint32_t *partition_block(const struct model *model, uint32_t ranks) {
    return deal(model, ranks, false);
}

uint32_t *partition_scatter(const struct model *model, uint32_t ranks) {
    return deal(model, ranks, true);
}

void partition_note_idle_ranks(const struct model *model, const uint32_t *owners, uint32_t ranks, bytes *notices) {
    if (!model->root->holds_select_function)
        return;
    bool *used = allocate_zeroed(ranks, sizeof *used);
    uint32_t idle = ranks;
    for (uint32_t place = 0; place < model->root->atomics; place++) {
        idle -= !used[owners[place]];
        used[owners[place]] = true;
    }
    free(used);
    if (idle > ranks - MIN(ranks, model->root->atomics))
        bytes_printf(notices, "%u of %u ranks are idle: a coupled model with a Select function stays on one rank\n",
                     idle, ranks);
}
