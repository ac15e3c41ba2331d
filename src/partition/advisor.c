#include "partition/advisor.h"

#include <math.h>

static const double SHORTEST_LOOK = 200e-6, SHORTEST_TRIAL = 3e-3, LOOKS_IN_A_TRIAL = 15;
/* The first part of a trial does not count, since caches are cold and the pace is still being found. One that has then
 * been this slow for as long again ends early. */
static const double WARMING_SHARE = 1.0 / 3, HOPELESS_RATE = 0.5;
static const double LONGEST_WARMING = 10e-3;
/* A rate from fewer transitions is mostly chance, so a trial waits for them, but no longer than this. */
enum { TELLING_TRANSITIONS = 1000 };
static const double LONGEST_WAIT_FOR_TRANSITIONS = 20e-3;
/* More ranks must earn their cores. A new balance may be for a load that is yet to come, so it stays unless it harms.
 */
static const double LEAST_RATES[TRIED_MOVES] = {
    [MOVE_ALONE] = 1, [MOVE_FEWER] = 1, [MOVE_MORE] = 1.03, [MOVE_BALANCE] = 0.9, [MOVE_MAP] = 1};
/* A look that comes this much later than usual means that the system has held a rank up, which no move would mend.
 * But one that comes within so many lengths of the last is the way of this run. */
static const double STALL_FACTOR = 8, SHORTEST_STALL = 1e-3, STALL_SPACING = 4, WEIGHT_OF_A_LOOK = 0.25;
/* One rank may wait for a few trials' lengths, as for a snapshot, in a run that goes well. A stretch that is this many
 * long shows the difference. */
static const double TRIALS_IN_A_LENGTHY_STRETCH = 8;
static const double BACK_OFF = 4, MOST_PATIENCE = 64;

/* A move costs this much however small the model is. */
static const double LEAST_MOVE_SECONDS = 200e-6;

/* The gains below are shares of the run's time. Where only a trial can tell, the gain counts as CURIOSITY, so that is
 * the most that such trials cost. A loss that is measured will go on, and its move will not be undone, so it counts
 * more. Where a move would not help, its regret fades. */
static const double CURIOSITY = 0.03, WEIGHT_OF_CERTAINTY = 4, FADING = -0.1;
static const double WEIGHT_OF_A_CASCADE = 32, SECONDS_BETWEEN_CHEAP_FIRINGS = 1e-6;
/* Of a gain that rests on an estimate. */
static const double WEIGHT_OF_HOPE = 0.25, WEIGHT_OF_DOUBT = 2;
/* The share of their time that fewer ranks can be expected to use well, and above which more ranks look promising. */
static const double GOOD_EFFICIENCY = 0.6;
/* An estimate of the speedup is seldom too high by more than this factor. */
static const double COMFORTABLE_SPEEDUP = 1.25;
/* The busiest rank of a few rounds is always somewhat busier than the mean, by chance. */
static const double CHANCE_IMBALANCE = 0.15;
/* A model that has this many times the pending events may have found its parallelism. */
enum { TELLING_GROWTH = 4, TELLING_PENDING = 64 };
/* With fewer remote messages for each transition, no partition cuts notably less. */
static const double NEGLIGIBLE_CUT = 0.03;

/* What a parallel run spends within its useful time, and one rank would not. These only decide whether a trial is worth
 * making. */
static const double SECONDS_TO_SEND = 60e-9, SECONDS_FOR_A_STEP = 100e-9, LEAST_WORTH = 0.3, DOUBTFUL_WORTH = 0.5,
                    MOST_WORTH = 0.9;

struct advisor advisor_new(uint32_t most_ranks, uint32_t ranks, double move_seconds, double map_seconds) {
    struct advisor advisor = {most_ranks, ranks, move_seconds, map_seconds, .cost_factor = 1};
    for (enum move move = 0; move < MOVE_BACK; move++)
        advisor.regrets[move].patience = 1;
    return advisor;
}

static struct pace since(const struct pace *now, const struct pace *then) {
    return (struct pace){.committed = now->committed - MIN(then->committed, now->committed),
                         .useful = now->useful - then->useful,
                         .bottleneck = now->bottleneck - then->bottleneck,
                         .seconds = now->seconds - then->seconds,
                         .executing = now->executing - then->executing,
                         .transitions = now->transitions - then->transitions,
                         .pending = now->pending,
                         .steps = now->steps - then->steps,
                         .saved = now->saved - then->saved,
                         .saved_bytes = now->saved_bytes - MIN(then->saved_bytes, now->saved_bytes),
                         .deep_firings = now->deep_firings - then->deep_firings,
                         .row_bytes = now->row_bytes - MIN(then->row_bytes, now->row_bytes),
                         .remote_messages = now->remote_messages - then->remote_messages};
}

