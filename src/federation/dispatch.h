/* Sends the root's outputs to the federation. */
#pragma once

#include "federation/mapping.h"
#include "federation/membership.h"
#include "warpdevs/stepping.h"

struct dispatch {
    const struct mapping *mapping;
    const struct tick_scale *scale;
    struct membership *membership;
    uint32_t *channels; /* for each output of the root; NO_CHANNEL if it is left out of the federation */
    bytes encoded;
    VECTOR(struct rti_value) values;
    uint64_t count, size; /* of the messages that were sent */
};

void dispatch_init(struct dispatch *dispatch, const struct mapping *mapping, const struct model *model,
                   struct membership *membership);
void dispatch_free(struct dispatch *dispatch);
/* `port` is the output's position among the root's. False after a problem of the membership's. */
bool dispatch_send(struct dispatch *dispatch, const wd_output *output, uint32_t port, rti_time time);
