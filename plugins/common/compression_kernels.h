/*
 * Lossy compression of a wavefield, in blocks of 4 x 4 x 4 nodes. On a grid with no y axis, a block is 16 x 4.
 *
 * Each block of p, and each of m, takes a cosine transform along its three axes. A wavefield is smooth on the scale of
 * a cell, so that leaves few large coefficients. They are rounded to whole multiples of a step, which is in proportion
 * to the block's mean magnitude, so weak waves keep the same relative error as strong ones. The transform is
 * orthonormal, and the root-mean-square error is therefore at most the step over the square root of 12. The step of m
 * is never finer than that of p, since the two are only ever used in a sum of squares or products.
 *
 * The 64 integers are ordered from long waves to short, and cut into eight groups. Each group takes as many bits as
 * its largest member needs. A box is stored as a table with a word for each block of each field, and then the blocks:
 *
 *     table    23 bits: where the block starts, in words from the table's start     9 bits: its step, or 0 if empty
 *     block    one word with the eight groups' widths, and then their bits
 *
 * Blocks claim their room from a shared counter, so their order varies from run to run, and their values do not. The
 * task's box is of nodes, and those outside it count as zeros. An item is a run of blocks along z.
 */
#ifndef TTIW_COMPRESSION_KERNELS_H
#define TTIW_COMPRESSION_KERNELS_H

#include "imaging_kernels.h"
#include "quad.h"

#define TTIW_BLOCK_VALUES 64
#define TTIW_GROUP_VALUES 8
#define TTIW_MOST_BLOCK_WORDS 31 /* The widths, and 15 bits for each value. */
#define TTIW_PLACE_BITS 23

/* A step is a float's exponent and the first bit of its fraction. */
#define TTIW_STEP_SHIFT 22
#define TTIW_STEP_CODES 512

/* The work buffer counts the blocks' words, and then has a flag for each step, which is set if any block took it. */
#define TTIW_TALLY_WORDS (1 + TTIW_STEP_CODES)

#define TTIW_BLOCKS_IN_RUN(run) (((run) + 3) / 4)

TTIW_HOST_FN int ttiw_block_length(const ttiw_layout *layout, int axis)
{
    return axis == 0 && layout->shape[1] == 1 ? 16 : 4;
}

TTIW_HOST_FN int ttiw_first_block(const ttiw_task *task, int axis)
{
    return (int)task->lo[axis] / ttiw_block_length(&task->layout, axis);
}

TTIW_HOST_FN int ttiw_blocks_along(const ttiw_task *task, int axis)
{
    return ((int)task->hi[axis] - 1) / ttiw_block_length(&task->layout, axis) + 1 - ttiw_first_block(task, axis);
}

TTIW_HOST_FN int ttiw_table_words(const ttiw_task *task)
{
    return 2 * ttiw_blocks_along(task, 0) * ttiw_blocks_along(task, 1) * ttiw_blocks_along(task, 2);
}

TTIW_HOST_FN float ttiw_float_of_bits(uint32_t bits)
{
    union {
        uint32_t bits;
        float value;
    } both;
    both.bits = bits;
    return both.value;
}

TTIW_FN uint32_t ttiw_bits_of_float(float value)
{
    union {
        float value;
        uint32_t bits;
    } both;
    both.value = value;
    return both.bits;
}

/* The run's x, y and z are its first node, and its count is of blocks. `*index` is the first one's place in the box. */
TTIW_FN ttiw_run ttiw_locate_blocks(const ttiw_task *task, int64_t item, int *index)
{
    const int length = TTIW_BLOCKS_IN_RUN(TTIW_RUN), ny = ttiw_blocks_along(task, 1), nz = ttiw_blocks_along(task, 2);
    const int runs = (nz + length - 1) / length, row = (int)item / runs, z = (int)item % runs * length;
    const ttiw_run run = {(ttiw_first_block(task, 0) + row / ny) * ttiw_block_length(&task->layout, 0),
                          (ttiw_first_block(task, 1) + row % ny) * 4, (ttiw_first_block(task, 2) + z) * 4,
                          nz - z < length ? nz - z : length};
    *index = row * nz + z;
    return run;
}

