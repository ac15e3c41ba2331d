/* Keeps the text of the times, paths and ports that rows have had lately, since the next rows mostly repeat them. */
#pragma once

#include "base/decimal.h"
#include "model/model.h"

enum { LABEL_TEXT_SIZE = 48, MOST_PATH_LABELS = 1 << 14, PORT_LABELS = 256 };

struct label {
    char text[LABEL_TEXT_SIZE];
    uint64_t key;    /* a place, or the address of a port */
    uint32_t span;   /* how many keys from that one on it stands for; 0 if it holds nothing */
    uint32_t length; /* of the text */
};

/* The whole part of a time changes seldom, and is kept apart from its fraction. Zero holds none. */
struct time_label {
    uint64_t start, span; /* the ticks that have that whole part */
    char whole[24];
    size_t length;
    uint64_t fraction_ticks; /* past the start */
    struct decimal_fraction fraction;
    uint64_t widening;  /* a tick, in the units of a fraction */
    size_t full_length; /* of a fraction whose last decimal is not 0 */
};

/* Zero holds none. */
struct labels {
    struct time_label time, printed_time; /* of a row of the trace, and any other */
    struct label array;          /* the path of an array of atomics, up to the index: one label for all its places */
    struct label *paths, *ports; /* each key has one entry that it can be in */
};

/* Before the first path or port. */
void labels_init(struct labels *labels, const struct model *model);
void labels_free(struct labels *labels);

/* Rows are made with a pointer to the end of the buffer's text, which the compiler can keep in a register. The calls
 * that take one return the new end, and a long text may move the buffer. This much room is enough for a time, a path,
 * a kind and a port. */
enum { ROW_ROOM = 4 * (LABEL_TEXT_SIZE + DECIMAL_ROOM) };

ALWAYS_INLINE char *row_room(bytes *row) {
    return bytes_room(row, ROW_ROOM);
}

/* The slow halves of the calls below. */
void time_label_move_whole(struct time_label *label, const struct tick_scale *scale, wd_time tick);
char *labels_print_time(const struct tick_scale *scale, wd_time tick, bytes *row, const char *end);
char *labels_print_path(struct labels *labels, const struct model *model, uint32_t place, bytes *row, const char *end);
void labels_learn_port(struct label *label, const struct port *port);

ALWAYS_INLINE bool label_has(const struct label *label, uint64_t key) {
    return key - label->key < label->span;
}

ALWAYS_INLINE char *label_put(char *to, const struct label *label) {
    memcpy(to, label->text, sizeof label->text);
    return to + label->length;
}

ALWAYS_INLINE char *label_put_index(char *to, uint32_t index) {
    to = decimal_put_unsigned(to, index);
    *to = ']';
    return to + 1;
}

ALWAYS_INLINE char *labels_put_time(struct time_label *label, const struct tick_scale *scale, wd_time tick, bytes *row,
                                    char *to) {
    if (UNLIKELY((uint64_t)tick - label->start >= label->span)) {
        time_label_move_whole(label, scale, tick);
        if (label->span == 0)
            return labels_print_time(scale, tick, row, to);
    }
    const uint64_t ticks = (uint64_t)tick - label->start;
    if (ticks != label->fraction_ticks) {
        label->fraction_ticks = ticks;
        label->fraction = fraction_of(ticks * label->widening);
        /* With a branch for the usual length, the rest of the row need not wait for the digits. */
        if (ticks % 10 != 0) {
            __asm__ volatile(""); /* or the compiler removes the branch */
            label->fraction.length = label->full_length;
        }
    }
    memcpy(to, label->whole, sizeof label->whole);
    return decimal_put_fraction(to + label->length, label->fraction);
}

/* As a field of CSV, after a comma. */
ALWAYS_INLINE char *labels_put_path(struct labels *labels, const struct model *model, uint32_t place, bytes *row,
                                    char *to) {
    const struct label *array = &labels->array;
    if (label_has(array, place))
        return label_put_index(label_put(to, array), place - (uint32_t)array->key);
    const struct label *path = &labels->paths[place % MOST_PATH_LABELS];
    return label_has(path, place) ? label_put(to, path) : labels_print_path(labels, model, place, row, to);
}

/* The port's name, and for an array its opening bracket. NULL if that is long, or may need quotes. */
ALWAYS_INLINE const struct label *labels_find_port(struct labels *labels, const struct port *port) {
    struct label *label = &labels->ports[(uintptr_t)port / sizeof(void *) % PORT_LABELS];
    if (UNLIKELY(label->key != (uintptr_t)port))
        labels_learn_port(label, port);
    return LIKELY(label->span > 0) ? label : NULL;
}
