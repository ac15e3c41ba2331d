/* A checkpoint remembers its run's options, inputs and outputs. */
#include "support/program.h"

ProgramSuite(knows_its_run);

#define ROOM "run room --json"
#define OUTPUTS(folder) " --out " folder " --trace " folder "/t.txt --trace-format vcd --trace-from 3"

static void assert_same_outputs(const char *folder) {
    assert_same_file("whole/room.csv", text_format("%s/room.csv", folder));
    assert_same_file("whole/t.txt", text_format("%s/t.txt", folder));
}

static struct outcome run_whole_and_half(void) {
    cr_assert_eq(run_shell("mkdir -p whole work/o && cd work && '" PROGRAM "' " ROOM
                           " --set rooms=2 --seed 3 --until 50 --checkpoint ck" OUTPUTS("o"))
                     .status,
                 0);
    return run_program(1, ROOM " --set rooms=2 --seed 3" OUTPUTS("whole"));
}

Test(knows_its_run, outputs_go_on_from_any_folder) {
    const struct outcome whole = run_whole_and_half();
    cr_assert_eq(run_program(2, ROOM " --until 70 --resume work/ck --checkpoint work/ck").status, 0);
    assert_same_result(whole, run_program(1, ROOM " --resume work/ck"));
    assert_same_outputs("work/o");
}

Test(knows_its_run, a_copied_working_folder_leaves_the_original_alone) {
    const struct outcome whole = run_whole_and_half();
    const char *rows = file_read("work/o/room.csv");
    assert_same_result(whole, run_shell("cp -r work copy && cd copy && '" PROGRAM "' " ROOM " --resume ck"));
    assert_same_outputs("copy/o");
    cr_assert_str_eq(file_read("work/o/room.csv"), rows);
}

Test(knows_its_run, an_output_is_forgotten_only_on_request) {
    const struct outcome whole = run_whole_and_half();
    cr_assert_eq(run_shell("mv work/o moved").status, 0);
    assert_fails(run_program(1, ROOM " --resume work/ck --checkpoint work/ck"), 2, "room.csv is gone");
    assert_same_result(whole, run_program(1, ROOM " --resume work/ck"));
    assert_same_result(whole, run_program(1, ROOM " --resume work/ck --checkpoint other --drop-outputs"));
    assert_same_result(whole, run_program(1, ROOM " --resume work/ck --out moved --trace moved/t.txt"));
    assert_same_outputs("moved");
}

#define FLOWS(bytes) "printf 'src,dst,bytes,start\\n0,5," bytes ",0\\n'"

Test(knows_its_run, piped_input) {
    cr_assert_eq(
        run_shell(FLOWS("90000") " | '" PROGRAM "' run network --set flows=/dev/stdin --until 1us --checkpoint ck")
            .status,
        0);
    const char *const resume = "'" PROGRAM "' run network --resume ck";
    assert_fails(run_shell(FLOWS("90001") " | %s --set flows=/dev/stdin", resume), 2,
                 "the file of parameter flows is not what it was");
    assert_fails(run_shell("%s", resume), 2, "read parameter flows from a pipe");
    cr_assert_eq(run_shell(FLOWS("90000") " >flows.csv && %s --set flows=flows.csv", resume).status, 0);
}

Test(knows_its_run, an_input_is_found_from_another_folder) {
    cr_assert_eq(run_shell("mkdir work && cd work && " FLOWS(
                               "90000") " >flows.csv && '" PROGRAM
                                        "' run network --set flows=flows.csv --until 1us --checkpoint ck")
                     .status,
                 0);
    cr_assert_eq(outcome_number(run_program(2, "run network --json --resume work/ck"), "results.flows_completed"), 1);
}

Test(knows_its_run, inputs_that_exchange_their_contents) {
    file_write("a.txt", "1\n2\n3000\n");
    file_write("b.txt", "1\n2\n4000\n");
    file_write("m.json", "{\"root\": \"R\", \"types\": {\"R\": {\"components\": {"
                         "\"a\": {\"type\": \"Generator\", \"set\": {\"file\": \"a.txt\"}},"
                         "\"b\": {\"type\": \"Generator\", \"set\": {\"file\": \"b.txt\"}}}}}}");
    cr_assert_eq(
        run_program(1, "run m.json --until 2 --checkpoint ck && mv a.txt c && mv b.txt a.txt && mv c b.txt").status, 0);
    assert_fails(run_program(1, "run m.json --resume ck"), 2, "a.txt is not what it was");
}

Test(knows_its_run, an_output_that_a_parameter_names_is_no_input) {
    file_write("m.json",
               "{\"root\": \"R\", \"types\": {\"R\": {\"components\": {"
               "\"x\": {\"type\": \"Schedule\", \"set\": {\"during\": 1, \"from\": 6, \"until\": 9, \"period\": 24}},"
               "\"log\": {\"type\": \"Recorder\", \"set\": {\"needs\": \"x\", \"file\": \"log.csv\"}}}}}}");
    cr_assert_eq(run_program(1, "run m.json --out . --until 90").status, 0);
    const char *whole = file_read("log.csv");
    cr_assert_eq(run_program(1, "run m.json --out . --until 40 --checkpoint ck").status, 0);
    cr_assert_eq(run_program(1, "run m.json --until 90 --resume ck").status, 0);
    cr_assert_str_eq(file_read("log.csv"), whole);
}

/* glibc fills fresh memory with the byte that it is given here. */
Test(knows_its_run, and_nothing_of_the_memory_around_it) {
    for (int fill = 1; fill <= 2; fill++)
        cr_assert_eq(run_shell("MALLOC_PERTURB_=%d '" FIXTURES "' run keeper --until 90 --checkpoint ck && "
                               "mv ck/checkpoint %d",
                               fill, fill)
                         .status,
                     0);
    cr_assert_eq(run_shell("cmp 1 2").status, 0);
}

Test(knows_its_run, in_a_folder_of_any_name) {
    const char *folder = text_format("nfs:%0100d/%0200d", 1, 2);
    cr_assert_eq(run_program(2, "run pingpong --until 5 --checkpoint %s", folder).status, 0);
    cr_assert_eq(run_program(2, "run pingpong --resume %s", folder).status, 0);
}

Test(knows_its_run, a_folder_that_one_rank_cannot_see_is_refused_at_the_start) {
    const struct outcome outcome =
        run_shell("mkdir first && %s sh -c 'if [ \"${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\" = 0 ]; then cd first; fi; "
                  "exec \"$0\" \"$@\"' '" PROGRAM "' run pingpong --until never --checkpoint ck",
                  launcher(2));
    assert_fails(outcome, 2, "on rank 1");
    cr_assert_neq(run_shell("ls first/ck/*.partial").status, 0);
}
