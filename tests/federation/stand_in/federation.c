#include "federation/stand_in/federation.h"

#include "base/hash.h"

#include <math.h>

static federate_set only(uint32_t federate) {
    return (federate_set)1 << federate;
}

bool names_hold(bytes *names, const char *name) {
    char line[LONGEST_NAME + 2];
    (void)snprintf(line, sizeof line, "\n%s\n", name);
    return strstr(bytes_text(names), line) != NULL;
}

void names_add(bytes *names, const char *name) {
    bytes_printf(names, "\n%s\n", name);
}

/* ---- Time ---- */

static rti_time add(const struct federation *federation, rti_time time, rti_time interval) {
    return federation->clock == RTI_FLOAT_TIME ? (double)time + (double)interval : time + interval;
}

static bool is_beyond(const struct member_state *member, rti_time time, rti_time bound) {
    if (time < member->earlier_promise)
        return false;
    return time > bound || (time == bound && !(member->lookahead == 0 && member->has_requested));
}

bool federation_allows_stamp(const struct federation *federation, uint32_t federate, rti_time time) {
    const struct member_state *member = &federation->members[federate];
    const rti_time promised = member->is_advancing ? member->requested : member->time;
    return is_beyond(member, time, add(federation, promised, member->lookahead));
}

/* The time that it has, or will have at the latest after its next grant. */
static rti_time goal_of(const struct federation *federation, uint32_t federate) {
    const struct member_state *member = &federation->members[federate];
    rti_time goal = member->is_advancing ? member->requested : member->time;
    for (size_t i = 0; member->is_advancing && member->stops_at_message && i < federation->messages.count; i++)
        if (federation->messages.items[i].receivers & only(federate))
            goal = fminl(goal, federation->messages.items[i].record->time);
    return goal;
}

static bool regulates(const struct federation *federation, uint32_t federate) {
    return (federation->joined & only(federate)) && federation->members[federate].is_regulating;
}

bool federation_can_grant(const struct federation *federation, uint32_t federate, rti_time *time) {
    *time = goal_of(federation, federate);
    rti_time earliest_new_message = INFINITY;
    for (uint32_t i = 0; i < federation->members_ever; i++)
        if (regulates(federation, i))
            earliest_new_message =
                fminl(earliest_new_message, add(federation, goal_of(federation, i), federation->members[i].lookahead));
    for (uint32_t i = 0; federation->members[federate].is_constrained && i < federation->members_ever; i++) {
        const struct member_state *other = &federation->members[i];
        rti_time soonest = goal_of(federation, i);
        if (other->is_advancing && other->stops_at_message)
            soonest = fminl(soonest, earliest_new_message);
        if (i != federate && regulates(federation, i) &&
            is_beyond(other, *time, add(federation, soonest, other->lookahead)))
            return false;
    }
    return true;
}

/* A new regulator must not be able to send into another's past. */
static void regulate(struct federation *federation, const struct record *record) {
    struct member_state *member = &federation->members[record->author];
    for (uint32_t i = 0; i < federation->members_ever; i++)
        if ((federation->joined & only(i)) && federation->members[i].is_constrained)
            member->time = fmaxl(member->time, federation->members[i].time);
    member->is_regulating = true;
    member->lookahead = record->time;
    federation->tell(federation, only(record->author), (struct rti_event){RTI_REGULATING, .message.time = member->time},
                     NULL);
}

/* ---- Messages ---- */

static void tell_message(struct federation *federation, federate_set receivers, const struct record *record,
                         bool is_timed) {
    federation->tell(federation, receivers,
                     (struct rti_event){RTI_RECEIVED, .federate = federation->members[record->author].name,
                                        .message = {.is_timed = is_timed, .time = record->time}},
                     record);
}

static void post(struct federation *federation, const struct record *record) {
    federate_set now = 0;
    federate_set later = 0;
    for (uint32_t i = 0; i < federation->members_ever; i++)
        if (i != record->author && (federation->joined & only(i)) &&
            names_hold(&federation->members[i].subscriptions, record->name))
            *(record->flag && federation->members[i].is_constrained ? &later : &now) |= only(i);
    tell_message(federation, now, record, false);
    if (!later)
        return;
    /* The standard leaves the order of ties open, so each new one goes to an arbitrary place among them. */
    size_t end = federation->messages.count;
    while (end > 0 && federation->messages.items[end - 1].record->time > record->time)
        end--;
    size_t start = end;
    while (start > 0 && federation->messages.items[start - 1].record->time == record->time)
        start--;
    const size_t place = start + (end - start == 1 ? 0 : hash_bytes(record + 1, record->size) % (end - start + 1));
    VECTOR_RESERVE(federation->messages, federation->messages.count + 1);
    struct pending_message *messages = federation->messages.items;
    memmove(messages + place + 1, messages + place, (federation->messages.count++ - place) * sizeof *messages);
    const size_t size = sizeof *record + record->size;
    messages[place] = (struct pending_message){memcpy(allocate(size), record, size), later};
}

/* Takes the federate off the receivers of those up to a time. */
static void release_messages(struct federation *federation, uint32_t federate, rti_time time, bool delivers) {
    size_t kept = 0;
    for (size_t i = 0; i < federation->messages.count; i++) {
        struct pending_message message = federation->messages.items[i];
        if (message.record->time <= time && (message.receivers & only(federate))) {
            tell_message(federation, delivers ? only(federate) : 0, message.record, true);
            message.receivers &= ~only(federate);
        }
        if (message.receivers)
            federation->messages.items[kept++] = message;
        else
            free(message.record);
    }
    federation->messages.count = kept;
}

