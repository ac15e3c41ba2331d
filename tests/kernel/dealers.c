#include "kernel/dealers.h"

#include "base/hash.h"

enum { NEWS, CARDS };
enum { PLAYERS = 2, CARDS_IN_A_DEAL = 3, ISLANDS = 5, DELAY = 4 };

static void hear(wd_context *ctx, void *state, const wd_message *input) {
    *(uint64_t *)state = hash_mix(*(uint64_t *)state, hash_bytes(input->data, input->size));
    wd_keep_timer(ctx);
}

static wd_time every_tick(wd_context *ctx, const void *state) {
    return 1;
}

static void deal(wd_context *ctx, const void *state) {
    const uint64_t memory = *(const uint64_t *)state;
    for (uint64_t card = 0; card < CARDS_IN_A_DEAL; card++)
        wd_send_to(ctx, CARDS, (uint32_t)((memory >> card) % PLAYERS), 0, &card, sizeof card);
    if (wd_bernoulli(ctx, 0.3))
        wd_send(ctx, NEWS, NULL, 0);
}

static void report_memory(wd_context *ctx, const void *state) {
    wd_report_count(ctx, "memory", (int64_t)(*(const uint64_t *)state >> 8));
}

static const wd_atomic dealer = {.name = "Dealer",
                                 .inputs = WD_NAMES("in"),
                                 .outputs = WD_NAMES("news", "cards[]"),
                                 .state_size = sizeof(uint64_t),
                                 .time_advance = every_tick,
                                 .output = deal,
                                 .external = hear};

static const wd_atomic player = {.name = "Player",
                                 .inputs = WD_NAMES("in"),
                                 .state_size = sizeof(uint64_t),
                                 .external = hear,
                                 .report = report_memory};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    wd_coupled *island = wd_coupled_new(builder, "Island", WD_NAMES("in"), WD_NAMES("out"));
    wd_add_atomic(island, "dealer", &dealer, NULL);
    wd_add_atomic_array(island, "player", PLAYERS, &player, NULL);
    wd_couple(island, "in", "dealer.in");
    wd_couple(island, "dealer.news", "out");
    wd_couple(island, "dealer.cards[j]", "player[j].in");
    wd_coupled *sea = wd_coupled_new(builder, "Islands", NULL, NULL);
    wd_add_coupled_array(sea, "island", ISLANDS, island);
    wd_couple_delayed(sea, "island[i].out", "island[i+1].in", DELAY);
    wd_couple_delayed(sea, "island[i].out", "island[i-1].in", DELAY);
    return sea;
}

const wd_model dealers_model = {.name = "dealers", .tick = "1", .until = "60", .build = build};
