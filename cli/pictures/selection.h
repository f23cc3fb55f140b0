/* An open file, and which of its traces a picture shows. In a slice of a grid, a trace is a line of nodes. */
#ifndef TTIW_PICTURES_SELECTION_H
#define TTIW_PICTURES_SELECTION_H

#include "files/input.h"
#include "pictures/open_job.h"
#include "pictures/section.h"

typedef enum { HOLDS_JOB, HOLDS_VOLUME, HOLDS_SNAPSHOTS, HOLDS_SHOTS, HOLDS_IMAGE_GATHERS } contents;

/* A plane of nodes. */
typedef struct slicing {
    int normal, axes[2];
    int64_t node;
} slicing;

typedef struct selection {
    ttiw_context *ctx;
    const char *path;
    contents holds;
    section layout; /* With every sample on its axes, and no values. */
    /* Reads one of the traces, counted through all panels in the file's order. */
    ttiw_status (*read)(const struct selection *from, int64_t trace, double *samples);
    int64_t *order; /* Of a panel's traces from left to right; NULL if that is the file's. */

    opened_job job;
    int property;
    double *properties; /* Room for a trace of each. */
    input in;

    /* Of a job, a volume or snapshots. A spacing of 0 is unknown. */
    ttiw_grid grid;
    slicing cut;
    int64_t frame;

    /* Of shots or image gathers. */
    int64_t *traces;     /* Where each trace of the shot is in the file, or the first of each gather. */
    trace_place *places; /* Of a shot's traces, if they have headers. */
} selection;

static inline bool is_gridded(const selection *from)
{
    return from->holds <= HOLDS_SNAPSHOTS;
}

/* ---- selection.c ---- */

/*
 * Opens a file, and finds what it holds. `kind` is as for open_input. The struct must stay where it is. Close it even
 * if this fails.
 */
ttiw_status open_selection(const invocation *call, const char *path, const char *kind, selection *out);
void close_selection(selection *from);

/* Picks the traces that the flags ask for. */
ttiw_status select_traces(const invocation *call, selection *from);
/* Picks the traces of a second file that are subtracted from the first's, which they must match. */
ttiw_status select_same_traces(const invocation *call, const selection *first, selection *from);

/* ---- slice.c ---- */

/* Sets the plane from --slice. */
ttiw_status choose_slice(const invocation *call, selection *from);
/* Lays out the plane that is set. */
ttiw_status select_slice(const invocation *call, selection *from);
/* The nodes of one of its traces. */
ttiw_box box_of_trace(const selection *from, int64_t trace);
/* Gives a grid of unknown spacing the other's, which must then have the same shape. */
ttiw_status share_grid(selection *image, selection *model);
/* Picks the plane of a model that an image's slice lies in, on the image's axes. */
ttiw_status select_under(const invocation *call, const selection *image, selection *model);

/* ---- select_model.c ---- */

/* Picks the property of a job's model that --property names. */
ttiw_status select_property(const invocation *call, selection *from);
/* Marks the symmetry axes, the sources and one shot's receivers. */
ttiw_status mark_job(const invocation *call, selection *from);

/* ---- select_shot.c ---- */

ttiw_status select_shot(const invocation *call, selection *from);

/* ---- select_image_gathers.c ---- */

ttiw_status select_image_gathers(const invocation *call, selection *from);

/* ---- across.c ---- */

/* Sorts a panel's traces by these positions, which may have been rounded by up to `rounding`, and sets its axis. */
ttiw_status place_traces(selection *from, const double *positions, double rounding, const char *label);
/* Places a shot's traces as --across asks, or else by whatever varies evenly in their headers. */
ttiw_status choose_across(const invocation *call, selection *from);

#endif
