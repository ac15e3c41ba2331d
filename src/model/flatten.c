#include "model/flatten.h"

/* A path that has reached a port inside a coupled model, whose first place is `path.place`. */
struct path_end {
    struct coupling_path path;
    const wd_coupled *coupled;
    uint32_t component, element;
    const struct frame *frame; /* while the path still climbs */
};

struct flattener flattener_new(const struct model *model) {
    return (struct flattener){.cursor = cursor_new(model)};
}

void flattener_free(struct flattener *flattener) {
    cursor_free(&flattener->cursor);
    free(flattener->paths.items);
    free(flattener->exits.items);
    free(flattener->open_ends.items);
    bytes_free(&flattener->problem);
}

/* Keeps the part of the path that is now on the slots from `least` to before `end`. False if that is nothing. */
static bool narrow(struct coupling_path *path, int64_t least, int64_t end) {
    if (path->slot_step == 0)
        return path->slot >= least && path->slot < end;
    const int64_t skipped = MAX(least - path->slot, 0);
    const int64_t width = MIN((int64_t)(path->end_slot - path->first_slot), end - path->slot) - skipped;
    if (width <= 0)
        return false;
    path->first_slot += (uint32_t)skipped;
    path->end_slot = path->first_slot + (uint32_t)width;
    path->place += path->place_step * (uint32_t)skipped;
    path->slot += (uint32_t)skipped;
    if (width == 1)
        path->slot_step = path->place_step = 0;
    return true;
}

static void climb(struct flattener *flattener, const struct frame *frame, struct coupling_path path) {
    path.place = frame->first_place;
    const uint32_t component = (uint32_t)(frame->child.component - frame->coupled->components.items);
    VECTOR_PUSH(flattener->open_ends) = (struct path_end){path, frame->coupled, component, frame->child.element, frame};
}

static void descend(struct flattener *flattener, const struct component *component, uint32_t element,
                    struct coupling_path path) {
    path.place += component->first_place + element * component_element_atomics(component);
    if (component->coupled)
        VECTOR_PUSH(flattener->open_ends) = (struct path_end){path, component->coupled, OWN, 0, NULL};
    else
        VECTOR_PUSH(flattener->paths) = path;
}

static int64_t index_value(struct index index, const struct path_end *end, const struct coupling_path *path) {
    return (int64_t)index.value + (index.rule == INDEX_SOURCE_ELEMENT ? end->element
                                   : index.rule == INDEX_SOURCE_SLOT  ? path->slot
                                                                      : 0);
}

static void follow(struct flattener *flattener, const struct path_end *end, struct coupling_path path,
                   const struct coupling *coupling) {
    const struct endpoint *to = &coupling->to;
    const struct component *component = to->component == OWN ? NULL : &end->coupled->components.items[to->component];
    const int64_t elements = component ? component->elements : 1;
    if (to->element.rule == INDEX_SOURCE_SLOT && !narrow(&path, -to->element.value, elements - to->element.value))
        return;
    if (to->slot.rule == INDEX_SOURCE_SLOT && !narrow(&path, -to->slot.value, (int64_t)UINT32_MAX - to->slot.value))
        return;
    const int64_t element = index_value(to->element, end, &path);
    const int64_t slot = index_value(to->slot, end, &path);
    if (element < 0 || element >= elements || slot < 0)
        return;
    if (component && to->element.rule == INDEX_SOURCE_SLOT)
        path.place_step += path.slot_step * component_element_atomics(component);
    path.slot_step = to->slot.rule == INDEX_SOURCE_SLOT ? path.slot_step : 0;
    path.slot = (uint32_t)slot;
    path.port = to->port;
    path.traffic *= coupling->traffic;
    path.delay = ticks_add(path.delay, coupling->delay);
    if (!component) {
        if (end->frame != flattener->cursor.frames)
            climb(flattener, end->frame - 1, path);
        else
            VECTOR_PUSH(flattener->exits) = path;
        return;
    }
    const int64_t last = to->element.rule == INDEX_EVERY ? elements - 1 : element;
    for (int64_t each = element; each <= last; each++)
        descend(flattener, component, (uint32_t)each, path);
}

static void follow_wiring(struct flattener *flattener, const struct path_end *end, const struct coupling *coupling) {
    const bool by_slot = coupling->from.slot.rule == INDEX_EVERY;
    struct coupling wire;
    double traffic = 1;
    for (uint32_t number = by_slot ? end->path.slot : 0;; number++) {
        struct coupling_path path = end->path;
        if ((by_slot && !narrow(&path, number, (int64_t)number + 1)) ||
            !wiring_wire(end->coupled, coupling, end->element, number, &wire, &traffic, &flattener->problem))
            return;
        wire.traffic = coupling->traffic * (float)traffic;
        follow(flattener, end, path, &wire);
    }
}

static void extend(struct flattener *flattener, const struct path_end *end) {
    struct coupling_span spans[MOST_COUPLING_SPANS];
    const size_t count = couplings_from(end->coupled, end->component, end->element, end->path.port,
                                        end->path.slot_step ? ANY_SLOT : (int64_t)end->path.slot, spans);
    for (const struct coupling_span *span = spans; span < spans + count; span++) {
        for (const struct coupling *coupling = span->first; coupling < span->end; coupling++) {
            struct coupling_path path = end->path;
            const struct index slot = coupling->from.slot;
            if (flattener->problem.count > 0)
                return;
            if (coupling->wiring)
                follow_wiring(flattener, end, coupling);
            else if (slot.rule != INDEX_FIXED || narrow(&path, slot.value, (int64_t)slot.value + 1))
                follow(flattener, end, path, coupling);
        }
    }
}

static bool extend_all(struct flattener *flattener) {
    flattener->paths.count = flattener->exits.count = 0;
    while (flattener->open_ends.count > 0) {
        const struct path_end end = flattener->open_ends.items[--flattener->open_ends.count];
        extend(flattener, &end);
    }
    return flattener->problem.count == 0;
}

bool flatten_port(struct flattener *flattener, uint32_t port) {
    const struct frame *parent = &flattener->cursor.frames[flattener->cursor.depth - 1];
    const bool is_array = parent->child.component->kind->interface->outputs.items[port].is_array;
    climb(flattener, parent,
          (struct coupling_path){
              .end_slot = is_array ? UINT32_MAX : 1, .port = port, .slot_step = is_array, .traffic = 1});
    return extend_all(flattener);
}

bool flatten_root_input(struct flattener *flattener, uint32_t port, int64_t slot) {
    struct coupling_path path = {.end_slot = 1, .port = port, .slot = (uint32_t)MAX(slot, 0), .traffic = 1};
    if (slot == ANY_SLOT && flattener->cursor.frames->coupled->interface.inputs.items[port].is_array) {
        path.end_slot = UINT32_MAX;
        path.slot_step = 1;
    }
    VECTOR_PUSH(flattener->open_ends) = (struct path_end){path, flattener->cursor.frames->coupled, OWN, 0, NULL};
    return extend_all(flattener);
}

int coupling_paths_compare(const void *left, const void *right) {
    const struct coupling_path *a = left;
    const struct coupling_path *b = right;
    if (a->place != b->place)
        return COMPARE(a->place, b->place);
    if (a->port != b->port)
        return COMPARE(a->port, b->port);
    return a->slot != b->slot ? COMPARE(a->slot, b->slot) : COMPARE(a->delay, b->delay);
}
