/* The atomic. A frame's first bits need not be at the far end until it has been sent whole, so the host may work out a
 * departure up to a frame's time after it. It does that before it acts on any input, and wakes only if none has come by
 * then. In a steady flow, an acknowledgement comes for every packet, and the host fires only to empty its outbox. */
#include "network/rdma/nic.h"

#include "network/flow_report.h"
#include "network/signals.h"

static struct nic_work begin_work(wd_context *ctx, void *state) {
    const struct fabric *fabric = fabric_of(ctx);
    return (struct nic_work){ctx, state, fabric, fabric->rdma};
}

static wd_time pull_due(const struct outlet *outlet) {
    return outlet->pulls.count > 0 ? outlet->next_pull : WD_NEVER;
}

/* Sets the host's `departure` and `wake`, and returns the port of that departure. */
static uint32_t survey_outlets(const struct nic_work *work) {
    struct nic *nic = work->nic;
    uint32_t first = 0;
    nic->departure = nic->outlet.departure;
    nic->wake = earlier_of(nic->outlet.wake, pull_due(&nic->outlet));
    for (uint32_t port = 1; port <= nic->more_outlets.count; port++) {
        const struct outlet *outlet = outlet_to_read(work, port);
        nic->wake = earlier_of(nic->wake, earlier_of(outlet->wake, pull_due(outlet)));
        if (outlet->departure < nic->departure) {
            nic->departure = outlet->departure;
            first = port;
        }
    }
    return first;
}

INLINES_ITS_CALLS __attribute__((noinline)) static void depart(const struct nic_work *work, uint32_t port) {
    outlet_depart(work, port);
}

static void send_all_before(const struct nic_work *work, wd_time end) {
    for (uint32_t port = survey_outlets(work); work->nic->departure < end; port = survey_outlets(work))
        depart(work, port);
}

static void catch_up(const struct nic_work *work) {
    if (work->nic->departure < wd_now(work->ctx))
        send_all_before(work, wd_now(work->ctx));
}

static void end_work(const struct nic_work *work) {
    send_all_before(work, wd_now(work->ctx) + 1);
}

static size_t with_control(size_t size, size_t control_size) {
    return size + (control_size + 7) / 8 * 8;
}

static size_t sender_size(const struct rdma_plan *plan) {
    return with_control(sizeof(struct rdma_sender), plan->control->state_size);
}

static size_t receiver_size(const struct rdma_plan *plan) {
    return with_control(sizeof(struct rdma_receiver), plan->control->receiver_state_size);
}

static void nic_init(wd_context *ctx, void *state) {
    const struct nic_work work = begin_work(ctx, state);
    const struct fabric *fabric = work.fabric;
    struct nic *nic = state;
    ports_init(ctx, &nic->ports);
    const uint32_t node = nic->ports.node;
    const uint32_t ports = group_size(&fabric->links, node);
    if (ports > 1)
        wd_array_extend(ctx, &nic->more_outlets, ports - 1, sizeof(struct outlet));
    for (uint32_t port = 0; port <= nic->more_outlets.count; port++)
        outlet_init(&work, port);
    flow_table_init(&nic->receivers, nic->records, receiver_size(work.plan));
    flow_table_init(&nic->senders, nic->records + receiver_size(work.plan), sender_size(work.plan));
    if (group_size(&fabric->outgoing, node) > 0)
        wd_array_extend(ctx, &nic->outcomes, group_size(&fabric->outgoing, node), sizeof(struct outcome));
    if (group_size(&fabric->incoming, node) > 0)
        wd_array_extend(ctx, &nic->completed, (group_size(&fabric->incoming, node) + 7) / 8, 1);
    nic->departure = nic->wake = nic->next_alarm = WD_NEVER;
    nic->next_flow = fabric->outgoing.first[node];
    nic->next_start = next_timed_start(fabric, node, &nic->next_flow);
    progress_init(ctx, &nic->progress, &fabric->flows, node);
}

static wd_time nic_time_advance(wd_context *ctx, const void *state) {
    const struct nic *nic = state;
    const wd_time next = earlier_of(earlier_of(earlier_of(nic->wake, nic->next_start), nic->next_alarm),
                                    earlier_of(ports_next_firing(&nic->ports), progress_due(ctx, &nic->progress)));
    return next == WD_NEVER ? WD_NEVER : later_of(next - wd_now(ctx), 0);
}

__attribute__((noinline)) static void start_flows(const struct nic_work *work) {
    struct nic *nic = work->nic;
    while (nic->next_start == wd_now(work->ctx)) {
        rdma_sender_open(work, work->fabric->outgoing.items[nic->next_flow++]);
        nic->next_start = next_timed_start(work->fabric, nic->ports.node, &nic->next_flow);
    }
    for (uint32_t flow = 0; next_signalled_flow(work->ctx, &nic->progress, work->fabric, &flow);)
        rdma_sender_open(work, flow);
}

