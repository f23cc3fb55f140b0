/* The user's model: its grid, and any box of its properties on demand. No copy of the whole is ever held. */
#ifndef TTIW_MODEL_H
#define TTIW_MODEL_H

#include "base/group.h"
#include "grid/mesh.h"
#include "grid/settings.h"

/* The user's properties sit where the operator's do, delta in place of eta, and Q (or damping) in place of damping. */
enum { TTIW_DELTA = TTIW_ETA, TTIW_ALL_PROPERTIES = (1 << TTIW_PROPERTY_COUNT) - 1 };

/*
 * The parameters are what can be updated and differentiated by: the properties up to the tilt, except f. The
 * illumination borrows f's place, as TTIW_LIGHT, since it goes from the mesh to the model as a gradient does. On a
 * mesh, a change in tilt is three rotations of the symmetry axis, about x, y and z.
 */
enum {
    TTIW_LIGHT = TTIW_F,
    TTIW_UPDATABLE = TTIW_TILT + 1,
    TTIW_ROTATION_X = TTIW_TILT,
    TTIW_MESH_PARAMETERS = TTIW_ROTATION_X + 3
};
#define TTIW_TILT_UNIT (TTIW_PI / 180) /* As a parameter it is in degrees, and as a property in radians. */

typedef struct ttiw_model {
    ttiw_context *ctx;
    const ttiw_model_settings *settings;
    const ttiw_group *world; /* The processes that share the work of going through it; may be NULL. */
    ttiw_volume volumes[TTIW_PROPERTY_COUNT];
    ttiw_grid stored; /* Of the volumes. */
    ttiw_grid grid;   /* Of outputs, updates and gradients: the stored one, or that resampled or extended along y. */
    /* From the stored grid to that one; NULL if they are the same, or if values are only interpolated. */
    struct ttiw_averaging *averaging;

    double to_si[TTIW_PROPERTY_COUNT];
    double azimuth_sign, azimuth_offset; /* Into the grid's own convention. */
    double frequency;                    /* The peak of the job's own wavelet, or 0. */
    double q_omega;                      /* 2 pi q_frequency, if Q is given. */
    double water_vp;                     /* 0 unless water is to be isotropic. */
    double smoothing;                    /* Metres over which epsilon - delta is averaged; 0 for none. */

    /* New values of the operator's first properties, on the model's grid; NULL where there are none. */
    double *updates[TTIW_UPDATABLE];
    int64_t revision; /* Counts the updates, so that anything made from the model can tell that it is out of date. */

    /*
     * A copy of the whole model on the backend's device, which setup/resident_model.h looks after. Bit k of `ahead`
     * says that property k has been updated only there, so the host's values of it are out of date.
     */
    ttiw_device_model resident;
    uint32_t ahead;
    int64_t resident_revision;
} ttiw_model;

/* Where a box's properties go: an array for each that is wanted, packed with z fastest, and NULL for the rest. */
typedef struct ttiw_properties {
    double *of[TTIW_PROPERTY_COUNT];
} ttiw_properties;

/* How a read on a worker thread ended. */
typedef struct ttiw_read_result {
    int error; /* 0, or an errno value. */
    int property;
} ttiw_read_result;

/* The settings must outlive the model. Close the model even if this fails. `frequency` is the source's, or 0. */
ttiw_status ttiw_model_open(ttiw_context *ctx, const ttiw_model_settings *settings, const ttiw_group *world,
                            double frequency, ttiw_model *model);
void ttiw_model_close(ttiw_model *model);

/* Opens another volume, such as a mask, as the model's own are. Close it even if this fails. */
ttiw_status ttiw_model_open_companion(const ttiw_model *model, const ttiw_input *value, ttiw_volume *volume);

/* Settles the stored grid and the model's from the settings and the open volumes. */
ttiw_status ttiw_model_settle_grids(ttiw_model *model);

/* A spacing or a position. One value is all three, and two are x and z of a 2-D model. */
ttiw_status ttiw_read_triple(const ttiw_model *model, const ttiw_numbers *value, double y_if_two, double out[3]);
/* The same for a spacing, whose ratios are limited. */
ttiw_status ttiw_read_spacing(const ttiw_model *model, const ttiw_numbers *value, double out[3]);

/* The user's properties in SI units, on the stored grid. */
ttiw_read_result ttiw_model_read_stored(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);
/* The user's properties, with damping in place of Q, on the model's grid. */
ttiw_read_result ttiw_model_read_sampled(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);

/*
 * The operator's properties on the model's grid, as they were before any update.
 * Ask for vp with any of them, and for epsilon and f with eta, since the conversion uses those.
 */
ttiw_read_result ttiw_model_read(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);
/* The same, as they are now. */
ttiw_read_result ttiw_model_read_current(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);
/* The properties from vp to f at the node nearest to a point: as they are now, or before any update. */
ttiw_read_result ttiw_model_read_near(const ttiw_model *model, const double node[3], bool original,
                                      double values[TTIW_PROPERTY_COUNT]);

/* In place: makes water isotropic, turns delta into eta, and the azimuth into the grid's convention. */
void ttiw_model_convert(const ttiw_model *model, int64_t nodes, const ttiw_properties *out);
/* In place: turns eta back into delta, and the azimuth into the user's convention. */
void ttiw_model_unconvert(const ttiw_model *model, int64_t nodes, const ttiw_properties *out);
ttiw_status ttiw_model_status(const ttiw_model *model, ttiw_read_result result);

/* Sets model->smoothing. `vp` is that at the worst jump, or 0 if there is none. */
ttiw_status ttiw_settle_smoothing(ttiw_model *model, double vp, double frequency);
/* Epsilon - delta on the model's grid, averaged. */
ttiw_read_result ttiw_read_smooth_anellipticity(const ttiw_model *model, const ttiw_box *box, double *out);

static inline bool ttiw_model_is_updated(const ttiw_model *model)
{
    bool any = false;
    for (int k = 0; k < TTIW_UPDATABLE; k++)
        any |= model->updates[k] != NULL;
    return any;
}

static inline const ttiw_provenance *ttiw_property_from(const ttiw_model *model, int property)
{
    return model->settings->properties[property].from;
}

/* The axis along which its files are contiguous. */
int ttiw_model_fastest_axis(const ttiw_model *model);

/* Bit k: the operator's property k is the same everywhere. */
uint32_t ttiw_model_constants(const ttiw_model *model);

#endif
