/* `compare`: backends and their variants on the same work, one at a time. This process never loads a plugin. */
#include <math.h>
#include <stdlib.h>

#include "child.h"
#include "timing/comparison.h"
#include "timing/variants.h"

#define REFERENCE_NODE_STEPS 5e7 /* The most work that `reference` is timed on, unless it is named. */
enum { MOST_BACKENDS = 64, DEFAULT_REPEATS = 3, LEAST_STEPS_TIMED = 8 };

/* What the command line asks for, and the rows that have been timed so far. */
typedef struct request {
    const invocation *call;
    variant_list variants;
    double repeats, timeout;
    comparison results;
    char bad_input[TTIW_MESSAGE_BYTES]; /* The message of the first variant that was refused. */
} request;

static void release_request(request *c)
{
    release_variants(&c->variants);
    release_comparison(&c->results);
}

static int choices(const invocation *call, flag which)
{
    return TTIW_MAX(call->flags[which].count, 1);
}

static int count_works(const invocation *call)
{
    return choices(call, FLAG_SHAPE) * choices(call, FLAG_ORDER) * choices(call, FLAG_SCHEME);
}

/* The keys that all rows of one size, order and scheme have. */
static ttiw_status list_shared_keys(const invocation *call, int work, key_list *keys)
{
    const int orders = choices(call, FLAG_ORDER), schemes = choices(call, FLAG_SCHEME);
    TTIW_TRY(list_overrides(call, work / schemes / orders, keys));
    if (has_flag(call, FLAG_ORDER))
        TTIW_TRY(set_key(call->ctx, keys, "solver.order", call->flags[FLAG_ORDER].values[work / schemes % orders][0]));
    if (has_flag(call, FLAG_SCHEME))
        TTIW_TRY(set_key(call->ctx, keys, "solver.scheme", call->flags[FLAG_SCHEME].values[work % schemes][0]));
    return set_key(call->ctx, keys, "solver.backend", "auto");
}

static ttiw_status list_row_keys(const invocation *call, int work, const variant *v, key_list *keys)
{
    TTIW_TRY(list_shared_keys(call, work, keys));
    TTIW_TRY(set_key(call->ctx, keys, "solver.backend", v->backend));
    return set_keys(call->ctx, keys, &v->keys);
}

/* Release the job and the settings even if this fails. */
static ttiw_status job_for(const invocation *call, const key_list *keys, ttiw_job **job, ttiw_settings *settings)
{
    TTIW_TRY(make_job(call, keys, job));
    TTIW_TRY(ttiw_job_set(*job, "output.snapshots", NULL));
    TTIW_TRY(ttiw_job_set(*job, "output.traces", NULL));
    TTIW_TRY(ttiw_job_set(*job, "solver.batch", "1"));
    return ttiw_resolve_settings(*job, settings);
}

/* Opens no device. */
static ttiw_status bind_plugin(ttiw_context *ctx, const ttiw_backend_settings *settings, const char *name,
                               ttiw_binding *binding)
{
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(ttiw_discover_plugins(ctx, settings, name, &files));
    const ttiw_plugin_file *file = ttiw_plugin_named(&files, name);
    if (!file) /* This then fails, and says why the plugin is missing. */
        return ttiw_bind_named(ctx, settings, name, binding);
    ttiw_bind(binding, ctx, settings, &file->table);
    return ttiw_check_options(binding);
}

/* ---- In child processes ---- */

typedef struct backend_names {
    char names[MOST_BACKENDS][sizeof((variant){0}).backend + 1]; /* One more, so that a long name is refused. */
    int count;
} backend_names;

static ttiw_status list_plugins(const invocation *call, void *data)
{
    backend_names *found = data;
    SCOPED_KEYS key_list keys = {0};
    SCOPED_JOB ttiw_job *job = NULL;
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(list_shared_keys(call, 0, &keys));
    TTIW_TRY(job_for(call, &keys, &job, &settings));
    TTIW_TRY(ttiw_discover_plugins(call->ctx, &settings.backend, NULL, &files));
    for (int64_t k = 0; k < files.count; k++) {
        if (files.list[k].problem)
            continue;
        if (found->count == MOST_BACKENDS)
            return ttiw_refuse(call->ctx, "there are over %d backends here; choose some with -b", MOST_BACKENDS);
        snprintf(found->names[found->count++], sizeof found->names[0], "%s", files.list[k].table.name);
    }
    return TTIW_OK;
}

