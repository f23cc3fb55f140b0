/* Migration's row in the table of workflows: what it makes of the settings, and the shapes of its files. */
#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "workflows/migration/conditioning.h"
#include "workflows/migration/stack.h"
#include "workflows/run/identity.h"

static ttiw_status adapt(ttiw_context *ctx, ttiw_settings *settings)
{
    TTIW_TRY(ttiw_adapt_to_data(ctx, &settings->migration.data, settings));
    settings->survey.point_sources = settings->migration.point_sources;
    settings->survey.mirrored = settings->migration.mirror.on;
    TTIW_TRY(ttiw_check_rising(ctx, &settings->migration.offsets));
    return ttiw_check_rising(ctx, &settings->migration.band);
}

static const ttiw_input *setting_of(const ttiw_output_settings *output, ttiw_migration_file file)
{
    const ttiw_input *settings[] = {&output->image, &output->raw_image, &output->illumination, &output->reflectivity,
                                    &output->gathers};
    return settings[file];
}

static bool is_wanted(const ttiw_output_settings *output, ttiw_migration_file file)
{
    return setting_of(output, file <= TTIW_ILLUMINATION_FILE ? TTIW_IMAGE_FILE : file)->path;
}

int ttiw_output_index(const ttiw_solver *solver, ttiw_migration_file file)
{
    int index = 0;
    for (ttiw_migration_file before = 0; before < file; before++)
        index += is_wanted(&solver->settings.output, before);
    return is_wanted(&solver->settings.output, file) ? index : -1;
}

/* One of the image's companions that the job does not name goes beside it, with a word put into its name. */
static ttiw_status name_output(ttiw_solver *solver, ttiw_migration_file file)
{
    const ttiw_output_settings *output = &solver->settings.output;
    ttiw_input setting = *setting_of(output, file);
    if (!is_wanted(output, file))
        return setting.path
                   ? ttiw_missing(solver->ctx, output->image.from, "its raw image and illumination come with it")
                   : TTIW_OK;
    TTIW_SCOPED char *beside =
        setting.path ? NULL
                     : ttiw_name_beside(output->image.path, file == TTIW_RAW_IMAGE_FILE ? "raw" : "illumination");
    if (!(setting.path = setting.path ?: beside))
        return ttiw_out_of_memory(solver->ctx);
    return ttiw_name_output(&solver->setup, &solver->outputs, ttiw_output_index(solver, file), &setting,
                            TTIW_VOLUME_RULE);
}

static ttiw_status check(ttiw_solver *solver)
{
    const ttiw_numbers *band = &solver->settings.migration.band;
    solver->outputs.files[0].from = *solver->settings.output.reflectivity.from; /* To ask for, if there is no output. */
    for (ttiw_migration_file file = 0; file <= TTIW_GATHERS_FILE; file++)
        TTIW_TRY(name_output(solver, file));
    if (band->count > 0 &&
        !(band->values[0] < solver->setup.wavelet.highest && band->values[band->count - 1] > band->values[0]))
        return ttiw_reject(solver->ctx, band->from, "it passes none of the wavelet's frequencies, which end at %.3g Hz",
                           solver->setup.wavelet.highest);
    return ttiw_check_data(solver);
}

