#include "setup/error_curve.h"

#include <math.h>

/*
 * Dispersion sets in at the scheme's order, and any spacing longer than those measured must expect it. Toward shorter
 * ones, sharp interfaces converge at the second order, and the slow waves that they convert at little more than the
 * first.
 */
#define DISPERSIONS_ORDER 8.0
#define LEAST_ORDER 1.3
#define GREATEST_ORDER 6.0

#define CLEAR_RATIO 1.25 /* Closer spacings show more noise than order. */
#define ERRATIC_RATIO 2.0
#define LEAST_ERROR 1e-6

void ttiw_error_curve_add(ttiw_error_curve *curve, double spacing, double error)
{
    int at = 0;
    while (at < curve->count && curve->spacings[at] > spacing)
        at++;
    if (at == curve->count || curve->spacings[at] != spacing) {
        for (int k = curve->count++; k > at; k--) {
            curve->spacings[k] = curve->spacings[k - 1];
            curve->errors[k] = curve->errors[k - 1];
        }
    }
    curve->spacings[at] = spacing;
    curve->erratic |= at > 0 && error > ERRATIC_RATIO * curve->errors[at - 1];
    /* A finer mesh can happen to do worse, but to extrapolate from that would overshoot. */
    curve->errors[at] = fmax(at > 0 ? fmin(error, curve->errors[at - 1]) : error, LEAST_ERROR);
}

static double order_between(const ttiw_error_curve *curve, int coarser, int finer)
{
    return log(curve->errors[coarser] / curve->errors[finer]) / log(curve->spacings[coarser] / curve->spacings[finer]);
}

double ttiw_error_curve_order(const ttiw_error_curve *curve)
{
    const int last = curve->count - 1;
    for (int coarser = last - 1; coarser >= 0; coarser--)
        if (curve->spacings[coarser] >= CLEAR_RATIO * curve->spacings[last])
            return fmin(fmax(order_between(curve, coarser, last), LEAST_ORDER), GREATEST_ORDER);
    return curve->usual_order;
}

double ttiw_error_curve_at(const ttiw_error_curve *curve, double spacing)
{
    int from = 0;
    while (from + 1 < curve->count && curve->spacings[from + 1] >= spacing)
        from++;
    /* Close to a source, the error is erratic until the cells are short enough, and then falls away quickly. */
    const double beyond = curve->erratic ? GREATEST_ORDER : ttiw_error_curve_order(curve);
    const double order = spacing > curve->spacings[0] ? DISPERSIONS_ORDER
                         : from + 1 < curve->count    ? order_between(curve, from, from + 1)
                                                      : beyond;
    return curve->errors[from] * pow(spacing / curve->spacings[from], order);
}
