#include "run/crash_guard.h"

#include "base/simulated.h"
#include "model/cursor.h"

#include <signal.h>
#include <unistd.h>

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {
    {SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGFPE, "SIGFPE"}, {SIGILL, "SIGILL"}, {SIGABRT, "SIGABRT"}};

enum { SIGNAL_STACK_SIZE = 256 << 10, MESSAGE_ROOM = 64 << 10 };

/* The handler finds this from the stack that it runs on, which also lets it report a stack overflow. */
struct crash_guard {
    const char *program;
    const wd_context *context;
    bytes message; /* reserved, as the heap may be broken by then */
    struct sigaction former[LENGTH(fatal_signals)];
    stack_t former_stack;
    alignas(ATOMIC_ALIGNMENT) char stack[SIGNAL_STACK_SIZE];
};

static void report_crash(int number) {
    static const char *const functions[] = {
        "init", "internal transition", "external transition", "output", "time advance", "print", "report"};
    stack_t stack;
    (void)sigaltstack(NULL, &stack);
    struct crash_guard *guard = stack.ss_flags & SS_ONSTACK
                                    ? (struct crash_guard *)((char *)stack.ss_sp - offsetof(struct crash_guard, stack))
                                    : NULL;
    const wd_context *ctx = guard ? guard->context : NULL;
    if (!ctx || ctx->phase == PHASE_NONE) {
        (void)raise(number);
        return;
    }
    size_t which = 0;
    while (fatal_signals[which].number != number)
        which++;
    bytes *text = &guard->message;
    bytes_printf(text, "%s: ", guard->program);
    model_print_path(ctx->model, ctx->atomic->place, NULL, text);
    bytes_append_text(text, " at time ");
    ticks_print(&ctx->model->scale, ctx->now, text);
    bytes_printf(text, ": crashed with %s in its %s function; %s\n", fatal_signals[which].name, functions[ctx->phase],
                 ctx->undo
                     ? "the event was speculative, so the sequential run may never reach it: guard with wd_require"
                     : "the event was not speculative");
    (void)!write(STDERR_FILENO, text->items, text->count);
    _exit(EXIT_FAILURE);
}

struct crash_guard *crash_guard_new(const char *program) {
    struct crash_guard *guard = allocate_zeroed(1, sizeof *guard);
    /* Ranks that share a process would blame each other's atomics. */
    if (IS_SIMULATED)
        return guard;
    guard->program = program;
    VECTOR_RESERVE(guard->message, (size_t)MESSAGE_ROOM);
    (void)sigaltstack(&(stack_t){.ss_sp = guard->stack, .ss_size = sizeof guard->stack}, &guard->former_stack);
    const struct sigaction action = {.sa_handler = report_crash, .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        (void)sigaction(fatal_signals[i].number, &action, &guard->former[i]);
    return guard;
}

void crash_guard_watch(struct crash_guard *guard, const wd_context *ctx) {
    if (guard)
        guard->context = ctx;
}

void crash_guard_free(struct crash_guard *guard) {
    if (!IS_SIMULATED) {
        for (size_t i = 0; i < LENGTH(fatal_signals); i++)
            (void)sigaction(fatal_signals[i].number, &guard->former[i], NULL);
        (void)sigaltstack(&guard->former_stack, NULL);
    }
    bytes_free(&guard->message);
    free(guard);
}
