/* The sources keep to the diagram of layers, and the script that says so can fail. */
#include "support/program.h"

ProgramSuite(layers);

#define CHECK_LAYERS "'" PROJECT_DIR "/scripts/check-layers'"

Test(layers, the_sources_keep_to_the_diagram) {
    const struct outcome check = run_shell(CHECK_LAYERS);
    cr_assert_eq(check.status, 0, "%s", check.err);
}

Test(layers, each_kind_of_breach_is_named) {
    static const char *const breaches[][3] = {
        {"src/kernel/new.c", "\"run/run.h\"", "src/kernel/new.c:1: run/ is not below kernel/"},
        {"src/stepping/new.c", "\"cli/command.h\"", "cli/ is not below stepping/"},
        {"src/run/new.c", "\"kernel/kernel.h\"", "kernel/kernel.h is private to kernel/"},
        {"src/gvt/new.c", "<mpi.h>", "only transport/ may include mpi.h"},
        {"src/extra/new.c", "<stdio.h>", "src/extra/ is not in the diagram"},
        {"models/new.c", "\"base/bytes.h\"", "models/ may include only public headers"}};
    cr_assert_eq(run_shell("cp -r '" PROJECT_DIR "/src' '" PROJECT_DIR "/docs' . && mkdir models src/extra").status, 0);
    for (size_t i = 0; i < sizeof breaches / sizeof *breaches; i++)
        file_write(breaches[i][0], text_format("#include %s\n", breaches[i][1]));
    const struct outcome check = run_shell(CHECK_LAYERS " .");
    for (size_t i = 0; i < sizeof breaches / sizeof *breaches; i++)
        assert_fails(check, 1, breaches[i][2]);
}
