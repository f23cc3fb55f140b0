/* The model and the wavelet as a caller's arrays: their shapes and values, checked. */
#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "imaging/imaging.h"

static const char *const names[TTIW_UPDATABLE] = {"vp", "density", "epsilon", "operator_eta"};

static ttiw_status import_volume(const ttiw_solver *solver, const ttiw_array *theirs, ttiw_view *view)
{
    const int64_t *shape = solver->model.grid.shape;
    ttiw_array array;
    TTIW_TRY(ttiw_import_array(solver->ctx, theirs, &array));
    const int64_t last = array.rank - 1;
    if (array.rank < 2 || array.shape[0] != shape[0] || (last == 2 ? array.shape[1] : 1) != shape[1] ||
        array.shape[last] != shape[2])
        return ttiw_refuse(solver->ctx,
                           "the array must have the model's shape, [%" PRId64 "][%" PRId64 "][%" PRId64 "]", shape[0],
                           shape[1], shape[2]);
    *view =
        (ttiw_view){sizeof *view, array.type, array.data, {array.strides[0], array.strides[1], array.strides[last]}};
    return TTIW_OK;
}

ttiw_status ttiw_import_parameters(const ttiw_solver *solver, const ttiw_parameters *theirs, ttiw_parameter_views *ours)
{
    ttiw_context *ctx = solver->ctx;
    if (!theirs || theirs->struct_size < offsetof(ttiw_parameters, density))
        return ttiw_refuse(ctx, "the parameters are NULL, or their struct_size is not set");
    ttiw_parameters given;
    TTIW_TRY(ttiw_import_request(ctx, &given, sizeof given, theirs));
    *ours = (ttiw_parameter_views){
        .sampling = ttiw_wavelet_sampling(&solver->wavelet, solver->timing.dt, solver->timing.steps)};
    const ttiw_array *volumes[TTIW_UPDATABLE] = {given.vp, given.density, given.epsilon, given.operator_eta};
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        const ttiw_status status = volumes[k] ? import_volume(solver, volumes[k], &ours->model[k]) : TTIW_OK;
        if (status != TTIW_OK) {
            ttiw_prefix_message(ctx, "%s", names[k]);
            return status;
        }
    }
    if (!given.wavelet)
        return TTIW_OK;
    ttiw_array array;
    TTIW_TRY(ttiw_import_array(ctx, given.wavelet, &array));
    if (array.rank != 1 || array.shape[0] != ours->sampling.count)
        return ttiw_refuse(ctx, "wavelet: the array must have the shape [%" PRId64 "]", ours->sampling.count);
    ours->wavelet = (ttiw_view){sizeof(ttiw_view), array.type, array.data, {array.strides[0]}};
    return TTIW_OK;
}

ttiw_status ttiw_refuse_parameter(ttiw_context *ctx, int property, const int64_t node[3], double value,
                                  const char *rule)
{
    return ttiw_refuse(ctx, "%s is %g at node (%" PRId64 ", %" PRId64 ", %" PRId64 "); it must be %s", names[property],
                       value, node[0], node[1], node[2], rule);
}

ttiw_status ttiw_check_parameters(const ttiw_solver *solver, const ttiw_parameter_views *values)
{
    const ttiw_box whole = ttiw_whole_box(solver->model.grid.shape);
    for (int k = 0; k < TTIW_UPDATABLE; k++) {
        if (!values->model[k].data)
            continue;
        TTIW_FOR_EACH_NODE(node, whole) {
            double value = ttiw_view_get(&values->model[k], node[0], node[1], node[2]);
            if (!isfinite(value))
                return ttiw_refuse_parameter(solver->ctx, k, node, value, "finite");
        }
    }
    for (int64_t k = 0; values->wavelet.data && k < values->sampling.count; k++)
        if (!isfinite(ttiw_view_get(&values->wavelet, k, 0, 0)))
            return ttiw_refuse(solver->ctx, "sample %" PRId64 " of the wavelet is not finite", k);
    return TTIW_OK;
}

ttiw_status ttiw_wavelet_of_views(ttiw_context *ctx, const ttiw_parameter_views *views, bool copied,
                                  ttiw_wavelet *wavelet)
{
    *wavelet = views->sampling;
    if (!(wavelet->samples = calloc((size_t)wavelet->count, sizeof *wavelet->samples)))
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; copied && k < wavelet->count; k++)
        wavelet->samples[k] = ttiw_view_get(&views->wavelet, k, 0, 0);
    return TTIW_OK;
}
