/* What the user says of the sources, the receivers, the wavelet and the time axis. */
#ifndef TTIW_ACQUISITION_SETTINGS_H
#define TTIW_ACQUISITION_SETTINGS_H

#include "acquisition/station.h"
#include "base/setting.h"
#include "io/volume.h"

typedef enum { TTIW_NO_STATIONS, TTIW_ONE_POSITION, TTIW_LINE, TTIW_PATCH, TTIW_LISTED } ttiw_station_form;

typedef struct ttiw_station_settings {
    ttiw_station_form form;
    ttiw_input input; /* The numbers of a position, line or patch; or a table, an array or shot records. */
} ttiw_station_settings;

typedef enum { TTIW_GUESS_ELEVATIONS, TTIW_ELEVATIONS_UP, TTIW_ELEVATIONS_DOWN } ttiw_elevations;

/*
 * The field of trace headers or of SPS that gives a station's depth. If the user has not stated one, it is the
 * elevation, with a warning if that looks empty.
 */
typedef enum {
    TTIW_DEPTH_UNSTATED,
    TTIW_DEPTH_BY_ELEVATION,
    TTIW_DEPTH_BY_WATER,
    TTIW_DEPTH_BY_DATUM
} ttiw_depth_field;

typedef struct ttiw_sps_settings {
    ttiw_input sources, receivers, relations; /* The first two count only if the third has a path. */
} ttiw_sps_settings;

typedef struct ttiw_survey_settings {
    ttiw_station_settings sources, receivers;
    ttiw_number position_unit; /* In metres. If the user has not stated it, positions that look wrong are refused. */
    ttiw_switch simultaneous, moving;
    ttiw_numbers shots; /* The first, the last and the step, as far as they are given. */
    bool drop_outside;
    ttiw_file_hints hints;
    ttiw_elevations elevations;
    ttiw_depth_field source_depth, receiver_depth;
    ttiw_sps_settings sps;
    ttiw_component force;
    ttiw_numbers components; /* Each is a ttiw_component. With none, it is the pressure. */
    ttiw_switch reciprocal;

    /* A workflow that takes shot records as data, and not just for their geometry, sets these. */
    bool reads_samples;
    bool point_sources;                     /* Whether they are to be corrected for a 2-D model. */
    bool mirrored;                          /* Whether the receivers move to their images in the sea surface. */
    ttiw_station_settings modelled_sources; /* The job's own, before the records' replaced them. */
} ttiw_survey_settings;

static inline int ttiw_count_components(const ttiw_survey_settings *settings)
{
    return TTIW_MAX(settings->components.count, 1);
}

static inline ttiw_component ttiw_component_at(const ttiw_survey_settings *settings, int64_t index)
{
    return settings->components.count > 0 ? (ttiw_component)settings->components.values[index] : TTIW_PRESSURE;
}

typedef struct ttiw_wavelet_settings {
    ttiw_input samples; /* A Ricker wavelet if this has neither a path nor an array. */
    ttiw_number frequency, interval, delay;
    double amplitude;
    ttiw_file_hints hints;
} ttiw_wavelet_settings;

typedef struct ttiw_time_settings {
    ttiw_number duration, steps, dt;
    ttiw_number lead; /* How long before time zero the steps begin. If not stated, when the sources do. */
    bool allow_unstable;
    double headroom;   /* The share by which the rock may yet get faster, for an automatic step. */
    bool from_records; /* The length and the sample interval will be read from shot records. */
    ttiw_number sample_interval;
    bool round_interval; /* Whether an automatic interval must be whole microseconds, as in SEG-Y. */
} ttiw_time_settings;

#endif
