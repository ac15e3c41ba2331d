/* RFC 9438, with fast convergence and the Reno-friendly region. Slow start is the standard one, not HyStart++. */
#include "network/tcp/congestion.h"

#include <math.h>

static const double SCALE = 0.4; /* the RFC's C */
static const double BETA = 0.7;

struct cubic {
    double plateau;     /* W_max */
    double plateau_at;  /* the epoch's start plus K */
    double reno_window; /* W_est; 0 until the epoch starts */
    double before_cut;  /* cwnd_prior */
    double acked_at;
};

_Static_assert(sizeof(struct cubic) <= CONGESTION_STATE_SIZE, "the state must fit");

static double curve(const struct cubic *cubic, double time) {
    const double offset = time - cubic->plateau_at;
    return SCALE * offset * offset * offset + cubic->plateau;
}

static void start_epoch(struct cubic *cubic, double window, double now) {
    cubic->plateau = fmax(cubic->plateau, window);
    const double climb = cubic->plateau - window;
    cubic->plateau_at = now + (climb > 0 ? wd_math_pow(climb / SCALE, 1.0 / 3) : 0);
    cubic->reno_window = window;
}

/* The curve stands still while the window is not used, or the window would leap once it is (section 4.2). */
static void observe(void *state, struct window *window, const struct acknowledgement *ack) {
    struct cubic *cubic = state;
    if (!ack->window_used)
        cubic->plateau_at += ack->now - cubic->acked_at;
    cubic->acked_at = ack->now;
}

static void grow(void *state, struct window *window, const struct acknowledgement *ack) {
    struct cubic *cubic = state;
    if (cubic->reno_window == 0)
        start_epoch(cubic, window->size, ack->now);
    const double reno_gain = cubic->reno_window < cubic->before_cut ? 3 * (1 - BETA) / (1 + BETA) : 1;
    cubic->reno_window += reno_gain * ack->delivered / window->size;
    if (curve(cubic, ack->now) < cubic->reno_window) {
        window->size = fmax(window->size, cubic->reno_window);
        return;
    }
    const double target = fmin(fmax(curve(cubic, ack->now + ack->smoothed_rtt), window->size), 1.5 * window->size);
    window->size += (target - window->size) / window->size;
}

static double reduce(void *state, const struct window *window, enum congestion_signal signal) {
    struct cubic *cubic = state;
    const double plateau = window->size < cubic->plateau ? window->size * (1 + BETA) / 2 : window->size;
    /* After a timeout the curve starts flat, wherever slow start ends. */
    *cubic = (struct cubic){.plateau = signal == SIGNAL_TIMEOUT ? 0 : plateau, .before_cut = window->size};
    return window->size * BETA;
}

const struct congestion_control cubic_control = {.observe = observe, .grow = grow, .reduce = reduce};
