#include "network/node.h"

#include <math.h>

const wd_table links_table = {"links.csv", (const wd_field[]){LINK_COLUMNS, {0}}};

void link_row_record(wd_context *ctx, const wd_table *table, uint32_t port, struct link_row *row,
                     struct link_figures *total) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct port *near = &fabric->ports[port];
    struct node_name names[2];
    row->src = topology_name(&fabric->topology, fabric_owner(fabric, port), &names[0]);
    row->dst = topology_name(&fabric->topology, near->peer, &names[1]);
    row->rate = llround(fabric_link(fabric, port)->rate);
    row->delay = fabric_link(fabric, port)->delay;
    wd_record(ctx, table, row);
    row->src = row->dst = NULL; /* the names end with this function */
    total->drops += row->figures.drops;
    total->losses += row->figures.losses;
    total->marks += row->figures.marks;
    total->mean_queue = fmax(total->mean_queue, row->figures.mean_queue);
}

void node_report(wd_context *ctx, uint32_t node, int64_t arrivals, const struct link_figures *total) {
    wd_report_count(ctx, "nodes", 1);
    wd_report_count(ctx, "links", node == 0 ? fabric_of(ctx)->topology.link_count : 0);
    wd_report_count(ctx, "packet_hops", arrivals);
    link_figures_report(ctx, total);
}
