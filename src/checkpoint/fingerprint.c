/* Stored checkpoints hold these subjects and hashes, so neither may change. New subjects may be added. */
#include "checkpoint/fingerprint.h"

#include "base/hash.h"
#include "base/table.h"
#include "checkpoint/manifest.h"
#include "checkpoint/migration.h"
#include "model/couplings.h"
#include "model/lattice.h"

#include <inttypes.h>
#include <sys/stat.h>

/* The first two are followed by a type's name and by a number. */
#define VERSION_SUBJECT "the version of "
#define INPUT_SUBJECT "input file "
#define NAMED_FILES_SUBJECT "a file that the model file names"
#define LAYOUT_SUBJECT "the size of an atomic's state"

/* A fingerprint that is being taken. */
struct taking {
    const struct model *model;
    const char *model_path;
    uint64_t format;
    /* What it is to be compared with, or NULL. For a comparison it gets every subject that could have been stored, such
     * as the text of a parameter that names a file now, but may not have then. */
    const bytes *stored;
    bytes *pairs;
    struct table inputs; /* from a path to its position in the model's inputs, plus one */
    bytes value;
};

static void add_value(struct taking *taking, const char *subject, const char *name) {
    pairs_add(taking->pairs, subject, name, bytes_text(&taking->value));
    taking->value.count = 0;
}

static void add_hash(struct taking *taking, const char *subject, const char *name, uint64_t hash) {
    bytes_printf(&taking->value, "#%016" PRIx64, hash);
    add_value(taking, subject, name);
}

static struct table_key key_of(const char *text) {
    return table_name_key(0, text, strlen(text));
}

