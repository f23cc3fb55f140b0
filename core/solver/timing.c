#include "solver/timing.h"

#include <math.h>

#include "io/volume.h"
#include "solver/dispersion.h"

#define SAFETY 0.9
#define COLLOCATED_TIME_ERROR 1e-3 /* Any more would waste its accuracy in space. */
#define ROUND_OFF 1e-9
#define MOST_STEPS 1e9

static ttiw_status settle_step(const ttiw_job *job, double frequency, ttiw_timing *timing)
{
    double automatic = SAFETY * timing->limit;
    if (ttiw_job_choice(job, TTIW_KEY_SCHEME) == TTIW_SCHEME_COLLOCATED && frequency > 0)
        automatic = fmin(automatic, ttiw_step_for_error(frequency, COLLOCATED_TIME_ERROR));
    timing->dt = ttiw_job_number(job, TTIW_KEY_DT, automatic);
    if (timing->dt <= timing->limit)
        return TTIW_OK;
    if (!ttiw_job_choice(job, TTIW_KEY_ALLOW_UNSTABLE)) {
        double unit = pow(10, floor(log10(timing->limit)) - 3);
        return ttiw_reject(job, TTIW_KEY_DT,
                           "that is above the stable limit of %.4g s for this model, grid and order; use "
                           "dt = auto, or insist with time.allow_unstable = yes",
                           floor(timing->limit / unit) * unit);
    }
    ttiw_log(job->ctx, TTIW_LOG_WARNING, "dt = %g s is above the proven limit of %.4g s, so the run may blow up",
             timing->dt, timing->limit);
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

static double choose_interval(const ttiw_job *job, const ttiw_wavelet *wavelet, double dt)
{
    const char *path = ttiw_job_value(job, TTIW_KEY_TRACES)->path;
    bool needs_round = path && (ttiw_format_of(path) == TTIW_SEGY || ttiw_format_of(path) == TTIW_SU);
    double interval =
        ttiw_job_number(job, TTIW_KEY_SAMPLE_INTERVAL, needs_round ? round_interval(wavelet->highest) : dt);
    if (interval > dt && TTIW_PASS_BAND * 0.5 / interval < wavelet->highest)
        ttiw_log(job->ctx, TTIW_LOG_WARNING,
                 "samples %g s apart keep frequencies up to %.4g Hz, and the wavelet reaches %.4g Hz; "
                 "the rest is filtered out",
                 interval, TTIW_PASS_BAND * 0.5 / interval, wavelet->highest);
    return interval;
}

ttiw_status ttiw_settle_timing(const ttiw_job *job, const ttiw_wavelet *wavelet, double limit, ttiw_timing *timing)
{
    *timing = (ttiw_timing){.limit = limit};
    TTIW_TRY(settle_step(job, wavelet->frequency, timing));
    double dt = timing->dt, duration = ttiw_job_number(job, TTIW_KEY_DURATION, 0);
    double recorded = ttiw_job_number(job, TTIW_KEY_STEPS, ceil(duration / dt - ROUND_OFF) + 1);
    if (!(recorded <= MOST_STEPS))
        return ttiw_reject(job, TTIW_KEY_DURATION,
                           "that takes %.3g steps of %g s, and the limit is %g; the unit is seconds", recorded, dt,
                           MOST_STEPS);

    ttiw_time_filter filter = timing->filter = ttiw_time_filter_between(dt, choose_interval(job, wavelet, dt));
    double samples = recorded, steps = recorded, length = duration > 0 ? duration : (recorded - 1) * dt;
    if (filter.to != filter.from) {
        samples = floor(length / filter.to + ROUND_OFF) + 1;
        steps = fmax(recorded, ceil(((samples - 1) * filter.to + filter.reach) / dt));
        if (!(samples <= MOST_STEPS && steps <= 2 * MOST_STEPS) ||
            (samples < 2 && ttiw_job_given(job, TTIW_KEY_SAMPLE_INTERVAL)))
            return ttiw_reject(job, TTIW_KEY_SAMPLE_INTERVAL,
                               "that does not suit a record of %g s; the unit is seconds", length);
    }
    if (ttiw_wavelet_peak_time(wavelet) > length)
        ttiw_log(job->ctx, TTIW_LOG_WARNING,
                 "the wavelet peaks at %.4g s, after the record ends at %.4g s; times are in seconds",
                 ttiw_wavelet_peak_time(wavelet), length);
    timing->recorded_steps = (int64_t)recorded;
    timing->steps = (int64_t)steps;
    timing->samples = (int64_t)samples;
    return TTIW_OK;
}

static bool resamples(const ttiw_timing *timing)
{
    return timing->filter.to != timing->filter.from;
}

int64_t ttiw_sample_taps(const ttiw_timing *timing)
{
    return resamples(timing) ? (int64_t)ceil(2 * timing->filter.reach / timing->dt) : 1;
}

int64_t ttiw_first_tap(const ttiw_timing *timing, int64_t sample)
{
    return resamples(timing)
               ? (int64_t)floor(((double)sample * timing->filter.to - timing->filter.reach) / timing->dt) + 1
               : sample;
}

double ttiw_tap_weight(const ttiw_timing *timing, int64_t sample, int64_t step)
{
    return resamples(timing) ? ttiw_time_filter_weight(&timing->filter,
                                                       (double)sample * timing->filter.to - (double)step * timing->dt)
                             : 1;
}
