#include "backend/selection.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/discovery.h"
#include "base/text.h"

void ttiw_adapt_problem(const ttiw_binding *binding, ttiw_problem *problem)
{
    problem->type = binding->table.types & TTIW_FLOAT32 ? TTIW_FLOAT32 : TTIW_FLOAT64;
    problem->device = binding->device_index;
    problem->imaged = binding->table.scatter ? problem->imaged : 0;
}

ttiw_status ttiw_estimate_bytes(ttiw_binding *binding, const ttiw_problem *problem, int64_t *bytes)
{
    ttiw_problem adapted = *problem;
    ttiw_adapt_problem(binding, &adapted);
    double nodes = (double)problem->shape[0] * (double)problem->shape[1] * (double)problem->shape[2];
    double guess = nodes * adapted.type * (TTIW_STATE_FIELDS * (double)problem->states + TTIW_PROPERTY_COUNT);
    if (guess > 0x1p52) /* So that no plugin need fear overflow. */
        return ttiw_fail(binding->job->ctx, TTIW_ERR_MEMORY, "%.3g nodes need about %.3g GB, more than any device has",
                         nodes, guess / 1e9);
    *bytes = (int64_t)guess;
    return binding->table.estimate ? ttiw_slot_status(binding, binding->table.estimate(&binding->host, &adapted, bytes))
                                   : TTIW_OK;
}

static ttiw_status check_fit(ttiw_binding *binding, const ttiw_problem *problem)
{
    int64_t bytes = 0, free_bytes = binding->device.free_bytes;
    TTIW_TRY(ttiw_estimate_bytes(binding, problem, &bytes));
    if (free_bytes > 0 && bytes > free_bytes)
        return ttiw_fail(
            binding->job->ctx, TTIW_ERR_MEMORY,
            "%" PRId64 " x %" PRId64 " x %" PRId64 " nodes need %.3g GB, and %s has %.3g GB free; "
            "boundary.aperture, parallel.domains, a thinner boundary.absorbing or a coarser grid.resample need less",
            problem->shape[0], problem->shape[1], problem->shape[2], (double)bytes / 1e9, binding->device.name,
            (double)free_bytes / 1e9);
    return TTIW_OK;
}

enum { OWN_DEVICE = -1 };

/* The processes on a host take its GPUs in turn. Those come first in a backend's list, and no other GPU is opened. */
static ttiw_status take_own_device(ttiw_binding *binding, int32_t count)
{
    const ttiw_context *ctx = binding->job->ctx;
    for (;; count = binding->device_index) {
        TTIW_TRY(ttiw_use_device(binding, ctx->host_rank % count));
        binding->sharers = TTIW_CEIL_DIV(ctx->host_ranks, count);
        if (binding->device_index == 0 || binding->device.kind == TTIW_DEVICE_GPU)
            return TTIW_OK;
    }
}

static ttiw_status bind_device(const ttiw_job *job, const ttiw_plugin_file *file, int32_t index, ttiw_binding *binding)
{
    ttiw_bind(binding, job, &file->table);
    TTIW_TRY(ttiw_check_options(binding));
    int32_t count = 0;
    TTIW_TRY(ttiw_count_devices(binding, &count));
    if (index >= count)
        return ttiw_blame(job, TTIW_KEY_DEVICE,
                          ttiw_fail(job->ctx, TTIW_ERR_UNSUPPORTED, "%s has %d device%s here, counted from 0",
                                    file->table.name, count, count == 1 ? "" : "s"));
    return index == OWN_DEVICE ? take_own_device(binding, count) : ttiw_use_device(binding, index);
}

static ttiw_status refuse_name(const ttiw_job *job, const ttiw_plugin_files *files, const char *name)
{
    char known[1024] = "";
    for (int64_t k = 0; k < files->count; k++) {
        const ttiw_plugin_file *file = &files->list[k];
        const char *base = strrchr(file->path, '/') + 1;
        if (file->problem && strncmp(base, name, strlen(name)) == 0 && strcmp(base + strlen(name), ".so") == 0)
            return ttiw_fail(job->ctx, TTIW_ERR_UNSUPPORTED, "%s: %s", file->path, file->problem);
        size_t used = strlen(known);
        if (!file->problem)
            snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", file->table.name);
    }
    return ttiw_refuse(job->ctx, "no plugin is called %s; those found are: %s. `ttiwave backends` shows more", name,
                       known[0] ? known : "none");
}

