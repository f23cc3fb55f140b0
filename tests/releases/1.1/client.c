/* A program as it could be written against release 1.1. It calls every function, and must never be changed. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ttiwave/ttiwave.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__LINE__))
#define CALL(call) CHECK((call) == TTIW_OK)

enum { NX = 25, NZ = 19, NODES = NX * NZ, LAYER = 8, RECEIVERS = 3, STEPS = 120, SAMPLES = RECEIVERS * STEPS };

#define TABLE(values, rows, columns)                                                                                   \
    (&(ttiw_array){                                                                                                    \
        .struct_size = sizeof(ttiw_array), .type = TTIW_FLOAT64, .data = values, .rank = 2, .shape = {rows, columns}})
#define VOLUME(values) TABLE(values, NX, NZ)
#define GATHER(values) TABLE(values, RECEIVERS, STEPS)
#define BY(member, values) (&(ttiw_parameters){.struct_size = sizeof(ttiw_parameters), .member = VOLUME(values)})

static _Thread_local ttiw_context *ctx;
static const char *job_path, *backend;
static double vp[NODES], traces[SAMPLES];

static void fail(int line)
{
    printf("line %d: %s\n", line, ctx ? ttiw_context_message(ctx) : "");
    exit(EXIT_FAILURE);
}

static double dot(const double *a, const double *b, int count)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

/* Whether the values are a factor times the expected ones, to the precision of float32 steps. */
static int agree(const double *values, double factor, const double *expected, int count)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += pow(values[k] - factor * expected[k], 2);
    return sum < 1e-8 * factor * factor * dot(expected, expected, count);
}

static ttiw_job *make_job(void)
{
    ttiw_job *job = NULL;
    CALL(ttiw_job_create(ctx, &job));
    CALL(ttiw_job_load(job, job_path));
    CALL(ttiw_job_set(job, "solver.backend", backend));
    CALL(ttiw_job_set_numbers(job, "time.dt", &(double){0.001}, 1));
    CALL(ttiw_job_set_array(job, "model.vp", VOLUME(vp)));
    return job;
}

/* ---- Modelling and gradients ---- */

static void check_summary(const ttiw_solver *solver)
{
    ttiw_summary summary = {.struct_size = sizeof summary};
    int64_t count = 0;
    double least = 0, greatest = 0;
    CALL(ttiw_solver_summary(solver, &summary));
    CALL(ttiw_solver_receiver_count(solver, 0, &count));
    CALL(ttiw_solver_range(solver, "model.vp", &least, &greatest));
    CHECK(summary.struct_size == sizeof summary && summary.samples == STEPS && summary.dt == 0.001);
    CHECK(summary.padded_shape[0] == NX + 2 * LAYER && summary.shots == 1 && count == RECEIVERS);
    CHECK(strcmp(summary.scheme, "staggered") == 0 && strcmp(summary.backend, backend) == 0);
    CHECK(summary.accuracy == 0 && isnan(summary.estimated_error) && summary.mesh_shape[2] == NZ);
    CHECK(summary.mesh_spacing[0] == 10 && summary.deepest_spacing == 10 && strcmp(summary.weights, "taylor") == 0);
    CHECK(strcmp(summary.layer, "sponge") == 0 && summary.layer_cells == LAYER && summary.host_bytes > 0);
    CHECK(!summary.averaged && !summary.dispersion_removed && summary.device == 0 &&
          summary.memory == TTIW_MEMORY_HOST);
    CHECK(least == 2000 && greatest == 2000 + 10 * (NZ - 1));
}

static int32_t keep_traces(void *user, int64_t shot, const ttiw_array *modelled)
{
    return user || shot != 0 || modelled->rank != 2;
}

