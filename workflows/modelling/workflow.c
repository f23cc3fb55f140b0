/* Modelling's row in the table of workflows: what it makes of the settings, and the shapes of its files. */
#include <math.h>
#include <stdlib.h>

#include "workflows/modelling/snapshots.h"
#include "workflows/modelling/trace_files.h"
#include "workflows/run/identity.h"

/* What the text header of modelled traces calls them. */
#define CONTENTS "modelled "

static ttiw_status adapt(ttiw_context *ctx, ttiw_settings *settings)
{
    const ttiw_output_settings *output = &settings->output;
    settings->time.round_interval = ttiw_has_trace_headers(output->traces.path);
    if (!output->snapshots.path)
        return TTIW_OK;
    settings->solver.batch = (ttiw_number){1, true};
    return output->snapshot_interval.stated
               ? TTIW_OK
               : ttiw_missing(ctx, output->snapshot_interval.from, "output.snapshots needs it");
}

static ttiw_status name_outputs(ttiw_solver *solver)
{
    const ttiw_output_settings *output = &solver->settings.output;
    ttiw_output_rule traces = {"npy|sgy|segy|su", ".npy, .sgy, .segy or .su"};
    /* One job may model records and then use them, but must never model over records from the field. */
    traces.may_replace_data = output->traces.path && ttiw_segy_is_titled(output->traces.path, "ttiwave: " CONTENTS);
    TTIW_TRY(ttiw_name_output(&solver->setup, &solver->outputs, TTIW_TRACE_FILE, &output->traces, traces));
    return ttiw_name_output(&solver->setup, &solver->outputs, TTIW_SNAPSHOT_FILE, &output->snapshots,
                            (ttiw_output_rule){"npy|rsf", ".npy or .rsf"});
}

static void add_axis(ttiw_dataset *dataset, ttiw_axis axis)
{
    dataset->axes[dataset->rank++] = axis;
}

/* As [shot][component][trace], less the first two where there is only one. By reciprocity a receiver is a shot. */
static void add_trace_axes(const ttiw_survey *survey, ttiw_dataset *dataset)
{
    const bool even = survey->fewest_receivers == survey->most_receivers, reciprocal = survey->settings->reciprocal.on;
    const int64_t components = even ? ttiw_count_components(survey->settings) : 1,
                  shots = even ? survey->shot_count / (reciprocal ? components : 1) : 1;
    if (shots > 1)
        add_axis(dataset, (ttiw_axis){shots, 1, 1, reciprocal ? "receiver" : "shot", ""});
    if (components > 1)
        add_axis(dataset, (ttiw_axis){components, 1, 1, "component", ""});
    add_axis(dataset, (ttiw_axis){survey->traces / shots / components, 1, 1, "trace", ""});
}

static ttiw_status plan_traces(const ttiw_solver *solver, ttiw_outputs *outputs)
{
    const ttiw_survey *survey = &solver->setup.survey;
    if (survey->traces == 0)
        return ttiw_reject(solver->ctx, solver->settings.output.traces.from,
                           "no receiver lies in the model, so there would be no traces");
    TTIW_SCOPED char *description = ttiw_describe_job(
        solver, solver->settings.survey.components.count > 0 ? CONTENTS "traces" : CONTENTS "pressure");
    if (!description)
        return ttiw_out_of_memory(solver->ctx);
    ttiw_dataset dataset = {.format = ttiw_format_of(outputs->files[TTIW_TRACE_FILE].path),
                            .big_endian_su = solver->settings.survey.hints.big_endian_su,
                            .description = description,
                            .ensemble_traces = survey->most_receivers};
    for (int a = 0; a < 3; a++) {
        double *largest = a == 2 ? &dataset.largest_depth : &dataset.largest_coordinate;
        *largest = fmax(*largest, fmax(fabs(survey->least[a]), fabs(survey->greatest[a])));
    }
    if (survey->fewest_receivers < survey->most_receivers && dataset.format == TTIW_NPY)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING,
                 "the shots differ in their receivers, so the .npy file is [trace, sample] and does not say where each "
                 "begins; .sgy and .su do");
    add_trace_axes(survey, &dataset);
    add_axis(&dataset,
             (ttiw_axis){solver->setup.method.time.samples, solver->setup.method.time.filter.to, 0, "time", "s"});
    return ttiw_blame(solver->ctx, solver->settings.output.traces.from,
                      ttiw_writer_create(solver->ctx, &dataset, &outputs->files[TTIW_TRACE_FILE].writer));
}

