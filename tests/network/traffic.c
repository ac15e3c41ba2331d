/* Files of flows, workloads and generated patterns. */
#include "network/run_network.h"

ProgramSuite(traffic);

#define FLOWS "out/flows.csv"

static struct outcome run_flows(const char *text) {
    file_write("flows", text);
    return run_network("topology=dumbbell:2 flows=flows");
}

Test(traffic, every_way_to_save_the_flows_gives_one_result) {
    static const char *const forms[] = {
        "\xEF\xBB\xBFsrc,dst,bytes,start\r\n0,2,1000000,0\r\n\r\n,,,\r\n1,3,2500,1.125\r\n",
        "sep=;\nSTART;Bytes;Src;Dst\n0;1.000.000;0;2\n;;;\n1,125;2500;1;3",
        "2026 flows, by src\n\n\"src\",\"dst\",\"bytes\",\"start\",note\n\"0\",\"2\",\"1,000,000\",\"0\",\"a, b\"\n"
        "1,3,2500,1.125\n",
        "\tsrc\tdst\tbytes\tstart\n\t0\t2\t1.00E+06\t0\n\t1\t3\t2\xC2\xA0"
        "500\t1.125\n",
        ",src, dst , bytes,start,\n0,0.0,2.0,1MB,0.0,\n# off\n1, 1, 3, 2.5kB, 1125ms\n",
        "2\n0 2 3 100 1000000 0\n1 3 3 100 2500 1.125\n1 2 3 100 9 2\n\nFirst line: the count\n",
        "2 \n0 2 3 1000000 0\n1 3 3 2500 1.125\n",
        "ticket,src,dst,bytes (kB),start (ms),note\n#1,0,2,1000,0,\"two\nlines\"\n#2,1,3,2.5,1125,\n",
        "2 0 2 3 100 1000000 0 1 3 3 100 2500 1.125",
    };
    const struct outcome clean = run_flows("src,dst,bytes,start\n0,2,1000000,0\n1,3,2500,1.125\n");
    const char *table = file_read(FLOWS);
    cr_assert(csv_number(FLOWS, 1, "delivered") == 2500 && csv_number(FLOWS, 1, "start") == 1.125);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        assert_same_result(clean, run_flows(forms[i]));
        cr_assert_str_eq(file_read(FLOWS), table);
    }
}

Test(traffic, flows_may_be_listed_in_any_order) {
    cr_assert_eq(result_of(run_flows("src,dst,bytes,start\n0,2,9,3\n0,2,9,1\n0,2,9,2\n"), "flows_completed"), 3);
    for (size_t row = 0; row < 3; row++)
        cr_assert_eq(csv_number(FLOWS, row, "fct"), csv_number(FLOWS, row, "ideal_fct"));
}

Test(traffic, tiny_flows_that_look_like_another_format_are_read_once_a_size_has_its_unit) {
    assert_fails(run_flows("2\n0 2 3 100 1 2.0\n1 3 3 100 2 2.5\n"), 2, "give a size its unit, as in 1B");
    cr_assert_eq(result_of(run_flows("2\n0 2 3 100 1B 2.0\n1 3 3 100 2 2.5\n"), "flows_completed"), 2);
}

