/* Turns a shot's records into what its receivers send back into the earth. */
#ifndef TTIW_CONDITIONING_H
#define TTIW_CONDITIONING_H

#include "acquisition/trace_filter.h"
#include "workflows/migration/migration.h"

/* A source or a receiver. */
typedef struct ttiw_site {
    double node[3]; /* Fractional, of the model. In a mirror migration it may be above that. */
    ttiw_component component;
    double sensitivity; /* As ttiw_find_sensitivity gives it. */
    double vp, density;
    double offset; /* The horizontal distance from the source, in metres. */
    double weight; /* That its trace has been given; 0 if it is dead, or left out. */
} ttiw_site;

typedef struct ttiw_shot_record {
    const ttiw_setup *setup;
    const ttiw_shot *shot;
    ttiw_geometry geometry;
    ttiw_site source, *receivers;
    double *traces;         /* [receiver][sample]. */
    float *predicted;       /* The same, for what the migration's own model gives; NULL if that is not needed. */
    double strength;        /* Of the recorded direct arrivals, over the predicted ones; 0 if they do not look alike. */
    bool mutes_every_depth; /* As release 1.0 did, which never subtracted the predicted arrival. */
} ttiw_shot_record;

/* Whether any receiver is so far from its source's depth that the image subtracts its direct arrival. */
ttiw_status ttiw_find_far_receiver(const ttiw_setup *setup, bool *found);

/* Reads the geometry, and makes room for the traces. Close the record even if this fails. */
ttiw_status ttiw_shot_record_open(const ttiw_solver *solver, const ttiw_shot *shot, bool for_reflectivity,
                                  ttiw_shot_record *record);
void ttiw_shot_record_close(ttiw_shot_record *record);

/* In metres, between two fractional nodes. */
double ttiw_offset_between(const ttiw_grid *grid, const double from[3], const double to[3]);
/* Linearly, at a fractional index. Past the ends it keeps their values. */
double ttiw_interpolate_table(const double *values, int64_t count, double at);

/* Each reads the traces anew. The predicted ones must have been stored, if there is room for them. */
ttiw_status ttiw_condition_for_image(ttiw_shot_record *record);
ttiw_status ttiw_condition_for_reflectivity(ttiw_shot_record *record);

/* ---- direct_arrivals.c ---- */

typedef bool (*ttiw_receiver_choice)(const ttiw_shot_record *record, const ttiw_site *receiver);
ttiw_status ttiw_remove_direct_arrivals(ttiw_shot_record *record, ttiw_receiver_choice chosen);

/* ---- shaping.c ---- */

/* Multiplies the gains by those of the user's band, if there is one. */
void ttiw_limit_band(const ttiw_numbers *corners, ttiw_trace_filter *filter);
/* Sets the gains that make a reflection's image a zero-phase wavelet, of the height that fold.c expects. */
ttiw_status ttiw_shape_for_reflectivity(const ttiw_shot_record *record, ttiw_trace_filter *filter);

/* The echo from a free surface. */
typedef struct ttiw_ghost {
    double delay; /* After a vertical wave. */
    double sign;  /* -1 for the pressure, 1 for vertical motion, and between for a mixture. */
    bool present;
} ttiw_ghost;

/* That of the receivers that take part, on average. */
ttiw_ghost ttiw_mean_ghost(const ttiw_shot_record *record);
/* What its ghost and its direction do to a receiver's part in the image, over what the shaping allowed for. */
double ttiw_receiver_response(const ttiw_shot_record *record, ttiw_ghost mean, const ttiw_site *receiver,
                              double cosine);

#endif
