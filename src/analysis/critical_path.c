#include "analysis/critical_path.h"

#include "kernel/kernel.h"

/* The earliest that a transition can end: without latency, and with it. */
struct finish {
    double free, placed;
};

/* Follows the data of every message, so that the kernel carries it to the receiver. */
struct postmark {
    struct finish sent;
    uint32_t rank;
};

struct timeline {
    struct finish last; /* kept at the unit's place, since a Select group acts as one atomic */
    double work;
};

struct critical_path {
    struct model model; /* first, so that a context leads here */
    struct path_costs costs;
    struct timeline *timelines; /* by place */
    struct behaviour *plain;    /* by kind */

    /* Of the output function that is running. */
    void (*route)(wd_context *ctx, const wd_message *output, wd_time delay);
    struct postmark postmark;
    bytes message;
};

static struct critical_path *path_of(const wd_context *ctx) {
    return (struct critical_path *)ctx->model;
}

static const struct behaviour *plain_behaviour(wd_context *ctx) {
    return &path_of(ctx)->plain[ctx->atomic->behaviour - lp_of(ctx)->population.behaviours];
}

static uint32_t rank_of(const struct critical_path *path, uint32_t place) {
    return path->costs.owners ? path->costs.owners[place] : 0;
}

static struct finish add_transition(wd_context *ctx, struct finish ready) {
    struct critical_path *path = path_of(ctx);
    const double cost = path->costs.transition[ctx->atomic->place];
    struct finish *last = &path->timelines[unit_of(&lp_of(ctx)->groups, ctx->atomic)->place].last;
    *last = (struct finish){MAX(last->free, ready.free) + cost, MAX(last->placed, ready.placed) + cost};
    path->timelines[ctx->atomic->place].work += cost;
    return *last;
}

static void postmarked_route(wd_context *ctx, const wd_message *output, wd_time delay) {
    struct critical_path *path = path_of(ctx);
    path->message.count = 0;
    bytes_append(&path->message, output->data, output->size);
    bytes_append(&path->message, &path->postmark, sizeof path->postmark);
    wd_message marked = *output;
    marked.data = path->message.items;
    marked.size = path->message.count;
    path->route(ctx, &marked, delay);
}

static void traced_output(wd_context *ctx, const void *state) {
    struct critical_path *path = path_of(ctx);
    path->postmark = (struct postmark){add_transition(ctx, (struct finish){0}), rank_of(path, ctx->atomic->place)};
    path->route = ctx->route;
    ctx->route = postmarked_route; /* after a failure, the kernel sets its own again */
    plain_behaviour(ctx)->output(ctx, state);
    ctx->route = path->route;
}

static void traced_external(wd_context *ctx, void *state, const wd_message *marked) {
    const struct critical_path *path = path_of(ctx);
    struct postmark postmark;
    wd_message input = *marked;
    input.size -= sizeof postmark;
    memcpy(&postmark, (const char *)input.data + input.size, sizeof postmark);
    if (postmark.rank != rank_of(path, ctx->atomic->place))
        postmark.sent.placed += path->costs.latency;
    add_transition(ctx, postmark.sent);
    plain_behaviour(ctx)->external(ctx, state, &input);
}

struct critical_path *critical_path_new(const struct model *model, struct path_costs costs) {
    struct critical_path *path = allocate(sizeof *path);
    *path = (struct critical_path){*model, costs, allocate_zeroed(model->root->atomics, sizeof *path->timelines),
                                   allocate(model->kinds.count * sizeof *path->plain)};
    return path;
}

void critical_path_free(struct critical_path *path) {
    free(path->timelines);
    free(path->plain);
    bytes_free(&path->message);
    free(path);
}

const struct model *critical_path_model(const struct critical_path *path) {
    return &path->model;
}

void critical_path_attach(struct critical_path *path, struct lp *lp) {
    for (size_t i = 0; i < path->model.kinds.count; i++) {
        struct behaviour *behaviour = &lp_population(lp)->behaviours[i];
        path->plain[i] = *behaviour;
        behaviour->output = traced_output;
        behaviour->external = traced_external;
    }
}

struct path_lengths critical_path_lengths(const struct critical_path *path) {
    struct path_lengths lengths = {0};
    double *rank_work = allocate_zeroed(path->costs.ranks, sizeof *rank_work);
    for (uint32_t place = 0; place < path->model.root->atomics; place++) {
        const struct timeline *timeline = &path->timelines[place];
        const uint32_t rank = rank_of(path, place);
        lengths.work += timeline->work;
        lengths.free = MAX(lengths.free, timeline->last.free);
        lengths.placed = MAX(lengths.placed, timeline->last.placed);
        if (timeline->work > lengths.busiest_atomic_work) {
            lengths.busiest_atomic_work = timeline->work;
            lengths.busiest_atomic = place;
        }
        rank_work[rank] += timeline->work;
        if (rank_work[rank] > lengths.busiest_rank_work) {
            lengths.busiest_rank_work = rank_work[rank];
            lengths.busiest_rank = rank;
        }
    }
    free(rank_work);
    return lengths;
}