static ttiw_status bind_by_name(const ttiw_job *job, const char *name, int32_t index, ttiw_binding *binding)
{
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(job, name, &files));
    const ttiw_plugin_file *file = ttiw_plugin_named(&files, name);
    return file ? bind_device(job, file, index, binding) : refuse_name(job, &files, name);
}

ttiw_status ttiw_bind_named(const ttiw_job *job, const char *name, ttiw_binding *binding)
{
    return bind_by_name(job, name, 0, binding);
}

ttiw_status ttiw_bind_delegate(const ttiw_binding *lacking, const ttiw_problem *problem, ttiw_binding *binding)
{
    const ttiw_job *job = lacking->job;
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(job, NULL, &files));
    int64_t best = 0;
    for (const ttiw_plugin_file *file = files.list; file < files.list + files.count; file++) {
        ttiw_binding other;
        if (file->problem || !file->table.scatter || bind_device(job, file, 0, &other) != TTIW_OK ||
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
        return ttiw_fail(job->ctx, TTIW_ERR_UNSUPPORTED,
                         "backend %s cannot image, and no other plugin here can do that for it", lacking->table.name);
    ttiw_log(job->ctx, TTIW_LOG_DEBUG, "%s images for %s, through the host", binding->table.name, lacking->table.name);
    return TTIW_OK;
}

static void warn_of_unknown_sections(const ttiw_job *job, const ttiw_plugin_files *files)
{
    for (int64_t k = 0; k < job->option_count; k++) {
        char name[128];
        if (job->options[k].value.text && sscanf(job->options[k].name, "backend.%127[^.]", name) == 1 &&
            !ttiw_plugin_named(files, name))
            ttiw_log(job->ctx, TTIW_LOG_WARNING, "%s is ignored, since no plugin here is called %s",
                     job->options[k].name, name);
    }
}

/* A plugin's priority is only a bound until its device is asked, which is slow, so only the leader's is. */
typedef struct candidate {
    int32_t priority;
    bool asked;
} candidate;

static ttiw_status select_fastest(const ttiw_job *job, const ttiw_problem *problem, bool quiet, ttiw_binding *binding)
{
    ttiw_context *ctx = job->ctx;
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(job, NULL, &files));
    if (!quiet)
        warn_of_unknown_sections(job, &files);
    TTIW_SCOPED candidate *candidates = calloc((size_t)files.count + 1, sizeof *candidates);
    if (!candidates)
        return ttiw_out_of_memory(ctx);
    for (int64_t k = 0; k < files.count; k++)
        candidates[k].priority = files.list[k].problem ? 0 : files.list[k].table.priority;

    char first_refusal[TTIW_MESSAGE_BYTES] = "no backend is usable here; `ttiwave backends` shows why";
    ttiw_status refusal = TTIW_OK;
    for (;;) {
        int64_t best = 0;
        for (int64_t k = 1; k < files.count; k++)
            best = candidates[k].priority > candidates[best].priority ? k : best;
        candidate was = candidates[best];
        if (was.priority <= 0)
            return ttiw_fail(ctx, refusal ? refusal : TTIW_ERR_UNSUPPORTED, "%s", first_refusal);
        candidates[best] = (candidate){0, true};
        ttiw_status status =
            bind_device(job, &files.list[best], (int32_t)ttiw_job_number(job, TTIW_KEY_DEVICE, OWN_DEVICE), binding);
        if (status == TTIW_OK && !was.asked && binding->device.priority < was.priority) {
            candidates[best].priority = binding->device.priority;
            continue;
        }
        bool has_device = status == TTIW_OK;
        if (has_device)
            status = check_fit(binding, problem);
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

ttiw_status ttiw_select_backend(const ttiw_job *job, const ttiw_problem *problem, bool quiet, ttiw_binding *binding)
{
    char name[256];
    snprintf(name, sizeof name, "%s", ttiw_job_value(job, TTIW_KEY_BACKEND)->text);
    ttiw_to_lower(name);
    if (strcmp(name, "auto") == 0)
        return select_fastest(job, problem, quiet, binding);
    ttiw_status status = bind_by_name(job, name, (int32_t)ttiw_job_number(job, TTIW_KEY_DEVICE, OWN_DEVICE), binding);
    if (status == TTIW_OK)
        status = check_fit(binding, problem);
    if (status == TTIW_OK && !quiet && ttiw_has_foreign_options(binding)) {
        TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
        TTIW_TRY(ttiw_discover_plugins(job, NULL, &files));
        warn_of_unknown_sections(job, &files);
    }
    return ttiw_blame(job, TTIW_KEY_BACKEND, status);
}
