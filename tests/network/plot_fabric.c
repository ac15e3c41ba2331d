/* scripts/plot-fabric. Matplotlib repeats each text of an SVG file in a comment. */
#include "network/run_network.h"

ProgramSuite(plot_fabric);

#define PLOT "'" PROJECT_DIR "/scripts/plot-fabric' -o plot.svg "

static const char *plotted(const char *arguments, const char **table) {
    const struct outcome plot = run_shell(PLOT "%s", arguments);
    cr_assert(plot.status == 0 && *plot.err == '\0', "%s", plot.err);
    *table = plot.out;
    return file_read("plot.svg");
}

Test(plot_fabric, every_panel_finds_its_column_in_a_run) {
    cr_assert_eq(
        run_network("topology=leaf-spine:1x1x10 rate=100Gbps transport=roce window=fixed pfc=fixed "
                    "pause_above=9kB flows=incast bytes=100kB watch_ports=0:10,10:9 watch_flows=all --sample=5us")
            .status,
        0);
    const char *table = NULL;
    const char *plot = plotted("out", &table);
    static const char *const labels[] = {"Goodput of all hosts", "Port's queue", "Port's throughput", "Port is paused",
                                         "Flow's throughput",    "Flow's rate",  "Flow's window"};
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
        cr_assert(strstr(plot, labels[i]) && strstr(table, labels[i]), "%s", labels[i]);
    cr_assert(strstr(plot, "port 10:9") && strstr(plot, "1 more"));
    cr_assert_not_null(strstr(table, "Port's throughput (Gbit/s)          100.0"), "%s", table);
}

static void write_samples(void) {
    cr_assert_eq(run_shell("mkdir '$x^$'").status, 0);
    file_write("$x^$/port-samples.csv", "time,item,paused,queue_bytes\n"
                                        "0,a:b,,0\n2,a:b,0,0\n2,b:a,0,0\n2.0001,a:b,0,7000\n2.0001,b:a,0,1000\n"
                                        "2.0002,a:b,0,500\n2.0002,b:a,0,3000\n2.0003,a:b,0,0\n4,a:b,0,0\n");
}

Test(plot_fabric, idle_time_and_idle_panels_are_left_out_and_options_choose) {
    write_samples();
    const char *table = NULL;
    const char *plot = plotted("'$x^$'", &table);
    cr_assert(strstr(plot, "Time after 2 s (µs)") && !strstr(plot, "paused"));
    cr_assert_not_null(strstr(table, " 7.0    2.0001000  a:b\n"), "%s", table);
    plot = plotted("'$x^$' --ports b:a --until 2000100us --panels paused,queue", &table);
    cr_assert(strstr(plot, "paused") && !strstr(plot, "port a:b"));
    cr_assert_not_null(strstr(table, " 1.0    2.0001000  b:a\n"), "%s", table);
}

Test(plot_fabric, what_cannot_be_plotted_is_named) {
    write_samples();
    assert_fails(run_shell(PLOT "none"), 2, "none: it is no folder with samples; run with --sample");
    assert_fails(run_shell(PLOT "'$x^$' --panels rate"), 2, "no run has samples of rate; watch_flows chooses");
    assert_fails(run_shell(PLOT "'$x^$' --ports a:b,c:d"), 2, "no run has samples of the port c:d");
    assert_fails(run_shell(PLOT "'$x^$' --from 3s"), 2, "nothing happens in these samples");
    file_write("$x^$/samples.csv", "time,goodput\n0,1\n1,fast\n");
    assert_fails(run_shell(PLOT "'$x^$'"), 2, "samples.csv:3: ");
    file_write("$x^$/samples.csv", "time,goodput\n0,1\n1");
    assert_fails(run_shell(PLOT "'$x^$'"), 2, "samples.csv:3: the row has 1 cells");
}
