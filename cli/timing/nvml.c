/* An NVIDIA GPU's energy counter. NVML comes with the driver, so it is loaded at run time. 0 means success there. */
#include <dlfcn.h>
#include <math.h>

#include "timing/power.h"

enum { NVML_CLOCK_SM = 1, SAMPLE_MICROSECONDS = 10000 };

#define NVML(name, ...) int (*const name)(__VA_ARGS__) = (int (*)(__VA_ARGS__))dlsym(library, #name)

static double read_nvml(power_meter *meter)
{
    unsigned long long millijoules = 0;
    return meter->nvml.read_millijoules(meter->nvml.device, &millijoules) == 0 ? (double)millijoules / 1e3 : NAN;
}

/* NVML numbers the GPUs in its own way, so a name will do only if no other GPU has it. */
static void *find_by_name(void *library, const char *wanted)
{
    NVML(nvmlDeviceGetHandleByIndex_v2, unsigned index, void **device);
    NVML(nvmlDeviceGetCount_v2, unsigned *count);
    NVML(nvmlDeviceGetName, void *device, char *name, unsigned size);
    unsigned count = 0;
    if (!nvmlDeviceGetHandleByIndex_v2 || !nvmlDeviceGetCount_v2 || !nvmlDeviceGetName ||
        nvmlDeviceGetCount_v2(&count) != 0)
        return NULL;
    void *found = NULL;
    for (unsigned k = 0; k < count; k++) {
        void *device = NULL;
        char name[96];
        if (nvmlDeviceGetHandleByIndex_v2(k, &device) != 0 || nvmlDeviceGetName(device, name, sizeof name) != 0 ||
            strcmp(name, wanted) != 0)
            continue;
        if (found)
            return NULL;
        found = device;
    }
    return found;
}

static void *find_gpu(void *library, const ttiw_device *device)
{
    NVML(nvmlDeviceGetHandleByPciBusId_v2, const char *address, void **device);
    char address[sizeof device->bus_address + sizeof ".0"];
    snprintf(address, sizeof address, "%s.0", device->bus_address);
    void *found = NULL;
    const bool by_address = device->bus_address[0] && nvmlDeviceGetHandleByPciBusId_v2 &&
                            nvmlDeviceGetHandleByPciBusId_v2(address, &found) == 0;
    return by_address ? found : find_by_name(library, device->name);
}

/* Each core does a multiplication and an addition in a cycle. */
static double peak_gflops(void *library, void *device)
{
    NVML(nvmlDeviceGetNumGpuCores, void *device, unsigned *cores);
    NVML(nvmlDeviceGetMaxClockInfo, void *device, int clock, unsigned *megahertz);
    unsigned cores = 0, megahertz = 0;
    const bool known = nvmlDeviceGetNumGpuCores && nvmlDeviceGetNumGpuCores(device, &cores) == 0 &&
                       nvmlDeviceGetMaxClockInfo && nvmlDeviceGetMaxClockInfo(device, NVML_CLOCK_SM, &megahertz) == 0;
    return known && cores > 0 && megahertz > 0 ? 2e-3 * cores * megahertz : NAN;
}

void open_nvml(const ttiw_device *device, power_meter *meter, measurement *m)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    NVML(nvmlInit_v2, void);
    NVML(nvmlSystemGetDriverVersion, char *version, unsigned size);
    NVML(nvmlDeviceGetTotalEnergyConsumption, void *device, unsigned long long *millijoules);
    if (!nvmlInit_v2 || nvmlInit_v2() != 0 || !(meter->nvml.device = find_gpu(library, device)))
        return;
    if (nvmlSystemGetDriverVersion && nvmlSystemGetDriverVersion(m->driver, sizeof m->driver) != 0)
        m->driver[0] = 0;
    m->peak_gflops = peak_gflops(library, meter->nvml.device);
    meter->nvml.read_millijoules = nvmlDeviceGetTotalEnergyConsumption;
    meter->sample_microseconds = SAMPLE_MICROSECONDS;
    if (meter->nvml.read_millijoules && !isnan(read_nvml(meter)))
        meter->read = read_nvml;
}
