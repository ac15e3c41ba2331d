#include "federation/mapping.h"

#include "modelfile/document.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

/* How a mapping file names the two parts of a message that are no fields, and their default parameters. */
#define INDEX_PART "[index]"
#define BYTES_PART "[bytes]"
#define INDEX_MEMBER "index"
#define BYTES_MEMBER "data"

struct reader {
    struct mapping *mapping;
    const struct model *model;
    const char *path, *federate;
    wd_builder *builder;
    struct document document;
};

static const wd_field *fields_of(const struct binding *binding) {
    return binding->port->type ? binding->port->type->fields : NULL;
}

static size_t count_fields(const wd_field *fields) {
    size_t count = 0;
    while (fields && fields[count].name)
        count++;
    return count;
}

/* ---- Defaults ---- */

static struct member plain_member(wd_builder *builder, const char *name, struct part given) {
    struct part *part = wd_alloc(builder, 1, sizeof *part);
    *part = given;
    part->encoding = part_default_encoding(part);
    return (struct member){name, part, 1};
}

static void give_default_members(wd_builder *builder, struct binding *binding) {
    const wd_field *fields = fields_of(binding);
    const size_t field_count = count_fields(fields);
    struct member *members = wd_alloc(builder, field_count + 2, sizeof *members);
    size_t count = 0;
    if (binding->port->is_array && !binding->is_object)
        members[count++] = plain_member(builder, INDEX_MEMBER, (struct part){PART_INDEX});
    for (size_t i = 0; i < field_count; i++)
        members[count++] = plain_member(builder, fields[i].name, (struct part){PART_FIELD, &fields[i]});
    /* Even a bare signal gets a parameter, since some RTIs drop an interaction that has none. */
    if (field_count == 0)
        members[count++] = plain_member(builder, BYTES_MEMBER, (struct part){PART_BYTES});
    binding->members = members;
    binding->member_count = count;
}

static void read_presets(wd_builder *builder, struct binding *binding) {
    if (!fields_of(binding))
        return;
    char *presets = wd_alloc(builder, 1, binding->port->type->size + 1);
    for (const wd_field *field = fields_of(binding); field->name; field++) {
        /* For a port's field, a range of 0 to 0 is none at all. */
        wd_field unbounded = *field;
        if (field->min == 0 && field->max == 0)
            unbounded.min = -INFINITY;
        if (field->preset)
            parameter_assign(builder, wd_format(builder, "the port %s", binding->port->name), &unbounded, field->preset,
                             presets + field->offset);
    }
    binding->presets = presets;
}

/* ---- One port's entry in the file ---- */

static struct part find_part(const struct reader *reader, const struct binding *binding, const struct node *node) {
    const char *name = node_string(&reader->document, node);
    const wd_field *fields = fields_of(binding);
    const size_t field_count = count_fields(fields);
    const char **known = wd_alloc(reader->builder, field_count + 3, sizeof *known);
    struct part *parts = wd_alloc(reader->builder, field_count + 2, sizeof *parts);
    size_t count = 0;
    for (; count < field_count; count++) {
        known[count] = fields[count].name;
        parts[count] = (struct part){PART_FIELD, &fields[count]};
    }
    if (field_count == 0) {
        known[count] = BYTES_PART;
        parts[count++].source = PART_BYTES;
    }
    if (binding->port->is_array && !binding->is_object) {
        known[count] = INDEX_PART;
        parts[count++].source = PART_INDEX;
    }
    for (size_t i = 0; i < count; i++)
        if (strcmp(known[i], name) == 0)
            return parts[i];
    bytes *refusal = document_begin_refusal(&reader->document, node);
    bytes_printf(refusal, "the port %s has no field \"%s\"; it has ", binding->port->name, name);
    bytes_append_names(refusal, known);
    builder_escape(reader->builder);
}

static const struct encoding *find_encoding(const struct reader *reader, const struct node *node) {
    const struct encoding *found = encoding_named(node_string(&reader->document, node));
    if (found)
        return found;
    bytes *refusal = document_begin_refusal(&reader->document, node);
    bytes_printf(refusal, "unknown encoding \"%s\"; the encodings are", node_string(&reader->document, node));
    for (const struct encoding *encoding = encodings; encoding->name; encoding++)
        bytes_printf(refusal, "%s %s", encoding == encodings ? "" : ",", encoding->name);
    builder_escape(reader->builder);
}

