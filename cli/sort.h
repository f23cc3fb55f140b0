/* Sorting, for percentiles and medians. */
#ifndef TTIW_SORT_H
#define TTIW_SORT_H

#include <stdint.h>
#include <stdlib.h>

static inline int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline void sort_numbers(double *values, int64_t count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
}

#endif
