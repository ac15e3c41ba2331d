#include "output/explanation.h"

#include "model/cursor.h"

enum { CULPRITS_SENT = 16, MOST_RANKS_LISTED = 8 };

static const char *const SPENT_KEYS[SPENT_KINDS] = {"useful", "undone", "communication", "gvt", "idle"};

/* Advice needs this share of all time to be lost, and this share of the loss to have one cause. */
static const double NOTABLE_LOSS = 0.25, DOMINANT_CAUSE = 0.5;
/* The pacer spends this share of the loss on rounds only when waiting longer for them would cost even more. */
static const double TELLING_EXCHANGE = 0.3;
/* Of the undone transitions. */
static const double NOTABLE_CULPRIT = 0.03, DOMINANT_CULPRIT = 0.25;
/* A shorter run is mostly its own start and end. */
static const double SHORTEST_TELLING_SECONDS = 0.05;

/* What each rank sends to the first. */
struct testimony {
    struct time_account account;
    uint64_t blamed, is_oversubscribed;
    struct culprit atomics[CULPRITS_SENT], couplings[CULPRITS_SENT];
};

static void keep_worst(struct culprit *all, size_t count, struct culprit *worst, size_t room) {
    const size_t distinct = culprits_rank(all, count);
    copy_bytes(worst, all, MIN(distinct, room) * sizeof *all);
}

struct explanation explanation_gather(const struct world *world, struct time_account account, const struct blame *blame,
                                      bool is_oversubscribed) {
    struct testimony own = {account, blame->undone, is_oversubscribed};
    struct culprit list[MOST_CULPRITS];
    keep_worst(list, culprits_list(&blame->atomics, list), own.atomics, CULPRITS_SENT);
    keep_worst(list, culprits_list(&blame->couplings, list), own.couplings, CULPRITS_SENT);
    bytes *gathered = world_gather(world, &(bytes){(char *)&own, sizeof own, sizeof own});
    if (!gathered)
        return (struct explanation){0};

    struct explanation explanation = {.ranks = world->ranks,
                                      .accounts = allocate(world->ranks * sizeof *explanation.accounts)};
    const size_t count = (size_t)world->ranks * CULPRITS_SENT;
    struct culprit *atomics = allocate(count * sizeof *atomics);
    struct culprit *couplings = allocate(count * sizeof *couplings);
    for (size_t rank = 0; rank < world->ranks; rank++) {
        const struct testimony *testimony = (const struct testimony *)gathered[rank].items;
        explanation.accounts[rank] = testimony->account;
        explanation.blamed += testimony->blamed;
        explanation.is_oversubscribed |= testimony->is_oversubscribed != 0;
        memcpy(atomics + rank * CULPRITS_SENT, testimony->atomics, sizeof testimony->atomics);
        memcpy(couplings + rank * CULPRITS_SENT, testimony->couplings, sizeof testimony->couplings);
    }
    keep_worst(atomics, count, explanation.atomics, CULPRITS_SHOWN);
    keep_worst(couplings, count, explanation.couplings, CULPRITS_SHOWN);
    free(atomics);
    free(couplings);
    world_free_gathered(world, gathered);
    return explanation;
}

void explanation_free(struct explanation *explanation) {
    free(explanation->accounts);
}

static struct time_account mean_account(const struct explanation *explanation) {
    struct time_account sum = {0};
    for (uint32_t rank = 0; rank < explanation->ranks; rank++)
        time_account_add(&sum, &explanation->accounts[rank]);
    const double ranks = MAX(explanation->ranks, 1); /* only the first rank has any */
    struct time_account mean = {.throttled = sum.throttled / ranks,
                                .exchanging = sum.exchanging / ranks,
                                .rounds = sum.rounds / ranks,
                                .bottleneck = sum.bottleneck / ranks};
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        mean.seconds[kind] = sum.seconds[kind] / ranks;
    return mean;
}

/* The rank with the most useful work, or with a `sign` of -1 the least. */
static uint32_t extreme_rank(const struct explanation *explanation, double sign) {
    const struct time_account *accounts = explanation->accounts;
    uint32_t extreme = 0;
    for (uint32_t rank = 1; rank < explanation->ranks; rank++)
        if (sign * accounts[rank].seconds[SPENT_USEFUL] > sign * accounts[extreme].seconds[SPENT_USEFUL])
            extreme = rank;
    return extreme;
}

static double share_of(const struct explanation *explanation, const struct culprit *culprit) {
    return culprit->undone > 0 ? (double)culprit->undone / (double)explanation->blamed : 0;
}

