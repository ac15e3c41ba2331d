/* A built model: a graph of coupled types, which every rank holds whole. It lists no atomics: see cursor.h. */
#pragma once

#include "base/pool.h"
#include "time/ticks.h"

enum { MAX_ATOMICS = 1000000000, MAX_DEPTH = 100000, MAX_PORTS = 65535 };
#define MAX_COUPLING_PATHS 1e11

/* In place of a component: the coupled model itself. */
#define OWN UINT32_MAX

struct port {
    const char *name;
    bool is_array;
    double paths;             /* of couplings, from an input down or from the atomics up to an output */
    const wd_port_type *type; /* or NULL */
};

struct ports {
    uint32_t count, capacity;
    struct port *items;
};

/* The position of the port with this name, or `count` if there is none. */
static inline uint32_t ports_find(const struct ports *ports, const char *name) {
    uint32_t port = 0;
    while (port < ports->count && strcmp(ports->items[port].name, name) != 0)
        port++;
    return port;
}

struct interface {
    struct ports inputs, outputs;
};

/* An atomic type with one set of parameters. */
struct atomic_kind {
    const wd_atomic *type;
    const void *parameters;
    const struct interface *interface;
    uint32_t number;
};

struct component {
    const char *name;
    uint64_t name_hash;
    const struct atomic_kind *kind; /* one of these two is set */
    wd_coupled *coupled;
    uint32_t elements;
    bool is_array;
    uint32_t first_child; /* its number for a Select function */
    uint32_t first_place; /* within the parent */
    uint32_t number;      /* among all components of the model */
};

enum index_rule {
    INDEX_FIXED,
    INDEX_EVERY,
    INDEX_SOURCE_ELEMENT, /* plus the value */
    INDEX_SOURCE_SLOT,
};

struct index {
    enum index_rule rule;
    int32_t value;
};

/* An element is an index in an array of components, and a slot is one in a port array. */
struct endpoint {
    uint32_t component, port;
    struct index element, slot;
};

struct wiring {
    wd_wiring *function;
    const void *data;
    uint32_t target_count;
    const struct lattice *lattice; /* in place of the function, with one target in the source's own array; or NULL */
    struct endpoint targets[];
};

struct coupling {
    struct endpoint from, to; /* a source's indices are fixed or every */
    wd_time delay;
    const struct wiring *wiring; /* replaces `to` and `delay` */
    uint32_t position;           /* in the order added */
    float traffic;               /* a hint for partitioning */
};

static inline const struct lattice *coupling_lattice(const struct coupling *coupling) {
    return coupling->wiring ? coupling->wiring->lattice : NULL;
}

struct wd_coupled {
    wd_builder *builder;
    const char *name;
    const char *origin; /* how messages refer to it */
    struct interface interface;
    VECTOR(struct component) components; /* in the order added */
    VECTOR(struct coupling) couplings;   /* sorted by source, once sealed */
    uint32_t *select_order;              /* positions in `components` */
    size_t select_order_count;
    wd_select *select;
    const void *select_data;
    const char *late_port; /* one that a `connect` function has added, too late for a parent to couple; or NULL */

    enum { COUPLED_OPEN, COUPLED_SEALING, COUPLED_SEALED } seal;
    uint32_t atomics, children, depth;
    bool holds_select_function, holds_parallel, holds_classic;
    double paths;       /* of couplings inside it, leaving out those through port arrays */
    double state_bytes; /* of all its atomics */
};

struct output_file {
    const char *name;
    const wd_table *table; /* NULL for raw bytes */
    const void *header;
    size_t header_size;
};

/* The text that a parameter of the model was read from, or the default of an atomic type's parameter. */
struct parameter_text {
    const char *type; /* empty for the model's own */
    const char *name;
    const char *text; /* NULL if it has none */
};

typedef VECTOR(struct parameter_text) parameter_texts;

/* A file that the build read. */
struct model_input {
    const char *path;    /* as opened */
    uint64_t hash, size; /* of the bytes that were read, before any decompression */
};

