#include "base/hash.h"
#include "kernel/saving.h"

/* An input that lies under more transitions is cancelled at once, which pays for the search. */
enum { DEEPEST_LAZY_CANCELLATION = 64 };
/* Reading the clock and assigning blame cost as much as a small rollback, so after the first few only a sample is
 * measured. The period is a prime, so that it does not keep time with the model. */
enum { ROLLBACKS_ALL_MEASURED = 4096, SAMPLING_PERIOD = 31 };

/* The same goes for a long bag, which each cancellation would have to search. */
enum { LONGEST_BAG_TO_SEARCH = 1024 /* bytes */ };

struct delivery {
    struct record *record; /* of the transition at which the input is due; NULL if there is none */
    struct message *input; /* in that; NULL if it has not been taken */
    size_t depth;
};

static bool has_long_bag(struct record *record) {
    return (record->flags & RECORD_BAG) && record_bag(record)->size > LONGEST_BAG_TO_SEARCH;
}

static struct message *find_in_bag(struct record *record, const struct stamp *stamp) {
    if (!(record->flags & RECORD_BAG) || has_long_bag(record))
        return NULL;
    FOR_EACH_LOGGED_INPUT(input, record_bag(record)) {
        if (input->order == stamp->order && input->message.serial == stamp->serial)
            return &input->message;
    }
    return NULL;
}

/* No two inputs with one stamp are ever in a unit's history together, so the stamp is enough to find one. */
static struct delivery find_delivery(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    if (unit->progress.last < stamp->tick || unit->is_interior)
        return (struct delivery){0};
    const struct stamp taken =
        unit->is_parallel ? (struct stamp){stamp->tick, order_in_beat(order_transition_beat(stamp->order), unit->place)}
                          : *stamp;
    size_t depth = 0;
    for (uint64_t position = unit->history; position >= lp->history.log.floor; depth++) {
        struct record *record = history_record(&lp->history, position);
        if (stamp_before(&lp->chains, &record->stamp, &taken))
            break;
        if (!stamp_before(&lp->chains, &taken, &record->stamp))
            return (struct delivery){record, unit->is_parallel ? find_in_bag(record, stamp) : record_input(record),
                                     depth};
        position = record->previous;
    }
    return (struct delivery){0};
}

static struct message *find_cancelled(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    struct message *input = find_delivery(lp, unit, stamp).input;
    return input && input_is_cancelled(input) ? input : NULL;
}

static struct table_key tombstone_of(uint32_t sender, uint32_t id, wd_time tick, uint64_t serial) {
    /* Ids wrap around, but not while a message with the same stamp waits. */
    return (struct table_key){(uint64_t)sender << 32 | id, hash_step(0, (uint64_t)tick) + serial};
}

/* The anti-message names the pair that began the rollback, to take the blame for the rest of it. */
static void defer_undoing(struct lp *lp, const struct cancellation *cancellation, struct culprit culprit) {
    const struct stamp *stamp = &cancellation->stamp;
    const struct message anti_message = {stamp->serial, .kind = MESSAGE_ANTI, .receiver = cancellation->receiver,
                                         .blamed_sender = culprit.sender, .blamed_receiver = culprit.receiver};
    pending_add(&lp->pending, stamp->tick, stamp->order, message_new(&lp->pending.messages, anti_message, NULL));
    lp->rollback.anti_messages_until = MAX(lp->rollback.anti_messages_until, stamp->tick + 1);
    if (!(stamp->order & ORDER_FIRING))
        return;
    lp->rollback.saves_until = MAX(lp->rollback.saves_until, stamp->tick + 1);
    if (!lp->context.undo)
        execution_interrupt(&lp->execution);
}

