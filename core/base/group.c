#include "base/group.h"

#include <stdlib.h>
#include <string.h>

ttiw_status ttiw_all_gather(ttiw_context *ctx, const ttiw_group *group, const void *mine, size_t bytes, void **all)
{
    if (!(*all = calloc((size_t)ttiw_size_of(group), bytes)))
        return ttiw_out_of_memory(ctx);
    memcpy(*all, mine, bytes);
    return group ? group->all_gather(group, mine, bytes, *all) : TTIW_OK;
}

ttiw_status ttiw_all_reduce(const ttiw_group *group, ttiw_reduction how, void *values, int64_t count)
{
    return group && count > 0 ? group->all_reduce(group, how, values, count) : TTIW_OK;
}

ttiw_status ttiw_all_sum(const ttiw_group *group, int32_t type, void *values, int64_t count)
{
    return ttiw_all_reduce(group, type == TTIW_FLOAT32 ? TTIW_SUM_FLOAT32 : TTIW_SUM_FLOAT64, values, count);
}

ttiw_status ttiw_group_barrier(const ttiw_group *group)
{
    return ttiw_all_reduce(group, TTIW_GREATEST_UINT32, &(uint32_t){0}, 1);
}
