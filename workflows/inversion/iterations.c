#include "workflows/inversion/iterations.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/system.h"
#include "base/text.h"
#include "setup/planning.h"
#include "workflows/run/data.h"
#include "workflows/run/identity.h"

#define GREATEST_CHANGE 0.15 /* Of the speed, in one iteration. */

/*
 * A band counts as fitted if its misfit ends below UNEXPLAINED, where 1 is the misfit of silence. It also counts if the
 * misfit fell by at least SLOW_FALL in each iteration, which is faster than noise is fitted, and ends below HOPELESS.
 * The misfit of a migration, and the adaptive one, do not say how much is explained, so they need only fall by NO_FALL.
 */
#define UNEXPLAINED 0.8
#define SLOW_FALL 0.02
#define HOPELESS 2.0
#define NO_FALL 0.01

/* Adds the records' samples and the mask to the job's fingerprint, since only a run reads them. */
static ttiw_status make_fingerprint(const ttiw_iterations *work, char **fingerprint)
{
    const ttiw_solver *solver = work->run.solver;
    uint64_t records = 0;
    TTIW_TRY(ttiw_hash_records(&solver->setup, &records));
    TTIW_SCOPED char *job = ttiw_fingerprint_job(solver);
    *fingerprint =
        job ? ttiw_format("%s%016" PRIx64 " the records' samples\n%016" PRIx64
                          " inversion.mask or inversion.water_speed\n",
                          job, records, ttiw_hash(0, work->unknowns.mask, (size_t)work->unknowns.nodes * sizeof(float)))
            : NULL;
    return TTIW_OK;
}

ttiw_status ttiw_iterations_open(ttiw_run *run)
{
    ttiw_iterations *work = (ttiw_iterations *)run;
    ttiw_solver *solver = run->solver;
    work->last_decision = ttiw_decision_of(&solver->setup);
    work->stage = (ttiw_stage){.iteration = -1};
    work->clock = ttiw_seconds();
    TTIW_TRY(ttiw_wavelet_open(solver->ctx, &solver->settings.wavelet, &work->wavelet));
    TTIW_TRY(ttiw_unknowns_open(solver, &work->unknowns));
    const int64_t count = work->unknowns.count * work->unknowns.nodes;
    TTIW_TRY(ttiw_objective_create(&work->unknowns, &work->objective));
    TTIW_TRY(ttiw_preconditioner_create(&work->unknowns, &work->preconditioner));
    TTIW_TRY(ttiw_lbfgs_create(solver->ctx, count, &work->lbfgs));
    work->folder = ttiw_name_iterations_folder(solver);
    if (!work->folder || !(work->band_start = ttiw_allocate_large((size_t)count, sizeof(float))))
        return ttiw_out_of_memory(solver->ctx);
    if (!run->leads)
        return TTIW_OK;
    TTIW_TRY(ttiw_open_drafts(solver->ctx, &solver->outputs, work->drafts));
    char *fingerprint = NULL;
    TTIW_TRY(make_fingerprint(work, &fingerprint));
    return ttiw_run_open_restart(run, fingerprint);
}

void ttiw_iterations_close(ttiw_run *run)
{
    ttiw_iterations *work = (ttiw_iterations *)run;
    ttiw_close_drafts(work->drafts);
    free(work->folder);
    free(work->band_start);
    ttiw_lbfgs_release(&work->lbfgs);
    ttiw_preconditioner_release(&work->preconditioner);
    ttiw_objective_release(&work->objective);
    ttiw_unknowns_release(&work->unknowns);
    ttiw_wavelet_release(&work->wavelet);
}

/* ---- The optimiser's problem ---- */

static ttiw_status evaluate_at(ttiw_iterations *work, const float *point, double *value, float *gradient,
                               float *illumination)
{
    work->stage.evaluations++;
    return ttiw_evaluate(&work->objective, point, value, gradient, illumination);
}

static ttiw_status evaluate(void *argument, const float *point, double *value, float *gradient)
{
    ttiw_iterations *work = argument;
    const ttiw_status status = ttiw_apply_unknowns(&work->unknowns, point, false);
    if (status != TTIW_ERR_INPUT)
        return status == TTIW_OK ? evaluate_at(work, point, value, gradient, NULL) : status;
    ttiw_log(work->run.solver->ctx, TTIW_LOG_DEBUG, "shortening the step, since %s", work->run.solver->ctx->message);
    *value = INFINITY;
    return TTIW_OK;
}

