/* Reads couplings from text, such as "stage[i].out" and "stage[i+1].in". */
#include "model/builder.h"
#include "model/lattice.h"

#include <ctype.h>

struct piece {
    const char *text;
    size_t length;
};

struct reader {
    wd_coupled *coupled;
    const char *text;
    bool source;
    bool wired; /* a wiring function supplies the indices */
    struct piece element_variable, slot_variable;
};

static bytes *begin_refusal(const struct reader *reader) {
    bytes *refusal = reader->coupled->builder->refusal;
    bytes_printf(refusal, "%s: couplings[%zu] %s \"%s\": ", reader->coupled->origin, reader->coupled->couplings.count,
                 reader->source ? "from" : "to", reader->text);
    return refusal;
}

static NORETURN void refuse(const struct reader *reader, struct piece about, const char *problem) {
    begin_refusal(reader);
    wd_refuse(reader->coupled->builder, "\"%.*s\" %s", (int)about.length, about.text, problem);
}

/* A name may itself hold brackets, so the whole is tried first. `subscript` is what stood between them. */
static uint32_t find_name(const struct reader *reader, const void *scope, struct piece *name, struct piece *subscript) {
    const uint32_t whole = builder_find_name(reader->coupled->builder, scope, name->text, name->length);
    const char *bracket = memrchr(name->text, '[', name->length);
    if (whole != NOT_FOUND || !bracket || name->text[name->length - 1] != ']')
        return whole;
    *subscript = (struct piece){bracket + 1, name->length - (size_t)(bracket - name->text) - 2};
    name->length = (size_t)(bracket - name->text);
    return builder_find_name(reader->coupled->builder, scope, name->text, name->length);
}

static bool same(struct piece a, struct piece b) {
    return a.length == b.length && a.length > 0 && memcmp(a.text, b.text, a.length) == 0;
}

static int32_t read_number(const struct reader *reader, struct piece subscript, const char *start) {
    char *end = NULL;
    const long long value = strtoll(start, &end, 10);
    if (end == start || end != subscript.text + subscript.length || value > INT32_MAX || value < -INT32_MAX)
        refuse(reader, subscript, "is not an index: write a number, *, i or i+1");
    return (int32_t)value;
}

static struct index read_subscript(const struct reader *reader, struct piece subscript, struct piece *binding) {
    if (same(subscript, (struct piece){"*", 1}))
        return (struct index){INDEX_EVERY, 0};
    struct piece variable = {subscript.text, 0};
    while (isalpha((unsigned char)variable.text[variable.length]))
        variable.length++;
    const bool has_number = variable.length == 0 || variable.length < subscript.length;
    const int32_t value = has_number ? read_number(reader, subscript, variable.text + variable.length) : 0;
    if (variable.length == 0 && value < 0)
        refuse(reader, subscript, "is a negative index");
    if (variable.length == 0)
        return (struct index){INDEX_FIXED, value};
    if (reader->source) {
        if (has_number || same(variable, reader->element_variable))
            refuse(reader, subscript, "cannot index a source: use a new variable on its own");
        *binding = variable;
        return (struct index){INDEX_EVERY, 0};
    }
    if (has_number && !strchr("+-", variable.text[variable.length]))
        refuse(reader, subscript, "is not an index: write a number, *, i or i+1");
    if (!same(variable, reader->element_variable) && !same(variable, reader->slot_variable))
        refuse(reader, variable, "is not a variable of the source");
    return (struct index){same(variable, reader->element_variable) ? INDEX_SOURCE_ELEMENT : INDEX_SOURCE_SLOT, value};
}

static struct index read_index(const struct reader *reader, struct piece name, bool is_array, struct piece subscript,
                               struct piece *binding) {
    if (subscript.text && (!is_array || reader->wired))
        refuse(reader, name, is_array ? "takes its index from the wiring function" : "is not an array");
    if (!subscript.text && is_array && !reader->wired)
        refuse(reader, name, "is an array and needs an index");
    if (subscript.text)
        return read_subscript(reader, subscript, binding);
    return (struct index){is_array ? INDEX_EVERY : INDEX_FIXED, 0};
}

static void read_component(struct reader *reader, struct piece name, struct endpoint *end) {
    struct piece subscript = {0};
    end->component = find_name(reader, &reader->coupled->components, &name, &subscript);
    if (end->component == NOT_FOUND)
        refuse(reader, name, "is not a component");
    const struct component *component = &reader->coupled->components.items[end->component];
    end->element = read_index(reader, name, component->is_array, subscript, &reader->element_variable);
    if (end->element.rule == INDEX_FIXED && (uint32_t)end->element.value >= component->elements)
        refuse(reader, subscript, "is past the array's last element");
}

