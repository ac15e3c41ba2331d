/* A distribution of flow sizes. */
#include "network/traffic/traffic.h"

#include <math.h>

double workload_mean(const struct workload *workload) {
    const wd_cdf_point *points = workload->points;
    double mean = points[0].value * points[0].cumulative;
    for (size_t i = 1; i < workload->count; i++)
        mean += (points[i - 1].value + points[i].value) / 2 * (points[i].cumulative - points[i - 1].cumulative);
    return mean;
}

int64_t workload_quantile(const struct workload *workload, double fraction) {
    const wd_cdf_point *above = workload->points;
    for (const wd_cdf_point *last = above + workload->count - 1; above < last;) {
        const wd_cdf_point *middle = above + (last - above) / 2;
        if (middle->cumulative <= fraction)
            above = middle + 1;
        else
            last = middle;
    }
    double bytes = above->value;
    if (above > workload->points)
        bytes -= (above->value - above[-1].value) * (above->cumulative - fraction) /
                 (above->cumulative - above[-1].cumulative);
    return bytes < 1 ? 1 : llround(bytes);
}
