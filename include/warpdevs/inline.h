/* The bodies of the smallest calls of warpdevs.h, which includes this file. A model makes several of them in each
 * transition, so its compiler must see them. The other names here are not for models, and change with the version. */
#include <warpdevs.h>

#ifndef WARPDEVS_INLINE_H
#define WARPDEVS_INLINE_H

/* Marks a body that is only ever inlined. The library defines it as nothing in one file, and so holds a copy of each
 * for the calls that are not. */
#ifndef WD_INLINE
#define WD_INLINE extern __inline__ __attribute__((gnu_inline))
#pragma GCC system_header /* a model's choice of warnings does not apply to our code */
#endif

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* ---- How the library's own structs begin. It asserts that they do. ---- */

enum { WD_PHASE_EXTERNAL = 2, WD_LAST_PHASE_TO_DRAW = 4, WD_RANDOM_WORDS = 4, WD_ZIGGURAT_LAYERS = 256 };

/* The shortest span that is too long to count. It leaves room for a model to add an ordinary span to it. */
#define WD_SPAN_TOO_LONG (WD_NEVER - ((wd_time)1 << 54))

typedef struct {
    const void *parameters;
} wd_behaviour_head;

typedef struct {
    const void *behaviour;
    uint32_t index;
    char unread[52];
    wd_time last_transition;
} wd_atomic_head;

typedef struct {
    bool read_clock, read_elapsed;
} wd_probe_head;

typedef struct {
    const void *atomic;
    wd_time now;
    void *probe; /* NULL except in `verify` */
    double ticks_per_unit;
    const double *layer_widths;
    uint64_t random[WD_RANDOM_WORDS];
    uint32_t phase, random_left;
    bool keep_timer;
} wd_context_head;

/* The objects are not of these types, so a member is reached by its offset: a cast would break C's aliasing rules. */
#define WD_MEMBER(head, object, member)                                                                                \
    (*(__typeof__(((head *)0)->member) *)((char *)(object) + offsetof(head, member)))
#define WD_CONTEXT(ctx, member) WD_MEMBER(wd_context_head, ctx, member)
#define WD_RUNNING(ctx, member) WD_MEMBER(wd_atomic_head, WD_CONTEXT(ctx, atomic), member)
#define WD_PROBE(ctx, member) WD_MEMBER(wd_probe_head, WD_CONTEXT(ctx, probe), member)
#define WD_RARELY(condition) __builtin_expect(!!(condition), 0)

/* ---- The rare or long parts, which stay in the library ---- */

__attribute__((cold)) wd_time wd_inner_round_unusual_ticks(wd_context *ctx, double units, double ticks);
void wd_inner_refill_random(wd_context *ctx);
uint64_t wd_inner_probe_below(wd_context *ctx, uint64_t bound);
bool wd_inner_probe_bernoulli(wd_context *ctx, double probability);
double wd_inner_exponential_at_edge(wd_context *ctx, size_t layer, double x);

/* ---- Time, identity and messages ---- */

WD_INLINE wd_time wd_timestamp(const wd_context *ctx) {
    return WD_CONTEXT(ctx, now);
}

WD_INLINE wd_time wd_now(const wd_context *ctx) {
    if (WD_RARELY(WD_CONTEXT(ctx, probe)))
        WD_PROBE(ctx, read_clock) = true;
    return wd_timestamp(ctx);
}

WD_INLINE wd_time wd_elapsed(const wd_context *ctx) {
    if (WD_RARELY(WD_CONTEXT(ctx, probe)))
        WD_PROBE(ctx, read_elapsed) = true;
    return wd_timestamp(ctx) - WD_RUNNING(ctx, last_transition);
}

WD_INLINE const void *wd_parameters(const wd_context *ctx) {
    return WD_MEMBER(wd_behaviour_head, WD_RUNNING(ctx, behaviour), parameters);
}

WD_INLINE uint32_t wd_index(const wd_context *ctx) {
    return WD_RUNNING(ctx, index);
}

WD_INLINE wd_time wd_to_ticks(wd_context *ctx, double units) {
    /* Adding a half itself would round the double just below a half up to 1. */
    const double nearly_half = 0x1.fffffffffffffp-2;
    const double ticks = units * WD_CONTEXT(ctx, ticks_per_unit);
    if (WD_RARELY(!(ticks >= 0 && ticks < (double)WD_SPAN_TOO_LONG)))
        return wd_inner_round_unusual_ticks(ctx, units, ticks);
    return (wd_time)(ticks + nearly_half);
}

