/*
 * Rows of samples, one for each step, between stations and a backend's points.
 *
 * A geophone's points give minus the acceleration, which is integrated here. A plain running sum would be half a step
 * ahead, so the sum is of a series in backward differences. If the traces keep their time dispersion, that is the
 * Adams-Moulton series. If it is to be removed, the integral must be the inverse of the scheme's own centred
 * difference, and the series is that of a delay by half a step. Either filter is causal, so its transpose is the same
 * filter with time reversed.
 */
#include <stdlib.h>
#include <string.h>

#include "propagate/points.h"

static double integrate(const ttiw_placed *placed, ttiw_integral *integral, double value)
{
    static const double series[2][TTIW_INTEGRAL_TERMS] = {{1, -1.0 / 2, -1.0 / 12, -1.0 / 24, -19.0 / 720},
                                                          {1, -1.0 / 2, -1.0 / 8, -1.0 / 16, -5.0 / 128}};
    for (int k = 0; k < TTIW_INTEGRAL_TERMS; k++) {
        const double before = integral->differences[k];
        integral->sum -= placed->set.engine->problem.dt * series[placed->warped][k] * value;
        integral->differences[k] = value;
        value -= before;
    }
    return integral->sum;
}

static double filtered(const ttiw_placed *placed, int64_t station, double value)
{
    return placed->integrals && placed->integrals[station].in_use
               ? integrate(placed, &placed->integrals[station], value)
               : value;
}

static bool is_direct(const ttiw_placed *placed)
{
    return placed->set.count == placed->count && !placed->integrals;
}

static ttiw_view view_of(const ttiw_placed *placed, int64_t columns, const void *rows)
{
    return (ttiw_view){sizeof(ttiw_view), placed->set.engine->problem.type, (void *)rows, {columns, 1, 0}};
}

static void *allocate_rows(const ttiw_placed *placed, int64_t rows)
{
    return calloc((size_t)(rows * placed->set.count) + 1, (size_t)placed->set.engine->problem.type);
}

static ttiw_status read_points(const ttiw_placed *placed, int64_t rows, void *to)
{
    if (!placed->in_memory)
        return ttiw_point_set_read(&placed->set, rows, to);
    memcpy(to, placed->in_memory, (size_t)(rows * placed->set.count * placed->set.engine->problem.type));
    return TTIW_OK;
}

static ttiw_status write_points(const ttiw_placed *placed, int64_t rows, const void *from)
{
    if (!placed->in_memory)
        return ttiw_point_set_write(&placed->set, rows, from);
    memcpy(placed->in_memory, from, (size_t)(rows * placed->set.count * placed->set.engine->problem.type));
    return TTIW_OK;
}

ttiw_status ttiw_read_rows(const ttiw_placed *placed, int64_t rows, void *to)
{
    if (is_direct(placed))
        return read_points(placed, rows, to);
    TTIW_SCOPED void *memory = allocate_rows(placed, rows);
    if (!memory)
        return ttiw_out_of_memory(placed->set.engine->ctx);
    TTIW_TRY(read_points(placed, rows, memory));
    const ttiw_view points = view_of(placed, placed->set.count, memory), stations = view_of(placed, placed->count, to);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t station = 0; station < placed->count; station++) {
            double sum = 0;
            for (int64_t point = placed->starts[station]; point < placed->starts[station + 1]; point++)
                sum += ttiw_view_get(&points, row, point, 0);
            ttiw_view_set(&stations, row, station, 0, filtered(placed, station, sum));
        }
    }
    return TTIW_OK;
}

ttiw_status ttiw_write_rows(const ttiw_placed *placed, int64_t rows, const void *from)
{
    if (is_direct(placed))
        return write_points(placed, rows, from);
    TTIW_SCOPED void *memory = allocate_rows(placed, rows);
    if (!memory)
        return ttiw_out_of_memory(placed->set.engine->ctx);
    const ttiw_view points = view_of(placed, placed->set.count, memory),
                    stations = view_of(placed, placed->count, from);
    for (int64_t row = rows - 1; row >= 0; row--) {
        for (int64_t station = 0; station < placed->count; station++) {
            const double value = filtered(placed, station, ttiw_view_get(&stations, row, station, 0));
            for (int64_t point = placed->starts[station]; point < placed->starts[station + 1]; point++)
                ttiw_view_set(&points, row, point, 0, value);
        }
    }
    return write_points(placed, rows, memory);
}

void ttiw_restart_rows(const ttiw_placed *placed)
{
    for (int64_t station = 0; placed->integrals && station < placed->count; station++)
        placed->integrals[station] = (ttiw_integral){placed->integrals[station].in_use};
}