static void differentiate(ttiw_solver *solver)
{
    double again[NODES], gradient[NODES] = {0}, kept[NODES] = {0}, light[NODES] = {0}, change[SAMPLES];
    CALL(ttiw_solver_get_parameters(solver, BY(tilt, again)));
    CHECK(fabs(again[NODES - 1] - 30) < 1e-4);
    CALL(ttiw_solver_get_parameters(solver, BY(vp, again)));
    CHECK(agree(again, 1, vp, NODES));
    CALL(ttiw_solver_set_parameters(solver, BY(vp, again)));
    again[0] = -1;
    CHECK(ttiw_solver_set_parameters(solver, BY(vp, again)) == TTIW_ERR_INPUT);

    CALL(ttiw_solver_born_shot(solver, 0, BY(vp, vp), GATHER(change)));
    CALL(ttiw_solver_adjoint_shot(solver, 0, GATHER(traces), BY(vp, gradient)));
    CHECK(fabs(dot(gradient, vp, NODES) / dot(change, traces, SAMPLES) - 1) < 1e-3);
    CALL(ttiw_solver_model_and_keep(solver, 1, &(int64_t){0}, (const ttiw_array *[]){GATHER(change)}, TTIW_BY_VP));
    CALL(ttiw_solver_adjoint_shot(solver, 0, GATHER(change), BY(vp, kept)));
    CHECK(agree(change, 1, traces, SAMPLES) && agree(kept, 1, gradient, NODES));
    CALL(ttiw_solver_gradient_shot(solver, 0, GATHER(change), keep_traces, NULL, BY(vp, kept)));
    CHECK(agree(kept, 2, gradient, NODES));

    CALL(ttiw_solver_illuminate_shot(solver, 0, VOLUME(light)));
    CHECK(light[6 * NZ + 4] > light[14 * NZ + 10] && light[14 * NZ + 10] > 0);

    ttiw_statistics statistics = {.struct_size = sizeof statistics};
    CALL(ttiw_solver_statistics(solver, &statistics));
    CHECK(statistics.shots > 0 && statistics.resumed_shots == 0 && statistics.node_steps > 0);
}

static void measure_misfits(void)
{
    double tripled[SAMPLES], derivative[SAMPLES], value = 0;
    for (int k = 0; k < SAMPLES; k++)
        tripled[k] = 3 * traces[k];
    CALL(ttiw_misfit(ctx, TTIW_MISFIT_LEAST_SQUARES, GATHER(tripled), GATHER(traces), &value, GATHER(derivative)));
    CHECK(fabs(value / dot(traces, traces, SAMPLES) - 2) < 1e-6 && agree(derivative, 2, traces, SAMPLES));
    CALL(ttiw_misfit(ctx, TTIW_MISFIT_LEAST_SQUARES + TTIW_MISFIT_ESTIMATE_WAVELET, GATHER(tripled), GATHER(traces),
                     &value, GATHER(derivative)));
    CHECK(value < 0.01 * dot(traces, traces, SAMPLES));
    CALL(ttiw_misfit(ctx, TTIW_MISFIT_NORMALISED, TABLE(tripled, 1, STEPS), TABLE(traces, 1, STEPS), &value,
                     TABLE(derivative, 1, STEPS)));
    CHECK(fabs(value) < 1e-3);
}

/* The first receiver lies on the node (10, 0, 2). */
static int32_t on_snapshot(void *user, const ttiw_snapshot *snapshot)
{
    const ttiw_array *pressure = snapshot->pressure;
    CHECK(fabs(snapshot->time - 0.04 * (double)snapshot->frame) < 1e-9 && snapshot->frame < 3);
    CHECK(pressure->type == TTIW_FLOAT32 && pressure->shape[0] == NX && pressure->shape[2] == NZ &&
          snapshot->corner[0] == 0);
    ((double *)user)[snapshot->frame] = ((const float *)pressure->data)[10 * NZ + 2];
    return 0;
}

static void take_snapshots(ttiw_job *job)
{
    ttiw_solver *solver = NULL;
    double again[SAMPLES], seen[3] = {0};
    CALL(ttiw_job_set(job, "output.snapshot_interval", "0.04"));
    CALL(ttiw_solver_create(job, &solver));
    CALL(ttiw_job_set(job, "output.snapshot_interval", NULL));
    CALL(ttiw_solver_model_snapshots(solver, 0, GATHER(again), on_snapshot, seen));
    CHECK(agree(again, 1, traces, SAMPLES) && agree(seen, 1, (double[]){traces[0], traces[40], traces[80]}, 3));
    ttiw_solver_destroy(solver);
}

