#include "io/volume.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"

enum { LONGEST_READ = 1 << 20 };

void ttiw_volume_close(ttiw_volume *volume)
{
    ttiw_file_close(&volume->file);
    free(volume->table);
    volume->table = NULL;
    if (!ttiw_volume_is_generated(volume))
        free(volume->grid.line.points);
    volume->grid.line = (ttiw_crooked_line){0};
}

ttiw_volume ttiw_volume_of_array(const ttiw_array *array)
{
    ttiw_volume volume = {.format = TTIW_MEMORY,
                          .rank = (int)array->rank,
                          .memory = array->data,
                          .encoding = {TTIW_IEEE, array->type, TTIW_HOST_BIG_ENDIAN}};
    for (int a = 0; a < 3; a++) {
        volume.grid.shape[a] = a < array->rank ? array->shape[a] : 1;
        volume.strides[a] = a < array->rank ? array->strides[a] * array->type : 0;
    }
    return volume;
}

ttiw_status ttiw_volume_arrange(ttiw_context *ctx, ttiw_volume *volume, const char *axes)
{
    if (volume->rank < 2 || volume->frames > 1)
        return ttiw_refuse(ctx, "a model needs an array of 2 or 3 axes, and this has %s",
                           volume->rank < 2 ? "fewer" : "more");
    axes = axes ? axes : volume->axes[0] ? volume->axes : "xyz";
    /* Each stored axis gets a name. An array of two leaves y to its unused third, and two names have y between them. */
    char order[4] = {axes[0], 'y', axes[1]};
    if (strlen(axes) == 3 || volume->rank == 2) {
        int length = 0;
        for (; *axes; axes++)
            if (*axes != 'y' || volume->rank == 3)
                order[length++] = *axes;
        if (length == 2)
            order[2] = 'y';
    }
    ttiw_volume stored = *volume;
    for (int a = 0; a < 3; a++) {
        int to = order[a] - 'x';
        volume->grid.shape[to] = stored.grid.shape[a];
        volume->grid.spacing[to] = stored.grid.spacing[a];
        volume->grid.origin[to] = stored.grid.origin[a];
        volume->placed[to] = stored.placed[a];
        volume->strides[to] = stored.strides[a];
    }
    volume->rank = 3;
    return TTIW_OK;
}

/* Sorts the axes by their strides, slowest first. An axis of length 1 counts as the slowest. */
static void order_axes(const ttiw_volume *volume, int order[3])
{
    int64_t step[3];
    for (int a = 0; a < 3; a++) {
        order[a] = a;
        step[a] = volume->grid.shape[a] > 1 ? llabs(volume->strides[a]) : INT64_MAX;
        for (int k = a; k > 0 && step[order[k - 1]] < step[a]; k--) {
            order[k] = order[k - 1];
            order[k - 1] = a;
        }
    }
}

int ttiw_volume_fastest_axis(const ttiw_volume *volume)
{
    int order[3];
    order_axes(volume, order);
    return order[2];
}

/* A node on an interface belongs to the layer below. */
static double layer_value(const ttiw_volume *volume, int64_t x, int64_t z)
{
    const ttiw_grid *grid = &volume->grid;
    double depth =
        grid->origin[2] + ((double)z + 1e-6) * grid->spacing[2] - volume->slope * (double)x * grid->spacing[0];
    const double *layer = volume->layers;
    for (int k = 0; k < volume->interfaces && depth >= layer[1]; k++)
        layer += 2;
    return *layer;
}

static void generate(const ttiw_volume *volume, const ttiw_box *box, double *out)
{
    const int64_t *shape = volume->grid.shape, length = ttiw_box_length(box, 2);
    for (int64_t x = box->lo[0]; x < box->hi[0]; x++) {
        for (int64_t y = box->lo[1]; y < box->hi[1]; y++, out += length) {
            if (volume->format == TTIW_RANDOM)
                ttiw_random_fill(volume->position + (uint64_t)((x * shape[1] + y) * shape[2] + box->lo[2]), length,
                                 (float)volume->low, (float)(volume->high - volume->low), out);
            else
                for (int64_t z = 0; z < length; z++)
                    out[z] = volume->format == TTIW_LAYERS ? layer_value(volume, x, box->lo[2] + z) : volume->low;
        }
    }
}