Test(traffic, mistakes_in_flows_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"0,2,1000,0\n", "flows:1: the CSV header src,dst,bytes,start is missing"},
        {"src,dst,size,start\n", "flows:1: the header has no column \"bytes\""},
        {"src,dst,bytes,start,Start\n", "flows:1: the header has more than one column \"start\""},
        {"src,dst,bytes,start\n\n0,2,1000\n", "flows:3: start is missing"},
        {"src,dst,bytes,start\n0,2,1,000,0\n", "flows:2: the row has 5 fields and the header 4"},
        {"src,dst,bytes,start\n0,2,\"1,500\",0\n", "flows:2: bytes: \"1,500\" is ambiguous"},
        {"src;dst;bytes;start\n0;2;10.000;0\n", "flows:2: bytes: \"10.000\" is ambiguous"},
        {"src,dst,bytes,start\n0,2,1,\"1,500\"\n", "flows:2: start: \"1,500\" is ambiguous"},
        {"src,dst,bytes,start\n0,2,0,0\n", "flows:2: bytes: 0 is not a whole number"},
        {"src,dst,bytes,start\n0,2,1.5,0\n", "flows:2: bytes: 1.5 is not a whole number"},
        {"src,dst,bytes,start\n0,2,1,-1\n", "flows:2: start: \"-1\" is negative"},
        {"src,dst,bytes,start\n0,2,1,never\n", "flows:2: start: it must be finite"},
        {"src,dst,bytes,start\n0,6,1,0\n", "flows:2: dst: the topology has no node \"6\""},
        {"src,dst,bytes,start\n#N/A,2,1,0\n", "flows:2: src: the topology has no node \"#N/A\""},
        {"src,dst,bytes,start\n4,2,1,0\n", "flows:2: src: node 4 is a switch"},
        {"src,dst,bytes,start\n2,2,1,0\n", "flows:2: src and dst are the same node"},
        {"2\n0 2 3 1000 0\n1 3 3 100 1000 0\n", "flows:2: the line does not hold the 6 fields"},
        {"2\n0 2 3 250 3.0 7.5\n1 3 3 100000 2 9\n", "flows:1: the rows look like ns3-rdma's"},
        {"1\n0 2 3 100 1000 0 9\n", "flows:2: the line does not hold the 6 fields"},
        {"3\n0 2 3 100 1000 0\n", "flows:2: the file ends before its declared count"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_flows(cases[i][0]), 2, cases[i][1]);
    assert_fails(run_network("flows=permute"), 2, "is not a file, nor one of");
    assert_fails(run_network("flows=flows workload=flows"), 2, "cannot be combined with a workload");
    assert_fails(run_network("flows=incast:16"), 2, "needs 1 to 15 senders");
    assert_fails(run_network("flows=poisson bytes=1 duration=1"), 2, "the limit is");
}

static struct outcome run_sizes(const char *text) {
    file_write("sizes", text);
    return run_network("topology=dumbbell:8 flows=permutation workload=sizes");
}

Test(traffic, every_form_of_a_workload_gives_one_result) {
    static const char *const forms[] = {
        "2920 0\n2920 25\n14600   50\n43800 100\n",
        "size,cdf\r\n2920,0\r\n2920,0.25\r\n14600,0.5\r\n43800,1\r\n",
        "# sizes\n2920;0\n2920;0,25\n;\n14 600;0,5\n43800;1\n",
        "bytes\n2920 1 0.25\n14600 1 0.5\n43800 1 1\n",
        "packets cdf\n2 0.25\n10 0.5\n30 1\n",
        ",CDF,Size (kB),note\n0,0.25,2.92,small\n1,0.5,14.6\n2,1,43.8,large\n",
        "3\n2920 0.25\n14600 0.5\n43800 1\n",
        "17520\n2920 0.25\n14600 0.5\n43800 1\n",
        "2 1 0\n2 1 0.25\n10 1 0.5\n30 1 1\n\n",
    };
    const struct outcome clean = run_sizes("2920 0.25\n14600 0.5\n43800 1\n");
    cr_assert_not_null(strstr(clean.err, "the mean flow has 17520 bytes"));
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        assert_same_result(clean, run_sizes(forms[i]));
}

Test(traffic, under_their_mean_the_sizes_are_steps) {
    cr_assert_not_null(strstr(run_sizes("2550.0\n100 0.5\n5000 1.0\n").err, "the mean flow has 2550 bytes"));
    for (size_t row = 0; row < csv_rows(FLOWS); row++)
        cr_assert(csv_number(FLOWS, row, "bytes") == 100 || csv_number(FLOWS, row, "bytes") == 5000);
}

