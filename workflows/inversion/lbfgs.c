/*
 * The direction comes from the two-loop recursion (Nocedal, 1980), for the unknowns that no bound holds back. The
 * search follows it, bent at the bounds, to a point that meets Wolfe's weak conditions. Each trial costs a pass through
 * the survey, so the conditions are lax, and the first trial usually meets them.
 */
#include "workflows/inversion/lbfgs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

#define ENOUGH_FALL 1e-4 /* Of what the slope promises. */
#define STILL_STEEP 0.9  /* Of the slope at the start. */
#define FIRST_SIZE 0.25  /* Of the greatest change, for a step that has no earlier one to go by. */

/*
 * The textbook scale for the preconditioner suits the directions of greatest curvature that the latest step met. The
 * stored pairs already deal with those, so that scale makes the step too short in the others. It is multiplied by this.
 */
#define SCALE_FACTOR 2

enum { VECTORS = 7 + 2 * TTIW_LBFGS_PAIRS, MOST_TRIALS = 6 };

double ttiw_lbfgs_bytes(int64_t count)
{
    return (double)count * VECTORS * sizeof(float);
}

ttiw_status ttiw_lbfgs_create(ttiw_context *ctx, int64_t count, ttiw_lbfgs *l)
{
    *l = (ttiw_lbfgs){ctx, count, .memory = ttiw_allocate_large((size_t)count, VECTORS * sizeof(float))};
    if (!l->memory)
        return ttiw_out_of_memory(ctx);
    float **vectors[] = {&l->point, &l->gradient, &l->lower, &l->upper, &l->direction, &l->trial, &l->trial_gradient},
          *next = l->memory;
    for (size_t k = 0; k < TTIW_LENGTH(vectors); k++, next += count)
        *vectors[k] = next;
    for (int k = 0; k < TTIW_LBFGS_PAIRS; k++, next += 2 * count) {
        l->steps[k] = next;
        l->changes[k] = next + count;
    }
    return TTIW_OK;
}

void ttiw_lbfgs_release(ttiw_lbfgs *l)
{
    free(l->memory);
    l->memory = NULL;
}

static double dot(const ttiw_lbfgs *l, const float *a, const float *b)
{
    double sum = 0;
    for (int64_t k = 0; k < l->count; k++)
        sum += (double)a[k] * b[k];
    return sum;
}

static void add(const ttiw_lbfgs *l, float *to, double factor, const float *from)
{
    for (int64_t k = 0; k < l->count; k++)
        to[k] = (float)(to[k] + factor * from[k]);
}

/* Zeroes the values of the unknowns that the gradient presses against a bound. */
static void leave_out_held(const ttiw_lbfgs *l, float *values)
{
    for (int64_t k = 0; k < l->count; k++)
        if (l->gradient[k] > 0 ? l->point[k] <= l->lower[k] : l->point[k] >= l->upper[k])
            values[k] = 0;
}

static ttiw_status precondition(const ttiw_lbfgs *l, const ttiw_lbfgs_problem *problem, float *values)
{
    leave_out_held(l, values);
    TTIW_TRY(problem->precondition(problem->argument, values));
    leave_out_held(l, values);
    return TTIW_OK;
}

/* The latest pair gives the preconditioner its scale. */
static ttiw_status find_scale(const ttiw_lbfgs *l, const ttiw_lbfgs_problem *problem, double *scale)
{
    const float *step = l->steps[l->pairs - 1], *change = l->changes[l->pairs - 1];
    memcpy(l->trial, change, (size_t)l->count * sizeof *change);
    TTIW_TRY(precondition(l, problem, l->trial));
    const double curvature = dot(l, change, l->trial);
    *scale = curvature > 0 ? SCALE_FACTOR * dot(l, step, change) / curvature : 0;
    return TTIW_OK;
}

static ttiw_status find_direction(ttiw_lbfgs *l, const ttiw_lbfgs_problem *problem)
{
    float *d = l->direction;
    double weights[TTIW_LBFGS_PAIRS], curvatures[TTIW_LBFGS_PAIRS], scale = 0;
    for (int64_t k = 0; k < l->count; k++)
        d[k] = -l->gradient[k];
    leave_out_held(l, d);
    for (int k = l->pairs - 1; k >= 0; k--) {
        curvatures[k] = dot(l, l->steps[k], l->changes[k]);
        weights[k] = dot(l, l->steps[k], d) / curvatures[k];
        add(l, d, -weights[k], l->changes[k]);
    }
    TTIW_TRY(precondition(l, problem, d));
    if (l->pairs > 0)
        TTIW_TRY(find_scale(l, problem, &scale));
    else
        scale = FIRST_SIZE / problem->size_of(problem->argument, d);
    for (int64_t k = 0; k < l->count; k++)
        d[k] = isfinite(scale) ? (float)(scale * d[k]) : 0;
    for (int k = 0; k < l->pairs; k++)
        add(l, d, weights[k] - dot(l, l->changes[k], d) / curvatures[k], l->steps[k]);
    leave_out_held(l, d);
    return TTIW_OK;
}

