/* The topology files of HPCC's simulator: counts, the switches' numbers, and then the links. */
#include "network/loading.h"
#include "network/topology/hpcc_words.h"
#include "network/topology/topology.h"

enum { LINK_WORDS = 5 };

static struct link read_link(wd_reader *input, uint32_t node_count) {
    char *words[LINK_WORDS];
    read_record(input, words, LINK_WORDS, "node node rate delay error_rate");
    struct link link = {0};
    for (size_t end = 0; end < 2; end++)
        link.ends[end] = (uint32_t)wd_reader_integer(input, words[end], "node", 0, (int64_t)node_count - 1);
    link.rate = topology_check_rate(input, read_rate(input, words[2], "rate"));
    link.delay = require_finite(input, wd_reader_time(input, words[3], "delay"), "delay");
    link.loss = wd_reader_quantity(input, words[4], NULL, "error_rate");
    if (link.loss < 0 || link.loss > 1)
        wd_reader_refuse(input, "error_rate: %.40s is not between 0 and 1", words[4]);
    return link;
}

struct counts {
    int64_t nodes, switches, links;
    int64_t in_servers; /* the first so many of the switches */
};

/* SimAI's first line is "nodes gpus_in_a_server nvswitches switches links gpu_type". */
static bool is_simai(struct line_shape first) {
    return first.integers == 5 && first.numbers == 5 && first.words == 6;
}

/* The count of GPUs in a server follows from the links, and their type only matters to SimAI's workloads. */
static struct counts read_simai_counts(wd_reader *input) {
    struct counts counts = {0};
    counts.nodes = wd_reader_integer(input, wd_reader_word(input), "the count of nodes", 1, MOST_NODES);
    wd_reader_integer(input, wd_reader_word(input), "the count of GPUs in a server", 0, counts.nodes);
    counts.in_servers = wd_reader_integer(input, wd_reader_word(input), "the count of NVSwitches", 0, counts.nodes);
    counts.switches = counts.in_servers + wd_reader_integer(input, wd_reader_word(input), "the count of switches", 0,
                                                            counts.nodes - counts.in_servers);
    counts.links = wd_reader_integer(input, wd_reader_word(input), "the count of links", 0, MOST_LINKS);
    wd_reader_word(input);
    return counts;
}

/* Whether the `further` numbers of the first line can be the switches, and perhaps links too. */
static bool goes_on_with_switches(size_t further, size_t switches, struct line_shape second) {
    if (further < switches)
        return second.integers == switches - further;
    const bool second_lists_switches = second.integers == switches && second.words == switches;
    return (further - switches) % LINK_WORDS == 0 &&
           (!second_lists_switches || switches == LINK_WORDS || switches == 0);
}

/* More than three numbers on the first line are PowerTCP's "nodes switches tors links", to which Reverie adds two rates
 * that the links repeat. Or else they are the counts and what follows them. The lines below tell which. */
static struct counts read_counts(wd_reader *input) {
    const struct line_shape first = shape_of_line(input->unread);
    const struct line_shape second = shape_of_line(first.next);
    char *words[3] = {wd_reader_word(input)};
    if (first.integers < 3 && (first.words > first.integers || second.words > 3 - first.integers || second.words == 0))
        wd_reader_refuse(input, "the first line does not hold the 3 counts \"nodes switches links\"");
    words[1] = wd_reader_word(input);
    words[2] = wd_reader_word(input);
    if (!words[2])
        wd_reader_refuse(input, "the file ends before the 3 counts \"nodes switches links\"");
    struct counts counts = {0};
    counts.nodes = wd_reader_integer(input, words[0], "the count of nodes", 1, MOST_NODES);
    counts.switches = wd_reader_integer(input, words[1], "the count of switches", 0, counts.nodes);
    const size_t switches = (size_t)counts.switches;
    const size_t further = first.numbers > 3 ? first.numbers - 3 : 0;
    const bool lists_switches_below = second.integers == switches && second.numbers == switches;
    if ((further == 1 || further == 3) && lists_switches_below) {
        wd_reader_integer(input, words[2], "the count of top-of-rack switches", 0, counts.switches);
        words[2] = wd_reader_word(input);
        for (size_t i = 1; i < further; i++)
            topology_check_rate(input, read_rate(input, wd_reader_word(input), "rate"));
    } else if (further > 0 && !goes_on_with_switches(further, switches, second)) {
        wd_reader_refuse(input,
                         "the first line has %zu counts, and is neither \"nodes switches links\" nor \"nodes switches "
                         "tors links\"",
                         first.numbers);
    }
    counts.links = wd_reader_integer(input, words[2], "the count of links", 0, MOST_LINKS);
    return counts;
}

struct topology topology_read_hpcc(wd_reader *input) {
    char *words[1];
    const struct counts counts = is_simai(shape_of_line(input->unread)) ? read_simai_counts(input) : read_counts(input);
    if ((size_t)counts.links > input->size)
        wd_reader_refuse(input, "the file is too short for its %lld links", (long long)counts.links);
    const int64_t nodes = counts.nodes;
    const int64_t switches = counts.switches;
    const int64_t links = counts.links;
    const struct topology topology = topology_new(input->builder, (uint32_t)nodes, (uint32_t)links, 0);
    for (int64_t node = 0; node < nodes; node++)
        topology.nodes[node].role = ROLE_HOST;
    for (int64_t i = 0; i < switches; i++) {
        read_record(input, words, 1, "switch");
        struct node *node = &topology.nodes[wd_reader_integer(input, words[0], "switch", 0, nodes - 1)];
        if (node->role & ROLE_SWITCH)
            wd_reader_refuse(input, "switch %s is listed twice, or fewer than %lld are listed", words[0],
                             (long long)switches);
        node->role = i < counts.in_servers ? ROLE_SWITCH | ROLE_IN_SERVER : ROLE_SWITCH;
    }
    for (int64_t i = 0; i < links; i++) {
        topology.links[i] = read_link(input, topology.node_count);
        input->formats = NULL;
    }
    notice_surplus(input, links, "links");
    return topology;
}
