/* GML: pairs of a key and a value, which is a number, a string or a list of pairs in brackets. */
#include "network/loading.h"
#include "network/topology/map.h"

#include <ctype.h>
#include <stdlib.h>

enum token_kind { TOKEN_END, TOKEN_OPEN, TOKEN_CLOSE, TOKEN_WORD, TOKEN_STRING };

struct token {
    enum token_kind kind;
    const char *text;
    int length;
};

static void pass(wd_reader *input, size_t length) {
    for (const char *end = input->unread + length; input->unread < end; input->unread++)
        input->line += *input->unread == '\n';
}

static struct token next_token(wd_reader *input) {
    for (pass(input, strspn(input->unread, " \t\n")); *input->unread == '#';) {
        pass(input, strcspn(input->unread, "\n"));
        pass(input, strspn(input->unread, " \t\n"));
    }
    const char *start = input->unread;
    if (*start == '\0')
        return (struct token){TOKEN_END, start, 0};
    if (*start == '[' || *start == ']') {
        pass(input, 1);
        return (struct token){*start == '[' ? TOKEN_OPEN : TOKEN_CLOSE, start, 1};
    }
    if (*start == '"') {
        const size_t length = strcspn(start + 1, "\"");
        if (start[1 + length] == '\0')
            wd_reader_refuse(input, "a string is not closed");
        pass(input, length + 2);
        return (struct token){TOKEN_STRING, start + 1, (int)length};
    }
    const size_t length = strcspn(start, " \t\n[]\"");
    pass(input, length);
    return (struct token){TOKEN_WORD, start, (int)length};
}

static bool is(struct token token, const char *text) {
    return strlen(text) == (size_t)token.length && memcmp(token.text, text, (size_t)token.length) == 0;
}

static int shown(struct token token) {
    const int length = (int)strcspn(token.text, "\n");
    const int on_line = length < token.length ? length : token.length;
    return on_line < 40 ? on_line : 40;
}

/* A bare word is the next key, where a value was left out, unless it stands for a number. */
static bool is_value(struct token token) {
    if (token.kind != TOKEN_WORD)
        return token.kind == TOKEN_STRING || token.kind == TOKEN_OPEN;
    char *rest = NULL;
    (void)strtod(token.text, &rest);
    return !isalpha((unsigned char)*token.text) || rest == token.text + token.length ||
           means_missing(token.text, (size_t)token.length);
}

/* `opened` is the line of the list's bracket, or 0 outside any list. False at the list's end. */
static bool next_pair(wd_reader *input, size_t opened, struct token *key, struct token *value) {
    *key = next_token(input);
    if (key->kind == (opened ? TOKEN_CLOSE : TOKEN_END))
        return false;
    if (key->kind == TOKEN_END) {
        input->line = opened;
        wd_reader_refuse(input, "this [ is not closed");
    }
    if (key->kind != TOKEN_WORD || !(isalpha((unsigned char)*key->text) || *key->text == '_'))
        wd_reader_refuse(input, "a GML key is expected, not \"%.*s\"", shown(*key), key->text);
    const size_t key_line = input->line;
    *value = next_token(input);
    if (!is_value(*value)) {
        input->line = key_line;
        wd_reader_refuse(input, "the GML key \"%.*s\" has no value; a string needs quotes", shown(*key), key->text);
    }
    return true;
}

static void skip_list(wd_reader *input) {
    const size_t opened = input->line;
    struct token key;
    struct token value;
    for (size_t depth = 1; depth > 0;)
        depth = next_pair(input, opened, &key, &value) ? depth + (value.kind == TOKEN_OPEN) : depth - 1;
}

static bool starts_item(struct token key, struct token value) {
    return value.kind == TOKEN_OPEN && (is(key, "node") || is(key, "edge"));
}

static void read_item(struct map *map, struct map_item *item) {
    struct token key;
    struct token value;
    while (next_pair(map->input, item->line, &key, &value)) {
        const enum map_attribute attribute = map_attribute_named(key.text, (size_t)key.length);
        if (starts_item(key, value)) {
            map->input->line = item->line;
            wd_reader_refuse(map->input, "this [ is not closed");
        }
        if (value.kind == TOKEN_OPEN)
            skip_list(map->input);
        else if (attribute != MAP_ATTRIBUTES && item->values[attribute].text != 0)
            wd_reader_refuse(map->input, "\"%.*s\" is given twice", shown(key), key.text);
        else if (attribute != MAP_ATTRIBUTES)
            item->values[attribute] = map_keep_escaped(map, value.text, (size_t)value.length);
    }
}

static void read_graph(struct map *map) {
    const size_t opened = map->input->line;
    bool is_directed = false;
    struct token key;
    struct token value;
    while (next_pair(map->input, opened, &key, &value)) {
        if (starts_item(key, value))
            read_item(map, map_add(map, is(key, "node") ? &map->nodes : &map->edges));
        else if (value.kind == TOKEN_OPEN)
            skip_list(map->input);
        else if (is(key, "directed"))
            is_directed = is(value, "1");
    }
    for (size_t i = 0; i < map->edges.count; i++)
        map->edges.items[i].is_directed = is_directed;
}

void map_read_gml(struct map *map) {
    map->input->formats = NULL;
    map->input->line = 1;
    struct token key;
    struct token value;
    for (bool has_graph = false; next_pair(map->input, 0, &key, &value);) {
        if (value.kind != TOKEN_OPEN)
            continue;
        if (starts_item(key, value) || (is(key, "graph") && has_graph))
            wd_reader_refuse(map->input, "this %.*s is outside the file's one graph", shown(key), key.text);
        has_graph |= is(key, "graph");
        if (is(key, "graph"))
            read_graph(map);
        else
            skip_list(map->input);
    }
}
