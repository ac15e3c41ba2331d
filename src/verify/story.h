/* Tells a walk through the graph as the rows of a trace. */
#pragma once

#include "verify/walk.h"

#include <stdio.h>

#define TRACE_HEADER "time,model,kind,port,detail\n"

/* Zero is empty. */
struct story {
    bytes lead, loop; /* rows: up to the walk's loop, and once round it */
    wd_time arrival;  /* the tick at which the loop, or else the last state, is reached */
    bytes failure;    /* the error, if it ends in one */
};

/* The story leaves out the middle of a long walk. `whole`, unless it is NULL, gets every row. */
void story_tell(struct story *story, struct stepper *stepper, const struct graph *graph, const struct walk *walk,
                FILE *whole);
void story_free(struct story *story);
