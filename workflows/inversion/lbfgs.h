/* Limited-memory BFGS within bounds, with a preconditioner. It knows nothing of waves. */
#ifndef TTIW_LBFGS_H
#define TTIW_LBFGS_H

#include "base/context.h"

#define TTIW_LBFGS_PAIRS 10

typedef struct ttiw_lbfgs_problem {
    void *argument;
    /* The value is infinite at a point that cannot be evaluated. */
    ttiw_status (*evaluate)(void *argument, const float *point, double *value, float *gradient);
    /* In place, by a symmetric operator that is nowhere negative. Its scale does not matter. */
    ttiw_status (*precondition)(void *argument, float *values);
    /* The size of a change, over the greatest that one iteration should make. */
    double (*size_of)(void *argument, const float *change);
    bool quadratic; /* Then it has no bounds but fixed values, and an iteration takes one evaluation. */
} ttiw_lbfgs_problem;

typedef struct ttiw_lbfgs {
    ttiw_context *ctx;
    int64_t count;
    float *point, *gradient, *lower, *upper;
    double value;

    /* The latest steps and the changes in the gradient over them, oldest first. */
    int pairs;
    float *steps[TTIW_LBFGS_PAIRS], *changes[TTIW_LBFGS_PAIRS];

    float *direction, *trial, *trial_gradient;
    float *memory;
} ttiw_lbfgs;

/* The caller then fills in the point, its bounds, its value and its gradient. Release it even if this fails. */
ttiw_status ttiw_lbfgs_create(ttiw_context *ctx, int64_t count, ttiw_lbfgs *lbfgs);
void ttiw_lbfgs_release(ttiw_lbfgs *lbfgs);
double ttiw_lbfgs_bytes(int64_t count);

/* Moves to a point with a lower value, if it finds one. */
ttiw_status ttiw_lbfgs_iterate(ttiw_lbfgs *lbfgs, const ttiw_lbfgs_problem *problem, bool *moved);

#endif
