/* Ports that decide at departure, at nearly the cost of a FIFO.
 *
 * A frame that finds its port idle is sent on at once, as a delayed message. So is an urgent one, as nothing can pass
 * it. Only data at a busy or paused port waits in a lane. Even then the node need not wake when a frame's turn comes:
 * its message is due only once the frame is nearly sent, and until then any arrival makes the node catch up, in order
 * of time. In a busy switch, timers therefore seldom run out. */
#include "network/hpcc/output.h"
#include "network/ports/buffer.h"
#include "network/ports/watch.h"
#include "network/routes/failures.h"

#define OUT_OF_LINE __attribute__((noinline))

static wd_time later(wd_time a, wd_time b) {
    return a > b ? a : b;
}

static wd_time time_on_wire(const struct output *output, uint32_t bytes) {
    return line_time(&(struct line){output->ticks_per_byte}, bytes);
}

/* The node has its own random numbers, as the atomic's would depend on when it catches up. */
static double draw_fraction(struct ports *ports) {
    return (double)(int64_t)(scramble(ports->draws++) >> 11) * 0x1p-53;
}

static struct egress open_egress(wd_context *ctx, const struct fabric *fabric, struct ports *ports, uint32_t port) {
    return (struct egress){fabric, ports, wd_array_edit(ctx, &ports->outputs, port), port};
}

static struct lane *edit_lane(wd_context *ctx, const struct egress *egress, uint32_t lane) {
    return wd_array_edit(ctx, &egress->ports->lanes, lane_position(egress->fabric->plan, egress->port, lane));
}

static bool is_measured(const struct egress *egress, wd_time time) {
    return span_holds(&egress->fabric->queue.span, time);
}

/* Copies of a constant size are much faster, and most runs have only bare frames. */
static void copy_frame(void *to, const void *from, size_t size) {
    if (size == BARE_FRAME_SIZE)
        memcpy(to, from, BARE_FRAME_SIZE);
    else
        memcpy(to, from, size);
}

void ports_init(wd_context *ctx, struct ports *ports) {
    const struct node_array *array = wd_parameters(ctx);
    const struct fabric *fabric = array->fabric;
    ports->node = array->nodes[wd_index(ctx)];
    ports->first_port = fabric->links.first[ports->node];
    ports->next_due = ports->next_check = WD_NEVER;
    ports->draws = wd_random_bits(ctx);
    const uint32_t count = group_size(&fabric->links, ports->node);
    if (count == 0)
        return;
    const bool is_exact = fabric->topology.nodes[ports->node].role & ROLE_HOST || fabric->plan->discipline.depart ||
                          watch_has_node(fabric, ports->node);
    ports->slack = is_exact ? 0 : WD_NEVER;
    struct output *outputs = wd_array_extend(ctx, &ports->outputs, count, sizeof *outputs);
    for (uint32_t i = 0; i < count; i++) {
        const struct port *port = &fabric->ports[ports->first_port + i];
        outputs[i].ticks_per_byte = port->line.ticks_per_byte;
        outputs[i].can_lose =
            port->line.loss > 0 || failures_touch(fabric->failures, fabric->links.items[ports->first_port + i]);
        const wd_time slack = line_time(&port->line, fabric->format.full_size) - port->least_time;
        if (slack < ports->slack)
            ports->slack = slack;
    }
    const size_t lanes = (size_t)count * fabric->plan->lane_count;
    wd_array_extend(ctx, &ports->lanes, lanes, sizeof(struct lane));
    if (fabric->plan->discipline.arrive || fabric->plan->discipline.depart)
        wd_array_extend(ctx, &ports->discipline_states, lanes, DISCIPLINE_STATE_SIZE);
}

/* ---- The wire ---- */

/* Keeps the line busy for a frame, behind all that it has, and returns the frame's start. */
static wd_time occupy(wd_context *ctx, const struct egress *egress, uint32_t size, wd_time earliest) {
    struct output *output = egress->output;
    const struct span *span = &egress->fabric->queue.span;
    const wd_time start = later(earliest, output->busy_until);
    if (__builtin_add_overflow(start, time_on_wire(output, size), &output->busy_until))
        wd_fail(ctx, "time overflow: a packet would leave beyond 63 bits of ticks");
    output->sent_bytes += size;
    output->busy += span_overlap(span, start, output->busy_until);
    output->packets += span_holds(span, start);
    return start;
}

