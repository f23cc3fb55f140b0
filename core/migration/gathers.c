/* From recorded traces to the adjoint's sources: on the solver's time axis, muted, and turned a quarter of a cycle. */
#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "migration/migration.h"

#define MUTE_PERIODS 1.5
#define TAPER_PERIODS 0.5

#define NOTHING_LEFT 1e-12 /* Of a gather's energy. */
enum { NO_MUTE = 1 };

typedef struct reader {
    const ttiw_solver *solver;
    const ttiw_segy *segy;
    ttiw_receiver *receivers;
    char *bytes;
    double *samples;
    double delay; /* Of the trace last read, in seconds. */
    bool seismic; /* Whether it counts. */
} reader;

static void release_reader(reader *r)
{
    free(r->receivers);
    free(r->bytes);
    free(r->samples);
}

static ttiw_status open_reader(const ttiw_solver *solver, const ttiw_shot *shot, reader *r)
{
    const ttiw_segy *segy = &solver->survey.receivers.records.segy;
    *r = (reader){solver, segy, calloc((size_t)shot->receivers + 1, sizeof *r->receivers),
                  malloc((size_t)segy->trace_bytes), calloc((size_t)segy->samples, sizeof *r->samples)};
    if (!r->receivers || !r->bytes || !r->samples)
        return ttiw_out_of_memory(solver->ctx);
    return ttiw_survey_receivers(&solver->survey, shot, r->receivers);
}

/* The standard's codes 2 to 10 are dead, dummy, timing, sweep and gun traces, and 18 to 22 are a vibrator's or no data.
 */
static bool is_seismic(int64_t code)
{
    return !(code >= 2 && code <= 10) && !(code >= 18 && code <= 22);
}

/* A trace that its header marks as dead or auxiliary is all zeros, whatever it holds. */
static ttiw_status read_trace(reader *r, const ttiw_shot *shot, int64_t receiver)
{
    const ttiw_segy *segy = r->segy;
    const int64_t trace = shot->spread.first + r->receivers[receiver].channel - 1;
    TTIW_TRY(ttiw_file_read(r->solver->ctx, segy->file, segy->first_trace + trace * segy->trace_bytes, r->bytes,
                            (size_t)segy->trace_bytes));
    ttiw_segy_header header = {.big_endian = segy->encoding.big_endian};
    memcpy(header.bytes, r->bytes, sizeof header.bytes);
    r->delay = ttiw_segy_delay(&header, segy->su) / 1e3;
    r->seismic = is_seismic(ttiw_segy_field(&header, TTIW_TRACE_KIND, 2));
    if (!r->seismic)
        memset(r->bytes, 0, (size_t)segy->trace_bytes);
    ttiw_decode(segy->encoding, r->bytes + segy->header_bytes, segy->encoding.size, segy->samples, r->samples, 1);
    for (int64_t k = 0; k < segy->samples; k++)
        if (!isfinite(r->samples[k]))
            return ttiw_reject(r->solver->job, TTIW_KEY_DATA,
                               "sample %" PRId64 " of trace %" PRId64
                               " is %g; mend it, or mark the trace as dead with a 2 in bytes 29-30",
                               k + 1, trace + 1, r->samples[k]);
    return TTIW_OK;
}

ttiw_status ttiw_hash_records(const ttiw_solver *solver, uint64_t *hash)
{
    int64_t skipped = 0;
    *hash = 0;
    for (const ttiw_shot *shot = solver->survey.shots; shot < solver->survey.shots + solver->survey.shot_count;
         shot++) {
        reader r __attribute__((cleanup(release_reader))) = {0};
        TTIW_TRY(open_reader(solver, shot, &r));
        for (int64_t k = 0; k < shot->receivers; k++) {
            TTIW_TRY(read_trace(&r, shot, k));
            skipped += !r.seismic;
            *hash = ttiw_hash(ttiw_hash(*hash, &r.delay, sizeof r.delay), r.samples,
                              (size_t)r.segy->samples * sizeof *r.samples);
        }
        TTIW_TRY(ttiw_poll(solver->ctx));
    }
    if (skipped > 0)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING,
                 "%" PRId64 " of %" PRId64 " traces are left out, since bytes 29-30 mark them as dead or auxiliary",
                 skipped, solver->survey.traces);
    return TTIW_OK;
}

