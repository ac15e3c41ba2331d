/* Checks a finished hierarchy and gives each component its places. Nothing here expands it. */
#include "model/builder.h"
#include "model/couplings.h"

static void assign_places(wd_coupled *coupled) {
    wd_builder *builder = coupled->builder;
    if (!coupled->select_order) {
        coupled->select_order = wd_alloc(builder, coupled->components.count, sizeof *coupled->select_order);
        for (uint32_t i = 0; i < coupled->components.count; i++)
            coupled->select_order[i] = i;
    } else if (coupled->select_order_count != coupled->components.count) {
        wd_refuse(builder, "%s: select leaves out \"%s\"", coupled->origin, VECTOR_LAST(coupled->components).name);
    }
    uint64_t atomics = 0;
    coupled->depth = 1;
    coupled->holds_select_function = coupled->select != NULL;
    for (size_t i = 0; i < coupled->components.count; i++) {
        struct component *component = &coupled->components.items[coupled->select_order[i]];
        const wd_coupled *child = component->coupled;
        component->first_place = (uint32_t)atomics;
        atomics += (uint64_t)component->elements * component_element_atomics(component);
        if (atomics > MAX_ATOMICS)
            wd_refuse(builder, "%s: it expands to more than %d atomics", coupled->origin, MAX_ATOMICS);
        coupled->state_bytes +=
            component->elements * (child ? child->state_bytes : (double)component->kind->type->state_size);
        coupled->holds_parallel |=
            component->elements > 0 && (child ? child->holds_parallel : component->kind->type->parallel);
        coupled->holds_classic |=
            component->elements > 0 && (child ? child->holds_classic : !component->kind->type->parallel);
        if (coupled->select && coupled->holds_parallel)
            wd_refuse(builder,
                      "%s: its component \"%s\" is or holds a Parallel atomic, so it cannot have a Select "
                      "function or rules",
                      coupled->origin, component->name);
        if (child) {
            coupled->depth = MAX(coupled->depth, child->depth + 1);
            coupled->holds_select_function |= child->holds_select_function;
            coupled->paths += component->elements * child->paths;
        }
    }
    if (coupled->depth > MAX_DEPTH)
        wd_refuse(builder, "%s: it is nested more than %d levels deep", coupled->origin, MAX_DEPTH);
    coupled->atomics = (uint32_t)atomics;
}

static void sort_couplings(wd_coupled *coupled) {
    const struct coupling *repeat = couplings_sort(coupled);
    if (!repeat)
        return;
    bytes *refusal = coupled->builder->refusal;
    bytes_printf(refusal, "%s: couplings[%u] from \"", coupled->origin, repeat->position);
    endpoint_print(coupled, &repeat->from, true, refusal);
    bytes_append_text(refusal, "\" to \"");
    endpoint_print(coupled, &repeat->to, false, refusal);
    wd_refuse(coupled->builder, "\" is a duplicate of couplings[%u]", repeat[-1].position);
}

static double paths_through(const wd_coupled *coupled, const struct endpoint *end, bool source) {
    if (end->component == OWN)
        return 1;
    const double paths = coupled_ports(coupled, end->component, source)->items[end->port].paths;
    const double elements = end->element.rule == INDEX_EVERY ? coupled->components.items[end->component].elements : 1;
    return elements * (source ? paths : MAX(paths, 1));
}

/* Two couplings a level make 2^depth paths, so a small file can ask for endless work. */
static void count_paths(wd_coupled *coupled) {
    for (uint32_t i = 0; i < coupled->interface.inputs.count; i++)
        coupled->interface.inputs.items[i].paths = 0;
    for (uint32_t i = 0; i < coupled->interface.outputs.count; i++)
        coupled->interface.outputs.items[i].paths = 0;
    double most = 0;
    for (size_t i = 0; i < coupled->couplings.count; i++) {
        const struct coupling *coupling = &coupled->couplings.items[i];
        if (coupling->wiring)
            continue;
        struct port *from = &coupled_ports(coupled, coupling->from.component, true)->items[coupling->from.port];
        struct port *to = &coupled_ports(coupled, coupling->to.component, false)->items[coupling->to.port];
        /* Behind a coupled model's port array, each index has paths of its own, which a count by port overstates. */
        if ((from->is_array && coupling->from.component == OWN) || (to->is_array && coupling->to.component == OWN))
            continue;
        double *total = coupling->from.component == OWN ? &from->paths
                        : coupling->to.component == OWN ? &to->paths
                                                        : &coupled->paths;
        *total += paths_through(coupled, &coupling->from, true) * paths_through(coupled, &coupling->to, false);
        most = MAX(most, *total);
    }
    if (MAX(most, coupled->paths) > MAX_COUPLING_PATHS)
        wd_refuse(coupled->builder, "%s: its couplings expand to more than %.0e paths", coupled->origin,
                  MAX_COUPLING_PATHS);
}

struct visit {
    wd_coupled *coupled;
    size_t next;
};

static void seal_below(wd_builder *builder, wd_coupled *root, struct visit *stack) {
    size_t depth = 0;
    stack[depth++] = (struct visit){root, 0};
    root->seal = COUPLED_SEALING;
    while (depth > 0) {
        struct visit *visit = &stack[depth - 1];
        wd_coupled *coupled = visit->coupled;
        if (visit->next == coupled->components.count) {
            assign_places(coupled);
            sort_couplings(coupled);
            count_paths(coupled);
            coupled_infer_types(coupled);
            coupled->seal = COUPLED_SEALED;
            VECTOR_PUSH(builder->model->hierarchy) = coupled;
            depth--;
            continue;
        }
        const struct component *component = &coupled->components.items[visit->next++];
        wd_coupled *child = component->coupled;
        if (child && child->seal == COUPLED_SEALING)
            wd_refuse(builder, "%s: through its component \"%s\", the type \"%s\" contains itself", coupled->origin,
                      component->name, child->name);
        if (child && child->seal == COUPLED_OPEN) {
            child->seal = COUPLED_SEALING;
            stack[depth++] = (struct visit){child, 0};
        }
    }
}

void builder_seal(wd_builder *builder, wd_coupled *root) {
    struct model *model = builder->model;
    for (size_t i = 0; i < model->coupleds.count; i++)
        coupled_connect(model->coupleds.items[i]);
    struct visit *stack = wd_alloc(builder, model->coupleds.count, sizeof *stack);
    seal_below(builder, root, stack);
    model->root = root;
    for (size_t i = 0; i + 1 < model->hierarchy.count; i++)
        if (model->hierarchy.items[i]->late_port)
            wd_refuse(builder, "%s: a component needs the port \"%s\"; list that port, and couple it up to the root",
                      model->hierarchy.items[i]->origin, model->hierarchy.items[i]->late_port);
    /* A mistake in a type that the root does not use is still a mistake. */
    const size_t used = model->hierarchy.count;
    for (size_t i = 0; i < model->coupleds.count; i++)
        if (model->coupleds.items[i]->seal == COUPLED_OPEN)
            seal_below(builder, model->coupleds.items[i], stack);
    model->hierarchy.count = used;
}
