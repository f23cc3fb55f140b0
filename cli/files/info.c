/* `info`: what a file holds, as this program reads it. */
#include <math.h>

#include "files/image_gathers.h"
#include "json.h"

/* Each range is the least and the greatest value, or NaN if the file gives none. */
typedef struct geometry {
    int64_t shots, first_shot, last_shot;
    double sources[2][2], receivers[2][2]; /* Along x and y. */
    double gathers[2][2], bins[2], depths[2];
} geometry;

static void widen_both(double ranges[2][2], const double position[2], bool is_first)
{
    for (int a = 0; a < 2; a++) {
        ranges[a][0] = is_first ? position[a] : fmin(ranges[a][0], position[a]);
        ranges[a][1] = is_first ? position[a] : fmax(ranges[a][1], position[a]);
    }
}

static ttiw_status measure_shots(const input *in, geometry *g)
{
    ttiw_shot_index index __attribute__((cleanup(ttiw_shot_index_release))) = {TTIW_MOST_JITTER};
    for (int64_t trace = 0; trace < in->segy.traces; trace++) {
        trace_place place;
        TTIW_TRY(read_place(in, trace, &place));
        const ttiw_station source = source_of(&place);
        TTIW_TRY(ttiw_shot_index_add(in->ctx, &index, &source, true, trace, &(ttiw_indexed_shot *){0}));
        g->shots = index.shot_count;
        g->first_shot = trace == 0 ? place.shot : TTIW_MIN(g->first_shot, place.shot);
        g->last_shot = trace == 0 ? place.shot : TTIW_MAX(g->last_shot, place.shot);
        widen_both(g->sources, place.source, trace == 0);
        widen_both(g->receivers, place.receiver, trace == 0);
    }
    return TTIW_OK;
}

static ttiw_status measure_gathers(const input *in, geometry *g)
{
    const image_gathers *axes = &in->gathers;
    for (int64_t place = 0; place < axes->places; place++) {
        double position[2];
        TTIW_TRY(locate_gather(in, place, position));
        widen_both(g->gathers, position, place == 0);
    }
    g->depths[0] = axes->step[DEPTHS] > 0 ? axes->origin[DEPTHS] : NAN;
    g->depths[1] = g->depths[0] + (double)(count_samples(in) - 1) * axes->step[DEPTHS];
    TTIW_TRY(locate_bin(in, 0, &g->bins[0]));
    return locate_bin(in, axes->bins - 1, &g->bins[1]);
}

static double known(double spacing)
{
    return spacing != 0 ? spacing : NAN;
}

static void add_gathers(json *out, const input *in, const geometry *g)
{
    json_integers(out, "shape", (int64_t[]){in->gathers.places, in->gathers.bins, count_samples(in)}, 3);
    json_numbers(out, "gather_x", g->gathers[0], 2);
    json_numbers(out, "gather_y", g->gathers[1], 2);
    json_numbers(out, in->gathers.by_angle ? "angles" : "offsets", g->bins, 2);
    json_numbers(out, "depths", g->depths, 2);
}

static void add_grid(json *out, const ttiw_grid *grid)
{
    json_integers(out, "shape", grid->shape, 3);
    json_numbers(out, "spacing", (double[]){known(grid->spacing[0]), known(grid->spacing[1]), known(grid->spacing[2])},
                 3);
    json_numbers(out, "origin", grid->origin, 3);
    json_number(out, "rotation", grid->rotation);
    json_boolean(out, "mirrored", grid->mirrored);
}

static void add_shots(json *out, const geometry *g)
{
    json_integer(out, "shots", g->shots);
    json_numbers(out, "source_x", g->sources[0], 2);
    json_numbers(out, "source_y", g->sources[1], 2);
    json_numbers(out, "receiver_x", g->receivers[0], 2);
    json_numbers(out, "receiver_y", g->receivers[1], 2);
}

static void print_json(const input *in, const statistics *values, const geometry *g)
{
    json out = json_start();
    json_text(&out, "path", in->path);
    json_text(&out, "format", ttiw_format_name(in->stored.format));
    json_text(&out, "encoding", ttiw_encoding_name(in->stored.encoding));
    json_text(&out, "byte_order", in->stored.encoding.big_endian ? "big" : "little");
    json_text(&out, "kind", input_kind_name(in->kind));
    json_integer(&out, "traces", count_traces(in));
    json_integer(&out, "samples", count_samples(in));
    if (in->kind == KIND_GATHER || (in->segy.file && has_grid(in))) {
        json_number(&out, "sample_interval", known(in->interval));
        json_number(&out, "delay", in->delay);
    }
    if (has_grid(in))
        add_grid(&out, &in->model.grid);
    else if (in->kind == KIND_IMAGE_GATHERS)
        add_gathers(&out, in, g);
    else
        json_integers(&out, "shape", in->stored.grid.shape, in->stored.rank);
    if (in->kind == KIND_SNAPSHOTS)
        json_integer(&out, "frames", in->stored.frames);
    if (g->shots > 0)
        add_shots(&out, g);
    json_number(&out, "min", values->least);
    json_number(&out, "max", values->greatest);
    json_number(&out, "mean", values->mean);
    json_number(&out, "rms", values->rms);
    json_integer(&out, "not_finite", values->not_finite);
    json_close(&out);
}

