/* The router and the delay, which pass on messages of any kind. */
#include <warpdevs/frames.h>

#include "parts.h"

#include <math.h>

struct routing {
    wd_router given;
    double *cumulative; /* of the weights */
};

static void router_prepare(wd_builder *builder, wd_component *component) {
    struct routing *routing = part_own_parameters(builder, component, sizeof *routing);
    wd_router *given = &routing->given;
    const char *what = part_parameter(builder, component, "weights");
    const struct text_list weights = text_list_read(builder, given->weights, what);
    if (weights.count == 0) {
        if (given->ways < 1 || given->ways > INT32_MAX)
            wd_refuse(builder, "%s: a router needs its number of ways, or weights", component->origin);
        return;
    }
    if (given->ways != 0 && given->ways != (int64_t)weights.count)
        wd_refuse(builder, "%s: there are %zu for %lld ways", what, weights.count, (long long)given->ways);
    given->ways = (int64_t)weights.count;
    routing->cumulative = wd_alloc(builder, weights.count, sizeof(double));
    double total = 0;
    for (size_t i = 0; i < weights.count; i++) {
        const double weight = wd_parse_quantity(builder, weights.items[i], NULL, what);
        if (weight < 0)
            wd_refuse(builder, "%s: %s is negative", what, weights.items[i]);
        routing->cumulative[i] = total += weight;
    }
    if (!isnormal(total))
        wd_refuse(builder, "%s: their sum must be positive and finite", what);
}

static uint32_t draw_weighted(wd_context *ctx, const double *cumulative, uint32_t ways) {
    const double drawn = wd_uniform(ctx, 0, cumulative[ways - 1]);
    uint32_t way = 0;
    for (uint32_t last = ways - 1; way < last;) {
        const uint32_t middle = way + (last - way) / 2;
        if (cumulative[middle] <= drawn)
            way = middle + 1;
        else
            last = middle;
    }
    return way;
}

static void router_external(wd_context *ctx, void *state, const wd_message *message) {
    const struct routing *routing = wd_parameters(ctx);
    const uint32_t ways = (uint32_t)routing->given.ways;
    uint32_t *turn = state;
    uint32_t way = *turn;
    if (routing->cumulative)
        way = draw_weighted(ctx, routing->cumulative, ways);
    else if (routing->given.policy == WD_ROUTE_AT_RANDOM)
        way = (uint32_t)wd_random_below(ctx, ways);
    else
        *turn = way + 1 < ways ? way + 1 : 0;
    wd_reply(ctx, 0, way, 0, message->data, message->size);
}

const wd_atomic wd_router_type = {
    .name = "Router",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(uint32_t),
    .external = router_external,
    .print_output = job_print,
    .replies = true,
    .parameters = (const wd_field[]){{WD_FIELD(wd_router, ways, WD_INTEGER), NULL, "outputs in use"},
                                     {WD_FIELD(wd_router, policy, WD_CHOICE), "in-turn", "how it picks one",
                                      .choices = WD_NAMES("in-turn", "random")},
                                     {WD_FIELD(wd_router, weights, WD_TEXT), NULL, "or each way's share, as in 3, 1"},
                                     {0}},
    .parameters_size = sizeof(wd_router),
    .prepare = router_prepare,
};

static void delay_prepare(wd_builder *builder, wd_component *component) {
    wd_delay *delay = part_own_parameters(builder, component, sizeof *delay);
    delay->time = wd_duration_read(builder, delay->time, part_parameter(builder, component, "time"));
}

static void delay_external(wd_context *ctx, void *state, const wd_message *message) {
    const wd_time time = wd_duration_draw(ctx, &((const wd_delay *)wd_parameters(ctx))->time);
    wd_reply(ctx, 0, 0, time, message->data, message->size);
}

const wd_atomic wd_delay_type = {
    .name = "Delay",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out"),
    .external = delay_external,
    .print_output = job_print,
    .replies = true,
    .parameters = (const wd_field[]){{DURATION_FIELD(wd_delay, time), NULL, "that each message takes"}, {0}},
    .parameters_size = sizeof(wd_delay),
    .prepare = delay_prepare,
};
