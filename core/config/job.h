/* A job: each key's parsed value and where it came from, so that any later complaint can point at its line. */
#ifndef TTIW_JOB_H
#define TTIW_JOB_H

#include "config/value.h"

/* A key of a [backend.NAME] section. */
typedef struct ttiw_backend_option {
    char *name; /* "backend.NAME.key". */
    ttiw_value value;
} ttiw_backend_option;

struct ttiw_job {
    ttiw_context *ctx;
    char *file; /* The latest loaded, or NULL. */
    int loads;
    ttiw_value values[TTIW_KEY_COUNT];
    ttiw_backend_option *options;
    int64_t option_count;
};

ttiw_status ttiw_job_copy(const ttiw_job *job, ttiw_job **out);

/* Sets a key, in lower case, to text from a line of a job file or, if that is NULL, from a call. */
ttiw_status ttiw_job_assign(ttiw_job *job, const char *name, const char *text, const char *job_file, int line);

ttiw_status ttiw_job_unset(ttiw_job *job, const ttiw_key *keys, size_t count);

/* Puts "file:line: key = value" in front of the message, and hands the status back. */
ttiw_status ttiw_blame_value(ttiw_context *ctx, const char *name, const ttiw_value *value, ttiw_status status);
ttiw_status ttiw_blame(const ttiw_job *job, ttiw_key key, ttiw_status status);

#define ttiw_reject(job, key, ...)                                                                                     \
    (ttiw_set_message((job)->ctx, __VA_ARGS__), ttiw_blame(job, key, TTIW_ERR_INPUT), TTIW_ERR_INPUT)

/* Refuses the job for lacking a key. */
void ttiw_explain_missing(const ttiw_job *job, ttiw_key key, const char *advice);
#define ttiw_missing(job, key, advice) (ttiw_explain_missing(job, key, advice), TTIW_ERR_INPUT)

static inline const ttiw_value *ttiw_job_value(const ttiw_job *job, ttiw_key key)
{
    return &job->values[key];
}

static inline bool ttiw_job_given(const ttiw_job *job, ttiw_key key)
{
    return job->values[key].given;
}

/* The key's number, or `otherwise` if it is unset or a word such as auto. */
static inline double ttiw_job_number(const ttiw_job *job, ttiw_key key, double otherwise)
{
    return job->values[key].count > 0 ? job->values[key].numbers[0] : otherwise;
}

/* The position of a choice in its list, 1 for yes, or 0 if the key is unset. */
static inline int ttiw_job_choice(const ttiw_job *job, ttiw_key key)
{
    return TTIW_MAX(job->values[key].word, 0);
}

/* Checks a caller's array and copies its descriptor, with the strides filled in. */
ttiw_status ttiw_import_array(ttiw_context *ctx, const ttiw_array *theirs, ttiw_array *ours);

#endif
