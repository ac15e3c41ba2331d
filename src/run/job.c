#include "run/job.h"

#include "base/clock.h"
#include "time/beats.h"

#include <sys/stat.h>

void model_config_set(struct model_config *config, const char *name, size_t name_length, const char *value) {
    char *copy = allocate_zeroed(name_length + 1, 1);
    VECTOR_PUSH(config->settings) = (struct setting){memcpy(copy, name, name_length), value};
}

void model_config_free(struct model_config *config) {
    for (size_t i = 0; i < config->settings.count; i++)
        free((char *)config->settings.items[i].name);
    free(config->settings.items);
}

struct job job_new(struct world world, const char *program, const wd_model *const *models) {
    static const wd_model *const no_models[] = {NULL};
    return (struct job){.world = world,
                        .program = program,
                        .command = "a run",
                        .models = models ? models : no_models,
                        .started = clock_seconds()};
}

struct job job_within(const struct job *outer, struct world world, bytes *notices) {
    struct job job = job_new(world, outer->program, outer->models);
    job.borrows_world = true;
    job.command = outer->command;
    job.held_notices = notices;
    return job;
}

void job_free(struct job *job) {
    model_free(job->model);
    claims_free(&job->files);
    bytes_free(&job->problem);
    if (!job->borrows_world)
        world_leave(&job->world);
}

bool job_fail(struct job *job, enum status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&job->problem, format, arguments);
    va_end(arguments);
    job->status = status;
    return false;
}

bool job_agree(struct job *job) {
    if (!world_any_failed(&job->world, job->problem.count > 0, &job->problem))
        return true;
    int64_t status = MAX(job->status, STATUS_FAILED);
    world_max(&job->world, &status, 1);
    job->status = (enum status)status;
    return false;
}

void job_notify(const struct job *job, bytes *lines) {
    for (const char *line = bytes_text(lines); job->world.rank == 0 && *line;) {
        const size_t length = strcspn(line, "\n");
        if (job->held_notices)
            bytes_printf(job->held_notices, "%.*s\n", (int)length, line);
        else
            (void)fprintf(stderr, "%s: %.*s\n", job->program, (int)length, line);
        line += length + (line[length] != '\0');
    }
    lines->count = 0;
}

void job_protect_input(struct job *job, const char *path) {
    struct stat status;
    if (job->world.rank == 0 && path && stat(path, &status) == 0)
        claims_protect(&job->files, path, "also an input");
}

/* Whether the model has named an output after this text, as a Recorder does. A table that only happens to have the same
 * name has it at another address. */
static bool is_name_of_output(const struct model *model, const char *text) {
    const struct output_file *output = model_find_output(model, text);
    return output && (!output->table || output->name == text);
}

static void protect_model_inputs(struct job *job) {
    const struct model *model = job->model;
    claims_protect(&job->files, job->model_path, "the model's own file");
    claims_protect(&job->files, "/proc/self/exe", "this program");
    for (size_t i = 0; i < model->inputs.count; i++)
        job_protect_input(job, model->inputs.items[i].path);
    /* A model may open a file by itself, so any text that names one counts. */
    for (size_t i = 0; i < model->texts.count; i++)
        if (!is_name_of_output(model, model->texts.items[i]))
            job_protect_input(job, model->texts.items[i]);
}

bool job_open_output(struct job *job, const char *option, const char *path, struct staged_file *file) {
    if (!path)
        return true;
    const bool claimed = claims_add_output(&job->files, option, path, &job->problem);
    if (claimed && staged_file_open(file, path, &job->problem))
        return true;
    job->status = !claimed || file->is_in_use ? STATUS_BAD_INPUT : STATUS_FAILED;
    return false;
}

bool job_publish_output(struct job *job, struct staged_file *file, const bytes *contents) {
    if (file->stream && contents)
        staged_file_write(file, contents->items, contents->count, &job->problem);
    if (job->problem.count == 0 && staged_file_publish(file, &job->problem))
        return true;
    job->status = STATUS_FAILED;
    return false;
}

static const wd_model *find_model(struct job *job, const char *name) {
    const wd_model *const *models = job->models;
    if (!name && models[0] && !models[1])
        return models[0];
    for (size_t i = 0; name && models[i]; i++)
        if (strcmp(models[i]->name, name) == 0)
            return models[i];
    struct stat status;
    int64_t is_file = name && (strpbrk(name, "./") || (job->world.rank == 0 && stat(name, &status) == 0));
    world_max(&job->world, &is_file, 1);
    if (is_file) {
        job->model_path = name;
        job->file = (struct model_file){name, models};
        job->file_definition = model_file_definition(&job->file);
        return &job->file_definition;
    }
    if (name)
        job_fail(job, STATUS_BAD_INPUT, "there is no model or file named \"%s\"; the models are", name);
    else
        job_fail(job, STATUS_BAD_INPUT, "%s needs a model file, or one of", job->command);
    for (size_t i = 0; models[i]; i++)
        bytes_printf(&job->problem, "%s %s", i > 0 ? "," : "", models[i]->name);
    return NULL;
}

static void share_from_first(void *world, bytes *data) {
    world_broadcast(world, 0, data);
}

bool job_find_model(struct job *job, const struct model_config *config) {
    const wd_model *definition = find_model(job, config->name);
    if (!definition)
        return false;
    job->max_chain = config->max_chain ? config->max_chain : DEFAULT_MAX_CHAIN;
    job->request = (struct model_request){.definition = definition,
                                          .settings = config->settings.items,
                                          .setting_count = config->settings.count,
                                          .until = config->until,
                                          .seed = config->has_seed ? config->seed : DEFAULT_SEED,
                                          .argument = job->model_path ? &job->file : NULL,
                                          .loads = job->world.rank == 0,
                                          .share = job->world.ranks > 1 ? share_from_first : NULL,
                                          .share_argument = &job->world,
                                          .resumed = config->resumed,
                                          .build_seed = config->build_seed,
                                          .is_branch = config->is_branch,
                                          .cache = config->cache};
    return true;
}

bool job_load(struct job *job, const struct model_config *config) {
    if (!job_find_model(job, config))
        return false;
    job->model = model_build(&job->request, &job->problem);
    if (!job->model)
        job_fail(job, STATUS_BAD_INPUT, "%s", job->problem.count ? "" : "the model was refused");
    if (!job_agree(job))
        return false;
    if (job->model->root->holds_parallel)
        job->max_chain = MIN(job->max_chain, MOST_ROUNDS);
    job_notify(job, &job->model->notices);
    if (job->world.rank == 0)
        protect_model_inputs(job);
    return true;
}
