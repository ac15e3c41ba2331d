/* Runs programs as a user would. Each test works in a scratch folder of its own, and all that these functions return
 * lasts until the test ends. */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>

#define CASES PROJECT_DIR "/tests/cases/"
/* For a command that starts MPI, which leaks from libraries that it has unloaded by the end. The tests in one process
 * look for our leaks. */
#define WITHOUT_LEAK_CHECK "LSAN_OPTIONS=detect_leaks=0"
#define TEST_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Declares a suite whose tests may use this file. */
#define ProgramSuite(name) TestSuite(name, .init = scratch_enter, .fini = scratch_leave, .timeout = 240)

void scratch_enter(void);
void scratch_leave(void);

struct outcome {
    int status;
    const char *out, *err;
    const json_t *json; /* NULL unless `out` is JSON */
};

struct outcome run_shell(const char *format, ...) TEST_PRINTF(1, 2);
/* The shell command that starts a program: under mpirun, unless on one rank. */
const char *launcher(int ranks);
#define run_program(ranks, format, ...) run_shell("%s '" PROGRAM "' " format, launcher(ranks), ##__VA_ARGS__)
#define run_workload(ranks, format, ...) run_shell("%s '" WORKLOADS "' " format, launcher(ranks), ##__VA_ARGS__)
#define run_fixture(ranks, format, ...) run_shell("%s '" FIXTURES "' " format, launcher(ranks), ##__VA_ARGS__)

/* Starts a program's ranks, and freezes them all at their first write to a file in the folder, which this makes. Runs
 * the shell's `action` meanwhile, which can read their ids from the file pids. The outcome is the program's. */
struct outcome run_frozen(int ranks, const char *command, const char *folder, const char *action);

/* Runs a program's ranks, and notes how many bytes each has written to any file. */
struct outcome run_counting_writes(int ranks, const char *command);
size_t bytes_written_by(int rank);
/* No rank but the first can write past the first 10 MB of a file. */
struct outcome run_with_full_disk_on_later_ranks(int ranks, const char *command);

/* The value at a dotted path, as in "results.hops", of a run that must have succeeded. */
double outcome_number(struct outcome outcome, const char *path);
const char *outcome_text(struct outcome outcome, const char *path);
/* Asserts that both runs succeeded, and that everything outside "run" and "parameters" is the same. */
void assert_same_result(struct outcome expected, struct outcome actual);
/* Asserts the status, nothing on stdout, and that stderr holds the text exactly once. */
void assert_fails(struct outcome outcome, int status, const char *text);

const char *text_format(const char *format, ...) TEST_PRINTF(1, 2);
/* NULL if there is no such file. */
const char *file_read(const char *path);
void file_write(const char *path, const char *text);
void assert_same_file(const char *expected, const char *actual);
