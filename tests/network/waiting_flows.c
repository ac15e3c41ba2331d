/* Flows that wait for flows: collectives, htsim's connection matrices and GOAL. */
#include "network/run_network.h"

#include <stdlib.h>

ProgramSuite(waiting_flows);

#define FLOWS "out/flows.csv"
#define FABRIC "transport=roce rate=100Gbps "

enum { MOST_TEST_FLOWS = 200 };

struct timed_flow {
    int source, destination;
    double bytes, start, finish;
};

/* By their position in the input. Times are in picoseconds, and NaN for a flow that never started. */
static size_t read_flows(struct timed_flow *flows) {
    const size_t count = csv_rows(FLOWS);
    cr_assert_leq(count, MOST_TEST_FLOWS);
    for (size_t row = 0; row < count; row++) {
        const double start = round(1e12 * csv_number(FLOWS, row, "start"));
        flows[(size_t)csv_number(FLOWS, row, "flow")] = (struct timed_flow){
            (int)csv_number(FLOWS, row, "src"), (int)csv_number(FLOWS, row, "dst"), csv_number(FLOWS, row, "bytes"),
            start, start + round(1e12 * csv_number(FLOWS, row, "fct"))};
    }
    return count;
}

static struct outcome run_file(const char *text, const char *settings) {
    file_write("flows", text);
    return run_network(FABRIC "flows=flows %s", settings);
}

static bool is_under_way(const struct timed_flow *flow, double time) {
    return flow->start < time && time < flow->finish;
}

Test(waiting_flows, a_ring_passes_each_chunk_on_when_it_has_arrived) {
    const struct outcome run = run_network(FABRIC "topology=leaf-spine:1x1x4 flows=all-reduce bytes=400002");
    struct timed_flow flows[MOST_TEST_FLOWS];
    cr_assert(read_flows(flows) == 24 && result_of(run, "flows_completed") == 24);
    for (int i = 0; i < 24; i++) {
        const int chunk = i / 6;
        cr_assert(flows[i].source == (chunk + i % 6) % 4 && flows[i].destination == (flows[i].source + 1) % 4);
        cr_assert_eq(flows[i].bytes, chunk < 2 ? 100001 : 100000);
        if (i % 6 == 0)
            cr_assert_eq(flows[i].start, 0);
        else /* the last acknowledgement has two links of 1 us still to go */
            assert_within(flows[i - 1].finish - flows[i].start, 2e6, 0.1);
    }
}

Test(waiting_flows, a_ring_may_wait_for_the_acknowledgement_as_htsims_does) {
    const struct outcome run = run_network(FABRIC "topology=leaf-spine:1x1x4 flows=all-reduce ring_waits=acknowledged");
    struct timed_flow flows[MOST_TEST_FLOWS];
    cr_assert(read_flows(flows) == 24 && result_of(run, "flows_completed") == 24);
    for (int i = 0; i < 24; i++)
        cr_assert_eq(flows[i].start, i % 6 == 0 ? 0 : flows[i - 1].finish);
}

