#include "options/arguments.h"

#include "options/values.h"

#include <argp.h>
#include <errno.h>

enum { KEY_SET = 256, KEY_HELP, KEY_FIRST_LISTED };

struct parse {
    struct job *job;
    VECTOR(struct command_option) options;
    struct model_config *model;
};

static error_t add_setting(struct parse *parse, const char *text) {
    const char *equals = strchr(text, '=');
    if (!equals || equals == text) {
        job_fail(parse->job, STATUS_BAD_INPUT, "--set: \"%s\" is not NAME=VALUE", text);
        return EINVAL;
    }
    model_config_set(parse->model, text, (size_t)(equals - text), equals + 1);
    return 0;
}

static void take_option(const struct command_option *option, const char *argument) {
    if (option->values)
        VECTOR_PUSH(*option->values) = argument;
    else
        *option->value = argument ? argument : "";
}

// NOLINTNEXTLINE(readability-non-const-parameter): argp's signature
static error_t take_argument(int key, char *argument, struct argp_state *state) {
    struct parse *parse = state->input;
    if (key == KEY_SET)
        return add_setting(parse, argument);
    if (key == KEY_HELP) {
        argp_state_help(state, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG);
        return ECANCELED;
    }
    if (key == ARGP_KEY_ARG && parse->model->name) {
        job_fail(parse->job, STATUS_BAD_INPUT, "\"%s\" follows the model \"%s\"%s", argument, parse->model->name,
                 strchr(argument, '=') ? "; each parameter needs its own --set" : "");
        return EINVAL;
    }
    if (key == ARGP_KEY_ARG)
        parse->model->name = argument;
    else if (key >= KEY_FIRST_LISTED && (size_t)(key - KEY_FIRST_LISTED) < parse->options.count)
        take_option(&parse->options.items[key - KEY_FIRST_LISTED], argument);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static struct argp_option *list_options(const struct parse *parse) {
    struct argp_option *listed = allocate_zeroed(parse->options.count + 3, sizeof *listed);
    listed[0] = (struct argp_option){"set", KEY_SET, "NAME=VALUE", 0, "a parameter of the model; see describe"};
    listed[1] = (struct argp_option){"help", KEY_HELP, NULL, 0, "show this help", -1};
    for (size_t i = 0; i < parse->options.count; i++) {
        const struct command_option *option = &parse->options.items[i];
        listed[i + 2] =
            (struct argp_option){option->name, KEY_FIRST_LISTED + (int)i, option->argument, 0, option->help, 1};
    }
    return listed;
}

static bool parse_words(struct parse *parse, struct arguments arguments) {
    struct job *job = parse->job;
    /* argp starts its messages with the first word, and changes the order of the others. */
    bytes name = {0};
    VECTOR(char *) words = {0};
    bytes_printf(&name, "%s %s", job->program, arguments.command);
    VECTOR_PUSH(words) = name.items;
    for (const char *const *word = arguments.words; word && *word; word++)
        VECTOR_PUSH(words) = (char *)*word;
    VECTOR_PUSH(words) = NULL;

    struct argp_option *listed = list_options(parse);
    const struct argp argp = {listed, take_argument, "MODEL", arguments.help};
    const unsigned flags = ARGP_NO_EXIT | ARGP_NO_HELP | (job->world.rank == 0 ? 0 : ARGP_NO_ERRS);
    const error_t error = argp_parse(&argp, (int)words.count - 1, words.items, flags, NULL, parse);
    free(listed);
    free(words.items);
    bytes_free(&name);
    if (error && error != ECANCELED)
        job->status = STATUS_BAD_INPUT;
    return !error;
}

bool arguments_read(struct job *job, struct arguments arguments, const struct command_option *options,
                    struct model_config *model) {
    const char *seed = NULL;
    const char *max_chain = NULL;
    const struct command_option common[] = {
        {"until", "TIME", "end just before this time, or never", &model->until},
        {"seed", "N", "of all random streams; default 1", &seed},
        {"max-chain", "N", "the longest zero-time chain allowed; default 1000000", &max_chain}};
    job->command = arguments.command;
    struct parse parse = {.job = job, .model = model};
    for (size_t i = 0; i < LENGTH(common); i++)
        VECTOR_PUSH(parse.options) = common[i];
    for (; options->name; options++)
        VECTOR_PUSH(parse.options) = *options;
    const bool parsed = parse_words(&parse, arguments);
    free(parse.options.items);
    model->has_seed = seed != NULL;
    return parsed && read_count(job, "--seed", seed, 0, &model->seed) &&
           read_count(job, "--max-chain", max_chain, 1, &model->max_chain);
}
