#include "setup/assessment.h"

#include <math.h>
#include <stdio.h>

#include "grid/dispersion.h"
#include "setup/setup.h"

/* An error in speed matters if it is this large, or if it shifts the end of the record by this many periods. */
#define TOLERABLE_SPEED_ERROR 0.005
#define TOLERABLE_PERIODS 0.25

#define TOLERABLE_SHORTENING 0.9
#define TOLERABLE_TRACE_ERROR 0.05
#define LEAST_SPONGE_WAVELENGTHS 1.0 /* That sends back about 5%. */

#define TOLERABLE_ETA 0.1
#define TOLERABLE_REFLECTION 0.02
#define NO_TIME_STEP 1e-6 /* Periods. */

enum { SAMPLED_SOURCES = 256 };

TTIW_PRINTF(2) static void advise(ttiw_assessment *out, const char *format, ...)
{
    char line[TTIW_MESSAGE_BYTES / 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t used = strlen(out->advice);
    snprintf(out->advice + used, sizeof out->advice - used, "%s\n", line);
}

static double coarsest_spacing(const ttiw_grid *grid)
{
    double coarsest = 0;
    for (int a = 0; a < 3; a++)
        if (grid->shape[a] > 1)
            coarsest = fmax(coarsest, grid->spacing[a]);
    return coarsest;
}

static void judge_sampling(const ttiw_setup *setup, ttiw_assessment *out)
{
    const ttiw_scheme scheme = setup->method.scheme;
    const ttiw_grid top = ttiw_mesh_grid_at(&setup->medium.mesh, 0);
    double coarsest = coarsest_spacing(&top), needed = ttiw_cells_needed(scheme), highest = setup->wavelet.highest;
    out->safe_frequency = coarsest > 0 ? setup->extremes.slowest / (needed * coarsest) : INFINITY;
    out->cells_per_wavelength = highest > 0 ? needed * out->safe_frequency / highest : INFINITY;
    const bool warned = out->undersampled;
    if (setup->settings->solver.accuracy.stated) {
        const double wavelength = setup->extremes.slowest / highest;
        out->undersampled = wavelength < TOLERABLE_SHORTENING * setup->estimate.wavelength;
        if (out->undersampled && !warned)
            ttiw_log(setup->ctx, TTIW_LOG_WARNING,
                     "the shortest wavelength is now %.3g m, and the mesh was chosen for %.3g m, so the traces "
                     "may miss solver.accuracy; only a new solver, or an inversion's next band, chooses a new mesh",
                     wavelength, setup->estimate.wavelength);
        return;
    }
    out->undersampled = out->cells_per_wavelength < needed;
    if (out->undersampled && !warned)
        ttiw_log(
            setup->ctx, TTIW_LOG_WARNING,
            "there are only %.2g cells in the shortest wavelength, and order %d needs %.2g, so the traces will ring. "
            "The highest safe frequency is %.3g Hz (a peak of %.3g Hz) and the wavelet reaches %.3g Hz; lower "
            "source.frequency, refine the grid with grid.resample, or let solver.accuracy choose it",
            out->cells_per_wavelength, scheme.order, needed, out->safe_frequency,
            out->safe_frequency * setup->wavelet.frequency / highest, highest);
}

/* At the peak frequency, at the worse of the model's worst nodes, with no cell longer than `spacing`. */
static double speed_error(const ttiw_setup *setup, ttiw_scheme scheme, double spacing, double dt)
{
    ttiw_grid grid = ttiw_mesh_grid_at(&setup->medium.mesh, 0);
    for (int a = 0; a < 3; a++)
        grid.spacing[a] = fmin(grid.spacing[a], spacing);
    double worst = 0;
    for (int k = 0; k < 2; k++) {
        ttiw_worst_node node = setup->extremes.worst_nodes[k];
        ttiw_properties medium;
        for (int property = 0; property < TTIW_PROPERTY_COUNT; property++)
            medium.of[property] = &node.values[property];
        if (node.score == 0)
            continue;
        ttiw_model_convert(&setup->model, 1, &medium);
        worst = fmax(worst, ttiw_speed_error(&grid, scheme, dt, node.values, setup->wavelet.frequency));
    }
    return worst;
}

static double two_digits_down(double value)
{
    double unit = pow(10, floor(log10(value)) - 1);
    return floor(value / unit) * unit;
}

static void advise_on_space(const ttiw_setup *setup, ttiw_assessment *out, double allowed)
{
    const ttiw_scheme scheme = setup->method.scheme, collocated = {TTIW_SCHEME_COLLOCATED, 2 * TTIW_COLLOCATED_RADIUS};
    const double instant = NO_TIME_STEP / setup->wavelet.frequency,
                 error = speed_error(setup, scheme, INFINITY, instant);
    if (error <= allowed)
        return;
    double other = speed_error(setup, collocated, INFINITY, instant);
    if (other < error / 2)
        advise(out,
               "the grid puts the qP speed out by up to %.2g%%; solver.scheme = collocated%s would make that %.2g%%, "
               "for about twice the work a step",
               100 * error, scheme.order == collocated.order ? "" : " with solver.order = 8", 100 * other);
    if (other < error / 2 && other <= allowed)
        return;
    const ttiw_grid top = ttiw_mesh_grid_at(&setup->medium.mesh, 0);
    double spacing = coarsest_spacing(&top), finer = error;
    for (int tries = 0; tries < 64 && finer > allowed; tries++)
        finer = speed_error(setup, scheme, spacing = two_digits_down(0.9 * spacing), instant);
    advise(out,
           "the grid puts the qP speed out by up to %.2g%%; a finer one, such as grid.resample = %g, would make that "
           "%.2g%%",
           100 * error, spacing, 100 * finer);
}

/* Space and time are each allowed half of the error. */
static void judge_dispersion(const ttiw_setup *setup, ttiw_assessment *out)
{
    const double frequency = setup->wavelet.frequency, dt = setup->method.time.dt;
    const double tolerable =
        fmin(TOLERABLE_SPEED_ERROR, TOLERABLE_PERIODS / (frequency * dt * (double)setup->method.time.recorded_steps));
    out->dispersion_error =
        speed_error(setup, setup->method.scheme, INFINITY, setup->method.time.warped ? NO_TIME_STEP / frequency : dt);
    if (out->dispersion_error <= tolerable || setup->settings->solver.accuracy.stated)
        return;
    advise_on_space(setup, out, tolerable / 2);
    double shorter = two_digits_down(ttiw_step_for_error(frequency, tolerable / 2)),
           whole = ttiw_step_for_error(frequency, 1);
    if (pow(dt / whole, 2) > tolerable / 2 && !setup->method.time.warped)
        advise(out, "the time step makes waves %.2g%% too fast; time.dt = %g would make that %.2g%%",
               100 * pow(dt / whole, 2), shorter, 100 * pow(shorter / whole, 2));
}

static bool varies(const ttiw_setup *setup, int property)
{
    return setup->scan.greatest[property] > setup->scan.least[property];
}

/*
 * A figure that is right only within a factor of four, for a job that runs no pilot. An error in speed shifts the phase
 * by the middle of the record, and more so in the upper half of the band. The staggered scheme also puts every contrast
 * in density or anisotropy half a cell out of place. Both factors are fitted to marine shots.
 */
static void judge_traces(const ttiw_setup *setup, ttiw_assessment *out)
{
    const double phase_factor = 0.6, shift_factor = 0.3;
    const ttiw_time_axis *time = &setup->method.time;
    const ttiw_grid top = ttiw_mesh_grid_at(&setup->medium.mesh, 0);
    const double omega = 2 * TTIW_PI * setup->wavelet.frequency;
    const bool shifts = setup->method.scheme.id == TTIW_SCHEME_STAGGERED &&
                        (varies(setup, TTIW_DENSITY) || varies(setup, TTIW_EPSILON) || varies(setup, TTIW_DELTA));
    const double error = hypot(phase_factor * omega * time->dt * (double)time->recorded_steps * out->dispersion_error,
                               shifts ? shift_factor * omega / setup->extremes.slowest * coarsest_spacing(&top) : 0);
    if (error > TOLERABLE_TRACE_ERROR)
        advise(out,
               "the traces are likely to be far off, by %g%% or more; solver.accuracy = 2%% would measure that, and "
               "choose how to compute them",
               100 * TOLERABLE_TRACE_ERROR);
}

static void judge_sponge(const ttiw_setup *setup, ttiw_assessment *out)
{
    double thinnest = INFINITY;
    for (int face = 0; face < 6; face++) {
        const double thickness = ttiw_sponge_thickness(&setup->whole, face / 2, face % 2);
        if (thickness > 0)
            thinnest = fmin(thinnest, thickness * setup->wavelet.frequency / setup->scan.side_vp[face / 2][face % 2]);
    }
    if (thinnest < LEAST_SPONGE_WAVELENGTHS)
        advise(out,
               "the absorbing layer is only %.2g wavelengths thick, so the model's edges will echo; leave out "
               "boundary.absorbing, and set solver.accuracy = 2%% for a thin layer that works",
               thinnest);
}

/* NULL if the shot has none, as one that starts from a random wavefield may. */
static const ttiw_station *first_source(const ttiw_survey *survey, const ttiw_shot *shot)
{
    if (shot->own)
        return shot->own->source_count > 0 ? shot->own->sources : NULL;
    return shot->sources.count > 0 ? &survey->sources.list[shot->sources.first] : NULL;
}

static ttiw_status judge_sources(const ttiw_setup *setup, ttiw_assessment *out)
{
    const ttiw_survey *survey = &setup->survey;
    double largest = 0;
    for (int64_t k = 0; k < survey->shot_count; k += 1 + survey->shot_count / SAMPLED_SOURCES) {
        const ttiw_station *source = first_source(survey, &survey->shots[k]);
        if (!source)
            continue;
        double node[3], medium[TTIW_PROPERTY_COUNT];
        ttiw_locate_inside(&setup->model.grid, source->position, node);
        TTIW_TRY(ttiw_model_status(&setup->model, ttiw_model_read_near(&setup->model, node, false, medium)));
        largest = fmax(largest, medium[TTIW_ETA]);
    }
    if (largest > TOLERABLE_ETA && !setup->method.qp_weighting)
        advise(out, "a source lies where epsilon exceeds delta, and will also radiate a slow, unphysical wave; "
                    "solver.qp_weighting = yes weakens it");
    return TTIW_OK;
}

void ttiw_warn_of_delays(const ttiw_setup *setup)
{
    const ttiw_stations *sources = &setup->survey.sources;
    const double peak = ttiw_wavelet_peak_time(&setup->wavelet),
                 end = (double)(setup->method.time.recorded_steps - 1) * setup->method.time.dt;
    int64_t missed = 0;
    for (const ttiw_station *source = sources->list; source < sources->list + sources->count; source++)
        missed += source->delay != 0 && (peak + source->delay < 0 || peak + source->delay > end);
    if (missed > 0)
        ttiw_log(setup->ctx, TTIW_LOG_WARNING,
                 "%" PRId64 " source(s) have a delay that puts the wavelet's peak outside the record, 0 to %.4g s; "
                 "delays are in seconds",
                 missed, end);
}

static void judge_jumps(const ttiw_setup *setup, ttiw_assessment *out)
{
    const ttiw_jump *jump = &setup->extremes.jump;
    const double *position = jump->position;
    if (jump->reflection > TOLERABLE_REFLECTION && setup->model.smoothing == 0)
        advise(out,
               "epsilon - delta jumps by %.2g at (%.10g, %.10g, %.10g), which falsely reflects about %.2g of a wave; "
               "model.smooth_anellipticity = yes weakens that",
               jump->size, position[0], position[1], position[2], jump->reflection);
}

ttiw_status ttiw_assess(const ttiw_setup *setup, ttiw_assessment *out)
{
    out->advice[0] = '\0';
    judge_sampling(setup, out);
    if (setup->wavelet.frequency == 0)
        return TTIW_OK;
    judge_dispersion(setup, out);
    if (!setup->settings->solver.accuracy.stated) {
        judge_traces(setup, out);
        judge_sponge(setup, out);
    } else if (setup->estimate.without_slow_wave) {
        advise(out, "the estimated error leaves out the slow wave that a source in anelliptic rock radiates, since no "
                    "practical mesh resolves it");
    }
    judge_jumps(setup, out);
    return judge_sources(setup, out);
}
