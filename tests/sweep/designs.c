/* Which points a sweep has: lists, ranges and design files. */
#include "support/model_text.h"
#include "sweep/table.h"

#include <unistd.h>

ProgramSuite(sweep_designs);

static const char *labels_of(const char *list) {
    succeeded(run_fixture(1, "sweep unlucky --vary 'label=%s' --out s", list));
    return table_column("s/summary.csv", "label");
}

Test(sweep_designs, ranges_are_exact_and_may_be_mixed_with_values) {
    cr_assert_str_eq(labels_of("0.1..0.7:0.2"), "0.1 0.3 0.5 0.7");
    cr_assert_str_eq(labels_of("1..3, 10,20..45:10"), "1 2 3 10 20 30 40");
    cr_assert_str_eq(labels_of("1..-1,5..5"), "1 0 -1 5");
    cr_assert_str_eq(labels_of("1e-3..10:x100,8..1:x2"), "0.001 0.1 10 8 4 2 1");
    cr_assert_str_eq(labels_of("1ms..2ms:0.5ms,10Gbps..40Gbps:x2"), "1ms 1.5ms 2ms 10Gbps 20Gbps 40Gbps");
    cr_assert_str_eq(labels_of("../a,fat-tree:4,1../b"), "../a fat-tree:4 1../b");
}

Test(sweep_designs, a_range_of_quantities_may_change_its_unit) {
#define NETWORK "sweep network --set topology=dumbbell:1 --out s "
    succeeded(run_program(1, NETWORK "--until 1ns --vary 'bytes = 1kB..1MB:x10,1MiB..256KiB:x2,500..1kB:250B'"));
    cr_assert_str_eq(table_column("s/runs.csv", "bytes"), "1kB 10kB 100kB 1000kB 1MiB 0.5MiB 0.25MiB 500 750 1000");
    succeeded(run_program(1, NETWORK "--vary bytes=4KiB,4096"));
    cr_assert_str_eq(table_cell("s/runs.csv", 0, "digest"), table_cell("s/runs.csv", 1, "digest"));
    cr_assert_eq(table_number("s/runs.csv", 0, "bytes_delivered"), table_number("s/runs.csv", 1, "bytes_delivered"));
    succeeded(run_program(1, NETWORK "--vary until=500ns..2us:0.75us"));
    cr_assert_str_eq(table_column("s/runs.csv", "until"), "500ns 1250ns 2000ns");
    assert_fails(run_program(1, NETWORK "--vary bytes=1kB..1MB:500"), 2, "needs a step with a unit");
    assert_fails(run_program(1, NETWORK "--vary bytes=1kB..2kB:500"), 2, "has only one value");
    assert_fails(run_program(1, NETWORK "--vary bytes=1kB..1MiB:x2"), 2, "one unit throughout");
}

Test(sweep_designs, a_value_may_hold_commas_and_stays_text) {
    succeeded(run_fixture(1, "sweep unlucky --vary 'label=uniform(1,2),a\\,b,=1+1' --out s"));
    cr_assert_str_eq(run_shell("sed 's/,1,[0-9a-f]*,.*//; 1d' s/runs.csv").out, "\"uniform(1,2)\"\n\"a,b\"\n'=1+1\n");
}

