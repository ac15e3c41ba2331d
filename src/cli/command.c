#include "cli/command.h"

#include "base/clock.h"
#include "output/staged_file.h"

#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <sys/stat.h>

enum { DEFAULT_MAX_CHAIN = 1000000, KEY_SET = 256, KEY_HELP, KEY_FIRST_LISTED };

struct parse {
    struct invocation *invocation;
    VECTOR(struct command_option) options;
    const char *model;
};

struct invocation invocation_new(struct world world, const char *program, const wd_model *const *models, int argc,
                                 char **argv) {
    static const wd_model *const no_models[] = {NULL};
    return (struct invocation){.world = world,
                               .program = program,
                               .models = models ? models : no_models,
                               .argc = argc,
                               .argv = argv,
                               .started = clock_seconds()};
}

void invocation_free(struct invocation *invocation) {
    model_free(invocation->model);
    for (size_t i = 0; i < invocation->settings.count; i++)
        free((char *)invocation->settings.items[i].name);
    free(invocation->settings.items);
    bytes_free(&invocation->problem);
    bytes_free(&invocation->printout);
    world_leave(&invocation->world);
}

bool invocation_fail(struct invocation *invocation, enum status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&invocation->problem, format, arguments);
    va_end(arguments);
    invocation->status = status;
    return false;
}

bool invocation_agree(struct invocation *invocation) {
    if (!world_any_failed(&invocation->world, invocation->problem.count > 0, &invocation->problem))
        return true;
    int64_t status = MAX(invocation->status, STATUS_FAILED);
    world_max(&invocation->world, &status, 1);
    invocation->status = (enum status)status;
    return false;
}

void invocation_notify(const struct invocation *invocation, bytes *lines) {
    for (const char *line = bytes_text(lines); invocation->world.rank == 0 && *line;) {
        const size_t length = strcspn(line, "\n");
        (void)fprintf(stderr, "%s: %.*s\n", invocation->program, (int)length, line);
        line += length + (line[length] != '\0');
    }
    lines->count = 0;
}

bool invocation_read_count(struct invocation *invocation, const char *option, const char *text, uint64_t least,
                           uint64_t *value) {
    if (!text)
        return true;
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    int64_t written_otherwise = 0;
    const bool is_plain = isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
    const char *problem = is_plain ? NULL : integer_parse(text, &written_otherwise);
    if (problem)
        return invocation_fail(invocation, STATUS_BAD_INPUT, "%s: \"%s\" %s", option, text, problem);
    *value = is_plain ? *value : (uint64_t)written_otherwise;
    return (written_otherwise >= 0 && *value >= least) ||
           invocation_fail(invocation, STATUS_BAD_INPUT, "%s: %s is below the least value, %llu", option, text,
                           (unsigned long long)least);
}

bool invocation_read_size(struct invocation *invocation, const char *option, const char *text, size_t *value) {
    static const char prefixes[] = "KMGT";
    if (!text)
        return true;
    char *rest = NULL;
    double size = strtod(text, &rest);
    rest += strspn(rest, " ");
    const char *prefix = *rest ? strchr(prefixes, toupper((unsigned char)*rest)) : NULL;
    if (prefix) {
        size = ldexp(size, 10 * (int)(prefix - prefixes + 1));
        rest += 1 + (rest[1] == 'i');
    }
    if (!(size >= 1 && size < 0x1p62) || (*rest != '\0' && strcasecmp(rest, "B") != 0))
        return invocation_fail(invocation, STATUS_BAD_INPUT, "%s: \"%s\" is not a size such as 256M or 4G", option,
                               text);
    *value = (size_t)size;
    return true;
}

bool invocation_spares_model(struct invocation *invocation, const char *option, const char *path) {
    if (!path || !invocation->model_path || !is_same_file(invocation->model_path, path))
        return true;
    return invocation_fail(invocation, STATUS_BAD_INPUT, "%s: %s is the model's own file", option, path);
}

