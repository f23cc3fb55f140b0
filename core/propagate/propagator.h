/*
 * Advances wavefields on one subgrid, on one device or with a domain on each of a group's. It does not know what they
 * are for. Its boxes are in the subgrid's padded frame.
 */
#ifndef TTIW_PROPAGATOR_H
#define TTIW_PROPAGATOR_H

#include "backend/point_set.h"
#include "grid/speed_map.h"
#include "propagate/halo_routes.h"

/*
 * Work that lasts from one public call to the next and relies on the states, such as a shot that is stepped by hand. It
 * is ended before anything else uses them. Its owner recognises it by comparing `end` with its own function.
 */
typedef struct ttiw_held_work {
    void (*end)(void *work);
    void *work;
} ttiw_held_work;

typedef struct ttiw_propagator {
    /* Its owner sets these, and zeroes the rest. They must outlive it. */
    ttiw_context *ctx;
    ttiw_binding *backend;
    const ttiw_method *method;
    const ttiw_group *domains; /* The processes that share each shot; NULL if this one has it to itself. */

    /* Made for the first shot, and kept while later ones have the same subgrid and the model is not updated. */
    ttiw_engine engine;
    ttiw_subgrid subgrid;
    ttiw_speed_map speeds;
    ttiw_halo_routes halos;
    bool loaded, at_rest;
    int64_t loaded_revision, loaded_resident_revision; /* Of the model. */
    ttiw_held_work held;

    ttiw_statistics statistics;
    double exchange_seconds; /* Passing halos between processes, and waiting for them. */
} ttiw_propagator;

/*
 * Readies the backend for a shot on a subgrid, with at least these states and images. The first states, one for each
 * shot of a full batch, are zeroed or given the random start. Any others hold what was left in them.
 */
ttiw_status ttiw_propagator_begin(ttiw_propagator *propagator, const ttiw_subgrid *subgrid, int32_t states,
                                  uint32_t imaged);

void ttiw_end_held_work(ttiw_propagator *propagator);

/* The model's copy on the device, with its box in the held frame. */
ttiw_device_model ttiw_resident_model_in(const ttiw_propagator *propagator, const ttiw_device_model *resident);

/* Frees the device's memory. The propagator can still begin another shot. */
void ttiw_propagator_unload(ttiw_propagator *propagator);
/* The same, when it will begin no more. */
void ttiw_propagator_close(ttiw_propagator *propagator);
#define TTIW_SCOPED_PROPAGATOR __attribute__((cleanup(ttiw_propagator_close)))

/* One time step, inside the box unless that is NULL, with a row of the sources' samples. */
ttiw_status ttiw_propagator_step(ttiw_propagator *propagator, ttiw_states states, const ttiw_box *box,
                                 const ttiw_point_set *sources, int64_t row);
/*
 * Its two halves. The first steps and injects. The second filters a thin layer, with `forward` as in ttiw_filtering,
 * and swaps the time levels.
 */
ttiw_status ttiw_propagator_advance(ttiw_propagator *propagator, ttiw_states states, const ttiw_box *box,
                                    const ttiw_point_set *sources, int64_t row);
ttiw_status ttiw_propagator_finish_step(const ttiw_propagator *propagator, ttiw_states states, const ttiw_box *box,
                                        int32_t forward);

/*
 * Gives an engine a subgrid's properties and filters, and adds the properties to a map of the padded box unless that is
 * NULL.
 */
ttiw_status ttiw_load_subgrid(const ttiw_engine *engine, const ttiw_subgrid *subgrid, ttiw_speed_map *speeds);
/* For the points of an engine that holds this subgrid. */
ttiw_medium_reader ttiw_reader_of(const ttiw_subgrid *subgrid);

/* Fills both time levels of a state with the benchmark's wavefield. */
ttiw_status ttiw_fill_with_noise(const ttiw_propagator *propagator, int32_t state);

#endif