/* For a loader that reads a file without saying so, and for format 1, which knew no better. 0 if it names no file. */
static uint64_t hash_named_file(const char *text) {
    struct stat status;
    if (!text || stat(text, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    struct hash_stream *stream = hash_stream_new();
    hash_stream_add_file(stream, text, UINT64_MAX, NULL);
    const uint64_t hash = hash_stream_value(stream);
    free(stream);
    return hash;
}

/* NULL unless the build has read it. */
static const struct model_input *find_input(const struct taking *taking, const char *path) {
    const uint64_t number = table_get(&taking->inputs, key_of(path));
    return number ? &taking->model->inputs.items[number - 1] : NULL;
}

/* Of the contents, so that the file may move. 0 if the text names no input. */
static uint64_t hash_file(const struct taking *taking, const char *text) {
    if (!text || taking->format == 1)
        return hash_named_file(text);
    const struct model_input *input = find_input(taking, text);
    if (input)
        return input->hash;
    /* A model may name its own output in a parameter, as a Recorder does. */
    return model_find_output(taking->model, text) ? 0 : hash_named_file(text);
}

static void add_parameter(struct taking *taking, const wd_field *field) {
    const struct model *model = taking->model;
    const void *value = (const char *)model->parameters + field->offset;
    const char *text = field->kind == WD_TEXT ? *(const char *const *)value : NULL;
    const uint64_t contents = hash_file(taking, text);
    if (contents)
        add_hash(taking, PARAMETER_FILE_SUBJECT, field->name, contents);
    if (contents && !taking->stored)
        return;
    if (field->kind == WD_INTEGER)
        bytes_append_integer(&taking->value, *(const int64_t *)value);
    else if (field->kind == WD_REAL)
        bytes_append_real(&taking->value, *(const double *)value);
    else if (field->kind == WD_TIME && *(const wd_time *)value != WD_NEVER)
        ticks_print(&model->scale, *(const wd_time *)value, &taking->value);
    else if (field->kind == WD_CHOICE)
        bytes_append_text(&taking->value, field->choices[*(const int *)value]);
    else
        bytes_append_text(&taking->value, text ? text : NO_VALUE);
    add_value(taking, PARAMETER_SUBJECT, field->name);
}

static bool is_named_by_parameter(const struct taking *taking, const char *path) {
    for (size_t i = 0; !taking->model_path && i < taking->model->texts.count; i++)
        if (strcmp(taking->model->texts.items[i], path) == 0)
            return true;
    return false;
}

/* The other inputs go by the order of reading, which tells two files apart even if they exchange their contents. */
static void add_inputs(struct taking *taking) {
    const struct model *model = taking->model;
    char number[sizeof "18446744073709551615"];
    for (size_t i = 0; i < model->inputs.count; i++) {
        (void)snprintf(number, sizeof number, "%zu", i + 1);
        if (taking->stored || !is_named_by_parameter(taking, model->inputs.items[i].path))
            add_hash(taking, INPUT_SUBJECT, number, model->inputs.items[i].hash);
    }
}

/* Those that its loaders may have read by themselves, and in format 1 all the others too. */
static uint64_t hash_files_that_model_file_names(const struct taking *taking, bool with_outputs) {
    const struct model *model = taking->model;
    uint64_t hash = 0;
    for (size_t i = 0; taking->model_path && i < model->texts.count; i++) {
        const char *text = model->texts.items[i];
        const bool counts =
            find_input(taking, text) ? taking->format == 1 : with_outputs || !model_find_output(model, text);
        const uint64_t contents = counts ? hash_named_file(text) : 0;
        if (contents)
            hash = taking->format == 1 ? hash + contents : hash_mix(hash, contents);
    }
    return hash;
}

static bool has_hash(const bytes *fingerprint, const char *subject, uint64_t hash) {
    const char *value = pairs_find(fingerprint, subject, "");
    return value && value[0] == '#' && strtoull(value + 1, NULL, 16) == hash;
}

static void add_files_that_model_file_names(struct taking *taking) {
    uint64_t hash = hash_files_that_model_file_names(taking, false);
    /* Format 1 also hashed a file that had an output's name, if there was one when the run began. */
    if (taking->format == 1 && !has_hash(taking->stored, NAMED_FILES_SUBJECT, hash))
        hash = hash_files_that_model_file_names(taking, true);
    /* If no text names a file now, it does no harm that one may later. */
    if (hash != 0 || taking->stored)
        add_hash(taking, NAMED_FILES_SUBJECT, "", hash);
}

static uint64_t mix_ports(uint64_t hash, const struct interface *interface) {
    for (uint32_t i = 0; i < interface->inputs.count; i++)
        hash = hash_mix_text(hash, interface->inputs.items[i].name);
    for (uint32_t i = 0; i < interface->outputs.count; i++)
        hash = hash_mix_text(~hash, interface->outputs.items[i].name);
    return hash;
}

static uint64_t mix_endpoint(uint64_t hash, const struct endpoint *end) {
    hash = hash_mix(hash, (uint64_t)end->component << 32 | end->port);
    hash = hash_mix(hash, (uint64_t)end->element.rule << 32 | (uint32_t)end->element.value);
    return hash_mix(hash, (uint64_t)end->slot.rule << 32 | (uint32_t)end->slot.value);
}

static uint64_t hash_coupling(const wd_coupled *coupled, const struct coupling *coupling) {
    uint64_t hash = mix_endpoint(1, &coupling->from);
    if (!coupling->wiring)
        return hash_mix(mix_endpoint(hash, &coupling->to), (uint64_t)coupling->delay);
    if (coupling_lattice(coupling))
        return hash_mix(mix_endpoint(hash, coupling->wiring->targets), lattice_hash(coupling_lattice(coupling)));
    const uint32_t from = coupling->from.component;
    struct coupling wire;
    double traffic = 0;
    bytes problem = {0};
    for (uint32_t element = 0; element < (from == OWN ? 1 : coupled->components.items[from].elements); element++)
        for (uint32_t number = 0; wiring_wire(coupled, coupling, element, number, &wire, &traffic, &problem); number++)
            hash = hash_mix(mix_endpoint(hash + element, &wire.to), (uint64_t)wire.delay);
    bytes_free(&problem);
    return hash;
}

static uint64_t hash_structure(const struct model *model) {
    struct table known = {0};
    uint64_t hash = 0;
    for (size_t type = 0; type < model->hierarchy.count; type++) {
        const wd_coupled *coupled = model->hierarchy.items[type];
        hash = mix_ports(coupled->select != NULL, &coupled->interface);
        for (size_t i = 0; i < coupled->components.count; i++) {
            const struct component *component = &coupled->components.items[coupled->select_order[i]];
            hash = hash_mix(hash_mix_text(hash, component->name), component->elements);
            hash = component->coupled
                       ? hash_mix(hash, table_get(&known, (struct table_key){(uintptr_t)component->coupled}))
                       : mix_ports(hash_mix_text(hash, component->kind->type->name), component->kind->interface);
        }
        for (size_t i = 0; i < coupled->couplings.count; i++)
            hash += hash_coupling(coupled, &coupled->couplings.items[i]);
        table_put(&known, (struct table_key){(uintptr_t)coupled}, hash | 1);
    }
    table_free(&known);
    return hash;
}

/* As the checkpoint must have them, if it can be migrated. */
static uint64_t hash_layouts(const struct model *model, const wd_migration *const *migrations) {
    uint64_t hash = 0;
    for (size_t i = 0; i < model->kinds.count; i++) {
        const wd_atomic *type = model->kinds.items[i]->type;
        const wd_migration *migration = migrations ? migrations[i] : NULL;
        const uint64_t traits = (uint64_t)type->parallel << 1 | (migration ? migration->replies : type->replies);
        hash += hash_mix(hash_mix_text(traits, type->name), migration ? migration->state_size : type->state_size);
    }
    return hash;
}

static const char *name_of(const wd_atomic *type) {
    return type->name ? type->name : "";
}

static void add_versions(struct taking *taking) {
    struct table listed = {0};
    for (size_t i = 0; i < taking->model->kinds.count; i++) {
        const wd_atomic *type = taking->model->kinds.items[i]->type;
        if (type->version == 0 || table_get(&listed, key_of(name_of(type))))
            continue;
        table_put(&listed, key_of(name_of(type)), 1);
        bytes_append_integer(&taking->value, type->version);
        add_value(taking, VERSION_SUBJECT, name_of(type));
    }
    table_free(&listed);
}

static void take(struct taking *taking) {
    const struct model *model = taking->model;
    for (size_t i = 0; i < model->inputs.count; i++)
        table_put(&taking->inputs, key_of(model->inputs.items[i].path), i + 1);
    pairs_add(taking->pairs, MODEL_SUBJECT, "", taking->model_path ? MODEL_FILE_VALUE : model->definition->name);
    add_hash(taking, "the model file", "", hash_file(taking, taking->model_path));
    bytes_printf(&taking->value, "%" PRIu64, model->seed);
    add_value(taking, SEED_SUBJECT, "");
    if (model->build_seed != model->seed || taking->stored) {
        bytes_printf(&taking->value, "%" PRIu64, model->build_seed);
        add_value(taking, BUILD_SEED_SUBJECT, "");
    }
    ticks_print(&model->scale, 1, &taking->value);
    add_value(taking, "the tick", "");
    for (const wd_field *field = model->definition->parameters; field && field->name; field++)
        add_parameter(taking, field);
    add_inputs(taking);
    add_files_that_model_file_names(taking);
    add_hash(taking, "the model's structure", "", hash_structure(model));
    add_hash(taking, LAYOUT_SUBJECT, "", hash_layouts(model, NULL));
    add_versions(taking);
    table_free(&taking->inputs);
    bytes_free(&taking->value);
}

void fingerprint_take(const struct model *model, const char *model_path, bytes *fingerprint) {
    take(&(struct taking){model, model_path, CHECKPOINT_FORMAT, NULL, fingerprint});
}

static void explain_difference(const struct model *model, const char *pair, const char *is, bytes *problem) {
    const char *was = pair_value(pair);
    const char *parameter = pair_name(pair, PARAMETER_FILE_SUBJECT);
    const char *input = pair_name(pair, INPUT_SUBJECT);
    if (parameter && !is)
        bytes_printf(problem, "parameter %s named a file; give it with --set %s=FILE", parameter, parameter);
    else if (input && is)
        bytes_printf(problem, "the input %s is not what it was",
                     model->inputs.items[strtoul(input, NULL, 10) - 1].path);
    else if (!is || was[0] == '#')
        bytes_printf(problem, "%s is not what it was", pair);
    else
        bytes_printf(problem, "%s was %s, and is now %s", pair, was, is);
    if (!model->is_branch && (pair_name(pair, PARAMETER_SUBJECT) || strcmp(pair, SEED_SUBJECT) == 0)) {
        bytes_append_text(problem, "; ");
        model_print_changeable(model, problem);
    }
}

static bool may_differ(const struct model *model, const char *pair) {
    if (pair_name(pair, LAYOUT_SUBJECT) || pair_name(pair, VERSION_SUBJECT))
        return true;
    const char *parameter = pair_name(pair, PARAMETER_SUBJECT);
    if (!parameter)
        parameter = pair_name(pair, PARAMETER_FILE_SUBJECT);
    return model->is_branch && (parameter ? model_is_changeable(model, parameter) : strcmp(pair, SEED_SUBJECT) == 0);
}

bool fingerprint_matches(const bytes *stored, uint64_t format, const struct model *model, const char *model_path,
                         bytes *problem) {
    bytes current = {0};
    take(&(struct taking){model, model_path, format, stored, &current});
    struct table offsets = {0};
    FOR_EACH_PAIR(pair, &current) {
        table_put(&offsets, key_of(pair), (uint64_t)(pair_value(pair) - current.items));
    }
    bool matches = true;
    FOR_EACH_PAIR(pair, stored) {
        const uint64_t offset = table_get(&offsets, key_of(pair));
        const char *is = offset ? current.items + offset : NULL;
        if (may_differ(model, pair) || (is && strcmp(pair_value(pair), is) == 0))
            continue;
        explain_difference(model, pair, is, problem);
        matches = false;
        break;
    }
    table_free(&offsets);
    bytes_free(&current);
    return matches;
}

bool fingerprint_find_migrations(const bytes *stored, const struct model *model, const wd_migration **migrations,
                                 bytes *problem) {
    struct table versions = {0};
    FOR_EACH_PAIR(pair, stored) {
        const char *name = pair_name(pair, VERSION_SUBJECT);
        const uint32_t version = name ? (uint32_t)strtoul(pair_value(pair), NULL, 10) : 0;
        if (version != 0)
            table_put(&versions, key_of(name), version);
    }
    bool found = true;
    for (size_t i = 0; i < model->kinds.count && found; i++) {
        const wd_atomic *type = model->kinds.items[i]->type;
        const uint32_t version = (uint32_t)table_get(&versions, key_of(name_of(type)));
        migrations[i] = version == type->version ? NULL : migration_from(type, version);
        found = version == type->version || migrations[i];
        if (!found)
            bytes_printf(problem, VERSION_SUBJECT "%s was %u, and is now %u, with no migration from it", name_of(type),
                         version, type->version);
    }
    table_free(&versions);
    if (found && !has_hash(stored, LAYOUT_SUBJECT, hash_layouts(model, migrations))) {
        bytes_append_text(problem, LAYOUT_SUBJECT " is not what it was, nor what a migration declares");
        return false;
    }
    return found;
}
