/* Reads a finished stack a few planes at a time, and writes the outputs from it. */
#ifndef TTIW_STACK_PLANES_H
#define TTIW_STACK_PLANES_H

#include "workflows/migration/migration.h"
#include "workflows/migration/partial_image.h"
#include "workflows/migration/sharpener.h"

typedef struct ttiw_stack_planes {
    const ttiw_solver *solver;
    const ttiw_partial_image *stack;
    ttiw_part part;
    int64_t reach;  /* How many planes it holds to either side of the last one asked for. */
    int64_t lo, hi; /* Those that it holds. They form a ring of 2 reach + 1. */
    double *values;
    float *samples; /* Room for a plane of an output. */
    ttiw_trace_header *headers;
} ttiw_stack_planes;

/* Set the first four members. Close the planes even if this fails. */
ttiw_status ttiw_stack_planes_open(ttiw_stack_planes *planes);
void ttiw_stack_planes_close(ttiw_stack_planes *planes);
#define TTIW_SCOPED_PLANES __attribute__((cleanup(ttiw_stack_planes_close)))

/* Makes it hold plane x and those within reach. */
ttiw_status ttiw_hold_planes_around(ttiw_stack_planes *planes, int64_t x);
/* The values at a node of a plane that it holds. */
const double *ttiw_stacked_at(const ttiw_stack_planes *planes, const int64_t node[3]);
/* Writes its samples as plane x of a volume. The drafts are those of all the outputs. */
ttiw_status ttiw_write_plane(const ttiw_stack_planes *planes, int64_t x, ttiw_migration_file file,
                             const ttiw_draft *drafts);

/* ---- image_files.c ---- */

/* The image, the raw image and the illumination. */
ttiw_status ttiw_write_image_files(const ttiw_solver *solver, const ttiw_partial_image *stack,
                                   const ttiw_draft *drafts);

/* ---- reflectivity.c ---- */

ttiw_status ttiw_write_reflectivity(const ttiw_solver *solver, const ttiw_partial_image *stack,
                                    const ttiw_draft *drafts);

/* What turns the sharpened stack into reflection coefficients. */
typedef struct ttiw_balance {
    ttiw_stack_planes planes;
    double *floors; /* For each depth: the image fades where the illumination is below this. */
    double *gains;  /* At each node of one plane, and then the vertical speed at each. */
    ttiw_sharpener sharpener;
} ttiw_balance;

/* For a volume, it holds the planes that the sharpener reaches. Close the balance even if this fails. */
ttiw_status ttiw_balance_open(const ttiw_solver *solver, const ttiw_partial_image *stack, bool for_volume,
                              ttiw_balance *balance);
void ttiw_balance_close(ttiw_balance *balance);
/* Holds the planes around x, and finds its gains. */
ttiw_status ttiw_balance_plane(ttiw_balance *balance, int64_t x);
/* Finishes a sharpened column of that plane. */
void ttiw_balance_column(const ttiw_balance *balance, int64_t y, const double *column, float *samples);

#endif
