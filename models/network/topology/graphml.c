/* GraphML, through libxml2's SAX interface: no tree is built, and no entity or other file is ever read. */
#include "network/topology/map.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdio.h>

enum { MOST_KEYS = 64, VALUE_SIZE = 256, MESSAGE_SIZE = 256 };

/* A declaration of one of the attributes that matter. */
struct key {
    struct map_value id, preset;
    enum map_attribute attribute;
};

struct reader {
    struct map *map;
    xmlParserCtxt *parser;
    struct key keys[MOST_KEYS];
    size_t key_count, graphs;
    bool has_root, is_directed;
    const xmlChar *uri;      /* of the root's namespace, or NULL */
    struct key *key;         /* the open one, if it matters */
    struct map_item *item;   /* the open node or edge */
    struct map_value *value; /* where the text that is being gathered goes */
    char text[VALUE_SIZE];
    size_t text_size;
    char problem[MESSAGE_SIZE]; /* refusing has to wait until the parser is freed */
};

struct element {
    int attribute_count;
    const xmlChar **attributes; /* five pointers each: the name comes first, and the value's two ends last */
};

static bool is(const xmlChar *name, const char *text) {
    return strcmp((const char *)name, text) == 0;
}

static void stop(struct reader *reader, const char *problem) {
    if (reader->problem[0] == '\0')
        (void)snprintf(reader->problem, sizeof reader->problem, "%.*s", (int)strcspn(problem, "\n"), problem);
}

static void note_error(void *argument, xmlError *error) {
    struct reader *reader = argument;
    if (error->level == XML_ERR_FATAL && reader->problem[0] == '\0') {
        reader->map->input->line = (size_t)error->line;
        stop(reader, error->message ? error->message : "it is not XML");
    }
}

/* libxml2 replaces every reference in a value, but gives an ampersand as &#38;. */
static struct map_value attribute_of(struct reader *reader, struct element element, const char *name) {
    for (int i = 0; i < element.attribute_count; i++) {
        const xmlChar **attribute = element.attributes + (ptrdiff_t)5 * i;
        if (is(attribute[0], name))
            return map_keep_escaped(reader->map, (const char *)attribute[3], (size_t)(attribute[4] - attribute[3]));
    }
    return (struct map_value){0};
}

static const char *text_of(const struct reader *reader, struct map_value value) {
    return value.text ? reader->map->text + value.text : "";
}

static void open_key(struct reader *reader, struct element element) {
    const char *name = text_of(reader, attribute_of(reader, element, "attr.name"));
    const enum map_attribute attribute = map_attribute_named(name, strlen(name));
    /* The elements' own attributes say who is who. The Zoo's data repeats them. */
    if (attribute == MAP_ATTRIBUTES || attribute == MAP_ID || attribute == MAP_SOURCE || attribute == MAP_TARGET)
        return;
    if (reader->key_count == MOST_KEYS) {
        stop(reader, "positions and speeds are declared by more than 64 keys");
        return;
    }
    reader->key = &reader->keys[reader->key_count++];
    *reader->key = (struct key){.id = attribute_of(reader, element, "id"), .attribute = attribute};
}

static void open_item(struct reader *reader, struct element element, struct map_items *list) {
    if (reader->item || list->count == (list == &reader->map->nodes ? MOST_NODES : MOST_LINKS)) {
        stop(reader, reader->item ? "nodes and edges cannot be nested" : "it has too many nodes or edges");
        return;
    }
    reader->item = map_add(reader->map, list);
    for (size_t i = 0; i < reader->key_count; i++)
        if (reader->keys[i].preset.text)
            reader->item->values[reader->keys[i].attribute] = reader->keys[i].preset;
    reader->item->values[MAP_ID] = attribute_of(reader, element, "id");
    reader->item->values[MAP_SOURCE] = attribute_of(reader, element, "source");
    reader->item->values[MAP_TARGET] = attribute_of(reader, element, "target");
    const char *directed = text_of(reader, attribute_of(reader, element, "directed"));
    reader->item->is_directed = *directed ? strcmp(directed, "true") == 0 || *directed == '1' : reader->is_directed;
}

