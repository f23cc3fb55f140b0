/* The finite-difference weights, shared by the float32 backends and the core's time-step bound. */
#ifndef TTIW_STENCIL_H
#define TTIW_STENCIL_H

/* The Taylor weight of u[i + j] - u[i - j + 1] in the staggered first derivative, for 1 <= j <= radius. */
static inline double ttiw_staggered_weight(int radius, int j)
{
    double own = 2 * j - 1, weight = 1 / own;
    for (int k = 1; k <= radius; k++) {
        double other = 2 * k - 1;
        if (k != j)
            weight *= other * other / (other * other - own * own);
    }
    return weight;
}

#endif
