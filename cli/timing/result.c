#include "timing/result.h"

#include <math.h>
#include <stdlib.h>

#define BRIEF_SECONDS 0.05
#define WIDE_SPREAD 0.1

result blank_result(void)
{
    return (result){.m = blank_measurement(), .speed_ratio = NAN};
}

void release_result(result *r)
{
    char *texts[] = {r->work, r->variant, r->job, r->name, r->where};
    for (size_t k = 0; k < TTIW_LENGTH(texts); k++)
        free(texts[k]);
    release_keys(&r->overrides);
    release_keys(&r->options);
    release_keys(&r->hashes);
    *r = blank_result();
}

double speed_of(const result *r)
{
    return r->job ? 1 / r->m.shot.median : gpts_per_second(&r->m);
}

bool misses_accuracy(const result *r)
{
    return r->m.estimated_error > r->m.accuracy;
}

TTIW_PRINTF(2) static void warn(result *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->warnings[r->warning_count++], sizeof r->warnings[0], format, arguments);
    va_end(arguments);
}

void find_warnings(result *r)
{
    const measurement *m = &r->m;
    r->warning_count = 0;
    if (m->outcome != OUTCOME_OK)
        return;
    const double seconds = r->job ? m->shot.median : m->stepping.median, share = gpts_per_second(m) / m->ceiling;
    if (seconds < BRIEF_SECONDS)
        warn(r, "a repeat lasted only %.2g ms, too short to mean much; time %s", 1e3 * seconds,
             r->job ? "a larger job" : "more steps, or leave their number out");
    /* A shot's slowest repeat is left out, since the first also fills the caches of files, kernels and tuning. */
    const double scatter = fmax(spread_of(m), 1 - m->shot.least / m->shot.median);
    if (scatter > WIDE_SPREAD)
        warn(r, "its repeats scatter by %.0f%%, so smaller differences mean nothing; is the machine busy?",
             100 * scatter);
    if (!r->job && share > 1)
        warn(r,
             "it reaches %.0f%% of the ceiling: the grid fits in a cache, properties are constant, or the ceiling was "
             "measured on a busy device",
             100 * share);
    if (misses_accuracy(r))
        warn(r, "it expects %.2g%% of error for the %.2g%% asked, and ranks after the rows that meet their accuracy",
             100 * m->estimated_error, 100 * m->accuracy);
}

const char *verdict_name(verdict which)
{
    static const char *const names[] = {NULL, "new", "ok", "slower", "lost"};
    return names[which];
}
