#include "run/resumption.h"

#include "checkpoint/checkpoint.h"
#include "checkpoint/fingerprint.h"
#include "checkpoint/folder.h"
#include "run/run.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

/* The subjects of a recipe. Stored checkpoints hold them, so they must not change. */
#define WORKING_FOLDER "working folder"
#define CHECKPOINT_FOLDER "--checkpoint"
#define UNTIL "--until"
#define MAX_CHAIN "--max-chain"
#define OUT "--out"
#define TRACE "--trace"
#define TRACE_ONLY "--trace-only"
#define TRACE_KINDS "--trace-kinds"
#define TRACE_FROM "--trace-from"
#define TRACE_UNTIL "--trace-until"
#define TRACE_FORMAT "--trace-format"
#define SAMPLE "--sample"
#define SAMPLE_FROM "--sample-from"
#define SAMPLE_EACH "--sample-each"
#define PIPE "pipe " /* followed by a parameter's name */

static void add_if_given(bytes *recipe, const char *subject, const char *value) {
    if (value)
        pairs_add(recipe, subject, "", value);
}

static void add_pipes(const struct model *model, bytes *recipe) {
    for (size_t i = 0; i < model->parameter_texts.count; i++) {
        const struct parameter_text *parameter = &model->parameter_texts.items[i];
        for (size_t input = 0; parameter->text && !parameter->type[0] && input < model->inputs.count; input++)
            if (strcmp(model->inputs.items[input].path, parameter->text) == 0 && !is_lasting_file(parameter->text))
                pairs_add(recipe, PIPE, parameter->name, "");
    }
}

void recipe_write(const struct job *job, const struct run_config *config, bytes *recipe) {
    char *working_folder = getcwd(NULL, 0);
    add_if_given(recipe, WORKING_FOLDER, working_folder);
    free(working_folder);
    add_if_given(recipe, CHECKPOINT_FOLDER, config->checkpoint.folder);
    bytes max_chain = {0};
    bytes_printf(&max_chain, "%" PRIu64, job->max_chain);
    add_if_given(recipe, MAX_CHAIN, max_chain.items);
    bytes_free(&max_chain);
    add_if_given(recipe, OUT, config->out);
    add_if_given(recipe, SAMPLE, config->sample.interval);
    add_if_given(recipe, SAMPLE_FROM, config->sample.from);
    add_if_given(recipe, SAMPLE_EACH, config->sample.each);
    add_if_given(recipe, TRACE, config->trace.file);
    add_if_given(recipe, TRACE_ONLY, config->trace.paths);
    add_if_given(recipe, TRACE_KINDS, config->trace.kinds);
    add_if_given(recipe, TRACE_FROM, config->trace.from);
    add_if_given(recipe, TRACE_UNTIL, config->trace.until);
    if (config->trace.format != TRACE_AS_NAMED)
        add_if_given(recipe, TRACE_FORMAT, config->trace.format == TRACE_VCD ? "vcd" : "csv");
    add_pipes(job->model, recipe);
}

void recipe_add_until(const struct model *model, bytes *recipe) {
    bytes until = {0};
    if (model->until == WD_NEVER)
        bytes_append_text(&until, "never");
    else
        ticks_print(&model->scale, model->until, &until);
    add_if_given(recipe, UNTIL, bytes_text(&until));
    bytes_free(&until);
}

/* The first rank's search for the run's files. */
struct search {
    const struct manifest *manifest;
    struct job *job;
    const char *origin; /* the folder that relative paths start from; NULL for the working folder */
    bytes *paths;
};

/* Relative paths mean what they meant to the run, unless its whole working folder has been moved or copied here. */
static const char *find_origin(const bytes *recipe, const char *resumed_folder) {
    const char *origin = pairs_find(recipe, WORKING_FOLDER, "");
    const char *folder = pairs_find(recipe, CHECKPOINT_FOLDER, "");
    if (!origin || !folder || access(origin, F_OK) != 0 || is_same_file(origin, "."))
        return NULL;
    bytes original = {0};
    bytes_printf(&original, "%s/%s", origin, folder);
    const bool has_moved =
        folder[0] != '/' && is_same_file(folder, resumed_folder) && !is_same_file(original.items, resumed_folder);
    bytes_free(&original);
    return has_moved ? NULL : origin;
}

