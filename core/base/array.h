/* The descriptors by which a caller hands arrays to the library. */
#ifndef TTIW_ARRAY_H
#define TTIW_ARRAY_H

#include "base/context.h"

/* Checks a caller's array and copies its descriptor, with the strides filled in. */
ttiw_status ttiw_import_array(ttiw_context *ctx, const ttiw_array *theirs, ttiw_array *ours);
/* The same for one that may be on a device. */
ttiw_status ttiw_import_any_array(ttiw_context *ctx, const ttiw_array *theirs, ttiw_array *ours);

#endif