static bool is_telling(const struct pace *span) {
    return span->committed >= TELLING_TRANSITIONS || span->seconds >= LONGEST_WAIT_FOR_TRANSITIONS;
}

/* ---- Costs ---- */

static uint32_t ranks_after(const struct advisor *advisor, enum move move) {
    enum { MANY_RANKS = 16, LONG_STRIDE = 4, SHORT_STRIDE = 2 };
    switch (move) {
    case MOVE_ALONE:
        return 1;
    case MOVE_FEWER:
        return advisor->ranks / (advisor->ranks >= MANY_RANKS ? LONG_STRIDE : SHORT_STRIDE);
    case MOVE_MORE:
        return MIN(advisor->ranks * LONG_STRIDE, advisor->most_ranks);
    case MOVE_MAP:
        return advisor->most_ranks;
    default:
        return advisor->ranks;
    }
}

static double move_cost(const struct advisor *advisor, uint32_t from_ranks, uint32_t to_ranks) {
    return advisor->cost_factor *
           (LEAST_MOVE_SECONDS + advisor->move_seconds * (PACKING_SHARE / from_ranks + 1.0 / to_ranks));
}

/* Several ranks need some epochs to find their pace, and on a slow network those are long. */
static double trial_seconds(const struct advisor *advisor, uint32_t ranks) {
    const double settling = ranks > 1 ? LOOKS_IN_A_TRIAL * advisor->usual_interval : 0;
    return fmax(fmax(SHORTEST_TRIAL, settling),
                move_cost(advisor, advisor->ranks, ranks) * (ranks > advisor->ranks ? 1 : 0.5));
}

/* Of a trial that fails. */
static double trial_cost(const struct advisor *advisor, enum move move) {
    const uint32_t ranks = ranks_after(advisor, move);
    const double there = move_cost(advisor, advisor->ranks, ranks);
    return (move == MOVE_MAP ? advisor->map_seconds : 0) + there + trial_seconds(advisor, ranks) +
           move_cost(advisor, ranks, advisor->ranks);
}

/* ---- Gains ---- */

static double estimate_worth(const struct pace *span) {
    const double overhead = pace_saving_seconds(span) + SECONDS_TO_SEND * (double)span->remote_messages +
                            SECONDS_FOR_A_STEP * (double)span->steps;
    return span->executing > 0 ? fmin(fmax(1 - overhead / span->executing, LEAST_WORTH), MOST_WORTH) : MOST_WORTH;
}

/* Ranks must name every firing of a cascade by its chain, and GVT passes it one firing at a time. One rank does
 * neither. A rank that has run far ahead in the instant looks useful meanwhile, so the usual measures would take long
 * to tell. */
static bool is_cascading(const struct pace *span) {
    return span->deep_firings >= TELLING_TRANSITIONS &&
           (double)span->deep_firings * SECONDS_BETWEEN_CHEAP_FIRINGS > span->executing;
}

/* Two ranks must hold and merge their rows, and one with a scribe need not. That outweighs the rest of the simulation
 * if making the rows takes much of the time. Only the first trial is hurried: later ones rest on what it measured. */
static bool calls_for_scribe(const struct advisor *advisor, const struct pace *span) {
    static const double SECONDS_FOR_A_ROW_BYTE = 0.35e-9;
    static const double LEAST_SHARE_OF_ROWS = 0.4;
    return advisor->ranks == 2 && advisor->worth == 0 &&
           SECONDS_FOR_A_ROW_BYTE * (double)span->row_bytes > LEAST_SHARE_OF_ROWS * span->executing;
}

/* `busy` is how many ranks do useful work at a time, on average. That is the most that the speedup can be. */
static double gain_alone(const struct advisor *advisor, double busy, double speedup) {
    /* The estimate may be far out, and so may one trial, so a run that could be losing goes on trying. */
    if (speedup >= 1 && DOUBTFUL_WORTH * busy >= 1)
        return FADING;
    if (speedup >= 1)
        return speedup < COMFORTABLE_SPEEDUP ? CURIOSITY / 2 : CURIOSITY / 5;
    /* Ranks that never work at the same time lose whatever the estimate is worth. */
    if (busy < 1)
        return 2 * WEIGHT_OF_CERTAINTY * (1 - speedup);
    return CURIOSITY + (advisor->worth > 0 ? 1 : WEIGHT_OF_HOPE) * (1 - speedup);
}

