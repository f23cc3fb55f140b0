/* Checks each row against its counterpart in saved results. */
#include "timing/comparison.h"

#define DEFAULT_PERCENT 10

ttiw_status read_baseline(const invocation *call, baseline *b)
{
    if (!has_flag(call, FLAG_BASELINE))
        return has_flag(call, FLAG_TOLERANCE) ? ttiw_refuse(call->ctx, "--tolerance needs --baseline") : TTIW_OK;
    double percent = DEFAULT_PERCENT;
    TTIW_TRY(flag_number(call, FLAG_TOLERANCE, 0, 100, false, &percent));
    b->tolerance = percent / 100;
    for (int k = 0; k < call->flags[FLAG_BASELINE].count; k++)
        TTIW_TRY(read_results(call->ctx, call->flags[FLAG_BASELINE].values[k][0], &b->saved));
    return TTIW_OK;
}

void release_baseline(baseline *b)
{
    release_comparison(&b->saved);
}

/*
 * The hosts that run a project's checks come and go, so any device of the same model counts. A backend that no longer
 * finds its device cannot name it, so then the machines' processors are compared.
 */
static bool is_counterpart(const result *saved, const result *r)
{
    if (saved->m.outcome != OUTCOME_OK || !are_same_row(saved, r) || !saved->job != !r->job ||
        saved->m.device_index != r->m.device_index)
        return false;
    const bool same_cores = saved->machine.cores == r->machine.cores;
    if (!r->m.device[0])
        return same_cores && strcmp(saved->machine.processor, r->machine.processor) == 0;
    return strcmp(saved->m.device, r->m.device) == 0 && (same_cores || r->m.device_kind != TTIW_DEVICE_CPU);
}

/* Prefers one from the same machine, and then the latest. */
static const result *find_counterpart(const comparison *saved, const result *r)
{
    const result *best = NULL;
    for (const result *other = saved->rows; other < saved->rows + saved->count; other++) {
        if (!is_counterpart(other, r))
            continue;
        const int nearer = best ? on_same_machine(other, r) - on_same_machine(best, r) : 1;
        if (nearer > 0 || (nearer == 0 && strcmp(other->date, best->date) > 0))
            best = other;
    }
    return best;
}

static void warn_of_absent_rows(ttiw_context *ctx, const comparison *saved, const comparison *c)
{
    for (const result *old = saved->rows; old < saved->rows + saved->count; old++) {
        bool expected = false, present = false;
        for (const result *r = c->rows; r < c->rows + c->count; r++) {
            expected |= old->m.outcome == OUTCOME_OK && on_same_machine(old, r) && strcmp(old->work, r->work) == 0;
            present |= is_counterpart(old, r);
        }
        if (expected && !present)
            ttiw_log(ctx, TTIW_LOG_WARNING, "the baseline has %s%s%s on %s for %s, and these results do not",
                     old->m.backend, old->variant[0] ? " " : "", old->variant, old->m.device, old->work);
    }
}

void check_against_baseline(ttiw_context *ctx, const baseline *b, comparison *c)
{
    if (b->saved.count == 0)
        return;
    for (result *r = c->rows; r < c->rows + c->count; r++) {
        const result *saved = find_counterpart(&b->saved, r);
        if (!saved) {
            r->verdict = r->place ? VERDICT_NEW : VERDICT_NONE;
        } else if (!r->place) {
            r->verdict = VERDICT_LOST;
        } else {
            r->speed_ratio = speed_of(r) / speed_of(saved);
            r->verdict = misses_accuracy(r) && !misses_accuracy(saved) ? VERDICT_LOST
                         : r->speed_ratio < 1 - b->tolerance           ? VERDICT_SLOWER
                                                                       : VERDICT_OK;
        }
    }
    warn_of_absent_rows(ctx, &b->saved, c);
}

ttiw_status baseline_status(ttiw_context *ctx, const baseline *b, const comparison *c)
{
    int counts[VERDICT_LOST + 1] = {0};
    for (int64_t k = 0; k < c->count; k++)
        counts[c->rows[k].verdict]++;
    if (counts[VERDICT_SLOWER] + counts[VERDICT_LOST] > 0)
        return ttiw_fail(ctx, STATUS_WRONG,
                         "against the baseline, %d row(s) are over %g%% slower, %d no longer pass, and %d are fine",
                         counts[VERDICT_SLOWER], 100 * b->tolerance, counts[VERDICT_LOST], counts[VERDICT_OK]);
    if (b->saved.count > 0 && counts[VERDICT_OK] == 0)
        return ttiw_fail(ctx, STATUS_WRONG,
                         "nothing was checked, since no row has the work, backend, variant and device of one in the "
                         "baseline; `ttiwave report FILE` shows what that holds");
    return TTIW_OK;
}
