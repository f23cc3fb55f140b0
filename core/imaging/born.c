/* Born modelling: a second wavefield follows the forward one, which scatters into it after every step. */
#include "imaging/imaging.h"
#include "solver/spread.h"

typedef struct scattering {
    ttiw_solver *solver;
    uint32_t images;
    const ttiw_point_set *sources; /* Of the change in the wavelet; empty if there is none. */
} scattering;

static ttiw_status follow(void *argument, int64_t step, const ttiw_box *box)
{
    const scattering *job = argument;
    TTIW_TRY(ttiw_take_step(job->solver, (ttiw_states){TTIW_PARTNER_STATE, 1}, box, job->sources, step));
    if (!box || !job->images)
        return TTIW_OK;
    return ttiw_engine_scatter(&job->solver->engine, &(ttiw_pairing){sizeof(ttiw_pairing), job->images,
                                                                     TTIW_FORWARD_STATE, TTIW_PARTNER_STATE, *box});
}

static ttiw_status add_wavelet(ttiw_solver *solver, const ttiw_batch *batch, const ttiw_parameter_views *changes,
                               ttiw_spread *sources)
{
    TTIW_SCOPED_WAVELET ttiw_wavelet wavelet = {0};
    TTIW_TRY(ttiw_wavelet_of_views(solver->ctx, changes, true, &wavelet));
    TTIW_TRY(ttiw_place_spread(solver, batch, sources));
    return ttiw_feed_sources(solver, batch, sources, &wavelet, 0, sources->rows);
}

ttiw_status ttiw_solver_born_shot(ttiw_solver *solver, int64_t shot, const ttiw_parameters *change,
                                  const ttiw_array *traces)
{
    ttiw_view view;
    TTIW_TRY(ttiw_import_traces(solver, shot, traces, &view));
    TTIW_GUARD(solver->ctx);
    ttiw_parameter_views changes;
    TTIW_TRY(ttiw_check_linearisable(solver));
    TTIW_TRY(ttiw_import_parameters(solver, change, &changes));
    TTIW_TRY(ttiw_check_parameters(solver, &changes));

    const ttiw_shot *chosen = &solver->survey.shots[shot];
    TTIW_SCOPED_SPREAD ttiw_spread sources = {
        .sources = true, .state = TTIW_PARTNER_STATE, .rows = solver->timing.steps};
    scattering job = {solver, ttiw_images_of(changes.model), &sources.set};
    TTIW_TRY(ttiw_stage_shot(solver, chosen, TTIW_WORKING_STATES, job.images));
    const ttiw_batch batch = {.shots = &chosen,
                              .count = 1,
                              .traces = view,
                              .shots_wanted = 1,
                              .coverage = ttiw_linear_coverage(solver, job.images),
                              .recorded_state = TTIW_PARTNER_STATE,
                              .after_step = follow,
                              .argument = &job};
    TTIW_TRY(ttiw_engine_zero(&solver->engine, (ttiw_states){TTIW_PARTNER_STATE, 1}));
    TTIW_TRY(ttiw_write_changes(&solver->engine, changes.model));
    if (changes.wavelet.data)
        TTIW_TRY(add_wavelet(solver, &batch, &changes, &sources));
    return ttiw_step_batch(solver, &batch);
}
