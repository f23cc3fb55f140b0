/* From the medium to what a backend holds: carried on into the layer, and with the damping made ready for a step. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "grid/layer.h"

static int64_t nearest_in(const ttiw_box *box, int axis, int64_t node)
{
    return TTIW_MAX(box->lo[axis], TTIW_MIN(node, box->hi[axis] - 1)) - box->lo[axis];
}

/* Spreads a packed box over a larger one in the same memory. Going from the end, no value is overwritten before use. */
static void extend_edges(double *values, const ttiw_box *have, const ttiw_box *want)
{
    double *to = values + ttiw_box_nodes(want);
    for (int64_t x = want->hi[0] - 1; x >= want->lo[0]; x--) {
        for (int64_t y = want->hi[1] - 1; y >= want->lo[1]; y--) {
            const double *row = values + (nearest_in(have, 0, x) * ttiw_box_length(have, 1) + nearest_in(have, 1, y)) *
                                             ttiw_box_length(have, 2);
            for (int64_t z = want->hi[2] - 1; z >= want->lo[2]; z--)
                *--to = row[nearest_in(have, 2, z)];
        }
    }
}

static ttiw_read_result read_extended(const ttiw_subgrid *subgrid, const ttiw_box *box, bool original,
                                      const ttiw_properties *out)
{
    const ttiw_box want = ttiw_held_to_mesh(subgrid, *box), have = ttiw_box_of_values(subgrid, box);
    const ttiw_read_result result = ttiw_medium_read(subgrid->medium, &have, original, out);
    for (int k = 0; k < TTIW_PROPERTY_COUNT && !result.error && ttiw_box_nodes(&have) < ttiw_box_nodes(&want); k++)
        if (out->of[k])
            extend_edges(out->of[k], &have, &want);
    return result;
}

ttiw_read_result ttiw_subgrid_read_original_vp(const ttiw_subgrid *subgrid, const ttiw_box *box, double *vp)
{
    return read_extended(subgrid, box, true, &(ttiw_properties){.of[TTIW_VP] = vp});
}

static ttiw_read_result add_sponge(const ttiw_subgrid *subgrid, const ttiw_box *box, const ttiw_properties *out)
{
    const bool updated = ttiw_model_is_updated(subgrid->medium->model);
    TTIW_SCOPED double *original = updated ? malloc((size_t)ttiw_box_nodes(box) * sizeof *original) : NULL;
    if (updated && !original)
        return (ttiw_read_result){ENOMEM};
    const ttiw_read_result result =
        updated ? ttiw_subgrid_read_original_vp(subgrid, box, original) : (ttiw_read_result){0};
    const ttiw_box nodes = ttiw_held_to_mesh(subgrid, *box);
    if (!result.error)
        ttiw_add_sponge(subgrid, &nodes, updated ? original : out->of[TTIW_VP], out->of[TTIW_DAMPING]);
    return result;
}

/*
 * A backend damps u[n] - u[n-1] by w = dt sigma, which lags half a step and so also changes the waves' speed. Damping
 * (u[n+1] - u[n-1]) / 2 instead is the same step with w and vp^2 each divided by 1 + w / 2.
 */
static void centre_damping(double dt, int64_t nodes, double *vp, double *damping)
{
    for (int64_t at = 0; at < nodes; at++) {
        if (damping[at] > 0) {
            const double factor = 1 / (1 + dt * damping[at] / 2);
            damping[at] *= factor;
            vp[at] *= sqrt(factor);
        }
    }
}

double ttiw_uncentred_vp(const ttiw_subgrid *subgrid, double vp, double damping)
{
    return subgrid->centred_dt > 0 ? vp / sqrt(1 - subgrid->centred_dt * damping / 2) : vp;
}

ttiw_read_result ttiw_subgrid_read(const ttiw_subgrid *subgrid, const ttiw_box *box, const ttiw_properties *out)
{
    ttiw_properties wanted = *out;
    const bool borrows = subgrid->centred_dt > 0 && !out->of[TTIW_DAMPING];
    TTIW_SCOPED double *damping = borrows ? malloc((size_t)ttiw_box_nodes(box) * sizeof *damping) : NULL;
    if (borrows && !damping)
        return (ttiw_read_result){ENOMEM};
    wanted.of[TTIW_DAMPING] = borrows ? damping : out->of[TTIW_DAMPING];
    ttiw_read_result result = read_extended(subgrid, box, false, &wanted);
    if (!result.error && wanted.of[TTIW_DAMPING] && ttiw_has_sponge(subgrid))
        result = add_sponge(subgrid, box, &wanted);
    if (!result.error && wanted.of[TTIW_DAMPING] && subgrid->centred_dt > 0)
        centre_damping(subgrid->centred_dt, ttiw_box_nodes(box), wanted.of[TTIW_VP], wanted.of[TTIW_DAMPING]);
    return result;
}

uint32_t ttiw_subgrid_constants(const ttiw_subgrid *subgrid)
{
    uint32_t constants = ttiw_medium_constants(subgrid->medium);
    if (ttiw_has_sponge(subgrid))
        constants &= ~(1u << TTIW_DAMPING);
    if (subgrid->centred_dt > 0 && !(constants >> TTIW_DAMPING & 1))
        constants &= ~(1u << TTIW_VP);
    return constants;
}
