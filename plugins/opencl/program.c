/* From source, built in or the user's, to a program, with its binary kept in the user's cache. */
#include <errno.h>
#include <stdlib.h>

#include "opencl.h"

static const char built_in[] =
#include "kernel_source.h"
    ;

ttiw_status dump_source(const ttiw_host *host)
{
    const char *path = host->option_path(host, "dump_kernel");
    FILE *file = path ? fopen(path, "wxe") : NULL;
    if (!path || (!file && errno == EEXIST)) /* It may hold the user's edits. */
        return TTIW_OK;
    bool written = file && fputs(built_in, file) >= 0;
    if (file && (fclose(file) != 0 || !written)) {
        written = false;
        remove(path);
    }
    if (!written)
        return host->reject_option(host, "dump_kernel", "the file cannot be written");
    host->log(host, TTIW_LOG_INFO, "wrote the kernels to %s; edit it, and name it as kernel_file", path);
    return TTIW_OK;
}

/* NULL stands for the built-in source. */
static ttiw_status read_users_source(const ttiw_host *host, char **source)
{
    const char *path = host->option_path(host, "kernel_file");
    if (!path)
        return TTIW_OK;
    FILE *file = fopen(path, "re");
    size_t room = 0;
    bool read = file && getdelim(source, &room, 0, file) > 0;
    const char *reason = read ? NULL : file && !ferror(file) ? "the file is empty" : strerror(errno);
    if (file)
        fclose(file);
    return read ? TTIW_OK : host->reject_option(host, "kernel_file", reason);
}

typedef struct recipe {
    cl_context context;
    cl_device_id device;
    char *users_source, *options, *key;
} recipe;

static cl_program recall(const ttiw_host *host, const recipe *r)
{
    size_t size = 0;
    unsigned char *binary = host->cache_load(host, r->key, &size);
    cl_program program = binary ? clCreateProgramWithBinary(r->context, 1, &r->device, &size,
                                                            (const unsigned char **)&binary, NULL, NULL)
                                : NULL;
    free(binary);
    if (program && clBuildProgram(program, 1, &r->device, r->options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static void remember(const ttiw_host *host, const recipe *r, cl_program program)
{
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        host->cache_store(host, r->key, binary, size);
    free(binary);
}

static ttiw_status explain_failure(const ttiw_host *host, const recipe *r, cl_program program, cl_int error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, r->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, r->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    bool users = r->users_source || host->option(host, "build_options");
    ttiw_status status =
        host->fail(host, users ? TTIW_ERR_INPUT : TTIW_ERR_DEVICE, "%s did not compile (error %d):\n%s",
                   r->users_source ? host->option_path(host, "kernel_file") : "the kernels", error, log ? log : "");
    free(log);
    return status;
}

static ttiw_status build(const ttiw_host *host, int32_t index, const char *definitions, recipe *r, cl_program *program)
{
    ttiw_device device = {.struct_size = sizeof device};
    TTIW_TRY(ttiw_runtime_describe(host, index, &device));
    TTIW_TRY(find_device(host, index, &r->device));
    TTIW_TRY(shared_context(host, index, &r->context));
    TTIW_TRY(read_users_source(host, &r->users_source));
    const char *source = r->users_source ? r->users_source : built_in, *extra = host->option(host, "build_options");
    if (asprintf(&r->options, "-cl-std=CL1.2 -w %s %s", definitions, extra ? extra : "") < 0)
        r->options = NULL;
    if (!r->options || asprintf(&r->key, "%s|%s|%s|%s", device.name, device.runtime, r->options, source) < 0) {
        r->key = NULL;
        return host->fail(host, TTIW_ERR_MEMORY, "out of host memory");
    }
    /* The key cannot vouch for files that the user's source or options include. */
    const bool keep = !r->users_source && !extra;
    if (keep && (*program = recall(host, r))) {
        host->log(host, TTIW_LOG_DEBUG, "took a program from the cache");
        return TTIW_OK;
    }
    cl_int error = CL_SUCCESS;
    *program = clCreateProgramWithSource(r->context, 1, &source, NULL, &error);
    OPENCL_TRY(host, error, "taking the source");
    if ((error = clBuildProgram(*program, 1, &r->device, r->options, NULL, NULL)) != CL_SUCCESS)
        return explain_failure(host, r, *program, error);
    if (keep)
        remember(host, r, *program);
    return TTIW_OK;
}

ttiw_status build_program(const ttiw_host *host, int32_t index, const char *definitions, cl_program *program)
{
    recipe r = {0};
    *program = NULL;
    ttiw_status status = build(host, index, definitions, &r, program);
    if (status != TTIW_OK && *program)
        clReleaseProgram(*program);
    free(r.users_source);
    free(r.options);
    free(r.key);
    return status;
}
