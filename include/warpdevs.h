/* warpdevs: Classic and Parallel DEVS models, simulated in parallel with the sequential result. See docs/api.md. */
#ifndef WARPDEVS_H
#define WARPDEVS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C++" {
#include <forward_list>
#include <initializer_list>
#include <type_traits>
#include <vector>

/* C++ has no compound literals, and a temporary would not last. So each list is kept until the program ends. */
template <class Item> const Item *wd_keep_list(std::initializer_list<Item> items) {
    static std::forward_list<std::vector<Item>> lists;
    lists.emplace_front(items);
    return lists.front().data();
}
}
#define WD_LIST(item, ...) (wd_keep_list<item>({__VA_ARGS__, nullptr}))
#else
#define WD_LIST(item, ...) ((item const[]){__VA_ARGS__, NULL})
#endif

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define WD_VERSION "0.1.0"
#define WD_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* A list of names, such as an atomic's ports. */
#define WD_NAMES(...) WD_LIST(const char *, __VA_ARGS__)

/* A count of ticks. */
typedef int64_t wd_time;
#define WD_NEVER INT64_MAX

#define WD_MAX_MESSAGE_SIZE ((size_t)256 << 20)

typedef struct wd_context wd_context; /* the atomic whose function is running */
typedef struct wd_builder wd_builder; /* a model under construction */
typedef struct wd_coupled wd_coupled; /* a coupled model, which can be added any number of times */
typedef struct wd_results wd_results; /* what all atomics reported */

/* ---- Parameters and tables: named fields of your own structs ---- */

typedef enum {
    WD_INTEGER, /* int64_t */
    WD_REAL,    /* double */
    WD_TIME,    /* wd_time, read and written in time units */
    WD_TEXT,    /* const char * */
    WD_CHOICE,  /* int: a position in `choices` */
} wd_kind;

/* Lists of fields end with {0}. A column needs only its name, offset and kind. */
typedef struct {
    const char *name;
    size_t offset;
    wd_kind kind;
    const char *preset; /* the default, as a user would type it; without one: 0, NULL or WD_NEVER */
    const char *help;
    const char *unit;
    double min, max; /* inclusive; a max of 0 sets no upper bound */
    const char *const *choices;
    const char *former; /* the default when resuming a checkpoint that does not hold this parameter, if not `preset` */
    bool changeable;    /* a run that branches from a checkpoint may give it another value */
} wd_field;

#define WD_FIELD(type, member, kind_)                                                                                  \
    .name = #member, .offset = offsetof(type, member) + WD_CHECK_KIND(((type *)0)->member, kind_), .kind = (kind_)

#define WD_KIND_MISMATCH "the member's type does not fit the field's kind: see wd_kind"

/* WD_CHECK_KIND is zero, if it compiles. */
#ifdef __cplusplus
extern "C++" {
template <class Member, wd_kind kind> struct wd_kind_check {
    using Type = typename std::remove_cv<typename std::remove_reference<Member>::type>::type;
    static const bool is_text = std::is_same<Type, const char *>::value || std::is_same<Type, char *>::value;
    static const bool is_whole = std::is_integral<Type>::value || std::is_enum<Type>::value;
    static_assert(kind == WD_REAL   ? std::is_same<Type, double>::value
                  : kind == WD_TEXT ? is_text
                                    : is_whole && sizeof(Type) == (kind == WD_CHOICE ? sizeof(int) : sizeof(int64_t)),
                  WD_KIND_MISMATCH);
    static const size_t zero = 0;
};
}
#define WD_CHECK_KIND(value, kind) (wd_kind_check<decltype(value), (kind)>::zero)
#else
/* clang-format off */
#define WD_KIND_OF(value)                                                                                              \
    _Generic((value),                                                                                                  \
             long: WD_INTEGER, unsigned long: WD_INTEGER, long long: WD_INTEGER, unsigned long long: WD_INTEGER,       \
             int: WD_CHOICE, unsigned: WD_CHOICE, double: WD_REAL,                                                     \
             default: _Generic(&(value), char **: WD_TEXT, const char **: WD_TEXT, char *const *: WD_TEXT,             \
                               const char *const *: WD_TEXT, default: -1))