/* Where one of a block's 16 rows starts in a field's array, or -1 if the row is outside the box. */
TTIW_FN int64_t ttiw_block_row(const ttiw_task *task, ttiw_run corner, int row)
{
    const bool planar = task->layout.shape[1] == 1;
    const int x = corner.x + (planar ? row : row / 4), y = corner.y + (planar ? 0 : row % 4);
    return x >= (int)task->lo[0] && x < (int)task->hi[0] && y >= (int)task->lo[1] && y < (int)task->hi[1]
               ? ttiw_field_index(&task->layout, task->first_state, x, y, corner.z)
               : -1;
}

TTIW_FN bool ttiw_holds_z(const ttiw_task *task, int z)
{
    return z >= (int)task->lo[2] && z < (int)task->hi[2];
}

/* The cosine transform of four values that lie `stride` apart, or its inverse. */
TTIW_FN void ttiw_transform_line(float *v, int stride, bool inverse)
{
    const float near = 0.65328148f, far = 0.27059805f;
    float *const second = v + stride, *const third = second + stride, *const fourth = third + stride;
    const float a = *v, b = *second, c = *third, d = *fourth;
    if (inverse) {
        const float outer = 0.5f * (a + c), inner = 0.5f * (a - c);
        const float outer_slope = ttiw_fmaf(near, b, far * d), inner_slope = ttiw_fmaf(far, b, -near * d);
        *v = outer + outer_slope;
        *second = inner + inner_slope;
        *third = inner - inner_slope;
        *fourth = outer - outer_slope;
    } else {
        *v = 0.5f * ((a + d) + (b + c));
        *second = ttiw_fmaf(near, a - d, far * (b - c));
        *third = 0.5f * ((a + d) - (b + c));
        *fourth = ttiw_fmaf(far, a - d, -near * (b - c));
    }
}

TTIW_FN void ttiw_transform_block(float *values, bool inverse)
{
    TTIW_FOR(line, 16)
        ttiw_transform_line(values + line, 16, inverse);
    TTIW_FOR(line, 16)
        ttiw_transform_line(&values[line / 4 * 16 + line % 4], 4, inverse);
    TTIW_FOR(line, 16)
        ttiw_transform_line(&values[line << 2], 1, inverse);
}

/* A member of a group. Coefficient 16 i + 4 j + k has i, j and k half cycles along the axes; the order is by size. */
TTIW_FN int ttiw_grouped_coefficient(int group, int member)
{
    // clang-format off
    const unsigned char order[TTIW_BLOCK_VALUES / TTIW_GROUP_VALUES][TTIW_GROUP_VALUES] = {
        { 0,  1,  4, 16,  5, 17, 20,  2},
        { 8, 32, 21,  6, 18,  9, 33, 24},
        {36,  3, 12, 48, 22, 25, 37, 10},
        {34,  7, 19, 40, 13, 49, 28, 52},
        {26, 38, 41, 23, 29, 53, 11, 35},
        {14, 50, 44, 56, 42, 27, 39, 30},
        {54, 45, 57, 15, 51, 60, 43, 46},
        {58, 31, 55, 61, 47, 59, 62, 63}};
    // clang-format on
    return order[group][member];
}

/* Returns the mean magnitude. */
TTIW_FN float ttiw_load_block(const ttiw_task *task, const ttiw_arrays *arrays, int field, ttiw_run corner,
                              float *values)
{
    float sums[TTIW_QUAD] = {0};
    TTIW_FOR(row, 16) {
        const int64_t at = ttiw_block_row(task, corner, row);
        const ttiw_quad other = ttiw_load_if(at >= 0, arrays->at[TTIW_OTHER + field], at),
                        now = ttiw_load_if(at >= 0 && task->keeps_change, arrays->at[TTIW_NOW + field], at);
        TTIW_FOR(z, TTIW_QUAD) {
            const float value = task->keeps_change ? now.at[z] - other.at[z] : other.at[z];
            values[4 * row + z] = ttiw_holds_z(task, corner.z + z) ? value : 0;
            sums[z] += ttiw_fabsf(values[4 * row + z]);
        }
    }
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) / TTIW_BLOCK_VALUES;
}

