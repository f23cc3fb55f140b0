/* Puts a shot on the backend: an engine that holds its window, with the wavefield as the shot starts. */
#include <string.h>

#include "base/system.h"
#include "parallel/domain.h"

static bool has_room(const ttiw_engine *engine, int32_t states, uint32_t imaged)
{
    return engine->plan && engine->problem.states >= states && !(imaged & ~engine->imaged);
}

static ttiw_status load(ttiw_solver *solver, const ttiw_window *window, int32_t states, uint32_t imaged)
{
    ttiw_engine *engine = &solver->engine;
    ttiw_problem problem = ttiw_problem_of_window(solver, window, states);
    problem.imaged = imaged;
    solver->loaded = false;
    if (!has_room(engine, states, imaged) || problem.constant != engine->problem.constant ||
        memcmp(problem.shape, engine->problem.shape, sizeof problem.shape) != 0) {
        ttiw_engine_destroy(engine);
        TTIW_TRY(ttiw_engine_create(engine, &solver->backend, &problem));
        solver->at_rest = true;
    }
    ttiw_speed_map_release(&solver->speeds);
    if (solver->adaptive)
        TTIW_TRY(ttiw_speed_map_create(solver->ctx, ttiw_untrimmed_box(window).hi, &solver->speeds));
    TTIW_TRY(ttiw_engine_load(engine, window, solver->adaptive ? &solver->speeds : NULL));
    if (solver->adaptive)
        TTIW_TRY(ttiw_speed_map_finish(&solver->speeds, solver->ctx->crew));
    if (solver->ctx->crew)
        TTIW_TRY(ttiw_prepare_halos(solver));
    solver->loaded = true;
    return TTIW_OK;
}

ttiw_status ttiw_stage_shot(ttiw_solver *solver, const ttiw_shot *shot, int32_t states, uint32_t imaged)
{
    double start = ttiw_seconds();
    TTIW_TRY(ttiw_check_crew(solver));
    const ttiw_window whole = ttiw_window_of_shot(solver, shot),
                      window = ttiw_domain_of(solver, &whole, ttiw_rank_in(solver->ctx->crew));
    if (!solver->loaded || !has_room(&solver->engine, states, imaged) ||
        memcmp(&window.inner, &solver->engine.window.inner, sizeof window.inner) != 0)
        TTIW_TRY(load(solver, &window, states, imaged));
    const int32_t starting = TTIW_MIN(states, solver->batch);
    bool at_rest = solver->at_rest;
    solver->at_rest = false;
    for (int32_t state = 0; state < starting && ttiw_starts_random(solver); state++)
        TTIW_TRY(ttiw_fill_with_noise(&solver->engine, state));
    if (!at_rest && !ttiw_starts_random(solver))
        TTIW_TRY(ttiw_engine_zero(&solver->engine, (ttiw_states){0, starting}));
    TTIW_TRY(ttiw_engine_wait(&solver->engine, TTIW_WAIT_ALL));
    solver->statistics.setup_seconds += ttiw_seconds() - start;
    return TTIW_OK;
}
