#include "federation/stages.h"

#include <endian.h>

enum { FEDERATE, HAS_ENDED, MEMBERS };

enum rti_result stages_declare(struct stages *stages, const struct rti_services *services, struct rti *rti,
                               uint32_t channel) {
    static const char *const members[MEMBERS] = {STAGE_FEDERATE, STAGE_HAS_ENDED};
    *stages = (struct stages){true, channel};
    const enum rti_result result =
        services->declare(rti, &(struct rti_class){STAGE_CLASS, false, true, members, MEMBERS});
    if (result != RTI_OK)
        return result;
    return services->declare(rti, &(struct rti_class){STAGE_CLASS, false, false, members, MEMBERS});
}

enum rti_result stages_tell(const struct stages *stages, const struct rti_services *services, struct rti *rti,
                            const char *name, bool has_ended) {
    if (!stages->is_declared)
        return RTI_OK;
    const uint32_t length = htobe32((uint32_t)strlen(name));
    const uint32_t flag = htobe32(has_ended);
    bytes opaque = {0};
    bytes_append(&opaque, &length, sizeof length);
    bytes_append_text(&opaque, name);
    const struct rti_value values[MEMBERS] = {{opaque.items, opaque.count, true}, {&flag, sizeof flag, true}};
    const enum rti_result result = services->send(rti, &(struct rti_message){stages->channel, .values = values});
    bytes_free(&opaque);
    return result;
}

bool stages_hear(struct stages *stages, const struct rti_message *message) {
    if (!stages->is_declared || message->channel != stages->channel + 1)
        return false;
    const struct rti_value opaque = message->values[FEDERATE];
    uint32_t has_ended = 0;
    if (opaque.size < sizeof(uint32_t) || message->values[HAS_ENDED].size != sizeof has_ended)
        return true;
    memcpy(&has_ended, message->values[HAS_ENDED].data, sizeof has_ended);
    const size_t length = opaque.size - sizeof(uint32_t);
    char *name = memcpy(allocate_zeroed(length + 1, 1), (const char *)opaque.data + sizeof(uint32_t), length);
    for (size_t i = stages->running.count; i-- > 0;) {
        if (strcmp(stages->running.items[i], name) == 0) {
            free(stages->running.items[i]);
            stages->running.items[i] = stages->running.items[--stages->running.count];
        }
    }
    if (has_ended)
        free(name);
    else
        VECTOR_PUSH(stages->running) = name;
    return true;
}

void stages_free(struct stages *stages) {
    while (stages->running.count > 0)
        free(stages->running.items[--stages->running.count]);
    free((void *)stages->running.items);
}
