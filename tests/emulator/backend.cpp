/* The CUDA and HIP backend's own source, compiled against the emulator. */
#include "../../plugins/cuda/kernels.cu"
#include "../../plugins/cuda/runtime.cu"
