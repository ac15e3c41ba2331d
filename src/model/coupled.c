/* Declares coupled models: their ports, components and Select. */
#include "base/hash.h"
#include "model/builder.h"

enum { MAX_STATE_SIZE = 1 << 30 };

struct port *ports_add(wd_builder *builder, const char *origin, struct ports *ports, const char *name, bool may_exist) {
    size_t length = strlen(name);
    const bool is_array = length > 2 && strcmp(name + length - 2, "[]") == 0;
    length -= is_array ? 2 : 0;
    if (length == 0 || strchr(name, '.'))
        wd_refuse(builder, "%s: the port name \"%s\" is empty or holds a dot", origin, name);
    if (!builder_add_name(builder, ports, name, length, ports->count)) {
        if (!may_exist)
            wd_refuse(builder, "%s: the port \"%s\" is listed twice", origin, name);
        return &ports->items[builder_find_name(builder, ports, name, length)];
    }
    if (ports->count == MAX_PORTS)
        wd_refuse(builder, "%s: more than %d ports; use a port array", origin, MAX_PORTS);
    ports->items[ports->count] = (struct port){builder_copy_text(builder, name, length), is_array, 1};
    return &ports->items[ports->count++];
}

static void read_ports(wd_builder *builder, const char *origin, const char *const *names, struct ports *ports) {
    while (names && names[ports->capacity])
        ports->capacity++;
    ports->items = wd_alloc(builder, ports->capacity, sizeof *ports->items);
    for (uint32_t i = 0; names && names[i]; i++)
        ports_add(builder, origin, ports, names[i], false);
}

static void read_interface(wd_builder *builder, const char *origin, const char *const *inputs,
                           const char *const *outputs, struct interface *interface) {
    read_ports(builder, origin, inputs, &interface->inputs);
    read_ports(builder, origin, outputs, &interface->outputs);
}

wd_coupled *coupled_new(wd_builder *builder, const char *name, const char *origin, const char *const *inputs,
                        const char *const *outputs) {
    wd_coupled *coupled = wd_alloc(builder, 1, sizeof *coupled);
    *coupled = (wd_coupled){.builder = builder, .name = wd_format(builder, "%s", name), .origin = origin};
    VECTOR_PUSH(builder->model->coupleds) = coupled;
    read_interface(builder, origin, inputs, outputs, &coupled->interface);
    return coupled;
}

wd_coupled *wd_coupled_new(wd_builder *builder, const char *name, const char *const *inputs,
                           const char *const *outputs) {
    return coupled_new(builder, name, wd_format(builder, "coupled model \"%s\"", name), inputs, outputs);
}

static const struct interface *declare_atomic_type(wd_builder *builder, const wd_atomic *type) {
    const char *origin = wd_format(builder, "atomic type \"%s\"", type->name ? type->name : "");
    if (type->state_size > MAX_STATE_SIZE)
        wd_refuse(builder, "%s: a state may take 1 GiB at most; use containers", origin);
    if (type->statistics_size > type->state_size)
        wd_refuse(builder, "%s: its statistics_size is more than its state_size", origin);
    if ((type->external_bag || type->confluent) && !type->parallel)
        wd_refuse(builder, "%s: external_bag and confluent need .parallel = true", origin);
    if (type->external_bag && type->external)
        wd_refuse(builder, "%s: it has both external and external_bag; give one of them", origin);
    struct interface *interface = wd_alloc(builder, 1, sizeof *interface);
    read_interface(builder, origin, type->inputs, type->outputs, interface);
    ports_set_types(builder, origin, &interface->inputs, type->input_types);
    ports_set_types(builder, origin, &interface->outputs, type->output_types);
    for (const wd_table *const *table = type->tables; table && *table; table++)
        builder_add_table(builder, *table);
    builder->model->stops |= type->stops;
    return interface;
}

static const struct atomic_kind *kind_of(wd_builder *builder, const wd_atomic *type, const void *parameters) {
    struct model *model = builder->model;
    const struct table_key kind_key = {(uintptr_t)type, (uintptr_t)parameters};
    const uint64_t known = table_get(&builder->names, kind_key);
    if (known)
        return model->kinds.items[known - 1];
    const struct table_key type_key = {(uintptr_t)type, UINT64_MAX};
    const uint64_t sibling = table_get(&builder->names, type_key);
    struct atomic_kind *kind = wd_alloc(builder, 1, sizeof *kind);
    *kind = (struct atomic_kind){
        type, parameters, sibling ? model->kinds.items[sibling - 1]->interface : declare_atomic_type(builder, type),
        (uint32_t)model->kinds.count};
    VECTOR_PUSH(model->kinds) = kind;
    table_put(&builder->names, kind_key, model->kinds.count);
    table_put(&builder->names, type_key, model->kinds.count);
    return kind;
}

