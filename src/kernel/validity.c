/* The invariants of a logical process between its steps. */
#include "kernel/saving.h"

struct audit {
    struct lp *lp;
    const char *broken;
    uint64_t anti_messages;
};

static void expect(struct audit *audit, bool holds, const char *invariant) {
    if (!holds && !audit->broken)
        audit->broken = invariant;
}

static bool chain_never_rises(const struct chains *chains, uint64_t order) {
    if (!(order & ORDER_LONG))
        return true; /* no other fits in a word */
    const struct chain_node *nodes = chains->nodes.items;
    const struct chain_node *node = &nodes[order_node(order)];
    return chains_node_lives(chains, order_node(order)) && node->run.place < nodes[node->parent].run.place;
}

static void audit_event(void *argument, const struct event *event) {
    struct audit *audit = argument;
    struct lp *lp = audit->lp;
    const struct stamp stamp = event_stamp(event);
    expect(audit, chain_never_rises(&lp->chains, event->order), "a pending event's chain lives, and never rises");
    if (audit->broken)
        return;
    const struct stamp earliest = lp_has_bags(lp) ? round_start(lp->mattern.gvt) : lp->mattern.gvt;
    expect(audit, !stamp_before(&lp->chains, &stamp, &earliest),
           "no pending event lies before GVT, or before its round");
    if (!event_is_firing(event))
        audit->anti_messages += event_message(event)->kind == MESSAGE_ANTI;
}

static bool has_cancelled_input(struct record *record) {
    if (!(record->flags & RECORD_BAG))
        return (record->flags & RECORD_EXTERNAL) && input_is_cancelled(record_input(record));
    FOR_EACH_LOGGED_INPUT(input, record_bag(record)) {
        if (input_is_cancelled(&input->message))
            return true;
    }
    return false;
}

static void audit_bags(struct audit *audit) {
    const struct lp *lp = audit->lp;
    const struct bags *bags = &lp->bags;
    size_t movers = 0;
    size_t marked = 0;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        const bool is_marked = bags->marks && bags->marks[atomic->place];
        /* In a dense round, an output leaves the link idle. An atomic that has failed is no longer due. */
        const bool has_given_output =
            lp_is_alone(lp) && atomic_awaits_transition(atomic) && (is_marked || atomic->progress.next == bags->tick);
        movers += bags->newest[atomic->place] > LINK_IDLE || has_given_output;
        marked += is_marked;
    }
    size_t only_listed = 0;
    for (size_t i = bags->next_mover; i < bags->movers.count; i++)
        only_listed += !bags->marks || !bags->marks[bags->movers.items[i]];
    expect(audit, marked == 0 || bags->has_marked_movers, "only a dense round leaves marks");
    expect(audit, movers == marked + only_listed, "each atomic with a bag or an output is a mover, once");
    expect(audit, bags_are_open(&lp->bags) == (movers > 0), "a round is open only while it has movers left");
}

static void audit_unit(struct audit *audit, const struct atomic *unit) {
    const struct lp *lp = audit->lp;
    const struct history *history = &lp->history;
    struct stamp later = STAMP_NEVER;
    for (uint64_t position = unit->history; position >= history->log.floor && !audit->broken;) {
        struct record *record = history_record(history, position);
        const struct stamp last = record_last_stamp(record);
        expect(audit, !(record->flags & RECORD_UNDONE), "a unit's history holds no undone record");
        expect(audit, stamp_before(&lp->chains, &last, &later), "a unit's history is in order, with no stamp twice");
        expect(audit, record->previous < position, "a record links to an older one");
        if (has_cancelled_input(record))
            expect(audit, rollback_concerns(record->atomic), "a cancelled input has its anti-message in the queue");
        later = record->stamp;
        position = record->previous;
    }
}

bool lp_is_valid(struct lp *lp, const char **broken) {
    struct audit audit = {lp};
    const struct history *history = &lp->history;
    expect(&audit, lp->execution.deliveries.messages.count == 0 && !lp->execution.held,
           "no delivery is left over from an event");
    expect(&audit, lp->rollback.cancellations.count == 0, "no cancellation is left over from a rollback");
    expect(&audit, (lp->course.cause != CAUSE_NONE) == (lp->course.state >= COURSE_DRAINING),
           "a run drains or stands exactly when it has a cause to");
    uint64_t position = history->log.floor;
    while (position < history->log.end && history_record(history, position)->words > 0)
        position += record_bytes(history_record(history, position));
    expect(&audit, position == history->log.end, "the records fill the log exactly");
    if (lp_has_bags(lp))
        audit_bags(&audit);

    /* After a stop, a failure or a breach, nothing more is cancelled or collected. */
    if (!lp_is_alone(lp) && !course_is_cut_short(&lp->course) && !lp->fallback.is_breached) {
        event_queue_visit(&lp->pending.queue, audit_event, &audit);
        uint64_t cancelled = 0;
        FOR_EACH_ATOMIC(atomic, &lp->population) {
            cancelled += atomic->cancelled;
            /* Restored work is covered from the first GVT on. */
            expect(&audit, atomic->progress.last <= lp->throttle.frontier.tick || lp->mattern.gvt.tick == 0,
                   "all work lies before the frontier");
            const struct atomic *unit = unit_of(&lp->groups, atomic);
            if (unit->place == atomic->place && !unit->is_interior)
                audit_unit(&audit, unit);
        }
        expect(&audit, cancelled == audit.anti_messages + lp->rollback.tombstones.count,
               "the atomics' cancellations are the tombstones and the queued anti-messages");
    }
    *broken = audit.broken;
    return !audit.broken;
}
