/* What holds for every model and machine. */
#include "base/hash.h"
#include "kernel/random_model.h"
#include "partition/automatic.h"
#include "partition/graph.h"
#include "partition/models.h"
#include "partition/packing.h"
#include "partition/partition_file.h"
#include "partition/simple.h"
#include "runtime/population.h"
#include "support/program.h"

ProgramSuite(placement);

static void check_symmetry(const struct graph *graph) {
    uint64_t balance = 0;
    for (uint32_t vertex = 0; vertex < graph->vertices; vertex++) {
        for (uint32_t edge = graph->first[vertex]; edge < graph->first[vertex + 1]; edge++) {
            const uint32_t other = graph->neighbours[edge];
            bool is_simple = other != vertex && graph->costs[edge] > 0;
            for (uint32_t earlier = graph->first[vertex]; earlier < edge; earlier++)
                is_simple &= graph->neighbours[earlier] != other;
            if (!is_simple)
                cr_assert_fail("vertex %u has a loop, a parallel edge or a free one", vertex);
            balance += hash_mix(hash_mix(vertex, 0) + other, graph->costs[edge]) -
                       hash_mix(hash_mix(other, 0) + vertex, graph->costs[edge]);
        }
    }
    cr_assert_eq(balance, 0);
}

/* The reader checks that Select groups are whole, and that every rank exists. */
static void check_round_trip(const struct model *model, const uint32_t *owners, uint32_t ranks) {
    bytes text = {0};
    bytes problem = {0};
    partition_file_print(model, owners, ranks, &text);
    file_write("partition.txt", bytes_text(&text));
    uint32_t *read = partition_file_read(model, ranks, "partition.txt", &problem);
    cr_assert(read, "seed %llu: %s", (unsigned long long)model->seed, bytes_text(&problem));
    cr_assert(memcmp(read, owners, model->root->atomics * sizeof *read) == 0);
    free(read);
    bytes_free(&text);
}

Test(placement, random_models_get_valid_partitions_that_survive_a_file) {
    int with_groups = 0;
    for (uint32_t seed = 1; seed <= 300; seed++) {
        bytes problem = {0};
        struct model *model =
            model_build(&(struct model_request){.definition = &random_model, .seed = seed, .loads = true}, &problem);
        struct workload workload;
        cr_assert(model && workload_build(&workload, model, NULL, SIZE_MAX, &problem) == WORKLOAD_BUILT);
        struct graph graph = graph_of_workload(&workload);
        check_symmetry(&graph);
        struct machine machine = machine_of_nodes(NULL, 1 + seed % 2, 2 + seed % 7);
        uint32_t *owners = partition_automatically(&workload, &machine);
        check_round_trip(model, owners, machine.ranks);
        with_groups += model->root->holds_select_function;
        free(owners);
        machine_free(&machine);
        graph_release(&graph);
        workload_free(&workload);
        model_free(model);
    }
    cr_assert_gt(with_groups, 10);
}

/* On one rank of three, or on a fourth that owns nothing. */
static void check_directory(const struct model *model, struct ownership *ownership, const uint32_t *owners) {
    for (uint32_t rank = 0; rank <= 3; rank++) {
        struct population population;
        population_plan(&population, model, ownership, rank);
        population_fill(&population);
        size_t offset = 0;
        for (uint32_t place = 0; place < model->root->atomics; place++) {
            const uint32_t address = population_address(&population, place);
            const bool is_own = owners[place] == rank;
            if (address != (is_own ? offset / ATOMIC_ALIGNMENT : ADDRESS_REMOTE | owners[place]) ||
                (is_own && population_at(&population, address)->place != place))
                cr_assert_fail("rank %u has the wrong address for place %u", rank, place);
            if (is_own)
                offset += behaviour_atomic_size(population_at(&population, address)->behaviour);
        }
        cr_assert_eq(offset, population.size);
        population_free(&population);
    }
    ownership_free(ownership);
}

Test(placement, the_directory_finds_every_atomic_however_they_are_dealt) {
    for (uint32_t seed = 1; seed <= 100; seed++) {
        bytes problem = {0};
        const struct setting side = {"side", "30"};
        const struct model_request torus = {&torus_model, &side, 1};
        const struct model_request mixed = {.definition = &random_model, .seed = seed, .loads = true};
        struct model *model = model_build(seed % 5 == 0 ? &torus : &mixed, &problem);
        const uint32_t atomics = model->root->atomics;
        uint32_t *owners = allocate(atomics * sizeof *owners);
        for (uint32_t place = 0; place < atomics; place++)
            owners[place] = (uint32_t)(hash_mix(seed, place >> seed % 11) % 3);
        check_directory(model, ownership_of_list(owners, atomics, 3, NULL, NULL), owners);
        check_directory(model, ownership_of_ranges(ranges_of_list(owners, atomics), atomics, 3), owners);
        for (uint32_t place = 0; place < atomics; place++)
            owners[place] = place % 3;
        check_directory(model, ownership_in_turn(atomics, 3), owners);
        free(owners);
        model_free(model);
    }
}

Test(placement, a_rank_lists_no_other_ranks_atomics_if_they_are_dealt_by_a_formula) {
    enum { RANKS = 1000 };
    bytes problem = {0};
    const struct setting side = {"side", "2000"};
    struct model *model = model_build(&(struct model_request){&torus_model, &side, 1}, &problem);
    const uint32_t atomics = model->root->atomics;
    struct ownership *formulas[] = {ownership_of_ranges(partition_block(model, RANKS), atomics, RANKS),
                                    ownership_in_turn(atomics, RANKS)};
    for (size_t i = 0; i < LENGTH(formulas); i++) {
        struct population population;
        population_plan(&population, model, formulas[i], RANKS / 2);
        cr_assert(!formulas[i]->list && population.count == atomics / RANKS);
        cr_assert_lt(population_bytes(&population) - population.size, atomics);
        population_free(&population);
        ownership_free(formulas[i]);
    }
    model_free(model);
}

Test(placement, packing_is_within_one_item_of_even) {
    enum { MOST_ITEMS = 2000, MOST_RANKS = 9 };
    for (uint64_t seed = 0; seed < 200; seed++) {
        const uint32_t count = 1 + (uint32_t)(hash_mix(seed, 0) % MOST_ITEMS) / (1 + (uint32_t)seed % 50);
        const uint32_t ranks = 1 + (uint32_t)seed % MOST_RANKS;
        float loads[MOST_ITEMS];
        uint32_t owners[MOST_ITEMS];
        double total = 0;
        double heaviest = 0;
        for (uint32_t i = 0; i < count; i++) {
            loads[i] = 1000.0F / (float)(1 + hash_mix(seed, i + 1) % 500);
            total += loads[i];
            heaviest = MAX(heaviest, loads[i]);
        }
        const double imbalance = pack_by_load(loads, count, ranks, owners);
        double sums[MOST_RANKS] = {0};
        double most = 0;
        for (uint32_t i = 0; i < count; i++) {
            sums[owners[i]] += loads[i];
            most = MAX(most, sums[owners[i]]);
        }
        cr_assert_leq(most, total / ranks + heaviest);
        cr_assert_float_eq(imbalance, most * ranks / total - 1, 1e-9);
    }
}
