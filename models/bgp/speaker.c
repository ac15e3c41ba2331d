#include "bgp/speaker.h"

#include <math.h>
#include <string.h>

enum { IN, ORIGINATE };
enum { MOST_HOPS = 1000, SPARE_HOPS = 2, HOP_TEXT_SIZE = sizeof "4294967295" };

/* In place of a session. */
enum { NO_SESSION = INT32_MAX };

/* What a neighbour has announced: an entry of the Adj-RIB-In. */
struct offer {
    uint32_t first_hop;    /* in the speaker's `offered_hops` */
    uint16_t length, room; /* a length of 0 is no route */
};

/* What a neighbour has been told: an entry of the Adj-RIB-Out. */
struct advert {
    uint64_t fingerprint; /* of the path; 0 for none */
    wd_time quiet_until;  /* the MRAI timer */
    bool queued;          /* it is in the speaker's `held` */
};

struct speaker {
    wd_array offers, offered_hops;
    wd_array adverts; /* only the customers', until a route may go to the others */
    wd_heap held;     /* sessions with an update that waits for their timer */

    wd_array path; /* the selected route, starting with this AS; empty if there is none */
    uint64_t fingerprint;
    uint32_t next_hop; /* a session; NO_SESSION at the origin too */
    bool originates, was_origin;
    bool must_export; /* the route has just changed */
    wd_timer decision;

    wd_time changed_at;
    uint32_t changes, announcements, withdrawals, received, loops;
};

static const struct as *own_as(const wd_context *ctx) {
    return &((const struct bgp_speakers *)wd_parameters(ctx))->graph->ases[wd_index(ctx)];
}

static wd_time jittered(wd_context *ctx, wd_time longest) {
    const double jitter = ((const struct bgp_speakers *)wd_parameters(ctx))->jitter;
    return longest - (wd_time)wd_uniform(ctx, 0, jitter * (double)longest);
}

static void speaker_init(wd_context *ctx, void *state) {
    struct speaker *speaker = state;
    speaker->next_hop = NO_SESSION;
    wd_array_extend(ctx, &speaker->offers, as_degree(own_as(ctx)), sizeof(struct offer));
}

/* ---- Import ---- */

/* Lower is better: by relation, then length, then the neighbour's number. */
static uint64_t rank_of(const struct as *as, uint32_t session, size_t length) {
    return length == 0 ? UINT64_MAX : (uint64_t)as_relation(as, session) << 48 | (uint64_t)length << 32 | session;
}

static void store_offer(wd_context *ctx, struct speaker *speaker, uint32_t session, const uint32_t *hops,
                        size_t length) {
    struct offer *offer = wd_array_edit(ctx, &speaker->offers, session);
    offer->length = (uint16_t)length;
    if (length > offer->room) {
        /* Doubling keeps the abandoned room below what is in use. */
        offer->room = (uint16_t)(offer->room ? 2 * length : length + SPARE_HOPS);
        offer->first_hop = speaker->offered_hops.count;
        wd_array_extend(ctx, &speaker->offered_hops, offer->room, sizeof *hops);
    }
    if (length > 0)
        memcpy(wd_array_edit_span(ctx, &speaker->offered_hops, offer->first_hop, length), hops, length * sizeof *hops);
}

/* Returns whether the update can change the selected route. */
static bool import_update(wd_context *ctx, struct speaker *speaker, const wd_message *update) {
    const struct as *as = own_as(ctx);
    const uint32_t *hops = update->data;
    size_t length = update->size / sizeof *hops;
    if (length > MOST_HOPS)
        wd_fail(ctx, "AS %u is sent a path of more than %d hops, which is the limit", as->number, MOST_HOPS);
    speaker->received++;
    for (size_t i = 0; i < length; i++) {
        if (hops[i] == as->number) {
            speaker->loops++;
            length = 0; /* it still replaces the neighbour's earlier route */
        }
    }
    store_offer(ctx, speaker, update->index, hops, length);
    const size_t selected_length = speaker->next_hop == NO_SESSION ? 0 : speaker->path.count - 1;
    return !speaker->originates &&
           (update->index == speaker->next_hop ||
            rank_of(as, update->index, length) < rank_of(as, speaker->next_hop, selected_length));
}

