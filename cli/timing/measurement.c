#include "timing/measurement.h"

#include <math.h>

enum { FLUX_FLOPS = 43, ADVANCE_FLOPS = 6, HIGH_PASS_FLUX_FLOPS = 48, ADDITION_FLOPS = 2 };

measurement blank_measurement(void)
{
    return (measurement){.repeats = 1,
                         .domains = 1,
                         .node_steps = NAN,
                         .seconds = NAN,
                         .least_seconds = NAN,
                         .most_seconds = NAN,
                         .setup_seconds = NAN,
                         .warm_up_seconds = NAN,
                         .ceiling = NAN,
                         .error = NAN};
}

void describe_device(const ttiw_binding *backend, measurement *m)
{
    snprintf(m->backend, sizeof m->backend, "%s", backend->table.name);
    memcpy(m->device, backend->device.name, sizeof m->device);
    memcpy(m->runtime, backend->device.runtime, sizeof m->runtime);
    m->device_index = backend->device_index;
    m->device_kind = backend->device.kind;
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

double gpts_per_second(const measurement *m)
{
    return m->node_steps / m->seconds / 1e9;
}

/* docs/performance.md derives it. */
int flops_a_node(const measurement *m)
{
    int axes = (m->shape[0] > 1) + (m->shape[1] > 1) + (m->shape[2] > 1), difference = 3 * m->order / 2 - 1;
    int differences = 2 * (2 * axes * difference + TTIW_MAX(axes - 1, 0));
    int second_term = m->scheme == TTIW_SCHEME_COLLOCATED ? differences + HIGH_PASS_FLUX_FLOPS + 2 * ADDITION_FLOPS : 0;
    return differences + FLUX_FLOPS + 2 * ADVANCE_FLOPS + second_term;
}

void put_measurement(json *out, const measurement *m)
{
    double rate = gpts_per_second(m);
    json_text(out, "backend", m->backend);
    json_text(out, "device", m->device);
    json_integer(out, "device_index", m->device_index);
    json_text(out, "device_kind", kind_name(m->device_kind));
    json_text(out, "runtime", m->runtime);
    json_text(out, "status", outcome_name(m->outcome));
    json_text(out, "message", m->message[0] ? m->message : NULL);
    json_integers(out, "shape", m->shape, 3);
    json_text(out, "scheme", ttiw_scheme_name(m->scheme));
    json_integer(out, "order", m->order);
    json_integer(out, "domains", m->domains);
    json_integer(out, "steps", m->steps);
    json_integer(out, "repeats", m->repeats);
    json_number(out, "seconds", m->seconds);
    json_number(out, "gpts_per_s", rate);
    json_numbers(out, "gpts_per_s_range",
                 (double[]){m->node_steps / m->most_seconds / 1e9, m->node_steps / m->least_seconds / 1e9}, 2);
    json_number(out, "gflops_per_s", rate * flops_a_node(m));
    json_number(out, "gbytes_per_s", rate * BYTES_A_NODE);
    json_number(out, "ceiling_gpts_per_s", m->ceiling);
    json_integer(out, "device_bytes", m->bytes);
    json_number(out, "setup_seconds", m->setup_seconds);
    json_number(out, "warm_up_seconds", m->warm_up_seconds);
    json_number(out, "exchange_seconds", m->exchange_seconds);
    json_number(out, "relative_error", m->error);
}
