/* Couples each keeper to the atomics that have ports of its name, and to its guests in other federates.
 *
 * The messages of each field and guest cross the root at ports of their own. As HLA classes these have one subscriber
 * each, so no federate is sent what is meant for another. */
#include "parts.h"
#include "shared/protocol.h"

#include <stdlib.h>

enum { MOST_MEMBERS_OF_A_GUEST = 1 << 16 };

/* The two port arrays by which a field's members reach its keeper, and are answered. */
struct route {
    const char *requests, *answers;
    wd_time request_delay, answer_delay;
};

static bool has_port(const char *const *ports, const char *name) {
    while (ports && *ports && strcmp(*ports, name) != 0)
        ports++;
    return ports && *ports;
}

/* `first` is the route's number for the member, or for its first element. */
static void couple_member(wd_builder *builder, wd_coupled *parent, const char *field, const struct route *route,
                          const wd_component *member, long long first) {
    const char *name = member->name;
    if (member->is_array) {
        wd_couple_delayed(parent, wd_format(builder, "%s[i].%s", name, field),
                          wd_format(builder, "%s[i+%lld]", route->requests, first), route->request_delay);
        wd_couple_delayed(parent, wd_format(builder, "%s[j]", route->answers),
                          wd_format(builder, "%s[j-%lld].%s", name, first, field), route->answer_delay);
    } else {
        const char *port = wd_format(builder, "%s.%s", name, field);
        wd_couple_delayed(parent, port, wd_format(builder, "%s[%lld]", route->requests, first), route->request_delay);
        wd_couple_delayed(parent, wd_format(builder, "%s[%lld]", route->answers, first), port, route->answer_delay);
    }
}

/* Returns how many there are. */
static long long couple_members(wd_builder *builder, wd_coupled *parent, const char *field, const struct route *route,
                                const wd_component *children, size_t count) {
    long long members = 0;
    for (const wd_component *child = children; child < children + count; child++) {
        if (child->type && has_port(child->type->inputs, field) && has_port(child->type->outputs, field)) {
            couple_member(builder, parent, field, route, child, members);
            members += child->count;
        }
    }
    return members;
}

/* Adds the parent's two ports for a field and a guest. Each federate delays what it sends. */
static struct route open_border(wd_builder *builder, wd_coupled *parent, const char *field, const char *guest,
                                bool is_keepers_side) {
    const struct route route = {wd_format(builder, "%s_from_%s", field, guest),
                                wd_format(builder, "%s_to_%s", field, guest)};
    const wd_port_type requests = {wd_format(builder, "%s[]", route.requests), .check = request_check};
    const wd_port_type answers = {wd_format(builder, "%s[]", route.answers), .check = answer_check};
    wd_declare_input(parent, is_keepers_side ? &requests : &answers);
    wd_declare_output(parent, is_keepers_side ? &answers : &requests);
    return route;
}

static void couple_keeper(wd_builder *builder, wd_coupled *parent, const wd_component *keeper,
                          const wd_component *children, size_t count) {
    const struct keeping *keeping = keeper->parameters;
    const wd_time delay = keeping->given.delay;
    const struct route own = {wd_format(builder, "%s.in", keeper->name), wd_format(builder, "%s.out", keeper->name),
                              delay, delay};
    long long number = couple_members(builder, parent, keeper->name, &own, children, count);
    for (struct guest *guest = keeping->guests; guest < keeping->guests + keeping->guest_count; guest++) {
        const struct route border = open_border(builder, parent, keeper->name, guest->name, true);
        guest->first = (uint32_t)number;
        for (uint32_t i = 0; i < guest->members; i++, number++) {
            wd_couple(parent, wd_format(builder, "%s[%u]", border.requests, i),
                      wd_format(builder, "%s[%lld]", own.requests, number));
            wd_couple_delayed(parent, wd_format(builder, "%s[%lld]", own.answers, number),
                              wd_format(builder, "%s[%u]", border.answers, i), delay);
        }
    }
}

void keepers_connect(wd_builder *builder, wd_coupled *parent, const wd_component *children, size_t count) {
    for (const wd_component *child = children; child < children + count; child++) {
        if (child->type == &wd_keeper_type)
            couple_keeper(builder, parent, child, children, count);
        if (child->type != &wd_remote_keeper_type)
            continue;
        const wd_remote_keeper *remote = child->parameters;
        struct route border = open_border(builder, parent, child->name, remote->guest, false);
        border.request_delay = remote->delay;
        couple_members(builder, parent, child->name, &border, children, count);
    }
}

void guests_read(wd_builder *builder, const wd_component *keeper, struct keeping *keeping) {
    if (!keeping->given.guests)
        return;
    const char *what = part_parameter(builder, keeper, "guests");
    const struct text_list list = text_list_read(builder, keeping->given.guests, what);
    keeping->guests = wd_alloc(builder, list.count, sizeof *keeping->guests);
    for (size_t i = 0; i < list.count; i++) {
        const char *item = list.items[i];
        const size_t length = strcspn(item, "[");
        char *end = NULL;
        const long members = item[length] ? strtol(item + length + 1, &end, 10) : 1;
        if (length == 0 || members < 1 || members > MOST_MEMBERS_OF_A_GUEST || (end && strcmp(end, "]") != 0))
            wd_refuse(builder, "%s: \"%s\" is not a name, or a name with 1 to %d members as in view[4]", what, item,
                      MOST_MEMBERS_OF_A_GUEST);
        const char *name = wd_format(builder, "%.*s", (int)length, item);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(keeping->guests[earlier].name, name) == 0)
                wd_refuse(builder, "%s: \"%s\" is listed twice", what, name);
        keeping->guests[keeping->guest_count++] = (struct guest){name, (uint32_t)members};
    }
}

static void remote_keeper_prepare(wd_builder *builder, wd_component *component) {
    wd_remote_keeper *remote = part_own_parameters(builder, component, sizeof *remote);
    if (component->is_array)
        wd_refuse(builder, "%s: a keeper holds one field, so it cannot be an array", component->origin);
    if (!remote->guest || !remote->guest[0])
        wd_refuse(builder, "%s: it needs the name that the keeper has among its guests",
                  part_parameter(builder, component, "guest"));
    remote->guest = wd_format(builder, "%s", remote->guest);
    /* It only makes couplings, so it needs no atomic. */
    component->is_array = true;
    component->count = 0;
}

const wd_atomic wd_remote_keeper_type = {
    .name = "RemoteKeeper",
    .parameters =
        (const wd_field[]){{WD_FIELD(wd_remote_keeper, guest, WD_TEXT), NULL, "this federate's name among its guests"},
                           {WD_FIELD(wd_remote_keeper, delay, WD_TIME), "0", "from a member to the keeper"},
                           {0}},
    .parameters_size = sizeof(wd_remote_keeper),
    .prepare = remote_keeper_prepare,
    .connect = keepers_connect,
};