static const char *locate(const struct search *search, const char *given, bytes *path) {
    path->count = 0;
    if (search->origin && given[0] != '/')
        bytes_printf(path, "%s/", search->origin);
    bytes_append_text(path, given);
    return bytes_text(path);
}

static bool is_set(const struct model_config *model, const char *name) {
    for (size_t i = 0; i < model->settings.count; i++)
        if (strcmp(model->settings.items[i].name, name) == 0)
            return true;
    return false;
}

static const char *option_of(const struct model_config *model) {
    return model->is_branch ? "--branch" : "--resume";
}

static void find_inputs(const struct search *search, const struct model_config *model) {
    const struct manifest *manifest = search->manifest;
    bytes path = {0};
    for (size_t i = 0; i < manifest->parameters.count && search->job->problem.count == 0; i++) {
        const struct parameter_text *parameter = &manifest->parameters.items[i];
        if (parameter->type[0] || !parameter->text || is_set(model, parameter->name))
            continue;
        if (pairs_find(&manifest->recipe, PIPE, parameter->name))
            job_fail(search->job, STATUS_BAD_INPUT,
                     "%s: the run read parameter %s from a pipe; give the same bytes again with --set %s=FILE",
                     option_of(model), parameter->name, parameter->name);
        else if (pairs_find(&manifest->fingerprint, PARAMETER_FILE_SUBJECT, parameter->name))
            pairs_add(search->paths, PARAMETER_SUBJECT, parameter->name, locate(search, parameter->text, &path));
    }
    bytes_free(&path);
}

static bool is_trace_mark(const struct file_mark *mark) {
    return mark->name[0] == '\0' || mark->name[0] == '/';
}

/* Sets `path` to the value of --trace or --out that the marked file was written under. */
static void locate_output(const struct search *search, const struct file_mark *mark, bytes *path) {
    const char *given = pairs_find(&search->manifest->recipe, is_trace_mark(mark) ? TRACE : OUT, "");
    /* Format 1 has only the marks, whose paths are absolute. */
    locate(search, given ? given : mark->path, path);
    char *slash = strrchr(path->items, '/');
    if (!given && !is_trace_mark(mark) && slash)
        slash[slash == path->items] = '\0';
}

/* Under its own name or as NAME.partial, where the run wrote it or at `option`. */
static bool is_output_left(const struct file_mark *mark, const char *option) {
    bytes path = {0};
    bool is_left = false;
    for (int variant = 0; variant < 4 && !is_left; variant++) {
        path.count = 0;
        if (variant < 2)
            bytes_append_text(&path, mark->path);
        else if (is_trace_mark(mark))
            bytes_append_text(&path, option);
        else
            bytes_printf(&path, "%s/%s", option, mark->name);
        bytes_append_text(&path, variant % 2 ? ".partial" : "");
        is_left = access(bytes_text(&path), F_OK) == 0;
    }
    bytes_free(&path);
    return is_left;
}

/* An output that is gone cannot be continued. That harms nothing, unless a new checkpoint is to forget it. */
static void find_output(const struct search *search, const struct run_config *config, bool is_trace) {
    const char *option = is_trace ? TRACE : OUT;
    const file_marks *marks = &search->manifest->files;
    const struct file_mark *missing = NULL;
    bytes path = {0};
    for (size_t i = 0; i < marks->count && !missing; i++) {
        if (is_trace_mark(&marks->items[i]) != is_trace)
            continue;
        locate_output(search, &marks->items[i], &path);
        if (!is_output_left(&marks->items[i], path.items))
            missing = &marks->items[i];
    }
    if (missing && config->checkpoint.folder && search->job->problem.count == 0) {
        job_fail(search->job, STATUS_BAD_INPUT,
                 "--resume: the run's %s is gone; give its new place with %s, or go on without it with --drop-outputs",
                 missing->path, option);
    } else if (missing) {
        path.count = 0;
        bytes_printf(&path, "the run's %s is gone, so it goes on without %s", missing->path, option);
        job_notify(search->job, &path);
    } else if (path.items) {
        pairs_add(search->paths, option, "", path.items);
    }
    bytes_free(&path);
}

