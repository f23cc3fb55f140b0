/*
 * One fused step of a block. The thread marches along x, and on each plane along y. For each row it computes the
 * six fluxes into small rings that stay in cache, and then updates the row that lies radius - 1 behind in both x
 * and y, whose fluxes are now all known. Memory sees 56 bytes a node, and the halo's fields and coefficients.
 */
#include "kernels.h"
#include "vector.h"

#define PREFETCH_FLOATS 256
#define HALO TTIW_WIDEST_VECTOR

/* A row of scratch holds p's values and then m's, each indexed by z. */
typedef struct march {
    const ttiw_layout *layout;
    const ttiw_arrays *arrays;
    ttiw_block block;
    int64_t first, end;           /* Along z: the block, widened to whole vectors. */
    int64_t flux_first, flux_end; /* The same with the halo, as far as the grid goes. */
    int64_t row_floats, half;     /* Of a row of scratch, and from p to m in it. */
    float *x_fluxes, *partial_sums, *y_fluxes, *z_fluxes, *spare;
} march;

TTIW_FN float *in_ring(const march *m, float *ring, int slots, int64_t position)
{
    return ring + (position + 4 * (int64_t)slots) % slots * m->row_floats;
}

TTIW_FN float *x_flux_row(const march *m, int radius, int64_t x, int64_t y)
{
    return in_ring(m, m->x_fluxes + (y - m->block.lo[1]) * 2 * radius * m->row_floats, 2 * radius, x);
}

TTIW_FN float *partial_sum_row(const march *m, int radius, int64_t x, int64_t y)
{
    return in_ring(m, m->partial_sums + (y - m->block.lo[1]) * radius * m->row_floats, radius, x);
}

/* D+ at u. D- is the same, one node earlier. */
TTIW_FN vector difference(const float *u, int64_t stride, const float *weights, int radius)
{
    vector sum = broadcast(weights[0]) * (load(u + stride) - load(u));
    TTIW_UNROLL
    for (int j = 1; j < radius; j++)
        sum = TTIW_FMA(broadcast(weights[j]), load(u + (j + 1) * stride) - load(u - j * stride), sum);
    return sum;
}

/* D- over 2 radius rows of a ring, in order of position. */
TTIW_FN vector add_ring_difference(float *const *rows, int64_t at, const float *weights, int radius, vector sum)
{
    TTIW_UNROLL
    for (int j = 0; j < radius; j++)
        sum = TTIW_FMA(broadcast(weights[j]), load(rows[radius + j] + at) - load(rows[radius - 1 - j] + at), sum);
    return sum;
}

TTIW_FN vector difference_below_surface(const float *row, int64_t z, const float *weights, int radius)
{
    float mirrored[LANES + 2 * TTIW_MAX_RADIUS];
    for (int k = 0; k < LANES + 2 * radius; k++)
        mirrored[k] = z + k < radius ? -row[radius - z - k] : row[z + k - radius];
    return difference(mirrored + radius, 1, weights, radius);
}

TTIW_FN void clear_row(const march *m, float *row)
{
    for (int u = 0; u < 2; u++)
        memset(row + u * m->half + m->first, 0, (size_t)(m->end - m->first) * sizeof *row);
}

