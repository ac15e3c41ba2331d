/* Reads a model file's top level and its coupled types into the builder. */
#include "modelfile/model_file.h"

#include "modelfile/parameters.h"
#include "modelfile/select_rules.h"
#include "modelfile/state_table.h"

/* One of the two is set. */
struct file_type {
    const struct state_table *table;
    wd_coupled *coupled;
};

struct file_reader {
    const struct document *document;
    const wd_model *const *models;
    const struct node *type_nodes;
    struct file_type *types;
};

static struct file_type declare_type(const struct document *document, const struct node *type) {
    if (!node_find(document, type, "components")) {
        if (node_find(document, type, "states") || node_find(document, type, "initial"))
            return (struct file_type){.table = state_table_read(document, type)};
        node_allow_keys(
            document, type,
            WD_NAMES("inputs", "outputs", "initial", "states", "components", "couplings", "select", "select_rules"));
        document_refuse(document, type, "a type needs either \"states\" or \"components\"");
    }
    node_allow_keys(document, type, WD_NAMES("inputs", "outputs", "components", "couplings", "select", "select_rules"));
    const char *name = node_key(document, type);
    const char *const *inputs = node_names(document, node_members(document, type, "inputs", NODE_LIST));
    const char *const *outputs = node_names(document, node_members(document, type, "outputs", NODE_LIST));
    const char *origin = wd_format(document->builder, "%s: types.%s", document->path, name);
    return (struct file_type){.coupled = coupled_new(document->builder, name, origin, inputs, outputs)};
}

static const wd_atomic *find_compiled(const wd_model *const *models, const char *name, const wd_model **owner) {
    for (; models && *models; models++) {
        *owner = *models;
        for (const wd_atomic *const *atomic = (*models)->atomics; atomic && *atomic; atomic++)
            if ((*atomic)->name && strcmp((*atomic)->name, name) == 0)
                return *atomic;
    }
    return NULL;
}

static const void *read_parameters(const struct document *document, const char *owner, const wd_model *home,
                                   const wd_atomic *atomic, const struct node *set) {
    wd_builder *builder = document->builder;
    struct setting *settings = wd_alloc(builder, set->count, sizeof *settings);
    size_t count = 0;
    FOR_EACH_MEMBER(value, set) {
        settings[count++] = (struct setting){node_key(document, value), node_literal(document, value)};
    }
    /* Its defaults are written as in its own model, perhaps with units. */
    builder->model->scale.in_seconds = home->time_unit && strcmp(home->time_unit, "s") == 0;
    const void *parameters =
        parameters_read(builder, owner, atomic->name, atomic->parameters, atomic->parameters_size, settings, count);
    builder->model->scale.in_seconds = false;
    return parameters;
}

static const struct file_type *find_own_type(const struct file_reader *reader, const char *name) {
    const uint32_t position = builder_find_name(reader->document->builder, reader->type_nodes, name, strlen(name));
    return position == NOT_FOUND ? NULL : &reader->types[position];
}

static int64_t read_count(const struct document *document, const struct node *node) {
    int64_t count = 0;
    const char *text = node_literal(document, node);
    const char *problem = integer_parse(text, &count);
    if (problem || count < 0)
        document_refuse(document, node, "\"%s\" %s", text, problem ? problem : "is negative");
    return count;
}

/* It is an array if it has a `count`. */
static void add_atomic(const struct document *document, wd_coupled *parent, const char *name, const struct node *count,
                       const wd_atomic *type, const void *parameters) {
    if (count)
        wd_add_atomic_array(parent, name, read_count(document, count), type, parameters);
    else
        wd_add_atomic(parent, name, type, parameters);
}