/* No estimate knows what several ranks cost in caches and branch predictors, which can be half of all. So until a trial
 * has measured the worth, a run whose ranks are often idle is in doubt. */
static double doubt_of(const struct advisor *advisor, double busy) {
    const double possible_loss = 1 - DOUBTFUL_WORTH * busy;
    return advisor->worth == 0 && possible_loss > 0 ? WEIGHT_OF_DOUBT * possible_loss * possible_loss : FADING;
}

static double gain_with_more(const struct advisor *advisor, const struct pace *span, double busy) {
    if (advisor->ranks == advisor->most_ranks)
        return FADING;
    if (advisor->ranks > 1)
        return busy > GOOD_EFFICIENCY * advisor->ranks ? WEIGHT_OF_HOPE : CURIOSITY;
    return span->pending > TELLING_GROWTH * advisor->first_pending + TELLING_PENDING ? 1 : CURIOSITY;
}

static double gain_with_fewer(uint32_t ranks, double busy) {
    const double shortfall = 1 - busy / (GOOD_EFFICIENCY * ranks);
    if (ranks <= 1 || shortfall <= 0)
        return FADING;
    /* The more of even those ranks would be idle, the surer it is that nothing is lost by it. */
    const double confidence = shortfall * shortfall;
    return CURIOSITY + confidence * (1 + WEIGHT_OF_CERTAINTY * confidence);
}

static double gain_from_balance(const struct advisor *advisor, const struct pace *span) {
    const double excess = span->bottleneck - (1 + CHANCE_IMBALANCE) * span->useful / advisor->ranks;
    const double share = excess / span->seconds;
    /* A small excess may well be chance, and a large one is not. */
    return share > 0 ? share * fmin(1, 2 * share) * WEIGHT_OF_CERTAINTY : FADING;
}

static double gain_from_map(const struct advisor *advisor, const struct pace *span, double speedup) {
    if (advisor->ranks == 1)
        return CURIOSITY;
    const double cut = (double)span->remote_messages / (double)MAX(span->transitions, 1);
    return cut > NEGLIGIBLE_CUT ? fmin(cut, WEIGHT_OF_HOPE * (1 - speedup / advisor->most_ranks)) : FADING;
}

static double gain_of(const struct advisor *advisor, enum move move, const struct pace *span) {
    double busy = span->useful / span->seconds;
    if (ranks_after(advisor, move) < advisor->ranks) {
        const struct pace lengthy = since(&advisor->last, &advisor->lengthy.older);
        busy = fmax(busy, lengthy.seconds > 0 ? lengthy.useful / lengthy.seconds : 0);
    }
    const double speedup = busy * (advisor->worth > 0 ? advisor->worth : estimate_worth(span));
    const bool is_alone = advisor->ranks == 1;
    switch (move) {
    case MOVE_ALONE:
        if (is_alone)
            return FADING;
        if (calls_for_scribe(advisor, span))
            return 2 * WEIGHT_OF_CERTAINTY;
        return is_cascading(span) ? WEIGHT_OF_A_CASCADE
                                  : fmax(gain_alone(advisor, busy, speedup), doubt_of(advisor, busy));
    case MOVE_FEWER:
        return gain_with_fewer(ranks_after(advisor, move), busy);
    case MOVE_MORE:
        return gain_with_more(advisor, span, busy);
    case MOVE_BALANCE:
        return is_alone ? FADING : gain_from_balance(advisor, span);
    default:
        return gain_from_map(advisor, span, speedup);
    }
}

/* Ranks that have just begun wait for fresh memory and have yet to find their pace, for about as long as it took to
 * build them. That is no reason to use fewer. A trial allows for that by itself. */
static bool is_warming(const struct advisor *advisor, const struct pace *pace) {
    return advisor->trial.move == MOVE_NONE && advisor->ranks > 1 && pace->deep_firings == 0 &&
           pace->seconds < fmin(move_cost(advisor, advisor->ranks, advisor->ranks), LONGEST_WARMING);
}

