#include "runtime/crash_guard.h"

#include "base/clock.h"
#include "base/last_words.h"
#include "base/simulated.h"
#include "model/cursor.h"
#include "runtime/c_library.h"
#include "runtime/watchdog.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
                     {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}};

enum { SIGNAL_STACK_SIZE = 256 << 10, MESSAGE_ROOM = 64 << 10, MICROSECONDS_BETWEEN_LOOKS = 10000 };
enum { PAGE_FAULT_WRITE = 2, LONGEST_STRIDE = 256 };

/* The handlers find this from the stack that they run on, which also lets them catch a stack overflow. */
struct crash_guard {
    const char *program;
    wd_context *volatile context;
    struct watchdog watchdog;
    struct c_library c_library;
    volatile bool is_leaving; /* a crashed function, so that a second crash on the way out is final */
    bool has_marked_overdue;
    double deadline; /* 0 for none */
    fenv_t floating_point;
    bytes message; /* reserved, as the heap may be broken or in use when a signal comes */
    struct sigaction former_fatal[LENGTH(fatal_signals)], former_alarm;
    struct itimerval former_timer;
    stack_t former_stack;
    alignas(ATOMIC_ALIGNMENT) char stack[SIGNAL_STACK_SIZE];
};

/* NULL in a thread other than the guard's own. */
static struct crash_guard *guard_of_handler(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK) || stack.ss_size != SIGNAL_STACK_SIZE)
        return NULL;
    return (struct crash_guard *)((char *)stack.ss_sp - offsetof(struct crash_guard, stack));
}

/* Starts the message with the program's name, and with the running atomic if there is one. */
static bytes *begin_message(struct crash_guard *guard) {
    const wd_context *ctx = guard->context;
    bytes *text = &guard->message;
    text->count = 0;
    bytes_printf(text, "%s: ", guard->program);
    if (ctx && ctx->phase != PHASE_NONE) {
        model_print_moment(ctx->model, ctx->atomic->place, ctx->now, text);
        bytes_append_text(text, ": ");
    }
    return text;
}

static void print_message(const struct crash_guard *guard) {
    (void)!write(STDERR_FILENO, guard->message.items, guard->message.count);
}

/* Jumps out of the handler and the model's function. It first puts back what returning would have: a handler starts
 * with signals blocked, and with the default floating-point modes. */
static NORETURN void leave_function(struct crash_guard *guard, const ucontext_t *interrupted, enum escape reason) {
    context_set_phase(guard->context, PHASE_NONE);
    watchdog_forget(&guard->watchdog);
    guard->is_leaving = guard->has_marked_overdue = false;
    (void)fesetenv(&guard->floating_point);
    (void)sigprocmask(SIG_SETMASK, &interrupted->uc_sigmask, NULL);
    context_escape(guard->context, reason);
}

/* Whether a write ran off the end of mapped memory, and so may have passed over anything on its way. */
static bool is_overrun(int number, const siginfo_t *cause, const ucontext_t *interrupted) {
#ifdef __x86_64__
    const bool is_write = interrupted->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WRITE;
#else
    const bool is_write = true;
#endif
    const size_t page = (size_t)getpagesize();
    const size_t offset = (uintptr_t)cause->si_addr % page;
    return number == SIGSEGV && is_write && offset < LONGEST_STRIDE && (uintptr_t)cause->si_addr > page &&
           is_mapped((char *)cause->si_addr - page);
}

/* Why the running function cannot be left where it crashed, or NULL if it can. */
static const char *find_obstacle(const struct crash_guard *guard, int number, const siginfo_t *cause,
                                 const ucontext_t *interrupted) {
    const enum model_activity activity = guard->context->activity;
    if (is_overrun(number, cause, interrupted))
        return "after writing past the end of its memory";
    if (activity == ACTIVITY_BOOKKEEPING || guard->is_leaving)
        return "inside a call to warpdevs";
    if (activity == ACTIVITY_FORMATTING && number != SIGABRT)
        return NULL;
    if (c_library_is_running(&guard->c_library, interrupted) &&
        !c_library_can_be_left(&guard->c_library, interrupted, number))
        return "inside a call to the C library";
    return NULL;
}

/* As if it had called wd_fail with the guard's message. */
static NORETURN void fail_function(struct crash_guard *guard, const ucontext_t *interrupted) {
    const size_t skipped = strlen(guard->program) + strlen(": ");
    guard->context->emit(guard->context, EFFECT_ERROR, guard->message.items + skipped, guard->message.count - skipped);
    leave_function(guard, interrupted, ESCAPE_FAILED);
}

static NORETURN void handle_crash_of_model(struct crash_guard *guard, size_t which, const siginfo_t *cause,
                                           const ucontext_t *interrupted) {
    wd_context *ctx = guard->context;
    const char *obstacle = find_obstacle(guard, fatal_signals[which].number, cause, interrupted);
    guard->is_leaving = true;
    if (!obstacle && ctx->is_speculative)
        leave_function(guard, interrupted, ESCAPE_POSTPONED);
    bytes *text = begin_message(guard);
    bytes_printf(text, "crashed with %s in its %s function", fatal_signals[which].name, phase_name(ctx->phase));
    if (obstacle)
        bytes_printf(text, ", %s", obstacle);
    bytes_printf(text, "; the event was %s",
                 ctx->is_speculative ? "speculative, but this cannot be undone" : "not speculative");
    if (obstacle) {
        bytes_append_char(text, '\n');
        last_words_say(text->items, text->count);
        _exit(EXIT_FAILURE);
    }
    fail_function(guard, interrupted);
}