OUT_OF_LINE static bool loses(wd_context *ctx, const struct egress *egress, wd_time start) {
    const uint32_t port = egress->ports->first_port + egress->port;
    const double loss = egress->fabric->ports[port].line.loss;
    if (!(loss > 0 && draw_fraction(egress->ports) < loss) &&
        !failures_cut(egress->fabric, port, start, egress->output->busy_until))
        return false;
    edit_lane(ctx, egress, 0)->losses += is_measured(egress, start);
    return true;
}

/* The coupling's delay already has the time of the least frame. */
static void *message_ending_at(wd_context *ctx, const struct egress *egress, wd_time end, size_t size) {
    const wd_time delay = end - time_on_wire(egress->output, egress->fabric->format.least_size) - wd_now(ctx);
    assert(delay >= 0);
    return wd_reply_buffer(ctx, 0, egress->port, delay, size);
}

static void transmit(wd_context *ctx, const struct egress *egress, const struct frame *frame, wd_time earliest) {
    const wd_time start = occupy(ctx, egress, frame->size, earliest);
    const wd_time end = egress->output->busy_until;
    if (!(frame->flags & FRAME_URGENT))
        egress->output->data_until = end;
    if (egress->output->can_lose && loses(ctx, egress, start))
        return;
    const size_t size = frame_message_size(&egress->fabric->format, frame->hop_count);
    if (size == BARE_FRAME_SIZE)
        memcpy(message_ending_at(ctx, egress, end, BARE_FRAME_SIZE), frame, BARE_FRAME_SIZE);
    else
        memcpy(message_ending_at(ctx, egress, end, size), frame, size);
}

/* A pause waits only for the data frame that is on the wire. It is never lost, even on a failed link: a real one would
 * be repeated, or would run out. */
OUT_OF_LINE static void set_pausing(wd_context *ctx, const struct egress *ingress, uint32_t lane_number, bool pauses) {
    const struct fabric *fabric = ingress->fabric;
    struct lane *lane = edit_lane(ctx, ingress, lane_number);
    lane->is_pausing = pauses;
    if (pauses)
        ingress->ports->pausing_count++;
    else
        ingress->ports->pausing_count--;
    const struct frame frame = {.size = (uint16_t)fabric->format.least_size,
                                .kind = pauses ? FRAME_KIND_PAUSE : FRAME_KIND_RESUME,
                                .priority = fabric->plan->priority_of[lane_number] & (PRIORITIES - 1U)};
    const wd_time end = later(wd_now(ctx), ingress->output->data_until) + time_on_wire(ingress->output, frame.size);
    occupy(ctx, ingress, frame.size, wd_now(ctx));
    memcpy(message_ending_at(ctx, ingress, end, BARE_FRAME_SIZE), &frame, BARE_FRAME_SIZE);
}

/* Without PFC, urgent frames have twice the room of a lane, as in NDP's switches. */
static bool urgent_queue_is_full(const struct egress *egress, uint32_t size, wd_time now) {
    const struct fabric *fabric = egress->fabric;
    const wd_time backlog = egress->output->busy_until - later(now, egress->output->data_until);
    if (backlog <= 0 || fabric->plan->pfc != PFC_OFF)
        return false;
    const int64_t room = least_bytes(fabric->plan->rules[egress->ports->first_port + egress->port].room,
                                     (fabric->plan->most_frames + 1) * fabric->format.full_size);
    return (double)backlog > (double)(2 * room - size) * egress->output->ticks_per_byte;
}

static void forward_urgent(wd_context *ctx, const struct egress *egress, const struct frame *frame, wd_time now) {
    if (urgent_queue_is_full(egress, frame->size, now))
        edit_lane(ctx, egress, 0)->drops += is_measured(egress, now);
    else
        transmit(ctx, egress, frame, now);
}

static void forward_data(wd_context *ctx, const struct egress *egress, struct frame *frame, wd_time start) {
    const struct output *output = egress->output;
    if (frame->flags & FRAME_TELEMETRY && frame->hop_count < MOST_TELEMETRY_HOPS)
        frame->hops[frame->hop_count++] =
            (struct telemetry){(uint32_t)(start / TELEMETRY_TICKS), (uint32_t)output->sent_bytes,
                               (uint32_t)least_bytes(output->waiting_bytes, UINT32_MAX),
                               (float)(egress->fabric->rate_of_one_tick / output->ticks_per_byte)};
    transmit(ctx, egress, frame, start);
}

