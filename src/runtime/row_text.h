/* The text of the trace's rows and of the numbers in records. It is the same whether a transition makes it, or a scribe
 * from a draft. */
#pragma once

#include "runtime/labels.h"
#include "runtime/trace_plan.h"

#include <math.h>

/* The slow half of the next. */
char *row_put_any_ports(const struct ports *ports, const wd_message *messages, size_t count, bytes *row, size_t start);

ALWAYS_INLINE char *row_put_ports(struct labels *labels, const struct ports *ports, const wd_message *messages,
                                  size_t count, bytes *row, char *to) {
    const size_t start = (size_t)(to - row->items);
    for (size_t i = 0; i < count; i++) {
        const struct port *port = &ports->items[messages[i].port];
        const struct label *label = labels_find_port(labels, port);
        if (UNLIKELY(!label))
            return row_put_any_ports(ports, messages, count, row, start);
        if (i > 0) {
            *to = ' ';
            bytes_end_at(row, to + 1);
            to = row_room(row);
        }
        to = label_put(to, label);
        if (port->is_array)
            to = label_put_index(to, messages[i].index);
    }
    return to;
}

/* With a comma on either side. */
ALWAYS_INLINE char *row_put_kind(enum row_kind kind, char *to) {
    static const char fields[ROW_KINDS][8] = {",init,", ",int,", ",ext,", ",con,", ",out,"};
    memcpy(to, fields[kind], sizeof *fields);
    return to + strlen(",int,") + (kind == ROW_INIT);
}

/* All of a row of the trace but its detail. */
struct trace_row {
    wd_time tick;
    uint32_t place;
    enum row_kind kind;
    const struct interface *interface;
    const wd_message *messages; /* a transition's inputs, or one output */
    size_t count;
};

/* Returns where the detail starts. There is room for a line feed. */
ALWAYS_INLINE char *trace_row_put(struct labels *labels, const struct model *model, struct trace_row traced,
                                  bytes *row) {
    const struct ports *ports = traced.kind == ROW_OUTPUT ? &traced.interface->outputs : &traced.interface->inputs;
    char *to = labels_put_time(&labels->time, &model->scale, traced.tick, row, row_room(row));
    to = row_put_kind(traced.kind, labels_put_path(labels, model, traced.place, row, to));
    to = row_put_ports(labels, ports, traced.messages, traced.count, row, to);
    *to = ',';
    return to + 1;
}

ALWAYS_INLINE void row_append_time(struct labels *labels, const struct model *model, wd_time time, bytes *row) {
    bytes_end_at(row, labels_put_time(&labels->printed_time, &model->scale, time, row, row_room(row)));
}

union number_cell {
    int64_t integer; /* or a time */
    double real;
};

ALWAYS_INLINE bool column_has_numbers(const wd_field *column) {
    return column->kind != WD_TEXT && column->kind != WD_CHOICE;
}

/* The value need not be aligned. */
ALWAYS_INLINE void row_append_number(struct labels *labels, const struct model *model, const wd_field *column,
                                     const void *value, bytes *row) {
    union number_cell cell;
    memcpy(&cell, value, sizeof cell);
    if (column->kind == WD_INTEGER)
        bytes_end_at(row, decimal_put_signed(bytes_room(row, DECIMAL_ROOM), cell.integer));
    else if (column->kind == WD_REAL && !isnan(cell.real))
        bytes_append_real(row, cell.real);
    else if (column->kind == WD_TIME && cell.integer != WD_NEVER)
        row_append_time(labels, model, cell.integer, row);
}

ALWAYS_INLINE void row_end_cell(const wd_field *column, bytes *row) {
    bytes_append_char(row, column[1].name ? ',' : '\n');
}
