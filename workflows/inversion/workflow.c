/* Inversion's row in the table of workflows. The solver is made for the last band, which costs the most. */
#include "base/hash.h"
#include "base/system.h"
#include "workflows/imaging/chain_rule.h"
#include "workflows/inversion/iterations.h"
#include "workflows/run/data.h"
#include "workflows/run/identity.h"

#define USUAL_ACCURACY 0.05
/* The traces this near a source tell little of the earth, and only a mesh far finer than the waves need models them. */
#define NEAR_FIELD 0.6
#define HEADROOM 0.15 /* The time step lets the fastest rock become this much faster in one band. */

static ttiw_status check_lists(ttiw_context *ctx, const ttiw_inversion_settings *settings)
{
    const int bands = ttiw_count_bands(settings);
    if (settings->iterations.count > 1 && settings->iterations.count != bands)
        return ttiw_reject(ctx, settings->iterations.from, "give one number, or one for each of the %d band(s)", bands);
    if (settings->misfits.count > bands)
        return ttiw_reject(ctx, settings->misfits.from, "there are only %d band(s)", bands);
    if (settings->window_speed.stated && settings->times.count == 0)
        return ttiw_missing(ctx, settings->times.from, "inversion.window_speed moves it");
    for (int k = 0; k < TTIW_INVERTIBLE; k++)
        TTIW_TRY(ttiw_check_rising(ctx, &settings->bounds[k]));
    TTIW_TRY(ttiw_check_rising(ctx, &settings->frequencies));
    TTIW_TRY(ttiw_check_rising(ctx, &settings->offsets));
    TTIW_TRY(ttiw_check_rising(ctx, &settings->times));
    if (settings->born && !settings->migrates)
        return ttiw_reject(ctx, settings->born_from, "it is for inversion.method = migration");
    if (settings->migrates && ttiw_inverted_parameters(settings) != 1 << TTIW_VP)
        return ttiw_reject(ctx, settings->parameters.from, "a migration finds one reflectivity, as a change in vp");
    for (int k = 0; k < settings->misfits.count && settings->migrates; k++)
        if (settings->misfits.values[k] != TTIW_MISFIT_LEAST_SQUARES)
            return ttiw_reject(ctx, settings->misfits.from, "a migration is by least squares");
    return TTIW_OK;
}

static ttiw_status adapt(ttiw_context *ctx, ttiw_settings *settings)
{
    const ttiw_inversion_settings *inversion = &settings->inversion;
    TTIW_TRY(ttiw_adapt_to_data(ctx, &inversion->data, settings));
    settings->survey.point_sources = inversion->point_sources;
    /* A migration's outputs would otherwise change how finely the forward wavefield is stored. */
    settings->output.image.path = settings->output.reflectivity.path = settings->output.gathers.path = NULL;
    settings->solver.near_field = NEAR_FIELD;
    settings->time.headroom = inversion->born ? 0 : HEADROOM;
    if (settings->time.steps.stated)
        return ttiw_reject(ctx, settings->time.steps.from,
                           "each band has its own time step; cut the records with time.duration");
    if (!ttiw_is_given(settings->solver.accuracy.from))
        ttiw_derive_setting(settings, &settings->solver.accuracy, USUAL_ACCURACY);
    if (settings->solver.accuracy.stated && !settings->imaging.exact &&
        !ttiw_is_given(settings->imaging.subsample.from))
        settings->imaging.subsample.stated = false;
    return check_lists(ctx, inversion);
}

static ttiw_status check(ttiw_solver *solver)
{
    const ttiw_inversion_settings *settings = &solver->settings.inversion;
    TTIW_TRY(ttiw_name_model_files(solver));
    TTIW_TRY(ttiw_check_data(solver));
    TTIW_SCOPED_VOLUME ttiw_volume mask = {0};
    TTIW_TRY(ttiw_model_open_companion(&solver->setup.model, &settings->mask, &mask));
    TTIW_SCOPED_WAVELET ttiw_wavelet whole = solver->setup.wavelet;
    solver->setup.wavelet.samples = NULL;
    solver->whole_wavelet_hash = ttiw_hash_wavelet(&whole);
    for (int k = 0; k < ttiw_count_bands(settings); k++) {
        const ttiw_band band = ttiw_band_at(settings, &whole, k);
        if (band.bottom >= band.top)
            return ttiw_reject(solver->ctx, settings->lowest_frequency.from, "the first band ends at %.3g Hz",
                               band.top);
        TTIW_TRY(ttiw_tune_to_band(solver, &whole, &band));
    }
    return TTIW_OK;
}

/* Bounds in another unit would flatten the model. */
static ttiw_status check_bounds(const ttiw_solver *solver)
{
    const ttiw_scan *scan = &solver->setup.scan;
    for (int k = TTIW_VP; k <= TTIW_DENSITY; k++) {
        const ttiw_numbers *bounds = &solver->settings.inversion.bounds[k];
        if (bounds->count > 0 && (bounds->values[1] < scan->least[k] || bounds->values[0] > scan->greatest[k]))
            return ttiw_reject(solver->ctx, bounds->from,
                               "the whole starting model, from %g to %g, lies outside them; they are in SI units",
                               scan->least[k], scan->greatest[k]);
    }
    return TTIW_OK;
}

static void warn_of_memory(const ttiw_solver *solver)
{
    const ttiw_box whole = ttiw_whole_box(solver->setup.model.grid.shape);
    const double needed = ttiw_lbfgs_bytes(ttiw_box_nodes(&whole) *
                                           __builtin_popcount(ttiw_inverted_parameters(&solver->settings.inversion))),
                 available = (double)ttiw_free_host_bytes() / TTIW_MAX(solver->setup.processes.host_ranks, 1);
    if (available > 0 && needed > available)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING,
                 "the optimiser needs %.3g GB of memory in each process, and %.3g GB is free; invert on a coarser grid "
                 "with grid.resample",
                 needed / 1e9, available / 1e9);
}

static ttiw_status prepare(ttiw_solver *solver)
{
    ttiw_parameter_views wanted = {0};
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (k == TTIW_LIGHT || ttiw_inverted_parameters(&solver->settings.inversion) >> k & 1)
            wanted.model[k].data = solver; /* Any pointer marks the parameter as wanted. */
    TTIW_TRY(check_bounds(solver));
    TTIW_TRY(ttiw_lay_out_model_files(solver));
    warn_of_memory(solver);
    return ttiw_plan_storage(&solver->setup, &solver->propagator, ttiw_images_of(wanted.model), &solver->storage);
}

static void fingerprint(const ttiw_solver *solver, FILE *out)
{
    const ttiw_settings *settings = &solver->settings;
    for (const ttiw_setting_entry *entry = settings->entries; entry < settings->entries + settings->entry_count;
         entry++)
        if (entry->topics & TTIW_ABOUT_INVERSION && entry->from.text && !entry->path)
            ttiw_put_hash(out, entry->from.name, ttiw_hash(0, entry->from.text, strlen(entry->from.text)), 0);
    ttiw_put_hash(out, "imaging.subsample or imaging.error", 0, (double)solver->storage.stride, solver->storage.error);
}

const ttiw_workflow ttiw_inversion = {
    .name = "inversion",
    .adapt = adapt,
    .check = check,
    .prepare = prepare,
    .topics = TTIW_ABOUT_EARTH | TTIW_ABOUT_INVERSION,
    .fingerprint = fingerprint,
    .iterate = ttiw_iterate,
    .run_size = sizeof(ttiw_iterations),
    .open = ttiw_iterations_open,
    .close = ttiw_iterations_close,
};