/* clang-format on */
#define WD_CHECK_KIND(value, kind)                                                                                     \
    (0 * sizeof(struct {                                                                                               \
         _Static_assert(WD_KIND_OF(value) == ((kind) == WD_TIME ? WD_INTEGER : (kind)), WD_KIND_MISMATCH);             \
         char unused;                                                                                                  \
     }))
#endif

/* A CSV file under --out. */
typedef struct {
    const char *file;
    const wd_field *columns;
} wd_table;

#define WD_TABLES(...) WD_LIST(const wd_table *, __VA_ARGS__)

/* What the messages on a port hold, for those outside the model. Lists end with {0}. */
typedef struct {
    const char *port;
    /* Of any kind but WD_TEXT. A range counts only if `min` or `max` is given. NULL for bytes with no named parts. */
    const wd_field *fields;
    size_t size; /* of the struct; without fields, the most bytes, or 0 for any number */
    /* Optional. Examines a message from outside, and returns NULL or what is wrong with it. */
    const char *(*check)(const void *data, size_t size);
} wd_port_type;

/* ---- Observables: numbers that --sample reads from states. See docs/samples.md. ---- */

#define WD_MAX_OBSERVABLES 32 /* in one list */

/* How all atomics' values of one name make a column of samples.csv. A value that is NaN is left out. */
typedef enum { WD_SUM, WD_MEAN, WD_MAX } wd_fold;

/* Lists of observables end with {0}. */
typedef struct {
    const char *name;
    wd_fold fold;
    bool is_rate; /* the value is a counter, and a sample shows its change since the last, for each unit of time */
} wd_observable;

/* When an atomic's observables can change, and so must be read again. */
typedef enum {
    WD_AT_TRANSITIONS,
    WD_WITH_TIME, /* between transitions too: wd_now gives the sample's time */
} wd_change;

/* A CSV file under --out about an atomic's parts, such as its ports. Types whose columns agree may share a file. */
typedef struct {
    const char *file;
    const wd_observable *columns; /* they follow `time` and `item`; `fold` means nothing here */
    /* Calls wd_sample_item for each item, at every sample. wd_now gives the sample's time. */
    void (*observe)(wd_context *ctx, const void *state);
    /* Whether the atomic with this wd_index ever has items. Without it, all do. */
    bool (*chooses)(const void *parameters, uint32_t index);
} wd_series;

#define WD_SERIES(...) WD_LIST(const wd_series *, __VA_ARGS__)

/* Adds a row, with one value for each column. The format gives the item's name, which no other item in the file has.
 * Its counters are 0 until its first row. */
void wd_sample_item(wd_context *ctx, const double *values, const char *format, ...) WD_PRINTF(3, 4);

/* ---- Atomic models ---- */

typedef struct {
    uint32_t port;  /* a position in the type's inputs or outputs */
    uint32_t index; /* within a port array; otherwise 0 */
    const void *data;
    size_t size;
} wd_message;

typedef struct wd_atomic wd_atomic;

/* A child of a coupled model, as `prepare` and `connect` see it. */
typedef struct {
    const char *name;
    const char *origin;    /* starts a refusal that is about it */
    const wd_atomic *type; /* NULL for a coupled model */
    const void *parameters;
    int64_t count; /* 1 unless it is an array */
    bool is_array;
} wd_component;

/* Converts the data of a stored message with wd_replace_message, or leaves it as it is. */
typedef void wd_message_migration(wd_context *ctx, const wd_message *stored);

/* Turns what a checkpoint holds for an earlier version of an atomic type into today's. See docs/checkpoints.md. */
typedef struct {
    uint32_t version; /* the type's, with its `state_size` and `replies`, as they were then */
    size_t state_size;
    bool replies;
    /* Fills the zeroed state. It runs like an external transition at the checkpoint's time: the stored containers are
     * valid, and the time advance follows unless it calls wd_keep_timer. Without it, the bytes and the timer are kept.
     */
    void (*state)(wd_context *ctx, void *state, const void *stored);
    wd_message_migration *input; /* for each delayed message on its way to the atomic */
    wd_message_migration *reply; /* for each wd_reply that the atomic has yet to emit */
} wd_migration;

