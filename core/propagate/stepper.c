#include "propagate/stepper.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "propagate/field_access.h"
#include "propagate/playback.h"
#include "propagate/recorder.h"

static const ttiw_states own_state = {0, 1};

static const ttiw_time_axis *timing_of(const ttiw_stepper *s)
{
    return &s->propagator->method->time;
}

static size_t bytes_of_rows(const ttiw_stepper *s, int64_t rows)
{
    return (size_t)(rows * s->receivers.set.count * s->propagator->engine.problem.type);
}

static int64_t rows_in_chunk(const ttiw_stepper *s, int64_t first)
{
    return TTIW_MIN(TTIW_CHUNK_STEPS, timing_of(s)->steps - first);
}

static ttiw_status plan_boxes(const ttiw_stepper *s, ttiw_coverage coverage, ttiw_adaptive_box *boxes)
{
    return ttiw_adaptive_box_plan(s->propagator, coverage, s->backward ? &s->receivers.span : &s->sources.span,
                                  &s->receivers.span, boxes);
}

static ttiw_status spread_traces(ttiw_stepper *s, const ttiw_view *traces)
{
    ttiw_playback playback __attribute__((cleanup(ttiw_playback_release))) = {0};
    TTIW_TRY(ttiw_playback_create(s->propagator->ctx, timing_of(s), traces, s->receivers.count, 1, &playback));
    for (int64_t end = timing_of(s)->steps, first; end > 0; end = first) {
        first = TTIW_MAX(0, end - TTIW_CHUNK_STEPS);
        s->receivers.in_memory = s->rows + bytes_of_rows(s, first);
        TTIW_TRY(ttiw_play_back(&playback, first, end - first, &s->receivers));
    }
    return TTIW_OK;
}

ttiw_status ttiw_stepper_open(ttiw_stepper *s, const ttiw_view *traces)
{
    s->backward = traces != NULL;
    s->fed_chunk = -1;
    s->coverage = s->backward ? TTIW_COVER_REACHED : TTIW_COVER_RECORDED;
    s->sources = (ttiw_placed){.sources = true, .rows = TTIW_CHUNK_STEPS};
    s->receivers = (ttiw_placed){.adjoint = s->backward, .rows = TTIW_CHUNK_STEPS};
    TTIW_TRY(ttiw_place_points(s->propagator, &s->geometry, 1, &s->sources));
    TTIW_TRY(ttiw_place_points(s->propagator, &s->geometry, 1, &s->receivers));
    /* The extra chunk at the end is scratch, for rows on their way to or from the backend. */
    s->rows = ttiw_allocate_large(bytes_of_rows(s, timing_of(s)->steps + TTIW_CHUNK_STEPS) + 1, 1);
    s->saved = calloc((size_t)s->slots + 1, sizeof *s->saved);
    if (!s->rows || !s->saved)
        return ttiw_out_of_memory(s->propagator->ctx);
    for (int32_t slot = 0; slot < s->slots; slot++)
        s->saved[slot] = -1;
    if (traces)
        TTIW_TRY(spread_traces(s, traces));
    return plan_boxes(s, s->coverage, &s->boxes);
}

void ttiw_stepper_release(ttiw_stepper *s)
{
    ttiw_adaptive_box_release(&s->boxes);
    ttiw_placed_release(&s->receivers);
    ttiw_placed_release(&s->sources);
    ttiw_geometry_release(&s->geometry);
    free(s->rows);
    free(s->saved);
}

static char *scratch_chunk(const ttiw_stepper *s)
{
    return s->rows + bytes_of_rows(s, timing_of(s)->steps);
}

static ttiw_status collect_rows(ttiw_stepper *s)
{
    const int64_t first = s->first_unread, skipped = first % TTIW_CHUNK_STEPS, rows = s->taken - first;
    if (!s->backward && rows > 0) {
        TTIW_TRY(ttiw_point_set_read(&s->receivers.set, skipped + rows, scratch_chunk(s)));
        memcpy(s->rows + bytes_of_rows(s, first), scratch_chunk(s) + bytes_of_rows(s, skipped), bytes_of_rows(s, rows));
    }
    s->first_unread = s->taken;
    return TTIW_OK;
}

