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
                            const struct peer *self) {
    if (!stages->is_declared)
        return RTI_OK;
    const uint32_t length = htobe32((uint32_t)self->name.count);
    const uint32_t flag = htobe32(self->has_ended);
    bytes opaque = {0};
    bytes_append(&opaque, &length, sizeof length);
    bytes_append_all(&opaque, &self->name);
    bytes tag = {0};
    bytes_append_all(&tag, &self->tick);
    bytes_append_char(&tag, '\n');
    bytes_append_all(&tag, &self->model_tick);
    const struct rti_value values[MEMBERS] = {{opaque.items, opaque.count, true}, {&flag, sizeof flag, true}};
    const enum rti_result result = services->send(
        rti, &(struct rti_message){stages->channel, .values = values, .tag = {tag.items, tag.count, true}});
    bytes_free(&opaque);
    bytes_free(&tag);
    return result;
}

struct peer *stages_find(const struct stages *stages, const char *name) {
    for (size_t i = 0; i < stages->peers.count; i++)
        if (strcmp(bytes_text(&stages->peers.items[i].name), name) == 0)
            return &stages->peers.items[i];
    return NULL;
}

struct peer *stages_find_running(const struct stages *stages) {
    for (size_t i = 0; i < stages->peers.count; i++)
        if (!stages->peers.items[i].has_ended)
            return &stages->peers.items[i];
    return NULL;
}

static void read_ticks(struct rti_value tag, struct peer *peer) {
    const char *start = tag.data;
    const char *line_feed = tag.size > 0 ? memchr(start, '\n', tag.size) : NULL;
    if (!line_feed)
        return;
    bytes_append(&peer->tick, start, (size_t)(line_feed - start));
    const char *rest = line_feed + 1;
    if (rest < start + tag.size)
        bytes_append(&peer->model_tick, rest, (size_t)(start + tag.size - rest));
}

bool stages_hear(struct stages *stages, const struct rti_message *message) {
    if (!stages->is_declared || message->channel != stages->channel + 1)
        return false;
    const struct rti_value opaque = message->values[FEDERATE];
    uint32_t has_ended = 0;
    if (opaque.size < sizeof(uint32_t) || message->values[HAS_ENDED].size != sizeof has_ended)
        return true;
    memcpy(&has_ended, message->values[HAS_ENDED].data, sizeof has_ended);
    struct peer peer = {.has_ended = has_ended != 0};
    bytes_append(&peer.name, (const char *)opaque.data + sizeof(uint32_t), opaque.size - sizeof(uint32_t));
    read_ticks(message->tag, &peer);
    struct peer *known = stages_find(stages, bytes_text(&peer.name));
    if (known) {
        peer_free(known);
        *known = peer;
    } else {
        VECTOR_PUSH(stages->peers) = peer;
    }
    return true;
}

void peer_free(struct peer *peer) {
    bytes_free(&peer->name);
    bytes_free(&peer->tick);
    bytes_free(&peer->model_tick);
}

void stages_free(struct stages *stages) {
    for (size_t i = 0; i < stages->peers.count; i++)
        peer_free(&stages->peers.items[i]);
    free(stages->peers.items);
}