Test(traffic, a_row_that_is_switched_off_is_mentioned) {
    const struct outcome run = run_flows("src,dst,bytes,start\n0,2,9,0\n#1,3,9,0\n");
    cr_assert_eq(result_of(run, "flows"), 1);
    cr_assert_not_null(strstr(run.err, "flows:3: a row that starts with # is skipped as a comment"));
}

Test(traffic, mistakes_in_a_workload_are_refused_with_their_line) {
    assert_fails(run_sizes("10 0.5\n5 1\n"), 2, "sizes:2: sizes must rise");
    assert_fails(run_sizes("10 0.5\n20 0.4\n30 1\n"), 2, "sizes:2: the cumulative probability falls");
    assert_fails(run_sizes("10 0.5\n20 0.9\n\n"), 2, "sizes:2: the cumulative probability ends at 0.9");
    assert_fails(run_sizes("10 0.5\n20 1 1\n"), 2, "sizes:2: every line must be");
    assert_fails(run_sizes("10 0.5\nmany 1\n"), 2, "sizes:2: size: \"many\"");
    assert_fails(run_sizes("10;50\n2.000;100\n"), 2, "sizes:2: size: \"2.000\" is ambiguous");
    assert_fails(run_sizes("1000 1 0.5\n8000 1 1\n"), 2, "sizes from 1000 to 8000 look like bytes");
    assert_fails(run_sizes("1 1 0.5\n8000000 1 1\n"), 2, "look like bytes");
    assert_fails(run_sizes("9000\n100 0.5\n5000 1\n"), 2, "sizes:1: 9000 is neither the count of the points nor their");
    assert_fails(run_sizes("10003\n6 0.5\n20000 1\n"), 2, "those of Homa's web search, which count packets");
    cr_assert_not_null(strstr(run_sizes("bytes\n10003\n6 0.5\n20000 1\n").err, "the mean flow has 10003 bytes"));
    assert_fails(run_sizes("NaN 0.5\n5000 1\n"), 2, "sizes:1: size: \"NaN\"");
    assert_fails(run_sizes("0 1\n"), 2, "less than a byte");
}

Test(traffic, poisson_arrivals_offer_the_load) {
    file_write("sizes", "0 0\n1000 50\n9000 100\n");
    const struct outcome run = run_network("topology=dumbbell:4 core_rate=100Gbps workload=sizes load=0.25");
    const double offered = 0.25 * 8 * 10e9;
    assert_within(result_of(run, "flows"), offered * 0.01 / (8 * 2750), 0.04);
    assert_within(result_of(run, "goodput"), offered, 0.05);
    assert_within(link_figure(7, 9, "packets"), link_figure(0, 8, "packets"), 0.12);
}

Test(traffic, in_a_permutation_each_host_sends_and_receives_once) {
    const struct outcome run = run_network("topology=fat-tree:4 bytes=1");
    cr_assert_eq(csv_rows(FLOWS), 16);
    unsigned sources = 0;
    unsigned destinations = 0;
    for (size_t row = 0; row < 16; row++) {
        cr_assert_neq(csv_number(FLOWS, row, "src"), csv_number(FLOWS, row, "dst"));
        sources |= 1U << (int)csv_number(FLOWS, row, "src");
        destinations |= 1U << (int)csv_number(FLOWS, row, "dst");
    }
    cr_assert(sources == 0xffff && destinations == 0xffff);
    cr_assert_str_neq(outcome_text(run, "digest"),
                      outcome_text(run_network("topology=fat-tree:4 bytes=1 --seed=2"), "digest"));
}

Test(traffic, incast_starts_all_senders_at_once) {
    cr_assert_eq(result_of(run_network("flows=incast:5 bytes=1"), "flows"), 5);
    for (size_t row = 0; row < 5; row++)
        cr_assert(csv_number(FLOWS, row, "dst") == 15 && csv_number(FLOWS, row, "start") == 0);
}
