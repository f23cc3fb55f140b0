#include "workflows/run/devices.h"

#include <stdlib.h>

#include "base/system.h"
#include "base/text.h"
#include "base/thread_group.h"
#include "workflows/run/run.h"

ttiw_status ttiw_choose_first_device(ttiw_solver *solver, const ttiw_processes *processes)
{
    ttiw_settings *settings = &solver->settings;
    const ttiw_numbers *listed = &settings->solver.devices;
    if (!ttiw_is_given(listed->from) || solver->leader)
        return TTIW_OK;
    if (processes->world || settings->solver.domains.value > 1)
        return ttiw_reject(solver->ctx, listed->from, "it is for a run without MPI, whose ranks take a device each");
    settings->backend.device = (ttiw_number){listed->count > 0 ? listed->values[0] : 0, true, listed->from};
    return TTIW_OK;
}

/* Each solver takes its share of the host's memory and cores, and of a device that is listed twice. */
ttiw_status ttiw_list_devices(ttiw_solver *solver)
{
    const ttiw_numbers *listed = &solver->settings.solver.devices;
    ttiw_binding *backend = &solver->setup.backend;
    int32_t present = 0;
    if (!ttiw_is_given(listed->from))
        return TTIW_OK;
    TTIW_TRY(ttiw_count_devices(backend, &present));
    const int count = listed->count > 0 ? listed->count : present;
    if (!(solver->devices = calloc((size_t)count, sizeof *solver->devices)))
        return ttiw_out_of_memory(solver->ctx);
    solver->device_count = (int)TTIW_MIN(count, solver->setup.survey.shot_count);
    backend->sharers = 0;
    for (int k = 0; k < count; k++) {
        solver->devices[k] = listed->count > 0 ? (int32_t)listed->values[k] : k;
        backend->sharers += k < solver->device_count && solver->devices[k] == backend->device_index;
        if (solver->devices[k] >= present)
            return ttiw_reject(solver->ctx, listed->from, "backend %s has %d device(s), numbered from 0",
                               backend->table.name, present);
    }
    solver->setup.processes.host_ranks = solver->device_count;
    if (backend->device.kind == TTIW_DEVICE_CPU)
        backend->host.threads = (uint32_t)TTIW_MAX(1, ttiw_worker_count() / solver->device_count);
    return TTIW_OK;
}

/* What a helper has for the leader: a warning, or else shots that it has finished. */
typedef struct report {
    struct report *next;
    char *warning;
    ttiw_assignment finished;
} report;

typedef struct team {
    ttiw_solver *leader;
    ttiw_meeting meeting; /* Its lock guards what follows, and the handing out of shots. */
    ttiw_run *run;
    report *reports;
    int working;
    struct helper *helpers, *first_to_fail;
} team;

typedef struct helper {
    team *team;
    int rank;
    ttiw_context *ctx;
    pthread_t thread;
    bool started;
    ttiw_status status;
    ttiw_statistics statistics;
} helper;

static void free_report(report **r)
{
    if (*r) {
        free((*r)->warning);
        free((*r)->finished.shots);
        free((*r)->finished.checksums);
    }
    free(*r);
}

static void send(team *t, report *r)
{
    pthread_mutex_lock(&t->meeting.lock);
    report **last = &t->reports;
    while (*last)
        last = &(*last)->next;
    *last = r;
    pthread_cond_broadcast(&t->meeting.changed);
    pthread_mutex_unlock(&t->meeting.lock);
}

static void pass_on_warning(void *user, int32_t level, const char *text)
{
    report *r = level == TTIW_LOG_WARNING ? calloc(1, sizeof *r) : NULL;
    if (r && (r->warning = strdup(text)))
        send(user, r);
    else
        free(r);
}

