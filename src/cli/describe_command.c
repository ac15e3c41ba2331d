#include "cli/command.h"
#include "output/description.h"
#include "output/drawing.h"
#include "output/staged_file.h"

void describe_command(struct invocation *invocation) {
    const char *dot = NULL;
    const struct command_option options[] = {{"dot", "FILE", "draw the hierarchy for Graphviz", &dot}, {0}};
    if (!invocation_load(invocation, options) || !job_spares_model(&invocation->job, "--dot", dot))
        return;
    bytes drawing = {0};
    if (dot)
        model_draw(invocation->job.model, &drawing);
    if (dot && !write_whole_file(dot, &drawing, &invocation->job.problem))
        invocation->job.status = STATUS_FAILED;
    else
        model_describe(invocation->job.model, &invocation->printout);
    bytes_free(&drawing);
}
