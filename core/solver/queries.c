/* What a caller can ask of a solver. */
#include <math.h>
#include <strings.h>

#include "solver/solver.h"

static ttiw_status export(ttiw_context *ctx, void *theirs, const void *ours, size_t size)
{
    if (!theirs || *(const uint32_t *)theirs < 2 * sizeof(uint32_t))
        return ttiw_refuse(ctx, "the struct to fill in is NULL, or its struct_size is not set");
    ttiw_export_struct(theirs, ours, size);
    return TTIW_OK;
}

ttiw_status ttiw_solver_summary(const ttiw_solver *solver, ttiw_summary *summary)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    const ttiw_timing *timing = &solver->timing;
    const ttiw_grid *grid = &solver->model.grid;
    const ttiw_storage *storage = &solver->storage;
    const ttiw_wavelet sampling = ttiw_wavelet_sampling(&solver->wavelet, timing->dt, timing->steps);
    ttiw_summary ours = {
        .order = ttiw_solver_scheme(solver).order,
        .rotation = grid->rotation,
        .mirrored = grid->mirrored,
        .dt = timing->dt,
        .dt_limit = timing->limit,
        .steps = timing->steps,
        .samples = timing->samples,
        .sample_interval = timing->filter.to,
        .shots = solver->survey.shot_count,
        .traces = solver->survey.traces,
        .cells_per_wavelength = solver->cells_per_wavelength,
        .safe_frequency = solver->safe_frequency,
        .dispersion_error = solver->dispersion_error,
        .device_bytes = solver->device_bytes,
        .output_bytes = ttiw_output_bytes(&solver->outputs),
        .backend = solver->backend.table.name,
        .device_name = solver->backend.device.name,
        .scheme = ttiw_scheme_name(ttiw_solver_scheme(solver).id),
        .advice = solver->advice,
        .output = ttiw_job_value(solver->job, ttiw_migrates(solver) ? TTIW_KEY_IMAGE : TTIW_KEY_TRACES)->path,
        .wavelet_samples = sampling.count,
        .wavelet_interval = sampling.interval,
        .storage = storage->images ? ttiw_storage_name(storage) : NULL,
        .storage_bytes = storage->slots * storage->slot_bytes,
        .stored_states = storage->slots,
        .forward_sweeps = storage->sweeps,
    };
    memcpy(ours.shape, grid->shape, sizeof ours.shape);
    memcpy(ours.spacing, grid->spacing, sizeof ours.spacing);
    memcpy(ours.origin, grid->origin, sizeof ours.origin);
    ttiw_window_shape(&solver->window, ours.padded_shape);
    return export(solver->ctx, summary, &ours, sizeof ours);
}

ttiw_status ttiw_solver_statistics(const ttiw_solver *solver, ttiw_statistics *statistics)
{
    return solver ? export(solver->ctx, statistics, &solver->statistics, sizeof solver->statistics) : TTIW_ERR_INPUT;
}

ttiw_status ttiw_solver_range(const ttiw_solver *solver, const char *key, double *least, double *greatest)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    if (!key || !least || !greatest)
        return ttiw_refuse(solver->ctx, "an argument is NULL");
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        if (strcasecmp(key, ttiw_key_rules[solver->model.keys[k]].name) == 0) {
            double unit = k == TTIW_TILT || k == TTIW_AZIMUTH ? 180 / TTIW_PI : 1;
            *least = unit * solver->scan.least[k];
            *greatest = unit * solver->scan.greatest[k];
            return TTIW_OK;
        }
    }
    return ttiw_refuse(solver->ctx, "%.100s is not one of this job's model properties", key);
}

ttiw_status ttiw_solver_receiver_count(const ttiw_solver *solver, int64_t shot, int64_t *count)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    if (!count)
        return ttiw_refuse(solver->ctx, "the place for the count is NULL");
    if (shot < 0 || shot >= solver->survey.shot_count)
        return ttiw_refuse(solver->ctx, "there is no shot %" PRId64 "; they count from 0 to %" PRId64, shot,
                           solver->survey.shot_count - 1);
    *count = solver->survey.shots[shot].receivers;
    return TTIW_OK;
}

ttiw_status ttiw_import_traces(const ttiw_solver *solver, int64_t shot, const ttiw_array *traces, ttiw_view *view)
{
    int64_t receivers = 0;
    TTIW_TRY(ttiw_solver_receiver_count(solver, shot, &receivers));
    ttiw_array array;
    TTIW_TRY(ttiw_import_array(solver->ctx, traces, &array));
    if (array.rank != 2 || array.shape[0] != receivers || array.shape[1] != solver->timing.samples)
        return ttiw_refuse(solver->ctx, "the traces must have the shape [%" PRId64 "][%" PRId64 "]", receivers,
                           solver->timing.samples);
    *view = (ttiw_view){sizeof *view, array.type, array.data, {array.strides[0], array.strides[1], 0}};
    return TTIW_OK;
}
