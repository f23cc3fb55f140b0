/* Taylor tests of one shot's misfit as an inversion measures it: with its weights, its window and its whitening. */
#include "workflows/inversion/comparison.h"

#include "api/internal.h"
#include "support/checks.h"

static const char shot_job[] =
    "[grid]\nshape = 31 1 16\nspacing = 10\n[model]\nvp = random 2000 3000\n[boundary]\nabsorbing = 4\n"
    "[time]\nduration = 0.2\n[source]\nposition = 51 0 33\nfrequency = 25\n[receivers]\nline = 0 0 15  300 0 70  7\n"
    "[solver]\nbackend = reference\naccuracy = none\n"
    "[inversion]\ndata = records.sgy\ntimes = 0.05 0.15\n[output]\ntraces = records.sgy\n";

/* Models the records first. The keys are pairs of a name and a value, ending in NULL. */
static ttiw_solver *open_inversion(const char *const *keys)
{
    ttiw_job *job = NULL;
    ttiw_solver *solver = NULL;
    write_text("job.ini", shot_job);
    assert_ok(ttiw_job_create(test_context, &job));
    assert_ok(ttiw_job_load(job, "job.ini"));
    assert_ok(ttiw_job_set(job, "solver.plugin_path", PLUGIN_DIRECTORY));
    for (; *keys; keys += 2)
        assert_ok(ttiw_job_set(job, keys[0], keys[1]));
    assert_ok(ttiw_solver_create(job, &solver));
    assert_ok(ttiw_solver_run(solver));
    ttiw_solver_destroy(solver);
    assert_ok(ttiw_solver_create_inversion(job, &solver));
    ttiw_job_destroy(job);
    return solver;
}

typedef struct trial {
    ttiw_comparison comparison;
    ttiw_geometry geometry;
    int64_t count;
    double *modelled, *change, *scattered, *derivative;
} trial;

/* A Born migration's unknown is in the scattered traces, and its background stays as it is. */
static double misfit_after(trial *t, double step)
{
    const ttiw_solver *solver = t->comparison.solver;
    const bool born = solver->settings.inversion.born;
    for (int64_t k = 0; k < t->count; k++) {
        t->scattered[k] = step * t->change[k];
        t->derivative[k] = t->modelled[k] + (born ? 0 : t->scattered[k]);
    }
    ttiw_shot_misfit misfit;
    assert_ok(ttiw_compare_shot(&t->comparison, solver->setup.survey.shots, &t->geometry, t->derivative,
                                born ? t->scattered : NULL, &misfit));
    return misfit.value;
}

static void assert_second_order_remainder(const char *const *keys)
{
    if (!file_exists(PLUGIN_DIRECTORY "/reference.so"))
        skip();
    ttiw_solver *solver = open_inversion(keys);
    const ttiw_setup *setup = &solver->setup;
    TTIW_SCOPED_WAVELET ttiw_wavelet wavelet = {0};
    assert_ok(ttiw_wavelet_open(test_context, &solver->settings.wavelet, &wavelet));
    const int last_band = ttiw_count_bands(&solver->settings.inversion) - 1;
    trial t = {{solver, &wavelet, ttiw_band_at(&solver->settings.inversion, &wavelet, last_band)},
               .count = setup->survey.shots->receivers * setup->method.time.samples};
    assert_ok(ttiw_survey_geometry(&setup->survey, setup->survey.shots, &t.geometry));
    TTIW_SCOPED double *memory = allocate(4 * (size_t)t.count, sizeof *memory);
    t.modelled = memory;
    t.change = t.modelled + t.count;
    t.scattered = t.change + t.count;
    t.derivative = t.scattered + t.count;

    /* Traces far stronger or weaker than the records would hide a mistake in the other's terms. */
    float size = 0;
    misfit_after(&t, 0);
    for (int64_t k = 0; k < t.count; k++)
        size = fmaxf(size, fabsf(t.comparison.kept[0][k]));
    ttiw_random_fill(0, 2 * t.count, -size / 2, size, memory);

    const double value = misfit_after(&t, 0);
    double slope = 0;
    for (int64_t k = 0; k < t.count; k++)
        slope += t.derivative[k] * t.change[k];
    const double far = misfit_after(&t, 1e-3) - value - 1e-3 * slope,
                 near = misfit_after(&t, 1e-4) - value - 1e-4 * slope;
    assert_near(far / near, 100, 2);
    ttiw_geometry_release(&t.geometry);
    ttiw_comparison_release(&t.comparison);
    ttiw_solver_destroy(solver);
}

TEST(the_weighted_misfit_has_its_derivative)
{
    assert_second_order_remainder((const char *[]){"inversion.frequencies", "30", NULL});
}

TEST(so_has_a_migrations_whitened_one)
{
    assert_second_order_remainder((const char *[]){"inversion.method", "migration", NULL});
}

TEST(so_it_has_with_born_modelling)
{
    assert_second_order_remainder((const char *[]){"inversion.method", "migration", "inversion.born", "yes", NULL});
}

TEST(so_it_has_with_an_estimated_wavelet)
{
    assert_second_order_remainder(
        (const char *[]){"inversion.method", "migration", "inversion.estimate_wavelet", "yes", NULL});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENTRY(the_weighted_misfit_has_its_derivative),
        ENTRY(so_has_a_migrations_whitened_one),
        ENTRY(so_it_has_with_born_modelling),
        ENTRY(so_it_has_with_an_estimated_wavelet),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