/* `use` is a type's name, or an object with that and more. The file's own types hide compiled ones. */
static void add_component(const struct file_reader *reader, wd_coupled *parent, const char *name,
                          const struct node *use) {
    const struct document *document = reader->document;
    const struct node *type = use;
    const struct node *count = NULL;
    const struct node *set = &(const struct node){.kind = NODE_OBJECT, .size = 1};
    if (use->kind == NODE_OBJECT) {
        node_allow_keys(document, use, WD_NAMES("type", "set", "count"));
        count = node_find(document, use, "count");
        type = node_require(document, use, "type");
        set = node_members(document, use, "set", NODE_OBJECT);
    }
    const char *type_name = node_string(document, type);
    const wd_model *home = NULL;
    const wd_atomic *compiled =
        find_own_type(reader, type_name) ? NULL : find_compiled(reader->models, type_name, &home);
    if (compiled) {
        const char *owner = wd_format(document->builder, "%s.components.%s", parent->origin, name);
        add_atomic(document, parent, name, count, compiled, read_parameters(document, owner, home, compiled, set));
        return;
    }
    const struct file_type *own = &reader->types[node_position(document, reader->type_nodes, type_name, type, "type")];
    if (set->count > 0)
        document_refuse(document, set, "\"%s\" is a type of this file; only compiled atomics have parameters",
                        type_name);
    if (own->table)
        add_atomic(document, parent, name, count, &own->table->type, own->table);
    else if (count)
        wd_add_coupled_array(parent, name, read_count(document, count), own->coupled);
    else
        wd_add_coupled(parent, name, own->coupled);
}

static void add_coupling(const struct document *document, wd_coupled *coupled, const struct node *coupling) {
    node_allow_keys(document, coupling, WD_NAMES("from", "to", "delay"));
    const char *from = node_string(document, node_require(document, coupling, "from"));
    const char *to = node_string(document, node_require(document, coupling, "to"));
    const struct node *delay = node_find(document, coupling, "delay");
    wd_couple_delayed(coupled, from, to, delay ? node_time(document, delay) : 0);
}

static void fill_coupled(const struct file_reader *reader, wd_coupled *coupled, const struct node *type) {
    const struct document *document = reader->document;
    const struct node *components = node_members(document, type, "components", NODE_OBJECT);
    const struct node *couplings = node_members(document, type, "couplings", NODE_LIST);
    const struct node *rules = node_members(document, type, "select_rules", NODE_LIST);
    const struct node *order = node_find(document, type, "select");
    FOR_EACH_MEMBER(component, components) {
        add_component(reader, coupled, node_key(document, component), component);
    }
    FOR_EACH_MEMBER(coupling, couplings) {
        add_coupling(document, coupled, coupling);
    }
    if (order)
        wd_select_order(coupled, node_names(document, node_expect(document, order, NODE_LIST)));
    select_rules_read(document, rules, components, coupled);
}

static wd_coupled *read_root(const struct file_reader *reader) {
    const struct document *document = reader->document;
    const struct node *root = node_require(document, document->root, "root");
    const char *name = node_string(document, root);
    const struct file_type *own = find_own_type(reader, name);
    if (own && own->coupled)
        return own->coupled;
    const char *origin = wd_format(document->builder, "%s: root", document->path);
    wd_coupled *wrapper = coupled_new(document->builder, name, origin, NULL, NULL);
    add_component(reader, wrapper, name, root);
    return wrapper;
}

static void read_tick(const struct document *document) {
    wd_builder *builder = document->builder;
    const struct node *tick = node_find(document, document->root, "tick");
    if (tick)
        builder_set_tick(builder, node_literal(document, tick), wd_format(builder, "%s: tick", document->path));
}

static wd_coupled *build(wd_builder *builder, const void *argument) {
    const struct model_file *file = argument;
    struct document document = document_load(builder, file->path);
    builder->model_file = file->path;
    node_allow_keys(&document, document.root, WD_NAMES("root", "types", "until", "tick", "parameters"));
    read_tick(&document);
    file_parameters_apply(&document);
    const struct node *until = node_find(&document, document.root, "until");
    if (until)
        builder->model->until = node_time(&document, until);
    const struct node *types = node_expect(&document, node_require(&document, document.root, "types"), NODE_OBJECT);
    const struct file_reader reader = {&document, file->models, types,
                                       wd_alloc(builder, types->count, sizeof *reader.types)};
    node_index(&document, types);
    /* All are declared first, so that they can come in any order. */
    struct file_type *declared = reader.types;
    FOR_EACH_MEMBER(type, types) {
        *declared++ = declare_type(&document, type);
    }
    declared = reader.types;
    FOR_EACH_MEMBER(type, types) {
        if (declared->coupled)
            fill_coupled(&reader, declared->coupled, type);
        declared++;
    }
    return read_root(&reader);
}

wd_model model_file_definition(const struct model_file *file) {
    return (wd_model){.name = file->path, .help = "a model file", .build = build};
}