/* Stores in *taken whether any shots were left. */
static ttiw_status take_shots(team *t, ttiw_run *run, bool *taken)
{
    const size_t batch = (size_t)run->solver->setup.method.batch;
    report *r __attribute__((cleanup(free_report))) = calloc(1, sizeof *r);
    if (!r || !(r->finished.shots = calloc(batch, sizeof(int64_t))) ||
        !(r->finished.checksums = calloc(batch, sizeof(uint64_t))))
        return ttiw_out_of_memory(run->solver->ctx);
    const int64_t fair = TTIW_CEIL_DIV(t->run->restart.shots, t->meeting.size);
    pthread_mutex_lock(&t->meeting.lock);
    if (!t->meeting.abandoned)
        ttiw_run_assign(t->run, TTIW_MIN((int64_t)batch, fair), &r->finished);
    pthread_mutex_unlock(&t->meeting.lock);
    if (!(*taken = r->finished.count > 0))
        return TTIW_OK;
    TTIW_TRY(run->solver->workflow->work(run, &r->finished));
    send(t, r);
    r = NULL;
    return TTIW_OK;
}

static ttiw_status iterate_together(team *t, int rank, ttiw_solver *solver)
{
    const ttiw_thread_group member = ttiw_join_meeting(&t->meeting, rank, solver->ctx);
    solver->setup.processes.world = &member.group;
    ttiw_status status = ttiw_group_barrier(&member.group); /* The leader changes nothing until all have copied it. */
    if (status == TTIW_OK)
        status = solver->workflow->iterate(solver);
    solver->setup.processes.world = NULL;
    return status;
}

static ttiw_status help(helper *h, ttiw_solver *solver)
{
    team *t = h->team;
    const ttiw_solver *leader = t->leader;
    solver->settings.backend.name = leader->setup.backend.table.name;
    solver->settings.backend.device.value = leader->devices[h->rank];
    TTIW_TRY(ttiw_solver_open(solver, &(ttiw_processes){.host_rank = h->rank, .host_ranks = t->meeting.size}));
    TTIW_TRY(ttiw_copy_updates(solver, leader));
    if (solver->workflow->iterate)
        return iterate_together(t, h->rank, solver);
    ttiw_context_set_log(h->ctx, pass_on_warning, t); /* Those of the set-up would repeat the leader's. */
    TTIW_SCOPED_RUN ttiw_run *run = NULL;
    TTIW_TRY(ttiw_run_open(solver, false, &run));
    for (bool taken = true; taken;)
        TTIW_TRY(take_shots(t, run, &taken));
    return TTIW_OK;
}

static void *run_helper(void *argument)
{
    helper *h = argument;
    team *t = h->team;
    {
        TTIW_GUARD(h->ctx);
        ttiw_solver solver = {h->ctx, t->leader->workflow, t->leader->for_helpers, .leader = t->leader};
        h->status = help(h, &solver);
        h->statistics = solver.propagator.statistics;
        ttiw_solver_close(&solver);
    }
    /* Records that cannot be fitted are no failure of one device's, and the leader finds the same. */
    const bool first = h->status != TTIW_OK && h->status != TTIW_ERR_UNFITTED && ttiw_abandon_meeting(&t->meeting);
    pthread_mutex_lock(&t->meeting.lock);
    t->first_to_fail = first ? h : t->first_to_fail;
    t->working--;
    pthread_cond_broadcast(&t->meeting.changed);
    pthread_mutex_unlock(&t->meeting.lock);
    return NULL;
}

static ttiw_status start_helpers(team *t)
{
    for (int rank = 1; rank < t->meeting.size; rank++) {
        helper *h = &t->helpers[rank];
        *h = (helper){t, rank};
        if (ttiw_context_create(&h->ctx) != TTIW_OK)
            return ttiw_out_of_memory(t->leader->ctx);
        pthread_mutex_lock(&t->meeting.lock);
        t->working += h->started = ttiw_start_thread(&h->thread, run_helper, h);
        pthread_mutex_unlock(&t->meeting.lock);
        if (!h->started)
            return ttiw_fail(t->leader->ctx, TTIW_ERR_MEMORY, "cannot start a thread for each device");
    }
    return TTIW_OK;
}

