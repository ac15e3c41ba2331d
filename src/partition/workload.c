#include "partition/workload.h"

#include "model/couplings.h"
#include "model/flatten.h"
#include "model/lattice.h"

#include <math.h>

enum {
    /* Peaks while partitioning, Scotch's share included. */
    BYTES_FOR_A_LINK = 64,
    BYTES_FOR_AN_ATOMIC = 96,
    LEAST_HUB_DEGREE = 256,
    MOST_LINKS = 1 << 27, /* Scotch counts in 32 bits */
    COST_OF_CUTTING_WITH_NO_DELAY = 4,
    /* Of the links of fans. */
    SAMPLES_FOR_AN_ATOMIC = 4,
    FREE_SAMPLES = 1 << 16,
};

/* Its load and its owner. */
enum { BYTES_FOR_AN_OUTLINED_ATOMIC = sizeof(float) + sizeof(uint32_t) };

/* An atomic that seems idle still takes memory, and may wake: this much of the mean load. */
static const double IDLE_LOAD = 0.02;
static const double HUB_REACH = 0.3; /* of all atomics */
static const double LARGEST_HINT = 1e15, LEAST_LOAD = 1e-15;

static bool reaches_everywhere(const struct model *model, uint32_t receivers) {
    return receivers >= 0.9 * model->root->atomics;
}

static bool is_diffuse_coupling(const struct model *model, const wd_coupled *coupled, const struct coupling *coupling) {
    const struct endpoint *to = &coupling->to;
    return !coupling->wiring && to->component != OWN &&
           (to->element.rule == INDEX_SOURCE_SLOT || to->element.rule == INDEX_EVERY) &&
           reaches_everywhere(model, coupled->components.items[to->component].elements);
}

bool model_has_load_hints(const struct model *model) {
    for (size_t i = 0; i < model->kinds.count; i++)
        if (model->kinds.items[i]->type->load)
            return true;
    return false;
}

bool model_is_featureless(const struct model *model) {
    if (model_has_load_hints(model))
        return false;
    for (size_t i = 0; i < model->hierarchy.count; i++) {
        const wd_coupled *coupled = model->hierarchy.items[i];
        for (size_t j = 0; j < coupled->couplings.count; j++)
            if (!is_diffuse_coupling(model, coupled, &coupled->couplings.items[j]))
                return false;
    }
    return !model->root->holds_select_function;
}

static bool check_hint(const struct model *model, uint32_t place, const char *kind, double hint, bytes *problem) {
    if (hint >= 0 && hint <= LARGEST_HINT)
        return true;
    model_print_path(model, place, NULL, problem);
    bytes_printf(problem, ": the %s hint %g is not between 0 and %g", kind, hint, LARGEST_HINT);
    return false;
}

static bool add_paths(struct workload *workload, uint32_t sender, const struct flattener *flattener, bytes *problem) {
    for (size_t i = 0; i < flattener->paths.count; i++) {
        const struct coupling_path *path = &flattener->paths.items[i];
        const uint32_t receivers = path->place_step > 0 ? path->end_slot - path->first_slot : 1;
        const bool is_diffuse = receivers > 1 && reaches_everywhere(workload->model, receivers);
        const struct link link = {sender, path->place, path->traffic, is_diffuse, path->delay};
        if (!check_hint(workload->model, sender, "traffic", link.traffic, problem))
            return false;
        if (is_diffuse)
            workload->least_diffuse_delay = MIN(workload->least_diffuse_delay, link.delay);
        if (receivers > 1)
            VECTOR_PUSH(workload->fans) = (struct fan){link, path->place_step, receivers};
        else
            VECTOR_PUSH(workload->declared) = link;
    }
    return true;
}

/* An atomic with no load hint gets NAN for now. */
static bool add_atomic(struct workload *workload, uint32_t place, struct flattener *flattener, bytes *problem) {
    const struct frame *parent = cursor_seek(&flattener->cursor, place);
    const struct atomic_kind *kind = parent->child.component->kind;
    const double load = kind->type->load ? kind->type->load(kind->parameters, frame_child_index(parent)) : NAN;
    if (kind->type->load && !check_hint(workload->model, place, "load", load, problem))
        return false;
    workload->loads[place] = (float)load;
    for (uint32_t port = 0; port < kind->interface->outputs.count; port++)
        if (!flatten_port(flattener, port) || !add_paths(workload, place, flattener, problem))
            return false;
    return true;
}

/* A generator or a monitor that is coupled to much of the model tells nothing of the structure, and slows Scotch down.
 */
