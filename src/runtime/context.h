/* All that a model's functions can reach. An engine embeds a context as its first member. */
#pragma once

#include "base/table.h"
#include "runtime/atomic.h"
#include "runtime/blocks.h"
#include "runtime/effect.h"
#include "runtime/labels.h"
#include "runtime/probe.h"
#include "runtime/row_sink.h"
#include "warpdevs/inline.h"

#include <setjmp.h>
#include <stdatomic.h>

/* An event that lies too far off to count waits at this tick. A run that ends first never notices it, and a run that
 * gets there fails. */
#define TICK_TOO_FAR (WD_NEVER - 1)

/* Which of a model's functions is running, in order of what it may do: change containers, then draw random numbers,
 * then only read. Between them, while the engine works, it is PHASE_NONE. */
enum phase {
    PHASE_INIT,
    PHASE_INTERNAL,
    PHASE_EXTERNAL, /* or confluent */
    PHASE_OUTPUT,
    PHASE_TIME_ADVANCE,
    PHASE_PRINT,
    PHASE_OBSERVE,
    PHASE_REPORT,
    PHASE_NONE,
};

/* As in "internal transition", for any phase but PHASE_NONE. */
const char *phase_name(enum phase phase);

enum transition_kind { TRANSITION_INIT, TRANSITION_INTERNAL, TRANSITION_EXTERNAL, TRANSITION_CONFLUENT };
enum { TRANSITION_KINDS = TRANSITION_CONFLUENT + 1 };

/* What a model's function is in the middle of. This tells a signal handler whether it can abandon the function. */
enum model_activity {
    ACTIVITY_MODEL,       /* its own code, or a call whose every change can be undone */
    ACTIVITY_FORMATTING,  /* a call that turns its values into text: it can be left at a bad pointer, but only there */
    ACTIVITY_BOOKKEEPING, /* a call that changes the engine's structures, and must finish */
};

/* Why a model's function was abandoned: the value that setjmp returns for a context's `escape`. */
enum escape {
    ESCAPE_NONE,
    ESCAPE_FAILED,    /* its error has been emitted */
    ESCAPE_POSTPONED, /* the engine undoes the transition, and runs it again once it is no longer speculative */
};

/* Layers of equal area that cover the exponential density, from the bottom up. */
struct ziggurat {
    double widths[WD_ZIGGURAT_LAYERS + 1], heights[WD_ZIGGURAT_LAYERS + 1];
};

void ziggurat_init(struct ziggurat *ziggurat);

struct reported_count {
    char *name;
    uint64_t total;
};

/* It begins as wd_context_head, which is how the calls that are inlined into a model see it. */
struct wd_context {
    struct atomic *atomic;
    wd_time now;
    struct probe *probe; /* NULL in a simulation */
    double ticks_per_unit;
    const double *layer_widths; /* the ziggurat's */
    uint64_t random[WD_RANDOM_WORDS];
    enum phase phase;
    uint32_t random_left;
    bool keep_timer, has_set_timer; /* during an external transition */
    uint8_t activity;               /* an enum model_activity */
    bool has_aftermath;             /* the transition needs context_settle */
    bool shows_all;                 /* so does every transition */
    bool is_speculative;            /* set by the engine while the running transition may yet be undone */
    bool is_stack_filled;           /* with the patterns of unset_bytes.h */
    volatile bool is_overdue;       /* the watchdog would postpone the transition, but keeps finding it in our calls */
    bool is_repeating;              /* set by the engine while it runs a transition again, only to rebuild a state */
    bool is_hosted;                 /* a host program decides how far the run goes */
    struct undo_log *undo;          /* NULL while transitions are final */
    uint64_t seed;
    size_t chosen;
    wd_time latest_kept_firing; /* if it has set a timer: the timers overrule any later firing */

    /* The engine's part. */
    void (*route)(wd_context *ctx, const wd_message *output, wd_time delay);
    void (*emit)(wd_context *ctx, enum effect_kind kind, const void *data, size_t size);
    void (*stop)(wd_context *ctx);
    void (*explain_memory)(wd_context *ctx, size_t wanted, bytes *text);
    struct row_outlet *outlet; /* or NULL, and then rows are emitted like other effects */
    jmp_buf escape;            /* where an abandoned function goes, with an enum escape */

    const struct model *model;
    wd_time passive_until; /* for the reports of a model that fell passive: the run's `until`. Otherwise 0. */
    struct wanted_effects wanted;
    unsigned unlimited_kinds; /* of the trace's rows: a short cut through `wanted` */
    uint32_t unkept_file; /* one more than the greatest number of a file that nobody wants, and that had a row; or 0 */
    struct sampler *sampler; /* NULL unless the run takes samples */
    struct block_store store;
    bytes text;     /* the effect being written */
    bytes *printed; /* where the running print function's text goes */
    VECTOR(struct reported_count) counts;
    struct table count_names;
    struct labels labels;
    struct ziggurat ziggurat;
};

void context_init(wd_context *ctx, const struct model *model, struct wanted_effects wanted);
void context_free(wd_context *ctx);

