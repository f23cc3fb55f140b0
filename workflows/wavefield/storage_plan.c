#include "workflows/wavefield/storage_plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "workflows/wavefield/checkpoint_schedule.h"

/* Of what is free. The host's memory is also the system's cache, and holds the caller's arrays. */
#define DEVICE_SHARE 0.9
#define HOST_SHARE 0.6

#define BUDGET_SHARE 0.9 /* The rest is for allocations' rounding, and the adjoint run's own buffers. */
#define UNKNOWN_FREE_BYTES 2e9
#define STEPS_A_TRANSFER 100 /* About what a GPU could do while a state crosses to or from the host. */

/*
 * The cycles of the highest frequency from one frame to the next. Above 0.5, a product of two fields aliases. The
 * larger number is for traces that are filtered against aliasing and fade out at their end; a plain image's do not.
 */
#define SAFE_CYCLES 0.4
#define FILTERED_CYCLES 0.44

/*
 * An accuracy implies approximate storage only if all steps would take more than the first of these bytes, and
 * compression only if the frames would take more than the second. Below them, nothing worth having is saved.
 */
#define WORTH_SUBSAMPLING 0.25e9
#define WORTH_COMPRESSING 1e9
#define SHARE_OF_ACCURACY 0.5
#define LEAST_WAVEFIELD_ERROR 0.0005 /* No backend compresses more finely than this. */

enum { MOST_SLOTS = 1 << 20 };

const char *ttiw_storage_name(const ttiw_storage *storage)
{
    return storage->compressed                    ? "compressed"
           : storage->on_host                     ? "host"
           : storage->slots + 1 < storage->frames ? "checkpoints"
                                                  : "device";
}

static double bytes_of_all_steps(const ttiw_setup *setup)
{
    const ttiw_subgrid subgrid = ttiw_largest_subgrid(setup);
    const ttiw_box box = ttiw_padded_box(&subgrid);
    return (double)ttiw_box_nodes(&box) * (double)setup->method.time.steps * TTIW_USUAL_FIELDS * sizeof(float);
}

/* It depends on the job alone, and not on the memory that is free, so that a result can be repeated. */
static double allowed_error(const ttiw_setup *setup)
{
    const ttiw_imaging_settings *settings = &setup->settings->imaging;
    const ttiw_number accuracy = setup->settings->solver.accuracy;
    const bool implied = accuracy.stated && !settings->exact && settings->storage == TTIW_STORE_FASTEST &&
                         !ttiw_is_given(settings->subsample.from) && bytes_of_all_steps(setup) > WORTH_SUBSAMPLING;
    return ttiw_number_or(settings->error, implied ? SHARE_OF_ACCURACY * accuracy.value : 0);
}

static double highest_frequency(const ttiw_setup *setup)
{
    return fmax(setup->wavelet.highest, setup->survey.highest_frequency);
}

int64_t ttiw_safe_stride(const ttiw_setup *setup)
{
    const bool is_filtered = allowed_error(setup) > 0 && !setup->settings->output.image.path;
    const double stride =
        floor((is_filtered ? FILTERED_CYCLES : SAFE_CYCLES) / (setup->method.time.dt * highest_frequency(setup)));
    return (int64_t)fmax(1, fmin(stride, (double)setup->method.time.steps));
}

static int64_t choose_stride(const ttiw_setup *setup)
{
    const ttiw_number asked = setup->settings->imaging.subsample;
    const bool automatic = !asked.stated || (allowed_error(setup) > 0 && !ttiw_is_given(asked.from));
    return (int64_t)fmin(automatic ? (double)ttiw_safe_stride(setup) : asked.value, (double)setup->method.time.steps);
}

static bool aliases(const ttiw_setup *setup, int64_t stride)
{
    return stride > 1 && (double)stride * setup->method.time.dt * highest_frequency(setup) > 0.5;
}

/* Once no step is taken more than twice, more slots save little until they hold much of the run. */
static void count_slots(ttiw_storage *storage, double room, bool recomputes)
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

/* In bytes: for slots on the device, for slots on the host, and for what an archive cannot keep on the device. */
typedef struct rooms {
    double device, host, spill;
} rooms;

/* The domains of a shot recompute its steps together, so they must all follow one plan. */
static ttiw_status take_least(ttiw_context *ctx, const ttiw_group *domains, rooms *room)
{
    TTIW_SCOPED void *gathered = NULL;
    TTIW_TRY(ttiw_all_gather(ctx, domains, room, sizeof *room, &gathered));
    for (const rooms *all = gathered, *other = all; other < all + ttiw_size_of(domains); other++)
        *room =
            (rooms){fmin(room->device, other->device), fmin(room->host, other->host), fmin(room->spill, other->spill)};
    return TTIW_OK;
}

