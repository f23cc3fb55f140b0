/* A job's first shot, timed from its files to its traces. */
#include <math.h>
#include <stdlib.h>

#include "timing/power.h"
#include "timing/timer.h"

static ttiw_status after_step(void *argument, int64_t step, const ttiw_box *box)
{
    (void)step;
    (void)box;
    return keep_pace(argument);
}

static ttiw_status model_shot(ttiw_solver *solver, pace *p, power_meter *meter, measurement *m)
{
    const ttiw_shot *shot = solver->setup.survey.shots;
    const int64_t samples = solver->setup.method.time.samples;
    TTIW_SCOPED float *traces = calloc((size_t)shot->receivers + 1, (size_t)samples * sizeof *traces);
    if (!traces)
        return ttiw_out_of_memory(solver->ctx);
    TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
    TTIW_TRY(ttiw_survey_geometry(&solver->setup.survey, shot, &geometry));
    const ttiw_batch batch = {.shots = &geometry,
                              .count = 1,
                              .wavelet = &solver->setup.wavelet,
                              .traces = {sizeof(ttiw_view), TTIW_FLOAT32, traces, {samples, 1, 0}},
                              .shots_wanted = 1,
                              .after_step = after_step,
                              .argument = p};
    TTIW_TRY(ttiw_begin_shot(solver, shot, 1, 0));
    const double warm_up_nodes = solver->propagator.statistics.node_steps;
    start_meter(meter);
    const ttiw_status status = ttiw_step_batch(&solver->propagator, &batch);
    m->watts = stop_meter(meter);
    m->node_steps = solver->propagator.statistics.node_steps - warm_up_nodes;
    return status;
}

ttiw_status time_shot(const ttiw_job *job, ttiw_solver **solver, measurement *m)
{
    double setup[MOST_REPEATS], warming[MOST_REPEATS], stepping[MOST_REPEATS], whole[MOST_REPEATS];
    power_meter meter = {0};
    open_meter(&(*solver)->setup.backend.device, &meter, m);
    for (int k = 0; k < m->repeats; k++) {
        if (k > 0) {
            ttiw_context_set_log(job->ctx, NULL, NULL); /* Each repeat would give the same warnings. */
            ttiw_solver_destroy(*solver);
            *solver = NULL;
            TTIW_TRY(ttiw_solver_create(job, solver));
        }
        pace p;
        TTIW_TRY(warm_up(*solver, m, &p));
        TTIW_TRY(model_shot(*solver, &p, &meter, m));
        setup[k] = (*solver)->propagator.statistics.setup_seconds;
        warming[k] = m->warm_up_seconds;
        stepping[k] = (*solver)->propagator.statistics.step_seconds;
        whole[k] = setup[k] + warming[k] + stepping[k];
    }
    m->setup_seconds = summarise(setup, m->repeats).median;
    m->warm_up_seconds = summarise(warming, m->repeats).median;
    m->stepping = summarise(stepping, m->repeats);
    m->shot = summarise(whole, m->repeats);
    ttiw_summary summary = {.struct_size = sizeof summary};
    TTIW_TRY(ttiw_solver_summary(*solver, &summary));
    m->accuracy = summary.accuracy > 0 ? summary.accuracy : NAN;
    m->estimated_error = summary.estimated_error;
    return TTIW_OK;
}
