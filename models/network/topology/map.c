#include "network/topology/map.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

static const double EARTH_RADIUS_KM = 6371;
static const double FIBRE_NS_PER_KM = 5000;
static const double LONGEST_LINK_KM = 1e9;

enum map_attribute map_attribute_named(const char *name, size_t length) {
    static const struct {
        const char *name;
        enum map_attribute attribute;
    } known[] = {{"id", MAP_ID},           {"Latitude", MAP_LATITUDE},
                 {"lat", MAP_LATITUDE},    {"Longitude", MAP_LONGITUDE},
                 {"lon", MAP_LONGITUDE},   {"source", MAP_SOURCE},
                 {"target", MAP_TARGET},   {"LinkSpeedRaw", MAP_RAW_SPEED},
                 {"LinkSpeed", MAP_SPEED}, {"LinkSpeedUnits", MAP_SPEED_UNITS},
                 {"dist", MAP_DISTANCE}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const bool any_case = known[i].attribute != MAP_ID && known[i].attribute != MAP_SOURCE; /* Source is a URL */
        if (strlen(known[i].name) == length && (any_case ? strncasecmp : strncmp)(known[i].name, name, length) == 0)
            return known[i].attribute;
    }
    return MAP_ATTRIBUTES;
}

struct map_item *map_add(struct map *map, struct map_items *list) {
    if (list->count == (list == &map->nodes ? MOST_NODES : MOST_LINKS))
        input_refuse(map->input, "the limits are %d nodes and %d links", MOST_NODES, MOST_LINKS);
    list->items = input_grow(map->input, list->items, list->count, sizeof *list->items);
    list->items[list->count] = (struct map_item){.line = (uint32_t)map->input->line};
    return &list->items[list->count++];
}

struct map_value map_keep(struct map *map, const char *text, size_t length) {
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0)
        return (struct map_value){0};
    const size_t position = map->text_size + 1;
    map->text_size = position + length;
    if (map->text_size >= map->text_capacity) {
        map->text_capacity = 2 * map->text_size;
        map->text = wd_scratch(map->input->builder, map->text, map->text_capacity, 1);
    }
    memcpy(map->text + position, text, length);
    map->text[map->text_size] = '\0';
    return (struct map_value){(uint32_t)position, (uint32_t)map->input->line};
}

static bool has(const struct map_item *item, enum map_attribute attribute) {
    return item->values[attribute].text != 0;
}

/* Also moves the input to the value's line, for any refusal that follows. */
static const char *text_of(const struct map *map, const struct map_item *item, enum map_attribute attribute,
                           const char *what) {
    map->input->line = has(item, attribute) ? item->values[attribute].line : item->line;
    if (!has(item, attribute))
        input_refuse(map->input, "%s is missing", what);
    return map->text + item->values[attribute].text;
}

static double number_of(const struct map *map, const struct map_item *item, enum map_attribute attribute,
                        const char *what, double least, double greatest) {
    const double number = input_quantity(map->input, text_of(map, item, attribute, what), NULL, what);
    if (number < least || number > greatest)
        input_refuse(map->input, "%s: %g is not between %g and %g", what, number, least, greatest);
    return number;
}

/* 0 if the file does not say. */
static double rate_of(const struct map *map, const struct map_item *edge) {
    double rate = 0;
    if (has(edge, MAP_RAW_SPEED)) {
        rate = number_of(map, edge, MAP_RAW_SPEED, "LinkSpeedRaw", 0, INFINITY);
    } else if (has(edge, MAP_SPEED) && has(edge, MAP_SPEED_UNITS)) {
        static const char prefixes[] = "KMGT";
        static const double factors[] = {1e3, 1e6, 1e9, 1e12};
        const char *units = text_of(map, edge, MAP_SPEED_UNITS, "LinkSpeedUnits");
        const char *prefix = strchr(prefixes, toupper((unsigned char)*units));
        if (!prefix || (units[1] != '\0' && units[1] != 'b'))
            input_refuse(map->input, "LinkSpeedUnits: \"%.40s\" is not K, M, G or T", units);
        rate = number_of(map, edge, MAP_SPEED, "LinkSpeed", 0, INFINITY) * factors[prefix - prefixes];
    }
    return rate == 0 ? 0 : topology_check_rate(map->input, rate);
}