#define WD_MIGRATIONS(...) WD_LIST(const wd_migration *, __VA_ARGS__)

/* State starts as zeros and holds no pointers. Any function may be left out. */
struct wd_atomic {
    const char *name;
    const char *const *inputs; /* a name that ends in [] is a port array */
    const char *const *outputs;
    size_t state_size;

    void (*init)(wd_context *ctx, void *state);
    wd_time (*time_advance)(wd_context *ctx, const void *state);
    void (*output)(wd_context *ctx, const void *state);
    void (*internal)(wd_context *ctx, void *state);
    void (*external)(wd_context *ctx, void *state, const wd_message *input);

    void (*print_state)(wd_context *ctx, const void *state); /* for --trace, with wd_print */
    void (*print_output)(wd_context *ctx, const wd_message *output);
    void (*report)(wd_context *ctx, const void *state); /* once, after the run */
    /* Derives results from all the reports, before the model's own does. Once for each set of parameters. */
    void (*summarize)(wd_results *results, const void *parameters);

    bool stops;                    /* it calls wd_stop */
    bool replies;                  /* it calls wd_reply */
    const wd_table *const *tables; /* those it passes to wd_record */

    const wd_field *parameters; /* what a model file may set */
    size_t parameters_size;

    size_t statistics_size; /* the state's last bytes, which only feed results: `verify` leaves them out */

    /* A hint for partitioning: the work of the atomic with this wd_index, relative to the default of 1. */
    double (*load)(const void *parameters, uint32_t index);

    /* Runs when it is added, from C or a model file. It may refuse, or replace the type and the parameters. */
    void (*prepare)(wd_builder *builder, wd_component *component);
    /* Runs once for each finished coupled model that holds an atomic with this function, to add couplings or to
     * set the Select order. It is given all the children, in Select order. */
    void (*connect)(wd_builder *builder, wd_coupled *parent, const wd_component *children, size_t count);

    /* Raise it when the state, the inputs' data or the behaviour changes, and list a migration from each earlier
     * version whose checkpoints are to resume. */
    uint32_t version;
    const wd_migration *const *migrations;

    /* Parallel DEVS. The inputs of one round come together as a bag, in order of arrival. */
    bool parallel;
    /* Takes a whole bag, in place of `external`. Without it, `external` takes each message in turn. */
    void (*external_bag)(wd_context *ctx, void *state, const wd_message *bag, size_t count);
    /* For a bag that comes as the time advance runs out. The default is the internal transition, and then the external
     * one with no time elapsed. */
    void (*confluent)(wd_context *ctx, void *state, const wd_message *bag, size_t count);
    /* An optional short cut on a lattice with latches: see warpdevs/lattice.h. */
    const struct wd_lockstep *lockstep;

    /* For --sample. `observe` gives a value for each observable, and only reads the state. */
    const wd_observable *observables;
    void (*observe)(wd_context *ctx, const void *state, double *values);
    wd_change observables_change;
    /* Optional: `observe` depends only on the parameters and on these bytes of the state, none of which is a latch.
     * With a size of 1, sampling costs next to nothing. */
    size_t observed_offset, observed_size;
    const wd_series *const *series;
    /* For --sample-each: the names of coordinates, and those of the atomic with this wd_index. */
    const char *const *axes;
    void (*locate)(const void *parameters, uint32_t index, int64_t *at);

    const wd_port_type *input_types, *output_types; /* of any of its ports */
};

/* In a wd_message_migration. The bytes are copied. */
void wd_replace_message(wd_context *ctx, const void *data, size_t size);

/* For `statistics_size`: the state's members from this one on. */
#define WD_MEMBERS_FROM(type, member) (sizeof(type) - offsetof(type, member))