/* A field's name, or an object with that and an encoding. */
static struct part read_part(const struct reader *reader, const struct binding *binding, const struct node *node) {
    const struct document *document = &reader->document;
    const struct node *encoding = NULL;
    if (node->kind == NODE_OBJECT) {
        node_allow_keys(document, node, WD_NAMES("field", "encoding"));
        encoding = node_find(document, node, "encoding");
        node = node_require(document, node, "field");
    }
    struct part part = find_part(reader, binding, node);
    part.encoding = encoding ? find_encoding(reader, encoding) : part_default_encoding(&part);
    if (!part_fits_encoding(&part))
        document_refuse(document, encoding,
                        "%s cannot go as %s: strings are for choices with ASCII names, "
                        "and HLAopaqueData and raw are for " BYTES_PART,
                        node_string(document, node), part.encoding->name);
    if (part.encoding->kind == ENCODING_RAW && !binding->is_foreign)
        document_refuse(document, encoding, "raw bytes need a class from one of your own modules, under \"fom\"");
    return part;
}

/* One part, or a list of them for a record. */
static struct member read_member(const struct reader *reader, const struct binding *binding, const struct node *node) {
    const bool is_record = node->kind == NODE_LIST;
    if (is_record && node->count == 0)
        document_refuse(&reader->document, node, "a record needs at least one field");
    struct part *parts = wd_alloc(reader->builder, is_record ? node->count : 1, sizeof *parts);
    struct member member = {node_key(&reader->document, node), parts, 0, is_record};
    if (!is_record)
        parts[member.part_count++] = read_part(reader, binding, node);
    FOR_EACH_MEMBER(item, node) {
        if (!is_record)
            break;
        if (member.part_count > 0 && parts[member.part_count - 1].encoding->kind == ENCODING_RAW)
            document_refuse(&reader->document, item, "nothing can follow raw bytes, since they have no count");
        parts[member.part_count++] = read_part(reader, binding, item);
    }
    return member;
}

static size_t count_uses(const struct binding *binding, struct part wanted) {
    size_t uses = 0;
    for (const struct member *member = binding->members; member < binding->members + binding->member_count; member++)
        for (size_t i = 0; i < member->part_count; i++)
            uses += member->parts[i].source == wanted.source && member->parts[i].field == wanted.field;
    return uses;
}

static void read_members(const struct reader *reader, struct binding *binding, const struct node *nodes) {
    const struct document *document = &reader->document;
    struct member *members =
        wd_alloc(reader->builder, node_expect(document, nodes, NODE_OBJECT)->count, sizeof *members);
    binding->members = members;
    FOR_EACH_MEMBER(node, nodes) {
        const struct member *member = &members[binding->member_count];
        members[binding->member_count++] = read_member(reader, binding, node);
        for (size_t i = 0; binding->is_input && i < member->part_count; i++)
            if (count_uses(binding, member->parts[i]) > 1)
                document_refuse(document, node, "an input cannot take one field from two places");
    }
    if (binding->is_object && binding->member_count == 0)
        document_refuse(document, nodes, "an object needs at least one attribute");
    if (binding->is_input && binding->port->is_array && !binding->is_object &&
        count_uses(binding, (struct part){PART_INDEX}) == 0)
        document_refuse(document, nodes, "%s is a port array, so some parameter must give its " INDEX_PART,
                        binding->port->name);
}

static void read_instances(const struct reader *reader, struct binding *binding, const struct node *entry) {
    const struct document *document = &reader->document;
    const struct node *names = node_members(document, entry, "instances", NODE_LIST);
    node_index(document, names);
    FOR_EACH_MEMBER(name, names) {
        if (!node_string(document, name)[0])
            document_refuse(document, name, "an object's name cannot be empty");
    }
    binding->instances = node_names(document, names);
    binding->instance_count = names->count;
    if (binding->port->is_array && names->count == 0)
        document_refuse(document, entry,
                        "%s is a port array, so it needs \"instances\": an object's name for each index",
                        binding->port->name);
    if (!binding->port->is_array && !binding->is_input && names->count > 1)
        document_refuse(document, names, "%s is not a port array, so it updates one object", binding->port->name);
    if (!binding->is_input && names->count == 0) {
        const char **name = wd_alloc(reader->builder, 1, sizeof *name);
        *name = wd_format(reader->builder, "%s.%s", reader->federate, binding->port->name);
        binding->instances = name;
        binding->instance_count = 1;
    }
}

