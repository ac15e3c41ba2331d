/* From a map's nodes and edges to a topology: rates, delays, and one link for an edge each way. */
#include "network/loading.h"
#include "network/topology/map.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static const double EARTH_RADIUS_KM = 6371;
static const double FIBRE_NS_PER_KM = 5000;
static const double LONGEST_LINK_KM = 1e9;

static bool has(const struct map_item *item, enum map_attribute attribute) {
    return item->values[attribute].text != 0;
}

/* Unlike a name, a figure may be given as unknown. */
static bool knows(const struct map *map, const struct map_item *item, enum map_attribute attribute) {
    if (!has(item, attribute))
        return false;
    const char *text = map->text + item->values[attribute].text;
    return !means_missing(text, strlen(text));
}

/* Also moves the input to the value's line, for any refusal that follows. */
static const char *text_of(const struct map *map, const struct map_item *item, enum map_attribute attribute,
                           const char *what) {
    map->input->line = has(item, attribute) ? item->values[attribute].line : item->line;
    if (!has(item, attribute))
        wd_reader_refuse(map->input, "%s is missing", what);
    return map->text + item->values[attribute].text;
}

static double number_of(const struct map *map, const struct map_item *item, enum map_attribute attribute,
                        const char *what, double least, double greatest) {
    const double number = wd_reader_quantity(map->input, text_of(map, item, attribute, what), NULL, what);
    if (number < least || number > greatest)
        wd_reader_refuse(map->input, "%s: %g is not between %g and %g", what, number, least, greatest);
    return number;
}

/* 0 if the file does not say. */
static double rate_of(const struct map *map, const struct map_item *edge) {
    double rate = 0;
    if (knows(map, edge, MAP_RAW_SPEED)) {
        rate = number_of(map, edge, MAP_RAW_SPEED, "LinkSpeedRaw", 0, INFINITY);
    } else if (knows(map, edge, MAP_SPEED) && knows(map, edge, MAP_SPEED_UNITS)) {
        static const char prefixes[] = "KMGT";
        static const double factors[] = {1e3, 1e6, 1e9, 1e12};
        const char *units = text_of(map, edge, MAP_SPEED_UNITS, "LinkSpeedUnits");
        const char *prefix = strchr(prefixes, toupper((unsigned char)*units));
        if (!prefix || (units[1] != '\0' && units[1] != 'b'))
            wd_reader_refuse(map->input, "LinkSpeedUnits: \"%.40s\" is not K, M, G or T", units);
        rate = number_of(map, edge, MAP_SPEED, "LinkSpeed", 0, INFINITY) * factors[prefix - prefixes];
    }
    return rate == 0 ? 0 : topology_check_rate(map->input, rate);
}

/* NaN if the file does not say. */
static double kilometres_of(const struct map *map, const struct map_item *edge, const uint32_t ends[2]) {
    if (knows(map, edge, MAP_DISTANCE))
        return number_of(map, edge, MAP_DISTANCE, "dist", 0, LONGEST_LINK_KM);
    double latitudes[2];
    double longitudes[2];
    for (size_t end = 0; end < 2; end++) {
        const struct map_item *node = &map->nodes.items[ends[end]];
        if (!knows(map, node, MAP_LATITUDE) || !knows(map, node, MAP_LONGITUDE))
            return NAN;
        latitudes[end] = number_of(map, node, MAP_LATITUDE, "Latitude", -90, 90) * M_PI / 180;
        longitudes[end] = number_of(map, node, MAP_LONGITUDE, "Longitude", -360, 360) * M_PI / 180;
    }
    const double north = sin((latitudes[1] - latitudes[0]) / 2);
    const double east = sin((longitudes[1] - longitudes[0]) / 2);
    const double haversine = north * north + cos(latitudes[0]) * cos(latitudes[1]) * east * east;
    return 2 * EARTH_RADIUS_KM * asin(sqrt(fmin(haversine, 1)));
}

static uint32_t end_of(const struct map *map, const struct topology *topology, const struct map_item *edge,
                       enum map_attribute attribute, const char *what) {
    const char *name = text_of(map, edge, attribute, what);
    const uint32_t node = topology_find(topology, name);
    if (node == NO_NODE)
        wd_reader_refuse(map->input, "%s, \"%.40s\", is no node's id", what, name);
    return node;
}

