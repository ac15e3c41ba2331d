/* A source that needs no input, and could run ahead without end, feeds a slow sink. */
#include "workloads.h"

enum { MESSAGE_WORDS = 128 };

struct flood {
    int64_t work;
    wd_time delay;
};

static wd_time source_time_advance(wd_context *ctx, const void *sent) {
    return 1;
}

static void source_output(wd_context *ctx, const void *sent) {
    const uint64_t words[MESSAGE_WORDS] = {[MESSAGE_WORDS - 1] = *(const uint64_t *)sent};
    wd_send(ctx, 0, words, sizeof words);
}

static void source_internal(wd_context *ctx, void *sent) {
    ++*(uint64_t *)sent;
}

static void sink_external(wd_context *ctx, void *received, const wd_message *input) {
    const uint64_t *words = wd_payload(ctx, input, MESSAGE_WORDS * sizeof *words);
    wd_require(ctx, words[MESSAGE_WORDS - 1] == (*(uint64_t *)received)++);
    for (int64_t round = 0; round < ((const struct flood *)wd_parameters(ctx))->work; round++)
        wd_random_bits(ctx);
}

static void sink_report(wd_context *ctx, const void *received) {
    wd_report_count(ctx, "received", *(const int64_t *)received);
}

static const wd_atomic source_type = {.name = "Source",
                                      .outputs = WD_NAMES("out"),
                                      .state_size = sizeof(uint64_t),
                                      .time_advance = source_time_advance,
                                      .output = source_output,
                                      .internal = source_internal};

static const wd_atomic sink_type = {.name = "Sink",
                                    .inputs = WD_NAMES("in"),
                                    .state_size = sizeof(uint64_t),
                                    .external = sink_external,
                                    .report = sink_report};

static wd_coupled *build(wd_builder *builder, const void *flood) {
    wd_coupled *root = wd_coupled_new(builder, "Flood", NULL, NULL);
    wd_add_atomic(root, "source", &source_type, flood);
    wd_add_atomic(root, "sink", &sink_type, flood);
    wd_couple_delayed(root, "source.out", "sink.in", ((const struct flood *)flood)->delay);
    return root;
}

const wd_model flood_model = {
    .name = "flood",
    .help = "a fast source feeds a slow sink with 1 KiB a tick",
    .tick = "1",
    .until = "500000",
    .parameters =
        (const wd_field[]){{WD_FIELD(struct flood, work, WD_INTEGER), "500", "the sink's draws for a message"},
                           {WD_FIELD(struct flood, delay, WD_TIME), "0", "of the coupling"},
                           {0}},
    .parameters_size = sizeof(struct flood),
    .build = build,
};
