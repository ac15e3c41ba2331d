/* MPI waits by spinning, so a rank that is not needed looks for its call between naps.
 *
 * In each sleep, the first rank sends every sleeper one call, and gets one answer from each. A sleeper that wants
 * something sends its answer early. */
#include "base/clock.h"
#include "transport/communicator.h"

#include <sched.h>

/* A host program may advance the run by microseconds at a time, so a nap is only a share of the sleep so far. One that
 * would be shorter than the system can time is left out. */
static const double NAP_SHARE = 1.0 / 32, SHORTEST_NAP = 50e-6, LONGEST_NAP = 500e-6;

static bool has_come(const struct world *world, int from, enum tag tag) {
    int found = 0;
    MPI_Iprobe(from, (int)tag, world->communicator->all, &found, MPI_STATUS_IGNORE);
    return found;
}

static void nap(double slept) {
    const double seconds = MIN(NAP_SHARE * slept, LONGEST_NAP);
    const struct timespec span = {0, (long)(1e9 * seconds)};
    if (seconds < SHORTEST_NAP)
        sched_yield();
    else
        (void)nanosleep(&span, NULL);
}

void world_sleep(const struct world *world, struct sleeper sleeper) {
    MPI_Comm all = world->communicator->all;
    MPI_Request answer = MPI_REQUEST_NULL;
    bool has_answered = false;
    for (double start = clock_seconds(); !has_come(world, 0, CALL_TAG);) {
        if (sleeper.do_chore && sleeper.do_chore(sleeper.argument))
            start = clock_seconds();
        else
            nap(clock_seconds() - start);
        if (!has_answered && sleeper.is_restless && sleeper.is_restless(sleeper.argument)) {
            MPI_Isend(NULL, 0, MPI_BYTE, 0, ANSWER_TAG, all, &answer);
            has_answered = true;
        }
    }
    MPI_Recv(NULL, 0, MPI_BYTE, 0, CALL_TAG, all, MPI_STATUS_IGNORE);
    if (!has_answered)
        MPI_Isend(NULL, 0, MPI_BYTE, 0, ANSWER_TAG, all, &answer);
    MPI_Wait(&answer, MPI_STATUS_IGNORE);
}

bool world_has_restless_sleeper(const struct world *world) {
    return has_come(world, MPI_ANY_SOURCE, ANSWER_TAG);
}

void world_wake(const struct world *world, uint32_t first_sleeper) {
    VECTOR(MPI_Request) requests = {0};
    for (uint32_t rank = first_sleeper; rank < world->ranks; rank++) {
        MPI_Isend(NULL, 0, MPI_BYTE, (int)rank, CALL_TAG, world->communicator->all, &VECTOR_PUSH(requests));
        MPI_Irecv(NULL, 0, MPI_BYTE, (int)rank, ANSWER_TAG, world->communicator->all, &VECTOR_PUSH(requests));
    }
    for (size_t i = 0; i < requests.count; i++)
        MPI_Wait(&requests.items[i], MPI_STATUS_IGNORE);
    free(requests.items);
}