/* ---- Synchronisation points ---- */

static struct point_state *find_point(const struct federation *federation, const char *label) {
    for (size_t i = 0; i < federation->points.count; i++)
        if (strcmp(federation->points.items[i].label, label) == 0)
            return &federation->points.items[i];
    return NULL;
}

bool federation_awaits(const struct federation *federation, uint32_t federate, const char *label) {
    const struct point_state *point = find_point(federation, label);
    return point && (point->awaited & only(federate));
}

static void announce(struct federation *federation, struct point_state *point, federate_set hearers) {
    point->awaited |= hearers;
    federation->tell(federation, hearers,
                     (struct rti_event){RTI_POINT_ANNOUNCED, .text = point->label,
                                        .message.tag = {point->tag.items, point->tag.count, true}},
                     NULL);
}

static void register_point(struct federation *federation, const struct record *record) {
    const bool is_taken = find_point(federation, record->name) != NULL;
    federation->tell(federation, only(record->author), (struct rti_event){RTI_POINT_ANSWERED, is_taken, record->name},
                     NULL);
    if (is_taken)
        return;
    struct point_state point = {0};
    memcpy(point.label, record->name, sizeof point.label);
    bytes_append(&point.tag, record + 1, record->size);
    announce(federation, &point, federation->joined);
    VECTOR_PUSH(federation->points) = point;
}

/* It may remove the point, and put the last in its place. */
static void stop_awaiting(struct federation *federation, struct point_state *point, uint32_t federate) {
    point->awaited &= ~only(federate);
    if (point->awaited)
        return;
    federation->tell(federation, federation->joined, (struct rti_event){RTI_POINT_REACHED, .text = point->label}, NULL);
    bytes_free(&point->tag);
    *point = federation->points.items[--federation->points.count];
}

/* ---- Members ---- */

static void join(struct federation *federation, const struct record *record) {
    const uint32_t federate = federation->members_ever++;
    memcpy(federation->members[federate].name, record->name, sizeof record->name);
    federation->joined |= only(federate);
    bytes_append(&federation->fom, record + 1, record->size);
    for (size_t i = 0; i < federation->points.count; i++)
        announce(federation, &federation->points.items[i], only(federate));
}

static void resign(struct federation *federation, uint32_t federate) {
    federation->joined &= ~only(federate);
    release_messages(federation, federate, INFINITY, false);
    for (size_t i = federation->points.count; i-- > 0;)
        stop_awaiting(federation, &federation->points.items[i], federate);
    if (!federation->joined) {
        federation->exists = false;
        federation->fom.count = federation->reserved_names.count = 0;
    }
}

void federation_apply(struct federation *federation, const struct record *record) {
    struct member_state *member = &federation->members[record->author];
    const federate_set author = only(record->author);
    switch (record->kind) {
    case RECORD_CREATE:
        federation->exists = true;
        federation->clock = record->flag ? RTI_FLOAT_TIME : RTI_INTEGER_TIME;
        bytes_append(&federation->fom, record + 1, record->size);
        break;
    case RECORD_JOIN:
        join(federation, record);
        break;
    case RECORD_RESIGN:
        resign(federation, record->author);
        break;
    case RECORD_SUBSCRIBE:
        names_add(&member->subscriptions, record->name);
        break;
    case RECORD_RESERVE:
        federation->tell(
            federation, author,
            (struct rti_event){RTI_NAME_ANSWERED, names_hold(&federation->reserved_names, record->name), record->name},
            NULL);
        names_add(&federation->reserved_names, record->name);
        break;
    case RECORD_SEND:
        post(federation, record);
        break;
    case RECORD_REGISTER:
        register_point(federation, record);
        break;
    case RECORD_ACHIEVE:
        stop_awaiting(federation, find_point(federation, record->name), record->author);
        break;
    case RECORD_REGULATE:
        regulate(federation, record);
        break;
    case RECORD_LOOKAHEAD:
        member->earlier_promise = fmaxl(member->earlier_promise, add(federation, member->time, member->lookahead));
        member->lookahead = record->time;
        break;
    case RECORD_CONSTRAIN:
        member->is_constrained = true;
        federation->tell(federation, author, (struct rti_event){RTI_CONSTRAINED, .message.time = member->time}, NULL);
        break;
    case RECORD_REQUEST:
        member->is_advancing = member->has_requested = true;
        member->stops_at_message = record->flag;
        member->requested = record->time;
        break;
    case RECORD_GRANT:
        member->is_advancing = false;
        member->time = record->time;
        release_messages(federation, record->author, record->time, true);
        federation->tell(federation, author, (struct rti_event){RTI_GRANTED, .message.time = record->time}, NULL);
        break;
    case RECORD_LEAVE_TIME:
        member->is_regulating = member->is_constrained = false;
        release_messages(federation, record->author, INFINITY, false);
        break;
    }
}

void federation_free(struct federation *federation) {
    for (size_t i = 0; i < federation->messages.count; i++)
        free(federation->messages.items[i].record);
    for (size_t i = 0; i < federation->points.count; i++)
        bytes_free(&federation->points.items[i].tag);
    for (size_t i = 0; i < MOST_FEDERATES; i++)
        bytes_free(&federation->members[i].subscriptions);
    free(federation->messages.items);
    free(federation->points.items);
    bytes_free(&federation->fom);
    bytes_free(&federation->reserved_names);
}
