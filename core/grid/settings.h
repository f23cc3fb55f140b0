/* What the user says of the earth, of the grid that it is sampled on, and of its boundaries. */
#ifndef TTIW_GRID_SETTINGS_H
#define TTIW_GRID_SETTINGS_H

#include "base/setting.h"
#include "io/volume.h"

/* Spacings and positions have three numbers, or x and z for a 2-D model. One spacing serves every axis. */
typedef struct ttiw_grid_settings {
    ttiw_numbers shape, spacing, origin;
    ttiw_number rotation;
    ttiw_switch mirrored;
    ttiw_numbers resample;
    bool average; /* Whether resampling averages with a windowed sinc, in place of interpolating linearly. */
    ttiw_number extend_y;
} ttiw_grid_settings;

typedef enum { TTIW_FROM_GRID_X, TTIW_FROM_WORLD_X, TTIW_FROM_NORTH } ttiw_azimuth_convention;

typedef struct ttiw_model_settings {
    ttiw_grid_settings grid;
    ttiw_file_hints hints;

    /*
     * In the operator's order, with delta in place of eta. One number is a constant, two are the range of a random
     * property, and more are layers.
     */
    ttiw_input properties[TTIW_PROPERTY_COUNT];
    bool has_q; /* Q stands in place of the damping. */
    ttiw_number q_frequency;
    double layer_dip;

    /* Each is its unit's size in SI. Where the user has not stated one, values that look wrong are refused. */
    ttiw_number velocity_unit, density_unit, angle_unit;
    ttiw_azimuth_convention azimuth_convention;
    bool flip_tilt, clamp;

    double water_vp;             /* Nodes up to this speed are made isotropic; 0 for none. */
    ttiw_number smoothing;       /* Metres over which epsilon - delta is averaged. */
    bool smooth_half_wavelength; /* In place of a number of metres. */
} ttiw_model_settings;

typedef struct ttiw_boundary_settings {
    ttiw_number absorbing; /* Cells. */
    ttiw_switch free_surface;
    ttiw_number aperture; /* Metres. */
} ttiw_boundary_settings;

#endif
