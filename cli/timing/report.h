/* A comparison's rows, as a table, JSON, CSV or a chart. */
#ifndef TTIW_REPORT_H
#define TTIW_REPORT_H

#include "timing/measurement.h"

typedef struct comparison {
    measurement *rows; /* Those on the same work follow each other, fastest first and unranked last. */
    int *ranks;        /* From 1; 0 for a row that did not pass. */
    int64_t count;
} comparison;

void print_table(const comparison *c);
void print_json(const comparison *c);
ttiw_status write_csv(ttiw_context *ctx, const comparison *c, const char *path);
ttiw_status draw_chart(ttiw_context *ctx, const comparison *c, const char *path);

#endif