static void speaker_external(wd_context *ctx, void *state, const wd_message *input) {
    struct speaker *speaker = state;
    if (input->port == ORIGINATE)
        speaker->originates = *(const bool *)wd_payload(ctx, input, sizeof(bool));
    speaker->was_origin |= speaker->originates;
    const bool matters = input->port == ORIGINATE || import_update(ctx, speaker, input);
    if (matters && wd_timer_deadline(speaker->decision) == WD_NEVER)
        wd_timer_set(ctx, &speaker->decision,
                     jittered(ctx, ((const struct bgp_speakers *)wd_parameters(ctx))->processing));
    else
        wd_keep_timer(ctx);
}

/* ---- Decision ---- */

static uint32_t best_session(wd_context *ctx, const struct speaker *speaker) {
    const struct as *as = own_as(ctx);
    const struct offer *offers = wd_array_span(ctx, &speaker->offers, 0, speaker->offers.count);
    uint64_t best = UINT64_MAX;
    for (uint32_t session = 0; session < speaker->offers.count; session++) {
        const uint64_t rank = rank_of(as, session, offers[session].length);
        best = rank < best ? rank : best;
    }
    return best == UINT64_MAX ? NO_SESSION : (uint32_t)best;
}

static uint64_t fingerprint_of(const uint32_t *hops, size_t length) {
    uint64_t hash = length;
    for (size_t i = 0; i < length; i++) {
        hash = (hash << 32 ^ hash >> 32 ^ hops[i]) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 29;
    }
    return hash | 1;
}

/* Returns whether the route changed. */
static bool decide(wd_context *ctx, struct speaker *speaker) {
    wd_timer_cancel(&speaker->decision);
    speaker->next_hop = speaker->originates ? NO_SESSION : best_session(ctx, speaker);
    wd_array_truncate(ctx, &speaker->path, 0);
    uint64_t fingerprint = 0;
    if (speaker->originates || speaker->next_hop != NO_SESSION) {
        const struct offer offer = speaker->originates
                                       ? (struct offer){0}
                                       : *(const struct offer *)wd_array_at(ctx, &speaker->offers, speaker->next_hop);
        uint32_t *hops = wd_array_extend(ctx, &speaker->path, 1U + offer.length, sizeof *hops);
        hops[0] = own_as(ctx)->number;
        if (offer.length > 0)
            memcpy(hops + 1, wd_array_span(ctx, &speaker->offered_hops, offer.first_hop, offer.length),
                   offer.length * sizeof *hops);
        fingerprint = fingerprint_of(hops, speaker->path.count);
    }
    if (fingerprint == speaker->fingerprint)
        return false;
    speaker->fingerprint = fingerprint;
    speaker->changes++;
    speaker->changed_at = wd_now(ctx);
    return true;
}

/* ---- Export ---- */

/* Own and customers' routes go to every session, and others only to customers. */
static uint32_t audience(const wd_context *ctx, const struct speaker *speaker) {
    const struct as *as = own_as(ctx);
    if (speaker->path.count == 0)
        return 0;
    const bool to_all = speaker->next_hop == NO_SESSION || as_relation(as, speaker->next_hop) == CUSTOMER;
    return to_all ? as_degree(as) : as->ends[CUSTOMER];
}

static void begin_export(wd_context *ctx, struct speaker *speaker) {
    const uint32_t wanted = audience(ctx, speaker);
    if (wanted > speaker->adverts.count)
        wd_array_extend(ctx, &speaker->adverts, wanted - speaker->adverts.count, sizeof(struct advert));
    speaker->must_export = speaker->adverts.count > 0;
}

enum step { NOTHING, HOLD, ANNOUNCE, WITHDRAW };

static enum step step_for(const wd_context *ctx, const struct speaker *speaker, uint32_t session,
                          const struct advert *advert) {
    const bool gets_route = session < audience(ctx, speaker) && session != speaker->next_hop;
    if (advert->fingerprint == (gets_route ? speaker->fingerprint : 0))
        return NOTHING;
    const bool is_paced =
        gets_route || ((const struct bgp_speakers *)wd_parameters(ctx))->withdrawals == WITHDRAW_PACED;
    return is_paced && wd_now(ctx) < advert->quiet_until ? HOLD : gets_route ? ANNOUNCE : WITHDRAW;
}

struct sessions {
    uint32_t first, count;
};

/* Those that this firing serves: all after a change, none for a decision, or the one whose timer ran out. */
static struct sessions due_sessions(wd_context *ctx, const struct speaker *speaker) {
    if (speaker->must_export)
        return (struct sessions){0, speaker->adverts.count};
    if (wd_timer_deadline(speaker->decision) == wd_now(ctx))
        return (struct sessions){0, 0};
    return (struct sessions){*(const uint32_t *)wd_heap_top(ctx, &speaker->held), 1};
}

