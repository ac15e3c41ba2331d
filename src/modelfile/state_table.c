/* The state is a position in the table. */
#include "modelfile/state_table.h"

static const struct table_state *row_of(const wd_context *ctx, const void *state) {
    return &((const struct state_table *)wd_parameters(ctx))->states[*(const uint32_t *)state];
}

static void enter(wd_context *ctx, void *state, uint32_t next) {
    *(uint32_t *)state = next;
    if (row_of(ctx, state)->failure)
        wd_fail(ctx, "%s", row_of(ctx, state)->failure);
}

static void table_init(wd_context *ctx, void *state) {
    enter(ctx, state, ((const struct state_table *)wd_parameters(ctx))->initial);
}

static wd_time table_time_advance(wd_context *ctx, const void *state) {
    return row_of(ctx, state)->lifetime;
}

static void table_output(wd_context *ctx, const void *state) {
    const struct table_state *row = row_of(ctx, state);
    const struct outcome *outcome =
        &row->outcomes[row->outcome_count > 1 ? wd_choose(ctx, row->probabilities, row->outcome_count) : 0];
    for (uint32_t i = 0; i < outcome->emit_count; i++)
        wd_send(ctx, outcome->emits[i], NULL, 0);
}

static void table_internal(wd_context *ctx, void *state) {
    const struct table_state *row = row_of(ctx, state);
    enter(ctx, state, row->outcomes[row->outcome_count > 1 ? wd_chosen(ctx) : 0].next);
}

static const struct reaction *reaction_to(const struct table_state *row, uint32_t port) {
    for (uint32_t first = 0, end = row->reaction_count; first < end;) {
        const uint32_t middle = first + (end - first) / 2;
        if (row->reactions[middle].port == port)
            return &row->reactions[middle];
        if (row->reactions[middle].port < port)
            first = middle + 1;
        else
            end = middle;
    }
    return NULL;
}

static void table_external(wd_context *ctx, void *state, const wd_message *input) {
    const struct reaction *reaction = reaction_to(row_of(ctx, state), input->port);
    if (!reaction || reaction->keeps_timer)
        wd_keep_timer(ctx);
    if (reaction)
        enter(ctx, state, reaction->next);
}

static void table_print(wd_context *ctx, const void *state) {
    wd_print(ctx, "%s", row_of(ctx, state)->name);
}

wd_atomic state_table_type(const char *name, const char *const *inputs, const char *const *outputs) {
    return (wd_atomic){.name = name,
                       .inputs = inputs,
                       .outputs = outputs,
                       .state_size = sizeof(uint32_t),
                       .init = table_init,
                       .time_advance = table_time_advance,
                       .output = table_output,
                       .internal = table_internal,
                       .external = table_external,
                       .print_state = table_print};
}
