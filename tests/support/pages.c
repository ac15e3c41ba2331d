#include "support/pages.h"

void succeed(struct outcome outcome) {
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
}

void install(void) {
    succeed(run_shell("'" CMAKE "' --install '" BUILD_DIR "' --prefix \"$PWD/first\" && mv first prefix"));
    /* A page's mpirun must be that of the MPI in this build. */
    file_write("prefix/bin/mpirun", "#!/bin/sh\nexec '" MPIEXEC "' \"$@\"\n");
    succeed(run_shell("chmod +x prefix/bin/mpirun"));
}

void extract(const char *page) {
    succeed(run_shell(
        "awk '/^```/ { kind = kind ? \"\" : substr($0, 4); file = kind == \"c\" ? \"\" : \"all.\" kind; next }"
        "     kind && !file { file = $2 } kind { print > file }' '" PROJECT_DIR "/docs/%s'",
        page));
}

struct outcome run_installed(const char *command) {
    return run_shell("export PATH=\"$PWD/prefix/bin:$PATH\" " WITHOUT_LEAK_CHECK
                     " PKG_CONFIG_PATH=\"$(dirname \"$(find \"$PWD/prefix\" -name warpdevs.pc)\")\"; %s",
                     command);
}
