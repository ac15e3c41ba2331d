/* What the files that build a model share. */
#pragma once

#include "base/table.h"
#include "model/model.h"

#include <setjmp.h>

struct wd_builder {
    struct model *model;
    const struct model_request *request;
    struct table names; /* ports, components, and the interfaces and kinds of atomic types */
    bytes *refusal;
    bytes scratch;
    VECTOR(union temporary *) temporaries; /* from wd_scratch */
    jmp_buf *escape;
    bool has_port_types;
    bool has_heard_end;                                   /* of the first rank's build */
    const char *model_file;                               /* to which paths are relative; NULL for a model in C */
    void (*inspect)(wd_builder *builder, void *argument); /* for model_inspect */
    void *inspect_argument;
};

#define NOT_FOUND (UINT32_MAX - 1)

const char *builder_copy_text(wd_builder *builder, const char *text, size_t length);
/* Ends the build with what `builder->refusal` holds. */
NORETURN void builder_escape(wd_builder *builder);
/* Frees the memory from wd_scratch, but for the first blocks. */
void builder_free_temporaries(wd_builder *builder, size_t kept);
/* After every rank's build, also one that was refused. Whether this rank has built the same model as the first. */
bool builder_compare_ranks(wd_builder *builder, bool is_built);
void builder_set_tick(wd_builder *builder, const char *tick, const char *what);
void builder_add_table(wd_builder *builder, const wd_table *table);

/* Lends a builder with no model to work that needs only its scratch memory and its refusals. False if it refuses. */
bool builder_run_alone(void (*work)(wd_builder *builder, void *argument), void *argument, bytes *refusal);

/* Reads the request's settings into the parameters of `model->definition`, once that and the tick are final. */
void builder_read_parameters(wd_builder *builder);

/* wd_load, for a loader whose argument is a text such as a path. */
const void *builder_load_named(wd_builder *builder, wd_loader *loader, const char *name, size_t *size);
/* Notes the inputs that inputs_encode has written down. */
void builder_note_inputs(wd_builder *builder, const bytes *encoded);
/* Gives every rank the inputs that the loading rank has noted from number `first` on. Collective. */
void builder_share_inputs(wd_builder *builder, size_t first);

uint32_t builder_find_name(const wd_builder *builder, const void *scope, const char *name, size_t length);
/* False if the scope has the name already. */
bool builder_add_name(wd_builder *builder, const void *scope, const char *name, size_t length, uint32_t position);

/* `origin` is how messages will refer to it. */
wd_coupled *coupled_new(wd_builder *builder, const char *name, const char *origin, const char *const *inputs,
                        const char *const *outputs);
/* `name` ends with [] for an array. If the list has the port already, it is refused unless `may_exist`. The list must
 * have room for one more. */
struct port *ports_add(wd_builder *builder, const char *origin, struct ports *ports, const char *name, bool may_exist);
/* Gives an atomic type's ports the types of a list, which may be NULL. */
void ports_set_types(wd_builder *builder, const char *origin, struct ports *ports, const wd_port_type *types);
/* Once its children are sealed: checks the types at both ends of each coupling, and gives its own ports theirs. */
void coupled_infer_types(wd_coupled *coupled);
/* Runs the `connect` functions of its atomics. */
void coupled_connect(wd_coupled *coupled);
/* Checks the whole hierarchy and numbers its atomics. */
void builder_seal(wd_builder *builder, wd_coupled *root);

/* Fills the struct with the fields' defaults and then the settings. `owner` starts any refusal. `type` is the
 * name of the atomic type that has the fields, or empty if they are the model's own. */
void *parameters_read(wd_builder *builder, const char *owner, const char *type, const wd_field *fields, size_t size,
                      const struct setting *settings, size_t count);
/* Refuses a name that is none of the fields'. */
const wd_field *parameter_find(wd_builder *builder, const char *owner, const wd_field *fields, const char *name);
/* Reads the text into one member of the field's kind. */
void parameter_assign(wd_builder *builder, const char *owner, const wd_field *field, const char *text, void *target);
/* Reads one setting into a struct that has these fields, and returns its field. */
const wd_field *parameter_set(wd_builder *builder, const char *owner, const wd_field *fields, struct setting setting,
                              void *values);
