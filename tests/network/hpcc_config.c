/* HPCC's configuration file and its output forms. */
#include "network/run_network.h"

#include <stdlib.h>

ProgramSuite(hpcc_config);

/* Host 3 is the switch's first interface, and host 0 its second. */
#define STAR "5 1 4\n4\n3 4 100Gbps 1us 0\n0 4 100Gbps 1us 0\n1 4 100Gbps 1us 0\n2 4 100Gbps 1us 0\n"
#define FILES "TOPOLOGY_FILE mix/star.txt\nFLOW_FILE mix/flows.txt\n"

static void write_study(const char *flows, const char *settings) {
    cr_assert_eq(run_shell("mkdir -p study/mix").status, 0);
    file_write("study/mix/star.txt", STAR);
    file_write("study/mix/flows.txt", flows);
    file_write("study/mix/config.txt", text_format(FILES "%s", settings));
}

#define run_study(settings) run_network("config=study/mix/config.txt " settings)

static const char ONE_FLOW[] = "1\n0 3 3 100 100000 2\n";

Test(hpcc_config, the_keys_become_parameters_and_set_wins) {
    write_study("3\n0 3 3 100 300000 2\n1 3 3 100 300000 2\n2 3 3 100 300000 2\n",
                "CC_MODE 3\r\nCC_MODE 1 {a later line wins}\r\n\r\nPACKET_PAYLOAD_SIZE\t2000 \nHAS_WIN 0\nRP_TIMER 30\n"
                "RATE_AI 50Mb/s\nRATE_HAI 0.1Gb/s\nEWMA_GAIN 0.125\nBUFFER_SIZE 4\nSIMULATOR_STOP_TIME 2.5\n"
                "KMIN_MAP 2 25000000000 5 100000000000 20\nKMAX_MAP 1 100000000000 80\nPMAX_MAP 1 100000000000 0.5\n");
#define SAME                                                                                                           \
    "topology=study/mix/star.txt flows=study/mix/flows.txt transport=roce cc=dcqcn dcqcn_increase_interval=30us "      \
    "dcqcn_ai=50Mbps dcqcn_hai=100Mbps dcqcn_gain=0.125 switch_buffer=4194304 ecn_min=20kB ecn_max=80kB "              \
    "ecn_chance=0.5 ack_priority=same min_rate=100Mbps dcqcn_alpha_interval=55us dcqcn_recoveries=5 --until=2.5 "
    const struct outcome configured = run_study("");
    cr_assert_gt(result_of(configured, "marks"), 0);
    cr_assert_str_eq(outcome_text(configured, "digest"), outcome_text(run_network(SAME "mtu=2000"), "digest"));
    cr_assert_str_eq(outcome_text(run_study("mtu=500"), "digest"), outcome_text(run_network(SAME "mtu=500"), "digest"));
    assert_same_result(configured, run_network_on(2, "config=study/mix/config.txt"));
}

Test(hpcc_config, the_stop_time_ends_the_run_unless_until_is_given) {
    write_study(ONE_FLOW, "SIMULATOR_STOP_TIME 2.000005\n");
    cr_assert_eq(result_of(run_study(""), "flows_unfinished"), 1);
    cr_assert_eq(result_of(run_study("--until=3"), "flows_completed"), 1);
    write_study(ONE_FLOW, "SIMULATOR_STOP_TIME 40000000000000.00\n");
    cr_assert_str_eq(outcome_text(run_study(""), "ended"), "passive");
}

Test(hpcc_config, a_link_goes_down_so_long_after_two_seconds) {
    write_study(ONE_FLOW, "LINK_DOWN 5 3 4\nSIMULATOR_STOP_TIME 2.0001\n");
    cr_assert_eq(result_of(run_study(""), "flows_completed"), 0);
    write_study(ONE_FLOW, "LINK_DOWN 50 3 4\nSIMULATOR_STOP_TIME 2.0001\n");
    cr_assert_eq(result_of(run_study(""), "flows_completed"), 1);
}

Test(hpcc_config, finished_flows_are_written_as_hpcc_writes_them) {
    write_study("3\n0 3 3 200 1500 2.001\n0 3 3 100 1000000 2\n0 2 3 100 1 2.002\n",
                "FCT_OUTPUT_FILE mix/fct_star.txt\n");
    cr_assert_eq(result_of(run_study(""), "flows_completed"), 3);
    /* The first row's time is that of 1,001 packets of 1,048 bytes and two of 60, and four delays. */
    cr_assert_str_eq(file_read("out/fct_star.txt"), "0b000001 0b000301 10000 100 1000000 2000000000 87933 88000\n"
                                                    "0b000001 0b000301 10001 200 1500 2001000000 4221 4287\n"
                                                    "0b000001 0b000201 10000 100 1 2002000000 4017 4163\n");
    cr_assert_str_eq(file_read("out/pfc.txt"), "");
}

Test(hpcc_config, pauses_are_written_where_they_arrive) {
    write_study("2\n0 3 3 100 2000000 2\n1 3 3 100 2000000 2\n",
                "CC_MODE 0\nHAS_WIN 0\nBUFFER_SIZE 1\nFCT_OUTPUT_FILE /dev/null\n");
    const struct outcome run = run_study("");
    cr_assert_null(file_read("out/null"));
    bool is_paused[2] = {false};
    int pauses = 0;
    const char *text = file_read("out/pfc.txt");
    for (const char *row = text; *row != '\0'; row = strchr(row, '\n') + 1) {
        char *rest = NULL;
        cr_assert_gt(strtoll(row, &rest, 10), 2000000000);
        const long node = strtol(rest, &rest, 10);
        cr_assert(node == 0 || node == 1);
        is_paused[node] = !is_paused[node];
        cr_assert_eq(strncmp(rest, is_paused[node] ? " 0 1 1\n" : " 0 1 0\n", strlen(" 0 1 1\n")), 0, "%s", row);
        pauses += is_paused[node];
    }
    cr_assert(pauses > 0 && pauses == result_of(run, "pauses"));
    assert_same_result(run, run_network_on(3, "config=study/mix/config.txt"));
    cr_assert_str_eq(file_read("out/pfc.txt"), text);
}

