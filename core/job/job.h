/* A job: each key's parsed value, and where it came from. */
#ifndef TTIW_JOB_H
#define TTIW_JOB_H

#include "base/setting.h"
#include "job/value.h"

/* A key of a [backend.NAME] section. */
typedef struct ttiw_job_option {
    char *name; /* "backend.NAME.key". */
    ttiw_value value;
} ttiw_job_option;

struct ttiw_job {
    ttiw_context *ctx;
    char *file; /* The latest loaded, or NULL. */
    int loads;  /* How many files have been loaded. */
    ttiw_value values[TTIW_KEY_COUNT];
    ttiw_job_option *options;
    int64_t option_count;
};

/* With every key at its default. */
ttiw_status ttiw_job_allocate(ttiw_context *ctx, ttiw_job **out);
void ttiw_job_free(ttiw_job *job);
ttiw_status ttiw_job_copy(const ttiw_job *job, ttiw_job **out);

/* Sets a key, named in lower case. NULL text unsets it. `job_file` is NULL if the text comes from a call. */
ttiw_status ttiw_job_assign(ttiw_job *job, const char *name, const char *text, const char *job_file, int line);
ttiw_status ttiw_job_assign_array(ttiw_job *job, const char *name, const ttiw_array *array);
/* Sets the keys that an INI file holds. A bad file changes nothing. */
ttiw_status ttiw_job_read_file(ttiw_job *job, const char *path);

ttiw_provenance ttiw_value_provenance(const char *name, const ttiw_value *value);

#endif
