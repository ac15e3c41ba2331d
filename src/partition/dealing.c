#include "partition/dealing.h"

#include "base/hash.h"
#include "model/flatten.h"
#include "partition/simple.h"
#include "partition/slices.h"

#include <math.h>

enum {
    FEWEST_STRIPES_ON_A_RANK = 4,
    MOST_STRIPES_ON_A_RANK = 64,
    LEAST_SAMPLES_FOR_A_RANK = 8,
    MOST_SAMPLED_SENDERS = 256,
    LINKS_OF_A_SENDER = 8,
    MOST_FLATTENED_PATHS = 1 << 15,
};

/* An atomic that was not sampled may still wake, and takes memory. Together, all count for this share of the load. */
static const double UNSAMPLED_SHARE = 0.05;
/* If every coupling is cut, messages and rollbacks add this to each transition, but at most so many times its cost. */
static const double SECONDS_OF_CUTTING = 150e-9, MOST_COST_OF_CUTTING = 1.5;
/* Samples are noisy, so a later way of dealing must be this much better than an earlier one, or than the rival. */
static const double CLEARLY_BETTER = 0.92;

/* A position is a place in the line. */
struct line {
    struct dealing dealing;
    uint32_t length;
    uint32_t *range_positions; /* where each range of the plan starts */
    uint32_t *part_positions;  /* where each of its ranks starts, and the end */
};

struct point {
    uint32_t place, position;
};

struct weight {
    struct point point;
    uint32_t round;
    float seconds;
};

struct sampled_link {
    struct point from, to;
};

struct evidence {
    VECTOR(struct weight) weights;  /* in order of position */
    uint32_t early_end, late_start; /* rounds: the first third of the samples' span, and its second half */
    VECTOR(struct sampled_link) links;
    double cost_of_cutting;
};

static struct line line_up(struct dealing dealing) {
    const range_list *ranges = &dealing.plan->ranges;
    const struct line line = {dealing, dealing.model->root->atomics, allocate(ranges->count * sizeof(uint32_t)),
                              allocate_zeroed((size_t)dealing.plan->ranks + 1, sizeof(uint32_t))};
    for (size_t i = 0; i < ranges->count; i++) {
        uint32_t *size = &line.part_positions[ranges->items[i].rank + 1];
        line.range_positions[i] = *size;
        *size += ranges_end(ranges, i, line.length) - ranges->items[i].first;
    }
    for (uint32_t rank = 0; rank < dealing.plan->ranks; rank++)
        line.part_positions[rank + 1] += line.part_positions[rank];
    for (size_t i = 0; i < ranges->count; i++)
        line.range_positions[i] += line.part_positions[ranges->items[i].rank];
    return line;
}

static struct point point_at(const struct line *line, uint32_t place) {
    const range_list *ranges = &line->dealing.plan->ranges;
    const size_t range = ranges_find(ranges, place);
    return (struct point){place, line->range_positions[range] + (place - ranges->items[range].first)};
}

/* ---- The evidence ---- */

static int compare_weights(const void *left, const void *right) {
    return COMPARE(((const struct weight *)left)->point.position, ((const struct weight *)right)->point.position);
}

/* Returns how many paths it had to flatten. */
static size_t sample_links_of(const struct line *line, struct point sender, struct flattener *flattener,
                              struct evidence *evidence) {
    const struct frame *parent = cursor_seek(&flattener->cursor, sender.place);
    const uint32_t ports = parent->child.component->kind->interface->outputs.count;
    const uint64_t luck = hash_mix(sender.place, evidence->links.count);
    if (ports == 0 || !flatten_port(flattener, (uint32_t)(luck % ports)))
        return 0;
    for (uint64_t i = 0; flattener->paths.count > 0 && i < LINKS_OF_A_SENDER; i++) {
        const struct coupling_path *path = &flattener->paths.items[hash_mix(luck, i) % flattener->paths.count];
        const uint32_t slot = (uint32_t)(hash_mix(~luck, i) % (path->end_slot - path->first_slot));
        VECTOR_PUSH(evidence->links) =
            (struct sampled_link){sender, point_at(line, path->place + slot * path->place_step)};
    }
    return flattener->paths.count;
}

