#include "acquisition/time_axis.h"

#include <math.h>

#include "acquisition/time_warp.h"
#include "grid/dispersion.h"

#define SAFETY 0.9
#define WARPED_SAFETY 0.98
#define WARPED_ANGLE (TTIW_WARP_PASS_BAND / 1.2) /* Of pi f dt, at the wavelet's highest frequency. */
#define COLLOCATED_TIME_ERROR 1e-3               /* Any more would waste its accuracy in space. */
#define ROUND_OFF 1e-9
#define MOST_STEPS 1e9

static double automatic_step(const ttiw_step_rule *rule, const ttiw_wavelet *wavelet)
{
    if (!rule->remove_dispersion)
        return rule->scheme.id == TTIW_SCHEME_COLLOCATED && wavelet->frequency > 0
                   ? fmin(SAFETY * rule->limit, ttiw_step_for_error(wavelet->frequency, COLLOCATED_TIME_ERROR))
                   : SAFETY * rule->limit;
    const double longest = fmin(WARPED_SAFETY * rule->limit, WARPED_ANGLE / (TTIW_PI * wavelet->highest));
    /* With three digits, the last bits of the limit, which can differ between machines, do not reach the step. */
    const double scale = pow(10, 2 - floor(log10(longest)));
    return isfinite(longest) ? floor(longest * scale) / scale : longest;
}

static ttiw_status settle_step(ttiw_context *ctx, const ttiw_time_settings *settings, const ttiw_step_rule *rule,
                               const ttiw_wavelet *wavelet, ttiw_time_axis *timing)
{
    const double limit = rule->limit;
    timing->dt = ttiw_number_or(settings->dt, automatic_step(rule, wavelet));
    if (rule->remove_dispersion && timing->dt <= limit && TTIW_PI * wavelet->highest * timing->dt > TTIW_WARP_PASS_BAND)
        ttiw_log(
            ctx, TTIW_LOG_WARNING,
            "steps of %g s keep frequencies up to %.4g Hz, and the wavelet reaches %.4g Hz; the rest is filtered out",
            timing->dt, TTIW_WARP_PASS_BAND / (TTIW_PI * timing->dt), wavelet->highest);
    if (timing->dt <= limit)
        return TTIW_OK;
    if (!settings->allow_unstable) {
        double unit = pow(10, floor(log10(limit)) - 3);
        return ttiw_reject(ctx, settings->dt.from,
                           "that is above the stable limit of %.4g s for this model, grid and order; use "
                           "dt = auto, or insist with time.allow_unstable = yes",
                           floor(limit / unit) * unit);
    }
    ttiw_log(ctx, TTIW_LOG_WARNING, "dt = %g s is above the proven limit of %.4g s, so the run may blow up", timing->dt,
             limit);
    return TTIW_OK;
}

/* The longest usual interval that passes the wavelet with room to spare. */
static double round_interval(double highest_frequency)
{
    static const int microseconds[] = {4000, 2000, 1000, 500, 250, 125, 100, 50, 25, 20, 10, 5, 2, 1};
    size_t k = 0;
    while (k + 1 < TTIW_LENGTH(microseconds) && TTIW_PASS_BAND * 0.5e6 / microseconds[k] < 1.3 * highest_frequency)
        k++;
    return microseconds[k] / 1e6;
}

static double choose_interval(ttiw_context *ctx, const ttiw_time_settings *settings, const ttiw_wavelet *wavelet,
                              double dt)
{
    double interval =
        ttiw_number_or(settings->sample_interval, settings->round_interval ? round_interval(wavelet->highest) : dt);
    if (interval > dt && TTIW_PASS_BAND * 0.5 / interval < wavelet->highest)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "samples %g s apart keep frequencies up to %.4g Hz, and the wavelet reaches %.4g Hz; "
                 "the rest is filtered out",
                 interval, TTIW_PASS_BAND * 0.5 / interval, wavelet->highest);
    return interval;
}

/* The filter's own steps past the end count toward the margin, since the warp smears a cut there like any other. */
static void add_warp_margin(double length, ttiw_time_axis *timing)
{
    const ttiw_time_filter *filter = &timing->filter;
    timing->warped = true;
    const double margin = ttiw_time_warp_margin(timing->dt, length - ttiw_time_of_step(timing, 0));
    timing->steps =
        TTIW_MAX(timing->steps, timing->lead_steps + timing->recorded_steps + (int64_t)ceil(margin / timing->dt));
    timing->filtered_samples = filter->to == filter->from
                                   ? timing->steps
                                   : (int64_t)ceil(((double)timing->steps * timing->dt + filter->reach) / filter->to);
}