static void find_files(struct resumption *resumption, struct job *job, const struct model_config *model,
                       const struct run_config *config) {
    const struct manifest *manifest = &resumption->manifest;
    const struct search search = {manifest, job, find_origin(&manifest->recipe, config->checkpoint.resume),
                                  &resumption->paths};
    find_inputs(&search, model);
    if (model->is_branch)
        return;
    if (!config->out && !config->checkpoint.drops_outputs)
        find_output(&search, config, false);
    if (!config->trace.file && !config->checkpoint.drops_outputs)
        find_output(&search, config, true);
}

static const wd_model *find_built_in(const struct job *job, const char *name) {
    for (const wd_model *const *model = job->models; name && *model; model++)
        if (strcmp((*model)->name, name) == 0)
            return *model;
    return NULL;
}

/* Format 1 has the values in its fingerprint, but for the paths of files. There, a value that was never set looks like
 * one that was, and might be out of range. */
static void read_format_1_parameters(struct manifest *manifest, const wd_model *definition) {
    for (const wd_field *field = definition ? definition->parameters : NULL; field && field->name; field++) {
        const char *text = pairs_find(&manifest->fingerprint, PARAMETER_SUBJECT, field->name);
        const bool is_number = field->kind == WD_INTEGER || field->kind == WD_REAL;
        const bool may_be_unset = field->kind == WD_TIME || is_number || (field->kind == WD_TEXT && !field->preset);
        if (!text && !pairs_find(&manifest->fingerprint, PARAMETER_FILE_SUBJECT, field->name))
            continue;
        if (!text)
            text = field->preset;
        else if (may_be_unset && strcmp(text, is_number ? "0" : NO_VALUE) == 0)
            text = NULL;
        VECTOR_PUSH(manifest->parameters) = (struct parameter_text){"", field->name, text};
    }
}

static void fill_in(const char **option, const bytes *pairs, const char *subject) {
    if (!*option)
        *option = pairs_find(pairs, subject, "");
}

static void complete_model(struct resumption *resumption, struct model_config *model) {
    struct manifest *manifest = &resumption->manifest;
    for (size_t i = 0; i < manifest->parameters.count; i++) {
        struct parameter_text *parameter = &manifest->parameters.items[i];
        const char *path = pairs_find(&resumption->paths, PARAMETER_SUBJECT, parameter->name);
        if (path && !parameter->type[0])
            parameter->text = path;
    }
    model->resumed = &manifest->parameters;
    fill_in(&model->until, &manifest->recipe, UNTIL);
    const char *seed = pairs_find(&manifest->fingerprint, SEED_SUBJECT, "");
    if (seed && !model->has_seed) {
        model->seed = strtoull(seed, NULL, 10);
        model->has_seed = true;
    }
    const char *build_seed = pairs_find(&manifest->fingerprint, BUILD_SEED_SUBJECT, "");
    if (build_seed || seed) {
        resumption->build_seed = strtoull(build_seed ? build_seed : seed, NULL, 10);
        model->build_seed = &resumption->build_seed;
    }
    const char *max_chain = pairs_find(&manifest->recipe, MAX_CHAIN, "");
    if (max_chain && model->max_chain == 0)
        model->max_chain = strtoull(max_chain, NULL, 10);
}

static void complete_outputs(const struct resumption *resumption, struct run_config *config) {
    const bytes *recipe = &resumption->manifest.recipe;
    fill_in(&config->out, &resumption->paths, OUT);
    fill_in(&config->trace.file, &resumption->paths, TRACE);
    if (config->out) {
        fill_in(&config->sample.interval, recipe, SAMPLE);
        fill_in(&config->sample.from, recipe, SAMPLE_FROM);
        fill_in(&config->sample.each, recipe, SAMPLE_EACH);
    }
    if (!config->trace.file)
        return;
    fill_in(&config->trace.kinds, recipe, TRACE_KINDS);
    fill_in(&config->trace.paths, recipe, TRACE_ONLY);
    fill_in(&config->trace.from, recipe, TRACE_FROM);
    fill_in(&config->trace.until, recipe, TRACE_UNTIL);
    const char *format = pairs_find(recipe, TRACE_FORMAT, "");
    if (format && config->trace.format == TRACE_AS_NAMED)
        config->trace.format = strcmp(format, "vcd") == 0 ? TRACE_VCD : TRACE_CSV;
}