static void print_culprit(const struct model *model, const struct culprit *culprit, bytes *text) {
    model_print_path(model, culprit->sender, NULL, text);
    if (culprit->receiver == ANY_RECEIVER)
        return;
    bytes_append_text(text, " -> ");
    model_print_path(model, culprit->receiver, NULL, text);
}

static void advise_on_rollbacks(const struct explanation *explanation, const struct model *model, bytes *text) {
    const bool is_one_coupling = share_of(explanation, explanation->couplings) >= DOMINANT_CULPRIT;
    const struct culprit *worst = is_one_coupling ? explanation->couplings : explanation->atomics;
    if (share_of(explanation, worst) < DOMINANT_CULPRIT) {
        bytes_append_text(text, "Rollbacks cost the most, and have many sources: try --partition profile, which cuts "
                                "fewer busy couplings, or give each rank more atomics.");
        return;
    }
    bytes_printf(text, "Rollbacks cost the most, and %.0f%% of them come from ", 100 * share_of(explanation, worst));
    print_culprit(model, worst, text);
    bytes_append_text(text, ": keep the sender on one rank with its receivers and with what wakes it, as --partition "
                            "profile tries to, or declare the delay that its messages really have.");
}

static void advise_on_latency(const struct time_account *mean, bytes *text) {
    const double rounds = MAX(mean->rounds, 1);
    bytes_printf(
        text,
        "The network's latency sets the pace: a round of messages takes %.4g us, in which a rank has only %.4g "
        "us of useful work. Use fewer ranks, or a larger model.",
        1e6 * time_account_total(mean) / rounds, 1e6 * mean->seconds[SPENT_USEFUL] / rounds);
}

static void advise_on_waiting(const struct time_account *mean, bytes *text) {
    if (mean->throttled >= DOMINANT_CAUSE * mean->seconds[SPENT_IDLE])
        bytes_append_text(text,
                          "Ranks mostly wait for GVT, because work further ahead would be undone or would not fit "
                          "in memory: declare the delays that messages really have, or raise --memory.");
    else
        bytes_append_text(text, "Ranks mostly wait for messages, with no event of their own: the work passes from rank "
                                "to rank in turn. Use fewer ranks, and check that nothing else uses their cores.");
}

void explanation_advise(const struct explanation *explanation, const struct model *model, bytes *text) {
    const struct time_account mean = mean_account(explanation);
    const double total = time_account_total(&mean);
    const double lost = total - mean.seconds[SPENT_USEFUL];
    if (total < SHORTEST_TELLING_SECONDS || lost < NOTABLE_LOSS * total)
        return;
    if (explanation->sleeping_ranks > 0 && !explanation->is_oversubscribed) {
        bytes_printf(text,
                     "Simulating on more than %u of the %u ranks did not make this run faster, so the others slept, or "
                     "only wrote its files. The critical-path command shows how many the model could keep busy.",
                     explanation->ranks - explanation->sleeping_ranks, explanation->ranks);
        return;
    }
    if (explanation->is_oversubscribed) {
        bytes_append_text(text, "Ranks share cores, and wait for each other's turn: use at most one rank a core.");
        return;
    }
    /* Ranks with too little to do may idle, or may run ahead and be rolled back. */
    const uint32_t busiest = extreme_rank(explanation, 1);
    const double most = explanation->accounts[busiest].seconds[SPENT_USEFUL];
    const double dominant = DOMINANT_CAUSE * lost;
    if (most - mean.seconds[SPENT_USEFUL] >= dominant)
        bytes_printf(text,
                     "Rank %u has %.1f times the mean load: try --partition profile, which balances measured loads.",
                     busiest, most / mean.seconds[SPENT_USEFUL]);
    else if (mean.bottleneck - mean.seconds[SPENT_USEFUL] >= dominant)
        bytes_printf(text,
                     "The load is even over the run, but not at each moment: the busiest rank of the moment has %.1f "
                     "times the mean. The critical-path command shows whether the model could keep more ranks busy.",
                     mean.bottleneck / mean.seconds[SPENT_USEFUL]);
    else if (mean.exchanging >= TELLING_EXCHANGE * lost)
        advise_on_latency(&mean, text);
    else if (mean.seconds[SPENT_UNDONE] >= dominant)
        advise_on_rollbacks(explanation, model, text);
    else if (mean.seconds[SPENT_COMMUNICATION] >= dominant)
        bytes_append_text(text, "Communication costs the most: try --partition profile, which cuts fewer busy "
                                "couplings, or use fewer ranks.");
    else if (mean.seconds[SPENT_GVT] >= dominant)
        bytes_append_text(
            text,
            "GVT and committing cost the most: write less with --trace and --out, or give each rank more atomics.");
    else if (mean.seconds[SPENT_IDLE] >= dominant)
        advise_on_waiting(&mean, text);
}

