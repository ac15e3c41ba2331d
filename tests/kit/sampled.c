/* Sampled components, and the room made of them. */
#include "kit/kit.h"

ProgramSuite(sampled);

static const char *rounded(const char *path) {
    return run_shell("awk -F, 'NR > 1 { printf \"%%d,%%.2f,%%.2f,%%.2f,%%s\\n\", $1, $2, $3, $4, "
                     "$5 == \"on\" || $5 == 300 ? \"on\" : \"off\" }' %s",
                     path)
        .out;
}

Test(sampled, the_room_follows_its_table_from_c_and_from_a_model_file) {
    const char *expected = strchr(file_read(CASES "room-heating.csv"), '\n') + 1;
    assert_exact(PROGRAM, "room");
    cr_assert(strstr(file_read("alone/room.csv"), "hour,room,outside,set_point,heater\n0,9.622,6.5,10,off\n"));
    cr_assert_str_eq(rounded("alone/room.csv"), expected);
    assert_exact(PROGRAM, "'" EXAMPLES "heated-room.json'");
    cr_assert_str_eq(rounded("alone/log.csv"), expected);
}

Test(sampled, a_building_agrees_with_a_plain_loop) {
    enum { ROOMS = 7, HOURS = 60 };
    double rooms[ROOMS];
    double total = 0;
    for (int room = 0; room < ROOMS; room++)
        rooms[room] = 10;
    for (int hour = 0; hour < HOURS; hour++) {
        const double outside = 8 - 3 * cos(2 * M_PI * (hour - 4) / 24);
        const double set_point = hour % 24 >= 6 && hour % 24 < 11 ? 18 : 10;
        double left = rooms[0];
        total = 0;
        for (int room = 0; room < ROOMS; room++) {
            const double own = rooms[room];
            const double right = room + 1 < ROOMS ? rooms[room + 1] : own;
            const double watts = (own < set_point ? 300 : 0) - 6 * (1 + 0.5 * room / ROOMS) * (own - outside) -
                                 3 * (2 * own - left - right);
            total += rooms[room] += watts * 3600 / 2e5;
            left = own;
        }
    }
    const struct outcome run = assert_exact(PROGRAM, text_format("room --set rooms=%d --until %d", ROOMS, HOURS));
    cr_assert_float_eq(result(run, "mean_final_temperature"), total / ROOMS, 1e-9);
    assert_fails(run_program(1, "run room --set capacity=1000"), 2, "unstable");
}

/* "odd" asks for "costly" at odd steps, and "third" at every third. Nothing needs "unused", or three of the cells. */
Test(sampled, a_value_is_computed_only_when_asked_for_and_once) {
    assert_exact(KIT_FIXTURES, "asking");
    cr_assert_str_eq(run_shell("tail -n +2 alone/computed.csv | LC_ALL=C sort | tr '\\n' ' '").out,
                     "0,cell,200 0,clock,0 0,costly,210 0,odd,-1 0,third,220 "
                     "1,cell,201 1,clock,1 1,costly,211 1,odd,211 "
                     "2,clock,2 2,odd,-1 "
                     "3,cell,203 3,clock,3 3,costly,213 3,odd,213 3,third,223 "
                     "4,clock,4 4,odd,-1 ");
    assert_fails(run_kit_fixture(1, "run asking --set how=unasked"), 1, "reads \"costly\" without having asked");
}

Test(sampled, random_networks_compute_what_a_recursive_evaluation_does) {
    for (int seed = 0; seed < 60; seed++) {
        const struct outcome run = run_kit_fixture(1, "run random-values --seed %d --out out", seed);
        cr_assert_eq(run.status, 0, "seed %d: %s", seed, run.err);
        const long rows = strtol(run_shell("wc -l <out/computed.csv").out, NULL, 10) - 1;
        cr_assert(rows > 0 && strstr(run.err, text_format("expect %ld computations", rows)), "seed %d", seed);
    }
    assert_exact(KIT_FIXTURES, "random-values");
}

