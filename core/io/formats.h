/* What each file format gives to the volume and writer interfaces. A reader finds volume->file open. */
#ifndef TTIW_FORMATS_H
#define TTIW_FORMATS_H

#include <stdio.h>

#include "io/volume.h"
#include "io/writer.h"

ttiw_status ttiw_raw_open(ttiw_context *ctx, const ttiw_file_hints *hints, ttiw_volume *volume);
ttiw_status ttiw_npy_open(ttiw_context *ctx, ttiw_volume *volume);
ttiw_status ttiw_rsf_open(ttiw_context *ctx, const ttiw_file_hints *hints, ttiw_volume *volume);
ttiw_status ttiw_segy_open_traces(ttiw_context *ctx, const ttiw_file_hints *hints, ttiw_volume *volume);
ttiw_status ttiw_segy_open_model(ttiw_context *ctx, const ttiw_file_hints *hints, ttiw_volume *volume);

/* The first half of ttiw_segy_inspect, which finds the traces. */
ttiw_status ttiw_segy_lay_out(ttiw_context *ctx, const ttiw_file *file, bool su, ttiw_segy *segy);
/* Warns if a raw array's values repeat as if its axes had each other's lengths. */
ttiw_status ttiw_raw_check_shape(ttiw_context *ctx, const ttiw_volume *volume);

/* Sets the strides of a contiguous array from its rank, shape and encoding, and checks that it fills the file. */
ttiw_status ttiw_volume_fill_file(ttiw_context *ctx, ttiw_volume *volume, bool first_axis_fastest);

void ttiw_npy_preamble(const ttiw_dataset *dataset, FILE *out);
void ttiw_rsf_preamble(const ttiw_dataset *dataset, FILE *out);
void ttiw_segy_preamble(const ttiw_dataset *dataset, FILE *out);
ttiw_status ttiw_segy_check(ttiw_context *ctx, const ttiw_dataset *dataset);
void ttiw_segy_encode_header(const ttiw_dataset *dataset, int64_t index, const ttiw_trace_header *header, uint8_t *out);

#endif