wd_time wd_now(const wd_context *ctx);
/* The same, for statistics and records only. `verify` must count the time as state once wd_now is called. */
wd_time wd_timestamp(const wd_context *ctx);
/* Time since the atomic's previous transition. */
wd_time wd_elapsed(const wd_context *ctx);
/* In an external or confluent transition: the time that was left until the atomic's next firing, or WD_NEVER. */
wd_time wd_time_left(wd_context *ctx);
/* In `report`: where a mean over time ends. That is `limit` or the run's `until`, whichever is first, even if the
 * model fell passive earlier. With neither, or if the run was stopped before, it is the run's end. WD_NEVER sets no
 * limit. */
wd_time wd_span_end(const wd_context *ctx, wd_time limit);
const void *wd_parameters(const wd_context *ctx);
/* The atomic's index in its array, or else that of the nearest enclosing array element. */
uint32_t wd_index(const wd_context *ctx);
/* The index so many arrays further out than that, or 0 past the outermost. It takes a step for each level. */
uint32_t wd_outer_index(const wd_context *ctx, uint32_t arrays);
/* Rounds to the nearest tick. */
wd_time wd_to_ticks(wd_context *ctx, double units);
double wd_to_units(const wd_context *ctx, wd_time ticks);

/* In an output function. The bytes are copied. */
void wd_send(wd_context *ctx, uint32_t port, const void *data, size_t size);
void wd_send_to(wd_context *ctx, uint32_t port, uint32_t index, wd_time delay, const void *data, size_t size);
/* In a transition: emits this in an extra firing at this instant, and then goes on as before. */
void wd_reply(wd_context *ctx, uint32_t port, uint32_t index, wd_time delay, const void *data, size_t size);
/* The same, but returns `size` zeroed bytes to fill in before the next reply. */
void *wd_reply_buffer(wd_context *ctx, uint32_t port, uint32_t index, wd_time delay, size_t size);
/* The message's data, which must be `size` bytes long. */
const void *wd_payload(wd_context *ctx, const wd_message *message, size_t size);
/* In an external transition: leaves the next firing where it is, and skips the time advance. */
void wd_keep_timer(wd_context *ctx);

/* Effects happen once, in sequential order, when their transition can no longer be undone. */
void wd_record(wd_context *ctx, const wd_table *table, const void *row);
void wd_write(wd_context *ctx, uint32_t file, const void *data, size_t size); /* see wd_declare_file */
void wd_log(wd_context *ctx, const char *format, ...) WD_PRINTF(2, 3);
void wd_stop(wd_context *ctx);
/* Abandons the transition. The run fails only if the sequential run would get here. */
__attribute__((noreturn)) void wd_fail(wd_context *ctx, const char *format, ...) WD_PRINTF(2, 3);
#define wd_require(ctx, condition) ((condition) ? (void)0 : wd_fail(ctx, "requirement failed: %s", #condition))

/* In print_state and print_output. */
void wd_print(wd_context *ctx, const char *format, ...) WD_PRINTF(2, 3);
void wd_print_time(wd_context *ctx, wd_time time);

/* ---- Timers: an array in the state, indexed by your own enum. Zero is off. ---- */

typedef struct {
    uint64_t opaque;
} wd_timer;

void wd_timer_set(wd_context *ctx, wd_timer *timer, wd_time delay);
void wd_timer_cancel(wd_timer *timer);
/* When it runs out, or WD_NEVER if it is off. */
wd_time wd_timer_deadline(wd_timer timer);
/* The time advance until the first one runs out. */
wd_time wd_timers_advance(const wd_context *ctx, const wd_timer *timers, size_t count);
/* Which runs out first, the lowest of a tie; `count` if all are off. */
size_t wd_timers_first(const wd_timer *timers, size_t count);

/* ---- Containers: keep them in the state or in each other's items. Zero is empty. ----
 * Read `count` freely. `size` is that of one item. A pointer to an item lasts until the container next changes,
 * and no longer than the running function. Clear a nested container before dropping the item that holds it. */

typedef struct {
    uint32_t count, block;
} wd_array;

