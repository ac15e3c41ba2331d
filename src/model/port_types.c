/* Atomics declare the types of their ports. A coupled model's own ports take theirs from what they are coupled to. */
#include "model/port_types.h"

#include "model/builder.h"

#include <math.h>

/* ---- Declaring ---- */

static void check_field(wd_builder *builder, const char *origin, const wd_port_type *type, const wd_field *field) {
    const char *problem = NULL;
    if (field->kind == WD_TEXT)
        problem = "is a text, and a message holds no pointers";
    else if (field->offset + field_size(field) > type->size)
        problem = "lies beyond the type's size";
    else if (field->kind == WD_CHOICE && !(field->choices && field->choices[0]))
        problem = "is a choice with no choices";
    for (const wd_field *earlier = type->fields; earlier < field; earlier++)
        if (strcmp(earlier->name, field->name) == 0)
            problem = "is listed twice";
    if (problem)
        wd_refuse(builder, "%s: the field \"%s\" of the port \"%s\" %s", origin, field->name, type->port, problem);
}

static void set_type(wd_builder *builder, const char *origin, struct port *port, const wd_port_type *type) {
    if (port->type)
        wd_refuse(builder, "%s: the port \"%s\" is given two types", origin, port->name);
    if (type->size > WD_MAX_MESSAGE_SIZE)
        wd_refuse(builder, "%s: the type of the port \"%s\" is larger than a message can be", origin, port->name);
    for (const wd_field *field = type->fields; field && field->name; field++)
        check_field(builder, origin, type, field);
    wd_port_type *copy = wd_alloc(builder, 1, sizeof *copy);
    *copy = *type;
    copy->port = port->name;
    port->type = copy;
    builder->has_port_types = true;
}

void ports_set_types(wd_builder *builder, const char *origin, struct ports *ports, const wd_port_type *types) {
    for (const wd_port_type *type = types; type && type->port; type++) {
        const char *brackets = strstr(type->port, "[]");
        const size_t length = brackets ? (size_t)(brackets - type->port) : strlen(type->port);
        const uint32_t port = builder_find_name(builder, ports, type->port, length);
        if (port == NOT_FOUND)
            wd_refuse(builder, "%s: it gives a type to \"%s\", which is not among those ports", origin, type->port);
        set_type(builder, origin, &ports->items[port], type);
    }
}

static void declare(wd_coupled *coupled, struct ports *ports, const wd_port_type *type) {
    wd_builder *builder = coupled->builder;
    if (ports->count == ports->capacity) {
        ports->capacity = 2 * ports->count + 1;
        struct port *items = wd_alloc(builder, ports->capacity, sizeof *items);
        copy_bytes(items, ports->items, ports->count * sizeof *items);
        ports->items = items;
    }
    set_type(builder, coupled->origin, ports_add(builder, coupled->origin, ports, type->port ? type->port : "", true),
             type);
}

void wd_declare_input(wd_coupled *coupled, const wd_port_type *type) {
    declare(coupled, &coupled->interface.inputs, type);
}

void wd_declare_output(wd_coupled *coupled, const wd_port_type *type) {
    declare(coupled, &coupled->interface.outputs, type);
}

/* ---- Comparing ---- */

static bool names_agree(const char *const *a, const char *const *b) {
    for (; a && b && *a && *b; a++, b++)
        if (strcmp(*a, *b) != 0)
            return false;
    return !(a && *a) && !(b && *b);
}

static bool fields_agree(const wd_field *a, const wd_field *b) {
    if (a == b || !a || !b)
        return a == b;
    for (; a->name && b->name; a++, b++)
        if (strcmp(a->name, b->name) != 0 || a->offset != b->offset || a->kind != b->kind || a->min != b->min ||
            a->max != b->max || !names_agree(a->choices, b->choices))
            return false;
    return !a->name && !b->name;
}

bool port_types_agree(const wd_port_type *a, const wd_port_type *b) {
    if (a == b || !a || !b)
        return a == b;
    return a->size == b->size && a->check == b->check && fields_agree(a->fields, b->fields);
}

/* ---- Inferring ---- */

/* What the couplings at one of a coupled model's own ports say about it. */
struct evidence {
    const wd_port_type *type;
    bool is_seen, is_mixed;
};

