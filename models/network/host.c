/* A host: the TCP ends of its flows, on top of a switch's ports.
 *
 * A sender's data stays with the sender until the port has room for it, and the senders that wait for one port take
 * turns, a packet each. Acknowledgements go to the port at once, where they find at most two data packets of the
 * host's own ahead of them. */
#include "network/host.h"

#include "network/flow_report.h"
#include "network/migrations.h"
#include "network/signals.h"

#include <assert.h>

/* A host that also forwards may find its port always busy with others' packets. It then still sends one packet in the
 * time of this many, so that neither its own traffic nor the others' starves. */
enum { PACKET_TIMES_PER_TURN = 2 };

static wd_time earlier(wd_time a, wd_time b) {
    return a < b ? a : b;
}

static void find_next_start(const struct fabric *fabric, struct host *host) {
    host->next_start = next_timed_start(fabric, host->forwarder.node, &host->next_flow);
}

/* Only in a run that has a schedule. */
static struct waiting_host *as_waiting(struct host *host) {
    return (struct waiting_host *)host;
}

static void host_init(wd_context *ctx, void *state) {
    struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    forwarder_init(ctx, &host->forwarder, sizeof(struct host_port));
    host->next_turn = WD_NEVER;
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
    const wd_time next = earlier(earlier(next_alarm(ctx, host), host->next_start), host->next_turn);
    return next == WD_NEVER ? WD_NEVER : next - wd_now(ctx);
}

static struct connection *edit_connection(wd_context *ctx, struct host *host, uint32_t flow) {
    return wd_map_edit(ctx, &host->connections, flow, sizeof(struct connection));
}

/* One port of a host, as a transition works on it. */
struct outlet {
    const struct fabric *fabric;
    struct host *host;
    struct host_port *port;
    const struct line *line;
    uint32_t index;
};

static struct outlet open_outlet(wd_context *ctx, struct host *host, uint32_t index) {
    const struct fabric *fabric = fabric_of(ctx);
    struct host_port *port = wd_array_edit(ctx, &host->forwarder.transmitters, index);
    return (struct outlet){fabric, host, port, &fabric->ports[host->forwarder.first_port + index].line, index};
}

static wd_time until_forced_turn(const struct fabric *fabric, const struct host_port *port, const struct line *line,
                                 wd_time now) {
    return PACKET_TIMES_PER_TURN * line_time(line, fabric->format.full_size) - (now - port->last_turn);
}

static bool has_room(const struct outlet *outlet, wd_time now) {
    return line_has_room(outlet->line, outlet->port->transmitter.busy_until - now, outlet->fabric->format.full_size) ||
           until_forced_turn(outlet->fabric, outlet->port, outlet->line, now) <= 0;
}

/* The latest time at which the first waiting sender must have its turn: when the line would fall idle. An arrival
 * mostly gives it the turn sooner, so that waiting costs no transition. */
static wd_time next_turn_at(const struct fabric *fabric, const struct host_port *port, const struct line *line,
                            wd_time now) {
    if (port->waiting.count == 0)
        return WD_NEVER;
    return now + earlier(port->transmitter.busy_until - now, until_forced_turn(fabric, port, line, now));
}

static wd_time next_turn_of_port(wd_context *ctx, const struct host *host, uint32_t index) {
    return next_turn_at(fabric_of(ctx), wd_array_at(ctx, &host->forwarder.transmitters, index),
                        &fabric_of(ctx)->ports[host->forwarder.first_port + index].line, wd_now(ctx));
}

static bool has_one_port(const struct host *host) {
    return host->forwarder.transmitters.count == 1;
}

/* The port that `next_turn` is of. */
static uint32_t due_port(wd_context *ctx, const struct host *host) {
    return has_one_port(host) ? 0 : *(const uint32_t *)wd_heap_top(ctx, &host->turns);
}

static wd_time earliest_listed_turn(wd_context *ctx, struct host *host) {
    while (host->turns.count > 0) {
        const uint32_t index = due_port(ctx, host);
        const wd_time turn = next_turn_of_port(ctx, host, index);
        assert(turn >= wd_heap_top_priority(ctx, &host->turns));
        if (turn == wd_heap_top_priority(ctx, &host->turns))
            return turn;
        wd_heap_pop(ctx, &host->turns);
        if (turn == WD_NEVER)
            ((struct host_port *)wd_array_edit(ctx, &host->forwarder.transmitters, index))->is_listed = false;
        else
            wd_heap_push(ctx, &host->turns, turn, &index, sizeof index);
    }
    return WD_NEVER;
}