/* A misspelt name or key is refused before any row is timed. */
static ttiw_status check_rows(const invocation *call, void *data)
{
    const variant_list *variants = data;
    for (int64_t k = 0; k < count_works(call) * variants->count; k++) {
        const variant *v = &variants->at[k % variants->count];
        SCOPED_KEYS key_list keys = {0};
        SCOPED_JOB ttiw_job *job = NULL;
        TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
        TTIW_TRY(list_row_keys(call, (int)(k / variants->count), v, &keys));
        TTIW_TRY(job_for(call, &keys, &job, &settings));
        TTIW_TRY(bind_plugin(call->ctx, &settings.backend, v->backend, &(ttiw_binding){0}));
        report_progress_to_parent();
    }
    return TTIW_OK;
}

/* What a child process is given to time one row, and what it hands back. */
typedef struct row_task {
    measurement m;
    ttiw_job *job;
    const ttiw_settings *settings;
    const comparison *earlier;
    bool steps_given;
    int32_t devices;
    bool bound; /* Whether the plugin has the device. */
} row_task;

static ttiw_status judge_copy(const ttiw_job *job, ttiw_solver *solver, measurement *m)
{
    double error = NAN, tolerance = 0;
    ttiw_context_set_log(solver->ctx, NULL, NULL); /* The copy is coarse on purpose. */
    ttiw_status status = check_small_copy(job, solver, &error, &tolerance);
    if (status == TTIW_ERR_UNSTABLE)
        error = INFINITY;
    else
        TTIW_TRY(status);
    m->error = fmax(m->error, error);
    if (!(error <= tolerance) && m->outcome == OUTCOME_OK) {
        m->outcome = OUTCOME_WRONG;
        snprintf(m->message, sizeof m->message, "its traces differ from the reference's by %.2g, and %.0e is allowed",
                 error, tolerance);
    }
    return TTIW_OK;
}

static bool is_too_slow(const invocation *call, const measurement *m, double steps)
{
    const double nodes = (double)m->shape[0] * (double)m->shape[1] * (double)m->shape[2];
    return strcmp(m->backend, "reference") == 0 && !has_flag(call, FLAG_BACKEND) &&
           !(nodes * steps * m->repeats <= REFERENCE_NODE_STEPS);
}

/* Leaves *solver NULL for a row that is to be skipped. */
static ttiw_status create_unless_too_slow(const invocation *call, row_task *e, ttiw_solver **solver)
{
    /* Pilot runs come before a job's size is known, and would themselves take too long. */
    const double steps = e->settings->solver.accuracy.stated ? INFINITY
                         : e->steps_given                    ? ttiw_number_or(e->settings->time.steps, 1)
                                                             : LEAST_STEPS_TIMED;
    if (is_too_slow(call, &e->m, steps))
        return TTIW_OK;
    TTIW_TRY(ttiw_solver_create(e->job, solver));
    if (!call->operand_count)
        return TTIW_OK;
    ttiw_held_shape(&(*solver)->setup.whole, e->m.shape);
    if (is_too_slow(call, &e->m, (double)(*solver)->setup.method.time.steps)) {
        ttiw_solver_destroy(*solver);
        *solver = NULL;
    }
    return TTIW_OK;
}

/* A run opens its device as part of its set-up, so the time that this takes is counted there. */
static ttiw_status open_device(ttiw_context *ctx, row_task *e, double *seconds)
{
    const double start = ttiw_seconds();
    ttiw_binding binding;
    TTIW_TRY(bind_plugin(ctx, &e->settings->backend, e->m.backend, &binding));
    TTIW_TRY(ttiw_count_devices(&binding, &e->devices));
    if (e->m.device_index >= e->devices)
        return ttiw_fail(ctx, TTIW_ERR_UNSUPPORTED, "it has no device %d here", e->m.device_index);
    TTIW_TRY(ttiw_use_device(&binding, e->m.device_index));
    *seconds = ttiw_seconds() - start;
    e->bound = true;
    return describe_backend(&binding, &e->m);
}

