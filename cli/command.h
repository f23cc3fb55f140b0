/* What the commands share: their parsed arguments, and a context that talks to the terminal. */
#ifndef TTIW_COMMAND_H
#define TTIW_COMMAND_H

#include <stdio.h>

#include "api/internal.h"

#define MOST_REPEATED 64

/* X(identifier, spelling, short spelling, values, meaning) */
// clang-format off
#define FLAGS(X) \
    X(JSON, "--json", NULL, "", "print one JSON document on standard output") \
    X(QUIET, "--quiet", "-q", "", "print only warnings and errors on standard error") \
    X(VERBOSE, "--verbose", "-v", "", "also print what is chosen on the way, such as tile sizes") \
    X(ALONE, "--alone", NULL, "", "under mpirun or srun, take no notice of the other ranks") \
    X(BACKEND, "--backend", "-b", "NAME", "the same as solver.backend=NAME; compare takes several, and NAME:KEY=VALUE") \
    X(SHAPE, "--shape", "-d", "NX NY NZ", "the benchmark's nodes (412 423 476); compare takes several") \
    X(STEPS, "--steps", "-tn", "STEPS", "steps to time (200, or as many as last from 0.25 to 3 s)") \
    X(ORDER, "--order", "-so", "ORDER", "the same as solver.order=ORDER; compare takes several") \
    X(SCHEME, "--scheme", NULL, "NAME", "the same as solver.scheme=NAME; compare takes several") \
    X(REPEATS, "--repeats", NULL, "COUNT", "how many runs to time; the median counts (bench 1, compare 3)") \
    X(TIMEOUT, "--timeout", NULL, "SECONDS", "give up on a backend that makes no progress for this long (120)") \
    X(SWEEP, "--sweep", NULL, "KEY=A,B,C", "add a row for each value of a job's key, or of a backend's option") \
    X(BASELINE, "--baseline", NULL, "FILE.json", "fail if a row is slower than in these saved results") \
    X(TOLERANCE, "--tolerance", NULL, "PERCENT", "how much of its speed a row may lose against the baseline (10)") \
    X(SAVE, "--save", NULL, "FILE.json", "also write the results as JSON, for report and --baseline") \
    X(HTML, "--html", NULL, "FILE.html", "also write one page with the tables, charts and rooflines") \
    X(CSV, "--csv", NULL, "FILE", "also write the table as CSV") \
    X(CHART, "--chart", NULL, "FILE.png", "also draw the rates, or a job's times, as bars") \
    X(QUICK, "--quick", NULL, "", "run only a few small cases, for emulators and race detectors") \
    X(ONLY, "--only", NULL, "CHECK", "run only the check of this name, and those that it builds on") \
    X(FROM, "--from", NULL, "BACKEND", "what to copy: minimal, openmp, cuda, hip, opencl or openacc (minimal)") \
    X(OUTPUT, "--output", "-o", "FILE.png", "the picture to write") \
    X(SHOT, "--shot", NULL, "N", "the shot with this number, or the Nth if shots have no numbers (the first)") \
    X(FRAME, "--frame", NULL, "N", "the Nth snapshot in the file, from 0 (the middle one)") \
    X(SLICE, "--slice", NULL, "AXIS=METRES", "where to cut a 3-D volume, such as y=1200 or z=500 (the middle of y)") \
    X(PROPERTY, "--property", NULL, "NAME", "what to draw of a job's model: vp, density, epsilon, delta, tilt... (vp)") \
    X(KIND, "--as", NULL, "KIND", "read the file as a model or as a gather, if the guess is wrong") \
    X(CLIP, "--clip", NULL, "PERCENTILE", "end the colour scale so that this percentage of the values lies within it (99)") \
    X(GAIN, "--gain", NULL, "GAIN", "multiply by a power of time or depth, such as 2; or agc, or agc=WINDOW (none)") \
    X(COLOURS, "--colours", NULL, "NAME", "grey, seismic or viridis (grey for traces and images)") \
    X(WIGGLE, "--wiggle", NULL, "", "draw each trace as a line, with its peaks filled") \
    X(ACROSS, "--across", NULL, "AXIS", "a gather's horizontal axis: trace, offset, depth, x or y (whichever varies evenly)") \
    X(OVER, "--over", NULL, "FILE", "draw an image over this velocity model, a volume or a job") \
    X(MINUS, "--minus", NULL, "FILE", "draw the difference from this file") \
    X(GATHER, "--gather", NULL, "N", "draw only the Nth of a file's image gathers, from 1 (several, side by side)") \
    X(MAP, "--map", NULL, "", "draw the sources, receivers and fold of a job or of shot records from above")