/* ---- The queue discipline ---- */

static void mark(const struct egress *egress, struct lane *lane, struct frame *frame, wd_time now) {
    if (!(frame->flags & FRAME_ECN_CAPABLE))
        return;
    frame->flags |= FRAME_MARKED;
    lane->marks += is_measured(egress, now);
}

/* A frame that has no payload to lose just goes on as an urgent one. */
OUT_OF_LINE static void trim(wd_context *ctx, const struct egress *egress, struct lane *lane, struct frame *frame,
                             wd_time now) {
    frame->flags |= FRAME_URGENT;
    if (!(frame->flags & FRAME_REPLY)) {
        frame->flags |= FRAME_TRIMMED;
        frame->size = (uint16_t)least_bytes(frame->size, egress->fabric->format.trimmed_size);
        lane->trims += is_measured(egress, now);
    }
    forward_urgent(ctx, egress, frame, now);
}

/* Asks a user's discipline, and does as it says. Returns whether the frame goes on as data. */
OUT_OF_LINE static bool consult(wd_context *ctx, const struct egress *egress, struct waiting_frame *waiting,
                                wd_time now, bool departs) {
    const struct port_plan *plan = egress->fabric->plan;
    struct frame *frame = &waiting->frame;
    const uint32_t number = plan->lane_of[frame->priority];
    struct lane *lane = edit_lane(ctx, egress, number);
    const bool must_wait = lane->frames.count > 0 || egress->output->busy_until > now;
    const struct queue_view view = {
        .ctx = ctx,
        .parameters = plan->discipline_parameters,
        .state = wd_array_edit(ctx, &egress->ports->discipline_states, lane_position(plan, egress->port, number)),
        .now = now,
        .waited = now - waiting->since,
        .rate = fabric_link(egress->fabric, egress->ports->first_port + egress->port)->rate,
        .frames = lane->frames.count,
        .bytes = lane->bytes,
        .is_full = !departs && must_wait && buffer_is_full(egress, lane, frame->size),
    };
    const enum verdict verdict = (departs ? plan->discipline.depart : plan->discipline.arrive)(&view, frame);
    if (verdict == VERDICT_MARK)
        mark(egress, lane, frame, now);
    else if (verdict == VERDICT_DROP)
        lane->drops += is_measured(egress, now);
    else if (verdict == VERDICT_TRIM)
        trim(ctx, egress, lane, frame, now);
    else if (verdict != VERDICT_PASS)
        wd_fail(ctx, "the queue discipline %s gave %d, which is no verdict", plan->discipline.about.name, (int)verdict);
    return verdict == VERDICT_PASS || verdict == VERDICT_MARK;
}

/* ---- Waiting ---- */

static size_t waiting_size(const struct port_plan *plan) {
    return offsetof(struct waiting_frame, frame) + plan->frame_bytes;
}

static void copy_waiting(const struct port_plan *plan, struct waiting_frame *to, const struct waiting_frame *from) {
    to->since = from->since;
    to->ingress = from->ingress;
    copy_frame(&to->frame, &from->frame, plan->frame_bytes);
}

static void list_port(wd_context *ctx, const struct egress *egress, wd_time now) {
    struct output *output = egress->output;
    if (output->is_listed || !(output->waiting & ~output->paused))
        return;
    output->is_listed = true;
    const wd_time due = later(now, output->busy_until);
    wd_heap_push(ctx, &egress->ports->due, due, &egress->port, sizeof egress->port);
    if (due < egress->ports->next_due)
        egress->ports->next_due = due;
}

/* Notes that a frame has come into a lane (1) or has left it (-1). */
static void count_waiting(const struct egress *egress, struct lane *lane, uint32_t size, int change) {
    struct ports *ports = egress->ports;
    const int64_t bytes = change * (int64_t)size;
    lane->bytes += bytes;
    egress->output->waiting_bytes += bytes;
    ports->held_bytes += bytes;
    if (size < egress->fabric->format.full_size)
        ports->short_count += (uint32_t)change;
}

static void note_wait(const struct egress *egress, struct lane *lane, const struct waiting_frame *waiting,
                      wd_time now) {
    lane->waited += (double)span_overlap(&egress->fabric->queue.span, waiting->since, now);
}

