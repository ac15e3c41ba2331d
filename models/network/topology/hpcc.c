/* The topology files of HPCC's simulator: counts, the switches' numbers, and then the links. */
#include "network/loading.h"
#include "network/topology/topology.h"

/* ns-3 also writes 10Gbps as 10Gb/s. */
static double read_rate(const struct input *input, const char *word) {
    return topology_check_rate(input, input_quantity(input, word, strstr(word, "b/s") ? "b/s" : "bps", "rate"));
}

static struct link read_link(struct input *input, uint32_t node_count) {
    char *words[MOST_RECORD_WORDS];
    read_record(input, words, 5, "node node rate delay error_rate");
    struct link link = {0};
    for (size_t end = 0; end < 2; end++)
        link.ends[end] = (uint32_t)input_integer(input, words[end], "node", 0, (int64_t)node_count - 1);
    link.rate = read_rate(input, words[2]);
    link.delay = read_finite_time(input, words[3], "delay");
    link.loss = input_quantity(input, words[4], NULL, "error_rate");
    if (link.loss < 0 || link.loss > 1)
        input_refuse(input, "error_rate: %.40s is not between 0 and 1", words[4]);
    return link;
}

struct topology topology_read_hpcc(struct input *input) {
    char *words[MOST_RECORD_WORDS];
    read_record(input, words, 3, "nodes switches links");
    const int64_t nodes = input_integer(input, words[0], "the count of nodes", 1, MOST_NODES);
    const int64_t switches = input_integer(input, words[1], "the count of switches", 0, nodes);
    const int64_t links = input_integer(input, words[2], "the count of links", 0, MOST_LINKS);
    if ((size_t)links > input->size)
        input_refuse(input, "the file is too short for its %lld links", (long long)links);
    const struct topology topology = topology_new(input->builder, (uint32_t)nodes, (uint32_t)links, 0);
    for (int64_t node = 0; node < nodes; node++)
        topology.nodes[node].role = ROLE_HOST;
    for (int64_t i = 0; i < switches; i++) {
        read_record(input, words, 1, "switch");
        struct node *node = &topology.nodes[input_integer(input, words[0], "switch", 0, nodes - 1)];
        if (node->role == ROLE_SWITCH)
            input_refuse(input, "switch %s is listed twice, or fewer than %lld are listed", words[0],
                         (long long)switches);
        node->role = ROLE_SWITCH;
    }
    for (int64_t i = 0; i < links; i++)
        topology.links[i] = read_link(input, topology.node_count);
    notice_surplus(input, links, "links");
    return topology;
}
