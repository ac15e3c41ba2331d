/* Reads needs and attributes from text, and finds the values that the needs name. */
#include "parts.h"
#include "sampled/plan.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_SLOTS = 100000000 };

static bool skip_word(const char **text, const char *word) {
    const size_t length = strlen(word);
    if (strncmp(*text, word, length) != 0 || (*text)[length] != ' ')
        return false;
    *text += length + strspn(*text + length, " ");
    return true;
}

static bool read_subscript(const char *text, struct need *need) {
    if (strcmp(text, "*]") == 0) {
        need->pick = PICK_ALL;
        return true;
    }
    need->pick = *text == 'i' ? PICK_BESIDE : PICK_FIXED;
    text += need->pick == PICK_BESIDE;
    if (need->pick == PICK_BESIDE ? !strchr("+-]", *text) : !isdigit((unsigned char)*text))
        return false;
    char *rest = NULL;
    need->offset = strtoll(text, &rest, 10);
    return strcmp(rest, "]") == 0 && need->offset > -INT32_MAX && need->offset < INT32_MAX &&
           (!need->is_category || (need->pick == PICK_BESIDE && need->offset == 0));
}

static struct need read_need(wd_builder *builder, const char *text, const char *what) {
    struct need need = {text};
    need.previous = skip_word(&text, "previous");
    need.is_category = skip_word(&text, "all");
    need.previous = need.previous || skip_word(&text, "previous");
    const size_t length = strcspn(text, "[");
    need.name = wd_format(builder, "%.*s", (int)length, text);
    if (text[length] == '[' && !read_subscript(text + length + 1, &need))
        wd_refuse(builder, "%s: \"%s\" has a wrong index: write %s", what, need.text,
                  need.is_category ? "[*] or [i] for a category" : "[3], [*], [i] or [i-1]");
    return need;
}

static void read_attributes(wd_builder *builder, struct plan *plan) {
    const char *what = part_parameter(builder, &plan->component, "attributes");
    const struct text_list list = text_list_read(builder, plan->given.attributes, what);
    plan->attributes = wd_alloc(builder, list.count, sizeof *plan->attributes);
    for (; plan->attribute_count < list.count; plan->attribute_count++) {
        char *name = list.items[plan->attribute_count];
        const char *equals = strchr(name, '=');
        if (!equals || equals == name)
            wd_refuse(builder, "%s: \"%s\" is not name=number", what, name);
        const double value = wd_parse_quantity(builder, equals + 1, NULL, what);
        size_t length = (size_t)(equals - name);
        while (name[length - 1] == ' ')
            length--;
        name[length] = '\0';
        for (size_t i = 0; i < plan->attribute_count; i++)
            if (strcmp(plan->attributes[i].name, name) == 0)
                wd_refuse(builder, "%s: \"%s\" is given twice", what, name);
        plan->attributes[plan->attribute_count] = (struct attribute){name, value};
    }
}

void plan_read(wd_builder *builder, struct plan *plan) {
    const char *what = part_parameter(builder, &plan->component, "needs");
    const struct text_list needs = text_list_read(builder, plan->given.needs, what);
    plan->needs = wd_alloc(builder, needs.count, sizeof *plan->needs);
    for (; plan->need_count < needs.count; plan->need_count++)
        plan->needs[plan->need_count] = read_need(builder, needs.items[plan->need_count], what);
    read_attributes(builder, plan);
}

/* Values by name, and then by category. Equal keys keep the components' order. */
struct entry {
    bool is_category;
    const char *key;
    size_t position;
    struct plan *plan;
};

struct directory {
    struct entry *entries;
    size_t count;
};

static int compare_keys(const struct entry *a, const struct entry *b) {
    return a->is_category != b->is_category ? a->is_category - b->is_category : strcmp(a->key, b->key);
}

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left;
    const struct entry *b = right;
    const int by_key = compare_keys(a, b);
    return by_key ? by_key : (a->position > b->position) - (a->position < b->position);
}

