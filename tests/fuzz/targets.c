/* libFuzzer targets for the parsers. --target=NAME chooses one, and it works in the current directory. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/internal.h"
#include "backend/cache.h"
#include "workflows/inversion/iterations.h"
#include "workflows/migration/stack.h"

enum { MOST_POLLS = 6 }; /* A valid job may take any time to check, so long as it can be stopped. */

static ttiw_context *ctx;
static int polls;

static int32_t stop_soon(void *user, const ttiw_progress *progress)
{
    (void)user;
    (void)progress;
    return ++polls > MOST_POLLS;
}

/* Every failure must explain itself. */
static bool succeeds(ttiw_status status)
{
    if (status != TTIW_OK && !ctx->message[0])
        abort();
    ctx->message[0] = 0;
    polls = 0;
    return status == TTIW_OK;
}

static void must(ttiw_status status)
{
    if (status != TTIW_OK)
        abort();
}

static void set(ttiw_job *job, const char *key, const char *value)
{
    must(ttiw_job_set(job, key, value));
}

static ttiw_job *plain_job(void)
{
    static const char *const keys[][2] = {
        {"grid.shape", "4 3 4"},     {"grid.spacing", "400"},         {"model.vp", "2000"},
        {"source.frequency", "1"},   {"source.position", "10 10 10"}, {"receivers.position", "10 10 10"},
        {"boundary.absorbing", "0"}, {"solver.backend", "reference"}, {"receivers.outside", "drop"}};
    ttiw_job *job = NULL;
    must(ttiw_job_create(ctx, &job));
    for (size_t k = 0; k < TTIW_LENGTH(keys); k++)
        set(job, keys[k][0], keys[k][1]);
    return job;
}

static void resolve(const ttiw_job *job, ttiw_settings *settings)
{
    must(ttiw_resolve_settings(job, settings));
}

static void as_wavelet(const char *path)
{
    ttiw_job *job = plain_job();
    set(job, "source.wavelet", path);
    for (int given = 0, open = false; given < 2 && !open; given++) {
        ttiw_wavelet wavelet = {0};
        set(job, "source.sample_interval", given ? "0.002" : NULL);
        TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
        resolve(job, &settings);
        open = succeeds(ttiw_wavelet_open(ctx, &settings.wavelet, &wavelet));
        ttiw_wavelet_release(&wavelet);
    }
    ttiw_job_destroy(job);
}

static void as_stations(const char *path, const char *relations)
{
    const ttiw_grid grid = {.shape = {4, 3, 4}, .spacing = {400, 400, 400}};
    for (int roles = 1; roles <= 3; roles++) {
        ttiw_job *job = plain_job();
        ttiw_survey survey = {0};
        if (roles & 1)
            set(job, "source.file", path);
        if (roles & 2)
            set(job, "receivers.file", path);
        set(job, "receivers.relation", relations);
        TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
        resolve(job, &settings);
        for (int64_t k = 0, open = succeeds(ttiw_survey_open(ctx, &settings.survey, &grid, false, &survey));
             open && k < survey.shot_count; k++) {
            TTIW_SCOPED_GEOMETRY ttiw_geometry geometry = {0};
            open = succeeds(ttiw_survey_geometry(&survey, &survey.shots[k], &geometry));
        }
        ttiw_survey_release(&survey);
        ttiw_job_destroy(job);
    }
}

static void as_model(const char *path)
{
    ttiw_job *job = plain_job();
    set(job, "model.vp", path);
    set(job, "grid.shape", NULL);
    for (int given = 0; given < 2; given++) {
        ttiw_model model = {0};
        set(job, "grid.spacing", given ? "10" : NULL);
        TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
        resolve(job, &settings);
        if (succeeds(ttiw_model_open(ctx, &settings.model, NULL, 10, &model)))
            succeeds(ttiw_model_scan(&model, &(ttiw_scan){0}));
        ttiw_model_close(&model);
    }
    ttiw_job_destroy(job);
}

static void as_records(const char *path)
{
    ttiw_job *job = plain_job();
    ttiw_solver *solver = NULL;
    set(job, "migration.data", path);
    succeeds(ttiw_solver_create_migration(job, &solver));
    ttiw_solver_destroy(solver);
    ttiw_job_destroy(job);
}

static void fuzz_array(const char *path)
{
    TTIW_SCOPED_VOLUME ttiw_volume stored = {0};
    if (!succeeds(ttiw_volume_open_stored(ctx, path, &(ttiw_file_hints){0}, &stored)))
        return;
    as_model(path);
    as_wavelet(path);
    if (stored.format == TTIW_SEGY || stored.format == TTIW_SU) {
        as_stations(path, NULL);
        as_records(path);
    }
}

