/*
 * Domains over your own MPI communicator. All of this is compiled into your program, so the library links no MPI.
 *
 *     ttiw_mpi link;
 *     ttiw_communicator communicator;
 *     ttiw_mpi_open(&link, my_communicator, &communicator);
 *     ttiw_solver_create_in_domains(job, &communicator, &solver);
 *     ...
 *     ttiw_solver_destroy(solver);
 *     ttiw_mpi_close(&link);
 */
#ifndef TTIWAVE_MPI_H
#define TTIWAVE_MPI_H

#include <mpi.h>
#include <string.h>

#include <ttiwave/ttiwave.h>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

/** It must stay where it is while a solver uses it. */
typedef struct ttiw_mpi {
    MPI_Comm communicator; /**< A duplicate, so that the solver's messages never meet yours. */
    int rank;
    MPI_Request requests[4];
} ttiw_mpi;

static inline int32_t ttiw_mpi_all_gather(void *user, const void *mine, int64_t bytes, void *all)
{
    return MPI_Allgather(mine, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, ((ttiw_mpi *)user)->communicator);
}

static inline int32_t ttiw_mpi_all_reduce(void *user, int32_t how, void *values, int64_t count)
{
    MPI_Datatype type = how == TTIW_REDUCE_SUM_FLOAT32   ? MPI_FLOAT
                        : how == TTIW_REDUCE_SUM_FLOAT64 ? MPI_DOUBLE
                                                         : MPI_UINT32_T;
    return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, type, how == TTIW_REDUCE_MAX_UINT32 ? MPI_MAX : MPI_SUM,
                         ((ttiw_mpi *)user)->communicator);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the next function waits for the requests.
static inline int32_t ttiw_mpi_start_exchange(void *user, const ttiw_halo_messages sides[2])
{
    ttiw_mpi *link = (ttiw_mpi *)user;
    MPI_Request *request = link->requests;
    int failed = 0;
    for (int side = 0; side < 2; side++) {
        const ttiw_halo_messages *m = &sides[side];
        const int neighbour = link->rank + 2 * side - 1;
        failed |= MPI_Irecv(m->in, (int)(m->in_bytes / 8), MPI_UINT64_T, m->in_bytes ? neighbour : MPI_PROC_NULL, 0,
                            link->communicator, request++);
        failed |= MPI_Isend(m->out, (int)(m->out_bytes / 8), MPI_UINT64_T, m->out_bytes ? neighbour : MPI_PROC_NULL, 0,
                            link->communicator, request++);
    }
    return failed;
}

static inline int32_t ttiw_mpi_finish_exchange(void *user)
{
    MPI_Status statuses[4];
    return MPI_Waitall(4, ((ttiw_mpi *)user)->requests, statuses);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

/** The kinds of device memory that this MPI says it can send, as ttiw_communicator has them. */
static inline uint32_t ttiw_mpi_device_messages(void)
{
    int cuda = 0, hip = 0;
#if defined(MPIX_GPU_SUPPORT_CUDA)
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &cuda);
#elif defined(MPIX_CUDA_AWARE_SUPPORT)
    cuda = MPIX_Query_cuda_support();
#endif
#if defined(MPIX_GPU_SUPPORT_HIP)
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &hip);
#elif defined(MPIX_ROCM_AWARE_SUPPORT)
    hip = MPIX_Query_rocm_support();
#endif
    return (cuda ? 1u << TTIW_MEMORY_CUDA : 0) | (hip ? 1u << TTIW_MEMORY_HIP : 0);
}

/** All the communicator's processes call this together. Returns MPI_SUCCESS, or MPI's error. */
static inline int ttiw_mpi_open(ttiw_mpi *link, MPI_Comm yours, ttiw_communicator *out)
{
    MPI_Comm host;
    int error = MPI_Comm_split_type(yours, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    if (error != MPI_SUCCESS)
        return error;
    memset(out, 0, sizeof *out);
    MPI_Comm_rank(host, &out->host_rank);
    MPI_Comm_size(host, &out->host_size);
    MPI_Comm_free(&host);
    MPI_Comm_rank(yours, &link->rank);
    MPI_Comm_size(yours, &out->size);
    out->struct_size = sizeof *out;
    out->device_messages = ttiw_mpi_device_messages();
    out->rank = link->rank;
    out->user = link;
    out->all_gather = ttiw_mpi_all_gather;
    out->all_reduce = ttiw_mpi_all_reduce;
    out->start_exchange = ttiw_mpi_start_exchange;
    out->finish_exchange = ttiw_mpi_finish_exchange;
    return MPI_Comm_dup(yours, &link->communicator);
}

static inline int ttiw_mpi_close(ttiw_mpi *link)
{
    return MPI_Comm_free(&link->communicator);
}

#endif
