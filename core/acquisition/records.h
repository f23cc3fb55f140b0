/* Shot records, with their traces grouped into shots. Headers are not kept, but are read again for each shot. */
#ifndef TTIW_RECORDS_H
#define TTIW_RECORDS_H

#include "acquisition/relations.h"
#include "acquisition/shot_index.h"
#include "io/segy_set.h"

/* What a trace holds, by the code in bytes 29-30. One that does not say is taken as pressure. */
typedef enum {
    TTIW_PRESSURE_TRACE,
    TTIW_VERTICAL_TRACE,
    TTIW_CROSSLINE_TRACE,
    TTIW_INLINE_TRACE,
    TTIW_ROTATED_TRACE,
    TTIW_DEAD_TRACE, /* Or auxiliary. */
    TTIW_TRACE_KINDS
} ttiw_trace_kind;

const char *ttiw_trace_kind_name(ttiw_trace_kind kind);
/* In-line is along the grid's x axis. */
ttiw_trace_kind ttiw_kind_of_component(ttiw_component component);
/* The code for bytes 29-30. */
int ttiw_code_of_component(ttiw_component component);

typedef struct ttiw_records {
    ttiw_context *ctx;
    const ttiw_survey_settings *settings;
    const ttiw_relations *relations; /* If not NULL, they give the positions in place of the headers. */
    ttiw_segy_set files;
    double elevation_sign; /* Turns an elevation into z. */

    ttiw_shot_index index;
    int64_t counts[TTIW_TRACE_KINDS];            /* In the files. */
    unsigned kinds;                              /* Bit k: traces of kind k are in use. */
    ttiw_component components[TTIW_TRACE_KINDS]; /* What each kind is taken as. */
    double interval, start, end;                 /* Of the samples of the traces in use, in seconds. */
} ttiw_records;

typedef struct ttiw_recorded_trace {
    const ttiw_segy_member *file; /* Open until another trace is read. */
    int64_t number;               /* In that file, from 0. */
    ttiw_segy_header header;
    ttiw_trace_kind kind;
    double delay;                  /* In seconds. */
    ttiw_station source, receiver; /* Exchanged, if the survey is reciprocal. */
    bool placed;                   /* False if there are relations, and none has its channel. */
} ttiw_recorded_trace;

/* Reads every header, into a struct of zeros. The path may be a pattern. Release the records even if this fails. */
ttiw_status ttiw_records_open(ttiw_context *ctx, const ttiw_survey_settings *settings, const char *path,
                              const ttiw_grid *grid, const ttiw_relations *relations, ttiw_records *records);
void ttiw_records_release(ttiw_records *records);

/* Reads the header of a trace, counted through the files. ttiw_shot_index_trace finds those of a shot. */
ttiw_status ttiw_records_read(ttiw_records *records, int64_t trace, ttiw_recorded_trace *out);
/* An elevation or a depth in its header, in metres. */
double ttiw_vertical_field(const ttiw_records *records, const ttiw_recorded_trace *trace, int byte);

#endif