/* Measuring a ceiling often takes longer than the row itself, so the rows of a sweep share one. */
static double known_ceiling(const comparison *earlier, const measurement *m)
{
    for (const result *r = earlier->rows; r < earlier->rows + earlier->count; r++)
        if (r->m.outcome == OUTCOME_OK && r->m.device_index == m->device_index && isfinite(r->m.ceiling) &&
            strcmp(r->m.plugin, m->plugin) == 0 && strcmp(r->m.runtime, m->runtime) == 0)
            return r->m.ceiling;
    return NAN;
}

static ttiw_status measure(const invocation *call, void *data)
{
    row_task *e = data;
    measurement *m = &e->m;
    double opening = 0;
    TTIW_TRY(open_device(call->ctx, e, &opening));
    TTIW_TRY(ttiw_job_set_numbers(e->job, "solver.device", &(double){m->device_index}, 1));
    SCOPED_SOLVER ttiw_solver *solver = NULL;
    TTIW_TRY(create_unless_too_slow(call, e, &solver));
    if (!solver) {
        m->outcome = OUTCOME_SKIPPED;
        snprintf(m->message, sizeof m->message, "too slow to time at this size unless named with --backend");
        return TTIW_OK;
    }
    TTIW_TRY(call->operand_count ? time_shot(e->job, &solver, m) : time_benchmark(solver, m, e->steps_given));
    m->setup_seconds += opening;
    m->shot = (timing){m->shot.median + opening, m->shot.least + opening, m->shot.most + opening};
    if (isnan(m->ceiling = known_ceiling(e->earlier, m)))
        TTIW_TRY(measure_ceiling(solver, &m->ceiling));
    return judge_copy(e->job, solver, m);
}

/* ---- In the parent ---- */

static ttiw_status describe_row(const request *c, int work, const variant *v, const ttiw_settings *settings, result *r)
{
    snprintf(r->m.backend, sizeof r->m.backend, "%s", v->backend);
    r->m.repeats = (int32_t)c->repeats;
    r->m.scheme = settings->solver.scheme.id;
    r->m.order = settings->solver.scheme.order;
    const ttiw_numbers shape = settings->model.grid.shape;
    for (int a = 0; a < 3 && shape.count >= 2 && !c->call->operand_count; a++)
        r->m.shape[a] = shape.count == 2 && a == 1 ? 1 : (int64_t)shape.values[TTIW_MIN(a, shape.count - 1)];
    if (!(r->variant = name_variant(c->call->ctx, v)))
        return ttiw_out_of_memory(c->call->ctx);
    SCOPED_KEYS key_list shared = {0};
    TTIW_TRY(list_shared_keys(c->call, work, &shared));
    return record_provenance(c->call, settings, &shared, r);
}

static outcome outcome_of(ttiw_status status, child_end end, bool bound)
{
    if (end != CHILD_RETURNED)
        return end == CHILD_CRASHED ? OUTCOME_CRASHED : OUTCOME_HUNG;
    if (status == TTIW_ERR_UNSUPPORTED || status == TTIW_ERR_MEMORY || (!bound && status != TTIW_ERR_INPUT))
        return OUTCOME_UNSUPPORTED;
    return status == TTIW_ERR_UNSTABLE ? OUTCOME_WRONG : OUTCOME_ERROR;
}

