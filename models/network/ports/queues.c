/* Data frames that wait for their port, which decides at each departure whose turn it is.
 *
 * A node does not wake for each departure. It works them out afterwards, each at its own time: a port's when the next
 * frame comes for it, and all ports' when the node's lag runs out. Ports affect each other only through the shared
 * buffer. Until they have caught up, it looks fuller than it is, so only an arrival that finds it tight has them all
 * catch up first. While the node pauses a neighbour, any departure may end that, and all go in order of time. */
#include "network/ports/buffer.h"
#include "network/ports/wire.h"

/* ---- The queue discipline ---- */

static bool can_be_marked(const struct frame *frame) {
    return (frame->flags & (FRAME_ECN_CAPABLE | FRAME_MARKED)) == FRAME_ECN_CAPABLE;
}

static void count_mark(wd_context *ctx, const struct egress *egress, uint32_t number, wd_time now) {
    edit_history(ctx, egress, number)->marks += is_measured(egress, now);
}

static void count_drop(wd_context *ctx, const struct egress *egress, uint32_t number, wd_time now) {
    edit_history(ctx, egress, number)->drops += is_measured(egress, now);
}

/* For a frame that leaves so many bytes behind it. */
OUT_OF_LINE static bool ramp_marks(wd_context *ctx, struct egress egress, uint32_t number, int64_t queued,
                                   wd_time now) {
    const struct port_rule *rule = port_rule(egress.fabric->plan, egress.ports->first_port + egress.port);
    const bool marks = queued > rule->ecn_max ||
                       (queued > rule->ecn_min &&
                        draw_fraction(ctx, &egress, number) < rule->ecn_slope * (double)(queued - rule->ecn_min));
    if (marks)
        count_mark(ctx, &egress, number, now);
    return marks;
}

/* A frame that has no payload to lose just goes on as an urgent one. */
OUT_OF_LINE static void trim(wd_context *ctx, const struct egress *egress, uint32_t number, struct frame *frame,
                             wd_time now) {
    frame->flags |= FRAME_URGENT;
    if (!(frame->flags & FRAME_REPLY)) {
        frame->flags |= FRAME_TRIMMED;
        frame->size = (uint16_t)least_bytes(frame->size, egress->fabric->format.trimmed_size);
        edit_history(ctx, egress, number)->trims += is_measured(egress, now);
    }
    if (!wire_drops_urgent(ctx, egress, frame->size, now))
        wire_send(ctx, egress, frame, now, false);
}

static bool must_wait(const struct output *output, uint32_t lane, wd_time now) {
    return output->busy_until > now || output->paused >> lane & 1;
}

/* Asks a user's discipline, and does as it says. Returns whether the frame goes on as data. */
OUT_OF_LINE static bool consult(wd_context *ctx, const struct egress *egress, struct waiting_frame *waiting,
                                wd_time now, bool departs) {
    const struct port_plan *plan = egress->fabric->plan;
    struct frame *frame = &waiting->frame;
    const uint32_t number = plan->lane_of[frame->priority];
    const struct lane *lane = lane_at(ctx, egress->ports, egress->port, number);
    const struct queue_view view = {
        .ctx = ctx,
        .parameters = plan->discipline_parameters,
        .state = wd_array_edit(ctx, &egress->ports->discipline_states, lane_position(plan, egress->port, number)),
        .now = now,
        .waited = now - waiting->since,
        .rate = fabric_link(egress->fabric, egress->ports->first_port + egress->port)->rate,
        .frames = lane->frames.count,
        .bytes = lane->bytes,
        .is_full = !departs && must_wait(egress->output, number, now) && buffer_is_full(egress, lane, frame->size),
    };
    const enum verdict verdict = (departs ? plan->discipline.depart : plan->discipline.arrive)(&view, frame);
    if (verdict == VERDICT_MARK && can_be_marked(frame)) {
        frame->flags |= FRAME_MARKED;
        count_mark(ctx, egress, number, now);
    } else if (verdict == VERDICT_DROP) {
        count_drop(ctx, egress, number, now);
    } else if (verdict == VERDICT_TRIM) {
        trim(ctx, egress, number, frame, now);
    } else if (verdict != VERDICT_PASS && verdict != VERDICT_MARK) {
        wd_fail(ctx, "the queue discipline %s gave %d, which is no verdict", plan->discipline.about.name, (int)verdict);
    }
    return verdict == VERDICT_PASS || verdict == VERDICT_MARK;
}

