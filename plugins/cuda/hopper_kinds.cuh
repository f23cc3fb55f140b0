/*
 * The forms in which the Hopper kernel is compiled, and their sizes. A medium that needs less data or arithmetic has
 * a form of its own. For one problem, all that apply give the same bits.
 */
#ifndef TTIW_HOPPER_KINDS_CUH
#define TTIW_HOPPER_KINDS_CUH

#include "gpu.h"
#include "tile_terms.h"

namespace hopper
{

constexpr int RADIUS = 4, WARP = 32;
constexpr int LANES = 8, ROWS = 32; /* Of the inner tile. */
constexpr int FLUX_LANES = LANES + 2, FIELD_LANES = LANES + 4;
constexpr int LONGEST_COLUMN = 512;

/* The first plane whose fluxes a column needs. Those before the grid are zero. */
TTIW_FN int first_plane(const ttiw_column &column)
{
    return max(column.x - RADIUS, 0);
}

/* A medium has flux tiles only for the coefficients that its symmetry leaves free. */
TTIW_HOST_FN constexpr int count_flux_tiles(int symmetry)
{
    return symmetry == TTIW_TILTED ? 6 : symmetry == TTIW_VERTICAL ? 4 : 2;
}

TTIW_HOST_FN constexpr int coefficient_in_tile(int symmetry, int k)
{
    return symmetry == TTIW_TILTED || k == TTIW_SHEAR ? k : TTIW_AXIS_Z + k - 1;
}

/* Turns a bit for each coefficient into a bit for each flux tile. */
TTIW_HOST_FN constexpr uint32_t flux_tiles_of(int symmetry, uint32_t coefficients)
{
    uint32_t tiles = 0;
    for (int k = 0; k < count_flux_tiles(symmetry); k++)
        tiles |= (coefficients >> coefficient_in_tile(symmetry, k) & 1) << k;
    return tiles;
}

/* The scheme is named by its first term. The isotropic form steps p alone, so it needs m to be zero. */
template <int FIRST_TERM, bool HAS_METRIC, int MEDIUM> struct kernel_kind {
    static constexpr int TERMS = TTIW_TERMS_FROM(FIRST_TERM);
    static constexpr int LAG = FIRST_TERM == TTIW_TERM_CENTRED ? RADIUS : RADIUS - 1, HALO = RADIUS + LAG;
    static constexpr int FLUX_ROWS = ROWS + HALO, FIELD_ROWS = FLUX_ROWS + HALO;

    static constexpr int SYMMETRY = MEDIUM, FIELDS = SYMMETRY == TTIW_ISOTROPIC ? 1 : 2;
    static constexpr int FLUX_TILES = count_flux_tiles(SYMMETRY);

    /* How many planes of coefficients, and of an update's inputs, shared memory has room for. */
    static constexpr int STAGES = SYMMETRY == TTIW_ISOTROPIC ? 4 : 2;
    static constexpr int INPUT_STAGES = SYMMETRY == TTIW_ISOTROPIC ? 3 : SYMMETRY == TTIW_TILTED && TERMS == 2 ? 1 : 2;
    static_assert(STAGES <= LAG + 1 && INPUT_STAGES <= LAG, "the shortest column must fill the pipeline");

    TTIW_HOST_FN ttiw_tile_shape shape()
    {
        return {{RADIUS, FIRST_TERM}, FLUX_LANES, FLUX_ROWS, false, HAS_METRIC};
    }
};

} // namespace hopper

#endif