/* Finds how many slots the device could hold, and how many the host could. */
static ttiw_status size_both_places(ttiw_setup *setup, const ttiw_group *domains, rooms *room, ttiw_storage *device,
                                    ttiw_storage *host)
{
    const ttiw_imaging_settings *settings = &setup->settings->imaging;
    ttiw_binding *backend = &setup->backend;
    ttiw_problem problem = ttiw_largest_problem(setup, TTIW_WORKING_STATES);
    problem.imaged = device->images;
    problem.constant = 0; /* An update may yet make any property vary. */
    int64_t working = 0, one_more = 0;
    TTIW_TRY(ttiw_estimate_bytes(backend, &problem, &working));
    problem.states++;
    TTIW_TRY(ttiw_estimate_bytes(backend, &problem, &one_more));
    ttiw_state_layout state;
    TTIW_TRY(ttiw_describe_state(backend, &problem, &state));
    TTIW_TRY(ttiw_adapt_problem(backend, &problem));
    host->slot_bytes =
        problem.shape[0] * problem.shape[1] * problem.shape[2] * ttiw_count_fields(state.arrays) * problem.type;
    device->slot_bytes = TTIW_MAX(one_more - working, host->slot_bytes);

    TTIW_TRY(ttiw_use_device(backend, backend->device_index));
    const bool shared = backend->device.kind == TTIW_DEVICE_CPU, stated = settings->memory.stated;
    const double budget = BUDGET_SHARE * 1e9 * ttiw_number_or(settings->memory, INFINITY),
                 host_share = stated ? DEVICE_SHARE : HOST_SHARE;
    /*
     * A scheduler that gives each process its own GPU calls every one of them device 0, so they look shared if the
     * backend gives no UUID or address. If the processes could not all fit on one, that must be the case.
     */
    const double ranks = stated ? 1 : fmax(1, setup->processes.host_ranks),
                 sharers = shared ? ranks : fmin(ranks, fmax(1, backend->sharers));
    const double free_bytes = or_guess(backend->device.free_bytes), needed = (double)(working + device->slot_bytes);
    const double spare = free_bytes / (free_bytes > sharers * needed ? sharers : 1) - (double)working;
    int32_t most_states = 0;
    TTIW_TRY(ttiw_most_states(backend, &problem, &most_states));
    const double in_arrays = (double)(most_states - TTIW_WORKING_STATES) * (double)device->slot_bytes;
    const double host_room = host_share * (shared ? spare : or_guess(ttiw_free_host_bytes()) / ranks);
    *room = (rooms){fmin(fmin(budget, in_arrays), spare * (shared ? host_share : DEVICE_SHARE)),
                    fmin(budget, host_room), shared ? 0 : host_room};
    TTIW_TRY(take_least(setup->ctx, domains, room));
    count_slots(device, room->device, settings->storage == TTIW_STORE_CHECKPOINTS);
    count_slots(host, room->host, false);
    return TTIW_OK;
}

/* A value takes about this many bits, as measured on marine shots. Stiffness images need twice the values. */
static double guess_compressed_bytes(const ttiw_storage *exact, double error)
{
    const double bits = 0.6 * log2(1 / error), values = (double)exact->slot_bytes / sizeof(float) / 2;
    return (double)exact->frames * values * (ttiw_needs_gradients(exact->images) ? 2 : 1) * bits / 8;
}

/*
 * The error of compression is spread over all wavenumbers, so each derivative of an image raises it. These shares kept
 * the result's error within the one asked for, in single shots over the Marmousi.
 */
static double share_for_wavefield(const ttiw_settings *settings)
{
    const bool sharpened = settings->output.reflectivity.path || settings->output.gathers.path;
    return !settings->solver.makes_images ? 1 : sharpened ? 0.06 : 0.25;
}

/* Changes a plan for the host into one for the backend's archive, if that is wanted and is likely to fit. */
static bool compress(const ttiw_setup *setup, const rooms *room, ttiw_storage *storage)
{
    const ttiw_imaging_settings *settings = &setup->settings->imaging;
    const ttiw_backend *table = &setup->backend.table;
    const double worth = fmin(WORTH_COMPRESSING, 1e9 * ttiw_number_or(settings->memory, INFINITY));
    const double error = storage->error * share_for_wavefield(setup->settings);
    if (error < LEAST_WAVEFIELD_ERROR || !table->compress || !table->correlate ||
        settings->storage == TTIW_STORE_CHECKPOINTS ||
        (!settings->error.stated && bytes_of_all_steps(setup) / (double)storage->stride <= worth))
        return false;
    const double bytes = guess_compressed_bytes(storage, error);
    if (bytes > room->device + (settings->storage == TTIW_STORE_ON_DEVICE ? 0 : room->spill))
        return false;
    *storage = (ttiw_storage){storage->images,
                              .stride = storage->stride,
                              .frames = storage->frames,
                              .sweeps = 1,
                              .error = storage->error,
                              .compressed = true,
                              .wavefield_error = error,
                              .archive_bytes = (int64_t)bytes,
                              .archive_budget = settings->storage == TTIW_STORE_ON_HOST ? 0 : (int64_t)room->device};
    return true;
}

