/* The public functions that ask about a solver. */
#include <math.h>
#include <strings.h>

#include "api/arrays.h"

static void describe_numerics(const ttiw_setup *setup, ttiw_summary *summary)
{
    const ttiw_mesh *mesh = &setup->medium.mesh;
    summary->accuracy = ttiw_number_or(setup->settings->solver.accuracy, 0);
    summary->estimated_error = setup->estimate.error > 0 && !setup->updated ? setup->estimate.error : NAN;
    memcpy(summary->mesh_shape, mesh->shape, sizeof summary->mesh_shape);
    memcpy(summary->mesh_spacing, mesh->spacing, sizeof summary->mesh_spacing);
    summary->deepest_spacing = ttiw_mesh_grid_at(mesh, mesh->shape[2] - 1).spacing[2];
    summary->weights = ttiw_weights_name(setup->method.scheme.weights);
    summary->layer = ttiw_has_thin_layer(&setup->whole) ? "thin" : ttiw_has_sponge(&setup->whole) ? "sponge" : "none";
    for (int face = 0; face < 6; face++)
        summary->layer_cells = TTIW_MAX(summary->layer_cells, setup->whole.layer[face / 2][face % 2]);
    summary->averaged = setup->model.averaging || (setup->medium.averaged && setup->numerics.low_pass);
    summary->dispersion_removed = setup->method.time.warped;
}

ttiw_status ttiw_solver_summary(const ttiw_solver *solver, ttiw_summary *summary)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    const ttiw_setup *setup = &solver->setup;
    const ttiw_time_axis *timing = &setup->method.time;
    const ttiw_grid *grid = &setup->model.grid;
    const ttiw_storage *storage = &solver->storage;
    const ttiw_wavelet sampling = ttiw_parameter_sampling(setup);
    ttiw_summary ours = {
        .order = setup->method.scheme.order,
        .rotation = grid->rotation,
        .mirrored = grid->mirrored,
        .dt = timing->dt,
        .dt_limit = setup->method.stable_limit,
        .steps = timing->steps,
        .samples = timing->samples,
        .sample_interval = timing->filter.to,
        .shots = setup->survey.shot_count,
        .traces = setup->survey.traces,
        .cells_per_wavelength = setup->assessment.cells_per_wavelength,
        .safe_frequency = setup->assessment.safe_frequency,
        .dispersion_error = setup->assessment.dispersion_error,
        .device_bytes = setup->device_bytes,
        .host_bytes = ttiw_host_bytes(setup),
        .device = setup->backend.device_index,
        .memory = setup->backend.table.device_arrays ? setup->backend.table.device_arrays->memory : 0,
        .output_bytes = ttiw_output_bytes(&solver->outputs),
        .backend = setup->backend.table.name,
        .device_name = setup->backend.device.name,
        .scheme = ttiw_scheme_name(setup->method.scheme.id),
        .advice = setup->assessment.advice,
        .output = solver->outputs.files[0].path,
        .wavelet_samples = sampling.count,
        .wavelet_interval = sampling.interval,
        .storage = storage->images ? ttiw_storage_name(storage) : NULL,
        .storage_bytes = ttiw_storage_bytes(storage),
        .stored_states = storage->compressed ? storage->frames : storage->slots,
        .forward_sweeps = storage->sweeps,
    };
    memcpy(ours.shape, grid->shape, sizeof ours.shape);
    memcpy(ours.spacing, grid->spacing, sizeof ours.spacing);
    memcpy(ours.origin, grid->origin, sizeof ours.origin);
    ttiw_held_shape(&setup->whole, ours.padded_shape);
    describe_numerics(setup, &ours);
    return ttiw_export_result(solver->ctx, summary, &ours, sizeof ours);
}

ttiw_status ttiw_solver_statistics(const ttiw_solver *solver, ttiw_statistics *statistics)
{
    return solver ? ttiw_export_result(solver->ctx, statistics, &solver->propagator.statistics,
                                       sizeof solver->propagator.statistics)
                  : TTIW_ERR_INPUT;
}

int32_t ttiw_solver_describe_iteration(const ttiw_solver *solver, int64_t index, ttiw_iteration *row)
{
    return solver && index >= 0 && index < solver->history_count &&
           ttiw_export_result(solver->ctx, row, &solver->history[index], sizeof *row) == TTIW_OK;
}

ttiw_status ttiw_solver_range(const ttiw_solver *solver, const char *key, double *least, double *greatest)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    if (!key || !least || !greatest)
        return ttiw_refuse(solver->ctx, "an argument is NULL");
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        if (strcasecmp(key, ttiw_property_from(&solver->setup.model, k)->name) == 0) {
            double unit = k == TTIW_TILT || k == TTIW_AZIMUTH ? 180 / TTIW_PI : 1;
            *least = unit * solver->setup.scan.least[k];
            *greatest = unit * solver->setup.scan.greatest[k];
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
    if (shot < 0 || shot >= solver->setup.survey.shot_count)
        return ttiw_refuse(solver->ctx, "there is no shot %" PRId64 "; they count from 0 to %" PRId64, shot,
                           solver->setup.survey.shot_count - 1);
    *count = solver->setup.survey.shots[shot].receivers;
    return TTIW_OK;
}
