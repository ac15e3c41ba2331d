/* Sampled components, which know each other only by named values. See docs/kit.md.
 * Add them to any coupled model: the kit derives their couplings and their Select order. */
#ifndef WARPDEVS_SAMPLED_H
#define WARPDEVS_SAMPLED_H

#include <warpdevs.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct wd_inputs wd_inputs; /* the values of a component's needs at this step */

/* Runs in a transition, at most once a step. */
typedef double wd_compute(wd_context *ctx, const wd_inputs *inputs, const void *data);

/* Output: value, a double. Input: set, a double that stands in for the computed value until NaN is sent. */
typedef struct {
    const char *name; /* of its value; by default the component's own */
    const char *category;
    const char *attributes; /* constants, as in "area=12, floor=3" */
    const char *needs;      /* as in "outside, all heat, previous room, previous room[i-1]" */
    double initial;         /* the previous value of the first step */
    int64_t every;          /* it is computed at every this many steps; 0 is only when it is needed */
    wd_time step;           /* for all in the coupled model, so one may state it; by default one time unit */
    const char *result;     /* reports its last value under this name, or the mean of an array's */

    wd_compute *compute;
    /* Whether it asks for this need at this step. It may read the earlier needs. NULL asks for all. */
    bool (*asks)(wd_context *ctx, const wd_inputs *inputs, size_t need, const void *data);
    const void *data;
    const wd_table *const *tables; /* those that `compute` passes to wd_record */
} wd_sampled;

/* `need` is a position in `needs`. This is for a need with exactly one value. */
double wd_input(const wd_inputs *inputs, size_t need);
/* A category or a whole array has any number of values, and room[i-1] has none in the first room. */
size_t wd_input_count(const wd_inputs *inputs, size_t need);
double wd_input_at(const wd_inputs *inputs, size_t need, size_t position);
double wd_input_sum(const wd_inputs *inputs, size_t need);
double wd_input_attribute(const wd_inputs *inputs, size_t need, size_t position, const char *name);
size_t wd_need_count(const wd_inputs *inputs);

/* Its parameters are a wd_sampled, which is copied. */
extern const wd_atomic wd_sampled_type;

/* For a type of your own, which model files can name. Its parameters start with a wd_sampled, its fields with
 * WD_SAMPLED_FIELDS, and its `prepare` ends with this. A copy of the parameters becomes compute's `data`. */
void wd_sampled_prepare(wd_builder *builder, wd_component *component, wd_compute *compute);

#define WD_SAMPLED_FIELDS                                                                                              \
    {WD_FIELD(wd_sampled, name, WD_TEXT), .help = "of its value; by default the component's own"},                     \
        {WD_FIELD(wd_sampled, category, WD_TEXT), .help = "of its value"},                                             \
        {WD_FIELD(wd_sampled, attributes, WD_TEXT), .help = "constants, as in area=12, floor=3"},                      \
        {WD_FIELD(wd_sampled, needs, WD_TEXT), .help = "the values that it is computed from"},                         \
        {WD_FIELD(wd_sampled, initial, WD_REAL), .preset = "0", .help = "the previous value of the first step",        \
         .min = -1e308},                                                                                               \
        {WD_FIELD(wd_sampled, every, WD_INTEGER), .preset = "0",                                                       \
         .help = "steps between computations; 0 is when needed"},                                                      \
        {WD_FIELD(wd_sampled, step, WD_TIME), .preset = "0",                                                           \
         .help = "the length of a step; 0 is as the others say, or else 1"},                                           \
    {                                                                                                                  \
        WD_FIELD(wd_sampled, result, WD_TEXT), .help = "reports its last value under this name"                        \
    }

/* mean + amplitude cos(2 pi (t - peak_at) / period) */
typedef struct {
    wd_sampled sampled;
    double mean, amplitude;
    wd_time period, peak_at;
} wd_wave;

/* `during` from `from` until before `until` in each period, and `otherwise` for the rest. */
typedef struct {
    wd_sampled sampled;
    double during, otherwise;
    wd_time from, until, period;
} wd_schedule;

/* A constant plus the values of all its needs, each need times its weight. With no needs it is a constant. */
typedef struct {
    wd_sampled sampled;
    double constant;
    const char *weights; /* as in "1, -0.5"; by default all are 1 */
} wd_sum;

/* Writes the time and each need's sum to a CSV file under --out. `every` is 1 by default. */
typedef struct {
    wd_sampled sampled;
    const char *file;
} wd_recorder;

extern const wd_atomic wd_wave_type, wd_schedule_type, wd_sum_type, wd_recorder_type;

/* For WD_ATOMICS, so that your program's model files can name them. */
#define WD_SAMPLED_ATOMICS &wd_wave_type, &wd_schedule_type, &wd_sum_type, &wd_recorder_type

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
