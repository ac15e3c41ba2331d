#include "kernel/rollback.h"

#include "base/hash.h"

/* An input that lies under more transitions is cancelled at once, which pays for the search. */
enum { DEEPEST_LAZY_CANCELLATION = 64 };

struct delivery {
    uint64_t position; /* of its record; 0 if there is none */
    size_t depth;
};

/* No two inputs with one stamp are ever in a unit's history together. */
static struct delivery find_delivery(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    if (unit->progress.last < stamp->tick)
        return (struct delivery){0};
    for (struct delivery delivery = {unit->history}; delivery.position >= lp->log.floor; delivery.depth++) {
        const struct record *record = history_record(lp, delivery.position);
        if (!stamp_before(&lp->chains, stamp, &record->stamp))
            return stamp_before(&lp->chains, &record->stamp, stamp) ? (struct delivery){0} : delivery;
        delivery.position = record->previous;
    }
    return (struct delivery){0};
}

static struct record *find_cancelled(const struct lp *lp, const struct atomic *unit, const struct stamp *stamp) {
    const uint64_t position = find_delivery(lp, unit, stamp).position;
    return position && (history_record(lp, position)->flags & RECORD_CANCELLED) ? history_record(lp, position) : NULL;
}

static struct table_key tombstone_of(uint32_t sender, uint32_t id, wd_time tick, uint64_t serial) {
    /* Ids wrap around, but not while a message with the same stamp waits. */
    return (struct table_key){(uint64_t)sender << 32 | id, hash_step(0, (uint64_t)tick) + serial};
}

/* The anti-message names the pair that began the rollback, to take the blame for the rest of it. */
static void defer_undoing(struct lp *lp, const struct cancellation *cancellation, struct culprit culprit) {
    const struct message anti_message = {cancellation->stamp.serial, .kind = ITEM_ANTI_MESSAGE,
                                         .receiver = cancellation->receiver, .sender = culprit.sender,
                                         .slot = culprit.receiver};
    lp_enqueue(lp, &lp->queue, cancellation->stamp.tick, cancellation->stamp.order, anti_message, NULL);
    if (!(cancellation->stamp.order & ORDER_FIRING))
        return;
    /* A firing's deliveries skip the queue, and so may overtake the anti-message. They must then be saved. */
    lp->unsaved_from = MAX(lp->unsaved_from, cancellation->stamp.tick + 1);
    lp->events_left = lp->context.undo ? lp->events_left : 0;
}

static void cancel(struct lp *lp, const struct cancellation *cancellation, struct culprit culprit) {
    const struct stamp *stamp = &cancellation->stamp;
    struct atomic *receiver = population_at(&lp->population, cancellation->receiver);
    struct atomic *unit = unit_of(&lp->groups, receiver);
    const struct delivery delivery = find_delivery(lp, unit, stamp);
    struct record *record = delivery.position ? history_record(lp, delivery.position) : NULL;
    if (record && !(record->flags & RECORD_CANCELLED)) {
        record->flags |= RECORD_CANCELLED;
        if (delivery.depth > DEEPEST_LAZY_CANCELLATION) {
            history_undo_from(lp, unit, stamp);
            return;
        }
        defer_undoing(lp, cancellation, culprit);
    } else {
        table_put(&lp->tombstones, tombstone_of(cancellation->sender, cancellation->id, stamp->tick, stamp->serial), 1);
    }
    receiver->cancelled++;
    lp->garbage++;
}

static void run_cancellations(struct lp *lp, struct culprit culprit) {
    while (lp->cancellations.count > 0) {
        const struct cancellation cancellation = lp->cancellations.items[--lp->cancellations.count];
        cancel(lp, &cancellation, culprit);
    }
}

/* Undoes a unit's transitions, if one is given, and runs the cancellations. The steps that are timed charge the culprit
 * with both. */
static void roll_back(struct lp *lp, struct atomic *unit, struct stamp stamp, struct culprit culprit) {
    const enum spent former = stopwatch_switch(&lp->stopwatch, SPENT_UNDONE);
    const uint64_t before = lp->counts.undone;
    if (unit)
        history_undo_from(lp, unit, &stamp);
    run_cancellations(lp, culprit);
    culprit.undone = (lp->counts.undone - before) * stopwatch_weight(&lp->stopwatch);
    if (culprit.undone > 0)
        blame_add(&lp->blame, culprit);
    stopwatch_switch(&lp->stopwatch, former);
}

void rollback_cancel(struct lp *lp, struct cancellation cancellation) {
    VECTOR_PUSH(lp->cancellations) = cancellation;
    roll_back(lp, NULL, cancellation.stamp,
              (struct culprit){cancellation.sender, population_at(&lp->population, cancellation.receiver)->place});
}

static bool is_same_input(const struct message *old, const struct message *input, const void *data) {
    return old->receiver == input->receiver && old->sender == input->sender && old->port == input->port &&
           old->slot == input->slot && old->size == input->size && memcmp(old + 1, data, input->size) == 0;
}

NEVER_INLINE bool rollback_admit(struct lp *lp, struct atomic *receiver, const struct message *input,
                                 const void *data) {
    struct atomic *unit = unit_of(&lp->groups, receiver);
    const struct stamp stamp = lp_stamp(lp);
    struct record *record = rollback_concerns(receiver) ? find_cancelled(lp, unit, &stamp) : NULL;
    if (record && is_same_input(history_input(record), input, data)) {
        record->flags ^= RECORD_CANCELLED;
        history_input(record)->id = input->id;
        lp->counts.renewed++;
        return false;
    }
    roll_back(lp, unit, stamp, (struct culprit){input->sender, receiver->place});
    return true;
}

void rollback_retreat(struct lp *lp, struct stamp stamp) {
    FOR_EACH_RECORD(position, lp) {
        const struct record *record = history_record(lp, position);
        const struct stamp last = history_last_stamp(record);
        if (!(record->flags & RECORD_UNDONE) && !stamp_before(&lp->chains, &last, &stamp))
            history_undo_from(lp, unit_of(&lp->groups, record->atomic), &stamp);
    }
    /* Every input that these cancel is pending by now, so no anti-message is queued. */
    run_cancellations(lp, (struct culprit){0});
}

bool rollback_is_void(struct lp *lp, const struct event *event) {
    const struct message *message = event_message(event);
    struct atomic *receiver = population_at(&lp->population, message->receiver);
    const struct stamp stamp = event_stamp(event);
    const bool is_void =
        message->kind == ITEM_ANTI_MESSAGE
            ? !find_cancelled(lp, unit_of(&lp->groups, receiver), &stamp)
            : table_remove(&lp->tombstones, tombstone_of(message->sender, message->id, stamp.tick, stamp.serial));
    receiver->cancelled -= is_void;
    return is_void;
}

bool rollback_absorb(struct lp *lp, const struct event *event) {
    const struct message *message = event_message(event);
    if (rollback_is_void(lp, event))
        return true;
    if (message->kind != ITEM_ANTI_MESSAGE)
        return false;
    struct atomic *receiver = population_at(&lp->population, message->receiver);
    receiver->cancelled--;
    roll_back(lp, unit_of(&lp->groups, receiver), event_stamp(event), (struct culprit){message->sender, message->slot});
    return true;
}
