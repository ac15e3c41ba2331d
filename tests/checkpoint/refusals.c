/* A checkpoint that cannot be resumed is refused with the cause, and nothing is overwritten. */
#include "support/program.h"

#include <stdio.h>

ProgramSuite(checkpoint_refusals);

#define MODEL "run phold --set lps=8 --set events=2 --trace t.csv"

static void make_checkpoint(void) {
    cr_assert_eq(
        run_program(1, MODEL " --until 5 --checkpoint ck && cp ck/checkpoint good && cp t.csv good.csv").status, 0);
}

static void assert_untouched(void) {
    assert_same_file("good", "ck/checkpoint");
    assert_same_file("good.csv", "t.csv");
}

Test(checkpoint_refusals, another_run) {
    static const char *const mistakes[][2] = {
        {"run pingpong --trace t.csv", "the model was phold, and is now pingpong"},
        {MODEL " --set lps=9", "parameter lps was 8, and is now 9"},
        {MODEL " --set mean=0.8", "parameter mean was 0.9, and is now 0.8"},
        {MODEL " --seed 2", "the seed was 1, and is now 2"},
        {MODEL " --until 1", "give a later --until"}};
    make_checkpoint();
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        assert_fails(run_program(1 + (int)i % 2, "%s --resume ck --checkpoint ck", mistakes[i][0]), 2, mistakes[i][1]);
    assert_fails(run_program(2, MODEL " --checkpoint ck"), 2, "ck holds another run's checkpoint");
    assert_fails(run_program(2, MODEL " --resume none"), 2, "there is no checkpoint to read in none");
    assert_fails(run_program(1, MODEL " --checkpoint-every 5m"), 2, "needs --checkpoint");
    assert_fails(run_program(1, MODEL " --checkpoint new --checkpoint-every soon"), 2, "is not a wall time");
    assert_untouched();
}

Test(checkpoint_refusals, a_model_file_may_move_but_not_change) {
    cr_assert_eq(run_program(1, "run '" CASES "ping-pong.json' --until 7 --checkpoint ck").status, 0);
    file_write("moved.json", file_read(CASES "ping-pong.json"));
    cr_assert_eq(run_program(1, "run moved.json --resume ck").status, 0);
    assert_fails(run_program(1, "run '" CASES "ping-pong-lossy.json' --resume ck"), 2,
                 "the model file is not what it was");
}

Test(checkpoint_refusals, damage_anywhere) {
    make_checkpoint();
    const long size = strtol(run_shell("wc -c <good").out, NULL, 10);
    for (long offset = 0; offset < size; offset += offset < 48 ? 1 : 61) {
        cr_assert_eq(run_shell("mkdir -p bad && cp good bad/checkpoint").status, 0);
        FILE *file = fopen("bad/checkpoint", "r+e");
        cr_assert(file && fseek(file, offset, SEEK_SET) == 0);
        const int byte = fgetc(file);
        cr_assert(fseek(file, offset, SEEK_SET) == 0 && fputc(byte ^ 4, file) != EOF && fclose(file) == 0);
        assert_fails(run_program(offset % 1000 < 61 && offset > 48 ? 2 : 1, MODEL " --resume bad"), 2, "damaged");
        cr_assert_eq(run_shell("head -c %ld good >bad/checkpoint", offset).status, 0);
        assert_fails(run_program(offset == 20 ? 2 : 1, MODEL " --resume bad"), 2, "truncated");
    }
    assert_untouched();
}

Test(checkpoint_refusals, an_output_that_has_changed) {
    make_checkpoint();
    cr_assert_eq(run_shell("sed -i s/int/INT/ t.csv && cp t.csv good.csv").status, 0);
    assert_fails(run_program(2, MODEL " --resume ck"), 1, "cannot continue t.csv");
    assert_untouched();
}

Test(checkpoint_refusals, a_failed_write_leaves_the_last_one_good) {
    const char *const model = "run phold --set lps=40000 --set events=4 --json";
    cr_assert_eq(run_program(1, "%s --until 0 --checkpoint ck && cp ck/checkpoint good", model).status, 0);
    /* The limit is in blocks of 512 bytes, and leaves room for MPI's own files. */
    for (int ranks = 1; ranks <= 2; ranks++) {
        assert_fails(run_shell("%s sh -c 'trap \"\" XFSZ; ulimit -f 20000; exec \"$0\" \"$@\"' '" PROGRAM
                               "' %s --until 0.2 --resume ck --checkpoint ck",
                               launcher(ranks), model),
                     1, "cannot write ck/checkpoint.");
        assert_same_file("good", "ck/checkpoint");
    }
}
