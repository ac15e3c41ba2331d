#include "runtime/place_set.h"

/* A coupled model whose children are still to be matched against the rest of the pattern. */
struct candidate {
    const wd_coupled *coupled;
    uint32_t first_place;
    const char *rest;
};

struct search {
    uint64_t *chosen;
    const char *end; /* of the pattern */
    VECTOR(struct candidate) open;
    bytes name;
    bool found;
};

/* Only * is special, since names hold brackets. */
static bool matches(const char *pattern, const char *end, const char *name) {
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            retry = name;
        } else if (pattern < end && *pattern == *name) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++retry;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

static void search_component(struct search *search, struct candidate parent, const struct component *component) {
    const char *slash = memchr(parent.rest, '/', (size_t)(search->end - parent.rest));
    const char *end = slash ? slash : search->end;
    const bool is_last = search->end - end <= 1;
    const bool matches_all = matches(parent.rest, end, component->name);
    const uint32_t atomics = component_element_atomics(component);
    if (atomics == 0 || (!is_last && !component->coupled) || (!matches_all && !component->is_array))
        return;
    for (uint32_t element = 0; element < component->elements; element++) {
        search->name.count = 0;
        if (!matches_all)
            bytes_printf(&search->name, "%s[%u]", component->name, element);
        if (!matches_all && !matches(parent.rest, end, bytes_text(&search->name)))
            continue;
        const uint32_t first = parent.first_place + component->first_place + element * atomics;
        if (!is_last)
            VECTOR_PUSH(search->open) = (struct candidate){component->coupled, first, end + 1};
        for (uint32_t place = first; is_last && place < first + atomics; place++)
            search->chosen[place / 64] |= UINT64_C(1) << place % 64;
        search->found |= is_last;
    }
}

bool place_set_choose(uint64_t *set, const struct model *model, const char *pattern, size_t length) {
    struct search search = {.end = pattern + length};
    search.chosen = set;
    VECTOR_PUSH(search.open) = (struct candidate){model->root, 0, pattern + (length > 0 && *pattern == '/')};
    while (search.open.count > 0) {
        const struct candidate parent = search.open.items[--search.open.count];
        for (size_t i = 0; i < parent.coupled->components.count; i++)
            search_component(&search, parent, &parent.coupled->components.items[i]);
    }
    free(search.open.items);
    bytes_free(&search.name);
    return search.found;
}