static ttiw_status precondition(void *argument, float *values)
{
    return ttiw_precondition(&((ttiw_iterations *)argument)->preconditioner, values);
}

static double size_of(void *argument, const float *change)
{
    const ttiw_unknowns *u = &((ttiw_iterations *)argument)->unknowns;
    double largest = 0;
    for (int volume = 0; volume < u->count; volume++)
        for (int64_t k = 0; k < u->nodes; k++, change++)
            largest = TTIW_MAX(largest, fabsf(*change) / ttiw_scale_of_unknown(u, volume, k));
    return largest / GREATEST_CHANGE;
}

/* ---- Bands ---- */

static const ttiw_band *band_of(const ttiw_iterations *work)
{
    return &work->objective.comparison.band;
}

typedef struct band_name {
    char text[64];
} band_name;

static band_name name_band(const ttiw_iterations *work)
{
    band_name name = {"the whole band"};
    if (isfinite(band_of(work)->top))
        snprintf(name.text, sizeof name.text, "the band up to %.3g Hz", band_of(work)->top);
    return name;
}

/* A band that was under way gets the plan and the time step that it had. */
static ttiw_status set_up_band(ttiw_iterations *work)
{
    ttiw_solver *solver = work->run.solver;
    ttiw_setup *setup = &solver->setup;
    ttiw_stage *stage = &work->stage;
    ttiw_lbfgs *l = &work->lbfgs;
    const bool under_way = stage->iteration >= 0;
    const double start = ttiw_seconds();
    ttiw_comparison_release(&work->objective.comparison);
    work->objective.comparison = (ttiw_comparison){
        solver, &work->wavelet, ttiw_band_at(&solver->settings.inversion, &work->wavelet, (int)stage->band)};
    ttiw_propagator_unload(&solver->propagator);
    solver->storage = (ttiw_storage){0};
    if (!under_way)
        TTIW_TRY(ttiw_bound_unknowns(&work->unknowns, INFINITY, l->point, l->lower, l->upper));
    TTIW_TRY(ttiw_apply_unknowns(&work->unknowns, l->point, true));
    TTIW_TRY(ttiw_tune_to_band(solver, &work->wavelet, band_of(work)));
    ttiw_decision decision = work->last_decision;
    if (under_way)
        ttiw_load_decision(&stage->decision, &decision);
    TTIW_TRY(ttiw_setup_settle_again(setup, &decision, under_way ? stage->dt : 0));
    if (!under_way)
        TTIW_TRY(ttiw_find_allowed_courant(&work->unknowns, l->point, &stage->courant));
    TTIW_TRY(ttiw_bound_unknowns(&work->unknowns, stage->courant, l->point, l->lower, l->upper));
    decision = ttiw_decision_of(setup);
    stage->decision = ttiw_store_decision(&decision);
    stage->dt = setup->method.time.dt;
    solver->propagator.statistics.setup_seconds += ttiw_seconds() - start;
    const ttiw_mesh *mesh = &setup->medium.mesh;
    ttiw_log(solver->ctx, TTIW_LOG_INFO,
             "%s: %" PRId64 " steps on %" PRId64 " x %" PRId64 " x %" PRId64 " nodes, %g m apart across and %g m down",
             name_band(work).text, setup->method.time.steps, mesh->shape[0], mesh->shape[1], mesh->shape[2],
             mesh->spacing[0], mesh->spacing[2]);
    return TTIW_OK;
}

static ttiw_status record(ttiw_iterations *work)
{
    ttiw_solver *solver = work->run.solver;
    ttiw_stage *stage = &work->stage;
    const double now = ttiw_seconds();
    stage->seconds += now - work->clock;
    work->clock = now;
    if (!ttiw_grow(&solver->history, solver->history_count, sizeof *solver->history))
        return ttiw_out_of_memory(solver->ctx);
    solver->history[solver->history_count++] =
        (ttiw_iteration){sizeof(ttiw_iteration), (int32_t)stage->band + 1, band_of(work)->top, stage->iteration,
                         work->lbfgs.value,      stage->evaluations,       stage->seconds};
    ttiw_log(solver->ctx, TTIW_LOG_INFO,
             "band %" PRId64 " of %d, iteration %" PRId64 " of %" PRId64
             ": misfit %.4g, which is %.3g%% of the band's first; %.3g s",
             stage->band + 1, ttiw_count_bands(&solver->settings.inversion), stage->iteration,
             band_of(work)->iterations, work->lbfgs.value, 100 * stage->fall, stage->seconds);
    if (!work->run.leads)
        return TTIW_OK;
    TTIW_TRY(ttiw_run_check_drafts(&work->run));
    TTIW_TRY(ttiw_write_iteration(work));
    return ttiw_save_state(work);
}