static ttiw_status feed(ttiw_stepper *s, int64_t chunk)
{
    const int64_t first = chunk * TTIW_CHUNK_STEPS, rows = rows_in_chunk(s, first);
    if (chunk == s->fed_chunk)
        return TTIW_OK;
    TTIW_TRY(s->backward ? ttiw_point_set_write(&s->receivers.set, rows, s->rows + bytes_of_rows(s, first))
                         : ttiw_feed_sources(s->propagator, &s->geometry, 1, &s->sources, s->wavelet, first, rows));
    s->fed_chunk = chunk;
    return TTIW_OK;
}

static ttiw_status blown_up(const ttiw_stepper *s)
{
    return ttiw_fail(s->propagator->ctx, TTIW_ERR_UNSTABLE, "the wavefield stopped being finite by step %" PRId64,
                     s->taken);
}

/* The terms may be NULL. Their boxes are in the padded frame. */
static ttiw_status take_step(ttiw_stepper *s, const ttiw_box *boxes, const ttiw_array *terms)
{
    ttiw_propagator *propagator = s->propagator;
    const int64_t steps = timing_of(s)->steps, step = s->backward ? steps - 1 - s->taken : s->taken,
                  row = step % TTIW_CHUNK_STEPS;
    const ttiw_box *box = ttiw_adaptive_box_at(&s->boxes, s->taken);
    TTIW_TRY(feed(s, step / TTIW_CHUNK_STEPS));
    if (!s->backward)
        TTIW_TRY(ttiw_point_set_record(&s->receivers.set, row));
    TTIW_TRY(
        ttiw_propagator_advance(propagator, own_state, box, s->backward ? &s->receivers.set : &s->sources.set, row));
    for (int u = 0; u < 2 && terms; u++)
        if (terms[u].data)
            TTIW_TRY(ttiw_move_field(propagator, TTIW_MOVE_ADD_SOURCE, TTIW_FIELD_P_OTHER + u, &boxes[u], &terms[u]));
    TTIW_TRY(ttiw_propagator_finish_step(propagator, own_state, box, -1));
    if (++s->taken % TTIW_CHUNK_STEPS != 0 && s->taken < steps)
        return TTIW_OK;
    double largest = 0;
    TTIW_TRY(collect_rows(s));
    TTIW_TRY(ttiw_engine_norm(&propagator->engine, 0, &largest));
    return isfinite(largest) ? TTIW_OK : blown_up(s);
}

static ttiw_status check_steps(const ttiw_stepper *s, int64_t steps)
{
    const int64_t left = timing_of(s)->steps - s->taken;
    return steps >= 0 && steps <= left
               ? TTIW_OK
               : ttiw_refuse(s->propagator->ctx, "cannot take %" PRId64 " step(s): the shot has %" PRId64 " left",
                             steps, left);
}

ttiw_status ttiw_stepper_advance(ttiw_stepper *s, int64_t steps)
{
    TTIW_TRY(check_steps(s, steps));
    const double start = ttiw_seconds();
    for (const ttiw_batch batch = {.count = 1, .shots_wanted = 1}; steps > 0; steps--) {
        TTIW_TRY(take_step(s, NULL, NULL));
        TTIW_TRY(ttiw_report_steps(s->propagator, &batch, s->taken));
    }
    s->propagator->statistics.step_seconds += ttiw_seconds() - start;
    return TTIW_OK;
}

static ttiw_status go_to(ttiw_stepper *s, int64_t taken)
{
    TTIW_TRY(collect_rows(s));
    s->taken = s->first_unread = taken;
    return TTIW_OK;
}

/*
 * A shot starts with the time loop's boxes, so that it is as fast and gives the same bits. Those leave out nodes that
 * cannot affect the record. If any has been left out by the time that the caller wants the wavefield, the steps so far
 * are taken again.
 */
static ttiw_status cover(ttiw_stepper *s, ttiw_coverage coverage)
{
    if (coverage <= s->coverage)
        return TTIW_OK;
    if (coverage == TTIW_COVER_ALL)
        TTIW_TRY(cover(s, TTIW_COVER_REACHED));
    ttiw_adaptive_box wider = {0};
    TTIW_TRY(plan_boxes(s, coverage, &wider));
    const int64_t taken = s->taken;
    const bool is_short =
        coverage == TTIW_COVER_REACHED &&
        memcmp(wider.boxes, s->boxes.boxes, (size_t)TTIW_CEIL_DIV(taken, wider.stage_steps) * sizeof(ttiw_box)) != 0;
    ttiw_adaptive_box_release(&s->boxes);
    s->boxes = wider;
    s->coverage = coverage;
    if (!is_short)
        return TTIW_OK;
    TTIW_TRY(go_to(s, 0));
    TTIW_TRY(ttiw_engine_zero(&s->propagator->engine, own_state));
    return ttiw_stepper_advance(s, taken);
}

