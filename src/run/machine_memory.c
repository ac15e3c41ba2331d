#include "run/machine_memory.h"

#include "base/bytes.h"

#include <stdio.h>
#include <sys/resource.h>

/* The rest is for MPI, the model's tables, and what the allocator has not handed back. */
static const double BUDGET_SHARE = 0.8;

/* The number after the first line that starts with `label`, or SIZE_MAX. */
static size_t read_figure(const char *path, const char *label, size_t unit) {
    FILE *file = fopen(path, "re");
    size_t figure = SIZE_MAX;
    char line[256];
    while (file && figure == SIZE_MAX && fgets(line, sizeof line, file)) {
        char *end = NULL;
        const size_t value = strncmp(line, label, strlen(label)) == 0 ? strtoull(line + strlen(label), &end, 10) : 0;
        figure = end && end != line + strlen(label) ? value * unit : SIZE_MAX;
    }
    if (file)
        (void)fclose(file);
    return figure;
}

/* A limit on any ancestor holds too. */
static size_t least_limit(const char *mount, const char *controller, char *group, const char *file) {
    size_t least = SIZE_MAX;
    bytes path = {0};
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        path.count = 0;
        bytes_printf(&path, "%s%s%s/%s", mount, controller, group, file);
        const size_t limit = read_figure(bytes_text(&path), "", 1);
        least = MIN(least, limit);
    }
    bytes_free(&path);
    return least;
}

size_t cgroup_memory_limit(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    size_t least = SIZE_MAX;
    char line[4096];
    while (file && fgets(line, sizeof line, file)) {
        char *version_1 = strstr(line, ":memory:");
        const size_t limit = version_1 ? least_limit(mount, "/memory", version_1 + 8, "memory.limit_in_bytes")
                             : strncmp(line, "0::", 3) == 0 ? least_limit(mount, "", line + 3, "memory.max")
                                                            : SIZE_MAX;
        least = MIN(least, limit);
    }
    if (file)
        (void)fclose(file);
    return least;
}

size_t default_memory_budget(uint32_t node_ranks) {
    const size_t node = read_figure("/proc/meminfo", "MemAvailable:", 1024);
    const size_t cgroup = cgroup_memory_limit("/proc/self/cgroup", "/sys/fs/cgroup");
    struct rlimit process = {RLIM_INFINITY, RLIM_INFINITY};
    (void)getrlimit(RLIMIT_AS, &process);
    return (size_t)(BUDGET_SHARE * (double)MIN(MIN(node, cgroup) / node_ranks, process.rlim_cur));
}

/* Not getrusage, whose figure starts at that of the process that launched this one. */
size_t peak_resident_bytes(void) {
    const size_t peak = read_figure("/proc/self/status", "VmHWM:", 1024);
    return peak == SIZE_MAX ? 0 : peak;
}
