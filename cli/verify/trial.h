/* A plugin and the reference side by side on one small rough medium, and ways to compare what they hold. */
#ifndef TTIW_VERIFY_TRIAL_H
#define TTIW_VERIFY_TRIAL_H

#include "command.h"

/* FIELDS counts p and m at two time levels. MOST_FIELDS also counts the arrays that a plugin may add. */
enum { FIELDS = TTIW_USUAL_FIELDS, MOST_FIELDS = TTIW_FIELD_IMAGE };

typedef enum { MEDIUM_ROUGH, MEDIUM_UNIFORM, MEDIUM_VTI, MEDIUM_ISOTROPIC, MEDIUM_KINDS } medium_kind;

typedef struct trial_case {
    int64_t shape[3];
    int order, free_surface;
    medium_kind medium;
    int32_t states; /* 0 stands for 1. */
    bool imaged, collocated;
    uint64_t features;
    const char *spacing; /* As grid.spacing; NULL for the usual one. */
} trial_case;

typedef struct trial {
    const invocation *call;
    ttiw_context *ctx;
    ttiw_solver *solver;
    ttiw_binding reference;
    ttiw_engine subject, judge; /* The plugin that is verified, and the reference. */
    ttiw_box whole;
    int64_t nodes;
    int images;        /* How many there are, if the case has any. */
    double *states[3]; /* Scratch, each for a state, with field k at k * nodes. */
    double *metric;
    uint64_t position; /* In the random stream. */
} trial;

/* Every state starts at rest. Close the trial even if this fails. */
ttiw_status open_trial(const invocation *call, const trial_case *spec, trial *t);
void close_trial(trial *t);
#define SCOPED_TRIAL __attribute__((cleanup(close_trial)))

/* Puts words in front of a failure's message. */
ttiw_status explain(const trial *t, ttiw_status status, const char *words);

/* Fails with TTIW_ERR_UNSUPPORTED unless the slot is present. */
ttiw_status require_slot(const trial *t, bool present);
/* 2 for p and m, or 1 if the plugin keeps only p. */
int fields_at_a_level(const trial *t);
/* Cycles through those of the FIELDS that the plugin keeps. */
int32_t usual_field(const trial *t, int turn);

/* Uniform in [low, high), and exact in float32. */
double draw(trial *t, double low, double high);
int64_t draw_below(trial *t, int64_t count);
ttiw_box draw_box(trial *t);

/* These move all the arrays that the engine describes. A usual field that it lacks reads as zero. */
ttiw_status get_state(const trial *t, const ttiw_engine *engine, int32_t state, double *values);
ttiw_status put_state(const trial *t, const ttiw_engine *engine, int32_t state, const double *values);
/* Gives a state the same random values on both engines, and leaves them in t->states[0]. */
ttiw_status randomise_state(trial *t, int32_t state);
/* The same for the images. `size` is about what a correlation adds to those of the stiffness, so neither hides. */
ttiw_status randomise_images(trial *t, double size);
ttiw_status advance(const trial *t, const ttiw_engine *engine, ttiw_states states, int steps);

/*
 * These fail with STATUS_WRONG, naming the worst node and where the others lie. The tolerance is a share of the largest
 * expected value.
 */
ttiw_status expect_close(const trial *t, const double *values, const double *expected, int64_t count, double tolerance);
double round_off(const trial *t);
ttiw_status expect_state(const trial *t, int32_t state, const double *expected, double tolerance);
ttiw_status expect_agreement(const trial *t, int32_t state);
ttiw_status expect_images_agree(const trial *t);

/* A check returns TTIW_ERR_UNSUPPORTED if the plugin lacks its slot. */
typedef ttiw_status check_function(trial *t);
check_function check_nothing, check_start, check_transfers, check_swap, check_steps, check_boxes, check_split_boxes,
    check_restoring, check_states, check_rewriting;
check_function check_wait, check_host_memory, check_estimate, check_zero, check_copy, check_norm, check_points,
    check_scatter, check_correlate, check_stream, check_mark;
check_function check_plans_in_turn, check_plans_on_threads, check_compression;
check_function check_filter, check_filter_correlation, check_filtered_steps, check_state_layout;
check_function check_device_copies, check_device_fields, check_device_limit, check_device_loading,
    check_device_gradients;

#endif
