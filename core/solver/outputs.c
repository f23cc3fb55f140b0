/* The shapes of the output files. */
#include <math.h>
#include <stdlib.h>

#include "solver/solver.h"

static void add_axis(ttiw_dataset *dataset, ttiw_axis axis)
{
    dataset->axes[dataset->rank++] = axis;
}

static ttiw_status plan_traces(const ttiw_solver *solver, ttiw_outputs *outputs)
{
    const ttiw_survey *survey = &solver->survey;
    if (survey->traces == 0)
        return ttiw_reject(solver->job, TTIW_KEY_TRACES, "no receiver lies in the model, so there would be no traces");
    TTIW_SCOPED char *description = ttiw_describe_job(solver, TTIW_MODELLED);
    if (!description)
        return ttiw_out_of_memory(solver->ctx);
    ttiw_dataset dataset = {.format = ttiw_format_of(outputs->paths[TTIW_TRACE_FILE]),
                            .description = description,
                            .ensemble_traces = survey->most_receivers};
    for (int a = 0; a < 3; a++) {
        double *largest = a == 2 ? &dataset.largest_depth : &dataset.largest_coordinate;
        *largest = fmax(*largest, fmax(fabs(survey->least[a]), fabs(survey->greatest[a])));
    }
    bool by_shot = survey->shot_count > 1 && survey->fewest_receivers == survey->most_receivers;
    if (survey->fewest_receivers < survey->most_receivers && dataset.format == TTIW_NPY)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING,
                 "the shots differ in their receivers, so the .npy file is [trace, sample] and does not say where each "
                 "begins; .sgy and .su do");
    if (by_shot)
        add_axis(&dataset, (ttiw_axis){survey->shot_count, 1, 1, "shot", ""});
    add_axis(&dataset, (ttiw_axis){by_shot ? survey->most_receivers : survey->traces, 1, 1, "trace", ""});
    add_axis(&dataset, (ttiw_axis){solver->timing.samples, solver->timing.filter.to, 0, "time", "s"});
    return ttiw_blame(solver->job, TTIW_KEY_TRACES,
                      ttiw_writer_create(solver->ctx, &dataset, &outputs->writers[TTIW_TRACE_FILE]));
}

static ttiw_status settle_snapshot_box(const ttiw_solver *solver, ttiw_box *box)
{
    const ttiw_grid *grid = &solver->model.grid;
    const ttiw_value *value = ttiw_job_value(solver->job, TTIW_KEY_SNAPSHOT_BOX);
    *box = ttiw_whole_box(grid->shape);
    if (!value->given)
        return TTIW_OK;
    if (value->count == 4 && grid->shape[1] > 1)
        return ttiw_reject(solver->job, TTIW_KEY_SNAPSHOT_BOX, "a 3-D model needs x, y and z for each corner");
    double nodes[2][3], unit = ttiw_position_unit(solver->job);
    for (int corner = 0; corner < 2; corner++) {
        const double *given = value->numbers + corner * value->count / 2;
        double position[3] = {unit * given[0], value->count == 4 ? grid->origin[1] : unit * given[1],
                              unit * given[value->count / 2 - 1]};
        if (!ttiw_locate_inside(grid, position, nodes[corner]))
            return ttiw_blame(solver->job, TTIW_KEY_SNAPSHOT_BOX,
                              ttiw_refuse_outside(solver->ctx, grid, "a corner is at", position));
    }
    for (int a = 0; a < 3; a++) {
        if (grid->shape[a] > 1) {
            box->lo[a] = llround(fmin(nodes[0][a], nodes[1][a]));
            box->hi[a] = llround(fmax(nodes[0][a], nodes[1][a])) + 1;
        }
    }
    return TTIW_OK;
}

