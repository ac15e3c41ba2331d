#include "check/cluster.h"

#include "base/hash.h"
#include "transport/in_process.h"

struct node {
    struct lp *lp;
    bool starved, ended;
};

struct cluster {
    struct switchboard *board;
    uint64_t seed, draws;
    uint32_t ranks, running, picked;
    /* The weather changes now and then. */
    uint64_t weather, turns_left;
    size_t longest_slice;
    struct node nodes[];
};

static uint64_t draw(struct cluster *cluster, uint64_t bound) {
    return hash_mix(cluster->seed, cluster->draws++) % bound;
}

struct cluster *cluster_new(struct lp_options options, uint32_t ranks, uint64_t seed, bytes *problem) {
    struct cluster *cluster = allocate_zeroed(1, sizeof *cluster + ranks * sizeof *cluster->nodes);
    *cluster = (struct cluster){.seed = seed, .ranks = ranks, .running = ranks};
    cluster->board = switchboard_new(ranks, (size_t)1 << draw(cluster, 14));
    for (uint32_t rank = 0; rank < ranks; rank++) {
        bool is_bad_input = false;
        options.transport = ranks > 1 ? switchboard_transport(cluster->board, rank) : NULL;
        cluster->nodes[rank].lp = lp_new(&options, problem, &is_bad_input);
        options.sink = NULL;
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
    free(cluster);
}

struct lp *cluster_lp(const struct cluster *cluster, uint32_t rank) {
    return cluster->nodes[rank].lp;
}

static void change_weather(struct cluster *cluster) {
    cluster->weather = draw(cluster, UINT64_MAX);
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
        cluster->picked = (uint32_t)draw(cluster, cluster->ranks);
    } while (cluster->nodes[cluster->picked].starved || cluster->nodes[cluster->picked].ended);
    for (uint32_t from = 0; from < cluster->ranks; from++) {
        const uint64_t luck = hash_step(hash_step(cluster->weather, from), cluster->picked) % 8;
        switchboard_release(cluster->board, from, cluster->picked, luck == 0 ? 0 : luck < 4 ? luck : SIZE_MAX);
    }
    return cluster->nodes[cluster->picked].lp;
}

void cluster_step(struct cluster *cluster) {
    struct node *node = &cluster->nodes[cluster->picked];
    node->ended = lp_step(node->lp, 1 + draw(cluster, cluster->longest_slice)) == LP_ENDED;
    cluster->running -= node->ended;
}