static void print_grid(const ttiw_grid *grid)
{
    printf("shape     %s nodes along x, y and z\nspacing  ", as_shape(grid->shape).text);
    for (int a = 0; a < 3; a++)
        printf(grid->spacing[a] != 0 ? " %.8g" : grid->shape[a] > 1 ? " unknown" : " -", grid->spacing[a]);
    printf(" (m)\norigin    %.10g %.10g %.10g\n", grid->origin[0], grid->origin[1], grid->origin[2]);
    if (grid->rotation != 0 || grid->mirrored)
        printf("rotation  %.6g degrees from east toward north%s\n", grid->rotation, grid->mirrored ? ", mirrored" : "");
}

static void print_ranges(const double (*ranges)[2])
{
    for (int a = 0; a < 2 && !isnan(ranges[a][0]); a++)
        printf("%s %.10g to %.10g", a ? ", y" : " x", ranges[a][0], ranges[a][1]);
    putchar('\n');
}

static void print_shots(const geometry *g)
{
    printf("shots     %" PRId64 ", numbered %" PRId64 " to %" PRId64 "\n", g->shots, g->first_shot, g->last_shot);
    printf("sources  ");
    print_ranges(g->sources);
    printf("receivers");
    print_ranges(g->receivers);
}

static void print_gathers(const image_gathers *axes, const geometry *g)
{
    printf("gathers   %" PRId64 "%s", axes->places, isnan(g->gathers[0][0]) ? "" : ", at");
    print_ranges(g->gathers);
    printf("%-9s %" PRId64 ", from %.8g to %.8g %s\n", axes->by_angle ? "angles" : "offsets", axes->bins, g->bins[0],
           g->bins[1], axes->by_angle ? "degrees" : "m");
    if (!isnan(g->depths[0]))
        printf("depths    %.8g to %.8g m, every %.8g m\n", g->depths[0], g->depths[1], axes->step[DEPTHS]);
}

static void print_text(const input *in, const statistics *values, const geometry *g)
{
    printf("%s: %s, %s-endian %s; read as %s\n", printable(in->path).text, ttiw_format_name(in->stored.format),
           in->stored.encoding.big_endian ? "big" : "little", ttiw_encoding_name(in->stored.encoding),
           describe_input_kind(in->kind));
    if (!has_grid(in) || in->segy.file) {
        printf("traces    %" PRId64 " of %" PRId64 " samples", count_traces(in), count_samples(in));
        printf(in->interval != 0 && in->kind == KIND_GATHER ? ", every %.8g s from %.8g s\n" : "\n", in->interval,
               in->delay);
    }
    if (in->kind == KIND_SNAPSHOTS)
        printf("frames    %" PRId64 "\n", in->stored.frames);
    if (has_grid(in))
        print_grid(&in->model.grid);
    if (in->kind == KIND_IMAGE_GATHERS)
        print_gathers(&in->gathers, g);
    if (g->shots > 0)
        print_shots(g);
    printf("values    min %.8g, max %.8g, mean %.8g, rms %.8g\n", values->least, values->greatest, values->mean,
           values->rms);
    if (values->not_finite > 0)
        printf("          and %" PRId64 " that are not finite\n", values->not_finite);
}

ttiw_status command_info(const invocation *call)
{
    SCOPED_INPUT input in = {0};
    statistics values;
    geometry g = {0};
    TTIW_TRY(open_input(call, call->operands[0], flag_text(call, FLAG_KIND), &in));
    TTIW_TRY(measure_values(&in, INT64_MAX, &values));
    if (in.kind == KIND_GATHER && in.segy.file)
        TTIW_TRY(measure_shots(&in, &g));
    if (in.kind == KIND_IMAGE_GATHERS)
        TTIW_TRY(measure_gathers(&in, &g));
    (has_flag(call, FLAG_JSON) ? print_json : print_text)(&in, &values, &g);
    return TTIW_OK;
}
