/* What makes a job the job that it is: in words for a file's header, and in hashes for a restart. */
#ifndef TTIW_IDENTITY_H
#define TTIW_IDENTITY_H

#include "workflows/run/solver.h"

/*
 * The resolved job as lines of text, with nothing that does not affect the result. To free(); NULL if memory ran out.
 */
char *ttiw_describe_job(const ttiw_solver *solver, const char *contents);
/* The same as lines of "HASH WHAT", which cover the contents of the input files too. */
char *ttiw_fingerprint_job(const ttiw_solver *solver);

/*
 * Writes such a line, with the hash of a seed and some numbers. Restart files store these lines, so what an existing
 * one covers must never change. A setting that is added later gets a line of its own, and only when it is in use.
 */
#define ttiw_put_hash(out, what, seed, ...)                                                                            \
    ttiw_put_hash_of(out, what, seed, (const double[]){__VA_ARGS__}, sizeof((const double[]){__VA_ARGS__}))
void ttiw_put_hash_of(FILE *out, const char *what, uint64_t seed, const double *numbers, size_t bytes);
/* The same for a setting, if it has any numbers. */
void ttiw_put_numbers(FILE *out, const ttiw_numbers *numbers);

/* A hash of the job as this process sees it, for telling whether others were given the same. */
ttiw_status ttiw_hash_local_view(const ttiw_solver *solver, uint64_t *hash);

uint64_t ttiw_hash_wavelet(const ttiw_wavelet *wavelet);

#endif
