/* What becomes of an arrival. A frame that finds its port idle is sent on at once, and so is an urgent one, as nothing
 * can pass it. Only data at a busy or paused port waits in a lane. */
#include "network/hpcc/output.h"
#include "network/ports/watch.h"
#include "network/ports/wire.h"
#include "network/routes/failures.h"

void ports_init(wd_context *ctx, struct ports *ports) {
    const struct node_array *array = wd_parameters(ctx);
    const struct fabric *fabric = array->fabric;
    const struct port_plan *plan = fabric->plan;
    ports->node = array->nodes[wd_index(ctx)];
    ports->first_port = fabric->links.first[ports->node];
    ports->lag = plan->lags[ports->node];
    ports->has_outbox = !(fabric->topology.nodes[ports->node].role & ROLE_HOST);
    ports->is_eager = !ports->has_outbox || plan->has_own_discipline || !routes_are_oblivious(fabric);
    /* Others' functions may ask for wd_now, and a series must be up to date. */
    ports->may_collect = plan->is_large && ports->lag > 0 && !plan->has_own_discipline && routes_are_built_in(fabric) &&
                         !watch_has_node(fabric, ports->node);
    ports->inbox_since = ports->emit_by = ports->next_due = ports->next_check = WD_NEVER;
    ports->first_soon = NO_PORT;
    ports->random_key = wd_random_bits(ctx);
    const uint32_t count = group_size(&fabric->links, ports->node);
    if (count == 0)
        return;
    struct output *outputs = wd_array_extend(ctx, &ports->outputs, count, sizeof *outputs);
    for (uint32_t i = 0; i < count; i++) {
        const struct port *port = &fabric->ports[ports->first_port + i];
        outputs[i].ticks_per_byte = port->line.ticks_per_byte;
        outputs[i].can_lose =
            port->line.loss > 0 || failures_touch(fabric->failures, fabric->links.items[ports->first_port + i]);
    }
    const size_t lanes = (size_t)count * plan->lane_count;
    wd_array_extend(ctx, &ports->lanes, lanes, sizeof(struct lane));
    wd_array_extend(ctx, &ports->histories, lanes, sizeof(struct lane_history));
    if (plan->has_own_discipline)
        wd_array_extend(ctx, &ports->discipline_states, lanes, DISCIPLINE_STATE_SIZE);
}

static void catch_up(wd_context *ctx, struct ports *ports, wd_time now) {
    if (ports->next_due <= now)
        queues_catch_up(ctx, ports, now);
}

/* The order of simultaneous departures depends on when the node catches up. That must not depend on when it fires, or
 * watching a port would change the results. */
void ports_advance(wd_context *ctx, struct ports *ports) {
    const wd_time now = wd_now(ctx);
    ports_empty_inbox(ctx, ports);
    if (ports_deadline(ports) > now)
        return;
    catch_up(ctx, ports, now);
    if (ports->next_check <= now)
        deadlock_check(ctx, ports);
}

static wd_time ports_backlog(wd_context *ctx, const void *owner, uint32_t port, wd_time now) {
    const struct output *output = output_at(ctx, owner, port);
    const wd_time on_wire = later(output->busy_until - now, 0);
    const double time = (double)on_wire + (double)output->waiting_bytes * output->ticks_per_byte;
    /* Nobody knows when a paused port will send again, so any other is better. */
    return output->paused || time >= 0x1p61 ? ((wd_time)1 << 61) + output->waiting_bytes : (wd_time)time;
}

static struct heading next_heading(wd_context *ctx, const struct fabric *fabric, struct ports *ports,
                                   const struct frame *frame, uint32_t route, wd_time now) {
    if (!fabric->tables)
        return route_by_path(fabric, ports->first_port, route, frame->turn);
    const struct traveller traveller = {.node = ports->node,
                                        .first_port = ports->first_port,
                                        .flow = frame->flow,
                                        .is_reply = frame->flags & FRAME_REPLY,
                                        .route = route,
                                        .turn = frame->turn,
                                        .now = now,
                                        .owner = ports,
                                        .backlog = ports_backlog,
                                        .path_states = &ports->path_states};
    return route_by_tables(ctx, fabric, &traveller);
}