// clang-format on

#define FLAG_ENUM(identifier, ...) FLAG_##identifier,
typedef enum { FLAGS(FLAG_ENUM) FLAG_COUNT } flag;

typedef struct invocation {
    ttiw_context *ctx;
    ttiw_processes processes;
    const char *operands[MOST_REPEATED];
    int operand_count;
    char **overrides; /* Each is "section.key=value". */
    int override_count;
    struct {
        int count;
        const char *values[MOST_REPEATED][3];
    } flags[FLAG_COUNT];
} invocation;

typedef struct command {
    const char *name, *operands, *purpose;
    ttiw_status (*run)(const invocation *call);
    int least_operands, most_operands;
    uint64_t flags; /* Bit k: takes flag k. */
} command;

/* A command returns this when it has printed why its result is a failure. */
#define STATUS_WRONG ((ttiw_status)100)

/* ---- arguments.c ---- */

ttiw_status parse_arguments(const command *chosen, int count, char **arguments, invocation *call);
void print_command_help(const command *chosen);

static inline bool has_flag(const invocation *call, flag which)
{
    return call->flags[which].count > 0;
}

/* The last value given, or NULL. */
const char *flag_text(const invocation *call, flag which);
/* Leaves *value alone if the flag was not given. */
ttiw_status flag_number(const invocation *call, flag which, double least, double greatest, bool whole, double *value);

/* Refuses a file to write that lacks one of the extensions ("a|b"), cannot be written, or is otherwise in use. */
ttiw_status check_destination(const invocation *call, const char *path, const char *extensions);
/* Fails if the command was built without cairo. */
ttiw_status require_pictures(ttiw_context *ctx);

void destroy_job(ttiw_job **job);
#define SCOPED_JOB __attribute__((cleanup(destroy_job)))
void destroy_solver(ttiw_solver **solver);
#define SCOPED_SOLVER __attribute__((cleanup(destroy_solver)))

/* The key that a flag stands for, or NULL. */
const char *key_of_flag(flag which);
/* A job from a file, unless that is NULL, with the command line's keys. Destroy it even if this fails. */
ttiw_status load_job(const invocation *call, const char *path, ttiw_job **job);
/* The same, as settings. Release them even if this fails. */
ttiw_status load_settings(const invocation *call, const char *path, ttiw_settings *settings);

/* ---- console.c ---- */

/* Sends messages and progress to standard error, and turns SIGINT and SIGTERM into a cancellation. */
void attach_console(const invocation *call);
/* Only rank 0 speaks during set-up, when all would say the same. After it, each has shots of its own. */
void let_every_rank_warn(void);
/* Adds the warnings that other ranks have given since then to rank 0's list. Every rank must call it. */
ttiw_status gather_warnings(const invocation *call);
/* One of the warnings given so far, or NULL after the last. */
const char *listed_warning(int64_t index);
void clear_progress(void);
/* A line on standard error, unless --quiet. */
void note(const char *format, ...) TTIW_PRINTF(1);
/* The signal that asked to stop, or 0. */
int interruption(void);

/* ---- text.c ---- */

typedef struct short_text {
    char text[64];
} short_text;
short_text in_bytes(double bytes);
short_text in_seconds(double seconds);
short_text as_shape(const int64_t shape[3]);

typedef struct long_text {
    char text[TTIW_MESSAGE_BYTES];
} long_text;
/* A name from a file, without its control characters. */
long_text printable(const char *name);

/* Adds formatted text to *text, which is NULL or to free(). */
ttiw_status append(ttiw_context *ctx, char **text, const char *format, ...) TTIW_PRINTF(3);

/* ---- The commands ---- */

ttiw_status command_run(const invocation *call);
ttiw_status command_migrate(const invocation *call);
ttiw_status command_invert(const invocation *call);
ttiw_status command_check(const invocation *call);
ttiw_status command_bench(const invocation *call);
ttiw_status command_compare(const invocation *call);
ttiw_status command_report(const invocation *call);
ttiw_status command_backends(const invocation *call);
ttiw_status command_verify(const invocation *call);
ttiw_status command_new_plugin(const invocation *call);
ttiw_status command_defaults(const invocation *call);
ttiw_status command_info(const invocation *call);
ttiw_status command_convert(const invocation *call);
ttiw_status command_plot(const invocation *call);

#endif