static void open_data(struct reader *reader, struct element element) {
    const char *id = text_of(reader, attribute_of(reader, element, "key"));
    for (size_t i = 0; i < reader->key_count; i++)
        if (strcmp(text_of(reader, reader->keys[i].id), id) == 0)
            reader->value = &reader->item->values[reader->keys[i].attribute];
}

static void open_graph(struct reader *reader, struct element element) {
    if (reader->graphs++ > 0)
        stop(reader, "a second or nested graph is not supported");
    reader->is_directed = strcmp(text_of(reader, attribute_of(reader, element, "edgedefault")), "directed") == 0;
}

static void open_root(struct reader *reader, const xmlChar *name, const xmlChar *uri) {
    reader->has_root = true;
    reader->uri = uri;
    if (is(name, "graphml"))
        reader->map->input->formats = NULL;
    else
        (void)snprintf(reader->problem, sizeof reader->problem, "its root element is <%.40s>, not <graphml>", name);
}

/* Editors such as yEd keep their own elements among the graph's. */
static bool is_foreign(const struct reader *reader, const xmlChar *uri) {
    return uri && reader->uri && !xmlStrEqual(uri, reader->uri);
}

static void open_element(void *argument, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                         int namespace_count, const xmlChar **namespaces, int attribute_count, int defaulted_count,
                         const xmlChar **attributes) {
    struct reader *reader = argument;
    const struct element element = {attribute_count, attributes};
    if (reader->problem[0] != '\0')
        return;
    reader->map->input->line = (size_t)xmlSAX2GetLineNumber(reader->parser);
    reader->value = NULL;
    reader->text_size = 0;
    if (is_foreign(reader, uri))
        return;
    if (!reader->has_root)
        open_root(reader, name, uri);
    else if (is(name, "data") && reader->item)
        open_data(reader, element);
    else if (is(name, "node") || is(name, "edge"))
        open_item(reader, element, is(name, "node") ? &reader->map->nodes : &reader->map->edges);
    else if (is(name, "key"))
        open_key(reader, element);
    else if (is(name, "default") && reader->key)
        reader->value = &reader->key->preset;
    else if (is(name, "graph"))
        open_graph(reader, element);
    else if (is(name, "hyperedge"))
        stop(reader, "a hyperedge is not supported: a link joins two nodes");
}

static void gather_text(void *argument, const xmlChar *text, int length) {
    struct reader *reader = argument;
    if (!reader->value)
        return;
    if ((size_t)length > sizeof reader->text - reader->text_size) {
        stop(reader, "a position or a speed is longer than 256 characters");
        return;
    }
    memcpy(reader->text + reader->text_size, text, (size_t)length);
    reader->text_size += (size_t)length;
}

static void close_element(void *argument, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    struct reader *reader = argument;
    if (reader->value)
        *reader->value = map_keep(reader->map, reader->text, reader->text_size);
    reader->value = NULL;
    if (is_foreign(reader, uri))
        return;
    if (is(name, "node") || is(name, "edge"))
        reader->item = NULL;
    else if (is(name, "key"))
        reader->key = NULL;
}

void map_read_graphml(struct map *map) {
    struct reader reader = {.map = map};
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = open_element,
                             .endElementNs = close_element,
                             .characters = gather_text,
                             .serror = (xmlStructuredErrorFunc)note_error};
    reader.parser = xmlCreatePushParserCtxt(&handler, &reader, NULL, 0, NULL);
    if (!reader.parser)
        wd_reader_refuse(map->input, "out of memory");
    xmlCtxtUseOptions(reader.parser, XML_PARSE_NONET);
    enum { CHUNK = 1 << 16 }; /* libxml2 refuses to look far ahead */
    const wd_reader *input = map->input;
    for (size_t done = 0; done < input->size && reader.problem[0] == '\0'; done += CHUNK) {
        const bool is_last = input->size - done <= CHUNK;
        if (xmlParseChunk(reader.parser, input->text + done, is_last ? (int)(input->size - done) : CHUNK, is_last))
            stop(&reader, "it is not well-formed XML");
    }
    xmlFreeParserCtxt(reader.parser);
    if (reader.problem[0] != '\0')
        wd_reader_refuse(input, "%s", reader.problem);
}