static ttiw_status check_slot(const ttiw_stepper *s, int32_t slot)
{
    return slot >= 0 && slot < s->slots
               ? TTIW_OK
               : ttiw_refuse(s->propagator->ctx, "there is no slot %d: the shot began with room for %d saved state(s)",
                             slot, s->slots);
}

ttiw_status ttiw_stepper_save(ttiw_stepper *s, int32_t slot)
{
    TTIW_TRY(check_slot(s, slot));
    TTIW_TRY(cover(s, TTIW_COVER_REACHED));
    s->saved[slot] = s->taken;
    return ttiw_engine_copy(&s->propagator->engine, 1 + slot, 0);
}

ttiw_status ttiw_stepper_restore(ttiw_stepper *s, int32_t slot)
{
    TTIW_TRY(check_slot(s, slot));
    if (s->saved[slot] < 0)
        return ttiw_refuse(s->propagator->ctx, "no state has been saved in slot %d", slot);
    TTIW_TRY(go_to(s, s->saved[slot]));
    return ttiw_engine_copy(&s->propagator->engine, 0, 1 + slot);
}

ttiw_status ttiw_stepper_read_traces(ttiw_stepper *s, const ttiw_view *traces)
{
    const ttiw_propagator *propagator = s->propagator;
    const int32_t type = propagator->engine.problem.type;
    if (s->backward)
        return ttiw_refuse(propagator->ctx, "a shot that goes backward records no traces");
    TTIW_TRY(collect_rows(s));
    ttiw_recorder recorder __attribute__((cleanup(ttiw_recorder_release))) = {0};
    TTIW_TRY(ttiw_recorder_create(propagator->ctx, timing_of(s), traces, s->receivers.count, type, &recorder));
    ttiw_restart_rows(&s->receivers);
    s->receivers.in_memory = scratch_chunk(s);
    for (int64_t first = 0; first < timing_of(s)->steps; first += TTIW_CHUNK_STEPS) {
        const int64_t rows = rows_in_chunk(s, first), taken = TTIW_MAX(0, TTIW_MIN(rows, s->taken - first));
        void *samples = ttiw_recorder_row(&recorder, first);
        memset(scratch_chunk(s), 0, bytes_of_rows(s, rows));
        memcpy(scratch_chunk(s), s->rows + bytes_of_rows(s, first), bytes_of_rows(s, taken));
        TTIW_TRY(ttiw_read_rows(&s->receivers, rows, samples));
        TTIW_TRY(ttiw_all_sum(propagator->domains, type, samples, rows * s->receivers.count));
        if (!ttiw_recorder_flush(&recorder, first + rows))
            return blown_up(s);
    }
    return ttiw_recorder_finish(propagator->ctx, &recorder);
}

ttiw_status ttiw_stepper_move_field(ttiw_stepper *s, int32_t how, int32_t field, const int64_t corner[3],
                                    const ttiw_array *array)
{
    ttiw_box box;
    TTIW_TRY(ttiw_check_field_access(s->propagator, how, field, corner, array, &box));
    TTIW_TRY(cover(s, how == TTIW_MOVE_READ ? TTIW_COVER_REACHED : TTIW_COVER_ALL));
    return ttiw_move_field(s->propagator, how, field, &box, array);
}

ttiw_status ttiw_stepper_advance_with_source(ttiw_stepper *s, const int64_t corner[3], const ttiw_array terms[2])
{
    ttiw_box boxes[2] = {0};
    TTIW_TRY(check_steps(s, 1));
    for (int u = 0; u < 2; u++)
        if (terms[u].data)
            TTIW_TRY(ttiw_check_field_access(s->propagator, TTIW_MOVE_ADD_SOURCE, TTIW_FIELD_P_OTHER + u, corner,
                                             &terms[u], &boxes[u]));
    TTIW_TRY(cover(s, TTIW_COVER_ALL));
    return take_step(s, boxes, terms);
}
