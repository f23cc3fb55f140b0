#include "setup/candidates.h"

#include <math.h>

#include "setup/trial.h"

/* A smooth marine shot of this many periods is right to this accuracy with these cells in its shortest wavelength. */
#define USUAL_PERIODS 40.0
#define USUAL_ACCURACY 0.02
static const double usual_cells[2] = {2.8, 3.25};
#define TAYLORS_CELLS 1.3 /* Taylor's weights need this many times the cells. */
#define FEWEST_CELLS 1.8
#define CELLS_FOR_IMAGES 4.0
#define FEWEST_NODES 16.0
#define MOST_PERIODS 500.0 /* Of a record, that the pilot runs take. */

/* The error that each fit's ripple in speed adds to such a shot. */
static const double ripples[TTIW_WEIGHT_SETS] = {[TTIW_FIT_3_5] = 0.0017, [TTIW_FIT_3_2] = 0.005};
#define RIPPLES_SHARE 0.3 /* Of the accuracy. */

#define SPACINGS_PER_OCTAVE 24
#define MEMORY_SHARE 0.9
#define LIMITS_SHARE 0.95 /* Of a section's stable limit, since the whole model's may be less. */

enum { MIGRATION_STATES = 8 };

double ttiw_spacing_of_index(int index)
{
    const double exact = exp2((double)index / SPACINGS_PER_OCTAVE), scale = pow(10, 2 - floor(log10(exact)));
    return round(exact * scale) / scale;
}

int ttiw_index_of_spacing(double spacing)
{
    return (int)lround(log2(spacing) * SPACINGS_PER_OCTAVE);
}

static ttiw_status bound_spacings(ttiw_candidates *c)
{
    const ttiw_model *model = &c->setup->model;
    const ttiw_solver_settings *solver = &c->setup->settings->solver;
    const double *fixed = c->numerics.spacing;
    double finest[3] = {model->stored.spacing[0] / 2, model->stored.spacing[1] / 2, model->stored.spacing[2] / 2};
    if (solver->finest_spacing.count > 0)
        TTIW_TRY(ttiw_read_triple(model, &solver->finest_spacing, solver->finest_spacing.values[0], finest));
    c->finest[0] = c->finest[1] = INFINITY;
    for (int a = 0; a < 3; a++) {
        const int k = a / 2;
        const double cells = (double)(model->grid.shape[a] - 1), spacing = model->grid.spacing[a];
        if (cells == 0)
            continue;
        c->axes[k]++;
        c->coarsest[k] =
            fmax(c->coarsest[k],
                 fixed[a] > 0 ? fixed[a]
                              : fmax(spacing, fmin(spacing * cells / FEWEST_NODES, c->wavelength / FEWEST_CELLS)));
        c->finest[k] = fixed[a] > 0 ? c->coarsest[k] : fmin(c->finest[k], finest[a]);
    }
    if (solver->makes_images && fixed[2] == 0)
        c->coarsest[1] = fmin(c->coarsest[1], fmax(c->wavelength / CELLS_FOR_IMAGES, model->grid.spacing[2]));
    for (int k = 0; k < 2; k++) {
        c->finest[k] = c->axes[k] > 0 ? c->finest[k] : model->grid.spacing[2 * k];
        c->coarsest[k] = fmax(c->coarsest[k], c->finest[k]);
    }
    return TTIW_OK;
}

static bool chooses_weights(const ttiw_candidates *c)
{
    return !ttiw_is_given(c->setup->settings->solver.weights_from);
}

ttiw_numerics ttiw_numerics_at(const ttiw_candidates *c, const double spacing[2])
{
    ttiw_numerics numerics = c->numerics;
    for (int a = 0; a < 3; a++)
        numerics.spacing[a] = numerics.spacing[a] > 0 ? numerics.spacing[a] : spacing[a / 2];
    if (chooses_weights(c))
        numerics.scheme.weights = ttiw_weights_for(c->axes, c->wavelength, spacing, numerics.scheme.weights);
    return numerics;
}

static double duration_of(const ttiw_candidates *c)
{
    const ttiw_setup *setup = c->setup;
    const ttiw_time_settings *time = &setup->settings->time;
    const double likely_step = 0.5 * c->wavelength / usual_cells[0] / setup->scan.greatest[TTIW_VP];
    return ttiw_number_or(time->duration, time->steps.value * ttiw_number_or(time->dt, likely_step));
}

static double nodes_for(const ttiw_candidates *c, const double spacing[2])
{
    return pow(spacing[0], -c->axes[0]) * pow(spacing[1], -c->axes[1]);
}

/* In proportion to the steps in a second. The fastest rock is usually deep, where the cells are long. */
static double rate_for(const ttiw_candidates *c, const double spacing[2], int horizontal_axes)
{
    return sqrt(horizontal_axes / pow(spacing[0], 2) + c->axes[1] / pow(c->pilot->growth * spacing[1], 2));
}

