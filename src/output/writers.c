#include "output/writers.h"

#include "base/simulated.h"

/* A text with its zero for each file of rows, which is empty if nobody wants the file. Nothing if there can be no other
 * writer. */
static bytes invite(struct output *output) {
    bytes invitations = {0};
    bool is_possible = !output->trace_plan.is_vcd;
    for (size_t i = 0; i < output_row_files(output) && is_possible; i++) {
        is_possible = !output->files[i].stream || staged_file_invite(&output->files[i], &invitations);
        bytes_append_char(&invitations, '\0');
    }
    if (!is_possible)
        invitations.count = 0;
    return invitations;
}

static void leave(struct output *output) {
    for (size_t i = 0; i < output_row_files(output); i++)
        staged_file_close(&output->files[i]);
}

static bool join(struct output *output, const char *invitation) {
    for (size_t i = 0; i < output_row_files(output); i++, invitation += strlen(invitation) + 1) {
        if (invitation[0] && !staged_file_join(&output->files[i], invitation)) {
            leave(output);
            return false;
        }
    }
    return true;
}

static void list_writers(struct row_sink *sink, const struct world *world, bool is_writer) {
    int64_t *has_joined = allocate_zeroed(world->ranks, sizeof *has_joined);
    has_joined[world->rank] = is_writer;
    world_max(world, has_joined, world->ranks);
    for (uint32_t rank = 1; rank < world->ranks; rank++)
        if (has_joined[rank])
            sink->writers[sink->writer_count++] = rank;
    free(has_joined);
}

void writers_recruit(struct output *output, const struct world *world) {
    if (world->ranks == 1 || IS_SIMULATED)
        return;
    bytes invitations = world->rank == 0 ? invite(output) : (bytes){0};
    world_broadcast(world, 0, &invitations);
    const bool is_invited =
        invitations.count > 0 && world->rank > 0 && world->node == 0 && world->node_rank < MOST_ROW_WRITERS;
    list_writers(&output->writing.sink, world, is_invited && join(output, invitations.items));
    bytes_free(&invitations);
    const struct row_sink *sink = &output->writing.sink;
    output->writing.mailbox = sink->writer_count > 1 ? world_mailbox(world, sink->writers[1]) : NULL;
    writers_settle(output, world);
}

void writers_settle(struct output *output, const struct world *world) {
    if (output->writing.sink.writer_count == 1)
        return;
    const size_t count = output_row_files(output);
    int64_t *ends = allocate(count * sizeof *ends);
    row_writing_drain(output);
    for (size_t i = 0; i < count; i++)
        ends[i] = (int64_t)output->files[i].size;
    world_max(world, ends, count);
    for (size_t i = 0; i < count; i++)
        if (output->files[i].stream)
            staged_file_seek(&output->files[i], (uint64_t)ends[i], &output->problem);
    free(ends);
}

void writers_begin_process(struct output *output) {
    for (size_t i = 0; i < output_row_files(output); i++)
        output->writing.origins[i] = output->files[i].size;
}

/* ---- While the first rank simulates alone ---- */

void writers_begin_dictation(struct output *output, const struct world *world) {
    struct row_writing *writing = &output->writing;
    if (world->rank == 0 && writing->mailbox)
        dictation_begin(&writing->dictation, &writing->sink.outlet, writing->mailbox);
}

bool writers_take_dictation(struct output *output, const struct world *world) {
    struct row_writing *writing = &output->writing;
    return writing->mailbox && world->rank == writing->sink.writers[1] &&
           scribe_write_next(&writing->scribe, writing->mailbox, output);
}
