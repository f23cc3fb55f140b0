#include "acquisition/sinc.h"

#include <math.h>

#include "macros.h"

#define TIME_HALF_WIDTH 24
#define TIME_BETA 7.5

static double bessel_i0(double x)
{
    double sum = 1;
    for (double k = 1, term = 1; term > 1e-17 * sum; k++) {
        term *= x * x / (4 * k * k);
        sum += term;
    }
    return sum;
}

double ttiw_windowed_sinc(double x, double cutoff, double half_width, double beta)
{
    double cycles = cutoff * x, edge = x / half_width;
    if (fabs(edge) >= 1 || fabs(cycles - round(cycles)) < 1e-10)
        return fabs(cycles) < 0.5 ? cutoff : 0;
    return sin(TTIW_PI * cycles) / (TTIW_PI * x) * bessel_i0(beta * sqrt(1 - edge * edge)) / bessel_i0(beta);
}

ttiw_time_filter ttiw_time_filter_between(double from, double to)
{
    return (ttiw_time_filter){from, fabs(to - from) < 1e-9 * from ? from : to, TIME_HALF_WIDTH * fmax(from, to)};
}

double ttiw_time_filter_weight(const ttiw_time_filter *filter, double lag)
{
    double coarser = fmax(filter->from, filter->to), cutoff = filter->to > filter->from ? (1 + TTIW_PASS_BAND) / 2 : 1;
    return filter->from / coarser * ttiw_windowed_sinc(lag / coarser, cutoff, TIME_HALF_WIDTH, TIME_BETA);
}