struct model {
    const wd_model *definition;
    const void *parameters;
    uint64_t seed;        /* of the atomics' random streams */
    uint64_t build_seed;  /* of wd_build_random: the same, unless the run or an earlier part of it has branched */
    uint64_t build_draws; /* how often that has been called, as far as a cache of inputs must know */
    bool is_branch;       /* it goes on from a checkpoint, perhaps with another seed and changeable parameters */
    struct tick_scale scale;
    wd_time until;
    const wd_coupled *root;
    bool stops;
    uint32_t component_count;
    VECTOR(const struct atomic_kind *) kinds;
    VECTOR(const wd_coupled *) hierarchy; /* the coupled types in use, each after its children's */
    VECTOR(struct output_file) files;
    VECTOR(struct model_input) inputs; /* in the order read; every rank has them all */
    VECTOR(const char *) texts;        /* the values of text parameters, which may name input files */
    parameter_texts parameter_texts;
    bytes notices; /* lines */

    VECTOR(wd_coupled *) coupleds;
    VECTOR(bytes) loaded;
    struct pool memory;
};

struct setting {
    const char *name, *value;
};

/* Gives every rank the first rank's malloc'd bytes. Collective. */
typedef void share_bytes(void *argument, bytes *data);

struct model_request {
    const wd_model *definition;
    const struct setting *settings;
    size_t setting_count;
    const char *until; /* NULL for the model's own */
    uint64_t seed;
    const void *argument; /* passed to `build` in place of parameters, which are then its own to read */
    bool loads;           /* this rank runs the loaders */
    share_bytes *share;   /* NULL on a single rank */
    void *share_argument;
    const struct model *earlier_build; /* if set, wd_load copies what that loaded, since a pipe can be read only once */
    const parameter_texts *resumed;    /* those of the run that this one resumes, which replace the defaults; or NULL */
    const uint64_t *build_seed;        /* NULL if it is `seed` */
    bool is_branch;
    struct input_cache *cache; /* of earlier builds of the same definition; or NULL */
};

/* NULL, with the reason in `refusal`, if the model or its input is wrong. */
struct model *model_build(const struct model_request *request, bytes *refusal);
void model_free(struct model *model);
/* Goes only as far as knowing the model's parameters and tick, and lends the builder to `work`. False, with the reason,
 * if either refuses. The request is for a single rank. */
bool model_inspect(const struct model_request *request, void (*work)(wd_builder *builder, void *argument),
                   void *argument, bytes *refusal);

/* Appends a clause for a refusal, on what a branch may change. */
void model_print_changeable(const struct model *model, bytes *text);

/* The model's inputs from number `first` on, as bytes. */
void inputs_encode(const struct model *model, size_t first, bytes *encoded);

static inline size_t field_size(const wd_field *field) {
    return field->kind == WD_CHOICE ? sizeof(int) : sizeof(int64_t);
}

/* The model's own parameter of this name, or NULL. */
static inline const wd_field *model_find_parameter(const struct model *model, const char *name) {
    for (const wd_field *field = model->definition->parameters; field && field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

/* Whether a run that branches from a checkpoint may give the parameter another value. */
static inline bool model_is_changeable(const struct model *model, const char *name) {
    const wd_field *field = model_find_parameter(model, name);
    return field && field->changeable;
}

/* The file of this name under --out, or NULL. */
static inline const struct output_file *model_find_output(const struct model *model, const char *name) {
    for (size_t i = 0; i < model->files.count; i++)
        if (strcmp(model->files.items[i].name, name) == 0)
            return &model->files.items[i];
    return NULL;
}

static inline uint32_t component_element_atomics(const struct component *component) {
    return component->coupled ? component->coupled->atomics : 1;
}

static inline const struct interface *component_interface(const struct component *component) {
    return component->coupled ? &component->coupled->interface : component->kind->interface;
}

/* The ports on which a coupling can start or end. */
static inline const struct ports *coupled_ports(const wd_coupled *coupled, uint32_t component, bool source) {
    if (component == OWN)
        return source ? &coupled->interface.inputs : &coupled->interface.outputs;
    const struct interface *interface = component_interface(&coupled->components.items[component]);
    return source ? &interface->outputs : &interface->inputs;
}

static inline void port_print(const struct ports *ports, uint32_t port, uint32_t slot, bytes *text) {
    bytes_append_text(text, ports->items[port].name);
    if (ports->items[port].is_array)
        bytes_printf(text, "[%u]", slot);
}
