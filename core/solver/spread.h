/* The sources or the receivers of a batch of shots, placed on the solver's engine. */
#ifndef TTIW_SPREAD_H
#define TTIW_SPREAD_H

#include "backend/point_set.h"
#include "solver/solver.h"

typedef struct ttiw_spread {
    bool sources;  /* Or else the receivers. */
    bool adjoint;  /* Then the receivers inject, and the sources record. */
    int32_t state; /* Of the batch's first shot. */
    int64_t rows;

    ttiw_point_set set;
    ttiw_box span; /* Of all their taps, in the whole window's nodes. */
} ttiw_spread;

/* Set the first four members. Release the spread even if this fails. */
ttiw_status ttiw_place_spread(const ttiw_solver *solver, const ttiw_batch *batch, ttiw_spread *spread);
void ttiw_spread_release(ttiw_spread *spread);
#define TTIW_SCOPED_SPREAD __attribute__((cleanup(ttiw_spread_release)))

/* Gives the sources their samples for `rows` steps from `first` on. */
ttiw_status ttiw_feed_sources(const ttiw_solver *solver, const ttiw_batch *batch, const ttiw_spread *sources,
                              const ttiw_wavelet *wavelet, int64_t first, int64_t rows);

/* The transpose, for one shot: adds to the wavelet what its sources have recorded at every step, times a factor. */
ttiw_status ttiw_hear_sources(const ttiw_solver *solver, const ttiw_shot *shot, const ttiw_spread *sources,
                              double factor, ttiw_wavelet *wavelet);

#endif
