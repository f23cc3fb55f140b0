/* The user's model: its grid, and any box of its properties on demand. No copy of the whole is ever held. */
#ifndef TTIW_MODEL_H
#define TTIW_MODEL_H

#include "config/job.h"
#include "io/volume.h"

/* The job's properties sit where the operator's do, delta in place of eta, and Q (or damping) in place of damping. */
enum { TTIW_DELTA = TTIW_ETA, TTIW_UPDATABLE = TTIW_ETA + 1, TTIW_ALL_PROPERTIES = (1 << TTIW_PROPERTY_COUNT) - 1 };

typedef struct ttiw_model {
    const ttiw_job *job;
    ttiw_key keys[TTIW_PROPERTY_COUNT];
    ttiw_volume volumes[TTIW_PROPERTY_COUNT];
    ttiw_grid stored; /* Of the volumes. */
    ttiw_grid grid;   /* Computed on: resampled, or extended along y. */

    double to_si[TTIW_PROPERTY_COUNT];
    double azimuth_sign, azimuth_offset; /* Into the grid's own convention. */
    double q_omega;                      /* 2 pi q_frequency, if the job gives Q. */
    double water_vp;                     /* 0 unless water is to be isotropic. */
    double smoothing;                    /* Metres over which epsilon - delta is averaged; 0 for none. */
    double *updates[TTIW_UPDATABLE]; /* Of the operator's first properties, on the computed grid; NULL where none was
                                        made. */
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

ttiw_file_hints ttiw_job_file_hints(const ttiw_job *job);

/* The job must outlive the model. Close the model even if this fails. `frequency` is the source's, or 0. */
ttiw_status ttiw_model_open(const ttiw_job *job, double frequency, ttiw_model *model);
void ttiw_model_close(ttiw_model *model);

/* Settles the stored and computed grids from the job and the open volumes. */
ttiw_status ttiw_model_settle_grids(ttiw_model *model);

/* The job's properties in SI units, on the stored grid. */
ttiw_read_result ttiw_model_read_stored(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);
/* The job's properties, with damping in place of Q, on the computed grid. */
ttiw_read_result ttiw_model_read_sampled(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);

/* The operator's, on the computed grid, without updates. Wanting any, want vp; wanting eta, want epsilon and f. */
ttiw_read_result ttiw_model_read(const ttiw_model *model, const ttiw_box *box, const ttiw_properties *out);
/* In place: makes water isotropic, turns delta into eta, and the azimuth into the grid's convention. */
void ttiw_model_convert(const ttiw_model *model, int64_t nodes, const ttiw_properties *out);
ttiw_status ttiw_model_status(const ttiw_model *model, ttiw_read_result result);

/* For a job that asks for it. `vp` is that at the worst jump, or 0 if there is none. */
ttiw_status ttiw_settle_smoothing(ttiw_model *model, double vp, double frequency);
/* Epsilon - delta on the computed grid, averaged. */
ttiw_read_result ttiw_read_smooth_anellipticity(const ttiw_model *model, const ttiw_box *box, double *out);

/* Bit k: the operator's property k is the same everywhere. */
uint32_t ttiw_model_constants(const ttiw_model *model);

#endif
