/*
 * `verify`: runs the checks in a child process, which ends at the first failure, since the plugin may have damaged it.
 * A new child goes on with those that do not build on that check. This process never loads a plugin.
 */
#include <stdlib.h>
#include <unistd.h>

#include "child.h"
#include "verify/findings.h"
#include "verify/slot_trace.h"

typedef struct progress {
    findings found;
    slot_trace trace;
    char current_case[128]; /* Empty between cases. */
    int only;               /* The check that --only names, or -1. */
} progress;

static void settle(findings *found, check_result result, int cause, const char *message)
{
    finding *f = &found->of[found->count++];
    f->result = result;
    f->cause = cause;
    snprintf(f->message, sizeof f->message, "%s", message);
}

static bool is_wanted(const progress *p, int index)
{
    return p->only < 0 || index == p->only || builds_on(p->only, index);
}

/* Passes over the checks that build on a failure, or are not wanted. */
static void skip_to_next_check(progress *p)
{
    findings *found = &p->found;
    while (found->count < check_count && (cause_to_skip_next(found) >= 0 || !is_wanted(p, found->count)))
        settle(found, CHECK_SKIPPED, cause_to_skip_next(found), "");
}

static ttiw_status find_only_check(const invocation *call, int *only)
{
    const char *name = flag_text(call, FLAG_ONLY);
    *only = name ? 0 : -1;
    for (int k = 1; name && k < check_count; k++)
        if (ttiw_edit_distance(name, checks[k].name) < ttiw_edit_distance(name, checks[*only].name))
            *only = k;
    if (name && strcmp(name, checks[*only].name) != 0)
        return ttiw_refuse(call->ctx, "no check is called '%s'; the nearest is '%s'", name, checks[*only].name);
    return TTIW_OK;
}

static bool is_collocated(const check *c)
{
    return c->collocated || c->features;
}

static ttiw_status run_case(const invocation *call, const check *c, trial_case spec, progress *p)
{
    spec.order = c->order ? c->order : spec.order;
    spec.collocated = is_collocated(c);
    spec.features = c->features;
    snprintf(p->current_case, sizeof p->current_case, "%s nodes, order %d%s", as_shape(spec.shape).text, spec.order,
             spec.free_surface ? ", free surface" : "");
    p->trace.failed = NULL;
    SCOPED_TRIAL trial t = {0};
    ttiw_status status = open_trial(call, &spec, &t);
    const bool opened = status == TTIW_OK;
    if (opened)
        status = c->run(&t);
    if (status != TTIW_OK && status != TTIW_ERR_UNSUPPORTED && p->trace.failed)
        ttiw_prefix_message(call->ctx, "%s failed", p->trace.failed);
    if (status != TTIW_OK && !(opened && status == TTIW_ERR_UNSUPPORTED))
        ttiw_prefix_message(call->ctx, "%s", p->current_case);
    return status;
}

static check_result run_check(const invocation *call, const check *c, progress *p, char *message)
{
    int passed = 0;
    message[0] = 0;
    if (c->features & ~p->found.features) {
        char lacking[128];
        ttiw_list_features(c->features & ~p->found.features, lacking, sizeof lacking);
        snprintf(message, TTIW_MESSAGE_BYTES, "the plugin does not declare %s", lacking);
        return CHECK_UNSUPPORTED;
    }
    for (const trial_case *spec = c->cases; spec->order && (spec == c->cases || !has_flag(call, FLAG_QUICK)); spec++) {
        if (is_collocated(c) && spec->order != 8)
            continue;
        const ttiw_status status = run_case(call, c, *spec, p);
        p->current_case[0] = 0;
        passed += status == TTIW_OK;
        if (status != TTIW_OK)
            snprintf(message, TTIW_MESSAGE_BYTES, "%s", ttiw_context_message(call->ctx));
        if (status != TTIW_OK && status != TTIW_ERR_UNSUPPORTED)
            return CHECK_FAILED;
    }
    return passed > 0 ? CHECK_PASSED : CHECK_UNSUPPORTED;
}