/* Stores how many devices are to have a row: all that the backend has, unless the command line names one. */
static ttiw_status time_row(request *c, int work, const variant *v, int32_t device, int32_t *devices)
{
    const invocation *call = c->call;
    result *r = NULL;
    SCOPED_JOB ttiw_job *job = NULL;
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    TTIW_TRY(add_row(call->ctx, &c->results, &r));
    TTIW_TRY(list_row_keys(call, work, v, &r->overrides));
    TTIW_TRY(job_for(call, &r->overrides, &job, &settings));
    TTIW_TRY(describe_row(c, work, v, &settings, r));
    const bool named = value_of(&r->overrides, "solver.device") && settings.backend.device.stated;
    r->m.device_index = named ? (int32_t)settings.backend.device.value : device;

    row_task e = {r->m, job, &settings, &c->results, gives_steps(&r->overrides)};
    child_end end = CHILD_RETURNED;
    const ttiw_status status =
        run_in_child(call, &(child_task){measure, &e, sizeof e, c->timeout, c->results.count == 1}, &end);
    r->m = e.m;
    *devices = named ? 1 : e.devices;
    /* A bad job ends the comparison, but a value that only one variant has must not cost the others their rows. */
    const bool refused = status == TTIW_ERR_INPUT && r->m.bytes == 0;
    if (status == TTIW_ERR_CANCELLED || (refused && v->keys.count == 0))
        return status;
    if (refused && !c->bad_input[0])
        snprintf(c->bad_input, sizeof c->bad_input, "%s", ttiw_context_message(call->ctx));
    if (status != TTIW_OK) {
        r->m.outcome = outcome_of(status, end, e.bound);
        snprintf(r->m.message, sizeof r->m.message, "%.1000s", ttiw_context_message(call->ctx));
    }
    note("%s%s%s%s%s: %s", r->m.backend, r->variant[0] ? " " : "", r->variant, r->m.device[0] ? " on " : "",
         r->m.device, outcome_name(r->m.outcome));
    return TTIW_OK;
}

static ttiw_status choose_variants(request *c)
{
    const invocation *call = c->call;
    backend_names found = {0};
    if (!has_flag(call, FLAG_BACKEND))
        TTIW_TRY(run_in_child(call, &(child_task){list_plugins, &found, sizeof found, c->timeout}, &(child_end){0}));
    for (int k = 0; k < found.count; k++)
        TTIW_TRY(add_variant(call->ctx, &c->variants, found.names[k]));
    TTIW_TRY(read_backend_flags(call, &c->variants));
    if (c->variants.count == 0)
        return ttiw_fail(call->ctx, TTIW_ERR_UNSUPPORTED, "no backend is usable here; `ttiwave backends` shows why");
    TTIW_TRY(apply_sweeps(call, &c->variants));
    return run_in_child(call, &(child_task){check_rows, &c->variants, sizeof c->variants, c->timeout}, &(child_end){0});
}

static ttiw_status time_rows(request *c)
{
    for (int work = 0; work < count_works(c->call); work++)
        for (int64_t k = 0; k < c->variants.count; k++)
            for (int32_t device = 0, devices = 1; device < devices; device++)
                TTIW_TRY(time_row(c, work, &c->variants.at[k], device, &devices));
    bool any_timed = false;
    for (int64_t k = 0; k < c->results.count; k++)
        any_timed |= c->results.rows[k].m.bytes > 0;
    return c->bad_input[0] && !any_timed ? ttiw_refuse(c->call->ctx, "%s", c->bad_input) : TTIW_OK;
}

ttiw_status command_compare(const invocation *call)
{
    if (call->processes.world)
        return ttiw_refuse(call->ctx, "compare times one backend at a time, so it takes no MPI ranks; bench does");
    if (call->operand_count && has_flag(call, FLAG_SHAPE))
        return ttiw_refuse(call->ctx, "-d sizes the benchmark; a job file has its own grid");
    request c __attribute__((cleanup(release_request))) = {call, .repeats = DEFAULT_REPEATS};
    SCOPED_BASELINE baseline saved = {0};
    TTIW_TRY(flag_number(call, FLAG_REPEATS, 1, MOST_REPEATS, true, &c.repeats));
    TTIW_TRY(read_timeout(call, &c.timeout));
    TTIW_TRY(check_outputs(call));
    TTIW_TRY(read_baseline(call, &saved));
    TTIW_TRY(choose_variants(&c));
    const ttiw_status status = time_rows(&c);
    if (status == TTIW_ERR_CANCELLED && c.results.count > 1) {
        release_result(&c.results.rows[--c.results.count]); /* The row that was cut short. */
        return publish_stopped(call, &c.results);
    }
    TTIW_TRY(status);
    return publish(call, &c.results, &saved);
}
