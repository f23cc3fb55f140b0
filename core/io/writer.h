/*
 * Writes traces in any output format. Each format is a preamble and then equally long traces of float32, so a trace's
 * offset is known in advance, and shots can be written in any order and by several processes.
 */
#ifndef TTIW_WRITER_H
#define TTIW_WRITER_H

#include "io/segy.h"

typedef struct ttiw_axis {
    int64_t length;
    double spacing, origin; /* The spacing is 0 if unknown. */
    const char *label, *unit;
} ttiw_axis;

typedef struct ttiw_dataset {
    ttiw_format_id format;
    int rank;
    ttiw_axis axes[5]; /* Slowest first. The last runs along a trace, in seconds or in metres. */
    double rotation;
    bool mirrored;
    /* Image gathers run by place, angle or offset, and depth. Headers count the first two as shot and channel. */
    bool gathers;

    /* For SEG-Y and SU. */
    bool depth, feet, big_endian_su;
    const char *description; /* Lines for the text header. */
    int64_t ensemble_traces;
    double largest_coordinate, largest_depth; /* They set the scalars. */
} ttiw_dataset;

/* A trace's header. A model's trace gives its position as the receiver's, and has inline and crossline numbers. */
typedef struct ttiw_trace_header {
    int64_t shot, channel;
    double source[3], receiver[3];
    int64_t lines[2];
    int code;                         /* For bytes 29-30; 0 for a plain seismic trace. */
    const ttiw_segy_header *original; /* If not NULL, copied in place of all the above. */
    bool original_is_su;
} ttiw_trace_header;

typedef struct ttiw_writer {
    ttiw_dataset dataset;
    char *preamble;
    int64_t preamble_bytes, header_bytes, trace_bytes, traces;
} ttiw_writer;

#define TTIW_VOLUME_DESCRIPTION                                                                                        \
    "ttiwave: a volume in depth; the sample interval is in millimetres.\nInline 189, crossline 193, x 181, y 185."

/* Refuses a finite value that float32 cannot hold. */
ttiw_status ttiw_narrow_sample(ttiw_context *ctx, double value, float *sample);

/* Appends a grid's x, y and z to a dataset's axes. A 2-D grid gets no y axis, unless the dataset has frames. */
ttiw_status ttiw_add_grid_axes(ttiw_context *ctx, const ttiw_grid *grid, ttiw_dataset *dataset);
ttiw_trace_header ttiw_grid_trace_header(const ttiw_grid *grid, int64_t x, int64_t y);

static inline bool ttiw_is_big_endian(const ttiw_dataset *dataset)
{
    return dataset->format == TTIW_SEGY || (dataset->format == TTIW_SU && dataset->big_endian_su);
}

/* Refuses what the format cannot hold. The dataset's strings need last only for the call. */
ttiw_status ttiw_writer_create(ttiw_context *ctx, const ttiw_dataset *dataset, ttiw_writer *writer);
void ttiw_writer_release(ttiw_writer *writer);
#define TTIW_SCOPED_WRITER __attribute__((cleanup(ttiw_writer_release)))

/* Where a trace starts; past the last, the file's size. */
int64_t ttiw_writer_offset(const ttiw_writer *writer, int64_t trace);

/* Writes consecutive traces from [count][samples]. The headers may be NULL for formats that have none. */
ttiw_status ttiw_writer_put(ttiw_context *ctx, const ttiw_writer *writer, const ttiw_file *file, int64_t first,
                            int64_t count, const ttiw_trace_header *headers, const float *samples);

#endif
