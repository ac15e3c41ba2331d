/* Finds PFC deadlocks by chasing edges, after Chandy, Misra and Haas.
 *
 * A lane has stalled if it has frames and has been paused for long. It sends a probe to the neighbour that pauses it.
 * There the probe goes on through the stalled lane that holds the most of what came over that link, and so forth. One
 * that comes round to a port again has found a cycle. Probes take no room on the wire, and change nothing else. The
 * cycle counts as a deadlock only if it still stands when the run ends. */
#include "network/ports/wire.h"

#include <stdio.h>

/* A probe is a bare frame, and then the ports by which it has left nodes. */
struct trail {
    const unsigned char *ports;
    size_t count;
};

/* Kept by the node of its lowest port. */
struct cycle {
    wd_time paused_since; /* of that port's lane */
    wd_time found;
    wd_array ports;
};

struct deadlock_row {
    wd_time found;
    int64_t priority;
    const char *cycle;
};

const wd_table deadlocks_table = {"deadlocks.csv",
                                  (const wd_field[]){{WD_FIELD(struct deadlock_row, found, WD_TIME)},
                                                     {WD_FIELD(struct deadlock_row, priority, WD_INTEGER)},
                                                     {WD_FIELD(struct deadlock_row, cycle, WD_TEXT)},
                                                     {0}}};

static uint32_t trail_at(struct trail trail, size_t position) {
    uint32_t port = 0;
    memcpy(&port, trail.ports + position * sizeof port, sizeof port);
    return port;
}

static bool is_held(wd_context *ctx, const struct ports *ports, uint32_t port, uint32_t lane) {
    const struct output *output = output_at(ctx, ports, port);
    return (output->paused & output->waiting) >> lane & 1;
}

static bool has_stalled(wd_context *ctx, const struct ports *ports, uint32_t port, uint32_t lane) {
    return is_held(ctx, ports, port, lane) &&
           wd_now(ctx) - history_at(ctx, ports, port, lane)->paused_since >= fabric_of(ctx)->plan->stall_time;
}

static void send_probe(wd_context *ctx, struct ports *ports, uint32_t port, uint32_t lane, struct trail trail) {
    const struct frame frame = {.kind = FRAME_KIND_PROBE,
                                .priority = fabric_of(ctx)->plan->priority_of[lane] & (PRIORITIES - 1U)};
    const uint32_t own = ports->first_port + port;
    const size_t trail_size = trail.count * sizeof own;
    unsigned char *message = wire_message(ctx, ports, port, wd_now(ctx), BARE_FRAME_SIZE + trail_size + sizeof own);
    memcpy(message, &frame, BARE_FRAME_SIZE);
    if (trail.count > 0)
        memcpy(message + BARE_FRAME_SIZE, trail.ports, trail_size);
    memcpy(message + BARE_FRAME_SIZE + trail_size, &own, sizeof own);
}

void deadlock_suspect(wd_context *ctx, struct ports *ports, wd_time now) {
    const wd_time stall_time = fabric_of(ctx)->plan->stall_time;
    if (ports->paused_count == 0 || ports->held_bytes == 0)
        ports->next_check = WD_NEVER;
    else if (ports->next_check == WD_NEVER && now < WD_NEVER - stall_time)
        ports->next_check = now + stall_time;
}

/* A cycle can only close where a lane stalls or resumes, so a node whose lanes stay as they are need not look again. */
void deadlock_check(wd_context *ctx, struct ports *ports) {
    ports->next_check = WD_NEVER;
    for (uint32_t port = 0; port < ports->outputs.count; port++) {
        for (uint32_t lane = 0; lane < fabric_of(ctx)->plan->lane_count; lane++) {
            if (has_stalled(ctx, ports, port, lane))
                send_probe(ctx, ports, port, lane, (struct trail){0});
            else if (is_held(ctx, ports, port, lane))
                deadlock_suspect(ctx, ports, wd_now(ctx));
        }
    }
}

static uint32_t find_blocker(wd_context *ctx, const struct ports *ports, uint32_t ingress, uint32_t lane) {
    uint32_t blocker = NO_PORT;
    int64_t most = 0;
    for (uint32_t port = 0; port < ports->outputs.count; port++) {
        if (!has_stalled(ctx, ports, port, lane))
            continue;
        const wd_fifo *frames = &lane_at(ctx, ports, port, lane)->frames;
        int64_t bytes = 0;
        for (uint32_t i = 0; i < frames->count; i++) {
            const struct waiting_frame *waiting = wd_fifo_at(ctx, frames, i);
            if (waiting->ingress == ingress)
                bytes += waiting->frame.size;
        }
        if (bytes > most) {
            most = bytes;
            blocker = port;
        }
    }
    return blocker;
}

