/* Experimental frames: generators, transducers and acceptors, with queues, routers and delays. See docs/kit.md. */
#ifndef WARPDEVS_FRAMES_H
#define WARPDEVS_FRAMES_H

#include <warpdevs.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A random length of time. */
typedef struct {
    const char *text; /* such as "2.5", "exponential(2)" or "uniform(1, 3)" */
    /* Or your own, in time units. */
    double (*draw)(wd_context *ctx, const void *data);
    const void *data;
} wd_duration;

/* In `prepare` or `build`: checks the duration, and reads its text into `draw` and `data`. */
wd_duration wd_duration_read(wd_builder *builder, wd_duration duration, const char *what);
wd_time wd_duration_draw(wd_context *ctx, const wd_duration *duration);

/* What a generator sends. A model may append bytes of its own. */
typedef struct {
    uint32_t tag;    /* WD_JOB_TAG */
    uint32_t source; /* the generator's wd_index */
    int64_t number;  /* from 0 */
    wd_time entered;
} wd_job;

#define WD_JOB_TAG UINT32_C(0xF00B10B5)

/* Whether the message starts with a job, which is then copied out. */
bool wd_job_read(const wd_message *message, wd_job *job);

/* The parameters below are copied when the atomic is added. Zero is the default for each. */

/* Input: stop. Output: out. */
typedef struct {
    wd_duration interval; /* before each job */
    const char *file;     /* or the times themselves, one on each line or in a CSV column `time` */
    int64_t jobs;         /* the most to send; 0 for no limit */
} wd_generator;

/* How a transducer times a message that is not a job: since the oldest `start` that is still unanswered, or since
 * the first after the previous exit, so that the rest count as retries. */
enum { WD_MATCH_IN_ORDER, WD_MATCH_RETRIES };

/* Inputs: in, start. Transducers with the same prefix pool their results. */
typedef struct {
    wd_time warmup;
    const char *prefix; /* of the results' names */
    int match;
} wd_transducer;

/* Input: in. */
typedef struct {
    int64_t jobs; /* the run stops at this many messages */
} wd_acceptor;

/* Input: in. Outputs: out, dropped. First come, first served. */
typedef struct {
    wd_duration service;
    int64_t servers;    /* 0 is 1 */
    int64_t capacity;   /* messages in service and waiting; 0 for no limit */
    const char *prefix; /* it reports results only if it has one */
    wd_time warmup;     /* they leave out what precedes this */
} wd_queue;

enum { WD_ROUTE_IN_TURN, WD_ROUTE_AT_RANDOM };

/* Input: in. Outputs: out[]. */
typedef struct {
    int64_t ways;
    int policy;
    const char *weights; /* such as "3, 1": routes at random, in place of the other two */
} wd_router;

/* Input: in. Output: out. Each message draws its own time, so it may overtake others. */
typedef struct {
    wd_duration time;
} wd_delay;

extern const wd_atomic wd_generator_type, wd_transducer_type, wd_acceptor_type, wd_queue_type, wd_router_type,
    wd_delay_type;

/* For WD_ATOMICS, so that your program's model files can name them. */
#define WD_FRAME_ATOMICS                                                                                               \
    &wd_generator_type, &wd_transducer_type, &wd_acceptor_type, &wd_queue_type, &wd_router_type, &wd_delay_type

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
