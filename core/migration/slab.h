/*
 * The restart files of a migration: one shot's image, or the stack of the first so many shots. Either holds a box of
 * the model's nodes, with z fastest and TTIW_STACKED_VALUES numbers at each, after a header. All is little-endian.
 */
#ifndef TTIW_SLAB_H
#define TTIW_SLAB_H

#include "boxes.h"
#include "io/draft.h"

typedef struct ttiw_slab_header {
    int64_t version;
    int64_t type;  /* Float32 for a shot, and float64 for the stack. */
    int64_t shots; /* The shot's index, or how many the stack holds. */
    ttiw_box box;
    uint64_t checksum; /* Of the above, and then of each plane along x in turn. */
} ttiw_slab_header;

typedef struct ttiw_slab {
    ttiw_slab_header header;
    ttiw_draft draft; /* One that is only read is kept. */
    char *plane;      /* As stored. */
} ttiw_slab;

/* Planes must then be put in order. Close the slab even if this fails. */
ttiw_status ttiw_slab_create(ttiw_context *ctx, const char *path, ttiw_slab_header header, ttiw_slab *slab);
ttiw_status ttiw_slab_put(ttiw_context *ctx, ttiw_slab *slab, int64_t x, const double *values);
ttiw_status ttiw_slab_publish(ttiw_context *ctx, ttiw_slab *slab);

/* Refuses a file whose box is not inside the grid's, or that is not as long as its header says. */
ttiw_status ttiw_slab_open(ttiw_context *ctx, const char *path, const int64_t shape[3], ttiw_slab *slab);
/* Refuses one whose checksum is wrong. */
ttiw_status ttiw_slab_verify(ttiw_context *ctx, const ttiw_slab *slab);
/* Adds whatever it has of plane x to that whole plane of the grid. */
ttiw_status ttiw_slab_add(ttiw_context *ctx, const ttiw_slab *slab, int64_t x, const int64_t shape[3], double *values);

void ttiw_slab_close(ttiw_slab *slab);
#define TTIW_SCOPED_SLAB __attribute__((cleanup(ttiw_slab_close)))

#endif
