/* The section of a volume, a snapshot or a gather. */
#include <math.h>
#include <stdlib.h>

#include "files/input.h"
#include "pictures/section.h"

static void add_to_title(section *s, const char *what, int64_t number)
{
    size_t used = strlen(s->title);
    snprintf(s->title + used, sizeof s->title - used, ", %s %" PRId64, what, number);
}

static ttiw_status slice_volume(const invocation *call, const input *in, section *s)
{
    double frame = floor((double)in->stored.frames / 2);
    TTIW_TRY(flag_number(call, FLAG_FRAME, 0, (double)TTIW_MAX(in->stored.frames - 1, 0), true, &frame));
    if (in->kind == KIND_SNAPSHOTS)
        add_to_title(s, "snapshot", (int64_t)frame);
    ttiw_volume volume = frame_of(&in->model, (int64_t)frame);
    slicing cut;
    TTIW_TRY(slice_grid(call, &volume.grid, &cut, s));
    TTIW_SCOPED double *line = calloc((size_t)volume.grid.shape[cut.axes[1]], sizeof *line);
    if (!line)
        return ttiw_out_of_memory(in->ctx);
    ttiw_box box = ttiw_whole_box(volume.grid.shape);
    box.hi[cut.normal] = 1 + (box.lo[cut.normal] = cut.node);
    double sum = 0, magnitudes = 0;
    for (int64_t i = 0; i < s->axes[0].length; i++) {
        box.hi[cut.axes[0]] = 1 + (box.lo[cut.axes[0]] = i * cut.strides[0]);
        TTIW_TRY(ttiw_volume_status(in->ctx, &volume, ttiw_volume_read(&volume, &box, line)));
        for (int64_t j = 0; j < s->axes[1].length; j++) {
            sum += s->values[i * s->axes[1].length + j] = line[j * cut.strides[1]];
            magnitudes += fabs(line[j * cut.strides[1]]);
        }
    }
    s->swings = in->kind == KIND_SNAPSHOTS || fabs(sum) < magnitudes / 2;
    snprintf(s->quantity, sizeof s->quantity, in->kind == KIND_SNAPSHOTS ? "pressure (Pa)" : "value (the file's unit)");
    return TTIW_OK;
}

/* Turns a shot's number in the headers into its place in the file, from 1. Without numbers, they are the same. */
static ttiw_status place_of_shot(const input *in, double *shot)
{
    trace_place place, previous = {0};
    int64_t shots = 0, least = INT64_MAX, greatest = INT64_MIN;
    for (int64_t trace = 0; trace < in->segy.traces; trace++, previous = place) {
        TTIW_TRY(read_place(in, trace, &place));
        shots += trace == 0 || !same_shot(&place, &previous);
        if ((double)place.shot == *shot) {
            *shot = (double)shots;
            return TTIW_OK;
        }
        least = TTIW_MIN(least, place.shot);
        greatest = TTIW_MAX(greatest, place.shot);
    }
    if (least == 0 && greatest == 0 && *shot > 0)
        return TTIW_OK;
    return ttiw_refuse(in->ctx, "--shot %.0f: %s has no such shot; its numbers run from %" PRId64 " to %" PRId64, *shot,
                       in->path, least, greatest);
}

/* Finds the traces of the `wanted`th shot, from 1. Traces that each have a shot of their own are one section. */
static ttiw_status find_shot(const input *in, int64_t wanted, int64_t *first, int64_t *count, int64_t *shots,
                             section *s)
{
    if (!in->segy.file) {
        *count = in->stored.rank == 3 ? in->stored.grid.shape[1] : count_traces(in);
        *shots = count_traces(in) / *count;
        *first = (wanted - 1) * *count;
        if (*shots > 1)
            add_to_title(s, "shot", wanted);
        return TTIW_OK;
    }
    trace_place place, previous = {0};
    int64_t number = 0;
    for (int64_t trace = 0; trace < in->segy.traces && *shots <= wanted; trace++, previous = place) {
        TTIW_TRY(read_place(in, trace, &place));
        *shots += trace == 0 || !same_shot(&place, &previous);
        if (*shots == wanted && (*count)++ == 0) {
            *first = trace;
            number = place.shot;
        }
    }
    if (*count == 1 && wanted == 1)
        *count = in->segy.traces;
    else
        add_to_title(s, "shot", number);
    return TTIW_OK;
}

static ttiw_status slice_gather(const invocation *call, const input *in, section *s)
{
    double wanted = 1;
    int64_t first = 0, count = 0, shots = 0, strides[2];
    TTIW_TRY(flag_number(call, FLAG_SHOT, in->segy.file ? INT32_MIN : 1, INT32_MAX, true, &wanted));
    if (in->segy.file && has_flag(call, FLAG_SHOT))
        TTIW_TRY(place_of_shot(in, &wanted));
    TTIW_TRY(find_shot(in, (int64_t)wanted, &first, &count, &shots, s));
    if (wanted > (double)shots)
        return ttiw_refuse(in->ctx, "--shot %.0f: %s holds %" PRId64 " shot(s)", wanted, in->path, shots);
    s->axes[0] = (section_axis){count, 1, 1, "trace"};
    s->axes[1] = in->interval > 0 ? (section_axis){count_samples(in), in->delay, in->interval, "time (s)"}
                                  : (section_axis){count_samples(in), 0, 1, "sample"};
    s->swings = true;
    snprintf(s->quantity, sizeof s->quantity, "amplitude");
    TTIW_TRY(allocate_section(in->ctx, s, strides));
    TTIW_SCOPED double *line = calloc((size_t)count_samples(in), sizeof *line);
    if (!line)
        return ttiw_out_of_memory(in->ctx);
    for (int64_t i = 0; i < s->axes[0].length; i++) {
        TTIW_TRY(read_trace(in, first + i * strides[0], line));
        for (int64_t j = 0; j < s->axes[1].length; j++)
            s->values[i * s->axes[1].length + j] = line[j * strides[1]];
    }
    return TTIW_OK;
}

ttiw_status section_of_file(const invocation *call, section *s)
{
    SCOPED_INPUT input in = {0};
    TTIW_TRY(open_input(call, &in));
    if (has_flag(call, FLAG_PROPERTY) || has_flag(call, in.kind == KIND_GATHER ? FLAG_SLICE : FLAG_SHOT) ||
        (in.kind != KIND_SNAPSHOTS && has_flag(call, FLAG_FRAME)))
        return ttiw_refuse(in.ctx,
                           "%s is read as: %s. --property is for a job, --shot for a job or a gather, --frame for "
                           "snapshots, and --slice for "
                           "anything on a grid; --as changes how a file is read",
                           in.path, input_kind_name(in.kind));
    return in.kind == KIND_GATHER ? slice_gather(call, &in, s) : slice_volume(call, &in, s);
}