/* Adds zeroed items at the end and returns the first. */
void *wd_array_extend(wd_context *ctx, wd_array *array, size_t count, size_t size);
void wd_array_push(wd_context *ctx, wd_array *array, const void *item, size_t size);
void wd_array_truncate(wd_context *ctx, wd_array *array, size_t count);
const void *wd_array_at(wd_context *ctx, const wd_array *array, size_t position);
/* Items are contiguous: these give `count` of them at once. */
const void *wd_array_span(wd_context *ctx, const wd_array *array, size_t position, size_t count);
void *wd_array_edit_span(wd_context *ctx, wd_array *array, size_t position, size_t count);
void *wd_array_edit(wd_context *ctx, wd_array *array, size_t position);
void wd_array_clear(wd_context *ctx, wd_array *array);

typedef struct {
    uint32_t count, block, head;
} wd_fifo;

void wd_fifo_push(wd_context *ctx, wd_fifo *fifo, const void *item, size_t size);
void wd_fifo_pop(wd_context *ctx, wd_fifo *fifo);
/* Position 0 is the oldest. */
const void *wd_fifo_at(wd_context *ctx, const wd_fifo *fifo, size_t position);
void *wd_fifo_edit(wd_context *ctx, wd_fifo *fifo, size_t position);
void wd_fifo_clear(wd_context *ctx, wd_fifo *fifo);

/* A priority queue: least priority first, and ties in order of arrival. */
typedef struct {
    uint32_t count, block;
    uint64_t arrivals;
} wd_heap;

void wd_heap_push(wd_context *ctx, wd_heap *heap, int64_t priority, const void *item, size_t size);
void wd_heap_pop(wd_context *ctx, wd_heap *heap);
const void *wd_heap_top(wd_context *ctx, const wd_heap *heap);
int64_t wd_heap_top_priority(wd_context *ctx, const wd_heap *heap);
void wd_heap_clear(wd_context *ctx, wd_heap *heap);

typedef struct {
    uint32_t count, block, slots;
} wd_map;

/* NULL if the key is absent. */
const void *wd_map_find(wd_context *ctx, const wd_map *map, uint64_t key);
/* Adds a zeroed value if the key is absent. */
void *wd_map_edit(wd_context *ctx, wd_map *map, uint64_t key, size_t size);
bool wd_map_remove(wd_context *ctx, wd_map *map, uint64_t key);
/* Iterates in order of insertion, except that a removal moves the last key into the gap. */
uint64_t wd_map_key_at(wd_context *ctx, const wd_map *map, size_t position);
void wd_map_clear(wd_context *ctx, wd_map *map);

/* ---- Random numbers: each atomic has its own stream, keyed by the seed and its path ---- */

typedef struct {
    double value, cumulative;
} wd_cdf_point;

uint64_t wd_random_bits(wd_context *ctx);
uint64_t wd_random_below(wd_context *ctx, uint64_t bound);
double wd_uniform(wd_context *ctx, double low, double high);
bool wd_bernoulli(wd_context *ctx, double probability);
double wd_exponential(wd_context *ctx, double mean);
double wd_normal(wd_context *ctx, double mean, double deviation);
double wd_lognormal(wd_context *ctx, double mu, double sigma);
double wd_pareto(wd_context *ctx, double scale, double shape);
double wd_triangular(wd_context *ctx, double low, double mode, double high);
double wd_gamma(wd_context *ctx, double shape, double scale);
double wd_weibull(wd_context *ctx, double shape, double scale);
int64_t wd_poisson(wd_context *ctx, double mean);
int64_t wd_binomial(wd_context *ctx, int64_t trials, double probability);
/* The failures before the first success, from 0. */
int64_t wd_geometric(wd_context *ctx, double probability);
/* Linear between points, whose `cumulative` rises to 1. */
double wd_empirical(wd_context *ctx, const wd_cdf_point *points, size_t count);
/* Picks a position by its probability. The internal transition reads the output function's pick with wd_chosen. */
size_t wd_choose(wd_context *ctx, const double *probabilities, size_t count);
size_t wd_chosen(wd_context *ctx);

/* The C library's last bits depend on the CPU. These do not. */
double wd_math_log(double x);
double wd_math_exp(double x);
double wd_math_pow(double positive, double exponent);

/* ---- Statistics: keep them in the state. Zero is empty. With no data, figures are NaN. ---- */

typedef struct {
    int64_t count;
    double mean, squared_deviations, min, max;
} wd_tally;

