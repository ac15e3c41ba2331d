/* What the atomics reported, folded by name in the order in which it comes. */
#pragma once

#include "base/table.h"
#include "model/model.h"
#include "output/json.h"
#include "runtime/effect.h"

struct result {
    char *name;
    enum result_kind kind;
    int64_t count;
    double value;
    wd_tally tally;
    VECTOR(struct weighted_sample) samples;
    size_t tidy_samples; /* how many there were when last sorted and merged */
};

struct wd_results {
    const struct model *model;
    wd_time end_time;
    VECTOR(struct result) list;
    struct table names;
};

/* Takes an EFFECT_RESULT. False, with a `problem`, if its name has been used for another kind. */
bool results_fold(wd_results *results, const struct effect *effect, bytes *problem);
/* Lets the atomic types, and then the model, derive their own. */
void results_summarize(wd_results *results);
void results_free(wd_results *results);
/* A line for each result. */
void results_print(wd_results *results, bytes *text);
/* A member for each. */
void results_put_json(wd_results *results, struct json *json);
/* Calls `take` for each figure that is shown, with its value as in JSON, or empty for null. A distribution's mean has
 * the result's own name, and its other figures have names such as "wait.p99". */
void results_list(wd_results *results, void (*take)(void *argument, const char *name, const char *value),
                  void *argument);
/* Of every name and figure that is shown, in any order. 0 if there are none. */
uint64_t results_hash(wd_results *results);