/* NaN if the file does not say. */
static double kilometres_of(const struct map *map, const struct map_item *edge, const struct link *link) {
    if (has(edge, MAP_DISTANCE))
        return number_of(map, edge, MAP_DISTANCE, "dist", 0, LONGEST_LINK_KM);
    double latitudes[2];
    double longitudes[2];
    for (size_t end = 0; end < 2; end++) {
        const struct map_item *node = &map->nodes.items[link->ends[end]];
        if (!has(node, MAP_LATITUDE) || !has(node, MAP_LONGITUDE))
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
        input_refuse(map->input, "%s, \"%.40s\", is no node's id", what, name);
    return node;
}

static struct topology name_nodes(const struct map *map) {
    size_t names_size = 0;
    for (size_t i = 0; i < map->nodes.count; i++)
        names_size += strlen(text_of(map, &map->nodes.items[i], MAP_ID, "the node's id")) + 1;
    const struct topology topology =
        topology_new(map->input->builder, (uint32_t)map->nodes.count, (uint32_t)map->edges.count, names_size);
    char *name = topology.names;
    for (size_t i = 0; i < map->nodes.count; i++) {
        topology.nodes[i] = (struct node){(uint32_t)(name - topology.names), .role = ROLE_HOST | ROLE_SWITCH};
        name = stpcpy(name, map->text + map->nodes.items[i].values[MAP_ID].text) + 1;
    }
    const uint32_t repeat = topology_sort_names(&topology);
    if (repeat != NO_NODE)
        input_refuse(map->input, "two nodes have the id \"%.40s\"",
                     text_of(map, &map->nodes.items[repeat], MAP_ID, ""));
    return topology;
}

static int compare_links(const void *left, const void *right) {
    const struct link *a = left;
    const struct link *b = right;
    const double differences[] = {(double)a->ends[0] - b->ends[0], (double)a->ends[1] - b->ends[1], a->rate - b->rate,
                                  (double)(a->delay - b->delay)};
    for (size_t i = 0; i < sizeof differences / sizeof *differences; i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

struct topology map_to_topology(const struct map *map, const struct settings *settings) {
    wd_builder *builder = map->input->builder;
    map->input->line = 0;
    if (map->nodes.count == 0)
        input_refuse(map->input, "it holds no nodes; a topology file is GML, GraphML or HPCC's text form");
    const struct topology topology = name_nodes(map);
    const double ticks_per_second = wd_ticks_per_unit(builder);
    uint32_t without_rate = 0;
    uint32_t without_length = 0;
    for (uint32_t i = 0; i < topology.link_count; i++) {
        const struct map_item *edge = &map->edges.items[i];
        struct link *link = &topology.links[i];
        const uint32_t source = end_of(map, &topology, edge, MAP_SOURCE, "the edge's source");
        const uint32_t target = end_of(map, &topology, edge, MAP_TARGET, "the edge's target");
        link->ends[source > target] = source;
        link->ends[source <= target] = target;
        const double rate = rate_of(map, edge);
        /* Whole nanoseconds hide the last bits of the C library's sine, which depend on the CPU. */
        const double nanoseconds = round(kilometres_of(map, edge, link) * FIBRE_NS_PER_KM);
        link->rate = rate == 0 ? settings->rate : rate;
        link->delay = isnan(nanoseconds) ? settings->delay : llround(nanoseconds * (ticks_per_second / 1e9));
        without_rate += rate == 0;
        without_length += isnan(nanoseconds) != 0;
    }
    /* A map's two forms list the edges in different orders, which would change ECMP's choices. */
    qsort(topology.links, topology.link_count, sizeof *topology.links, compare_links);
    const char *path = map->input->path;
    if (without_rate > 0)
        wd_notice(builder, "%s: %u of %u links have no speed, and take rate = %g Mbps", path, without_rate,
                  topology.link_count, settings->rate / 1e6);
    if (without_length > 0)
        wd_notice(builder, "%s: %u of %u links have no length, and take delay = %g s", path, without_length,
                  topology.link_count, (double)settings->delay / ticks_per_second);
    if (map->directed)
        wd_notice(builder, "%s: the graph is directed, but each edge becomes a link in both directions", path);
    return topology;
}
