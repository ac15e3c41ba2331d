#include "check/audit.h"

#include "base/hash.h"
#include "check/diagnosis.h"
#include "check/fixed_memory.h"
#include "check/pointers.h"
#include "model/cursor.h"
#include "runtime/observer.h"
#include "runtime/unset_bytes.h"

enum { FILLED_STACK_BYTES = 16 << 10, UNFILLED_STACK_BYTES = 128 };

/* Comparing much memory around every call would make a check endless. So each call earns the reading of a few bytes,
 * and an inspection waits until it is paid for. The credit at the start lets most mistakes be seen at once. */
enum { BYTES_PER_CALL = 256, FIRST_CREDIT = 256 << 20 };

struct allowance {
    int64_t credit;
    bool has_put_off;
};

struct watched_memory {
    struct fixed_memory memory;
    struct allowance allowance;
};

struct engine_audit {
    struct observer observer; /* first */
    struct audit *audit;
    enum engine engine;
    bool has_reported;
};

/* A call of a model's function. */
struct moment {
    uint32_t place;
    wd_time tick;
    enum phase function; /* PHASE_NONE once it has returned */
};

/* Each storage of variables has an allowance of its own, so that a large table does not hold up a small counter. */
enum { WATCHED_BUILDS = STORAGE_THREAD_LOCAL + 1, WATCHED };

struct audit {
    const struct model *model;
    struct engine_audit engines[ENGINES];
    VECTOR(struct observation *) observations; /* one for each population */
    struct watched_memory watched[WATCHED];
    struct allowance for_containers;
    struct pointer_search pointers;
    struct moment latest;
    bytes *finding;
};

static bool can_afford(struct allowance *allowance, size_t size) {
    allowance->credit += BYTES_PER_CALL;
    if (allowance->credit < (int64_t)size) {
        allowance->has_put_off = true;
        return false;
    }
    allowance->credit -= (int64_t)size;
    return true;
}

static void explain_change(const struct audit *audit, bool is_prompt, bytes *what) {
    bytes *text = audit->finding;
    model_print_moment(audit->model, audit->latest.place, audit->latest.tick, text);
    if (!is_prompt)
        bytes_append_text(text, ": by then, a function of the model had");
    else if (audit->latest.function == PHASE_NONE)
        bytes_append_text(text, ": after its transition, a print, Select or wiring function");
    else
        bytes_printf(text, ": its %s function", phase_name(audit->latest.function));
    bytes_printf(text,
                 " changed %s. That is not rolled back, shared between ranks or checkpointed: keep what changes in an "
                 "atomic's state, and fill tables in the model's build function",
                 bytes_text(what));
}

static void inspect(struct audit *audit, struct watched_memory *watched) {
    bytes what = {0};
    if (audit->finding->count == 0 && fixed_memory_find_change(&watched->memory, &what))
        explain_change(audit, !watched->allowance.has_put_off, &what);
    watched->allowance.has_put_off = false;
    bytes_free(&what);
}

static void inspect_if_affordable(struct audit *audit) {
    for (size_t i = 0; i < WATCHED; i++)
        if (can_afford(&audit->watched[i].allowance, audit->watched[i].memory.size))
            inspect(audit, &audit->watched[i]);
}

/* A change that is found here was made since the latest function returned, or by that function if it failed. */
static void begin_call(struct audit *audit, struct moment moment) {
    inspect_if_affordable(audit);
    audit->latest = moment;
}

static void end_call(struct audit *audit) {
    inspect_if_affordable(audit);
    audit->latest.function = PHASE_NONE;
}

/* Fills the stack below its caller, where the functions that are called next will keep their local variables. */
__attribute__((no_sanitize("address"))) static NEVER_INLINE void fill_stack(unsigned char pattern) {
    unsigned char stack[FILLED_STACK_BYTES];
    memset(stack, pattern, sizeof stack);
    __asm__ volatile("" : : "r"(stack) : "memory"); /* or the compiler drops what is never read */
}

/* The top of fill_stack's frame holds its saved registers and not the pattern, so the model must start below that. */
static NEVER_INLINE void proceed_further_down(struct call *call) {
    char gap[UNFILLED_STACK_BYTES] = {0};
    call_proceed(call);
    __asm__ volatile("" : : "r"(gap) : "memory");
}

/* A transition gets the same pattern each time that it runs. */
static unsigned char stack_pattern(enum engine engine, struct moment moment) {
    if (engine == ENGINE_REFERENCE)
        return 0;
    return hash_mix(moment.place, (uint64_t)moment.tick) % 2 ? UNSET_ODD : UNSET_EVEN;
}

