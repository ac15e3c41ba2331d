#include "check/cluster.h"

#include "base/hash.h"
#include "kernel/snapshot.h"
#include "transport/in_process.h"

enum { STEPS_BETWEEN_PAUSES = 12, WEATHERS_BETWEEN_PRESSURES = 8, TURNS_UNDER_PRESSURE = 8 };

struct node {
    struct lp *lp;
    bool starved, ended;
};

struct cluster {
    struct lp_options options;
    struct switchboard *board;
    uint64_t seed, draws;
    uint32_t ranks, working, running, paused, picked;
    cluster_dealer *redeal;
    struct ownership *dealt; /* the options' ownership, once that is no longer the caller's */
    struct cluster_moves moves;
    /* The weather changes now and then. */
    uint64_t weather, weathers, turns_left;
    size_t longest_slice;
    struct node nodes[];
};

static uint64_t draw(struct cluster *cluster, uint64_t bound) {
    return hash_mix(cluster->seed, cluster->draws++) % bound;
}

static struct lp *create_lp(struct cluster *cluster, uint32_t rank, bytes *problem) {
    struct lp_options options = cluster->options;
    options.rank = rank;
    options.transport =
        cluster->working > 1 && rank < cluster->working ? switchboard_transport(cluster->board, rank) : NULL;
    options.sink = rank == 0 ? options.sink : NULL;
    bool is_bad_input = false;
    return lp_new(&options, problem, &is_bad_input);
}

static void connect_working_ranks(struct cluster *cluster) {
    uint32_t row_length = 1 + (uint32_t)draw(cluster, cluster->working);
    while (cluster->working % row_length != 0)
        row_length++;
    cluster->board = switchboard_new(cluster->working, row_length, (size_t)1 << draw(cluster, 14));
}

struct cluster *cluster_new(struct lp_options options, uint32_t ranks, uint64_t seed, cluster_dealer *redeal,
                            bytes *problem) {
    struct cluster *cluster = allocate_zeroed(1, sizeof *cluster + ranks * sizeof *cluster->nodes);
    *cluster = (struct cluster){
        .options = options, .seed = seed, .ranks = ranks, .working = ranks, .running = ranks, .redeal = redeal};
    connect_working_ranks(cluster);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        cluster->nodes[rank].lp = create_lp(cluster, rank, problem);
        if (!cluster->nodes[rank].lp) {
            cluster_free(cluster);
            return NULL;
        }
    }
    return cluster;
}

void cluster_free(struct cluster *cluster) {
    if (!cluster)
        return;
    for (uint32_t rank = 0; rank < cluster->ranks; rank++)
        lp_free(cluster->nodes[rank].lp);
    switchboard_free(cluster->board);
    ownership_free(cluster->dealt);
    free(cluster);
}

struct lp *cluster_lp(const struct cluster *cluster, uint32_t rank) {
    return cluster->nodes[rank].lp;
}

uint32_t cluster_owner(const struct cluster *cluster, uint32_t place) {
    return cluster->options.ownership ? ownership_rank(cluster->options.ownership, place) : 0;
}

static void change_weather(struct cluster *cluster) {
    cluster->weather = draw(cluster, UINT64_MAX);
    cluster->weathers++;
    cluster->turns_left = 1 + draw(cluster, 24 * (uint64_t)cluster->ranks);
    cluster->longest_slice = (size_t)1 << draw(cluster, 8);
    const uint64_t starving = draw(cluster, 3);
    for (uint32_t rank = 0; rank < cluster->ranks; rank++)
        cluster->nodes[rank].starved = draw(cluster, 2 * (uint64_t)cluster->ranks) < 2 * starving;
}

struct lp *cluster_pick(struct cluster *cluster) {
    if (cluster->running == 0)
        return NULL;
    do {
        if (cluster->turns_left-- == 0)
            change_weather(cluster);
        cluster->picked = (uint32_t)draw(cluster, cluster->working);
    } while (cluster->nodes[cluster->picked].starved || cluster->nodes[cluster->picked].ended);
    for (uint32_t from = 0; from < cluster->working; from++) {
        const uint64_t luck = hash_step(hash_step(cluster->weather, from), cluster->picked) % 8;
        switchboard_release(cluster->board, from, cluster->picked, luck == 0 ? 0 : luck < 4 ? luck : SIZE_MAX);
    }
    return cluster->nodes[cluster->picked].lp;
}

static void keep_records(void *argument) {
}