static ttiw_status settle_lead(ttiw_context *ctx, const ttiw_time_settings *settings, const ttiw_wavelet *wavelet,
                               double length, ttiw_time_axis *timing)
{
    const double lead = settings->lead.value, peak = ttiw_wavelet_peak_time(wavelet);
    const double steps = ceil(lead / timing->dt - ROUND_OFF);
    if (!(steps <= MOST_STEPS))
        return ttiw_refuse(ctx,
                           "the sources begin %.4g s before time zero, which takes %.3g steps, and the limit is %g; "
                           "delays are in seconds",
                           lead, steps, MOST_STEPS);
    timing->lead_steps = (int64_t)steps;
    if (fabs(peak) > length)
        ttiw_log(ctx, TTIW_LOG_WARNING,
                 "the wavelet peaks at %.4g s, %s the record of 0 to %.4g s; times are in seconds", peak,
                 peak > 0 ? "after" : "long before", length);
    return TTIW_OK;
}

ttiw_status ttiw_settle_time_axis(ttiw_context *ctx, const ttiw_time_settings *settings, const ttiw_step_rule *rule,
                                  const ttiw_wavelet *wavelet, ttiw_time_axis *timing)
{
    *timing = (ttiw_time_axis){0};
    TTIW_TRY(settle_step(ctx, settings, rule, wavelet, timing));
    double dt = timing->dt, duration = ttiw_number_or(settings->duration, 0);
    double recorded = ttiw_number_or(settings->steps, ceil(duration / dt - ROUND_OFF) + 1);
    if (!(recorded <= MOST_STEPS))
        return ttiw_reject(ctx, settings->duration.from,
                           "that takes %.3g steps of %g s, and the limit is %g; the unit is seconds", recorded, dt,
                           MOST_STEPS);

    ttiw_time_filter filter = timing->filter =
        ttiw_time_filter_between(dt, choose_interval(ctx, settings, wavelet, dt));
    double samples = recorded, steps = recorded, length = duration > 0 ? duration : (recorded - 1) * dt;
    if (filter.to != filter.from) {
        samples = floor(length / filter.to + ROUND_OFF) + 1;
        steps = fmax(recorded, ceil(((samples - 1) * filter.to + filter.reach) / dt));
        if (!(samples <= MOST_STEPS && steps <= 2 * MOST_STEPS) ||
            (samples < 2 && ttiw_is_given(settings->sample_interval.from)))
            return ttiw_reject(
                ctx, settings->sample_interval.from,
                "that does not suit a record of %g s, which may have from 2 to %g samples; the unit is seconds", length,
                MOST_STEPS);
    }
    TTIW_TRY(settle_lead(ctx, settings, wavelet, length, timing));
    timing->recorded_steps = (int64_t)recorded;
    timing->steps = timing->lead_steps + (int64_t)steps;
    timing->samples = timing->filtered_samples = (int64_t)samples;
    if (rule->remove_dispersion)
        add_warp_margin(length, timing);
    return TTIW_OK;
}

static bool resamples(const ttiw_time_axis *timing)
{
    return timing->filter.to != timing->filter.from;
}

int64_t ttiw_sample_taps(const ttiw_time_axis *timing)
{
    return resamples(timing) ? (int64_t)ceil(2 * timing->filter.reach / timing->dt) : 1;
}

int64_t ttiw_first_tap(const ttiw_time_axis *timing, int64_t sample)
{
    return ttiw_first_filtered_step(timing) +
           (resamples(timing)
                ? (int64_t)floor(((double)sample * timing->filter.to - timing->filter.reach) / timing->dt) + 1
                : sample);
}

double ttiw_tap_weight(const ttiw_time_axis *timing, int64_t sample, int64_t step)
{
    step -= ttiw_first_filtered_step(timing);
    return resamples(timing) ? ttiw_time_filter_weight(&timing->filter,
                                                       (double)sample * timing->filter.to - (double)step * timing->dt)
                             : 1;
}
