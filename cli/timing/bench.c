/* `bench`: the standard benchmark on one backend. */
#include <math.h>

#include "json.h"
#include "mpi/ranks.h"
#include "timing/comparison.h"

static void print_measurement(const measurement *m)
{
    double rate = gpts_per_second(m);
    printf("%s on %s (%s)\n", m->backend, m->device, m->runtime);
    printf("%s nodes, %s, order %d, %" PRId64 " steps in %s", as_shape(m->shape).text, ttiw_scheme_name(m->scheme),
           m->order, m->steps, in_seconds(m->stepping.median).text);
    if (m->repeats > 1)
        printf(" (median of %d: %.3g to %.3g s)", m->repeats, m->stepping.least, m->stepping.most);
    printf("\n%.4g GPts/s   %.4g GFlop/s   %.4g GB/s", rate, rate * flops_per_node(m), rate * BYTES_PER_NODE);
    if (isfinite(m->ceiling))
        printf("   %.0f%% of the %.3g GPts/s ceiling", 100 * rate / m->ceiling, m->ceiling);
    printf("\n");
    if (isfinite(m->watts))
        printf("%s a step, at %.0f W\n", in_joules(joules_per_step(m)).text, m->watts);
    if (m->domains > 1)
        printf("%d domains, up to %s in MPI; each has ", m->domains, in_seconds(m->exchange_seconds).text);
    printf("memory %s, set-up %s, warm-up %s\n", in_bytes((double)m->bytes).text, in_seconds(m->setup_seconds).text,
           in_seconds(m->warm_up_seconds).text);
    printf("check %s: sampled nodes of a full-size step differ from float64 by %.2g\n",
           m->outcome == OUTCOME_OK ? "passed" : "FAILED", m->error);
}

static ttiw_status show(const invocation *call, const ttiw_solver *solver, result *r)
{
    TTIW_TRY(describe_backend(&solver->setup.backend, &r->m));
    TTIW_TRY(append(call->ctx, &r->variant, "%s", ""));
    TTIW_TRY(record_provenance(call, &solver->settings, &r->overrides, r));
    find_warnings(r);
    clear_progress();
    if (has_flag(call, FLAG_JSON)) {
        json out = json_start();
        put_result(&out, r);
        json_close(&out);
    } else {
        print_measurement(&r->m);
        for (int k = 0; k < r->warning_count; k++)
            printf("warning: %s\n", r->warnings[k]);
    }
    return r->m.outcome == OUTCOME_OK
               ? TTIW_OK
               : ttiw_fail(call->ctx, STATUS_WRONG, "the result does not count: %s", r->m.message);
}

ttiw_status command_bench(const invocation *call)
{
    if (call->flags[FLAG_SHAPE].count > 1 || call->flags[FLAG_ORDER].count > 1 || call->flags[FLAG_SCHEME].count > 1 ||
        call->flags[FLAG_BACKEND].count > 1)
        return ttiw_refuse(call->ctx, "bench takes one shape, order, scheme and backend; compare takes several");
    SCOPED_RESULT result r = blank_result();
    double repeats = 1;
    TTIW_TRY(flag_number(call, FLAG_REPEATS, 1, MOST_REPEATS, true, &repeats));
    r.m.repeats = (int32_t)repeats;
    SCOPED_JOB ttiw_job *job = NULL;
    SCOPED_SOLVER ttiw_solver *solver = NULL;
    TTIW_TRY(list_overrides(call, 0, &r.overrides));
    TTIW_TRY(make_job(call, &r.overrides, &job));
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    TTIW_TRY(ttiw_resolve_settings(job, &settings));
    if (!settings.solver.random_start.on)
        return ttiw_reject(call->ctx, settings.solver.random_start.from,
                           "a wavefield at rest cannot be checked; `ttiwave compare JOB.ini` times a shot");
    const int ranks = ttiw_size_of(call->processes.world);
    if (ttiw_is_given(settings.solver.domains.from) && settings.solver.domains.value != ranks)
        return ttiw_reject(call->ctx, settings.solver.domains.from,
                           "bench has one domain for each MPI rank, and there %s %d", ranks == 1 ? "is" : "are", ranks);
    TTIW_TRY(ttiw_job_set_numbers(job, "parallel.domains", &(double){ranks}, 1));
    TTIW_TRY(ttiw_solver_create_for(job, TTIW_MODELLING, &call->processes, &solver));
    TTIW_TRY(agree_on_job(solver));
    TTIW_TRY(time_benchmark(solver, &r.m, gives_steps(&r.overrides)));
    if (ranks == 1)
        TTIW_TRY(measure_ceiling(solver, &r.m.ceiling));
    return ttiw_rank_in(call->processes.world) > 0 ? TTIW_OK : show(call, solver, &r);
}