/* A plugin that is absent, or has no device here, is the user's mistake. STATUS_WRONG means that it is the plugin's. */
static ttiw_status load_plugin(const invocation *call, findings *found)
{
    TTIW_SCOPED_SETTINGS ttiw_settings settings = {0};
    TTIW_SCOPED_PLUGINS ttiw_plugin_files files = {0};
    TTIW_TRY(load_settings(call, NULL, &settings));
    enter_slot("the loading of plugins, this one or one before it on the path");
    TTIW_TRY(leave_slot(ttiw_discover_plugins(call->ctx, &settings.backend, call->operands[0], &files)));
    const ttiw_plugin_file *file = ttiw_plugin_named(&files, call->operands[0]);
    ttiw_binding binding;
    if (!file)
        return ttiw_bind_named(call->ctx, &settings.backend, call->operands[0], &binding);
    TTIW_TRY(ttiw_bind_named(call->ctx, &settings.backend, "reference", &binding));
    ttiw_bind(&binding, call->ctx, &settings.backend, &file->table);
    TTIW_TRY(ttiw_check_options(&binding));
    trace_slots(&binding.table);
    found->features = binding.table.features;
    int32_t count = 0, index = (int32_t)ttiw_number_or(settings.backend.device, 0);
    TTIW_TRY(ttiw_count_devices(&binding, &count));
    if (index >= count)
        return ttiw_reject(call->ctx, settings.backend.device.from, "%s has %d device(s) here, counted from 0",
                           call->operands[0], count);
    TTIW_TRY(ttiw_use_device(&binding, index));
    snprintf(found->device, sizeof found->device, "%s", binding.device.name);
    if (binding.device.priority > TTIW_MAX(binding.table.priority, 0))
        return ttiw_fail(call->ctx, STATUS_WRONG,
                         "describe_device gives a priority of %d, above the table's %d, by which `auto` ranks it",
                         binding.device.priority, binding.table.priority);
    return TTIW_OK;
}

static void show_progress(const invocation *call, const char *name)
{
    if (isatty(STDERR_FILENO) && !has_flag(call, FLAG_QUIET) && !has_flag(call, FLAG_VERBOSE)) {
        fprintf(stderr, "\r\033[K%s", name);
        fflush(stderr);
    }
}

static ttiw_status check_until_failure(const invocation *call, void *data)
{
    progress *p = data;
    findings *found = &p->found;
    keep_trace_in(&p->trace);
    TTIW_TRY(load_plugin(call, found));
    if (found->count == 0)
        settle(found, CHECK_PASSED, -1, "");
    skip_to_next_check(p);
    for (check_result result = CHECK_PASSED; found->count < check_count && result != CHECK_FAILED;
         skip_to_next_check(p)) {
        char message[TTIW_MESSAGE_BYTES];
        show_progress(call, checks[found->count].name);
        result = run_check(call, &checks[found->count], p, message);
        settle(found, result, found->count, message);
    }
    return TTIW_OK;
}

static void say_where_it_ended(ttiw_context *ctx, const progress *p, child_end end)
{
    const char *verb = end == CHILD_HUNG ? "hung" : "crashed", *slot = p->trace.latest;
    if (slot && p->trace.running > 0)
        ttiw_prefix_message(ctx, "the plugin %s in %s", verb, slot);
    else if (slot)
        ttiw_prefix_message(ctx, "the process %s after %s had returned, so the plugin may have overwritten memory",
                            verb, slot);
    if (p->current_case[0])
        ttiw_prefix_message(ctx, "%s", p->current_case);
}

static ttiw_status run_checks(const invocation *call, progress *p)
{
    double timeout = 0;
    TTIW_TRY(read_timeout(call, &timeout));
    while (p->found.count < check_count) {
        child_end end = CHILD_RETURNED;
        p->current_case[0] = 0;
        const ttiw_status status =
            run_in_child(call, &(child_task){check_until_failure, p, sizeof *p, timeout, true}, &end);
        show_progress(call, "");
        if (status == TTIW_OK || p->found.count == check_count)
            continue;
        if (interruption())
            return TTIW_OK;
        if (end == CHILD_RETURNED && status != STATUS_WRONG)
            return status;
        if (end != CHILD_RETURNED)
            say_where_it_ended(call->ctx, p, end);
        settle(&p->found, CHECK_FAILED, p->found.count, ttiw_context_message(call->ctx));
        skip_to_next_check(p);
    }
    return TTIW_OK;
}

ttiw_status command_verify(const invocation *call)
{
    const char *name = call->operands[0];
    TTIW_SCOPED progress *p = calloc(1, sizeof *p);
    if (!p)
        return ttiw_out_of_memory(call->ctx);
    TTIW_TRY(find_only_check(call, &p->only));
    TTIW_TRY(run_checks(call, p));
    const findings *found = &p->found;
    (has_flag(call, FLAG_JSON) ? print_findings_as_json : print_findings)(name, found);
    if (first_cause(found) >= 0)
        return ttiw_fail(call->ctx, STATUS_WRONG, "%s does not conform; it first fails at: %s", name,
                         checks[first_cause(found)].name);
    if (found->count < check_count)
        return ttiw_fail(call->ctx, STATUS_WRONG, "%s was not fully verified", name);
    /* Loading passes without any plan. */
    if (count_results(found, CHECK_PASSED) <= 1 && p->only != 0)
        return ttiw_fail(call->ctx, STATUS_WRONG, "%s does not conform: it declined every problem", name);
    return TTIW_OK;
}
