/* The loops that set-up spends its time in. Their results do not depend on the width of the processor's vectors. */
#ifndef TTIW_VECTORS_H
#define TTIW_VECTORS_H

#include <stdint.h>

/*
 * Compiles a function again for wider vectors, and picks one as the library loads. ThreadSanitizer cannot start that
 * early.
 */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define TTIW_WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define TTIW_WIDE_VECTORS
#endif

/* Four numbers, anywhere in an array. */
typedef double ttiw_lanes __attribute__((vector_size(32), aligned(8), may_alias));
#define TTIW_LANES 4

/*
 * to[k] is the sum over j < count, in order, of weights[j] from[offsets[j] + k].
 * If `offsets` is NULL, the rows follow each other, so offsets[j] stands for j * length.
 */
void ttiw_sum_rows(const double *from, const int64_t *offsets, const double *weights, int64_t count, int64_t length,
                   double *to);
void ttiw_add_scaled(double *restrict to, double weight, const double *restrict from, int64_t length);

#endif
