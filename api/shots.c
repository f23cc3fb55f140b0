/* The public functions that compute whole shots in memory. */
#include <stdlib.h>

#include "api/staging.h"
#include "backend/device_array.h"
#include "setup/resident_model.h"
#include "workflows/imaging/adjoint.h"
#include "workflows/table.h"

typedef struct call {
    ttiw_solver *solver;
    int64_t shot;
    const ttiw_array *traces;
    const ttiw_parameters *parameters;
    ttiw_residual_fn residual; /* NULL unless the traces are to be modelled, and then made into residuals. */
    ttiw_snapshot_fn snapshot;
    void *user;
    const ttiw_staging *staged_traces;
} call;

static ttiw_status make_residuals(void *argument)
{
    const call *c = argument;
    TTIW_TRY(ttiw_staging_finish(c->staged_traces));
    locale_t ours = ttiw_use_callers_locale(c->solver->ctx);
    const int32_t stop = c->residual(c->user, c->shot, c->traces);
    uselocale(ours);
    return stop ? ttiw_fail(c->solver->ctx, TTIW_ERR_CANCELLED, "stopped by the residual callback")
                : ttiw_staging_refresh(c->staged_traces);
}

static ttiw_status take_snapshot(void *argument, const ttiw_snapshot *snapshot)
{
    const call *c = argument;
    locale_t ours = ttiw_use_callers_locale(c->solver->ctx);
    const int32_t stop = c->snapshot(c->user, snapshot);
    uselocale(ours);
    return stop ? ttiw_fail(c->solver->ctx, TTIW_ERR_CANCELLED, "stopped by the snapshot callback") : TTIW_OK;
}

static ttiw_status check_shared_wavelet(const ttiw_solver *solver, const ttiw_shot *shot)
{
    return shot->own && shot->own->wavelets
               ? ttiw_refuse(solver->ctx, "wavelet: this shot's sources have their own, and do not fire the solver's")
               : TTIW_OK;
}

/* Gradients are added on the device if they are all there. Otherwise the host needs the model. */
static ttiw_status place_parameters(ttiw_workflow_id workflow, ttiw_staging *staging, ttiw_setup *setup,
                                    const ttiw_parameter_arrays *arrays, ttiw_shot_request *request)
{
    const int use = workflow == TTIW_BORN ? TTIW_IS_READ : TTIW_IS_READ | TTIW_IS_WRITTEN;
    if (workflow != TTIW_GRADIENT || arrays->on_host > 0 || arrays->on_device == 0 || ttiw_why_not_resident(setup)) {
        if (arrays->on_host + arrays->on_device > 0)
            TTIW_TRY(ttiw_fetch_resident_model(setup));
        return ttiw_stage_parameters(staging, use, arrays, &request->parameters);
    }
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        request->parameters.model[k] = ttiw_view_of_array(&arrays->model[k]);
    request->device_gradients = arrays->model;
    TTIW_TRY(ttiw_make_resident(setup));
    return ttiw_stage_table(staging, use, arrays->wavelet, &request->parameters.wavelet);
}

static ttiw_status compute(ttiw_workflow_id workflow, call c)
{
    ttiw_solver *solver = c.solver;
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    ttiw_array traces;
    ttiw_parameter_arrays arrays = {0};
    TTIW_TRY(ttiw_import_traces(solver, c.shot, c.traces, &traces));
    if (workflow != TTIW_MODELLING)
        TTIW_TRY(ttiw_import_parameters(solver, c.parameters, &arrays));
    ttiw_shot_request request = {&solver->setup.survey.shots[c.shot],
                                 .make_residuals = c.residual ? make_residuals : NULL, .argument = &c,
                                 .take_snapshot = c.snapshot ? take_snapshot : NULL};
    if (arrays.wavelet.data)
        TTIW_TRY(check_shared_wavelet(solver, request.shot));
    TTIW_SCOPED_STAGING ttiw_staging staged_traces = {solver};
    TTIW_SCOPED_STAGING ttiw_staging staged_parameters = {solver};
    c.staged_traces = &staged_traces;
    TTIW_TRY(ttiw_stage_table(&staged_traces, workflow == TTIW_GRADIENT && !c.residual ? TTIW_IS_READ : TTIW_IS_WRITTEN,
                              traces, &request.traces));
    TTIW_TRY(place_parameters(workflow, &staged_parameters, &solver->setup, &arrays, &request));
    TTIW_TRY(ttiw_workflows[workflow]->compute_shot(solver, &request));
    TTIW_TRY(ttiw_staging_finish(&staged_traces));
    return ttiw_staging_finish(&staged_parameters);
}

