/* What a sweep's tables hold, on any number of ranks. */
#include "support/model_text.h"
#include "sweep/interval.h"
#include "sweep/table.h"

#include <math.h>
#include <string.h>

ProgramSuite(sweep_results);

Test(sweep_results, each_row_is_what_run_gives) {
    succeeded(run_program(
        1, "sweep queueing --set stages=2 --vary arrival_rate=0.3,0.6 --until 300 --seed 7 --replications 2 --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "seed"), "7 8 7 8");
    for (size_t row = 0; row < 4; row++) {
        const struct outcome run =
            run_program(1, "run queueing --set stages=2 --set arrival_rate=%s --until 300 --seed %s --json",
                        table_cell("s/runs.csv", row, "arrival_rate"), table_cell("s/runs.csv", row, "seed"));
        cr_assert_str_eq(table_cell("s/runs.csv", row, "digest"), outcome_text(run, "digest"));
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach(json_object_get(run.json, "results"), name, value) {
            cr_assert_eq(table_number("s/runs.csv", row, name), json_number_value(value), "%s", name);
        }
    }
}

Test(sweep_results, the_files_are_the_same_on_any_ranks_and_teams) {
#define SWEEP "sweep phold --vary lps=2,40 --vary until=1,9 --replications 6 --precision hops=3%% --max-replications 15"
    succeeded(run_program(1, SWEEP " --out alone"));
    succeeded(run_program(3, SWEEP " --out dealt"));
    succeeded(run_program(5, SWEEP " --ranks-per-run 2 --partition scatter --out teams"));
    assert_same_folder("alone", "dealt");
    assert_same_folder("alone", "teams");
}

Test(sweep_results, a_notice_is_shown_once_and_leaves_no_mark_on_the_files) {
    model_text_write(
        "m.json",
        "{'root': 'Top', 'until': 5, 'types': {'A': {'initial': 'S', 'states': {'S': {'ta': 1, 'next': 'S'}}},"
        "'Top': {'components': {'a': 'A', 'b': 'A'}, 'select_rules': [{'among': ['a', 'b'], 'pick': 'b'}]}}}");
    succeeded(run_program(1, "sweep m.json --replications 3 --out alone"));
    const char *notices =
        succeeded(run_program(2, "sweep m.json --replications 3 --ranks-per-run 2 --partition block --out team")).err;
    cr_assert(strstr(notices, "ranks are idle") && strchr(notices, '\n')[1] == '\0', "%s", notices);
    assert_same_folder("alone", "team");
}

Test(sweep_results, a_parameter_does_not_share_a_heading_with_another_column) {
    model_text_write("m.json",
                     "{'root': 'A', 'parameters': {'error': 1, 'runs': 1, 'transitions_mean': 1, 'a_mean': 1},"
                     "'types': {'A': {'initial': 'S', 'states': {'S': {}}}}}");
    succeeded(run_program(
        1, "sweep m.json --vary error=2,3 --vary runs=7 --vary transitions_mean=8 --vary a_mean=9 --out s"));
    const char *varied = "parameters.error,parameters.runs,parameters.transitions_mean,a_mean,";
    cr_assert(strstr(file_read("s/runs.csv"), varied) && strstr(file_read("s/summary.csv"), varied));
    cr_assert_str_eq(table_column("s/summary.csv", "runs"), "1 1");
    cr_assert_str_eq(succeeded(run_shell("'" PROJECT_DIR "/scripts/plot-sweep' s transitions -o p.svg")).out,
                     "p.svg: transitions against parameters.error, 2 points on 1 curve\n");
}

Test(sweep_results, runs_may_differ_in_their_results) {
    succeeded(run_fixture(1, "sweep unlucky --vary fault=none,extra-result --replications 2 --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "spread.count"), "  1 1");
    cr_assert_str_eq(table_cell("s/runs.csv", 3, "spread"), table_cell("s/runs.csv", 3, "draw"));
    cr_assert_str_eq(table_column("s/summary.csv", "results.fault_mean"), " 7");
    cr_assert_str_eq(table_column("s/summary.csv", "spread_runs"), "0 2");
}

Test(sweep_results, students_point_has_the_chance_that_it_claims) {
    enum { STEPS = 20000 };
    static const int64_t freedoms[] = {1, 2, 3, 4, 9, 30, 199, 200, 5000};
    for (size_t i = 0; i < sizeof freedoms / sizeof *freedoms; i++) {
        const double n = (double)freedoms[i];
        const double step = student_975(freedoms[i]) / STEPS;
        double simpson = 0;
        for (int at = 0; at <= STEPS; at++)
            simpson += (at % STEPS == 0 ? 1 : 2 + 2 * (at % 2)) * pow(1 + at * step * at * step / n, -(n + 1) / 2);
        const double chance =
            simpson * step / 3 * tgamma(0.5) * exp(lgamma((n + 1) / 2) - lgamma(n / 2)) / M_PI / sqrt(n);
        cr_assert_float_eq(chance, 0.475, 1e-10, "%g degrees: %.15g", n, chance);
    }
}

Test(sweep_results, the_summary_has_the_mean_and_students_interval) {
    succeeded(run_fixture(1, "sweep unlucky --replications 3 --out s"));
    double sum = 0;
    double squares = 0;
    for (size_t row = 0; row < 3; row++) {
        sum += table_number("s/runs.csv", row, "draw");
        squares += pow(table_number("s/runs.csv", row, "draw"), 2);
    }
    cr_assert_float_eq(table_number("s/summary.csv", 0, "draw_mean"), sum / 3, 1e-14);
    cr_assert_float_eq(table_number("s/summary.csv", 0, "draw_ci95"),
                       4.302652729749 * sqrt((squares - sum * sum / 3) / 6), 1e-9);
    succeeded(run_fixture(1, "sweep unlucky --out s"));
    cr_assert_str_empty(table_cell("s/summary.csv", 0, "draw_ci95"));
}

/* Each five rows are one trial. Outside 181 to 198 of 200, the chance of a true 95% is below one in 300. */
Test(sweep_results, the_intervals_of_a_queue_cover_theory) {
    enum { TRIALS = 200, REPLICATIONS = 5 };
    succeeded(
        run_program(1, "sweep queueing --set warmup=50 --until 1500 --replications %d --out s", TRIALS * REPLICATIONS));
    cr_assert(strstr(file_read("s/runs.csv"), "seed,digest,jobs,throughput,throughput_ci95,mean_system_time,"));
    const char *rest = run_shell("sed 1d s/runs.csv | cut -d, -f6").out;
    int covered = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        wd_tally tally = {0};
        for (char *end = NULL; tally.count < REPLICATIONS; rest = end)
            wd_tally_add(&tally, strtod(rest, &end));
        covered += fabs(tally.mean - 1 / (1 - 0.5)) <= interval_half_width(&tally);
    }
    cr_assert(covered >= 181 && covered <= 198, "%d", covered);
}

Test(sweep_results, each_point_is_replicated_until_it_is_precise) {
    const struct outcome outcome = succeeded(
        run_fixture(1, "sweep unlucky --vary level=1000,10,0 --precision draw=2%% --max-replications 300 --out s"));
    cr_assert_str_eq(table_column("s/summary.csv", "precise"), "1 1 0");
    cr_assert_eq(table_number("s/summary.csv", 0, "runs"), 20);
    /* A deviation of 1 needs (1.96 / 0.2)^2 runs. */
    cr_assert_float_eq(table_number("s/summary.csv", 1, "runs"), 96, 40);
    cr_assert_leq(table_number("s/summary.csv", 1, "draw_ci95"), 0.02 * table_number("s/summary.csv", 1, "draw_mean"));
    cr_assert_eq(table_number("s/summary.csv", 2, "runs"), 300);
    cr_assert(strstr(outcome.err, "1 of 3 points fall short"), "%s", outcome.err);

    succeeded(run_fixture(1, "sweep unlucky --precision draw=0.5 --precision builds=1 --out s"));
    cr_assert_float_eq(table_number("s/summary.csv", 0, "draw_ci95"), 0.4, 0.1);
    const struct outcome mistyped = run_fixture(1, "sweep unlucky --precision drew=0.5 --out s");
    cr_assert(mistyped.status == 2 && strstr(mistyped.err, "no run has a result \"drew\""), "%s", mistyped.err);
}

Test(sweep_results, a_file_is_loaded_once_but_what_depends_on_the_run_is_not_shared) {
    file_write("number", "42");
    const struct outcome outcome =
        succeeded(run_fixture(1, "sweep unlucky --set file=number --vary level=0,1 --replications 2 --out s"));
    cr_assert_str_eq(outcome.err, "loading the file\n");
    cr_assert_str_eq(table_column("s/runs.csv", "loaded"), "42 42 42 42");
    for (size_t row = 0; row < 4; row++)
        cr_assert_eq(
            table_number("s/runs.csv", row, "seeded"),
            outcome_number(run_fixture(1, "run unlucky --set level=%zu --seed %zu --json", row / 2, row % 2 + 1),
                           "results.seeded"));
}

Test(sweep_results, a_pipe_serves_every_run_on_every_rank) {
    succeeded(run_shell("mkfifo pipe && { timeout 60 sh -c 'echo 5 > pipe' & } && %s '" FIXTURES
                        "' sweep unlucky --set file=pipe --vary fault=none,global --replications 2 --out s",
                        launcher(2)));
    cr_assert_str_eq(table_column("s/runs.csv", "loaded"), "5 5 5 5");
}

Test(sweep_results, no_run_sees_the_global_variables_of_another) {
    succeeded(run_fixture(1, "sweep unlucky --set fault=global --replications 5 --out s"));
    cr_assert_str_eq(table_column("s/runs.csv", "builds"), "1 1 1 1 1");
}

Test(sweep_results, each_runs_own_files_can_be_kept) {
    succeeded(run_program(1, "sweep room --vary power=100,300 --sample 6 --until 24 --out s"));
    succeeded(run_program(1, "run room --set power=300 --sample 6 --until 24 --out alone"));
    const char *folder = text_format("s/%s", table_cell("s/runs.csv", 1, "files"));
    assert_same_folder("alone", folder);
    succeeded(run_shell("rm -r %s", folder));
    succeeded(run_program(1, "sweep room --vary power=100,300 --sample 6 --until 24 --out s"));
    assert_same_folder("alone", folder);
}

/* That of `run` asks for --out, which a sweep already has. */
Test(sweep_results, there_is_no_notice_of_records_that_are_not_kept) {
    cr_assert(strstr(succeeded(run_program(1, "run life --until 1")).err, "are not kept"));
    cr_assert_null(strstr(succeeded(run_program(1, "sweep life --until 1 --out s")).err, "are not kept"));
}

Test(sweep_results, a_repeated_point_is_noticed_and_has_its_own_files) {
    const struct outcome outcome =
        succeeded(run_program(2, "sweep room --vary power=100,300,100 --keep-files --out s"));
    cr_assert(strstr(outcome.err, "1 of the 3 points repeat"), "%s", outcome.err);
    cr_assert_str_eq(table_cell("s/runs.csv", 0, "digest"), table_cell("s/runs.csv", 2, "digest"));
    cr_assert_str_neq(table_cell("s/runs.csv", 0, "files"), table_cell("s/runs.csv", 2, "files"));
}

static const char *printed_header(const char *options) {
    const char *out = succeeded(run_fixture(1, "sweep unlucky --out s %s", options)).out;
    file_write("printed", out);
    return run_shell("head -1 printed | tr -s ' '").out;
}

Test(sweep_results, the_printout_has_the_results_that_are_named_or_that_differ) {
    cr_assert_str_eq(printed_header(""), "runs draw loaded seeded builds\n");
    cr_assert_str_eq(printed_header("--vary level=1,2"), "level runs draw seeded\n");
    cr_assert_str_eq(printed_header("--show transitions --show draw --precision draw=9"), "runs transitions draw\n");
    const struct outcome mistyped = run_fixture(1, "sweep unlucky --show drew --out s");
    cr_assert(mistyped.status == 2 && strstr(mistyped.err, "--show: no run has a result"), "%s", mistyped.err);
}

Test(sweep_results, the_plot_has_a_curve_for_each_setting_of_the_other_names) {
#define PLOT "'" PROJECT_DIR "/scripts/plot-sweep' s "
    succeeded(run_fixture(1, "sweep unlucky --vary 'label=$a$,<b>' --vary level=1..3 --replications 3 --out s"));
    cr_assert_str_eq(succeeded(run_shell(PLOT "draw --log-x -o p.svg")).out,
                     "p.svg: draw against level, 6 points on 2 curves\n");
    cr_assert(strstr(file_read("p.svg"), "label=$a$") && strstr(file_read("p.svg"), "label=&lt;b&gt;"));
    cr_assert_null(strstr(file_read("p.svg"), ">$\\math"), "the axis shows the source of its labels");
    assert_fails(run_shell(PLOT "draw -x label --log-x"), 2, "not every value of label is a positive number");
    assert_fails(run_shell(PLOT "loaded --log-y"), 2, "not every mean of loaded is positive");
    assert_fails(run_shell(PLOT "drew"), 2, "the results are draw, loaded");
    assert_fails(run_shell(PLOT "draw -x fault"), 2, "it varies label, level");
    assert_fails(run_shell(PLOT "draw --where level=4"), 2, "no point has level=4");
}

Test(sweep_results, a_result_can_be_named_by_its_heading) {
    cr_assert_str_eq(printed_header("--vary fault=extra-result --show results.fault"), "fault runs results.fault\n");
    succeeded(run_fixture(1, "sweep unlucky --vary fault=extra-result --precision results.fault=1 --out s"));
    cr_assert_str_eq(table_column("s/summary.csv", "precise"), "1");
}

Test(sweep_results, the_description_has_the_chain_limit_that_a_row_needs) {
    succeeded(run_fixture(1, "sweep unlucky --max-chain 5000000 --out s"));
    cr_assert(strstr(file_read("s/sweep.json"), "\"max_chain\": 5000000"));
}

static const char *plotted_positions(const char *values) {
    file_write("scale.py", "import runpy, sys\n"
                           "scale = runpy.run_path(sys.argv[1])['scale_of'](sys.argv[2:])\n"
                           "print(*(f'{place:.9g}' for place in scale.positions.values()), scale.unit)\n");
    return succeeded(run_shell("/usr/bin/python3 scale.py '" PROJECT_DIR "/scripts/plot-sweep' %s", values)).out;
}

Test(sweep_results, the_plot_reads_quantities_as_the_model_does) {
    cr_assert_str_eq(plotted_positions("4096 512KiB 1MiB 2MB"), "4096 524288 1048576 2000000 B\n");
    cr_assert_str_eq(plotted_positions("500 1k 2M"), "500 1000 2000000 \n");
    cr_assert_str_eq(plotted_positions("100Mbps 0.5G"), "100000000 500000000 bps\n");
    cr_assert_str_eq(plotted_positions("500us 2ms 1"), "0.0005 0.002 1 s\n");
    cr_assert_str_eq(plotted_positions("5ms 20ms"), "5 20 ms\n");
    cr_assert_str_eq(plotted_positions("90 5min"), "0 1 \n");
}

Test(sweep_results, the_plot_shows_values_as_they_were_given) {
    succeeded(run_fixture(1, "sweep unlucky --vary 'label=-x,@y,a\001b' --vary level=1,2 --out s"));
    succeeded(run_shell(PLOT "draw -x level -o p.svg"));
    cr_assert(strstr(file_read("p.svg"), "label=@y"));
    cr_assert_null(strchr(file_read("p.svg"), '\001'), "XML allows no such character");
    succeeded(run_shell(PLOT "draw -x level --where label=-x -o p.svg"));
}
