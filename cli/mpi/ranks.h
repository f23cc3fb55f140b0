/* The command as one of several MPI ranks. Only rank 0 prints results, and a failure on any ends the job through it. */
#ifndef TTIW_RANKS_H
#define TTIW_RANKS_H

#include <limits.h>
#include <sys/types.h>

#include "command.h"

/* ---- launcher.c ---- */

/* Some launchers give each process its rank, and tell only MPI how many there are. */
#define UNKNOWN_SIZE INT_MAX

/* What the launcher's environment says. Without one, this is rank 0 of 1. */
typedef struct launch {
    int rank, size;
    int host_rank, host_size; /* 0 and 1 if it does not say. */
} launch;

launch how_launched(void);
/* For an error that every rank meets before they have joined. Returns only on rank 0. */
void leave_it_to_rank_0(void);
/*
 * For ranks that cannot join: one fails, and the others exit. If their number is unknown, rank 0 may be the only one,
 * so it goes on alone, and the failure is rank 1's.
 */
ttiw_status refuse_other_ranks(ttiw_context *ctx, const char *remedy);

/* The process that started the ranks on this host, behind any scripts. 0 if none is recognised. */
pid_t find_launcher(void);

/* How the launcher bound the ranks to cores. If they give different answers, the last in this list counts. */
typedef enum { BINDING_UNKNOWN, BOUND_BY_DEFAULT, BOUND_AS_ASKED } core_binding;
core_binding how_bound(void);

/* ---- agreement.c ---- */

/* Joins the other ranks, if there are any and it is not to work alone, and takes a share of the host's cores. */
ttiw_status join_or_work_alone(ttiw_context *ctx, bool alone, ttiw_processes *processes);
/* Refuses a number of ranks that cannot be divided into groups for the job's domains. */
ttiw_status check_rank_count(const invocation *call, ttiw_number domains);
/* Makes sure that all ranks have the same job, says what they run on, and groups those that share a shot. */
ttiw_status agree_on_job(ttiw_solver *solver);

/* ---- cores.c ---- */

/* Shares out the cores among the ranks on a host. Call it before any thread is started. */
ttiw_status take_own_cores(ttiw_context *ctx, const ttiw_processes *processes);
/* The same for a process that joins no others, and has only the launcher's word for its place on the host. */
void take_cores_alone(int host_rank, int host_ranks);

/* ---- world.c and dispatch.c, or absent.c in a build without MPI ---- */

ttiw_status join_ranks(ttiw_context *ctx, ttiw_processes *processes);
/* Divides the ranks into groups of this size, and gives this rank's. */
ttiw_status form_domain_groups(ttiw_context *ctx, int size, const ttiw_group **own);
/* On rank 0, answers the others. True once the job has failed. Call it often. */
bool attend_to_ranks(void);
/* As ttiw_solver_run, with the shots handed out among the groups. */
ttiw_status run_on_ranks(ttiw_solver *solver);
/* The job's status, for the one rank that is to report it. Any other that has failed waits here to be ended. */
ttiw_status settle_outcome(ttiw_context *ctx, ttiw_status status);
/* After a failure, ends every rank. */
void leave_ranks(int exit_status);

#endif
