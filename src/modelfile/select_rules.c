#include "modelfile/select_rules.h"

#include "base/hash.h"

struct rule {
    uint128 among; /* the sum of its children's hashes: the same in any order, and too wide for two sets to share */
    uint32_t pick;
    const struct node *source;
};

struct rules {
    size_t count;
    struct rule items[]; /* sorted */
};

static uint128 child_hash(uint32_t child) {
    return (uint128)hash_mix(1, child) << 64 | hash_mix(UINT64_MAX, child);
}

static int compare_sets(const void *a, const void *b) {
    return COMPARE(((const struct rule *)a)->among, ((const struct rule *)b)->among);
}

static uint32_t select_by_rules(const void *data, const uint32_t *imminent, size_t count) {
    const struct rules *rules = data;
    struct rule wanted = {0};
    for (size_t i = 0; i < count; i++)
        wanted.among += child_hash(imminent[i]);
    const struct rule *rule = bsearch(&wanted, rules->items, rules->count, sizeof wanted, compare_sets);
    return rule ? rule->pick : imminent[0];
}

/* The number of the child that a rule names: a component, or an array's element such as "desk[2]". */
static uint32_t read_child(const struct document *document, const struct node *node, const struct node *components,
                           const wd_coupled *coupled) {
    const char *name = node_string(document, node);
    const char *bracket = strrchr(name, '[');
    const bool is_whole_name = builder_find_name(document->builder, components, name, strlen(name)) != NOT_FOUND;
    const bool is_element =
        !is_whole_name && bracket &&
        builder_find_name(document->builder, components, name, (size_t)(bracket - name)) != NOT_FOUND;
    const char *own_name = is_element ? builder_copy_text(document->builder, name, (size_t)(bracket - name)) : name;
    const struct component *component =
        &coupled->components.items[node_position(document, components, own_name, node, "component")];
    if (!is_element && component->is_array && component->elements != 1)
        document_refuse(document, node, "\"%s\" is an array; name one element, as in \"%s[0]\"", name, name);
    if (!is_element)
        return component->first_child;
    const unsigned long element = strtoul(bracket + 1, NULL, 10);
    /* Only one spelling is taken, so that no child can be listed twice. */
    if (!component->is_array || element >= component->elements ||
        strcmp(bracket, wd_format(document->builder, "[%lu]", element)) != 0)
        document_refuse(document, node, "\"%s\" is not an element of \"%s\"", name, own_name);
    return component->first_child + (uint32_t)element;
}

static struct rule read_rule(const struct document *document, const struct node *source, const struct node *components,
                             const wd_coupled *coupled) {
    node_allow_keys(document, source, WD_NAMES("among", "pick"));
    const struct node *among = node_expect(document, node_require(document, source, "among"), NODE_LIST);
    const struct node *pick = node_require(document, source, "pick");
    struct rule rule = {0, read_child(document, pick, components, coupled), source};
    bool picks_one = false;
    node_index(document, among);
    FOR_EACH_MEMBER(name, among) {
        const uint32_t child = read_child(document, name, components, coupled);
        rule.among += child_hash(child);
        picks_one |= child == rule.pick;
    }
    if (!picks_one)
        document_refuse(document, pick, "\"%s\" is not in this rule's \"among\"", node_string(document, pick));
    return rule;
}

void select_rules_read(const struct document *document, const struct node *list, const struct node *components,
                       wd_coupled *coupled) {
    if (list->count == 0)
        return;
    node_index(document, components);
    struct rules *rules = wd_alloc(document->builder, 1, sizeof *rules + list->count * sizeof *rules->items);
    FOR_EACH_MEMBER(source, list) {
        rules->items[rules->count++] = read_rule(document, source, components, coupled);
    }
    sort_items(rules->items, rules->count, sizeof *rules->items, compare_sets);
    for (const struct rule *rule = rules->items + 1; rule < rules->items + rules->count; rule++)
        if (compare_sets(rule - 1, rule) == 0)
            document_refuse(document, MAX(rule[-1].source, rule->source),
                            "a duplicate: an earlier rule is among the same components");
    wd_select_function(coupled, select_by_rules, rules);
}