/*
 * Misfits are relative, so one band's curvature is much like that of the band before, and the optimiser keeps what it
 * has learnt of it. Otherwise the first iterations of each band would go into learning it again.
 */
static bool follows_like_band(const ttiw_iterations *work)
{
    const ttiw_inversion_settings *settings = &work->run.solver->settings.inversion;
    const int band = (int)work->stage.band;
    return band > 0 && work->stage.is_fitted && !settings->born &&
           ttiw_band_at(settings, &work->wavelet, band - 1).misfit == band_of(work)->misfit;
}

/* A band's first gradient takes every shot, so that the illumination is the whole survey's. */
static ttiw_status begin_band(ttiw_iterations *work)
{
    ttiw_lbfgs *l = &work->lbfgs;
    memcpy(work->band_start, l->point, (size_t)l->count * sizeof(float));
    if (!follows_like_band(work))
        l->pairs = 0;
    ttiw_draw_shots(&work->objective, INT64_MAX, 0);
    TTIW_TRY(evaluate_at(work, l->point, &l->value, l->gradient, work->preconditioner.gains));
    if (isnan(l->value))
        return ttiw_fail(l->ctx, work->run.solver->history_count > 0 ? TTIW_ERR_UNFITTED : TTIW_ERR_INPUT,
                         "the records have nothing to fit in %s, within inversion.offsets and inversion.times",
                         name_band(work).text);
    TTIW_TRY(ttiw_invert_illumination(&work->preconditioner));
    work->stage.iteration = 0;
    work->stage.first_misfit = l->value;
    work->stage.fall = 1;
    return record(work);
}

/* Both ends of a step must see the same shots, or the change in the gradient would mostly be that in the shots. */
static ttiw_status draw_subset(ttiw_iterations *work, int64_t count)
{
    ttiw_lbfgs *l = &work->lbfgs;
    ttiw_draw_shots(&work->objective, count, (uint64_t)work->run.solver->history_count);
    return evaluate_at(work, l->point, &l->value, l->gradient, NULL);
}

static ttiw_status take_iteration(ttiw_iterations *work, bool *moved)
{
    const ttiw_solver *solver = work->run.solver;
    const ttiw_inversion_settings *settings = &solver->settings.inversion;
    ttiw_lbfgs *l = &work->lbfgs;
    if (settings->subset.stated && settings->subset.value < (double)solver->setup.survey.shot_count) {
        TTIW_TRY(draw_subset(work, (int64_t)settings->subset.value));
        if (isnan(l->value)) /* The shots that were drawn have no live trace, but some others have. */
            TTIW_TRY(draw_subset(work, solver->setup.survey.shot_count));
    }
    const double before = l->value;
    TTIW_TRY(ttiw_lbfgs_iterate(
        l, &(ttiw_lbfgs_problem){work, evaluate, precondition, size_of, settings->born && !settings->estimates_wavelet},
        moved));
    if (!*moved)
        return ttiw_apply_unknowns(&work->unknowns, l->point, true);
    work->stage.iteration++;
    work->stage.fall *= l->value / before;
    return record(work);
}

static bool is_fitted(const ttiw_iterations *work)
{
    const ttiw_stage *stage = &work->stage;
    const double left = work->lbfgs.value;
    if (work->run.solver->settings.inversion.migrates || band_of(work)->misfit == TTIW_MISFIT_ADAPTIVE)
        return stage->fall < 1 - NO_FALL || left < UNEXPLAINED;
    return left < UNEXPLAINED ||
           (left < HOPELESS && stage->iteration > 0 && stage->fall < pow(1 - SLOW_FALL, (double)stage->iteration));
}

