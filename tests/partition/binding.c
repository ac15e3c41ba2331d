#include "partition/binding.h"
#include "partition/support.h"

#include <sched.h>

ProgramSuite(binding);

/* Each rank's CPUs before and after, as lists such as "0-3". */
static struct seat check_plan(const char *node, const char *const *before, const char *const *after) {
    hwloc_topology_t topology = topology_describe(node);
    cr_assert(topology);
    uint32_t ranks = 0;
    while (before[ranks])
        ranks++;
    hwloc_cpuset_t *cpus = allocate(ranks * sizeof *cpus);
    for (uint32_t rank = 0; rank < ranks; rank++)
        hwloc_bitmap_list_sscanf(cpus[rank] = hwloc_bitmap_alloc(), before[rank]);
    const struct seat seat = binding_plan(topology, cpus, ranks, 0);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        char list[64];
        hwloc_bitmap_list_snprintf(list, sizeof list, cpus[rank]);
        cr_assert_str_eq(list, (after ? after : before)[rank]);
    }
    cr_assert_eq(seat.moves, after != NULL);
    cpusets_free(cpus, ranks);
    hwloc_topology_destroy(topology);
    return seat;
}

#define LISTS(...) ((const char *const[]){__VA_ARGS__, NULL})

Test(binding, unbound_ranks_get_whole_shares_so_that_other_runs_have_room) {
    cr_assert_not(check_plan("package:2 core:4 pu:2", LISTS("0-15", "0-15"), LISTS("0-7", "8-15")).is_oversubscribed);
    cr_assert_not(check_plan("core:4 pu:2", LISTS("0-7", "0-7", "0-7"), LISTS("0-1", "2-3", "4-7")).is_oversubscribed);
}

Test(binding, a_binding_of_any_rank_is_left_alone) {
    cr_assert_not(check_plan("core:4 pu:1", LISTS("3", "2"), NULL).is_oversubscribed);
    cr_assert_not(check_plan("core:4 pu:1", LISTS("0-3", "0"), NULL).is_oversubscribed);
    cr_assert_not(check_plan("core:4 pu:1", LISTS("2-3", "2-3"), NULL).is_oversubscribed);
}

Test(binding, more_ranks_than_cores_is_oversubscription) {
    cr_assert(check_plan("core:2 pu:2", LISTS("0-3", "0-3", "0-3"), NULL).is_oversubscribed);
    cr_assert(check_plan("core:8 pu:1", LISTS("5", "5"), NULL).is_oversubscribed);
    cr_assert_not(check_plan("core:8 pu:1", LISTS("4", "5", "5"), NULL).is_oversubscribed);
}

Test(binding, ranks_know_what_they_share) {
    hwloc_topology_t topology = topology_describe("package:2 l3:2 l2:2 core:1 pu:1");
    struct machine machine = machine_of_nodes(topology, 2, 16);
    for (uint32_t rank = 0; rank < 16; rank++) {
        const struct location expected = {{rank / 8 * 8, rank / 4 * 4, rank / 2 * 2, rank}};
        cr_assert(memcmp(&machine.locations[rank], &expected, sizeof expected) == 0);
    }
    machine_free(&machine);
    hwloc_topology_destroy(topology);
}

Test(binding, a_launch_divides_the_machine) {
    hwloc_topology_t topology = NULL;
    cpu_set_t own;
    cr_assert(hwloc_topology_init(&topology) == 0 && hwloc_topology_load(topology) == 0);
    cr_assert_eq(sched_getaffinity(0, sizeof own, &own), 0);
    const int cpus = CPU_COUNT(&own);
    const bool can_divide = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) > 1 &&
                            hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU) == cpus;
    hwloc_topology_destroy(topology);
    cr_assert_eq(outcome_number(run_models(1, "run affinity --json"), "results.cpus"), 2 * cpus);
    cr_assert_eq(outcome_number(run_models(2, "run affinity --json"), "results.cpus"), can_divide ? cpus : 2 * cpus);
}
