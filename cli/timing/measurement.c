#include "timing/measurement.h"

#include <math.h>
#include <sha2.h>
#include <sys/stat.h>

enum { FLUX_FLOPS = 43, ADVANCE_FLOPS = 6, HIGH_PASS_FLUX_FLOPS = 48, ADDITION_FLOPS = 2 };

measurement blank_measurement(void)
{
    return (measurement){.repeats = 1,
                         .domains = 1,
                         .node_steps = NAN,
                         .stepping = {NAN, NAN, NAN},
                         .shot = {NAN, NAN, NAN},
                         .setup_seconds = NAN,
                         .warm_up_seconds = NAN,
                         .ceiling = NAN,
                         .peak_gflops = NAN,
                         .watts = NAN,
                         .error = NAN,
                         .accuracy = NAN,
                         .estimated_error = NAN};
}

bool hash_file(const char *path, char sha256[65])
{
    struct stat about;
    return path && stat(path, &about) == 0 && S_ISREG(about.st_mode) && SHA256File(path, sha256);
}

ttiw_status describe_backend(const ttiw_binding *backend, measurement *m)
{
    snprintf(m->backend, sizeof m->backend, "%s", backend->table.name);
    memcpy(m->device, backend->device.name, sizeof m->device);
    memcpy(m->runtime, backend->device.runtime, sizeof m->runtime);
    m->device_index = backend->device_index;
    m->device_kind = backend->device.kind;
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(backend->ctx, backend->settings, backend->table.name, &files));
    const ttiw_plugin_file *file = ttiw_plugin_named(&files, backend->table.name);
    if (file && hash_file(file->path, m->plugin_sha256))
        snprintf(m->plugin, sizeof m->plugin, "%s", file->path);
    return TTIW_OK;
}

const char *kind_name(int32_t kind)
{
    return kind == TTIW_DEVICE_CPU ? "CPU" : kind == TTIW_DEVICE_GPU ? "GPU" : "other";
}

const char *outcome_name(outcome which)
{
    static const char *const names[] = {"ok", "failed", "unsupported", "skipped", "error", "crashed", "hung"};
    return names[which];
}

bool took_no_part(const measurement *m)
{
    return m->outcome == OUTCOME_SKIPPED || m->outcome == OUTCOME_UNSUPPORTED;
}

double gpts_per_second(const measurement *m)
{
    return m->node_steps / m->stepping.median / 1e9;
}

double least_gpts_per_second(const measurement *m)
{
    return m->node_steps / m->stepping.most / 1e9;
}

double most_gpts_per_second(const measurement *m)
{
    return m->node_steps / m->stepping.least / 1e9;
}

double spread_of(const measurement *m)
{
    return m->repeats > 1 ? (m->stepping.most - m->stepping.least) / m->stepping.median : NAN;
}

double joules_per_step(const measurement *m)
{
    return m->watts * m->stepping.median / (double)m->steps;
}

/* docs/performance.md derives it. */
int flops_per_node(const measurement *m)
{
    int axes = (m->shape[0] > 1) + (m->shape[1] > 1) + (m->shape[2] > 1), difference = 3 * m->order / 2 - 1;
    int differences = 2 * (2 * axes * difference + TTIW_MAX(axes - 1, 0));
    int second_term = m->scheme == TTIW_SCHEME_COLLOCATED ? differences + HIGH_PASS_FLUX_FLOPS + 2 * ADDITION_FLOPS : 0;
    return differences + FLUX_FLOPS + 2 * ADVANCE_FLOPS + second_term;
}
