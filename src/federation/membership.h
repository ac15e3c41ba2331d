/* One federate's standing in a federation: it joins, meets the others at synchronisation points, waits for grants, and
 * notices when the RTI or a partner is gone. Only the first rank has one.
 *
 * A call that returns false has left its reason in `problem`. After that, only membership_leave is of use. */
#pragma once

#include "federation/stages.h"

struct membership_config {
    const struct rti_services *services;
    const char *address, *federation, *name;
    /* The names of the federates to wait for, between commas. NULL leaves it to another federate to call the start. */
    const char *partners;
    const char *start_label, *end_label;
    double patience; /* the seconds that any one wait may take; 0 for no limit */

    void (*receive)(void *argument, const struct rti_event *event);
    void (*notify)(void *argument, bytes *line);
    void *argument;
    const char *model_tick; /* in time units, or NULL */
};

struct point {
    const char *label;
    bool is_answered, is_announced, is_reached;
};

/* Others may read it. It starts as zeros, and must not move. */
struct membership {
    struct membership_config config;
    struct rti *rti;
    bytes problem;

    enum { MEMBER_OUTSIDE, MEMBER_JOINED, MEMBER_STARTED, MEMBER_ENDING } stage;
    enum rti_clock clock;
    bool is_lost;
    /* For an RTI that may die silently: the name of an empty federation, which only its server knows of. */
    bytes witness;
    bool owns_witness, is_witness_sought, is_witness_seen;
    double next_search;
    VECTOR(char *) partners; /* all that must stay until the end */
    double next_roll_call;
    struct stages stages;
    struct peer self; /* as it tells the others; its tick is set at the start, and only with integer time */

    struct point start, end;
    bytes start_tag;
    VECTOR(char *) other_points; /* announced, and yet to be achieved */
    size_t unanswered_names;
    bool are_names_answered, is_regulating, is_constrained, is_granted;
    rti_time lookahead;
    rti_time time; /* the last that was granted */
    double waited; /* in seconds, for grants */
};

bool membership_connect(struct membership *membership, const struct membership_config *config);
/* Creates the federation with the first modules unless it exists, and joins it with the second. */
bool membership_join(struct membership *membership, const char *const *founding_modules,
                     const char *const *joining_modules, enum rti_clock clock);
/* After the model's own channels, whose number this is. The FOM must have the class of stages.h. */
bool membership_declare_stages(struct membership *membership, uint32_t channel);
bool membership_register_objects(struct membership *membership, uint32_t channel, const char *const *names,
                                 size_t count);
/* Becomes regulating and constrained at time 0, and waits until all have reached the first synchronisation point.
 * With integer time, `tick` says what one count means, and must be the same for all federates that state it. */
bool membership_start(struct membership *membership, rti_time lookahead, const char *tick);
bool membership_set_lookahead(struct membership *membership, rti_time lookahead);
/* Promises to send nothing before the time plus the lookahead, unless it stops at a message. The grant can be awaited
 * later. */
bool membership_request(struct membership *membership, rti_time time, bool stops_at_message);
bool membership_await_grant(struct membership *membership);
/* Lets the others run on, and waits until all have reached the last synchronisation point. */
bool membership_end(struct membership *membership);
/* Resigns if it can, and frees all but the `problem`. */
void membership_leave(struct membership *membership);

/* The tick of the federate's model, if it has told one that is not this federate's. Otherwise NULL. */
const char *membership_other_model_tick(struct membership *membership, const char *federate);

/* For any service's result. The format says what was being done, and follows "cannot". */
bool membership_check(struct membership *membership, enum rti_result result, const char *format, ...) PRINTF(3, 4);
/* Only the first problem is kept. Returns false. */
bool membership_fail(struct membership *membership, const char *format, ...) PRINTF(2, 3);
