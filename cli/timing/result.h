/* A measurement, with all that is needed to trust it later: what was asked for, where and when. */
#ifndef TTIW_RESULT_H
#define TTIW_RESULT_H

#include "timing/key_list.h"
#include "timing/measurement.h"

typedef struct machine {
    char host[72], processor[128], system[256];
    int32_t cores;
} machine;

enum { MOST_WARNINGS = 4 };

/* How a result compares with the baseline. */
typedef enum { VERDICT_NONE, VERDICT_NEW, VERDICT_OK, VERDICT_SLOWER, VERDICT_LOST } verdict;

/* It owns its texts. One from release 1.0 has no provenance but its version and machine. */
typedef struct result {
    measurement m;
    char *work;    /* In words. Results are ranked against each other if these are the same. */
    char *variant; /* The keys that only this row has; may be empty. */
    char *job;     /* The job file, or NULL for the benchmark. */
    machine machine;
    char version[32], date[32];
    key_list overrides; /* All that the command line set for this row. */
    key_list options;   /* The backend's section, from there or from the job file. */
    key_list hashes;    /* SHA-256 of the job file, and of each option that names a file. */

    /* These follow from the other rows, and are worked out again whenever results are read. */
    int64_t group;      /* Counts the different works, from 0. */
    int place;          /* From 1; 0 if it did not pass. */
    char *name, *where; /* Its backend and variant; and its device, with what else tells it from the other rows. */
    char warnings[MOST_WARNINGS][160];
    int warning_count;
    verdict verdict;
    double speed_ratio; /* To the baseline's; NaN if there is none. */
} result;

/* ---- result.c ---- */

result blank_result(void);
void release_result(result *r);
#define SCOPED_RESULT __attribute__((cleanup(release_result)))
/* What ranks it, and what a baseline compares: shots in a second for a job, and otherwise GPts/s. */
double speed_of(const result *r);
/* Whether its pilot runs expect more error than its job asks for. */
bool misses_accuracy(const result *r);
/* Replaces its warnings by those that its figures call for. */
void find_warnings(result *r);
const char *verdict_name(verdict which);

/* ---- provenance.c ---- */

machine this_machine(void);
/* The keys that the command line stands for, with the `shape`th of its shapes. */
ttiw_status list_overrides(const invocation *call, int shape, key_list *keys);
bool gives_steps(const key_list *overrides);
/* The job file, or else the benchmark, with these keys. Destroy it even if this fails. */
ttiw_status make_job(const invocation *call, const key_list *overrides, ttiw_job **job);
/* Fills in a result that has its backend and its overrides. `shared` are those that every row of its work has. */
ttiw_status record_provenance(const invocation *call, const ttiw_settings *settings, const key_list *shared, result *r);
/* The benchmark's size, scheme and order, in words. */
ttiw_status name_benchmark(ttiw_context *ctx, const measurement *m, char **work);

/* ---- fields.c ---- */

typedef enum { FIELD_CHARACTERS, FIELD_TEXT, FIELD_KEYS, FIELD_NUMBER, FIELD_INT32, FIELD_INT64 } field_kind;

/* A member of a result that JSON holds as it is. */
typedef struct field {
    const char *name;
    field_kind kind;
    size_t offset, size;
} field;

/* Ends with a NULL name. */
extern const field fields[];

struct json;
/* Adds the fields, and the figures that follow from them, to an open object. */
void put_result(struct json *out, const result *r);

#endif
