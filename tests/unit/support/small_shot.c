#include "small_shot.h"

#include "checks.h"
#include "job/resolve.h"

static ttiw_status resolve(ttiw_job *job, ttiw_settings *settings)
{
    TTIW_TRY(ttiw_job_read_file(job, "job.ini"));
    TTIW_TRY(ttiw_job_assign(job, "solver.backend", "reference", NULL, 0));
    TTIW_TRY(ttiw_job_assign(job, "solver.plugin_path", PLUGIN_DIRECTORY, NULL, 0));
    return ttiw_resolve_settings(job, settings);
}

void open_shot(ttiw_context *ctx, const char *job_text, small_shot *shot)
{
    if (!file_exists(PLUGIN_DIRECTORY "/reference.so"))
        skip();
    *shot = (small_shot){0};
    write_text("job.ini", job_text);
    ttiw_job *job = NULL;
    assert_ok(ttiw_job_allocate(ctx, &job));
    assert_ok(resolve(job, &shot->settings));
    ttiw_job_free(job);

    ttiw_setup *setup = &shot->setup;
    assert_ok(ttiw_setup_open(ctx, &shot->settings, &(ttiw_processes){0}, setup));
    assert_ok(ttiw_setup_settle(setup, NULL));
    assert_ok(ttiw_survey_geometry(&setup->survey, setup->survey.shots, &shot->geometry));

    const int64_t samples = setup->method.time.samples;
    shot->traces = allocate((size_t)(shot->geometry.receiver_count * samples), sizeof *shot->traces);
    shot->propagator = (ttiw_propagator){.ctx = ctx, .backend = &setup->backend, .method = &setup->method};
    shot->batch = (ttiw_batch){.shots = &shot->geometry,
                               .count = 1,
                               .wavelet = &setup->wavelet,
                               .traces = {sizeof(ttiw_view), TTIW_FLOAT64, shot->traces, {samples, 1, 0}},
                               .coverage = TTIW_COVER_ALL};
}

ttiw_status step_shot(small_shot *shot)
{
    TTIW_TRY(ttiw_propagator_begin(&shot->propagator, &shot->setup.whole, 1, 0));
    return ttiw_step_batch(&shot->propagator, &shot->batch);
}

void close_shot(small_shot *shot)
{
    free(shot->traces);
    ttiw_propagator_unload(&shot->propagator);
    ttiw_geometry_release(&shot->geometry);
    ttiw_setup_close(&shot->setup);
    ttiw_settings_release(&shot->settings);
}
