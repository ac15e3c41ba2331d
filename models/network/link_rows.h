/* What every node reports of its links, whichever kind its ports are. */
#pragma once

#include "network/fabric.h"

struct link_row {
    const char *src, *dst;
    int64_t rate;
    wd_time delay;
    struct link_figures figures;
};

#define LINK_FIGURE(member, kind_) .name = #member, .offset = offsetof(struct link_row, figures.member), .kind = (kind_)

/* The first columns of links.csv, for a row that starts with a struct link_row. */
// clang-format off
#define LINK_COLUMNS \
    {WD_FIELD(struct link_row, src, WD_TEXT)}, {WD_FIELD(struct link_row, dst, WD_TEXT)}, \
    {WD_FIELD(struct link_row, rate, WD_INTEGER)}, {WD_FIELD(struct link_row, delay, WD_TIME)}, \
    {LINK_FIGURE(packets, WD_INTEGER)}, {LINK_FIGURE(utilisation, WD_REAL)}, {LINK_FIGURE(mean_queue, WD_REAL)}, \
    {LINK_FIGURE(drops, WD_INTEGER)}, {LINK_FIGURE(losses, WD_INTEGER)}, {LINK_FIGURE(marks, WD_INTEGER)}
// clang-format on

extern const wd_table links_table;

/* Completes a row that has its figures, records it, and adds it to the node's total. */
void link_row_record(wd_context *ctx, const wd_table *table, uint32_t port, struct link_row *row,
                     struct link_figures *total);
void node_report(wd_context *ctx, uint32_t node, int64_t arrivals, const struct link_figures *total);
