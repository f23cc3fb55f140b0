#include "grid/resampler.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/system.h"
#include "base/vectors.h"
#include "base/windowed_sinc.h"

#define WINDOW_BETA 5.6 /* Less would ripple by over 0.2%, which each multiple adds to. More would narrow the band. */

enum { ROWS_TOGETHER = TTIW_LANES, PLANES_IN_A_PIECE = 32, NODES_WORTH_A_THREAD = 1 << 16 };

static double width_of(const ttiw_axis_filter *filter, int64_t output)
{
    return filter->widths ? fmax(1, filter->widths[output]) : 1;
}

/* `weights` is all zeros, and has room for the filter's whole length. */
static ttiw_taps weigh_output(const ttiw_axis_filter *filter, int64_t output, double *weights)
{
    const double centre = filter->centres[output], width = width_of(filter, output), half = filter->half_length * width;
    const int64_t last = filter->inputs - 1, lo = (int64_t)floor(centre - half) + 1, hi = (int64_t)ceil(centre + half);
    ttiw_taps taps = {TTIW_MAX(0, TTIW_MIN(lo, last)), 0, weights};
    double sum = 0;
    for (int64_t node = lo; node < hi; node++) {
        const double x = ((double)node - centre) / width;
        const double weight =
            filter->half_length == 1 ? 1 - fabs(x) : ttiw_windowed_sinc(x, 1, filter->half_length, WINDOW_BETA);
        const int64_t at = TTIW_MIN(filter->odd ? llabs(node) : TTIW_MAX(node, 0), last) - taps.first;
        weights[at] += filter->odd && node < 0 ? -weight : weight;
        taps.count = TTIW_MAX(taps.count, at + 1);
        sum += weight;
    }
    for (int64_t k = 0; k < taps.count; k++)
        weights[k] /= sum;
    /* An output that lies on an input keeps one tap. */
    while (taps.count > 1 && taps.weights[taps.count - 1] == 0)
        taps.count--;
    while (taps.count > 1 && taps.weights[0] == 0)
        taps = (ttiw_taps){taps.first + 1, taps.count - 1, taps.weights + 1};
    return taps;
}

ttiw_status ttiw_resampler_set_axis(ttiw_context *ctx, ttiw_resampler *resampler, int axis,
                                    const ttiw_axis_filter *filter)
{
    double widest = 1;
    for (int64_t output = 0; output < filter->outputs; output++)
        widest = fmax(widest, width_of(filter, output));
    const int64_t room = (int64_t)fmin((double)filter->inputs, 2 * filter->half_length * widest + 2);
    resampler->taps[axis] = calloc((size_t)filter->outputs, sizeof(ttiw_taps));
    resampler->weights[axis] = calloc((size_t)(filter->outputs * room), sizeof(double));
    if (!resampler->taps[axis] || !resampler->weights[axis])
        return ttiw_out_of_memory(ctx);
    for (int64_t output = 0; output < filter->outputs; output++)
        resampler->taps[axis][output] = weigh_output(filter, output, resampler->weights[axis] + output * room);
    return TTIW_OK;
}

void ttiw_resampler_release(ttiw_resampler *resampler)
{
    for (int a = 0; a < 3; a++) {
        free(resampler->taps[a]);
        free(resampler->weights[a]);
    }
    *resampler = (ttiw_resampler){0};
}

ttiw_box ttiw_footprint_of(const ttiw_resampler *resampler, const ttiw_box *outputs)
{
    ttiw_box inputs = {{INT64_MAX, INT64_MAX, INT64_MAX}};
    for (int a = 0; a < 3; a++) {
        for (int64_t output = outputs->lo[a]; output < outputs->hi[a]; output++) {
            const ttiw_taps *taps = &resampler->taps[a][output];
            inputs.lo[a] = TTIW_MIN(inputs.lo[a], taps->first);
            inputs.hi[a] = TTIW_MAX(inputs.hi[a], taps->first + taps->count);
        }
    }
    return inputs;
}

int64_t ttiw_resampling_room(const ttiw_box *to, const ttiw_box *from)
{
    return ttiw_box_length(to, 1) * (ttiw_box_length(from, 2) + ttiw_box_length(to, 2));
}

/* Several rows go together, so that no sum waits for its own last addition. A row may be given more than once. */
TTIW_WIDE_VECTORS static void filter_rows(const ttiw_resampling *work, const double *const from[ROWS_TOGETHER],
                                          double *const to[ROWS_TOGETHER])
{
    for (int64_t z = 0, length = ttiw_box_length(&work->to, 2); z < length; z++) {
        const ttiw_taps taps = work->resampler->taps[2][work->to.lo[2] + z];
        const int64_t first = taps.first - work->from.lo[2];
        ttiw_lanes parts[ROWS_TOGETHER] = {0};
        int64_t k = 0;
        for (; k + TTIW_LANES <= taps.count; k += TTIW_LANES)
            for (int row = 0; row < ROWS_TOGETHER; row++)
                parts[row] += *(const ttiw_lanes *)(taps.weights + k) * *(const ttiw_lanes *)(from[row] + first + k);
        ttiw_lanes sums = {0};
        for (int lane = 0; lane < TTIW_LANES; lane++)
            sums += (ttiw_lanes){parts[0][lane], parts[1][lane], parts[2][lane], parts[3][lane]};
        for (; k < taps.count; k++)
            sums += taps.weights[k] *
                    (ttiw_lanes){from[0][first + k], from[1][first + k], from[2][first + k], from[3][first + k]};
        for (int row = 0; row < ROWS_TOGETHER; row++)
            to[row][z] = sums[row];
    }
}