static bool read_manifest(struct resumption *resumption, struct job *job, const char *option, const char *folder) {
    bytes path = {0};
    if (job->world.rank == 0 && access(checkpoint_path(folder, &path), R_OK) != 0)
        job_fail(job, STATUS_BAD_INPUT, "%s: there is no checkpoint to read in %s: %s", option, folder,
                 strerror(errno));
    bytes_free(&path);
    if (!job_agree(job))
        return false;
    if (!checkpoint_read_manifest(&job->world, folder, &resumption->manifest, &job->problem))
        job->status = STATUS_BAD_INPUT;
    return job->problem.count == 0;
}

bool resumption_complete(struct resumption *resumption, struct job *job, struct model_config *model,
                         struct run_config *config) {
    if (!config->checkpoint.resume)
        return true;
    if (model->is_branch && job->world.rank == 0 && config->checkpoint.folder &&
        is_same_file(config->checkpoint.folder, config->checkpoint.resume))
        job_fail(job, STATUS_BAD_INPUT,
                 "--checkpoint: a branch would replace the checkpoint that it starts from in %s; choose another folder",
                 config->checkpoint.folder);
    if (!read_manifest(resumption, job, option_of(model), config->checkpoint.resume))
        return false;
    if (model->is_branch && !model->cache)
        model->cache = &resumption->inputs;
    struct manifest *manifest = &resumption->manifest;
    const wd_model *definition = find_built_in(job, pairs_find(&manifest->fingerprint, MODEL_SUBJECT, ""));
    /* Another model gets nothing from it, and is refused once its fingerprint is known. */
    if (model->name && find_built_in(job, model->name) != definition)
        return true;
    if (job->world.rank == 0)
        find_files(resumption, job, model, config);
    if (!job_agree(job))
        return false;
    world_broadcast(&job->world, 0, &resumption->paths);
    if (manifest->format == 1)
        read_format_1_parameters(manifest, definition);
    complete_model(resumption, model);
    if (!model->is_branch)
        complete_outputs(resumption, config);
    return true;
}

/* The other settings may tell where a file has moved to, and are refused if they change anything. */
static struct model_config trunk_of(const struct model *branch, const struct model_config *config) {
    struct model_config trunk = {.name = config->name, .until = "never", .cache = config->cache};
    for (size_t i = 0; i < config->settings.count; i++) {
        const struct setting setting = config->settings.items[i];
        if (!model_is_changeable(branch, setting.name))
            model_config_set(&trunk, setting.name, strlen(setting.name), setting.value);
    }
    return trunk;
}

bool resumption_check_trunk(struct job *job, const struct model_config *model, const struct run_config *config) {
    if (!model->is_branch)
        return true;
    struct model_config trunk_model = trunk_of(job->model, model);
    struct run_config trunk_config = {.checkpoint = {.resume = config->checkpoint.resume, .drops_outputs = true},
                                      .memory = config->memory,
                                      .placement = {PLACE_BLOCK}, /* the quickest to find */
                                      .drops_log = true};
    bytes notices = {0};
    struct job trunk = job_within(job, job->world, &notices);
    struct resumption resumption = {0};
    if (resumption_complete(&resumption, &trunk, &trunk_model, &trunk_config) && job_load(&trunk, &trunk_model))
        run_free(run_open(&trunk, &trunk_config));
    if (trunk.problem.count > 0)
        job_fail(job, trunk.status, "%s", bytes_text(&trunk.problem));
    resumption_free(&resumption);
    job_free(&trunk);
    model_config_free(&trunk_model);
    bytes_free(&notices);
    return job->problem.count == 0;
}

void resumption_free(struct resumption *resumption) {
    input_cache_free(&resumption->inputs);
    manifest_free(&resumption->manifest);
    bytes_free(&resumption->paths);
}
