/* Reads a file with Jansson and flattens what it holds. */
#include "modelfile/document.h"

#include <ctype.h>
#include <errno.h>
#include <jansson.h>
#include <stdio.h>

struct flattening {
    bytes nodes, texts;
    const char *source; /* just past the last number */
};

/* Jansson keeps only a double. It does keep the file's order, so the digits are the next ones outside a string. */
static const char *next_number(struct flattening *flat, size_t *length) {
    const char *at = flat->source;
    while (*(at += strcspn(at, "\"-0123456789")) == '"') {
        for (at++; *at != '"'; at++)
            at += *at == '\\';
        at++;
    }
    *length = strspn(at, "+-.0123456789eE");
    flat->source = at + *length;
    return at;
}

static uint32_t add_text(struct flattening *flat, const char *text, size_t length) {
    const size_t offset = flat->texts.count;
    bytes_append(&flat->texts, text, length);
    bytes_append_char(&flat->texts, '\0');
    return (uint32_t)offset;
}

/* NOLINTNEXTLINE(misc-no-recursion): Jansson refuses values nested more than 2,048 deep. */
static void flatten(struct flattening *flat, json_t *value, const char *key) {
    const size_t offset = flat->nodes.count;
    struct node node = {.kind = NODE_NULL, .key = key ? add_text(flat, key, strlen(key)) : 0};
    bytes_extend(&flat->nodes, sizeof node);
    if (json_is_object(value)) {
        node.kind = NODE_OBJECT;
        for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at), node.count++)
            flatten(flat, json_object_iter_value(at), json_object_iter_key(at));
    } else if (json_is_array(value)) {
        node.kind = NODE_LIST;
        for (; node.count < json_array_size(value); node.count++)
            flatten(flat, json_array_get(value, node.count), NULL);
    } else if (json_is_string(value) || json_is_number(value)) {
        size_t length = json_string_length(value);
        const char *text = json_is_string(value) ? json_string_value(value) : next_number(flat, &length);
        node.kind = json_is_string(value) ? NODE_STRING : NODE_NUMBER;
        node.text = add_text(flat, text, length);
    } else if (json_is_boolean(value)) {
        node.kind = NODE_BOOLEAN;
        node.count = json_is_true(value);
    }
    node.size = (uint32_t)((flat->nodes.count - offset) / sizeof node);
    memcpy(flat->nodes.items + offset, &node, sizeof node);
}

/* Returns what is wrong, or NULL. */
static const char *read_text(const char *path, bytes *text) {
    enum { CHUNK = 1 << 16 };
    FILE *file = fopen(path, "rb");
    if (!file)
        return strerror(errno);
    for (size_t got = CHUNK; got == CHUNK && text->count <= MAX_MODEL_FILE_SIZE; text->count -= CHUNK - got)
        got = fread(bytes_extend(text, CHUNK), 1, CHUNK, file);
    const char *problem = ferror(file) ? strerror(errno) : NULL;
    (void)fclose(file);
    if (problem)
        return problem;
    if (text->count > MAX_MODEL_FILE_SIZE)
        return "the file is larger than the limit of 128 MiB";
    const char *start = bytes_text(text);
    if (strncmp(start, "\xff\xfe", 2) == 0 || strncmp(start, "\xfe\xff", 2) == 0 ||
        (text->count >= 2 && !start[0] != !start[1]))
        return "the file is in UTF-16; save it as UTF-8";
    return start[strspn(start, " \t\r\n")] == '\0' ? "the file holds no text" : NULL;
}

/* For the mistakes that people often make, which Jansson describes only by the token that it met. */
static const char *syntax_hint(const char *text, const json_error_t *error) {
    if (json_error_code(error) == json_error_invalid_utf8)
        return "; save the file as UTF-8";
    const char *last = text + MAX(error->position, 1) - 1;
    const char *before = last;
    while (before > text && isspace((unsigned char)before[-1]))
        before--;
    if ((*last == '}' || *last == ']') && before > text && before[-1] == ',')
        return "; JSON allows no comma after the last item";
    return *last == '/' || *last == '#' ? "; JSON allows no comments" : "";
}

static json_t *parse_text(wd_builder *builder, const char *path, const bytes *text) {
    const size_t mark = strncmp(text->items, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *root =
        json_loadb(text->items + mark, text->count - mark, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    if (!root)
        bytes_printf(builder->refusal, "%s: line %d, column %d: %s%s", path, error.line, error.column, error.text,
                     syntax_hint(text->items + mark, &error));
    return root;
}

void *document_parse(wd_builder *builder, const void *path, size_t *size) {
    bytes text = {0};
    const char *problem = read_text(path, &text);
    if (problem)
        bytes_printf(builder->refusal, "%s: %s", (const char *)path, problem);
    json_t *root = problem ? NULL : parse_text(builder, path, &text);
    if (!root) {
        bytes_free(&text);
        builder_escape(builder);
    }
    struct flattening flat = {.source = text.items};
    add_text(&flat, "", 0);
    flatten(&flat, root, NULL);
    json_decref(root);
    bytes_free(&text);
    bytes_append(&flat.nodes, flat.texts.items, flat.texts.count);
    bytes_free(&flat.texts);
    *size = flat.nodes.count;
    return flat.nodes.items;
}