Test(sampled, a_category_brings_each_values_attributes) {
    cr_assert_eq(run_kit_fixture(1, "run asking --set how=attributes --until 1 --out out").status, 0);
    cr_assert_str_eq(file_read("out/computed.csv"), "time,name,value\n0,total,3070\n");
    assert_fails(run_kit_fixture(1, "run asking --set how=no-attribute"), 1, "\"desk\" has no attribute \"floor\"");
}

static const char *sum(const char *name, const char *settings) {
    return text_format("'%s': {'type': 'Sum', 'set': {%s}}", name, settings);
}

/* Each is the other's previous value, so they must be computed at the steps between the rows too. */
Test(sampled, previous_values_break_a_cycle) {
    const char *parts =
        text_format("%s, %s, 'log': {'type': 'Recorder', 'set': {'needs': 'x, previous x', 'every': 3}}",
                    sum("a", "'name': 'x', 'needs': 'previous x, previous b', 'initial': 1"),
                    sum("b", "'needs': 'previous x', 'step': 0.5"));
    cr_assert_eq(run_parts(parts, "", "--until 5").status, 0);
    cr_assert_str_eq(file_read("out/log.csv"), "time,x,previous x\n0,1,1\n1.5,5,3\n3,21,13\n4.5,89,55\n");
}

Test(sampled, a_value_can_be_imposed_from_outside) {
    file_write(
        "model.json",
        "{\"root\": \"R\", \"types\": {"
        "\"Host\": {\"outputs\": [\"out\"], \"components\": {\"v\": {\"type\": \"Sum\", \"set\": "
        "{\"constant\": 7, \"every\": 1, \"step\": 100}}}, \"couplings\": [{\"from\": \"v.value\", \"to\": \"out\"}]},"
        "\"R\": {\"components\": {\"host\": \"Host\","
        "\"log\": {\"type\": \"Recorder\", \"set\": {\"needs\": \"night\"}},"
        "\"night\": {\"type\": \"Schedule\", \"set\": {\"from\": 3, \"until\": 1, \"period\": 4}}},"
        "\"couplings\": [{\"from\": \"host.out\", \"to\": \"night.set\", \"delay\": 3.5}]}}}");
    cr_assert_eq(run_program(1, "run model.json --until 6 --out out").status, 0);
    cr_assert_str_eq(file_read("out/log.csv"), "time,night\n0,1\n1,0\n2,0\n3,1\n4,7\n5,7\n");
}

Test(sampled, mistakes_are_named) {
    static const char *const cases[][3] = {
        {"'needs': 'c'", "", "component \"a\": it needs the value \"c\", which no component provides"},
        {"", "'name': 'a'", "component \"b\": the value \"a\" is already provided by \"a\""},
        {"'needs': 'b'", "'needs': 'a'", "values form a cycle: \"a\" needs \"b\" needs \"a\""},
        {"'needs': 'all x', 'category': 'x'", "", "values form a cycle: \"a\" needs \"a\""},
        {"'needs': 'b[0]'", "", "names an element that does not exist"},
        {"'needs': 'b[i-1]'", "", "needs two arrays of one size"},
        {"'needs': 'b[k]'", "", "\"b[k]\" has a wrong index"},
        {"'needs': 'b', 'weights': '1, 2'", "", "there are 2 for 1 needs"},
        {"'attributes': 'area'", "", "\"area\" is not name=number"},
        {"'attributes': 'x=1, x=2'", "", "\"x\" is given twice"},
        {"'step': 1", "'step': 2", "its step differs from that of \"a\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_parts(text_format("%s, %s", sum("a", cases[i][0]), sum("b", cases[i][1])), "", ""), 2,
                     cases[i][2]);
    cr_assert(
        strstr(run_parts(sum("a", "'needs': 'all haet', 'every': 1"), "", "--until 1").err, "\"haet\" has no values"));
    cr_assert(strstr(run_parts(sum("a", ""), "", "").err, "none is ever computed"));
    assert_fails(run_shell("sed 's/\"components\"/\"select_rules\": [{\"among\": [\"log\", \"room\"], \"pick\": "
                           "\"log\"}], &/' '" EXAMPLES "heated-room.json' >ruled.json && '" PROGRAM "' run ruled.json"),
                 2, "cannot have a Select function");
}
