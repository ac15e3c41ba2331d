#include "sweep/interval.h"

#include <math.h>

/* From here on, the expansion is as good as the exact sum. */
enum { LEAST_FREEDOM_TO_EXPAND = 200 };

/* Fisher's expansion about the normal distribution's point. */
static double expand(double freedom) {
    const double z = 1.959963984540054;
    const double square = z * z;
    const double terms[] = {(square + 1) / 4, ((5 * square + 16) * square + 3) / 96,
                            (((3 * square + 19) * square + 17) * square - 15) / 384,
                            ((((79 * square + 776) * square + 1482) * square - 1920) * square - 945) / 92160};
    return z * (1 + (terms[0] + (terms[1] + (terms[2] + terms[3] / freedom) / freedom) / freedom) / freedom);
}

/* The chance that |t| is below sqrt(freedom) tan(angle), which is a finite sum, and its derivative by the angle. */
static double central_chance(int64_t freedom, double angle, double *slope) {
    const double cosine = cos(angle);
    const bool is_odd = freedom % 2 == 1;
    double sum = 0;
    double term = is_odd ? cosine : 1;
    for (int64_t power = is_odd; power < freedom - 1; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    const double scale = is_odd ? 2 / M_PI : 1;
    *slope = scale * (double)freedom * term / cosine;
    return scale * ((is_odd ? angle : 0) + sin(angle) * sum);
}

double student_975(int64_t freedom) {
    enum { NEWTON_STEPS = 4 };
    const double guess = expand((double)freedom);
    if (freedom >= LEAST_FREEDOM_TO_EXPAND)
        return guess;
    double angle = atan(guess / sqrt((double)freedom));
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double slope = 0;
        const double excess = central_chance(freedom, angle, &slope) - 0.95;
        angle -= excess / slope;
    }
    return sqrt((double)freedom) * tan(angle);
}

double interval_half_width(const wd_tally *tally) {
    if (tally->count < 2)
        return NAN;
    return student_975(tally->count - 1) * sqrt(wd_tally_variance(tally) / (double)tally->count);
}