OUT_OF_LINE static void overflow(wd_context *ctx, const struct egress *egress, struct lane *lane,
                                 struct waiting_frame *arrival) {
    const struct port_plan *plan = egress->fabric->plan;
    const wd_time now = arrival->since;
    if (!plan->discipline.trims) {
        lane->drops += is_measured(egress, now);
        return;
    }
    /* Were it always the arrival, a flow whose frames come just after each departure would never be trimmed. */
    struct waiting_frame *last = NULL;
    if (lane->frames.count > 0 && draw_fraction(egress->ports) < 0.5)
        last = wd_fifo_edit(ctx, &lane->frames, lane->frames.count - 1);
    if (!last || last->frame.size < arrival->frame.size) {
        trim(ctx, egress, lane, &arrival->frame, now);
        return;
    }
    struct waiting_frame displaced;
    copy_waiting(plan, &displaced, last);
    copy_waiting(plan, last, arrival);
    count_waiting(egress, lane, displaced.frame.size, -1);
    count_waiting(egress, lane, arrival->frame.size, 1);
    note_wait(egress, lane, &displaced, now);
    trim(ctx, egress, lane, &displaced.frame, now);
}

/* Charges a frame to the lane by which it came, or discharges it, and pauses or resumes the neighbour there. */
static void account(wd_context *ctx, const struct egress *egress, const struct waiting_frame *waiting, uint32_t number,
                    bool arrives) {
    const struct fabric *fabric = egress->fabric;
    struct ports *ports = egress->ports;
    if (fabric->plan->pfc == PFC_OFF)
        return;
    const uint32_t port = waiting->ingress;
    struct lane *lane = wd_array_edit(ctx, &ports->lanes, lane_position(fabric->plan, port, number));
    const bool changes = arrives ? buffer_charge(fabric, ports, port, lane, waiting->frame.size) && !lane->is_pausing
                                 : buffer_discharge(fabric, ports, port, lane, waiting->frame.size);
    if (changes) {
        const struct egress ingress = open_egress(ctx, fabric, ports, port);
        set_pausing(ctx, &ingress, number, arrives);
    }
}

INLINES_ITS_CALLS OUT_OF_LINE static void enqueue(wd_context *ctx, const struct egress *egress, uint32_t number,
                                                  struct waiting_frame *arrival) {
    const struct port_plan *plan = egress->fabric->plan;
    struct ports *ports = egress->ports;
    struct lane *lane = edit_lane(ctx, egress, number);
    if (buffer_is_full(egress, lane, arrival->frame.size)) {
        overflow(ctx, egress, lane, arrival);
        return;
    }
    /* A state must hold no stray bytes. */
    const size_t used = frame_message_size(&egress->fabric->format, arrival->frame.hop_count);
    wd_require(ctx, used <= plan->frame_bytes);
    if (used < plan->frame_bytes)
        memset((char *)&arrival->frame + used, 0, plan->frame_bytes - used);
    wd_fifo_push(ctx, &lane->frames, arrival, waiting_size(plan));
    count_waiting(egress, lane, arrival->frame.size, 1);
    if (ports->held_bytes > ports->most_held_bytes)
        ports->most_held_bytes = ports->held_bytes;
    egress->output->waiting |= (uint8_t)(1U << number);
    list_port(ctx, egress, arrival->since);
    account(ctx, egress, arrival, number, true);
    if (egress->output->paused >> number & 1)
        deadlock_suspect(ctx, ports);
}

static uint32_t choose_lane(const struct port_plan *plan, const struct output *output) {
    const uint32_t ready = output->waiting & ~(uint32_t)output->paused;
    const uint32_t after_last = ready & ~1U << output->last_lane;
    return (uint32_t)__builtin_ctz(after_last != 0 && !plan->is_strict ? after_last : ready);
}

static bool ramp_marks(const struct egress *egress, int64_t queued) {
    const struct port_rule *rule = &egress->fabric->plan->rules[egress->ports->first_port + egress->port];
    return queued > rule->ecn_max || (queued > rule->ecn_min && draw_fraction(egress->ports) <
                                                                    rule->ecn_slope * (double)(queued - rule->ecn_min));
}