/* The fences in these two keep the compiler from moving work across the change, where a signal would find it. */
ALWAYS_INLINE void context_set_phase(wd_context *ctx, enum phase phase) {
    atomic_signal_fence(memory_order_seq_cst);
    ctx->phase = phase;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Returns the activity to go back to. */
ALWAYS_INLINE enum model_activity context_set_activity(wd_context *ctx, enum model_activity activity) {
    const enum model_activity former = ctx->activity;
    atomic_signal_fence(memory_order_seq_cst);
    ctx->activity = (uint8_t)activity;
    atomic_signal_fence(memory_order_seq_cst);
    return former;
}

/* Hands `text` to the engine, as an effect of the running atomic. */
void context_emit_text(wd_context *ctx, enum effect_kind kind);

/* Runs a print function that the atomic's type has: for the output, or with NULL for the state. */
ALWAYS_INLINE void context_print(wd_context *ctx, const wd_message *output, bytes *text) {
    const wd_atomic *type = ctx->atomic->behaviour->type;
    const enum phase phase = ctx->phase;
    ctx->printed = text;
    context_set_phase(ctx, PHASE_PRINT);
    const enum model_activity activity = context_set_activity(ctx, ACTIVITY_MODEL);
    if (output)
        type->print_output(ctx, output);
    else
        type->print_state(ctx, ctx->atomic->state);
    context_set_activity(ctx, activity);
    context_set_phase(ctx, phase);
}

/* Leaves the running function for `escape`. */
NORETURN COLD void context_escape(wd_context *ctx, enum escape reason);

ALWAYS_INLINE void context_require_transition(wd_context *ctx, const char *what) {
    if (UNLIKELY(ctx->phase > PHASE_EXTERNAL))
        wd_fail(ctx, "%s is only allowed in init and in the transition functions", what);
}

ALWAYS_INLINE void context_note_field(wd_context *ctx, enum field_kind kind, const void *field, size_t item_size) {
    if (UNLIKELY(ctx->probe))
        ctx->probe->note_field(ctx, kind, field, item_size);
}

/* Abandons a speculative transition whose trouble may come from speculation alone, such as a crash or a lack of
 * memory. Unlike wd_fail it emits nothing: whether the trouble is real shows when the transition runs again. */
NORETURN COLD void context_postpone(wd_context *ctx);

/* A loop that does little but send or log is seldom in its own code, where a signal could abandon it. */
ALWAYS_INLINE void context_postpone_if_overdue(wd_context *ctx) {
    if (UNLIKELY(ctx->is_overdue) && ctx->is_speculative && ctx->phase != PHASE_NONE)
        context_postpone(ctx);
}

NORETURN COLD void context_refuse_output(wd_context *ctx, uint32_t port, wd_time delay, size_t size);
NORETURN COLD void context_fail_address(wd_context *ctx, const wd_message *output);
NORETURN COLD void context_fail_overflow(wd_context *ctx);
/* The Select function of the coupled model at `first_place` returned a child that is not imminent. */
NORETURN COLD void context_fail_select(wd_context *ctx, const wd_coupled *coupled, uint32_t first_place,
                                       uint32_t child);

ALWAYS_INLINE bool is_output_within(size_t ports, uint32_t port, wd_time delay, size_t size) {
    return port < ports && (uint64_t)delay < WD_NEVER && size <= WD_MAX_MESSAGE_SIZE;
}

ALWAYS_INLINE void context_check_output(wd_context *ctx, uint32_t port, wd_time delay, size_t size) {
    if (UNLIKELY(!is_output_within(ctx->atomic->behaviour->interface->outputs.count, port, delay, size)))
        context_refuse_output(ctx, port, delay, size);
}

COLD wd_time context_distant_tick(wd_context *ctx, uint64_t span);
COLD wd_time context_unusual_firing(wd_context *ctx, wd_time advance);

/* One cheap test that passes every ordinary time: whether either number has one of its top two bits set. */
ALWAYS_INLINE bool is_either_large(uint64_t span, uint64_t tick) {
    return (span | tick) >> 62 != 0;
}

/* The tick that lies a finite span from now, or TICK_TOO_FAR. */
ALWAYS_INLINE wd_time context_tick_after(wd_context *ctx, uint64_t span) {
    const uint64_t tick = (uint64_t)ctx->now + span;
    if (UNLIKELY(is_either_large(span, tick)))
        return context_distant_tick(ctx, span);
    return (wd_time)tick;
}

/* When a message that is sent now arrives. */
ALWAYS_INLINE wd_time context_arrival(wd_context *ctx, wd_time delay, wd_time further_delay) {
    return context_tick_after(ctx, (uint64_t)delay + (uint64_t)further_delay);
}

/* At the end of an external transition: whether the next firing stays at `firing`, as wd_keep_timer asks. It does not
 * if the transition set a timer that would then run out late, or early. */
ALWAYS_INLINE bool context_keeps_firing(const wd_context *ctx, wd_time firing) {
    return ctx->keep_timer && (LIKELY(!ctx->has_set_timer) || firing <= ctx->latest_kept_firing);
}

/* Starts `text` with the running atomic's path and the time. */
void context_begin_message(wd_context *ctx);
void context_trace_output(wd_context *ctx, const wd_message *output);
/* Shows a finished transition to the sink, as far as that is wanted, and frees what it released. */
void context_settle(wd_context *ctx, enum transition_kind kind, const wd_message *inputs, size_t count);

/* Runs one atomic's report function. False if it failed. */
bool context_report(wd_context *ctx, struct atomic *atomic, wd_time end_time);
/* Counts are summed here, as their order does not matter. This emits the sums. */
void context_report_counts(wd_context *ctx);
