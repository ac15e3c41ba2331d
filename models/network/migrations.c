/* In version 0 a sender handed its whole window to its port at once, so no sender is waiting for a turn. The packets
 * that it queued there are already on their way as delayed messages, and the port stays busy until they have left. */
#include "network/migrations.h"

#include "network/host.h"
#include "network/lone_sender.h"

/* The members before `filled_end`. */
struct sender_0 {
    uint64_t words[23];
};

_Static_assert(sizeof(struct sender_0) == offsetof(struct sender, filled_end), "version 0 needs a layout of its own");

struct connection_0 {
    struct sender_0 sender;
    wd_timer alarm;
};

struct host_0 {
    struct forwarder forwarder; /* its `transmitters` are bare ones */
    wd_array receivers;
    wd_map connections;
    wd_heap alarms;
    uint32_t next_flow, gave_up;
    wd_time next_start;
    int64_t measured_bytes, retransmits, timeouts;
};

static void migrate_sender(struct sender *sender, const struct sender_0 *stored) {
    memcpy(sender, stored, sizeof *stored);
    sender->filled_end = scoreboard_next(&sender->board);
}

static void migrate_ports(wd_context *ctx, wd_array *ports, wd_array stored) {
    for (uint32_t i = 0; i < stored.count; i++) {
        struct host_port *port = wd_array_extend(ctx, ports, 1, sizeof *port);
        memcpy(&port->transmitter, wd_array_at(ctx, &stored, i), sizeof port->transmitter);
    }
    wd_array_clear(ctx, &stored);
}

static void migrate_connections(wd_context *ctx, wd_map *connections, wd_map stored) {
    for (uint32_t i = 0; i < stored.count; i++) {
        const uint64_t flow = wd_map_key_at(ctx, &stored, i);
        struct connection *connection = wd_map_edit(ctx, connections, flow, sizeof *connection);
        const struct connection_0 *old = wd_map_find(ctx, &stored, flow);
        migrate_sender(&connection->sender, &old->sender);
        connection->alarm = old->alarm;
    }
    wd_map_clear(ctx, &stored);
}

static void migrate_host(wd_context *ctx, void *state, const void *stored) {
    const struct host_0 *old = stored;
    struct host *host = state;
    host->forwarder.node = old->forwarder.node;
    host->forwarder.first_port = old->forwarder.first_port;
    host->forwarder.arrivals = old->forwarder.arrivals;
    migrate_ports(ctx, &host->forwarder.transmitters, old->forwarder.transmitters);
    migrate_connections(ctx, &host->connections, old->connections);
    host->receivers = old->receivers;
    host->alarms = old->alarms;
    host->next_flow = old->next_flow;
    host->gave_up = old->gave_up;
    host->next_start = old->next_start;
    host->next_turn = WD_NEVER;
    host->retransmits = old->retransmits;
    host->timeouts = old->timeouts; /* which of them were of a SYN is not known */
    /* Version 0 counted a byte when the gap before it was filled, and nothing will count these later. */
    host->measured_bytes = old->measured_bytes;
    if (span_holds(&fabric_of(ctx)->queue.span, wd_now(ctx)))
        for (uint32_t i = 0; i < host->receivers.count; i++)
            host->measured_bytes += receiver_held_bytes(ctx, wd_array_at(ctx, &host->receivers, i));
    wd_keep_timer(ctx);
}

static void migrate_lone_sender(wd_context *ctx, void *state, const void *stored) {
    migrate_sender(&((struct lone_sender *)state)->sender, stored);
    wd_keep_timer(ctx);
}

const wd_migration host_from_0 = {
    .version = 0, .state_size = sizeof(struct host_0), .replies = true, .state = migrate_host};

const wd_migration lone_sender_from_0 = {
    .version = 0, .state_size = sizeof(struct sender_0), .replies = true, .state = migrate_lone_sender};
