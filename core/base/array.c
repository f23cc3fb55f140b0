#include "base/array.h"

ttiw_status ttiw_import_any_array(ttiw_context *ctx, const ttiw_array *theirs, ttiw_array *ours)
{
    if (!theirs)
        return ttiw_refuse(ctx, "the array is NULL");
    ttiw_array array;
    TTIW_TRY(ttiw_import_request(ctx, &array, sizeof array, theirs));
    if (!array.data || (array.type != TTIW_FLOAT32 && array.type != TTIW_FLOAT64) || array.rank < 1 || array.rank > 3)
        return ttiw_refuse(ctx, "an array needs its struct_size, data, a type of TTIW_FLOAT32 or TTIW_FLOAT64, and a "
                                "rank from 1 to 3");
    bool contiguous = true;
    for (int a = 0; a < array.rank; a++)
        contiguous &= array.strides[a] == 0;
    int64_t elements = 1;
    for (int64_t a = array.rank - 1; a >= 0; a--) {
        if (contiguous)
            array.strides[a] = elements;
        if (array.shape[a] < 1 || __builtin_mul_overflow(elements, array.shape[a], &elements) ||
            elements > INT64_MAX / 8)
            return ttiw_refuse(ctx, "an array cannot have a length of %" PRId64, array.shape[a]);
    }
    *ours = array;
    return TTIW_OK;
}

ttiw_status ttiw_import_array(ttiw_context *ctx, const ttiw_array *theirs, ttiw_array *ours)
{
    TTIW_TRY(ttiw_import_any_array(ctx, theirs, ours));
    return ours->memory == TTIW_MEMORY_HOST ? TTIW_OK : ttiw_refuse(ctx, "this array must be in the host's memory");
}