static wd_time speaker_time_advance(wd_context *ctx, const void *state) {
    const struct speaker *speaker = state;
    if (speaker->must_export)
        return 0;
    const wd_time decision = wd_timer_deadline(speaker->decision);
    const wd_time release = speaker->held.count > 0 ? wd_heap_top_priority(ctx, &speaker->held) : WD_NEVER;
    const wd_time next = decision < release ? decision : release;
    return next == WD_NEVER ? WD_NEVER : next - wd_now(ctx);
}

static void speaker_output(wd_context *ctx, const void *state) {
    const struct speaker *speaker = state;
    const struct sessions due = due_sessions(ctx, speaker);
    const struct advert *adverts = wd_array_span(ctx, &speaker->adverts, due.first, due.count);
    const uint32_t *hops = wd_array_span(ctx, &speaker->path, 0, speaker->path.count);
    for (uint32_t i = 0; i < due.count; i++) {
        const enum step step = step_for(ctx, speaker, due.first + i, &adverts[i]);
        if (step == ANNOUNCE || step == WITHDRAW)
            wd_send_to(ctx, 0, due.first + i, 0, hops, step == ANNOUNCE ? speaker->path.count * sizeof *hops : 0);
    }
}

/* Notes what the output function did for the session. */
static void note_step(wd_context *ctx, struct speaker *speaker, uint32_t session, struct advert *advert) {
    const struct bgp_speakers *speakers = wd_parameters(ctx);
    const enum step step = step_for(ctx, speaker, session, advert);
    if (step == HOLD && !advert->queued) {
        advert->queued = true;
        wd_heap_push(ctx, &speaker->held, advert->quiet_until, &session, sizeof session);
    }
    if (step != ANNOUNCE && step != WITHDRAW)
        return;
    advert->fingerprint = step == ANNOUNCE ? speaker->fingerprint : 0;
    speaker->announcements += step == ANNOUNCE;
    speaker->withdrawals += step == WITHDRAW;
    if (step == ANNOUNCE || speakers->withdrawals == WITHDRAW_PACED) {
        wd_timer mrai;
        wd_timer_set(ctx, &mrai, jittered(ctx, speakers->mrai));
        advert->quiet_until = wd_timer_deadline(mrai);
    }
}

static void speaker_internal(wd_context *ctx, void *state) {
    struct speaker *speaker = state;
    const struct sessions due = due_sessions(ctx, speaker);
    if (due.count == 0) {
        if (decide(ctx, speaker))
            begin_export(ctx, speaker);
        return;
    }
    struct advert *adverts = wd_array_edit_span(ctx, &speaker->adverts, due.first, due.count);
    if (!speaker->must_export) {
        wd_heap_pop(ctx, &speaker->held);
        adverts->queued = false;
    }
    speaker->must_export = false;
    for (uint32_t i = 0; i < due.count; i++)
        note_step(ctx, speaker, due.first + i, &adverts[i]);
}

/* ---- What it shows ---- */

static void print_hops(wd_context *ctx, const uint32_t *hops, size_t length, const char *if_none) {
    wd_print(ctx, "%s", length == 0 ? if_none : "");
    for (size_t i = 0; i < length; i++)
        wd_print(ctx, "%s%u", i > 0 ? " " : "", hops[i]);
}

static void speaker_print(wd_context *ctx, const void *state) {
    const wd_array *path = &((const struct speaker *)state)->path;
    print_hops(ctx, wd_array_span(ctx, path, 0, path->count), path->count, "no route");
}

static void update_print(wd_context *ctx, const wd_message *update) {
    print_hops(ctx, update->data, update->size / sizeof(uint32_t), "withdraw");
}

enum { VIA_NONE = RELATIONS, VIA_ORIGIN };

struct route_row {
    int64_t as;
    int via;
    int64_t length;
    const char *path;
    wd_time changed_at;
    int64_t changes;
};

static const wd_table routes_table = {
    "routes.csv",
    (const wd_field[]){
        {WD_FIELD(struct route_row, as, WD_INTEGER)},
        {WD_FIELD(struct route_row, via, WD_CHOICE),
         .choices = WD_NAMES("customer", "peer", "provider", "none", "origin")},
        {WD_FIELD(struct route_row, length, WD_INTEGER)},
        {WD_FIELD(struct route_row, path, WD_TEXT)},
        {WD_FIELD(struct route_row, changed_at, WD_TIME)},
        {WD_FIELD(struct route_row, changes, WD_INTEGER)},
        {0},
    },
};

