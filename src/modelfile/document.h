/* A JSON file as flat bytes, which one rank parses and every rank reads. */
#pragma once

#include "model/builder.h"

enum { MAX_MODEL_FILE_SIZE = 128 << 20 };

enum node_kind {
    NODE_OBJECT,
    NODE_LIST,
    NODE_STRING,
    NODE_NUMBER,
    NODE_BOOLEAN,
    NODE_NULL,
    NODE_COMPUTED, /* a string such as "${n - 1}" that has given a number, and passes for either */
};

/* A value, which is followed by all that it holds. */
struct node {
    enum node_kind kind;
    uint32_t size; /* in nodes, with itself */
    uint32_t key;  /* an offset into the texts */
    uint32_t line; /* where the value starts */
    union {
        uint32_t text;  /* of a string, or of a number digit for digit */
        uint32_t count; /* of an object's or a list's members; 1 for true */
    };
};

struct document {
    wd_builder *builder;
    const char *path;
    const struct node *root;
    const char *texts;
    size_t texts_size;
    bool cites_lines; /* in refusals, beside the JSON path */
};

#define FOR_EACH_MEMBER(name, node_)                                                                                   \
    for (const struct node *(name) = (node_) + 1; (name) < (node_) + (node_)->size; (name) += (name)->size)

/* A wd_loader whose argument is a path: the nodes, then the texts. */
void *document_parse(wd_builder *builder, const void *path, size_t *size);
struct document document_load(wd_builder *builder, const char *path);

/* Starts a refusal with the file's name and the node's JSON path. */
bytes *document_begin_refusal(const struct document *document, const struct node *node);
NORETURN void document_refuse(const struct document *document, const struct node *node, const char *format, ...)
    PRINTF(3, 4);

static inline const char *node_key(const struct document *document, const struct node *node) {
    return document->texts + node->key;
}

/* All of these refuse a value of the wrong kind. */
const struct node *node_expect(const struct document *document, const struct node *node, enum node_kind kind);
void node_allow_keys(const struct document *document, const struct node *object, const char *const *keys);
/* NULL if it is absent. */
const struct node *node_find(const struct document *document, const struct node *object, const char *key);
const struct node *node_require(const struct document *document, const struct node *object, const char *key);
/* An object or a list, which is empty if it is absent. */
const struct node *node_members(const struct document *document, const struct node *object, const char *key,
                                enum node_kind kind);
const char *node_string(const struct document *document, const struct node *node);
/* A number or a string. */
const char *node_literal(const struct document *document, const struct node *node);
wd_time node_time(const struct document *document, const struct node *node);
/* A list of strings, ending with NULL. */
const char *const *node_names(const struct document *document, const struct node *list);

/* Numbers an object's keys, or a list's strings, for node_position. */
void node_index(const struct document *document, const struct node *members);
/* Where the name stands among the members. Otherwise refuses `user`, which names an unknown `what`. */
uint32_t node_position(const struct document *document, const struct node *members, const char *name,
                       const struct node *user, const char *what);