Test(sweep_designs, a_file_and_lists_give_all_combinations_with_the_last_changing_fastest) {
    file_write("d.csv", "stages,until\n1,20\n3,10\n");
    succeeded(run_program(1, "sweep queueing --vary lines=1,2 --design d.csv --vary jobs=0,99 --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "stages"), "1 1 1 1 3 3 3 3");
    cr_assert_str_eq(table_column("s/runs.csv", "end_time"), "20 20 20 20 10 10 10 10");
    cr_assert_str_eq(table_column("s/runs.csv", "lines"), "1 1 2 2 1 1 2 2");
    cr_assert_str_eq(table_column("s/runs.csv", "jobs"), "0 99 0 99 0 99 0 99");
    cr_assert_gt(table_number("s/runs.csv", 0, "results.jobs"), 0);
}

Test(sweep_designs, a_spreadsheets_design_gives_the_clean_files_tables) {
    static const char *const saved[] = {
        "\uFEFFarrival_rate,jobs,server\r\n0.50,\"1,000\",simulated\r\n0.25,2E+01,analytic\r\n,,\r\n",
        "Load study;;\n\nArrival Rate;JOBS;server\n0,5;1.000;Simulated\n0,25;20;Analytic\n",
        "sep=;\narrival_rate;jobs;server\n50%;1 000;simulated\n25 %;20;analytic",
        "arrival_rate (%)\tjobs\tserver\tNotes\n50\t1000\tsimulated\tfirst, light\n25\t20.0\tanalytic\t\n",
        ",Scenario,\"arrival_rate\", jobs ,server,# why\n0,A,.5,1000,simulated,x\n# off\n1,B, 0.25 ,20, analytic ,y\n"};
    file_write("d.csv", "arrival_rate,jobs,server\n0.5,1000,simulated\n0.25,20,analytic\n");
    succeeded(run_program(1, "sweep queueing --design d.csv --until 50 --replications 2 --out clean"));
    for (size_t i = 0; i < sizeof saved / sizeof *saved; i++) {
        file_write("d.csv", saved[i]);
        succeeded(run_program(1, "sweep queueing --design d.csv --until 50 --replications 2 --out s%zu", i));
        assert_same_folder("clean", text_format("s%zu", i));
    }
}

Test(sweep_designs, a_heading_gives_its_unit_and_tells_n_from_capital_n) {
    file_write("d.csv", "mrai (ms),withdraw_at\n5,Never\n1 s,2\n");
    succeeded(run_program(1, "sweep bgp --set topology=synthetic:10 --design d.csv --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "mrai"), "5ms 1s");
    model_text_write("m.json", "{'parameters': {'n': 1, 'N': 1}, 'root': 'A', 'until': '${10 * N + n}', 'types': {"
                               "'A': {'initial': 'S', 'states': {'S': {'ta': 1, 'next': 'S'}}}}}");
    file_write("d.csv", "N\n2\n");
    succeeded(run_program(1, "sweep m.json --design d.csv --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "end_time"), "21");
    file_write("d.csv", "N,n\n2,3\n");
    succeeded(run_program(1, "sweep m.json --design d.csv --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "end_time"), "23");
}

Test(sweep_designs, a_mistake_is_refused_before_any_run) {
    static const char *const options[][2] = {
        {"--vary stage=1,2", "queueing has no parameter \"stage\"; it has arrival_rate"},
        {"--vary stages=1,two", "parameter stages: \"two\" is not a whole number"},
        {"--vary stages=0..2", "0 is below the least value"},
        {"--vary stages", "is not NAME=VALUE"},
        {"--vary stages=1,,2", "has an empty value"},
        {"--vary stages=1 --vary stages=2", "stages is varied twice"},
        {"--vary stages=1 --set stages=2", "also fixed by --set"},
        {"--vary until=1 --until 2", "also fixed by --until"},
        {"--vary seed=1,2", "the seeds are given by --seed and --replications"},
        {"--vary arrival_rate=0.1..0.9", "needs a step"},
        {"--vary stages=1..9:0", "needs a positive step"},
        {"--vary stages=1..9:x1", "a factor above 1"},
        {"--vary stages=1..9:20", "has only one value"},
        {"--vary stages=1..9:x2k", "must have no unit"},
        {"--vary stages=1...9", "is not a range"},
        {"--vary warmup=1ms..9s", "one unit throughout"},
        {"--until soon", "--until: \"soon\" is not a time"},
        {"--replications 0", "below the least value"},
        {"--precision jobs", "is not RESULT=WIDTH"},
        {"--max-replications 5", "needs --precision"},
        {"--design none.csv", "none.csv: No such file"}};
    static const char *const files[][2] = {
        {"stages,arival_rate\n1,0.5\n", "d.csv:1: the column \"arival_rate\" is no parameter"},
        {"stages,lines\n1,2\n3\n", "d.csv:3: lines is missing"},
        {"stages,lines\n1,2\n#N/A,2\n", "d.csv:3: parameter stages"},
        {"stages,lines\n\"1,500\",2\n", "d.csv:2: stages: \"1,500\" is ambiguous"},
        {"stages;warmup\n1;1.500\n", "d.csv:2: warmup: \"1.500\" is ambiguous"},
        {"stages,Stages\n1,2\n", "more than one column \"stages\""},
        {"stages,seed\n1,2\n", "the seeds are given by"},
        {"stages\n", "no rows below its header"},
        {"1,2\n3,4\n", "header names the parameters"}};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        assert_fails(run_program(1, "sweep queueing %s --out s", options[i][0]), 2, options[i][1]);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        file_write("d.csv", files[i][0]);
        assert_fails(run_program(1, "sweep queueing --design d.csv --out s"), 2, files[i][1]);
    }
    assert_fails(run_program(1, "sweep queueing"), 2, "needs --out");
    assert_fails(run_program(2, "sweep queueing --vary stage=1 --out s"), 2, "no parameter");
    cr_assert_neq(access("s", F_OK), 0);
}

Test(sweep_designs, a_sweep_past_the_limit_is_refused) {
    static const char *const options[] = {
        "--replications 1000001", "--vary stages=1..1e15", "--vary stages=1..1000 --vary lines=1..1000 --vary jobs=1,2",
        "--vary stages=1,2 --replications 500001", "--vary stages=1..11 --precision jobs=1% --max-replications 1e5"};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        assert_fails(run_program(1, "sweep queueing %s --out s", options[i]), 2, "1000000 runs");
    /* The rows are counted before any is checked. */
    file_write("d.csv", "stages\nnone\n2\n3\n");
    assert_fails(run_program(1, "sweep queueing --design d.csv --replications 400000 --out s"), 2,
                 "3 points of up to 400000 runs each");
    cr_assert_neq(access("s", F_OK), 0);
}

Test(sweep_designs, no_table_replaces_an_input_or_a_strangers_file) {
    succeeded(run_shell("mkdir s && echo stages > s/runs.csv && echo 1 >> s/runs.csv"));
    assert_fails(run_program(1, "sweep queueing --design s/runs.csv --out s"), 2, "also an input");
    cr_assert_str_eq(file_read("s/runs.csv"), "stages\n1\n");
    file_write("s/sweep.journal", "my notes\n");
    assert_fails(run_program(1, "sweep queueing --out s"), 2, "is not a sweep's journal");
    cr_assert_str_eq(file_read("s/sweep.journal"), "my notes\n");
}