/* ---- Joining a lane ---- */

static void add_waiting_bytes(const struct egress *egress, struct lane *lane, int64_t bytes) {
    lane->bytes += bytes;
    egress->output->waiting_bytes += bytes;
    egress->ports->held_bytes += bytes;
}

static void note_wait(const struct egress *egress, struct lane *lane, wd_time since, wd_time now) {
    lane->waited += (double)span_overlap(&egress->fabric->queue.span, since, now);
}

static void list_as_soon(const struct egress *egress) {
    struct ports *ports = egress->ports;
    egress->output->is_listed = true;
    egress->output->next_soon = ports->first_soon;
    ports->first_soon = egress->port;
    ports->next_due = egress->output->busy_until < ports->next_due ? egress->output->busy_until : ports->next_due;
}

OUT_OF_LINE static void overflow(wd_context *ctx, const struct egress *egress, uint32_t number,
                                 struct waiting_frame *arrival) {
    const struct port_plan *plan = egress->fabric->plan;
    struct lane *lane = edit_lane(ctx, egress, number);
    const wd_time now = arrival->since;
    if (!plan->discipline.trims) {
        count_drop(ctx, egress, number, now);
        return;
    }
    /* Were it always the arrival, a flow whose frames come just after each departure would never be trimmed. */
    struct waiting_frame *last = NULL;
    if (lane->frames.count > 0 && draw_fraction(ctx, egress, number) < 0.5)
        last = wd_fifo_edit(ctx, &lane->frames, lane->frames.count - 1);
    if (!last || last->frame.size < arrival->frame.size) {
        trim(ctx, egress, number, &arrival->frame, now);
        return;
    }
    struct waiting_frame displaced;
    memcpy(&displaced, last, waiting_size(plan));
    memcpy(last, arrival, waiting_size(plan));
    add_waiting_bytes(egress, lane, arrival->frame.size - displaced.frame.size);
    note_wait(egress, lane, displaced.since, now);
    trim(ctx, egress, number, &displaced.frame, now);
}

/* Under PFC, the lane that a frame is charged to. Otherwise NULL. */
static struct lane *edit_ingress(wd_context *ctx, const struct egress *egress, uint32_t port, uint32_t number) {
    const struct port_plan *plan = egress->fabric->plan;
    return plan->pfc == PFC_OFF ? NULL : wd_array_edit(ctx, &egress->ports->lanes, lane_position(plan, port, number));
}

OUT_OF_LINE static void set_pausing(wd_context *ctx, struct ports *ports, uint32_t port, uint32_t number, bool pauses,
                                    wd_time now) {
    const struct egress ingress = open_egress(ctx, fabric_of(ctx), ports, port, now);
    wire_set_pausing(ctx, &ingress, number, pauses);
}