/* Follows each change to a connection: minds its timeout, or drops it once it is closed and out of the line. */
static void settle(wd_context *ctx, struct host *host, uint32_t flow, struct connection *connection) {
    const struct sender *sender = &connection->sender;
    if (sender_is_closed(sender) && !connection->waits) {
        host->gave_up += sender->phase == SENDER_GAVE_UP;
        wd_map_remove(ctx, &host->connections, flow);
        if (host->connections.count == 0) /* or stale alarms would prolong the run */
            wd_heap_clear(ctx, &host->alarms);
    } else if (wd_timer_deadline(sender->timeout) < wd_timer_deadline(connection->alarm)) {
        connection->alarm = sender->timeout;
        wd_heap_push(ctx, &host->alarms, wd_timer_deadline(connection->alarm), &flow, sizeof flow);
    }
}

/* What only the sender knows of a flow that a signal has started. */
__attribute__((noinline)) static void add_to_syn(wd_context *ctx, const struct waiting_host *host, struct packet *syn) {
    syn->extra_count = 2;
    syn->extras[0].start = *(const wd_time *)wd_map_find(ctx, &host->starts, syn->flow);
    syn->extras[1].predecessor =
        order_predecessor(ctx, &host->progress.order, fabric_of(ctx)->flows.items[syn->flow].on_received);
}

/* Sends one packet. Returns whether the sender has more. */
INLINES_ITS_CALLS static bool take_turn(wd_context *ctx, const struct outlet *outlet, uint32_t flow,
                                        struct connection *connection) {
    const struct fabric *fabric = outlet->fabric;
    struct sender *sender = &connection->sender;
    const uint32_t retransmits = sender->retransmits;
    struct packet packet;
    if (!sender_next(ctx, sender, &fabric->tcp, &packet))
        return false;
    packet.flow = flow;
    packet.step = forwarder_route_beyond(fabric, &outlet->host->forwarder, outlet->index, flow, false);
    if (packet.flags & PACKET_SYN && fabric->flows.items[flow].start == WD_NEVER)
        add_to_syn(ctx, as_waiting(outlet->host), &packet);
    forwarder_send(ctx, fabric, &outlet->host->forwarder, outlet->index, &outlet->port->transmitter, &fabric->own_queue,
                   &packet);
    outlet->port->last_turn = wd_now(ctx);
    outlet->host->retransmits += sender->retransmits - retransmits;
    return sender_is_ready(sender, &fabric->tcp);
}

/* For a sender that has the port to itself. Returns whether it has more than there was room for. */
static bool fill_port(wd_context *ctx, const struct outlet *outlet, uint32_t flow, struct connection *connection) {
    while (has_room(outlet, wd_now(ctx)))
        if (!take_turn(ctx, outlet, flow, connection))
            return false;
    return true;
}

/* Gives the first waiting sender its turn, and sends it to the back if it has more. */
static void serve_first(wd_context *ctx, const struct outlet *outlet) {
    wd_fifo *waiting = &outlet->port->waiting;
    const bool alone = waiting->count == 1;
    const uint32_t flow = *(const uint32_t *)wd_fifo_at(ctx, waiting, 0);
    struct connection *connection = edit_connection(ctx, outlet->host, flow);
    assert(connection->waits);
    connection->waits = alone ? fill_port(ctx, outlet, flow, connection) : take_turn(ctx, outlet, flow, connection);
    if (!alone || !connection->waits)
        wd_fifo_pop(ctx, waiting);
    if (!alone && connection->waits)
        wd_fifo_push(ctx, waiting, &flow, sizeof flow);
    settle(ctx, outlet->host, flow, connection);
}

/* Ends all work on a port: fills it from the waiting senders, and notes when it will next need that. */
__attribute__((noinline)) static void close_outlet(wd_context *ctx, const struct outlet *outlet) {
    struct host *host = outlet->host;
    const wd_time now = wd_now(ctx);
    while (outlet->port->waiting.count > 0 && has_room(outlet, now))
        serve_first(ctx, outlet);
    const wd_time turn = next_turn_at(outlet->fabric, outlet->port, outlet->line, now);
    if (has_one_port(host)) {
        host->next_turn = turn;
    } else {
        if (turn != WD_NEVER && !outlet->port->is_listed) {
            outlet->port->is_listed = true;
            wd_heap_push(ctx, &host->turns, turn, &outlet->index, sizeof outlet->index);
        }
        host->next_turn = earliest_listed_turn(ctx, host);
    }
    assert(host->next_turn >= now);
}

