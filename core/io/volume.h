/* An array of up to three axes that is in a file, in memory or generated. Any thread can read any box of it. */
#ifndef TTIW_VOLUME_H
#define TTIW_VOLUME_H

#include "base/file.h"
#include "base/grid.h"
#include "boxes.h"
#include "io/samples.h"

typedef enum {
    TTIW_RAW,
    TTIW_NPY,
    TTIW_RSF,
    TTIW_SEGY,
    TTIW_SU,
    TTIW_MEMORY,
    TTIW_CONSTANT,
    TTIW_RANDOM,
    TTIW_LAYERS
} ttiw_format_id;

/* Where the samples of a trace are in its file. */
typedef struct ttiw_stored_trace {
    int64_t offset, samples;
} ttiw_stored_trace;

typedef struct ttiw_volume {
    ttiw_format_id format;
    int rank;       /* As stored, the axes are the first `rank`, slowest first. Once arranged, they are x, y and z. */
    int64_t frames; /* How many such arrays follow each other, in a file of more than 3 axes; otherwise 0. */
    ttiw_grid grid; /* A spacing is 0 where the file does not hold it. */
    bool placed[3]; /* Whether the file holds the origin along an axis; for x and y, with the rotation. */
    char axes[4];   /* The order that the file gives its stored axes, if it does. */

    /* Where the values are, if they are stored. */
    ttiw_file file;
    const char *memory;
    ttiw_encoding encoding;
    int64_t offset, strides[3]; /* In bytes. */
    ttiw_stored_trace *table;   /* If the traces are unevenly placed, one for each. Zeros follow a short one. */

    double low, high;  /* Of a constant or random volume. */
    uint64_t position; /* In the random stream. */

    const double *layers; /* A value, then a depth and a value for each interface. */
    int interfaces;
    double slope; /* Of the interfaces, along x. */
} ttiw_volume;

static inline bool ttiw_volume_is_generated(const ttiw_volume *volume)
{
    return volume->format >= TTIW_CONSTANT;
}

/* Which header gives SEG-Y's sample interval, and which floats it holds. The first of each refuses doubtful files. */
typedef enum { TTIW_INTERVAL_AGREED, TTIW_INTERVAL_OF_FILE, TTIW_INTERVAL_OF_TRACES } ttiw_interval_source;
typedef enum { TTIW_FLOATS_CHECKED, TTIW_FLOATS_AS_LABELLED, TTIW_FLOATS_IBM, TTIW_FLOATS_IEEE } ttiw_float_format;

/* What a file may not say about itself. All zeros are the defaults. */
typedef struct ttiw_file_hints {
    int64_t shape[3];  /* Zeros if unknown. */
    const char *axes;  /* Of raw, .npy and RSF files, slowest first. */
    bool order_stated; /* Whether the user set big_endian, so that a raw file's values need not look right. */
    bool big_endian;
    int inline_byte, crossline_byte, x_byte, y_byte, shot_byte;
    double coordinate_scalar, elevation_scalar;
    ttiw_interval_source interval;
    ttiw_float_format floats;
    bool spacing_stated, origin_stated; /* Then the file's own are not needed. */
    bool big_endian_su;                 /* Of the SU files that are written. */
    bool as_release_1_0;                /* To finish a run that it began, with the axes and shots that it saw. */
} ttiw_file_hints;

/* The format that a path's extension names. An unknown extension means raw. */
ttiw_format_id ttiw_format_of(const char *path);
const char *ttiw_format_name(ttiw_format_id format);
/* Whether a path, which may be NULL, names a format whose traces have headers: SEG-Y or SU. */
bool ttiw_has_trace_headers(const char *path);

/* Reads the start of a file, and returns how many bytes it got. A pipe, which can be read only once, gives none. */
int64_t ttiw_peek(const char *path, char *start, size_t size);
/* Returns the status. If that refuses a compressed file or one in a foreign format, the message now says so. */
ttiw_status ttiw_name_foreign_format(ttiw_context *ctx, const char *path, ttiw_status status);

/* Opens a file as it is stored; SEG-Y and SU as [trace, sample], with the sample spacing in seconds. */
ttiw_status ttiw_volume_open_stored(ttiw_context *ctx, const char *path, const ttiw_file_hints *hints,
                                    ttiw_volume *out);
/* Opens a file as a model along x, y and z. Close the volume even if either fails. */
ttiw_status ttiw_volume_open(ttiw_context *ctx, const char *path, const ttiw_file_hints *hints, ttiw_volume *out);
void ttiw_volume_close(ttiw_volume *volume);
#define TTIW_SCOPED_VOLUME __attribute__((cleanup(ttiw_volume_close)))

ttiw_volume ttiw_volume_of_array(const ttiw_array *array);
/* Turns stored axes into x, y and z. `axes` may be NULL. */
ttiw_status ttiw_volume_arrange(ttiw_context *ctx, ttiw_volume *volume, const char *axes);

/* Stores a box, packed with the last axis fastest. Returns 0 or an errno value, and is safe on any thread. */
int ttiw_volume_read(const ttiw_volume *volume, const ttiw_box *box, double *out);
/* Turns that errno value into a status and a message. */
ttiw_status ttiw_volume_status(ttiw_context *ctx, const ttiw_volume *volume, int error);

/* The axis along which the storage is contiguous. */
int ttiw_volume_fastest_axis(const ttiw_volume *volume);

typedef struct ttiw_rsf_word {
    char text[4096];
} ttiw_rsf_word;

/* The last value in an RSF header of `key`, with `axis` appended unless that is 0. Empty if there is none. */
ttiw_rsf_word ttiw_rsf_value(const char *header, const char *key, int axis);

#endif
