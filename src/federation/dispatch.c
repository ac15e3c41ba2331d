#include "federation/dispatch.h"

#include <endian.h>

#define NO_CHANNEL UINT32_MAX

void dispatch_init(struct dispatch *dispatch, const struct mapping *mapping, const struct model *model,
                   struct membership *membership) {
    const uint32_t ports = model->root->interface.outputs.count;
    *dispatch = (struct dispatch){mapping, &model->scale, membership, allocate_zeroed(ports + 1, sizeof(uint32_t))};
    for (uint32_t port = 0; port < ports; port++)
        dispatch->channels[port] = NO_CHANNEL;
    for (uint32_t channel = 0; channel < mapping->count; channel++)
        if (!mapping->bindings[channel].is_input)
            dispatch->channels[mapping->bindings[channel].number] = channel;
}

void dispatch_free(struct dispatch *dispatch) {
    free(dispatch->channels);
    free(dispatch->values.items);
    bytes_free(&dispatch->encoded);
}

/* Fills the `values`. */
static bool encode(struct dispatch *dispatch, const struct binding *binding, const wd_output *output, bytes *reason) {
    const wd_port_type *type = binding->port->type;
    if (type && type->fields && output->size != type->size) {
        bytes_printf(reason, "it has %zu bytes, and the port's type has %zu", output->size, type->size);
        return false;
    }
    if (binding->is_object && output->index >= binding->instance_count) {
        bytes_printf(reason, "the mapping has only %zu \"instances\" for it", binding->instance_count);
        return false;
    }
    const wd_message message = {binding->number, output->index, output->data, output->size};
    dispatch->encoded.count = dispatch->values.count = 0;
    for (size_t i = 0; i < binding->member_count; i++) {
        const size_t start = dispatch->encoded.count;
        if (!member_encode(&binding->members[i], dispatch->scale, &message, &dispatch->encoded, reason))
            return false;
        VECTOR_PUSH(dispatch->values) = (struct rti_value){NULL, dispatch->encoded.count - start, true};
    }
    /* Only now has the buffer stopped moving. */
    const char *data = bytes_text(&dispatch->encoded);
    for (size_t i = 0; i < binding->member_count; i++) {
        dispatch->values.items[i].data = data;
        data += dispatch->values.items[i].size;
    }
    return true;
}

static bool fail_for(struct dispatch *dispatch, const struct binding *binding, const wd_output *output, bytes *reason) {
    bytes what = {0};
    port_print(&(struct ports){1, 1, (struct port *)binding->port}, 0, output->index, &what);
    bytes_append_text(&what, " at time ");
    ticks_print(dispatch->scale, output->time, &what);
    membership_fail(dispatch->membership, "cannot send the output %s: %s", bytes_text(&what), bytes_text(reason));
    bytes_free(&what);
    bytes_free(reason);
    return false;
}

bool dispatch_send(struct dispatch *dispatch, const wd_output *output, uint32_t port, rti_time time) {
    const uint32_t channel = dispatch->channels[port];
    if (channel == NO_CHANNEL)
        return true;
    const struct binding *binding = &dispatch->mapping->bindings[channel];
    bytes reason = {0};
    if (!encode(dispatch, binding, output, &reason))
        return fail_for(dispatch, binding, output, &reason);
    /* As an HLAinteger64BE, the number sorts in the same way as its bytes. */
    const uint64_t number = htobe64(dispatch->count++);
    dispatch->size += output->size;
    const struct rti_message message = {channel,
                                        binding->is_object ? binding->instances[output->index] : NULL,
                                        dispatch->values.items,
                                        {&number, sizeof number, true},
                                        true,
                                        time};
    struct membership *membership = dispatch->membership;
    return membership_check(membership, membership->config.services->send(membership->rti, &message), "send %s",
                            binding->class_name);
}
