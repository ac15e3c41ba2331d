#include "support/program.h"

#include <string.h>

ProgramSuite(speedup);

#define SPEEDUP WITHOUT_LEAK_CHECK " '" PROJECT_DIR "/scripts/speedup' "
#define LAUNCHER " --launcher \"'" MPIEXEC "'\" "
#define PHOLD " -- '" PROGRAM "' run phold --until 5 --set lps="

static void assert_done(struct outcome outcome) {
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

Test(speedup, a_sweep_skips_what_is_done_and_refuses_what_differs) {
    assert_done(run_shell(SPEEDUP "run s --ranks 2 --repeats 1 --label '<b>$\\x$'" LAUNCHER PHOLD "64"));
    const struct outcome again =
        run_shell(SPEEDUP "run s --ranks 2 --repeats 2 --label '<b>$\\x$'" LAUNCHER PHOLD "64");
    assert_done(again);
    cr_expect(!strstr(again.err, "repeat-1") && strstr(again.err, "ranks-2-repeat-2"), "%s", again.err);
    cr_expect_str_eq(run_shell("cut -d, -f2,3 s/runs.csv | xargs").out, "ranks,repeat 1,1 1,2 2,1 2,2\n");
    cr_expect_str_eq(run_shell("head -n 2 s/runs.csv | rev | cut -d, -f1,2 | rev | xargs").out,
                     "active_ranks,rebalances 1,0\n");
    const char *page = file_read("s/report.html");
    cr_expect(strstr(page, "&lt;b&gt;") && !strstr(page, "<b>") && strstr(page, "src=\"data:image/svg"));

    assert_fails(run_shell(SPEEDUP "run s --ranks 2" LAUNCHER PHOLD "65"), 2, "the command has changed");
    assert_done(run_shell("sed -i 's/\"digest\": \"/&0/' s/runs/ranks-2-repeat-2.json"));
    assert_fails(run_shell(SPEEDUP "report s"), 1, "ranks-2-repeat-2.json: its digest is 0");
}

Test(speedup, a_batch_script_gives_each_rank_a_core_and_joins_them) {
    assert_done(run_shell(SPEEDUP "slurm s --ranks 2 --repeats 1 --mpi pmi2 -- '" PROGRAM "' run phold"));
    cr_expect_str_eq(run_shell("grep -c -x -e '#SBATCH --ntasks-per-core=1' "
                               "-e 'export SLURM_MPI_TYPE=pmi2 SLURM_CPU_BIND=cores' s/slurm/ranks-2.sbatch")
                         .out,
                     "2\n");
}

Test(speedup, weak_scaling_by_way_of_batch_scripts) {
    assert_done(run_shell(SPEEDUP "slurm \"it's \\$HOME\" --ranks 1,2 --repeats 1 --sbatch=--time=5" LAUNCHER PHOLD
                                  "'{32*ranks}'"));
    cr_expect_str_eq(run_shell("cat it*/slurm/size-2-ranks-2.sbatch | grep -c -e '^#SBATCH --ntasks=2$' "
                               "-e '^#SBATCH --time=5$' -e lps=64")
                         .out,
                     "3\n");
    assert_fails(run_shell(SPEEDUP "report it*"), 1, "no finished run");
    file_write("sbatch", "#!/bin/sh\nexec bash \"$1\"\n");
    assert_done(run_shell("chmod +x sbatch && " WITHOUT_LEAK_CHECK " PATH=$PWD:$PATH it*/slurm/submit"));

    /* The speedup on two ranks is against the sequential run of the larger model. */
    assert_done(run_shell("set -- 1-ranks-1 1 2-ranks-1 3 2-ranks-2 2; while [ $# -gt 0 ]; do "
                          "sed -i \"s/simulate_seconds\\\": [0-9.]*/simulate_seconds\\\": $2/\" it*/runs/size-$1-*; "
                          "shift 2; done"));
    assert_done(run_shell(SPEEDUP "report it*"));
    cr_expect_str_eq(run_shell("tail -n 1 it*/runs.csv | cut -d, -f1,2,7,8").out, "2,2,1.5,0.75\n");
}

Test(speedup, mistakes_are_named) {
    file_write("alone", "#!/bin/sh\nshift 2\nexec \"$@\"\n");
    assert_done(run_shell("chmod +x alone"));
    const struct outcome alone = run_shell(SPEEDUP "run a --ranks 2 --launcher ./alone" PHOLD "8");
    assert_fails(alone, 1, "on 1 rank(s), not 2");
    assert_fails(run_shell(SPEEDUP "run b --ranks 2 --launcher ./alone" PHOLD "none"), 1, "ended with status 2");
    assert_fails(run_shell(SPEEDUP "run c --ranks 2" PHOLD "'{ranks*8}'"), 2, "write {ranks}");
    assert_fails(run_shell(SPEEDUP "run c --ranks 0,2" PHOLD "8"), 2, "\"0\" is not a whole number");
    assert_fails(run_shell(SPEEDUP "run c --ranks 2"), 2, "give the command");
    assert_fails(run_shell(SPEEDUP "report ."), 2, "not a study");

    assert_done(run_shell("cp '" CASES "ping-pong.json' model.json"));
    static const char sweep[] =
        SPEEDUP "run d --ranks 1 --repeats 1 --launcher ./alone -- '" PROGRAM "' run model.json";
    assert_done(run_shell("%s", sweep));
    assert_fails(run_shell("echo >>model.json; %s", sweep), 2, "model.json has changed");
}
