#include "federation/rti_module.h"

#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

#define MODULE_FILE "libwarpdevs-rti.so"
#define TEXT_OF(name) #name
#define NAME_OF(macro) TEXT_OF(macro)

/* It is never unloaded, since the RTI's threads may outlive a connection. */
static const struct rti_services *load(const char *path, bytes *problem) {
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct rti_services *services = module ? dlsym(module, NAME_OF(RTI_SERVICES)) : NULL;
    if (!module)
        bytes_printf(problem, "cannot load the RTI's module: %s", dlerror());
    else if (!services)
        bytes_printf(problem, "%s is not an RTI module of this version of warpdevs", path);
    return services;
}

/* Sets `path` to the module's in a folder that is given relative to `file`'s, and tells whether it is there. */
static bool is_near(const char *file, const char *relative_folder, bytes *path) {
    const char *slash = strrchr(file, '/');
    path->count = 0;
    bytes_printf(path, "%.*s%s" MODULE_FILE, slash ? (int)(slash - file + 1) : 0, file, relative_folder);
    return slash && file[0] == '/' && access(bytes_text(path), F_OK) == 0;
}

static bool find_own(bytes *path) {
    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        program[0] = '\0';
    const char *last_slash = strrchr(program, '/');
    const bool is_installed = last_slash && last_slash - program >= 4 && strncmp(last_slash - 4, "/bin", 4) == 0;
    /* Any object of the library tells which file holds it. */
    static const char marker = 0;
    Dl_info library = {0};
    return is_near(program, "", path) || (is_installed && is_near(program, "../" RTI_LIBRARY_FOLDER "/", path)) ||
           (dladdr(&marker, &library) && is_near(library.dli_fname, "", path)) ||
           is_near(RTI_INSTALLED_FOLDER "/", "", path);
}

const struct rti_services *rti_module_load(const char *path, bytes *problem) {
    bytes found = {0};
    const struct rti_services *services = NULL;
    if (path) {
        bytes_printf(&found, "%s%s", strchr(path, '/') ? "" : "./", path);
        services = load(bytes_text(&found), problem);
    } else if (find_own(&found)) {
        services = load(bytes_text(&found), problem);
    } else if (dlopen(MODULE_FILE, RTLD_NOW | RTLD_LOCAL)) {
        services = load(MODULE_FILE, problem);
    } else {
        bytes_append_text(problem, "federate needs " MODULE_FILE ", which is built only when CMake finds an RTI with "
                                   "the IEEE 1516e C++ interface. Configure warpdevs with -DRTI_ROOT=FOLDER, or name "
                                   "the module with --rti-module; see docs/federation.md");
    }
    bytes_free(&found);
    return services;
}
