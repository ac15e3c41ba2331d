#include "partition/partition_file.h"

#include "base/table.h"
#include "model/cursor.h"
#include "partition/keyword_file.h"

#include <ctype.h>
#include <inttypes.h>

enum { PARTITION_VERSION = 1, MOST_OVERRIDES = 64, FREE_ASSIGNMENTS = 1 << 24 };
#define UNASSIGNED UINT32_MAX

static void print_name(const char *name, bytes *text) {
    for (; *name; name++) {
        if ((unsigned char)*name <= ' ' || strchr("#%[]\x7f", *name))
            bytes_printf(text, "%%%02X", (unsigned char)*name);
        else
            bytes_append_char(text, *name);
    }
}

/* Prints the path of the most atomics that start at `place` and lie among the next `available`. Returns how many. */
static uint32_t print_largest_path(const struct model *model, uint32_t place, uint32_t available, bytes *text) {
    for (const wd_coupled *coupled = model->root;; bytes_append_char(text, '/')) {
        const struct child child = coupled_child_at(coupled, place);
        const struct component *component = child.component;
        const uint32_t size = component_element_atomics(component);
        place -= child.first_place;
        const uint32_t elements = place > 0 ? 0 : MIN(available / size, component->elements - child.element);
        print_name(component->name, text);
        if (component->is_array) {
            bytes_append_char(text, '[');
            bytes_append_integer(text, child.element);
            if (elements > 1)
                bytes_printf(text, "-%" PRIu32, child.element + elements - 1);
            bytes_append_char(text, ']');
        }
        if (elements > 0)
            return elements * size;
        coupled = component->coupled;
    }
}

void partition_file_print(const struct model *model, const uint32_t *owners, uint32_t ranks, bytes *text) {
    bytes_printf(text, "warpdevs partition %d\nranks %" PRIu32 "\n", PARTITION_VERSION, ranks);
    bytes_append_text(text, "# RANK PATH. A later line overrides an earlier one.\n");
    for (uint32_t place = 0, end = 0; place < model->root->atomics;) {
        while (end < model->root->atomics && owners[end] == owners[place])
            end++;
        bytes_append_integer(text, owners[place]);
        bytes_append_char(text, ' ');
        place += print_largest_path(model, place, end - place, text);
        bytes_append_char(text, '\n');
    }
}

/* A refusal leaves the reader at once, so this holds all that must be freed. */
struct reading {
    wd_reader *input;
    const struct model *model;
    uint32_t ranks;
    struct cursor cursor;
    struct table components; /* by coupled model and name */
    bytes name;
    uint32_t *owners;
    uint64_t assignments;
};

/* Some elements of one component. */
struct selection {
    const struct component *component;
    uint32_t first_place, elements;
};

static void index_components(struct reading *reading) {
    for (size_t i = 0; i < reading->model->hierarchy.count; i++) {
        const wd_coupled *coupled = reading->model->hierarchy.items[i];
        for (size_t j = 0; j < coupled->components.count; j++) {
            const char *name = coupled->components.items[j].name;
            table_put(&reading->components, table_name_key((uintptr_t)coupled, name, strlen(name)), j + 1);
        }
    }
}

/* These move `at` past what they read. */
static const struct component *read_name(struct reading *reading, const wd_coupled *coupled, const char **at) {
    bytes *name = &reading->name;
    name->count = 0;
    for (const char *end = *at + strcspn(*at, "[/"); *at < end; ++*at) {
        const char *next = *at;
        const bool is_escape = next[0] == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2]);
        bytes_append_char(name, (char)(is_escape ? strtol((char[]){next[1], next[2], '\0'}, NULL, 16) : *next));
        *at += is_escape ? 2 : 0;
    }
    const uint64_t found =
        table_get(&reading->components, table_name_key((uintptr_t)coupled, bytes_text(name), name->count));
    if (!found)
        wd_reader_refuse(reading->input, "%.80s has no component \"%.80s\"", coupled->name, name->items);
    return &coupled->components.items[found - 1];
}

static bool read_index(const char **at, uint64_t *index) {
    char *end = NULL;
    if (!isdigit((unsigned char)*++*at))
        return false;
    *index = strtoull(*at, &end, 10);
    *at = end;
    return true;
}

