#include "backend/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/discovery.h"
#include "base/text.h"

static ttiw_status check_fit(ttiw_binding *binding, const ttiw_problem *problem)
{
    int64_t bytes = 0, free_bytes = binding->device.free_bytes;
    TTIW_TRY(ttiw_estimate_bytes(binding, problem, &bytes));
    if (free_bytes > 0 && bytes > free_bytes)
        return ttiw_fail(
            binding->ctx, TTIW_ERR_MEMORY,
            "%" PRId64 " x %" PRId64 " x %" PRId64 " nodes need %.3g GB, and %s has %.3g GB free; "
            "boundary.aperture, parallel.domains, a thinner boundary.absorbing or a coarser grid.resample need less",
            problem->shape[0], problem->shape[1], problem->shape[2], (double)bytes / 1e9, binding->device.name,
            (double)free_bytes / 1e9);
    int32_t states = 0;
    TTIW_TRY(ttiw_most_states(binding, problem, &states));
    if (states < problem->states)
        return ttiw_fail(binding->ctx, TTIW_ERR_MEMORY,
                         "%" PRId64 " x %" PRId64 " x %" PRId64 " nodes need larger arrays than the %.3g GB that %s "
                         "allows; boundary.aperture, parallel.domains or a coarser grid.resample need less",
                         problem->shape[0], problem->shape[1], problem->shape[2],
                         (double)binding->device.largest_array_bytes / 1e9, binding->device.name);
    return TTIW_OK;
}

enum { OWN_DEVICE = -1 };

typedef struct request {
    ttiw_context *ctx;
    const ttiw_backend_settings *settings;
    ttiw_processes processes;
    int32_t device; /* An index, or OWN_DEVICE. */
} request;

/*
 * The processes on a host take its GPUs in turn. A backend lists its GPUs first, so if this process's turn falls on
 * another kind of device, it tries again among those before it. No other process's GPU is opened on the way.
 */
static ttiw_status take_own_device(const ttiw_processes *processes, ttiw_binding *binding, int32_t count)
{
    for (;; count = binding->device_index) {
        TTIW_TRY(ttiw_use_device(binding, processes->host_rank % count));
        if (binding->device_index == 0 || binding->device.kind == TTIW_DEVICE_GPU)
            return TTIW_OK;
    }
}

static ttiw_status note_if_unusable(ttiw_binding *binding, int32_t count, ttiw_status status)
{
    if (status != TTIW_OK && count > 0)
        snprintf(binding->unusable, sizeof binding->unusable, "%.30s cannot use its device: %.250s",
                 binding->table.name, binding->ctx->message);
    return status;
}

static ttiw_status bind_device(const request *r, const ttiw_plugin_file *file, ttiw_binding *binding)
{
    const int32_t index = r->device;
    ttiw_bind(binding, r->ctx, r->settings, &file->table);
    TTIW_TRY(ttiw_check_options(binding));
    int32_t count = 0;
    const ttiw_status counted = ttiw_count_devices(binding, &count);
    TTIW_TRY(note_if_unusable(binding, count, counted));
    if (index >= count)
        return ttiw_blame(r->ctx, r->settings->device.from,
                          ttiw_fail(r->ctx, TTIW_ERR_UNSUPPORTED, "%s has %d device%s here, counted from 0",
                                    file->table.name, count, count == 1 ? "" : "s"));
    const ttiw_status opened =
        index == OWN_DEVICE ? take_own_device(&r->processes, binding, count) : ttiw_use_device(binding, index);
    return note_if_unusable(binding, count, opened);
}

static ttiw_status refuse_name(const request *r, const ttiw_plugin_files *files, const char *name)
{
    char known[1024] = "";
    for (int64_t k = 0; k < files->count; k++) {
        const ttiw_plugin_file *file = &files->list[k];
        const char *base = strrchr(file->path, '/') + 1;
        if (file->problem && strncmp(base, name, strlen(name)) == 0 && strcmp(base + strlen(name), ".so") == 0)
            return ttiw_fail(r->ctx, TTIW_ERR_UNSUPPORTED, "%s: %s", file->path, file->problem);
        if (!file->problem)
            ttiw_append_name(known, sizeof known, file->table.name);
    }
    return ttiw_refuse(r->ctx, "no plugin is called %s; those found are: %s. `ttiwave backends` shows more", name,
                       known[0] ? known : "none");
}

static ttiw_status bind_by_name(const request *r, const char *name, ttiw_binding *binding)
{
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(r->ctx, r->settings, name, &files));
    const ttiw_plugin_file *file = ttiw_plugin_named(&files, name);
    return file ? bind_device(r, file, binding) : refuse_name(r, &files, name);
}

ttiw_status ttiw_bind_named(ttiw_context *ctx, const ttiw_backend_settings *settings, const char *name,
                            ttiw_binding *binding)
{
    return bind_by_name(&(request){ctx, settings}, name, binding);
}