static ttiw_status judge_band(ttiw_iterations *work)
{
    ttiw_solver *solver = work->run.solver;
    if ((work->stage.is_fitted = is_fitted(work)))
        return TTIW_OK;
    memcpy(work->lbfgs.point, work->band_start, (size_t)work->lbfgs.count * sizeof(float));
    ttiw_log(solver->ctx, TTIW_LOG_WARNING,
             "the records cannot be fitted in %s: the misfit went only from %.3g to %.3g, so that band's changes are "
             "undone. %s",
             name_band(work).text, work->stage.first_misfit, work->lbfgs.value,
             solver->settings.inversion.estimates_wavelet
                 ? "They may be mostly noise there, or their geometry or the starting model may be far off"
                 : "They may be mostly noise there. If the wavelet, its delay or its amplitude may be wrong, set "
                   "inversion.estimate_wavelet = yes");
    return ttiw_apply_unknowns(&work->unknowns, work->lbfgs.point, true);
}

static ttiw_status invert_band(ttiw_iterations *work)
{
    TTIW_TRY(set_up_band(work));
    if (work->stage.iteration < 0)
        TTIW_TRY(begin_band(work));
    bool moved = true;
    while (moved && work->stage.iteration < band_of(work)->iterations)
        TTIW_TRY(take_iteration(work, &moved));
    if (!moved)
        ttiw_log(work->run.solver->ctx, TTIW_LOG_INFO, "the misfit falls no further in %s", name_band(work).text);
    return judge_band(work);
}

static ttiw_status start(ttiw_iterations *work)
{
    ttiw_solver *solver = work->run.solver;
    bool restored = false;
    free(solver->history);
    solver->history = NULL;
    solver->history_count = 0;
    TTIW_TRY(ttiw_read_unknowns(&work->unknowns, work->lbfgs.point));
    TTIW_TRY(ttiw_restore_state(work, &restored));
    if (restored)
        ttiw_log(solver->ctx, TTIW_LOG_INFO, "resuming: band %" PRId64 " has had %" PRId64 " iteration(s)",
                 work->stage.band + 1, work->stage.iteration);
    return work->run.leads ? ttiw_prepare_folder(work, restored) : TTIW_OK;
}

static ttiw_status invert(ttiw_iterations *work)
{
    ttiw_solver *solver = work->run.solver;
    ttiw_status status = TTIW_OK;
    TTIW_TRY(start(work));
    for (; status == TTIW_OK && work->stage.band < ttiw_count_bands(&solver->settings.inversion); work->stage.band++) {
        status = invert_band(work);
        work->stage.iteration = -1;
    }
    if (status == TTIW_OK && !work->stage.is_fitted)
        status = ttiw_fail(solver->ctx, TTIW_ERR_UNFITTED,
                           "the misfit does not fall in %s, so the records cannot be fitted", name_band(work).text);
    if (status != TTIW_OK && status != TTIW_ERR_UNFITTED)
        return status;
    if (work->run.leads)
        TTIW_TRY(ttiw_publish_model(work));
    TTIW_TRY(ttiw_group_barrier(solver->setup.processes.world)); /* No process may exit before the model is written. */
    if (status != TTIW_OK)
        ttiw_set_message(solver->ctx, "%s; %s has the best model so far", solver->ctx->message,
                         solver->outputs.files[0].path);
    return status;
}

ttiw_status ttiw_iterate(ttiw_solver *solver)
{
    const ttiw_group *world = solver->setup.processes.world;
    TTIW_SCOPED_RUN ttiw_run *run = NULL;
    if (ttiw_rank_in(world) > 0) /* The leader creates the drafts first. */
        TTIW_TRY(ttiw_group_barrier(world));
    TTIW_TRY(ttiw_run_open(solver, ttiw_rank_in(world) == 0, &run));
    if (run->leads)
        TTIW_TRY(ttiw_group_barrier(world));
    const ttiw_status status = invert((ttiw_iterations *)run);
    if (status == TTIW_OK || status == TTIW_ERR_UNFITTED || solver->history_count == 0)
        return status;
    if (run->leads && run->done > 0 && ttiw_restart_is_in_place(&run->restart))
        ttiw_set_message(solver->ctx, "%s. The finished iterations are safe; run the job again to go on",
                         solver->ctx->message);
    return ttiw_status_after_writing(status);
}