Test(waiting_flows, options_of_another_pattern_are_named) {
    static const char *const cases[][2] = {
        {"group_size=4", "group_size has no effect on flows=permutation"},
        {"flows=pairs host_order=random", "host_order has no effect on flows=pairs"},
        {"flows=all-reduce chunks=2", "chunks has no effect on flows=all-reduce;"},
        {"flows=all-reduce:tree ring_waits=acknowledged", "ring_waits has no effect"},
        {"server_rate=1Gbps", "server_rate and server_delay have no effect on topology=fat-tree:4"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_assert_not_null(strstr(run_network("bytes=100 %s", cases[i][0]).err, cases[i][1]), "%s", cases[i][0]);
    cr_assert_str_empty(run_network("bytes=100 flows=all-reduce:tree chunks=2 group_size=4 host_order=random").err);
}

Test(waiting_flows, a_tree_sums_upwards_and_then_hands_down) {
    run_network(FABRIC "topology=leaf-spine:1x1x6 flows=all-reduce:tree bytes=100kB");
    struct timed_flow up[1 + MOST_TEST_FLOWS]; /* by the child's rank, as the next is */
    const struct timed_flow *down = up + 5;
    cr_assert_eq(read_flows(up + 1), 10);
    for (int rank = 1; rank < 6; rank++) {
        const int parent = (rank - 1) / 2;
        cr_assert(up[rank].source == rank && up[rank].destination == parent && up[rank].bytes == 100000);
        cr_assert(down[rank].source == parent && down[rank].destination == rank);
        cr_assert_eq(up[rank].start == 0, rank > 2);
        cr_assert_gt((parent ? up[parent] : down[1]).start, up[rank].finish - 2.2e6);
        cr_assert(parent == 0 || is_under_way(&down[parent], down[rank].start));
    }
}

Test(waiting_flows, chunks_overlap_the_levels_of_a_tree) {
    const struct outcome whole = run_network(FABRIC "flows=all-reduce:tree");
    const struct outcome chunked = run_network(FABRIC "flows=all-reduce:tree chunks=8");
    cr_assert(result_of(whole, "flows_completed") == 30 && result_of(chunked, "flows_completed") == 240);
    cr_assert_lt(result_of(chunked, "last_finish"), 0.6 * result_of(whole, "last_finish"));
}

Test(waiting_flows, all_to_all_keeps_so_many_flows_open) {
    run_network(FABRIC "topology=leaf-spine:1x1x5 flows=all-to-all:2 bytes=30kB");
    struct timed_flow flows[MOST_TEST_FLOWS];
    cr_assert_eq(read_flows(flows), 20);
    for (int host = 0; host < 5; host++) {
        const struct timed_flow *own = &flows[(size_t)host * 4];
        for (int i = 0; i < 4; i++)
            cr_assert(own[i].source == host && own[i].destination == (host + 1 + i) % 5);
        cr_assert(own[0].start == 0 && own[1].start == 0 && own[2].start == fmin(own[0].finish, own[1].finish));
        cr_assert_eq(own[3].start, fmin(fmax(own[0].finish, own[1].finish), own[2].finish));
    }
}

Test(waiting_flows, groups_keep_their_traffic_to_themselves) {
    struct timed_flow flows[MOST_TEST_FLOWS];
    run_network(FABRIC "flows=all-to-all group_size=4 bytes=1kB");
    cr_assert_eq(read_flows(flows), 48);
    for (size_t i = 0; i < 48; i++)
        cr_assert_eq(flows[i].source / 4, flows[i].destination / 4);
    run_network(FABRIC "flows=all-to-all group_size=2 host_order=strided bytes=1kB");
    cr_assert_eq(read_flows(flows), 16);
    for (size_t i = 0; i < 16; i++)
        cr_assert_eq(abs(flows[i].source - flows[i].destination), 8);
    run_network(FABRIC "flows=all-to-all group_size=2 host_order=random bytes=1kB");
    cr_assert_eq(read_flows(flows), 16);
    unsigned sources = 0;
    int neighbours = 0;
    for (size_t i = 0; i < 16; i++) {
        sources |= 1U << flows[i].source;
        neighbours += flows[i].source / 2 == flows[i].destination / 2;
    }
    cr_assert(sources == 0xffff && neighbours < 16);
}

Test(waiting_flows, collectives_that_cannot_be_made_are_refused) {
    assert_fails(run_network("flows=all-reduce group_size=5"), 2, "divide the 16 hosts");
    assert_fails(run_network("flows=all-reduce bytes=15"), 2, "has 16 chunks, so it needs as many bytes");
    assert_fails(run_network("flows=all-reduce:star"), 2, "neither all-reduce:ring nor all-reduce:tree");
    assert_fails(run_network("flows=all-to-all:0"), 2, "is not all-to-all:N");
    assert_fails(run_network("flows=all-reduce topology=fat-tree:32"), 2, "a smaller group_size gives fewer");
}

Test(waiting_flows, a_collective_beyond_the_limit_is_refused_with_its_count_and_what_lowers_it) {
    assert_fails(run_network("flows=all-to-all topology=fat-tree:32"), 2,
                 "has 67100672 flows here, and the limit is 50000000; a smaller group_size gives fewer");
    assert_fails(run_network("flows=all-reduce topology=fat-tree:32 group_size=4096"), 2, "has 67092480 flows here");
    assert_fails(run_network("flows=all-reduce:tree topology=fat-tree:8 group_size=2 chunks=400000"), 2,
                 "has 51200000 flows here, and the limit is 50000000; a smaller count of chunks gives fewer");
}

Test(waiting_flows, triggers_start_flows_on_any_host_in_no_time) {
    const struct outcome run = run_file("# a comment\nNodes 16\nConnections 9\nTriggers 4\n"
                                        "0->1 id 1 start 0 size 10000 send_done_trigger 70\n"
                                        "2->3 size 90000 send_done_trigger 70 start 0\n"
                                        "4->5 id 3 trigger 70 size 5000 send_done_trigger 2\n"
                                        "6->7 id 4 trigger 70 size 50000 send_done_trigger 2 recv_done_trigger 3\n"
                                        "8->9 id 5 trigger 2 size 1000 send_done_trigger 4\n"
                                        "10->11 id 6 trigger 2 size 1000 send_done_trigger 4\n"
                                        "7->0 id 7 trigger 3 size 1000\n"
                                        "12->13 id 8 trigger 4 size 1000\n"
                                        "14->15 id 9 trigger 2 size 1000\n"
                                        "trigger id 70 barrier count 2\ntrigger id 2 multishot\n"
                                        "trigger id 3 oneshot\ntrigger oneshot id 4",
                                        "");
    struct timed_flow flows[MOST_TEST_FLOWS];
    cr_assert_eq(read_flows(flows), 9);
    cr_assert(flows[2].start == flows[1].finish && flows[3].start == flows[1].finish);
    cr_assert(flows[4].start == flows[2].finish && flows[5].start == flows[3].finish);
    assert_within(flows[3].finish - flows[6].start, 2e6, 0.1);
    cr_assert_eq(flows[7].start, flows[4].finish);
    cr_assert(isnan(flows[8].finish) && result_of(run, "flows_unfinished") == 1);
    cr_assert_not_null(strstr(run.err, "flows:13: this flow never starts"), "%s", run.err);
    assert_same_result(run, run_network_on(3, FABRIC "flows=flows --partition=scatter"));
}

static double start_of(const char *start, const char *settings) {
    const struct outcome run = run_file(text_format("Nodes 2\nConnections 1\n0->1 start %s size 9\n", start), settings);
    cr_assert_eq(run.status, 0, "%s", run.err);
    cr_assert_eq(strstr(run.err, "are read as") != NULL, *settings == '\0');
    return csv_number(FLOWS, 0, "start");
}

Test(waiting_flows, the_unit_of_a_start_is_told_or_asked_for) {
    cr_assert(start_of("100.5", "") == 100.5e-6 && start_of("3000000", "") == 3e-6);
    cr_assert(start_of("100", "start_unit=ps") == 100e-12 && start_of("50000", "start_unit=us") == 0.05);
    assert_fails(run_file("Nodes 2\nConnections 1\n0->1 start 50000 size 9\n", ""), 2, "set start_unit to us or ps");
}

Test(waiting_flows, a_flow_of_size_0_goes_on_until_the_run_ends) {
    const struct outcome run = run_file("Nodes 2\nConnections 1\n0->1 start 0 size 0\n", "mtu=9000");
    cr_assert(outcome_number(run, "end_time") == 1e-3 && result_of(run, "flows_unfinished") == 1);
    assert_within(result_of(run, "goodput"), 100e9, 0.02);
    cr_assert_eq(outcome_number(run_network(FABRIC "flows=flows --until=5us"), "end_time"), 5e-6);
}

Test(waiting_flows, a_flow_that_waits_for_an_endless_one_is_named) {
    const struct outcome run = run_file("Nodes 4\nConnections 4\nTriggers 2\n"
                                        "0->1 start 0 size 9 send_done_trigger 1\n"
                                        "1->2 trigger 1 size 0 recv_done_trigger 2\n"
                                        "2->3 trigger 2 size 9\n2->0 trigger 2 size 9\n"
                                        "trigger id 1 oneshot\ntrigger id 2 oneshot\n",
                                        "--until=20us");
    cr_assert(strstr(run.err, "flows:6: this flow never starts") && strstr(run.err, "2 flows in all"), "%s", run.err);
}

Test(waiting_flows, a_failure_in_a_matrix_takes_an_aggregation_switchs_link_up) {
    const struct outcome run = run_file("Nodes 16\nConnections 1\nFailures 1\n0->15 start 0 size 200000\n"
                                        "failure switch_type AGG switch_id 1 link_id 1\n",
                                        "routing=spray");
    cr_assert_eq(result_of(run, "flows_completed"), 1);
    cr_assert(link_figure(25, 35, "packets") == 0 && link_figure(25, 34, "packets") > 0);
    cr_assert(link_figure(24, 32, "packets") > 0 && link_figure(24, 33, "packets") > 0);
}

Test(waiting_flows, a_matrix_without_flows_is_known_whatever_its_blanks) {
    const struct outcome run = run_file("Nodes\t4\nConnections\t0\n", "");
    cr_assert(run.status == 0 && strstr(run.err, "it holds no flows"), "%s", run.err);
}

Test(waiting_flows, mistakes_in_a_matrix_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"0->1 start 0\n", "flows:3: the flow has no size"},
        {"0->1 size 9\n", "flows:3: a flow needs either start or trigger"},
        {"0->1 size 9 start 0 trigger 1\n", "flows:3: a flow needs either start or trigger"},
        {"0->1 size 9 trigger 1\n", "flows:3: no line defines trigger 1"},
        {"0->4 size 9 start 0\n", "flows:3: dst: 4 is not between 0 and 3"},
        {"1->1 size 9 start 0\n", "flows:3: src and dst are the same node"},
        {"0->1 size 9 start 0 size 9\n", "flows:3: the flow has size twice"},
        {"0->1 size 9 start\n", "flows:3: start has no value"},
        {"0->1 size 9 start -1\n", "flows:3: start: -1 is negative"},
        {"0->1 size 9 start 0 colour 3\n", "flows:3: \"colour\" is not a key of a flow"},
        {"0->1 id 1 msg size 9 start 0\n", "flows:3: msg: messages that share one connection are not modelled"},
        {"0->1 size 9 start 0 prio 3\n",
         "flows:3: prio is the order in which a receiver pulls, which needs transport=ndp"},
        {"0->1 size 9 start 0\n1->0 size 9 start 0\n", "flows: Connections: the header gives 1, and the file has 2"},
        {"0->1 size 9 start 0\ntrigger id 1 barrier\n", "flows:4: a barrier needs a count"},
        {"0->1 size 9 start 0\ntrigger id 1\n", "flows:4: a trigger needs an id, and one of"},
        {"Triggers 2\n0->1 size 9 start 0\ntrigger id 1 oneshot\ntrigger id 1 oneshot\n", "trigger 1 is also on line"},
        {"0->1 size 9 start 0\nfailure switch_type AGG switch_id 0 link_id 2\n",
         "flows:4: link_id: the switch has only 2"},
        {"0->1 size 9 start 0\nfailure switch_type AGG switch_id 8 link_id 0\n",
         "flows:4: switch_id: the tier has only 8"},
        {"0->1 size 9 start 0\nfailure switch_type AGG switch_id 0 link_id 0 link_id 1\n",
         "flows:4: \"link_id\" is not a key of a failure, or repeats one"},
        {"", "flows: Connections: the header gives 1, and the file has 0"},
        {"Nodes 128\n0->1\n", "the file needs 128 hosts, and the topology has 16; topology=fat-tree:8 has 128"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_file(text_format("Nodes 4\nConnections 1\n%s", cases[i][0]), ""), 2, cases[i][1]);
}

Test(waiting_flows, goal_runs_computations_on_their_processors) {
    const struct outcome run = run_file("/* two\n lines */ num_ranks 3\n"
                                        "rank 0 {\n"
                                        "  a: calc 500 // holds processor 0\n"
                                        "  b: calc 300\n"
                                        "  c: calc 100 cpu 1\n"
                                        "  s1: send 4096b to 1 tag 7\n"
                                        "  s2: send 0b to 2 cpu 2 nic 0\n"
                                        "  s3: send 1b to 2 cpu 1\n"
                                        "  s4: send 1b to 2\n"
                                        "  s1 requires b\n  s2 irequires b\n  s3 requires c\n  s4 requires c\n"
                                        "}\n"
                                        "rank 1 {\n  c requires r\n  r: recv 4096b from 0 tag 7\n  c: calc 9000\n}",
                                        "");
    struct timed_flow flows[MOST_TEST_FLOWS];
    cr_assert_eq(read_flows(flows), 4);
    cr_assert(flows[0].start == 800e3 && flows[1].start == 500e3 && flows[2].start == 100e3 && flows[3].start == 800e3);
    assert_within(1e12 * result_of(run, "last_operation") - flows[0].finish, 9e6 - 2e6, 0.01);
    cr_assert_eq(result_of(run, "receives_unmatched"), 0);
}

Test(waiting_flows, the_last_operation_may_be_a_send_that_nothing_requires) {
    const struct outcome run = run_file("rank 0 {\nsend 9b to 1\nsend 90000b to 2\n}\nrank 2 {\nrecv 9b from 0\n}", "");
    cr_assert_eq(result_of(run, "last_operation"), result_of(run, "last_finish"));
}

Test(waiting_flows, goal_matches_receives_by_source_and_tag) {
    const struct outcome run =
        run_file("num_ranks 4\n"
                 "rank 0 {\nsend 1b to 3 tag 1\nc: calc 50000\ns: send 1b to 3 tag 2\ns requires c\n}\n"
                 "rank 1 {\nc: calc 20000\ns: send 1b to 3 tag 2\ns requires c\n}\n"
                 "rank 3 {\n"
                 "a: recv 1b from 0 tag 2\nb: recv 1b from -1 tag 2\nc: recv 1b from -1 tag -1\n"
                 "c requires a\n"
                 "x: send 1b to 2\ny: send 1b to 2\nz: send 1b to 2\n"
                 "x requires a\ny requires b\nz requires own\n"
                 "self: send 9b to 3 tag 5\nown: recv 9b from 3 tag 5\nself requires c\n"
                 "recv 1b from 1 tag 9\n}\n",
                 "");
    struct timed_flow flows[MOST_TEST_FLOWS];
    cr_assert_eq(read_flows(flows), 6);
    cr_assert(is_under_way(&flows[1], flows[3].start) && is_under_way(&flows[2], flows[4].start));
    cr_assert_eq(flows[5].start, flows[3].start); /* the first message had waited for c */
    cr_assert_eq(result_of(run, "receives_unmatched"), 1);
}

/* Rank 0 sends a long message and then two short ones, which the file lists first. Flows 3 to 5 show when rank 1's
 * receives end. */
static const char *goal_of_overtaking(int short_tag, int first_wanted_tag) {
    return text_format(
        "num_ranks 3\nrank 0 {\n"
        "c: send 1b to 1 tag %d\nb: send 1b to 1 tag %d\na: send 900000b to 1 tag 1\n"
        "b irequires a\nc irequires b\n}\n"
        "rank 1 {\nr: recv 900000b from 0 tag %d\ns: recv 1b from 0 tag %d\nt: recv 1b from -1 tag %d\n"
        "x: send 1b to 2\ny: send 1b to 2\nz: send 1b to 2\nx requires r\ny requires s\nz requires t\n}\n",
        short_tag, short_tag, first_wanted_tag, short_tag, short_tag);
}

Test(waiting_flows, a_short_message_overtakes_a_long_one_only_if_no_receive_could_confuse_them) {
    const double long_on_wire = 900000 * 8 / 100e9 * 1e12;
    static const char *const transports[] = {"tcp", "roce", "ndp", NULL};
    for (const char *const *transport = transports; *transport; transport++) {
        static const struct {
            int short_tag, first_wanted_tag;
            bool overtakes;
        } cases[] = {{1, 1, false}, {2, -1, false}, {2, 1, true}};
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            file_write("flows", goal_of_overtaking(cases[i].short_tag, cases[i].first_wanted_tag));
            const struct outcome run = run_network("transport=%s rate=100Gbps flows=flows", *transport);
            struct timed_flow flows[MOST_TEST_FLOWS];
            cr_assert(read_flows(flows) == 6 && result_of(run, "receives_unmatched") == 0);
            cr_assert(flows[0].finish < long_on_wire && flows[3].start > long_on_wire, "%s, case %zu", *transport, i);
            for (int flow = 4; flow <= 5; flow++)
                cr_assert(cases[i].overtakes ? flows[flow].start < long_on_wire : flows[flow].start == flows[3].start,
                          "%s, case %zu", *transport, i);
        }
    }
}