/* In the halo only one component is wanted, and only the block's own nodes along z. */
TTIW_FN void compute_fluxes(const march *m, int radius, bool has_y, int64_t x, int64_t y, float *const to[3], bool halo)
{
    const ttiw_layout *layout = m->layout;
    const int64_t stride_x = layout->stride[0], stride_y = layout->stride[1], half = m->half;
    const int64_t surface = layout->free_surface ? radius - 1 : 0, end = halo ? m->end : m->flux_end;
    const float *now[2], *medium[TTIW_FLUX_COEFFICIENTS];
    for (int u = 0; u < 2; u++)
        now[u] = m->arrays->at[TTIW_NOW + u] + ttiw_field_index(layout, m->block.state, x, y, 0);
    for (int k = 0; k < TTIW_FLUX_COEFFICIENTS; k++)
        medium[k] = m->arrays->at[TTIW_MEDIUM + k] + ttiw_coefficient_index(layout, k, x, y, 0);

    for (int64_t z = halo ? m->first : m->flux_first; z < end; z += LANES) {
        int64_t ahead = z + PREFETCH_FLOATS < end ? z + PREFETCH_FLOATS : z + stride_y + PREFETCH_FLOATS - (end - m->flux_first);
        vector flux[2][3], c[TTIW_FLUX_COEFFICIENTS];
        TTIW_UNROLL
        for (int u = 0; u < 2; u++) {
            __builtin_prefetch(now[u] + radius * stride_x + ahead, 0, 2);
            flux[u][0] = difference(now[u] + z, stride_x, layout->weights[0], radius);
            flux[u][1] = has_y ? difference(now[u] + z, stride_y, layout->weights[1], radius) : broadcast(0);
            if (__builtin_expect(z < surface, 0))
                flux[u][2] = difference_below_surface(now[u], z, layout->weights[2], radius);
            else
                flux[u][2] = difference(now[u] + z, 1, layout->weights[2], radius);
        }
        TTIW_UNROLL
        for (int k = 0; k < TTIW_FLUX_COEFFICIENTS; k++) {
            __builtin_prefetch(medium[k] + ahead, 0, 2);
            c[k] = load(medium[k] + z);
        }
        ttiw_flux(c, flux[0], flux[1]);
        TTIW_UNROLL
        for (int k = 0; k < 6; k++)
            if (has_y || k % 3 != 1)
                store(to[k % 3] + k / 3 * half + z, flux[k / 3][k % 3]);
    }
    if (layout->free_surface && m->first < radius && !halo)
        for (int u = 0; u < 2; u++)
            for (int k = 0; k < radius; k++)
                to[2][u * half - k - 1] = to[2][u * half + k];
}

/* Sums row y's divergence along y and z on plane x, and updates the same row radius - 1 planes behind. */
TTIW_FN void finish_row(const march *m, int radius, bool has_y, bool sums, bool updates, int64_t x, int64_t y)
{
    const ttiw_layout *layout = m->layout;
    const int64_t behind = updates ? x - (radius - 1) : 0, half = m->half, end = m->end;
    const int64_t lo = m->block.lo[2], hi = m->block.rehearsal ? lo : m->block.hi[2], stride_y = layout->stride[1];
    float *along_x[2 * TTIW_MAX_RADIUS], *along_y[2 * TTIW_MAX_RADIUS];
    for (int k = 0; k < 2 * radius; k++) {
        along_x[k] = x_flux_row(m, radius, behind - radius + k, y);
        along_y[k] = in_ring(m, m->y_fluxes, 2 * radius, y - radius + k);
    }
    const float *along_z = in_ring(m, m->z_fluxes, radius, y), *summed = partial_sum_row(m, radius, behind, y);
    float *sum = partial_sum_row(m, radius, x, y);
    const float *scale = m->arrays->at[TTIW_MEDIUM + TTIW_SCALE] + ttiw_coefficient_index(layout, TTIW_SCALE, behind, y, 0);
    const float *w = m->arrays->at[TTIW_MEDIUM + TTIW_W] + ttiw_coefficient_index(layout, TTIW_W, behind, y, 0);
    int64_t at = ttiw_field_index(layout, m->block.state, behind, y, 0);
    const float *now[2] = {m->arrays->at[TTIW_NOW] + at, m->arrays->at[TTIW_NOW + 1] + at};
    float *other[2] = {m->arrays->at[TTIW_OTHER] + at, m->arrays->at[TTIW_OTHER + 1] + at};

    for (int64_t z = m->first; z < end; z += LANES) {
        int64_t ahead = z + PREFETCH_FLOATS < end ? z + PREFETCH_FLOATS : z + stride_y + PREFETCH_FLOATS - (end - m->first);
        if (updates) {
            __builtin_prefetch(scale + ahead, 0, 2);
            __builtin_prefetch(w + ahead, 0, 2);
        }
        TTIW_UNROLL
        for (int u = 0; u < 2; u++) {
            int64_t place = u * half + z;
            if (sums) {
                vector value = difference(along_z + place - 1, 1, layout->weights[2], radius);
                store(sum + place, has_y ? add_ring_difference(along_y, place, layout->weights[1], radius, value) : value);
            }
            if (!updates)
                continue;
            __builtin_prefetch(other[u] + ahead, 1, 2);
            vector divergence = add_ring_difference(along_x, place, layout->weights[0], radius, load(summed + place));
            vector before = load(other[u] + z);
            vector next = ttiw_advance(load(now[u] + z), before, divergence, load(scale + z), load(w + z));
            if (__builtin_expect(z < lo || z + LANES > hi, 0))
                next = select_lanes(lo - z, hi - z, next, before);
            store(other[u] + z, next);
        }
    }
}

