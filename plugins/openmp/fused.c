/*
 * One fused step of a block. The thread marches along x a slab of a few planes at a time, and within a slab along y,
 * so that what the planes share stays in its own cache. For each row it computes the six fluxes; sums the divergence
 * along y and z of the row that lies radius - 1 behind in y; and updates the one that lies radius - 1 behind in x.
 * Memory sees 56 bytes a node, and the halo's fields and coefficients.
 */
#include "kernels.h"
#include "stencil.h"
#include "vector.h"

#define HALO TTIW_WIDEST_VECTOR
#define PAIR (2 * LANES)
#define AHEAD 128 /* Floats by which prefetches lead. */

/*
 * A row of scratch holds a vector of p and then one of m, for each vector along z. A ring holds 2 radius rows
 * interleaved, so that a difference across it reads one run of memory. Position k has slot k modulo 2 radius.
 */
typedef struct march {
    const ttiw_layout *layout;
    const ttiw_arrays *arrays;
    ttiw_block block;
    int64_t first, end;           /* Along z: the block, widened to whole vectors. */
    int64_t flux_first, flux_end; /* The same with the halo, as far as the grid goes. */
    int64_t row_floats;
    float ratios[TTIW_MAX_RADIUS];              /* Of each weight to the first, which all axes share. */
    float ring_weights[2][4 * TTIW_MAX_RADIUS]; /* Of D- along x and y, by position, twice over. */
    float *x_fluxes;                            /* The latest row's. */
    float *x_rings, *partial_sums;              /* For each row of the block. */
    float *y_rings, *z_fluxes; /* For each plane of the slab. The last holds all of p, then all of m. */
} march;

TTIW_FN int64_t slot_of(int64_t position, int slots)
{
    return (int64_t)((uint64_t)(position + 4 * (int64_t)slots) % (unsigned)slots);
}

/* D+ at u, over its first weight. D- is the same, one node earlier. */
TTIW_FN vector difference(const float *u, int64_t stride, const vector *ratios, int radius)
{
    vector sum = load(u + stride) - load(u);
    TTIW_UNROLL
    for (int j = 1; j < radius; j++)
        sum = TTIW_FMA(ratios[j], load(u + (j + 1) * stride) - load(u - j * stride), sum);
    return sum;
}

TTIW_FN vector difference_below_surface(const float *row, int64_t z, const vector *ratios, int radius)
{
    float mirrored[LANES + 2 * TTIW_MAX_RADIUS];
    for (int k = 0; k < LANES + 2 * radius; k++)
        mirrored[k] = z + k < radius ? -row[radius - z - k] : row[z + k - radius];
    return difference(mirrored + radius, 1, ratios, radius);
}

/* The weights of a ring's slots, for the node radius - 1 behind its newest position. */
TTIW_FN const float *weights_by_slot(const march *m, int axis, int radius, int64_t newest)
{
    return m->ring_weights[axis] + 2 * radius - slot_of(newest + 1, 2 * radius);
}

/* Two chains, so that neither waits long for the other's result. */
TTIW_FN void add_ring_difference(const float *ring, const float *weights, int radius, vector *sums)
{
    vector odd[2];
    TTIW_UNROLL
    for (int slot = 0; slot < 2 * radius; slot++) {
        vector weight = broadcast(weights[slot]);
        TTIW_FOR(u, 2) {
            vector flux = load(ring + slot * PAIR + u * LANES);
            if (slot % 2 == 0)
                sums[u] = TTIW_FMA(weight, flux, sums[u]);
            else
                odd[u] = slot == 1 ? weight * flux : (vector)TTIW_FMA(weight, flux, odd[u]);
        }
    }
    TTIW_FOR(u, 2)
        sums[u] += odd[u];
}

/* Where a row's fluxes go. Each points at the block's first vector. */
typedef struct flux_rows {
    float *along_y, *along_z;
} flux_rows;