static void search_containers(struct audit *audit, const struct atomic *atomic) {
    if (!atomic->blocks || audit->finding->count > 0 ||
        !can_afford(&audit->for_containers, blocks_bytes(atomic->blocks)))
        return;
    for (uint32_t i = 0; i < atomic->blocks->count; i++) {
        const struct block block = atomic->blocks->slots[i];
        const size_t offset = find_pointer(&audit->pointers, block.data, block_bytes(block));
        if (offset == block_bytes(block))
            continue;
        model_print_moment(audit->model, atomic->place, audit->latest.tick, audit->finding);
        explain_pointer("an item of its containers", offset % block.item_size, audit->finding);
        return;
    }
}

static void around(struct observer *observer, struct call *call) {
    const struct engine_audit *own = (const struct engine_audit *)observer;
    wd_context *ctx = call->ctx;
    const struct moment moment = {ctx->atomic->place, ctx->now, call->function};
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    begin_call(own->audit, moment);
    context_set_activity(ctx, ACTIVITY_MODEL);
    fill_stack(stack_pattern(own->engine, moment));
    proceed_further_down(call);
    context_set_activity(ctx, ACTIVITY_BOOKKEEPING);
    end_call(own->audit);
    if (own->engine == ENGINE_REFERENCE && moment.function <= PHASE_EXTERNAL)
        search_containers(own->audit, ctx->atomic);
    context_set_activity(ctx, ACTIVITY_MODEL);
}

static void renew_credit(struct audit *audit) {
    for (size_t i = 0; i < WATCHED; i++)
        audit->watched[i].allowance.credit = FIRST_CREDIT;
}

struct audit *audit_new(const struct model *const builds[ENGINES], bytes *finding) {
    struct audit *audit = allocate(sizeof *audit);
    *audit = (struct audit){.model = builds[ENGINE_KERNEL],
                            .for_containers.credit = FIRST_CREDIT,
                            .latest.function = PHASE_NONE,
                            .finding = finding};
    for (enum engine engine = 0; engine < ENGINES; engine++) {
        audit->engines[engine] = (struct engine_audit){.observer.around = around, .audit = audit, .engine = engine};
        fixed_memory_add_build(&audit->watched[WATCHED_BUILDS].memory, builds[engine]);
    }
    for (enum storage storage = 0; storage <= STORAGE_THREAD_LOCAL; storage++)
        fixed_memory_add_variables(&audit->watched[storage].memory, audit->model, storage);
    renew_credit(audit);
    return audit;
}

void audit_free(struct audit *audit) {
    if (!audit)
        return;
    for (size_t i = 0; i < audit->observations.count; i++)
        observation_free(audit->observations.items[i]);
    free(audit->observations.items);
    for (size_t i = 0; i < WATCHED; i++)
        fixed_memory_free(&audit->watched[i].memory);
    free(audit);
}

void audit_attach(struct audit *audit, enum engine engine, wd_context *ctx, struct population *population) {
    ctx->is_stack_filled = true;
    /* Or a container's spare capacity would hold the allocator's own pointers. */
    ctx->store.zeroes_blocks = true;
    struct observation *observation =
        observation_new(population->model, (struct observer *[]){&audit->engines[engine].observer, NULL});
    observation_attach(observation, population);
    VECTOR_PUSH(audit->observations) = observation;
}

/* Reports come last, when the transitions may have used up the credit, so the first report renews it. */
void audit_begin_report(struct audit *audit, enum engine engine, const struct atomic *atomic, wd_time now) {
    if (!audit->engines[engine].has_reported)
        renew_credit(audit);
    audit->engines[engine].has_reported = true;
    const struct moment moment = {atomic->place, now, PHASE_REPORT};
    begin_call(audit, moment);
    fill_stack(stack_pattern(engine, moment));
}

void audit_end_report(struct audit *audit) {
    end_call(audit);
}

void audit_effect(struct audit *audit, const struct effect *effect) {
    const struct payload payload = payload_of(effect);
    if (audit->finding->count > 0)
        return;
    const size_t offset = find_pointer(&audit->pointers, payload.data, payload.size);
    if (offset == payload.size)
        return;
    model_print_moment(audit->model, effect->place, effect->tick, audit->finding);
    explain_pointer(payload.name, offset, audit->finding);
}

void audit_conclude(struct audit *audit) {
    for (size_t i = 0; i < WATCHED; i++)
        inspect(audit, &audit->watched[i]);
}