/* The value at a trial point, and the gradients at the start and there, each dotted with the step between them. */
typedef struct trial {
    double value, first_slope, last_slope;
} trial;

static ttiw_status try_length(ttiw_lbfgs *l, const ttiw_lbfgs_problem *problem, double length, trial *t)
{
    for (int64_t k = 0; k < l->count; k++)
        l->trial[k] = TTIW_MIN(TTIW_MAX((float)(l->point[k] + length * l->direction[k]), l->lower[k]), l->upper[k]);
    *t = (trial){0};
    TTIW_TRY(problem->evaluate(problem->argument, l->trial, &t->value, l->trial_gradient));
    for (int64_t k = 0; k < l->count; k++) {
        t->first_slope += ((double)l->trial[k] - l->point[k]) * l->gradient[k];
        t->last_slope += ((double)l->trial[k] - l->point[k]) * l->trial_gradient[k];
    }
    return TTIW_OK;
}

/* A quadratic's gradient is linear, so one trial gives the least value along the line, and the gradient there. */
static bool go_to_minimum(ttiw_lbfgs *l, trial *t)
{
    const double share = t->first_slope / (t->first_slope - t->last_slope);
    if (!(share > 0 && isfinite(share)))
        return false;
    for (int64_t k = 0; k < l->count; k++) {
        l->trial[k] = (float)(l->point[k] + share * ((double)l->trial[k] - l->point[k]));
        l->trial_gradient[k] = (float)(l->gradient[k] + share * ((double)l->trial_gradient[k] - l->gradient[k]));
    }
    t->value = l->value + share * t->first_slope / 2;
    return true;
}

static ttiw_status search(ttiw_lbfgs *l, const ttiw_lbfgs_problem *problem, trial *t, bool *found)
{
    double longest = problem->quadratic ? INFINITY : 1 / problem->size_of(problem->argument, l->direction),
           length = fmin(1, longest);
    for (int trials = 1; trials <= MOST_TRIALS; trials++) {
        TTIW_TRY(try_length(l, problem, length, t));
        if (problem->quadratic) {
            *found = go_to_minimum(l, t);
            return TTIW_OK;
        }
        *found = t->value < l->value + ENOUGH_FALL * fmin(t->first_slope, 0);
        if (*found && (t->last_slope > STILL_STEEP * t->first_slope || length > longest / 2))
            return TTIW_OK;
        if (*found) {
            length = fmin(4 * length, longest);
        } else { /* To the bottom of a parabola, within reason. */
            const double share = -t->first_slope / (2 * (t->value - l->value - t->first_slope));
            longest = length *= isfinite(t->value) ? fmin(fmax(share, 0.1), 0.5) : 0.5;
        }
    }
    return TTIW_OK;
}

static void accept(ttiw_lbfgs *l, const trial *t)
{
    if (t->last_slope > t->first_slope) { /* Otherwise the pair would make the next direction go uphill. */
        if (l->pairs == TTIW_LBFGS_PAIRS) {
            float *oldest[2] = {l->steps[0], l->changes[0]};
            l->pairs--;
            memmove(l->steps, l->steps + 1, (size_t)l->pairs * sizeof(float *));
            memmove(l->changes, l->changes + 1, (size_t)l->pairs * sizeof(float *));
            l->steps[l->pairs] = oldest[0];
            l->changes[l->pairs] = oldest[1];
        }
        for (int64_t k = 0; k < l->count; k++) {
            l->steps[l->pairs][k] = l->trial[k] - l->point[k];
            l->changes[l->pairs][k] = l->trial_gradient[k] - l->gradient[k];
        }
        l->pairs++;
    }
    memcpy(l->point, l->trial, (size_t)l->count * sizeof(float));
    memcpy(l->gradient, l->trial_gradient, (size_t)l->count * sizeof(float));
    l->value = t->value;
}

ttiw_status ttiw_lbfgs_iterate(ttiw_lbfgs *l, const ttiw_lbfgs_problem *problem, bool *moved)
{
    trial t = {0};
    *moved = false;
    for (;; l->pairs = 0) { /* If the pairs mislead, the gradient alone may not. */
        TTIW_TRY(find_direction(l, problem));
        if (dot(l, l->gradient, l->direction) < 0)
            TTIW_TRY(search(l, problem, &t, moved));
        if (*moved)
            accept(l, &t);
        if (*moved || l->pairs == 0)
            return TTIW_OK;
    }
}
