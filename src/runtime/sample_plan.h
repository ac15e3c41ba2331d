/* What a run's samples hold: the model's observables and series, gathered by name. It is the same on every rank. */
#pragma once

#include "runtime/place_set.h"

#define SAMPLES_FILE "samples.csv"
#define EACH_SAMPLES_FILE "samples-each.csv"

/* The files of samples, by number. Those of the series follow. */
enum { FILE_OF_TOTALS, FILE_OF_EACH, FIRST_SERIES_FILE };

enum { MOST_SAMPLE_COLUMNS = 4096, MOST_SAMPLES = 1000000000 };

/* See sampler_inside.h. */
enum way_of_reading { READ_STEADY, READ_COUNTED, READ_RESTLESS };

/* The sampling of one kind of atomic. Types have at most WD_MAX_OBSERVABLES of each thing that is listed here. */
struct observables {
    uint32_t count, axis_count, series_count;
    enum way_of_reading reading;
    uint16_t columns[WD_MAX_OBSERVABLES], axes[WD_MAX_OBSERVABLES], series_files[WD_MAX_OBSERVABLES];
};

struct sample_file {
    const char *name;
    bool is_written;
    const wd_observable *columns; /* of a series */
    uint32_t column_count;
};

/* Sample number n shows the states before tick n * interval. */
struct sample_plan {
    wd_time interval; /* 0 if the run takes no samples */
    int64_t first;    /* the number of the first that is wanted */
    uint64_t *each;   /* the places whose own values are written; NULL for none */
    VECTOR(wd_observable) columns;
    VECTOR(const char *) axes;
    VECTOR(struct sample_file) files;
    struct observables *kinds;
};

/* Completes a plan that has its times and `each`. False with a `problem` if the model's declarations are wrong. */
bool sample_plan_gather(struct sample_plan *plan, const struct model *model, bytes *problem);
void sample_plan_free(struct sample_plan *plan);

static inline bool series_chooses(const wd_series *series, const void *parameters, uint32_t index) {
    return !series->chooses || series->chooses(parameters, index);
}

/* What one atomic shows at one sample: its own values, or one item of a series. The values follow, and then an item's
 * name with its zero, padded to 8 bytes. */
struct readout {
    uint32_t size; /* with this header */
    uint32_t place, index, kind;
    uint32_t file; /* FILE_OF_EACH for its own values */
    uint32_t is_undone;
};

/* One rank's part of one sample. For each column it is followed by two packed exact sums and the greatest value, and
 * then by readouts. */
struct sample_part {
    int64_t number;
    uint64_t size; /* with this header */
};
