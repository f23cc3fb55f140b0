/* A file given to info, convert or plot, and what it seems to hold. */
#ifndef TTIW_INPUT_H
#define TTIW_INPUT_H

#include "command.h"

typedef enum { KIND_MODEL, KIND_GATHER, KIND_SNAPSHOTS, KIND_IMAGE_GATHERS } input_kind;

typedef struct statistics {
    double least, greatest, mean, rms; /* Of the finite values. */
    int64_t not_finite;
} statistics;

typedef struct image_gathers {
    int64_t places, bins;
    bool by_angle, along_x;
    double origin[3], step[3]; /* Of the places, the bins and the depths. SEG-Y has the first two in each trace. */
} image_gathers;

typedef struct input {
    ttiw_context *ctx;
    ttiw_settings settings; /* From the trailing keys. */
    const char *path;
    input_kind kind;
    ttiw_volume stored;     /* In the file's own order. */
    ttiw_volume model;      /* Along x, y and z, for a model or snapshots. */
    ttiw_segy segy;         /* Its file is NULL in other formats. */
    double interval, delay; /* Of a gather, in seconds; the first is 0 if unknown. */
    image_gathers gathers;
} input;

/* The trailing keys, of which only those about a lone file are allowed. Release them even if this fails. */
ttiw_status load_file_settings(const invocation *call, ttiw_settings *settings);

/*
 * `kind` is "model" or "gather", or NULL to guess. Image gathers are taken for what they are unless the user gave --as.
 * Close the input even if this fails.
 */
ttiw_status open_input(const invocation *call, const char *path, const char *kind, input *in);
void close_input(input *in);
#define SCOPED_INPUT __attribute__((cleanup(close_input)))

/* As in JSON, and as in a sentence. */
const char *input_kind_name(input_kind kind);
const char *describe_input_kind(input_kind kind);

static inline bool has_grid(const input *in)
{
    return in->kind == KIND_MODEL || in->kind == KIND_SNAPSHOTS;
}

/* The stored array as traces along its last axis, through all frames. */
int64_t count_traces(const input *in);
int64_t count_samples(const input *in);
ttiw_status read_trace(const input *in, int64_t trace, double *samples);
ttiw_volume frame_of(const ttiw_volume *volume, int64_t frame);

/* Over at most this many traces, evenly spread. */
ttiw_status measure_values(const input *in, int64_t most_traces, statistics *out);

typedef struct trace_place {
    int64_t shot;
    double source[2], receiver[2];
} trace_place;
ttiw_status read_place(const input *in, int64_t trace, trace_place *place);
ttiw_station source_of(const trace_place *place);
bool same_shot(const trace_place *a, const trace_place *b);

#endif
