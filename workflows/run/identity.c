#include "workflows/run/identity.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "workflows/run/restart_file.h"

static void describe(const void *what, FILE *out)
{
    const ttiw_solver *solver = what;
    const ttiw_setup *setup = &solver->setup;
    const ttiw_method *method = &setup->method;
    const ttiw_grid *grid = &setup->model.grid;
    const ttiw_time_axis *timing = &method->time;

    fprintf(out, "grid %" PRId64 " x %" PRId64 " x %" PRId64 ", spacing %g %g %g, rotation %.8g%s\n", grid->shape[0],
            grid->shape[1], grid->shape[2], grid->spacing[0], grid->spacing[1], grid->spacing[2], grid->rotation,
            grid->mirrored ? ", mirrored" : "");
    const ttiw_mesh *mesh = &setup->medium.mesh;
    if (!ttiw_mesh_is_the_models(mesh))
        fprintf(out, "computed at spacing %g %g %g%s, with %s weights\n", mesh->spacing[0], mesh->spacing[1],
                mesh->spacing[2], mesh->metric ? " and growing" : "", ttiw_weights_name(method->scheme.weights));
    fprintf(out, "origin %.12g %.12g %.12g\n", grid->origin[0], grid->origin[1], grid->origin[2]);
    fprintf(out, "dt %.9g, %" PRId64 " steps, %" PRId64 " samples every %g s\n", timing->dt, timing->steps,
            timing->samples, timing->filter.to);
    fprintf(out, "%s, order %d, %s interpolation, %s\nabsorbing cells", ttiw_scheme_name(method->scheme.id),
            method->scheme.order, method->linear_interpolation ? "linear" : "sinc",
            solver->settings.boundary.free_surface.on ? "free surface" : "no free surface");
    for (int a = 0; a < 3; a++)
        fprintf(out, " %c %" PRId64 " %" PRId64, 'x' + a, setup->whole.layer[a][0], setup->whole.layer[a][1]);
    fprintf(out, "\nwavelet peak %.6g Hz, delay %.6g s%s\n", setup->wavelet.frequency, setup->wavelet.delay,
            method->qp_weighting ? ", qP weighting" : "");
    for (int k = 0; k < solver->settings.entry_count; k++) {
        const ttiw_setting_entry *entry = &solver->settings.entries[k];
        if (entry->from.given && entry->topics & solver->workflow->topics)
            fprintf(out, "%s = %s\n", entry->from.name, entry->path ? basename(entry->path) : entry->from.text);
    }
}

char *ttiw_describe_job(const ttiw_solver *solver, const char *contents)
{
    TTIW_SCOPED char *job = ttiw_printed(describe, solver);
    return job ? ttiw_format("ttiwave: %s, in SI units with z down.\nThe job as resolved:\n%s", contents, job) : NULL;
}

void ttiw_put_hash_of(FILE *out, const char *what, uint64_t seed, const double *numbers, size_t bytes)
{
    fprintf(out, "%016" PRIx64 " %s\n", ttiw_hash(seed, numbers, bytes), what);
}

void ttiw_put_numbers(FILE *out, const ttiw_numbers *numbers)
{
    if (numbers->count > 0)
        ttiw_put_hash_of(out, numbers->from->name, 0, numbers->values, (size_t)numbers->count * sizeof(double));
}

static uint64_t hash_grid(const ttiw_grid *grid)
{
    uint64_t hash = ttiw_hash(grid->mirrored, grid->shape, sizeof grid->shape);
    return ttiw_hash(ttiw_hash(hash, grid->spacing, sizeof grid->spacing), grid->origin, sizeof grid->origin);
}

static uint64_t hash_samples(const ttiw_wavelet *wavelet)
{
    return ttiw_hash(0, wavelet->samples, (size_t)wavelet->count * sizeof(double));
}

uint64_t ttiw_hash_wavelet(const ttiw_wavelet *wavelet)
{
    const double numbers[] = {wavelet->frequency, wavelet->amplitude, wavelet->delay, wavelet->interval};
    return ttiw_hash(hash_samples(wavelet), numbers, sizeof numbers);
}

static void fingerprint_numerics(const ttiw_setup *setup, FILE *out)
{
    const ttiw_mesh *mesh = &setup->medium.mesh;
    if (setup->settings->solver.accuracy.stated)
        ttiw_put_hash(out, "solver.accuracy", 0, setup->settings->solver.accuracy.value);
    if (setup->medium.averaged)
        ttiw_put_hash(out, "the mesh, or the averaging onto it", ttiw_hash(0, mesh->shape, sizeof mesh->shape),
                      mesh->spacing[0], mesh->spacing[1], mesh->spacing[2], mesh->metric != NULL,
                      setup->numerics.low_pass, setup->model.averaging != NULL);
    if (ttiw_has_thin_layer(&setup->whole))
        ttiw_put_hash(out, "boundary.layer", 0, (float)setup->whole.squeeze);
    if (setup->method.time.warped)
        ttiw_put_hash(out, "time.remove_dispersion", 0, 1);
}

static void fingerprint_stations(const ttiw_survey_settings *survey, FILE *out)
{
    ttiw_put_numbers(out, &survey->components);
    if (survey->force != TTIW_PRESSURE)
        ttiw_put_hash(out, "source.force", 0, survey->force);
    if (survey->reciprocal.on)
        ttiw_put_hash(out, "receivers.reciprocal", 0, 1);
    if (survey->point_sources)
        ttiw_put_hash(out, "the correction of point sources", 0, 1);
    if (survey->mirrored)
        ttiw_put_hash(out, "migration.mirror", 0, 1);
}