static struct topology name_nodes(const struct map *map, size_t link_count) {
    size_t names_size = 0;
    for (size_t i = 0; i < map->nodes.count; i++)
        names_size += strlen(text_of(map, &map->nodes.items[i], MAP_ID, "the node's id")) + 1;
    const struct topology topology =
        topology_new(map->input->builder, (uint32_t)map->nodes.count, (uint32_t)link_count, names_size);
    char *name = topology.names;
    for (size_t i = 0; i < map->nodes.count; i++) {
        topology.nodes[i] = (struct node){(uint32_t)(name - topology.names), .role = ROLE_HOST | ROLE_SWITCH};
        name = stpcpy(name, map->text + map->nodes.items[i].values[MAP_ID].text) + 1;
    }
    const uint32_t repeat = topology_sort_names(&topology);
    if (repeat != NO_NODE)
        wd_reader_refuse(map->input, "two nodes have the id \"%.40s\"",
                         text_of(map, &map->nodes.items[repeat], MAP_ID, ""));
    return topology;
}

static int first_difference(const double *differences, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

static int compare_links(const void *left, const void *right) {
    const struct link *a = left;
    const struct link *b = right;
    const double differences[] = {(double)a->ends[0] - b->ends[0], (double)a->ends[1] - b->ends[1], a->rate - b->rate,
                                  (double)(a->delay - b->delay)};
    return first_difference(differences, sizeof differences / sizeof *differences);
}

enum direction { BOTH_WAYS, UPWARD, DOWNWARD };

struct edge {
    uint32_t ends[2]; /* the lower first */
    enum direction direction;
    uint32_t line;
    double rate, kilometres; /* 0 and NaN if the file does not say */
    bool is_merged;          /* into the opposite edge */
};

static struct edge read_edge(const struct map *map, const struct topology *nodes, const struct map_item *item) {
    const uint32_t source = end_of(map, nodes, item, MAP_SOURCE, "the edge's source");
    const uint32_t target = end_of(map, nodes, item, MAP_TARGET, "the edge's target");
    struct edge edge = {.line = item->line};
    edge.ends[source > target] = source;
    edge.ends[source <= target] = target;
    if (item->is_directed && source != target)
        edge.direction = source < target ? UPWARD : DOWNWARD;
    edge.rate = rate_of(map, item);
    edge.kilometres = kilometres_of(map, item, edge.ends);
    return edge;
}

/* By their ends and direction, and then the fastest and the longest first. */
static int compare_edges(const void *left, const void *right) {
    const struct edge *a = left;
    const struct edge *b = right;
    const double differences[] = {(double)a->ends[0] - b->ends[0],
                                  (double)a->ends[1] - b->ends[1],
                                  (int)a->direction - (int)b->direction,
                                  b->rate - a->rate,
                                  fmax(b->kilometres, -1) - fmax(a->kilometres, -1),
                                  (double)a->line - b->line};
    return first_difference(differences, sizeof differences / sizeof *differences);
}

/* The mean of two lengths keeps the round trip right. */
static void merge(struct edge *kept, struct edge *opposite) {
    kept->rate = fmax(kept->rate, opposite->rate);
    kept->kilometres =
        (fmin(kept->kilometres, opposite->kilometres) + fmax(kept->kilometres, opposite->kilometres)) / 2;
    kept->direction = BOTH_WAYS;
    opposite->is_merged = true;
}

/* The edges between two nodes in one direction, sorted. */
struct bundle {
    struct edge *first, *end;
};

static struct bundle bundle_at(struct edge *first, const struct edge *end, const uint32_t ends[2],
                               enum direction direction) {
    struct bundle bundle = {first, first};
    while (bundle.end < end && bundle.end->direction == direction && bundle.end->ends[0] == ends[0] &&
           bundle.end->ends[1] == ends[1])
        bundle.end++;
    return bundle;
}

static void merge_equal_rates(struct bundle up, struct bundle down) {
    while (up.first < up.end && down.first < down.end) {
        if (up.first->rate == down.first->rate)
            merge(up.first++, down.first++);
        else if (up.first->rate > down.first->rate)
            up.first++;
        else
            down.first++;
    }
}

/* Of the edges that are left, two can be one link only if the rate of one is unknown. */
static void merge_rest(const struct map *map, struct bundle up, struct bundle down) {
    for (;;) {
        while (up.first < up.end && up.first->direction == BOTH_WAYS)
            up.first++;
        while (down.first < down.end && down.end[-1].is_merged)
            down.end--;
        if (up.first == up.end || down.first == down.end)
            return;
        struct edge *opposite = down.end - 1;
        if (up.first->rate != 0 && opposite->rate != 0 && up.end[-1].rate == 0 && up.end[-1].direction != BOTH_WAYS) {
            merge(--up.end, opposite);
            continue;
        }
        map->input->line = opposite->line;
        if (up.first->rate != 0 && opposite->rate != 0)
            wd_reader_refuse(map->input,
                             "this edge has %g Mbps and its opposite on line %u has %g, but a link has one rate both "
                             "ways; make them equal, or mark the graph as undirected if they are two links",
                             opposite->rate / 1e6, up.first->line, up.first->rate / 1e6);
        merge(up.first, opposite);
    }
}

/* Links are full duplex, so an edge each way is one link. Returns how many edges are left, at the list's start. */
static size_t merge_opposites(const struct map *map, struct edge *edges, size_t count) {
    qsort(edges, count, sizeof *edges, compare_edges);
    for (struct edge *edge = edges; edge < edges + count;) {
        if (edge->direction != UPWARD) {
            edge++;
            continue;
        }
        const struct bundle up = bundle_at(edge, edges + count, edge->ends, UPWARD);
        const struct bundle down = bundle_at(up.end, edges + count, edge->ends, DOWNWARD);
        merge_equal_rates(up, down);
        merge_rest(map, up, down);
        edge = down.end;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!edges[i].is_merged)
            edges[kept++] = edges[i];
    return kept;
}

static void give_notices(const struct map *map, const struct edge *edges, size_t count,
                         const struct settings *settings) {
    size_t without_rate = 0;
    size_t without_length = 0;
    size_t one_way = 0;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        without_rate += edge->rate == 0;
        without_length += isnan(edge->kilometres) != 0;
        one_way += edge->direction != BOTH_WAYS;
    }
    wd_builder *builder = map->input->builder;
    const char *path = map->input->path;
    if (without_rate > 0)
        wd_notice(builder, "%s: %zu of %zu links have no speed, and take rate = %g Mbps", path, without_rate, count,
                  settings->rate / 1e6);
    if (without_length > 0)
        wd_notice(builder, "%s: %zu of %zu links have no length, and take delay = %g s", path, without_length, count,
                  (double)settings->delay / wd_ticks_per_unit(builder));
    if (one_way > 0)
        wd_notice(builder, "%s: %zu of %zu links have a directed edge one way only, but carry packets both ways", path,
                  one_way, count);
    if (one_way > 0 && count < map->edges.count)
        wd_notice(builder,
                  "%s: %zu pairs of opposite edges are one link each; if they are two, mark the graph as undirected",
                  path, map->edges.count - count);
}