/* The standard lets a class's name leave out its root. */
static const char *without_root(const char *name, bool is_object) {
    const char *root = is_object ? "HLAobjectRoot." : "HLAinteractionRoot.";
    return strncmp(name, root, strlen(root)) == 0 ? name + strlen(root) : name;
}

static void read_entry(const struct reader *reader, struct binding *binding, const struct node *entry) {
    const struct document *document = &reader->document;
    /* An entry that lacks its class is told so, and not that its other keys are unknown. */
    binding->is_object = node_find(document, entry, "object") ||
                         (!node_find(document, entry, "interaction") &&
                          (node_find(document, entry, "attributes") || node_find(document, entry, "instances")));
    binding->is_foreign = reader->mapping->modules[0] != NULL;
    if (binding->is_object)
        node_allow_keys(document, entry, WD_NAMES("object", "instances", "attributes"));
    else
        node_allow_keys(document, entry, WD_NAMES("interaction", "parameters", "object"));
    const struct node *name = node_require(document, entry, binding->is_object ? "object" : "interaction");
    binding->class_name = without_root(node_string(document, name), binding->is_object);
    const struct node *members = node_find(document, entry, binding->is_object ? "attributes" : "parameters");
    if (members)
        read_members(reader, binding, members);
    else
        give_default_members(reader->builder, binding);
    if (binding->is_object)
        read_instances(reader, binding, entry);
}

/* ---- The whole file ---- */

/* The entry of each port, or NULL. */
static const struct node **find_entries(const struct reader *reader, const struct ports *ports, const char *key) {
    const struct document *document = &reader->document;
    const struct node **entries = wd_alloc(reader->builder, ports->count, sizeof *entries);
    if (!document->root)
        return entries;
    const struct node *nodes = node_members(document, document->root, key, NODE_OBJECT);
    FOR_EACH_MEMBER(entry, nodes) {
        const uint32_t port = ports_find(ports, node_key(document, entry));
        if (port < ports->count) {
            entries[port] = entry;
            continue;
        }
        const char **names = wd_alloc(reader->builder, ports->count + 1, sizeof *names);
        for (uint32_t i = 0; i < ports->count; i++)
            names[i] = ports->items[i].name;
        bytes *refusal = document_begin_refusal(document, entry);
        bytes_printf(refusal, "the root has no such port; its %s are ", key);
        bytes_append_names(refusal, names);
        builder_escape(reader->builder);
    }
    return entries;
}

static void bind_ports(const struct reader *reader, const struct ports *ports, bool are_inputs) {
    const struct node **entries = find_entries(reader, ports, are_inputs ? "inputs" : "outputs");
    for (uint32_t i = 0; i < ports->count; i++) {
        if (entries[i] && entries[i]->kind == NODE_NULL)
            continue;
        struct binding *binding = &reader->mapping->bindings[reader->mapping->count++];
        *binding = (struct binding){&ports->items[i], i, are_inputs, ports->items[i].name};
        if (entries[i])
            read_entry(reader, binding, entries[i]);
        else
            give_default_members(reader->builder, binding);
        read_presets(reader->builder, binding);
    }
}

static const char *const *read_modules(const struct reader *reader) {
    const struct document *document = &reader->document;
    const struct node *fom = node_find(document, document->root, "fom");
    const size_t count = !fom ? 0 : fom->kind == NODE_LIST ? fom->count : 1;
    const char **paths = wd_alloc(reader->builder, count + 1, sizeof *paths);
    const char *slash = strrchr(reader->path, '/');
    const struct node *node = fom && fom->kind == NODE_LIST ? fom + 1 : fom;
    for (size_t i = 0; i < count; i++, node += node->size) {
        const char *name = node_string(document, node);
        const int folder_length = slash && name[0] != '/' ? (int)(slash - reader->path + 1) : 0;
        paths[i] = wd_format(reader->builder, "%.*s%s", folder_length, reader->path, name);
        if (access(paths[i], R_OK) != 0)
            document_refuse(document, node, "cannot read %s: %s", paths[i], strerror(errno));
    }
    return paths;
}