enum { SENDERS = 3, TAGS = 3, MESSAGES = 40, RECEIVES = 24 };

struct envelope {
    int source, tag; /* -1 is any */
};

static bool fits(struct envelope wanted, struct envelope sent) {
    return (wanted.source < 0 || wanted.source == sent.source) && (wanted.tag < 0 || wanted.tag == sent.tag);
}

/* Message m leaves at 10m us, and receive r is posted at 20r + 5 us. A match starts a flow that shows its time. */
static const char *goal_of_matches(const struct envelope *sent, const struct envelope *wanted) {
    const char *text = text_format("num_ranks %d\nrank %d {\n", SENDERS + 2, SENDERS);
    for (int r = 0; r < RECEIVES; r++)
        text = text_format("%sc%d: calc %d cpu %d\nr%d: recv 1b from %d tag %d\ns%d: send 1b to %d\n"
                           "r%d requires c%d\ns%d requires r%d\n",
                           text, r, 20000 * r + 5000, r + 1, r, wanted[r].source, wanted[r].tag, r, SENDERS + 1, r, r,
                           r, r);
    for (int rank = 0; rank < SENDERS; rank++) {
        text = text_format("%s}\nrank %d {\n", text, rank);
        for (int m = 0; m < MESSAGES; m++)
            if (sent[m].source == rank)
                text = text_format("%sc%d: calc %d cpu %d\ns%d: send 1b to %d tag %d\ns%d requires c%d\n", text, m,
                                   10000 * m, m + 1, m, SENDERS, sent[m].tag, m, m);
    }
    return text_format("%s}\n", text);
}

