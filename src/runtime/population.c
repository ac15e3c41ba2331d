#include "runtime/population.h"

#include "model/cursor.h"

static size_t page_count(const struct model *model) {
    return ROUND_UP((size_t)model->root->atomics, PAGE_PLACES) / PAGE_PLACES;
}

static size_t stretch_count(const struct model *model) {
    return page_count(model) * (PAGE_PLACES / STRETCH_PLACES);
}

static struct directory_stretch compress_stretch(const uint32_t *addresses, size_t count) {
    struct directory_stretch stretch = {0};
    for (uint32_t i = 0, owned = 0; i < count; i++) {
        if (addresses[i] & ADDRESS_REMOTE)
            continue;
        stretch.first = owned == 0 ? addresses[i] : stretch.first;
        stretch.step = owned == 1 ? addresses[i] - stretch.first : stretch.step;
        if (addresses[i] != stretch.first + owned++ * stretch.step)
            return (struct directory_stretch){0};
        stretch.owned |= UINT64_C(1) << i;
    }
    return stretch;
}

static struct directory_page compress_page(struct population *population, uint32_t first_place,
                                           const uint32_t *addresses, size_t count) {
    const uint32_t step = count > 1 ? addresses[1] - addresses[0] : 0;
    bool regular = step != PAGE_IRREGULAR;
    for (size_t i = 1; i < count && regular; i++)
        regular = addresses[i] - addresses[i - 1] == step;
    if (regular)
        return (struct directory_page){addresses[0], step};
    const struct directory_page page = {(uint32_t)population->irregular.count, PAGE_IRREGULAR};
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(population->irregular) = addresses[i];
    if (!population->stretches)
        population->stretches = allocate_zeroed(stretch_count(population->model), sizeof *population->stretches);
    for (size_t i = 0; i < count; i += STRETCH_PLACES)
        population->stretches[(first_place + i) / STRETCH_PLACES] =
            compress_stretch(addresses + i, MIN(count - i, STRETCH_PLACES));
    return page;
}

static const struct behaviour *behaviour_at(const struct population *population, const struct frame *parent) {
    return &population->behaviours[parent->child.component->kind->number];
}

void population_plan(struct population *population, const struct model *model, const uint32_t *owners, uint32_t rank) {
    *population = (struct population){.model = model};
    population->behaviours = allocate(model->kinds.count * sizeof *population->behaviours);
    for (size_t i = 0; i < model->kinds.count; i++)
        population->behaviours[i] = behaviour_of(model->kinds.items[i]);
    population->pages = allocate(page_count(model) * sizeof *population->pages);
    struct cursor cursor = cursor_new(model);
    uint32_t addresses[PAGE_PLACES];
    for (uint32_t place = 0; place < model->root->atomics; place++) {
        const uint32_t offset = place % PAGE_PLACES;
        if (owners && owners[place] != rank) {
            addresses[offset] = ADDRESS_REMOTE | owners[place];
        } else {
            addresses[offset] = (uint32_t)(population->size / ATOMIC_ALIGNMENT);
            population->size += behaviour_atomic_size(behaviour_at(population, cursor_seek(&cursor, place)));
            population->count++;
        }
        if (offset + 1 == PAGE_PLACES || place + 1 == model->root->atomics)
            population->pages[place / PAGE_PLACES] = compress_page(population, place - offset, addresses, offset + 1);
    }
    cursor_free(&cursor);
}

void population_fill(struct population *population) {
    population->atomics = allocate_hot(population->size);
    population->last_prefetched = MIN(population->size / MAX(population->count, 1) - 1, 128);
    struct cursor cursor = cursor_new(population->model);
    for (uint32_t place = 0; place < population->model->root->atomics; place++) {
        struct atomic *atomic = population_find(population, place);
        if (!atomic)
            continue;
        const struct frame *parent = cursor_seek(&cursor, place);
        *atomic = (struct atomic){.behaviour = behaviour_at(population, parent),
                                  .stream = frame_child_hash(parent),
                                  .queued = WD_NEVER,
                                  .place = place,
                                  .index = frame_child_index(parent),
                                  .progress.next = WD_NEVER};
        memset(atomic->state, 0, atomic->behaviour->saved_size - sizeof atomic->progress);
    }
    cursor_free(&cursor);
}

size_t population_bytes(const struct population *population) {
    return population->size + page_count(population->model) * sizeof *population->pages +
           VECTOR_BYTES(population->irregular) +
           (population->stretches ? stretch_count(population->model) * sizeof *population->stretches : 0);
}

void population_free(struct population *population) {
    free(population->behaviours);
    free(population->atomics);
    free(population->pages);
    free(population->stretches);
    free(population->irregular.items);
}
