/* Chooses the CPUs for the threads of an RTI's library.
 *
 * Every request and message wakes such a thread. Linux likes to run it on the waker's core, and under mpirun it
 * inherits a binding to just that core. It then takes tens of microseconds from the model in each window, while other
 * cores idle. All of this only concerns speed, so a call that the system refuses is passed over. */
#pragma once

#include "base/memory.h"

#include <sched.h>

typedef VECTOR(pid_t) thread_list;

/* As seen from the CPU of the thread that simulates. */
enum thread_place { THREADS_ANYWHERE, THREADS_ELSEWHERE, THREADS_HERE };

struct rti_threads {
    thread_list ids;
    cpu_set_t allowed; /* for them */
    enum thread_place place;
    int cpu; /* that the place was seen from */
};

/* This process's threads. */
thread_list threads_list(void);
/* Those that have started since the list was made, which this frees. They may use this thread's CPUs, and those of the
 * process `launcher` unless that is 0. */
struct rti_threads rti_threads_since(thread_list earlier, pid_t launcher);
/* Call it often: the calling thread may move. */
void rti_threads_place(struct rti_threads *threads, enum thread_place place);
void rti_threads_free(struct rti_threads *threads);
