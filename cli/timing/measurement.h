/* One backend timed on one piece of work, and judged against the reference. */
#ifndef TTIW_MEASUREMENT_H
#define TTIW_MEASUREMENT_H

#include "command.h"

#define BYTES_PER_NODE 56
#define MOST_REPEATS 100

typedef enum {
    OUTCOME_OK,
    OUTCOME_WRONG,
    OUTCOME_UNSUPPORTED,
    OUTCOME_SKIPPED,
    OUTCOME_ERROR,
    OUTCOME_CRASHED,
    OUTCOME_HUNG,
    OUTCOME_COUNT
} outcome;

/* Seconds, over the repeats. */
typedef struct timing {
    double median, least, most;
} timing;

/* Holds no pointers, so that a child process can fill one in. Figures that were not measured are NaN. */
typedef struct measurement {
    char backend[64], device[128], runtime[256], message[1024];
    char plugin[1024], plugin_sha256[65];
    char driver[80];  /* Its version, where the runtime gives only that of its interface. */
    char kernel[128]; /* What the backend says that it steps with. */
    int32_t device_index, device_kind, scheme, order, repeats, domains;
    outcome outcome;
    int64_t shape[3], steps, bytes;
    double node_steps;
    timing stepping;
    timing shot;                      /* Of a job: from opening the device to the finished traces. */
    double setup_seconds;             /* Opening the device, reading the model, pilot runs and loading. */
    double warm_up_seconds;           /* The first step, which also compiles and tunes. */
    double exchange_seconds;          /* The most that a domain spent in MPI, in an average repeat. */
    double ceiling;                   /* GPts/s. */
    double peak_gflops;               /* Nominal, in float32. */
    double watts;                     /* The mean while stepping. */
    double error;                     /* Against the reference backend. */
    double accuracy, estimated_error; /* What a job asks for, and what its pilot runs expect. */
} measurement;

/* ---- measurement.c ---- */

measurement blank_measurement(void);
/* Also finds the plugin's file, and hashes it. */
ttiw_status describe_backend(const ttiw_binding *backend, measurement *m);
/* In hexadecimal. False if the path leads to no regular file that can be read. */
bool hash_file(const char *path, char sha256[65]);
const char *kind_name(int32_t kind);
const char *outcome_name(outcome which);
/* Whether it was not even tried, which is no failure. */
bool took_no_part(const measurement *m);
double gpts_per_second(const measurement *m);
/* The same for the slowest and the fastest repeat. */
double least_gpts_per_second(const measurement *m);
double most_gpts_per_second(const measurement *m);
/* The range of the repeats' stepping times over their median. NaN if there was only one. */
double spread_of(const measurement *m);
double joules_per_step(const measurement *m);
int flops_per_node(const measurement *m);

/* ---- benchmark.c ---- */

/* Sets the keys of the standard benchmark. */
ttiw_status set_benchmark(ttiw_job *job);
/* Times the steps, exactly the job's number of them if `steps_given`, and then checks one more. */
ttiw_status time_benchmark(ttiw_solver *solver, measurement *m, bool steps_given);
/* The rate of a loop that only moves a step's bytes, or NaN if the backend has none. */
ttiw_status measure_ceiling(ttiw_solver *solver, double *gpts);

/* ---- shot.c ---- */

/* Times a job's first shot, from the files to the traces. Each repeat after the first replaces the solver. */
ttiw_status time_shot(const ttiw_job *job, ttiw_solver **solver, measurement *m);

/* ---- spot_check.c ---- */

#define SPOT_TOLERANCE 1e-5

/* Takes one step of state 0, and finds its largest error against float64 in patches, over the largest value there. */
ttiw_status spot_check(const ttiw_solver *solver, double *error);

/* Whether every domain's halo holds exactly its neighbour's values. */
ttiw_status check_halos(const ttiw_solver *solver, bool *agree);

/* ---- small_copy.c ---- */

/* The relative L2 error of a backend's traces, on a copy of the solver's job that the reference can afford. */
ttiw_status check_small_copy(const ttiw_job *job, const ttiw_solver *solver, double *error, double *tolerance);

#endif