/* Follows each change to a sender: it sends what it now has if nobody waits before it, or else joins the line. */
static void serve(wd_context *ctx, struct host *host, uint32_t flow, struct connection *connection) {
    const struct fabric *fabric = fabric_of(ctx);
    if (host->next_turn == WD_NEVER && !sender_is_ready(&connection->sender, &fabric->tcp)) {
        settle(ctx, host, flow, connection);
        return;
    }
    const struct outlet outlet =
        open_outlet(ctx, host, forwarder_first_port(ctx, fabric, &host->forwarder, flow, false));
    if (!connection->waits && sender_is_ready(&connection->sender, &fabric->tcp)) {
        connection->waits = outlet.port->waiting.count > 0 || fill_port(ctx, &outlet, flow, connection);
        if (connection->waits)
            wd_fifo_push(ctx, &outlet.port->waiting, &flow, sizeof flow);
    }
    settle(ctx, host, flow, connection);
    close_outlet(ctx, &outlet);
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
        host->syn_timeouts += connection->sender.phase == SENDER_CONNECTING;
        sender_time_out(ctx, &connection->sender, &fabric_of(ctx)->tcp);
    }
    serve(ctx, host, flow, connection);
}

static void open_connection(wd_context *ctx, struct host *host, uint32_t flow) {
    const struct fabric *fabric = fabric_of(ctx);
    struct connection *connection = edit_connection(ctx, host, flow);
    sender_open(&connection->sender, &fabric->tcp, fabric->flows.items[flow].bytes);
    serve(ctx, host, flow, connection);
}

static void host_internal(wd_context *ctx, void *state) {
    struct host *host = state;
    const struct fabric *fabric = fabric_of(ctx);
    while (next_alarm(ctx, host) == wd_now(ctx))
        ring_alarm(ctx, host);
    for (; host->next_start == wd_now(ctx); find_next_start(fabric, host))
        open_connection(ctx, host, fabric->outgoing.items[host->next_flow++]);
    while (host->next_turn == wd_now(ctx)) {
        const struct outlet outlet = open_outlet(ctx, host, due_port(ctx, host));
        close_outlet(ctx, &outlet);
    }
}

__attribute__((noinline)) static void tell_schedule(wd_context *ctx, struct waiting_host *host,
                                                    const struct packet *packet, bool is_completed) {
    const signal_target on_received = fabric_of(ctx)->flows.items[packet->flow].on_received;
    if (packet->flags & PACKET_SYN && packet->extra_count == 2) {
        *(wd_time *)wd_map_edit(ctx, &host->starts, packet->flow, sizeof(wd_time)) = packet->extras[0].start;
        order_note_predecessor(ctx, &host->progress.order, on_received, (signal_target)packet->extras[1].predecessor);
    }
    if (is_completed)
        progress_signal(ctx, &host->progress, on_received);
}

INLINES_ITS_CALLS static void acknowledge(wd_context *ctx, struct host *host, uint32_t arrival_port,
                                          const struct packet *packet) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct route *route = &fabric->routes[packet->flow];
    struct receiver *receiver = wd_array_edit(ctx, &host->receivers, route->receiver);
    const bool is_new = receiver_lacks(ctx, receiver, packet);
    if (is_new) {
        const struct line *line = &fabric->ports[host->forwarder.first_port + arrival_port].line;
        host->measured_bytes += payload_in_span(&fabric->queue.span, line_time(line, packet->size),
                                                packet->size - HEADER_SIZE, wd_now(ctx));
    }
    struct packet reply;
    if (!receiver_receive(ctx, receiver, packet, &reply))
        return;
    if (fabric->flows.schedule.is_used)
        tell_schedule(ctx, as_waiting(host), packet,
                      is_new && receiver->delivered == fabric->flows.items[packet->flow].bytes);
    const struct outlet outlet =
        open_outlet(ctx, host, forwarder_first_port(ctx, fabric, &host->forwarder, packet->flow, true));
    reply.step = forwarder_route_beyond(fabric, &host->forwarder, outlet.index, packet->flow, true);
    forwarder_send(ctx, fabric, &host->forwarder, outlet.index, &outlet.port->transmitter, &fabric->own_queue, &reply);
    if (outlet.port->waiting.count > 0)
        close_outlet(ctx, &outlet);
}

