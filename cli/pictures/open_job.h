/* A job as far as a picture needs it: its model and its geometry, with no mesh and no backend. */
#ifndef TTIW_OPEN_JOB_H
#define TTIW_OPEN_JOB_H

#include "command.h"

typedef struct opened_job {
    ttiw_settings settings;
    ttiw_setup setup;
} opened_job;

bool is_job_file(const char *path);

/* The struct must stay where it is. Close it even if this fails. */
ttiw_status open_job(const invocation *call, const char *path, opened_job *job);
void close_job(opened_job *job);

/* The shot that --shot numbers, or the first. */
ttiw_status asked_shot(const invocation *call, const ttiw_survey *survey, const ttiw_shot **shot);

#endif