static ttiw_status plan_snapshots(const ttiw_solver *solver, ttiw_outputs *outputs)
{
    static const char *const labels[] = {"x", "y", "z"};
    const ttiw_timing *timing = &solver->timing;
    const ttiw_grid *grid = &solver->model.grid;
    double steps = fmax(1, round(ttiw_job_number(solver->job, TTIW_KEY_SNAPSHOT_INTERVAL, 0) / timing->dt));
    if (steps >= (double)timing->recorded_steps)
        return ttiw_reject(solver->job, TTIW_KEY_SNAPSHOT_INTERVAL, "the record lasts only %g s",
                           (double)(timing->recorded_steps - 1) * timing->dt);
    outputs->frame_steps = (int64_t)steps;
    outputs->frames = (timing->recorded_steps - 1) / outputs->frame_steps + 1;
    const ttiw_box *box = &outputs->snapshot_box;
    TTIW_TRY(settle_snapshot_box(solver, &outputs->snapshot_box));

    ttiw_dataset dataset = {.format = ttiw_format_of(outputs->paths[TTIW_SNAPSHOT_FILE]),
                            .rotation = grid->rotation,
                            .mirrored = grid->mirrored};
    if (solver->survey.shot_count > 1)
        add_axis(&dataset, (ttiw_axis){solver->survey.shot_count, 1, 1, "shot", ""});
    add_axis(&dataset, (ttiw_axis){outputs->frames, steps * timing->dt, 0, "time", "s"});
    double corner[3];
    ttiw_grid_position(grid, (double[]){(double)box->lo[0], (double)box->lo[1], (double)box->lo[2]}, corner);
    for (int a = 0; a < 3; a++)
        add_axis(&dataset, (ttiw_axis){ttiw_box_length(box, a), grid->spacing[a], corner[a], labels[a], "m"});
    return ttiw_blame(solver->job, TTIW_KEY_SNAPSHOTS,
                      ttiw_writer_create(solver->ctx, &dataset, &outputs->writers[TTIW_SNAPSHOT_FILE]));
}

static ttiw_status plan_images(const ttiw_solver *solver, ttiw_outputs *outputs)
{
    static const char *const contents[] = {"migrated image, filtered and compensated", "raw migrated image",
                                           "illumination"};
    for (int k = 0; k < TTIW_OUTPUT_FILES && ttiw_job_given(solver->job, TTIW_KEY_IMAGE); k++) {
        const ttiw_key key = (ttiw_key)(TTIW_KEY_IMAGE + k);
        TTIW_SCOPED char *description = ttiw_describe_job(solver, contents[k]);
        if (!description)
            return ttiw_out_of_memory(solver->ctx);
        outputs->paths[k] = ttiw_job_value(solver->job, key)->path;
        ttiw_dataset dataset = {.format = ttiw_format_of(outputs->paths[k]), .description = description};
        TTIW_TRY(ttiw_blame(solver->job, key, ttiw_add_grid_axes(solver->ctx, &solver->model.grid, &dataset)));
        TTIW_TRY(ttiw_blame(solver->job, key, ttiw_writer_create(solver->ctx, &dataset, &outputs->writers[k])));
    }
    return TTIW_OK;
}

ttiw_status ttiw_plan_outputs(const ttiw_solver *solver, ttiw_outputs *outputs)
{
    if (ttiw_migrates(solver))
        return plan_images(solver, outputs);
    outputs->paths[TTIW_TRACE_FILE] = ttiw_job_value(solver->job, TTIW_KEY_TRACES)->path;
    outputs->paths[TTIW_SNAPSHOT_FILE] = ttiw_job_value(solver->job, TTIW_KEY_SNAPSHOTS)->path;
    if (outputs->paths[TTIW_TRACE_FILE])
        TTIW_TRY(plan_traces(solver, outputs));
    return outputs->paths[TTIW_SNAPSHOT_FILE] ? plan_snapshots(solver, outputs) : TTIW_OK;
}

void ttiw_outputs_release(ttiw_outputs *outputs)
{
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        ttiw_writer_release(&outputs->writers[k]);
}

int64_t ttiw_output_bytes(const ttiw_outputs *outputs)
{
    int64_t bytes = 0;
    for (int k = 0; k < TTIW_OUTPUT_FILES; k++)
        bytes += ttiw_writer_offset(&outputs->writers[k], outputs->writers[k].traces);
    return bytes;
}
