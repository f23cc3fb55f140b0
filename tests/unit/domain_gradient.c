/* A shot's gradient on several domains, with threads in place of MPI's processes. */
#include "api/internal.h"
#include "support/checks.h"
#include "support/domain_threads.h"

enum { NX = 45, NZ = 12, RECEIVERS = 9, PARAMETERS = 4, DOMAINS = 3 };

static const char rough_shot[] =
    "[grid]\nshape = 45 1 12\nspacing = 10\n[model]\nvp = random 2000 3000\ndensity = random 1800 2200\n"
    "epsilon = random 0.1 0.2\ndelta = random 0 0.1\ntilt = random 0 60\n"
    "[boundary]\nabsorbing = 4\nfree_surface = yes\n"
    "[time]\nsteps = 130\n[source]\nposition = 151 0 33\nfrequency = 40\n[receivers]\nline = 0 0 15  440 0 70  9\n";

typedef struct member {
    ttiw_context *ctx;
    ttiw_solver *solver;
    ttiw_array traces;
    double gradients[PARAMETERS][NX][NZ];
} member;

/* The keys are pairs of a name and a value, ending in NULL. */
static void open_member(const char *backend, const char *const *keys, int domains, member *own)
{
    ttiw_job *job = NULL;
    write_text("job.ini", rough_shot);
    assert_ok(ttiw_context_create(&own->ctx));
    assert_ok(ttiw_job_create(own->ctx, &job));
    assert_ok(ttiw_job_load(job, "job.ini"));
    assert_ok(ttiw_job_set(job, "solver.backend", backend));
    assert_ok(ttiw_job_set(job, "solver.plugin_path", PLUGIN_DIRECTORY));
    assert_ok(ttiw_job_set_numbers(job, "parallel.domains", &(double){domains}, 1));
    for (; *keys; keys += 2)
        assert_ok(ttiw_job_set(job, keys[0], keys[1]));
    assert_ok(ttiw_solver_create(job, &own->solver));
    ttiw_job_destroy(job);
    const int64_t samples = own->solver->setup.method.time.samples;
    own->traces = (ttiw_array){sizeof(ttiw_array),
                               TTIW_FLOAT64,
                               allocate(RECEIVERS * (size_t)samples, sizeof(double)),
                               2,
                               {RECEIVERS, samples}};
}

static int keep_traces(void *user, int64_t shot, const ttiw_array *traces)
{
    (void)user;
    (void)shot;
    (void)traces;
    return 0;
}

/* The misfit is half the traces' energy. */
static ttiw_status differentiate(const ttiw_group *group, void *members)
{
    member *own = (member *)members + ttiw_rank_in(group);
    ttiw_array arrays[PARAMETERS];
    for (int k = 0; k < PARAMETERS; k++)
        arrays[k] = (ttiw_array){sizeof(ttiw_array), TTIW_FLOAT64, own->gradients[k], 3, {NX, 1, NZ}};
    own->solver->propagator.domains = group;
    return ttiw_solver_gradient_shot(
        own->solver, 0, &own->traces, keep_traces, NULL,
        &(ttiw_parameters){sizeof(ttiw_parameters), 0, &arrays[0], &arrays[1], &arrays[2], &arrays[3]});
}

static void assert_same_gradients(const char *backend, const char *const *keys, double tolerance)
{
    TTIW_SCOPED member *members = allocate(DOMAINS + 1, sizeof *members);
    member *alone = &members[DOMAINS];
    for (int k = 0; k <= DOMAINS; k++)
        open_member(backend, keys, k < DOMAINS ? DOMAINS : 1, &members[k]);
    assert_ok(differentiate(NULL, alone));
    run_as_group(DOMAINS, differentiate, members);
    for (int parameter = 0; parameter < PARAMETERS; parameter++) {
        double largest = 0;
        for (int at = 0; at < NX * NZ; at++)
            largest = fmax(largest, fabs(alone->gradients[parameter][at / NZ][at % NZ]));
        assert_true(largest > 0);
        for (int rank = 0; rank < DOMAINS; rank++)
            for (int at = 0; at < NX * NZ; at++)
                assert_near(members[rank].gradients[parameter][at / NZ][at % NZ],
                            alone->gradients[parameter][at / NZ][at % NZ], tolerance * largest);
    }
    for (int k = 0; k <= DOMAINS; k++) {
        free(members[k].traces.data);
        ttiw_solver_destroy(members[k].solver);
        ttiw_context_destroy(members[k].ctx);
    }
}

static void need(const char *plugin)
{
    if (!file_exists(plugin))
        skip();
}

TEST(three_domains_give_one_devices_gradient)
{
    need(PLUGIN_DIRECTORY "/reference.so");
    assert_same_gradients("reference", (const char *[]){NULL}, 1e-12);
}

TEST(so_they_do_from_checkpoints_on_a_stretched_mesh_with_a_thin_layer)
{
    need(PLUGIN_DIRECTORY "/reference.so");
    assert_same_gradients("reference",
                          (const char *[]){"solver.scheme", "collocated", "boundary.layer", "thin", "solver.spacing",
                                           "9 9 8", "solver.stretch", "yes", "imaging.storage", "checkpoints", NULL},
                          1e-12);
}

TEST(so_they_do_in_float32)
{
    need(PLUGIN_DIRECTORY "/openmp.so");
    assert_same_gradients("openmp", (const char *[]){"backend.openmp.threads", "1", NULL}, 1e-5);
}

TEST(compressed_they_differ_by_less_than_the_error_allowed)
{
    need(PLUGIN_DIRECTORY "/openmp.so");
    assert_same_gradients("openmp", (const char *[]){"backend.openmp.threads", "1", "imaging.error", "1%", NULL}, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ENTRY(three_domains_give_one_devices_gradient),
        ENTRY(so_they_do_from_checkpoints_on_a_stretched_mesh_with_a_thin_layer),
        ENTRY(so_they_do_in_float32),
        ENTRY(compressed_they_differ_by_less_than_the_error_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