static void enqueue(wd_context *ctx, const struct egress *egress, uint32_t number, struct waiting_frame *arrival) {
    const struct port_plan *plan = egress->fabric->plan;
    struct ports *ports = egress->ports;
    const uint32_t size = arrival->frame.size;
    struct lane *lane = edit_lane(ctx, egress, number);
    struct lane *ingress = edit_ingress(ctx, egress, arrival->ingress, number);
    /* A state must hold no stray bytes. */
    const size_t used = frame_message_size(&egress->fabric->format, arrival->frame.hop_count);
    if (used < plan->frame_bytes)
        memset((char *)&arrival->frame + used, 0, plan->frame_bytes - used);
    const bool is_tight = ingress ? !buffer_has_spare(egress->fabric, ports, arrival->ingress, ingress, size)
                                  : buffer_lacks_share(egress, lane, size);
    if ((is_tight || ports->held_bytes + size > ports->most_held_bytes) && ports->next_due <= arrival->since)
        queues_catch_up(ctx, ports, arrival->since);
    if (!ingress && (lane_is_full(egress, lane, size) || (is_tight && buffer_lacks_share(egress, lane, size)))) {
        overflow(ctx, egress, number, arrival);
        return;
    }
    if (plan->frame_bytes == BARE_FRAME_SIZE)
        wd_fifo_push(ctx, &lane->frames, arrival, offsetof(struct waiting_frame, frame) + BARE_FRAME_SIZE);
    else if (plan->frame_bytes == TELEMETRY_FRAME_SIZE)
        wd_fifo_push(ctx, &lane->frames, arrival, offsetof(struct waiting_frame, frame) + TELEMETRY_FRAME_SIZE);
    else
        wd_fifo_push(ctx, &lane->frames, arrival, waiting_size(plan));
    add_waiting_bytes(egress, lane, size);
    if (ports->held_bytes > ports->most_held_bytes)
        ports->most_held_bytes = ports->held_bytes;
    egress->output->waiting |= (uint8_t)(1U << number);
    if (egress->output->paused >> number & 1)
        deadlock_suspect(ctx, ports, arrival->since);
    else if (!egress->output->is_listed)
        list_as_soon(egress);
    if (ingress && buffer_charge(egress->fabric, ports, arrival->ingress, ingress, size, is_tight) &&
        !ingress->is_pausing)
        set_pausing(ctx, ports, arrival->ingress, number, true, arrival->since);
}

void queues_admit(wd_context *ctx, const struct egress *egress, struct waiting_frame *arrival) {
    const struct port_plan *plan = egress->fabric->plan;
    const wd_time now = arrival->since;
    if (plan->discipline.arrive && !consult(ctx, egress, arrival, now, false))
        return;
    const uint32_t number = plan->lane_of[arrival->frame.priority];
    if (must_wait(egress->output, number, now)) {
        enqueue(ctx, egress, number, arrival);
        return;
    }
    egress->output->last_lane = (uint8_t)number;
    if (!plan->discipline.depart || consult(ctx, egress, arrival, now, true))
        wire_send(ctx, egress, &arrival->frame, now, true);
}

/* ---- Leaving it ---- */

enum { BYTES_TO_FETCH_AHEAD = 112 };

static void depart(wd_context *ctx, const struct egress *egress, const struct lane *lane, uint32_t number,
                   const struct frame *frame, wd_time start) {
    const bool is_marked = lane->bytes > egress->fabric->plan->least_ecn_min && can_be_marked(frame) &&
                           ramp_marks(ctx, *egress, number, lane->bytes, start);
    struct frame *sent = wire_send(ctx, egress, frame, start, true);
    if (is_marked && sent)
        sent->flags |= FRAME_MARKED;
}

/* The discipline must not see the frame among those that wait. */
OUT_OF_LINE static void pop_and_consult(wd_context *ctx, const struct egress *egress, struct lane *lane,
                                        uint32_t number, wd_time start) {
    struct waiting_frame waiting;
    memcpy(&waiting, wd_fifo_at(ctx, &lane->frames, 0), waiting_size(egress->fabric->plan));
    wd_fifo_pop(ctx, &lane->frames);
    if (consult(ctx, egress, &waiting, start, true))
        depart(ctx, egress, lane, number, &waiting.frame, start);
}

static void dequeue(wd_context *ctx, const struct egress *egress) {
    const struct port_plan *plan = egress->fabric->plan;
    struct output *output = egress->output;
    const wd_time start = output->busy_until;
    const uint32_t number = next_lane(plan, output);
    struct lane *lane = edit_lane(ctx, egress, number);
    const struct waiting_frame *waiting = wd_fifo_at(ctx, &lane->frames, 0);
    /* In a long queue, the frames behind it have left the cache. */
    __builtin_prefetch((const char *)waiting + BYTES_TO_FETCH_AHEAD);
    const uint32_t came_by = waiting->ingress;
    const uint32_t size = waiting->frame.size;
    output->last_lane = (uint8_t)number;
    output->waiting &= (uint8_t) ~((uint32_t)(lane->frames.count == 1) << number);
    add_waiting_bytes(egress, lane, -(int64_t)size);
    note_wait(egress, lane, waiting->since, start);
    if (plan->discipline.depart) {
        pop_and_consult(ctx, egress, lane, number, start);
    } else {
        depart(ctx, egress, lane, number, &waiting->frame, start);
        wd_fifo_pop(ctx, &lane->frames);
    }
    struct lane *ingress = edit_ingress(ctx, egress, came_by, number);
    if (ingress && buffer_discharge(egress->fabric, egress->ports, came_by, ingress, size))
        set_pausing(ctx, egress->ports, came_by, number, false, start < egress->now ? start : egress->now);
}