static void step_by_hand(ttiw_solver *solver)
{
    const int64_t node[3] = {10, 0, 2};
    ttiw_stepped_shot shot = {.struct_size = sizeof shot};
    double again[SAMPLES], position[3], value = 0, single = 0;
    CALL(ttiw_solver_node_position(solver, node, position));
    CHECK(position[0] == 100 && position[1] == 0 && position[2] == 20);
    CALL(ttiw_solver_begin_shot(solver, 0, &(ttiw_stepping){.struct_size = sizeof(ttiw_stepping), .saved_states = 1}));
    CALL(ttiw_solver_advance(solver, 80));
    CALL(ttiw_solver_describe_stepped_shot(solver, &shot));
    CHECK(shot.steps_taken == 80 && shot.steps == STEPS && fabs(shot.time - 0.08) < 1e-9);
    CHECK(shot.corner[0] == -LAYER && shot.shape[2] == NZ + 2 * LAYER);
    CALL(ttiw_solver_read_wavefield(solver, TTIW_WAVEFIELD_P, node, TABLE(&value, 1, 1)));
    CHECK(agree(&value, 1, &traces[80], 1));
    CALL(ttiw_solver_save_state(solver, 0));

    CALL(ttiw_solver_write_wavefield(solver, TTIW_WAVEFIELD_M, node, TABLE(&(double){5}, 1, 1)));
    CALL(ttiw_solver_read_wavefield(solver, TTIW_WAVEFIELD_M, node, TABLE(&value, 1, 1)));
    CHECK(fabs(value - 5) < 1e-5);
    CALL(ttiw_solver_restore_state(solver, 0));
    CALL(ttiw_solver_advance_with_source(solver, node, TABLE(&(double){1}, 1, 1), NULL));
    CALL(ttiw_solver_read_wavefield(solver, TTIW_WAVEFIELD_P, node, TABLE(&single, 1, 1)));
    single -= traces[81];
    CHECK(agree(&single, 0.001 * 0.001 * 1000, &(double){2020.0 * 2020}, 1)); /* That is dt^2 density vp^2. */

    CALL(ttiw_solver_restore_state(solver, 0));
    CALL(ttiw_solver_advance(solver, STEPS - 80));
    CHECK(ttiw_solver_advance(solver, 1) == TTIW_ERR_INPUT);
    CALL(ttiw_solver_read_traces(solver, GATHER(again)));
    CHECK(agree(again, 1, traces, SAMPLES));
}

static void add_a_shot(ttiw_solver *solver)
{
    double sources[] = {63, 0, 45, 63, 0, 45}, receiver[] = {100, 0, 20, TTIW_COMPONENT_PRESSURE}, trace[STEPS];
    const ttiw_acquisition twice = {
        .struct_size = sizeof twice, .sources = TABLE(sources, 2, 3), .receivers = TABLE(receiver, 1, 4)};
    CALL(ttiw_solver_set_shot(solver, 1, &twice));
    CALL(ttiw_solver_model_shot(solver, 1, TABLE(trace, 1, STEPS)));
    CHECK(agree(trace, 2, traces, STEPS));
}

/* ---- One shot in two domains, with a thread for each ---- */

static pthread_barrier_t barrier;
static const void *offered[2];
static ttiw_halo_messages halos[2];

static int32_t all_gather(void *user, const void *mine, int64_t bytes, void *all)
{
    offered[*(int *)user] = mine;
    pthread_barrier_wait(&barrier);
    for (int rank = 0; rank < 2 && bytes > 0; rank++)
        memcpy((char *)all + rank * bytes, offered[rank], (size_t)bytes);
    pthread_barrier_wait(&barrier);
    return 0;
}

static int32_t all_reduce(void *user, int32_t how, void *values, int64_t count)
{
    const int64_t bytes = count * (how == TTIW_REDUCE_SUM_FLOAT64 ? 8 : 4);
    void *both = malloc(2 * (size_t)bytes + 1);
    CHECK(both && how >= TTIW_REDUCE_SUM_FLOAT32 && how <= TTIW_REDUCE_MAX_UINT32);
    all_gather(user, values, bytes, both);
    const float *floats = both;
    const double *doubles = both;
    const uint32_t *words = both;
    for (int64_t k = 0; k < count; k++) {
        if (how == TTIW_REDUCE_SUM_FLOAT32)
            ((float *)values)[k] = floats[k] + floats[count + k];
        else if (how == TTIW_REDUCE_SUM_FLOAT64)
            ((double *)values)[k] = doubles[k] + doubles[count + k];
        else
            ((uint32_t *)values)[k] = words[k] > words[count + k] ? words[k] : words[count + k];
    }
    free(both);
    return 0;
}

static int32_t start_exchange(void *user, const ttiw_halo_messages sides[2])
{
    const int rank = *(int *)user;
    halos[rank] = sides[!rank];
    return sides[rank].in_bytes != 0 || sides[rank].out_bytes != 0;
}