void wd_tally_add(wd_tally *tally, double value);
double wd_tally_variance(const wd_tally *tally);

/* A value that holds until it is next set, such as a queue's length. */
typedef struct {
    double value, area;
    wd_time since;
} wd_level;

void wd_level_set(const wd_context *ctx, wd_level *level, double value);
/* The time-weighted mean from time 0 until now, or in `report` until wd_span_end. */
double wd_level_mean(const wd_context *ctx, const wd_level *level);

/* Quantiles within 0.4%, with no range to choose. */
typedef struct {
    wd_map bins;
} wd_histogram;

void wd_histogram_add(wd_context *ctx, wd_histogram *histogram, double value);
double wd_histogram_quantile(wd_context *ctx, const wd_histogram *histogram, double fraction);

/* ---- Results: reported by atomics and folded by name. A name that starts with _ is not shown. ---- */

void wd_report_count(wd_context *ctx, const char *name, int64_t count);
void wd_report_sum(wd_context *ctx, const char *name, double value);
void wd_report_max(wd_context *ctx, const char *name, double value);
void wd_report_tally(wd_context *ctx, const char *name, const wd_tally *tally);
void wd_report_histogram(wd_context *ctx, const char *name, const wd_histogram *histogram);
/* One value of a distribution whose quantiles must be exact. */
void wd_report_sample(wd_context *ctx, const char *name, double value);

/* In a model's `summarize`. The value is a count, sum or maximum, or the mean of the other kinds. */
double wd_results_value(const wd_results *results, const char *name);
double wd_results_quantile(wd_results *results, const char *name, double fraction);
double wd_results_end_time(const wd_results *results); /* in time units */
double wd_results_to_units(const wd_results *results, double ticks);
void wd_results_set_count(wd_results *results, const char *name, int64_t count);
void wd_results_set(wd_results *results, const char *name, double value); /* NaN shows as null */

/* ---- Coupled models. Every rank builds the same one; a mistake ends the build with a message. ---- */

wd_coupled *wd_coupled_new(wd_builder *builder, const char *name, const char *const *inputs,
                           const char *const *outputs);
/* Give one of its ports a type, in place of the one that it would take from its couplings. They add the port if it has
 * none of that name. The fields must last for the run. */
void wd_declare_input(wd_coupled *coupled, const wd_port_type *type);
void wd_declare_output(wd_coupled *coupled, const wd_port_type *type);
/* The type and the parameters are not copied: they must last for the run. */
void wd_add_atomic(wd_coupled *parent, const char *name, const wd_atomic *type, const void *parameters);
void wd_add_atomic_array(wd_coupled *parent, const char *name, int64_t count, const wd_atomic *type,
                         const void *parameters);
void wd_add_coupled(wd_coupled *parent, const char *name, wd_coupled *child);
void wd_add_coupled_array(wd_coupled *parent, const char *name, int64_t count, wd_coupled *child);

/* "child.port", or "port" for the model's own. Indices are numbers, * or variables that the source binds:
 * "stage[i].out" to "stage[i+1].in", "lp[i].out[j]" to "lp[j].in", "source.out" to "worker[*].in". */
void wd_couple(wd_coupled *coupled, const char *from, const char *to);
void wd_couple_delayed(wd_coupled *coupled, const char *from, const char *to, wd_time delay);
/* A hint for partitioning: the messages on the coupling that was added last, relative to the default of 1. */
void wd_hint_traffic(wd_coupled *coupled, double traffic);

typedef struct {
    uint32_t target;  /* a position in the coupling's `targets` */
    uint32_t element; /* of the target, if it is an array of components */
    uint32_t index;   /* of its port, if that is a port array */
    wd_time delay;
    double traffic; /* a hint for partitioning: messages relative to the default of 1 */
} wd_wire;

/* Describes wire number `wire` of the source's element, or returns false if it has fewer. A port array's
 * index is the wire's number; a plain port sends on all of its wires. */
typedef bool wd_wiring(const void *data, uint32_t element, uint32_t wire, wd_wire *result);

