/* What a survey covers: its sources and receivers as seen from above, and the fold of its midpoints. */
#ifndef TTIW_COVERAGE_H
#define TTIW_COVERAGE_H

#include "pictures/bins.h"
#include "pictures/section.h"

typedef struct points {
    double (*at)[2];
    int64_t count;
} points;

typedef struct coverage {
    caption text;
    int64_t shots, traces;
    /* A straight line is shown as a stacking chart. A point is then its distance along the line, and its source's. */
    bool is_line;
    double line_start; /* The zero of those distances. */
    char labels[2][64];
    double least[2], greatest[2]; /* Of the points. */
    points sources, receivers;    /* Points too close to tell apart are kept once. */
    points shot_sources, spread;  /* Of the shot that is picked out. */
    int64_t shot;
    bins bins;
    int64_t *fold; /* [along][across] */
    int64_t greatest_fold;
} coverage;

/* From the first operand: a job, or shot records. Release the coverage even if this fails. */
ttiw_status read_coverage(const invocation *call, coverage *c);
void release_coverage(coverage *c);

#endif
