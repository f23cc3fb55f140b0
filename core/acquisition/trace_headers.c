/* What the header of one recorded trace says. */
#include <math.h>

#include "acquisition/records.h"

enum { HYDROPHONE = 11, VERTICAL, ROTATED_VERTICAL = 15, RADIAL = 17 };

const char *ttiw_trace_kind_name(ttiw_trace_kind kind)
{
    static const char *const names[] = {"pressure", "vertical", "crossline", "inline", "rotated", "dead or auxiliary"};
    return names[kind];
}

ttiw_trace_kind ttiw_kind_of_component(ttiw_component component)
{
    static const ttiw_trace_kind kinds[TTIW_COMPONENTS] = {TTIW_PRESSURE_TRACE, TTIW_INLINE_TRACE, TTIW_CROSSLINE_TRACE,
                                                           TTIW_VERTICAL_TRACE};
    return kinds[component];
}

int ttiw_code_of_component(ttiw_component component)
{
    return HYDROPHONE + (int)ttiw_kind_of_component(component);
}

/* SEG-Y's codes 2 to 10 are dead, dummy, timing, sweep and gun traces, and 18 to 22 are a vibrator's or no data. */
static ttiw_trace_kind kind_of(int64_t code, bool as_release_1_0)
{
    if ((code >= 2 && code <= 10) || (code >= 18 && code <= 22))
        return TTIW_DEAD_TRACE;
    if (code < VERTICAL || code > RADIAL || as_release_1_0)
        return TTIW_PRESSURE_TRACE;
    return code >= ROTATED_VERTICAL ? TTIW_ROTATED_TRACE : (ttiw_trace_kind)(TTIW_VERTICAL_TRACE + code - VERTICAL);
}

double ttiw_vertical_field(const ttiw_records *records, const ttiw_recorded_trace *trace, int byte)
{
    return trace->file->segy.metres * ttiw_segy_scaled(&trace->header, byte, TTIW_TRACE_ELEVATION_SCALAR,
                                                       records->settings->hints.elevation_scalar);
}

static double depth_of(const ttiw_records *records, const ttiw_recorded_trace *trace, bool source)
{
    const ttiw_depth_field field = source ? records->settings->source_depth : records->settings->receiver_depth;
    if (field == TTIW_DEPTH_BY_WATER)
        return fabs(ttiw_vertical_field(records, trace,
                                        source ? TTIW_TRACE_SOURCE_WATER_DEPTH : TTIW_TRACE_RECEIVER_WATER_DEPTH));
    const int datum = source ? TTIW_TRACE_SOURCE_DATUM : TTIW_TRACE_RECEIVER_DATUM;
    const int elevation = source ? TTIW_TRACE_SOURCE_ELEVATION : TTIW_TRACE_RECEIVER_ELEVATION;
    const int byte = field == TTIW_DEPTH_BY_DATUM ? datum : elevation;
    /* Adding zero turns -0 into 0, since positions are hashed and printed. */
    return records->elevation_sign * ttiw_vertical_field(records, trace, byte) +
           (source ? ttiw_vertical_field(records, trace, TTIW_TRACE_SOURCE_DEPTH) : 0) + 0.0;
}

static void place(const ttiw_records *records, const ttiw_recorded_trace *trace, bool source, double position[3])
{
    for (int a = 0; a < 2; a++)
        position[a] = trace->file->segy.metres *
                      ttiw_segy_scaled(&trace->header, (source ? TTIW_TRACE_SOURCE_X : TTIW_TRACE_RECEIVER_X) + 4 * a,
                                       TTIW_TRACE_COORDINATE_SCALAR, records->settings->hints.coordinate_scalar);
    position[2] = depth_of(records, trace, source);
}

ttiw_status ttiw_records_read(ttiw_records *records, int64_t trace, ttiw_recorded_trace *out)
{
    const ttiw_segy_header *header = &out->header;
    TTIW_TRY(ttiw_segy_set_seek(&records->files, trace, &out->file));
    out->number = trace - out->file->first;
    TTIW_TRY(ttiw_segy_read_header(records->ctx, &out->file->segy, out->number, &out->header));
    out->kind = kind_of(ttiw_segy_field(header, TTIW_TRACE_KIND, 2), records->settings->hints.as_release_1_0);
    out->delay = ttiw_segy_delay(header, out->file->segy.su) / 1e3;
    out->source = out->receiver = (ttiw_station){
        .amplitude = 1, .shot = ttiw_segy_field(header, records->settings->hints.shot_byte, 4), .entry = trace + 1};
    out->placed = true;
    if (records->relations) {
        out->placed =
            ttiw_relations_find(records->relations, out->source.shot, ttiw_segy_field(header, TTIW_TRACE_CHANNEL, 4),
                                out->source.position, out->receiver.position);
    } else {
        place(records, out, true, out->source.position);
        place(records, out, false, out->receiver.position);
    }
    out->receiver.component = records->components[out->kind];
    if (records->settings->reciprocal.on) {
        const ttiw_station source = out->source;
        out->source = out->receiver;
        out->receiver = source;
    }
    return TTIW_OK;
}