TTIW_FN void ttiw_store_block(const ttiw_task *task, const ttiw_arrays *arrays, int field, ttiw_run corner,
                              const float *values)
{
    const bool whole = ttiw_holds_z(task, corner.z) && ttiw_holds_z(task, corner.z + 3);
    TTIW_GLOBAL float *to = task->keeps_change ? arrays->at[TTIW_NOW + field] : arrays->at[TTIW_OTHER + field];
    TTIW_FOR(row, 16) {
        const int64_t at = ttiw_block_row(task, corner, row);
        if (at < 0)
            continue;
        const ttiw_quad kept = ttiw_load_if(!whole, to, at);
        ttiw_quad quad = ttiw_load_if(task->keeps_change, arrays->at[TTIW_OTHER + field], at);
        TTIW_FOR(z, TTIW_QUAD)
            quad.at[z] = ttiw_holds_z(task, corner.z + z) ? quad.at[z] + values[4 * row + z] : kept.at[z];
        *(TTIW_GLOBAL float4 *)(to + at) = ttiw_pack(quad);
    }
}

/* The nearest whole number, with its sign moved to the lowest bit so that small magnitudes have few bits. */
TTIW_FN uint32_t ttiw_quantise(float value)
{
    const float rounder = 12582912.0f; /* 1.5 x 2^23: a sum with it has the whole number in its low bits. */
    const uint32_t whole = ttiw_bits_of_float(value + rounder) - ttiw_bits_of_float(rounder);
    return whole << 1 ^ (0u - (whole >> 31));
}

TTIW_FN float ttiw_dequantise(uint32_t code)
{
    return (float)(int32_t)(code >> 1 ^ (0u - (code & 1)));
}

/* Returns the words that it took, which is none if every coefficient rounds to zero. Two values go in at a time. */
TTIW_FN int ttiw_encode_block(const float *coefficients, float step, uint32_t *words)
{
    const float scale = 1 / step;
    uint64_t pending = 0;
    uint32_t widths = 0;
    int filled = 0, count = 1;
    TTIW_FOR(group, TTIW_BLOCK_VALUES / TTIW_GROUP_VALUES) {
        uint32_t codes[TTIW_GROUP_VALUES], all = 0;
        TTIW_FOR(k, TTIW_GROUP_VALUES) {
            codes[k] = ttiw_quantise(coefficients[ttiw_grouped_coefficient(group, k)] * scale);
            all |= codes[k];
        }
        if (all == 0)
            continue;
        const int width = (int)(ttiw_bits_of_float((float)all) >> 23) - 126; /* From the float's exponent. */
        widths |= (uint32_t)width << 4 * group;
        TTIW_FOR(k, TTIW_GROUP_VALUES / 2) {
            pending |= (uint64_t)(codes[k] | codes[k + TTIW_GROUP_VALUES / 2] << width) << filled;
            filled += 2 * width;
            words[count] = (uint32_t)pending;
            count += filled >> 5;
            pending >>= filled & 32;
            filled &= 31;
        }
    }
    words[0] = widths;
    words[count] = (uint32_t)pending;
    return widths ? count + (filled > 0) : 0;
}

/* It may read one word past the block's last. */
TTIW_FN void ttiw_decode_block(TTIW_GLOBAL const uint32_t *words, float step, float *coefficients)
{
    const uint32_t widths = words[0];
    int position = 32;
    TTIW_FOR(group, TTIW_BLOCK_VALUES / TTIW_GROUP_VALUES) {
        const int width = (int)(widths >> 4 * group & 15);
        const uint32_t mask = (1u << width) - 1;
        TTIW_FOR(k, TTIW_GROUP_VALUES / 2) {
            uint32_t pair = 0;
            if (width > 0)
                pair =
                    (uint32_t)(((uint64_t)words[(position >> 5) + 1] << 32 | words[position >> 5]) >> (position & 31));
            position += 2 * width;
            coefficients[ttiw_grouped_coefficient(group, k)] = step * ttiw_dequantise(pair & mask);
            coefficients[ttiw_grouped_coefficient(group, k + TTIW_GROUP_VALUES / 2)] =
                step * ttiw_dequantise(pair >> width & mask);
        }
    }
}

