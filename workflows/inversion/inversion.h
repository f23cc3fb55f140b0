/*
 * Full-waveform inversion, and least-squares migration. The work goes band by band, from low frequencies to high, and
 * the solver is set up anew for each band's wavelet.
 *
 *     iterations.c      the loop over bands and iterations
 *     lbfgs.c           one iteration: a direction, and a search along it
 *     objective.c       the misfit and its gradient, summed over shots
 *     comparison.c      one shot's records against its modelled traces
 *     misfit.c          the misfits; matching.c wraps them in an estimate of the wavelet
 *     band.c            a band's filter and its wavelet
 *     unknowns.c        from the optimiser's vector to the solver's parameters, and their bounds
 *     preconditioner.c  from a gradient to a likely update
 *     saved_state.c     what a stopped run resumes from
 *     model_files.c     the outputs
 */
#ifndef TTIW_INVERSION_H
#define TTIW_INVERSION_H

#include "workflows/run/run.h"

extern const ttiw_workflow ttiw_inversion;

/* The folder beside the output that has each iteration's model, to free(); NULL if memory ran out. */
char *ttiw_name_iterations_folder(const ttiw_solver *solver);
#define TTIW_MISFIT_FILE "misfit.csv"

#endif
