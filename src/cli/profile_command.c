#include "output/staged_file.h"
#include "run/machine_memory.h"
#include "run/placement.h"
#include "run/profiling.h"

#include <inttypes.h>

static void save(struct invocation *invocation, const struct profile *profile, struct staged_file *file) {
    bytes text = {0};
    profile_print(profile, invocation->model, &text);
    uint64_t transitions = 0;
    for (uint32_t place = 0; place < invocation->model->root->atomics; place++)
        transitions += profile->activities[place].transitions;
    if (staged_file_write(file, text.items, text.count, &invocation->problem) &&
        staged_file_publish(file, &invocation->problem))
        bytes_printf(&invocation->printout,
                     "%s: recorded %" PRIu64 " transitions of %" PRIu32 " atomics, and messages between %zu pairs\n",
                     invocation->model->definition->name, transitions, invocation->model->root->atomics,
                     profile->exchanges.count);
    bytes_free(&text);
}

void profile_command(struct invocation *invocation) {
    const char *output = NULL;
    const char *memory = NULL;
    struct placement placement = {.memory = default_memory_budget(invocation->world.node_ranks)};
    const struct command_option options[] = {
        {"output", "FILE", "where the profile goes; without --until it covers the start of the run", &output},
        {"partition", "METHOD", PLACEMENT_METHODS, &placement.method},
        {"memory", "SIZE", "each rank's budget, such as 256M; default: its share of the node", &memory},
        {0}};
    if (!invocation_load(invocation, options) ||
        !invocation_read_size(invocation, "--memory", memory, &placement.memory))
        return;
    if (!output) {
        invocation_fail(invocation, STATUS_BAD_INPUT, "profile needs --output FILE");
        return;
    }
    const bool is_first = invocation->world.rank == 0;
    struct staged_file file = {0};
    struct profile profile = {0};
    uint32_t *owners = NULL;
    placement.guard = crash_guard_new(invocation->program);
    const bool placed = place_atomics(invocation, placement, &owners);
    if (placed && is_first && invocation_spares_model(invocation, "--output", output))
        staged_file_open(&file, output, &invocation->problem);
    const struct profiling profiling = {owners, placement.memory, placement.guard, !invocation->request.until, true};
    if (placed && invocation_agree(invocation) && record_profile(invocation, profiling, &profile)) {
        if (is_first)
            save(invocation, &profile, &file);
        invocation_agree(invocation);
    } else if (file.stream && file.partial_path.count > 0) {
        (void)remove(file.partial_path.items);
    }
    crash_guard_free(placement.guard);
    staged_file_free(&file);
    profile_free(&profile);
    free(owners);
}
