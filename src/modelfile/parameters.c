#include "modelfile/parameters.h"

#include "modelfile/expression.h"

#include <float.h>
#include <math.h>

static wd_kind read_kind(const struct document *document, const struct node *node) {
    static const char *const names[] = {
        [WD_INTEGER] = "integer", [WD_REAL] = "real", [WD_TIME] = "time", [WD_TEXT] = "text"};
    for (size_t kind = 0; kind < LENGTH(names); kind++)
        if (strcmp(node_string(document, node), names[kind]) == 0)
            return (wd_kind)kind;
    document_refuse(document, node, "\"%s\" is not a kind: write \"integer\", \"real\", \"time\" or \"text\"",
                    node_string(document, node));
}

static double read_bound(const struct document *document, const struct node *bound, const wd_field *field) {
    if (field->kind == WD_TEXT || field->kind == WD_CHOICE)
        document_refuse(document, bound, "only a number or a time has bounds");
    return strtod(node_literal(document, node_expect(document, bound, NODE_NUMBER)), NULL);
}

static void read_details(const struct document *document, const struct node *declaration, wd_field *field) {
    const struct node *kind = node_find(document, declaration, "kind");
    const struct node *choices = node_find(document, declaration, "choices");
    const struct node *min = node_find(document, declaration, "min");
    const struct node *max = node_find(document, declaration, "max");
    const struct node *help = node_find(document, declaration, "help");
    const struct node *changeable = node_find(document, declaration, "changeable");
    if (kind)
        field->kind = read_kind(document, kind);
    if (choices && kind && field->kind != WD_TEXT)
        document_refuse(document, choices, "only a text has choices");
    if (choices) {
        node_index(document, node_expect(document, choices, NODE_LIST));
        field->kind = WD_CHOICE;
        field->choices = node_names(document, choices);
    }
    if (min)
        field->min = read_bound(document, min, field);
    if (max)
        field->max = read_bound(document, max, field);
    /* To a field, a `max` of 0 is no bound. */
    if (max && field->max == 0)
        field->max = DBL_TRUE_MIN;
    if (help)
        field->help = node_string(document, help);
    field->changeable = changeable && node_expect(document, changeable, NODE_BOOLEAN)->count;
}

/* A declaration is a default, or an object with that and more. */
static wd_field read_field(const struct document *document, const struct node *declaration, size_t offset) {
    const char *name = node_key(document, declaration);
    if (name[0] == '\0' || parameter_name_length(name) != strlen(name))
        document_refuse(document, declaration, "a parameter's name is letters, digits and _, with no digit first");
    const struct node *preset = declaration;
    if (declaration->kind == NODE_OBJECT) {
        node_allow_keys(document, declaration,
                        WD_NAMES("default", "kind", "choices", "min", "max", "help", "changeable"));
        preset = node_require(document, declaration, "default");
    }
    wd_field field = {name, offset, preset->kind == NODE_NUMBER ? WD_REAL : WD_TEXT, node_literal(document, preset),
                      .min = -INFINITY};
    if (declaration->kind == NODE_OBJECT)
        read_details(document, declaration, &field);
    return field;
}

static void declare(const struct document *document, const struct node *declared) {
    enum { MOST_PARAMETERS = 1000 };
    wd_builder *builder = document->builder;
    if (declared->count > MOST_PARAMETERS)
        document_refuse(document, declared, "the limit is %d parameters", MOST_PARAMETERS);
    wd_field *fields = wd_alloc(builder, declared->count + 1, sizeof *fields);
    size_t count = 0;
    FOR_EACH_MEMBER(declaration, declared) {
        fields[count] = read_field(document, declaration, count * sizeof(int64_t));
        count++;
    }
    wd_model *definition = wd_alloc(builder, 1, sizeof *definition);
    *definition = *builder->model->definition;
    definition->parameters = fields;
    definition->parameters_size = count * sizeof(int64_t);
    builder->model->definition = definition;
    builder_read_parameters(builder);
}

/* The texts that change are added after the others, which keep their offsets. */
static void substitute(struct document *document, const struct node *declared) {
    wd_builder *builder = document->builder;
    const size_t count = document->root->size;
    struct node *nodes = memcpy(wd_alloc(builder, count, sizeof *nodes), document->root, count * sizeof *nodes);
    bytes *texts = &builder->scratch;
    texts->count = 0;
    bytes_append(texts, document->texts, document->texts_size);
    for (size_t i = 0; i < count; i++) {
        const struct node *node = document->root + i;
        const bool is_declaration = node >= declared && node < declared + declared->size;
        if (is_declaration || node->kind != NODE_STRING || !strchr(node_string(document, node), '$'))
            continue;
        nodes[i].text = (uint32_t)texts->count;
        if (expand_references(document, declared, node, texts))
            nodes[i].kind = NODE_COMPUTED;
        bytes_append_char(texts, '\0');
    }
    document->root = nodes;
    document->texts = builder_copy_text(builder, texts->items, texts->count);
    document->texts_size = texts->count;
}

void file_parameters_apply(struct document *document) {
    const struct node *declared = node_members(document, document->root, "parameters", NODE_OBJECT);
    declare(document, declared);
    if (!node_find(document, document->root, "parameters"))
        return;
    node_index(document, declared);
    substitute(document, declared);
}