TTIW_FN void march_plane(const march *m, int radius, bool has_y, int64_t x)
{
    const ttiw_block *block = &m->block;
    const int64_t *shape = m->layout->shape, lag = has_y ? radius - 1 : 0;
    bool sums = x >= block->lo[0] && x < block->hi[0], updates = x - (radius - 1) >= block->lo[0];
    for (int64_t y = block->lo[1] - (has_y ? radius : 0); y < block->hi[1] + lag; y++) {
        bool own_row = y >= block->lo[1] && y < block->hi[1];
        float *const to[3] = {own_row ? x_flux_row(m, radius, x, y) : m->spare, in_ring(m, m->y_fluxes, 2 * radius, y),
                              in_ring(m, m->z_fluxes, radius, y)};
        if (x < 0 || x >= shape[0] || y < 0 || y >= shape[1])
            clear_row(m, to[own_row ? 0 : 1]);
        else if (own_row || sums)
            compute_fluxes(m, radius, has_y, x, y, to, !(own_row && sums));
        if (y - lag < block->lo[1])
            continue;
        if (sums && updates)
            finish_row(m, radius, has_y, true, true, x, y - lag);
        else if (sums || updates)
            finish_row(m, radius, has_y, sums, updates, x, y - lag);
    }
}

TTIW_FN void march_block(const march *m, int radius)
{
    for (int64_t x = m->block.lo[0] - radius; x < m->block.hi[0] + radius - 1; x++) {
        if (m->layout->shape[1] > 1)
            march_plane(m, radius, true, x);
        else
            march_plane(m, radius, false, x);
    }
}

#define MARCH_WITH_RADIUS(radius)                                                                                      \
    static __attribute__((noinline)) void march_##radius(const march *m)                                               \
    {                                                                                                                  \
        march_block(m, radius);                                                                                        \
    }
MARCH_WITH_RADIUS(1)
MARCH_WITH_RADIUS(2)
MARCH_WITH_RADIUS(3)
MARCH_WITH_RADIUS(4)
MARCH_WITH_RADIUS(5)
MARCH_WITH_RADIUS(6)
MARCH_WITH_RADIUS(7)
MARCH_WITH_RADIUS(8)

static int64_t whole_vectors(int64_t nodes)
{
    return TTIW_CEIL_DIV(nodes, LANES) * LANES;
}

void TTIW_FOR_ISA(ttiw_step_block)(const ttiw_layout *layout, const ttiw_arrays *arrays, const ttiw_block *block,
                                   float *scratch)
{
    static void (*const marches[])(const march *) = {march_1, march_2, march_3, march_4,
                                                     march_5, march_6, march_7, march_8};
    int64_t radius = layout->radius, rows = block->hi[1] - block->lo[1];
    march m = {.layout = layout, .arrays = arrays, .block = *block};
    m.first = block->lo[2] / LANES * LANES;
    m.end = whole_vectors(block->hi[2]);
    m.flux_first = TTIW_MAX(0, block->lo[2] - radius) / LANES * LANES;
    m.flux_end = whole_vectors(TTIW_MIN(layout->shape[2], block->hi[2] + radius - 1));
    m.row_floats = ttiw_scratch_row(block->hi[2] - block->lo[2]);
    m.half = (m.row_floats - TTIW_WIDEST_VECTOR) / 2;

    /* Fluxes along z that are never computed lie outside the grid, and must read as zero. */
    memset(scratch, 0, (size_t)(radius * m.row_floats) * sizeof *scratch);
    m.z_fluxes = scratch + HALO - m.first;
    m.y_fluxes = m.z_fluxes + radius * m.row_floats;
    m.spare = m.y_fluxes + 2 * radius * m.row_floats;
    m.partial_sums = m.spare + m.row_floats;
    m.x_fluxes = m.partial_sums + radius * rows * m.row_floats;
    marches[radius - 1](&m);
}
