#include "imaging/history.h"

#include <stdlib.h>

#include "base/system.h"
#include "imaging/schedule.h"

static int64_t steps_before(const ttiw_history *history, int64_t frame)
{
    const ttiw_storage *storage = &history->solver->storage;
    return TTIW_MAX(0, history->solver->timing.steps - (storage->frames - frame) * storage->stride);
}

static void plan_next(ttiw_history *history, int64_t wanted)
{
    history->next_kept =
        history->frame + ttiw_next_checkpoint(wanted - history->frame, history->solver->storage.slots - history->depth);
}

ttiw_status ttiw_history_open(ttiw_solver *solver, const ttiw_batch *batch, const ttiw_box *receivers,
                              ttiw_history *history)
{
    const ttiw_storage *storage = &solver->storage;
    *history = (ttiw_history){solver, batch, .sources = {.sources = true, .rows = solver->timing.steps}};
    TTIW_TRY(ttiw_place_spread(solver, batch, &history->sources));
    TTIW_TRY(ttiw_feed_sources(solver, batch, &history->sources, &solver->wavelet, 0, solver->timing.steps));
    TTIW_TRY(ttiw_plan_reach(solver, batch->coverage, &history->sources.span, receivers, &history->reach));
    if (!batch->after_step)
        return TTIW_OK;
    history->held = calloc((size_t)storage->slots + 1, sizeof *history->held);
    history->host_slots =
        ttiw_allocate_large(1 + (storage->on_host ? (size_t)(storage->slots * storage->slot_bytes) : 0), 1);
    if (!history->held || !history->host_slots)
        return ttiw_out_of_memory(solver->ctx);

    plan_next(history, storage->frames);
    return TTIW_OK;
}

void ttiw_history_close(ttiw_history *history)
{
    ttiw_spread_release(&history->sources);
    free(history->reach.boxes);
    free(history->held);
    free(history->host_slots);
}

/* Between the forward state and the last slot in use. */
static ttiw_status move(const ttiw_history *history, bool keeps)
{
    const ttiw_engine *engine = &history->solver->engine;
    const ttiw_storage *storage = &history->solver->storage;
    const int32_t slot = TTIW_WORKING_STATES + (int32_t)history->depth - 1;
    if (!storage->on_host)
        return ttiw_engine_copy(engine, keeps ? slot : TTIW_FORWARD_STATE, keeps ? TTIW_FORWARD_STATE : slot);
    const ttiw_box whole = ttiw_whole_box(engine->problem.shape);
    char *memory = history->host_slots + (history->depth - 1) * storage->slot_bytes;
    for (int32_t field = TTIW_FIELD_P; field <= TTIW_FIELD_M_OTHER; field++) {
        const ttiw_view view = ttiw_packed_view(&whole, engine->problem.type,
                                                memory + field * ttiw_box_nodes(&whole) * engine->problem.type);
        TTIW_TRY((keeps ? ttiw_engine_read : ttiw_engine_write)(engine, TTIW_FORWARD_STATE, field, &whole, &view));
    }
    return TTIW_OK;
}

/* After a step on the way to the wanted frame. */
static ttiw_status note_step(ttiw_history *history, int64_t step, int64_t wanted)
{
    if (step + 1 != steps_before(history, history->frame + 1))
        return TTIW_OK;
    if (++history->frame != history->next_kept || history->frame == wanted)
        return TTIW_OK;
    history->held[history->depth++] = history->frame;
    plan_next(history, wanted);
    return move(history, true);
}

ttiw_status ttiw_history_keep(void *history, int64_t step, const ttiw_box *box)
{
    (void)box;
    return note_step(history, step, ((ttiw_history *)history)->solver->storage.frames);
}

static ttiw_status recompute(ttiw_history *history, int64_t wanted)
{
    ttiw_solver *solver = history->solver;
    const ttiw_states forward = {TTIW_FORWARD_STATE, 1};
    history->frame = history->depth > 0 ? history->held[history->depth - 1] : 0;
    TTIW_TRY(history->depth > 0 ? move(history, false) : ttiw_engine_zero(&solver->engine, forward));
    plan_next(history, wanted);
    for (int64_t step = steps_before(history, history->frame); history->frame < wanted; step++) {
        TTIW_TRY(ttiw_take_step(solver, forward, ttiw_reach_at(&history->reach, step), &history->sources.set, step));
        TTIW_TRY(note_step(history, step, wanted));
        TTIW_TRY(ttiw_report_steps(solver, history->batch, ++history->steps_done));
    }
    return TTIW_OK;
}

ttiw_status ttiw_history_recall(ttiw_history *history, int64_t step, int32_t *state)
{
    const ttiw_storage *storage = &history->solver->storage;
    const int64_t later = history->solver->timing.steps - 1 - step, wanted = storage->frames - later / storage->stride;
    *state = later % storage->stride == 0 ? TTIW_FORWARD_STATE : -1;
    if (*state < 0 || wanted == history->frame)
        return TTIW_OK;
    if (history->depth == 0 || history->held[history->depth - 1] != wanted)
        return recompute(history, wanted);
    if (storage->on_host)
        TTIW_TRY(move(history, false));
    else
        *state = TTIW_WORKING_STATES + (int32_t)history->depth - 1;
    history->depth--;
    return TTIW_OK;
}