TTIW_FN void compute_vectors(const march *m, int radius, bool has_y, bool near_surface, int64_t x, int64_t y,
                             flux_rows to, int64_t z, int64_t end)
{
    const ttiw_layout *layout = m->layout;
    int64_t stride_x = layout->stride[0], stride_y = layout->stride[1],
            at = ttiw_field_index(layout, m->block.state, x, y, z);
    const int64_t half = m->row_floats / 2, skipped = z - m->first;
    const float *p = m->arrays->at[TTIW_NOW] + at, *q = m->arrays->at[TTIW_NOW + 1] + at,
                *medium[TTIW_FLUX_COEFFICIENTS];
    TTIW_FOR(k, TTIW_FLUX_COEFFICIENTS)
        medium[k] = m->arrays->at[TTIW_MEDIUM + k] + ttiw_coefficient_index(layout, k, x, y, z);
    float *along_x = m->x_fluxes + 2 * skipped, *along_y = to.along_y + 4 * radius * skipped,
          *along_z = to.along_z + skipped;
    vector ratios[TTIW_MAX_RADIUS];
    TTIW_FOR(j, radius)
        ratios[j] = broadcast(m->ratios[j]);

    for (int64_t n = 0; n < end - z; n += LANES, p += LANES, q += LANES, along_y += 2 * radius * PAIR) {
        KEEP_IN_REGISTER(p);
        KEEP_IN_REGISTER(q);
        KEEP_IN_REGISTER(stride_x);
        KEEP_IN_REGISTER(stride_y);
        KEEP_IN_REGISTER(n);
        vector flux[2][3], c[TTIW_FLUX_COEFFICIENTS];
        TTIW_FOR(u, 2) {
            const float *field = u ? q : p;
            __builtin_prefetch(field + radius * stride_x + AHEAD);
            flux[u][0] = broadcast(layout->weights[0][0]) * difference(field, stride_x, ratios, radius);
            flux[u][1] =
                has_y ? broadcast(layout->weights[1][0]) * difference(field, stride_y, ratios, radius) : broadcast(0);
            flux[u][2] = broadcast(layout->weights[2][0]) *
                         (near_surface ? difference_below_surface(field - z - n, z + n, ratios, radius)
                                       : difference(field, 1, ratios, radius));
        }
        TTIW_FOR(k, TTIW_FLUX_COEFFICIENTS) {
            __builtin_prefetch(medium[k] + n + AHEAD);
            c[k] = load(medium[k] + n);
        }
        ttiw_flux(c, flux[0], flux[1]);
        TTIW_FOR(u, 2) {
            store(along_x + 2 * n + u * LANES, flux[u][0]);
            if (has_y)
                store(along_y + u * LANES, flux[u][1]);
            store(along_z + u * half + n, flux[u][2]);
        }
    }
}

/* A halo row needs only the block's own nodes along z. */
TTIW_FN void compute_fluxes(const march *m, int radius, bool has_y, int64_t x, int64_t y, flux_rows to, bool halo)
{
    const int64_t *shape = m->layout->shape;
    int64_t z = halo ? m->first : m->flux_first, end = halo ? m->end : m->flux_end;
    if (x < 0 || x >= shape[0] || y < 0 || y >= shape[1]) {
        for (int64_t n = 0; n < 2 * (m->end - m->first); n += PAIR) {
            memset(m->x_fluxes + n, 0, PAIR * sizeof(float));
            memset(to.along_y + 2 * radius * n, 0, PAIR * sizeof(float));
        }
        return;
    }
    bool mirrored = m->layout->free_surface && z < radius;
    if (mirrored) {
        int64_t deeper = TTIW_MIN(end, TTIW_CEIL_DIV(radius, LANES) * LANES);
        compute_vectors(m, radius, has_y, true, x, y, to, z, deeper);
        z = deeper;
    }
    compute_vectors(m, radius, has_y, false, x, y, to, z, end);
    for (int k = 0; k < 2 * radius && mirrored && m->first < radius; k++) {
        float *surface = to.along_z + k / radius * (m->row_floats / 2) - m->first;
        surface[-(k % radius) - 1] = surface[k % radius];
    }
}

