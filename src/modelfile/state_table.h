/* An atomic type that a table of named states drives. */
#pragma once

#include "warpdevs.h"

/* One way for a state's time to run out. */
struct outcome {
    const uint32_t *emits;
    uint32_t emit_count;
    uint32_t next;
};

struct reaction {
    uint32_t port, next;
    bool keeps_timer;
};

struct table_state {
    const char *name;
    wd_time lifetime;
    const char *failure; /* if reaching it is an error */
    const struct outcome *outcomes;
    const double *probabilities;      /* if there are several outcomes */
    const struct reaction *reactions; /* by port */
    uint32_t outcome_count, reaction_count;
};

/* The table is the parameters of its own type. */
struct state_table {
    wd_atomic type;
    const struct table_state *states;
    uint32_t initial;
};

wd_atomic state_table_type(const char *name, const char *const *inputs, const char *const *outputs);

struct document;
struct node;
const struct state_table *state_table_read(const struct document *document, const struct node *type);