static ttiw_status check_choice(ttiw_context *ctx, const ttiw_imaging_settings *settings, const ttiw_storage *storage)
{
    const bool stated = settings->memory.stated;
    const int64_t least =
        settings->storage == TTIW_STORE_ON_DEVICE ? storage->frames - 1 : TTIW_MIN(storage->frames - 1, 1);
    if (storage->slots >= least)
        return TTIW_OK;
    return ttiw_blame(
        ctx, least > 1 ? settings->storage_from : settings->memory.from,
        ttiw_fail(ctx, stated ? TTIW_ERR_INPUT : TTIW_ERR_MEMORY, "%s needs %.3g GB, which is more than %sis free%s",
                  least > 1 ? "the whole forward wavefield" : "even one checkpoint",
                  (double)least * (double)storage->slot_bytes / 1e9 / BUDGET_SHARE,
                  stated ? "imaging.memory allows or than " : "", least > 1 ? "; auto would recompute it" : ""));
}

static void report(ttiw_context *ctx, const ttiw_storage *storage)
{
    const double gigabytes = (double)ttiw_storage_bytes(storage) / 1e9;
    if (storage->compressed)
        ttiw_log(ctx, TTIW_LOG_INFO, "forward wavefield: %" PRId64 " frames, compressed to about %.2g GB",
                 storage->frames, gigabytes);
    else
        ttiw_log(ctx, TTIW_LOG_INFO,
                 "forward wavefield: %s, %" PRId64 " of %" PRId64 " states in %.3g GB, with each step taken %.3g times",
                 ttiw_storage_name(storage), storage->slots, storage->frames - 1, gigabytes, storage->sweeps);
    if (storage->error > 0)
        ttiw_log(ctx, TTIW_LOG_INFO,
                 "one step in %" PRId64 " is correlated; the result is within about %.2g%% of the exact one, which "
                 "imaging.error = none gives",
                 storage->stride, 100 * storage->error);
    else if (storage->stride > 1)
        ttiw_log(ctx, TTIW_LOG_INFO, "the result is approximate, since only one step in %" PRId64 " is correlated",
                 storage->stride);
}

static ttiw_status make_plan(ttiw_setup *setup, const ttiw_group *domains, uint32_t images, ttiw_storage *storage)
{
    ttiw_storage device = {.images = images, .stride = choose_stride(setup), .error = allowed_error(setup)};
    device.frames = TTIW_CEIL_DIV(setup->method.time.steps, device.stride);
    ttiw_storage host = device;
    host.on_host = true;
    rooms room;
    TTIW_TRY(size_both_places(setup, domains, &room, &device, &host));

    const ttiw_storage_mode asked = setup->settings->imaging.storage;
    const bool host_is_faster = host.sweeps + 2.0 * STEPS_A_TRANSFER / (double)host.stride < device.sweeps;
    const ttiw_storage *chosen =
        compress(setup, &room, &host) || asked == TTIW_STORE_ON_HOST || (asked == TTIW_STORE_FASTEST && host_is_faster)
            ? &host
            : &device;
    if (!chosen->compressed)
        TTIW_TRY(check_choice(setup->ctx, &setup->settings->imaging, chosen));
    *storage = *chosen;
    storage->shared = domains != NULL;
    const bool shares_device = !ttiw_has_aperture(setup) && !storage->on_host &&
                               (storage->compressed || storage->slots + 1 == storage->frames);
    const double fitting = floor(room.device / (double)(ttiw_storage_bytes(storage) + 1));
    storage->shots_at_once = shares_device ? (int64_t)fmax(1, fmin(fitting, MOST_SLOTS / (double)storage->frames)) : 1;
    report(setup->ctx, storage);
    return TTIW_OK;
}

ttiw_status ttiw_plan_storage(ttiw_setup *setup, ttiw_propagator *propagator, uint32_t images, ttiw_storage *storage)
{
    images |= storage->images;
    if (images != storage->images ||
        (images && (storage->stride != choose_stride(setup) || storage->shared != (propagator->domains != NULL)))) {
        ttiw_propagator_unload(propagator);
        TTIW_TRY(make_plan(setup, propagator->domains, images, storage));
    }
    const bool warned = storage->aliased;
    storage->aliased = aliases(setup, storage->stride);
    if (storage->aliased && !warned)
        ttiw_log(setup->ctx, TTIW_LOG_WARNING,
                 "imaging.subsample = %" PRId64 " aliases this wavelet; %" PRId64 " would not", storage->stride,
                 ttiw_safe_stride(setup));
    return TTIW_OK;
}
