#include "grid/dispersion.h"

#include <complex.h>
#include <math.h>

#include <ttiwave/plugin.h>

#include "macros.h"

enum { WAVENUMBERS = 512, ANGLES = 48 };

/* The symbol of a term's difference: the wavenumber that it finds in a wave of k. Both are in radians a cell. */
static double term_symbol(ttiw_scheme scheme, int term, double k)
{
    const ttiw_stencil stencil = ttiw_scheme_term(scheme, term);
    double sum = 0;
    for (int j = 0; j < stencil.radius; j++)
        sum += 2 * ttiw_scheme_weight(scheme, term, j) * sin((j + (ttiw_gap(stencil) ? 1 : 0.5)) * k);
    return sum;
}

/* The same for all terms together, along an axis. It rises all the way to pi. */
static double symbol(ttiw_scheme scheme, double k)
{
    double square = 0;
    TTIW_FOR_EACH_TERM(term, scheme.id)
        square += pow(term_symbol(scheme, term, k), 2);
    return sqrt(square);
}

double ttiw_step_for_error(double frequency, double error)
{
    return sqrt(24 * error) / (2 * TTIW_PI * frequency);
}

double ttiw_cells_needed(ttiw_scheme scheme)
{
    double low = 0, high = TTIW_PI;
    for (int halving = 0; halving < 40; halving++) {
        double k = (low + high) / 2;
        if (symbol(scheme, k) > 0.99 * k)
            low = k;
        else
            high = k;
    }
    return 2 * TTIW_PI / low;
}

/* The squared magnitudes of a plane wave's gradient, and of its part along the symmetry axis. */
typedef struct slopes {
    double whole, along;
} slopes;

/* Differentiating the plane wave along axis a multiplies it by i gradient[a]. */
static void add_slopes(const double *medium, const double complex gradient[3], bool coupled, slopes *sum)
{
    double tilt = medium[TTIW_TILT], azimuth = medium[TTIW_AZIMUTH];
    const double axis[3] = {sin(tilt) * cos(azimuth), sin(tilt) * sin(azimuth), cos(tilt)};
    double complex along = 0;
    for (int a = 0; a < 3; a++) {
        sum->whole += pow(cabs(gradient[a]), 2);
        sum->along += coupled ? 0 : pow(cabs(axis[a] * gradient[a]), 2);
        along += axis[a] * gradient[a];
    }
    sum->along += coupled ? pow(cabs(along), 2) : 0;
}

/* The larger eigenvalue of the two-field system. */
static double qp_angular_frequency(const double *medium, slopes wave)
{
    double f = medium[TTIW_F], eta = medium[TTIW_ETA], epsilon = medium[TTIW_EPSILON], whole = wave.whole,
           along = wave.along;
    double pp = (1 + 2 * epsilon) * whole - (2 * epsilon + f * eta * eta) * along,
           mm = (1 - f) * whole + f * eta * eta * along;
    return medium[TTIW_VP] * sqrt((pp + mm) / 2 + hypot((pp - mm) / 2, f * eta * sqrt(1 - eta * eta) * along));
}

double ttiw_speed_error(const ttiw_grid *grid, ttiw_scheme scheme, double dt, const double *medium, double frequency)
{
    double omega = 2 * TTIW_PI * frequency, worst = 0;
    for (int n = 0; n < (ANGLES + 1) * ANGLES; n++) {
        int ring = n / ANGLES;
        double dip = TTIW_PI * ring / ANGLES, heading = TTIW_PI * (n % ANGLES) / ANGLES;
        double complex direction[3] = {sin(dip) * cos(heading), sin(dip) * sin(heading), cos(dip)}, gradient[3];
        for (int a = 0; a < 3; a++)
            direction[a] *= grid->shape[a] > 1;
        slopes exact = {0}, discrete = {0};
        add_slopes(medium, direction, true, &exact);
        double speed = qp_angular_frequency(medium, exact);
        if (speed < 1e-6 * medium[TTIW_VP])
            continue;
        TTIW_FOR_EACH_TERM(term, scheme.id) {
            const ttiw_stencil stencil = ttiw_scheme_term(scheme, term);
            for (int a = 0; a < 3; a++) {
                double k = fmin(fmax(creal(direction[a]) * omega / speed * grid->spacing[a], -TTIW_PI), TTIW_PI);
                gradient[a] =
                    term_symbol(scheme, term, k) / grid->spacing[a] * (ttiw_gap(stencil) ? 1 : cexp(I * k / 2));
            }
            add_slopes(medium, gradient, term != TTIW_TERM_HIGH_PASS, &discrete);
        }
        worst = fmax(worst, fabs(2 / dt * asin(fmin(1, qp_angular_frequency(medium, discrete) * dt / 2)) / omega - 1));
    }
    return worst;
}

/* From sin(omega dt / 2) = fraction |S| / |S|max. Over the other axes' wavenumbers, the worst is at either end. */
double ttiw_group_speed_excess(const ttiw_grid *grid, int axis, ttiw_scheme scheme, double fraction_of_limit)
{
    double top = symbol(scheme, TTIW_PI), others = 0, excess = 1, step = TTIW_PI / WAVENUMBERS;
    for (int a = 0; a < 3; a++)
        if (a != axis && grid->shape[a] > 1)
            others += pow(top * grid->spacing[axis] / grid->spacing[a], 2);
    for (int n = 1; n < WAVENUMBERS; n++) {
        double own = symbol(scheme, n * step),
               slope = (symbol(scheme, (n + 0.5) * step) - symbol(scheme, (n - 0.5) * step)) / step;
        for (int end = 0; end < 2; end++) {
            double squared = own * own + end * others;
            double sine_squared = fraction_of_limit * fraction_of_limit * squared / (top * top + others);
            excess = fmax(excess, own * slope / sqrt(squared * (1 - sine_squared)));
        }
    }
    return excess;
}