static int32_t finish_exchange(void *user)
{
    const int rank = *(int *)user;
    pthread_barrier_wait(&barrier);
    CHECK(halos[rank].in_bytes == halos[!rank].out_bytes);
    if (halos[rank].in_bytes > 0)
        memcpy(halos[rank].in, halos[!rank].out, (size_t)halos[rank].in_bytes);
    pthread_barrier_wait(&barrier);
    return 0;
}

static void *model_a_domain(void *rank)
{
    const ttiw_communicator pair = {.struct_size = sizeof pair,
                                    .rank = *(int *)rank,
                                    .size = 2,
                                    .host_rank = *(int *)rank,
                                    .host_size = 2,
                                    .user = rank,
                                    .all_gather = all_gather,
                                    .all_reduce = all_reduce,
                                    .start_exchange = start_exchange,
                                    .finish_exchange = finish_exchange};
    ttiw_solver *solver = NULL;
    double again[SAMPLES];
    CALL(ttiw_context_create(&ctx));
    ttiw_job *job = make_job();
    CALL(ttiw_solver_create_in_domains(job, &pair, &solver));
    CALL(ttiw_solver_model_shot(solver, 0, GATHER(again)));
    CHECK(agree(again, 1, traces, SAMPLES));
    ttiw_solver_destroy(solver);
    ttiw_job_destroy(job);
    ttiw_context_destroy(ctx);
    return NULL;
}

static void model_in_domains(void)
{
    pthread_t threads[2];
    int ranks[2] = {0, 1};
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    for (int k = 0; k < 2; k++)
        CHECK(pthread_create(&threads[k], NULL, model_a_domain, &ranks[k]) == 0);
    for (int k = 0; k < 2; k++)
        CHECK(pthread_join(threads[k], NULL) == 0);
    CHECK(halos[0].in || halos[1].in);
    pthread_barrier_destroy(&barrier);
}

/* ---- Files ---- */

static ttiw_recorded_shot read_shot(const ttiw_job *job, const char *path, double *receivers)
{
    ttiw_shot_records *records = NULL;
    ttiw_recorded_shot shot = {.struct_size = sizeof shot};
    double again[SAMPLES];
    CALL(ttiw_shot_records_open(job, path, &records));
    CALL(ttiw_shot_records_describe(records, 0, &shot));
    CHECK(shot.shots == 1 && shot.traces == RECEIVERS && shot.samples == STEPS &&
          fabs(shot.sample_interval - 0.001) < 1e-12);
    CHECK(fabs(shot.source[0] - 63) < 1e-9 && fabs(shot.source[2] - 45) < 1e-9);
    CALL(ttiw_shot_records_read(records, 0, TABLE(receivers, RECEIVERS, 4), GATHER(again)));
    CHECK(agree(again, 1, traces, SAMPLES) &&
          agree(receivers + 8, 1, (double[]){200, 0, 150, TTIW_COMPONENT_PRESSURE}, 4));
    ttiw_shot_records_close(records);
    return shot;
}

static void copy_records(const ttiw_job *job)
{
    double receivers[RECEIVERS * 4];
    ttiw_recorded_shot shot = read_shot(job, "shot.sgy", receivers);
    CHECK(shot.number == 1);
    shot.number = 7;
    CALL(ttiw_shot_records_write(job, "copy.su", 1, (const ttiw_recorded_shot *[]){&shot},
                                 (const ttiw_array *[]){TABLE(receivers, RECEIVERS, 4)},
                                 (const ttiw_array *[]){GATHER(traces)}));
    CHECK(read_shot(job, "copy.su", receivers).number == 7);
}

static void copy_volume(const ttiw_job *job)
{
    const ttiw_volume_grid written = {
        .struct_size = sizeof written, .shape = {NX, 1, NZ}, .spacing = {10, 10, 10}, .origin = {500, 0, 20}};
    ttiw_volume_grid read = {.struct_size = sizeof read};
    double again[NODES];
    CALL(ttiw_write_volume(job, "vp.rsf", &written, VOLUME(vp)));
    CALL(ttiw_read_volume(job, "vp.rsf", &read, VOLUME(again)));
    CHECK(read.shape[0] == NX && read.shape[2] == NZ && read.spacing[2] == 10 && read.origin[0] == 500 &&
          read.origin[2] == 20);
    CHECK(read.rotation == 0 && !read.mirrored && agree(again, 1, vp, NODES));
}

