#include "network/parts.h"

#include "network/lone_sender.h"
#include "network/migrations.h"
#include "network/settings.h"
#include "network/tcp/receiver.h"

#include <math.h>

#define FLOW_SETTING                                                                                                   \
    { SETTING(flow, WD_INTEGER), "0", "the number that its packets carry", .max = INT32_MAX }

static const struct settings *settings_of(const wd_context *ctx) {
    return wd_parameters(ctx);
}

static double ticks_per_byte(wd_context *ctx) {
    return 8 * (double)wd_to_ticks(ctx, 1) / settings_of(ctx)->rate;
}

/* In C a member that is left out is zero, which for the span's end means that none is set. */
static void link_prepare(wd_builder *builder, wd_component *component) {
    struct settings *settings = wd_alloc(builder, 1, sizeof *settings);
    if (component->parameters)
        *settings = *(const struct settings *)component->parameters;
    component->parameters = settings;
    struct span *span = &settings->queue.span;
    if (span->end == 0)
        span->end = WD_NEVER;
    if (span->end <= span->start)
        wd_refuse(builder, "%s: parameter measure_until: it must be after warmup", component->origin);
}

static void link_external(wd_context *ctx, void *transmitter, const wd_message *input) {
    const struct settings *settings = settings_of(ctx);
    const struct line line = {ticks_per_byte(ctx), settings->loss};
    struct packet packet;
    packet_read(ctx, input, &packet);
    const wd_time until_sent = transmitter_send(ctx, transmitter, &line, &settings->queue, &packet);
    if (until_sent != WD_NEVER)
        packet_send(ctx, 0, until_sent < WD_NEVER - settings->delay ? until_sent + settings->delay : WD_NEVER, &packet);
}

static void link_report(wd_context *ctx, const void *transmitter) {
    const struct link_figures figures = transmitter_figures(ctx, transmitter, &settings_of(ctx)->queue);
    link_figures_report(ctx, &figures);
}

const wd_atomic link_part = {
    .name = "Link",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(struct transmitter),
    .external = link_external,
    .print_output = packet_print,
    .report = link_report,
    .replies = true,
    .parameters = (const wd_field[]){LINK_SETTINGS, {0}},
    .parameters_size = sizeof(struct settings),
    .prepare = link_prepare,
};

static void switch_external(wd_context *ctx, void *state, const wd_message *input) {
    struct packet packet;
    packet_read(ctx, input, &packet);
    packet_send(ctx, packet.flow, 0, &packet);
}

const wd_atomic switch_part = {
    .name = "FlowSwitch",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out[]"),
    .external = switch_external,
    .print_output = packet_print,
    .replies = true,
};

static wd_time backlog_of(const wd_context *ctx, const struct lone_sender *lone) {
    return lone->busy_until > wd_now(ctx) ? lone->busy_until - wd_now(ctx) : 0;
}

/* Without a rate there is no port to wait for. */
static void send_while_room(wd_context *ctx, struct lone_sender *lone) {
    const struct settings *settings = settings_of(ctx);
    const struct line line = {settings->rate > 0 ? ticks_per_byte(ctx) : 0};
    wd_time backlog = backlog_of(ctx, lone);
    struct packet packet;
    while (line_has_room(&line, backlog, tcp_segment_size(&settings->tcp) + HEADER_SIZE) &&
           sender_next(ctx, &lone->sender, &settings->tcp, &packet)) {
        packet.flow = (uint32_t)settings->flow;
        packet_send(ctx, 0, 0, &packet);
        backlog += line_time(&line, packet.size);
    }
    if (__builtin_add_overflow(wd_now(ctx), backlog, &lone->busy_until))
        wd_fail(ctx, "time overflow: a packet would leave beyond 63 bits of ticks");
}

