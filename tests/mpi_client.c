/* Models a job's first shot over all ranks but the last, which has other work. Rank 0 prints the traces, a line each.
 */
#include <stdio.h>
#include <stdlib.h>

#include <ttiwave/mpi.h>

static ttiw_status print_traces(ttiw_solver *solver, int rank)
{
    ttiw_summary summary = {.struct_size = sizeof summary};
    ttiw_solver_summary(solver, &summary);
    float *traces = calloc((size_t)(summary.traces * summary.samples), sizeof *traces);
    const ttiw_status status = ttiw_solver_model_shot(
        solver, 0, &(ttiw_array){sizeof(ttiw_array), TTIW_FLOAT32, traces, 2, {summary.traces, summary.samples}});
    for (int64_t k = 0; k < summary.traces * summary.samples && status == TTIW_OK && rank == 0; k++)
        printf("%.9g%c", traces[k], (k + 1) % summary.samples ? ' ' : '\n');
    free(traces);
    return status;
}

static void model(MPI_Comm ours, const char *path)
{
    ttiw_mpi link;
    ttiw_communicator communicator;
    ttiw_context *ctx = NULL;
    ttiw_job *job = NULL;
    ttiw_solver *solver = NULL;
    if (ttiw_mpi_open(&link, ours, &communicator) || ttiw_context_create(&ctx) || ttiw_job_create(ctx, &job) ||
        ttiw_job_load(job, path) || ttiw_solver_create_in_domains(job, &communicator, &solver) ||
        print_traces(solver, communicator.rank)) {
        fprintf(stderr, "%s\n", ttiw_context_message(ctx));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    ttiw_solver_destroy(solver);
    ttiw_job_destroy(job);
    ttiw_context_destroy(ctx);
    ttiw_mpi_close(&link);
}

int main(int count, char **arguments)
{
    int rank, size;
    MPI_Comm ours;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, rank == size - 1, rank, &ours);
    if (rank < size - 1)
        model(ours, arguments[1]);
    MPI_Comm_free(&ours);
    return MPI_Finalize();
}
