/* What becomes of an arrival. A frame that finds its port idle is sent on at once, and so is an urgent one, as nothing
 * can pass it. Only data at a busy or paused port waits in a lane. */
#include "network/hpcc/output.h"
#include "network/ports/wire.h"
#include "network/routes/failures.h"

void ports_init(wd_context *ctx, struct ports *ports) {
    const struct node_array *array = wd_parameters(ctx);
    const struct fabric *fabric = array->fabric;
    const struct port_plan *plan = fabric->plan;
    ports->node = array->nodes[wd_index(ctx)];
    ports->first_port = fabric->links.first[ports->node];
    ports->lag = plan->lags[ports->node];
    ports->is_eager = fabric->topology.nodes[ports->node].role & ROLE_HOST || plan->has_own_discipline ||
                      !routes_are_oblivious(fabric);
    ports->emit_by = ports->next_due = ports->next_check = WD_NEVER;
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

OUT_OF_LINE INLINES_ITS_CALLS static struct heading heading_by_tables(wd_context *ctx, const struct fabric *fabric,
                                                                      struct ports *ports, const struct frame *frame,
                                                                      uint32_t route) {
    const struct traveller traveller = {.node = ports->node,
                                        .first_port = ports->first_port,
                                        .flow = frame->flow,
                                        .is_reply = frame->flags & FRAME_REPLY,
                                        .route = route,
                                        .turn = frame->turn,
                                        .now = wd_now(ctx),
                                        .owner = ports,
                                        .backlog = ports_backlog,
                                        .path_states = &ports->path_states};
    return route_by_tables(ctx, fabric, &traveller);
}

static struct heading next_heading(wd_context *ctx, const struct fabric *fabric, struct ports *ports,
                                   const struct frame *frame, uint32_t route) {
    return fabric->tables ? heading_by_tables(ctx, fabric, ports, frame, route)
                          : route_by_path(fabric, ports->first_port, route, frame->turn);
}

static void set_heading(struct frame *frame, struct heading heading) {
    frame->route = heading.route;
    frame->turn = heading.turn;
}

OUT_OF_LINE INLINES_ITS_CALLS static void admit(wd_context *ctx, struct egress egress, const struct frame *frame,
                                                uint32_t ingress, struct heading heading) {
    struct waiting_frame arrival;
    arrival.since = egress.now;
    arrival.ingress = ingress;
    arrival.unused = 0;
    copy_frame(&arrival.frame, frame, frame_message_size(&egress.fabric->format, frame->hop_count));
    set_heading(&arrival.frame, heading);
    queues_admit(ctx, &egress, &arrival);
}

static void forward(wd_context *ctx, const struct fabric *fabric, struct ports *ports, const struct frame *frame,
                    uint32_t ingress, wd_time now) {
    /* A node that is pausing has often nothing due, so the two conditions make one branch. */
    if (((uint32_t)ports->is_eager | ports->pausing_count) & -(uint32_t)(ports->next_due <= now))
        queues_catch_up(ctx, ports, now);
    const struct heading heading = next_heading(ctx, fabric, ports, frame, frame->route);
    if (heading.port == NO_PORT) {
        ports->unroutable += span_holds(&fabric->queue.span, now);
        return;
    }
    const struct egress egress = open_egress(ctx, fabric, ports, heading.port, now);
    struct output *output = egress.output;
    /* The calls that are not inlined get a copy of the egress, which leaves this one in registers. */
    if (RARELY(output_may_drain(fabric->plan, output, now)))
        queues_drain(ctx, (const struct egress[]){egress});
    /* As in output_may_drain, the conditions make one branch. */
    const uint32_t lane = fabric->plan->lane_of[frame->priority];
    const uint32_t is_data = !(frame->flags & FRAME_URGENT);
    const uint32_t is_held = (uint32_t)(output->busy_until > now) | (uint32_t)output->paused >> lane;
    if (RARELY(is_data & (is_held | fabric->plan->has_own_discipline))) {
        admit(ctx, egress, frame, ingress, heading);
        return;
    }
    output->last_lane = is_data ? (uint8_t)lane : output->last_lane;
    if (wire_drops_urgent(ctx, &egress, frame->size, now)) /* never so at an idle port */
        return;
    struct frame *sent = wire_send(ctx, &egress, frame, now, true);
    if (sent)
        set_heading(sent, heading);
}

/* ---- Inputs ---- */

OUT_OF_LINE static enum arrival take_from_neighbour(wd_context *ctx, struct ports *ports, const wd_message *input) {
    const struct frame *frame = input->data;
    const wd_time now = wd_now(ctx);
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

static bool is_from_neighbour(wd_context *ctx, const struct fabric *fabric, const wd_message *input) {
    const struct frame *frame = input->data;
    wd_require(ctx, input->size >= BARE_FRAME_SIZE);
    if (frame->kind >= FRAME_KIND_PAUSE)
        return true;
    if (USUALLY(frame->hop_count <= fabric->format.usual_hops))
        wd_require(ctx, input->size == fabric->format.usual_message_size);
    else
        wd_require(ctx, input->size == frame_message_size(&fabric->format, frame->hop_count) &&
                            input->size <= fabric->plan->frame_bytes);
    return false;
}

INLINES_ITS_CALLS OUT_OF_LINE void ports_pass_on(wd_context *ctx, void *state, const wd_message *input) {
    const struct fabric *fabric = fabric_of(ctx);
    struct ports *ports = state;
    if (is_from_neighbour(ctx, fabric, input)) {
        take_from_neighbour(ctx, ports, input);
        return;
    }
    ports->arrivals++;
    forward(ctx, fabric, ports, input->data, input->index, wd_now(ctx));
}

enum arrival ports_receive(wd_context *ctx, struct ports *ports, const wd_message *input) {
    const struct fabric *fabric = fabric_of(ctx);
    if (is_from_neighbour(ctx, fabric, input))
        return take_from_neighbour(ctx, ports, input);
    if (RARELY(!route_ends_at(fabric, ((const struct frame *)input->data)->route, ports->node))) {
        ports_pass_on(ctx, ports, input);
        return ARRIVAL_HANDLED;
    }
    ports->arrivals++;
    catch_up(ctx, ports, wd_now(ctx)); /* before the host sends anything of its own */
    return ARRIVAL_ENDS_HERE;
}

/* ---- A host's own frames ---- */

uint32_t ports_route(wd_context *ctx, struct ports *ports, struct frame *frame) {
    const struct fabric *fabric = fabric_of(ctx);
    const uint32_t route = route_start(fabric, frame->flow, frame->flags & FRAME_REPLY);
    if (ports->outputs.count == 1) {
        frame->route = route + fabric->keeps_paths;
        return 0;
    }
    const struct heading heading = next_heading(ctx, fabric, ports, frame, route);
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
