#include "timing/timer.h"

#include <math.h>
#include <stdlib.h>

#include "child.h"
#include "sort.h"

#define MOST_QUEUED_SECONDS 0.25

ttiw_status keep_pace(pace *p)
{
    if ((double)++p->queued * p->step_seconds < MOST_QUEUED_SECONDS)
        return TTIW_OK;
    p->queued = 0;
    return ttiw_engine_wait(p->engine, TTIW_WAIT_ALL);
}

ttiw_status take_worst(const ttiw_solver *solver, double *figure)
{
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_all_gather(solver->ctx, solver->propagator.domains, figure, sizeof *figure, &all));
    for (const double *other = all; other < (double *)all + ttiw_size_of(solver->propagator.domains); other++)
        *figure = fmax(*figure, isnan(*other) ? INFINITY : *other);
    return TTIW_OK;
}

ttiw_status time_steps(ttiw_solver *solver, pace *p, int64_t steps, ttiw_progress *progress, double *seconds)
{
    const ttiw_box whole = ttiw_padded_box(&solver->propagator.subgrid);
    TTIW_TRY(ttiw_group_barrier(solver->propagator.domains));
    p->queued = 0;
    const double start = ttiw_seconds();
    for (int64_t step = 0; step < steps; step++) {
        TTIW_TRY(ttiw_propagator_step(&solver->propagator, (ttiw_states){0, 1}, &whole, &(ttiw_point_set){0}, 0));
        TTIW_TRY(keep_pace(p));
        progress->steps_done += progress->steps > 0;
        TTIW_TRY(ttiw_report_progress(solver->ctx, progress));
    }
    TTIW_TRY(ttiw_engine_wait(p->engine, TTIW_WAIT_ALL));
    *seconds = ttiw_seconds() - start;
    report_progress_to_parent();
    return take_worst(solver, seconds);
}

typedef struct listener {
    measurement *m;
    ttiw_log_fn log;
    void *log_user;
} listener;

/* While a backend tunes, its messages are the only sign of progress. One of them names the kernel that it chose. */
static void listen_to_backend(void *user, int32_t level, const char *text)
{
    static const char words[] = ": stepping with ";
    const listener *l = user;
    const char *choice = strstr(text, words);
    if (choice)
        snprintf(l->m->kernel, sizeof l->m->kernel, "%s", choice + strlen(words));
    report_progress_to_parent();
    if (l->log)
        l->log(l->log_user, level, text);
}

ttiw_status warm_up(ttiw_solver *solver, measurement *m, pace *p)
{
    m->scheme = solver->setup.method.scheme.id;
    m->order = solver->setup.method.scheme.order;
    m->steps = solver->setup.method.time.steps;
    m->bytes = solver->setup.device_bytes;
    TTIW_TRY(ttiw_begin_shot(solver, solver->setup.survey.shots, 1, 0));
    memcpy(m->shape, ttiw_padded_box(&solver->propagator.subgrid).hi, sizeof m->shape);
    m->domains = ttiw_domain_count(&solver->setup);
    m->setup_seconds = solver->propagator.statistics.setup_seconds;

    *p = (pace){&solver->propagator.engine};
    ttiw_progress none = {.struct_size = sizeof none};
    listener l = {m, solver->ctx->log, solver->ctx->log_user};
    ttiw_context_set_log(solver->ctx, listen_to_backend, &l);
    const ttiw_status status = time_steps(solver, p, 1, &none, &m->warm_up_seconds);
    ttiw_context_set_log(solver->ctx, l.log, l.log_user);
    TTIW_TRY(status);
    return time_steps(solver, p, 1, &none, &p->step_seconds);
}

timing summarise(double *seconds, int count)
{
    sort_numbers(seconds, count);
    return (timing){(seconds[(count - 1) / 2] + seconds[count / 2]) / 2, seconds[0], seconds[count - 1]};
}
