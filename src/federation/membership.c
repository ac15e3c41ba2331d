#include "federation/membership.h"

#include "base/clock.h"

#include <math.h>
#include <signal.h>

static const double SECONDS_BETWEEN_ROLL_CALLS = 0.1;
/* No callback tells that a federate has joined, so it is looked for this often. */
static const double SECONDS_BETWEEN_LOOKS = 0.01;
/* When an RTI dies, calls fail and partners vanish a moment before it says that the connection is lost. */
static const double SECONDS_FOR_LATE_NEWS = 0.25;
static const double SECONDS_BETWEEN_SEARCHES = 0.5;
static const double SECONDS_UNTIL_NOTICE = 5;

/* The tag of the first synchronisation point, if one of our federates has registered it: this, the tick or nothing, a
 * line feed, and the names of the federates between commas. */
#define TAG_MARK "warpdevs\n"

static bool is_sound(const struct membership *membership) {
    return membership->problem.count == 0;
}

bool membership_fail(struct membership *membership, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (is_sound(membership))
        bytes_vprintf(&membership->problem, format, arguments);
    va_end(arguments);
    return false;
}

static char *copy_text(const char *text, size_t length) {
    return memcpy(allocate_zeroed(length + 1, 1), text, length);
}

/* ---- Partners ---- */

static void add_partner(struct membership *membership, const char *name, size_t length) {
    const char *own = membership->config.name;
    bool is_new = length > 0 && !(strlen(own) == length && memcmp(own, name, length) == 0);
    for (size_t i = 0; is_new && i < membership->partners.count; i++)
        is_new = strncmp(membership->partners.items[i], name, length) != 0 || membership->partners.items[i][length];
    if (is_new)
        VECTOR_PUSH(membership->partners) = copy_text(name, length);
}

static void add_partners(struct membership *membership, const char *names) {
    while (*names) {
        names += strspn(names, ", ");
        const size_t span = strcspn(names, ",");
        size_t length = span;
        while (length > 0 && names[length - 1] == ' ')
            length--;
        add_partner(membership, names, length);
        names += span;
    }
}

/* NULL if all are there. */
static const char *find_absent_partner(struct membership *membership) {
    for (size_t i = 0; i < membership->partners.count; i++)
        if (membership->config.services->find_federate(membership->rti, membership->partners.items[i]) != RTI_OK)
            return membership->partners.items[i];
    return NULL;
}

static bool fail_for_absence(struct membership *membership, const char *name, const struct point *point) {
    return membership_fail(membership, "the federate %s left the federation before the synchronisation point %s", name,
                           point->label);
}

/* ---- Ticks ---- */

static bool check_tick(struct membership *membership, const char *theirs, size_t length) {
    const char *own = bytes_text(&membership->self.tick);
    if (length == 0 || !own[0] || (length == strlen(own) && strncmp(theirs, own, length) == 0))
        return true;
    return membership_fail(membership,
                           "the federation counts time in ticks of %.*s, and this federate in ticks of "
                           "%s; give all the same \"tick\" in a mapping file",
                           (int)length, theirs, own);
}

/* Where a manager has called the start, this is the only news of the others' ticks. */
static void check_ticks_of_peers(struct membership *membership) {
    for (size_t i = 0; i < membership->stages.peers.count; i++)
        check_tick(membership, membership->stages.peers.items[i].tick.items,
                   membership->stages.peers.items[i].tick.count);
}

const char *membership_other_model_tick(struct membership *membership, const char *federate) {
    struct peer *peer = stages_find(&membership->stages, federate);
    const char *theirs = peer ? bytes_text(&peer->model_tick) : "";
    return theirs[0] && strcmp(theirs, bytes_text(&membership->self.model_tick)) != 0 ? theirs : NULL;
}

/* ---- Callbacks ---- */

static struct point *find_point(struct membership *membership, const char *label) {
    if (strcmp(label, membership->end.label) == 0)
        return &membership->end;
    return strcmp(label, membership->start.label) == 0 && !membership->start.is_reached ? &membership->start : NULL;
}

