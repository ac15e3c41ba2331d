/* A queue with servers, for messages of any kind. */
#include <warpdevs/frames.h>

#include "parts.h"

enum { OUT, DROPPED };

struct station {
    wd_queue given;
    const char *served, *dropped, *utilization, *mean_waiting;
};

/* A held message. */
struct parcel {
    uint64_t size;
    union {
        char bytes[sizeof(wd_job)];
        wd_array long_bytes;
    };
};

struct queue {
    wd_heap serving; /* by the time at which they finish */
    wd_fifo waiting, turned_away;
    int64_t served, dropped;
    double busy_ticks, waiting_ticks; /* summed over servers and messages, until `counted_until` */
    wd_time counted_until;
};

static void queue_prepare(wd_builder *builder, wd_component *component) {
    struct station *station = part_own_parameters(builder, component, sizeof *station);
    wd_queue *given = &station->given;
    given->service = wd_duration_read(builder, given->service, part_parameter(builder, component, "service"));
    given->servers += given->servers == 0;
    if (given->servers < 0 || (given->capacity != 0 && given->capacity < given->servers))
        wd_refuse(builder, "%s: it needs at least one server, and a capacity that includes its servers",
                  component->origin);
    part_check_warmup(builder, component, given->warmup);
    part_prefix_observables(builder, component, given->prefix);
    if (!given->prefix)
        return;
    station->served = wd_format(builder, "%sserved", given->prefix);
    station->dropped = wd_format(builder, "%sdropped", given->prefix);
    station->utilization = wd_format(builder, "_queue_%sutilization", given->prefix);
    station->mean_waiting = wd_format(builder, "_queue_%smean_waiting", given->prefix);
}

static struct parcel wrap(wd_context *ctx, const wd_message *message) {
    struct parcel parcel = {message->size};
    if (message->size > sizeof parcel.bytes)
        memcpy(wd_array_extend(ctx, &parcel.long_bytes, message->size, 1), message->data, message->size);
    else if (message->size > 0)
        memcpy(parcel.bytes, message->data, message->size);
    return parcel;
}

static void send_parcel(wd_context *ctx, uint32_t port, const struct parcel *parcel) {
    const bool is_long = parcel->size > sizeof parcel->bytes;
    wd_send(ctx, port, is_long ? wd_array_span(ctx, &parcel->long_bytes, 0, parcel->size) : parcel->bytes,
            parcel->size);
}

static void discard(wd_context *ctx, const struct parcel *parcel) {
    if (parcel->size > sizeof parcel->bytes)
        wd_array_clear(ctx, &(wd_array){parcel->long_bytes.count, parcel->long_bytes.block});
}

static wd_time warmup_of(const wd_context *ctx) {
    return ((const wd_queue *)wd_parameters(ctx))->warmup;
}

static void queue_init(wd_context *ctx, void *queue) {
    ((struct queue *)queue)->counted_until = warmup_of(ctx);
}

static void count_time(struct queue *queue, wd_time until) {
    if (until <= queue->counted_until)
        return;
    const double ticks = (double)(until - queue->counted_until);
    queue->busy_ticks += ticks * queue->serving.count;
    queue->waiting_ticks += ticks * queue->waiting.count;
    queue->counted_until = until;
}

static void serve(wd_context *ctx, struct queue *queue, const struct parcel *parcel) {
    wd_timer finish;
    wd_timer_set(ctx, &finish, wd_duration_draw(ctx, &((const wd_queue *)wd_parameters(ctx))->service));
    wd_heap_push(ctx, &queue->serving, wd_timer_deadline(finish), parcel, sizeof *parcel);
}

static void queue_external(wd_context *ctx, void *state, const wd_message *message) {
    const wd_queue *given = wd_parameters(ctx);
    struct queue *queue = state;
    const struct parcel parcel = wrap(ctx, message);
    count_time(queue, wd_now(ctx));
    if (queue->serving.count < given->servers) {
        serve(ctx, queue, &parcel);
    } else if (given->capacity == 0 || given->servers + queue->waiting.count < given->capacity) {
        wd_fifo_push(ctx, &queue->waiting, &parcel, sizeof parcel);
        wd_keep_timer(ctx);
    } else {
        wd_fifo_push(ctx, &queue->turned_away, &parcel, sizeof parcel);
    }
}

