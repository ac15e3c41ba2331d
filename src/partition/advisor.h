/* Watches a run's pace, and says when atomics should move. It only does arithmetic: others measure and move.
 *
 * For each kind of move it adds up the regret: the time that the run would probably have saved, had it made that move.
 * A move falls due once its regret equals its cost. So a run that is well placed never moves, and one that is not loses
 * about as much by waiting as by moving.
 *
 * Every move is a trial. If the run then commits fewer transitions a second than before, the atomics move back, and
 * that kind of move needs several times the regret before it is tried again. */
#pragma once

#include "kernel/lp.h"

enum move {
    MOVE_NONE,
    MOVE_ALONE,   /* to one rank, which saves no state */
    MOVE_FEWER,   /* to fewer ranks, but more than one */
    MOVE_MORE,    /* to more ranks */
    MOVE_BALANCE, /* between the same ranks, by measured load */
    MOVE_MAP,     /* to all ranks, after partitioning the graph of couplings for the first time */
    MOVE_BACK,    /* to where they were before the trial */
};

enum { TRIED_MOVES = MOVE_BACK };

struct advice {
    enum move move;
    uint32_t ranks;
    uint32_t since_round; /* the regret has built up since then */
};

struct advisor {
    uint32_t most_ranks, ranks;
    double move_seconds; /* to build all atomics anew on one rank */
    double map_seconds;  /* to partition the graph; infinite if that is done, or of no use */
    double cost_factor;  /* by how much moves have been dearer than estimated */
    /* What a useful second of a parallel run is worth on one rank, which neither saves nor sends. 0 until measured. */
    double worth;

    struct regret {
        double seconds, patience;
        uint32_t since_round;
    } regrets[TRIED_MOVES];

    /* Of the present logical process. The stretch from `older` to `last` is one or two of its lengths. */
    struct pace last;
    struct stretch {
        struct pace recent, older;
    } brief, lengthy;       /* as long as a trial, and several times that */
    double usual_interval;  /* between two looks; 0 before the first */
    double next_stall;      /* an earlier one is not forgiven */
    bool has_skipped_stall; /* at the last look */
    uint64_t first_pending;

    struct advice advice; /* that has been given and not yet answered */
    struct trial_of_move {
        enum move move;
        uint32_t former_ranks;
        double former_rate, former_useful_rate; /* transitions a second, and a useful second */
        double seconds;
        bool is_warm;
        struct pace warm;
    } trial;
};

struct advisor advisor_new(uint32_t most_ranks, uint32_t ranks, double move_seconds, double map_seconds);
/* Takes the pace, as often as is convenient, and a guess at how long the run will still last. Once it advises a move,
 * it keeps to that until it hears of the outcome. */
struct advice advisor_observe(struct advisor *advisor, const struct pace *pace, double seconds_left);
/* Takes a new figure for `move_seconds`, since a model may grow. Withdraws the advice, and returns false, if that makes
 * the move much dearer than it was thought to be. */
bool advisor_confirm(struct advisor *advisor, double move_seconds);
/* The advice has been followed, which took so long. Paces start anew. */
void advisor_note_move(struct advisor *advisor, uint32_t ranks, double seconds);
/* It has not: the move would not help, or would not fit. */
void advisor_note_refusal(struct advisor *advisor);
/* Atomics have moved for some other reason. Paces start anew. */
void advisor_restart(struct advisor *advisor, uint32_t ranks);
