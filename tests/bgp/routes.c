/* Converged routes, against values worked out by hand and against a static computation. */
#include "support/program.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

ProgramSuite(bgp_routes);

/* as,via,length,path of each row. */
static const char *routes_in(const char *folder) {
    return run_shell("tail -n +2 %s/routes.csv | cut -d, -f1-4", folder).out;
}

Test(bgp_routes, policy_beats_length_and_leaves_no_valley) {
    file_write("net.txt", "20|10|-1\n30|20|-1\n"
                          "10|30|0\n"                            /* 30 prefers its customer's longer route */
                          "10|40|0\n"                            /* 40 learns from a peer, so it tells */
                          "40|50|0\n"                            /* neither its peer */
                          "60|40|-1\n"                           /* nor its provider, */
                          "40|4200000000|-1\n30|4200000000|-1\n" /* but its customer */
                          "20|70|-1\n40|70|-1\n");               /* a tie goes to the lower number */
    const struct outcome run = run_program(1, "run bgp --set topology=net.txt --set origin=AS10 --json --out out");
    cr_assert_str_eq(routes_in("out"), "10,origin,0,\n20,customer,1,10\n30,customer,2,20 10\n40,peer,1,10\n"
                                       "50,none,0,\n60,none,0,\n70,provider,2,20 10\n4200000000,provider,2,40 10\n");
    cr_assert_eq(outcome_number(run, "results.via_customer"), 2);
    cr_assert_eq(outcome_number(run, "results.via_peer"), 1);
    cr_assert_eq(outcome_number(run, "results.via_provider"), 2);
    cr_assert_eq(outcome_number(run, "results.no_route"), 2);
    cr_assert_eq(outcome_number(run, "results.path_length_sum"), 8);
}

enum { ASES = 60, LINKS = 130, NUMBER_STEP = 70001 };
enum { NONE, CUSTOMER, PEER, PROVIDER, ORIGIN };

struct internet {
    int relation[ASES][ASES]; /* what the second is to the first */
    int via[ASES], length[ASES], next_hop[ASES];
};

static int draw(uint64_t *state, int bound) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (int)((*state >> 33) % (uint64_t)bound);
}

/* Providers may form cycles. */
static void write_random_internet(struct internet *internet, uint64_t seed) {
    FILE *file = fopen("net.txt", "we");
    cr_assert(file);
    for (int link = 0; link < LINKS; link++) {
        const int a = link < ASES ? link : draw(&seed, ASES);
        const int b = (a + 1 + draw(&seed, ASES - 1)) % ASES;
        const bool peers = draw(&seed, 3) == 0;
        if (internet->relation[a][b] != NONE)
            continue;
        internet->relation[a][b] = peers ? PEER : CUSTOMER;
        internet->relation[b][a] = peers ? PEER : PROVIDER;
        cr_assert(fprintf(file, "%d|%d|%d\n", a * NUMBER_STEP, b * NUMBER_STEP, peers ? 0 : -1) > 0);
    }
    cr_assert(fclose(file) == 0);
}

/* Breadth first, for one kind of route after another. */
static void solve(struct internet *internet, int origin) {
    internet->via[origin] = ORIGIN;
    for (int kind = CUSTOMER; kind <= PROVIDER; kind++) {
        for (int length = 0; length < ASES; length++) {
            for (int from = 0; from < ASES; from++) {
                const int via = internet->via[from];
                const bool offers = via == ORIGIN || via == CUSTOMER || (via != NONE && kind == PROVIDER);
                for (int to = 0; offers && internet->length[from] == length && to < ASES; to++) {
                    if (internet->via[to] == NONE && internet->relation[to][from] == kind) {
                        internet->via[to] = kind;
                        internet->length[to] = length + 1;
                        internet->next_hop[to] = from;
                    }
                }
            }
        }
    }
}

static const char *expected_routes(const struct internet *internet) {
    static const char *const names[] = {"none", "customer", "peer", "provider", "origin"};
    const char *rows = "";
    for (int as = 0; as < ASES; as++) {
        rows = text_format("%s%d,%s,%d,", rows, as * NUMBER_STEP, names[internet->via[as]], internet->length[as]);
        for (int hop = as; internet->length[hop] > 0; hop = internet->next_hop[hop])
            rows = text_format("%s%s%d", rows, hop == as ? "" : " ", internet->next_hop[hop] * NUMBER_STEP);
        rows = text_format("%s\n", rows);
    }
    return rows;
}

Test(bgp_routes, random_internets_reach_the_static_solution_and_then_forget_it) {
    static const char *const timings[] = {"", "--set mrai=0 --set processing=0 --set delay=0",
                                          "--set withdrawals=paced --set jitter=1 --set processing=2s"};
    double loops = 0;
    for (int seed = 0; seed < 24; seed++) {
        struct internet internet = {0};
        write_random_internet(&internet, (uint64_t)seed);
        solve(&internet, seed);
        const char *command = text_format("run bgp --set topology=net.txt --set origin=%d --seed %d %s --json",
                                          seed * NUMBER_STEP, seed, timings[seed % 3]);
        cr_assert_eq(run_program(1, "%s --out out", command).status, 0);
        cr_assert_str_eq(routes_in("out"), expected_routes(&internet), "seed %d", seed);

        /* The early one catches the announcement still spreading. */
        const struct outcome withdrawn = run_program(1, "%s --set withdraw_at=%s", command, seed % 2 ? "1000" : "0.2");
        cr_assert_eq(outcome_number(withdrawn, "results.no_route"), ASES - 1, "seed %d", seed);
        cr_assert_geq(outcome_number(withdrawn, "results.convergence_time"), 0);
        loops += outcome_number(withdrawn, "results.loops_detected");
    }
    cr_assert_gt(loops, 0);
}

Test(bgp_routes, every_launch_gives_the_same_routes) {
    static const char command[] = "run bgp --set topology=synthetic:20000 --set withdraw_at=100 --until 100.3 --json";
    const struct outcome alone = run_program(1, "%s --out alone", command);
    cr_assert(outcome_number(alone, "results.no_route") > 0 && outcome_number(alone, "results.via_provider") > 0);
    for (int ranks = 2; ranks <= 5; ranks += 3) {
        const struct outcome run = run_program(ranks, "%s --out together --partition block", command);
        assert_same_result(alone, run);
        assert_same_file("alone/routes.csv", "together/routes.csv");
        cr_assert_gt(outcome_number(run, "run.remote_messages"), 0);
    }
    cr_assert_eq(run_program(1, "check bgp --set topology=synthetic:200 --set withdraw_at=10").status, 0);
}

Test(bgp_routes, paths_may_have_1000_hops) {
    cr_assert_eq(
        run_shell("seq 4000000000 4000001000 | awk '{ printf \"%%s|%%.0f|-1\\n\", $1, $1 + 1 }' >net.txt").status, 0);
    const struct outcome run =
        run_program(1, "run bgp --set topology=net.txt --set origin=4000000001 --json --out out");
    cr_assert_eq(outcome_number(run, "results.path_length_sum"), 1000 * 1001 / 2.0 + 1);
    cr_assert(strstr(file_read("out/routes.csv"), "\n4000001001,provider,1000,4000001000 4000000999 "));
    assert_fails(run_program(1, "run bgp --set topology=net.txt"), 1, "more than 1000 hops");
}
