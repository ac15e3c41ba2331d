/* Measures a run for those who place its atomics: how fast it goes, and which atomics take the time. It costs a few
 * stores a step, and nothing for each event. */
#pragma once

#include "base/bytes.h"

struct lp;

/* Packing an atomic into a snapshot costs this share of building it anew from one. */
#define PACKING_SHARE 0.3

/* Since the logical process began. */
struct pace {
    /* Of all ranks. These move together, once in an epoch of a few rounds; on one rank, after each step. */
    uint32_t round;
    uint64_t committed;        /* transitions that have not been undone */
    double useful, bottleneck; /* seconds of useful execution: the sum over all ranks, and the busiest rank's */

    /* Of this rank. */
    double seconds, executing;
    uint64_t transitions, steps, saved, saved_bytes, remote_messages;
    uint64_t deep_firings; /* far down a zero-time cascade */
    uint64_t row_bytes;    /* with their stamps, if a scribe could take the rows over on one rank */
    uint64_t pending;      /* events, now */
    uint32_t cold_writes;  /* of the first sections of rows, which wait for much fresh memory */
};

/* A rough estimate of the time that went to saving. */
static inline double pace_saving_seconds(const struct pace *pace) {
    const double for_a_record = 6e-9;
    const double for_a_byte = 0.03e-9;
    return for_a_record * (double)pace->saved + for_a_byte * (double)pace->saved_bytes;
}

/* The atomic that ran last in a step stands for all that ran since the sample before. */
struct load_sample {
    uint32_t place, round;
    float seconds;
};

enum { KEPT_LOAD_SAMPLES = 4096 };

struct gauge {
    struct load_sample *samples; /* the latest, in a ring; NULL unless the options ask for them */
    uint64_t sample_count, steps;
    double unsampled_seconds;
    size_t events_alone; /* in a step, so that a rank that is alone is measured often enough */
};

void gauge_init(struct gauge *gauge, bool takes_samples);
/* After a step that has executed events for so long. */
void gauge_note_step(struct lp *lp, double seconds);

struct pace lp_pace(const struct lp *lp);
/* Appends the samples that it still has from that round on. Returns the round from which on it has them all. */
uint32_t lp_load_samples(const struct lp *lp, uint32_t first_round, bytes *samples);