static int read_by_table(const ttiw_volume *volume, const ttiw_box *box, double *out)
{
    const int along = volume->rank - 1, size = volume->encoding.size;
    const int64_t length = ttiw_box_length(box, along);
    TTIW_SCOPED char *buffer = malloc((size_t)(length * size) + 1);
    if (!buffer)
        return ENOMEM;
    ttiw_box traces = *box;
    traces.hi[along] = traces.lo[along] + 1;
    TTIW_FOR_EACH_NODE(node, traces) {
        const ttiw_stored_trace *trace =
            &volume->table[along == 2 ? node[0] * volume->grid.shape[1] + node[1] : node[0]];
        const int64_t count = TTIW_MAX(0, TTIW_MIN(length, trace->samples - node[along]));
        const int error =
            ttiw_read_at(&volume->file, trace->offset + node[along] * size, buffer, (size_t)(count * size));
        if (error)
            return error;
        memset(out, 0, (size_t)length * sizeof *out);
        ttiw_decode(volume->encoding, buffer, size, count, out, 1);
        out += length;
    }
    return ttiw_check_unchanged(&volume->file);
}

int ttiw_volume_read(const ttiw_volume *volume, const ttiw_box *box, double *out)
{
    if (ttiw_volume_is_generated(volume)) {
        generate(volume, box, out);
        return 0;
    }
    if (volume->table)
        return read_by_table(volume, box, out);
    int order[3];
    order_axes(volume, order);
    const int slow = order[0], middle = order[1], fast = order[2];
    const int64_t *strides = volume->strides, run = ttiw_box_length(box, fast), runs = ttiw_box_length(box, middle);
    const ttiw_view to = ttiw_packed_view(box, TTIW_FLOAT64, out);

    /* In a file the fastest axis runs forward. Neighbouring runs come in one read unless most would be thrown away. */
    int64_t run_bytes = (run - 1) * strides[fast] + volume->encoding.size, gap = llabs(strides[middle]);
    int64_t together = gap > 0 && gap <= 2 * run_bytes + 4096 ? TTIW_MIN(runs, 1 + LONGEST_READ / gap) : 1;
    TTIW_SCOPED char *buffer = volume->memory ? NULL : malloc((size_t)((together - 1) * gap + run_bytes));
    if (!volume->memory && !buffer)
        return ENOMEM;

    for (int64_t i = 0; i < ttiw_box_length(box, slow); i++) {
        for (int64_t j = 0; j < runs; j += together) {
            int64_t count = TTIW_MIN(together, runs - j), back = strides[middle] < 0 ? (count - 1) * gap : 0;
            int64_t at = volume->offset + (box->lo[slow] + i) * strides[slow] +
                         (box->lo[middle] + j) * strides[middle] + box->lo[fast] * strides[fast];
            int error =
                buffer ? ttiw_read_at(&volume->file, at - back, buffer, (size_t)((count - 1) * gap + run_bytes)) : 0;
            if (error)
                return error;
            const char *first = buffer ? buffer + back : volume->memory + at;
            for (int64_t k = 0; k < count; k++)
                ttiw_decode(volume->encoding, first + k * strides[middle], strides[fast], run,
                            out + i * to.strides[slow] + (j + k) * to.strides[middle], to.strides[fast]);
        }
    }
    return buffer ? ttiw_check_unchanged(&volume->file) : 0;
}

ttiw_status ttiw_volume_status(ttiw_context *ctx, const ttiw_volume *volume, int error)
{
    return ttiw_reread_status(ctx, &volume->file, error);
}
