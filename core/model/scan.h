/* Reads every node of the model once, to refuse what the operator cannot take and to learn what set-up needs. */
#ifndef TTIW_SCAN_H
#define TTIW_SCAN_H

#include "model/model.h"

typedef struct ttiw_suspect {
    double score;
    double values[TTIW_PROPERTY_COUNT]; /* The job's, in SI units. */
} ttiw_suspect;

/* The largest step in epsilon - delta between neighbours. All zeros if there is none. */
typedef struct ttiw_jump {
    double reflection, size, vp;
    int64_t node[3]; /* Of the stored grid. */
} ttiw_jump;

typedef struct ttiw_scan {
    double least[TTIW_PROPERTY_COUNT], greatest[TTIW_PROPERTY_COUNT]; /* Of the job's properties, in SI units. */
    double slowest;                                                   /* qP speed in any direction. */
    double side_vp[3][2];     /* The greatest on the low and high face along each axis. */
    ttiw_suspect suspects[2]; /* The slowest node, and the one whose tilted anisotropy a grid carries worst. */
    ttiw_jump jump;
    uint64_t hashes[TTIW_PROPERTY_COUNT]; /* Sums over the nodes, so that tiles and ranks leave no mark on them. */
} ttiw_scan;

ttiw_status ttiw_model_scan(const ttiw_model *model, ttiw_scan *scan);

#endif