static void print_account(const struct explanation *explanation, uint32_t rank, const char *remark, bytes *text) {
    const bool is_mean = rank == explanation->ranks;
    const struct time_account account = is_mean ? mean_account(explanation) : explanation->accounts[rank];
    const int start = (int)text->count;
    if (is_mean)
        bytes_append_text(text, "  all ranks");
    else
        bytes_printf(text, "  rank %u%s", rank, remark);
    bytes_printf(text, "%*s", MAX(22 - ((int)text->count - start), 0), "");
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        bytes_printf(text, "%s%*.1f%%", kind > 0 ? "  " : "", (int)MAX(strlen(SPENT_KEYS[kind]), 6) - 1,
                     100 * account.seconds[kind] / time_account_total(&account));
    bytes_append_char(text, '\n');
}

static void print_culprits(const struct explanation *explanation, const struct model *model, const char *label,
                           const struct culprit *culprits, bytes *text) {
    for (size_t i = 0; i < CULPRITS_SHOWN && share_of(explanation, &culprits[i]) >= NOTABLE_CULPRIT; i++) {
        bytes_printf(text, "%-22s%5.1f%%  ", i == 0 ? label : "", 100 * share_of(explanation, &culprits[i]));
        print_culprit(model, &culprits[i], text);
        bytes_append_char(text, '\n');
    }
}

void explanation_print(const struct explanation *explanation, const struct model *model, bytes *text) {
    if (explanation->ranks < 2)
        return;
    bytes_append_text(text, "time spent            useful  undone  communication     GVT    idle\n");
    if (explanation->ranks <= MOST_RANKS_LISTED) {
        for (uint32_t rank = 0; rank < explanation->ranks; rank++)
            print_account(explanation, rank, "", text);
    } else {
        print_account(explanation, explanation->ranks, "", text);
        print_account(explanation, extreme_rank(explanation, 1), ", busiest", text);
        print_account(explanation, extreme_rank(explanation, -1), ", idlest", text);
    }
    print_culprits(explanation, model, "rollbacks by sender", explanation->atomics, text);
    print_culprits(explanation, model, "rollbacks by coupling", explanation->couplings, text);
    bytes advice = {0};
    explanation_advise(explanation, model, &advice);
    if (advice.count > 0)
        bytes_printf(text, "%s\n", bytes_text(&advice));
    bytes_free(&advice);
}

static void put_path(const struct model *model, const char *key, uint32_t place, struct json *json) {
    bytes path = {0};
    model_print_path(model, place, NULL, &path);
    json_put_text(json, key, bytes_text(&path));
    bytes_free(&path);
}

static void put_culprits(const struct explanation *explanation, const struct model *model, const char *key,
                         const struct culprit *culprits, struct json *json) {
    json_new_line(json);
    json_open_array(json, key);
    for (size_t i = 0; i < CULPRITS_SHOWN && culprits[i].undone > 0; i++) {
        json_new_line(json);
        json_open_object(json, NULL);
        put_path(model, "from", culprits[i].sender, json);
        if (culprits[i].receiver != ANY_RECEIVER)
            put_path(model, "to", culprits[i].receiver, json);
        json_put_rounded(json, "share", share_of(explanation, &culprits[i]), 4);
        json_close_object(json);
    }
    json_close_array(json);
}

void explanation_put_json(const struct explanation *explanation, const struct model *model, struct json *json) {
    json_new_line(json);
    json_open_array(json, "rank_seconds");
    for (uint32_t rank = 0; rank < explanation->ranks; rank++) {
        json_new_line(json);
        json_open_object(json, NULL);
        for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
            json_put_seconds(json, SPENT_KEYS[kind], explanation->accounts[rank].seconds[kind]);
        json_close_object(json);
    }
    json_close_array(json);
    put_culprits(explanation, model, "rollback_atomics", explanation->atomics, json);
    put_culprits(explanation, model, "rollback_couplings", explanation->couplings, json);
    bytes advice = {0};
    explanation_advise(explanation, model, &advice);
    json_new_line(json);
    if (advice.count > 0)
        json_put_text(json, "advice", bytes_text(&advice));
    else
        json_put_null(json, "advice");
    bytes_free(&advice);
}
