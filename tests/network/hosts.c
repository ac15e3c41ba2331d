/* How a host's senders share its port. At the default 10 Gbit/s a full packet takes 1.2016 us. */
#include "network/run_network.h"

ProgramSuite(network_hosts);

#define FLOWS "out/flows.csv"
#define ONE_SWITCH "topology=leaf-spine:1x1x4 flows=flows.csv "

static const double PACKET_TIME = 1.2016e-6;
static const double PAYLOAD_RATE = 10e9 * 1460 / 1502;

static void write_flows(const char *rows) {
    file_write("flows.csv", text_format("src,dst,bytes,start\n%s", rows));
}

static double delay_of(size_t row) {
    return csv_number(FLOWS, row, "fct") - csv_number(FLOWS, row, "ideal_fct");
}

Test(network_hosts, a_lone_flow_meets_no_queue_drop_or_mark) {
    static const char *const controls[] = {"newreno", "cubic", "dctcp"};
    write_flows("0,1,5000000,0\n");
    for (size_t i = 0; i < 3; i++) {
        const struct outcome run = run_network(ONE_SWITCH "tcp=%s queue=3 ecn=2", controls[i]);
        cr_assert(result_of(run, "drops") == 0 && result_of(run, "marks") == 0);
        cr_assert_leq(result_of(run, "max_mean_queue"), 1.01);
        cr_assert_eq(delay_of(0), 0);
    }
}

Test(network_hosts, a_port_without_any_queue_still_sends_at_its_rate) {
    file_write("pair.txt", "2 0 1\n0 1 10Gbps 1us 0\n");
    const struct outcome run = run_network("topology=pair.txt flows=pairs queue=0");
    cr_assert_eq(result_of(run, "drops"), 0);
    cr_assert_eq(delay_of(0), 0);
}

/* The SYN, the handshake's ACK and the data each wait for a turn of the long flow's, and for what the port holds. */
Test(network_hosts, a_short_flow_does_not_wait_for_a_long_one) {
    write_flows("0,1,10000000,0\n0,2,1000,0.005\n");
    cr_assert_eq(result_of(run_network(ONE_SWITCH), "drops"), 0);
    cr_assert_lt(delay_of(1), 9 * PACKET_TIME);
}

Test(network_hosts, acknowledgements_pass_the_data_that_waits) {
    write_flows("0,1,10000000,0\n0,2,10000000,0\n3,0,100000,0.005\n");
    cr_assert_eq(result_of(run_network(ONE_SWITCH), "drops"), 0);
    cr_assert_eq(csv_number(FLOWS, 0, "src"), 3);
    cr_assert_lt(delay_of(0), 10 * PACKET_TIME);
}

Test(network_hosts, senders_share_the_port_equally_whenever_they_started) {
    write_flows("0,1,1GB,0\n0,2,1GB,0.001\n0,3,1GB,0.002\n");
    const struct outcome run = run_network(ONE_SWITCH "warmup=3ms --until=6ms");
    assert_within(result_of(run, "goodput"), PAYLOAD_RATE, 0.001);
    for (int host = 1; host <= 3; host++)
        assert_within(link_figure(4, host, "utilisation"), 1.0 / 3, 0.002);
}

/* A round of turns takes 150 ms, and the timeouts are 10 ms. */
Test(network_hosts, waiting_for_a_turn_is_no_timeout) {
    const char *rows = "";
    for (int flow = 0; flow < 100; flow++)
        rows = text_format("%s0,1,5840,%g\n", rows, flow * 1e-3);
    write_flows(rows);
    const struct outcome run = run_network(ONE_SWITCH "rate=8Mbps min_rto=10ms initial_rto=10ms");
    cr_assert_eq(result_of(run, "flows_completed"), 100);
    cr_assert_eq(result_of(run, "timeouts"), 0);
}

/* A window that had grown for 20 ms would flood the switch when the second flow comes. */
Test(network_hosts, a_window_does_not_grow_while_the_port_sets_the_pace) {
    write_flows("0,1,1GB,0\n2,1,1GB,0.02\n");
    const struct outcome run = run_network(ONE_SWITCH "tcp=dctcp queue=250 warmup=20ms --until=22ms");
    cr_assert_eq(result_of(run, "drops"), 0);
    cr_assert_lt(result_of(run, "max_mean_queue"), 80);
}

Test(network_hosts, each_port_of_a_host_has_its_own_turns) {
    file_write("fork.txt", "3 0 2\n0 1 10Gbps 1us 0\n0 2 1Gbps 1us 0\n");
    write_flows("0,1,3000000,0\n0,2,500000,0\n");
    cr_assert_eq(run_network("topology=fork.txt flows=flows.csv").status, 0);
    cr_assert(delay_of(0) == 0 && delay_of(1) == 0);
}

static void write_line_of_routers(void) {
    file_write("line.gml", "graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] "
                           "edge [ source 0 target 1 ] edge [ source 1 target 2 ] ]");
}

Test(network_hosts, a_host_that_forwards_shares_its_port_with_what_it_forwards) {
    write_line_of_routers();
    write_flows("0,2,1GB,0\n1,2,1GB,0\n");
    const struct outcome run = run_network("topology=line.gml flows=flows.csv queue=50 min_rto=1ms --until=50ms");
    cr_assert_gt(result_of(run, "drops"), 0);
    cr_assert_eq(csv_number(FLOWS, 1, "retransmits"), 0);
    for (size_t row = 0; row < 2; row++)
        assert_within(csv_number(FLOWS, row, "delivered"), PAYLOAD_RATE / 8 * 0.05 / 2, 0.15);
}

Test(network_hosts, forwarded_acknowledgements_do_not_make_a_host_flood) {
    write_line_of_routers();
    write_flows("1,2,1GB,0\n2,0,1GB,0\n");
    cr_assert_eq(result_of(run_network("topology=line.gml flows=flows.csv --until=10ms"), "drops"), 0);
    cr_assert_lt(link_figure(1, 2, "mean_queue"), 3);
}

Test(network_hosts, a_sender_wired_by_hand_waits_for_its_port) {
    const char *model = "{\"root\": \"R\", \"types\": {\"R\": {\"components\": {"
                        "\"s\": {\"type\": \"TcpSender\", \"set\": {\"rate\": \"%s\"}}, \"r\": \"TcpReceiver\","
                        "\"l\": {\"type\": \"Link\", \"set\": {\"queue\": 2}}}, \"couplings\": ["
                        "{\"from\": \"s.out\", \"to\": \"l.in\"}, {\"from\": \"l.out\", \"to\": \"r.in\"},"
                        "{\"from\": \"r.out\", \"to\": \"s.in\"}]}}}";
    file_write("model.json", text_format(model, "10Gbps"));
    const struct outcome run = run_program(1, "run model.json --json");
    cr_assert(result_of(run, "drops") == 0 && result_of(run, "delivered") == 1e6);
    file_write("model.json", text_format(model, "10"));
    assert_fails(run_program(1, "run model.json"), 2, "parameter rate: it is below the least value");
}