Test(hpcc_config, a_switch_within_a_server_needs_no_thresholds_and_never_marks) {
    write_study("2\n0 2 3 100 900000 2\n1 2 3 100 900000 2\n",
                "HAS_WIN 0\nKMIN_MAP 1 100000000000 1\nKMAX_MAP 1 100000000000 2\nPMAX_MAP 1 100000000000 1\n");
    for (int is_in_server = 0; is_in_server <= 1; is_in_server++) {
        const char *rate = is_in_server ? "2880Gbps" : "100Gbps";
        file_write("study/mix/star.txt", text_format("4 3 %d %d 3 H100\n3\n0 3 %s 1us 0\n1 3 %s 1us 0\n2 3 %s 1us 0\n",
                                                     is_in_server, !is_in_server, rate, rate, rate));
        cr_assert_eq(result_of(run_study(""), "marks") == 0, is_in_server);
    }
}

Test(hpcc_config, only_tcp_takes_a_priority_beyond_the_eight_classes) {
    write_study("1\n0 3 8 100 1000 2\n", "");
    assert_fails(run_study(""), 2, "flows.txt:2: priority: 8 is not between 0 and 7");
    cr_assert_eq(result_of(run_network("flows=study/mix/flows.txt"), "flows_completed"), 1);
}

Test(hpcc_config, a_comment_in_braces_may_follow_a_tab) {
    write_study(ONE_FLOW, "CC_MODE 1\t{1: DCQCN, 3: HPCC}\n");
    cr_assert_eq(result_of(run_study(""), "flows_completed"), 1);
}

Test(hpcc_config, a_file_with_the_name_of_a_pattern_or_a_generator_is_still_read) {
    file_write("incast", ONE_FLOW);
    write_study("", "FLOW_FILE incast\n");
    cr_assert_eq(result_of(run_study(""), "flows_completed"), 1);
    file_write("dumbbell", STAR);
    write_study(ONE_FLOW, "TOPOLOGY_FILE dumbbell\n");
    cr_assert_eq(result_of(run_study(""), "flows_completed"), 1);
}

Test(hpcc_config, a_map_ends_at_its_declared_count) {
    write_study(ONE_FLOW, "KMIN_MAP 1 100000000000 20 25000000000 5\n");
    const struct outcome run = run_study("");
    cr_assert(result_of(run, "flows_completed") == 1 &&
              strstr(run.err, "config.txt:3: the rest of KMIN_MAP is ignored"));
}

Test(hpcc_config, files_that_are_not_written_are_named) {
    write_study(ONE_FLOW, "ENABLE_TRACE 1\nTRACE_OUTPUT_FILE mix.tr\nQLEN_MON_FILE qlen.txt\n");
    cr_assert_not_null(strstr(run_study("").err, "no file is written for TRACE_OUTPUT_FILE, QLEN_MON_FILE;"));
    write_study(ONE_FLOW, "ENABLE_TRACE 0\nTRACE_OUTPUT_FILE mix.tr\nQLEN_MON_FILE /dev/null\n");
    cr_assert_null(strstr(run_study("").err, "no file is written"));
}

Test(hpcc_config, what_is_not_modelled_is_refused_by_name) {
    static const char *const cases[][2] = {
        {"L2_BACK_TO_ZERO 1\n", "config.txt:3: L2_BACK_TO_ZERO 1 asks for going back to the start of a chunk"},
        {"L2_ACK_INTERVAL 4000\n", "config.txt:3: L2_ACK_INTERVAL 4000 asks for fewer acknowledgements"},
        {"USE_DYNAMIC_PFC_THRESHOLD 0\n", "config.txt:3: USE_DYNAMIC_PFC_THRESHOLD 0 asks for a static threshold"},
        {"CC_MODE 3\nMULTI_RATE 1\n", "MULTI_RATE 1, which is also its default, asks for a rate for each hop"},
        {"CC_MODE 10\n", "config.txt:3: CC_MODE"},
        {"LB_MODE 9\n", "config.txt:3: LB_MODE is not among the settings that are modelled"},
        {"PACKET_PAYLOAD_SIZE 0\n", "config.txt:3: PACKET_PAYLOAD_SIZE"},
        {"RP_TIMER\n", "config.txt:3: RP_TIMER has 0 values, and takes 1"},
        {"KMIN_MAP 2 100000000000 400\n", "config.txt:3: KMIN_MAP has 3 values, and takes 5"},
        {"FLOW_FILE none.txt\n", "config.txt:3: FLOW_FILE: there is no file none.txt; --set flows="},
        {"HAS_WIN 2\n", "config.txt:3: HAS_WIN: 2 is not between 0 and 1"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_study(ONE_FLOW, cases[i][0]);
        assert_fails(run_study(""), 2, cases[i][1]);
    }
    write_study(ONE_FLOW, "CC_MODE 10\nFLOW_FILE none.txt\n");
    cr_assert_eq(result_of(run_study("cc=dcqcn flows=incast:2 bytes=1kB"), "flows_completed"), 2);
}