/* On the leading thread: lists the shots that are finished, and logs the helpers' warnings. */
static ttiw_status read_reports(team *t)
{
    for (;;) {
        pthread_mutex_lock(&t->meeting.lock);
        report *r __attribute__((cleanup(free_report))) = t->reports;
        t->reports = r ? r->next : NULL;
        const ttiw_status status = r && !r->warning ? ttiw_run_record(t->run, &r->finished) : TTIW_OK;
        pthread_mutex_unlock(&t->meeting.lock);
        if (!r || status != TTIW_OK)
            return status;
        if (r->warning)
            ttiw_log(t->leader->ctx, TTIW_LOG_WARNING, "%s", r->warning);
    }
}

/* It waits only briefly, so that the caller can still cancel. Returns whether any helper is at work. */
static bool await_report(team *t)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec += 100000000) / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&t->meeting.lock);
    if (t->working > 0 && !t->reports)
        pthread_cond_timedwait(&t->meeting.changed, &t->meeting.lock, &until);
    const bool working = t->working > 0;
    pthread_mutex_unlock(&t->meeting.lock);
    return working;
}

static ttiw_status lead(team *t)
{
    TTIW_TRY(start_helpers(t));
    if (!t->run)
        return iterate_together(t, 0, t->leader);
    for (bool taken = true, working = true; working;) {
        if (taken)
            TTIW_TRY(take_shots(t, t->run, &taken));
        else
            working = await_report(t);
        TTIW_TRY(read_reports(t));
        TTIW_TRY(ttiw_run_combine(t->run));
        TTIW_TRY(ttiw_poll(t->leader->ctx));
    }
    return TTIW_OK;
}

/* Stops the helpers if the leader has failed, and gives the first failure of all. */
static ttiw_status join_helpers(team *t, ttiw_status status)
{
    ttiw_solver *leader = t->leader;
    ttiw_statistics *total = &leader->propagator.statistics;
    const bool stops = status != TTIW_OK && status != TTIW_ERR_UNFITTED;
    if (stops)
        ttiw_abandon_meeting(&t->meeting);
    for (helper *h = t->helpers + 1; h < t->helpers + t->meeting.size; h++) {
        if (h->started && stops)
            ttiw_context_set_cancelled(h->ctx, 1);
    }
    for (helper *h = t->helpers + 1; h < t->helpers + t->meeting.size; h++) {
        if (h->started)
            pthread_join(h->thread, NULL);
        total->shots += h->statistics.shots;
        total->node_steps += h->statistics.node_steps;
        total->step_seconds = TTIW_MAX(total->step_seconds, h->statistics.step_seconds);
    }
    const helper *failed = t->first_to_fail;
    if (failed)
        status = ttiw_fail(leader->ctx, failed->status, "device %d: %s", leader->devices[failed->rank],
                           failed->ctx->message);
    /* Shots that were finished meanwhile are worth keeping. */
    const ttiw_status recorded = t->run && ttiw_run_check_drafts(t->run) == TTIW_OK ? read_reports(t) : TTIW_OK;
    return status != TTIW_OK ? status : recorded;
}

static void release_team(team *t)
{
    for (int rank = 1; t->helpers && rank < t->meeting.size; rank++)
        ttiw_context_destroy(t->helpers[rank].ctx);
    for (report *r; (r = t->reports); free_report(&r))
        t->reports = r->next;
    free(t->helpers);
    ttiw_run_close(&t->run);
    ttiw_meeting_close(&t->meeting);
}

ttiw_status ttiw_run_on_devices(ttiw_solver *solver)
{
    team t __attribute__((cleanup(release_team))) = {solver};
    TTIW_TRY(ttiw_meeting_open(solver->ctx, solver->device_count, &t.meeting));
    if (!(t.helpers = calloc((size_t)solver->device_count, sizeof *t.helpers)))
        return ttiw_out_of_memory(solver->ctx);
    if (solver->workflow->iterate)
        return join_helpers(&t, lead(&t));
    TTIW_TRY(ttiw_run_open(solver, true, &t.run));
    const ttiw_status status = join_helpers(&t, lead(&t));
    return ttiw_run_status(t.run, status == TTIW_OK ? ttiw_run_publish(t.run) : status);
}