static void read_port(struct reader *reader, struct piece name, struct endpoint *end) {
    const struct ports *ports = coupled_ports(reader->coupled, end->component, reader->source);
    struct piece subscript = {0};
    end->port = find_name(reader, ports, &name, &subscript);
    if (end->port == NOT_FOUND) {
        const char **names = wd_alloc(reader->coupled->builder, ports->count + 1, sizeof *names);
        for (uint32_t i = 0; i < ports->count; i++)
            names[i] = ports->items[i].name;
        bytes *refusal = begin_refusal(reader);
        bytes_printf(refusal, "%s has no %s port \"%.*s\"; it has ",
                     end->component == OWN ? "the coupled model itself" : "that component",
                     reader->source == (end->component == OWN) ? "input" : "output", (int)name.length, name.text);
        bytes_append_names(refusal, names);
        builder_escape(reader->coupled->builder);
    }
    end->slot = read_index(reader, name, ports->items[end->port].is_array, subscript, &reader->slot_variable);
    if (!reader->source && !reader->wired && end->slot.rule == INDEX_EVERY)
        refuse(reader, name, "has no last index, so a target cannot be all of it");
}

static struct endpoint read_endpoint(struct reader *reader, const char *text, const struct endpoint *source) {
    reader->text = text;
    reader->source = !source;
    struct endpoint end = {.component = OWN};
    const char *dot = strrchr(text, '.');
    if (dot)
        read_component(reader, (struct piece){text, (size_t)(dot - text)}, &end);
    const struct piece port = {dot ? dot + 1 : text, strlen(dot ? dot + 1 : text)};
    read_port(reader, port, &end);
    if (source && source->component == OWN && end.component == OWN)
        refuse(reader, port, "would be coupled straight from the model's own input; put an atomic between them");
    return end;
}

static void add_coupling(wd_coupled *coupled, struct coupling coupling) {
    coupling.position = (uint32_t)coupled->couplings.count;
    coupling.traffic = 1;
    VECTOR_PUSH(coupled->couplings) = coupling;
}

void wd_hint_traffic(wd_coupled *coupled, double traffic) {
    if (coupled->couplings.count == 0)
        wd_refuse(coupled->builder, "%s: wd_hint_traffic must follow a coupling", coupled->origin);
    VECTOR_LAST(coupled->couplings).traffic = (float)traffic;
}

void wd_couple_delayed(wd_coupled *coupled, const char *from, const char *to, wd_time delay) {
    struct reader reader = {.coupled = coupled};
    const struct endpoint source = read_endpoint(&reader, from, NULL);
    const struct endpoint target = read_endpoint(&reader, to, &source);
    if (delay < 0 || delay == WD_NEVER)
        refuse(&reader, (struct piece){"delay", 5}, "is negative or infinite");
    add_coupling(coupled, (struct coupling){.from = source, .to = target, .delay = delay});
}

void wd_couple(wd_coupled *coupled, const char *from, const char *to) {
    wd_couple_delayed(coupled, from, to, 0);
}

void wd_couple_by(wd_coupled *coupled, const char *from, const char *const *targets, wd_wiring *function,
                  const void *data) {
    struct reader reader = {.coupled = coupled, .wired = true};
    const struct endpoint source = read_endpoint(&reader, from, NULL);
    uint32_t count = 0;
    while (targets[count])
        count++;
    struct wiring *wiring = wd_alloc(coupled->builder, 1, sizeof *wiring + count * sizeof *wiring->targets);
    *wiring = (struct wiring){function, data, count};
    for (uint32_t i = 0; i < count; i++)
        wiring->targets[i] = read_endpoint(&reader, targets[i], &source);
    add_coupling(coupled, (struct coupling){.from = source, .wiring = wiring});
}

void wd_couple_lattice(wd_coupled *coupled, const char *from, const char *to, const wd_lattice *lattice) {
    wd_builder *builder = coupled->builder;
    const char *origin = wd_format(builder, "%s: couplings[%zu]", coupled->origin, coupled->couplings.count);
    struct reader reader = {.coupled = coupled, .wired = true};
    const struct endpoint source = read_endpoint(&reader, from, NULL);
    const struct endpoint target = read_endpoint(&reader, to, &source);
    if (source.component != target.component || source.element.rule != INDEX_EVERY ||
        !coupled->components.items[source.component].kind)
        wd_refuse(builder, "%s: a lattice must start and end at one array of atomics", origin);
    if (source.slot.rule == INDEX_EVERY)
        wd_refuse(builder, "%s: a lattice cannot start at a port array", origin);
    struct wiring *wiring = wd_alloc(builder, 1, sizeof *wiring + sizeof target);
    wiring->lattice = lattice_new(builder, origin, lattice, &coupled->components.items[source.component],
                                  target.slot.rule == INDEX_EVERY);
    wiring->targets[wiring->target_count++] = target;
    add_coupling(coupled, (struct coupling){.from = source, .wiring = wiring});
}