/* For irregular graphs. `from` and `targets` are written without indices. */
void wd_couple_by(wd_coupled *coupled, const char *from, const char *const *targets, wd_wiring *function,
                  const void *data);

/* Children are numbered in the order added, an array's elements one by one. `imminent` is in Select order and
 * holds at least two. Returns the number of the child that fires. */
typedef uint32_t wd_select(const void *data, const uint32_t *imminent, size_t count);

void wd_select_order(wd_coupled *coupled, const char *const *children);
void wd_select_function(wd_coupled *coupled, wd_select *select, const void *data);

/* Zeroed memory that lasts for the run. */
void *wd_alloc(wd_builder *builder, size_t count, size_t size);
/* Text that lasts for the run. */
const char *wd_format(wd_builder *builder, const char *format, ...) WD_PRINTF(2, 3);
/* Like realloc, for memory that is freed for you when the loader or the build ends, even by a refusal.
 * It is zeroed only if `old` is NULL. */
void *wd_scratch(wd_builder *builder, void *old, size_t count, size_t size);
/* Ends the build with this message and exit status 2. */
__attribute__((noreturn)) void wd_refuse(wd_builder *builder, const char *format, ...) WD_PRINTF(2, 3);
/* Tells the user something, once. */
void wd_notice(wd_builder *builder, const char *format, ...) WD_PRINTF(2, 3);
/* Reads a time as the command line would. `what` names it in a refusal. */
wd_time wd_parse_time(wd_builder *builder, const char *text, const char *what);
/* Reads a number that may carry `unit` with an SI prefix, as in 10Gbps. */
double wd_parse_quantity(wd_builder *builder, const char *text, const char *unit, const char *what);
/* Gives one of the model's parameters another default, such as a value from a file, as a user would type it. The
 * user's own value wins, and so does an earlier call. `origin` starts a refusal. Call it before using the parameter. */
void wd_default(wd_builder *builder, const char *name, const char *text, const char *origin);
/* Gives the run another end than the model's `until`. The user's --until wins. */
void wd_default_until(wd_builder *builder, wd_time until);
double wd_ticks_per_unit(const wd_builder *builder);
/* A number that depends only on --seed and the two arguments, for random structure. */
uint64_t wd_build_random(const wd_builder *builder, uint64_t stream, uint64_t position);
/* A file of raw bytes under --out, which starts with `header`. Returns its number for wd_write. */
uint32_t wd_declare_file(wd_builder *builder, const char *name, const void *header, size_t size);

/* Returns malloc'd bytes that hold no pointers. It may refuse. */
typedef void *wd_loader(wd_builder *builder, const void *argument, size_t *size);
/* Runs the loader on one rank and gives every rank the bytes, which last for the run. */
const void *wd_load(wd_builder *builder, wd_loader *loader, const void *argument, size_t *size);
/* For a loader that reads a file by itself: a checkpoint then insists on these contents, and no output replaces it. */
void wd_note_input(wd_builder *builder, const char *path, const void *data, size_t size);

/* ---- Models and programs ---- */

typedef struct {
    const char *name;
    const char *help;
    const char *time_unit; /* with "s", times may be written as 10ms or 1us */
    const char *tick;      /* in time units; default "1e-9" */
    const char *until;     /* default: until passive */
    const wd_field *parameters;
    size_t parameters_size;
    wd_coupled *(*build)(wd_builder *builder, const void *parameters); /* returns the root */
    void (*summarize)(wd_results *results, const void *parameters);
    const wd_atomic *const *atomics; /* types that model files may use by name */
} wd_model;

#define WD_ATOMICS(...) WD_LIST(const wd_atomic *, __VA_ARGS__)
#define WD_MODELS(...) WD_LIST(const wd_model *, __VA_ARGS__)

/* The model whose `build` is running, for one that a program has put together from parts. */
const wd_model *wd_model_being_built(const wd_builder *builder);

/* The whole command line, for these models. Returns the exit status. Collective under mpirun. */
int wd_main(int argc, char **argv, const wd_model *const *models);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

/* -ffast-math would remove their checks for NaN, and change their results. */
#if !__FINITE_MATH_ONLY__
#include "warpdevs/inline.h"
#endif

#endif