TTIW_FN float *partial_sum_row(const march *m, int radius, int64_t x, int64_t y)
{
    return m->partial_sums + ((y - m->block.lo[1]) * radius + slot_of(x, radius)) * m->row_floats;
}

TTIW_FN void sum_divergence(const march *m, int radius, bool has_y, int64_t x, int64_t y, const float *ring,
                            const float *along_z)
{
    const float *weights = weights_by_slot(m, 1, radius, y + radius - 1);
    const int64_t half = m->row_floats / 2;
    const vector first_weight = broadcast(m->layout->weights[2][0]);
    vector ratios[TTIW_MAX_RADIUS];
    TTIW_FOR(j, radius)
        ratios[j] = broadcast(m->ratios[j]);
    float *to = partial_sum_row(m, radius, x, y);
    for (const float *end = along_z + (m->end - m->first); along_z < end;
         along_z += LANES, ring += 2 * radius * PAIR, to += PAIR) {
        KEEP_IN_REGISTER(along_z);
        vector sums[2];
        TTIW_FOR(u, 2)
            sums[u] = first_weight * difference(along_z + u * half - 1, 1, ratios, radius);
        if (has_y)
            add_ring_difference(ring, weights, radius, sums);
        TTIW_FOR(u, 2)
            store(to + u * LANES, sums[u]);
    }
}

/* Puts plane x's fluxes in the row's ring, and updates the row on the plane radius - 1 behind, if the block has it. */
TTIW_FN void update_row(const march *m, int radius, int64_t x, int64_t y)
{
    const ttiw_layout *layout = m->layout;
    const int64_t behind = x - (radius - 1), length = m->end - m->first, newest = slot_of(x, 2 * radius) * PAIR;
    const float *fluxes = m->x_fluxes;
    float *ring = m->x_rings + (y - m->block.lo[1]) * 2 * radius * m->row_floats;
    if (behind < m->block.lo[0]) {
        for (int64_t n = 0; n < 2 * length; n += PAIR)
            memcpy(ring + 2 * radius * n + newest, fluxes + n, PAIR * sizeof(float));
        return;
    }
    const int64_t lo = m->block.lo[2] - m->first, hi = m->block.rehearsal ? lo : m->block.hi[2] - m->first;
    const int64_t at = ttiw_field_index(layout, m->block.state, behind, y, m->first);
    const float *weights = weights_by_slot(m, 0, radius, x), *summed = partial_sum_row(m, radius, behind, y);
    const float *scale =
        m->arrays->at[TTIW_MEDIUM + TTIW_SCALE] + ttiw_coefficient_index(layout, TTIW_SCALE, behind, y, m->first);
    const float *w = m->arrays->at[TTIW_MEDIUM + TTIW_W] + ttiw_coefficient_index(layout, TTIW_W, behind, y, m->first);
    const float *now[2] = {m->arrays->at[TTIW_NOW] + at, m->arrays->at[TTIW_NOW + 1] + at};
    float *other[2] = {m->arrays->at[TTIW_OTHER] + at, m->arrays->at[TTIW_OTHER + 1] + at};

    for (int64_t n = 0; n < length; n += LANES, ring += 2 * radius * PAIR) {
        KEEP_IN_REGISTER(n);
        vector sums[2];
        TTIW_FOR(u, 2) {
            store(ring + newest + u * LANES, load(fluxes + 2 * n + u * LANES));
            sums[u] = load(summed + 2 * n + u * LANES);
            __builtin_prefetch(other[u] + n + AHEAD, 1);
            __builtin_prefetch((u ? w : scale) + n + AHEAD);
        }
        add_ring_difference(ring, weights, radius, sums);
        TTIW_FOR(u, 2) {
            vector before = load(other[u] + n),
                   next = ttiw_advance(load(now[u] + n), before, sums[u], load(scale + n), load(w + n));
            if (__builtin_expect(n < lo || n + LANES > hi, 0))
                next = select_lanes(lo - n, hi - n, next, before);
            store(other[u] + n, next);
        }
    }
}

