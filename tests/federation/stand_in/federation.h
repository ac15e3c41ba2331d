/* The state of a federation in the stand-in RTI, and HLA's rules about it.
 *
 * The stand-in has no server. Its address is a file, to which each federate appends a record for every call. Each reads
 * all the records, and so keeps its own copy of this state. */
#pragma once

#include "base/bytes.h"
#include "federation/rti.h"

enum { MOST_FEDERATES = 32, LONGEST_NAME = 128 };

enum record_kind {
    RECORD_CREATE,    /* `flag` for float time; the data is the FOM */
    RECORD_JOIN,      /* `name`; the data is more of the FOM */
    RECORD_RESIGN,    /* perhaps written by another, who has found it dead */
    RECORD_SUBSCRIBE, /* to the class `name` */
    RECORD_RESERVE,   /* `name` */
    RECORD_SEND,      /* of the class `name`, at `time` if `flag` */
    RECORD_REGISTER,  /* the point `name`; the data is its tag */
    RECORD_ACHIEVE,   /* the point `name` */
    RECORD_REGULATE,  /* with the lookahead `time` */
    RECORD_LOOKAHEAD, /* the new one is `time` */
    RECORD_CONSTRAIN,
    RECORD_REQUEST, /* `time`; `flag` for a next message request */
    RECORD_GRANT,   /* `time`, to itself */
    RECORD_LEAVE_TIME,
};

/* Followed by its data. */
struct record {
    enum record_kind kind;
    uint32_t author;
    bool flag;
    rti_time time;
    char name[LONGEST_NAME];
    size_t size;
};

/* A set of federates, by their numbers. */
typedef uint32_t federate_set;

struct member_state {
    char name[LONGEST_NAME];
    bool is_regulating, is_constrained, is_advancing, stops_at_message;
    bool has_requested; /* with a lookahead of zero, it can then no longer send at its own time */
    rti_time time, requested, lookahead;
    rti_time earlier_promise; /* which a shorter lookahead does not take back */
    bytes subscriptions;      /* names, each between line feeds */
};

struct pending_message {
    struct record *record;
    federate_set receivers;
};

struct point_state {
    char label[LONGEST_NAME];
    bytes tag;
    federate_set awaited;
};

struct federation {
    bool exists;
    enum rti_clock clock;
    bytes fom, reserved_names;
    federate_set joined;
    uint32_t members_ever; /* numbers are not used again */
    struct member_state members[MOST_FEDERATES];
    VECTOR(struct pending_message) messages; /* in timestamp order, and not yet granted to all their receivers */
    VECTOR(struct point_state) points;

    /* Queues a callback for those in the set. A record, if there is one, is that of a message. */
    void (*tell)(struct federation *federation, federate_set hearers, struct rti_event event,
                 const struct record *record);
};

void federation_apply(struct federation *federation, const struct record *record);
void federation_free(struct federation *federation);

/* Whether the federate may send in timestamp order at this time. */
bool federation_allows_stamp(const struct federation *federation, uint32_t federate, rti_time time);
/* For a federate that is advancing: whether it can be granted a time, and which. */
bool federation_can_grant(const struct federation *federation, uint32_t federate, rti_time *time);
bool federation_awaits(const struct federation *federation, uint32_t federate, const char *label);

/* For lists of names between line feeds. */
bool names_hold(bytes *names, const char *name);
void names_add(bytes *names, const char *name);
