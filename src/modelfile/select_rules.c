#include "modelfile/select_rules.h"

struct rule {
    const uint32_t *among; /* in Select order, as a Select function is given them */
    size_t count;
    uint32_t pick;
    const struct node *source;
};

struct rules {
    size_t count;
    struct rule items[]; /* sorted */
};

static int compare_sets(const void *left, const void *right) {
    const struct rule *a = left;
    const struct rule *b = right;
    return a->count != b->count ? COMPARE(a->count, b->count) : memcmp(a->among, b->among, a->count * sizeof *a->among);
}

static uint32_t select_by_rules(const void *data, const uint32_t *imminent, size_t count) {
    const struct rules *rules = data;
    const struct rule wanted = {imminent, count};
    const struct rule *rule = bsearch(&wanted, rules->items, rules->count, sizeof wanted, compare_sets);
    return rule ? rule->pick : imminent[0];
}

static int compare_by_rank(const void *a, const void *b, void *ranks) {
    return COMPARE(((const uint32_t *)ranks)[*(const uint32_t *)a], ((const uint32_t *)ranks)[*(const uint32_t *)b]);
}

static struct rule read_rule(const struct document *document, const struct node *source, const struct node *components,
                             uint32_t *ranks) {
    node_allow_keys(document, source, WD_NAMES("among", "pick"));
    const struct node *among = node_expect(document, node_require(document, source, "among"), NODE_LIST);
    const struct node *pick = node_require(document, source, "pick");
    uint32_t *children = wd_alloc(document->builder, among->count, sizeof *children);
    struct rule rule = {children, 0,
                        node_position(document, components, node_string(document, pick), pick, "component"), source};
    bool picks_one = false;
    node_index(document, among);
    FOR_EACH_MEMBER(name, among) {
        children[rule.count] = node_position(document, components, node_string(document, name), name, "component");
        picks_one |= children[rule.count++] == rule.pick;
    }
    if (!picks_one)
        document_refuse(document, pick, "\"%s\" is not in this rule's \"among\"", node_string(document, pick));
    qsort_r(children, rule.count, sizeof *children, compare_by_rank, ranks);
    return rule;
}

void select_rules_read(const struct document *document, const struct node *list, const struct node *components,
                       wd_coupled *coupled) {
    if (list->count == 0)
        return;
    node_index(document, components);
    uint32_t *ranks = wd_alloc(document->builder, components->count, sizeof *ranks);
    for (uint32_t rank = 0; rank < components->count; rank++)
        ranks[coupled->select_order ? coupled->select_order[rank] : rank] = rank;
    struct rules *rules = wd_alloc(document->builder, 1, sizeof *rules + list->count * sizeof *rules->items);
    FOR_EACH_MEMBER(source, list) {
        rules->items[rules->count++] = read_rule(document, source, components, ranks);
    }
    sort_items(rules->items, rules->count, sizeof *rules->items, compare_sets);
    for (const struct rule *rule = rules->items + 1; rule < rules->items + rules->count; rule++)
        if (compare_sets(rule - 1, rule) == 0)
            document_refuse(document, MAX(rule[-1].source, rule->source),
                            "a duplicate: an earlier rule is among the same components");
    wd_select_function(coupled, select_by_rules, rules);
}
