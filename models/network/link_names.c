#include "network/link_names.h"

char *link_list_open(const wd_reader *input, const char *list) {
    const size_t size = strlen(list) + 1;
    return memcpy(wd_scratch(input->builder, NULL, size, 1), list, size);
}

char *link_list_next(char **rest) {
    for (char *item = NULL; (item = strsep(rest, ",; "));)
        if (*item != '\0')
            return item;
    return NULL;
}

static uint32_t find_node(const wd_reader *input, const struct fabric *fabric, const char *name) {
    const uint32_t node = topology_find(&fabric->topology, name);
    if (node == NO_NODE)
        wd_reader_refuse(input, "the topology has no node \"%s\"", name);
    return node;
}

struct link_ends link_ends_find(const wd_reader *input, const struct fabric *fabric, const char *from, const char *to) {
    const uint32_t node = find_node(input, fabric, from);
    const uint32_t peer = find_node(input, fabric, to);
    for (uint32_t port = fabric->links.first[node]; port < fabric->links.first[node + 1]; port++)
        if (fabric->ports[port].peer == peer)
            return (struct link_ends){node, peer};
    wd_reader_refuse(input, "no link joins the nodes %s and %s", from, to);
}

struct link_ends link_ends_parse(const wd_reader *input, const struct fabric *fabric, char *text) {
    char *second = strchr(text, ':');
    if (!second)
        wd_reader_refuse(input, "\"%s\" is not a link's two nodes, such as 0:16", text);
    *second++ = '\0';
    return link_ends_find(input, fabric, text, second);
}
