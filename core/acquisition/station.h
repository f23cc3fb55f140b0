/* A source or a receiver as the user lists it, and a shot's run of them. */
#ifndef TTIW_STATION_H
#define TTIW_STATION_H

#include <stdbool.h>
#include <stdint.h>

#include <ttiwave/ttiwave.h>

/* The pressure, or else a particle velocity or a force along one of the grid's axes. */
typedef enum {
    TTIW_PRESSURE = TTIW_COMPONENT_PRESSURE,
    TTIW_ALONG_X = TTIW_COMPONENT_VX,
    TTIW_ALONG_Y = TTIW_COMPONENT_VY,
    TTIW_ALONG_Z = TTIW_COMPONENT_VZ,
    TTIW_COMPONENTS
} ttiw_component;

/* Whether a number in a caller's table is one of those. */
static inline bool ttiw_is_component(double code)
{
    return code >= 0 && code < TTIW_COMPONENTS && code == (int)code;
}

typedef struct ttiw_station {
    double position[3];
    double amplitude, delay; /* Of a source. */
    int64_t shot;
    int64_t entry;            /* Its line, trace or place in a list, from 1, for messages. */
    ttiw_component component; /* Of a receiver in shot records that are data. */
} ttiw_station;

typedef struct ttiw_station_group {
    int64_t shot, first, count;
} ttiw_station_group;

#endif
