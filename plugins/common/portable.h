/* The few spellings that differ between C, CUDA, HIP and OpenCL C, so that kernels are written once. */
#ifndef TTIW_PORTABLE_H
#define TTIW_PORTABLE_H

#if defined(__OPENCL_VERSION__)

#pragma OPENCL FP_CONTRACT OFF
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define TTIW_FN static inline __attribute__((always_inline))
#define TTIW_HOST_FN TTIW_FN
#define TTIW_GLOBAL __global
#define TTIW_LOCAL __local
#define ttiw_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define TTIW_UNROLL _Pragma("unroll")
#define ttiw_fmaf fma
#define ttiw_fabsf fabs
#define ttiw_fetch_add(counter, amount) atomic_add(counter, amount)

#else

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#define TTIW_GLOBAL
#define TTIW_LOCAL
#define ttiw_barrier() __syncthreads()
#define ttiw_fabsf fabsf

#if defined(__CUDACC__) || defined(__HIPCC__)
#define TTIW_FN static __device__ __forceinline__
#define TTIW_HOST_FN static __host__ __device__ __forceinline__
#if defined(__CUDA_ARCH__) || defined(__clang__)
#define TTIW_UNROLL _Pragma("unroll")
#else
#define TTIW_UNROLL
#endif
#define ttiw_fmaf fmaf
#define ttiw_fetch_add(counter, amount) atomicAdd(counter, amount)
#else
#define ttiw_fetch_add(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED)
#define TTIW_FN static inline __attribute__((always_inline))
#define TTIW_HOST_FN TTIW_FN
#define TTIW_UNROLL _Pragma("GCC unroll 32")
/* Every build turns contraction off and fuses by hand, so that rounding cannot vary with tiling or unrolling. */
#if defined(__FP_FAST_FMAF) || defined(__FMA__) || defined(__aarch64__) || defined(_OPENACC)
#define ttiw_fmaf __builtin_fmaf
#else
#define ttiw_fmaf(a, b, c) ((a) * (b) + (c))
#endif
#endif

#endif

/* Many threads may set one flag. Reading it first keeps its cache line shared between them. */
TTIW_FN void ttiw_raise_flag(TTIW_GLOBAL uint32_t *flag)
{
#if defined(_OPENMP)
    if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
        __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#else
    if (!*flag)
        *flag = 1;
#endif
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the index.
#define TTIW_FOR(index, count)                                                                                         \
    TTIW_UNROLL                                                                                                        \
    for (int index = 0; (index) < (count); (index)++)
// NOLINTEND(bugprone-macro-parentheses)

#if defined(__CUDA_ARCH__) || defined(__clang__) || defined(__OPENCL_VERSION__)
#define TTIW_NO_UNROLL _Pragma("unroll 1")
#else
#define TTIW_NO_UNROLL
#endif

/*
 * Hides how an index was computed. NVIDIA's compiler would otherwise turn it into one running pointer for each array,
 * and run out of registers.
 */
#if defined(__CUDA_ARCH__) || defined(__NV_CL_C_VERSION)
#define TTIW_OPAQUE(integer) asm volatile("" : "+r"(integer))
#else
#define TTIW_OPAQUE(integer) (void)0
#endif

#endif
