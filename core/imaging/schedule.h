/*
 * Where to keep checkpoints so that a run's frames can be visited last to first with the fewest steps taken again:
 * the binomial schedule of Griewank and Walther (ACM TOMS 26, 2000). The state at rest and the working state are free.
 */
#ifndef TTIW_SCHEDULE_H
#define TTIW_SCHEDULE_H

#include <stdint.h>

/* With the last of `frames` frames wanted next, how many to advance before keeping one. All of them means keep none. */
int64_t ttiw_next_checkpoint(int64_t frames, int64_t free_slots);

/* The frames that are advanced in all, the first sweep included. */
double ttiw_frames_advanced(int64_t frames, int64_t slots);

/* The fewest slots with which no frame is advanced more than twice. */
int64_t ttiw_slots_for_two_sweeps(int64_t frames);

#endif