static void add_component(wd_coupled *parent, const char *name, int64_t elements, struct component component) {
    wd_builder *builder = parent->builder;
    const size_t length = strlen(name);
    if (length == 0 || strchr(name, '/'))
        wd_refuse(builder, "%s: the component name \"%s\" is empty or holds a slash", parent->origin, name);
    if (!component.kind && !component.coupled)
        wd_refuse(builder, "%s: the component \"%s\" has no type", parent->origin, name);
    if (elements < 0 || elements > MAX_ATOMICS - parent->children)
        wd_refuse(builder, "%s: \"%s\" has %lld elements; a model holds 0 to %d", parent->origin, name,
                  (long long)elements, MAX_ATOMICS);
    if (!builder_add_name(builder, &parent->components, name, length, (uint32_t)parent->components.count))
        wd_refuse(builder, "%s: two components are named \"%s\"", parent->origin, name);
    component.name = builder_copy_text(builder, name, length);
    component.name_hash = hash_bytes(name, length);
    component.elements = (uint32_t)elements;
    component.first_child = parent->children;
    component.number = builder->model->component_count++;
    parent->children += component.elements;
    VECTOR_PUSH(parent->components) = component;
}

static const char *child_origin(const wd_coupled *parent, const char *name) {
    return wd_format(parent->builder, "%s: component \"%s\"", parent->origin, name);
}

static void add_atomic(wd_coupled *parent, wd_component atomic) {
    if (atomic.type && atomic.type->prepare) {
        atomic.origin = child_origin(parent, atomic.name);
        atomic.type->prepare(parent->builder, &atomic);
    }
    const struct atomic_kind *kind = atomic.type ? kind_of(parent->builder, atomic.type, atomic.parameters) : NULL;
    add_component(parent, atomic.name, atomic.count, (struct component){.kind = kind, .is_array = atomic.is_array});
}

void wd_add_atomic(wd_coupled *parent, const char *name, const wd_atomic *type, const void *parameters) {
    add_atomic(parent, (wd_component){name, NULL, type, parameters, 1, false});
}

void wd_add_atomic_array(wd_coupled *parent, const char *name, int64_t count, const wd_atomic *type,
                         const void *parameters) {
    add_atomic(parent, (wd_component){name, NULL, type, parameters, count, true});
}

void wd_add_coupled(wd_coupled *parent, const char *name, wd_coupled *child) {
    add_component(parent, name, 1, (struct component){.coupled = child});
}

void wd_add_coupled_array(wd_coupled *parent, const char *name, int64_t count, wd_coupled *child) {
    add_component(parent, name, count, (struct component){.coupled = child, .is_array = true});
}

void wd_select_order(wd_coupled *coupled, const char *const *children) {
    wd_builder *builder = coupled->builder;
    uint32_t *order = wd_alloc(builder, coupled->components.count, sizeof *order);
    bool *listed = wd_alloc(builder, coupled->components.count, sizeof *listed);
    size_t count = 0;
    for (; children[count]; count++) {
        const uint32_t found =
            builder_find_name(builder, &coupled->components, children[count], strlen(children[count]));
        if (found == NOT_FOUND || listed[found])
            wd_refuse(builder, "%s: select lists \"%s\"%s", coupled->origin, children[count],
                      found == NOT_FOUND ? ", which is not a component" : " twice");
        listed[found] = true;
        order[count] = found;
    }
    for (size_t i = 0; i < coupled->components.count; i++)
        if (!listed[i])
            wd_refuse(builder, "%s: select leaves out \"%s\"", coupled->origin, coupled->components.items[i].name);
    coupled->select_order = order;
    coupled->select_order_count = count;
}

void wd_select_function(wd_coupled *coupled, wd_select *select, const void *data) {
    coupled->select = select;
    coupled->select_data = data;
}

static const wd_component *list_children(const wd_coupled *coupled) {
    wd_component *children = wd_scratch(coupled->builder, NULL, coupled->components.count, sizeof *children);
    for (size_t i = 0; i < coupled->components.count; i++) {
        const struct component *child =
            &coupled->components.items[i < coupled->select_order_count ? coupled->select_order[i] : i];
        children[i] = (wd_component){child->name,
                                     child_origin(coupled, child->name),
                                     child->kind ? child->kind->type : NULL,
                                     child->kind ? child->kind->parameters : NULL,
                                     child->elements,
                                     child->is_array};
    }
    return children;
}

void coupled_connect(wd_coupled *coupled) {
    const uint32_t *own_order = coupled->select_order;
    const struct interface before = coupled->interface;
    wd_builder *builder = coupled->builder;
    for (size_t i = 0; i < coupled->components.count; i++) {
        const struct atomic_kind *kind = coupled->components.items[i].kind;
        if (kind && kind->type->connect &&
            builder_add_name(builder, &coupled->couplings, (const char *)&kind->type->connect,
                             sizeof kind->type->connect, 0))
            kind->type->connect(builder, coupled, list_children(coupled), coupled->components.count);
    }
    if (coupled->interface.inputs.count > before.inputs.count)
        coupled->late_port = coupled->interface.inputs.items[before.inputs.count].name;
    else if (coupled->interface.outputs.count > before.outputs.count)
        coupled->late_port = coupled->interface.outputs.items[before.outputs.count].name;
    if (coupled->select && coupled->select_order != own_order)
        wd_refuse(builder, "%s: its components set its Select order, so it cannot have a Select function or rules",
                  coupled->origin);
}
