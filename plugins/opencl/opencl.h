/* What the files of the OpenCL backend share. */
#ifndef TTIW_OPENCL_H
#define TTIW_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "tile_variants.h"

#define GPU_PRIORITY 70

/* ---- devices.c ---- */

ttiw_status opencl_status(const ttiw_host *host, cl_int error, const char *doing);
#define OPENCL_TRY(host, call, doing) TTIW_TRY(opencl_status(host, call, doing))

ttiw_status find_device(const ttiw_host *host, int32_t index, cl_device_id *device);
/* The device's one context, which lasts as long as the process: drivers are slow to make them. */
ttiw_status shared_context(const ttiw_host *host, int32_t index, cl_context *context);

/* ---- program.c ---- */

/* Writes the built-in source to the file that the options name, if they name one. */
ttiw_status dump_source(const ttiw_host *host);
/* Builds the built-in or the user's source, or takes the binary from the cache. */
ttiw_status build_program(const ttiw_host *host, int32_t index, const char *definitions, cl_program *program);

#endif