/* The table starts task->work_offset words into its page. Nothing is stored that would end past task->count words. */
TTIW_FN void ttiw_compress(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)
{
    TTIW_GLOBAL uint32_t *page = (TTIW_GLOBAL uint32_t *)arrays->at[TTIW_TABLE] + task->work_offset,
                         *tally = (TTIW_GLOBAL uint32_t *)arrays->at[TTIW_WORK];
    uint32_t words[2 * TTIW_BLOCKS_IN_RUN(TTIW_RUN) * TTIW_MOST_BLOCK_WORDS + 1];
    uint32_t rows[2 * TTIW_BLOCKS_IN_RUN(TTIW_RUN)];
    int index = 0, used = 0;
    const ttiw_run run = ttiw_locate_blocks(task, item, &index);
    float step = 0;
    TTIW_NO_UNROLL
    for (int k = 0; k < 2 * run.count; k++) {
        const ttiw_run corner = {run.x, run.y, run.z + k / 2 * 4, 1};
        float values[TTIW_BLOCK_VALUES];
        rows[k] = 0;
        if (k % 2 && task->m_is_zero)
            continue;
        const float size = ttiw_load_block(task, arrays, k % 2, corner, values), own = size * task->step_ratio;
        step = k % 2 ? step : task->least_step;
        step = own > step ? own : step;
        /* Below this size no coefficient reaches half a step. A wavefield that is not finite is caught elsewhere. */
        if (!(36 * size >= step && size < 1e36f))
            continue;
        const uint32_t code = (ttiw_bits_of_float(step) + (1u << (TTIW_STEP_SHIFT - 1))) >> TTIW_STEP_SHIFT;
        ttiw_transform_block(values, false);
        const int count = ttiw_encode_block(values, ttiw_float_of_bits(code << TTIW_STEP_SHIFT), words + used);
        rows[k] = count > 0 ? (uint32_t)used << (32 - TTIW_PLACE_BITS) | code : 0;
        used += count;
        ttiw_raise_flag(&tally[1 + code]);
    }
    const uint32_t start = (uint32_t)ttiw_table_words(task) + ttiw_fetch_add(tally, (uint32_t)used);
    if (start + (uint32_t)used > (uint32_t)task->count)
        return;
    for (int k = 0; k < 2 * run.count; k++)
        page[2 * index + k] = rows[k] ? rows[k] + (start << (32 - TTIW_PLACE_BITS)) : 0;
    for (int k = 0; k < used; k++)
        page[start + (uint32_t)k] = words[k];
}

TTIW_FN void ttiw_decompress(const ttiw_task *task, const ttiw_arrays *arrays, int64_t item)
{
    TTIW_GLOBAL const uint32_t *page = (TTIW_GLOBAL const uint32_t *)arrays->at[TTIW_TABLE] + task->work_offset;
    int index = 0;
    const ttiw_run run = ttiw_locate_blocks(task, item, &index);
    TTIW_NO_UNROLL
    for (int k = 0; k < 2 * run.count; k++) {
        const ttiw_run corner = {run.x, run.y, run.z + k / 2 * 4, 1};
        const uint32_t row = page[2 * index + k];
        float values[TTIW_BLOCK_VALUES] = {0};
        if (k % 2 && task->m_is_zero)
            continue;
        if (row) {
            ttiw_decode_block(page + (row >> (32 - TTIW_PLACE_BITS)),
                              ttiw_float_of_bits(row % TTIW_STEP_CODES << TTIW_STEP_SHIFT), values);
            ttiw_transform_block(values, true);
        }
        ttiw_store_block(task, arrays, k % 2, corner, values);
    }
}

#endif