ttiw_status ttiw_bind_delegate(const ttiw_binding *lacking, const ttiw_problem *problem, ttiw_binding *binding)
{
    const request *r = &(request){lacking->ctx, lacking->settings};
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(r->ctx, r->settings, NULL, &files));
    int64_t best = 0;
    for (const ttiw_plugin_file *file = files.list; file < files.list + files.count; file++) {
        ttiw_binding other;
        if (file->problem || !file->table.scatter || bind_device(r, file, &other) != TTIW_OK ||
            check_fit(&other, problem) != TTIW_OK)
            continue;
        bool precise = problem->type == TTIW_FLOAT32 || !(file->table.types & TTIW_FLOAT32);
        int64_t score = other.device.priority > 0 ? other.device.priority + ((int64_t)precise << 32) : 0;
        if (score > best) {
            best = score;
            *binding = other;
        }
    }
    if (best == 0)
        return ttiw_fail(r->ctx, TTIW_ERR_UNSUPPORTED,
                         "backend %s cannot image, and no other plugin here can do that for it", lacking->table.name);
    ttiw_log(r->ctx, TTIW_LOG_DEBUG, "%s images for %s, through the host", binding->table.name, lacking->table.name);
    return TTIW_OK;
}

static void warn_of_unknown_sections(const request *r, const ttiw_plugin_files *files)
{
    for (int64_t k = 0; k < r->settings->option_count; k++) {
        const char *option = r->settings->options[k].from.name;
        char name[128];
        if (sscanf(option, "backend.%127[^.]", name) == 1 && !ttiw_plugin_named(files, name))
            ttiw_log(r->ctx, TTIW_LOG_WARNING, "%s is ignored, since no plugin here is called %s", option, name);
    }
}

/*
 * Opening a device is slow, so a backend is first ranked by its table's priority, which is an upper bound on its
 * device's. Only the best one's device is opened. If that has a lower priority, the backend goes back into the ranking.
 */
typedef struct candidate {
    int32_t priority;
    bool opened; /* Whether the priority is already its device's. */
} candidate;

static ttiw_status select_fastest(const request *r, const ttiw_problem *problem, bool quiet, ttiw_binding *binding)
{
    ttiw_context *ctx = r->ctx;
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(r->ctx, r->settings, NULL, &files));
    if (!quiet)
        warn_of_unknown_sections(r, &files);
    TTIW_SCOPED candidate *candidates = calloc((size_t)files.count + 1, sizeof *candidates);
    if (!candidates)
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < files.count; k++)
        candidates[k].priority = files.list[k].problem ? 0 : files.list[k].table.priority;

    char first_refusal[TTIW_MESSAGE_BYTES] = "no backend is usable here; `ttiwave backends` shows why";
    char unusable[TTIW_REASON_BYTES] = "";
    ttiw_status refusal = TTIW_OK;
    for (;;) {
        int64_t best = 0;
        for (int64_t k = 1; k < files.count; k++)
            best = candidates[k].priority > candidates[best].priority ? k : best;
        candidate was = candidates[best];
        if (was.priority <= 0)
            return ttiw_fail(ctx, refusal ? refusal : TTIW_ERR_UNSUPPORTED, "%s",
                             refusal || !unusable[0] ? first_refusal : unusable);
        candidates[best] = (candidate){0, true};
        ttiw_status status = bind_device(r, &files.list[best], binding);
        if (!unusable[0])
            memcpy(unusable, binding->unusable, sizeof unusable);
        memcpy(binding->unusable, unusable, sizeof unusable);
        if (status == TTIW_OK && !was.opened && binding->device.priority < was.priority) {
            candidates[best].priority = binding->device.priority;
            continue;
        }
        bool has_device = status == TTIW_OK;
        if (has_device)
            status = check_fit(binding, problem);
        if (status == TTIW_OK && unusable[0] && !quiet)
            ttiw_log(ctx, TTIW_LOG_WARNING, "%s. Taking %s instead", unusable, binding->table.name);
        if (status == TTIW_OK && refusal && !quiet)
            ttiw_log(ctx, TTIW_LOG_WARNING, "%s. Taking %s instead", first_refusal, binding->table.name);
        if (status == TTIW_OK || status == TTIW_ERR_INPUT)
            return status;
        if (has_device && !refusal) {
            refusal = status;
            ttiw_prefix_message(ctx, "%s cannot take this job", binding->table.name);
            memcpy(first_refusal, ctx->message, sizeof first_refusal);
        }
    }
}

static ttiw_status select_named(const request *r, const ttiw_problem *problem, bool quiet, ttiw_binding *binding)
{
    ttiw_status status = bind_by_name(r, r->settings->name, binding);
    if (status == TTIW_OK)
        status = check_fit(binding, problem);
    if (status == TTIW_OK && !quiet && ttiw_has_foreign_options(binding)) {
        TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
        TTIW_TRY(ttiw_discover_plugins(r->ctx, r->settings, NULL, &files));
        warn_of_unknown_sections(r, &files);
    }
    return ttiw_blame(r->ctx, r->settings->name_from, status);
}

ttiw_status ttiw_select_backend(ttiw_context *ctx, const ttiw_backend_settings *settings,
                                const ttiw_processes *processes, const ttiw_problem *problem, bool tentative,
                                ttiw_binding *binding)
{
    const request *r = &(request){ctx, settings, *processes, (int32_t)ttiw_number_or(settings->device, OWN_DEVICE)};
    TTIW_TRY((settings->name ? select_named : select_fastest)(r, problem, tentative, binding));
    return tentative ? TTIW_OK : ttiw_count_sharers(binding, processes);
}