static double weight_of_plane(const ttiw_resampler *resampler, int64_t output, int64_t x)
{
    const ttiw_taps *taps = &resampler->taps[0][output];
    return x >= taps->first && x < taps->first + taps->count ? taps->weights[x - taps->first] : 0;
}

void ttiw_resample_plane(const ttiw_resampling *work, int64_t x, const double *plane, double *outputs)
{
    const ttiw_box *to = &work->to;
    const int64_t rows = ttiw_box_length(to, 1), from_length = ttiw_box_length(&work->from, 2),
                  to_length = ttiw_box_length(to, 2);
    double *along_y = work->scratch, *along_z = along_y + rows * from_length;
    for (int64_t y = 0; y < rows; y++) {
        const ttiw_taps *taps = &work->resampler->taps[1][to->lo[1] + y];
        ttiw_sum_rows(plane + (taps->first - work->from.lo[1]) * from_length, NULL, taps->weights, taps->count,
                      from_length, along_y + y * from_length);
    }
    for (int64_t y = 0; y < rows; y += ROWS_TOGETHER) {
        const double *from[ROWS_TOGETHER];
        double *filtered[ROWS_TOGETHER];
        for (int row = 0; row < ROWS_TOGETHER; row++) {
            from[row] = along_y + TTIW_MIN(y + row, rows - 1) * from_length;
            filtered[row] = along_z + TTIW_MIN(y + row, rows - 1) * to_length;
        }
        filter_rows(work, from, filtered);
    }
    for (int64_t output = to->lo[0]; output < to->hi[0]; output++, outputs += rows * to_length) {
        const double weight = weight_of_plane(work->resampler, output, x);
        if (weight != 0)
            ttiw_add_scaled(outputs, weight, along_z, rows * to_length);
    }
}

void ttiw_resample_plane_transposed(const ttiw_resampling *work, int64_t x, const double *outputs, double *plane)
{
    const ttiw_box *to = &work->to;
    const int64_t rows = ttiw_box_length(to, 1), from_length = ttiw_box_length(&work->from, 2),
                  to_length = ttiw_box_length(to, 2);
    double *along_y = work->scratch, *along_z = along_y + rows * from_length;
    memset(work->scratch, 0, (size_t)ttiw_resampling_room(to, &work->from) * sizeof(double));
    memset(plane, 0, (size_t)(ttiw_box_length(&work->from, 1) * from_length) * sizeof *plane);
    for (int64_t output = to->lo[0]; output < to->hi[0]; output++, outputs += rows * to_length) {
        const double weight = weight_of_plane(work->resampler, output, x);
        if (weight != 0)
            ttiw_add_scaled(along_z, weight, outputs, rows * to_length);
    }
    for (int64_t y = 0; y < rows; y++, along_y += from_length) {
        for (int64_t z = to->lo[2]; z < to->hi[2]; z++) {
            const ttiw_taps *taps = &work->resampler->taps[2][z];
            ttiw_add_scaled(along_y + taps->first - work->from.lo[2], *along_z++, taps->weights, taps->count);
        }
        const ttiw_taps *taps = &work->resampler->taps[1][to->lo[1] + y];
        for (int64_t k = 0; k < taps->count; k++)
            ttiw_add_scaled(plane + (taps->first + k - work->from.lo[1]) * from_length, taps->weights[k], along_y,
                            from_length);
    }
}

typedef struct whole_box {
    const ttiw_resampler *resampler;
    const ttiw_box *from_box, *to_box;
    const ttiw_view *from, *to;
    atomic_bool had_memory;
} whole_box;

static void resample_piece(void *argument, int worker, int64_t index)
{
    (void)worker;
    whole_box *all = argument;
    ttiw_resampling work = {all->resampler, *all->to_box};
    work.to.lo[0] += index * PLANES_IN_A_PIECE;
    work.to.hi[0] = TTIW_MIN(work.to.hi[0], work.to.lo[0] + PLANES_IN_A_PIECE);
    work.from = ttiw_footprint_of(all->resampler, &work.to);
    const int64_t nodes = ttiw_box_nodes(&work.to),
                  plane_nodes = ttiw_box_nodes(&work.from) / ttiw_box_length(&work.from, 0);
    TTIW_SCOPED double *outputs =
        calloc((size_t)(nodes + plane_nodes + ttiw_resampling_room(&work.to, &work.from)), sizeof *outputs);
    if (!outputs) {
        all->had_memory = false;
        return;
    }
    double *values = outputs + nodes;
    work.scratch = values + plane_nodes;
    for (ttiw_box plane = work.from; plane.lo[0] < work.from.hi[0]; plane.lo[0]++) {
        plane.hi[0] = plane.lo[0] + 1;
        const ttiw_view given = ttiw_view_of_piece(all->from, all->from_box, &plane),
                        packed = ttiw_packed_view(&plane, TTIW_FLOAT64, values);
        ttiw_copy_view(&packed, &given, &plane);
        ttiw_resample_plane(&work, plane.lo[0], values, outputs);
    }
    const ttiw_view wanted = ttiw_view_of_piece(all->to, all->to_box, &work.to),
                    made = ttiw_packed_view(&work.to, TTIW_FLOAT64, outputs);
    ttiw_copy_view(&wanted, &made, &work.to);
}

bool ttiw_resample(const ttiw_resampler *resampler, const ttiw_box *from_box, const ttiw_view *from,
                   const ttiw_box *to_box, const ttiw_view *to)
{
    whole_box all = {resampler, from_box, to_box, from, to, true};
    ttiw_parallel_for(ttiw_workers_for(ttiw_box_nodes(to_box), NODES_WORTH_A_THREAD),
                      TTIW_CEIL_DIV(ttiw_box_length(to_box, 0), PLANES_IN_A_PIECE), resample_piece, &all);
    return all.had_memory;
}
