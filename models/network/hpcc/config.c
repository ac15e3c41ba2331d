#include "network/hpcc/config.h"

#include "network/hpcc/config_keys.h"
#include "network/loading.h"
#include "network/topology/topology.h"
#include "network/traffic/traffic.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_MAP_PAIRS = 32, MOST_WORDS = 2 + 2 * MOST_MAP_PAIRS };

/* The words after a key. */
struct entry {
    const char *words[MOST_WORDS];
    size_t count;
    size_t line; /* 0 if the file has none */
};

/* What the loader returns. Three texts follow it for each default: the parameter, its value and their origin. */
struct verdict {
    wd_time until;
    size_t default_count;
    bool wants_multi_rate;
    bool lacks_topology, lacks_flows; /* it names a file that is not there */
};

struct config {
    wd_reader *input;
    struct entry *entries; /* by key */
    struct verdict verdict;
    char *block; /* room for the verdict, and the texts */
    size_t block_size;
};

/* -1 if there is none. */
static int find_key(const char *name) {
    for (int key = 0; config_keys[key].name; key++)
        if (strcasecmp(config_keys[key].name, name) == 0)
            return key;
    return -1;
}

static bool is_map(enum form form) {
    return form == FORM_SIZE_MAP || form == FORM_CHANCE_MAP;
}

static size_t words_needed(const wd_reader *input, const struct config_key *key, const struct entry *entry) {
    if (is_map(key->form) && entry->count > 0)
        return 1 + 2 * (size_t)wd_reader_integer(input, entry->words[0], key->name, 1, MOST_MAP_PAIRS);
    return strcmp(key->name, "LINK_DOWN") == 0 ? 3 : 1;
}

/* As in HPCC's simulator, a later line replaces an earlier one. Its own manual puts comments in braces. */
static void read_line(const struct config *config, char *line) {
    const wd_reader *input = config->input;
    char *comment = strchr(line + 1, '{');
    while (comment && !isblank((unsigned char)comment[-1]))
        comment = strchr(comment + 1, '{');
    if (comment)
        *comment = '\0';
    char *words[MOST_WORDS];
    const size_t count = wd_reader_split(input, line, ' ', words, MOST_WORDS);
    const int key = find_key(words[0]);
    if (key < 0)
        wd_reader_refuse(input, "%.40s is not among the settings that are modelled", words[0]);
    struct entry *entry = &config->entries[key];
    if (entry->line > 0 && is_map(config_keys[key].form))
        wd_reader_refuse(input, "%s is also on line %zu", words[0], entry->line);
    *entry = (struct entry){.count = count - 1, .line = input->line};
    for (size_t i = 1; i < count && i < MOST_WORDS; i++)
        entry->words[i - 1] = words[i];
    const size_t needed = words_needed(input, &config_keys[key], entry);
    if (entry->count > needed && is_map(config_keys[key].form))
        wd_notice(input->builder, "%s:%zu: the rest of %s is ignored, as it declares %zu pairs", input->path,
                  input->line, words[0], needed / 2);
    else if (entry->count != needed)
        wd_reader_refuse(input, "%s has %zu values, and takes %zu", words[0], entry->count, needed);
    entry->count = needed;
}

/* Refusals then point at its line. */
static const struct entry *visit(const struct config *config, const char *name) {
    const int key = find_key(name);
    assert(key >= 0);
    config->input->line = config->entries[key].line;
    return &config->entries[key];
}

static bool is_on(const struct config *config, const char *name) {
    return wd_reader_integer(config->input, visit(config, name)->words[0], name, 0, 1);
}

static void append(struct config *config, const char *text) {
    const size_t size = strlen(text) + 1;
    config->block = wd_scratch(config->input->builder, config->block, config->block_size + size, 1);
    memcpy(config->block + config->block_size, text, size);
    config->block_size += size;
}

/* `cause` is the key that was visited last. */
static void give(struct config *config, const char *parameter, const char *text, const char *cause) {
    const wd_reader *input = config->input;
    append(config, parameter);
    append(config, text);
    if (input->line > 0)
        append(config, wd_format(input->builder, "%s:%zu: %s", input->path, input->line, cause));
    else
        append(config, wd_format(input->builder, "%s: %s", input->path, cause));
    config->verdict.default_count++;
}

/* HPCC's simulator opens paths from the working folder. That is mostly the configuration's own or one above it, so a
 * file that is not here is looked for there. */
static const char *locate(const wd_reader *input, const char *path) {
    if (path[0] == '/' || access(path, F_OK) == 0)
        return path;
    enum { FOLDERS_ABOVE = 2 };
    const char *slash = strrchr(input->path, '/');
    const char *folder = wd_format(input->builder, "%.*s", slash ? (int)(slash + 1 - input->path) : 0, input->path);
    for (int level = 0; level <= FOLDERS_ABOVE; level++) {
        const char *candidate = wd_format(input->builder, "%s%s", folder, path);
        if (access(candidate, F_OK) == 0)
            return candidate;
        folder = wd_format(input->builder, "%s../", folder);
    }
    return path;
}

