/* What a backend computes on: a box of the model with the absorbing layer around it. */
#ifndef TTIW_WINDOW_H
#define TTIW_WINDOW_H

#include "base/scheme.h"
#include "model/scan.h"

typedef struct ttiw_window {
    const ttiw_model *model;
    ttiw_box inner;      /* In the model's nodes. */
    int64_t layer[3][2]; /* Cells before and after it. They hold the model's values, or its edge's past its end. */
    bool free_surface;
    int64_t trim[3][2]; /* Cells of all that, at each end, which only other processes hold. */
} ttiw_window;

/* The whole model, with the layer that the job asks for. `frequency` is the source's, or 0. */
ttiw_status ttiw_window_of_model(const ttiw_model *model, const ttiw_scan *scan, double frequency, ttiw_window *window);

/* A window's nodes and boxes leave out what is trimmed, unless they are said to be of the whole window. */
void ttiw_window_shape(const ttiw_window *window, int64_t shape[3]);
/* The model's node at the window's node 0, and at the whole window's. */
int64_t ttiw_window_start(const ttiw_window *window, int axis);
int64_t ttiw_untrimmed_start(const ttiw_window *window, int axis);

/* In the whole window's nodes: all of them, and those that are left after trimming. */
ttiw_box ttiw_untrimmed_box(const ttiw_window *window);
ttiw_box ttiw_held_box(const ttiw_window *window);
/* From the whole window's nodes, and back. */
ttiw_box ttiw_box_in_trimmed(const ttiw_window *window, const ttiw_box *box);
ttiw_box ttiw_box_in_untrimmed(const ttiw_window *window, const ttiw_box *box);

/* From the model's nodes. */
ttiw_box ttiw_box_in_window(const ttiw_window *window, ttiw_box box);

bool ttiw_window_absorbs(const ttiw_window *window);

/* As ttiw_model_read, for a box of the window, with the layer's damping added and any updates made. */
ttiw_read_result ttiw_window_read(const ttiw_window *window, const ttiw_box *box, const ttiw_properties *out);

/* The proven bound on dt. With `any_aperture`, it also holds for every window inside this one. */
ttiw_status ttiw_stable_limit(const ttiw_window *window, ttiw_scheme scheme, bool any_aperture, double *limit);

/* The layer's damping at its outer edge, over vp, along one side; 0 if it has no layer there. */
double ttiw_layer_strength(const ttiw_window *window, int axis, int side);

#endif
