/* Rows of random models reach their files through sections, under hostile schedules, as the reference coordinator gives
 * them. The files are in memory, and any rank may write them. */
#include "base/hash.h"
#include "check/cluster.h"
#include "kernel/random_deals.h"
#include "kernel/random_model.h"
#include "kernel/row_merge.h"
#include "reference/reference.h"

#include <criterion/criterion.h>

enum { FILES = 2, TRACE = 1, SEEDS = 500, MAX_CHAIN = 1000000 };

struct files {
    struct row_sink rows; /* first */
    struct sink sink;
    bytes contents[FILES], row;
    size_t origins[FILES];
    uint64_t written[FILES], sections, long_chains;
};

static struct files *files_of(struct sink *sink) {
    return (struct files *)((char *)sink - offsetof(struct files, sink));
}

static void append(struct files *files, uint32_t file, const void *data, size_t size) {
    bytes_append(&files->contents[file], data, size);
    files->written[file] += size;
}

static void take_effect(struct sink *sink, const struct effect *effect) {
    if (effect->kind == EFFECT_TRACE)
        append(files_of(sink), TRACE, effect->data, effect->size);
    else if (effect->kind == EFFECT_FILE)
        append(files_of(sink), 0, effect->data + sizeof(uint32_t), effect->size - sizeof(uint32_t));
}

static bytes *begin_row(struct row_outlet *outlet, uint32_t file) {
    ((struct files *)outlet)->row.count = 0;
    return &((struct files *)outlet)->row;
}

static void end_row(struct row_outlet *outlet, uint32_t file) {
    struct files *files = (struct files *)outlet;
    append(files, file, files->row.items, files->row.count);
}

static void write_section(struct row_sink *sink, const struct stamped_row *const *rows, size_t count,
                          const uint64_t *offsets) {
    struct files *files = (struct files *)sink;
    size_t next[FILES];
    for (size_t file = 0; file < FILES; file++)
        next[file] = offsets ? files->origins[file] + offsets[file] : files->contents[file].count;
    for (const struct stamped_row *const *row = rows; row < rows + count; row++) {
        bytes *contents = &files->contents[(*row)->file];
        const size_t end = next[(*row)->file] += (*row)->size;
        bytes_extend(contents, end - MIN(end, contents->count));
        memcpy(contents->items + end - (*row)->size, *row + 1, (*row)->size);
        files->written[(*row)->file] += (*row)->size;
        files->long_chains += ((*row)->order & ORDER_LONG) != 0;
    }
    files->sections += offsets != NULL;
}

static struct files files_new(void) {
    return (struct files){{{begin_row, end_row}, .writer_count = 1, .write = write_section}, {take_effect}};
}

static void files_free(struct files *files) {
    for (size_t file = 0; file < FILES; file++)
        bytes_free(&files->contents[file]);
    bytes_free(&files->row);
}

struct coverage {
    uint64_t sections, long_chains, undone, fallbacks, moves, failures;
};

static void simulate(struct lp_options options, uint32_t ranks, struct files *files, struct coverage *seen) {
    const uint64_t seed = options.model->seed;
    bytes problem = {0};
    struct cluster *cluster = cluster_new(options, ranks, seed, seed % 2 ? redeal : NULL, &problem);
    cr_assert(cluster, "%s", bytes_text(&problem));
    for (uint32_t rank = 0; rank < ranks; rank++)
        lp_initialise(cluster_lp(cluster, rank));
    bool has_fallen_back = false;
    for (uint64_t moves = 0; cluster_pick(cluster);) {
        const struct lp_coverage coverage = lp_coverage(cluster_step(cluster));
        has_fallen_back |=
            coverage.uses[MECHANISM_FALLBACK_TO_START] + coverage.uses[MECHANISM_FALLBACK_TO_SNAPSHOT] > 0;
        for (size_t file = 0; cluster_moves(cluster).all > moves && file < FILES; file++)
            files->origins[file] = files->contents[file].count;
        moves = cluster_moves(cluster).all;
    }
    seen->fallbacks += has_fallen_back;
    seen->moves += cluster_moves(cluster).all;
    seen->undone += lp_counts(cluster_lp(cluster, 0)).undone;
    seen->failures += lp_ended(cluster_lp(cluster, 0)) == ENDED_FAILED;
    cluster_free(cluster);
}

