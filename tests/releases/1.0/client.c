/* A program as it could be written against release 1.0. It calls every function, and must never be changed. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ttiwave/ttiwave.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__))
#define CALL(call) CHECK((call) == TTIW_OK)

enum { NX = 25, NZ = 19, RECEIVERS = 3, STEPS = 120 };

static ttiw_context *ctx;
static int reports, messages, backends;

static void fail(int line)
{
    printf("line %d: %s\n", line, ttiw_context_message(ctx));
    exit(EXIT_FAILURE);
}

static int32_t on_progress(void *user, const ttiw_progress *progress)
{
    *(int *)user += progress->steps > 0 && progress->steps_done <= progress->steps && progress->shots_in_hand == 1;
    return 0;
}

static void on_log(void *user, int32_t level, const char *text)
{
    *(int *)user += level == TTIW_LOG_INFO && text[0];
}

static void on_backend(void *user, const ttiw_backend_info *info)
{
    *(int *)user += !info->problem && strcmp(info->name, "reference") == 0 && info->device_kind == TTIW_DEVICE_CPU;
}

static int32_t keep_traces(void *user, int64_t shot, const ttiw_array *traces)
{
    return user || shot != 0 || traces->rank != 2;
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

static double vp[NX * NZ], gradient[NX * NZ], again[NX * NZ], traces[RECEIVERS * STEPS], change[RECEIVERS * STEPS];

#define VOLUME(values) (&(ttiw_array){sizeof(ttiw_array), TTIW_FLOAT64, values, 2, {NX, NZ}})
#define GATHER(values) (&(ttiw_array){sizeof(ttiw_array), TTIW_FLOAT64, values, 2, {RECEIVERS, STEPS}})
#define BY_VP(values) (&(ttiw_parameters){sizeof(ttiw_parameters), .vp = VOLUME(values)})

static void model_and_differentiate(ttiw_solver *solver)
{
    ttiw_summary summary = {sizeof summary};
    int64_t count = 0;
    double least = 0, greatest = 0;
    CALL(ttiw_solver_summary(solver, &summary));
    CALL(ttiw_solver_receiver_count(solver, 0, &count));
    CALL(ttiw_solver_range(solver, "model.vp", &least, &greatest));
    CHECK(summary.samples == STEPS && summary.padded_shape[0] == NX + 16 && summary.dt == 0.001 && summary.shots == 1);
    CHECK(strcmp(summary.scheme, "staggered") == 0 && summary.wavelet_samples == STEPS && count == RECEIVERS);
    CHECK(least == 2000 && greatest == 2000 + 10 * (NZ - 1));

    CALL(ttiw_solver_model_shot(solver, 0, GATHER(traces)));
    printf("%.9g\n", dot(traces, traces, RECEIVERS * STEPS));
    CALL(ttiw_solver_get_parameters(solver, BY_VP(again)));
    CHECK(memcmp((char *)again, (char *)vp, sizeof vp) == 0);
    CALL(ttiw_solver_set_parameters(solver, BY_VP(again)));
    CALL(ttiw_solver_born_shot(solver, 0, BY_VP(vp), GATHER(change)));
    CALL(ttiw_solver_adjoint_shot(solver, 0, GATHER(traces), BY_VP(gradient)));
    const double forward = dot(change, traces, RECEIVERS * STEPS);
    CHECK(fabs(dot(gradient, vp, NX * NZ) / forward - 1) < 1e-3);
    CALL(ttiw_solver_gradient_shot(solver, 0, GATHER(traces), keep_traces, NULL, BY_VP(gradient)));
    CHECK(fabs(dot(gradient, vp, NX * NZ) / forward - 2) < 2e-3);

    ttiw_statistics statistics = {sizeof statistics};
    CALL(ttiw_solver_statistics(solver, &statistics));
    CHECK(statistics.shots > 0 && statistics.node_steps > 0 && statistics.step_seconds > 0);
}

/* Takes client.ini and a backend's name, and prints the energy of its traces. */
int main(int count, char **arguments)
{
    ttiw_job *job = NULL;
    ttiw_solver *solver = NULL;
    ttiw_key_info key = {sizeof key};
    for (int k = 0; k < NX * NZ; k++)
        vp[k] = 2000 + 10 * (k % NZ);
    CHECK(count == 3 && strtol(ttiw_version(), NULL, 10) >= TTIW_VERSION_MAJOR);
    CHECK(ttiw_key_describe(0, &key) && key.name && key.meaning);
    CALL(ttiw_context_create(&ctx));
    ttiw_context_set_log(ctx, on_log, &messages);
    ttiw_context_set_progress(ctx, on_progress, &reports);
    CALL(ttiw_job_create(ctx, &job));
    CALL(ttiw_job_load(job, arguments[1]));
    CALL(ttiw_job_set(job, "solver.backend", arguments[2]));
    CALL(ttiw_job_set_numbers(job, "time.dt", &(double){0.001}, 1));
    CALL(ttiw_job_set_array(job, "model.vp", VOLUME(vp)));
    CALL(ttiw_job_list_backends(job, on_backend, &backends));
    CHECK(ttiw_job_set(job, "time.dt", "soon") == TTIW_ERR_INPUT);

    CALL(ttiw_solver_create(job, &solver));
    model_and_differentiate(solver);
    ttiw_context_set_cancelled(ctx, 1);
    CHECK(ttiw_solver_run(solver) == TTIW_ERR_CANCELLED);
    ttiw_context_set_cancelled(ctx, 0);
    CALL(ttiw_solver_run(solver));
    ttiw_solver_destroy(solver);

    CALL(ttiw_solver_create_migration(job, &solver));
    CALL(ttiw_solver_run(solver));
    ttiw_solver_destroy(solver);
    ttiw_job_destroy(job);
    CHECK(reports > 0 && messages > 0 && backends == 1);
    ttiw_context_destroy(ctx);
    return EXIT_SUCCESS;
}
