/* What makes a job the job that it is: in words for a file's header, and in hashes for a restart. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/text.h"
#include "solver/solver.h"

static char *printed(const ttiw_solver *solver, void (*print)(const ttiw_solver *solver, FILE *out))
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    print(solver, out);
    bool failed = ferror(out);
    if (fclose(out) == 0 && !failed)
        return text;
    free(text);
    return NULL;
}

static bool is_resolved_above(ttiw_key key)
{
    return key <= TTIW_KEY_MIRRORED || key == TTIW_KEY_DT || key == TTIW_KEY_ABSORBING || key == TTIW_KEY_FREE_SURFACE;
}

static void describe(const ttiw_solver *solver, FILE *out)
{
    const ttiw_job *job = solver->job;
    const ttiw_grid *grid = &solver->model.grid;
    const ttiw_timing *timing = &solver->timing;

    fprintf(out, "grid %" PRId64 " x %" PRId64 " x %" PRId64 ", spacing %g %g %g, rotation %.8g%s\n", grid->shape[0],
            grid->shape[1], grid->shape[2], grid->spacing[0], grid->spacing[1], grid->spacing[2], grid->rotation,
            grid->mirrored ? ", mirrored" : "");
    fprintf(out, "origin %.12g %.12g %.12g\n", grid->origin[0], grid->origin[1], grid->origin[2]);
    fprintf(out, "dt %.9g, %" PRId64 " steps, %" PRId64 " samples every %g s\n", timing->dt, timing->steps,
            timing->samples, timing->filter.to);
    fprintf(out, "%s, order %d, %s interpolation, %s\nabsorbing cells", ttiw_job_value(job, TTIW_KEY_SCHEME)->text,
            ttiw_solver_scheme(solver).order, ttiw_job_value(job, TTIW_KEY_INTERPOLATION)->text,
            solver->window.free_surface ? "free surface" : "no free surface");
    for (int a = 0; a < 3; a++)
        fprintf(out, " %c %" PRId64 " %" PRId64, "xyz"[a], solver -> window.layer[a][0], solver->window.layer[a][1]);
    fprintf(out, "\nwavelet peak %.6g Hz, delay %.6g s%s\n", solver->wavelet.frequency, solver->wavelet.delay,
            ttiw_job_choice(job, TTIW_KEY_QP_WEIGHTING) ? ", qP weighting" : "");
    for (int key = 0; key < TTIW_KEY_DOMAINS; key++) {
        const ttiw_value *value = &job->values[key];
        if (value->given && !is_resolved_above((ttiw_key)key) &&
            (key < TTIW_KEY_BACKEND || (key >= TTIW_KEY_SUBSAMPLE && ttiw_migrates(solver))))
            fprintf(out, "%s = %s\n", ttiw_key_rules[key].name,
                    value->path   ? basename(value->path)
                    : value->text ? value->text
                                  : "(in memory)");
    }
}

char *ttiw_describe_job(const ttiw_solver *solver, const char *contents)
{
    TTIW_SCOPED char *job = printed(solver, describe);
    return job ? ttiw_format("ttiwave: %s, in SI units with z down.\nThe job as resolved:\n%s", contents, job) : NULL;
}

/* These lines are stored in restart files: what an existing one covers must never change. A key that is
 * added later gets a line of its own, only when it is in use. */
#define PUT_HASH(what, seed, ...)                                                                                      \
    fprintf(out, "%016" PRIx64 " %s\n",                                                                                \
            ttiw_hash(seed, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__})), what)

static uint64_t hash_grid(const ttiw_grid *grid)
{
    uint64_t hash = ttiw_hash(grid->mirrored, grid->shape, sizeof grid->shape);
    return ttiw_hash(ttiw_hash(hash, grid->spacing, sizeof grid->spacing), grid->origin, sizeof grid->origin);
}

static void fingerprint(const ttiw_solver *solver, FILE *out)
{
    const ttiw_job *job = solver->job;
    const ttiw_model *model = &solver->model;
    const ttiw_wavelet *wavelet = &solver->wavelet;
    const ttiw_outputs *outputs = &solver->outputs;
    PUT_HASH("the grid", ttiw_hash_word(hash_grid(&model->stored), hash_grid(&model->grid)), model->grid.rotation);
    for (int k = 0; k < TTIW_PROPERTY_COUNT; k++) {
        const ttiw_volume *volume = &model->volumes[k]; /* The scan of a constant depends on whether the others vary. */
        PUT_HASH(ttiw_key_rules[model->keys[k]].name,
                 volume->format == TTIW_CONSTANT ? ttiw_hash(0, &volume->low, sizeof volume->low)
                                                 : solver->scan.hashes[k],
                 model->to_si[k]);
    }
    PUT_HASH("the model's conventions", 0, model->azimuth_sign, model->azimuth_offset, model->water_vp);
    PUT_HASH("the wavelet", ttiw_hash(0, wavelet->samples, (size_t)wavelet->count * sizeof(double)), wavelet->frequency,
             wavelet->amplitude, wavelet->delay, wavelet->interval);
    PUT_HASH("model.q_frequency", 0, model->q_omega);
    PUT_HASH("the sources", solver->survey.hashes[0], (double)solver->survey.shot_count);
    PUT_HASH("the receivers", solver->survey.hashes[1], (double)solver->survey.traces);
    PUT_HASH("the boundary", ttiw_hash(0, solver->window.layer, sizeof solver->window.layer),
             solver->window.free_surface, ttiw_job_number(job, TTIW_KEY_APERTURE, -1));
    PUT_HASH("the solver's order, scheme, interpolation or adaptive box", 0, ttiw_solver_scheme(solver).order,
             ttiw_job_choice(job, TTIW_KEY_SCHEME), ttiw_job_choice(job, TTIW_KEY_INTERPOLATION),
             ttiw_job_choice(job, TTIW_KEY_ADAPTIVE));
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        if (model->updates[k])
            PUT_HASH("the updated model",
                     ttiw_hash(0, model->updates[k],
                               (size_t)(model->grid.shape[0] * model->grid.shape[1] * model->grid.shape[2]) *
                                   sizeof(double)),
                     k);
    if (model->smoothing > 0)
        PUT_HASH("model.smooth_anellipticity", 0, model->smoothing);
    if (ttiw_job_choice(job, TTIW_KEY_QP_WEIGHTING))
        PUT_HASH("solver.qp_weighting", 0, 1);
    PUT_HASH("the time axis", 0, solver->timing.dt, (double)solver->timing.samples, solver->timing.filter.to,
             ttiw_starts_random(solver));
    if (ttiw_migrates(solver)) {
        PUT_HASH("migration.data", solver->data_hash, 0);
        PUT_HASH("the mute", (uint64_t)ttiw_job_choice(job, TTIW_KEY_MUTE_SPEED),
                 ttiw_job_number(job, TTIW_KEY_MUTE_SPEED, 0), ttiw_job_number(job, TTIW_KEY_MUTE_DELAY, INFINITY));
        PUT_HASH("imaging.subsample", 0, (double)solver->storage.stride);
    }
    PUT_HASH("the outputs", ttiw_hash(0, &outputs->snapshot_box, sizeof outputs->snapshot_box),
             (double)outputs->frame_steps, (double)ttiw_output_bytes(outputs));
}

char *ttiw_fingerprint_job(const ttiw_solver *solver)
{
    return printed(solver, fingerprint);
}