static error_t add_setting(struct invocation *invocation, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) {
        invocation_fail(invocation, STATUS_BAD_INPUT, "--set: \"%s\" is not NAME=VALUE", text);
        return EINVAL;
    }
    char *name = allocate_zeroed((size_t)(equals - text) + 1, 1);
    VECTOR_PUSH(invocation->settings) = (struct setting){memcpy(name, text, (size_t)(equals - text)), equals + 1};
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t take_argument(int key, char *argument, struct argp_state *state) {
    struct parse *parse = state->input;
    if (key == KEY_SET)
        return add_setting(parse->invocation, argument);
    if (key == KEY_HELP) {
        argp_state_help(state, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG);
        return ECANCELED;
    }
    if (key == ARGP_KEY_ARG && parse->model) {
        invocation_fail(parse->invocation, STATUS_BAD_INPUT, "\"%s\" follows the model \"%s\"%s", argument,
                        parse->model, strchr(argument, '=') ? "; each parameter needs its own --set" : "");
        return EINVAL;
    }
    if (key == ARGP_KEY_ARG)
        parse->model = argument;
    else if (key >= KEY_FIRST_LISTED && (size_t)(key - KEY_FIRST_LISTED) < parse->options.count)
        *parse->options.items[key - KEY_FIRST_LISTED].value = argument ? argument : "";
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static bool parse_arguments(struct parse *parse) {
    struct invocation *invocation = parse->invocation;
    struct argp_option *listed = allocate_zeroed(parse->options.count + 3, sizeof *listed);
    listed[0] = (struct argp_option){"set", KEY_SET, "NAME=VALUE", 0, "a parameter of the model; see describe"};
    listed[1] = (struct argp_option){"help", KEY_HELP, NULL, 0, "show this help", -1};
    for (size_t i = 0; i < parse->options.count; i++) {
        const struct command_option *option = &parse->options.items[i];
        listed[i + 2] =
            (struct argp_option){option->name, KEY_FIRST_LISTED + (int)i, option->argument, 0, option->help, 1};
    }
    /* argp starts its messages with the first argument. */
    bytes name = {0};
    bytes_printf(&name, "%s %s", invocation->program, invocation->command->name);
    char *const command_name = invocation->argv[0];
    invocation->argv[0] = name.items;
    const struct argp argp = {listed, take_argument, "MODEL", invocation->command->help};
    const unsigned flags = ARGP_NO_EXIT | ARGP_NO_HELP | (invocation->world.rank == 0 ? 0 : ARGP_NO_ERRS);
    const error_t error = argp_parse(&argp, invocation->argc, invocation->argv, flags, NULL, parse);
    invocation->argv[0] = command_name;
    bytes_free(&name);
    free(listed);
    invocation->status = error && error != ECANCELED ? STATUS_BAD_INPUT : STATUS_DONE;
    return !error;
}

static const wd_model *find_model(struct invocation *invocation, const char *name) {
    const wd_model *const *models = invocation->models;
    if (!name && models[0] && !models[1])
        return models[0];
    for (size_t i = 0; name && models[i]; i++)
        if (strcmp(models[i]->name, name) == 0)
            return models[i];
    struct stat status;
    int64_t is_file = name && (strpbrk(name, "./") || (invocation->world.rank == 0 && stat(name, &status) == 0));
    world_max(&invocation->world, &is_file, 1);
    if (is_file) {
        invocation->model_path = name;
        invocation->file = (struct model_file){name, models};
        invocation->file_definition = model_file_definition(&invocation->file);
        return &invocation->file_definition;
    }
    if (name)
        invocation_fail(invocation, STATUS_BAD_INPUT, "there is no model or file named \"%s\"; the models are", name);
    else
        invocation_fail(invocation, STATUS_BAD_INPUT, "%s needs a model file, or one of", invocation->command->name);
    for (size_t i = 0; models[i]; i++)
        bytes_printf(&invocation->problem, "%s %s", i > 0 ? "," : "", models[i]->name);
    return NULL;
}

static void share_from_first(void *world, bytes *data) {
    world_broadcast(world, 0, data);
}

bool invocation_load(struct invocation *invocation, const struct command_option *options) {
    const char *seed = NULL;
    const char *max_chain = NULL;
    struct model_request *request = &invocation->request;
    const struct command_option common[] = {
        {"until", "TIME", "end just before this time, or never", &request->until},
        {"seed", "N", "of all random streams; default 1", &seed},
        {"max-chain", "N", "the longest zero-time chain allowed; default 1000000", &max_chain}};
    struct parse parse = {invocation};
    for (size_t i = 0; i < LENGTH(common); i++)
        VECTOR_PUSH(parse.options) = common[i];
    for (; options->name; options++)
        VECTOR_PUSH(parse.options) = *options;
    const bool parsed = parse_arguments(&parse);
    free(parse.options.items);

    request->seed = 1;
    invocation->max_chain = DEFAULT_MAX_CHAIN;
    if (!parsed || !invocation_read_count(invocation, "--seed", seed, 0, &request->seed) ||
        !invocation_read_count(invocation, "--max-chain", max_chain, 1, &invocation->max_chain))
        return false;
    request->definition = find_model(invocation, parse.model);
    if (!request->definition)
        return false;
    request->settings = invocation->settings.items;
    request->setting_count = invocation->settings.count;
    request->argument = invocation->model_path ? &invocation->file : NULL;
    request->loads = invocation->world.rank == 0;
    request->share = share_from_first;
    request->share_argument = &invocation->world;
    invocation->model = model_build(request, &invocation->problem);
    if (!invocation->model)
        invocation_fail(invocation, STATUS_BAD_INPUT, "%s", invocation->problem.count ? "" : "the model was refused");
    if (!invocation_agree(invocation))
        return false;
    invocation_notify(invocation, &invocation->model->notices);
    return true;
}