struct topology map_to_topology(const struct map *map, const struct settings *settings) {
    wd_builder *builder = map->input->builder;
    map->input->line = 0;
    if (map->nodes.count == 0)
        wd_reader_refuse(map->input, "it holds no nodes");
    const struct topology nodes = name_nodes(map, 0);
    map->input->line = 0;
    if (map->edges.count == 0)
        wd_reader_refuse(map->input, "it holds no edges");
    struct edge *edges = wd_scratch(builder, NULL, map->edges.count, sizeof *edges);
    for (size_t i = 0; i < map->edges.count; i++)
        edges[i] = read_edge(map, &nodes, &map->edges.items[i]);
    const size_t count = merge_opposites(map, edges, map->edges.count);
    const struct topology topology = name_nodes(map, count);
    const double ticks_per_nanosecond = wd_ticks_per_unit(builder) / 1e9;
    for (size_t i = 0; i < count; i++) {
        /* Whole nanoseconds hide the last bits of the C library's sine, which depend on the CPU. */
        const double nanoseconds = round(edges[i].kilometres * FIBRE_NS_PER_KM);
        topology.links[i] =
            (struct link){.ends = {edges[i].ends[0], edges[i].ends[1]},
                          .rate = edges[i].rate == 0 ? settings->rate : edges[i].rate,
                          .delay = isnan(nanoseconds) ? settings->delay : llround(nanoseconds * ticks_per_nanosecond)};
    }
    /* A map's two forms list the edges in different orders, which would change ECMP's choices. */
    qsort(topology.links, count, sizeof *topology.links, compare_links);
    give_notices(map, edges, count, settings);
    return topology;
}