static void invert(ttiw_job *job)
{
    ttiw_solver *solver = NULL;
    ttiw_iteration first = {.struct_size = sizeof first}, last = first;
    double start[NODES], found[NODES], written[NODES];
    for (int k = 0; k < NODES; k++)
        start[k] = 1.04 * vp[k];
    CALL(ttiw_job_set_array(job, "model.vp", VOLUME(start)));
    CALL(ttiw_job_set(job, "solver.accuracy", "none"));
    CALL(ttiw_solver_create_inversion(job, &solver));
    CALL(ttiw_solver_run(solver));
    CHECK(ttiw_solver_describe_iteration(solver, 0, &first) && ttiw_solver_describe_iteration(solver, 1, &last));
    CHECK(!ttiw_solver_describe_iteration(solver, 2, &(ttiw_iteration){.struct_size = sizeof first}));
    CHECK(last.band == 1 && last.frequency == 60 && first.iteration == 0 && last.iteration == 1);
    CHECK(last.misfit < first.misfit && last.evaluations > first.evaluations);
    CALL(ttiw_solver_get_parameters(solver, BY(vp, found)));
    CALL(ttiw_read_volume(job, "found.npy", &(ttiw_volume_grid){.struct_size = sizeof(ttiw_volume_grid)},
                          VOLUME(written)));
    CHECK(agree(found, 1, written, NODES) && !agree(found, 1, start, NODES));
    ttiw_solver_destroy(solver);

    CALL(ttiw_job_set(job, "source.amplitude", "-30"));
    CALL(ttiw_solver_create_inversion(job, &solver));
    CHECK(ttiw_solver_run(solver) == TTIW_ERR_UNFITTED && strstr(ttiw_context_message(ctx), "found.npy"));
    CHECK(ttiw_solver_describe_iteration(solver, 0, &first) && first.misfit > 1);
    ttiw_solver_destroy(solver);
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
    *(int *)user += !info->problem && strcmp(info->name, "minimal") == 0 && info->device_kind == TTIW_DEVICE_CPU &&
                    strcmp(info->features, "weights, metric") == 0;
}

/* Takes client.ini and a backend's name, and prints the energy of its traces. */
int main(int count, char **arguments)
{
    int reports = 0, messages = 0, backends = 0;
    ttiw_solver *solver = NULL;
    ttiw_key_info key = {.struct_size = sizeof key};
    for (int k = 0; k < NODES; k++)
        vp[k] = 2000 + 10 * (k % NZ);
    CHECK(count == 3 && strtol(ttiw_version(), NULL, 10) >= TTIW_VERSION_MAJOR);
    job_path = arguments[1];
    backend = arguments[2];
    CHECK(ttiw_key_describe(0, &key) && key.name && key.meaning && !ttiw_key_describe(-1, &key));
    CALL(ttiw_context_create(&ctx));
    ttiw_context_set_log(ctx, on_log, &messages);
    ttiw_context_set_progress(ctx, on_progress, &reports);
    ttiw_job *job = make_job();
    CALL(ttiw_job_list_backends(job, on_backend, &backends));
    CHECK(ttiw_job_set(job, "time.dt", "soon") == TTIW_ERR_INPUT && strstr(ttiw_context_message(ctx), "soon"));

    CALL(ttiw_solver_create(job, &solver));
    check_summary(solver);
    CALL(ttiw_solver_model_shot(solver, 0, GATHER(traces)));
    printf("%.9g\n", dot(traces, traces, SAMPLES));
    differentiate(solver);
    step_by_hand(solver);
    ttiw_context_set_cancelled(ctx, 1);
    CHECK(ttiw_solver_run(solver) == TTIW_ERR_CANCELLED);
    ttiw_context_set_cancelled(ctx, 0);
    CALL(ttiw_solver_run(solver));
    add_a_shot(solver);
    ttiw_solver_destroy(solver);

    measure_misfits();
    take_snapshots(job);
    model_in_domains();
    copy_records(job);
    copy_volume(job);
    CALL(ttiw_solver_create_migration(job, &solver));
    CALL(ttiw_solver_run(solver));
    ttiw_solver_destroy(solver);
    invert(job);
    ttiw_job_destroy(job);
    CHECK(reports > 0 && messages > 0 && backends == 1);
    ttiw_context_destroy(ctx);
    return EXIT_SUCCESS;
}