static void sender_prepare(wd_builder *builder, wd_component *component) {
    const struct settings *settings = component->parameters;
    if (settings && settings->rate != 0 && settings->rate < LEAST_RATE)
        wd_refuse(builder, "%s: parameter rate: it is below the least value, %g", component->origin, LEAST_RATE);
}

static void sender_init(wd_context *ctx, void *state) {
    wd_timer_set(ctx, &((struct lone_sender *)state)->sender.timeout, settings_of(ctx)->start);
}

static wd_time sender_time_advance(wd_context *ctx, const void *state) {
    const struct lone_sender *lone = state;
    const wd_time timeout = wd_timers_advance(ctx, &lone->sender.timeout, 1);
    if (!sender_is_ready(&lone->sender, &settings_of(ctx)->tcp))
        return timeout;
    const wd_time backlog = backlog_of(ctx, lone);
    return backlog < timeout ? backlog : timeout;
}

static void sender_internal(wd_context *ctx, void *state) {
    struct sender *sender = &((struct lone_sender *)state)->sender;
    if (sender->bytes == 0)
        sender_open(sender, &settings_of(ctx)->tcp, llround(settings_of(ctx)->bytes));
    else if (wd_timer_deadline(sender->timeout) == wd_now(ctx))
        sender_time_out(ctx, sender, &settings_of(ctx)->tcp);
    send_while_room(ctx, state);
}

static void sender_external(wd_context *ctx, void *state, const wd_message *input) {
    struct sender *sender = &((struct lone_sender *)state)->sender;
    struct packet packet;
    packet_read(ctx, input, &packet);
    if (packet.flow != settings_of(ctx)->flow || !(packet.flags & PACKET_REPLY) || sender->bytes == 0)
        return;
    sender_receive(ctx, sender, &settings_of(ctx)->tcp, &packet);
    send_while_room(ctx, state);
}

static void sender_print(wd_context *ctx, const void *state) {
    wd_print(ctx, "cwnd %.2f", ((const struct lone_sender *)state)->sender.window.size);
}

static void sender_report(wd_context *ctx, const void *state) {
    wd_report_count(ctx, "retransmits", ((const struct lone_sender *)state)->sender.retransmits);
}

const wd_atomic sender_part = {
    .name = "TcpSender",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(struct lone_sender),
    .init = sender_init,
    .time_advance = sender_time_advance,
    .internal = sender_internal,
    .external = sender_external,
    .print_state = sender_print,
    .print_output = packet_print,
    .report = sender_report,
    .replies = true,
    .parameters = (const wd_field[]){FLOW_SETTING,
                                     {SETTING(start, WD_TIME), "0", "of the SYN"},
                                     {SETTING(rate, WD_REAL), NULL, "of its own port, which it then waits for", "bps",
                                      .max = GREATEST_RATE},
                                     TCP_SETTINGS,
                                     {0}},
    .parameters_size = sizeof(struct settings),
    .prepare = sender_prepare,
    .version = 1,
    .migrations = WD_MIGRATIONS(&lone_sender_from_0),
};

static void receiver_external(wd_context *ctx, void *receiver, const wd_message *input) {
    struct packet packet;
    struct packet reply;
    packet_read(ctx, input, &packet);
    if (packet.flow == settings_of(ctx)->flow && receiver_receive(ctx, receiver, &packet, &reply))
        packet_send(ctx, 0, 0, &reply);
}

static void receiver_report(wd_context *ctx, const void *state) {
    const struct receiver *receiver = state;
    wd_report_count(ctx, "delivered", receiver->delivered);
    wd_report_max(ctx, "last_delivery", wd_to_units(ctx, receiver->delivered_at));
}

const wd_atomic receiver_part = {
    .name = "TcpReceiver",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(struct receiver),
    .external = receiver_external,
    .print_output = packet_print,
    .report = receiver_report,
    .replies = true,
    .parameters = (const wd_field[]){FLOW_SETTING, {0}},
    .parameters_size = sizeof(struct settings),
};
