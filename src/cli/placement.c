#include "cli/placement.h"

#include "partition/simple.h"

bool place_atomics(struct invocation *invocation, const char *method, uint32_t **owners) {
    const uint32_t ranks = invocation->world.ranks;
    const bool scatter = method && strcmp(method, "scatter") == 0;
    if (method && !scatter && strcmp(method, "block") != 0)
        return invocation_fail(invocation, STATUS_BAD_INPUT, "--partition: \"%s\" is not block or scatter", method);
    if (ranks == 1)
        return true;
    *owners = (scatter ? partition_scatter : partition_block)(invocation->model, ranks);
    partition_note_idle_ranks(invocation->model, *owners, ranks, &invocation->model->notices);
    invocation_notify(invocation, &invocation->model->notices);
    return true;
}
