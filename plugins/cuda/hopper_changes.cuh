/*
 * Where the medium changes along x.
 *
 * A buffer of the Hopper kernel's pipeline still holds the coefficients of an earlier plane when its turn comes to be
 * refilled. In water, salt, flat beds and much of the absorbing layer they are the same, and the copy can be left out.
 *
 * Tiles move with the box, so the table that says so is kept for fixed patches of 8 x 8 nodes in y and z. It has a byte
 * for each plane of each patch, whose bit c is set if coefficient c has changed anywhere in the patch over the last few
 * planes. The patches start at y = z = -4, as the flux tiles do.
 */
#ifndef TTIW_HOPPER_CHANGES_CUH
#define TTIW_HOPPER_CHANGES_CUH

#include "bulk_copy.cuh"
#include "hopper_kinds.cuh"

namespace hopper
{

constexpr int PATCH = 8;

/* How many planes back a bit looks. An update's inputs lag behind the fluxes, so theirs look further. */
constexpr int FLUX_LOOKBACK = 4, INPUT_LOOKBACK = 8;

constexpr int PLANES_IN_WORD = sizeof(uint4);

struct change_table {
    uint4 *words; /* [y][z][x], and on past the grid's last plane for as far as the pipeline looks ahead. */
    int patches[2], words_in_patch;
};

/* A block is one warp, and marches one patch through the grid. A thread has two nodes of each plane. */
static __global__ void __launch_bounds__(WARP)
    find_changes(GPU_ARGUMENT ttiw_layout layout, GPU_ARGUMENT ttiw_arrays arrays, GPU_ARGUMENT change_table table)
{
#if __CUDA_ARCH__ >= 900
    follow_earlier_kernels();
    const int y = (int)(blockIdx.x / table.patches[1] * PATCH + threadIdx.x / (PATCH / 2)) - RADIUS;
    const int z = (int)(blockIdx.x % table.patches[1] * PATCH + threadIdx.x % (PATCH / 2) * 2) - RADIUS;
    uint8_t *bytes = reinterpret_cast<uint8_t *>(table.words + (int64_t)blockIdx.x * table.words_in_patch);
    float before[TTIW_COEFFICIENTS][2] = {};
    uint64_t history = 0; /* A byte for each plane, with the latest lowest. */
    for (int x = 0; x < table.words_in_patch * PLANES_IN_WORD; x++) {
        const int plane = min(x, (int)layout.shape[0] - 1);
        uint32_t changed = 0;
        TTIW_FOR(c, TTIW_COEFFICIENTS)
            TTIW_FOR(n, 2) {
                const bool inside = y >= 0 && y < (int)layout.shape[1] && z >= 0 && z + n < (int)layout.shape[2];
                const float value =
                    inside ? arrays.at[TTIW_MEDIUM + c][ttiw_coefficient_index(&layout, c, plane, y, z + n)] : 0;
                changed |= (x > 0 && value != before[c][n]) << c;
                before[c][n] = value;
            }
        history = history << 8 | __reduce_or_sync(~0u, changed);
        uint8_t recent = 0;
        TTIW_FOR(k, INPUT_LOOKBACK)
            recent |= history >> 8 * k & (k < FLUX_LOOKBACK ? ~0u : ~0u << TTIW_FLUX_COEFFICIENTS);
        if (threadIdx.x == 0)
            bytes[x] = recent;
    }
#endif
}

/* The bytes of one column, in shared memory. Each merges those of all the patches that the flux tile touches. */
template <class KIND> struct column_changes {
    static_assert(KIND::STAGES <= FLUX_LOOKBACK && KIND::STAGES + KIND::LAG <= INPUT_LOOKBACK,
                  "a bit must look back as far as the plane that a buffer holds");
    uint4 words[(RADIUS + LONGEST_COLUMN + INPUT_LOOKBACK) / PLANES_IN_WORD + 2];

    /*
     * The inner warps call this while they wait for a column's first plane. They share the words, and each has a thread
     * for each patch.
     */
    __device__ __forceinline__ void load(const change_table &table, const ttiw_column &column, int warp)
    {
        constexpr int ALONG_Z = FLUX_LANES * TTIW_QUAD / PATCH, WARPS = LANES * ROWS / WARP;
        int thread = (int)threadIdx.x;
        TTIW_OPAQUE(thread); /* There are no registers to keep what follows from column to column. */
        const int y = column.y / PATCH + thread % WARP / ALONG_Z, z = column.z / PATCH + thread % WARP % ALONG_Z;
        const bool is_touched = y * PATCH < column.y + KIND::FLUX_ROWS && y < table.patches[0] && z < table.patches[1];
        const int first = first_plane(column) / PLANES_IN_WORD,
                  last = (column.end + INPUT_LOOKBACK - 1) / PLANES_IN_WORD;
        const uint4 *patch = table.words + ((int64_t)y * table.patches[1] + z) * table.words_in_patch;
#pragma unroll 1
        for (int word = first + warp; word <= last; word += WARPS) {
            const uint4 own = is_touched ? patch[word] : uint4{};
            const uint4 merged = {__reduce_or_sync(~0u, own.x), __reduce_or_sync(~0u, own.y),
                                  __reduce_or_sync(~0u, own.z), __reduce_or_sync(~0u, own.w)};
            if (is_elected())
                words[word - first] = merged;
        }
    }

    __device__ __forceinline__ uint32_t at(const ttiw_column &column, int x) const
    {
        return reinterpret_cast<const uint8_t *>(words)[x - (first_plane(column) & -PLANES_IN_WORD)];
    }
};

} // namespace hopper

#endif