static ttiw_status plan_snapshots(const ttiw_solver *solver, ttiw_outputs *outputs)
{
    static const char *const labels[] = {"x", "y", "z"};
    const ttiw_time_axis *timing = &solver->setup.method.time;
    const ttiw_grid *grid = &solver->setup.model.grid;
    const ttiw_box *box = &outputs->snapshot_box;
    TTIW_TRY(ttiw_plan_snapshots(solver, outputs));

    ttiw_dataset dataset = {.format = ttiw_format_of(outputs->files[TTIW_SNAPSHOT_FILE].path),
                            .rotation = grid->rotation,
                            .mirrored = grid->mirrored};
    if (solver->setup.survey.shot_count > 1)
        add_axis(&dataset, (ttiw_axis){solver->setup.survey.shot_count, 1, 1, "shot", ""});
    add_axis(&dataset, (ttiw_axis){outputs->frames, (double)outputs->frame_steps * timing->dt, 0, "time", "s"});
    double corner[3];
    ttiw_grid_position(grid, (double[]){(double)box->lo[0], (double)box->lo[1], (double)box->lo[2]}, corner);
    for (int a = 0; a < 3; a++)
        add_axis(&dataset, (ttiw_axis){ttiw_box_length(box, a), grid->spacing[a], corner[a], labels[a], "m"});
    return ttiw_blame(solver->ctx, solver->settings.output.snapshots.from,
                      ttiw_writer_create(solver->ctx, &dataset, &outputs->files[TTIW_SNAPSHOT_FILE].writer));
}

static ttiw_status shape_outputs(ttiw_solver *solver)
{
    ttiw_outputs *outputs = &solver->outputs;
    outputs->companions = ":";
    if (outputs->files[TTIW_TRACE_FILE].path)
        TTIW_TRY(plan_traces(solver, outputs));
    return outputs->files[TTIW_SNAPSHOT_FILE].path ? plan_snapshots(solver, outputs) : TTIW_OK;
}

static ttiw_status open_files(ttiw_run *run)
{
    for (int k = 0; k < TTIW_OUTPUT_FILES && run->solver->outputs.files[k].path; k++)
        run->shared[k] = &((ttiw_trace_files *)run)->drafts[k].file;
    return ttiw_trace_files_open(run);
}

/* Across hosts, the leader has only now copied the shots into the drafts, so it finds their checksums itself. */
static ttiw_status record(ttiw_run *run, const ttiw_assignment *assignment)
{
    if (ttiw_spans_hosts(&run->solver->setup.processes)) {
        TTIW_TRY(ttiw_trace_files_sync((ttiw_trace_files *)run, assignment));
        for (int64_t k = 0; k < assignment->count; k++)
            run->restart.entries[assignment->shots[k]].checksum = assignment->checksums[k];
    }
    return ttiw_trace_files_record(run, assignment);
}

const ttiw_workflow ttiw_modelling = {
    .name = "modelling",
    .compute_shot = ttiw_model_into_memory,
    .adapt = adapt,
    .check = name_outputs,
    .prepare = shape_outputs,
    .topics = TTIW_ABOUT_EARTH | TTIW_ABOUT_SHOTS,
    .run_size = sizeof(ttiw_trace_files),
    .open = open_files,
    .work = ttiw_model_into_files,
    .record = record,
    .publish = ttiw_trace_files_publish,
    .close = ttiw_trace_files_close,
};
