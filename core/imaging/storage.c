#include "imaging/storage.h"

#include <math.h>

#include "backend/selection.h"
#include "base/system.h"
#include "imaging/schedule.h"
#include "solver/solver.h"

/* Of what is free. The host's memory is also the system's cache, and holds the caller's arrays. */
#define DEVICE_SHARE 0.9
#define HOST_SHARE 0.6

#define BUDGET_SHARE 0.9 /* The rest is for allocations' rounding, and the adjoint run's own buffers. */
#define UNKNOWN_FREE_BYTES 2e9
#define STEPS_A_TRANSFER 100 /* About what a GPU could do while a state crosses to or from the host. */
#define SAFE_CYCLES 0.4      /* Between frames, at the highest frequency. Above 0.5, a product of two fields aliases. */

enum { AUTO, ON_DEVICE, ON_HOST, CHECKPOINTS };
enum { MOST_SLOTS = 1 << 20 };

const char *ttiw_storage_name(const ttiw_storage *storage)
{
    return storage->on_host ? "host" : storage->slots + 1 < storage->frames ? "checkpoints" : "device";
}

static int64_t choose_stride(const ttiw_solver *solver)
{
    const double cycles = solver->timing.dt * solver->wavelet.highest;
    double stride = ttiw_job_number(solver->job, TTIW_KEY_SUBSAMPLE, fmax(1, floor(SAFE_CYCLES / cycles)));
    if (stride > 1 && stride * cycles > 0.5)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING, "imaging.subsample = %g aliases this wavelet; %g would not", stride,
                 fmax(1, floor(SAFE_CYCLES / cycles)));
    return (int64_t)fmin(stride, (double)solver->timing.steps);
}

/* Beyond two sweeps, slots save little until they hold much of the run, so they are not worth allocating. */
static void fill(ttiw_storage *storage, double room, bool recomputes)
{
    const int64_t all = storage->frames - 1, few = ttiw_slots_for_two_sweeps(storage->frames);
    storage->slots = (int64_t)fmin(fmax(0, floor(room / (double)storage->slot_bytes)), fmin((double)all, MOST_SLOTS));
    if (recomputes || storage->slots < all / 4)
        storage->slots = TTIW_MIN(storage->slots, few);
    storage->sweeps = ttiw_frames_advanced(storage->frames, storage->slots) / (double)storage->frames;
}

static double or_guess(int64_t free_bytes)
{
    return free_bytes > 0 ? (double)free_bytes : UNKNOWN_FREE_BYTES;
}

/* What the device and the host could each hold. */
static ttiw_status weigh_up(ttiw_solver *solver, ttiw_storage *device, ttiw_storage *host)
{
    const ttiw_job *job = solver->job;
    ttiw_binding *backend = &solver->backend;
    const ttiw_window window = ttiw_largest_window(solver);
    ttiw_problem problem = ttiw_problem_of_window(solver, &window, TTIW_WORKING_STATES);
    problem.imaged = device->images;
    problem.constant = 0; /* An update may yet make any property vary. */
    int64_t working = 0, one_more = 0;
    TTIW_TRY(ttiw_estimate_bytes(backend, &problem, &working));
    problem.states++;
    TTIW_TRY(ttiw_estimate_bytes(backend, &problem, &one_more));
    ttiw_adapt_problem(backend, &problem);
    host->slot_bytes = problem.shape[0] * problem.shape[1] * problem.shape[2] * TTIW_STATE_FIELDS * problem.type;
    device->slot_bytes = TTIW_MAX(one_more - working, host->slot_bytes);

    TTIW_TRY(ttiw_use_device(backend, backend->device_index));
    const bool shared = backend->device.kind == TTIW_DEVICE_CPU,
               stated = ttiw_job_value(job, TTIW_KEY_MEMORY)->count > 0;
    const double budget = BUDGET_SHARE * 1e9 * ttiw_job_number(job, TTIW_KEY_MEMORY, INFINITY),
                 host_share = stated ? DEVICE_SHARE : HOST_SHARE;
    /* Processes that cannot all fit must have devices of their own, which a scheduler has given the same number. */
    const double ranks = stated ? 1 : fmax(1, job->ctx->host_ranks),
                 sharers = shared ? ranks : fmin(ranks, fmax(1, backend->sharers));
    const double free_bytes = or_guess(backend->device.free_bytes), needed = (double)(working + device->slot_bytes);
    const double spare = free_bytes / (free_bytes > sharers * needed ? sharers : 1) - (double)working;
    fill(device, fmin(budget, spare * (shared ? host_share : DEVICE_SHARE)),
         ttiw_job_choice(job, TTIW_KEY_STORAGE) == CHECKPOINTS);
    fill(host, fmin(budget, host_share * (shared ? spare : or_guess(ttiw_free_host_bytes()) / ranks)), false);
    return TTIW_OK;
}

static ttiw_status check_choice(const ttiw_job *job, const ttiw_storage *storage)
{
    const bool stated = ttiw_job_value(job, TTIW_KEY_MEMORY)->count > 0;
    const int64_t least =
        ttiw_job_choice(job, TTIW_KEY_STORAGE) == ON_DEVICE ? storage->frames - 1 : TTIW_MIN(storage->frames - 1, 1);
    if (storage->slots >= least)
        return TTIW_OK;
    return ttiw_blame(job, least > 1 ? TTIW_KEY_STORAGE : TTIW_KEY_MEMORY,
                      ttiw_fail(job->ctx, stated ? TTIW_ERR_INPUT : TTIW_ERR_MEMORY,
                                "%s needs %.3g GB, which is more than %sis free%s",
                                least > 1 ? "the whole forward wavefield" : "even one checkpoint",
                                (double)least * (double)storage->slot_bytes / 1e9 / BUDGET_SHARE,
                                stated ? "imaging.memory allows or than " : "",
                                least > 1 ? "; auto would recompute it" : ""));
}

ttiw_status ttiw_plan_storage(ttiw_solver *solver, uint32_t images)
{
    if (!(images & ~solver->storage.images))
        return TTIW_OK;
    ttiw_engine_destroy(&solver->engine);
    ttiw_storage device = {.images = images | solver->storage.images, .stride = choose_stride(solver)};
    device.frames = TTIW_CEIL_DIV(solver->timing.steps, device.stride);
    ttiw_storage host = device;
    host.on_host = true;
    TTIW_TRY(weigh_up(solver, &device, &host));

    const int asked = ttiw_job_choice(solver->job, TTIW_KEY_STORAGE);
    const bool host_is_faster = host.sweeps + 2.0 * STEPS_A_TRANSFER / (double)host.stride < device.sweeps;
    const ttiw_storage *chosen = asked == ON_HOST || (asked == AUTO && host_is_faster) ? &host : &device;
    TTIW_TRY(check_choice(solver->job, chosen));
    solver->storage = *chosen;
    ttiw_log(solver->ctx, TTIW_LOG_INFO,
             "forward wavefield: %s, %" PRId64 " of %" PRId64 " states in %.3g GB, with each step taken %.3g times",
             ttiw_storage_name(chosen), chosen->slots, chosen->frames - 1,
             (double)(chosen->slots * chosen->slot_bytes) / 1e9, chosen->sweeps);
    if (chosen->stride > 1)
        ttiw_log(solver->ctx, TTIW_LOG_INFO,
                 "the result is approximate, since only one step in %" PRId64 " is correlated", chosen->stride);
    return TTIW_OK;
}
