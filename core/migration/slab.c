#include "migration/slab.h"

#include <stdlib.h>

#include "base/hash.h"
#include "migration/migration.h"

#define FORMAT_VERSION 0x0162616c73697474 /* "ttislab", and 1. */

_Static_assert(!TTIW_HOST_BIG_ENDIAN, "slabs are stored as they lie in memory");

static int64_t plane_values(const ttiw_slab *slab)
{
    return ttiw_box_length(&slab->header.box, 1) * ttiw_box_length(&slab->header.box, 2) * TTIW_STACKED_VALUES;
}

static size_t plane_bytes(const ttiw_slab *slab)
{
    return (size_t)(plane_values(slab) * slab->header.type);
}

static int64_t plane_offset(const ttiw_slab *slab, int64_t x)
{
    return (int64_t)sizeof slab->header + (x - slab->header.box.lo[0]) * (int64_t)plane_bytes(slab);
}

static uint64_t hash_header(const ttiw_slab_header *header)
{
    return ttiw_hash(0, header, offsetof(ttiw_slab_header, checksum));
}

ttiw_status ttiw_slab_create(ttiw_context *ctx, const char *path, ttiw_slab_header header, ttiw_slab *slab)
{
    header.version = FORMAT_VERSION;
    header.checksum = hash_header(&header);
    *slab = (ttiw_slab){header};
    if (!(slab->plane = malloc(plane_bytes(slab))))
        return ttiw_out_of_memory(ctx);
    TTIW_TRY(ttiw_draft_open(ctx, path, &slab->draft));
    slab->draft.kept = false;
    return TTIW_OK;
}

ttiw_status ttiw_slab_put(ttiw_context *ctx, ttiw_slab *slab, int64_t x, const double *values)
{
    const ttiw_box line = {.hi = {1, 1, plane_values(slab)}};
    const ttiw_view from = ttiw_packed_view(&line, TTIW_FLOAT64, (double *)values),
                    to = ttiw_packed_view(&line, (int32_t)slab->header.type, slab->plane);
    ttiw_copy_view(&to, &from, &line);
    slab->header.checksum = ttiw_hash(slab->header.checksum, slab->plane, plane_bytes(slab));
    return ttiw_file_write(ctx, &slab->draft.file, plane_offset(slab, x), slab->plane, plane_bytes(slab));
}

ttiw_status ttiw_slab_publish(ttiw_context *ctx, ttiw_slab *slab)
{
    TTIW_TRY(ttiw_file_write(ctx, &slab->draft.file, 0, &slab->header, sizeof slab->header));
    return ttiw_draft_publish(ctx, &slab->draft, plane_offset(slab, slab->header.box.hi[0]));
}

ttiw_status ttiw_slab_open(ttiw_context *ctx, const char *path, const int64_t shape[3], ttiw_slab *slab)
{
    *slab = (ttiw_slab){.draft.kept = true};
    const ttiw_slab_header *header = &slab->header;
    TTIW_TRY(ttiw_file_open(ctx, path, &slab->draft.file));
    TTIW_TRY(ttiw_file_read(ctx, &slab->draft.file, 0, &slab->header, sizeof slab->header));
    bool valid = header->version == FORMAT_VERSION && (header->type == TTIW_FLOAT32 || header->type == TTIW_FLOAT64) &&
                 header->shots >= 0;
    for (int a = 0; a < 3; a++)
        valid &= header->box.lo[a] >= 0 && header->box.lo[a] < header->box.hi[a] && header->box.hi[a] <= shape[a];
    if (!valid || plane_offset(slab, header->box.hi[0]) != slab->draft.file.size)
        return ttiw_fail(ctx, TTIW_ERR_IO, "%s is damaged", path);
    return (slab->plane = malloc(plane_bytes(slab))) ? TTIW_OK : ttiw_out_of_memory(ctx);
}

ttiw_status ttiw_slab_verify(ttiw_context *ctx, const ttiw_slab *slab)
{
    uint64_t checksum = hash_header(&slab->header);
    for (int64_t x = slab->header.box.lo[0]; x < slab->header.box.hi[0]; x++) {
        TTIW_TRY(ttiw_file_read(ctx, &slab->draft.file, plane_offset(slab, x), slab->plane, plane_bytes(slab)));
        checksum = ttiw_hash(checksum, slab->plane, plane_bytes(slab));
    }
    return checksum == slab->header.checksum ? TTIW_OK
                                             : ttiw_fail(ctx, TTIW_ERR_IO, "%s is damaged", slab->draft.file.path);
}

ttiw_status ttiw_slab_add(ttiw_context *ctx, const ttiw_slab *slab, int64_t x, const int64_t shape[3], double *values)
{
    const ttiw_box *box = &slab->header.box;
    if (x < box->lo[0] || x >= box->hi[0])
        return TTIW_OK;
    TTIW_TRY(ttiw_file_read(ctx, &slab->draft.file, plane_offset(slab, x), slab->plane, plane_bytes(slab)));
    const int64_t length = ttiw_box_length(box, 2) * TTIW_STACKED_VALUES;
    const ttiw_view from = {sizeof from, (int32_t)slab->header.type, slab->plane, {0, length, 1}};
    for (int64_t y = box->lo[1]; y < box->hi[1]; y++) {
        double *row = values + (y * shape[2] + box->lo[2]) * TTIW_STACKED_VALUES;
        for (int64_t k = 0; k < length; k++)
            row[k] += ttiw_view_get(&from, 0, y - box->lo[1], k);
    }
    return TTIW_OK;
}

void ttiw_slab_close(ttiw_slab *slab)
{
    ttiw_draft_close(&slab->draft);
    free(slab->plane);
    *slab = (ttiw_slab){0};
}
