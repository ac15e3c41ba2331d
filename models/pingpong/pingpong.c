/* Stop and wait: a sender repeats its message until the receiver's acknowledgement gets through. */
#include <warpdevs.h>

struct pingpong {
    int64_t pairs;
    wd_time send, accept, timeout;
    double loss;
};

struct sender {
    bool waiting;
    /* The rest only feeds the results. */
    int64_t acknowledged;
    wd_time last_acknowledged;
};

static wd_time sender_time_advance(wd_context *ctx, const void *state) {
    const struct pingpong *pingpong = wd_parameters(ctx);
    return ((const struct sender *)state)->waiting ? pingpong->timeout : pingpong->send;
}

static void sender_output(wd_context *ctx, const void *state) {
    if (!((const struct sender *)state)->waiting)
        wd_send(ctx, 0, NULL, 0);
}

static void sender_internal(wd_context *ctx, void *state) {
    struct sender *sender = state;
    sender->waiting = !sender->waiting;
}

static void sender_external(wd_context *ctx, void *state, const wd_message *ack) {
    struct sender *sender = state;
    if (!sender->waiting) {
        wd_keep_timer(ctx);
        return;
    }
    sender->waiting = false;
    sender->acknowledged++;
    sender->last_acknowledged = wd_timestamp(ctx);
}

static void sender_print(wd_context *ctx, const void *state) {
    wd_print(ctx, "%s", ((const struct sender *)state)->waiting ? "Receive" : "Send");
}

static void sender_observe(wd_context *ctx, const void *state, double *values) {
    const struct sender *sender = state;
    values[0] = (double)sender->acknowledged;
    values[1] = sender->waiting;
}

static void sender_report(wd_context *ctx, const void *state) {
    const struct sender *sender = state;
    wd_report_count(ctx, "acknowledged", sender->acknowledged);
    /* Each round trip starts where the last one ended, so together they last until the final one. */
    wd_report_sum(ctx, "_round_trips", wd_to_units(ctx, sender->last_acknowledged));
    wd_report_max(ctx, "_span", wd_to_units(ctx, wd_span_end(ctx, WD_NEVER)));
}

static const wd_atomic sender_type = {
    .name = "Sender",
    .inputs = WD_NAMES("ack"),
    .outputs = WD_NAMES("msg"),
    .state_size = sizeof(struct sender),
    .statistics_size = WD_MEMBERS_FROM(struct sender, acknowledged),
    .time_advance = sender_time_advance,
    .output = sender_output,
    .internal = sender_internal,
    .external = sender_external,
    .print_state = sender_print,
    .report = sender_report,
    .observables = (const wd_observable[]){{"acknowledged"}, {"waiting"}, {0}},
    .observe = sender_observe,
};

static wd_time receiver_time_advance(wd_context *ctx, const void *accepting) {
    return *(const bool *)accepting ? ((const struct pingpong *)wd_parameters(ctx))->accept : WD_NEVER;
}

static void receiver_output(wd_context *ctx, const void *accepting) {
    const double loss = ((const struct pingpong *)wd_parameters(ctx))->loss;
    if (wd_choose(ctx, (const double[]){1 - loss, loss}, 2) == 0)
        wd_send(ctx, 0, NULL, 0);
}

static void receiver_internal(wd_context *ctx, void *accepting) {
    *(bool *)accepting = false;
}

static void receiver_external(wd_context *ctx, void *accepting, const wd_message *message) {
    if (*(bool *)accepting)
        wd_keep_timer(ctx);
    *(bool *)accepting = true;
}

static void receiver_print(wd_context *ctx, const void *accepting) {
    wd_print(ctx, "%s", *(const bool *)accepting ? "Accept" : "Receive");
}

static const wd_atomic receiver_type = {
    .name = "Receiver",
    .inputs = WD_NAMES("msg"),
    .outputs = WD_NAMES("ack"),
    .state_size = sizeof(bool),
    .time_advance = receiver_time_advance,
    .output = receiver_output,
    .internal = receiver_internal,
    .external = receiver_external,
    .print_state = receiver_print,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct pingpong *pingpong = parameters;
    wd_coupled *pair = wd_coupled_new(builder, "Pair", NULL, NULL);
    wd_add_atomic(pair, "sender", &sender_type, pingpong);
    wd_add_atomic(pair, "receiver", &receiver_type, pingpong);
    wd_couple(pair, "sender.msg", "receiver.msg");
    wd_couple(pair, "receiver.ack", "sender.ack");
    if (pingpong->pairs == 1)
        return pair;
    wd_coupled *root = wd_coupled_new(builder, "PingPong", NULL, NULL);
    wd_add_coupled_array(root, "pair", pingpong->pairs, pair);
    return root;
}

static void summarize(wd_results *results, const void *parameters) {
    const double pairs = (double)((const struct pingpong *)parameters)->pairs;
    const double acknowledged = wd_results_value(results, "acknowledged");
    wd_results_set(results, "throughput", acknowledged / (pairs * wd_results_value(results, "_span")));
    wd_results_set(results, "mean_round_trip", wd_results_value(results, "_round_trips") / acknowledged);
}

const wd_model pingpong_model = {
    .name = "pingpong",
    .help = "pairs that send, acknowledge and time out",
    .until = "1000",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct pingpong, pairs, WD_INTEGER), "1", "independent pairs", .min = 1, .max = 5e8},
            {WD_FIELD(struct pingpong, send, WD_TIME), "2", "time to send a message", .changeable = true},
            {WD_FIELD(struct pingpong, accept, WD_TIME), "3", "time to accept it", .changeable = true},
            {WD_FIELD(struct pingpong, timeout, WD_TIME), "10", "wait before sending again, or never",
             .changeable = true},
            {WD_FIELD(struct pingpong, loss, WD_REAL), "0", "chance that an acknowledgement is lost", .max = 1,
             .changeable = true},
            {0}},
    .parameters_size = sizeof(struct pingpong),
    .build = build,
    .summarize = summarize,
};
