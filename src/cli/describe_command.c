#include "cli/command.h"
#include "output/description.h"
#include "output/drawing.h"

void describe_command(struct invocation *invocation) {
    const char *dot = NULL;
    const struct command_option options[] = {{"dot", "FILE", "draw the hierarchy for Graphviz", &dot}, {0}};
    struct job *job = &invocation->job;
    struct staged_file file = {0};
    bytes drawing = {0};
    if (invocation_load(invocation, options) && job_open_output(job, "--dot", dot, &file)) {
        if (dot)
            model_draw(job->model, &drawing);
        if (job_publish_output(job, &file, &drawing))
            model_describe(job->model, &invocation->printout);
    }
    staged_file_discard(&file);
    staged_file_free(&file);
    bytes_free(&drawing);
}
