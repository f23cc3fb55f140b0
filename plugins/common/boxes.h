/* Arithmetic on boxes of nodes. */
#ifndef TTIW_BOXES_H
#define TTIW_BOXES_H

#include <stdbool.h>
#include <string.h>

#include <ttiwave/plugin.h>

#include "macros.h"

#define TTIW_FOR_EACH_NODE(node, box)                                                                                  \
    for (int64_t node[3] = {(box).lo[0]}; (node)[0] < (box).hi[0]; (node)[0]++)                                        \
        for ((node)[1] = (box).lo[1]; (node)[1] < (box).hi[1]; (node)[1]++)                                            \
            for ((node)[2] = (box).lo[2]; (node)[2] < (box).hi[2]; (node)[2]++)

static inline ttiw_box ttiw_whole_box(const int64_t shape[3])
{
    return (ttiw_box){{0, 0, 0}, {shape[0], shape[1], shape[2]}};
}

static inline int64_t ttiw_box_length(const ttiw_box *box, int axis)
{
    return box->hi[axis] - box->lo[axis];
}

static inline int64_t ttiw_box_nodes(const ttiw_box *box)
{
    return ttiw_box_length(box, 0) * ttiw_box_length(box, 1) * ttiw_box_length(box, 2);
}

/* The common part of two boxes; false if they have none. */
static inline bool ttiw_intersect(const ttiw_box *a, const ttiw_box *b, ttiw_box *common)
{
    bool overlap = true;
    for (int axis = 0; axis < 3; axis++) {
        common->lo[axis] = TTIW_MAX(a->lo[axis], b->lo[axis]);
        common->hi[axis] = TTIW_MIN(a->hi[axis], b->hi[axis]);
        overlap &= common->lo[axis] < common->hi[axis];
    }
    return overlap;
}

/* The smallest box that holds both. */
static inline ttiw_box ttiw_enclose(const ttiw_box *a, const ttiw_box *b)
{
    ttiw_box both;
    for (int axis = 0; axis < 3; axis++) {
        both.lo[axis] = TTIW_MIN(a->lo[axis], b->lo[axis]);
        both.hi[axis] = TTIW_MAX(a->hi[axis], b->hi[axis]);
    }
    return both;
}

/* A view of contiguous memory for a box, z fastest. */
static inline ttiw_view ttiw_packed_view(const ttiw_box *box, int32_t type, void *data)
{
    int64_t row = ttiw_box_length(box, 2);
    return (ttiw_view){sizeof(ttiw_view), type, data, {ttiw_box_length(box, 1) * row, row, 1}};
}

/* The part of a box's view that belongs to a piece of the box. */
static inline ttiw_view ttiw_view_of_piece(const ttiw_view *view, const ttiw_box *box, const ttiw_box *piece)
{
    ttiw_view part = {sizeof part, view->type, view->data, {view->strides[0], view->strides[1], view->strides[2]}};
    for (int a = 0; a < 3; a++)
        part.data = (char *)part.data + (piece->lo[a] - box->lo[a]) * view->strides[a] * view->type;
    return part;
}

/* Copies between two views of a box, converting the element type. */
static inline void ttiw_copy_view(const ttiw_view *to, const ttiw_view *from, const ttiw_box *box)
{
    int64_t length = ttiw_box_length(box, 2);
    bool contiguous = to->strides[2] == 1 && from->strides[2] == 1;
    for (int64_t x = 0; x < ttiw_box_length(box, 0); x++) {
        for (int64_t y = 0; y < ttiw_box_length(box, 1); y++) {
            void *target = (char *)to->data + (x * to->strides[0] + y * to->strides[1]) * to->type;
            const void *source = (const char *)from->data + (x * from->strides[0] + y * from->strides[1]) * from->type;
            if (contiguous && to->type == from->type)
                memcpy(target, source, (size_t)(length * to->type));
            else if (contiguous && to->type == TTIW_FLOAT32)
                for (int64_t z = 0; z < length; z++)
                    ((float *)target)[z] = (float)((const double *)source)[z];
            else
                for (int64_t z = 0; z < length; z++)
                    ttiw_view_set(to, x, y, z, ttiw_view_get(from, x, y, z));
        }
    }
}

/* Cuts a box into pieces of at most `nodes`, in memory order. Start with a zeroed piece; false after the last. */
static inline bool ttiw_next_piece(const ttiw_box *box, int64_t nodes, ttiw_box *piece)
{
    int axis = 2;
    if (piece->hi[0] != 0) {
        while (axis >= 0 && piece->hi[axis] == box->hi[axis])
            axis--;
        if (axis < 0)
            return false;
        piece->lo[axis] = piece->hi[axis];
    } else {
        axis = -1;
    }
    for (int a = 2; a >= 0; a--) {
        int64_t length = TTIW_MAX(1, TTIW_MIN(nodes, ttiw_box_length(box, a)));
        nodes /= ttiw_box_length(box, a);
        if (a > axis)
            piece->lo[a] = box->lo[a];
        piece->hi[a] = TTIW_MIN(piece->lo[a] + length, box->hi[a]);
    }
    return true;
}

#endif