static void fingerprint(const void *what, FILE *out)
{
    const ttiw_solver *solver = what;
    const ttiw_setup *setup = &solver->setup;
    const ttiw_method *method = &setup->method;
    const ttiw_model *model = &setup->model;
    const ttiw_wavelet *wavelet = &setup->wavelet;
    const ttiw_outputs *outputs = &solver->outputs;
    ttiw_put_hash(out, "the grid", ttiw_hash_word(hash_grid(&model->stored), hash_grid(&model->grid)),
                  model->grid.rotation);
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_volume *volume = &model->volumes[k]; /* The scan of a constant depends on whether the others vary. */
        ttiw_put_hash(out, ttiw_property_from(model, k)->name,
                      volume->format == TTIW_CONSTANT ? ttiw_hash(0, &volume->low, sizeof volume->low)
                                                      : setup->scan.hashes[k],
                      model->to_si[k]);
    }
    ttiw_put_hash(out, "the model's conventions", 0, model->azimuth_sign, model->azimuth_offset, model->water_vp);
    /* The last bits of a band's wavelet depend on the machine, and an inversion may be resumed on another. */
    ttiw_put_hash(out, "the wavelet", solver->workflow->iterate ? solver->whole_wavelet_hash : hash_samples(wavelet),
                  setup->frequency, wavelet->amplitude, wavelet->delay, wavelet->interval);
    ttiw_put_hash(out, "model.q_frequency", 0, model->q_omega);
    ttiw_put_hash(out, "the sources", setup->survey.hashes[0], (double)setup->survey.shot_count);
    ttiw_put_hash(out, "the receivers", setup->survey.hashes[1], (double)setup->survey.traces);
    ttiw_put_hash(out, "the boundary", ttiw_hash(0, setup->whole.layer, sizeof setup->whole.layer),
                  solver->settings.boundary.free_surface.on, ttiw_number_or(solver->settings.boundary.aperture, -1));
    ttiw_put_hash(out, "the solver's order, scheme, interpolation or adaptive box", 0, method->scheme.order,
                  method->scheme.id, method->linear_interpolation, solver->settings.solver.adaptive);
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (model->updates[k])
            ttiw_put_hash(out, "the updated model",
                          ttiw_hash(0, model->updates[k],
                                    (size_t)(model->grid.shape[0] * model->grid.shape[1] * model->grid.shape[2]) *
                                        sizeof(double)),
                          k);
    if (model->smoothing > 0)
        ttiw_put_hash(out, "model.smooth_anellipticity", 0, model->smoothing);
    fingerprint_stations(&solver->settings.survey, out);
    if (method->qp_weighting)
        ttiw_put_hash(out, "solver.qp_weighting", 0, 1);
    ttiw_put_hash(out, "the time axis", 0, method->time.dt, (double)method->time.samples, method->time.filter.to,
                  method->random_start);
    if (method->time.lead_steps > 0)
        ttiw_put_hash(out, TTIW_LEAD_IN_FINGERPRINT, 0, (double)method->time.lead_steps);
    if (method->scheme.weights != TTIW_TAYLOR_WEIGHTS)
        ttiw_put_hash(out, "solver.weights", 0, method->scheme.weights);
    fingerprint_numerics(setup, out);
    if (outputs->files[0].writer.dataset.big_endian_su && outputs->files[0].writer.dataset.format == TTIW_SU)
        ttiw_put_hash(out, "segy.su_byte_order", 0, 1);
    if (solver->workflow->fingerprint)
        solver->workflow->fingerprint(solver, out);
    ttiw_put_hash(out, "the outputs", ttiw_hash(0, &outputs->snapshot_box, sizeof outputs->snapshot_box),
                  (double)outputs->frame_steps, (double)ttiw_output_bytes(outputs));
}

char *ttiw_fingerprint_job(const ttiw_solver *solver)
{
    return ttiw_printed(fingerprint, solver);
}

static ttiw_status sample_file(ttiw_context *ctx, const ttiw_file *file, uint64_t *hash)
{
    enum { SAMPLES = 64, SAMPLE_BYTES = 4096 };
    char bytes[SAMPLE_BYTES];
    const int64_t size = TTIW_MIN(file->size, SAMPLE_BYTES);
    for (int k = 0; k < SAMPLES && file->path; k++) {
        TTIW_TRY(ttiw_file_read(ctx, file, (file->size - size) / (SAMPLES - 1) * k, bytes, (size_t)size));
        *hash = ttiw_hash(ttiw_hash_word(*hash, (uint64_t)file->size), bytes, (size_t)size);
    }
    return TTIW_OK;
}

/*
 * The fingerprint alone is not enough, since its hash of the model is pooled from all processes, and it leaves out the
 * records' samples.
 */
ttiw_status ttiw_hash_local_view(const ttiw_solver *solver, uint64_t *hash)
{
    const ttiw_setup *setup = &solver->setup;
    const char *output = solver->outputs.files[0].path ? solver->outputs.files[0].path : "";
    TTIW_SCOPED char *lines = ttiw_fingerprint_job(solver);
    if (!lines)
        return ttiw_out_of_memory(solver->ctx);
    *hash = ttiw_hash(ttiw_hash((uint64_t)ttiw_domain_count(setup), output, strlen(output)), lines, strlen(lines));
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_input *input = &solver->settings.model.properties[k];
        *hash = ttiw_hash(*hash, input->numbers, (size_t)input->count * sizeof *input->numbers);
        TTIW_TRY(sample_file(solver->ctx, &setup->model.volumes[k].file, hash));
    }
    *hash = ttiw_hash(*hash, &solver->settings.model.layer_dip, sizeof(double));
    const ttiw_records *records = setup->survey.receivers.records;
    return records ? sample_file(solver->ctx, &records->files.members[0].file, hash) : TTIW_OK;
}
