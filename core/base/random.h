/*
 * The stream that NumPy's default_rng(0).random(dtype=float32) gives (PCG64, XSL-RR), entered at any position. So a
 * script for another solver can draw the same benchmark medium, and any box of it can be made alone.
 */
#ifndef TTIW_RANDOM_H
#define TTIW_RANDOM_H

#include <stdint.h>

/* Stores low + span r, rounded as float32 arithmetic does, for `count` draws r from `position` on. */
void ttiw_random_fill(uint64_t position, int64_t count, float low, float span, double *out);

#endif
