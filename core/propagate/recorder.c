#include "propagate/recorder.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "acquisition/time_warp.h"
#include "base/system.h"

enum { GROUP_SAMPLES = 64, BLOCK_TRACES = 256, PRODUCTS_WORTH_A_THREAD = 1 << 19 };

ttiw_status ttiw_allocate_filtered(ttiw_context *ctx, const ttiw_time_axis *timing, int64_t count, int32_t type,
                                   ttiw_view *filtered)
{
    *filtered = (ttiw_view){sizeof *filtered,
                            type,
                            ttiw_allocate_large((size_t)(count * timing->filtered_samples + 1), (size_t)type),
                            {timing->filtered_samples, 1, 0}};
    return filtered->data ? TTIW_OK : ttiw_out_of_memory(ctx);
}

ttiw_status ttiw_warp_traces(ttiw_context *ctx, const ttiw_time_axis *timing, bool transposed, int64_t count,
                             const ttiw_view *from, const ttiw_view *to)
{
    TTIW_SCOPED_WARP ttiw_time_warp warp = {0};
    TTIW_TRY(ttiw_time_warp_create(ctx, TTIW_WARP_TRACES, timing->dt, timing->filter.to, timing->filtered_samples,
                                   timing->samples, &warp));
    ttiw_time_warp_skip(&warp, -ttiw_time_of_step(timing, 0) / timing->filter.to);
    return ttiw_time_warp_apply(ctx, &warp, transposed, count, from, to);
}

static bool warps(const ttiw_recorder *recorder)
{
    return recorder->traces.data && recorder->timing->warped;
}

int64_t ttiw_ring_rows(const ttiw_time_axis *timing)
{
    return TTIW_CHUNK_STEPS * (1 + TTIW_CEIL_DIV(ttiw_sample_taps(timing) - 1, TTIW_CHUNK_STEPS));
}

ttiw_status ttiw_recorder_create(ttiw_context *ctx, const ttiw_time_axis *timing, const ttiw_view *traces,
                                 int64_t count, int32_t type, ttiw_recorder *recorder)
{
    int64_t taps = ttiw_sample_taps(timing);
    *recorder = (ttiw_recorder){timing, *traces, *traces, count, type, .taps = taps};
    if (warps(recorder))
        TTIW_TRY(ttiw_allocate_filtered(ctx, timing, count, type, &recorder->filtered));
    recorder->ring_rows = ttiw_ring_rows(timing);
    recorder->ring = ttiw_allocate_large((size_t)(recorder->ring_rows * count + 1), (size_t)type);
    recorder->weights = malloc((size_t)(GROUP_SAMPLES * taps) * sizeof *recorder->weights);
    return recorder->ring && recorder->weights ? TTIW_OK : ttiw_out_of_memory(ctx);
}

void ttiw_recorder_release(ttiw_recorder *recorder)
{
    if (warps(recorder))
        free(recorder->filtered.data);
    free(recorder->ring);
    free(recorder->weights);
}

void *ttiw_recorder_row(const ttiw_recorder *recorder, int64_t step)
{
    return recorder->ring + step % recorder->ring_rows * recorder->count * recorder->type;
}

typedef struct group {
    const ttiw_recorder *recorder;
    int64_t samples, rows;
    atomic_bool finite;
} group;

static void add_row(const ttiw_recorder *recorder, const void *row, double weight, int64_t first, int64_t count,
                    double *sums)
{
    if (recorder->type == TTIW_FLOAT32)
        for (int64_t k = 0; k < count; k++)
            sums[k] += weight * ((const float *)row)[first + k];
    else
        for (int64_t k = 0; k < count; k++)
            sums[k] += weight * ((const double *)row)[first + k];
}

static void filter_block(void *argument, int worker, int64_t block)
{
    (void)worker;
    group *g = argument;
    const ttiw_recorder *recorder = g->recorder;
    int64_t first = block * BLOCK_TRACES, count = TTIW_MIN(BLOCK_TRACES, recorder->count - first);
    double largest =
        recorder->traces.type == TTIW_FLOAT32 || recorder->filtered.type == TTIW_FLOAT32 ? FLT_MAX : DBL_MAX;
    for (int64_t j = 0; j < g->samples; j++) {
        double sums[BLOCK_TRACES] = {0};
        int64_t sample = recorder->samples_done + j, start = ttiw_first_tap(recorder->timing, sample);
        for (int64_t row = TTIW_MAX(start, 0); row < TTIW_MIN(start + recorder->taps, g->rows); row++)
            add_row(recorder, ttiw_recorder_row(recorder, row), recorder->weights[j * recorder->taps + row - start],
                    first, count, sums);
        for (int64_t k = 0; k < count; k++) {
            if (fabs(sums[k]) <= largest)
                ttiw_view_set(&recorder->filtered, first + k, sample, 0, sums[k]);
            else
                g->finite = false;
        }
    }
}

bool ttiw_recorder_flush(ttiw_recorder *recorder, int64_t rows)
{
    const ttiw_time_axis *timing = recorder->timing;
    group g = {recorder, GROUP_SAMPLES, rows, true};
    while (recorder->traces.data && g.samples == GROUP_SAMPLES) {
        for (g.samples = 0; g.samples < GROUP_SAMPLES; g.samples++) {
            int64_t sample = recorder->samples_done + g.samples, start = ttiw_first_tap(recorder->timing, sample);
            if (sample == timing->filtered_samples || (start + recorder->taps > rows && rows < timing->steps))
                break;
            for (int64_t tap = 0; tap < recorder->taps; tap++)
                recorder->weights[g.samples * recorder->taps + tap] = ttiw_tap_weight(timing, sample, start + tap);
        }
        const int64_t products = g.samples * (recorder->taps + 8) * recorder->count;
        ttiw_parallel_for(ttiw_workers_for(products, PRODUCTS_WORTH_A_THREAD),
                          TTIW_CEIL_DIV(recorder->count, BLOCK_TRACES), filter_block, &g);
        recorder->samples_done += g.samples;
    }
    return g.finite;
}

ttiw_status ttiw_recorder_finish(ttiw_context *ctx, const ttiw_recorder *recorder)
{
    return warps(recorder)
               ? ttiw_warp_traces(ctx, recorder->timing, false, recorder->count, &recorder->filtered, &recorder->traces)
               : TTIW_OK;
}
