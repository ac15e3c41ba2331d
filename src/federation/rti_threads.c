#include "federation/rti_threads.h"

#include <dirent.h>
#include <signal.h>
#include <unistd.h>

thread_list threads_list(void) {
    thread_list threads = {0};
    DIR *folder = opendir("/proc/self/task");
    for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            VECTOR_PUSH(threads) = (pid_t)strtol(entry->d_name, NULL, 10);
    if (folder)
        (void)closedir(folder);
    return threads;
}

static bool is_listed(const thread_list *threads, pid_t id) {
    for (size_t i = 0; i < threads->count; i++)
        if (threads->items[i] == id)
            return true;
    return false;
}

struct rti_threads rti_threads_since(thread_list earlier, pid_t launcher) {
    struct rti_threads threads = {.cpu = -1};
    const thread_list all = threads_list();
    cpu_set_t own;
    if (sched_getaffinity(0, sizeof own, &own) == 0 && sched_getaffinity(launcher, sizeof own, &threads.allowed) == 0) {
        CPU_OR(&threads.allowed, &threads.allowed, &own);
        for (size_t i = 0; i < all.count; i++)
            if (!is_listed(&earlier, all.items[i]))
                VECTOR_PUSH(threads.ids) = all.items[i];
    }
    free(all.items);
    free(earlier.items);
    return threads;
}

void rti_threads_place(struct rti_threads *threads, enum thread_place place) {
    const int cpu = sched_getcpu();
    if (cpu < 0 || (place == threads->place && cpu == threads->cpu))
        return;
    threads->place = place;
    threads->cpu = cpu;
    cpu_set_t cpus = threads->allowed;
    if (place == THREADS_HERE) {
        CPU_ZERO(&cpus);
        CPU_SET((size_t)cpu, &cpus);
    } else if (place == THREADS_ELSEWHERE && CPU_COUNT(&cpus) > 1) {
        CPU_CLR((size_t)cpu, &cpus);
    }
    /* The id of a thread that has ended may by now be another process's. */
    for (size_t i = 0; i < threads->ids.count; i++)
        if (tgkill(getpid(), threads->ids.items[i], 0) == 0)
            (void)sched_setaffinity(threads->ids.items[i], sizeof cpus, &cpus);
}

void rti_threads_free(struct rti_threads *threads) {
    free(threads->ids.items);
}