static void hear_of_point(struct membership *membership, const struct rti_event *event) {
    struct point *point = find_point(membership, event->text);
    if (!point) {
        if (event->kind == RTI_POINT_ANNOUNCED)
            VECTOR_PUSH(membership->other_points) = copy_text(event->text, strlen(event->text));
        return;
    }
    point->is_answered |= event->kind == RTI_POINT_ANSWERED;
    point->is_announced |= event->kind == RTI_POINT_ANNOUNCED;
    point->is_reached |= event->kind == RTI_POINT_REACHED;
    if (event->kind == RTI_POINT_ANNOUNCED && point == &membership->start)
        bytes_append(&membership->start_tag, event->message.tag.data, event->message.tag.size);
    if (event->kind == RTI_POINT_REACHED && event->has_failed)
        membership_fail(membership, "the federate %s has failed at the synchronisation point %s", event->federate,
                        point->label);
}

static void lose_connection(struct membership *membership, const char *why) {
    /* Whatever else has just gone wrong was a consequence. */
    membership->is_lost = true;
    membership->problem.count = 0;
    membership_fail(membership, "lost the connection to the RTI at %s%s%s", membership->config.address,
                    why[0] ? ": " : "", why);
}

static void listen_to_rti(void *argument, const struct rti_event *event) {
    struct membership *membership = argument;
    switch (event->kind) {
    case RTI_LOST:
        lose_connection(membership, event->text);
        break;
    case RTI_SEARCH_ANSWERED:
        membership->is_witness_sought = false;
        membership->is_witness_seen = true;
        if (event->has_failed && !membership->is_lost)
            lose_connection(membership, "its server is gone");
        break;
    case RTI_NAME_ANSWERED:
        if (event->has_failed)
            membership_fail(membership, "the federation has an object named %s already", event->text);
        membership->are_names_answered = --membership->unanswered_names == 0;
        break;
    case RTI_POINT_ANSWERED:
    case RTI_POINT_ANNOUNCED:
    case RTI_POINT_REACHED:
        hear_of_point(membership, event);
        break;
    case RTI_REGULATING:
    case RTI_CONSTRAINED:
    case RTI_GRANTED:
        membership->is_regulating |= event->kind == RTI_REGULATING;
        membership->is_constrained |= event->kind == RTI_CONSTRAINED;
        membership->is_granted = true;
        membership->time = event->message.time;
        break;
    case RTI_RECEIVED:
        if (stages_hear(&membership->stages, &event->message)) {
            check_ticks_of_peers(membership);
            break;
        }
        if (membership->stage == MEMBER_ENDING || !is_sound(membership))
            break;
        add_partner(membership, event->federate, strlen(event->federate));
        membership->config.receive(membership->config.argument, event);
        break;
    }
}

/* ---- Waiting ---- */

static void hear_late_news(struct membership *membership) {
    const double end = clock_seconds() + SECONDS_FOR_LATE_NEWS;
    while (!membership->is_lost && clock_seconds() < end &&
           membership->config.services->evoke(membership->rti, SECONDS_BETWEEN_LOOKS) == RTI_OK)
        continue;
}

bool membership_check(struct membership *membership, enum rti_result result, const char *format, ...) {
    if (result != RTI_ERROR || !is_sound(membership))
        return is_sound(membership);
    va_list arguments;
    va_start(arguments, format);
    bytes_append_text(&membership->problem, "cannot ");
    bytes_vprintf(&membership->problem, format, arguments);
    va_end(arguments);
    bytes_printf(&membership->problem, ": the RTI says %s", membership->config.services->error(membership->rti));
    if (membership->stage != MEMBER_OUTSIDE)
        hear_late_news(membership);
    return false;
}

static bool call_the_roll(struct membership *membership) {
    const char *absent = membership->end.is_reached ? NULL : find_absent_partner(membership);
    if (!absent)
        return true;
    hear_late_news(membership);
    /* It may have heard of the end before this federate, and left in good order. */
    if (!membership->end.is_reached)
        fail_for_absence(membership, absent, &membership->end);
    return is_sound(membership);
}

/* Points of the federation's own are no concern of the model, and must not hold the others up. */
static bool achieve_other_points(struct membership *membership) {
    while (membership->other_points.count > 0) {
        char *label = membership->other_points.items[--membership->other_points.count];
        membership_check(membership, membership->config.services->achieve_point(membership->rti, label),
                         "achieve the synchronisation point %s", label);
        free(label);
    }
    return is_sound(membership);
}

