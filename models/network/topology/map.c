/* Gathers a map's nodes and edges as its reader meets them. */
#include "network/topology/map.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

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
        wd_reader_refuse(map->input, "the limits are %d nodes and %d links", MOST_NODES, MOST_LINKS);
    list->items = wd_reader_grow(map->input, list->items, list->count, sizeof *list->items);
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

/* The character that a reference at the start of the text stands for, or 0. Moves `text` past it. */
static int read_reference(char **text) {
    static const struct {
        const char *name;
        char character;
    } named[] = {{"&amp;", '&'}, {"&lt;", '<'}, {"&gt;", '>'}, {"&quot;", '"'}, {"&apos;", '\''}};
    enum { LAST_CHARACTER = 0x10FFFF };
    for (size_t i = 0; i < sizeof named / sizeof *named; i++) {
        if (strncmp(*text, named[i].name, strlen(named[i].name)) == 0) {
            *text += strlen(named[i].name);
            return named[i].character;
        }
    }
    if ((*text)[1] != '#')
        return 0;
    char *end = NULL;
    const long code = (*text)[2] == 'x' ? strtol(*text + 3, &end, 16) : strtol(*text + 2, &end, 10);
    if (*end != ';' || code <= 0 || code > LAST_CHARACTER)
        return 0;
    *text = end + 1;
    return (int)code;
}

/* Returns the end. The C library's conversions would follow the locale. */
static char *write_utf8(char *to, int character) {
    static const int leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int further = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *to++ = (char)(leads[further] | character >> 6 * further);
    while (further-- > 0)
        *to++ = (char)(0x80 | (character >> 6 * further & 0x3F));
    return to;
}

struct map_value map_keep_escaped(struct map *map, const char *text, size_t length) {
    const struct map_value value = map_keep(map, text, length);
    if (value.text == 0)
        return value;
    /* A character in UTF-8 is never longer than its reference. */
    char *to = map->text + value.text;
    for (char *from = to; *from != '\0';) {
        const int character = *from == '&' ? read_reference(&from) : 0;
        if (character)
            to = write_utf8(to, character);
        else
            *to++ = *from++;
    }
    *to = '\0';
    return value;
}
