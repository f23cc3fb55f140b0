/*
 * One sweep forward serves every output. The image and the reflectivity send different traces back, so each takes a
 * backward pass. Angle gathers share the reflectivity's, and offset gathers need one more.
 */
#include "workflows/migration/shot.h"

#include <math.h>

#include "workflows/imaging/adjoint.h"

/* The most that the records' strength may differ from the source's, either way, with no warning. */
#define SAME_UNITS 2.0

typedef struct migrating {
    ttiw_solver *solver;
    ttiw_migration_plan *plan;
    ttiw_box box;
    ttiw_shot_record record;
    ttiw_adjoint adjoint;
    ttiw_shot_gathers gathers;
    ttiw_partial_image image;
} migrating;

static void release(migrating *m)
{
    ttiw_partial_image_close(&m->image);
    ttiw_shot_gathers_close(&m->gathers);
    ttiw_adjoint_close(&m->adjoint);
    ttiw_shot_record_close(&m->record);
}

static bool has_part(const migrating *m, ttiw_part part)
{
    return m->plan->layout.parts[part].values > 0;
}

/* The shot's file, or NULL if another of its domains writes that. */
static ttiw_partial_image *written(migrating *m)
{
    return ttiw_rank_in(m->solver->propagator.domains) == 0 ? &m->image : NULL;
}

/* The energy is the forward wavefield's alone, so the first pass leaves it for all. */
static ttiw_status send_back(migrating *m, bool gathers_angles, double *factor)
{
    const ttiw_mesh *mesh = &m->solver->setup.medium.mesh;
    const ttiw_backward_pass pass = {
        .traces = ttiw_view_of_gather(m->record.traces, m->solver->setup.method.time.samples),
        .images = m->adjoint.passes_done == 0 ? TTIW_MIGRATED_IMAGES : 1u << TTIW_IMAGE_MODULUS,
        .at_frame = gathers_angles ? ttiw_correlate_across_places : NULL,
        .argument = &m->gathers};
    TTIW_TRY(ttiw_adjoint_pass(&m->adjoint, &pass, factor));
    /* A gradient at a node is in proportion to the size of its cell. */
    *factor /= ttiw_cell_volume(mesh->shape, mesh->model_cells);
    return TTIW_OK;
}

static ttiw_status make_image(migrating *m)
{
    double factor = 0;
    TTIW_TRY(ttiw_condition_for_image(&m->record));
    TTIW_TRY(send_back(m, false, &factor));
    return ttiw_put_volume(m->solver, &m->box, factor, NULL, written(m));
}

static void judge_strength(migrating *m)
{
    const double strength = m->record.strength;
    if (strength == 0 || m->plan->judged_strength || !written(m))
        return;
    m->plan->judged_strength = true;
    if (strength < 1 / SAME_UNITS || strength > SAME_UNITS)
        ttiw_log(m->solver->ctx, TTIW_LOG_WARNING,
                 "the direct arrivals of shot %" PRId64
                 " are %.3g times the modelled ones, and so will the reflectivity "
                 "be; source.amplitude = %.3g would make it reflection coefficients",
                 m->record.shot->sources.shot, strength, strength * m->solver->setup.wavelet.amplitude);
}

/* From a backward pass's factor to that of the integral of the product of the wavefields' time derivatives. */
static double in_si_units(const migrating *m, double factor)
{
    const ttiw_setup *setup = &m->solver->setup;
    const ttiw_time_axis *timing = &setup->method.time;
    return -factor * timing->filter.to /
           (timing->dt * timing->dt * ttiw_cell_volume(setup->model.grid.shape, setup->model.grid.spacing));
}

/* A second image, of traces that are weighted by their offsets, shows which offset made each point of the first. */
static ttiw_status gather_offsets(migrating *m, double factor)
{
    const int64_t samples = m->solver->setup.method.time.samples;
    TTIW_TRY(ttiw_read_image_under_places(&m->gathers, factor));
    for (int64_t k = 0; k < m->record.shot->receivers * samples; k++)
        m->record.traces[k] *= m->record.receivers[k / samples].offset;
    TTIW_TRY(send_back(m, false, &factor));
    return ttiw_sort_by_offset(&m->gathers, in_si_units(m, factor));
}

static ttiw_status make_reflectivity(migrating *m)
{
    const bool gathers = has_part(m, TTIW_GATHERS_PART), by_offset = m->plan->gathers.by_offset;
    ttiw_fold fold __attribute__((cleanup(ttiw_fold_release))) = {0};
    double factor = 0;
    TTIW_TRY(ttiw_condition_for_reflectivity(&m->record));
    judge_strength(m);
    TTIW_TRY(ttiw_fold_create(&m->record, &m->box, &fold));
    if (gathers)
        TTIW_TRY(ttiw_shot_gathers_open(m->solver, &m->plan->gathers, &m->box, &m->gathers));
    TTIW_TRY(send_back(m, gathers && !by_offset, &factor));
    factor = in_si_units(m, factor);
    TTIW_TRY(ttiw_put_volume(m->solver, &m->box, factor, &fold, written(m)));
    if (gathers)
        TTIW_TRY(by_offset ? gather_offsets(m, factor) : ttiw_finish_correlation(&m->gathers, factor));
    return gathers && written(m) ? ttiw_put_gathers(&m->gathers, written(m)) : TTIW_OK;
}

ttiw_status ttiw_migrate_shot(ttiw_solver *solver, ttiw_migration_plan *plan, int64_t shot, int64_t shots_done,
                              const char *path, uint64_t *checksum)
{
    const ttiw_setup *setup = &solver->setup;
    const ttiw_shot *chosen = &setup->survey.shots[shot];
    migrating m __attribute__((cleanup(release))) = {solver, plan, ttiw_box_of_shot(setup, chosen)};
    const bool image = has_part(&m, TTIW_IMAGE_PART), reflectivity = has_part(&m, TTIW_REFLECTIVITY_PART);
    TTIW_TRY(ttiw_shot_record_open(solver, chosen, reflectivity, &m.record));
    const ttiw_adjoint_run run = {
        .geometry = &m.record.geometry,
        .images = TTIW_MIGRATED_IMAGES,
        .passes = image + reflectivity + plan->gathers.by_offset,
        .modelled = {sizeof(ttiw_view), TTIW_FLOAT32, m.record.predicted, {setup->method.time.samples, 1, 0}},
        .shots_done = shots_done,
        .shots_wanted = setup->survey.shot_count,
        .needs_only_images = !has_part(&m, TTIW_GATHERS_PART),
        .may_keep_field = !image};
    TTIW_TRY(ttiw_adjoint_open(solver, chosen, &run, &m.adjoint));
    if (written(&m))
        TTIW_TRY(ttiw_partial_image_create(solver->ctx, path, &plan->layout, shot, &m.image));
    if (image)
        TTIW_TRY(make_image(&m));
    if (reflectivity)
        TTIW_TRY(make_reflectivity(&m));
    *checksum = m.image.checksum;
    return written(&m) ? ttiw_partial_image_publish(solver->ctx, &m.image) : TTIW_OK;
}