static void keep_cycle(wd_context *ctx, struct ports *ports, uint32_t port, uint32_t lane, struct trail trail) {
    const wd_time paused_since = history_at(ctx, ports, port, lane)->paused_since;
    struct cycle *cycle = wd_map_edit(ctx, &ports->cycles, (uint64_t)port * PRIORITIES + lane, sizeof *cycle);
    if (cycle->paused_since != paused_since) {
        cycle->paused_since = paused_since;
        cycle->found = wd_now(ctx);
    }
    wd_array_truncate(ctx, &cycle->ports, 0);
    memcpy(wd_array_extend(ctx, &cycle->ports, trail.count, sizeof port), trail.ports, trail.count * sizeof port);
}

void deadlock_take_probe(wd_context *ctx, struct ports *ports, const wd_message *input) {
    struct frame frame;
    memcpy(&frame, input->data, BARE_FRAME_SIZE);
    const uint32_t lane = fabric_of(ctx)->plan->lane_of[frame.priority];
    const uint32_t port =
        lane_at(ctx, ports, input->index, lane)->is_pausing ? find_blocker(ctx, ports, input->index, lane) : NO_PORT;
    if (port == NO_PORT)
        return;
    struct trail trail = {(const unsigned char *)input->data + BARE_FRAME_SIZE,
                          (input->size - BARE_FRAME_SIZE) / sizeof port};
    uint32_t lowest = NO_PORT;
    for (size_t i = trail.count; i-- > 0;) {
        const uint32_t passed = trail_at(trail, i);
        if (passed < lowest)
            lowest = passed;
        if (passed != ports->first_port + port)
            continue;
        trail = (struct trail){trail.ports + i * sizeof port, trail.count - i};
        if (passed == lowest) {
            keep_cycle(ctx, ports, port, lane, trail);
            return;
        }
        /* It goes on round to the lowest port, so that all probes tell the same node. */
        trail = (struct trail){trail.ports + sizeof port, trail.count - 1};
        break;
    }
    send_probe(ctx, ports, port, lane, trail);
}

static void report_cycle(wd_context *ctx, const struct ports *ports, const struct cycle *cycle, uint32_t lane) {
    static const char CUT[] = " > ...";
    const struct fabric *fabric = fabric_of(ctx);
    char text[4096];
    struct node_name name;
    size_t length = (size_t)snprintf(text, sizeof text, "%.200s", topology_name(&fabric->topology, ports->node, &name));
    for (uint32_t i = 0; i < cycle->ports.count; i++) {
        const uint32_t port = *(const uint32_t *)wd_array_at(ctx, &cycle->ports, i);
        const size_t room = sizeof text - sizeof CUT - length;
        const size_t added = (size_t)snprintf(text + length, room, " > %s",
                                              topology_name(&fabric->topology, fabric->ports[port].peer, &name));
        if (added >= room) {
            memcpy(text + length, CUT, sizeof CUT);
            break;
        }
        length += added;
    }
    const struct deadlock_row row = {cycle->found, fabric->plan->priority_of[lane], text};
    wd_record(ctx, &deadlocks_table, &row);
    wd_log(ctx, "PFC deadlock, found at %.9g s: in priority %d, each of the nodes %s is paused by the next",
           wd_to_units(ctx, row.found), (int)row.priority, text);
}

void deadlock_report(wd_context *ctx, const struct ports *ports) {
    int64_t count = 0;
    for (uint32_t i = 0; i < ports->cycles.count; i++) {
        const uint64_t key = wd_map_key_at(ctx, &ports->cycles, i);
        const uint32_t port = (uint32_t)(key / PRIORITIES);
        const uint32_t lane = key % PRIORITIES;
        const struct cycle *cycle = wd_map_find(ctx, &ports->cycles, key);
        if (is_held(ctx, ports, port, lane) &&
            history_at(ctx, ports, port, lane)->paused_since == cycle->paused_since) {
            report_cycle(ctx, ports, cycle, lane);
            count++;
        }
    }
    wd_report_count(ctx, "deadlocks", count);
}
