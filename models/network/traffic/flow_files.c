/* Files of flows: CSV, and HPCC's text form with its relatives. */
#include "network/loading.h"
#include "network/topology/hpcc_words.h"
#include "network/traffic/draft.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint32_t find_host(const wd_reader *input, const struct topology *topology, const char *name, const char *what) {
    if (*name == '\0')
        wd_reader_refuse(input, "%s is missing", what);
    uint32_t node = topology_find(topology, name);
    /* Our own flows.csv puts an apostrophe before a name that a spreadsheet would take for a formula. */
    if (node == NO_NODE && *name == '\'')
        node = topology_find(topology, name + 1);
    if (node == NO_NODE)
        wd_reader_refuse(input, "%s: the topology has no node \"%.40s\"", what, name);
    if (!(topology->nodes[node].role & ROLE_HOST))
        wd_reader_refuse(input, "%s: node %.40s is a switch, not a host", what, name);
    return node;
}

static int64_t whole_bytes(const wd_reader *input, double bytes) {
    /* 1.1 kB is not quite whole as a double. */
    if (bytes < 1 || bytes > MOST_FLOW_BYTES || fabs(bytes - round(bytes)) > bytes * 1e-15)
        wd_reader_refuse(input, "bytes: %.15g is not a whole number from 1 to %g", bytes, MOST_FLOW_BYTES);
    return llround(bytes);
}

static void add_flow(struct draft *draft, struct flow flow) {
    require_finite(draft->input, flow.start, "start");
    draft_add_flow(draft, flow);
}

static struct flows read_csv(wd_reader *input, const struct topology *topology) {
    enum { SRC, DST, BYTES, START };
    wd_csv *table = wd_csv_open(input, WD_NAMES("src", "dst", "bytes", "start"));
    input->formats = NULL;
    struct draft draft = {input};
    while (wd_csv_next(table)) {
        struct flow flow = plain_flow(0, 0, 0, 0);
        flow.source = find_host(input, topology, wd_csv_text(table, SRC), "src");
        flow.destination = find_host(input, topology, wd_csv_text(table, DST), "dst");
        flow.bytes = whole_bytes(input, wd_csv_amount(table, BYTES, "B", "bytes"));
        flow.start = wd_csv_time(table, START, "start");
        add_flow(&draft, flow);
    }
    return draft.flows;
}

/* ConWeave's files have no port. One line of five words among others is a mistake. */
static bool lacks_ports(const wd_reader *input, int64_t count) {
    struct line_shape line = {.next = input->unread};
    for (int64_t i = 0; i < count; i++) {
        line = shape_of_line(line.next);
        if (line.numbers != MOST_RECORD_WORDS - 1)
            return i > 0 && line.words == 0;
    }
    return !input->line_rest;
}

/* The rows of ns3-rdma have six numbers too, but end with a start and a later stop. Read as HPCC's, no flow would have
 * more bytes than it waits seconds. */
static bool ends_with_start_and_stop(const wd_reader *input, int64_t count) {
    struct line_shape line = {.next = input->unread};
    for (int64_t i = 0; i < count; i++) {
        line = shape_of_line(line.next);
        if (line.words == 0)
            return i > 0;
        if (line.numbers != MOST_RECORD_WORDS)
            return false;
        char *rest = (char *)line.start;
        double numbers[MOST_RECORD_WORDS];
        for (size_t word = 0; word < MOST_RECORD_WORDS; word++)
            numbers[word] = strtod(rest, &rest);
        const bool are_plain = *rest == '\0' || isspace((unsigned char)*rest);
        if (!are_plain || numbers[MOST_RECORD_WORDS - 1] == 0 ||
            numbers[MOST_RECORD_WORDS - 2] > numbers[MOST_RECORD_WORDS - 1])
            return false;
    }
    return count > 0 && !input->line_rest;
}

/* TCP's ports have no classes, so it takes any number. */
static uint8_t read_priority(const wd_reader *input, const struct settings *settings, const char *word) {
    if (settings->transport != TRANSPORT_TCP)
        return (uint8_t)wd_reader_integer(input, word, "priority", 0, PRIORITY_COUNT - 1);
    wd_reader_integer(input, word, "priority", 0, UINT32_MAX);
    return DEFAULT_PRIORITY;
}

static struct flows read_hpcc(wd_reader *input, const struct settings *settings, const struct topology *topology) {
    char *words[MOST_RECORD_WORDS];
    read_record(input, words, 1, "flows");
    const int64_t count = wd_reader_integer(input, words[0], "the count of flows", 0, MOST_FLOWS);
    if (ends_with_start_and_stop(input, count))
        wd_reader_refuse(input,
                         "the rows look like ns3-rdma's \"src dst priority packets start stop\", which is not read, "
                         "as it does not give a packet's size; if they are HPCC's, give a size its unit, as in 1B");
    const bool has_ports = !lacks_ports(input, count);
    const size_t width = has_ports ? MOST_RECORD_WORDS : MOST_RECORD_WORDS - 1;
    struct draft draft = {input};
    for (int64_t i = 0; i < count; i++) {
        read_record(input, words, width,
                    has_ports ? "src dst priority port bytes start" : "src dst priority bytes start");
        input->formats = NULL;
        struct flow flow = plain_flow(0, 0, 0, 0);
        flow.source = find_host(input, topology, words[0], "src");
        flow.destination = find_host(input, topology, words[1], "dst");
        flow.priority = read_priority(input, settings, words[2]);
        if (has_ports)
            flow.port = (uint16_t)wd_reader_integer(input, words[3], "port", 0, UINT32_MAX);
        flow.bytes = whole_bytes(input, wd_reader_quantity(input, words[width - 2], "B", "bytes"));
        flow.start = wd_reader_time(input, words[width - 1], "start");
        add_flow(&draft, flow);
    }
    notice_surplus(input, count, "flows");
    return draft.flows;
}

/* A title above a CSV header may start with a number too, but goes on with words. Rows without a header have no
 * count above them. */
static bool starts_with_count(const char *text) {
    const struct line_shape first = shape_of_line(text);
    if (first.integers == 1 && first.words == 1)
        return shape_of_line(first.next).numbers > 0 || !strcasestr(first.next, "src");
    return first.integers > 0 && first.numbers % MOST_RECORD_WORDS == 1 && first.numbers > 1;
}

static struct flows read_any(wd_reader *input, const struct settings *settings, const struct topology *topology) {
    if (is_connection_matrix(input->text))
        return flows_read_connection_matrix(input, settings, topology);
    if (is_goal(input->text))
        return flows_read_goal(input, topology);
    input->formats = "A file of flows is CSV with the header src,dst,bytes,start, HPCC's text form, which starts "
                     "with their count, htsim's connection matrix, or GOAL";
    return starts_with_count(input->text) ? read_hpcc(input, settings, topology) : read_csv(input, topology);
}

struct flows flows_read(wd_reader *input, const struct settings *settings, const struct topology *topology) {
    const struct flows flows = read_any(input, settings, topology);
    if (flows.count == 0)
        wd_notice(input->builder, "%s: it holds no flows", input->path);
    return flows;
}
