/* The adaptive box: the nodes that waves can have reached, and from which they can still reach a receiver in time. */
#ifndef TTIW_REACH_H
#define TTIW_REACH_H

#include "solver/solver.h"

typedef struct ttiw_reach {
    ttiw_box *boxes; /* One for each stage of steps. */
    int64_t stage_steps;
} ttiw_reach;

/* In the nodes of the solver's whole window. Free reach->boxes even if this fails. */
ttiw_status ttiw_plan_reach(const ttiw_solver *solver, ttiw_coverage coverage, const ttiw_box *sources,
                            const ttiw_box *receivers, ttiw_reach *reach);

/* NULL if the step has nothing to do. */
const ttiw_box *ttiw_reach_at(const ttiw_reach *reach, int64_t step);

#endif