Test(waiting_flows, each_receive_takes_the_earliest_message_that_is_left_and_fits) {
    for (unsigned round = 1; round <= 8; round++) {
        unsigned seed = round;
        struct envelope sent[MESSAGES];
        struct envelope wanted[RECEIVES];
        for (int m = 0; m < MESSAGES; m++)
            sent[m] = (struct envelope){rand_r(&seed) % SENDERS, rand_r(&seed) % TAGS};
        for (int r = 0; r < RECEIVES; r++)
            wanted[r] = (struct envelope){rand_r(&seed) % (SENDERS + 1) - 1, rand_r(&seed) % (TAGS + 1) - 1};
        run_file(goal_of_matches(sent, wanted), "topology=leaf-spine:1x1x5");
        struct timed_flow flows[MOST_TEST_FLOWS];
        cr_assert_eq(read_flows(flows), RECEIVES + MESSAGES);
        bool is_taken[MESSAGES] = {false};
        for (int r = 0; r < RECEIVES; r++) {
            int m = 0;
            while (m < MESSAGES && (is_taken[m] || !fits(wanted[r], sent[m])))
                m++;
            cr_assert_eq(isnan(flows[r].start) != 0, m == MESSAGES, "round %u, receive %d", round, r);
            if (m == MESSAGES)
                continue;
            is_taken[m] = true;
            cr_assert_eq(floor(flows[r].start / 1e6), fmax(10 * m + 2, 20 * r + 5), "round %u, receive %d", round, r);
        }
    }
    const struct outcome checked = run_program(1, "check network --set transport=roce --set flows=flows");
    cr_assert_eq(checked.status, 0, "%s%s", checked.out, checked.err);
}

