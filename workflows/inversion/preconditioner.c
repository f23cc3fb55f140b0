/*
 * The operator is S M T G T M S, where S scales each unknown, M is the mask, T is a Gaussian, and G is a gain at each
 * node. G is one over the illumination, after that too has been masked and smoothed. So the update is a local mean of
 * the gradient over a local mean of the illumination. An edge node counts for the whole absorbing layer behind it in
 * both, and so leaves no stripe.
 *
 * A Born migration wants reflectors, and not the long wavelengths that fit the times of transmitted waves. So it takes
 * away a wider Gaussian after each T.
 */
#include "workflows/inversion/preconditioner.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"

/* Gaussians' deviations, in the shortest wavelength at the band's peak frequency: horizontal and vertical. */
static const double usual_smoothing[2][2] = {{0.1, 0.03}, {0.1, 0}}; /* For waveforms, and for Born. */
#define MIGRATED_LENGTH 0.4 /* Of the Gaussian that a Born migration takes away. */

#define DIMMEST 0.05 /* Of the mean illumination at a depth. The gain levels off below it. */
#define DARKEST 1e-3 /* The same, of that at the brightest depth. */

enum { DEVIATIONS = 3, ROWS_WORTH_A_THREAD = 2048 };

ttiw_status ttiw_preconditioner_create(const ttiw_unknowns *unknowns, ttiw_preconditioner *p)
{
    *p = (ttiw_preconditioner){unknowns, ttiw_allocate_large((size_t)unknowns->nodes, 3 * sizeof(float))};
    if (!p->gains)
        return ttiw_out_of_memory(unknowns->solver->ctx);
    p->scratch = p->gains + unknowns->nodes;
    return TTIW_OK;
}

void ttiw_preconditioner_release(ttiw_preconditioner *p)
{
    free(p->gains);
    p->gains = NULL;
}

/*
 * A filter along one axis. The volume is mirrored at its ends, which keeps the filter symmetric and a constant as it
 * is.
 */
typedef struct pass {
    const int64_t *shape;
    int axis;
    int64_t reach;
    const float *weights;   /* From -reach to reach. */
    const int64_t *indices; /* Of the nodes from -reach on. */
    const float *from;
    float *to;
} pass;

static void filter_row(void *argument, int worker, int64_t row)
{
    (void)worker;
    const pass *p = argument;
    const int64_t depths = p->shape[2], stride = p->axis == 0 ? p->shape[1] : 1,
                  along = row / stride % p->shape[p->axis];
    float *restrict to = memset(p->to + row * depths, 0, (size_t)depths * sizeof *to);
    for (int64_t k = 0; k <= 2 * p->reach; k++) {
        const float *restrict from =
            p->from + (p->axis == 2 ? row : row + (p->indices[along + k] - along) * stride) * depths;
        if (p->axis == 2)
            for (int64_t z = 0; z < depths; z++)
                to[z] += p->weights[k] * from[p->indices[z + k]];
        else
            for (int64_t z = 0; z < depths; z++)
                to[z] += p->weights[k] * from[z];
    }
}

static ttiw_status smooth_along(const ttiw_preconditioner *p, int axis, double metres, float *values)
{
    const ttiw_grid *grid = &p->unknowns->solver->setup.model.grid;
    const int64_t length = grid->shape[axis], rows = grid->shape[0] * grid->shape[1];
    const double cells = length > 1 ? metres / grid->spacing[axis] : 0;
    const int64_t reach = llround(fmin(DEVIATIONS * cells, (double)length));
    if (reach == 0)
        return TTIW_OK;
    TTIW_SCOPED float *weights = calloc((size_t)(2 * reach + 1), sizeof *weights);
    TTIW_SCOPED int64_t *indices = calloc((size_t)(length + 2 * reach), sizeof *indices);
    if (!weights || !indices)
        return ttiw_out_of_memory(p->unknowns->solver->ctx);
    double sum = 0;
    for (int64_t k = -reach; k <= reach; k++)
        sum += exp(-pow((double)k / cells, 2) / 2);
    for (int64_t k = -reach; k <= reach; k++)
        weights[k + reach] = (float)(exp(-pow((double)k / cells, 2) / 2) / sum);
    for (int64_t k = -reach; k < length + reach; k++)
        indices[k + reach] = k < 0 ? -1 - k : k >= length ? 2 * length - 1 - k : k;
    memcpy(p->scratch, values, (size_t)p->unknowns->nodes * sizeof *values);
    ttiw_parallel_for((int)TTIW_MIN(1 + rows / ROWS_WORTH_A_THREAD, ttiw_worker_count()), rows, filter_row,
                      &(pass){grid->shape, axis, reach, weights, indices, p->scratch, values});
    return TTIW_OK;
}