bool ttiw_may_fit(const ttiw_candidates *c, const double spacing[2])
{
    return nodes_for(c, spacing) <= c->most_nodes && rate_for(c, spacing, c->axes[0]) <= c->greatest_rate;
}

/* The error grows with the periods in the record. It falls steeply with the spacing at first, and then less so. */
void ttiw_guess_spacing(ttiw_candidates *c, double spacing[2])
{
    ttiw_weights *weights = &c->numerics.scheme.weights;
    const double length = fmax(c->duration * c->setup->frequency / USUAL_PERIODS, 0.1),
                 demand = length * USUAL_ACCURACY / c->setup->settings->solver.accuracy.value;
    while (chooses_weights(c) && ripples[*weights] * length > RIPPLES_SHARE * c->setup->settings->solver.accuracy.value)
        --*weights;
    const double factor = pow(demand, demand > 1 ? 0.2 : 0.12) * (*weights == TTIW_TAYLOR_WEIGHTS ? TAYLORS_CELLS : 1);
    for (int k = 0; k < 2; k++) {
        spacing[k] =
            ttiw_spacing_of_index(ttiw_index_of_spacing(c->wavelength / fmax(factor * usual_cells[k], FEWEST_CELLS)));
        spacing[k] = fmin(fmax(spacing[k], c->finest[k]), c->coarsest[k]);
    }
}

/* Lowers most_nodes if the mesh is too large for the device. */
static ttiw_status check_memory(ttiw_candidates *c, const double spacing[2], bool *fits_device)
{
    const ttiw_numerics numerics = ttiw_numerics_at(c, spacing);
    TTIW_TRY(ttiw_lay_out_mesh(c->setup, &numerics));
    const ttiw_problem problem =
        ttiw_largest_problem(c->setup, c->setup->settings->solver.makes_images ? MIGRATION_STATES : 1);
    const double room = MEMORY_SHARE * (double)c->backend->device.free_bytes / TTIW_MAX(c->backend->sharers, 1);
    int64_t bytes = 0;
    /* A backend that declines will say why when the job itself is given to it. */
    *fits_device = room == 0 || ttiw_estimate_bytes(c->backend, &problem, &bytes) != TTIW_OK || (double)bytes <= room;
    if (!*fits_device)
        c->most_nodes = nodes_for(c, spacing) * fmin(room / (double)bytes, 0.97);
    int32_t states = 0;
    if (*fits_device && ttiw_most_states(c->backend, &problem, &states) == TTIW_OK && states < problem.states) {
        *fits_device = false;
        c->most_nodes = nodes_for(c, spacing) * fmax(states, 0.8) / problem.states;
    }
    return TTIW_OK;
}

/* Lowers greatest_rate if the mesh is too fine for a time step that the job sets. */
static ttiw_status check_time_step(ttiw_candidates *c, const double spacing[2], bool *stable)
{
    const ttiw_time_settings *time = &c->setup->settings->time;
    if (!time->dt.stated || time->allow_unstable)
        return TTIW_OK;
    ttiw_numerics numerics = ttiw_numerics_at(c, spacing);
    numerics.spacing[0] = spacing[0];
    const double rate = rate_for(c, spacing, c->axes[0]);
    double limit = 0;
    TTIW_TRY(ttiw_pilot_limit(c->pilot, &numerics, &limit));
    limit *= LIMITS_SHARE * rate_for(c, spacing, c->axes[0] > 0) / rate;
    *stable = time->dt.value <= limit;
    if (!*stable)
        c->greatest_rate = rate * fmin(limit / time->dt.value, 0.99);
    return TTIW_OK;
}

ttiw_status ttiw_check_fit(ttiw_candidates *c, const double spacing[2], bool *within)
{
    TTIW_TRY(check_memory(c, spacing, within));
    return *within ? check_time_step(c, spacing, within) : TTIW_OK;
}

double ttiw_cost_of(const ttiw_candidates *c, const double spacing[2])
{
    return c->axes[0] + c->axes[1] > 0 ? nodes_for(c, spacing) * rate_for(c, spacing, c->axes[0]) : 1;
}

ttiw_status ttiw_candidates_open(ttiw_setup *setup, ttiw_binding *backend, const ttiw_numerics *numerics,
                                 ttiw_pilot *pilot, ttiw_candidates *c)
{
    *c = (ttiw_candidates){setup,
                           backend,
                           pilot,
                           *numerics,
                           setup->extremes.slowest / setup->wavelet.highest,
                           .most_nodes = INFINITY,
                           .greatest_rate = INFINITY};
    c->duration = fmin(fmax(duration_of(c), 1 / setup->frequency), MOST_PERIODS / setup->frequency);
    return bound_spacings(c);
}