enum { RANDOM_RANKS = 4, RANDOM_SENDS = 12 };

/* Each send may require any earlier ones of its rank. */
static const char *random_goal(unsigned *seed, bool waits_for[][RANDOM_SENDS]) {
    const char *text = text_format("num_ranks %d\n", RANDOM_RANKS);
    for (int rank = 0; rank < RANDOM_RANKS; rank++) {
        text = text_format("%srank %d {\n", text, rank);
        for (int send = 0; send < RANDOM_SENDS; send++) {
            text = text_format("%ss%d: send %db to %d tag %d\nr%d: recv 1b from -1 tag %d\n", text, send,
                               rand_r(seed) % 30000, (rank + 1 + send % 3) % RANDOM_RANKS, send, send, send);
            for (int earlier = 0; earlier < send; earlier++) {
                waits_for[rank * RANDOM_SENDS + send][earlier] = rand_r(seed) % 4 == 0;
                if (waits_for[rank * RANDOM_SENDS + send][earlier])
                    text = text_format("%ss%d requires s%d\n", text, send, earlier);
            }
        }
        text = text_format("%s}\n", text);
    }
    return text;
}

Test(waiting_flows, in_random_schedules_a_send_starts_when_the_last_that_it_requires_ends) {
    for (unsigned round = 1; round <= 3; round++) {
        bool waits_for[RANDOM_RANKS * RANDOM_SENDS][RANDOM_SENDS] = {{false}};
        unsigned seed = round;
        const struct outcome run = run_file(random_goal(&seed, waits_for), "");
        struct timed_flow flows[MOST_TEST_FLOWS];
        cr_assert(read_flows(flows) == (size_t)RANDOM_RANKS * RANDOM_SENDS &&
                  result_of(run, "receives_unmatched") == 0);
        for (int flow = 0; flow < RANDOM_RANKS * RANDOM_SENDS; flow++) {
            double last = 0;
            for (int earlier = 0; earlier < RANDOM_SENDS; earlier++)
                if (waits_for[flow][earlier])
                    last = fmax(last, flows[flow - flow % RANDOM_SENDS + earlier].finish);
            cr_assert_eq(flows[flow].start, last, "round %u, flow %d", round, flow);
        }
    }
    const struct outcome checked = run_program(1, "check network --set transport=roce --set flows=flows");
    cr_assert_eq(checked.status, 0, "%s%s", checked.out, checked.err);
}