/* The parameters would take a file named "incast" or "dumbbell" for something to generate. */
static const char *as_file(const wd_reader *input, const char *path) {
    return names_pattern(path) || names_generated_topology(path) ? wd_format(input->builder, "./%s", path) : path;
}

static bool is_discarded(const char *path) {
    return strcmp(path, "/dev/null") == 0;
}

static const char *map_text(const wd_reader *input, const struct config_key *key, const struct entry *entry) {
    const char *text = "";
    for (size_t i = 1; i < entry->count; i += 2) {
        const double rate = read_rate(input, entry->words[i], key->name);
        wd_reader_quantity(input, entry->words[i + 1], NULL, key->name);
        text = wd_format(input->builder, "%s%s%.15gGbps:%s%s", text, i > 1 ? "," : "", rate / 1e9, entry->words[i + 1],
                         key->form == FORM_SIZE_MAP ? "kB" : "");
    }
    return text;
}

/* NULL if it sets no parameter. */
static const char *text_of(const wd_reader *input, const struct config_key *key, const struct entry *entry) {
    const char *word = entry->words[0];
    switch (key->form) {
    case FORM_NUMBER:
        return word;
    case FORM_MICROSECONDS:
        wd_reader_quantity(input, word, NULL, key->name);
        return wd_format(input->builder, "%sus", word);
    case FORM_MEBIBYTES:
        return wd_format(input->builder, "%.0f", 0x1p20 * wd_reader_quantity(input, word, NULL, key->name));
    case FORM_RATE:
        return wd_format(input->builder, "%.15g", read_rate(input, word, key->name));
    case FORM_CHOICE:
        return key->choices[wd_reader_integer(input, word, key->name, 0, 1)];
    case FORM_SIZE_MAP:
    case FORM_CHANCE_MAP:
        return map_text(input, key, entry);
    case FORM_INPUT:
        return as_file(input, locate(input, word));
    case FORM_OUTPUT:
        return is_discarded(word) ? NULL : basename(word);
    case FORM_ONLY:
        if (wd_reader_quantity(input, word, NULL, key->name) != wd_reader_quantity(input, key->preset, NULL, key->name))
            wd_reader_refuse(input, "%s %.40s asks for %s, which is not modelled", key->name, word, key->feature);
        return NULL;
    default:
        return NULL;
    }
}

static void give_plain_keys(struct config *config) {
    for (const struct config_key *key = config_keys; key->name; key++) {
        const struct entry *entry = visit(config, key->name);
        const char *text = entry->count > 0 ? text_of(config->input, key, entry) : NULL;
        for (size_t i = 0; text && key->parameters[i]; i++)
            give(config, key->parameters[i], text, key->name);
    }
}

/* A mode that we lack is given as a choice that `cc` lacks, so that it is refused unless --set replaces it. */
static void give_control(struct config *config) {
    static const char *const controls[] = {
        [0] = "none", [1] = "dcqcn", [3] = "hpcc", [7] = "timely", [8] = "dctcp", [10] = "hpcc-pint"};
    const char *word = visit(config, "CC_MODE")->words[0];
    const size_t mode = (size_t)wd_reader_integer(config->input, word, "CC_MODE", 0, UINT32_MAX);
    const bool is_known = mode < sizeof controls / sizeof *controls && controls[mode];
    give(config, "cc", is_known ? controls[mode] : word, "CC_MODE");
    config->verdict.wants_multi_rate = is_on(config, "MULTI_RATE");
    const char *window = is_on(config, "VAR_WIN") ? "scaled" : "fixed";
    give(config, "window", is_on(config, "HAS_WIN") ? window : "none", "HAS_WIN");
}

/* The time counts from 2 s, where HPCC's flows begin. */
static void give_failure(struct config *config) {
    static const long long BEGINNING_MICROSECONDS = 2000000;
    const wd_reader *input = config->input;
    const struct entry *entry = visit(config, "LINK_DOWN");
    if (entry->count == 0)
        return;
    const long long time = wd_reader_integer(input, entry->words[0], "LINK_DOWN", 0, (int64_t)(LONGEST_TIME * 1e6));
    const long long a = wd_reader_integer(input, entry->words[1], "LINK_DOWN", 0, MOST_NODES);
    const long long b = wd_reader_integer(input, entry->words[2], "LINK_DOWN", 0, MOST_NODES);
    if (time > 0)
        give(config, "failures", wd_format(input->builder, "%lld:%lld@%lldus", a, b, BEGINNING_MICROSECONDS + time),
             "LINK_DOWN");
}

