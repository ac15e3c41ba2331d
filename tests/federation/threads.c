#include "federation/rti_threads.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <unistd.h>

static void *idle(void *argument) {
    for (;;)
        pause();
    return NULL;
}

static pthread_t start_thread(void) {
    pthread_t thread = 0;
    cr_assert_eq(pthread_create(&thread, NULL, idle, NULL), 0);
    return thread;
}

static cpu_set_t cpus_of(pthread_t thread) {
    cpu_set_t cpus;
    cr_assert_eq(pthread_getaffinity_np(thread, sizeof cpus, &cpus), 0);
    return cpus;
}

static void assert_cpus(pthread_t thread, cpu_set_t expected) {
    const cpu_set_t cpus = cpus_of(thread);
    cr_assert(CPU_EQUAL(&cpus, &expected));
}

/* This thread binds itself to one CPU, as mpirun does with a rank. The tests' runner stands for mpirun. */
Test(federation_threads, only_the_rtis_move_and_only_within_the_launchers_cpus) {
    cpu_set_t all;
    cpu_set_t own;
    cpu_set_t others;
    cr_assert_eq(sched_getaffinity(getppid(), sizeof all, &all), 0);
    CPU_ZERO(&own);
    CPU_SET((size_t)sched_getcpu(), &own);
    CPU_XOR(&others, &all, &own);
    cr_assert_eq(sched_setaffinity(0, sizeof own, &own), 0);
    const pthread_t earlier = start_thread();
    const thread_list lists[] = {threads_list(), threads_list()};
    const pthread_t of_rti = start_thread();
    struct rti_threads launched = rti_threads_since(lists[0], getppid());
    struct rti_threads bound_by_user = rti_threads_since(lists[1], 0);
    const pthread_t later = start_thread();

    rti_threads_place(&launched, THREADS_ELSEWHERE);
    assert_cpus(of_rti, CPU_COUNT(&all) > 1 ? others : own);
    assert_cpus(earlier, own);
    assert_cpus(later, own);
    rti_threads_place(&launched, THREADS_HERE);
    assert_cpus(of_rti, own);
    rti_threads_place(&launched, THREADS_ANYWHERE);
    assert_cpus(of_rti, all);
    rti_threads_place(&bound_by_user, THREADS_ELSEWHERE);
    assert_cpus(of_rti, own);
    rti_threads_free(&launched);
    rti_threads_free(&bound_by_user);
}
