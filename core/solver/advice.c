/* Estimates the errors that a job's choices bring, and says which keys would lessen those that matter. */
#include <math.h>
#include <stdio.h>

#include "acquisition/interpolation.h"
#include "solver/dispersion.h"
#include "solver/solver.h"

/* An error in speed matters if it is this large, or if it shifts the end of the record by this many periods. */
#define TOLERABLE_SPEED_ERROR 0.005
#define TOLERABLE_PERIODS 0.25

#define TOLERABLE_ETA 0.1
#define TOLERABLE_REFLECTION 0.02
#define NO_TIME_STEP 1e-6 /* Periods. */

enum { SAMPLED_SOURCES = 256 };

TTIW_PRINTF(2) static void advise(ttiw_solver *solver, const char *format, ...)
{
    char line[TTIW_MESSAGE_BYTES / 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t used = strlen(solver->advice);
    snprintf(solver->advice + used, sizeof solver->advice - used, "%s\n", line);
}

static double coarsest_spacing(const ttiw_grid *grid)
{
    double coarsest = 0;
    for (int a = 0; a < 3; a++)
        if (grid->shape[a] > 1)
            coarsest = fmax(coarsest, grid->spacing[a]);
    return coarsest;
}

static void judge_sampling(ttiw_solver *solver)
{
    const ttiw_scheme scheme = ttiw_solver_scheme(solver);
    double coarsest = coarsest_spacing(&solver->model.grid), needed = ttiw_cells_needed(scheme),
           highest = solver->wavelet.highest;
    solver->safe_frequency = coarsest > 0 ? solver->scan.slowest / (needed * coarsest) : INFINITY;
    solver->cells_per_wavelength = highest > 0 ? needed * solver->safe_frequency / highest : INFINITY;
    if (solver->cells_per_wavelength < needed)
        ttiw_log(
            solver->ctx, TTIW_LOG_WARNING,
            "there are only %.2g cells in the shortest wavelength, and order %d needs %.2g, so the traces will ring. "
            "The highest safe frequency is %.3g Hz (a peak of %.3g Hz) and the wavelet reaches %.3g Hz; lower "
            "source.frequency, or refine the grid with grid.resample",
            solver->cells_per_wavelength, scheme.order, needed, solver->safe_frequency,
            solver->safe_frequency * solver->wavelet.frequency / highest, highest);
}

/* At the peak frequency, in the worst of the model's suspects, with no cell longer than `spacing`. */
static double speed_error(const ttiw_solver *solver, ttiw_scheme scheme, double spacing, double dt)
{
    ttiw_grid grid = solver->model.grid;
    for (int a = 0; a < 3; a++)
        grid.spacing[a] = fmin(grid.spacing[a], spacing);
    double worst = 0;
    for (int k = 0; k < 2; k++) {
        ttiw_suspect suspect = solver->scan.suspects[k];
        ttiw_properties medium;
        for (int property = 0; property < TTIW_PROPERTY_COUNT; property++)
            medium.of[property] = &suspect.values[property];
        if (suspect.score == 0)
            continue;
        ttiw_model_convert(&solver->model, 1, &medium);
        worst = fmax(worst, ttiw_speed_error(&grid, scheme, dt, suspect.values, solver->wavelet.frequency));
    }
    return worst;
}

static double two_digits_down(double value)
{
    double unit = pow(10, floor(log10(value)) - 1);
    return floor(value / unit) * unit;
}

static void advise_on_space(ttiw_solver *solver, double allowed)
{
    const ttiw_scheme scheme = ttiw_solver_scheme(solver),
                      collocated = {TTIW_SCHEME_COLLOCATED, 2 * TTIW_COLLOCATED_RADIUS};
    const double instant = NO_TIME_STEP / solver->wavelet.frequency,
                 error = speed_error(solver, scheme, INFINITY, instant);
    if (error <= allowed)
        return;
    double other = speed_error(solver, collocated, INFINITY, instant);
    if (other < error / 2)
        advise(solver,
               "the grid puts the qP speed out by up to %.2g%%; solver.scheme = collocated%s would make that %.2g%%, "
               "for about twice the work a step",
               100 * error, scheme.order == collocated.order ? "" : " with solver.order = 8", 100 * other);
    if (other < error / 2 && other <= allowed)
        return;
    double spacing = coarsest_spacing(&solver->model.grid), finer = error;
    for (int tries = 0; tries < 64 && finer > allowed; tries++)
        finer = speed_error(solver, scheme, spacing = two_digits_down(0.9 * spacing), instant);
    advise(solver,
           "the grid puts the qP speed out by up to %.2g%%; a finer one, such as grid.resample = %g, would make that "
           "%.2g%%",
           100 * error, spacing, 100 * finer);
}

/* Space and time are each allowed half of the error. */
static void judge_dispersion(ttiw_solver *solver)
{
    const double frequency = solver->wavelet.frequency, dt = solver->timing.dt;
    const double tolerable =
        fmin(TOLERABLE_SPEED_ERROR, TOLERABLE_PERIODS / (frequency * dt * (double)solver->timing.recorded_steps));
    solver->dispersion_error = speed_error(solver, ttiw_solver_scheme(solver), INFINITY, dt);
    if (solver->dispersion_error <= tolerable)
        return;
    advise_on_space(solver, tolerable / 2);
    double shorter = two_digits_down(ttiw_step_for_error(frequency, tolerable / 2)),
           whole = ttiw_step_for_error(frequency, 1);
    if (pow(dt / whole, 2) > tolerable / 2)
        advise(solver, "the time step makes waves %.2g%% too fast; time.dt = %g would make that %.2g%%",
               100 * pow(dt / whole, 2), shorter, 100 * pow(shorter / whole, 2));
}

static ttiw_status judge_sources(ttiw_solver *solver)
{
    const ttiw_survey *survey = &solver->survey;
    double largest = 0;
    for (int64_t k = 0; k < survey->shot_count; k += 1 + survey->shot_count / SAMPLED_SOURCES) {
        double node[3], eta = 0;
        ttiw_locate_inside(&solver->model.grid, survey->sources.list[survey->shots[k].sources.first].position, node);
        TTIW_TRY(ttiw_model_status(&solver->model, ttiw_eta_near(&solver->model, node, &eta)));
        largest = fmax(largest, eta);
    }
    if (largest > TOLERABLE_ETA && !ttiw_job_choice(solver->job, TTIW_KEY_QP_WEIGHTING))
        advise(solver, "a source lies where epsilon exceeds delta, and will also radiate a slow, unphysical wave; "
                       "solver.qp_weighting = yes weakens it");
    return TTIW_OK;
}

static void judge_delays(const ttiw_solver *solver)
{
    const ttiw_stations *sources = &solver->survey.sources;
    const double peak = ttiw_wavelet_peak_time(&solver->wavelet),
                 end = (double)(solver->timing.recorded_steps - 1) * solver->timing.dt;
    int64_t missed = 0;
    for (const ttiw_station *source = sources->list; source < sources->list + sources->count; source++)
        missed += source->delay != 0 && (peak + source->delay < 0 || peak + source->delay > end);
    if (missed > 0)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING,
                 "%" PRId64 " source(s) have a delay that puts the wavelet's peak outside the record, 0 to %.4g s; "
                 "delays are in seconds",
                 missed, end);
}

static void judge_jumps(ttiw_solver *solver)
{
    const ttiw_jump *jump = &solver->scan.jump;
    double position[3];
    ttiw_grid_position(&solver->model.stored,
                       (double[]){(double)jump->node[0], (double)jump->node[1], (double)jump->node[2]}, position);
    if (jump->reflection > TOLERABLE_REFLECTION && solver->model.smoothing == 0)
        advise(solver,
               "epsilon - delta jumps by %.2g at (%.10g, %.10g, %.10g), which falsely reflects about %.2g of a wave; "
               "model.smooth_anellipticity = yes weakens that",
               jump->size, position[0], position[1], position[2], jump->reflection);
}

ttiw_status ttiw_judge_accuracy(ttiw_solver *solver)
{
    judge_sampling(solver);
    if (solver->wavelet.frequency == 0)
        return TTIW_OK;
    judge_dispersion(solver);
    judge_jumps(solver);
    judge_delays(solver);
    return judge_sources(solver);
}
