/* Which HLA class each of the root's ports stands for. By default a port is an interaction of its own name, with a
 * parameter for each field. A mapping file, which docs/federation.md describes, says otherwise. */
#pragma once

#include "federation/encoding.h"
#include "model/model.h"

struct binding {
    const struct port *port;
    uint32_t number; /* of the port, among the inputs or the outputs */
    bool is_input;

    const char *class_name;
    bool is_object;
    bool is_foreign; /* the class is in the user's FOM modules, and not in the one that is written for the model */
    const struct member *members;
    size_t member_count;
    /* The objects' names, by the port's index. An input with none hears every object of the class. */
    const char *const *instances;
    size_t instance_count;

    const char *presets; /* a message of the fields' defaults, if the port's type has fields */
};

struct mapping {
    struct binding *bindings; /* the inputs first; a port that the file leaves out of the federation has none */
    size_t count;
    const char *const *modules; /* the paths of the user's FOM modules, and then NULL */

    enum rti_clock clock;  /* of a federation that this federate creates */
    wd_time ticks_in_step; /* the federation's least step of time */
    const char *start_label, *end_label;
    bool ignores_untimed;

    struct pool memory;
};

/* `path` is that of the mapping file, or NULL. `federate` starts the default names of objects. False with a `problem`.
 */
bool mapping_read(struct mapping *mapping, const struct model *model, const char *path, const char *federate,
                  bytes *problem);
void mapping_free(struct mapping *mapping);
