/*
 * Fails each allocation in turn that the library makes for a task. Each time it must either say so or get the same
 * answer, and hold on to nothing.
 *
 *     allocation_test run|migrate|invert JOB.ini OUTPUT
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ttiwave/ttiwave.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name): glibc's own allocator.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *memory);

static _Atomic long live, countdown;

/* The loader and OpenMP's runtime end the process if theirs fail, which no library can help. */
static bool fails(const void *caller)
{
    Dl_info info;
    if (countdown <= 0 || --countdown > 0)
        return false;
    errno = ENOMEM;
    return !dladdr(caller, &info) || !(strstr(info.dli_fname, "libgomp") || strstr(info.dli_fname, "ld-linux"));
}

static void *counted(void *memory)
{
    live += memory != NULL;
    return memory;
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : counted(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : counted(__libc_calloc(count, size));
}

void *realloc(void *memory, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL
           : memory                           ? __libc_realloc(memory, size)
                                              : counted(__libc_malloc(size));
}

void *memalign(size_t alignment, size_t size)
{
    return counted(__libc_memalign(alignment, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size)
{
    if (fails(__builtin_return_address(0)))
        return ENOMEM;
    return (*memory = memalign(alignment, size)) ? 0 : ENOMEM;
}

void free(void *memory)
{
    live -= memory != NULL;
    __libc_free(memory);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

enum { MOST_VALUES = 1 << 14 };

typedef struct outcome {
    ttiw_status status;
    char message[512];
    float traces[MOST_VALUES], gradient[MOST_VALUES], wavelet[MOST_VALUES], file[MOST_VALUES];
} outcome;

static int32_t keep_traces(void *user, int64_t shot, const ttiw_array *traces)
{
    (void)user;
    (void)shot;
    (void)traces;
    return 0;
}

static ttiw_status invert(ttiw_solver *solver, outcome *out)
{
    ttiw_summary summary = {sizeof summary};
    int64_t receivers = 0;
    ttiw_solver_summary(solver, &summary);
    ttiw_solver_receiver_count(solver, 0, &receivers);
    const ttiw_array traces = {sizeof traces, TTIW_FLOAT32, out->traces, 2, {receivers, summary.samples}};
    const ttiw_array volume = {sizeof volume, TTIW_FLOAT32, out->gradient, 2, {summary.shape[0], summary.shape[2]}};
    const ttiw_array wavelet = {sizeof wavelet, TTIW_FLOAT32, out->wavelet, 1, {summary.wavelet_samples}};
    const ttiw_parameters values = {sizeof values, .density = &volume, .wavelet = &wavelet};
    ttiw_status status = ttiw_solver_get_parameters(solver, &values);
    if (status == TTIW_OK)
        status = ttiw_solver_set_parameters(solver, &values);
    if (status == TTIW_OK)
        status = ttiw_solver_born_shot(solver, 0, &values, &traces);
    if (status == TTIW_OK)
        status = ttiw_solver_gradient_shot(solver, 0, &traces, keep_traces, NULL, &values);
    return status;
}

static void attempt(char **arguments, long failing, outcome *out)
{
    ttiw_context *ctx = NULL;
    ttiw_job *job = NULL;
    ttiw_solver *solver = NULL;
    const bool inverts = strcmp(arguments[1], "invert") == 0;
    memset(out, 0, sizeof *out);
    countdown = failing;
    ttiw_status status = ttiw_context_create(&ctx);
    if (status == TTIW_OK)
        status = ttiw_job_create(ctx, &job);
    if (status == TTIW_OK)
        status = ttiw_job_load(job, arguments[2]);
    if (status == TTIW_OK)
        status =
            (strcmp(arguments[1], "migrate") == 0 ? ttiw_solver_create_migration : ttiw_solver_create)(job, &solver);
    if (status == TTIW_OK)
        status = inverts ? invert(solver, out) : ttiw_solver_run(solver);
    out->status = status;
    if (status != TTIW_OK)
        strncpy(out->message, ttiw_context_message(ctx), sizeof out->message - 1);
    ttiw_solver_destroy(solver);
    ttiw_job_destroy(job);
    ttiw_context_destroy(ctx);

    const long left = countdown;
    countdown = 0;
    FILE *file = status == TTIW_OK && !inverts ? fopen(arguments[3], "rb") : NULL;
    if (file && (fread(out->file, 1, sizeof out->file, file) == 0 || fclose(file) != 0))
        abort();
    countdown = -left;
}

static int open_files(void)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

int main(int count, char **arguments)
{
    static outcome expected, found;
    if (count != 4)
        return 2;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int warm_up = 0; warm_up < 2; warm_up++)
        attempt(arguments, 0, &expected);
    int wrong = expected.status != TTIW_OK, refused = 0;
    printf("%s", expected.message);
    for (long failing = 1; countdown == 0 && wrong < 10; failing++) { /* Until one is more than it makes. */
        const long files = open_files(), before = live;
        attempt(arguments, failing, &found);
        const char *fault = live > before || open_files() != files                         ? "leaks"
                            : found.status == TTIW_ERR_MEMORY                              ? NULL
                            : found.status != TTIW_OK                                      ? "gives the wrong status"
                            : memcmp((char *)&found, (char *)&expected, sizeof found) != 0 ? "changes the answer"
                                                                                           : NULL;
        if (fault)
            printf("allocation %ld %s: %s\n", failing, fault, found.message);
        wrong += fault != NULL;
        refused += found.status == TTIW_ERR_MEMORY;
    }
    printf("%d refused, %d wrong\n", refused, wrong);
    return wrong > 0;
}