static void fuzz_raw(const char *path)
{
    TTIW_SCOPED_VOLUME ttiw_volume volume = {0};
    double values[4 * 3 * 6];
    if (succeeds(ttiw_volume_open(ctx, path, &(ttiw_file_hints){.shape = {4, 3, 6}}, &volume)) &&
        volume.format == TTIW_RAW && ttiw_volume_read(&volume, &(ttiw_box){.hi = {4, 3, 6}}, values) != 0)
        abort();
}

static void fuzz_table(const char *path)
{
    as_stations(path, NULL);
    as_wavelet(path);
}

/* One file holds the sources, the receivers and their relations. */
static void fuzz_sps(const char *path)
{
    as_stations(path, NULL);
    as_stations(path, path);
}

/* So that no made-up job reads or loads anything outside this directory. */
static void confine(ttiw_job *job)
{
    set(job, "solver.plugin_path", NULL);
    set(job, "solver.backend", "reference");
    for (int key = 0; key < TTIW_KEY_COUNT; key++)
        if (job->values[key].path && strchr(job->values[key].path, '/'))
            set(job, ttiw_key_rules[key].name, NULL);
}

static void fuzz_job(const char *path)
{
    ttiw_job *job = plain_job();
    ttiw_solver *solver = NULL;
    set(job, "time.steps", "10");
    if (succeeds(ttiw_job_load(job, path))) {
        confine(job);
        succeeds(ttiw_solver_create(job, &solver));
    }
    ttiw_solver_destroy(solver);
    ttiw_job_destroy(job);
}

static ttiw_restart unopened_restart(const char *path)
{
    return (ttiw_restart){.ctx = ctx,
                          .path = strdup(path),
                          .fingerprint = strdup("0000000000000001 the grid\n"),
                          .hardware = strdup("a CPU"),
                          .shots = 5};
}

static void fuzz_restart(const char *path)
{
    ttiw_restart restart = unopened_restart(path);
    succeeds(ttiw_restart_open(&restart, true));
    ttiw_restart_close(&restart);
    ttiw_restart_read_decision(ctx, path, &(ttiw_decision){0});
    ttiw_restart_is_of_release_1_0(ctx, path);
    ctx->message[0] = 0;

    free(ttiw_cache_load("fuzz", "key", &(size_t){0}));
}

/* A plain image; a reflectivity with gathers; and all three. */
static const ttiw_stack_layout layouts[] = {
    {{{{3, 2, 4}, TTIW_STACKED_VALUES}}},
    {{[TTIW_REFLECTIVITY_PART] = {{3, 2, 4}, TTIW_STACKED_VALUES}, {{2, 3, 4}, 1}}},
    {{{{3, 2, 4}, TTIW_STACKED_VALUES}, {{3, 2, 4}, TTIW_STACKED_VALUES}, {{2, 3, 4}, 1}}}};

/* Each plane has memory of just its size, so that the sanitizer sees any access beyond it. */
static double *new_plane(const struct ttiw_part_layout *part)
{
    return calloc((size_t)ttiw_plane_values(part), sizeof(double));
}

static void fuzz_stack(const char *path)
{
    for (const ttiw_stack_layout *layout = layouts; layout < layouts + TTIW_LENGTH(layouts); layout++) {
        TTIW_SCOPED_PARTIAL_IMAGE ttiw_partial_image image = {0};
        if (!succeeds(ttiw_partial_image_open(ctx, path, layout, &image)))
            continue;
        succeeds(ttiw_partial_image_verify(ctx, &image));
        for (ttiw_part part = 0; part < TTIW_PARTS; part++) {
            TTIW_SCOPED double *plane = new_plane(&layout->parts[part]);
            for (int64_t x = 0; x < layout->parts[part].shape[0]; x++)
                must(ttiw_partial_image_add(ctx, &image, part, x, plane));
        }
    }
}

/* A shot's file covers a box within the grid, in float32. The stack covers all of it, in float64. */
static void write_stack_seed(const char *path, const ttiw_stack_layout *layout, bool is_shot)
{
    TTIW_SCOPED_PARTIAL_IMAGE ttiw_partial_image image = {0};
    must(ttiw_partial_image_create(ctx, path, layout, 1, &image));
    for (ttiw_part part = 0; part < TTIW_PARTS; part++) {
        if (layout->parts[part].values == 0)
            continue;
        TTIW_SCOPED double *plane = new_plane(&layout->parts[part]);
        ttiw_box box = ttiw_whole_box(layout->parts[part].shape);
        box.lo[0] = box.lo[1] = is_shot;
        ttiw_partial_image_begin(&image, part, is_shot ? TTIW_FLOAT32 : TTIW_FLOAT64, &box);
        for (int64_t x = box.lo[0]; x < box.hi[0]; x++)
            must(ttiw_partial_image_put(ctx, &image, part, x, plane));
    }
    must(ttiw_partial_image_publish(ctx, &image));
}

