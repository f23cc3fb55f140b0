/* The pictures that `plot` draws. These functions are only in a build with cairo. */
#ifndef TTIW_DRAW_H
#define TTIW_DRAW_H

#include "pictures/colours.h"
#include "pictures/coverage.h"
#include "pictures/section.h"

typedef struct figure {
    const section *shown;
    colour_scale scale; /* A wiggle at its high end reaches the next trace. */
    bool wiggles;
    bool of_waves;        /* Whether values vary smoothly between samples. A model's fill their cells. */
    const section *model; /* What lies under it, or NULL. */
    colour_scale model_scale;
} figure;

ttiw_status draw_section(ttiw_context *ctx, const figure *f, const char *path);
ttiw_status draw_map(ttiw_context *ctx, const coverage *c, colour_map colours, const char *path);

#define CONVERGENCE_TITLE "The misfit in each band"
/* From the table of misfits that an inversion writes. */
ttiw_status draw_convergence(ttiw_context *ctx, const char *table, const char *path);

#endif