static bool seek_witness(struct membership *membership) {
    membership->is_witness_sought = true;
    membership->is_witness_seen = false;
    const enum rti_result result =
        membership->config.services->find_federation(membership->rti, bytes_text(&membership->witness));
    return membership_check(membership, result, "list the federations");
}

struct wait {
    const char *what, *name; /* together they follow "waiting for" */
    const char *advice;      /* or NULL */
    double start;
    bool is_noticed;
};

static bool wait_a_little(struct membership *membership, struct wait *wait) {
    const struct membership_config *config = &membership->config;
    const bool is_running = membership->stage >= MEMBER_STARTED;
    const enum rti_result result =
        config->services->evoke(membership->rti, is_running ? SECONDS_BETWEEN_ROLL_CALLS : SECONDS_BETWEEN_LOOKS);
    if (!membership_check(membership, result, "wait for %s%s", wait->what, wait->name) ||
        !achieve_other_points(membership))
        return false;
    const double now = clock_seconds();
    if (membership->witness.count > 0 && !membership->is_witness_sought && now >= membership->next_search) {
        membership->next_search = now + SECONDS_BETWEEN_SEARCHES;
        if (!seek_witness(membership))
            return false;
    }
    if (is_running && now >= membership->next_roll_call) {
        membership->next_roll_call = now + SECONDS_BETWEEN_ROLL_CALLS;
        if (!call_the_roll(membership))
            return false;
    }
    if (config->patience > 0 && now - wait->start > config->patience)
        return membership_fail(membership, "gave up after %g s of waiting for %s%s%s", config->patience, wait->what,
                               wait->name, wait->advice ? wait->advice : "");
    if (now - wait->start > SECONDS_UNTIL_NOTICE && !wait->is_noticed && config->notify) {
        bytes line = {0};
        bytes_printf(&line, "waiting for %s%s%s", wait->what, wait->name, wait->advice ? wait->advice : "");
        config->notify(config->argument, &line);
        bytes_free(&line);
        wait->is_noticed = true;
    }
    return true;
}

static bool await(struct membership *membership, const bool *is_done, struct wait wait) {
    wait.start = clock_seconds();
    while (is_sound(membership) && !*is_done)
        wait_a_little(membership, &wait);
    return is_sound(membership);
}

static bool await_partners(struct membership *membership) {
    struct wait wait = {"the federate ", .advice = " to join", .start = clock_seconds()};
    while (is_sound(membership) && (wait.name = find_absent_partner(membership)))
        wait_a_little(membership, &wait);
    return is_sound(membership);
}

/* ---- Joining ---- */

bool membership_connect(struct membership *membership, const struct membership_config *config) {
    *membership = (struct membership){*config, .start = {config->start_label}, .end = {config->end_label}};
    bytes_append_text(&membership->self.name, config->name);
    bytes_append_text(&membership->self.model_tick, config->model_tick ? config->model_tick : "");
    add_partners(membership, config->partners ? config->partners : "");
    /* Threads that the RTI starts inherit this mask, so the crash guard's timer keeps going to the model's thread. */
    sigset_t timer;
    sigset_t former;
    sigemptyset(&timer);
    sigaddset(&timer, SIGVTALRM);
    (void)pthread_sigmask(SIG_BLOCK, &timer, &former);
    membership->rti = config->services->open(listen_to_rti, membership);
    const enum rti_result result = config->services->connect(membership->rti, config->address);
    (void)pthread_sigmask(SIG_SETMASK, &former, NULL);
    return membership_check(membership, result, "connect to the RTI at %s", config->address);
}

static bool create_witness(struct membership *membership, const char *const *modules, enum rti_clock clock) {
    const struct membership_config *config = &membership->config;
    if (!config->services->may_die_silently())
        return true;
    bytes_printf(&membership->witness, "%s.%s.witness", config->federation, config->name);
    const enum rti_result result = config->services->create(membership->rti, membership->witness.items, modules, clock);
    membership->owns_witness = result == RTI_OK;
    return membership_check(membership, result, "create the federation %s", config->federation);
}

