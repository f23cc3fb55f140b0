/*
 * The pointwise physics of every float32 backend. Define TTIW_REAL and TTIW_FMA first to run it on vectors.
 *
 * With b = 1 / density and n the symmetry axis, a node keeps eight coefficients:
 *     shear = b (1 - f)        axis = n sqrt(b (f + 2 epsilon))        scale = dt^2 vp^2 density
 *     (mix_p, mix_m) = (sqrt(1 - eta^2), eta) sqrt(f / (f + 2 epsilon))        w = dt sigma
 * In these terms the flux needs no division, root or trigonometry, and is a sum of squares as it stands:
 *     t  = mix_p axis.grad p + mix_m axis.grad m
 *     Fp = (shear + |axis|^2) grad p + axis (mix_p t - axis.grad p)
 *     Fm = shear grad m + axis mix_m t
 */
#ifndef TTIW_PHYSICS_H
#define TTIW_PHYSICS_H

#include "layout.h"

#ifndef TTIW_REAL
#define TTIW_REAL float
#define TTIW_FMA ttiw_fmaf
#endif
typedef TTIW_REAL ttiw_real;

TTIW_FN ttiw_real ttiw_dot(const ttiw_real *a, const ttiw_real *b)
{
    return TTIW_FMA(a[2], b[2], TTIW_FMA(a[1], b[1], a[0] * b[0]));
}

/* Turns the gradients p[3] and m[3] into their fluxes, given the TTIW_FLUX_COEFFICIENTS in c. 43 flops. */
TTIW_FN void ttiw_flux(const ttiw_real *c, ttiw_real *p, ttiw_real *m)
{
    const ttiw_real *axis = c + TTIW_AXIS_X;
    ttiw_real across =
        TTIW_FMA(axis[2], axis[2], TTIW_FMA(axis[1], axis[1], TTIW_FMA(axis[0], axis[0], c[TTIW_SHEAR])));
    ttiw_real along_p = ttiw_dot(axis, p), along_m = ttiw_dot(axis, m);
    ttiw_real mixed = TTIW_FMA(c[TTIW_MIX_P], along_p, c[TTIW_MIX_M] * along_m);
    ttiw_real axial_p = TTIW_FMA(c[TTIW_MIX_P], mixed, -along_p), axial_m = c[TTIW_MIX_M] * mixed;
    TTIW_UNROLL
    for (int a = 0; a < 3; a++) {
        p[a] = TTIW_FMA(across, p[a], axis[a] * axial_p);
        m[a] = TTIW_FMA(c[TTIW_SHEAR], m[a], axis[a] * axial_m);
    }
}

/*
 * The damped leapfrog step u + ((1 - w)(u - before) + scale div F). 6 flops.
 * Grouped, and 1 - w never formed, so that a small w survives float32 rounding.
 */
TTIW_FN ttiw_real ttiw_advance(ttiw_real now, ttiw_real before, ttiw_real divergence, ttiw_real scale, ttiw_real w)
{
    ttiw_real change = now - before;
    return now + TTIW_FMA(scale, divergence, TTIW_FMA(-w, change, change));
}

#endif
