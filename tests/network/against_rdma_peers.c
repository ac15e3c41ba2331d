/* Figures of htsim (commit 841d9e7) and of HPCC's ns-3 (commit 9f4be2a), in microseconds. See docs/fabrics.md. */
#include "network/run_network.h"

ProgramSuite(against_rdma_peers);

#define NDP "transport=ndp rate=100Gbps "
#define HTSIM_ROCE "transport=roce rate=100Gbps mtu=4000 header=64 ack_size=64 pfc=fixed "
#define STAR "transport=roce " STAR_OF_17 " "

struct comparison {
    const char *settings;
    double last_finish, tolerance;
};

static void compare(const struct comparison *rows, size_t count) {
    for (const struct comparison *row = rows; row < rows + count; row++) {
        const struct outcome run = run_network("%s", row->settings);
        const double last_finish = 1e6 * result_of(run, "last_finish");
        cr_assert(result_of(run, "flows_unfinished") == 0 && result_of(run, "drops") == 0, "%s", row->settings);
        cr_assert_float_eq(last_finish, row->last_finish, row->tolerance * row->last_finish, "%s: %g us", row->settings,
                           last_finish);
    }
}

Test(against_rdma_peers, htsim) {
    static const struct comparison rows[] = {
        {NDP "flows=incast:1 bytes=2MB", 176.218, 1e-4},
        {HTSIM_ROCE "flows=incast:1 bytes=2MB", 176.216, 1e-4},
        {NDP "flows=incast bytes=2MB", 2482.08, 0.005},
        {HTSIM_ROCE "flows=incast bytes=2MB", 2446.76, 1e-4},
        {NDP "flows=incast:8", 676.232, 0.005},
        {HTSIM_ROCE "flows=incast:8", 663.896, 1e-4},
        {HTSIM_ROCE "topology=fat-tree:8 flows=incast:100 bytes=8kB", 78.68, 1e-4},
        {NDP "topology=fat-tree:8 flows=incast:100 bytes=8kB", 81.25, 0.03},
        {NDP "topology=fat-tree:8 flows=pairs.csv", 192.003, 0.02},
        {NDP "flows=all-reduce bytes=16MB ring_waits=acknowledged", 2762.24, 0.02},
        {HTSIM_ROCE "flows=all-reduce bytes=16MB ring_waits=acknowledged", 2721.83, 0.01},
    };
    const char *flows = "src,dst,bytes,start\n";
    for (int host = 0; host < 128; host++)
        flows = text_format("%s%d,%d,2000000,0\n", flows, host, (host + 64) % 128);
    file_write("pairs.csv", flows);
    compare(rows, sizeof rows / sizeof *rows);
}

/* It rounds a packet's time down to whole nanoseconds, which makes it 1% faster without HPCC's header. */
Test(against_rdma_peers, hpccs_ns3) {
    static const struct comparison rows[] = {
        {STAR "flows=incast:1", 87.091, 0.015},          {STAR "flows=incast:1 cc=hpcc", 95.735, 0.005},
        {STAR "flows=incast", 1332.091, 0.015},          {STAR "flows=incast switch_buffer=4194304", 1332.091, 0.015},
        {STAR "flows=incast cc=hpcc", 1488.987, 0.01},   {STAR "flows=incast:4 bytes=2MB cc=hpcc", 746.615, 0.01},
        {STAR "flows=incast cc=dcqcn", 1691.937, 0.05},  {STAR "flows=incast:8 bytes=2MB cc=dcqcn", 1996.439, 0.05},
        {STAR "flows=incast cc=dctcp", 1332.091, 0.015}, {STAR "flows=incast:2 bytes=5MB cc=timely", 1097.408, 0.015},
    };
    compare(rows, sizeof rows / sizeof *rows);
}