void nic_set_alarm(const struct nic_work *work, const struct rdma_sender *sender, enum alarm_kind kind, wd_time time) {
    const struct alarm alarm = {sender->pace.number, kind};
    wd_heap_push(work->ctx, &work->nic->alarms, time, &alarm, sizeof alarm);
    work->nic->next_alarm = earlier_of(work->nic->next_alarm, time);
}

__attribute__((noinline)) static void ring_alarm(const struct nic_work *work) {
    struct nic *nic = work->nic;
    const struct alarm alarm = *(const struct alarm *)wd_heap_top(work->ctx, &nic->alarms);
    wd_heap_pop(work->ctx, &nic->alarms);
    nic->next_alarm = nic->alarms.count > 0 ? wd_heap_top_priority(work->ctx, &nic->alarms) : WD_NEVER;
    struct rdma_sender *sender = sender_of(work, alarm.flow);
    if (sender && alarm.kind == ALARM_TIMEOUT)
        timeouts_check(work, sender);
    else if (sender)
        control_ring(work, sender);
}

INLINES_ITS_CALLS static void nic_internal(wd_context *ctx, void *state) {
    const struct nic_work work = begin_work(ctx, state);
    struct nic *nic = state;
    const wd_time now = wd_now(ctx);
    ports_forget_emitted(&nic->ports);
    catch_up(&work);
    if (ports_deadline(&nic->ports) <= now)
        ports_advance(ctx, &nic->ports);
    for (uint32_t port = 0; port <= nic->more_outlets.count; port++)
        while (pull_due(outlet_to_read(&work, port)) <= now)
            rdma_receiver_pull(&work, port);
    while (nic->next_alarm <= now)
        ring_alarm(&work);
    if (nic->next_start == now || progress_due(ctx, &nic->progress) <= now)
        start_flows(&work);
    end_work(&work);
}

/* Each is compiled apart, or the compiler would take all for rare, and run out of registers. */
INLINES_ITS_CALLS __attribute__((noinline)) static void take_reply(const struct nic_work *work,
                                                                   const struct frame *reply) {
    rdma_sender_take_reply(work, reply);
}

INLINES_ITS_CALLS __attribute__((noinline)) static void take_data(const struct nic_work *work,
                                                                  const wd_message *input) {
    struct frame frame;
    copy_frame(&frame, input->data, input->size);
    rdma_receiver_take_data(work, input->index, &frame);
}

__attribute__((noinline)) static void resume(const struct nic_work *work, uint32_t port) {
    outlet_resume(work, port);
}

INLINES_ITS_CALLS static void nic_external(wd_context *ctx, void *state, const wd_message *input) {
    const struct nic_work work = begin_work(ctx, state);
    if (input->port == SIGNAL_PORT) {
        take_signal(ctx, &work.nic->progress, input);
        return;
    }
    catch_up(&work);
    const struct frame *frame = input->data;
    const enum arrival arrival = ports_receive(ctx, &work.nic->ports, input);
    if (arrival == ARRIVAL_RESUMED)
        resume(&work, input->index);
    else if (arrival == ARRIVAL_ENDS_HERE && frame->flags & FRAME_REPLY)
        take_reply(&work, frame);
    else if (arrival == ARRIVAL_ENDS_HERE)
        take_data(&work, input);
    end_work(&work);
}

static void nic_print(wd_context *ctx, const void *state) {
    enum { MOST_SHOWN = 4 };
    const struct nic *nic = state;
    struct node_name name;
    wd_print(ctx, "node %s", topology_name(&fabric_of(ctx)->topology, nic->ports.node, &name));
    for (uint32_t i = 0; i < flow_table_count(&nic->senders) && i < MOST_SHOWN; i++) {
        const struct rdma_sender *sender =
            flow_table_find(ctx, &nic->senders, flow_table_flow_at(ctx, &nic->senders, i));
        wd_print(ctx, " flow %u sent %u rate %.4g", sender->pace.number, sender->pace.sent, sender->pace.rate);
    }
}

static void nic_print_output(wd_context *ctx, const wd_message *output) {
    if (output->port == SIGNAL_PORT)
        print_signal(ctx, output);
    else
        frame_print(ctx, output);
}

static const wd_atomic nic_type = {
    .name = "Nic",
    .inputs = WD_NAMES("in[]", SIGNAL_INPUT),
    .outputs = WD_NAMES("out[]", SIGNAL_OUTPUTS),
    .init = nic_init,
    .time_advance = nic_time_advance,
    .output = ports_emit,
    .internal = nic_internal,
    .external = nic_external,
    .print_state = nic_print,
    .print_output = nic_print_output,
    .report = nic_report,
    .observables = host_observables,
    .observe = nic_observe,
    .series = WD_SERIES(&nic_flow_series, &ports_series),
    .load = node_load,
    .tables = WD_TABLES(&flows_table, PORTS_TABLES),
};

const wd_atomic *nic_type_new(wd_builder *builder, const struct fabric *fabric) {
    const struct rdma_plan *plan = fabric->rdma;
    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    *type = nic_type;
    type->replies = fabric->flows.schedule.wire_count > 0; /* for signals to other hosts */
    type->state_size = sizeof(struct nic) + receiver_size(plan) + sender_size(plan);
    return type;
}