static void dequeue(wd_context *ctx, const struct egress *egress, wd_time start) {
    const struct port_plan *plan = egress->fabric->plan;
    const uint32_t number = choose_lane(plan, egress->output);
    struct lane *lane = edit_lane(ctx, egress, number);
    struct waiting_frame waiting;
    copy_waiting(plan, &waiting, wd_fifo_at(ctx, &lane->frames, 0));
    wd_fifo_pop(ctx, &lane->frames);
    egress->output->last_lane = (uint8_t)number;
    if (lane->frames.count == 0)
        egress->output->waiting &= (uint8_t) ~(1U << number);
    count_waiting(egress, lane, waiting.frame.size, -1);
    note_wait(egress, lane, &waiting, start);
    const uint16_t size = waiting.frame.size;
    if (!plan->discipline.depart || consult(ctx, egress, &waiting, start, true)) {
        if (waiting.frame.flags & FRAME_ECN_CAPABLE && ramp_marks(egress, lane->bytes))
            mark(egress, lane, &waiting.frame, start);
        forward_data(ctx, egress, &waiting.frame, start);
    }
    waiting.frame.size = size; /* as it was charged, before any trimming */
    account(ctx, egress, &waiting, number, false);
}

/* Starts all the frames whose turn has come by now, each at its own time. */
INLINES_ITS_CALLS OUT_OF_LINE static void catch_up(wd_context *ctx, struct ports *ports) {
    const struct fabric *fabric = fabric_of(ctx);
    do {
        const wd_time due = ports->next_due;
        const struct egress egress = open_egress(ctx, fabric, ports, *(const uint32_t *)wd_heap_top(ctx, &ports->due));
        wd_heap_pop(ctx, &ports->due);
        ports->next_due = ports->due.count > 0 ? wd_heap_top_priority(ctx, &ports->due) : WD_NEVER;
        egress.output->is_listed = false;
        /* Since it was listed, urgent frames may have gone ahead, or a pause may have come. */
        if (egress.output->busy_until <= due && egress.output->waiting & ~egress.output->paused)
            dequeue(ctx, &egress, due);
        list_port(ctx, &egress, due);
    } while (ports->next_due <= wd_now(ctx));
}

void ports_advance(wd_context *ctx, struct ports *ports) {
    if (ports->next_due <= wd_now(ctx))
        catch_up(ctx, ports);
    if (ports->next_check <= wd_now(ctx))
        deadlock_check(ctx, ports);
}

/* ---- Arrivals ---- */

static wd_time ports_backlog(wd_context *ctx, const void *owner, uint32_t port) {
    const struct output *output = output_at(ctx, owner, port);
    const wd_time on_wire = later(output->busy_until - wd_now(ctx), 0);
    const double time = (double)on_wire + (double)output->waiting_bytes * output->ticks_per_byte;
    /* Nobody knows when a paused port will send again, so any other is better. */
    return output->paused || time >= 0x1p61 ? ((wd_time)1 << 61) + output->waiting_bytes : (wd_time)time;
}

static uint32_t next_port(wd_context *ctx, const struct fabric *fabric, struct ports *ports, struct frame *frame) {
    if (!fabric->tables)
        return route_by_path(fabric, ports->first_port, &frame->route);
    const struct traveller traveller = {ports->node,        ports->first_port, frame->flow, frame->flags & FRAME_REPLY,
                                        &frame->route,      &frame->turn,      ports,       ports_backlog,
                                        &ports->path_states};
    return route_by_tables(ctx, fabric, fabric->path_choice, &traveller);
}

static void forward(wd_context *ctx, const struct fabric *fabric, struct ports *ports, struct waiting_frame *arrival) {
    struct frame *frame = &arrival->frame;
    const wd_time now = arrival->since;
    const uint32_t port = next_port(ctx, fabric, ports, frame);
    if (port == NO_PORT) {
        ports->unroutable += span_holds(&fabric->queue.span, now);
        return;
    }
    const struct egress egress = open_egress(ctx, fabric, ports, port);
    if (frame->flags & FRAME_URGENT) {
        forward_urgent(ctx, &egress, frame, now);
        return;
    }
    const struct port_plan *plan = fabric->plan;
    if (plan->discipline.arrive && !consult(ctx, &egress, arrival, now, false))
        return;
    const uint32_t lane = plan->lane_of[frame->priority];
    if (egress.output->busy_until > now || egress.output->paused >> lane & 1) {
        enqueue(ctx, &egress, lane, arrival);
        return;
    }
    assert(!(egress.output->waiting & ~egress.output->paused) && "the node has caught up");
    egress.output->last_lane = (uint8_t)lane;
    if (!plan->discipline.depart || consult(ctx, &egress, arrival, now, true))
        forward_data(ctx, &egress, frame, now);
}

