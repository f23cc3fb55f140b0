/* Results side by side: ranked, checked against a baseline, and shown. */
#ifndef TTIW_COMPARISON_H
#define TTIW_COMPARISON_H

#include "timing/result.h"

/* All zeros is an empty one. */
typedef struct comparison {
    result *rows; /* Once ranked, those of one work follow each other, best first and unranked last. */
    int64_t count;
} comparison;

/* The rows of one work. */
typedef struct group {
    const result *first, *end;
} group;

/* ---- comparison.c ---- */

/* Adds a blank row. Earlier ones may move. */
ttiw_status add_row(ttiw_context *ctx, comparison *c, result **added);
void release_comparison(comparison *c);
#define SCOPED_COMPARISON __attribute__((cleanup(release_comparison)))
/* Sorts the rows, and fills in what follows from them all. */
ttiw_status rank(ttiw_context *ctx, comparison *c);
/* Moves on to the next work of a ranked comparison, starting from all zeros. False after the last. */
bool next_group(const comparison *c, group *g);
bool on_same_machine(const result *a, const result *b);
/* All of a machine's CPUs count as one device, whatever a backend calls them. */
bool on_same_device(const result *a, const result *b);
/* Whether two rows differ only in where and when they were timed. */
bool are_same_row(const result *a, const result *b);

/* ---- read_results.c ---- */

/* Adds the rows of a JSON file from `compare`, `bench` or `report`, except any that the comparison has already. */
ttiw_status read_results(ttiw_context *ctx, const char *path, comparison *c);

/* ---- baseline.c ---- */

typedef struct baseline {
    comparison saved; /* Empty without --baseline. */
    double tolerance; /* The fraction of its speed that a row may lose. */
} baseline;

/* From --baseline and --tolerance. Release it even if this fails. */
ttiw_status read_baseline(const invocation *call, baseline *b);
void release_baseline(baseline *b);
#define SCOPED_BASELINE __attribute__((cleanup(release_baseline)))
/* Gives each row of a ranked comparison its verdict. */
void check_against_baseline(ttiw_context *ctx, const baseline *b, comparison *c);
/* Fails if a row is slower or lost, or if none has a counterpart in the baseline. */
ttiw_status baseline_status(ttiw_context *ctx, const baseline *b, const comparison *c);

/* ---- report.c ---- */

/* Refuses output files that could not be written, before any time is spent. */
ttiw_status check_outputs(const invocation *call);
/* Ranks the rows, shows them in each form that the flags ask for, and returns the command's status. */
ttiw_status publish(const invocation *call, comparison *c, const baseline *b);
/* Shows and saves the rows that finished before a signal, and returns the command's status. */
ttiw_status publish_stopped(const invocation *call, comparison *c);

/* ---- columns.c ---- */

/* A column of figures, in the terminal and in HTML. */
typedef struct column {
    const char *heading, *meaning;
    short_text (*cell)(const result *r); /* Empty if the row has no such figure. */
} column;

/* The next column that has a figure for any of the rows, starting from NULL. NULL after the last. */
const column *next_column(group g, const column *previous);
short_text in_joules(double joules);

/* ---- labels.c ---- */

/* Puts ellipses into a long text. `out` has room for four bytes a letter, and one more. */
const char *shorten(const char *text, int most_letters, char *out);
int count_letters(const char *text);

/* ---- table.c, csv.c, html.c and pictures/chart.c ---- */

void print_table(FILE *out, const comparison *c);
void print_csv(FILE *out, const comparison *c);
void print_html(FILE *out, const comparison *c);
ttiw_status draw_chart(ttiw_context *ctx, const comparison *c, const char *path);

#endif
