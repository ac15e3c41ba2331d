/* An auctioneer calls a price at every step. Each trader answers with a bid, and their mean is the next price. */
#include "workloads.h"

#include <math.h>

struct market {
    int64_t traders, thoughts;
    wd_time delay;
};

struct auctioneer {
    double price, sum;
    int64_t bids;
};

static wd_time auctioneer_time_advance(wd_context *ctx, const void *auctioneer) {
    return wd_to_ticks(ctx, 1);
}

static void call_price(wd_context *ctx, const void *state) {
    const struct auctioneer *auctioneer = state;
    wd_send(ctx, 0, &auctioneer->price, sizeof auctioneer->price);
}

static void open_round(wd_context *ctx, void *auctioneer) {
    ((struct auctioneer *)auctioneer)->sum = 0;
}

static void take_bid(wd_context *ctx, void *state, const wd_message *input) {
    const struct market *market = wd_parameters(ctx);
    struct auctioneer *auctioneer = state;
    auctioneer->sum += *(const double *)wd_payload(ctx, input, sizeof(double));
    if (++auctioneer->bids % market->traders == 0)
        auctioneer->price = auctioneer->sum / (double)market->traders;
    wd_keep_timer(ctx);
}

static void auctioneer_report(wd_context *ctx, const void *state) {
    const struct auctioneer *auctioneer = state;
    wd_report_count(ctx, "bids", auctioneer->bids);
    wd_report_sum(ctx, "price", auctioneer->price);
}

static const wd_atomic auctioneer_type = {
    .name = "Auctioneer",
    .inputs = WD_NAMES("bid"),
    .outputs = WD_NAMES("price"),
    .state_size = sizeof(struct auctioneer),
    .time_advance = auctioneer_time_advance,
    .output = call_price,
    .internal = open_round,
    .external = take_bid,
    .report = auctioneer_report,
};

struct trader {
    double bid;
    bool is_asked;
};

static wd_time trader_time_advance(wd_context *ctx, const void *trader) {
    return ((const struct trader *)trader)->is_asked ? 0 : WD_NEVER;
}

static void send_bid(wd_context *ctx, const void *state) {
    const struct trader *trader = state;
    wd_send(ctx, 0, &trader->bid, sizeof trader->bid);
}

static void rest(wd_context *ctx, void *trader) {
    ((struct trader *)trader)->is_asked = false;
}

/* The iteration stands for whatever a real agent would work out. */
static void think(wd_context *ctx, void *state, const wd_message *input) {
    const struct market *market = wd_parameters(ctx);
    const double value = *(const double *)wd_payload(ctx, input, sizeof(double)) + wd_uniform(ctx, 0, 2);
    struct trader *trader = state;
    for (int64_t thought = 0; thought < market->thoughts; thought++)
        trader->bid = sqrt(trader->bid + value);
    trader->is_asked = true;
}

static const wd_atomic trader_type = {
    .name = "Trader",
    .inputs = WD_NAMES("price"),
    .outputs = WD_NAMES("bid"),
    .state_size = sizeof(struct trader),
    .time_advance = trader_time_advance,
    .output = send_bid,
    .internal = rest,
    .external = think,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct market *market = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Market", NULL, NULL);
    wd_add_atomic(root, "auctioneer", &auctioneer_type, market);
    wd_add_atomic_array(root, "trader", market->traders, &trader_type, market);
    wd_couple_delayed(root, "auctioneer.price", "trader[*].price", market->delay);
    wd_couple_delayed(root, "trader[*].bid", "auctioneer.bid", market->delay);
    return root;
}

const wd_model market_model = {
    .name = "market",
    .help = "An auctioneer and the traders who answer each of its calls",
    .until = "1000",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct market, traders, WD_INTEGER), "2000", "who all bid at every step", .min = 1, .max = 1e8},
            {WD_FIELD(struct market, thoughts, WD_INTEGER), "40", "square roots for each bid", .min = 1, .max = 1e6},
            {WD_FIELD(struct market, delay, WD_TIME), "0", "of a call and of a bid"},
            {0},
        },
    .parameters_size = sizeof(struct market),
    .build = build,
};