/* Whether the key has the second of its two values. */
static bool read_either(const struct document *document, const char *key, const char *usual, const char *other) {
    const struct node *node = node_find(document, document->root, key);
    const char *text = node ? node_string(document, node) : usual;
    if (strcmp(text, usual) != 0 && strcmp(text, other) != 0)
        document_refuse(document, node, "\"%s\" is not %s or %s", text, usual, other);
    return strcmp(text, other) == 0;
}

static void read_label(const struct document *document, const char *key, const char **label) {
    const struct node *node = node_find(document, document->root, key);
    if (node)
        *label = node_string(document, node);
    if (node && !**label)
        document_refuse(document, node, "a label cannot be empty");
}

static wd_time read_step(const struct reader *reader) {
    const struct document *document = &reader->document;
    const struct node *node = node_find(document, document->root, "tick");
    if (!node)
        return 1;
    const wd_time ticks = node_time(document, node);
    const double exact = strtod(node_literal(document, node), NULL) * reader->model->scale.per_unit;
    if (ticks == 0 || ticks == WD_NEVER || fabs(exact / (double)ticks - 1) > 1e-12)
        document_refuse(document, node,
                        "the federation's tick must be a plain number, and a whole multiple of the model's");
    return ticks;
}

static void read_settings(struct reader *reader) {
    size_t size = 0;
    void *parsed = document_parse(reader->builder, reader->path, &size);
    const struct node *root = memcpy(wd_alloc(reader->builder, 1, size), parsed, size);
    free(parsed);
    reader->document =
        (struct document){reader->builder, reader->path, root, (const char *)(root + root->size), .cites_lines = true};
    const struct document *document = &reader->document;
    struct mapping *mapping = reader->mapping;
    node_allow_keys(document, root, WD_NAMES("fom", "time", "tick", "start", "end", "untimed", "inputs", "outputs"));
    mapping->modules = read_modules(reader);
    if (read_either(document, "time", "HLAinteger64Time", "HLAfloat64Time"))
        mapping->clock = RTI_FLOAT_TIME;
    mapping->ticks_in_step = read_step(reader);
    mapping->ignores_untimed = read_either(document, "untimed", "refuse", "ignore");
    read_label(document, "start", &mapping->start_label);
    read_label(document, "end", &mapping->end_label);
    if (strcmp(mapping->start_label, mapping->end_label) == 0)
        document_refuse(document, root, "\"start\" and \"end\" need different labels");
}

static void read_mapping(wd_builder *builder, void *argument) {
    static const char *const no_modules[] = {NULL};
    struct reader *reader = argument;
    const struct interface *ports = &reader->model->root->interface;
    reader->builder = builder;
    builder->model->scale = reader->model->scale;
    *reader->mapping = (struct mapping){
        wd_alloc(builder, ports->inputs.count + ports->outputs.count, sizeof(struct binding)), .modules = no_modules,
        .ticks_in_step = 1, .start_label = "ReadyToRun", .end_label = "ReadyToResign"};
    if (reader->path)
        read_settings(reader);
    bind_ports(reader, &ports->inputs, true);
    bind_ports(reader, &ports->outputs, false);
    /* All that the mapping points to was allocated by the builder, and must outlast it. */
    reader->mapping->memory = builder->model->memory;
    builder->model->memory = (struct pool){0};
}

bool mapping_read(struct mapping *mapping, const struct model *model, const char *path, const char *federate,
                  bytes *problem) {
    if (builder_run_alone(read_mapping, &(struct reader){mapping, model, path, federate}, problem))
        return true;
    *mapping = (struct mapping){0};
    return false;
}

void mapping_free(struct mapping *mapping) {
    pool_free(&mapping->memory);
}
