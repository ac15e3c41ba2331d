/* The public header and library as a user's compiler meets them: in C and C++, and with the model in a library. */
#include "support/program.h"

ProgramSuite(header);

#define INCLUDE "-I '" PROJECT_DIR "/include'"
#ifdef WD_SANITIZE
#define LINK "-fsanitize=address,undefined -L '" BUILD_DIR "' '-Wl,-rpath," BUILD_DIR "' -lwarpdevs"
#else
#define LINK "-L '" BUILD_DIR "' '-Wl,-rpath," BUILD_DIR "' -lwarpdevs"
#endif

static void succeed(struct outcome outcome) {
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
}

static void check_fields(const char *compiler) {
    static const struct {
        const char *member, *kind;
        bool fits;
    } cases[] = {
        {"int64_t x", "WD_INTEGER", true},  {"wd_time x", "WD_TIME", true},      {"double x", "WD_REAL", true},
        {"const char *x", "WD_TEXT", true}, {"enum { A } x", "WD_CHOICE", true}, {"int x", "WD_INTEGER", false},
        {"double x", "WD_TIME", false},     {"int64_t x", "WD_REAL", false},     {"char x", "WD_CHOICE", false},
        {"float x", "WD_CHOICE", false},    {"int64_t x", "WD_TEXT", false},     {"char x[8]", "WD_TEXT", false},
        {"char *x", "WD_INTEGER", false},   {"wd_timer x", "WD_TIME", false}};
    file_write("field.c",
               "#include <warpdevs.h>\nstruct s { MEMBER; };\nwd_field field = {WD_FIELD(struct s, x, KIND)};\n");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct outcome compiled = run_shell("%s -fsyntax-only " INCLUDE " '-DMEMBER=%s' -DKIND=%s field.c",
                                                  compiler, cases[i].member, cases[i].kind);
        if (cases[i].fits)
            succeed(compiled);
        else
            cr_assert(compiled.status != 0 && strstr(compiled.err, "does not fit the field"), "%s as %s: %s",
                      cases[i].member, cases[i].kind, compiled.err);
    }
}

Test(header, a_field_of_the_wrong_type_does_not_compile) {
    check_fields("cc -std=c11");
    check_fields("c++ -std=c++17 -x c++");
}

Test(header, the_idioms_work_in_cpp) {
    for (int standard = 17; standard <= 20; standard += 3) {
        succeed(run_shell("c++ -std=c++%d -O1 -Wall -Werror " INCLUDE " '" PROJECT_DIR
                          "/tests/install/idioms.cpp' -o line " LINK,
                          standard));
        cr_assert_eq(outcome_number(run_shell("./line run --json --out out%d", standard), "results.hops"), 1 + 2 + 3);
        cr_assert_str_eq(file_read(text_format("out%d/trips.csv", standard)), "at,hops\n0.5,1\n1,2\n1.5,3\n");
        succeed(run_shell("./line check"));
    }
}

Test(header, check_sees_a_models_own_library_and_no_bookkeeping_of_the_compiler) {
    file_write("helper.c", "long calls;\nvoid help(int counts) { calls += counts; }\n");
    file_write("model.c",
               "#include <math.h>\n#include <stdlib.h>\n#include <warpdevs.h>\n"
               "void help(int counts);\n"
               "static wd_time advance(wd_context *ctx, const void *state) {\n"
               "    help(getenv(\"COUNTS\") != NULL);\n"
               "    return wd_to_ticks(ctx, 2 + lgamma((double)wd_now(ctx) + 1));\n"
               "}\n"
               "static const wd_atomic type = {.time_advance = advance};\n"
               "static wd_coupled *build(wd_builder *builder, const void *parameters) {\n"
               "    wd_coupled *root = wd_coupled_new(builder, \"Root\", NULL, NULL);\n"
               "    wd_add_atomic(root, \"a\", &type, NULL);\n"
               "    return root;\n"
               "}\n"
               "static const wd_model model = {.name = \"m\", .tick = \"1\", .until = \"50\", .build = build};\n"
               "int main(int argc, char **argv) { return wd_main(argc, argv, WD_MODELS(&model)); }\n");
    succeed(run_shell("cc -shared -fPIC helper.c -o libhelper.so"));
    static const char *const ways[] = {"-Wl,-z,lazy", "-Wl,-z,now", "-Wl,-z,norelro -fno-pie -no-pie", "--coverage"};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        succeed(run_shell("cc %s " INCLUDE " model.c -o m -L . \"-Wl,-rpath,$PWD\" -lhelper " LINK " -lm", ways[i]));
        succeed(run_shell("./m check"));
        assert_fails(run_shell("COUNTS=1 ./m check"), 1,
                     "a at time 0: its time advance function changed a global or static variable, \"calls\"");
    }
}

Test(header, the_small_calls_are_inlined_and_the_library_still_has_them) {
    file_write("calls.c", "#include <warpdevs.h>\n"
                          "wd_time call(wd_context *ctx, const wd_message *input) {\n"
                          "    wd_keep_timer(ctx);\n"
                          "    const double *mean = (const double *)wd_parameters(ctx) + wd_index(ctx);\n"
                          "    const wd_time *least = (const wd_time *)wd_payload(ctx, input, sizeof *least);\n"
                          "    return wd_now(ctx) + *least + wd_to_ticks(ctx, wd_exponential(ctx, *mean));\n"
                          "}\n");
    static const struct {
        const char *compiler, *calls;
    } cases[] = {{"cc -O2", "0\n"}, {"c++ -x c++ -O2", "0\n"}, {"cc -O0", "7\n"}, {"cc -O2 -ffast-math", "7\n"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        succeed(run_shell("%s -Wall -Wextra -Wpedantic -Werror -fPIC " INCLUDE " -c calls.c", cases[i].compiler));
        const struct outcome listed = run_shell("nm -u calls.o | grep wd_ | grep -c -v -e wd_inner_ -e wd_fail");
        cr_expect_str_eq(listed.out, cases[i].calls, "%s leaves %s", cases[i].compiler, listed.out);
        succeed(run_shell("cc -shared -Wl,--no-undefined calls.o -o calls.so " LINK));
    }
}