static void read_elements(struct reading *reading, const char **at, struct selection *selection) {
    const struct component *component = selection->component;
    selection->first_place += component->first_place;
    selection->elements = component->elements;
    if (**at != '[')
        return;
    if (!component->is_array)
        wd_reader_refuse(reading->input, "%.80s is not an array", component->name);
    uint64_t first = 0;
    bool is_sound = read_index(at, &first);
    uint64_t last = first;
    is_sound = is_sound && (**at != '-' || read_index(at, &last)) && *(*at)++ == ']' && first <= last;
    if (!is_sound || (**at != '/' && **at != '\0'))
        wd_reader_refuse(reading->input, "write the index of %.80s as in [7] or [7-12]", component->name);
    if (last >= component->elements)
        wd_reader_refuse(reading->input, "there is no %.80s[%" PRIu64 "]: the array has %" PRIu32 " elements",
                         component->name, last, component->elements);
    selection->first_place += (uint32_t)first * component_element_atomics(component);
    selection->elements = (uint32_t)(last - first + 1);
}

static struct selection read_path(struct reading *reading, const char *at) {
    struct selection selection = {0};
    for (const wd_coupled *coupled = reading->model->root;; at++) {
        selection.component = read_name(reading, coupled, &at);
        read_elements(reading, &at, &selection);
        if (*at == '\0')
            return selection;
        coupled = selection.component->coupled;
        if (!coupled)
            wd_reader_refuse(reading->input, "%.80s is an atomic, so it has no components", selection.component->name);
        if (selection.elements != 1)
            wd_reader_refuse(reading->input, "%.80s needs a single index before a slash", selection.component->name);
    }
}

static void read_assignment(struct reading *reading, const struct words *words) {
    const wd_reader *input = reading->input;
    keyword_file_expect(input, words, 2, "RANK PATH");
    const int64_t rank = wd_reader_integer(input, words->items[0], "rank", 0, (int64_t)reading->ranks - 1);
    const struct selection selection = read_path(reading, words->items[1]);
    const uint32_t count = selection.elements * component_element_atomics(selection.component);
    reading->assignments += count;
    if (reading->assignments > (uint64_t)MOST_OVERRIDES * reading->model->root->atomics + FREE_ASSIGNMENTS)
        wd_reader_refuse(input, "the lines so far assign each atomic more than %d times", MOST_OVERRIDES);
    for (uint32_t i = 0; i < count; i++)
        reading->owners[selection.first_place + i] = (uint32_t)rank;
}

static void check_owners(struct reading *reading) {
    const uint32_t *owners = reading->owners;
    for (uint32_t place = 0; place < reading->model->root->atomics; place++) {
        const struct select_group group = cursor_seek(&reading->cursor, place)->group;
        if (owners[place] != UNASSIGNED && (!group.coupled || owners[place] == owners[group.first_place]))
            continue;
        reading->name.count = 0;
        print_largest_path(reading->model, place, 1, &reading->name);
        const char *path = bytes_text(&reading->name);
        if (owners[place] == UNASSIGNED)
            wd_reader_refuse(reading->input, "no line gives %s a rank", path);
        wd_reader_refuse(reading->input,
                         "%s is on rank %" PRIu32 ", but the %s that holds it starts on rank %" PRIu32
                         ": a coupled model with a Select function stays on one rank",
                         path, owners[place], group.coupled->name, owners[group.first_place]);
    }
}

static void read_file(wd_reader *input, void *argument) {
    struct reading *reading = argument;
    reading->input = input;
    keyword_file_begin(input, "partition", PARTITION_VERSION);
    const uint64_t stated = keyword_file_setting(input, "ranks");
    if (stated != reading->ranks)
        wd_reader_refuse(input, "the partition is for %" PRIu64 " ranks, not %" PRIu32, stated, reading->ranks);
    index_components(reading);
    for (struct words words; keyword_file_next(input, &words);)
        read_assignment(reading, &words);
    check_owners(reading);
}

uint32_t *partition_file_read(const struct model *model, uint32_t ranks, const char *path, bytes *problem) {
    const size_t size = model->root->atomics * sizeof(uint32_t);
    struct reading reading = {
        .model = model, .ranks = ranks, .cursor = cursor_new(model), .owners = memset(allocate(size), 0xff, size)};
    if (!input_read_alone(path, read_file, &reading, problem)) {
        free(reading.owners);
        reading.owners = NULL;
    }
    cursor_free(&reading.cursor);
    table_free(&reading.components);
    bytes_free(&reading.name);
    return reading.owners;
}
