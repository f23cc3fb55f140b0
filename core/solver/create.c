/* From a job to a solver: everything that can be refused is, cheapest first. */
#include <math.h>
#include <stdlib.h>

#include "backend/selection.h"
#include "base/system.h"

#include "migration/migration.h"
#include "parallel/domain.h"

#define SLOW_TO_SCAN_NODES 0x1p28

static bool any_given(const ttiw_job *job, int group)
{
    for (int key = 0; key < TTIW_KEY_COUNT; key++)
        if (ttiw_key_rules[key].group == group && ttiw_job_given(job, (ttiw_key)key))
            return true;
    return false;
}

static ttiw_status check_keys(const ttiw_solver *solver)
{
    const ttiw_job *job = solver->job;
    const ttiw_scheme scheme = ttiw_solver_scheme(solver);
    if (scheme.order % 2 != 0)
        return ttiw_reject(job, TTIW_KEY_ORDER, "it must be even");
    if (scheme.id == TTIW_SCHEME_COLLOCATED && scheme.order != 2 * TTIW_COLLOCATED_RADIUS)
        return ttiw_reject(job, TTIW_KEY_ORDER, "the collocated scheme has only order 8");
    if (!ttiw_job_given(job, TTIW_KEY_VP))
        return ttiw_missing(job, TTIW_KEY_VP, NULL);
    if (ttiw_migrates(solver))
        return TTIW_OK;
    if (!any_given(job, TTIW_GROUP_LENGTH))
        return ttiw_missing(job, TTIW_KEY_DURATION, "give it, or time.steps");
    if (!any_given(job, TTIW_GROUP_SOURCE) && !ttiw_starts_random(solver))
        return ttiw_missing(job, TTIW_KEY_SOURCE_POSITION, "give it, or a line, patch or file of sources");
    if (!any_given(job, TTIW_GROUP_RECEIVERS) && !ttiw_holds_records(ttiw_job_value(job, TTIW_KEY_SOURCE_FILE)) &&
        !ttiw_starts_random(solver))
        return ttiw_missing(job, TTIW_KEY_RECEIVER_LINE, "give it, or a position, patch or file of receivers");
    return TTIW_OK;
}

/* Scanning a grid that no device could hold would only delay saying so. */
static ttiw_status check_size_early(ttiw_solver *solver)
{
    const int64_t *shape = solver->model.grid.shape;
    if ((double)shape[0] * (double)shape[1] * (double)shape[2] < SLOW_TO_SCAN_NODES || ttiw_has_aperture(solver))
        return TTIW_OK;
    const ttiw_window domain = ttiw_largest_domain(solver, &(ttiw_window){&solver->model, ttiw_whole_box(shape)});
    ttiw_problem problem = ttiw_problem_of_window(solver, &domain, 1);
    return ttiw_select_backend(solver->job, &problem, true, &solver->backend);
}

static ttiw_status resolve(ttiw_solver *solver, const ttiw_job *given)
{
    const ttiw_job *job = solver->job;
    TTIW_TRY(check_keys(solver));
    if (any_given(job, TTIW_GROUP_SOURCE) || ttiw_migrates(solver))
        TTIW_TRY(ttiw_wavelet_open(job, &solver->wavelet));
    TTIW_TRY(ttiw_model_open(job, solver->wavelet.frequency, &solver->model));
    TTIW_TRY(ttiw_check_output_paths(job, given, &solver->model));
    if (ttiw_migrates(solver))
        TTIW_TRY(ttiw_check_source_table(given, &solver->model.grid));
    TTIW_TRY(check_size_early(solver));
    TTIW_TRY(ttiw_survey_open(job, &solver->model.grid, &solver->survey));
    if (ttiw_migrates(solver))
        TTIW_TRY(ttiw_time_by_records(solver->job, &solver->survey.receivers.records.segy));
    TTIW_TRY(ttiw_model_scan(&solver->model, &solver->scan));
    TTIW_TRY(ttiw_settle_smoothing(&solver->model, solver->scan.jump.vp, solver->wavelet.frequency));
    TTIW_TRY(ttiw_window_of_model(&solver->model, &solver->scan, solver->wavelet.frequency, &solver->window));
    TTIW_TRY(ttiw_check_domains(solver));
    TTIW_TRY(ttiw_settle_backend(solver));

    double limit = 0;
    TTIW_TRY(ttiw_stable_limit(&solver->window, ttiw_solver_scheme(solver), ttiw_has_aperture(solver), &limit));
    TTIW_TRY(ttiw_settle_timing(job, &solver->wavelet, limit, &solver->timing));
    solver->adaptive &= solver->timing.dt <= limit;
    TTIW_TRY(ttiw_judge_accuracy(solver));
    TTIW_TRY(ttiw_plan_outputs(solver, &solver->outputs));
    return ttiw_migrates(solver) ? ttiw_plan_storage(solver, TTIW_MIGRATED_IMAGES) : TTIW_OK;
}

static ttiw_status keep_modelling_keys(ttiw_job *job)
{
    static const ttiw_key unused[] = {TTIW_KEY_DATA, TTIW_KEY_IMAGE, TTIW_KEY_RAW_IMAGE, TTIW_KEY_ILLUMINATION};
    return ttiw_job_unset(job, unused, TTIW_LENGTH(unused));
}

/* One job file may serve modelling and migration, so each drops the other's keys from its copy. */
static ttiw_status create(const ttiw_job *job, ttiw_status (*keep_own_keys)(ttiw_job *copy), ttiw_solver **out)
{
    if (!job)
        return TTIW_ERR_INPUT;
    ttiw_context *ctx = job->ctx;
    TTIW_GUARD(ctx);
    if (!out)
        return ttiw_refuse(ctx, "the place for the solver is NULL");
    double start = ttiw_seconds();
    ttiw_solver *solver = calloc(1, sizeof *solver);
    if (!solver)
        return ttiw_out_of_memory(ctx);
    solver->ctx = ctx;
    ttiw_status status = ttiw_report_progress(ctx, &(ttiw_progress){.struct_size = sizeof(ttiw_progress)});
    if (status == TTIW_OK)
        status = ttiw_job_copy(job, &solver->job);
    if (status == TTIW_OK)
        status = keep_own_keys(solver->job);
    if (status == TTIW_OK)
        status = resolve(solver, job);
    if (status != TTIW_OK) {
        ttiw_solver_destroy(solver);
        return status;
    }
    solver->statistics.setup_seconds = ttiw_seconds() - start;
    *out = solver;
    return TTIW_OK;
}

ttiw_status ttiw_solver_create(const ttiw_job *job, ttiw_solver **out)
{
    return create(job, keep_modelling_keys, out);
}

ttiw_status ttiw_solver_create_migration(const ttiw_job *job, ttiw_solver **out)
{
    return create(job, ttiw_keep_migration_keys, out);
}

void ttiw_solver_destroy(ttiw_solver *solver)
{
    if (!solver)
        return;
    ttiw_engine_destroy(&solver->engine);
    ttiw_speed_map_release(&solver->speeds);
    ttiw_outputs_release(&solver->outputs);
    ttiw_survey_release(&solver->survey);
    ttiw_model_close(&solver->model);
    ttiw_wavelet_release(&solver->wavelet);
    ttiw_job_destroy(solver->job);
    free(solver);
}
