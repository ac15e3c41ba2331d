#include "reference/hierarchy.h"

static void prepare_coordinator(struct hierarchy *hierarchy, struct processor *coordinator) {
    /* A model with no atomics gets no processors below it, however many empty levels it holds. */
    const uint32_t children = coordinator->coupled->atomics > 0 ? coordinator->coupled->children : 0;
    coordinator->children = pool_take_zeroed(&hierarchy->memory, children * sizeof *coordinator->children);
    coordinator->ranked = pool_take_zeroed(&hierarchy->memory, children * sizeof *coordinator->ranked);
    for (coordinator->leaves = 1; coordinator->leaves < children;)
        coordinator->leaves *= 2;
    coordinator->times = pool_take(&hierarchy->memory, 2 * (size_t)coordinator->leaves * sizeof *coordinator->times);
    for (size_t i = 0; i < 2 * (size_t)coordinator->leaves; i++)
        coordinator->times[i] = WD_NEVER;
    if (!coordinator->unit && coordinator->coupled->select)
        coordinator->unit = coordinator;
}

static void add_children(struct hierarchy *hierarchy, struct processor *coordinator) {
    const wd_coupled *coupled = coordinator->coupled;
    uint32_t rank = 0;
    uint32_t place = coordinator->first_place;
    for (size_t i = 0; i < coupled->components.count; i++) {
        const struct component *component = &coupled->components.items[coupled->select_order[i]];
        for (uint32_t element = 0; element < component->elements; element++, rank++) {
            coordinator->ranked[rank] = component->first_child + element;
            struct processor *child = &coordinator->children[component->first_child + element];
            *child = (struct processor){.parent = coordinator,
                                        .component = coupled->select_order[i],
                                        .element = element,
                                        .rank = rank,
                                        .first_place = place,
                                        .coupled = component->coupled,
                                        .unit = coordinator->unit};
            if (!child->coupled) {
                child->unit = child->unit ? child->unit : child;
                hierarchy->simulators[place] = child;
            }
            place += component_element_atomics(component);
        }
    }
}

void hierarchy_init(struct hierarchy *hierarchy, const struct model *model) {
    *hierarchy = (struct hierarchy){0};
    hierarchy->simulators = pool_take_zeroed(&hierarchy->memory, model->root->atomics * sizeof(struct processor *));
    hierarchy->root = pool_take_zeroed(&hierarchy->memory, sizeof *hierarchy->root);
    hierarchy->root->coupled = model->root;
    VECTOR(struct processor *) unfinished = {0};
    VECTOR_PUSH(unfinished) = hierarchy->root;
    while (unfinished.count > 0) {
        struct processor *coordinator = unfinished.items[--unfinished.count];
        prepare_coordinator(hierarchy, coordinator);
        if (coordinator->coupled->atomics == 0)
            continue;
        add_children(hierarchy, coordinator);
        for (uint32_t i = 0; i < coordinator->coupled->children; i++)
            if (coordinator->children[i].coupled)
                VECTOR_PUSH(unfinished) = &coordinator->children[i];
    }
    free(unfinished.items);
}

void hierarchy_free(struct hierarchy *hierarchy) {
    free(hierarchy->imminent.items);
    pool_free(&hierarchy->memory);
}

wd_time processor_next(const struct processor *processor) {
    return processor->coupled ? processor->times[1]
                              : processor->parent->times[processor->parent->leaves + processor->rank];
}

void simulator_schedule(const struct processor *simulator, wd_time next) {
    for (const struct processor *child = simulator; child->parent; child = child->parent) {
        wd_time *times = child->parent->times;
        size_t position = child->parent->leaves + child->rank;
        if (times[position] == next)
            return;
        times[position] = next;
        for (position /= 2; position > 0; position /= 2)
            times[position] = MIN(times[2 * position], times[2 * position + 1]);
        next = times[1];
    }
}

uint32_t coordinator_select(struct hierarchy *hierarchy, const struct processor *coordinator) {
    const wd_coupled *coupled = coordinator->coupled;
    const wd_time *times = coordinator->times;
    if (!coupled->select) {
        size_t position = 1;
        while (position < coordinator->leaves)
            position = times[2 * position] == times[1] ? 2 * position : 2 * position + 1;
        return coordinator->ranked[position - coordinator->leaves];
    }
    hierarchy->imminent.count = 0;
    for (uint32_t rank = 0; rank < coupled->children; rank++)
        if (times[coordinator->leaves + rank] == times[1])
            VECTOR_PUSH(hierarchy->imminent) = coordinator->ranked[rank];
    if (hierarchy->imminent.count == 1)
        return hierarchy->imminent.items[0];
    return coupled->select(coupled->select_data, hierarchy->imminent.items, hierarchy->imminent.count);
}