WD_INLINE double wd_to_units(const wd_context *ctx, wd_time ticks) {
    return ticks == WD_NEVER ? __builtin_inf() : (double)ticks / WD_CONTEXT(ctx, ticks_per_unit);
}

WD_INLINE const void *wd_payload(wd_context *ctx, const wd_message *message, size_t size) {
    if (WD_RARELY(message->size != size))
        wd_fail(ctx, "a message has %zu bytes where %zu are expected", message->size, size);
    return message->data;
}

WD_INLINE void wd_keep_timer(wd_context *ctx) {
    if (WD_RARELY(WD_CONTEXT(ctx, phase) != WD_PHASE_EXTERNAL))
        wd_fail(ctx, "only an external transition can keep the timer");
    WD_CONTEXT(ctx, keep_timer) = true;
}

/* ---- Timers. Each holds its deadline plus one, so that zero is off and, less one, later than any deadline. ---- */

WD_INLINE void wd_timer_cancel(wd_timer *timer) {
    timer->opaque = 0;
}

WD_INLINE wd_time wd_timer_deadline(wd_timer timer) {
    return timer.opaque - 1 < WD_NEVER ? (wd_time)(timer.opaque - 1) : WD_NEVER;
}

WD_INLINE size_t wd_timers_first(const wd_timer *timers, size_t count) {
    size_t first = count;
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        if (timers[i].opaque - 1 < earliest) {
            earliest = timers[i].opaque - 1;
            first = i;
        }
    }
    return first;
}

WD_INLINE wd_time wd_timers_advance(const wd_context *ctx, const wd_timer *timers, size_t count) {
    const size_t first = wd_timers_first(timers, count);
    return first == count ? WD_NEVER : wd_timer_deadline(timers[first]) - wd_timestamp(ctx);
}

/* ---- Random numbers ---- */

WD_INLINE uint64_t wd_random_bits(wd_context *ctx) {
    if (WD_RARELY(WD_CONTEXT(ctx, phase) > WD_LAST_PHASE_TO_DRAW))
        wd_fail(ctx, "print and report functions cannot draw random numbers");
    if (WD_CONTEXT(ctx, random_left) == 0)
        wd_inner_refill_random(ctx);
    return WD_CONTEXT(ctx, random)[--WD_CONTEXT(ctx, random_left)];
}

/* From 0 to just below 1. */
double wd_inner_unit_interval(wd_context *ctx);
WD_INLINE double wd_inner_unit_interval(wd_context *ctx) {
    return (double)(int64_t)(wd_random_bits(ctx) >> 11) * 0x1p-53;
}

WD_INLINE uint64_t wd_random_below(wd_context *ctx, uint64_t bound) {
    if (WD_RARELY(bound == 0))
        wd_fail(ctx, "wd_random_below needs a positive bound");
    if (WD_RARELY(WD_CONTEXT(ctx, probe)))
        return wd_inner_probe_below(ctx, bound);
    for (;;) {
        const __uint128_t product = (__uint128_t)wd_random_bits(ctx) * bound;
        if (!WD_RARELY((uint64_t)product < bound) || (uint64_t)product >= (0 - bound) % bound)
            return (uint64_t)(product >> 64);
    }
}

WD_INLINE double wd_uniform(wd_context *ctx, double low, double high) {
    const double above_low = (high - low) * wd_inner_unit_interval(ctx);
    return low + above_low;
}

WD_INLINE bool wd_bernoulli(wd_context *ctx, double probability) {
    if (WD_RARELY(WD_CONTEXT(ctx, probe)))
        return wd_inner_probe_bernoulli(ctx, probability);
    return wd_inner_unit_interval(ctx) < probability;
}

/* Marsaglia and Tsang's ziggurat. A logarithm's latency would be a fifth of a simple event. */
WD_INLINE double wd_exponential(wd_context *ctx, double mean) {
    const uint64_t bits = wd_random_bits(ctx);
    const size_t layer = bits % WD_ZIGGURAT_LAYERS;
    const double *widths = WD_CONTEXT(ctx, layer_widths);
    const double x = (double)(int64_t)(bits >> 11) * (0x1p-53 * widths[layer]);
    return mean * (WD_RARELY(x >= widths[layer + 1]) ? wd_inner_exponential_at_edge(ctx, layer, x) : x);
}

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