bool membership_join(struct membership *membership, const char *const *founding_modules,
                     const char *const *joining_modules, enum rti_clock clock) {
    /* The last federate of an earlier run may destroy the federation between the two calls. */
    enum { ATTEMPTS = 3 };
    const struct membership_config *config = &membership->config;
    if (!create_witness(membership, founding_modules, clock))
        return false;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        enum rti_result result = config->services->create(membership->rti, config->federation, founding_modules, clock);
        if (!membership_check(membership, result, "create the federation %s", config->federation))
            return false;
        result = config->services->join(membership->rti, config->federation, config->name, joining_modules,
                                        &membership->clock);
        if (result == RTI_OK)
            membership->stage = MEMBER_JOINED;
        if (result != RTI_NO)
            return membership_check(membership, result, "join the federation %s as %s", config->federation,
                                    config->name);
    }
    return membership_fail(membership, "cannot join the federation %s: it is gone as soon as it is created",
                           config->federation);
}

bool membership_declare_stages(struct membership *membership, uint32_t channel) {
    const enum rti_result result =
        stages_declare(&membership->stages, membership->config.services, membership->rti, channel);
    return membership_check(membership, result, "declare " STAGE_CLASS);
}

bool membership_register_objects(struct membership *membership, uint32_t channel, const char *const *names,
                                 size_t count) {
    const struct rti_services *services = membership->config.services;
    membership->unanswered_names = count;
    membership->are_names_answered = count == 0;
    for (size_t i = 0; i < count && is_sound(membership); i++)
        membership_check(membership, services->reserve_name(membership->rti, names[i]), "reserve the name %s",
                         names[i]);
    await(membership, &membership->are_names_answered, (struct wait){"the names of objects", ""});
    for (size_t i = 0; i < count && is_sound(membership); i++)
        membership_check(membership, services->register_instance(membership->rti, channel, names[i]),
                         "register the object %s", names[i]);
    return is_sound(membership);
}

/* ---- Starting and ending ---- */

/* It does no harm if another federate has registered it, since it cannot be reached before this one achieves it. */
static bool register_point(struct membership *membership, struct point *point, bytes tag) {
    const enum rti_result result = membership->config.services->register_point(
        membership->rti, point->label, (struct rti_value){tag.items, tag.count, true});
    return membership_check(membership, result, "register the synchronisation point %s", point->label) &&
           await(membership, &point->is_answered, (struct wait){"the RTI to register ", point->label});
}

static bool achieve_point(struct membership *membership, struct point *point) {
    const enum rti_result result = membership->config.services->achieve_point(membership->rti, point->label);
    return membership_check(membership, result, "achieve the synchronisation point %s", point->label) &&
           await(membership, &point->is_reached, (struct wait){"the other federates to achieve ", point->label});
}

static bool tell_stage(struct membership *membership, bool has_ended) {
    membership->self.has_ended = has_ended;
    const enum rti_result result =
        stages_tell(&membership->stages, membership->config.services, membership->rti, &membership->self);
    return membership_check(membership, result, "send " STAGE_CLASS);
}

static bool enter_time(struct membership *membership, rti_time lookahead) {
    const struct rti_services *services = membership->config.services;
    membership->lookahead = lookahead;
    if (!membership_check(membership, services->regulate(membership->rti, lookahead), "become time-regulating") ||
        !await(membership, &membership->is_regulating, (struct wait){"time regulation", ""}) ||
        !membership_check(membership, services->constrain(membership->rti), "become time-constrained") ||
        !await(membership, &membership->is_constrained, (struct wait){"the time constraint", ""}))
        return false;
    return membership->time == 0 ||
           membership_fail(membership,
                           "the federation %s is already under way, and a model must start at time 0; "
                           "name this federate in the others' --partners",
                           membership->config.federation);
}

static bool call_the_start(struct membership *membership, const char *tick) {
    bytes tag = {0};
    bytes_printf(&tag, TAG_MARK "%s\n%s,%s", tick, membership->config.name, membership->config.partners);
    const bool is_called = await_partners(membership) && register_point(membership, &membership->start, tag);
    bytes_free(&tag);
    return is_called;
}

static bool read_start_tag(struct membership *membership) {
    const char *tag = bytes_text(&membership->start_tag);
    if (strncmp(tag, TAG_MARK, strlen(TAG_MARK)) != 0)
        return true;
    const char *their_tick = tag + strlen(TAG_MARK);
    const size_t length = strcspn(their_tick, "\n");
    if (!check_tick(membership, their_tick, length))
        return false;
    add_partners(membership, their_tick + length + (their_tick[length] != '\0'));
    return true;
}