static struct evidence collect_evidence(const struct line *line) {
    const struct dealing *dealing = &line->dealing;
    struct evidence evidence = {.cost_of_cutting =
                                    fmin(SECONDS_OF_CUTTING / dealing->transition_seconds, MOST_COST_OF_CUTTING)};
    uint32_t first = UINT32_MAX;
    uint32_t last = 0;
    for (size_t i = 0; i < dealing->sample_count; i++) {
        const struct load_sample *sample = &dealing->samples[i];
        VECTOR_PUSH(evidence.weights) = (struct weight){point_at(line, sample->place), sample->round, sample->seconds};
        first = MIN(first, sample->round);
        last = MAX(last, sample->round);
    }
    evidence.early_end = first + (last - first) / 3 + 1;
    evidence.late_start = first + (last - first) / 2;
    sort_items(evidence.weights.items, evidence.weights.count, sizeof(struct weight), compare_weights);
    struct flattener flattener = flattener_new(dealing->model);
    for (size_t i = 0, paths = 0;
         evidence.weights.count > 0 && i < MOST_SAMPLED_SENDERS && paths < MOST_FLATTENED_PATHS; i++)
        paths += sample_links_of(line, evidence.weights.items[hash_mix(i, 0) % evidence.weights.count].point,
                                 &flattener, &evidence);
    flattener_free(&flattener);
    return evidence;
}

/* Either cuts of the line, or an ownership. */
struct candidate {
    const range_list *cuts;
    const struct ownership *ownership;
    uint32_t ranks;
};

static uint32_t rank_of(struct candidate candidate, struct point point) {
    return candidate.cuts ? candidate.cuts->items[ranges_find(candidate.cuts, point.position)].rank
                          : ownership_rank(candidate.ownership, point.place);
}

/* How long the later samples would have taken. */
static double predict(const struct evidence *evidence, struct candidate candidate) {
    double *loads = allocate_zeroed(candidate.ranks, sizeof *loads);
    double most = 0;
    for (size_t i = 0; i < evidence->weights.count; i++) {
        const struct weight *weight = &evidence->weights.items[i];
        if (weight->round >= evidence->late_start)
            most = fmax(most, loads[rank_of(candidate, weight->point)] += weight->seconds);
    }
    free(loads);
    size_t cut = 0;
    for (size_t i = 0; i < evidence->links.count; i++)
        cut += rank_of(candidate, evidence->links.items[i].from) != rank_of(candidate, evidence->links.items[i].to);
    return most * (1 + evidence->cost_of_cutting * (double)cut / (double)MAX(evidence->links.count, 1));
}

/* ---- Ways to cut the line ---- */

/* Joins neighbouring parts of the plan. */
static range_list cut_as_planned(const struct line *line, uint32_t ranks) {
    const uint32_t parts = line->dealing.plan->ranks;
    range_list cuts = {0};
    for (uint32_t part = 0; part < parts; part++)
        ranges_append(&cuts, line->part_positions[part], (uint32_t)((uint64_t)part * ranks / parts));
    return cuts;
}

/* One piece for each rank, with equal shares of the samples from before `end_round`. */
static range_list cut_by_load(const struct line *line, const struct evidence *evidence, uint32_t ranks,
                              uint32_t end_round) {
    const struct weight *weights = evidence->weights.items;
    double total = 0;
    for (size_t i = 0; i < evidence->weights.count; i++)
        total += weights[i].round < end_round ? weights[i].seconds : 0;
    range_list cuts = {0};
    ranges_append(&cuts, 0, 0);
    double before = 0;
    for (size_t i = 0; i < evidence->weights.count;) {
        const uint32_t position = weights[i].point.position;
        double load = 0;
        for (; i < evidence->weights.count && weights[i].point.position == position; i++)
            load += weights[i].round < end_round ? weights[i].seconds : 0;
        const double share =
            (1 - UNSAMPLED_SHARE) * (before + load / 2) / total + UNSAMPLED_SHARE * position / line->length;
        if (load > 0)
            ranges_append(&cuts, position, MIN((uint32_t)(share * ranks), ranks - 1));
        before += load;
    }
    return cuts;
}

/* Equal pieces in turn, which balances a load wherever it goes. */
static range_list cut_in_stripes(const struct line *line, uint32_t ranks, uint64_t stripes) {
    range_list cuts = {0};
    for (uint64_t stripe = 0; stripe < stripes; stripe++)
        ranges_append(&cuts, (uint32_t)(stripe * line->length / stripes), (uint32_t)(stripe % ranks));
    return cuts;
}

struct choice {
    range_list cuts;
    double seconds;
};

