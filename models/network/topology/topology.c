#include "network/topology/topology.h"

#include "network/loading.h"
#include "network/topology/hpcc_words.h"
#include "network/topology/map.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Followed by the links, the nodes, and the sorted nodes and the names if there are any. */
struct header {
    uint32_t node_count, link_count;
    size_t names_size;
    uint32_t sides[MOST_SIDES + 1];
    uint32_t tiers[TIER_COUNT];
};

static size_t block_size(const struct header *header) {
    const size_t node_size = sizeof(struct node) + (header->names_size ? sizeof(uint32_t) : 0);
    return sizeof *header + header->link_count * sizeof(struct link) + header->node_count * node_size +
           header->names_size;
}

static struct topology view_of(struct header *header) {
    struct topology topology = {
        header->node_count,     header->link_count, .links = (struct link *)(header + 1), .sides = header->sides,
        .tiers = header->tiers, .block = header,    .block_size = block_size(header)};
    topology.nodes = (struct node *)(topology.links + topology.link_count);
    if (header->names_size) {
        topology.by_name = (uint32_t *)(topology.nodes + topology.node_count);
        topology.names = (char *)(topology.by_name + topology.node_count);
    }
    return topology;
}

struct topology topology_new(wd_builder *builder, uint32_t node_count, uint32_t link_count, size_t names_size) {
    const struct header header = {node_count, link_count, names_size};
    return view_of(memcpy(wd_scratch(builder, NULL, block_size(&header), 1), &header, sizeof header));
}

const char *topology_name(const struct topology *topology, uint32_t node, struct node_name *buffer) {
    if (topology->names)
        return topology->names + topology->nodes[node].name;
    char *digit = buffer->digits + sizeof buffer->digits - 1;
    *digit = '\0';
    do {
        *--digit = (char)('0' + node % 10);
        node /= 10;
    } while (node > 0);
    return digit;
}

static const char *name_of(const struct topology *topology, uint32_t node) {
    return topology->names + topology->nodes[node].name;
}

static int compare_names(const void *left, const void *right, void *topology) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    const int order = strcmp(name_of(topology, a), name_of(topology, b));
    return order ? order : (a > b) - (a < b);
}

uint32_t topology_sort_names(const struct topology *topology) {
    for (uint32_t node = 0; node < topology->node_count; node++)
        topology->by_name[node] = node;
    qsort_r(topology->by_name, topology->node_count, sizeof *topology->by_name, compare_names, (void *)topology);
    for (uint32_t i = 1; i < topology->node_count; i++)
        if (strcmp(name_of(topology, topology->by_name[i - 1]), name_of(topology, topology->by_name[i])) == 0)
            return topology->by_name[i];
    return NO_NODE;
}

struct wanted {
    const struct topology *topology;
    const char *name;
};

static int compare_wanted(const void *key, const void *node) {
    const struct wanted *wanted = key;
    return strcmp(wanted->name, name_of(wanted->topology, *(const uint32_t *)node));
}

static uint32_t find_name(const struct topology *topology, const char *name) {
    const uint32_t *found = bsearch(&(struct wanted){topology, name}, topology->by_name, topology->node_count,
                                    sizeof *topology->by_name, compare_wanted);
    return found ? *found : NO_NODE;
}

uint32_t topology_find(const struct topology *topology, const char *name) {
    const uint32_t named = topology->names ? find_name(topology, name) : NO_NODE;
    if (named != NO_NODE || !isdigit((unsigned char)*name))
        return named;
    /* A data frame writes 7 as 7.0. Three zeros might be thousands. */
    char *rest = NULL;
    const unsigned long long number = strtoull(name, &rest, 10);
    if (*rest != '\0' && strcmp(rest, ".0") != 0 && strcmp(rest, ".00") != 0)
        return NO_NODE;
    if (!topology->names)
        return number < topology->node_count ? (uint32_t)number : NO_NODE;
    char plain[24];
    (void)snprintf(plain, sizeof plain, "%llu", number);
    return find_name(topology, plain);
}

struct hosts topology_hosts(wd_builder *builder, const struct topology *topology) {
    struct hosts hosts = {wd_scratch(builder, NULL, topology->node_count, sizeof *hosts.nodes)};
    for (uint32_t node = 0; node < topology->node_count; node++)
        if (topology->nodes[node].role & ROLE_HOST)
            hosts.nodes[hosts.count++] = node;
    return hosts;
}

double topology_check_rate(const wd_reader *input, double rate) {
    if (!(rate >= LEAST_RATE && rate <= GREATEST_RATE))
        wd_reader_refuse(input, "a link's rate of %g bit/s is not between 1 kbit/s and 100 Tbit/s", rate);
    return rate;
}

/* GML may have other keys first, such as Creator. */
static bool has_gml_graph(const char *text) {
    for (const char *key = text; (key = strstr(key, "graph")); key++) {
        const char *after = key + strlen("graph");
        if ((key == text || isspace((unsigned char)key[-1])) && after[strspn(after, " \t\n")] == '[')
            return true;
    }
    return false;
}

struct topology topology_read(wd_reader *input, const struct settings *settings) {
    const struct line_shape first = shape_of_line(input->text);
    if (first.words == 0)
        wd_reader_refuse(input, "it is empty");
    if (is_htsim_topology(input->text))
        return topology_read_htsim(input, settings);
    input->formats = "A topology file is GML, GraphML, HPCC's text form or htsim's .topo";
    if (first.numbers > 0)
        return topology_read_hpcc(input);
    struct map map = {.input = input};
    if (input->text[strspn(input->text, " \t\n")] == '<')
        map_read_graphml(&map);
    else if (!input->other_format && has_gml_graph(input->text))
        map_read_gml(&map);
    else
        wd_reader_refuse(input, "its format is not known");
    return map_to_topology(&map, settings);
}

static void *load_file(wd_builder *builder, const void *argument, size_t *size) {
    const struct settings *settings = argument;
    if (access(settings->topology, F_OK) != 0)
        wd_refuse(
            builder,
            "network: parameter topology: \"%s\" is not a file, nor one of dumbbell:N, fat-tree:K, "
            "leaf-spine:LEAVESxSPINESxHOSTS, rail:SERVERSxGPUSxSPINES, dragonfly:HOSTSxROUTERSxGLOBAL and torus:XxY...",
            settings->topology);
    wd_reader input = wd_reader_open(builder, settings->topology);
    const struct topology topology = topology_read(&input, settings);
    return wd_loader_result(builder, topology.block, topology.block_size, size);
}

struct topology topology_load(wd_builder *builder, const struct settings *settings) {
    if ((settings->server_rate != 0 || settings->server_delay != WD_NEVER) && !after_name(settings->topology, "rail"))
        wd_notice(builder, "network: server_rate and server_delay have no effect on topology=%s; they are for rail",
                  settings->topology);
    struct topology topology;
    if (topology_generate(builder, settings, &topology))
        return view_of(memcpy(wd_alloc(builder, topology.block_size, 1), topology.block, topology.block_size));
    if (settings->core_rate != 0 || settings->core_delay != WD_NEVER)
        wd_refuse(builder, "network: core_rate and core_delay are for generated topologies, not for a file");
    return view_of((struct header *)wd_load(builder, load_file, settings, NULL));
}