static void weigh(struct evidence *evidence, const wd_port_type *type) {
    evidence->is_mixed |= evidence->is_seen && !port_types_agree(evidence->type, type);
    evidence->is_seen = true;
    evidence->type = type;
}

static void examine(const wd_coupled *coupled, const struct coupling *coupling, const struct endpoint *to,
                    struct evidence *inputs, struct evidence *outputs) {
    const struct port *source = &coupled_ports(coupled, coupling->from.component, true)->items[coupling->from.port];
    const struct port *target = &coupled_ports(coupled, to->component, false)->items[to->port];
    if (source->type && source->type->fields && target->type && target->type->fields &&
        source->type->size != target->type->size)
        wd_refuse(
            coupled->builder, "%s: couplings[%u] leads from \"%s\", which sends %zu bytes, to \"%s\", which takes %zu",
            coupled->origin, coupling->position, source->name, source->type->size, target->name, target->type->size);
    /* A receiver with no type takes anything, but a sender with none may send anything. */
    if (coupling->from.component == OWN && target->type)
        weigh(&inputs[coupling->from.port], target->type);
    if (to->component == OWN)
        weigh(&outputs[to->port], source->type);
}

static void conclude(const struct ports *ports, const struct evidence *evidence) {
    for (uint32_t i = 0; i < ports->count; i++)
        if (!ports->items[i].type && !evidence[i].is_mixed)
            ports->items[i].type = evidence[i].type;
}

void coupled_infer_types(wd_coupled *coupled) {
    wd_builder *builder = coupled->builder;
    if (!builder->has_port_types)
        return;
    const struct interface *own = &coupled->interface;
    struct evidence *inputs = wd_scratch(builder, NULL, own->inputs.count + own->outputs.count + 1, sizeof *inputs);
    struct evidence *outputs = inputs + own->inputs.count;
    for (size_t i = 0; i < coupled->couplings.count; i++) {
        const struct coupling *coupling = &coupled->couplings.items[i];
        if (!coupling->wiring)
            examine(coupled, coupling, &coupling->to, inputs, outputs);
        for (uint32_t target = 0; coupling->wiring && target < coupling->wiring->target_count; target++)
            examine(coupled, coupling, &coupling->wiring->targets[target], inputs, outputs);
    }
    conclude(&own->inputs, inputs);
    conclude(&own->outputs, outputs);
}

/* ---- Checking a message ---- */

size_t port_type_size_limit(const wd_port_type *type) {
    return type && (type->fields || type->size > 0) ? type->size : WD_MAX_MESSAGE_SIZE;
}

/* In the units of the field's range. */
static double field_value(const wd_field *field, const struct tick_scale *scale, const char *message) {
    union {
        int choice;
        int64_t integer;
        double real;
    } member = {0};
    memcpy(&member, message + field->offset, field_size(field));
    if (field->kind == WD_TIME)
        return (double)member.integer / scale->per_unit;
    if (field->kind == WD_CHOICE)
        return member.choice;
    return field->kind == WD_REAL ? member.real : (double)member.integer;
}

static bool field_admits(const wd_field *field, double value, bytes *problem) {
    double least = field->min;
    double most = field->max != 0 ? field->max : INFINITY;
    if (field->kind == WD_CHOICE) {
        least = most = 0;
        for (const char *const *choice = field->choices + 1; *choice; choice++)
            most++;
    } else if (field->min == 0 && field->max == 0) {
        return true;
    }
    if (value >= least && value <= most)
        return true;
    bytes_printf(problem, "its field %s is %.15g, which is not from %.15g to %.15g", field->name, value, least, most);
    return false;
}

bool port_type_admits(const wd_port_type *type, const struct tick_scale *scale, const void *data, size_t size,
                      bytes *problem) {
    if (size > port_type_size_limit(type) && !(type && type->fields)) {
        bytes_printf(problem, "its %zu bytes are above the limit of %zu", size, port_type_size_limit(type));
        return false;
    }
    if (!type)
        return true;
    if (type->fields && size != type->size) {
        bytes_printf(problem, "it has %zu bytes where %zu are expected", size, type->size);
        return false;
    }
    for (const wd_field *field = type->fields; field && field->name; field++)
        if (!field_admits(field, field_value(field, scale, data), problem))
            return false;
    const char *objection = type->check ? type->check(data, size) : NULL;
    if (objection)
        bytes_append_text(problem, objection);
    return !objection;
}
