#include "support/program.h"

#include <string.h>

ProgramSuite(vcd);

/* Prints each change as "time path value", with the names that the declarations give. */
static const char *changes_in(const char *file) {
    const struct outcome outcome = run_shell(
        "awk '$1 == \"$scope\" { path[depth + 1] = path[depth] \"/\" $3; depth++ } $1 == \"$upscope\" { depth-- }"
        "     $1 == \"$var\" { if ($4 in name) exit 1; name[$4] = path[depth] \"/\" $5 }"
        "     /^#/ { time = substr($0, 2) } /^1/ { print time, name[substr($0, 2)] }"
        "     /^[sb]/ { print time, name[$2], substr($1, 2) } END { if (depth) exit 1 }' %s",
        file);
    cr_assert_eq(outcome.status, 0);
    return outcome.out;
}

Test(vcd, holds_states_and_messages) {
    cr_assert_eq(run_program(1, "run pingpong --until 6 --trace t.vcd").status, 0);
    cr_assert(strstr(file_read("t.vcd"), "$timescale 1 ns $end"));
    cr_assert_str_eq(changes_in("t.vcd"), "0 /Pair/sender/state Send\n"
                                          "0 /Pair/receiver/state Receive\n"
                                          "2000000000 /Pair/sender/outputs/msg\n"
                                          "2000000000 /Pair/sender/state Receive\n"
                                          "2000000000 /Pair/receiver/inputs/msg\n"
                                          "2000000000 /Pair/receiver/state Accept\n"
                                          "5000000000 /Pair/receiver/outputs/ack\n"
                                          "5000000000 /Pair/receiver/state Receive\n"
                                          "5000000000 /Pair/sender/inputs/ack\n"
                                          "5000000000 /Pair/sender/state Send\n");
}

Test(vcd, holds_indices_and_values_of_the_chosen_atomics) {
    cr_assert_eq(run_program(1, "run room --set rooms=200 --until 2 --trace t --trace-format vcd --trace-from 1 "
                                "--trace-only 'room[150],set_point'")
                     .status,
                 0);
    const char *changes = changes_in("t");
    cr_assert(strstr(changes, "1000000000 /Building/set_point/outputs/value@value 10\n"), "%s", changes);
    cr_assert(strstr(changes, "1000000000 /Building/room[150]/inputs/in@index 10\n"), "%s", changes);
    cr_assert(changes[0] == '1' && !strstr(changes, "heater") && !strstr(file_read("t"), "room[149]"));
}

Test(vcd, names_and_states_stay_one_word) {
    file_write("odd.json",
               "{\"root\": \"T\", \"tick\": 0.25, \"types\": {\"A\": {\"initial\": \"a b\\n#9\\\\\", \"states\": "
               "{\"a b\\n#9\\\\\": {\"ta\": 1, \"next\": \"$end\"}, \"$end\": {}}}, "
               "\"T\": {\"components\": {\"x $end\": \"A\"}}}}");
    cr_assert_eq(run_program(1, "run odd.json --trace t.VCD").status, 0);
    cr_assert(strstr(file_read("t.VCD"), "one second stands for one tick"));
    cr_assert_str_eq(changes_in("t.VCD"), "0 /T/x%20%24end/state a\\040b\\012#9\\134\n4 /T/x%20%24end/state $end\n");
}

Test(vcd, is_the_same_on_any_ranks_and_across_checkpoints) {
#define PHOLD "run phold --set lps=32 --partition scatter "
    cr_assert_eq(run_program(1, PHOLD "--until 20 --trace whole.vcd").status, 0);
    cr_assert_eq(run_program(2, PHOLD "--until 9 --trace t.vcd --checkpoint kept").status, 0);
    cr_assert_eq(run_program(3, PHOLD "--until 20 --trace t.vcd --resume kept").status, 0);
    assert_same_file("whole.vcd", "t.vcd");
}

/* All of DEVStone happens in one instant. It ends passive, which leaves a checkpoint from within that instant. */
Test(vcd, a_resumed_instant_is_not_announced_twice) {
#define STONE "run devstone --set type=HI --set width=60 --set depth=60 "
    cr_assert_eq(run_program(1, STONE "--trace whole.vcd").status, 0);
    cr_assert_eq(run_program(1, STONE "--trace t.vcd --checkpoint kept --checkpoint-every 1ms").status, 0);
    cr_assert_eq(run_program(1, STONE "--trace t.vcd --resume kept").status, 0);
    cr_assert_eq(run_shell("cmp whole.vcd t.vcd").status, 0);
}