static wd_time queue_time_advance(wd_context *ctx, const void *state) {
    const struct queue *queue = state;
    if (queue->turned_away.count > 0)
        return 0;
    const wd_time finish = queue->serving.count > 0 ? wd_heap_top_priority(ctx, &queue->serving) : WD_NEVER;
    return finish == WD_NEVER ? WD_NEVER : finish - wd_now(ctx);
}

static void queue_output(wd_context *ctx, const void *state) {
    const struct queue *queue = state;
    if (queue->turned_away.count > 0)
        send_parcel(ctx, DROPPED, wd_fifo_at(ctx, &queue->turned_away, 0));
    else
        send_parcel(ctx, OUT, wd_heap_top(ctx, &queue->serving));
}

static void queue_internal(wd_context *ctx, void *state) {
    struct queue *queue = state;
    if (queue->turned_away.count > 0) {
        discard(ctx, wd_fifo_at(ctx, &queue->turned_away, 0));
        wd_fifo_pop(ctx, &queue->turned_away);
        queue->dropped += wd_now(ctx) >= warmup_of(ctx);
        return;
    }
    count_time(queue, wd_now(ctx));
    discard(ctx, wd_heap_top(ctx, &queue->serving));
    wd_heap_pop(ctx, &queue->serving);
    queue->served += wd_now(ctx) >= warmup_of(ctx);
    if (queue->waiting.count > 0) {
        serve(ctx, queue, wd_fifo_at(ctx, &queue->waiting, 0));
        wd_fifo_pop(ctx, &queue->waiting);
    }
}

static void queue_print(wd_context *ctx, const void *state) {
    const struct queue *queue = state;
    wd_print(ctx, "%u serving %u waiting", queue->serving.count, queue->waiting.count);
}

static void queue_observe(wd_context *ctx, const void *state, double *values) {
    const struct queue *queue = state;
    values[0] = queue->waiting.count;
    values[1] = queue->serving.count;
    values[2] = (double)queue->dropped;
}

/* As a tally, so that queues with one prefix average it. */
static void report_time_average(wd_context *ctx, const char *name, double area) {
    wd_tally tally = {0};
    const wd_time span = wd_span_end(ctx, WD_NEVER) - warmup_of(ctx);
    if (span > 0)
        wd_tally_add(&tally, area / (double)span);
    wd_report_tally(ctx, name, &tally);
}

static void queue_report(wd_context *ctx, const void *state) {
    const struct station *station = wd_parameters(ctx);
    if (!station->given.prefix)
        return;
    struct queue queue = *(const struct queue *)state;
    count_time(&queue, wd_span_end(ctx, WD_NEVER));
    wd_report_count(ctx, station->served, queue.served);
    wd_report_count(ctx, station->dropped, queue.dropped);
    report_time_average(ctx, station->utilization, queue.busy_ticks / (double)station->given.servers);
    report_time_average(ctx, station->mean_waiting, queue.waiting_ticks);
}

static void queue_summarize(wd_results *results, const void *parameters) {
    const struct station *station = parameters;
    if (!station->given.prefix)
        return;
    wd_results_set(results, station->utilization + strlen("_queue_"), wd_results_value(results, station->utilization));
    wd_results_set(results, station->mean_waiting + strlen("_queue_"),
                   wd_results_value(results, station->mean_waiting));
}

const wd_atomic wd_queue_type = {
    .name = "Queue",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out", "dropped"),
    .state_size = sizeof(struct queue),
    .init = queue_init,
    .time_advance = queue_time_advance,
    .output = queue_output,
    .internal = queue_internal,
    .external = queue_external,
    .print_state = queue_print,
    .print_output = job_print,
    .report = queue_report,
    .summarize = queue_summarize,
    .parameters =
        (const wd_field[]){
            {DURATION_FIELD(wd_queue, service), NULL, "the time that a server takes"},
            {WD_FIELD(wd_queue, servers, WD_INTEGER), "1", "messages in service at once", .min = 1, .max = 1e9},
            {WD_FIELD(wd_queue, capacity, WD_INTEGER), "0", "in service and waiting; 0 is no limit"},
            {WD_FIELD(wd_queue, prefix, WD_TEXT), NULL, "of the results' names; without one it reports none"},
            {WD_FIELD(wd_queue, warmup, WD_TIME), "0", "the results leave out what precedes"},
            {0}},
    .parameters_size = sizeof(wd_queue),
    .prepare = queue_prepare,
    .observables = (const wd_observable[]){{"waiting"}, {"serving"}, {"dropped"}, {0}},
    .observe = queue_observe,
};
