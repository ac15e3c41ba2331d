/* A wide-area map as the Topology Zoo and TopoHub publish them. GML and GraphML give it the same attributes. */
#pragma once

#include "network/topology/topology.h"

enum map_attribute {
    MAP_ID,
    MAP_LATITUDE,
    MAP_LONGITUDE,
    MAP_SOURCE,
    MAP_TARGET,
    MAP_RAW_SPEED,
    MAP_SPEED,
    MAP_SPEED_UNITS,
    MAP_DISTANCE,
    MAP_ATTRIBUTES, /* also: one that is of no use here */
};

struct map_value {
    uint32_t text; /* a position in the map's text; 0 if the attribute is absent */
    uint32_t line;
};

/* A node or an edge. */
struct map_item {
    struct map_value values[MAP_ATTRIBUTES];
    uint32_t line;
    bool is_directed;
};

struct map_items {
    struct map_item *items;
    size_t count;
};

/* Starts as zeros and an input. Its memory is wd_scratch. */
struct map {
    wd_reader *input;
    struct map_items nodes, edges;
    char *text;
    size_t text_size, text_capacity;
};

enum map_attribute map_attribute_named(const char *name, size_t length);
/* These three take the input's line as the place. The item lasts until the next is added. */
struct map_item *map_add(struct map *map, struct map_items *list);
struct map_value map_keep(struct map *map, const char *text, size_t length);
/* Also replaces references such as &amp; and &#233;. A bare & stays. */
struct map_value map_keep_escaped(struct map *map, const char *text, size_t length);

void map_read_gml(struct map *map);
void map_read_graphml(struct map *map);
struct topology map_to_topology(const struct map *map, const struct settings *settings);
