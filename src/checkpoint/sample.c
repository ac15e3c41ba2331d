#include "checkpoint/sample.h"

#include "base/table.h"

struct sampled_type {
    size_t atomics, seen;
};

/* Numbers the types from 0, and gives each kind its type's number. Returns how many types there are. */
static size_t number_types(const struct model *model, uint32_t *numbers) {
    struct table known = {0};
    for (size_t i = 0; i < model->kinds.count; i++) {
        const struct table_key key = {(uintptr_t)model->kinds.items[i]->type};
        if (!table_get(&known, key))
            table_put(&known, key, known.count + 1);
        numbers[i] = (uint32_t)(table_get(&known, key) - 1);
    }
    const size_t count = known.count;
    table_free(&known);
    return count;
}

void sample_choose(const struct population *population, size_t each, struct sample *sample) {
    uint32_t *numbers = allocate_zeroed(population->model->kinds.count, sizeof *numbers);
    const size_t type_count = number_types(population->model, numbers);
    struct sampled_type *types = allocate_zeroed(type_count, sizeof *types);
    struct atomic **latest = allocate_zeroed(each * type_count, sizeof(struct atomic *));
    FOR_EACH_ATOMIC(atomic, population) {
        types[numbers[atomic->behaviour - population->behaviours]].atomics++;
    }
    FOR_EACH_ATOMIC(atomic, population) {
        const uint32_t number = numbers[atomic->behaviour - population->behaviours];
        struct atomic **best = &latest[types[number].seen++ * each / types[number].atomics * type_count + number];
        const bool has_moved = atomic->progress.digest != 0;
        if (!*best || (has_moved && atomic->progress.last >= (*best)->progress.last))
            *best = atomic;
    }
    sample->count = 0;
    for (size_t i = 0; i < each * type_count && sample->count < MOST_SAMPLED; i++)
        if (latest[i])
            sample->atomics[sample->count++] = latest[i];
    free(latest);
    free(types);
    free(numbers);
}