static void handle_crash(int number, siginfo_t *cause, void *interrupted) {
    size_t which = 0;
    while (fatal_signals[which].number != number)
        which++;
    struct crash_guard *guard = guard_of_handler();
    const bool is_from_outside = cause->si_code <= 0 && cause->si_pid != getpid();
    if (guard && guard->context && !is_from_outside) {
        if (guard->context->phase != PHASE_NONE)
            handle_crash_of_model(guard, which, cause, interrupted);
        bytes_printf(begin_message(guard),
                     "crashed with %s outside any atomic's function. The cause is a Select or wiring function, an "
                     "earlier write out of bounds, or a fault in warpdevs\n",
                     fatal_signals[which].name);
        last_words_say(guard->message.items, guard->message.count);
    }
    /* The signal takes its usual course: MPI's backtrace, or a core dump. A fault comes again by itself. */
    const struct sigaction by_default = {.sa_handler = SIG_DFL};
    (void)sigaction(number, guard ? &guard->former_fatal[which] : &by_default, NULL);
    if (cause->si_code <= 0 || number == SIGTRAP)
        (void)raise(number);
}

static void name_long_transition(struct crash_guard *guard) {
    bytes_printf(begin_message(guard),
                 "its %s function has not returned after %d s of processor time, and may be in an endless loop\n",
                 phase_name(guard->context->phase), (int)guard->watchdog.age);
    print_message(guard);
}

static void look_at_transition(struct crash_guard *guard, const ucontext_t *interrupted) {
    wd_context *ctx = guard->context;
    const bool has_postponed_itself = guard->has_marked_overdue && !ctx->is_overdue;
    if (has_postponed_itself)
        watchdog_forget(&guard->watchdog);
    const enum verdict verdict = watchdog_look(&guard->watchdog, ctx, clock_processor_seconds());
    if (verdict == VERDICT_NAME)
        name_long_transition(guard);
    /* If the function cannot be left here, its next effect or message will do it, or else a later look. */
    guard->has_marked_overdue = ctx->is_overdue = verdict == VERDICT_POSTPONE;
    const bool is_too_late =
        guard->deadline > 0 && guard->watchdog.age > 0 && !ctx->is_speculative && clock_seconds() > guard->deadline;
    if ((verdict != VERDICT_POSTPONE && !is_too_late) || ctx->activity != ACTIVITY_MODEL ||
        c_library_is_running(&guard->c_library, interrupted))
        return;
    if (!is_too_late)
        leave_function(guard, interrupted, ESCAPE_POSTPONED);
    bytes_printf(begin_message(guard), "its %s function was still running at the time limit", phase_name(ctx->phase));
    fail_function(guard, interrupted);
}

static void handle_alarm(int number, siginfo_t *cause, void *interrupted) {
    const int former_errno = errno;
    struct crash_guard *guard = guard_of_handler();
    if (guard && guard->context)
        look_at_transition(guard, interrupted);
    errno = former_errno;
}

struct crash_guard *crash_guard_new(const char *program) {
    struct crash_guard *guard = allocate_zeroed(1, sizeof *guard);
    /* Ranks that share a process would blame each other's atomics. */
    if (IS_SIMULATED)
        return guard;
    guard->program = program;
    VECTOR_RESERVE(guard->message, (size_t)MESSAGE_ROOM);
    c_library_locate(&guard->c_library);
    (void)fegetenv(&guard->floating_point);
    (void)sigaltstack(&(stack_t){.ss_sp = guard->stack, .ss_size = sizeof guard->stack}, &guard->former_stack);

    struct sigaction action = {.sa_sigaction = handle_crash,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER};
    (void)sigemptyset(&action.sa_mask);
    (void)sigaddset(&action.sa_mask, SIGVTALRM);
    for (size_t i = 0; i < LENGTH(fatal_signals); i++)
        (void)sigaction(fatal_signals[i].number, &action, &guard->former_fatal[i]);
    action.sa_sigaction = handle_alarm;
    (void)sigaction(SIGVTALRM, &action, &guard->former_alarm);
    const struct timeval interval = {.tv_usec = MICROSECONDS_BETWEEN_LOOKS};
    (void)setitimer(ITIMER_VIRTUAL, &(struct itimerval){interval, interval}, &guard->former_timer);
    return guard;
}

void crash_guard_watch(struct crash_guard *guard, wd_context *ctx) {
    if (guard)
        guard->context = ctx;
}

void crash_guard_set_deadline(struct crash_guard *guard, double deadline) {
    guard->deadline = deadline;
}

void crash_guard_free(struct crash_guard *guard) {
    if (!IS_SIMULATED) {
        (void)setitimer(ITIMER_VIRTUAL, &guard->former_timer, NULL);
        /* Ignoring the signal drops one that is still pending, which by default would end the process. */
        (void)signal(SIGVTALRM, SIG_IGN);
        (void)sigaction(SIGVTALRM, &guard->former_alarm, NULL);
        for (size_t i = 0; i < LENGTH(fatal_signals); i++)
            (void)sigaction(fatal_signals[i].number, &guard->former_fatal[i], NULL);
        (void)sigaltstack(&guard->former_stack, NULL);
    }
    c_library_free(&guard->c_library);
    bytes_free(&guard->message);
    free(guard);
}