static void take_reply(wd_context *ctx, struct host *host, const struct packet *reply) {
    /* Replies to a closed connection are rare, so adding one and removing it again is cheaper than looking twice. */
    const uint32_t open = host->connections.count;
    struct connection *connection = edit_connection(ctx, host, reply->flow);
    if (host->connections.count > open) {
        wd_map_remove(ctx, &host->connections, reply->flow);
        return;
    }
    const struct fabric *fabric = fabric_of(ctx);
    const bool was_closed = sender_is_closed(&connection->sender);
    sender_receive(ctx, &connection->sender, &fabric->tcp, reply);
    if (connection->sender.phase == SENDER_DONE && !was_closed && fabric->flows.schedule.is_used)
        progress_signal(ctx, &as_waiting(host)->progress, fabric->flows.items[reply->flow].on_sent);
    serve(ctx, host, reply->flow, connection);
}

static void host_external(wd_context *ctx, void *state, const wd_message *input) {
    struct host *host = state;
    struct packet packet;
    const bool ends_here = forwarder_receive(ctx, &host->forwarder, input, &packet);
    if (ends_here && packet.flags & PACKET_REPLY) {
        take_reply(ctx, host, &packet);
        return;
    }
    /* Only a waiting sender's turn, or the schedule, can move the host's next firing now. */
    if (host->next_turn == WD_NEVER && !fabric_of(ctx)->flows.schedule.is_used)
        wd_keep_timer(ctx);
    if (ends_here)
        acknowledge(ctx, host, input->index, &packet);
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
    .observables = host_observables,
    .observe = host_observe,
    .series = WD_SERIES(&host_flow_series, &forwarder_series),
    .replies = true,
    .tables = WD_TABLES(&flows_table, &links_table),
    .version = 1,
    .migrations = WD_MIGRATIONS(&host_from_0),
};

/* ---- In a run whose flows wait for others ---- */

static void waiting_init(wd_context *ctx, void *state) {
    struct waiting_host *waiting = state;
    host_init(ctx, &waiting->host);
    progress_init(ctx, &waiting->progress, &fabric_of(ctx)->flows, waiting->host.forwarder.node);
}

static wd_time waiting_time_advance(wd_context *ctx, const void *state) {
    const struct waiting_host *waiting = state;
    const wd_time due = progress_due(ctx, &waiting->progress);
    return earlier(host_time_advance(ctx, &waiting->host), due == WD_NEVER ? WD_NEVER : due - wd_now(ctx));
}

static void waiting_internal(wd_context *ctx, void *state) {
    struct waiting_host *waiting = state;
    host_internal(ctx, &waiting->host);
    for (uint32_t flow = 0; next_signalled_flow(ctx, &waiting->progress, fabric_of(ctx), &flow);) {
        if (wd_map_find(ctx, &waiting->starts, flow)) /* a trigger may fire again */
            continue;
        *(wd_time *)wd_map_edit(ctx, &waiting->starts, flow, sizeof(wd_time)) = wd_now(ctx);
        open_connection(ctx, &waiting->host, flow);
    }
}

static void waiting_external(wd_context *ctx, void *state, const wd_message *input) {
    struct waiting_host *waiting = state;
    if (input->port == SIGNAL_PORT)
        take_signal(ctx, &waiting->progress, input);
    else
        host_external(ctx, &waiting->host, input);
}

static void waiting_print_output(wd_context *ctx, const wd_message *output) {
    if (output->port == SIGNAL_PORT)
        print_signal(ctx, output);
    else
        packet_print(ctx, output);
}

const wd_atomic waiting_host_type = {
    .name = "WaitingHost",
    .inputs = WD_NAMES("in[]", SIGNAL_INPUT),
    .outputs = WD_NAMES("out[]", SIGNAL_OUTPUTS),
    .state_size = sizeof(struct waiting_host),
    .init = waiting_init,
    .time_advance = waiting_time_advance,
    .internal = waiting_internal,
    .external = waiting_external,
    .print_state = host_print,
    .print_output = waiting_print_output,
    .report = host_report,
    .observables = host_observables,
    .observe = host_observe,
    .series = WD_SERIES(&host_flow_series, &forwarder_series),
    .replies = true,
    .tables = WD_TABLES(&flows_table, &links_table),
};