static void cancel(struct lp *lp, const struct cancellation *cancellation, struct culprit culprit) {
    const struct stamp *stamp = &cancellation->stamp;
    struct atomic *receiver = population_at(&lp->population, cancellation->receiver);
    struct atomic *unit = unit_of(&lp->groups, receiver);
    const struct stamp taken = stamp_of_taking(unit, *stamp);
    if (unit->is_interior && interior_has_reached(lp, unit, &taken)) {
        interior_note_reached(lp, unit);
        fallback_breach(lp);
        return;
    }
    const struct delivery delivery = find_delivery(lp, unit, stamp);
    if (delivery.record && has_long_bag(delivery.record)) {
        interior_note_rollback(lp, unit);
        history_undo_from(lp, unit, &taken);
    }
    if (delivery.input && !input_is_cancelled(delivery.input)) {
        assert(delivery.input->id == cancellation->id && "an anti-message follows its own message");
        input_cancel(delivery.input);
        interior_note_reached(lp, unit);
        if (delivery.depth > DEEPEST_LAZY_CANCELLATION) {
            interior_note_rollback(lp, unit);
            history_undo_from(lp, unit, &taken);
            return;
        }
        defer_undoing(lp, cancellation, culprit);
    } else {
        table_put(&lp->rollback.tombstones,
                  tombstone_of(cancellation->sender, cancellation->id, stamp->tick, stamp->serial), 1);
    }
    receiver->cancelled++;
    pending_note_garbage(&lp->pending);
}

static void run_cancellations(struct lp *lp, struct culprit culprit) {
    struct rollback *rollback = &lp->rollback;
    while (rollback->cancellations.count > 0) {
        const struct cancellation cancellation = rollback->cancellations.items[--rollback->cancellations.count];
        cancel(lp, &cancellation, culprit);
    }
}

void rollback_recall(struct lp *lp, struct stamp stamp, uint32_t sender, uint32_t id, uint32_t place) {
    const uint32_t address = population_address(&lp->population, place);
    if (!(address & ADDRESS_REMOTE)) {
        VECTOR_PUSH(lp->rollback.cancellations) = (struct cancellation){stamp, address, sender, id};
        return;
    }
    /* After a stop, every rank rolls back by itself. */
    if (course_is_cut_short(&lp->course))
        return;
    const struct message anti_message = {stamp.serial, id, .kind = MESSAGE_ANTI, .receiver_place = place,
                                         .sender = sender};
    mattern_send(&lp->mattern, &stamp);
    channels_send(&lp->channels, address & ~ADDRESS_REMOTE, (struct item){stamp.tick, stamp.order, anti_message}, NULL);
    lp->rollback.anti_messages++;
}

/* How many rollbacks the next one stands for; 0 if it is not measured. */
static uint32_t next_weight(struct rollback *rollback) {
#ifdef WD_WITHOUT_EXPLANATION /* for scripts/explanation-cost */
    return 0;
#else
    if (rollback->rollbacks++ < ROLLBACKS_ALL_MEASURED)
        return 1;
    return rollback->rollbacks % SAMPLING_PERIOD == 0 ? SAMPLING_PERIOD : 0;
#endif
}

/* Undoes a unit's transitions, if one is given, and runs the cancellations. The culprit is charged with both. */
static void roll_back(struct lp *lp, struct atomic *unit, struct stamp stamp, struct culprit culprit) {
    const uint32_t weight = next_weight(&lp->rollback);
    const double start = weight > 0 ? stopwatch_read(&lp->stopwatch) : 0;
    const uint64_t before = lp_undone(lp);
    if (unit) {
        interior_note_rollback(lp, unit);
        const struct stamp taken = stamp_of_taking(unit, stamp);
        const wd_time next_firing = unit->progress.next;
        history_undo_from(lp, unit, &taken);
        if (UNLIKELY(lp->beacons.count > 0) && unit->progress.next != next_firing)
            beacons_make_wary(&lp->beacons, unit);
    }
    run_cancellations(lp, culprit);
    if (weight == 0)
        return;
    stopwatch_note_rollback(&lp->stopwatch, weight * (stopwatch_read(&lp->stopwatch) - start));
    culprit.undone = (lp_undone(lp) - before) * weight;
    if (culprit.undone > 0)
        blame_add(&lp->rollback.blame, culprit);
}

void rollback_cancel(struct lp *lp, struct cancellation cancellation) {
    VECTOR_PUSH(lp->rollback.cancellations) = cancellation;
    roll_back(lp, NULL, cancellation.stamp,
              (struct culprit){cancellation.sender, population_at(&lp->population, cancellation.receiver)->place});
}

static bool is_same_input(const struct message *old, const struct message *input, const void *data) {
    return old->receiver == input->receiver && old->sender == input->sender && old->port == input->port &&
           old->slot == input->slot && old->size == input->size &&
           memcmp(body_data(old + 1, old->size), data, input->size) == 0;
}

