#include "sweep/columns.h"

#include "base/hash.h"

static struct table_key key_of(const char *text) {
    return table_name_key(0, text, strlen(text));
}

static struct column *find(const struct columns *columns, const char *subject) {
    const uint64_t position = table_get(&columns->positions, key_of(subject));
    return position ? &columns->list.items[position - 1] : NULL;
}

static bool is_among(const char *const *names, const char *name) {
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static bool is_fixed_in_runs(const char *name) {
    return is_among(WD_NAMES("seed", "digest", "end_time", "transitions", "files", "error"), name);
}

static bool is_taken(const struct design *design, const char *name) {
    if (is_fixed_in_runs(name))
        return true;
    for (size_t i = 0; i < design->columns.count; i++)
        if (strcmp(name, design->columns.items[i].name) == 0)
            return true;
    return false;
}

static void add_figures(struct columns *columns, const struct design *design, const struct slip *outcome,
                        const char *subject) {
    const bool are_results = strcmp(subject, FIGURE_SUBJECT) == 0;
    const bytes pairs = slip_pairs(outcome);
    FOR_EACH_PAIR(pair, &pairs) {
        const char *name = pair_name(pair, subject);
        if (!name)
            continue;
        struct column *column = find(columns, pair);
        const uint64_t value = hash_bytes(pair_value(pair), strlen(pair_value(pair)));
        if (!column) {
            column = &VECTOR_PUSH(columns->list);
            *column = (struct column){.is_minor = strchr(name, '.') != NULL, .first_value = value};
            bytes_printf(&column->heading, "%s%s", are_results && is_taken(design, name) ? RESULT_PREFIX : "", name);
            table_put(&columns->positions, key_of(pair), columns->list.count);
        }
        column->values += pair_value(pair)[0] != '\0';
        column->differs |= value != column->first_value;
    }
}

struct columns columns_find(const struct schedule *schedule) {
    struct columns columns = {0};
    bytes first_done = {0};
    for (size_t point = 0; point < schedule->point_count; point++) {
        for (uint32_t replication = 0; replication < schedule->points[point].ended; replication++) {
            const struct slip *outcome = schedule_outcome(schedule, point, replication);
            add_figures(&columns, schedule->design, outcome, FIGURE_SUBJECT);
            if (outcome->kind == SLIP_DONE && first_done.count == 0)
                bytes_append(&first_done, outcome, outcome->size);
        }
    }
    /* Every run that is done has the same totals. */
    const size_t results = columns.list.count;
    if (first_done.count > 0)
        add_figures(&columns, schedule->design, slip_at(&first_done, 0), TOTAL_SUBJECT);
    for (size_t i = results; i < columns.list.count; i++)
        columns.list.items[i].values = schedule->ended - schedule->failed;
    bytes_free(&first_done);
    return columns;
}

const struct column *columns_look_up(const struct columns *columns, const char *name) {
    const struct column *column = NULL;
    for (int choice = 0; choice < FIGURE_MEANINGS && !column; choice++) {
        const struct figure_name meaning = figure_meaning(name, choice);
        bytes subject = {0};
        bytes_printf(&subject, "%s%s", meaning.subject, meaning.name);
        column = find(columns, subject.items);
        bytes_free(&subject);
    }
    return column;
}

static bool is_statistic(const struct columns *columns, const char *name) {
    const char *suffix = strrchr(name, '_');
    if (!suffix || !is_among(WD_NAMES("_mean", "_ci95", "_runs"), suffix))
        return false;
    bytes result = {0};
    bytes_printf(&result, "%.*s", (int)(suffix - name), name);
    const bool exists = columns_look_up(columns, bytes_text(&result)) != NULL;
    bytes_free(&result);
    return exists;
}

const char *columns_prefix_of_varied(const struct columns *columns, const char *name) {
    const bool is_fixed = is_fixed_in_runs(name) || is_among(WD_NAMES("runs", "failed", "precise"), name);
    return is_fixed || is_statistic(columns, name) ? "parameters." : "";
}

void columns_begin_point(const struct columns *columns) {
    for (size_t i = 0; i < columns->list.count; i++) {
        columns->list.items[i].tally = (wd_tally){0};
        columns->list.items[i].sum = 0;
    }
}

void columns_take(const struct columns *columns, const struct slip *outcome) {
    for (size_t i = 0; i < columns->list.count; i++)
        columns->list.items[i].value = NULL;
    const bytes pairs = slip_pairs(outcome);
    FOR_EACH_PAIR(pair, &pairs) {
        struct column *column = find(columns, pair);
        if (!column || pair_value(pair)[0] == '\0')
            continue;
        column->value = pair_value(pair);
        const double value = strtod(column->value, NULL);
        wd_tally_add(&column->tally, value);
        column->sum += value;
    }
}

void columns_free(struct columns *columns) {
    for (size_t i = 0; i < columns->list.count; i++)
        bytes_free(&columns->list.items[i].heading);
    free(columns->list.items);
    table_free(&columns->positions);
}