/* Adds the trace last read, moved by its delay. A delay of whole samples has one weight that is not zero. */
static void add_delayed(const reader *r, double *to)
{
    const double interval = r->solver->timing.filter.to;
    const ttiw_time_filter filter = ttiw_time_filter_between(interval, interval);
    const int64_t last = (int64_t)floor((r->delay + filter.reach) / interval);
    for (int64_t shift = (int64_t)ceil((r->delay - filter.reach) / interval); shift <= last; shift++) {
        const double weight = ttiw_time_filter_weight(&filter, (double)shift * interval - r->delay);
        for (int64_t k = TTIW_MAX(0, -shift);
             weight != 0 && k < TTIW_MIN(r->segy->samples, r->solver->timing.samples - shift); k++)
            to[k + shift] += weight * r->samples[k];
    }
}

static void mute(const ttiw_solver *solver, double end, double *trace)
{
    const double taper = TAPER_PERIODS / solver->wavelet.frequency, interval = solver->timing.filter.to;
    for (int64_t k = 0; k < solver->timing.samples && (double)k * interval < end; k++)
        trace[k] *= pow(cos(TTIW_PI / 2 * fmin(1, (end - (double)k * interval) / taper)), 2);
}

/*
 * A gradient shows an interface as a step, which has its zero there. Integrating from the end of the record turns that
 * into a peak, as a derivative in depth would, without boosting the shortest waves.
 */
static void integrate(const ttiw_timing *timing, double *trace)
{
    double sum = 0;
    for (int64_t k = timing->samples - 1; k >= 0; k--) {
        double area = trace[k] * timing->filter.to;
        trace[k] = sum + area / 2;
        sum += area;
    }
}

static double energy_of(const ttiw_timing *timing, const double *trace)
{
    double sum = 0;
    for (int64_t k = 0; k < timing->samples; k++)
        sum += trace[k] * trace[k];
    return sum;
}

static ttiw_status find_mute_speed(const ttiw_solver *solver, const double source[3], double *speed)
{
    double node[3];
    ttiw_box box;
    ttiw_locate_inside(&solver->model.grid, source, node);
    for (int a = 0; a < 3; a++)
        box.hi[a] = (box.lo[a] = llround(node[a])) + 1;
    TTIW_TRY(ttiw_model_status(&solver->model,
                               ttiw_model_read(&solver->model, &box, &(ttiw_properties){.of[TTIW_VP] = speed})));
    *speed = ttiw_job_number(solver->job, TTIW_KEY_MUTE_SPEED, *speed);
    return TTIW_OK;
}

ttiw_status ttiw_read_gather(const ttiw_solver *solver, const ttiw_shot *shot, double *traces)
{
    const double *source = solver->survey.sources.list[shot->sources.first].position;
    const double lag = ttiw_wavelet_peak_time(&solver->wavelet) +
                       ttiw_job_number(solver->job, TTIW_KEY_MUTE_DELAY, MUTE_PERIODS / solver->wavelet.frequency);
    double speed = 0, recorded = 0, kept = 0;
    TTIW_TRY(find_mute_speed(solver, source, &speed));
    reader r __attribute__((cleanup(release_reader))) = {0};
    TTIW_TRY(open_reader(solver, shot, &r));
    for (int64_t k = 0; k < shot->receivers; k++, traces += solver->timing.samples) {
        const double *at = r.receivers[k].position,
                     distance = hypot(hypot(at[0] - source[0], at[1] - source[1]), at[2] - source[2]);
        TTIW_TRY(read_trace(&r, shot, k));
        memset(traces, 0, (size_t)solver->timing.samples * sizeof *traces);
        add_delayed(&r, traces);
        integrate(&solver->timing, traces);
        recorded += energy_of(&solver->timing, traces);
        if (ttiw_job_choice(solver->job, TTIW_KEY_MUTE_SPEED) != NO_MUTE)
            mute(solver, lag + distance / speed, traces);
        kept += energy_of(&solver->timing, traces);
    }
    if (kept <= NOTHING_LEFT * recorded)
        ttiw_log(solver->ctx, TTIW_LOG_WARNING, "shot %" PRId64 " adds nothing to the image, since %s",
                 shot->sources.shot,
                 recorded > 0 ? "the mute takes its whole record; migration.mute_delay is in seconds"
                              : "its traces are all zero or dead");
    return ttiw_check_records(&solver->survey.receivers);
}
