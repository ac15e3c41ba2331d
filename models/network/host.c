/* A host: the TCP ends of its flows, on top of a switch's ports. */
#include "network/node.h"
#include "network/tcp/receiver.h"

struct connection {
    struct sender sender;
    wd_timer alarm; /* its entry in `alarms` that counts */
};

struct host {
    struct forwarder forwarder;
    wd_array receivers;
    wd_map connections; /* open ones, by flow */
    /* Flows by when to look at their timeouts. Most acknowledgements move a timeout later, which leaves this alone. */
    wd_heap alarms;
    uint32_t next_flow; /* a position in the fabric's outgoing flows */
    uint32_t gave_up;
    wd_time next_start;
    int64_t measured_bytes, retransmits, timeouts;
};

struct flow_row {
    const char *src, *dst;
    int64_t bytes;
    wd_time start, fct;
    int64_t delivered, retransmits;
    wd_time ideal_fct;
    int64_t flow;
};

static const wd_table flows_table = {"flows.csv",
                                     (const wd_field[]){{WD_FIELD(struct flow_row, src, WD_TEXT)},
                                                        {WD_FIELD(struct flow_row, dst, WD_TEXT)},
                                                        {WD_FIELD(struct flow_row, bytes, WD_INTEGER)},
                                                        {WD_FIELD(struct flow_row, start, WD_TIME)},
                                                        {WD_FIELD(struct flow_row, fct, WD_TIME)},
                                                        {WD_FIELD(struct flow_row, delivered, WD_INTEGER)},
                                                        {WD_FIELD(struct flow_row, retransmits, WD_INTEGER)},
                                                        {WD_FIELD(struct flow_row, ideal_fct, WD_TIME)},
                                                        {WD_FIELD(struct flow_row, flow, WD_INTEGER)},
                                                        {0}}};

static void find_next_start(const struct fabric *fabric, struct host *host) {
    const uint32_t end = fabric->outgoing.first[host->forwarder.node + 1];
    while (host->next_flow < end && fabric->routes[fabric->outgoing.items[host->next_flow]].there == NO_ROUTE)
        host->next_flow++;
    host->next_start =
        host->next_flow < end ? fabric->flows.items[fabric->outgoing.items[host->next_flow]].start : WD_NEVER;
}

static void host_init(wd_context *ctx, void *state) {
    struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    forwarder_init(ctx, &host->forwarder);
    const uint32_t incoming = group_size(&fabric->incoming, host->forwarder.node);
    if (incoming > 0)
        wd_array_extend(ctx, &host->receivers, incoming, sizeof(struct receiver));
    host->next_flow = fabric->outgoing.first[host->forwarder.node];
    find_next_start(fabric, host);
}

static wd_time next_alarm(wd_context *ctx, const struct host *host) {
    return host->alarms.count > 0 ? wd_heap_top_priority(ctx, &host->alarms) : WD_NEVER;
}

static wd_time host_time_advance(wd_context *ctx, const void *state) {
    const struct host *host = state;
    const wd_time alarm = next_alarm(ctx, host);
    const wd_time next = alarm < host->next_start ? alarm : host->next_start;
    return next == WD_NEVER ? WD_NEVER : next - wd_now(ctx);
}

static struct connection *edit_connection(wd_context *ctx, struct host *host, uint32_t flow) {
    return wd_map_edit(ctx, &host->connections, flow, sizeof(struct connection));
}

/* Follows each change to a sender: sends what it now has, and closes it or minds its timeout. */
static void serve(wd_context *ctx, struct host *host, uint32_t flow, struct connection *connection) {
    const struct fabric *fabric = fabric_of(ctx);
    struct sender *sender = &connection->sender;
    const uint32_t retransmits = sender->retransmits;
    for (struct packet packet; sender_next(ctx, sender, &fabric->tcp, &packet);) {
        packet.flow = flow;
        packet.step = fabric->routes[flow].there;
        forwarder_send(ctx, &host->forwarder, &packet);
    }
    host->retransmits += sender->retransmits - retransmits;
    if (sender_is_closed(sender)) {
        host->gave_up += sender->phase == SENDER_GAVE_UP;
        wd_map_remove(ctx, &host->connections, flow);
        if (host->connections.count == 0) /* or stale alarms would prolong the run */
            wd_heap_clear(ctx, &host->alarms);
    } else if (wd_timer_deadline(sender->timeout) < wd_timer_deadline(connection->alarm)) {
        connection->alarm = sender->timeout;
        wd_heap_push(ctx, &host->alarms, wd_timer_deadline(connection->alarm), &flow, sizeof flow);
    }
}

static void ring_alarm(wd_context *ctx, struct host *host) {
    const uint32_t flow = *(const uint32_t *)wd_heap_top(ctx, &host->alarms);
    wd_heap_pop(ctx, &host->alarms);
    const struct connection *found = wd_map_find(ctx, &host->connections, flow);
    if (!found || wd_timer_deadline(found->alarm) != wd_now(ctx))
        return;
    struct connection *connection = edit_connection(ctx, host, flow);
    wd_timer_cancel(&connection->alarm);
    if (wd_timer_deadline(connection->sender.timeout) == wd_now(ctx)) {
        host->timeouts++;
        sender_time_out(ctx, &connection->sender, &fabric_of(ctx)->tcp);
    }
    serve(ctx, host, flow, connection);
}

