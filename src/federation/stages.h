/* Our federates tell each other when they start and when they end, by an interaction that no other federate sees.
 *
 * An RTI completes a synchronisation point once all who are left have achieved it, and need not say that one has gone.
 * Without these messages, a federate that waits at the last point could not tell a partner's death from its end.
 *
 * The message's tag says what the sender's times count: the federation's tick or nothing, a line feed, and the model's
 * tick. */
#pragma once

#include "base/bytes.h"
#include "federation/rti.h"

#define STAGE_CLASS "WarpdevsStage"
/* An HLAopaqueData of UTF-8, and an HLAboolean. */
#define STAGE_FEDERATE "federate"
#define STAGE_HAS_ENDED "hasEnded"

/* What another federate of ours has last told. Either tick may be empty. */
struct peer {
    bytes name, tick, model_tick;
    bool has_ended;
};

/* Zero is none declared. */
struct stages {
    bool is_declared;
    uint32_t channel; /* on which it sends; it hears on the next */
    VECTOR(struct peer) peers;
};

/* `channel` is the next to be declared. */
enum rti_result stages_declare(struct stages *stages, const struct rti_services *services, struct rti *rti,
                               uint32_t channel);
enum rti_result stages_tell(const struct stages *stages, const struct rti_services *services, struct rti *rti,
                            const struct peer *self);
/* False if the message is of another class. */
bool stages_hear(struct stages *stages, const struct rti_message *message);
/* Each is NULL if there is none. */
struct peer *stages_find(const struct stages *stages, const char *name);
struct peer *stages_find_running(const struct stages *stages);
void peer_free(struct peer *peer);
void stages_free(struct stages *stages);