/* The move whose regret exceeds its cost by most, if any does and the run lasts long enough to gain from it. */
static void weigh_moves(struct advisor *advisor, const struct pace *pace, double seconds_left) {
    const struct pace span = since(pace, &advisor->brief.older);
    double most_urgency = 1;
    for (enum move move = MOVE_ALONE; move < MOVE_BACK; move++) {
        struct regret *regret = &advisor->regrets[move];
        if (regret->seconds == 0)
            regret->since_round = advisor->last.round;
        const bool is_early = ranks_after(advisor, move) < advisor->ranks && is_warming(advisor, pace);
        const double gain = is_early ? 0 : gain_of(advisor, move, &span);
        regret->seconds = fmax(regret->seconds + gain * (pace->seconds - advisor->last.seconds), 0);
        if (gain <= 0)
            continue;
        const double cost = trial_cost(advisor, move);
        const double urgency = regret->seconds / (regret->patience * cost);
        if (urgency > most_urgency && seconds_left * fmax(gain, WEIGHT_OF_HOPE) > cost) {
            most_urgency = urgency;
            advisor->advice = (struct advice){move, ranks_after(advisor, move), regret->since_round};
        }
    }
}

/* ---- Trials ---- */

static void back_off(struct advisor *advisor, enum move move) {
    struct regret *regret = &advisor->regrets[move];
    *regret = (struct regret){.patience = fmin(BACK_OFF * regret->patience, MOST_PATIENCE)};
}

static void learn_worth(struct advisor *advisor, const struct pace *span) {
    const double ratio = advisor->trial.former_useful_rate / ((double)span->committed / span->useful);
    if (!isnormal(ratio))
        return;
    if (advisor->ranks == 1)
        advisor->worth = fmin(ratio, 1);
    else if (advisor->trial.former_ranks == 1)
        advisor->worth = fmin(1 / ratio, 1);
}

static void judge_trial(struct advisor *advisor, const struct pace *pace) {
    struct trial_of_move *trial = &advisor->trial;
    if (!trial->is_warm) {
        trial->is_warm = pace->seconds >= WARMING_SHARE * trial->seconds;
        trial->warm = *pace;
        return;
    }
    const struct pace span = since(pace, &trial->warm);
    const double rate = (double)span.committed / span.seconds;
    const bool is_hopeless = rate < HOPELESS_RATE * trial->former_rate;
    if (span.seconds < (is_hopeless ? WARMING_SHARE : 1 - WARMING_SHARE) * trial->seconds)
        return;
    if (!is_telling(&span))
        return;
    learn_worth(advisor, &span);
    if (rate >= LEAST_RATES[trial->move] * trial->former_rate) {
        /* A move that has changed little must not come again and again. */
        if (rate * LEAST_RATES[MOVE_BALANCE] < trial->former_rate)
            back_off(advisor, trial->move);
        else
            advisor->regrets[trial->move].patience = 1;
    } else {
        back_off(advisor, trial->move);
        advisor->advice = (struct advice){MOVE_BACK, trial->former_ranks};
    }
    trial->move = MOVE_NONE;
}

/* The work of a stall may be reported only with the next look, so that counts as part of it. */
static bool is_stalled(struct advisor *advisor, const struct pace *pace) {
    const double interval = pace->seconds - advisor->last.seconds;
    const bool follows_stall = advisor->has_skipped_stall;
    const bool is_late = interval > STALL_FACTOR * advisor->usual_interval + SHORTEST_STALL;
    advisor->has_skipped_stall =
        (is_late && advisor->last.seconds >= advisor->next_stall) || pace->cold_writes != advisor->last.cold_writes;
    if (is_late)
        advisor->next_stall = pace->seconds + STALL_SPACING * interval;
    return advisor->has_skipped_stall || (follows_stall && !is_late);
}

/* Moves the earlier paces on by as much, so that no span holds the stall. */
static void skip_stall(struct advisor *advisor, const struct pace *pace) {
    struct pace *const marks[] = {&advisor->brief.older, &advisor->brief.recent, &advisor->lengthy.older,
                                  &advisor->lengthy.recent, &advisor->trial.warm};
    for (size_t i = 0; i < LENGTH(marks); i++) {
        const struct pace kept = since(&advisor->last, marks[i]);
        *marks[i] = since(pace, &kept);
    }
}

static void follow_pace(struct stretch *stretch, const struct pace *pace, double length) {
    const struct pace lately = since(pace, &stretch->recent);
    if (lately.seconds >= length && is_telling(&lately))
        *stretch = (struct stretch){*pace, stretch->recent};
}