static void mark_links_of_hubs(struct workload *workload) {
    const struct model *model = workload->model;
    struct link *links = workload->declared.items;
    uint32_t *degrees = allocate_zeroed(model->root->atomics, sizeof *degrees);
    for (size_t i = 0; i < workload->declared.count; i++) {
        const bool repeats = i > 0 && links[i].from == links[i - 1].from && links[i].to == links[i - 1].to;
        degrees[links[i].from] += !repeats;
        degrees[links[i].to] += !repeats;
    }
    bool has_hub = false;
    for (uint32_t place = 0; place < model->root->atomics; place++) {
        degrees[place] = degrees[place] >= LEAST_HUB_DEGREE && degrees[place] >= HUB_REACH * model->root->atomics;
        has_hub |= degrees[place];
    }
    for (size_t i = 0; has_hub && i < workload->declared.count; i++) {
        links[i].is_diffuse = (degrees[links[i].from] || degrees[links[i].to]) && links[i].traffic <= 1;
        if (links[i].is_diffuse)
            workload->least_diffuse_delay = MIN(workload->least_diffuse_delay, links[i].delay);
    }
    free(degrees);
}

static bool has_traffic_hints(const struct workload *workload) {
    for (size_t i = 0; i < workload->declared.count; i++)
        if (workload->declared.items[i].traffic != workload->declared.items[0].traffic)
            return true;
    return false;
}

/* A message costs a transition at each end. Bare couplings say too little: a monitor may hear from all, but seldom. */
static void infer_loads(struct workload *workload) {
    const uint32_t atomics = workload->model->root->atomics;
    double *traffic = has_traffic_hints(workload) ? allocate_zeroed(atomics, sizeof *traffic) : NULL;
    double total = 0;
    for (size_t i = 0; traffic && i < workload->declared.count; i++) {
        const struct link *link = &workload->declared.items[i];
        traffic[link->from] += link->traffic;
        traffic[link->to] += link->traffic;
        total += 2 * (double)link->traffic;
    }
    for (uint32_t place = 0; place < atomics; place++)
        if (isnan(workload->loads[place]))
            workload->loads[place] = traffic ? (float)(traffic[place] * atomics / total) : 1;
    free(traffic);
}

static void apply_profile(struct workload *workload, const struct profile *profile) {
    for (uint32_t place = 0; place < workload->model->root->atomics; place++)
        workload->loads[place] = (float)activity_nanoseconds(profile->activities[place]);
    for (size_t i = 0; i < profile->exchanges.count; i++) {
        const struct exchange *sent = &profile->exchanges.items[i];
        VECTOR_PUSH(workload->measured) =
            (struct link){sent->from, sent->to, (float)sent->messages, false, sent->least_delay};
    }
}

static double sum_loads(const struct workload *workload) {
    double total = 0;
    for (uint32_t place = 0; place < workload->model->root->atomics; place++)
        total += workload->loads[place];
    return total;
}

static void raise_idle_loads(struct workload *workload) {
    const uint32_t atomics = workload->model->root->atomics;
    const double mean = sum_loads(workload) / MAX(atomics, 1);
    const float least = mean < LEAST_LOAD ? 1 : (float)(IDLE_LOAD * mean);
    for (uint32_t place = 0; place < atomics; place++)
        workload->loads[place] = MAX(workload->loads[place], least);
    workload->total_load = sum_loads(workload);
}

static wd_time typical_delay(const link_list *links) {
    double traffic[DELAY_CLASSES] = {0};
    double half = 0;
    for (size_t i = 0; i < links->count; i++) {
        traffic[delay_class(links->items[i].delay)] += links->items[i].traffic;
        half += links->items[i].delay > 0 ? links->items[i].traffic / 2 : 0;
    }
    uint32_t median = 1;
    while (median + 1 < DELAY_CLASSES && (half -= traffic[median]) > 0)
        median++;
    return (wd_time)1 << (median - 1);
}

float workload_cut_cost(const struct workload *workload, const struct link *link) {
    if (link->is_diffuse)
        return 0;
    if (link->delay >= workload->typical_delay)
        return link->traffic;
    const float shortness = 1 - (float)link->delay / (float)workload->typical_delay;
    return link->traffic * (1 + (COST_OF_CUTTING_WITH_NO_DELAY - 1) * shortness);
}

static int compare_fans(const void *left, const void *right) {
    const struct fan *a = left;
    const struct fan *b = right;
    if (a->first.to != b->first.to)
        return COMPARE(a->first.to, b->first.to);
    if (a->step != b->step)
        return COMPARE(a->step, b->step);
    return a->receivers != b->receivers ? COMPARE(a->receivers, b->receivers) : COMPARE(a->first.from, b->first.from);
}

static double graph_bytes(const struct model *model, double links) {
    return links * BYTES_FOR_A_LINK + (double)model->root->atomics * BYTES_FOR_AN_ATOMIC;
}

