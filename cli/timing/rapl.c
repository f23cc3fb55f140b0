/* The energy counters of the CPUs' packages and memory, through Linux's powercap files. AMD's have Intel's name too. */
#include <glob.h>
#include <math.h>
#include <stdlib.h>

#include "timing/power.h"

enum { SAMPLE_MICROSECONDS = 50000 }; /* Long, since each sample takes a core from the backend. */

static double read_rapl(power_meter *meter)
{
    for (int k = 0; k < meter->rapl.count; k++) {
        const int64_t now = ttiw_read_count(meter->rapl.counters[k], "", -1), gain = now - meter->rapl.latest[k];
        if (now < 0)
            return NAN;
        meter->rapl.total += gain < 0 ? gain + meter->rapl.ranges[k] : gain;
        meter->rapl.latest[k] = now;
    }
    return (double)meter->rapl.total / 1e6;
}

/* The other zones are parts of a package, or the whole platform, and would count the same energy again. */
static bool is_package_or_memory(const char *zone)
{
    TTIW_SCOPED char *path = ttiw_format("%s/name", zone);
    return path && (ttiw_read_count(path, "package-", -1) >= 0 || ttiw_read_count(path, "dram", -1) >= 0);
}

static bool add_zone(power_meter *meter, const char *zone)
{
    TTIW_SCOPED char *range = ttiw_format("%s/max_energy_range_uj", zone);
    const int k = meter->rapl.count++;
    if (!range || k == MOST_RAPL_ZONES)
        return false;
    snprintf(meter->rapl.counters[k], sizeof meter->rapl.counters[k], "%s/energy_uj", zone);
    return (meter->rapl.ranges[k] = ttiw_read_count(range, "", 0)) > 0;
}

void open_rapl(power_meter *meter)
{
    const char *folder = getenv("TTIWAVE_POWERCAP_PATH");
    TTIW_SCOPED char *pattern = ttiw_format("%s/intel-rapl:*", folder ? folder : "/sys/class/powercap");
    glob_t zones = {0};
    bool whole = pattern && glob(pattern, 0, NULL, &zones) == 0;
    for (size_t k = 0; whole && k < zones.gl_pathc; k++)
        whole = !is_package_or_memory(zones.gl_pathv[k]) || add_zone(meter, zones.gl_pathv[k]);
    globfree(&zones);
    meter->sample_microseconds = SAMPLE_MICROSECONDS;
    if (whole && meter->rapl.count > 0 && !isnan(read_rapl(meter)))
        meter->read = read_rapl;
}