OUT_OF_LINE static enum arrival take_from_neighbour(wd_context *ctx, struct ports *ports, const wd_message *input,
                                                    const struct frame *frame) {
    if (frame->kind == FRAME_KIND_PROBE) {
        deadlock_take_probe(ctx, ports, input);
        return ARRIVAL_HANDLED;
    }
    const struct fabric *fabric = fabric_of(ctx);
    const wd_time now = wd_now(ctx);
    const struct egress egress = open_egress(ctx, fabric, ports, input->index);
    const uint32_t number = fabric->plan->lane_of[frame->priority];
    struct lane *lane = edit_lane(ctx, &egress, number);
    const bool pauses = frame->kind == FRAME_KIND_PAUSE;
    assert(pauses != (egress.output->paused >> number & 1) && "pauses and resumes alternate");
    ports->arrivals++;
    egress.output->paused ^= (uint8_t)(1U << number);
    hpcc_write_pause(ctx, fabric, ports->node, ports->first_port + input->index, pauses);
    if (pauses) {
        ports->paused_count++;
        lane->paused_since = now;
        lane->pauses += is_measured(&egress, now);
    } else {
        ports->paused_count--;
        lane->paused_time += now - lane->paused_since;
        lane->measured_paused_time += span_overlap(&fabric->queue.span, lane->paused_since, now);
        list_port(ctx, &egress, now);
        if (ports->next_due <= now)
            catch_up(ctx, ports);
    }
    deadlock_suspect(ctx, ports);
    return pauses ? ARRIVAL_HANDLED : ARRIVAL_RESUMED;
}

INLINES_ITS_CALLS enum arrival ports_receive(wd_context *ctx, struct ports *ports, const wd_message *input,
                                             struct frame *frame) {
    const struct fabric *fabric = fabric_of(ctx);
    const wd_time now = wd_now(ctx);
    if (ports->next_due <= now)
        catch_up(ctx, ports);
    struct waiting_frame arrival;
    wd_require(ctx, input->size >= BARE_FRAME_SIZE);
    memcpy(&arrival.frame, input->data, BARE_FRAME_SIZE);
    if (arrival.frame.kind >= FRAME_KIND_PAUSE)
        return take_from_neighbour(ctx, ports, input, &arrival.frame);
    wd_require(ctx, input->size <= sizeof *frame);
    ports->arrivals++;
    if (frame && route_ends_at(fabric, arrival.frame.route, ports->node)) {
        copy_frame(frame, input->data, input->size);
        return ARRIVAL_ENDS_HERE;
    }
    if (input->size > BARE_FRAME_SIZE)
        memcpy(&arrival.frame, input->data, input->size);
    arrival.since = now;
    arrival.ingress = input->index;
    forward(ctx, fabric, ports, &arrival);
    return ARRIVAL_HANDLED;
}

/* ---- A host's own frames ---- */

uint32_t ports_route(wd_context *ctx, struct ports *ports, struct frame *frame) {
    const struct fabric *fabric = fabric_of(ctx);
    frame->route = route_start(fabric, frame->flow, frame->flags & FRAME_REPLY);
    if (ports->outputs.count > 1)
        return next_port(ctx, fabric, ports, frame);
    frame->route += fabric->keeps_paths;
    return 0;
}

wd_time ports_free_at(wd_context *ctx, const struct ports *ports, uint32_t port) {
    return output_at(ctx, ports, port)->busy_until;
}

bool ports_is_paused(wd_context *ctx, const struct ports *ports, uint32_t port, uint32_t priority) {
    return ports->paused_count > 0 &&
           output_at(ctx, ports, port)->paused >> fabric_of(ctx)->plan->lane_of[priority] & 1;
}

INLINES_ITS_CALLS wd_time ports_send(wd_context *ctx, struct ports *ports, uint32_t port, const struct frame *frame,
                                     wd_time start) {
    const struct egress egress = open_egress(ctx, fabric_of(ctx), ports, port);
    transmit(ctx, &egress, frame, start);
    return egress.output->busy_until;
}