static void set_heading(struct frame *frame, struct heading heading) {
    frame->route = heading.route;
    frame->turn = heading.turn;
}

static void fill_in(struct waiting_frame *waiting, const struct frame_format *format, const struct frame *frame,
                    uint32_t ingress, wd_time now) {
    waiting->since = now;
    waiting->ingress = ingress;
    waiting->unused = 0;
    copy_frame(&waiting->frame, frame, frame_message_size(format, frame->hop_count));
}

static void forward(wd_context *ctx, const struct fabric *fabric, struct ports *ports, const struct frame *frame,
                    uint32_t ingress, wd_time now) {
    /* A node that is pausing has often nothing due, so the two conditions make one branch. */
    if (((uint32_t)ports->is_eager | ports->pausing_count) & -(uint32_t)(ports->next_due <= now))
        queues_catch_up(ctx, ports, now);
    const struct heading heading = next_heading(ctx, fabric, ports, frame, frame->route, now);
    if (heading.port == NO_PORT) {
        ports->unroutable += span_holds(&fabric->queue.span, now);
        return;
    }
    const struct egress egress = open_egress(ctx, fabric, ports, heading.port, now);
    struct output *output = egress.output;
    /* The calls that are not inlined get a copy of the egress, which leaves this one in registers. */
    if (output_may_drain(fabric->plan, output, now))
        queues_drain(ctx, (const struct egress[]){egress});
    /* As in output_may_drain, the conditions make one branch. */
    const uint32_t lane = fabric->plan->lane_of[frame->priority];
    const uint32_t is_data = !(frame->flags & FRAME_URGENT);
    const uint32_t is_held = (uint32_t)(output->busy_until > now) | (uint32_t)output->paused >> lane;
    if (is_data & (is_held | fabric->plan->has_own_discipline)) {
        struct waiting_frame arrival;
        fill_in(&arrival, &fabric->format, frame, ingress, now);
        set_heading(&arrival.frame, heading);
        queues_admit(ctx, (const struct egress[]){egress}, &arrival);
        return;
    }
    output->last_lane = is_data ? (uint8_t)lane : output->last_lane;
    if (wire_drops_urgent(ctx, &egress, frame->size, now)) /* never so at an idle port */
        return;
    struct frame *sent = wire_send(ctx, &egress, frame, now, true);
    if (sent)
        set_heading(sent, heading);
}

/* ---- The inbox ---- */

/* Like the outbox, it never shrinks. */
OUT_OF_LINE static void grow_inbox(wd_context *ctx, struct ports *ports) {
    wd_array_extend(ctx, &ports->inbox, 1, waiting_size(fabric_of(ctx)->plan));
}

static void collect(wd_context *ctx, const struct fabric *fabric, struct ports *ports, const wd_message *input) {
    if (ports->inbox_used == ports->inbox.count)
        grow_inbox(ctx, ports);
    fill_in(wd_array_edit(ctx, &ports->inbox, ports->inbox_used++), &fabric->format, input->data, input->index,
            wd_now(ctx));
    ports->inbox_since = ports_acted_until(ports, wd_now(ctx));
}

/* GCC drops the call of a function that only prefetches, unless it is inlined. */
__attribute__((always_inline)) static inline void prefetch_items(wd_context *ctx, const wd_array *array, size_t count,
                                                                 size_t size) {
    enum { CACHE_LINE = 64 };
    const char *items = wd_array_span(ctx, array, 0, count);
    for (size_t offset = 0; offset < count * size; offset += CACHE_LINE)
        __builtin_prefetch(items + offset);
}