static void host_internal(wd_context *ctx, void *state) {
    struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    while (next_alarm(ctx, host) == wd_now(ctx))
        ring_alarm(ctx, host);
    for (; host->next_start == wd_now(ctx); find_next_start(fabric, host)) {
        const uint32_t flow = fabric->outgoing.items[host->next_flow++];
        struct connection *connection = edit_connection(ctx, host, flow);
        sender_open(ctx, &connection->sender, &fabric->tcp, fabric->flows.items[flow].bytes);
        serve(ctx, host, flow, connection);
    }
}

static void acknowledge(wd_context *ctx, struct host *host, const struct packet *packet) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct route *route = &fabric->routes[packet->flow];
    struct receiver *receiver = wd_array_edit(ctx, &host->receivers, route->receiver);
    const int64_t delivered = receiver->delivered;
    struct packet reply;
    if (!receiver_receive(ctx, receiver, packet, &reply))
        return;
    if (wd_now(ctx) >= fabric->queue.warmup)
        host->measured_bytes += receiver->delivered - delivered;
    reply.step = route->back;
    forwarder_send(ctx, &host->forwarder, &reply);
}

static void host_external(wd_context *ctx, void *state, const wd_message *input) {
    struct host *host = state;
    struct packet packet;
    const bool ends_here = forwarder_receive(ctx, &host->forwarder, input, &packet);
    if (ends_here && packet.flags & PACKET_REPLY && wd_map_find(ctx, &host->connections, packet.flow)) {
        struct connection *connection = edit_connection(ctx, host, packet.flow);
        sender_receive(ctx, &connection->sender, &fabric_of(ctx)->tcp, &packet);
        serve(ctx, host, packet.flow, connection);
        return;
    }
    if (ends_here && !(packet.flags & PACKET_REPLY))
        acknowledge(ctx, host, &packet);
    wd_keep_timer(ctx);
}

/* Returns whether it finished. */
static bool report_flow(wd_context *ctx, uint32_t number, const struct receiver *receiver) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct flow *flow = &fabric->flows.items[number];
    const bool finished = receiver->delivered == flow->bytes;
    struct node_name names[2];
    const struct flow_row row = {topology_name(&fabric->topology, flow->source, &names[0]),
                                 topology_name(&fabric->topology, flow->destination, &names[1]),
                                 flow->bytes,
                                 flow->start,
                                 finished ? receiver->delivered_at - flow->start : WD_NEVER,
                                 receiver->delivered,
                                 receiver->retransmits,
                                 fabric_ideal_time(fabric, number),
                                 number};
    wd_record(ctx, &flows_table, &row);
    if (finished)
        wd_report_sample(ctx, "_fct", wd_to_units(ctx, row.fct));
    return finished;
}

static void host_report(wd_context *ctx, const void *state) {
    const struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    forwarder_report(ctx, &host->forwarder);
    int64_t completed = 0;
    int64_t unreachable = 0;
    for (uint32_t i = 0; i < host->receivers.count; i++) {
        const uint32_t flow = fabric->incoming.items[fabric->incoming.first[host->forwarder.node] + i];
        completed += report_flow(ctx, flow, wd_array_at(ctx, &host->receivers, i));
        unreachable += fabric->routes[flow].there == NO_ROUTE;
    }
    wd_report_count(ctx, "retransmits", host->retransmits);
    wd_report_count(ctx, "timeouts", host->timeouts);
    wd_report_count(ctx, "hosts", 1);
    wd_report_count(ctx, "flows", host->receivers.count);
    wd_report_count(ctx, "flows_completed", completed);
    wd_report_count(ctx, "flows_unreachable", unreachable);
    wd_report_count(ctx, "flows_given_up", host->gave_up);
    wd_report_count(ctx, "_measured_bytes", host->measured_bytes);
}

static void host_print(wd_context *ctx, const void *state) {
    const struct host *host = state;
    switch_type.print_state(ctx, &host->forwarder);
    for (size_t i = 0; i < host->connections.count && i < 4; i++) {
        const uint64_t flow = wd_map_key_at(ctx, &host->connections, i);
        const struct connection *connection = wd_map_find(ctx, &host->connections, flow);
        wd_print(ctx, " flow %u cwnd %.2f", (unsigned)flow, connection->sender.window.size);
    }
}

const wd_atomic host_type = {
    .name = "Host",
    .inputs = WD_NAMES("in[]"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct host),
    .init = host_init,
    .time_advance = host_time_advance,
    .internal = host_internal,
    .external = host_external,
    .print_state = host_print,
    .print_output = packet_print,
    .report = host_report,
    .replies = true,
    .tables = WD_TABLES(&flows_table, &links_table),
};
