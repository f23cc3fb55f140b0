/* The misfit of some shots, and its gradient. Every process calls these together, and gets the same bits. */
#ifndef TTIW_OBJECTIVE_H
#define TTIW_OBJECTIVE_H

#include "workflows/inversion/comparison.h"
#include "workflows/inversion/unknowns.h"

typedef struct ttiw_objective {
    const ttiw_unknowns *unknowns;
    ttiw_comparison comparison;
    int64_t *shots, shot_count; /* Those that take part, by their indices. */
} ttiw_objective;

/* It starts with every shot. Release it even if this fails. */
ttiw_status ttiw_objective_create(const ttiw_unknowns *unknowns, ttiw_objective *objective);
void ttiw_objective_release(ttiw_objective *objective);

/* Takes this many shots, by a draw that depends on nothing but the seed. */
void ttiw_draw_shots(ttiw_objective *objective, int64_t count, uint64_t seed);

/*
 * The solver must have been given the point. The misfit is over its scale, so least squares gives 1 for silence. It
 * is NaN if these shots have nothing to fit. The illumination is a volume, and may be NULL.
 */
ttiw_status ttiw_evaluate(ttiw_objective *objective, const float *point, double *value, float *gradient,
                          float *illumination);

#endif
