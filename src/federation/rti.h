/* All that a federate needs of an HLA run-time infrastructure (RTI). A module is a shared library that offers this for
 * one RTI: rti1516e.cpp does so over the IEEE 1516e interface. Each call is one or two of the standard's services.
 *
 * Texts are UTF-8. Calls come from one thread, and the listener is called only from within `evoke`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The name under which a module exports its `const struct rti_services`. Its number rises with any change here. */
#define RTI_SERVICES warpdevs_rti_services_1

/* A federation's kind of logical time: HLAinteger64Time or HLAfloat64Time. */
enum rti_clock { RTI_INTEGER_TIME, RTI_FLOAT_TIME };

/* It holds any value of either kind exactly. */
typedef long double rti_time;

/* Of a parameter, an attribute or a tag. */
struct rti_value {
    const void *data;
    size_t size;
    bool is_given;
};

/* An interaction class or an object class, with those of its parameters or attributes that are used. */
struct rti_class {
    const char *name; /* from below the root, as in Trade.Purchase */
    bool is_object;
    bool is_sent; /* published; otherwise subscribed to */
    const char *const *members;
    size_t member_count;
};

/* An interaction, or an update of an object's attributes. */
struct rti_message {
    uint32_t channel;               /* the number of its `declare` */
    const char *instance;           /* the object's name; NULL for an interaction */
    const struct rti_value *values; /* one for each of the channel's members */
    struct rti_value tag;
    bool is_timed; /* it has a timestamp, and is delivered in that order */
    rti_time time;
};

enum rti_event_kind {
    RTI_LOST,            /* the connection; `text` says why */
    RTI_SEARCH_ANSWERED, /* `find_federation`, which has failed if there is none */
    RTI_NAME_ANSWERED,   /* the reservation of the instance name `text` */
    RTI_POINT_ANSWERED,  /* the registration of the synchronisation point `text`, even if it was there already */
    RTI_POINT_ANNOUNCED, /* `text`, with `message.tag` */
    RTI_POINT_REACHED,   /* `text`, by all; if one has reported failure, `federate` is its name */
    RTI_REGULATING,      /* from `message.time` */
    RTI_CONSTRAINED,     /* from `message.time` */
    RTI_GRANTED,         /* `message.time` */
    RTI_RECEIVED,        /* `message`, from `federate`, which is empty if the RTI does not say */
};

/* What it points to lasts until the listener returns. */
struct rti_event {
    enum rti_event_kind kind;
    bool has_failed;
    const char *text;
    const char *federate;
    struct rti_message message;
};

typedef void rti_listener(void *argument, const struct rti_event *event);

enum rti_result {
    RTI_OK,
    RTI_NO,    /* as each service says */
    RTI_ERROR, /* `error` tells more */
};

struct rti;

/* Lists of FOM modules are paths, and end with NULL. */
struct rti_services {
    struct rti *(*open)(rti_listener *listener, void *argument);
    /* Disconnects, in whatever state it is. */
    void (*close)(struct rti *rti);
    const char *(*error)(const struct rti *rti);
    /* Whether this RTI can lose its server with no RTI_LOST, and go on as if the federate were alone. */
    bool (*may_die_silently)(void);

    enum rti_result (*connect)(struct rti *rti, const char *address);
    /* RTI_NO if the federation exists. */
    enum rti_result (*create)(struct rti *rti, const char *federation, const char *const *modules,
                              enum rti_clock clock);
    /* RTI_NO if it does not exist. Sets the federation's clock. */
    enum rti_result (*join)(struct rti *rti, const char *federation, const char *name, const char *const *modules,
                            enum rti_clock *clock);
    /* It deletes the federate's objects. */
    enum rti_result (*resign)(struct rti *rti);
    /* It fails while any federate is joined. */
    enum rti_result (*destroy)(struct rti *rti, const char *federation);
    enum rti_result (*find_federation)(struct rti *rti, const char *federation);
    /* RTI_NO if no federate of that name is joined. */
    enum rti_result (*find_federate)(struct rti *rti, const char *name);

    /* Publishes in timestamp order, or subscribes. Channels are numbered from 0, in the order of these calls. */
    enum rti_result (*declare)(struct rti *rti, const struct rti_class *declared);
    enum rti_result (*reserve_name)(struct rti *rti, const char *instance);
    enum rti_result (*register_instance)(struct rti *rti, uint32_t channel, const char *instance);
    enum rti_result (*send)(struct rti *rti, const struct rti_message *message);

    enum rti_result (*register_point)(struct rti *rti, const char *label, struct rti_value tag);
    enum rti_result (*achieve_point)(struct rti *rti, const char *label);

    enum rti_result (*regulate)(struct rti *rti, rti_time lookahead);
    /* A shorter one takes effect as time advances, so that the earlier promise holds. */
    enum rti_result (*modify_lookahead)(struct rti *rti, rti_time lookahead);
    enum rti_result (*constrain)(struct rti *rti);
    /* A time advance request; or a next message request, whose grant comes early if a message does. */
    enum rti_result (*request)(struct rti *rti, rti_time time, bool stops_at_message);
    /* Ends both regulation and constraint. */
    enum rti_result (*leave_time)(struct rti *rti);

    /* Gives the listener an event or more, waiting up to this long for one. */
    enum rti_result (*evoke)(struct rti *rti, double seconds);
};

__attribute__((visibility("default"))) extern const struct rti_services RTI_SERVICES;

#ifdef __cplusplus
}
#endif
