#include "setup/abilities.h"

#include "backend/engine.h"
#include "backend/selection.h"
#include "base/system.h"

ttiw_problem ttiw_small_problem(const ttiw_setup *setup, ttiw_scheme scheme)
{
    enum { NODES = 32 };
    const int64_t *shape = setup->model.grid.shape;
    return (ttiw_problem){.struct_size = sizeof(ttiw_problem),
                          .scheme = scheme.id,
                          .order = scheme.order,
                          .free_surface = setup->settings->boundary.free_surface.on,
                          .states = 1,
                          .shape = {TTIW_MIN(shape[0], NODES), TTIW_MIN(shape[1], NODES), TTIW_MIN(shape[2], NODES)},
                          .spacing = {1, 1, 1},
                          .dt = 1e-6};
}

/* A backend without an estimate slot can decline a scheme only when it is asked to create a plan. */
static bool takes(ttiw_binding *binding, const ttiw_problem *problem)
{
    int64_t bytes = 0;
    TTIW_SCOPED_ENGINE ttiw_engine engine = {0};
    return (binding->table.estimate ? ttiw_estimate_bytes(binding, problem, &bytes)
                                    : ttiw_engine_create(&engine, binding, problem)) == TTIW_OK;
}

static ttiw_status bind_for_small_job(ttiw_context *ctx, const ttiw_setup *setup, ttiw_binding *binding)
{
    const ttiw_settings *settings = setup->settings;
    const ttiw_scheme best = ttiw_numerics_for(settings, (ttiw_abilities){true}).scheme;
    const ttiw_problem wanted = ttiw_small_problem(setup, best),
                       plain = ttiw_small_problem(setup, (ttiw_scheme){TTIW_SCHEME_STAGGERED, best.order});
    const ttiw_status status = ttiw_select_backend(ctx, &settings->backend, &setup->processes, &wanted, true, binding);
    return status == TTIW_ERR_UNSUPPORTED
               ? ttiw_select_backend(ctx, &settings->backend, &setup->processes, &plain, true, binding)
               : status;
}

ttiw_status ttiw_find_abilities(ttiw_context *ctx, const ttiw_setup *setup, ttiw_binding *binding,
                                ttiw_abilities *abilities)
{
    TTIW_TRY(bind_for_small_job(ctx, setup, binding));
    const ttiw_problem collocated =
        ttiw_small_problem(setup, (ttiw_scheme){TTIW_SCHEME_COLLOCATED, 2 * TTIW_COLLOCATED_RADIUS});
    *abilities = (ttiw_abilities){takes(binding, &collocated), binding->table.features};
    return TTIW_OK;
}

/* A plugin stays loaded, and its device started. Any failure will come again when the job binds the backend. */
static void *bind_and_forget(void *setup)
{
    ttiw_context *ctx = NULL;
    if (ttiw_context_create(&ctx) == TTIW_OK) {
        TTIW_GUARD(ctx);
        bind_for_small_job(ctx, setup, &(ttiw_binding){0});
    }
    ttiw_context_destroy(ctx);
    return NULL;
}

void ttiw_start_device(const ttiw_setup *setup, ttiw_device_start *start)
{
    start->running = ttiw_start_thread(&start->thread, bind_and_forget, (void *)setup);
}

void ttiw_await_device(ttiw_device_start *start)
{
    if (start->running)
        pthread_join(start->thread, NULL);
    start->running = false;
}
