#include "runtime/labels.h"

#include "model/cursor.h"

/* The elements of a shorter array are better off with labels of their own. */
enum { LEAST_ELEMENTS_FOR_ONE_LABEL = 64 };

void labels_init(struct labels *labels, const struct model *model) {
    labels->paths = allocate_zeroed(MIN(model->root->atomics + 1, MOST_PATH_LABELS), sizeof *labels->paths);
    labels->ports = allocate_zeroed(PORT_LABELS, sizeof *labels->ports);
}

void labels_free(struct labels *labels) {
    free(labels->paths);
    free(labels->ports);
}

/* The text must have LABEL_TEXT_SIZE bytes that can be read. */
static void keep(struct label *label, uint64_t key, uint32_t span, const char *text, size_t length) {
    memcpy(label->text, text, sizeof label->text);
    label->key = key;
    label->span = length <= sizeof label->text ? span : 0;
    label->length = (uint32_t)length;
}

/* Only a tick that is a power of ten has a label, as nearly all are. */
void time_label_move_whole(struct time_label *label, const struct tick_scale *scale, wd_time tick) {
    const int decimals = -scale->exponent;
    if (tick < 0 || scale->mantissa != 1 || decimals < 0 || decimals > FRACTION_DIGITS) {
        label->span = 0;
        return;
    }
    const uint64_t one = power_of_ten(decimals);
    const uint64_t whole = (uint64_t)tick / one;
    char text[DECIMAL_ROOM] = "";
    label->start = whole * one;
    label->span = MIN(one, (uint64_t)INT64_MAX + 1 - label->start);
    label->length = (size_t)(decimal_put_unsigned(text, whole) - text);
    memcpy(label->whole, text, sizeof label->whole);
    label->widening = power_of_ten(FRACTION_DIGITS - decimals);
    label->full_length = 1 + (size_t)decimals;
}

char *labels_print_time(const struct tick_scale *scale, wd_time tick, bytes *row, const char *end) {
    bytes_end_at(row, end);
    ticks_print(scale, tick, row);
    return row_room(row);
}

/* The text is that of the place. */
static void keep_array(struct label *label, const struct model *model, uint32_t place, const char *text,
                       size_t length) {
    struct child child = coupled_child_at(model->root, place);
    for (uint32_t within = place; child.component->coupled;) {
        within -= child.first_place;
        child = coupled_child_at(child.component->coupled, within);
    }
    if (child.component->is_array && child.component->elements >= LEAST_ELEMENTS_FOR_ONE_LABEL &&
        text[length - 1] == ']')
        keep(label, place - child.element, child.component->elements, text,
             (size_t)((const char *)memrchr(text, '[', length) + 1 - text));
}

char *labels_print_path(struct labels *labels, const struct model *model, uint32_t place, bytes *row, const char *end) {
    bytes_end_at(row, end);
    const size_t start = row->count;
    bytes_append_char(row, ',');
    model_print_path(model, place, NULL, row);
    bytes_quote_csv(row, start + 1);
    keep(&labels->paths[place % MOST_PATH_LABELS], place, 1, row->items + start, row->count - start);
    keep_array(&labels->array, model, place, row->items + start, row->count - start);
    return row_room(row);
}

void labels_learn_port(struct label *label, const struct port *port) {
    const size_t length = strlen(port->name);
    *label = (struct label){.key = (uintptr_t)port};
    if (length >= sizeof label->text || may_need_csv_quotes(port->name, length))
        return;
    memcpy(label->text, port->name, length);
    label->text[length] = '[';
    label->length = (uint32_t)length + port->is_array;
    label->span = 1;
}
