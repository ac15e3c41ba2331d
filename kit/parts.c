#include "parts.h"

#include <warpdevs/input.h>

struct text_list text_list_read(wd_builder *builder, const char *text, const char *what) {
    if (!text || text[strspn(text, " \t")] == '\0')
        return (struct text_list){0};
    size_t most = 1;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        most++;
    const wd_reader source = {builder, what};
    struct text_list list = {wd_alloc(builder, most, sizeof *list.items)};
    list.count = wd_reader_split(&source, (char *)wd_format(builder, "%s", text), ',', list.items, most);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i][0] == '\0')
            wd_reader_refuse(&source, "item %zu of \"%s\" is empty", i + 1, text);
    return list;
}

void part_prefix_observables(wd_builder *builder, wd_component *component, const char *prefix) {
    if (!prefix || !prefix[0])
        return;
    const wd_observable *plain = component->type->observables;
    size_t count = 0;
    while (plain && plain[count].name)
        count++;
    wd_observable *prefixed = wd_alloc(builder, count + 1, sizeof *prefixed);
    for (size_t i = 0; i < count; i++) {
        prefixed[i] = plain[i];
        prefixed[i].name = wd_format(builder, "%s%s", prefix, plain[i].name);
    }
    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    *type = *component->type;
    type->observables = prefixed;
    component->type = type;
}
