/* A validated job, and the engine that its shots run on. */
#ifndef TTIW_SOLVER_H
#define TTIW_SOLVER_H

#include "acquisition/survey.h"
#include "backend/point_set.h"
#include "imaging/storage.h"
#include "solver/outputs.h"
#include "solver/timing.h"

struct ttiw_solver {
    ttiw_context *ctx;
    ttiw_job *job;
    ttiw_wavelet wavelet; /* All zeros if there is no source. */
    ttiw_model model;
    ttiw_scan scan;
    ttiw_window window; /* Of the whole model. */
    ttiw_survey survey;
    uint64_t data_hash; /* Of the records to migrate, once a run has read them. */
    ttiw_timing timing;
    ttiw_outputs outputs;
    double cells_per_wavelength, safe_frequency, dispersion_error;
    char advice[TTIW_MESSAGE_BYTES]; /* Lines. */

    ttiw_binding backend;
    int64_t device_bytes;
    int32_t batch; /* The most shots that are stepped together. */
    bool adaptive;
    ttiw_storage storage; /* Planned when first needed. */

    ttiw_engine engine; /* Made for the first shot, and kept while shots share its window. */
    ttiw_speed_map speeds;
    bool loaded, at_rest;
    ttiw_statistics statistics;
    double exchange_seconds; /* Passing halos between processes, and waiting for them. */
};

static inline ttiw_scheme ttiw_solver_scheme(const ttiw_solver *solver)
{
    return (ttiw_scheme){ttiw_job_choice(solver->job, TTIW_KEY_SCHEME),
                         (int)ttiw_job_number(solver->job, TTIW_KEY_ORDER, 0)};
}

static inline bool ttiw_starts_random(const ttiw_solver *solver)
{
    return ttiw_job_choice(solver->job, TTIW_KEY_START) != 0;
}

static inline bool ttiw_has_aperture(const ttiw_solver *solver)
{
    return ttiw_job_value(solver->job, TTIW_KEY_APERTURE)->count > 0;
}

static inline bool ttiw_migrates(const ttiw_solver *solver)
{
    return ttiw_job_given(solver->job, TTIW_KEY_DATA);
}

/* ---- queries.c ---- */

/* Checks a shot's index, and that a caller's array has the shape of its traces. */
ttiw_status ttiw_import_traces(const ttiw_solver *solver, int64_t shot, const ttiw_array *traces, ttiw_view *view);

/* ---- advice.c ---- */

/* Estimates how well the grid and the time step carry the wavelet, and what would make the answer better. */
ttiw_status ttiw_judge_accuracy(ttiw_solver *solver);

/* ---- sizing.c ---- */

ttiw_window ttiw_window_of_shot(const ttiw_solver *solver, const ttiw_shot *shot);
ttiw_window ttiw_largest_window(const ttiw_solver *solver);

/* What a backend is asked for, less the element type and the device. */
ttiw_problem ttiw_problem_of_window(const ttiw_solver *solver, const ttiw_window *window, int32_t states);
/* Settles the backend, the batch and whether the box adapts. */
ttiw_status ttiw_settle_backend(ttiw_solver *solver);
/* ---- staging.c ---- */

/* Readies an engine for a shot's window, with at least these states and images. The batch's states are as a run starts.
 */
ttiw_status ttiw_stage_shot(ttiw_solver *solver, const ttiw_shot *shot, int32_t states, uint32_t imaged);

/* ---- noise.c ---- */

/* Fills both time levels of a state with the benchmark's wavefield. */
ttiw_status ttiw_fill_with_noise(const ttiw_engine *engine, int32_t state);

/* ---- time_loop.c ---- */

/* Which nodes must be right: those that can still be heard, all that waves have reached, or all to round-off. */
typedef enum { TTIW_COVER_HEARD, TTIW_COVER_REACHED, TTIW_COVER_ALL } ttiw_coverage;

typedef struct ttiw_batch {
    const ttiw_shot **shots;
    int32_t count;              /* At most the solver's batch. */
    ttiw_view traces;           /* Indexed by trace and sample, one shot after another. With no data, none are kept. */
    const ttiw_file *snapshots; /* NULL for none. */
    int64_t shots_done, shots_wanted; /* For progress reports, as is the next. */
    int64_t later_steps;              /* That the caller will take afterwards. */
    ttiw_coverage coverage;

    /* For imaging, which has one shot. The box is NULL if the step had nothing to do. */
    int32_t recorded_state;
    ttiw_status (*after_step)(void *argument, int64_t step, const ttiw_box *box);
    void *argument;
} ttiw_batch;

/* Stages the batch, and steps it. */
ttiw_status ttiw_model_batch(ttiw_solver *solver, const ttiw_batch *batch);
ttiw_status ttiw_step_batch(ttiw_solver *solver, const ttiw_batch *batch);

/* Steps inside a box of the whole window unless that is NULL, injects a row of samples, and swaps. */
ttiw_status ttiw_take_step(ttiw_solver *solver, ttiw_states states, const ttiw_box *box, const ttiw_point_set *sources,
                           int64_t row);
ttiw_status ttiw_report_steps(const ttiw_solver *solver, const ttiw_batch *batch, int64_t steps_done);

/* ---- campaign/identity.c ---- */

/* The resolved job as lines of text, with nothing that does not affect the traces. To free(); NULL if memory ran out.
 */
char *ttiw_describe_job(const ttiw_solver *solver, const char *contents);
/* The same as lines of "HASH WHAT", which cover the contents of the input files too. */
char *ttiw_fingerprint_job(const ttiw_solver *solver);

#endif
