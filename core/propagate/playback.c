#include "propagate/playback.h"

#include <math.h>
#include <stdlib.h>

#include "base/system.h"
#include "propagate/recorder.h"

enum { TRACES_WORTH_A_THREAD = 1024 };

/* What one sample gives the rows of a chunk. */
typedef struct share {
    int64_t first, end;
    double weights[TTIW_CHUNK_STEPS];
} share;

typedef struct chunk {
    const ttiw_playback *playback;
    int64_t rows, first_sample, samples;
    const share *shares;
    ttiw_view to;
} chunk;

ttiw_status ttiw_playback_create(ttiw_context *ctx, const ttiw_time_axis *timing, const ttiw_view *traces,
                                 int64_t count, double factor, ttiw_playback *playback)
{
    *playback = (ttiw_playback){timing, *traces, count, factor};
    if (!timing->warped)
        return TTIW_OK;
    TTIW_TRY(ttiw_allocate_filtered(ctx, timing, count, TTIW_FLOAT64, &playback->traces));
    return ttiw_warp_traces(ctx, timing, true, count, traces, &playback->traces);
}

void ttiw_playback_release(ttiw_playback *playback)
{
    if (playback->timing && playback->timing->warped)
        free(playback->traces.data);
}

static void play_trace(void *argument, int worker, int64_t trace)
{
    (void)worker;
    const chunk *c = argument;
    double sums[TTIW_CHUNK_STEPS] = {0};
    for (int64_t k = 0; k < c->samples; k++) {
        double value = c->playback->factor * ttiw_view_get(&c->playback->traces, trace, c->first_sample + k, 0);
        for (int64_t row = c->shares[k].first; row < c->shares[k].end; row++)
            sums[row] += c->shares[k].weights[row] * value;
    }
    for (int64_t row = 0; row < c->rows; row++)
        ttiw_view_set(&c->to, row, trace, 0, sums[row]);
}

static double weight_at(const ttiw_time_axis *timing, int64_t sample, int64_t step)
{
    const int64_t tap = step - ttiw_first_tap(timing, sample);
    return tap >= 0 && tap < ttiw_sample_taps(timing) && step < timing->steps ? ttiw_tap_weight(timing, sample, step)
                                                                              : 0;
}

ttiw_status ttiw_play_back(const ttiw_playback *playback, int64_t first, int64_t rows, const ttiw_placed *receivers)
{
    const ttiw_time_axis *timing = playback->timing;
    const int64_t taps = ttiw_sample_taps(timing), count = playback->count;
    const double samples_a_step = timing->dt / timing->filter.to, half = (double)taps / 2 + 2;
    const int64_t since = first - ttiw_first_filtered_step(timing);
    chunk c = {playback, rows, (int64_t)fmax(0, ((double)since - half) * samples_a_step)};
    c.samples = TTIW_MAX(
        0, (int64_t)fmin((double)timing->filtered_samples, ((double)(since + rows) + half) * samples_a_step + 1) -
               c.first_sample);
    const int32_t type = receivers->set.engine->problem.type;
    TTIW_SCOPED share *shares = calloc((size_t)c.samples + 1, sizeof *shares);
    TTIW_SCOPED void *memory = malloc((size_t)(rows * count * type) + 1);
    if (!shares || !memory)
        return ttiw_out_of_memory(receivers->set.engine->ctx);
    for (int64_t k = 0; k < c.samples; k++) {
        int64_t sample = c.first_sample + k, start = ttiw_first_tap(timing, sample) - first;
        shares[k].first = TTIW_MAX(start - playback->differenced, 0);
        shares[k].end = TTIW_MIN(start + taps, rows);
        for (int64_t row = shares[k].first; row < shares[k].end; row++)
            shares[k].weights[row] = playback->differenced ? weight_at(timing, sample, first + row + 1) -
                                                                 weight_at(timing, sample, first + row)
                                                           : weight_at(timing, sample, first + row);
    }
    c.shares = shares;
    c.to = (ttiw_view){sizeof c.to, type, memory, {count, 1, 0}};
    ttiw_parallel_for(ttiw_workers_for(count, TRACES_WORTH_A_THREAD), count, play_trace, &c);
    return ttiw_write_rows(receivers, rows, memory);
}
