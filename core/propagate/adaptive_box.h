/*
 * The adaptive box: the nodes that waves can have reached, and from which they can still reach a receiver in time.
 *
 * One box grows outward from the sources as time runs forward. Another grows from the receivers as time runs back from
 * the record's end. A step covers what the two have in common. Both move in stages of several steps.
 */
#ifndef TTIW_ADAPTIVE_BOX_H
#define TTIW_ADAPTIVE_BOX_H

#include "propagate/propagator.h"

/* Which nodes are stepped: those that can still affect the record, all that waves have reached, or every one. */
typedef enum { TTIW_COVER_RECORDED, TTIW_COVER_REACHED, TTIW_COVER_ALL } ttiw_coverage;

typedef struct ttiw_adaptive_box {
    ttiw_box *boxes; /* One for each stage, in the padded frame. */
    int64_t stage_steps;
} ttiw_adaptive_box;

/* For sources and receivers inside these two boxes. Release the result even if this fails. */
ttiw_status ttiw_adaptive_box_plan(const ttiw_propagator *propagator, ttiw_coverage coverage, const ttiw_box *sources,
                                   const ttiw_box *receivers, ttiw_adaptive_box *plan);
void ttiw_adaptive_box_release(ttiw_adaptive_box *plan);

/* NULL if the step has nothing to do. */
const ttiw_box *ttiw_adaptive_box_at(const ttiw_adaptive_box *plan, int64_t step);

#endif