struct advice advisor_observe(struct advisor *advisor, const struct pace *pace, double seconds_left) {
    if (pace->useful == advisor->last.useful || pace->seconds - advisor->last.seconds < SHORTEST_LOOK ||
        advisor->advice.move != MOVE_NONE)
        return advisor->advice;
    const double interval = pace->seconds - advisor->last.seconds;
    if (advisor->usual_interval == 0) {
        advisor->brief = advisor->lengthy = (struct stretch){*pace, *pace};
        advisor->first_pending = pace->pending;
    } else if (is_warming(advisor, &advisor->last) && !is_warming(advisor, pace) && pace->deep_firings == 0) {
        advisor->brief = advisor->lengthy = (struct stretch){*pace, *pace};
    } else if (is_stalled(advisor, pace)) {
        skip_stall(advisor, pace);
    } else if (advisor->trial.move != MOVE_NONE) {
        judge_trial(advisor, pace);
    } else {
        weigh_moves(advisor, pace, seconds_left);
    }
    advisor->usual_interval += WEIGHT_OF_A_LOOK * (interval - advisor->usual_interval);
    advisor->last = *pace;
    follow_pace(&advisor->brief, pace, trial_seconds(advisor, advisor->ranks));
    follow_pace(&advisor->lengthy, pace, TRIALS_IN_A_LENGTHY_STRETCH * trial_seconds(advisor, advisor->ranks));
    return advisor->advice;
}

void advisor_restart(struct advisor *advisor, uint32_t ranks) {
    advisor->ranks = ranks;
    advisor->usual_interval = advisor->next_stall = 0;
    advisor->has_skipped_stall = false;
    advisor->last = (struct pace){0};
    advisor->advice.move = advisor->trial.move = MOVE_NONE;
    for (enum move move = 0; move < MOVE_BACK; move++) {
        /* The graph is worth partitioning wherever the atomics happen to be. */
        if (move != MOVE_MAP)
            advisor->regrets[move].seconds = 0;
        advisor->regrets[move].since_round = 0;
    }
}

bool advisor_confirm(struct advisor *advisor, double move_seconds) {
    const double expected = trial_cost(advisor, advisor->advice.move);
    advisor->move_seconds = move_seconds;
    if (trial_cost(advisor, advisor->advice.move) <= 2 * expected)
        return true;
    advisor->advice.move = MOVE_NONE;
    return false;
}

static struct pace faster_of(struct pace span, struct pace other) {
    const bool is_faster = (double)other.committed * span.seconds > (double)span.committed * other.seconds;
    return is_faster && other.seconds >= WARMING_SHARE * SHORTEST_TRIAL && is_telling(&other) ? other : span;
}

/* That a trial must beat. A run often speeds up as its caches fill, and its latest stretch then says more. And a move
 * to fewer ranks falls due just when the run has been slow, perhaps by chance. If that was no chance, the atomics move
 * back in vain once, and the next trial has only slow times to beat. */
static struct pace former_span(const struct advisor *advisor, uint32_t ranks) {
    const struct pace *last = &advisor->last;
    const struct pace span = faster_of(since(last, &advisor->brief.older), since(last, &advisor->brief.recent));
    return ranks < advisor->ranks ? faster_of(span, since(last, &advisor->lengthy.older)) : span;
}

void advisor_note_move(struct advisor *advisor, uint32_t ranks, double seconds) {
    const enum move move = advisor->advice.move;
    const struct pace span = former_span(advisor, ranks);
    const uint32_t former_ranks = advisor->ranks;
    /* Half of the way, since one move may have been held up by something else. */
    advisor->cost_factor *= sqrt(seconds / move_cost(advisor, former_ranks, ranks));
    /* A repeated trial is longer, in case the last was too short to be fair. */
    const double repeats = move == MOVE_BACK ? 1 : sqrt(advisor->regrets[move].patience);
    const double trial_length = repeats * trial_seconds(advisor, ranks);
    advisor_restart(advisor, ranks);
    if (move == MOVE_MAP)
        advisor->map_seconds = INFINITY;
    if (move != MOVE_BACK)
        advisor->trial = (struct trial_of_move){move, former_ranks, (double)span.committed / span.seconds,
                                                (double)span.committed / span.useful, trial_length};
}

void advisor_note_refusal(struct advisor *advisor) {
    if (advisor->advice.move == MOVE_MAP)
        advisor->map_seconds = INFINITY;
    if (advisor->advice.move != MOVE_BACK && advisor->advice.move != MOVE_NONE)
        back_off(advisor, advisor->advice.move);
    advisor->advice.move = MOVE_NONE;
}