NEVER_INLINE bool rollback_admit(struct lp *lp, struct atomic *receiver, const struct message *input,
                                 const void *data) {
    struct atomic *unit = unit_of(&lp->groups, receiver);
    const struct stamp stamp = lp_stamp(lp);
    struct message *cancelled = rollback_concerns(receiver) ? find_cancelled(lp, unit, &stamp) : NULL;
    if (cancelled && is_same_input(cancelled, input, data)) {
        input_renew(cancelled, input->id);
        lp->rollback.renewed++;
        return false;
    }
    roll_back(lp, unit, stamp, (struct culprit){input->sender, receiver->place});
    return true;
}

void rollback_abandoned(struct lp *lp) {
    const struct stamp stamp = lp_stamp(lp);
    const uint32_t place = lp->context.atomic->place;
    history_undo_from(lp, unit_of(&lp->groups, lp->context.atomic), &stamp);
    run_cancellations(lp, (struct culprit){place, place});
}

/* Only for the units that have a record from `first_record` on. */
static void retreat(struct lp *lp, uint64_t first_record, struct stamp stamp) {
    FOR_EACH_RECORD_FROM(position, &lp->history, first_record) {
        const struct record *record = history_record(&lp->history, position);
        const struct stamp last = record_last_stamp(record);
        if (!(record->flags & RECORD_UNDONE) && !stamp_before(&lp->chains, &last, &stamp))
            history_undo_from(lp, unit_of(&lp->groups, record->atomic), &stamp);
    }
    /* Every input that these cancel is pending by now, so no anti-message is queued. */
    run_cancellations(lp, (struct culprit){0});
}

void rollback_retreat(struct lp *lp, struct stamp stamp) {
    retreat(lp, lp->history.log.floor, stamp);
}

void rollback_rehearsal(struct lp *lp, uint64_t first_record) {
    /* Not from the slice's first event: that may only refill a bag, and lie before what this rank has voted. */
    struct stamp least = STAMP_NEVER;
    FOR_EACH_RECORD_FROM(position, &lp->history, first_record) {
        least = stamp_min(&lp->chains, least, history_record(&lp->history, position)->stamp);
    }
    retreat(lp, first_record, least);
}

bool rollback_take_tombstone(struct lp *lp, wd_time tick, const struct message *input) {
    struct atomic *receiver = population_at(&lp->population, input->receiver);
    if (!rollback_concerns(receiver) ||
        !table_remove(&lp->rollback.tombstones, tombstone_of(input->sender, input->id, tick, input->serial)))
        return false;
    receiver->cancelled--;
    return true;
}

bool rollback_is_void(struct lp *lp, const struct event *event) {
    const struct message *message = event_message(event);
    if (message->kind != MESSAGE_ANTI)
        return rollback_take_tombstone(lp, event->tick, message);
    struct atomic *receiver = population_at(&lp->population, message->receiver);
    const struct stamp stamp = event_stamp(event);
    if (find_cancelled(lp, unit_of(&lp->groups, receiver), &stamp))
        return false;
    receiver->cancelled--;
    return true;
}

bool rollback_absorb(struct lp *lp, const struct event *event) {
    const struct message *message = event_message(event);
    if (rollback_is_void(lp, event))
        return true;
    if (message->kind != MESSAGE_ANTI)
        return false;
    struct atomic *receiver = population_at(&lp->population, message->receiver);
    struct atomic *unit = unit_of(&lp->groups, receiver);
    const struct stamp stamp = event_stamp(event);
    struct record *newest = history_record(&lp->history, unit->history);
    /* The receiver has had a later delivery of the same firing, at a time when the horizon would have spared it. */
    if (stamp.tick < lp->horizon.tick && newest->stamp.tick == stamp.tick && newest->stamp.order == stamp.order &&
        newest->stamp.serial > stamp.serial && !input_is_cancelled(record_input(newest)))
        lp_note(lp, MECHANISM_OVERTAKEN_ANTI_MESSAGE);
    receiver->cancelled--;
    roll_back(lp, unit, stamp, (struct culprit){message->blamed_sender, message->blamed_receiver});
    return true;
}

void rollback_trim(struct rollback *rollback) {
    if (rollback->tombstones.count == 0)
        table_free(&rollback->tombstones);
}

void rollback_forget(struct rollback *rollback) {
    table_free(&rollback->tombstones);
    rollback->saves_until = rollback->anti_messages_until = 0;
}

void rollback_free(struct rollback *rollback) {
    table_free(&rollback->tombstones);
    free(rollback->cancellations.items);
}
