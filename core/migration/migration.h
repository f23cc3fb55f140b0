/* Reverse-time migration: records -> muted gathers -> an image for each shot -> a stack -> volumes. */
#ifndef TTIW_MIGRATION_H
#define TTIW_MIGRATION_H

#include "solver/solver.h"

#define TTIW_MIGRATED_IMAGES (1u << TTIW_IMAGE_MODULUS | 1u << TTIW_IMAGE_ENERGY)

/* What a shot, and the stack, hold at each node. */
enum { TTIW_REFLECTIVITY, TTIW_LIGHT, TTIW_STACKED_VALUES };

/* ---- keys.c ---- */

/* Drops what only modelling uses from a job, and names the outputs that it leaves out. */
ttiw_status ttiw_keep_migration_keys(ttiw_job *job);
/* Refuses the job as it was given if its table of sources says what trace headers cannot. */
ttiw_status ttiw_check_source_table(const ttiw_job *given, const ttiw_grid *grid);
/* Gives the job the records' sample interval, and their length unless it has its own. */
ttiw_status ttiw_time_by_records(ttiw_job *job, const ttiw_segy *records);

/* ---- gathers.c ---- */

/* Reads every trace to be migrated, and refuses those that are not finite. */
ttiw_status ttiw_hash_records(const ttiw_solver *solver, uint64_t *hash);
/* Stores [receiver][sample]: what the shot's receivers send back into the earth. */
ttiw_status ttiw_read_gather(const ttiw_solver *solver, const ttiw_shot *shot, double *traces);

/* ---- shot_image.c ---- */

/* Migrates a shot into a new file, which holds the box of its aperture. */
ttiw_status ttiw_migrate_shot(ttiw_solver *solver, int64_t shot, int64_t shots_done, const char *path,
                              uint64_t *checksum);

/* ---- volumes.c ---- */

struct ttiw_slab;
/* Writes the three outputs from the whole stack. */
ttiw_status ttiw_write_volumes(const ttiw_solver *solver, const struct ttiw_slab *stack, const ttiw_draft *drafts);

#endif
