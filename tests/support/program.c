#include "support/program.h"

#include <ftw.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Criterion gives each test a process of its own, and fixtures no argument. */
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables)
static json_t *kept;

static json_t *keep(json_t *value) {
    json_array_append_new(kept, value);
    return value;
}

static const char *keep_text(char *text, size_t length) {
    const json_t *copy = keep(json_stringn_nocheck(text ? text : "", length));
    free(text);
    return json_string_value(copy);
}

void scratch_enter(void) {
    static const char *const settings[][2] = {
        {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
        {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
        {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
        {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
        {"OMPI_MCA_hwloc_base_binding_policy", "none"},
        {"OMPI_MCA_mpi_yield_when_idle", "1"},
        {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
        {"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "self,vader"},
        {"OMPI_MCA_btl_sm_segment_size", "4194304"}, /* under any ulimit -f here */
        {"UCX_TLS", "self,sm"},
        {"OMPI_MCA_btl_tcp_if_include", "lo"},
        {"OMPI_MCA_oob_tcp_if_include", "lo"}};
    char folder[] = "/tmp/warpdevs-test-XXXXXX";
    kept = json_array();
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    keep(json_string(folder));
    setenv("TMPDIR", folder, 1);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i][0], settings[i][1], 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    return remove(path);
}

void scratch_leave(void) {
    nftw(json_string_value(json_array_get(kept, 0)), remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    json_decref(kept);
}

TEST_PRINTF(1, 0) static const char *format_list(const char *format, va_list arguments) {
    char *text = NULL;
    const int length = vasprintf(&text, format, arguments);
    cr_assert(length >= 0);
    return keep_text(text, (size_t)length);
}

const char *text_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

const char *file_read(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t length = getdelim(&text, &capacity, '\0', file);
    (void)fclose(file);
    return keep_text(text, length < 0 ? 0 : (size_t)length);
}

void file_write(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    cr_assert(file && fputs(text, file) != EOF && fclose(file) == 0, "cannot write %s", path);
}

const char *launcher(int ranks) {
    return ranks == 1 ? "timeout -k 5 200"
                      : text_format(WITHOUT_LEAK_CHECK " timeout -k 5 200 '" MPIEXEC "' -n %d", ranks);
}

struct outcome run_shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *command = text_format("exec >.stdout 2>.stderr </dev/null; %s", format_list(format, arguments));
    va_end(arguments);
    const char *const words[] = {"sh", "-c", command, NULL};
    pid_t child = 0;
    int status = 0;
    cr_assert(posix_spawnp(&child, "sh", NULL, NULL, (char *const *)words, environ) == 0);
    cr_assert(waitpid(child, &status, 0) == child);
    const char *out = file_read(".stdout");
    return (struct outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), out, file_read(".stderr"),
                            keep(json_loads(out, JSON_DECODE_INT_AS_REAL, NULL))};
}

struct outcome run_frozen(int ranks, const char *command, const char *folder, const char *action) {
    return run_shell("mkdir -p %s; : >pids; %s sh -c 'echo $$ >>pids; exec \"$@\"' sh '" FREEZE_AT_WRITE "' %s %s & "
                     "job=$!; until [ \"$(for pid in $(cat pids); do cat /proc/$pid/status; done | "
                     "grep -c '^State:.T')\" = %d ]; do kill -0 $job || exit 99; sleep 0.005; done; "
                     "%s; kill -CONT $(cat pids); wait $job",
                     folder, launcher(ranks), folder, command, ranks, action);
}

static const json_t *value_at(struct outcome outcome, const char *path) {
    cr_assert(outcome.status == 0 && outcome.json, "status %d: %s%s", outcome.status, outcome.err, outcome.out);
    const json_t *value = outcome.json;
    for (const char *key = path; *key; key += *key == '.') {
        value = json_object_getn(value, key, strcspn(key, "."));
        key += strcspn(key, ".");
    }
    cr_assert(value, "no %s in %s", path, outcome.out);
    return value;
}

double outcome_number(struct outcome outcome, const char *path) {
    cr_assert(json_is_number(value_at(outcome, path)), "%s is no number in %s", path, outcome.out);
    return json_number_value(value_at(outcome, path));
}

const char *outcome_text(struct outcome outcome, const char *path) {
    cr_assert(json_is_string(value_at(outcome, path)), "%s is no text in %s", path, outcome.out);
    return json_string_value(value_at(outcome, path));
}

/* The parameters are what a run was given, and two files or spellings may be meant to give the same result. */
static const char *outside_run(struct outcome outcome) {
    value_at(outcome, "run");
    const char *run = strstr(outcome.out, "\n \"run\": {");
    const char *parameters = strstr(outcome.out, "\n \"parameters\": {");
    cr_assert(run && parameters, "%s", outcome.out);
    const char *rest = strchr(parameters + 1, '\n');
    return text_format("%.*s%.*s", (int)(parameters - outcome.out), outcome.out, (int)(run - rest), rest);
}

void assert_same_result(struct outcome expected, struct outcome actual) {
    cr_assert_str_eq(outside_run(actual), outside_run(expected));
}

void assert_fails(struct outcome outcome, int status, const char *text) {
    cr_assert_eq(outcome.status, status, "status %d, not %d: %s", outcome.status, status, outcome.err);
    const char *found = strstr(outcome.err, text);
    cr_assert(found && !strstr(found + 1, text), "expected \"%s\" once in: %s", text, outcome.err);
    cr_assert_str_empty(outcome.out);
}

void assert_same_file(const char *expected, const char *actual) {
    const struct outcome comparison = run_shell("cmp '%s' '%s'", expected, actual);
    cr_assert_eq(comparison.status, 0, "%s%s", comparison.out, comparison.err);
}
