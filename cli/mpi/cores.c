/* Each rank's share of its host's cores. The backends and the core size their threads by the affinity mask. */
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#if TTIW_HAS_HWLOC
#include <hwloc.h>
#endif

#include "mpi/ranks.h"

/* An equal run of the processors, in the order given. */
static cpu_set_t run_of(const int *processors, int count, int index, int shares)
{
    cpu_set_t share;
    CPU_ZERO(&share);
    for (int k = count * index / shares; k < count * (index + 1) / shares; k++)
        CPU_SET(processors[k], &share);
    return share;
}

/* Lists a set's processors so that those of a core, a cache or a socket follow each other. Returns how many it knew. */
static int list_by_place(const cpu_set_t *cpus, int *processors)
{
    int count = 0;
#if TTIW_HAS_HWLOC
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return 0;
    if (hwloc_topology_load(topology) == 0)
        for (hwloc_obj_t unit = NULL; (unit = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, unit));)
            if (CPU_ISSET(unit->os_index, cpus))
                processors[count++] = (int)unit->os_index;
    hwloc_topology_destroy(topology);
#else
    (void)cpus;
    (void)processors;
#endif
    return count;
}

static void take_share(cpu_set_t cpus, int index, int shares)
{
    const int count = CPU_COUNT(&cpus);
    if (shares > 1 && count >= shares) {
        int processors[CPU_SETSIZE] = {0};
        if (list_by_place(&cpus, processors) != count)
            for (int cpu = 0, k = 0; cpu < CPU_SETSIZE; cpu++)
                if (CPU_ISSET(cpu, &cpus))
                    processors[k++] = cpu;
        cpus = run_of(processors, count, index, shares);
    } else if (count > 0 && count < shares) {
        setenv("OMP_NUM_THREADS", "1", 0);
    }
    sched_setaffinity(0, sizeof cpus, &cpus);
}

/* Process 0 is this one. The set is empty if it cannot be read. */
static cpu_set_t cpus_of(pid_t process)
{
    cpu_set_t cpus;
    if (sched_getaffinity(process, sizeof cpus, &cpus) != 0)
        CPU_ZERO(&cpus);
    return cpus;
}

/* Unasked, Open MPI binds each of two ranks to a single core, and each of more to a socket. */
static cpu_set_t allowed_cpus(core_binding how)
{
    const pid_t launcher = how == BOUND_BY_DEFAULT ? find_launcher() : 0;
    return cpus_of(how == BOUND_BY_DEFAULT && launcher == 0 ? getppid() : launcher);
}

ttiw_status take_own_cores(ttiw_context *ctx, const ttiw_processes *processes)
{
    const ttiw_group *host = processes->host;
    uint32_t how = how_bound(); /* Perhaps only the ranks on mpirun's own host can tell. */
    TTIW_TRY(ttiw_all_reduce(processes->world, TTIW_GREATEST_UINT32, &how, 1));
    const cpu_set_t allowed = allowed_cpus(how);
    TTIW_SCOPED void *all = NULL;
    TTIW_TRY(ttiw_all_gather(ctx, host, &allowed, sizeof allowed, &all));
    int index = 0, shares = 0;
    for (int rank = 0; rank < host->size; rank++) {
        const bool same = CPU_EQUAL(&allowed, (const cpu_set_t *)all + rank);
        index += same && rank < host->rank;
        shares += same;
    }
    take_share(allowed, index, shares);
    return TTIW_OK;
}

/* A rank with fewer cores than its launcher has its own already. Otherwise it shares them with the whole host. */
void take_cores_alone(int host_rank, int host_ranks)
{
    const core_binding how = how_bound();
    if (host_ranks == 1 && how != BOUND_BY_DEFAULT)
        return;
    const cpu_set_t allowed = allowed_cpus(how), launchers = allowed_cpus(BOUND_BY_DEFAULT);
    if (host_rank < host_ranks && CPU_EQUAL(&allowed, &launchers))
        take_share(allowed, host_rank, host_ranks);
}