static ttiw_status refuse_domains(const ttiw_solver *solver, const char *what)
{
    return ttiw_fail(solver->ctx, TTIW_ERR_UNSUPPORTED, "%s needs the whole shot on one device", what);
}

ttiw_status ttiw_solver_model_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces)
{
    return compute(TTIW_MODELLING, (call){solver, shot, traces});
}

ttiw_status ttiw_solver_model_snapshots(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                        ttiw_snapshot_fn callback, void *user)
{
    if (solver && !callback)
        return ttiw_refuse(solver->ctx, "the snapshot callback is NULL");
    return compute(TTIW_MODELLING, (call){solver, shot, traces, .snapshot = callback, .user = user});
}

ttiw_status ttiw_solver_born_shot(ttiw_solver *solver, int64_t shot, const ttiw_parameters *change,
                                  const ttiw_array *traces)
{
    if (solver && solver->propagator.domains)
        return refuse_domains(solver, "Born modelling");
    return compute(TTIW_BORN, (call){solver, shot, traces, change});
}

ttiw_status ttiw_solver_adjoint_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                     const ttiw_parameters *gradient)
{
    return compute(TTIW_GRADIENT, (call){solver, shot, traces, gradient});
}

ttiw_status ttiw_solver_gradient_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *traces,
                                      ttiw_residual_fn residual, void *user, const ttiw_parameters *gradient)
{
    if (solver && !residual)
        return ttiw_refuse(solver->ctx, "the residual callback is NULL");
    return compute(TTIW_GRADIENT, (call){solver, shot, traces, gradient, residual, .user = user});
}

ttiw_status ttiw_solver_model_and_keep(ttiw_solver *solver, int64_t count, const int64_t *shots,
                                       const ttiw_array *const *traces, uint32_t by)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    if (count < 1 || !shots || !traces || by >= 2 * TTIW_BY_TILT)
        return ttiw_refuse(solver->ctx, "give at least one shot, an array for each, and some of TTIW_BY_*");
    TTIW_SCOPED ttiw_shot_request *requests = calloc((size_t)count, sizeof *requests);
    TTIW_SCOPED_STAGING ttiw_staging staging = {solver};
    if (!requests)
        return ttiw_out_of_memory(solver->ctx);
    for (int64_t k = 0; k < count; k++) {
        ttiw_array array;
        TTIW_TRY(ttiw_import_traces(solver, shots[k], traces[k], &array));
        TTIW_TRY(ttiw_stage_table(&staging, TTIW_IS_WRITTEN, array, &requests[k].traces));
        requests[k].shot = &solver->setup.survey.shots[shots[k]];
    }
    /*
     * The bits are in the order of the properties, with the wavelet in the place of f. These views only say what is
     * wanted, and are never read, so any address will do.
     */
    _Static_assert(TTIW_BY_VP == 1 << TTIW_VP && TTIW_BY_DENSITY == 1 << TTIW_DENSITY &&
                       TTIW_BY_EPSILON == 1 << TTIW_EPSILON && TTIW_BY_OPERATOR_ETA == 1 << TTIW_ETA &&
                       TTIW_BY_WAVELET == 1 << TTIW_F && TTIW_BY_TILT == 1 << TTIW_TILT,
                   "the bits follow the properties");
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        (k == TTIW_F ? &requests->parameters.wavelet : &requests->parameters.model[k])->data =
            by >> k & 1 ? solver : NULL;
    TTIW_TRY(ttiw_model_and_keep(solver, count, requests));
    return ttiw_staging_finish(&staging);
}

ttiw_status ttiw_solver_illuminate_shot(ttiw_solver *solver, int64_t shot, const ttiw_array *illumination)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    ttiw_parameter_arrays arrays = {0};
    TTIW_TRY(ttiw_solver_receiver_count(solver, shot, &(int64_t){0}));
    TTIW_TRY(ttiw_import_volume(solver, illumination, &arrays.model[TTIW_LIGHT]));
    if (solver->propagator.domains)
        return refuse_domains(solver, "the illumination");
    ttiw_shot_request request = {&solver->setup.survey.shots[shot]};
    TTIW_SCOPED_STAGING ttiw_staging staging = {solver};
    TTIW_TRY(ttiw_stage_parameters(&staging, TTIW_IS_READ | TTIW_IS_WRITTEN, &arrays, &request.parameters));
    TTIW_TRY(ttiw_workflows[TTIW_ILLUMINATION_OF_SHOT]->compute_shot(solver, &request));
    return ttiw_staging_finish(&staging);
}
