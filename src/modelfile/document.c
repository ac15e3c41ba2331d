#include "modelfile/document.h"

enum { MOST_NAMES_SHOWN = 24 };

struct document document_load(wd_builder *builder, const char *path) {
    size_t size = 0;
    const struct node *root = builder_load_named(builder, document_parse, path, &size);
    return (struct document){builder, path, root, (const char *)(root + root->size), size - root->size * sizeof *root};
}

bytes *document_begin_refusal(const struct document *document, const struct node *node) {
    bytes *refusal = document->builder->refusal;
    bytes_append_text(refusal, document->path);
    if (document->cites_lines)
        bytes_printf(refusal, ":%u", node->line);
    bytes_printf(refusal, ": %s", node == document->root ? "top level" : "");
    for (const struct node *parent = document->root; parent != node;) {
        const struct node *member = parent + 1;
        uint32_t position = 0;
        for (; node >= member + member->size; position++)
            member += member->size;
        if (parent->kind == NODE_LIST)
            bytes_printf(refusal, "[%u]", position);
        else
            bytes_printf(refusal, "%s%s", parent == document->root ? "" : ".", node_key(document, member));
        parent = member;
    }
    bytes_append_text(refusal, ": ");
    return refusal;
}

void document_refuse(const struct document *document, const struct node *node, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(document_begin_refusal(document, node), format, arguments);
    va_end(arguments);
    builder_escape(document->builder);
}

static const char *kind_name(enum node_kind kind) {
    static const char *const names[] = {"an object",     "a list", "a string", "a number",
                                        "true or false", "null",   "a number"};
    return names[kind];
}

const struct node *node_expect(const struct document *document, const struct node *node, enum node_kind kind) {
    const bool passes = node->kind == NODE_COMPUTED && (kind == NODE_STRING || kind == NODE_NUMBER);
    if (node->kind != kind && !passes)
        document_refuse(document, node, "expected %s, not %s", kind_name(kind), kind_name(node->kind));
    return node;
}

void node_allow_keys(const struct document *document, const struct node *object, const char *const *keys) {
    node_expect(document, object, NODE_OBJECT);
    FOR_EACH_MEMBER(member, object) {
        const char *const *key = keys;
        while (*key && strcmp(*key, node_key(document, member)) != 0)
            key++;
        if (*key)
            continue;
        bytes *refusal = document_begin_refusal(document, document->cites_lines ? member : object);
        bytes_printf(refusal, "unknown key \"%s\"; the keys here are ", node_key(document, member));
        bytes_append_names(refusal, keys);
        builder_escape(document->builder);
    }
}

const struct node *node_find(const struct document *document, const struct node *object, const char *key) {
    node_expect(document, object, NODE_OBJECT);
    FOR_EACH_MEMBER(member, object) {
        if (strcmp(node_key(document, member), key) == 0)
            return member;
    }
    return NULL;
}

const struct node *node_require(const struct document *document, const struct node *object, const char *key) {
    const struct node *member = node_find(document, object, key);
    if (!member)
        document_refuse(document, object, "the key \"%s\" is missing", key);
    return member;
}

const struct node *node_members(const struct document *document, const struct node *object, const char *key,
                                enum node_kind kind) {
    static const struct node empty = {.kind = NODE_LIST, .size = 1};
    const struct node *member = node_find(document, object, key);
    return member ? node_expect(document, member, kind) : &empty;
}

const char *node_string(const struct document *document, const struct node *node) {
    return document->texts + node_expect(document, node, NODE_STRING)->text;
}

const char *node_literal(const struct document *document, const struct node *node) {
    if (node->kind != NODE_NUMBER && node->kind != NODE_STRING && node->kind != NODE_COMPUTED)
        document_refuse(document, node, "expected a number or a string, not %s", kind_name(node->kind));
    return document->texts + node->text;
}

wd_time node_time(const struct document *document, const struct node *node) {
    const char *text = node_literal(document, node);
    wd_time ticks = WD_NEVER;
    const char *problem =
        strcmp(text, "never") == 0 ? NULL : ticks_parse(&document->builder->model->scale, text, &ticks);
    if (problem)
        document_refuse(document, node, "\"%s\" %s", text, problem);
    return ticks;
}

const char *const *node_names(const struct document *document, const struct node *list) {
    const char **names = wd_alloc(document->builder, list->count + 1, sizeof *names);
    size_t count = 0;
    FOR_EACH_MEMBER(member, list) {
        names[count++] = node_string(document, member);
    }
    return names;
}

static const char *member_name(const struct document *document, const struct node *members, const struct node *member) {
    return members->kind == NODE_OBJECT ? node_key(document, member) : node_string(document, member);
}

void node_index(const struct document *document, const struct node *members) {
    uint32_t position = 0;
    FOR_EACH_MEMBER(member, members) {
        const char *name = member_name(document, members, member);
        if (!builder_add_name(document->builder, members, name, strlen(name), position++))
            document_refuse(document, member, "\"%s\" is listed twice", name);
    }
}

uint32_t node_position(const struct document *document, const struct node *members, const char *name,
                       const struct node *user, const char *what) {
    const uint32_t position = builder_find_name(document->builder, members, name, strlen(name));
    if (position != NOT_FOUND)
        return position;
    const char *known[MOST_NAMES_SHOWN + 2] = {0};
    size_t count = 0;
    FOR_EACH_MEMBER(member, members) {
        if (count <= MOST_NAMES_SHOWN)
            known[count++] = member_name(document, members, member);
    }
    bytes *refusal = document_begin_refusal(document, user);
    bytes_printf(refusal, "unknown %s \"%s\"; the %ss are ", what, name, what);
    bytes_append_names(refusal, known);
    builder_escape(document->builder);
}
