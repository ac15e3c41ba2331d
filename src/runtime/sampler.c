#include "runtime/context.h"

void wd_sample_item(wd_context *ctx, const double *values, const char *format, ...) {
    wd_fail(ctx, "only the observe function of a series can call wd_sample_item");
}
