/* The samples of a run. Each rank's sampler keeps its parts of them, and they are brought together whenever the run is
 * at rest. The calls that return a bool are collective, and give false after a problem, unless they say otherwise. */
#pragma once

#include "output/samples.h"
#include "run/config.h"
#include "runtime/sampler.h"

struct run;

struct sampling {
    struct sample_plan plan;
    struct sampler *sampler; /* of the present logical process; NULL if the run takes no samples */
    int64_t next;            /* the number of the first sample that is not written */
    double due;              /* by clock_seconds: when the files are to catch up */
    struct samples samples;
};

bool sampling_plan(struct run *run);
/* After any resume, and before the files are opened. */
bool sampling_begin(struct run *run);
/* Not collective: for each new logical process. */
void sampling_attach(struct run *run);
/* Not collective: whether this rank wants the run to pause for sampling_write. */
bool sampling_wants_pause(struct run *run, double now);
/* At rest, after an advance or a pause: writes the samples that are final. */
bool sampling_write(struct run *run, bool has_stopped);
/* Not collective: adds what a resumed run needs to a checkpoint's recipe. */
void sampling_save(const struct sampling *sampling, bytes *recipe);
void sampling_free(struct sampling *sampling);
