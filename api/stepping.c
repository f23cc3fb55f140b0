/* The public functions that step a shot by hand. */
#include <math.h>
#include <stdlib.h>

#include "api/staging.h"
#include "propagate/stepper.h"

enum { MOST_SAVED_STATES = 1 << 20 };

typedef struct stepped_shot {
    ttiw_stepper stepper;
    int64_t index;
} stepped_shot;

static void end(void *work)
{
    ttiw_stepper_release(&((stepped_shot *)work)->stepper);
    free(work);
}

static ttiw_status find_shot(const ttiw_solver *solver, stepped_shot **shot)
{
    *shot = solver->propagator.held.work;
    return solver->propagator.held.end == end
               ? TTIW_OK
               : ttiw_refuse(solver->ctx,
                             "no shot is being stepped: begin one, and again after any call that computes another "
                             "or changes the solver");
}

static ttiw_status check_traces(const ttiw_solver *solver, const ttiw_array *array, const ttiw_view *traces)
{
    for (int64_t trace = 0; trace < array->shape[0]; trace++)
        for (int64_t sample = 0; sample < array->shape[2]; sample++)
            if (!isfinite(ttiw_view_get(traces, trace, sample, 0)))
                return ttiw_refuse(solver->ctx, "sample %" PRId64 " of trace %" PRId64 " is not finite", sample, trace);
    return TTIW_OK;
}

ttiw_status ttiw_solver_begin_shot(ttiw_solver *solver, int64_t shot, const ttiw_stepping *how)
{
    if (!solver)
        return TTIW_ERR_INPUT;
    ttiw_context *ctx = solver->ctx;
    TTIW_SOLVER_GUARD(solver);
    ttiw_stepping given = {0};
    if (how && how->struct_size < offsetof(ttiw_stepping, backward_traces))
        return ttiw_refuse(ctx, "the stepping's struct_size is not set");
    if (how)
        TTIW_TRY(ttiw_import_request(ctx, &given, sizeof given, how));
    if (given.saved_states < 0 || given.saved_states > MOST_SAVED_STATES)
        return ttiw_refuse(ctx, "there cannot be %d saved states", given.saved_states);
    TTIW_TRY(ttiw_solver_receiver_count(solver, shot, &(int64_t){0}));
    TTIW_SCOPED_STAGING ttiw_staging staging = {solver};
    ttiw_view traces = {0};
    if (given.backward_traces) {
        ttiw_array array;
        TTIW_TRY(ttiw_import_traces(solver, shot, given.backward_traces, &array));
        TTIW_TRY(ttiw_stage_table(&staging, TTIW_IS_READ, array, &traces));
        TTIW_TRY(check_traces(solver, &array, &traces));
    }

    const ttiw_shot *chosen = &solver->setup.survey.shots[shot];
    TTIW_TRY(ttiw_begin_shot(solver, chosen, 1 + given.saved_states, 0));
    stepped_shot *own = calloc(1, sizeof *own);
    if (!own)
        return ttiw_out_of_memory(ctx);
    *own = (stepped_shot){{&solver->propagator, &solver->setup.wavelet, .slots = given.saved_states}, shot};
    ttiw_status status = ttiw_survey_geometry(&solver->setup.survey, chosen, &own->stepper.geometry);
    if (status == TTIW_OK)
        status = ttiw_stepper_open(&own->stepper, traces.data ? &traces : NULL);
    if (status == TTIW_OK)
        solver->propagator.held = (ttiw_held_work){end, own};
    else
        end(own);
    return status;
}

ttiw_status ttiw_solver_describe_stepped_shot(const ttiw_solver *solver, ttiw_stepped_shot *info)
{
    stepped_shot *shot;
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_TRY(find_shot(solver, &shot));
    const ttiw_time_axis *timing = &solver->setup.method.time;
    const ttiw_stepper *stepper = &shot->stepper;
    const int64_t step = stepper->backward ? timing->steps - 1 - stepper->taken : stepper->taken;
    ttiw_stepped_shot ours = {
        .steps_taken = stepper->taken, .steps = timing->steps, .time = ttiw_time_of_step(timing, step)};
    for (int a = 0; a < 3; a++) {
        ours.corner[a] = ttiw_padded_start(&solver->propagator.subgrid, a);
        ours.shape[a] = ttiw_padded_box(&solver->propagator.subgrid).hi[a];
    }
    return ttiw_export_result(solver->ctx, info, &ours, sizeof ours);
}

ttiw_status ttiw_solver_node_position(const ttiw_solver *solver, const int64_t node[3], double position[3])
{
    if (!solver || !node || !position)
        return solver ? ttiw_refuse(solver->ctx, "an argument is NULL") : TTIW_ERR_INPUT;
    double in_model[3];
    for (int a = 0; a < 3; a++) {
        if (node[a] < -INT32_MAX || node[a] > INT32_MAX)
            return ttiw_refuse(solver->ctx, "there is no node %" PRId64 " along %c", node[a], "xyz"[a]);
        in_model[a] = ttiw_model_node_at(&solver->setup.medium.mesh, a, node[a]);
    }
    ttiw_grid_position(&solver->setup.model.grid, in_model, position);
    return TTIW_OK;
}

