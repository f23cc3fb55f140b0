/* What the launcher has left in this process's environment, and what it was asked to do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mpi/ranks.h"

static int number_in(const char *variable, int otherwise)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

/* Slurm lists each node's tasks in the form "2(x3),1", which means 2, 2, 2 and 1. */
static int tasks_on_slurm_node(void)
{
    const char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    long node = number_in("SLURM_NODEID", 0);
    for (char *end; list; list = (list = strchr(end, ',')) ? list + 1 : NULL) {
        const long tasks = strtol(list, &end, 10);
        node -= strncmp(end, "(x", 2) == 0 ? strtol(end + 2, NULL, 10) : 1;
        if (node < 0)
            return (int)tasks;
    }
    return 1;
}

launch how_launched(void)
{
    /* Slurm's come last, since it may only have started another launcher's daemons. */
    static const struct {
        const char *rank, *size, *host_rank, *host_size;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
        {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"}, /* MPICH, Intel MPI, and others with PMI. */
        {"PMI_ID", NULL, "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"PALS_RANKID", NULL, "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE"},
        {"ALPS_APP_PE"},
        {"PMIX_RANK"},
    };
    /* SLURM_NTASKS would also be set in a batch script. */
    const bool in_step = getenv("SLURM_PROCID") && getenv("SLURM_STEP_NUM_TASKS");
    const launch slurm = in_step ? (launch){number_in("SLURM_PROCID", 0), number_in("SLURM_STEP_NUM_TASKS", 1),
                                            number_in("SLURM_LOCALID", 0), tasks_on_slurm_node()}
                                 : (launch){0, 1, 0, 1};
    const char *pmix = getenv("PMIX_NAMESPACE");
    for (size_t k = 0; k < TTIW_LENGTH(launchers); k++) {
        launch found = {number_in(launchers[k].rank, -1), number_in(launchers[k].size, UNKNOWN_SIZE),
                        number_in(launchers[k].host_rank, -1), number_in(launchers[k].host_size, 1)};
        if (found.rank < 0)
            continue;
        /* srun speaks PMI or PMIx as well, and its own variables say more. */
        const bool is_srun = found.size == slurm.size || (pmix && strncmp(pmix, "slurm.", strlen("slurm.")) == 0 &&
                                                          strcmp(launchers[k].rank, "PMIX_RANK") == 0);
        if (found.host_rank < 0 && in_step && is_srun)
            return slurm;
        if (found.host_rank < 0)
            found.host_rank = number_in("FLUX_TASK_LOCAL_ID", number_in("PMI_LOCAL_RANK", 0));
        return found;
    }
    return slurm;
}

void leave_it_to_rank_0(void)
{
    if (how_launched().rank > 0)
        exit(EXIT_SUCCESS); /* A failure would have the launcher kill rank 0 before it had spoken. */
}

ttiw_status refuse_other_ranks(ttiw_context *ctx, const char *remedy)
{
    const launch how = how_launched();
    if (how.size != UNKNOWN_SIZE) {
        leave_it_to_rank_0();
        return ttiw_fail(ctx, TTIW_ERR_UNSUPPORTED, "%d ranks were started, and %s", how.size, remedy);
    }
    if (how.rank == 1)
        return ttiw_fail(ctx, TTIW_ERR_UNSUPPORTED, "several ranks were started, and %s", remedy);
    leave_it_to_rank_0();
    return TTIW_OK;
}

static FILE *open_about(pid_t process, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, name);
    return fopen(path, "re");
}

static bool is_called(pid_t process, const char *names)
{
    char name[32] = "";
    FILE *file = open_about(process, "comm");
    const bool read = file && fscanf(file, "%31[^.\n]", name) == 1;
    if (file)
        fclose(file);
    return read && ttiw_find_word(names, name) >= 0;
}

pid_t find_launcher(void)
{
    char path[64];
    pid_t process = getppid();
    while (
        process > 0 &&
        !is_called(process, "mpirun|mpiexec|orterun|orted|prterun|prted|prte|hydra_pmi_proxy|pmi_proxy|slurmstepd")) {
        snprintf(path, sizeof path, "/proc/%d/status", process);
        process = (pid_t)ttiw_read_count(path, "PPid", 0);
    }
    return process;
}

static bool has_option_for_binding(pid_t process)
{
    static const char *const words[] = {"bind-to",  "bindto",         "binding_policy", "map-by",
                                        "mapby",    "mapping_policy", "cpu-set",        "cpu-list",
                                        "cpu_list", "cpus-per",       "rankfile"};
    FILE *file = open_about(process, "cmdline");
    TTIW_SCOPED char *argument = NULL;
    bool found = false;
    for (size_t room = 0; file && !found && getdelim(&argument, &room, 0, file) > 0;)
        for (size_t k = 0; k < TTIW_LENGTH(words); k++)
            found |= strstr(argument, words[k]) != NULL;
    if (file)
        fclose(file);
    return found;
}

/* Open MPI 4 passes a request on in the environment. Version 5 does not, so only mpirun's own arguments show it. */
core_binding how_bound(void)
{
    static const char *const requests[] = {"OMPI_MCA_hwloc_base_binding_policy",
                                           "OMPI_MCA_rmaps_base_mapping_policy",
                                           "OMPI_MCA_hwloc_base_cpu_list",
                                           "OMPI_MCA_hwloc_base_cpu_set",
                                           "OMPI_MCA_orte_rankfile",
                                           "PRTE_MCA_hwloc_default_binding_policy",
                                           "PRTE_MCA_rmaps_default_mapping_policy",
                                           "PRTE_MCA_hwloc_default_cpu_list"};
    for (size_t k = 0; k < TTIW_LENGTH(requests); k++)
        if (getenv(requests[k]))
            return BOUND_AS_ASKED;
    if (getenv("OMPI_MCA_orte_bound_at_launch"))
        return BOUND_BY_DEFAULT;
    const pid_t launcher = getenv("PRTE_LAUNCHED") ? find_launcher() : 0;
    if (launcher == 0 || !is_called(launcher, "prterun|mpirun|mpiexec"))
        return BINDING_UNKNOWN;
    return has_option_for_binding(launcher) ? BOUND_AS_ASKED : BOUND_BY_DEFAULT;
}