TTIW_FN void take_row(const march *m, int radius, bool has_y, int64_t plane, int64_t x, int64_t y)
{
    const ttiw_block *block = &m->block;
    const int64_t lag = has_y ? radius - 1 : 0;
    const bool own_plane = x >= block->lo[0] && x < block->hi[0], own_row = y >= block->lo[1] && y < block->hi[1];
    float *ring = m->y_rings + plane * 2 * radius * m->row_floats,
          *z_fluxes = m->z_fluxes + plane * radius * m->row_floats;
    if (own_plane || own_row)
        compute_fluxes(m, radius, has_y, x, y,
                       (flux_rows){ring + slot_of(y, 2 * radius) * PAIR, z_fluxes + slot_of(y, radius) * m->row_floats},
                       !(own_plane && own_row));
    if (own_plane && y - lag >= block->lo[1])
        sum_divergence(m, radius, has_y, x, y - lag, ring, z_fluxes + slot_of(y - lag, radius) * m->row_floats);
    if (own_row)
        update_row(m, radius, x, y);
}

TTIW_FN void march_block(const march *m, int radius, bool has_y)
{
    const ttiw_block *block = &m->block;
    const int64_t slab = ttiw_slab_planes(radius), end = block->hi[0] + radius - 1;
    for (int64_t x = block->lo[0] - radius; x < end; x += slab)
        for (int64_t y = block->lo[1] - (has_y ? radius : 0); y < block->hi[1] + (has_y ? radius - 1 : 0); y++)
            for (int64_t plane = 0; plane < TTIW_MIN(slab, end - x); plane++)
                take_row(m, radius, has_y, plane, x + plane, y);
}

#define MARCH_WITH_RADIUS(radius)                                                                                      \
    static __attribute__((noinline)) void march_##radius(const march *m)                                               \
    {                                                                                                                  \
        if (m->layout->shape[1] > 1)                                                                                   \
            march_block(m, radius, true);                                                                              \
        else                                                                                                           \
            march_block(m, radius, false);                                                                             \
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
    const int radius = layout->radius;
    const int64_t rows = block->hi[1] - block->lo[1], slab = ttiw_slab_planes(radius);
    march m = {.layout = layout, .arrays = arrays, .block = *block};
    m.first = block->lo[2] / LANES * LANES;
    m.end = whole_vectors(block->hi[2]);
    m.flux_first = TTIW_MAX(0, block->lo[2] - radius) / LANES * LANES;
    m.flux_end = whole_vectors(TTIW_MIN(layout->shape[2], block->hi[2] + radius - 1));
    m.row_floats = ttiw_scratch_row(block->hi[2] - block->lo[2]);
    for (int j = 0; j < radius; j++)
        m.ratios[j] = (float)(ttiw_staggered_weight(radius, j + 1) / ttiw_staggered_weight(radius, 1));
    for (int axis = 0; axis < 2; axis++)
        for (int k = 0; k < 4 * radius; k++)
            m.ring_weights[axis][k] = ttiw_divergence_weight(layout->weights[axis], k % (2 * radius) - radius);

    /* Fluxes along z that are never computed lie outside the grid, and must read as zero. */
    memset(scratch, 0, (size_t)(slab * radius * m.row_floats) * sizeof *scratch);
    m.z_fluxes = scratch + HALO;
    m.x_fluxes = scratch + slab * radius * m.row_floats + 2 * HALO;
    m.y_rings = scratch + (slab * radius + 1) * m.row_floats + 4 * radius * HALO;
    m.partial_sums = scratch + (3 * slab * radius + 1) * m.row_floats;
    m.x_rings = m.partial_sums + radius * rows * m.row_floats;
    marches[radius - 1](&m);
}
