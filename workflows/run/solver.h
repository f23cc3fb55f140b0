/* A solver: a job made ready for one workflow. Only workflows, and the layers above them, know of it. */
#ifndef TTIW_SOLVER_H
#define TTIW_SOLVER_H

#include "workflows/run/outputs.h"
#include "workflows/run/workflow.h"
#include "workflows/wavefield/storage_plan.h"

struct ttiw_solver {
    ttiw_context *ctx;
    const ttiw_workflow *workflow;
    ttiw_settings settings;
    ttiw_setup setup;
    ttiw_outputs outputs;
    ttiw_propagator propagator;
    ttiw_storage storage;    /* Planned when first needed. */
    ttiw_iteration *history; /* Of its latest inversion. */
    int64_t history_count;
    uint64_t whole_wavelet_hash; /* Of an inversion's wavelet, before it is filtered to a band. */
    ttiw_group *own_group;       /* To free(): the processes that a client of the library has given it. */

    /* With parallel.devices, a run gives each device but the first a solver of its own, made from these settings. */
    ttiw_settings for_helpers;
    int32_t *devices;
    int device_count;
    const ttiw_solver *leader; /* Of such a solver, which follows its plan; otherwise NULL. */
};

/* Whether that release began the solver's run, and so decides how the other shots are done. */
static inline bool ttiw_resumes_release_1_0(const ttiw_solver *solver)
{
    return solver->settings.survey.hints.as_release_1_0;
}

/* Set the first three members, and zero the rest. Close the solver even if this fails; that leaves its settings. */
ttiw_status ttiw_solver_open(ttiw_solver *solver, const ttiw_processes *processes);
void ttiw_solver_close(ttiw_solver *solver);

ttiw_status ttiw_solver_update(ttiw_solver *solver, const ttiw_parameter_views *values);
/* Gives a solver the updates that another of the same job has had. */
ttiw_status ttiw_copy_updates(ttiw_solver *solver, const ttiw_solver *from);
ttiw_status ttiw_solver_change_shot(ttiw_solver *solver, int64_t index, const ttiw_shot_change *change);

/* Refuses to step without a process for each domain. */
ttiw_status ttiw_check_domain_group(const ttiw_solver *solver);
/* As ttiw_propagator_begin, on the shot's subgrid. */
ttiw_status ttiw_begin_shot(ttiw_solver *solver, const ttiw_shot *shot, int32_t states, uint32_t imaged);

#endif
