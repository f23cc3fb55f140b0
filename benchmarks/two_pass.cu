/*
 * The plain way to step the standard benchmark on a GPU, to time the backends against. One kernel stores the fluxes and
 * a second takes their divergence. A thread has four nodes along z, and relies on the caches for their neighbours.
 *
 *     nvcc -O3 -arch=native -Iinclude -Iplugins/common benchmarks/two_pass.cu -o build/two_pass && build/two_pass
 */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <list>
#include <stdexcept>
#include <thrust/device_vector.h>
#include <thrust/random.h>
#include <thrust/tabulate.h>

#include "quad.h"

constexpr int NX = 412, NY = 423, NZ = 476, RADIUS = 4, STEPS = 200, WARM_UP = 2;
constexpr int ROW = (NZ + RADIUS + 31) / 32 * 32, PLANE = ROW * (NY + RADIUS), ORIGIN = (RADIUS + 1) * PLANE;
constexpr int LENGTH = NX * PLANE + 2 * ORIGIN; /* Zeros surround the grid. */
constexpr float SPACING = 10;
__constant__ float weights[RADIUS] = {1225 / 1024.f / SPACING, -245 / 3072.f / SPACING, 49 / 5120.f / SPACING,
                                      -5 / 7168.f / SPACING};

struct wave {
    float *now[2], *before[2], *flux[2][3], *medium[TTIW_COEFFICIENTS];
};

/* Of the thread's first node, or 0 outside the grid. */
__device__ int own_index()
{
    const int x = blockIdx.z * blockDim.z + threadIdx.z, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = (blockIdx.x * blockDim.x + threadIdx.x) * TTIW_QUAD;
    return x < NX && y < NY && z < NZ ? ORIGIN + x * PLANE + y * ROW + z : 0;
}

__device__ ttiw_quad read(const float *array, int at)
{
    return ttiw_load_if(true, array, at);
}

__device__ void write(float *array, int at, ttiw_quad quad)
{
    *reinterpret_cast<float4 *>(array + at) = ttiw_pack(quad);
}

__global__ void store_fluxes(wave w)
{
    const ttiw_stencil stencil = ttiw_stencil_of(RADIUS, TTIW_TERM_STAGGERED);
    const int at = own_index();
    if (!at)
        return;
    ttiw_quad flux[2][3], line[TTIW_SPAN], medium[TTIW_FLUX_COEFFICIENTS];
    TTIW_FOR(u, 2) {
        TTIW_FOR(axis, 2) {
            TTIW_FOR(k, TTIW_SPAN)
                line[k] = read(w.now[u], at + (k - TTIW_HERE) * (axis ? ROW : PLANE));
            flux[u][axis] = ttiw_gradient_across(stencil, line, weights);
        }
        flux[u][2] = ttiw_gradient_down(stencil, read(w.now[u], at - TTIW_QUAD), line[TTIW_HERE],
                                        read(w.now[u], at + TTIW_QUAD), false, weights);
    }
    TTIW_FOR(c, TTIW_FLUX_COEFFICIENTS)
        medium[c] = read(w.medium[c], at);
    ttiw_quad_flux(TTIW_TILTED, TTIW_TERM_STAGGERED, medium, flux[0], flux[1]);
    TTIW_FOR(k, 6)
        write(w.flux[k / 3][k % 3], at, flux[k / 3][k % 3]);
}

__global__ void advance(wave w)
{
    const ttiw_stencil stencil = ttiw_stencil_of(RADIUS, TTIW_TERM_STAGGERED);
    const int at = own_index();
    if (!at)
        return;
    const ttiw_quad scale = read(w.medium[TTIW_SCALE], at), damping = read(w.medium[TTIW_W], at);
    ttiw_quad next[2];
    TTIW_FOR(u, 2) {
        const float *down = w.flux[u][2];
        ttiw_quad sum = ttiw_add_divergence_down(stencil, ttiw_zero_quad(), read(down, at - TTIW_QUAD), read(down, at),
                                                 read(down, at + TTIW_QUAD), false, weights);
        TTIW_FOR(axis, 2)
            TTIW_FOR(k, 2 * RADIUS)
                sum = ttiw_add_flux(stencil, sum, read(w.flux[u][axis], at + (k - RADIUS) * (axis ? ROW : PLANE)),
                                    k - RADIUS, weights);
        const ttiw_quad now = read(w.now[u], at), before = read(w.before[u], at);
        TTIW_FOR(n, TTIW_QUAD)
            next[u].at[n] =
                ttiw_advance(TTIW_TERM_STAGGERED, now.at[n], before.at[n], sum.at[n], scale.at[n], damping.at[n]);
    }
    TTIW_FOR(u, 2)
        write(w.before[u], at, next[u]);
}

/* From half of `most` to all of it, inside the grid. */
struct random_values {
    float most;
    unsigned long long skipped;

    __device__ float operator()(int index) const
    {
        const int at = index - ORIGIN;
        if (at < 0 || at >= NX * PLANE || at % PLANE >= NY * ROW || at % ROW >= NZ)
            return 0;
        thrust::default_random_engine engine;
        engine.discard(skipped + at);
        return most * thrust::uniform_real_distribution<float>(0.5f, 1)(engine);
    }
};

static double gpts_per_s(wave w, dim3 threads)
{
    const dim3 blocks((NZ / TTIW_QUAD - 1) / threads.x + 1, (NY - 1) / threads.y + 1, (NX - 1) / threads.z + 1);
    std::chrono::steady_clock::time_point began;
    for (int step = -WARM_UP; step < STEPS; step++) {
        if (step == 0) {
            cudaDeviceSynchronize();
            began = std::chrono::steady_clock::now();
        }
        store_fluxes<<<blocks, threads>>>(w);
        advance<<<blocks, threads>>>(w);
        std::swap(w.now, w.before);
    }
    cudaDeviceSynchronize();
    if (const cudaError_t error = cudaGetLastError())
        throw std::runtime_error(cudaGetErrorString(error));
    return 1e-9 * NX * NY * NZ * STEPS /
           std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

int main()
{
    std::list<thrust::device_vector<float>> arrays;
    const auto new_array = [&](float most) {
        auto &array = arrays.emplace_back(LENGTH);
        thrust::tabulate(array.begin(), array.end(), random_values{most, arrays.size() * LENGTH});
        return array.data().get();
    };
    wave w;
    for (int u = 0; u < 2; u++) {
        w.now[u] = new_array(1);
        w.before[u] = new_array(1);
        for (float *&flux : w.flux[u])
            flux = new_array(0);
    }
    /* These are about the sizes that the benchmark's rock gives them, and keep the steps stable. */
    w.medium[TTIW_SHEAR] = new_array(1e-4f);
    for (int a = 0; a < 3; a++)
        w.medium[TTIW_AXIS_X + a] = new_array(0.015f);
    w.medium[TTIW_MIX_P] = new_array(0.8f);
    w.medium[TTIW_MIX_M] = new_array(0.4f);
    w.medium[TTIW_SCALE] = new_array(4000);
    w.medium[TTIW_W] = new_array(5e-4f);

    double best = 0;
    for (const unsigned along_z : {8, 16, 32})
        for (const unsigned along_x : {1, 4, 8})
            best = std::max(best, gpts_per_s(w, dim3(along_z, 256 / along_z / along_x, along_x)));
    std::printf("two passes: %.1f GPts/s\n", best);
}