static void compare_seed(const wd_model *definition, uint64_t seed, struct coverage *seen) {
    bytes refusal = {0};
    struct model *model = model_build(&(struct model_request){definition, .until = "100000", .seed = seed}, &refusal);
    cr_assert(model && model->files.count == TRACE, "%s", bytes_text(&refusal));
    const struct wanted_effects wanted = {.trace = true, .files = true, .plan.unusual_kinds = seed % 2 << ROW_INIT};
    struct files expected = files_new();
    struct reference *reference = reference_new(model, wanted, MAX_CHAIN, &expected.sink);
    while (reference_step(reference))
        continue;
    reference_free(reference);

    const uint32_t ranks = 2 + (uint32_t)(hash_mix(seed, 1) % 5);
    struct files actual = files_new();
    for (uint32_t rank = 1; rank < ranks; rank++)
        if (hash_mix(seed, 10 + rank) % 4 != 0)
            actual.rows.writers[actual.rows.writer_count++] = rank;
    struct ownership *ownership = deal_at_random(model, ranks, seed);
    simulate((struct lp_options){.model = model,
                                 .ownership = ownership,
                                 .sink = &actual.sink,
                                 .row_sink = &actual.rows,
                                 .wanted = wanted,
                                 .max_chain = MAX_CHAIN,
                                 .memory_budget = hash_mix(seed, 2) % 4 == 0 ? 4 << 20 : 1 << 30,
                                 .may_pause = hash_mix(seed, 3) % 2 == 0,
                                 .may_fall_back = true,
                                 .forced_border_depth = (uint32_t)(hash_mix(seed, 4) % 4),
                                 .forced_many = (uint32_t)(hash_mix(seed, 5) % 4)},
             ranks, &actual, seen);
    for (size_t file = 0; file < FILES; file++)
        cr_assert(actual.written[file] == expected.written[file] &&
                      strcmp(bytes_text(&actual.contents[file]), bytes_text(&expected.contents[file])) == 0,
                  "seed %llu: file %zu differs", (unsigned long long)seed, file);
    seen->sections += actual.sections;
    seen->long_chains += actual.long_chains;
    files_free(&actual);
    files_free(&expected);
    ownership_free(ownership);
    model_free(model);
}

static void compare_seeds(const wd_model *definition) {
    struct coverage seen = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        compare_seed(definition, seed, &seen);
    cr_assert(seen.sections > 2000 && seen.long_chains > 1000 && seen.undone > 1000 && seen.fallbacks > 10 &&
                  seen.moves > 100 && seen.failures > 10,
              "%lu sections, %lu long chains, %lu undone, %lu fallbacks, %lu moves, %lu failures", seen.sections,
              seen.long_chains, seen.undone, seen.fallbacks, seen.moves, seen.failures);
}

Test(sections, classic_models) {
    compare_seeds(&random_model);
}

Test(sections, models_with_bags) {
    compare_seeds(&random_parallel_model);
}

/* Rows of one stamp must stay in the order of their addresses. */
Test(sections, merging_is_stable_however_ticks_are_spread) {
    struct chains chains;
    chains_init(&chains);
    struct row_merger merger = {0};
    for (uint64_t seed = 0; seed < 300; seed++) {
        const size_t count = 1 + hash_mix(seed, 0) % (seed % 10 == 0 ? 20000 : 200);
        struct row_pile pile = {0};
        for (size_t i = 0; i < count; i++) {
            const uint64_t draw = hash_mix(seed, i + 1);
            const uint64_t tick = draw % 1000 == 0 ? draw >> 1 : draw >> 1 >> seed % 64;
            const struct stamped_row row = {(wd_time)tick, order_alone((uint32_t)draw % 5), draw % 3, 0,
                                            (uint32_t)draw % 23};
            *(struct stamped_row *)bytes_extend(&pile.rows, row_bytes(&row)) = row;
        }
        row_pile_find_runs(&pile, &chains, 0, false);
        row_merge(&merger, &chains, &pile);
        size_t ordered = 1;
        for (size_t i = 1; i < merger.sorted.count; i++) {
            const struct stamped_row *a = merger.sorted.items[i - 1];
            const struct stamped_row *b = merger.sorted.items[i];
            const struct stamp first = row_stamp(a);
            const struct stamp second = row_stamp(b);
            ordered += stamp_before(&chains, &first, &second) || (!stamp_before(&chains, &second, &first) && a < b);
        }
        cr_assert(merger.sorted.count == count && ordered == count, "seed %llu", (unsigned long long)seed);
        row_pile_free(&pile);
    }
    row_merger_free(&merger);
    chains_free(&chains);
}
