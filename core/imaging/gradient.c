/* The adjoint run behind the public functions, with the caller's arrays and callback. */
#include "imaging/imaging.h"

typedef struct request {
    ttiw_context *ctx;
    int64_t shot;
    const ttiw_array *traces;
    ttiw_residual_fn residual; /* NULL if the traces are residuals already. */
    void *user;
} request;

static ttiw_status call_back(void *argument)
{
    const request *r = argument;
    locale_t ours = ttiw_lend_locale(r->ctx);
    int32_t stop = r->residual(r->user, r->shot, r->traces);
    uselocale(ours);
    return stop ? ttiw_fail(r->ctx, TTIW_ERR_CANCELLED, "stopped by the residual callback") : TTIW_OK;
}

static ttiw_status add_gradient(ttiw_solver *solver, request r, const ttiw_parameters *gradient)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    ttiw_adjoint_run run = {.shots_wanted = 1, .make_residuals = r.residual ? call_back : NULL, .argument = &r};
    TTIW_TRY(ttiw_import_traces(solver, r.shot, r.traces, &run.traces));
    r.ctx = solver->ctx;
    TTIW_GUARD(solver->ctx);
    ttiw_parameter_views views;
    TTIW_TRY(ttiw_check_linearisable(solver));
    TTIW_TRY(ttiw_import_parameters(solver, gradient, &views));
    TTIW_SCOPED_WAVELET ttiw_wavelet wavelet = {0};
    if (views.wavelet.data)
        TTIW_TRY(ttiw_wavelet_of_views(solver->ctx, &views, false, run.wavelet = &wavelet));
    run.shot = &solver->survey.shots[r.shot];
    run.images = ttiw_images_of(views.model);
    double factor = 0;
    TTIW_TRY(ttiw_run_adjoint(solver, &run, &factor));
    for (int64_t k = 0; k < wavelet.count; k++)
        ttiw_view_set(&views.wavelet, k, 0, 0, ttiw_view_get(&views.wavelet, k, 0, 0) + wavelet.samples[k]);
    return ttiw_add_gradients(&solver->engine, factor, views.model);
}

ttiw_status ttiw_solver_adjoint_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                     const ttiw_parameters *gradient)
{
    return add_gradient(solver, (request){.shot = shot, .traces = traces}, gradient);
}

ttiw_status ttiw_solver_gradient_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                      ttiw_residual_fn residual, void *user, const ttiw_parameters *gradient)
{
    if (solver && !residual)
        return ttiw_refuse(solver->ctx, "the residual callback is NULL");
    return add_gradient(solver, (request){.shot = shot, .traces = traces, .residual = residual, .user = user},
                        gradient);
}