static void dequeue_through(wd_context *ctx, const struct egress *egress, wd_time last) {
    while (output_is_due(egress->output, last))
        dequeue(ctx, egress);
}

/* Urgent frames are put on the wire as they come, so the starved frame is too, behind those that are there. */
OUT_OF_LINE static void feed_if_starved(wd_context *ctx, const struct egress *egress) {
    const struct output *output = egress->output;
    const struct lane *lane = lane_at(ctx, egress->ports, egress->port, next_lane(egress->fabric->plan, output));
    const wd_time since = ((const struct waiting_frame *)wd_fifo_at(ctx, &lane->frames, 0))->since;
    const wd_time run = output->busy_until - later(since, output->data_until);
    if (run / LONGEST_URGENT_RUN >= time_on_wire(output, egress->fabric->format.least_size))
        dequeue(ctx, egress);
}

INLINES_ITS_CALLS OUT_OF_LINE void queues_drain(wd_context *ctx, const struct egress *egress) {
    dequeue_through(ctx, egress, egress->now);
    if (output_may_drain(egress->fabric->plan, egress->output, egress->now))
        feed_if_starved(ctx, egress);
}

/* Every catch-up goes through the whole chain, so it is only for ports that are due within a few of them. */
static void list_again(wd_context *ctx, const struct egress *egress, bool in_order) {
    struct output *output = egress->output;
    if (!ready_lanes(output))
        output->is_listed = false;
    else if (!in_order && (output->busy_until - egress->now) / 2 <= egress->ports->lag)
        list_as_soon(egress);
    else
        wd_heap_push(ctx, &egress->ports->later, output->busy_until, &egress->port, sizeof egress->port);
}

static wd_time first_later(wd_context *ctx, const struct ports *ports) {
    return ports->later.count > 0 ? wd_heap_top_priority(ctx, &ports->later) : WD_NEVER;
}

INLINES_ITS_CALLS OUT_OF_LINE void queues_catch_up(wd_context *ctx, struct ports *ports, wd_time now) {
    const struct fabric *fabric = fabric_of(ctx);
    const bool in_order = ports->pausing_count > 0;
    uint32_t port = ports->first_soon;
    ports->first_soon = NO_PORT;
    ports->next_due = WD_NEVER;
    while (port != NO_PORT) {
        const struct egress egress = open_egress(ctx, fabric, ports, port, now);
        port = egress.output->next_soon;
        if (!in_order)
            dequeue_through(ctx, &egress, now);
        list_again(ctx, &egress, in_order);
    }
    wd_time due = first_later(ctx, ports);
    while (due <= now) {
        const struct egress egress =
            open_egress(ctx, fabric, ports, *(const uint32_t *)wd_heap_top(ctx, &ports->later), now);
        wd_heap_pop(ctx, &ports->later);
        const wd_time next = first_later(ctx, ports);
        /* In order, it can go on until another port's turn comes. */
        dequeue_through(ctx, &egress, in_order && next <= now ? later(due, next - 1) : now);
        list_again(ctx, &egress, in_order);
        due = first_later(ctx, ports);
    }
    ports->next_due = due < ports->next_due ? due : ports->next_due;
}

void queues_resume(wd_context *ctx, const struct egress *egress) {
    struct output *output = egress->output;
    if (!ready_lanes(output))
        return;
    output->busy_until = later(output->busy_until, egress->now);
    queues_drain(ctx, egress);
    if (ready_lanes(output) && !output->is_listed)
        list_as_soon(egress);
}