/* Takes over the cuts. Returns whether they are now the choice. */
static bool consider(struct choice *choice, const struct evidence *evidence, range_list cuts, uint32_t ranks) {
    const double seconds = predict(evidence, (struct candidate){&cuts, NULL, ranks});
    const bool is_better = seconds < CLEARLY_BETTER * choice->seconds;
    free(is_better ? choice->cuts.items : cuts.items);
    if (is_better)
        *choice = (struct choice){cuts, seconds};
    return is_better;
}

/* No cuts if none beat the rival. */
static range_list choose_cuts(const struct line *line, uint32_t ranks, const struct ownership *rival) {
    struct evidence evidence = collect_evidence(line);
    struct choice choice = {.seconds =
                                rival ? predict(&evidence, (struct candidate){NULL, rival, rival->ranks}) : INFINITY};
    consider(&choice, &evidence, cut_as_planned(line, ranks), ranks);
    /* Cuts that fit the early samples suit the late ones only if the load stays where it is. */
    if (consider(&choice, &evidence, cut_by_load(line, &evidence, ranks, evidence.early_end), ranks)) {
        free(choice.cuts.items);
        choice.cuts = cut_by_load(line, &evidence, ranks, UINT32_MAX);
    }
    for (uint64_t each = FEWEST_STRIPES_ON_A_RANK; each <= MOST_STRIPES_ON_A_RANK && each * ranks <= line->length;
         each *= 2)
        consider(&choice, &evidence, cut_in_stripes(line, ranks, each * ranks), ranks);
    free(evidence.weights.items);
    free(evidence.links.items);
    return choice.cuts;
}

/* From positions back to places. A cut inside a Select group moves to the group's start. */
static range_list ranges_of_cuts(const struct line *line, const range_list *cuts) {
    const struct model *model = line->dealing.model;
    const range_list *planned = &line->dealing.plan->ranges;
    struct cursor cursor = cursor_new(model);
    range_list ranges = {0};
    for (size_t i = 0; i < planned->count; i++) {
        const uint32_t first = planned->items[i].first;
        const uint32_t start = line->range_positions[i];
        const uint32_t end = start + (ranges_end(planned, i, line->length) - first);
        size_t cut = ranges_find(cuts, start);
        ranges_append(&ranges, first, cuts->items[cut].rank);
        while (++cut < cuts->count && cuts->items[cut].first < end)
            ranges_append(&ranges, partition_unit_at(model, &cursor, first + (cuts->items[cut].first - start)).first,
                          cuts->items[cut].rank);
    }
    cursor_free(&cursor);
    return ranges;
}

struct partition deal_by_load(struct dealing dealing, uint32_t ranks, const struct ownership *rival) {
    /* A part of slices runs through one array after another, so a cut within it would sever their couplings. */
    const struct partition thinner = {
        partition_thinner_slices(dealing.model, &dealing.plan->ranges, dealing.plan->ranks, MOST_STRIPES_ON_A_RANK),
        dealing.plan->ranks * MOST_STRIPES_ON_A_RANK};
    if (thinner.ranges.count > 0)
        dealing.plan = &thinner;
    struct line line = line_up(dealing);
    range_list cuts = {0};
    if (ranks > 1 && dealing.sample_count >= (size_t)LEAST_SAMPLES_FOR_A_RANK * ranks)
        cuts = choose_cuts(&line, ranks, rival);
    else if (!rival)
        cuts = cut_as_planned(&line, ranks);
    const struct partition dealt =
        cuts.count > 0 ? partition_without_gaps(ranges_of_cuts(&line, &cuts), ranks) : (struct partition){0};
    free(cuts.items);
    free(thinner.ranges.items);
    free(line.range_positions);
    free(line.part_positions);
    return dealt;
}

struct partition partition_without_gaps(range_list ranges, uint32_t ranks) {
    uint32_t *used_before = allocate_zeroed((size_t)ranks + 1, sizeof *used_before);
    for (size_t i = 0; i < ranges.count; i++)
        used_before[ranges.items[i].rank + 1] = 1;
    for (uint32_t rank = 0; rank < ranks; rank++)
        used_before[rank + 1] += used_before[rank];
    for (size_t i = 0; i < ranges.count; i++)
        ranges.items[i].rank = used_before[ranges.items[i].rank];
    const struct partition partition = {ranges, used_before[ranks]};
    free(used_before);
    return partition;
}

struct partition partition_copy(const struct partition *partition) {
    const size_t count = partition->ranges.count;
    const range_list ranges = {allocate(count * sizeof *ranges.items), count, count};
    copy_bytes(ranges.items, partition->ranges.items, count * sizeof *ranges.items);
    return (struct partition){ranges, partition->ranks};
}