/* SimAI's file gives a time far beyond ours to mean no end. */
static wd_time stop_time(const struct config *config) {
    const char *word = visit(config, "SIMULATOR_STOP_TIME")->words[0];
    if (wd_reader_quantity(config->input, word, "s", "SIMULATOR_STOP_TIME") > LONGEST_TIME)
        return WD_NEVER;
    return wd_reader_time(config->input, word, "SIMULATOR_STOP_TIME");
}

static bool is_missing(const struct config *config, const char *name) {
    const struct entry *entry = visit(config, name);
    return entry->count > 0 && access(locate(config->input, entry->words[0]), F_OK) != 0;
}

/* These files change nothing in the run, so it goes on without them. */
static void notice_monitors(const struct config *config) {
    wd_builder *builder = config->input->builder;
    const char *names = NULL;
    for (const struct config_key *key = config_keys; key->name; key++) {
        const struct entry *entry = visit(config, key->name);
        if (key->form != FORM_MONITOR || entry->count == 0 || is_discarded(entry->words[0]))
            continue;
        if (strcmp(key->name, "TRACE_OUTPUT_FILE") != 0 || is_on(config, "ENABLE_TRACE"))
            names = names ? wd_format(builder, "%s, %s", names, key->name) : key->name;
    }
    if (names)
        wd_notice(builder,
                  "%s: no file is written for %s; --sample with watch_ports and watch_flows follows queues and rates",
                  config->input->path, names);
}

static void *load(wd_builder *builder, const void *path, size_t *size) {
    wd_reader input = wd_reader_open(builder, path);
    struct config config = {&input, wd_scratch(builder, NULL, MOST_CONFIG_KEYS, sizeof *config.entries),
                            .block_size = sizeof config.verdict};
    for (size_t key = 0; config_keys[key].name; key++)
        config.entries[key] = (struct entry){{config_keys[key].preset}, config_keys[key].preset != NULL};
    char *line = wd_reader_statement(&input);
    if (!line)
        wd_reader_refuse(&input, "it holds no settings");
    input.formats = "HPCC's configuration has a key and its value on each line";
    for (; line; line = wd_reader_statement(&input)) {
        read_line(&config, line);
        input.formats = NULL;
    }
    input.line = 0;
    give(&config, "transport", "roce", "its transport");
    if (!is_on(&config, "ENABLE_QCN")) {
        give(&config, "ecn_min", "never", "ENABLE_QCN");
        config.entries[find_key("KMAX_MAP")].count = 0;
    }
    give_plain_keys(&config);
    give_control(&config);
    give_failure(&config);
    config.verdict.until = stop_time(&config);
    config.verdict.lacks_topology = is_missing(&config, "TOPOLOGY_FILE");
    config.verdict.lacks_flows = is_missing(&config, "FLOW_FILE");
    notice_monitors(&config);
    memcpy(config.block, &config.verdict, sizeof config.verdict);
    return wd_loader_result(builder, config.block, config.block_size, size);
}

static const char *next_text(const char *text) {
    return text + strlen(text) + 1;
}

static bool runs_hpcc(const wd_builder *builder, const struct settings *settings) {
    const wd_field *field = wd_model_being_built(builder)->parameters;
    while (strcmp(field->name, "cc") != 0)
        field++;
    return strcmp(field->choices[settings->rdma.control.position], "hpcc") == 0;
}

static bool is_in_use_and_missing(const struct verdict *verdict, const struct settings *settings, const char *parameter,
                                  const char *path) {
    if (strcmp(parameter, "topology") == 0)
        return verdict->lacks_topology && strcmp(settings->topology, path) == 0;
    return strcmp(parameter, "flows") == 0 && verdict->lacks_flows && strcmp(settings->flows, path) == 0;
}

void hpcc_config_apply(wd_builder *builder, const struct settings *settings) {
    if (!settings->hpcc.config)
        return;
    const struct verdict *verdict = wd_load(builder, load, settings->hpcc.config, NULL);
    const char *parameter = (const char *)(verdict + 1);
    for (size_t i = 0; i < verdict->default_count; i++) {
        const char *text = next_text(parameter);
        const char *origin = next_text(text);
        wd_default(builder, parameter, text, origin);
        if (is_in_use_and_missing(verdict, settings, parameter, text))
            wd_refuse(builder, "%s: there is no file %s; --set %s=... gives another", origin, text, parameter);
        parameter = next_text(origin);
    }
    wd_default_until(builder, verdict->until);
    if (verdict->wants_multi_rate && runs_hpcc(builder, settings))
        wd_refuse(builder,
                  "%s: MULTI_RATE 1, which is also its default, asks for a rate for each hop, which is not modelled",
                  settings->hpcc.config);
}
