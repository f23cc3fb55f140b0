#include "api/arrays.h"

#include "backend/device_array.h"
#include "base/array.h"

ttiw_status ttiw_export_result(ttiw_context *ctx, void *theirs, const void *ours, size_t size)
{
    if (!theirs || *(const uint32_t *)theirs < 2 * sizeof(uint32_t))
        return ttiw_refuse(ctx, "the struct to fill in is NULL, or its struct_size is not set");
    ttiw_export_struct(theirs, ours, size);
    return TTIW_OK;
}

static ttiw_status refuse_table(ttiw_context *ctx, const char *name, int64_t rows, int64_t columns)
{
    return ttiw_refuse(ctx, "the %s must have the shape [%" PRId64 "][%" PRId64 "]", name, rows, columns);
}

ttiw_status ttiw_import_table(ttiw_context *ctx, const char *name, const ttiw_array *theirs, int64_t rows,
                              int64_t columns, ttiw_view *view)
{
    ttiw_array array;
    TTIW_TRY(ttiw_import_array(ctx, theirs, &array));
    if (array.rank != 2 || array.shape[0] != rows || array.shape[1] != columns)
        return refuse_table(ctx, name, rows, columns);
    *view = (ttiw_view){sizeof *view, array.type, array.data, {array.strides[0], array.strides[1], 0}};
    return TTIW_OK;
}

ttiw_status ttiw_import_solvers_array(const ttiw_solver *solver, const ttiw_array *theirs, ttiw_array *ours)
{
    TTIW_TRY(ttiw_import_any_array(solver->ctx, theirs, ours));
    *ours = ttiw_with_three_axes(ours);
    return ttiw_check_place(solver->propagator.backend, ours);
}

ttiw_status ttiw_import_traces(const ttiw_solver *solver, int64_t shot, const ttiw_array *theirs, ttiw_array *ours)
{
    const int64_t samples = solver->setup.method.time.samples;
    int64_t receivers = 0;
    TTIW_TRY(ttiw_solver_receiver_count(solver, shot, &receivers));
    if (receivers == 0)
        return ttiw_refuse(solver->ctx, "shot %" PRId64 " has no receivers, so it has no traces", shot);
    TTIW_TRY(ttiw_import_solvers_array(solver, theirs, ours));
    return theirs->rank == 2 && ours->shape[0] == receivers && ours->shape[2] == samples
               ? TTIW_OK
               : refuse_table(solver->ctx, "traces", receivers, samples);
}

ttiw_status ttiw_import_volume(const ttiw_solver *solver, const ttiw_array *theirs, ttiw_array *ours)
{
    const int64_t *shape = solver->setup.model.grid.shape;
    TTIW_TRY(ttiw_import_solvers_array(solver, theirs, ours));
    if (theirs->rank < 2 || memcmp(ours->shape, shape, sizeof ours->shape) != 0)
        return ttiw_refuse(solver->ctx,
                           "the array must have the model's shape, [%" PRId64 "][%" PRId64 "][%" PRId64 "]", shape[0],
                           shape[1], shape[2]);
    return TTIW_OK;
}

ttiw_status ttiw_import_parameters(const ttiw_solver *solver, const ttiw_parameters *theirs,
                                   ttiw_parameter_arrays *ours)
{
    ttiw_context *ctx = solver->ctx;
    if (!theirs || theirs->struct_size < offsetof(ttiw_parameters, density))
        return ttiw_refuse(ctx, "the parameters are NULL, or their struct_size is not set");
    ttiw_parameters given;
    TTIW_TRY(ttiw_import_request(ctx, &given, sizeof given, theirs));
    *ours = (ttiw_parameter_arrays){0};
    const ttiw_array *volumes[TTIW_UPDATABLE] = {given.vp, given.density, given.epsilon,
                                                 given.operator_eta, [TTIW_TILT] = given.tilt};
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!volumes[k])
            continue;
        const ttiw_status status = ttiw_import_volume(solver, volumes[k], &ours->model[k]);
        if (status != TTIW_OK) {
            ttiw_prefix_message(ctx, "%s", ttiw_parameter_name(k));
            return status;
        }
        ours->on_host += ours->model[k].memory == TTIW_MEMORY_HOST;
        ours->on_device += ours->model[k].memory != TTIW_MEMORY_HOST;
    }
    if (!given.wavelet)
        return TTIW_OK;
    const int64_t samples = ttiw_parameter_sampling(&solver->setup).count;
    TTIW_TRY(ttiw_import_solvers_array(solver, given.wavelet, &ours->wavelet));
    return given.wavelet->rank == 1 && ours->wavelet.shape[0] == samples
               ? TTIW_OK
               : ttiw_refuse(ctx, "wavelet: the array must have the shape [%" PRId64 "]", samples);
}
