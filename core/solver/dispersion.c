#include "solver/dispersion.h"

#include <complex.h>
#include <math.h>

#include <ttiwave/plugin.h>

#include "macros.h"
#include "stencil.h"

enum { WAVENUMBERS = 512, ANGLES = 48 };

/* What the difference makes of a wavenumber, both in radians a cell. */
static double symbol(int order, double k)
{
    double sum = 0;
    for (int j = 1; j <= order / 2; j++)
        sum += 2 * ttiw_staggered_weight(order / 2, j) * sin((j - 0.5) * k);
    return sum;
}

double ttiw_cells_needed(int order)
{
    double low = 0, high = TTIW_PI;
    for (int halving = 0; halving < 40; halving++) {
        double k = (low + high) / 2;
        *(symbol(order, k) > 0.99 * k ? &low : &high) = k;
    }
    return 2 * TTIW_PI / low;
}

/* The larger eigenvalue of the two-field system, for a gradient that multiplies by i times this. */
static double qp_angular_frequency(const double *medium, const double complex gradient[3])
{
    double tilt = medium[TTIW_TILT], azimuth = medium[TTIW_AZIMUTH], f = medium[TTIW_F], eta = medium[TTIW_ETA],
           epsilon = medium[TTIW_EPSILON];
    double along = pow(
               cabs(sin(tilt) * (cos(azimuth) * gradient[0] + sin(azimuth) * gradient[1]) + cos(tilt) * gradient[2]),
               2),
           whole = 0;
    for (int a = 0; a < 3; a++)
        whole += pow(cabs(gradient[a]), 2);
    double pp = (1 + 2 * epsilon) * whole - (2 * epsilon + f * eta * eta) * along,
           mm = (1 - f) * whole + f * eta * eta * along;
    return medium[TTIW_VP] * sqrt((pp + mm) / 2 + hypot((pp - mm) / 2, f * eta * sqrt(1 - eta * eta) * along));
}

double ttiw_speed_error(const ttiw_grid *grid, int order, double dt, const double *medium, double frequency)
{
    double omega = 2 * TTIW_PI * frequency, worst = 0;
    for (int n = 0; n < (ANGLES + 1) * ANGLES; n++) {
        int ring = n / ANGLES;
        double dip = TTIW_PI * ring / ANGLES, heading = TTIW_PI * (n % ANGLES) / ANGLES;
        double complex direction[3] = {sin(dip) * cos(heading), sin(dip) * sin(heading), cos(dip)}, gradient[3];
        for (int a = 0; a < 3; a++)
            direction[a] *= grid->shape[a] > 1;
        double speed = qp_angular_frequency(medium, direction);
        if (speed < 1e-6 * medium[TTIW_VP])
            continue;
        for (int a = 0; a < 3; a++) {
            double k = fmin(fmax(creal(direction[a]) * omega / speed * grid->spacing[a], -TTIW_PI), TTIW_PI);
            gradient[a] = symbol(order, k) / grid->spacing[a] * cexp(I * k / 2);
        }
        worst = fmax(worst, fabs(2 / dt * asin(fmin(1, qp_angular_frequency(medium, gradient) * dt / 2)) / omega - 1));
    }
    return worst;
}

/* From sin(omega dt / 2) = fraction |S| / |S|max. Over the other axes' wavenumbers, the worst is at either end. */
double ttiw_group_speed_excess(const ttiw_grid *grid, int axis, int order, double fraction_of_limit)
{
    double top = symbol(order, TTIW_PI), others = 0, excess = 1, step = TTIW_PI / WAVENUMBERS;
    for (int a = 0; a < 3; a++)
        if (a != axis && grid->shape[a] > 1)
            others += pow(top * grid->spacing[axis] / grid->spacing[a], 2);
    for (int n = 1; n < WAVENUMBERS; n++) {
        double own = symbol(order, n * step),
               slope = (symbol(order, (n + 0.5) * step) - symbol(order, (n - 0.5) * step)) / step;
        for (int end = 0; end < 2; end++) {
            double squared = own * own + end * others;
            double sine_squared = fraction_of_limit * fraction_of_limit * squared / (top * top + others);
            excess = fmax(excess, own * slope / sqrt(squared * (1 - sine_squared)));
        }
    }
    return excess;
}