static struct directory list_values(wd_builder *builder, struct plan **plans, size_t count) {
    struct directory directory = {wd_scratch(builder, NULL, 2 * count, sizeof(struct entry))};
    for (size_t i = 0; i < count; i++) {
        directory.entries[directory.count++] = (struct entry){false, plans[i]->given.name, i, plans[i]};
        if (plans[i]->given.category)
            directory.entries[directory.count++] = (struct entry){true, plans[i]->given.category, i, plans[i]};
    }
    qsort(directory.entries, directory.count, sizeof(struct entry), compare_entries);
    for (const struct entry *entry = directory.entries + 1; entry < directory.entries + count; entry++)
        if (compare_keys(entry - 1, entry) == 0)
            wd_refuse(builder, "%s: the value \"%s\" is already provided by \"%s\"", entry->plan->component.origin,
                      entry->key, entry[-1].plan->component.name);
    return directory;
}

static struct directory find_sources(struct directory directory, const struct need *need) {
    const struct entry wanted = {need->is_category, need->name};
    size_t first = 0;
    for (size_t end = directory.count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (compare_keys(&directory.entries[middle], &wanted) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    struct directory found = {directory.entries + first};
    while (first + found.count < directory.count && compare_keys(&found.entries[found.count], &wanted) == 0)
        found.count++;
    return found;
}

static struct link make_link(wd_builder *builder, const struct plan *plan, const struct need *need,
                             struct plan *source) {
    const wd_component *from = &source->component;
    const wd_component *to = &plan->component;
    const bool both_arrays = from->is_array && to->is_array;
    struct link link = {source, need->pick, need->offset, plan->slots, 1};
    if (need->pick == PICK_DEFAULT || (need->is_category && !from->is_array))
        link.pick = both_arrays ? PICK_BESIDE : PICK_ALL;
    const char *problem = NULL;
    if (link.pick == PICK_BESIDE && (!both_arrays || from->count != to->count))
        problem = "pairs elements, which needs two arrays of one size; write [*] or a number";
    if (link.pick == PICK_FIXED && (!from->is_array || link.offset >= from->count))
        problem = "names an element that does not exist";
    link.slots = link.pick == PICK_ALL ? (uint32_t)from->count : 1;
    if (link.slots > MOST_SLOTS - plan->slots)
        problem = "brings its inputs above 100 million, which is the limit";
    if (problem)
        wd_refuse(builder, "%s: the need \"%s\", for the value \"%s\", %s", to->origin, need->text, source->given.name,
                  problem);
    link.is_own = source == plan && (!to->is_array || (link.pick == PICK_BESIDE && link.offset == 0));
    return link;
}

static void resolve_need(wd_builder *builder, struct directory directory, struct plan *plan, struct need *need) {
    const struct directory sources = find_sources(directory, need);
    /* An empty category is fine: a room may have no heat source. A typing error must still show. */
    if (sources.count == 0 && need->is_category)
        wd_notice(builder, "%s: the category \"%s\" has no values", plan->component.origin, need->name);
    else if (sources.count == 0)
        wd_refuse(builder, "%s: it needs the value \"%s\", which no component provides", plan->component.origin,
                  need->name);
    need->links = wd_alloc(builder, sources.count, sizeof *need->links);
    need->first_slot = plan->slots;
    for (; need->link_count < sources.count; need->link_count++) {
        need->links[need->link_count] = make_link(builder, plan, need, sources.entries[need->link_count].plan);
        plan->slots += need->links[need->link_count].slots;
    }
    need->slots = plan->slots - need->first_slot;
}

void plans_resolve(wd_builder *builder, struct plan **plans, size_t count) {
    const struct directory directory = list_values(builder, plans, count);
    for (size_t i = 0; i < count; i++)
        for (uint32_t need = 0; need < plans[i]->need_count; need++)
            resolve_need(builder, directory, plans[i], &plans[i]->needs[need]);
}
