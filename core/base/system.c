#include "base/system.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

double ttiw_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int ttiw_core_count(void)
{
    cpu_set_t cpus;
    return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

/* What follows `label` on the first line of a file that starts with it. */
static bool read_labelled(const char *path, const char *label, char *value, size_t size)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char line[256];
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    if (found) {
        const char *rest = line + strlen(label);
        rest += strspn(rest, " \t:");
        snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    return found;
}

int64_t ttiw_read_count(const char *path, const char *label, int64_t otherwise)
{
    char value[64];
    return read_labelled(path, label, value, sizeof value) ? strtoll(value, NULL, 10) : otherwise;
}

void ttiw_processor_name(char *name, size_t size)
{
    struct utsname system;
    if (!read_labelled("/proc/cpuinfo", "model name", name, size))
        snprintf(name, size, "%s processor", uname(&system) == 0 ? system.machine : "unknown");
}
