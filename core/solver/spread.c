#include "solver/spread.h"

#include <math.h>
#include <stdlib.h>

#include "acquisition/interpolation.h"
#include "base/system.h"
#include "parallel/domain.h"

enum { POINTS_WORTH_A_THREAD = 2048 };

typedef struct placing {
    const ttiw_solver *solver;
    ttiw_receiver *stations;
    ttiw_point *points;
    ttiw_read_result failures[TTIW_MOST_WORKERS];
} placing;

static void weigh_point(void *argument, int worker, int64_t index)
{
    placing *job = argument;
    const ttiw_solver *solver = job->solver;
    double node[3];
    ttiw_locate_inside(&solver->model.grid, job->stations[index].position, node);
    int64_t state = job->points[index].state;
    job->points[index] =
        ttiw_point_in_window(&solver->engine.window, node, ttiw_job_choice(solver->job, TTIW_KEY_INTERPOLATION));
    job->points[index].state = state;
    if (!ttiw_job_choice(solver->job, TTIW_KEY_QP_WEIGHTING) || job->failures[worker].error)
        return;
    double eta = 0;
    job->failures[worker] = ttiw_eta_near(&solver->model, node, &eta);
    ttiw_weigh_as_qp(eta, &job->points[index]);
}

static ttiw_status list_stations(const ttiw_survey *survey, const ttiw_shot *shot, bool sources, ttiw_receiver *out)
{
    for (int64_t k = 0; sources && k < shot->sources.count; k++)
        memcpy(out[k].position, survey->sources.list[shot->sources.first + k].position, sizeof out[k].position);
    return sources ? TTIW_OK : ttiw_survey_receivers(survey, shot, out);
}

static int64_t count_of(const ttiw_shot *shot, bool sources)
{
    return sources ? shot->sources.count : shot->receivers;
}

ttiw_status ttiw_place_spread(const ttiw_solver *solver, const ttiw_batch *batch, ttiw_spread *spread)
{
    const bool sources = spread->sources;
    int64_t count = 0;
    for (int32_t state = 0; state < batch->count; state++)
        count += count_of(batch->shots[state], sources);
    TTIW_SCOPED ttiw_receiver *stations = calloc((size_t)count + 1, sizeof *stations);
    TTIW_SCOPED ttiw_point *points = calloc((size_t)count + 1, sizeof *points);
    if (!stations || !points)
        return ttiw_out_of_memory(solver->ctx);
    for (int64_t state = 0, at = 0; state < batch->count; state++) {
        TTIW_TRY(list_stations(&solver->survey, batch->shots[state], sources, stations + at));
        for (int64_t k = 0; k < count_of(batch->shots[state], sources); k++)
            points[at++].state = spread->state + state;
    }
    int workers = (int)TTIW_MIN(1 + count / POINTS_WORTH_A_THREAD, ttiw_worker_count());
    placing job = {solver, stations, points};
    ttiw_parallel_for(workers, count, weigh_point, &job);
    for (int worker = 0; worker < workers; worker++)
        TTIW_TRY(ttiw_model_status(&solver->model, job.failures[worker]));

    spread->span = points[0].box;
    for (int64_t k = 1; k < count; k++)
        spread->span = ttiw_enclose(&spread->span, &points[k].box);
    ttiw_point_list list = {sizeof list, sources != spread->adjoint, points, count, spread->rows};
    for (int64_t k = 0; k < count && solver->ctx->crew; k++)
        ttiw_confine_point(solver, list.injected, &points[k]);
    return ttiw_point_set_create(&spread->set, &solver->engine, &list);
}

void ttiw_spread_release(ttiw_spread *spread)
{
    ttiw_point_set_destroy(&spread->set);
}

static double cell_volume(const ttiw_grid *grid)
{
    double volume = 1;
    for (int a = 0; a < 3; a++)
        volume *= grid->shape[a] > 1 ? grid->spacing[a] : 1;
    return volume;
}

ttiw_status ttiw_feed_sources(const ttiw_solver *solver, const ttiw_batch *batch, const ttiw_spread *sources,
                              const ttiw_wavelet *wavelet, int64_t first, int64_t rows)
{
    const ttiw_problem *problem = &solver->engine.problem;
    TTIW_SCOPED void *memory = malloc((size_t)(rows * sources->set.count * problem->type + 1));
    TTIW_SCOPED double *wave = calloc((size_t)rows, sizeof *wave);
    if (!memory || !wave)
        return ttiw_out_of_memory(solver->ctx);
    ttiw_view samples = {sizeof samples, problem->type, memory, {sources->set.count, 1, 0}};
    double volume = cell_volume(&solver->model.grid), delay = NAN;

    for (int64_t state = 0, column = 0; state < batch->count; state++) {
        const ttiw_station_group *group = &batch->shots[state]->sources;
        for (int64_t k = 0; k < group->count; k++, column++) {
            const ttiw_station *source = &solver->survey.sources.list[group->first + k];
            for (int64_t row = 0; row < rows; row++) {
                if (source->delay != delay)
                    wave[row] =
                        ttiw_wavelet_at(wavelet, (double)(first + row) * problem->dt - source->delay, problem->dt);
                ttiw_view_set(&samples, row, column, 0, source->amplitude * wave[row] / volume);
            }
            delay = source->delay;
        }
    }
    return ttiw_point_set_write(&sources->set, rows, memory);
}

ttiw_status ttiw_hear_sources(const ttiw_solver *solver, const ttiw_shot *shot, const ttiw_spread *sources,
                              double factor, ttiw_wavelet *wavelet)
{
    const ttiw_problem *problem = &solver->engine.problem;
    TTIW_SCOPED void *memory = malloc((size_t)(sources->rows * sources->set.count * problem->type + 1));
    if (!memory)
        return ttiw_out_of_memory(solver->ctx);
    TTIW_TRY(ttiw_point_set_read(&sources->set, sources->rows, memory));
    const ttiw_view samples = {sizeof samples, problem->type, memory, {sources->set.count, 1, 0}};
    factor /= cell_volume(&solver->model.grid);
    for (int64_t k = 0; k < shot->sources.count; k++) {
        const ttiw_station *source = &solver->survey.sources.list[shot->sources.first + k];
        for (int64_t row = 0; row < sources->rows; row++)
            ttiw_wavelet_add(wavelet, (double)row * problem->dt - source->delay, problem->dt,
                             factor * source->amplitude * ttiw_view_get(&samples, row, k, 0));
        TTIW_TRY(ttiw_poll(solver->ctx));
    }
    return TTIW_OK;
}
