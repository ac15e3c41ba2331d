#include "kernel/couriers.h"

#include "base/hash.h"

enum { LONGEST_PARCEL = 40, LARGE_STATE = 2048, MOST_ROADS = 4 };

struct country {
    uint64_t key;
    uint32_t couriers, file;
    wd_time least_delay, spread;
    uint64_t longest_life;     /* in firings */
    uint64_t between_failures; /* about how many transitions; 0 for none */
    uint64_t between_writings; /* the same */
    bool has_hub, has_hasty_courier;
};

struct courier {
    uint64_t memory, firings;
    wd_fifo parcels;
};

static const struct country *country_of(wd_context *ctx) {
    return wd_parameters(ctx);
}

static bool is_hasty(wd_context *ctx) {
    return country_of(ctx)->has_hasty_courier && wd_index(ctx) == country_of(ctx)->key % country_of(ctx)->couriers;
}

static bool befalls(const struct courier *courier, uint64_t purpose, uint64_t between) {
    return between > 0 && hash_mix(courier->memory, purpose) % between == 0;
}

static void remember(wd_context *ctx, struct courier *courier, uint64_t news) {
    const struct country *country = country_of(ctx);
    courier->memory = hash_mix(courier->memory + wd_random_bits(ctx), news);
    if (befalls(courier, 1, country->between_writings))
        wd_log(ctx, "%llx", (unsigned long long)courier->memory);
    if (befalls(courier, 2, country->between_writings))
        wd_write(ctx, country->file, &courier->memory, sizeof courier->memory);
    if (wd_now(ctx) > 0 && befalls(courier, 3, country->between_failures))
        wd_fail(ctx, "lost at %llx", (unsigned long long)courier->memory);
}

static void set_out(wd_context *ctx, void *state) {
    remember(ctx, state, 0);
}

static wd_time rest(wd_context *ctx, const void *state) {
    const struct courier *courier = state;
    const struct country *country = country_of(ctx);
    if (courier->firings >= country->longest_life * (is_hasty(ctx) ? 20 : 1))
        return WD_NEVER;
    if (befalls(courier, 4, 5))
        return 0;
    return is_hasty(ctx) ? 1 : country->least_delay / 2 + (wd_time)(courier->memory % (uint64_t)country->spread);
}

static void dispatch(wd_context *ctx, const void *state) {
    static const size_t sizes[] = {0, 5, 8, 24, 72, 128, 136, LONGEST_PARCEL * sizeof(uint64_t)};
    const struct courier *courier = state;
    uint64_t words[LONGEST_PARCEL];
    for (size_t i = 0; i < LONGEST_PARCEL; i++)
        words[i] = courier->memory + i;
    for (uint64_t i = 0; i < courier->memory / 8 % 4 && !(is_hasty(ctx) && courier->firings % 16 != 0); i++) {
        const uint64_t luck = hash_mix(courier->memory, 5 + i);
        const bool is_for_all = luck % 8 == 0;
        wd_send_to(ctx, is_for_all, is_for_all ? 0 : (uint32_t)(luck / 8 % MOST_ROADS),
                   luck / 32 % 2 ? 0 : (wd_time)(luck / 512 % (uint64_t)country_of(ctx)->spread), words,
                   sizes[luck / 64 % LENGTH(sizes)]);
    }
}

static void move_on(wd_context *ctx, void *state) {
    struct courier *courier = state;
    courier->firings++;
    uint64_t parcel = 0;
    if (courier->parcels.count > 0) {
        parcel = *(const uint64_t *)wd_fifo_at(ctx, &courier->parcels, 0);
        wd_fifo_pop(ctx, &courier->parcels);
    }
    remember(ctx, courier, parcel);
}

static void receive(wd_context *ctx, void *state, const wd_message *input) {
    struct courier *courier = state;
    const uint64_t parcel = hash_bytes(input->data, input->size) + input->index;
    if (courier->parcels.count < 8)
        wd_fifo_push(ctx, &courier->parcels, &parcel, sizeof parcel);
    remember(ctx, courier, parcel);
    if (!befalls(courier, 9, 3))
        wd_keep_timer(ctx);
}

static void report_memory(wd_context *ctx, const void *state) {
    wd_report_count(ctx, "memory", (int64_t)(((const struct courier *)state)->memory >> 16));
}

static bool lay_road(const void *data, uint32_t element, uint32_t number, wd_wire *wire) {
    const struct country *country = data;
    const uint64_t luck = hash_mix(country->key + element, number);
    *wire = (wd_wire){.element = country->has_hub && number > 0 ? 1 : (uint32_t)(luck % country->couriers),
                      .index = number,
                      .delay = country->least_delay + (luck >> 32 & 1 ? (wd_time)(luck >> 33) % country->spread : 0)};
    return number < MOST_ROADS;
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    /* They lie on both sides of the widths of the queue's buckets, and beyond the longest stride. */
    static const wd_time delays[] = {1, 3, 40, 255, 300, 5000, 70000, (wd_time)3 << 32};
    const uint64_t key = wd_build_random(builder, 0, 0);
    struct country *country = wd_alloc(builder, 1, sizeof *country);
    country->key = key;
    country->has_hub = hash_mix(key, 1) % 6 == 0;
    country->couriers = 2 + (uint32_t)(hash_mix(key, 2) % (country->has_hub ? 120 : 30));
    country->file = wd_declare_file(builder, "diary", NULL, 0);
    country->least_delay = delays[hash_mix(key, 3) % LENGTH(delays)];
    country->spread = 1 + country->least_delay * (wd_time)(hash_mix(key, 4) % 3);
    country->longest_life = 4 + hash_mix(key, 5) % 20;
    country->between_failures = hash_mix(key, 6) % 5 < 2 ? country->couriers * (1 + hash_mix(key, 7) % 8) : 0;
    country->between_writings = (uint64_t[]){0, 3, 50}[hash_mix(key, 8) % 3];
    country->has_hasty_courier = hash_mix(key, 9) % 2 == 0;

    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    static const char *const inputs[] = {"in[]", NULL};
    static const char *const outputs[] = {"one[]", "all", NULL};
    *type = (wd_atomic){.name = "Courier",
                        .inputs = inputs,
                        .outputs = outputs,
                        .state_size = sizeof(struct courier) + (hash_mix(key, 10) % 5 == 0 ? LARGE_STATE : 0),
                        .init = set_out,
                        .time_advance = rest,
                        .output = dispatch,
                        .internal = move_on,
                        .external = receive,
                        .report = report_memory};
    wd_coupled *root = wd_coupled_new(builder, "Country", NULL, NULL);
    wd_add_atomic_array(root, "courier", country->couriers, type, country);
    wd_couple_by(root, "courier.one", WD_NAMES("courier.in"), lay_road, country);
    wd_couple_by(root, "courier.all", WD_NAMES("courier.in"), lay_road, country);
    if (hash_mix(key, 11) % 3 == 0)
        wd_default_until(builder, country->least_delay * (wd_time)(1 + hash_mix(key, 12) % 16) / 2);
    return root;
}

const wd_model couriers_model = {.name = "couriers", .tick = "1", .build = build};
