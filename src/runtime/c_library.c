#include "runtime/c_library.h"

#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <unwind.h>

static bool has_name_of_c_library(const char *path) {
    static const char *const starts[] = {"libc.",     "libc-",   "libpthread", "ld-",     "ld64.",      "linux-vdso",
                                         "libgcc_s.", "libasan", "libubsan",   "libtsan", "libclang_rt"};
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (strncmp(basename(path), starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool is_within(struct code_range range, uintptr_t address) {
    return address - range.start < range.size;
}

static int add_ranges(struct dl_phdr_info *object, size_t size, void *argument) {
    struct c_library *library = argument;
    const bool is_program = object->dlpi_name[0] == '\0';
    for (size_t i = 0; !is_program && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const struct code_range range = {object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            (has_name_of_c_library(object->dlpi_name) || is_within(range, (uintptr_t)malloc)))
            VECTOR_PUSH(library->ranges) = range;
    }
    return 0;
}

void c_library_locate(struct c_library *library) {
    /* POSIX lets a handler of SIGABRT jump out of abort, and an assert has printed its line by the time it aborts. */
    static const char *const leavable[LEAVABLE_FUNCTIONS] = {"abort", "__assert_fail", "raise", "snprintf",
                                                             "__snprintf_chk"};
    *library = (struct c_library){0};
    dl_iterate_phdr(add_ranges, library);
    for (size_t i = 0; i < LEAVABLE_FUNCTIONS; i++)
        library->leavable_functions[i] = (uintptr_t)dlsym(RTLD_DEFAULT, leavable[i]);
}

void c_library_free(struct c_library *library) {
    free(library->ranges.items);
}

static bool holds(const struct c_library *library, uintptr_t address) {
    for (size_t i = 0; i < library->ranges.count; i++)
        if (is_within(library->ranges.items[i], address))
            return true;
    return false;
}

static uintptr_t program_counter(const ucontext_t *interrupted) {
#if defined(__x86_64__)
    return (uintptr_t)interrupted->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return interrupted->uc_mcontext.pc;
#elif defined(__powerpc64__)
    return interrupted->uc_mcontext.regs->nip;
#elif defined(__riscv)
    return interrupted->uc_mcontext.__gregs[REG_PC];
#elif defined(__s390x__)
    return interrupted->uc_mcontext.psw.addr;
#else
#error "where this processor's signal context keeps the program counter is not known"
#endif
}

bool c_library_is_running(const struct c_library *library, const ucontext_t *interrupted) {
    return holds(library, program_counter(interrupted));
}

/* A walk up the stack, from the interrupted instruction to the call that entered the library. */
struct walk {
    const struct c_library *library;
    uintptr_t interrupted_at;
    size_t depth;    /* the library's frames */
    uintptr_t entry; /* the function of the outermost one */
    bool has_found_caller;
};

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *argument) {
    struct walk *walk = argument;
    const uintptr_t address = _Unwind_GetIP(frame);
    const bool is_handlers_own = walk->depth == 0 && address != walk->interrupted_at;
    if (is_handlers_own)
        return _URC_NO_REASON;
    if (!holds(walk->library, address)) {
        walk->has_found_caller = true;
        return _URC_END_OF_STACK;
    }
    walk->depth++;
    walk->entry = _Unwind_GetRegionStart(frame);
    return _URC_NO_REASON;
}

bool c_library_can_be_left(const struct c_library *library, const ucontext_t *interrupted, int signal) {
    struct walk walk = {.library = library, .interrupted_at = program_counter(interrupted)};
    _Unwind_Backtrace(visit_frame, &walk);
    if (!walk.has_found_caller)
        return false;
    for (size_t i = 0; i < LEAVABLE_FUNCTIONS; i++)
        if (walk.entry == library->leavable_functions[i])
            return true;
    /* A function that faults before it has called any other has met a bad argument. */
    return walk.depth == 1 && signal != SIGABRT;
}