Test(waiting_flows, a_schedule_goes_on_from_a_checkpoint_on_other_ranks) {
    bool waits_for[RANDOM_RANKS * RANDOM_SENDS][RANDOM_SENDS] = {{false}};
    unsigned seed = 1;
    const struct outcome whole = run_file(random_goal(&seed, waits_for), "");
    cr_assert_eq(run_shell("mv out whole").status, 0);
    const struct outcome part = run_network(FABRIC "flows=flows --until=12us --checkpoint=saved");
    cr_assert(result_of(part, "flows_completed") > 0 && result_of(part, "receives_unmatched") > 0);
    assert_same_result(whole, run_network_on(3, FABRIC "flows=flows --resume=saved --partition=scatter"));
    assert_same_file("whole/flows.csv", FLOWS);
}

Test(waiting_flows, ranks_that_goal_counts_and_leaves_out_are_named) {
#define TWO_RANKS "rank 0 {\nsend 9b to 1\n}\nrank 1 {\n}\n"
    const struct outcome cut = run_file("num_ranks 5\n" TWO_RANKS, "");
    cr_assert_not_null(strstr(cut.err, "leaves out 3 of its 5 ranks, which do nothing; the first is rank 2"));
    cr_assert_null(strstr(run_file("num_ranks 2\n" TWO_RANKS, "").err, "leaves out"));
    cr_assert_null(strstr(run_file(TWO_RANKS, "").err, "leaves out"));
}