bool membership_start(struct membership *membership, rti_time lookahead, const char *tick) {
    const struct wait announcement = {"another federate to register ", membership->start.label,
                                      "; one federate at least must name the others with --partners"};
    if (membership->clock == RTI_FLOAT_TIME)
        tick = "";
    bytes_append_text(&membership->self.tick, tick);
    if (!enter_time(membership, lookahead) || (membership->config.partners && !call_the_start(membership, tick)) ||
        !await(membership, &membership->start.is_announced, announcement) || !read_start_tag(membership))
        return false;
    /* Meeting them now lets a later message name one that has left. */
    const char *absent = find_absent_partner(membership);
    if (absent)
        return fail_for_absence(membership, absent, &membership->start);
    if (!achieve_point(membership, &membership->start))
        return false;
    membership->stage = MEMBER_STARTED;
    return tell_stage(membership, false);
}

bool membership_set_lookahead(struct membership *membership, rti_time lookahead) {
    if (lookahead == membership->lookahead)
        return true;
    membership->lookahead = lookahead;
    return membership_check(membership, membership->config.services->modify_lookahead(membership->rti, lookahead),
                            "change the lookahead");
}

bool membership_request(struct membership *membership, rti_time time, bool stops_at_message) {
    membership->is_granted = false;
    return membership_check(membership, membership->config.services->request(membership->rti, time, stops_at_message),
                            "request an advance of time");
}

bool membership_await_grant(struct membership *membership) {
    const double start = clock_seconds();
    /* A partner may well be slow, so this wait gives no notice. */
    await(membership, &membership->is_granted, (struct wait){"the other federates to advance", "", .is_noticed = true});
    membership->waited += clock_seconds() - start;
    return is_sound(membership);
}

/* An answer that is on its way may be older than the death, so it takes a search of its own. */
static bool is_rti_alive(struct membership *membership) {
    const struct wait wait = {"the RTI's list of federations", ""};
    membership->next_search = INFINITY;
    return membership->witness.count == 0 ||
           ((!membership->is_witness_sought || await(membership, &membership->is_witness_seen, wait)) &&
            seek_witness(membership) && await(membership, &membership->is_witness_seen, wait));
}

static bool have_all_ended(struct membership *membership) {
    if (stages_find_running(&membership->stages))
        hear_late_news(membership);
    struct peer *running = stages_find_running(&membership->stages);
    if (running)
        fail_for_absence(membership, bytes_text(&running->name), &membership->end);
    return is_sound(membership);
}

/* Once a partner is gone, the RTI grants time as if it had had nothing more to send. The answer to the registration
 * comes behind the news of that, so the roll call that follows cannot miss it. */
bool membership_end(struct membership *membership) {
    struct point *end = &membership->end;
    membership->stage = MEMBER_ENDING;
    return membership_check(membership, membership->config.services->leave_time(membership->rti),
                            "end time management") &&
           tell_stage(membership, true) && register_point(membership, end, (bytes){0}) &&
           await(membership, &end->is_announced, (struct wait){"the RTI to announce ", end->label}) &&
           call_the_roll(membership) && achieve_point(membership, end) && is_rti_alive(membership) &&
           have_all_ended(membership);
}

void membership_leave(struct membership *membership) {
    const struct rti_services *services = membership->config.services;
    const bool is_joined = membership->stage != MEMBER_OUTSIDE;
    if (is_joined && !membership->is_lost && services->resign(membership->rti) == RTI_OK)
        services->destroy(membership->rti, membership->config.federation);
    /* One that it has neither made nor joined under is that of another federate with its name. */
    if (membership->witness.count > 0 && (is_joined || membership->owns_witness) && !membership->is_lost)
        services->destroy(membership->rti, bytes_text(&membership->witness));
    bytes_free(&membership->witness);
    if (membership->rti)
        services->close(membership->rti);
    while (membership->partners.count > 0)
        free(membership->partners.items[--membership->partners.count]);
    while (membership->other_points.count > 0)
        free(membership->other_points.items[--membership->other_points.count]);
    free((void *)membership->partners.items);
    free((void *)membership->other_points.items);
    stages_free(&membership->stages);
    peer_free(&membership->self);
    bytes_free(&membership->start_tag);
    *membership = (struct membership){.problem = membership->problem};
}
