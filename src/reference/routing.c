#include "reference/routing.h"

#include "model/couplings.h"

/* A message that has reached a coordinator, on a child's output port or on its own input port. */
struct hop {
    const struct processor *coordinator;
    uint32_t component, element, port, slot;
    wd_time delay;
};

static void pass_up(struct router *router, const struct processor *from, uint32_t port, uint32_t slot, wd_time delay) {
    VECTOR_PUSH(router->departures) = (struct departure){from, port, slot};
    if (from->parent)
        VECTOR_PUSH(router->hops) = (struct hop){from->parent, from->component, from->element, port, slot, delay};
}

static void pass_down(struct router *router, const struct processor *to, uint32_t port, uint32_t slot, wd_time delay) {
    if (!to->coupled)
        VECTOR_PUSH(router->receivers) = (struct receiver){to->first_place, port, slot, delay};
    else if (to->coupled->atomics > 0)
        VECTOR_PUSH(router->hops) = (struct hop){to, OWN, 0, port, slot, delay};
}

static int64_t evaluate(struct index index, const struct hop *hop) {
    if (index.rule == INDEX_SOURCE_ELEMENT)
        return (int64_t)hop->element + index.value;
    return index.rule == INDEX_SOURCE_SLOT ? (int64_t)hop->slot + index.value : index.value;
}

/* A coupling whose index falls off the end of an array leads nowhere. */
static void cross_coupling(struct router *router, const struct hop *hop, const struct coupling *coupling) {
    const struct endpoint *to = &coupling->to;
    const int64_t slot = evaluate(to->slot, hop);
    const wd_time delay = ticks_add(hop->delay, coupling->delay);
    if (slot < 0 || slot >= UINT32_MAX)
        return;
    if (to->component == OWN) {
        pass_up(router, hop->coordinator, to->port, (uint32_t)slot, delay);
        return;
    }
    const struct component *component = &hop->coordinator->coupled->components.items[to->component];
    const struct processor *elements = hop->coordinator->children + component->first_child;
    const int64_t first = evaluate(to->element, hop);
    const int64_t end = to->element.rule == INDEX_EVERY ? component->elements : first + 1;
    for (int64_t element = MAX(first, 0); element < MIN(end, component->elements); element++)
        pass_down(router, &elements[element], to->port, (uint32_t)slot, delay);
}

static void cross_wiring(struct router *router, const struct hop *hop, const struct coupling *coupling) {
    const wd_coupled *coupled = hop->coordinator->coupled;
    const bool one_wire = coupled_ports(coupled, hop->component, true)->items[hop->port].is_array;
    struct coupling wire;
    double traffic = 0;
    for (uint32_t number = one_wire ? hop->slot : 0;
         wiring_wire(coupled, coupling, hop->element, number, &wire, &traffic, &router->problem); number++) {
        cross_coupling(router, hop, &wire);
        if (one_wire)
            return;
    }
}

static int compare_receivers(const void *left, const void *right) {
    const struct receiver *a = left;
    const struct receiver *b = right;
    if (a->place != b->place)
        return COMPARE(a->place, b->place);
    if (a->port != b->port)
        return COMPARE(a->port, b->port);
    return a->slot != b->slot ? COMPARE(a->slot, b->slot) : COMPARE(a->delay, b->delay);
}

/* The kernel finds a port's couplings by searching a sorted list. Here they are filed in a table, under their source as
 * it is written, so that a mistake in either way shows as a difference between the two engines. */
#define EVERY_INDEX UINT32_MAX

struct filed_coupling {
    const struct coupling *coupling;
    uint64_t next; /* the next of the same source, as a position from 1 */
};

/* With no array there is only index 0, however the coupling writes it. */
static uint32_t written_index(struct index index, bool is_array) {
    return is_array && index.rule == INDEX_FIXED ? (uint32_t)index.value : EVERY_INDEX;
}

static struct table_key source_key(const wd_coupled *coupled, uint32_t component, uint32_t port, uint32_t element,
                                   uint32_t slot) {
    const uint32_t source[] = {component, port, element, slot};
    return table_name_key((uintptr_t)coupled, (const char *)source, sizeof source);
}

static void file_couplings(struct router *router, const wd_coupled *coupled) {
    for (size_t i = 0; i < coupled->couplings.count; i++) {
        const struct coupling *coupling = &coupled->couplings.items[i];
        const struct endpoint *from = &coupling->from;
        const bool is_array = from->component != OWN && coupled->components.items[from->component].is_array;
        const bool is_port_array = coupled_ports(coupled, from->component, true)->items[from->port].is_array;
        const struct table_key key =
            source_key(coupled, from->component, from->port, written_index(from->element, is_array),
                       written_index(from->slot, is_port_array));
        const struct filed_coupling filed = {coupling, table_get(&router->sources, key)};
        VECTOR_PUSH(router->couplings) = filed;
        table_put(&router->sources, key, router->couplings.count);
    }
}

static void cross_couplings_from(struct router *router, const struct hop *hop, uint32_t element, uint32_t slot) {
    const struct table_key key = source_key(hop->coordinator->coupled, hop->component, hop->port, element, slot);
    for (uint64_t next = table_get(&router->sources, key); next != 0 && router->problem.count == 0;) {
        const struct filed_coupling *filed = &router->couplings.items[next - 1];
        (filed->coupling->wiring ? cross_wiring : cross_coupling)(router, hop, filed->coupling);
        next = filed->next;
    }
}

static void follow_hops(struct router *router, wd_context *ctx) {
    if (router->sources.count == 0)
        for (size_t i = 0; i < ctx->model->hierarchy.count; i++)
            file_couplings(router, ctx->model->hierarchy.items[i]);
    while (router->hops.count > 0) {
        const struct hop hop = router->hops.items[--router->hops.count];
        cross_couplings_from(router, &hop, hop.element, hop.slot);
        cross_couplings_from(router, &hop, hop.element, EVERY_INDEX);
        cross_couplings_from(router, &hop, EVERY_INDEX, hop.slot);
        cross_couplings_from(router, &hop, EVERY_INDEX, EVERY_INDEX);
        if (router->problem.count > 0)
            wd_fail(ctx, "%s", bytes_text(&router->problem));
    }
}

void router_route(struct router *router, const struct hierarchy *hierarchy, wd_context *ctx, const wd_message *output) {
    const bool is_array = ctx->atomic->behaviour->interface->outputs.items[output->port].is_array;
    if (output->index >= (is_array ? UINT32_MAX : 1))
        context_fail_address(ctx, output);
    router->receivers.count = router->departures.count = router->hops.count = router->problem.count = 0;
    pass_up(router, hierarchy->simulators[ctx->atomic->place], output->port, output->index, 0);
    follow_hops(router, ctx);
    bool left_root = false;
    for (size_t i = 0; i < router->departures.count; i++)
        left_root |= !router->departures.items[i].from->parent;
    if (is_array && router->receivers.count == 0 && !left_root)
        context_fail_address(ctx, output);
    sort_items(router->receivers.items, router->receivers.count, sizeof *router->receivers.items, compare_receivers);
}

void router_free(struct router *router) {
    free(router->receivers.items);
    free(router->departures.items);
    free(router->hops.items);
    free(router->couplings.items);
    table_free(&router->sources);
    bytes_free(&router->problem);
}