ttiw_status ttiw_solver_advance(ttiw_solver *solver, int64_t steps)
{
    stepped_shot *shot;
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    TTIW_TRY(find_shot(solver, &shot));
    return ttiw_stepper_advance(&shot->stepper, steps);
}

/* Domains combine their parts of a wavefield on the host, so with them an array on the device is staged. */
static ttiw_status import_box(ttiw_staging *staging, int use, const int64_t corner[3], const ttiw_array *theirs,
                              ttiw_array *ours)
{
    const ttiw_solver *solver = staging->solver;
    if (!corner)
        return ttiw_refuse(solver->ctx, "the box's corner is NULL");
    TTIW_TRY(ttiw_import_solvers_array(solver, theirs, ours));
    if (theirs->rank < (solver->setup.medium.mesh.shape[1] > 1 ? 3 : 2))
        return ttiw_refuse(solver->ctx, "an array for a box must be [x][y][z], or in 2-D [x][z]");
    return solver->propagator.domains ? ttiw_stage(staging, use, ours) : TTIW_OK;
}

ttiw_status ttiw_solver_advance_with_source(ttiw_solver *solver, const int64_t corner[3], const ttiw_array *for_p,
                                            const ttiw_array *for_m)
{
    stepped_shot *shot;
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    TTIW_TRY(find_shot(solver, &shot));
    TTIW_SCOPED_STAGING ttiw_staging staging = {solver};
    ttiw_array terms[2] = {0};
    for (int u = 0; u < 2; u++)
        if (u ? for_m : for_p)
            TTIW_TRY(import_box(&staging, TTIW_IS_READ, corner, u ? for_m : for_p, &terms[u]));
    return ttiw_stepper_advance_with_source(&shot->stepper, corner, terms);
}

static ttiw_status move_field(ttiw_solver *solver, int32_t how, int32_t field, const int64_t corner[3],
                              const ttiw_array *values)
{
    stepped_shot *shot;
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    TTIW_TRY(find_shot(solver, &shot));
    TTIW_SCOPED_STAGING ttiw_staging staging = {solver};
    ttiw_array array;
    TTIW_TRY(import_box(&staging, how == TTIW_MOVE_READ ? TTIW_IS_WRITTEN : TTIW_IS_READ, corner, values, &array));
    _Static_assert((int)TTIW_WAVEFIELD_P == TTIW_FIELD_P && (int)TTIW_WAVEFIELD_M == TTIW_FIELD_M &&
                       (int)TTIW_WAVEFIELD_PREVIOUS_P == TTIW_FIELD_P_OTHER &&
                       (int)TTIW_WAVEFIELD_PREVIOUS_M == TTIW_FIELD_M_OTHER,
                   "the caller's numbers are the backend's");
    TTIW_TRY(ttiw_stepper_move_field(&shot->stepper, how, field, corner, &array));
    return ttiw_staging_finish(&staging);
}

ttiw_status ttiw_solver_read_wavefield(ttiw_solver *solver, int32_t field, const int64_t corner[3],
                                       const ttiw_array *values)
{
    return move_field(solver, TTIW_MOVE_READ, field, corner, values);
}

ttiw_status ttiw_solver_write_wavefield(ttiw_solver *solver, int32_t field, const int64_t corner[3],
                                        const ttiw_array *values)
{
    return move_field(solver, TTIW_MOVE_WRITE, field, corner, values);
}

static ttiw_status use_slot(ttiw_solver *solver, ttiw_status (*use)(ttiw_stepper *, int32_t), int32_t slot)
{
    stepped_shot *shot;
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    TTIW_TRY(find_shot(solver, &shot));
    return use(&shot->stepper, slot);
}

ttiw_status ttiw_solver_save_state(ttiw_solver *solver, int32_t slot)
{
    return use_slot(solver, ttiw_stepper_save, slot);
}

ttiw_status ttiw_solver_restore_state(ttiw_solver *solver, int32_t slot)
{
    return use_slot(solver, ttiw_stepper_restore, slot);
}

ttiw_status ttiw_solver_read_traces(ttiw_solver *solver, const ttiw_array *traces)
{
    stepped_shot *shot;
    if (!solver)
        return TTIW_ERR_INPUT;
    TTIW_SOLVER_GUARD(solver);
    TTIW_TRY(find_shot(solver, &shot));
    TTIW_SCOPED_STAGING ttiw_staging staging = {solver};
    ttiw_array array;
    ttiw_view view;
    TTIW_TRY(ttiw_import_traces(solver, shot->index, traces, &array));
    TTIW_TRY(ttiw_stage_table(&staging, TTIW_IS_WRITTEN, array, &view));
    TTIW_TRY(ttiw_stepper_read_traces(&shot->stepper, &view));
    return ttiw_staging_finish(&staging);
}
