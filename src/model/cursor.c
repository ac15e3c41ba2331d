#include "model/cursor.h"

#include "base/hash.h"

static struct child child_in(const struct component *component, uint32_t place) {
    const uint32_t offset = place - component->first_place;
    const uint32_t element = component->coupled ? offset / component->coupled->atomics : offset;
    return (struct child){component, element, component->first_place + element * component_element_atomics(component)};
}

struct child coupled_child_at(const wd_coupled *coupled, uint32_t place) {
    /* The last that starts at or before the place, since empty components share their successor's start. */
    size_t first = 0;
    for (size_t end = coupled->components.count; end - first > 1;) {
        const size_t middle = first + (end - first) / 2;
        if (coupled->components.items[coupled->select_order[middle]].first_place <= place)
            first = middle;
        else
            end = middle;
    }
    return child_in(&coupled->components.items[coupled->select_order[first]], place);
}

struct cursor cursor_new(const struct model *model) {
    struct cursor cursor = {allocate(model->root->depth * sizeof *cursor.frames), 1};
    cursor.frames[0] = (struct frame){.coupled = model->root, .group = {model->root->select ? model->root : NULL, 0}};
    return cursor;
}

void cursor_free(struct cursor *cursor) {
    free(cursor->frames);
}

uint64_t frame_child_hash(const struct frame *frame) {
    return hash_mix(hash_mix(frame->path_hash, frame->child.component->name_hash), frame->child.element);
}

const struct frame *cursor_seek(struct cursor *cursor, uint32_t place) {
    struct frame *frame = &cursor->frames[cursor->depth - 1];
    while (place - frame->first_place >= frame->coupled->atomics)
        frame--;
    for (;; frame++) {
        frame->child = coupled_child_at(frame->coupled, place - frame->first_place);
        const wd_coupled *coupled = frame->child.component->coupled;
        if (!coupled)
            break;
        const uint32_t first_place = frame->first_place + frame->child.first_place;
        const bool starts_group = coupled->select && !frame->group.coupled;
        frame[1] = (struct frame){.coupled = coupled,
                                  .first_place = first_place,
                                  .path_hash = frame_child_hash(frame),
                                  .index = frame_child_index(frame),
                                  .group = starts_group ? (struct select_group){coupled, first_place} : frame->group};
    }
    cursor->depth = (uint32_t)(frame - cursor->frames) + 1;
    return frame;
}

uint32_t model_index_on_path(const struct model *model, uint32_t place, uint32_t array, uint32_t *arrays) {
    uint32_t index = 0;
    *arrays = 0;
    for (const wd_coupled *coupled = model->root; coupled;) {
        const struct child child = coupled_child_at(coupled, place);
        if (child.component->is_array && (*arrays)++ == array)
            index = child.element;
        place -= child.first_place;
        coupled = child.component->coupled;
    }
    return index;
}

void model_print_path(const struct model *model, uint32_t place, const wd_coupled *down_to, bytes *text) {
    for (const wd_coupled *coupled = model->root; coupled && coupled != down_to;) {
        const struct child child = coupled_child_at(coupled, place);
        if (coupled != model->root)
            bytes_append_char(text, '/');
        bytes_append_text(text, child.component->name);
        if (child.component->is_array) {
            bytes_append_char(text, '[');
            bytes_append_integer(text, child.element);
            bytes_append_char(text, ']');
        }
        place -= child.first_place;
        coupled = child.component->coupled;
    }
}

void model_print_moment(const struct model *model, uint32_t place, wd_time tick, bytes *text) {
    model_print_path(model, place, NULL, text);
    bytes_append_text(text, " at time ");
    ticks_print(&model->scale, tick, text);
}
