/* Packet captures and plots. */
#include "network/run_network.h"

#include <stdio.h>

ProgramSuite(network_outputs);

enum { FILE_HEADER = 24, RECORD_HEADER = 16, IP = 2, TCP = 22, HEADERS = 42 };

static uint32_t big_endian(const uint8_t *bytes, size_t size) {
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static bool checksum_holds(const uint8_t *first, const uint8_t *end, uint32_t sum) {
    for (; first < end; first += 2)
        sum += big_endian(first, 2);
    return sum % 0xffff == 0;
}

Test(network_outputs, a_capture_holds_every_packet_as_valid_tcp) {
    const struct outcome run = run_network("topology=dumbbell:1 core_rate=1Gbps queue=20 bytes=300kB pcap=3:2");
    cr_assert_gt(result_of(run, "drops"), 0);
    FILE *file = fopen("out/link-3-2.pcap", "rb");
    uint8_t bytes[128];
    cr_assert(file && fread(bytes, FILE_HEADER, 1, file) == 1);
    cr_assert(big_endian(bytes, 4) == 0xa1b23c4d && big_endian(bytes + 20, 4) == 9);
    int packets = 0;
    double time = 0;
    uint32_t payload = 0;
    uint32_t acknowledged = 0;
    bool saw_sack = false;
    for (; fread(bytes, RECORD_HEADER, 1, file) == 1; packets++) {
        const double now = big_endian(bytes, 4) + big_endian(bytes + 4, 4) / 1e9;
        const uint32_t captured = big_endian(bytes + 8, 4);
        const uint32_t size = big_endian(bytes + 12, 4);
        cr_assert(now >= time && captured <= sizeof bytes && fread(bytes, captured, 1, file) == 1);
        time = now;
        cr_assert_eq(big_endian(bytes + IP + 2, 2), size - IP);
        cr_assert_eq(TCP + bytes[TCP + 12] / 16 * 4U, captured);
        cr_assert(checksum_holds(bytes + IP, bytes + TCP, 0));
        cr_assert(checksum_holds(bytes + IP + 12, bytes + captured, 6 + size - TCP));
        payload += size - captured;
        acknowledged = big_endian(bytes + TCP + 8, 4);
        saw_sack |= captured > HEADERS && bytes[HEADERS + 2] == 5 && big_endian(bytes + HEADERS + 4, 4) > acknowledged;
    }
    cr_assert_eq(fclose(file), 0);
    cr_assert_eq(packets, link_figure(2, 3, "packets") + link_figure(3, 2, "packets"));
    cr_assert(payload == 300000 && acknowledged == 300001 && saw_sack);
}

Test(network_outputs, a_capture_needs_a_link) {
    assert_fails(run_network("pcap=0:1"), 2, "no link joins the nodes 0 and 1");
    assert_fails(run_network("pcap=0:99"), 2, "no node \"99\"");
    assert_fails(run_network("pcap=0"), 2, "is not a link's two nodes");
    assert_fails(run_network("pcap=0:16,16:0"), 2, "listed twice");
}

#define PLOT "'" PROJECT_DIR "/scripts/plot-flows' "

Test(network_outputs, the_plot_script_reads_a_run) {
    cr_assert_eq(run_network("topology=dumbbell:1 bytes=1000").status, 0);
    file_write("$x^.csv", "bytes,fct,ideal_fct\n100,2,1\n110,4,1\n120,9,1\n130,,1\n");
    const struct outcome plot = run_shell(PLOT "out '$x^.csv' -o plot.svg");
    cr_assert_eq(plot.status, 0, "%s", plot.err);
    cr_assert_not_null(strstr(plot.out, " 1000         1             1.00          1.00\n"));
    cr_assert_not_null(strstr(plot.out, " 110         3             4.00          9.00\n"));
    cr_assert_not_null(strstr(file_read("plot.svg"), "$x^.csv (3 of 4 finished)"));
    file_write("bad.csv", "bytes,fct,ideal_fct\n100,2,1\n100,soon,1\n");
    assert_fails(run_shell(PLOT "bad.csv"), 2, "bad.csv:3: ");
}

/* It loses some SYNs, and would measure little but their timeouts if it left those at a second. */
Test(network_outputs, the_first_example_of_the_manual_compares_congestion_controls) {
    const struct outcome run =
        run_shell("sed -n '/^```sh/,/^```$/{/^```$/q;/^```/!p}' '" PROJECT_DIR "/docs/network.md' | "
                  "sed -e 's/mpirun -n 2 //' -e '/plot-flows/d' -e 's|build/warpdevs|\"$W\"|' | "
                  "W='" PROGRAM "' sh -e");
    cr_assert_eq(run.status, 0, "%s", run.err);
    double totals[2] = {0};
    const size_t flows = csv_rows("cubic/flows.csv");
    for (size_t row = 0; row < flows; row++) {
        totals[0] += csv_number("cubic/flows.csv", row, "fct");
        totals[1] += csv_number("dctcp/flows.csv", row, "fct");
    }
    cr_assert(totals[0] > 2 * totals[1] && totals[0] < 5 * totals[1], "%g and %g", totals[0], totals[1]);
}