static double count_links_of_fans(const struct workload *workload) {
    double links = 0;
    for (size_t i = 0; i < workload->fans.count; i++)
        links += workload->fans.items[i].first.is_diffuse ? 0 : workload->fans.items[i].receivers;
    return links;
}

double workload_sampled_share(const struct workload *workload) {
    const double allowed = (double)SAMPLES_FOR_AN_ATOMIC * workload->model->root->atomics + FREE_SAMPLES;
    return allowed / fmax(count_links_of_fans(workload), allowed);
}

double workload_bytes(const struct workload *workload) {
    const double samples = workload_sampled_share(workload) * count_links_of_fans(workload);
    return graph_bytes(workload->model, (double)(workload->declared.count + workload->fans.count) + samples);
}

/* With so many links more than it has. */
static bool fits(const struct workload *workload, double links, size_t memory) {
    const uint32_t atomics = workload->model->root->atomics;
    links += (double)(workload->declared.count + workload->fans.count + workload->ribbons.count);
    if (workload->is_outline)
        return links * BYTES_FOR_A_LINK + (double)atomics * BYTES_FOR_AN_OUTLINED_ATOMIC <= (double)memory;
    return links <= MOST_LINKS && atomics <= MOST_LINKS && graph_bytes(workload->model, links) <= (double)memory;
}

/* How many places, from the cursor's on, are like points of a lattice and have no other couplings. */
static uint32_t count_like_points(const struct frame *parent) {
    const struct child *child = &parent->child;
    const struct lattice *lattice = component_lattice(parent->coupled, child->component);
    if (!lattice)
        return 0;
    const uint32_t unusual = couplings_next_beyond_lattice(parent->coupled, child->component, child->element);
    return MIN(lattice_like_points(lattice, child->element).end, unusual) - child->element;
}

/* Turns the links from this position on into ribbons. */
static void widen_links(struct workload *workload, size_t first, uint32_t links) {
    for (size_t i = first; i < workload->declared.count; i++)
        VECTOR_PUSH(workload->ribbons) = (struct ribbon){workload->declared.items[i], links};
    workload->declared.count = first;
}

static enum workload_outcome add_atomics(struct workload *workload, size_t memory, bytes *problem) {
    const struct model *model = workload->model;
    workload->loads = allocate(model->root->atomics * sizeof *workload->loads);
    struct flattener flattener = flattener_new(model);
    enum workload_outcome outcome = WORKLOAD_BUILT;
    for (uint32_t place = 0; place < model->root->atomics && outcome == WORKLOAD_BUILT;) {
        const size_t first_link = workload->declared.count;
        const uint32_t alike = workload->is_outline ? count_like_points(cursor_seek(&flattener.cursor, place)) : 0;
        if (!add_atomic(workload, place, &flattener, problem))
            outcome = WORKLOAD_REFUSED;
        else if (!fits(workload, 0, memory))
            outcome = WORKLOAD_TOO_LARGE;
        if (alike > 1)
            widen_links(workload, first_link, alike);
        place += MAX(alike, 1);
    }
    bytes_append_all(problem, &flattener.problem);
    flattener_free(&flattener);
    sort_items(workload->fans.items, workload->fans.count, sizeof(struct fan), compare_fans);
    return outcome;
}

enum workload_outcome workload_outline(struct workload *workload, const struct model *model, size_t memory,
                                       bytes *problem) {
    *workload = (struct workload){
        .model = model, .total_load = model->root->atomics, .is_outline = true, .least_diffuse_delay = WD_NEVER};
    if (!fits(workload, model->root->paths, memory))
        return WORKLOAD_TOO_LARGE;
    const enum workload_outcome outcome = add_atomics(workload, memory, problem);
    for (uint32_t place = 0; place < model->root->atomics; place++)
        workload->loads[place] = 1;
    return outcome;
}

enum workload_outcome workload_build(struct workload *workload, const struct model *model,
                                     const struct profile *profile, size_t memory, bytes *problem) {
    *workload = (struct workload){.model = model, .is_measured = profile != NULL, .least_diffuse_delay = WD_NEVER};
    if (!fits(workload, model->root->paths + (profile ? (double)profile->exchanges.count : 0), memory))
        return WORKLOAD_TOO_LARGE;
    const enum workload_outcome outcome = add_atomics(workload, memory, problem);
    if (outcome != WORKLOAD_BUILT)
        return outcome;
    mark_links_of_hubs(workload);
    if (profile)
        apply_profile(workload, profile);
    else
        infer_loads(workload);
    raise_idle_loads(workload);
    workload->typical_delay = typical_delay(profile ? &workload->measured : &workload->declared);
    return WORKLOAD_BUILT;
}

void workload_free(struct workload *workload) {
    free(workload->loads);
    free(workload->declared.items);
    free(workload->fans.items);
    free(workload->measured.items);
    free(workload->ribbons.items);
}
