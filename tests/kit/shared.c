/* Shared fields, and the terrain made of them. */
#include "kit/kit.h"

ProgramSuite(shared);

Test(shared, random_operations_agree_with_one_plain_array) {
    static const char *const kinds[] = {"compared",   "joined",        "already_exists", "updated",  "notice",
                                        "publishing", "new_publisher", "closing",        "destroyed"};
    for (int seed = 0; seed < 12; seed++) {
        const struct outcome run =
            run_kit_fixture(1, "run random-fields --seed %d --set dimensions=%d --set delay=%s --json", seed,
                            1 + seed % 6, seed < 6 ? "0" : "0.1");
        for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
            cr_assert_gt(result(run, kinds[i]), 0, "no %s with seed %d", kinds[i], seed);
    }
}

Test(shared, they_do_so_across_ranks_and_under_rollback) {
    assert_exact(KIT_FIXTURES, "random-fields --set steps=400 --set dimensions=3");
    assert_exact(KIT_FIXTURES, "random-fields --set steps=400 --set delay=0.2 --seed 2");
}

Test(shared, misuse_is_named) {
    static const char *const cases[][2] = {
        {"too-large", "a shared field holds 1 byte to 255 MiB"},
        {"write-early", "it cannot write to a shared field while it is waiting to join"},
        {"write-outside", "reaches outside the shared field"},
        {"read-outside", "is outside its window"},
        {"join-twice", "it must resign from a shared field before"},
        {"long-trailer", "above the limit of 4096"},
        {"stray-message", "a keeper takes only the requests of wd_shared"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_kit_fixture(1, "run field-misuse --set how=%s", cases[i][0]), 1, cases[i][1]);
}

Test(shared, the_answer_to_an_abandoned_request_is_ignored) {
    const struct outcome run = run_kit_fixture(1, "run field-misuse --set how=hasty-rejoin 2>&1");
    const char *ignored = strstr(run.out, "ignored as something else");
    cr_assert(run.status == 0 && ignored && strstr(ignored, "joined as subscriber"), "%s", run.out);
}

Test(shared, terrain_ends_the_same_in_both_modes_and_on_any_ranks) {
    const struct outcome continuous = assert_exact(PROGRAM, "terrain --set size=100 --set steps=20");
    const struct outcome on_demand =
        assert_exact(PROGRAM, "terrain --set size=100 --set steps=20 --set mode=on-demand");
    cr_assert_gt(result(continuous, "mean_temperature"), 0);
    cr_assert_eq(result(on_demand, "mean_temperature"), result(continuous, "mean_temperature"));
    cr_assert_neq(result(continuous, "view_checksum"), 0);
    cr_assert_eq(result(on_demand, "view_checksum"), result(continuous, "view_checksum"));
}

Test(shared, only_the_changed_rectangles_travel) {
    for (int patch = 4; patch <= 64; patch *= 4) {
        const struct outcome run =
            run_program(1, "run terrain --set size=2048 --set steps=10 --set patch=%d --json", patch);
        cr_assert_eq(result(run, "flux_bytes_sent"), 2 * 10 * patch * patch * 4);
    }
}

Test(shared, a_model_file_couples_members_by_their_ports_names) {
    const struct outcome run = run_parts("'thermometer': 'Thermometer', 'ground': 'Ground', 'temperature': 'Keeper',"
                                         "'sun': 'Sun', 'flux': {'type': 'Keeper', 'set': {'delay': 0.1}}",
                                         "", "");
    cr_assert_eq(result(run, "flux_writes"), 100);
    cr_assert_eq(result(run, "temperature_writes"), 100);
    cr_assert_gt(result(run, "mean_temperature"), 0);
}