static ttiw_status lay_out_file(ttiw_solver *solver, ttiw_migration_file file, const ttiw_gather_plan *gathers)
{
    const char *const contents[] = {
        "migrated image, filtered and compensated", "raw migrated image", "illumination", "migrated reflectivity",
        gathers->by_offset ? "common-image gathers by offset" : "common-image gathers by angle"};
    ttiw_context *ctx = solver->ctx;
    ttiw_output *output = &solver->outputs.files[ttiw_output_index(solver, file)];
    TTIW_SCOPED char *description = ttiw_describe_job(solver, contents[file]);
    if (!description)
        return ttiw_out_of_memory(ctx);
    ttiw_dataset dataset = {.description = description, .gathers = file == TTIW_GATHERS_FILE};
    dataset.format = dataset.gathers ? TTIW_NPY : ttiw_format_of(output->path); /* SU can hold gathers in 3-D. */
    TTIW_TRY(ttiw_blame(ctx, &output->from, ttiw_add_grid_axes(ctx, &solver->setup.model.grid, &dataset)));
    if (dataset.gathers)
        dataset = (ttiw_dataset){ttiw_format_of(output->path),
                                 3,
                                 {gathers->place_axis, gathers->trace_axis, dataset.axes[dataset.rank - 1]},
                                 .gathers = true,
                                 .depth = true,
                                 .description = description,
                                 .ensemble_traces = gathers->trace_axis.length,
                                 .largest_coordinate = dataset.largest_coordinate};
    dataset.big_endian_su = solver->settings.survey.hints.big_endian_su;
    return ttiw_blame(ctx, &output->from, ttiw_writer_create(ctx, &dataset, &output->writer));
}

/* Release 1.0 muted the receivers at every depth, and the shots of one stack must agree. */
static ttiw_status warn_of_kept_mute(const ttiw_solver *solver)
{
    bool matters = false;
    if (ttiw_resumes_release_1_0(solver) && !solver->leader)
        TTIW_TRY(ttiw_find_far_receiver(&solver->setup, &matters));
    if (matters)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING,
                 "%s" TTIW_RESTART_ENDING
                 ": the stopped run muted the receivers that are far from the source's depth, and so will its other "
                 "shots; set output.resume = no to start again and subtract their direct arrivals instead",
                 solver->outputs.files[0].path);
    return TTIW_OK;
}

static ttiw_status prepare(ttiw_solver *solver)
{
    const ttiw_output_settings *output = &solver->settings.output;
    ttiw_gather_plan gathers __attribute__((cleanup(ttiw_gather_plan_release))) = {0};
    TTIW_TRY(warn_of_kept_mute(solver));
    TTIW_TRY(ttiw_gather_plan_create(&solver->setup, &gathers));
    for (ttiw_migration_file file = 0; file <= TTIW_GATHERS_FILE; file++)
        if (is_wanted(output, file))
            TTIW_TRY(lay_out_file(solver, file, &gathers));
    solver->outputs.companions = !solver->outputs.files[1].path  ? " from"
                                 : !output->image.path           ? " and its gathers from"
                                 : solver->outputs.files[3].path ? " and the other outputs from"
                                                                 : ", its raw image and its illumination from";
    return ttiw_plan_storage(&solver->setup, &solver->propagator, TTIW_MIGRATED_IMAGES, &solver->storage);
}

static void fingerprint(const ttiw_solver *solver, FILE *out)
{
    const ttiw_migration_settings *settings = &solver->settings.migration;
    const ttiw_output_settings *output = &solver->settings.output;
    ttiw_put_hash(out, "the mute", !settings->mutes, ttiw_number_or(settings->mute_speed, 0),
                  ttiw_number_or(settings->mute_delay, INFINITY));
    ttiw_put_hash(out, "imaging.subsample", 0, (double)solver->storage.stride);
    if (solver->storage.error > 0)
        ttiw_put_hash(out, "imaging.error", 0, solver->storage.error);
    ttiw_put_numbers(out, &settings->offsets);
    ttiw_put_numbers(out, &settings->band);
    if (output->reflectivity.path || output->gathers.path)
        ttiw_put_hash(out, "which outputs there are", 0, output->image.path != NULL, output->gathers.path != NULL);
}

const ttiw_workflow ttiw_migration = {
    .name = "migration",
    .adapt = adapt,
    .check = check,
    .prepare = prepare,
    .topics = TTIW_ABOUT_EARTH | TTIW_ABOUT_IMAGE,
    .fingerprint = fingerprint,
    .run_size = sizeof(ttiw_stack),
    .open = ttiw_stack_open,
    .work = ttiw_stack_migrate,
    .record = ttiw_stack_record,
    .combine = ttiw_stack_add_when_due,
    .publish = ttiw_stack_publish,
    .close = ttiw_stack_close,
};
