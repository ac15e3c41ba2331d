/* Models whose best partitions are known. Tokens wander between cells, so each cell is about as busy as any other. */
#pragma once

#include <warpdevs.h>

/* A square torus, with its cells in shuffled order. Some can be made to do most of the work. */
extern const wd_model torus_model;
/* A ring of coupled models, each a row of cells, with chosen delays and hints inside and between them. */
extern const wd_model ring_model;
/* Reports the CPUs that its atomics run on. */
extern const wd_model affinity_model;
