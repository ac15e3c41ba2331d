/* Depots that make crates, sell them to orders from outside, and now and then order from outside themselves. Their
 * ports are typed, so the program is an HLA federate as it stands. See docs/federation.md.
 *
 *     depots federate --rti ADDRESS --federation trade --name east --partners west &
 *     depots federate --rti ADDRESS --federation trade --name west --seed 2 */
#include <warpdevs.h>

struct depots {
    int64_t count;
    double ordering;
    wd_time delay;
};

enum grade { STANDARD, EXPRESS };

struct order {
    int64_t crates;
    enum grade grade;
    wd_time placed;
};

struct market {
    double price, tax;
};

struct stock {
    int64_t crates;
    double revenue;
};

static const wd_field order_fields[] = {
    {WD_FIELD(struct order, crates, WD_INTEGER), .help = "how many are wanted", .min = 1, .max = 99},
    {WD_FIELD(struct order, grade, WD_CHOICE), "standard", .choices = WD_NAMES("standard", "express")},
    {WD_FIELD(struct order, placed, WD_TIME), "0", "when it was placed"},
    {0}};
static const wd_field market_fields[] = {{WD_FIELD(struct market, price, WD_REAL), "1", "of a crate", "EUR"},
                                         {WD_FIELD(struct market, tax, WD_REAL), "0", "a share of the price", .max = 1},
                                         {0}};
static const wd_field stock_fields[] = {
    {WD_FIELD(struct stock, crates, WD_INTEGER)}, {WD_FIELD(struct stock, revenue, WD_REAL), .unit = "EUR"}, {0}};

enum { IN_ORDER, IN_MARKET };
enum { OUT_ORDER, OUT_STOCK };

struct depot {
    struct stock stock;
    double net_price;
    int64_t orders;
};

static void init(wd_context *ctx, void *state) {
    ((struct depot *)state)->net_price = 1;
}

static wd_time time_advance(wd_context *ctx, const void *state) {
    return wd_to_ticks(ctx, wd_exponential(ctx, 1));
}

static void output(wd_context *ctx, const void *state) {
    const struct depots *depots = wd_parameters(ctx);
    if (!wd_bernoulli(ctx, depots->ordering))
        return;
    struct order order = {1 + (int64_t)wd_random_below(ctx, 20), STANDARD, wd_now(ctx)};
    if (wd_bernoulli(ctx, 0.5))
        order.grade = EXPRESS;
    wd_send_to(ctx, OUT_ORDER, (uint32_t)wd_random_below(ctx, (uint64_t)depots->count), 0, &order, sizeof order);
}

static void internal(wd_context *ctx, void *state) {
    ((struct depot *)state)->stock.crates++;
}

static void sell(wd_context *ctx, struct depot *depot, const struct order *order) {
    const int64_t sold = order->crates < depot->stock.crates ? order->crates : depot->stock.crates;
    depot->stock.crates -= sold;
    depot->stock.revenue += (double)sold * depot->net_price * (order->grade == EXPRESS ? 2 : 1);
    depot->orders++;
    wd_reply(ctx, OUT_STOCK, 0, 0, &depot->stock, sizeof depot->stock);
}

static void external(wd_context *ctx, void *state, const wd_message *input) {
    struct depot *depot = state;
    if (input->port == IN_ORDER) {
        sell(ctx, depot, wd_payload(ctx, input, sizeof(struct order)));
    } else {
        const struct market *market = wd_payload(ctx, input, sizeof *market);
        depot->net_price = market->price * (1 - market->tax);
    }
    wd_keep_timer(ctx);
}

static void print_state(wd_context *ctx, const void *state) {
    const struct depot *depot = state;
    wd_print(ctx, "%lld crates at %g for %g", (long long)depot->stock.crates, depot->net_price, depot->stock.revenue);
}

static void report(wd_context *ctx, const void *state) {
    wd_report_count(ctx, "orders", ((const struct depot *)state)->orders);
    wd_report_sum(ctx, "revenue", ((const struct depot *)state)->stock.revenue);
}

static const wd_atomic depot_type = {
    .name = "Depot",
    .inputs = WD_NAMES("order", "market"),
    .outputs = WD_NAMES("order[]", "stock"),
    .input_types = (const wd_port_type[]){{"order", order_fields, sizeof(struct order)},
                                          {"market", market_fields, sizeof(struct market)},
                                          {0}},
    .output_types = (const wd_port_type[]){{"order", order_fields, sizeof(struct order)},
                                           {"stock", stock_fields, sizeof(struct stock)},
                                           {0}},
    .state_size = sizeof(struct depot),
    .init = init,
    .time_advance = time_advance,
    .output = output,
    .internal = internal,
    .external = external,
    .print_state = print_state,
    .report = report,
    .replies = true,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct depots *depots = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Depots", WD_NAMES("order[]", "market"), WD_NAMES("order[]", "stock[]"));
    wd_add_atomic_array(root, "depot", depots->count, &depot_type, depots);
    wd_couple(root, "order[j]", "depot[j].order");
    wd_couple(root, "market", "depot[*].market");
    wd_couple_delayed(root, "depot[i].order[j]", "order[j]", depots->delay);
    wd_couple_delayed(root, "depot[i].stock", "stock[i]", depots->delay);
    return root;
}

static const wd_model depots_model = {
    .name = "depots",
    .help = "depots that trade crates with the outside",
    .until = "100",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct depots, count, WD_INTEGER), "2", "depots", .min = 1, .max = 1e8},
            {WD_FIELD(struct depots, ordering, WD_REAL), "0.1", "the chance of an order with each new crate", .max = 1},
            {WD_FIELD(struct depots, delay, WD_TIME), "0.5", "on every output, and so the lookahead", .max = 1e6},
            {0}},
    .parameters_size = sizeof(struct depots),
    .build = build,
};

int main(int argc, char **argv) {
    return wd_main(argc, argv, WD_MODELS(&depots_model));
}
