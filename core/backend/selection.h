/* Chooses the backend and device for a problem. */
#ifndef TTIW_SELECTION_H
#define TTIW_SELECTION_H

#include "backend/binding.h"

/*
 * Binds the backend that the job names or, for auto, the fastest that takes the problem and has the memory.
 * With `quiet`, says nothing of those that it passes over.
 */
ttiw_status ttiw_select_backend(const ttiw_job *job, const ttiw_problem *problem, bool quiet, ttiw_binding *binding);

/* Binds device 0 of a backend, whatever the job asks for. */
ttiw_status ttiw_bind_named(const ttiw_job *job, const char *name, ttiw_binding *binding);

/* Binds the plugin that best stands in for one that lacks the imaging slots: as precise, and then the fastest. */
ttiw_status ttiw_bind_delegate(const ttiw_binding *lacking, const ttiw_problem *problem, ttiw_binding *binding);

/* Sets the problem's type and device from the binding, and drops images that it cannot keep. */
void ttiw_adapt_problem(const ttiw_binding *binding, ttiw_problem *problem);
/* The bytes that a plan would take. Fails if the backend declines. */
ttiw_status ttiw_estimate_bytes(ttiw_binding *binding, const ttiw_problem *problem, int64_t *bytes);

#endif