static double wavelength_of(const ttiw_preconditioner *p)
{
    const ttiw_setup *setup = &p->unknowns->solver->setup;
    return setup->scan.extremes.slowest / setup->frequency;
}

/* An update passes through this twice, and the user's length is of the two together. */
static ttiw_status smooth(const ttiw_preconditioner *p, float *values)
{
    const ttiw_inversion_settings *settings = &p->unknowns->solver->settings.inversion;
    const ttiw_numbers *given = &settings->smoothing;
    for (int a = 0; a < 3; a++)
        TTIW_TRY(smooth_along(p, a,
                              given->count > 0 ? given->values[a / 2 % given->count] / M_SQRT2
                                               : usual_smoothing[settings->born][a / 2] * wavelength_of(p),
                              values));
    return TTIW_OK;
}

static ttiw_status remove_long_waves(const ttiw_preconditioner *p, float *values)
{
    const int64_t nodes = p->unknowns->nodes;
    if (!p->unknowns->solver->settings.inversion.born)
        return TTIW_OK;
    float *long_waves = memcpy(p->scratch + nodes, values, (size_t)nodes * sizeof *values);
    for (int a = 0; a < 3; a++)
        TTIW_TRY(smooth_along(p, a, MIGRATED_LENGTH * wavelength_of(p), long_waves));
    for (int64_t k = 0; k < nodes; k++)
        values[k] -= long_waves[k];
    return TTIW_OK;
}

/* A relative change in vp scatters in proportion to the wave's energy over vp^4. */
ttiw_status ttiw_invert_illumination(const ttiw_preconditioner *p)
{
    const ttiw_unknowns *u = p->unknowns;
    const int64_t depths = u->solver->setup.model.grid.shape[2];
    TTIW_SCOPED double *means = calloc(2 * (size_t)depths, sizeof *means);
    if (!means)
        return ttiw_out_of_memory(u->solver->ctx);
    double *weights = means + depths, brightest = 0, largest = 0;
    for (int64_t k = 0; k < u->nodes; k++)
        largest = TTIW_MAX(largest, p->gains[k]);
    for (int64_t k = 0; k < u->nodes && largest > 0; k++) {
        p->gains[k] = (float)(u->mask[k] * u->mask[k] * p->gains[k] / largest * pow(u->vp[0] / u->vp[k], 4));
        means[k % depths] += p->gains[k];
        weights[k % depths] += u->mask[k] * u->mask[k];
    }
    for (int64_t z = 0; z < depths; z++)
        brightest = fmax(brightest, means[z] = weights[z] > 0 ? means[z] / weights[z] : 0);
    for (int64_t z = 0; z < depths; z++)
        means[z] = (weights[z] > 0 ? means[z] : brightest) + DARKEST * brightest;
    TTIW_TRY(smooth(p, p->gains));
    for (int64_t k = 0; k < u->nodes; k++)
        p->gains[k] = brightest > 0 ? (float)(brightest / (p->gains[k] + DIMMEST * means[k % depths])) : 1;
    return TTIW_OK;
}

static void scale(const ttiw_unknowns *u, int volume, float *values)
{
    for (int64_t k = 0; k < u->nodes; k++)
        values[k] *= (float)(u->mask[k] * ttiw_scale_of_unknown(u, volume, k));
}

ttiw_status ttiw_precondition(const ttiw_preconditioner *p, float *vector)
{
    const ttiw_unknowns *u = p->unknowns;
    for (int volume = 0; volume < u->count; volume++, vector += u->nodes) {
        scale(u, volume, vector);
        TTIW_TRY(smooth(p, vector));
        TTIW_TRY(remove_long_waves(p, vector));
        for (int64_t k = 0; k < u->nodes; k++)
            vector[k] *= p->gains[k];
        TTIW_TRY(remove_long_waves(p, vector));
        TTIW_TRY(smooth(p, vector));
        scale(u, volume, vector);
    }
    return TTIW_OK;
}
