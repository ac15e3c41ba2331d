/* What other federates have sent, from its arrival until it becomes an input of the model.
 *
 * An RTI delivers messages with one timestamp in any order. The inbox sorts them by their senders' names, then by their
 * tags, in which our federates number their messages, and then by their ports and bytes. */
#pragma once

#include "base/table.h"
#include "federation/mapping.h"
#include "stepping/stepper.h"

struct inbox {
    const struct mapping *mapping;
    const struct tick_scale *scale;
    VECTOR(struct arrival *) arrivals;
    struct table indices;        /* from a channel and an object's name to its index in the port, plus 1 */
    struct table objects;        /* from the same to its position in `states`, plus 1 */
    VECTOR(struct draft) states; /* each object's last values, which an update of some attributes leaves standing */
    struct draft draft;
    uint64_t count, size; /* of the messages that were injected */
};

void inbox_init(struct inbox *inbox, const struct mapping *mapping, const struct tick_scale *scale);
void inbox_free(struct inbox *inbox);

/* Whether some port is interested. Others may be about another object of the class, or other attributes. */
bool inbox_wants(const struct inbox *inbox, const struct rti_message *message);
/* Starts a problem that is about the message. */
void inbox_print_origin(const struct inbox *inbox, const struct rti_event *event, bytes *text);
/* Keeps a copy of a message that it wants. False, with a `problem`, if that is too large. */
bool inbox_add(struct inbox *inbox, const struct rti_event *event, wd_time tick, bytes *problem);

/* The latest two ticks that have had inputs. */
struct input_pace {
    wd_time last, before_last;
};

/* Injects those before the tick, for which nothing more can arrive. False, with a `problem`, if one is malformed. */
bool inbox_inject(struct inbox *inbox, wd_time before, struct stepper *stepper, struct input_pace *pace,
                  bytes *problem);
