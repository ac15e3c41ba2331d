#include "network/parts.h"

#include "network/settings.h"
#include "network/tcp/receiver.h"

#include <math.h>

#define FLOW_SETTING                                                                                                   \
    { SETTING(flow, WD_INTEGER), "0", "the number that its packets carry", .max = INT32_MAX }

static const struct settings *settings_of(const wd_context *ctx) {
    return wd_parameters(ctx);
}

static void send_packet(wd_context *ctx, uint32_t index, wd_time delay, const struct packet *packet) {
    wd_reply(ctx, 0, index, delay, packet, packet_message_size(packet));
}

static void link_external(wd_context *ctx, void *transmitter, const wd_message *input) {
    const struct settings *settings = settings_of(ctx);
    const struct line line = {8 * (double)wd_to_ticks(ctx, 1) / settings->rate, settings->loss};
    struct packet packet;
    packet_read(ctx, input, &packet);
    const wd_time until_sent = transmitter_send(ctx, transmitter, &line, &settings->queue, &packet);
    if (until_sent != WD_NEVER)
        send_packet(ctx, 0, until_sent < WD_NEVER - settings->delay ? until_sent + settings->delay : WD_NEVER, &packet);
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
};

static void switch_external(wd_context *ctx, void *state, const wd_message *input) {
    struct packet packet;
    packet_read(ctx, input, &packet);
    send_packet(ctx, packet.flow, 0, &packet);
}

const wd_atomic switch_part = {
    .name = "FlowSwitch",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out[]"),
    .external = switch_external,
    .print_output = packet_print,
    .replies = true,
};

static void send_all(wd_context *ctx, struct sender *sender) {
    for (struct packet packet; sender_next(ctx, sender, &settings_of(ctx)->tcp, &packet);) {
        packet.flow = (uint32_t)settings_of(ctx)->flow;
        send_packet(ctx, 0, 0, &packet);
    }
}

/* Until it opens, its timeout is the start. */
static void sender_init(wd_context *ctx, void *sender) {
    wd_timer_set(ctx, &((struct sender *)sender)->timeout, settings_of(ctx)->start);
}

static wd_time sender_time_advance(wd_context *ctx, const void *sender) {
    return wd_timers_advance(ctx, &((const struct sender *)sender)->timeout, 1);
}

static void sender_internal(wd_context *ctx, void *state) {
    struct sender *sender = state;
    if (sender->bytes == 0)
        sender_open(ctx, sender, &settings_of(ctx)->tcp, llround(settings_of(ctx)->bytes));
    else
        sender_time_out(ctx, sender, &settings_of(ctx)->tcp);
    send_all(ctx, sender);
}

static void sender_external(wd_context *ctx, void *state, const wd_message *input) {
    struct sender *sender = state;
    struct packet packet;
    packet_read(ctx, input, &packet);
    if (packet.flow != settings_of(ctx)->flow || !(packet.flags & PACKET_REPLY) || sender->bytes == 0)
        return;
    sender_receive(ctx, sender, &settings_of(ctx)->tcp, &packet);
    send_all(ctx, sender);
}

static void sender_print(wd_context *ctx, const void *sender) {
    wd_print(ctx, "cwnd %.2f", ((const struct sender *)sender)->window.size);
}

static void sender_report(wd_context *ctx, const void *sender) {
    wd_report_count(ctx, "retransmits", ((const struct sender *)sender)->retransmits);
}

const wd_atomic sender_part = {
    .name = "TcpSender",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(struct sender),
    .init = sender_init,
    .time_advance = sender_time_advance,
    .internal = sender_internal,
    .external = sender_external,
    .print_state = sender_print,
    .print_output = packet_print,
    .report = sender_report,
    .replies = true,
    .parameters = (const wd_field[]){FLOW_SETTING, {SETTING(start, WD_TIME), "0", "of the SYN"}, TCP_SETTINGS, {0}},
    .parameters_size = sizeof(struct settings),
};

static void receiver_external(wd_context *ctx, void *receiver, const wd_message *input) {
    struct packet packet;
    struct packet reply;
    packet_read(ctx, input, &packet);
    if (packet.flow == settings_of(ctx)->flow && receiver_receive(ctx, receiver, &packet, &reply))
        send_packet(ctx, 0, 0, &reply);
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
