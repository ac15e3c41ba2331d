/* Couples each keeper to the atomics that have ports of its name. */
#include "shared/protocol.h"

static bool has_port(const char *const *ports, const char *name) {
    while (ports && *ports && strcmp(*ports, name) != 0)
        ports++;
    return ports && *ports;
}

/* `first` is the keeper's number for the member, or for its first element. */
static void couple_member(wd_builder *builder, wd_coupled *parent, const wd_component *keeper,
                          const wd_component *member, long long first) {
    const wd_time delay = ((const wd_keeper *)keeper->parameters)->delay;
    const char *field = keeper->name;
    const char *name = member->name;
    if (member->is_array) {
        wd_couple_delayed(parent, wd_format(builder, "%s[i].%s", name, field),
                          wd_format(builder, "%s.in[i+%lld]", field, first), delay);
        wd_couple_delayed(parent, wd_format(builder, "%s.out[j]", field),
                          wd_format(builder, "%s[j-%lld].%s", name, first, field), delay);
    } else {
        const char *port = wd_format(builder, "%s.%s", name, field);
        wd_couple_delayed(parent, port, wd_format(builder, "%s.in[%lld]", field, first), delay);
        wd_couple_delayed(parent, wd_format(builder, "%s.out[%lld]", field, first), port, delay);
    }
}

void keepers_connect(wd_builder *builder, wd_coupled *parent, const wd_component *children, size_t count) {
    for (const wd_component *keeper = children; keeper < children + count; keeper++) {
        long long members = 0;
        for (const wd_component *child = children; keeper->type == &wd_keeper_type && child < children + count;
             child++) {
            if (child->type && has_port(child->type->inputs, keeper->name) &&
                has_port(child->type->outputs, keeper->name)) {
                couple_member(builder, parent, keeper, child, members);
                members += child->count;
            }
        }
    }
}