Test(waiting_flows, mistakes_in_goal_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"a: send 9 to 1\n}", "flows:3: \"b\" is expected, and not \"to\""},
        {"a: send 9b to 2\n}", "flows:3: to: 2 is not between 0 and 1"},
        {"a: send 9b to -1\n}", "flows:3: to: -1 is not between 0 and 1"},
        {"a: send 9b to 1 tag -1\n}", "flows:3: tag: -1 is not between 0 and"},
        {"a: send 9b to\n}", "flows:3: the line ends where a number for to is expected"},
        {"a: calc 1.5\n}", "flows:3: the line's end is expected, and not \".\""},
        {"a: sleep 1\n}", "flows:3: send, recv or calc is expected"},
        {"a: send 9b to 1 nic 1\n}", "flows:3: nic: a choice among a host's network interfaces is not modelled"},
        {"a: calc 1\na: calc 1\n}", "flows:4: the label a is also on line 3"},
        {"a: calc 1\na requires b\n}", "flows:4: this rank has no operation with the label b"},
        {"a: calc 1\na needs a\n}", "flows:4: a colon, requires or irequires is expected"},
        {"a: calc 1\nb: calc 1\na requires b\nb irequires a\n}", "flows:3: this operation can never start"},
        {"a: calc 1\n", "the file ends where an operation, a label or } is expected"},
        {"/* a\n", "flows:3: the comment is never closed"},
        {"}\nrank 0 {\n}", "flows:4: rank 0 comes twice"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_file(text_format("num_ranks 2\nrank 0 {\n%s", cases[i][0]), ""), 2, cases[i][1]);
    assert_fails(run_file("num_ranks 17\n", ""), 2, "the file needs 17 hosts, and the topology has 16");
}