INLINES_ITS_CALLS OUT_OF_LINE void ports_empty_inbox(wd_context *ctx, struct ports *ports) {
    if (ports->inbox_used == 0)
        return;
    const struct fabric *fabric = fabric_of(ctx);
    const size_t size = waiting_size(fabric->plan);
    if (ports->inbox_used >= ports->lanes.count / 2) {
        prefetch_items(ctx, &ports->outputs, ports->outputs.count, sizeof(struct output));
        prefetch_items(ctx, &ports->lanes, ports->lanes.count, sizeof(struct lane));
        const struct lane *lanes = wd_array_span(ctx, &ports->lanes, 0, ports->lanes.count);
        for (uint32_t i = 0; i < ports->lanes.count; i++)
            if (lanes[i].frames.count > 0)
                __builtin_prefetch(wd_fifo_at(ctx, &lanes[i].frames, 0));
    }
    prefetch_items(ctx, &ports->inbox, ports->inbox_used, size);
    const char *items = wd_array_span(ctx, &ports->inbox, 0, ports->inbox_used);
    for (uint32_t i = 0; i < ports->inbox_used; i++) {
        const struct waiting_frame *arrival = (const struct waiting_frame *)(items + i * size);
        forward(ctx, fabric, ports, &arrival->frame, arrival->ingress, arrival->since);
    }
    ports->inbox_used = 0;
    ports->inbox_since = WD_NEVER;
}

/* ---- Inputs ---- */

OUT_OF_LINE static enum arrival take_from_neighbour(wd_context *ctx, struct ports *ports, const wd_message *input) {
    const struct frame *frame = input->data;
    const wd_time now = wd_now(ctx);
    ports_empty_inbox(ctx, ports);
    catch_up(ctx, ports, now);
    if (frame->kind == FRAME_KIND_PROBE) {
        deadlock_take_probe(ctx, ports, input);
        return ARRIVAL_HANDLED;
    }
    const struct fabric *fabric = fabric_of(ctx);
    const struct egress egress = open_egress(ctx, fabric, ports, input->index, now);
    const uint32_t number = fabric->plan->lane_of[frame->priority];
    struct lane_history *lane = edit_history(ctx, &egress, number);
    const bool pauses = frame->kind == FRAME_KIND_PAUSE;
    /* Pauses and resumes alternate, but speculative ones may not. */
    wd_require(ctx, pauses != (egress.output->paused >> number & 1));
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
        queues_resume(ctx, &egress);
    }
    deadlock_suspect(ctx, ports, now);
    return pauses ? ARRIVAL_HANDLED : ARRIVAL_RESUMED;
}

INLINES_ITS_CALLS enum arrival ports_receive(wd_context *ctx, struct ports *ports, const wd_message *input,
                                             struct frame *frame) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct frame *arrival = input->data;
    wd_require(ctx, input->size >= BARE_FRAME_SIZE);
    if (arrival->kind >= FRAME_KIND_PAUSE)
        return take_from_neighbour(ctx, ports, input);
    wd_require(ctx, input->size == frame_message_size(&fabric->format, arrival->hop_count) &&
                        input->size <= fabric->plan->frame_bytes);
    ports->arrivals++;
    if (!frame && ports->collects) {
        collect(ctx, fabric, ports, input);
    } else if (frame && route_ends_at(fabric, arrival->route, ports->node)) {
        catch_up(ctx, ports, wd_now(ctx)); /* before the host sends anything of its own */
        copy_frame(frame, arrival, input->size);
        return ARRIVAL_ENDS_HERE;
    } else {
        forward(ctx, fabric, ports, arrival, input->index, wd_now(ctx));
    }
    return ARRIVAL_HANDLED;
}

/* ---- A host's own frames ---- */

uint32_t ports_route(wd_context *ctx, struct ports *ports, struct frame *frame) {
    const struct fabric *fabric = fabric_of(ctx);
    const uint32_t route = route_start(fabric, frame->flow, frame->flags & FRAME_REPLY);
    if (ports->outputs.count == 1) {
        frame->route = route + fabric->keeps_paths;
        return 0;
    }
    const struct heading heading = next_heading(ctx, fabric, ports, frame, route, wd_now(ctx));
    set_heading(frame, heading);
    return heading.port;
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
    const struct egress egress = open_egress(ctx, fabric_of(ctx), ports, port, wd_now(ctx));
    wire_send(ctx, &egress, frame, start, false);
    return egress.output->busy_until;
}