static void seed_stacks(void)
{
    for (size_t k = 0; k < 2 * TTIW_LENGTH(layouts); k++) {
        TTIW_SCOPED char *path = ttiw_format("seeds/%zu", k);
        write_stack_seed(path, &layouts[k / 2], k % 2);
    }
}

/* As much of an inversion as its saved state needs: three bands, and two parameters on three nodes. */
static ttiw_solver inverter = {.settings.output.resume = true, .outputs.files[0].path = "input"};
static float band_start[6], gains[3];
static ttiw_iterations inversion = {
    .run = {&inverter, .leads = true,
            .restart = {.path = "input.restart", .fingerprint = "0000000000000001 the grid\n", .hardware = "a CPU"}},
    .unknowns.nodes = TTIW_LENGTH(gains),
    .preconditioner.gains = gains,
    .band_start = band_start};

static void forget_history(void)
{
    free(inverter.history);
    inverter.history = NULL;
    inverter.history_count = 0;
}

static void fuzz_state(const char *path)
{
    (void)path; /* The state's name follows from the output's. */
    bool restored = false;
    if (succeeds(ttiw_restore_state(&inversion, &restored)) && !restored)
        abort();
    forget_history();
}

static const ttiw_decision usual_decision = {
    1, {{TTIW_SCHEME_COLLOCATED, 8, TTIW_FIT_3_5}, {20, 20, 10}, .layer = {true, 0.01}}, {0.02, .wavelength = 70}};

static void seed_states(void)
{
    inverter.ctx = inversion.run.restart.ctx = ctx;
    must(ttiw_lbfgs_create(ctx, TTIW_LENGTH(band_start), &inversion.lbfgs));
    for (int k = 0; k < 3; k++) {
        TTIW_SCOPED char *path = ttiw_format("seeds/%d", k);
        inversion.stage = (ttiw_stage){k, k, .dt = 0.002, .decision = ttiw_store_decision(&usual_decision)};
        inversion.lbfgs.pairs = k * TTIW_LBFGS_PAIRS / 2;
        inverter.history_count = 1 + 3 * k;
        inverter.history = calloc((size_t)inverter.history_count, sizeof *inverter.history);
        must(ttiw_save_state(&inversion));
        forget_history();
        must(ttiw_restore_state(&inversion, &(bool){false}));
        forget_history();
        if (rename("input.state", path) != 0)
            abort();
    }
}

/* A file with its hashes and a plan, and an entry of the cache, which then becomes a link to the input. */
static void seed_restarts(void)
{
    ttiw_restart restart = unopened_restart("seeds/with-plan");
    restart.decision = usual_decision;
    must(ttiw_restart_open(&restart, false));
    must(ttiw_restart_add(&restart, (int64_t[]){0, 3}, 2));
    ttiw_restart_close(&restart);

    TTIW_SCOPED char *here = getcwd(NULL, 0), *entry = ttiw_format("ttiwave/fuzz-%016" PRIx64, ttiw_hash(0, "key", 3));
    if (!here || !entry || setenv("XDG_CACHE_HOME", here, 1) != 0)
        abort();
    ttiw_cache_store("fuzz", "key", "data", 4);
    if (rename(entry, "seeds/cache") != 0 || symlink("../input.restart", entry) != 0)
        abort();
}

static const struct target {
    const char *flag, *path;
    void (*parse)(const char *path);
    void (*seed)(void); /* Adds the seeds that hold hashes, which only the library can make. May be NULL. */
} targets[] = {{"--target=job", "input.ini", fuzz_job},
               {"--target=table", "input.csv", fuzz_table},
               {"--target=sps", "input.sps", fuzz_sps},
               {"--target=raw", "input.bin", fuzz_raw},
               {"--target=segy", "input.sgy", fuzz_array},
               {"--target=su", "input.su", fuzz_array},
               {"--target=rsf", "input.rsf", fuzz_array},
               {"--target=npy", "input.npy", fuzz_array},
               {"--target=restart", "input.restart", fuzz_restart, seed_restarts},
               {"--target=stack", "input.stack", fuzz_stack, seed_stacks},
               {"--target=state", "input.state", fuzz_state, seed_states}},
  *chosen;

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    for (int k = 1; k < *count; k++)
        for (size_t n = 0; n < TTIW_LENGTH(targets); n++)
            chosen = strcmp((*arguments)[k], targets[n].flag) == 0 ? &targets[n] : chosen;
    if (!chosen || ttiw_context_create(&ctx) != TTIW_OK)
        abort();
    ttiw_context_set_progress(ctx, stop_soon, NULL);
    if (chosen->seed)
        chosen->seed();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fopen(chosen->path, "wb");
    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
    chosen->parse(chosen->path);
    return 0;
}
