/* A host's open flows in one direction, each with a record of some size. Most hosts have only one. So one record lies
 * in the host's own state, where it needs no search and is saved with the rest, and a map holds the others. */
#pragma once

#include <warpdevs.h>

#include <string.h>

struct flow_table {
    uint32_t resident; /* the flow whose record is in the state, plus one; or 0 */
    wd_map others;
    uint16_t distance; /* from the table to that record, which is all zeros while no flow has it */
    uint16_t record_size;
};

static inline void flow_table_init(struct flow_table *table, const void *record, size_t record_size) {
    table->distance = (uint16_t)((const char *)record - (const char *)table);
    table->record_size = (uint16_t)record_size;
}

static inline void *flow_table_home(struct flow_table *table) {
    return (char *)table + table->distance;
}

static inline uint32_t flow_table_count(const struct flow_table *table) {
    return table->others.count + (table->resident != 0);
}

/* The flow at a position below the count. */
static inline uint32_t flow_table_flow_at(wd_context *ctx, const struct flow_table *table, uint32_t position) {
    if (position == table->others.count)
        return table->resident - 1;
    return (uint32_t)wd_map_key_at(ctx, &table->others, position);
}

/* NULL if the flow is absent. */
static inline const void *flow_table_find(wd_context *ctx, const struct flow_table *table, uint32_t flow) {
    if (table->resident == flow + 1)
        return (const char *)table + table->distance;
    return wd_map_find(ctx, &table->others, flow);
}

/* Adds a record of zeros if the flow is absent. */
static inline void *flow_table_edit(wd_context *ctx, struct flow_table *table, uint32_t flow) {
    if (table->resident == 0 && table->others.count == 0)
        table->resident = flow + 1;
    if (table->resident == flow + 1)
        return flow_table_home(table);
    return wd_map_edit(ctx, &table->others, flow, table->record_size);
}

/* A flow that is left alone moves into the state. */
static inline void flow_table_remove(wd_context *ctx, struct flow_table *table, uint32_t flow) {
    if (table->resident == flow + 1) {
        table->resident = 0;
        memset(flow_table_home(table), 0, table->record_size);
    } else {
        wd_map_remove(ctx, &table->others, flow);
    }
    if (table->resident != 0 || table->others.count != 1)
        return;
    const uint32_t last = flow_table_flow_at(ctx, table, 0);
    memcpy(flow_table_home(table), wd_map_find(ctx, &table->others, last), table->record_size);
    wd_map_remove(ctx, &table->others, last);
    table->resident = last + 1;
}