static void record_route(wd_context *ctx, const struct speaker *speaker, int via, int64_t length) {
    char text[MOST_HOPS * HOP_TEXT_SIZE + 1];
    char *start = text + sizeof text;
    *--start = '\0';
    const uint32_t *hops = wd_array_span(ctx, &speaker->path, 0, speaker->path.count);
    for (int64_t i = length; i > 0; i--) {
        uint32_t rest = hops[i];
        do
            *--start = (char)('0' + rest % 10);
        while (rest /= 10);
        *--start = ' ';
    }
    const wd_time changed_at = speaker->changes > 0 ? speaker->changed_at : WD_NEVER;
    wd_record(
        ctx, &routes_table,
        &(struct route_row){own_as(ctx)->number, via, length, start + (length > 0), changed_at, speaker->changes});
}

static int64_t count_unfinished_work(wd_context *ctx, const struct speaker *speaker) {
    int64_t count = wd_timer_deadline(speaker->decision) != WD_NEVER;
    const bool may_owe_updates = speaker->held.count > 0 || speaker->must_export;
    for (uint32_t session = 0; may_owe_updates && session < speaker->adverts.count; session++)
        count += step_for(ctx, speaker, session, wd_array_at(ctx, &speaker->adverts, session)) != NOTHING;
    return count;
}

static void speaker_report(wd_context *ctx, const void *state) {
    const struct speaker *speaker = state;
    const bool has_next_hop = speaker->next_hop != NO_SESSION;
    const int via = has_next_hop          ? (int)as_relation(own_as(ctx), speaker->next_hop)
                    : speaker->was_origin ? VIA_ORIGIN
                                          : VIA_NONE;
    const int64_t length = has_next_hop ? speaker->path.count - 1 : 0;
    const int64_t updates = (int64_t)speaker->announcements + speaker->withdrawals;
    wd_report_count(ctx, "via_customer", via == CUSTOMER);
    wd_report_count(ctx, "via_peer", via == PEER);
    wd_report_count(ctx, "via_provider", via == PROVIDER);
    wd_report_count(ctx, "no_route", via == VIA_NONE);
    wd_report_count(ctx, "path_length_sum", length);
    wd_report_count(ctx, "updates", updates);
    wd_report_count(ctx, "withdrawals", speaker->withdrawals);
    wd_report_count(ctx, "loops_detected", speaker->loops);
    wd_report_count(ctx, "route_changes", speaker->changes);
    wd_report_count(ctx, "_unsettled", updates - speaker->received + count_unfinished_work(ctx, speaker));
    wd_report_max(ctx, BGP_LAST_CHANGE, (double)speaker->changed_at);
    record_route(ctx, speaker, via, length);
}

static void speaker_observe(wd_context *ctx, const void *state, double *values) {
    const struct speaker *speaker = state;
    const bool has_next_hop = speaker->next_hop != NO_SESSION;
    values[0] = !has_next_hop && !speaker->was_origin;
    values[1] = has_next_hop ? speaker->path.count - 1.0 : NAN;
    values[2] = (double)speaker->announcements + speaker->withdrawals;
    values[3] = speaker->changes;
}

static void speaker_summarize(wd_results *results, const void *parameters) {
    const bool is_settled = wd_results_value(results, "_unsettled") == 0;
    const double last_change = wd_results_to_units(results, wd_results_value(results, BGP_LAST_CHANGE));
    wd_results_set(results, "converged_at", is_settled ? last_change : NAN);
}

const wd_atomic bgp_speaker = {
    .name = "BgpSpeaker",
    .inputs = WD_NAMES("in[]", "originate"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct speaker),
    .init = speaker_init,
    .time_advance = speaker_time_advance,
    .output = speaker_output,
    .internal = speaker_internal,
    .external = speaker_external,
    .print_state = speaker_print,
    .print_output = update_print,
    .report = speaker_report,
    .summarize = speaker_summarize,
    .observables = (const wd_observable[]){{"no_route"}, {"path_length", WD_MEAN}, {"updates"}, {"route_changes"}, {0}},
    .observe = speaker_observe,
    .tables = WD_TABLES(&routes_table),
};