static void count_move(struct cluster *cluster, const struct cut *cut, uint32_t were_working) {
    cluster->moves.all++;
    if (cut->chain.count == 0)
        return;
    cluster->moves.inside_instants++;
    cluster->moves.to_one_rank += were_working > 1 && cluster->working == 1;
    cluster->moves.from_one_rank += were_working == 1 && cluster->working > 1;
}

/* Frees the logical processes, and gives their records and their counts by rank. */
static bytes dissolve(struct cluster *cluster, struct lp_counts *counts) {
    bytes records = {0};
    for (uint32_t rank = 0; rank < cluster->ranks; rank++) {
        lp_snapshot(cluster->nodes[rank].lp, &records, keep_records, NULL);
        counts[rank] = lp_counts(cluster->nodes[rank].lp);
        lp_free(cluster->nodes[rank].lp);
    }
    switchboard_free(cluster->board);
    return records;
}

/* As a move of atomics would, or a checkpoint and its resumption. */
static void replace_lps(struct cluster *cluster) {
    struct cut cut = lp_cut(cluster->nodes[0].lp);
    struct lp_counts *counts = allocate(cluster->ranks * sizeof *counts);
    bytes records = dissolve(cluster, counts);
    const uint32_t were_working = cluster->working;
    if (cluster->redeal) {
        ownership_free(cluster->dealt);
        cluster->dealt = cluster->redeal(cluster->options.model, cluster->ranks, draw(cluster, UINT64_MAX));
        cluster->options.ownership = cluster->dealt;
        cluster->working = cluster->dealt->ranks;
    }
    count_move(cluster, &cut, were_working);
    connect_working_ranks(cluster);
    for (uint32_t rank = 0; rank < cluster->ranks; rank++)
        cluster->nodes[rank].lp = create_lp(cluster, rank, &records);
    for (size_t done = 0; done < records.count;) {
        const struct snapshot_record *record = (const struct snapshot_record *)(records.items + done);
        lp_restore(cluster->nodes[cluster_owner(cluster, record->place)].lp, record);
        done += record->size;
    }
    for (uint32_t rank = 0; rank < cluster->ranks; rank++)
        lp_resume(cluster->nodes[rank].lp, &cut, counts[rank]);
    free(counts);
    free(cut.chain.items);
    bytes_free(&records);
}

static void go_on(struct cluster *cluster) {
    if (draw(cluster, 2))
        replace_lps(cluster);
    cluster->running = cluster->working;
    cluster->paused = 0;
    for (uint32_t rank = 0; rank < cluster->working; rank++) {
        cluster->nodes[rank].ended = false;
        lp_continue(cluster->nodes[rank].lp);
    }
}

/* Pretends, for a few rounds now and then, that parcels on their way take up a rank's whole budget. */
static void press_memory(const struct cluster *cluster) {
    const bool presses = cluster->weathers % WEATHERS_BETWEEN_PRESSURES == 1 && cluster->picked % 2 == 0 &&
                         cluster->turns_left < TURNS_UNDER_PRESSURE * (uint64_t)cluster->working;
    switchboard_transport(cluster->board, cluster->picked)->held_bytes = presses ? cluster->options.memory_budget : 0;
}

struct lp *cluster_step(struct cluster *cluster) {
    struct node *node = &cluster->nodes[cluster->picked];
    if (cluster->options.may_pause && draw(cluster, STEPS_BETWEEN_PAUSES * (uint64_t)cluster->working) == 0)
        lp_request_pause(node->lp);
    if (cluster->options.may_fall_back && draw(cluster, STEPS_BETWEEN_PAUSES * (uint64_t)cluster->ranks) == 0)
        lp_request_snapshot(node->lp);
    if (cluster->options.may_pause)
        press_memory(cluster);
    /* A rank that only votes lets the horizon pass the stragglers that it holds. */
    const bool only_votes = cluster->working > 1 && hash_step(~cluster->weather, cluster->picked) % 4 == 0;
    const enum lp_activity activity = lp_step(node->lp, only_votes ? 0 : 1 + draw(cluster, cluster->longest_slice));
    node->ended = activity == LP_PAUSED || activity == LP_ENDED;
    cluster->running -= node->ended;
    cluster->paused += activity == LP_PAUSED;
    if (cluster->paused == cluster->working)
        go_on(cluster);
    return node->lp;
}

struct cluster_moves cluster_moves(const struct cluster *cluster) {
    return cluster->moves;
}
