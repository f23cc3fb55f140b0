/* How much of the host's memory a process may use, and how it allocates large arrays. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/system.h"
#include "macros.h"

/* The files of the kernel's memory controller, in each version of cgroups. */
typedef struct cgroup_version {
    const char *controller; /* As /proc/self/cgroup lists it. */
    const char *file_system, *limits[2];
    const char *held[2]; /* The lines of memory.stat for what the kernel cannot reclaim. */
} cgroup_version;

static const cgroup_version cgroup_versions[] = {
    {"memory", "cgroup", {"memory.limit_in_bytes"}, {"total_rss ", "total_shmem "}},
    {"", "cgroup2", {"memory.max", "memory.high"}, {"anon ", "shmem "}},
};

/* Whether a list with commas holds a word. Only the empty list holds the empty word. */
static bool lists(const char *list, const char *word)
{
    for (size_t length;; list += length + 1) {
        length = strcspn(list, ",");
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
        if (!list[length])
            return false;
    }
}

static bool find_own_cgroup(const cgroup_version *version, char path[PATH_MAX])
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    bool found = false;
    for (char line[PATH_MAX]; file && !found && fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if ((found = rest && lists(controllers, version->controller)))
            snprintf(path, PATH_MAX, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    if (file)
        fclose(file);
    return found;
}

/* Stores the directory of this process's cgroup, and returns how much of that is the mount point; 0 if it has none. */
static size_t find_cgroup_directory(const cgroup_version *version, char directory[PATH_MAX])
{
    char own[PATH_MAX], line[PATH_MAX], root[1024], point[1024], type[16], options[256];
    FILE *file = find_own_cgroup(version, own) ? fopen("/proc/self/mountinfo", "re") : NULL;
    size_t length = 0;
    while (file && length == 0 && fgets(line, sizeof line, file)) {
        const char *tail = strstr(line, " - ");
        if (!tail || sscanf(line, "%*s %*s %*s %1023s %1023s", root, point) != 2 ||
            sscanf(tail, " - %15s %*s %255s", type, options) != 2 || strcmp(type, version->file_system) != 0 ||
            (version->controller[0] && !lists(options, version->controller)))
            continue;
        const size_t hidden = root[1] ? strlen(root) : 0; /* A container may mount only its own branch. */
        if (strncmp(own, root, hidden) == 0 && snprintf(directory, PATH_MAX, "%s%s", point, own + hidden) < PATH_MAX)
            length = strlen(point);
    }
    if (file)
        fclose(file);
    return length;
}

static int64_t read_count_in(const char *directory, const char *name, const char *label)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    return ttiw_read_count(path, label, 0);
}

/* A limit of 0 is none. Room of 0 would mean that it is unknown. */
static int64_t room_under(int64_t limit, int64_t held)
{
    return limit > 0 ? TTIW_MAX(1, limit - held) : INT64_MAX;
}

/* A scheduler limits a job or a step, and runs the process in a cgroup below that, so every ancestor counts. */
static int64_t room_in_cgroups(const cgroup_version *version)
{
    char directory[PATH_MAX];
    const size_t top = find_cgroup_directory(version, directory);
    int64_t room = INT64_MAX;
    for (char *end = top ? strchr(directory, 0) : NULL; end; end = strrchr(directory + top, '/')) {
        *end = 0;
        const int64_t held = read_count_in(directory, "memory.stat", version->held[0]) +
                             read_count_in(directory, "memory.stat", version->held[1]);
        for (size_t k = 0; k < TTIW_LENGTH(version->limits) && version->limits[k]; k++) {
            const int64_t left = room_under(read_count_in(directory, version->limits[k], ""), held);
            room = TTIW_MIN(room, left);
        }
    }
    return room;
}

static int64_t count_in_environment(const char *variable)
{
    const char *text = getenv(variable);
    const long long count = text ? strtoll(text, NULL, 10) : 0;
    return count > 0 && count < 1 << 30 ? count : 0;
}

/* Without cgroups, Slurm watches what a job uses, and kills it for exceeding what it asked for. */
static int64_t room_in_slurm_job(void)
{
    int64_t mebibytes = count_in_environment("SLURM_MEM_PER_NODE");
    if (mebibytes == 0)
        mebibytes = count_in_environment("SLURM_MEM_PER_CPU") * count_in_environment("SLURM_CPUS_ON_NODE");
    return room_under(TTIW_MIN(mebibytes, 1 << 30) << 20, 1024 * ttiw_read_count("/proc/self/status", "RssAnon", 0));
}

int64_t ttiw_free_host_bytes(void)
{
    const int64_t rooms[] = {room_under(1024 * ttiw_read_count("/proc/meminfo", "MemAvailable", 0), 0),
                             room_in_cgroups(&cgroup_versions[0]), room_in_cgroups(&cgroup_versions[1]),
                             room_in_slurm_job()};
    int64_t least = INT64_MAX;
    for (size_t k = 0; k < TTIW_LENGTH(rooms); k++)
        least = TTIW_MIN(least, rooms[k]);
    return least < INT64_MAX ? least : 0;
}

void *ttiw_allocate_large(size_t count, size_t size)
{
    const size_t huge_page = 2 << 20;
    char *memory = calloc(count, size);
    size_t skipped = -(uintptr_t)memory % huge_page;
    if (memory && count * size >= 4 * huge_page)
        madvise(memory + skipped, (count * size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
    return memory;
}
