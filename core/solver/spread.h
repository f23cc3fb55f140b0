/* The sources or the receivers of a batch of shots, placed on the solver's engine. */
#ifndef TTIW_SPREAD_H
#define TTIW_SPREAD_H

#include "backend/point_set.h"
#include "solver/solver.h"

typedef struct ttiw_spread {
    ttiw_point_set set;
    ttiw_box span; /* Of all their taps, in the window's nodes. */
} ttiw_spread;

/* Each set holds a chunk of rows. Destroy it even if this fails. */
ttiw_status ttiw_place_sources(const ttiw_solver *solver, const ttiw_batch *batch, ttiw_spread *spread);
ttiw_status ttiw_place_receivers(const ttiw_solver *solver, const ttiw_batch *batch, ttiw_spread *spread);

/* Gives the sources their samples for `rows` steps from `first` on. */
ttiw_status ttiw_feed_sources(const ttiw_solver *solver, const ttiw_batch *batch, const ttiw_spread *sources,
                              int64_t first, int64_t rows);

#endif
