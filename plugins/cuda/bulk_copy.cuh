/* Hopper's tensor copy engine and the barriers that it completes on, as PTX. */
#ifndef TTIW_BULK_COPY_CUH
#define TTIW_BULK_COPY_CUH

#include <cuda.h>

#include "portable.h"

TTIW_FN uint32_t shared_address(const void *pointer)
{
    return (uint32_t)__cvta_generic_to_shared(pointer);
}

/* For one thread to arrive at. */
TTIW_FN void barrier_create(uint64_t *barrier)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(barrier)));
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

/* Arrives, and holds the phase open until this many bytes have landed. */
TTIW_FN void barrier_expect(uint64_t *barrier, uint32_t bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), "r"(bytes)
                 : "memory");
}

TTIW_FN void barrier_wait(uint64_t *barrier, uint32_t parity)
{
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }" ::"r"(
            shared_address(barrier)),
        "r"(parity)
        : "memory");
}

/* For data that no other block will want. */
TTIW_FN uint64_t evict_first_policy(void)
{
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    return policy;
}

TTIW_FN uint64_t evict_normal_policy(void)
{
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_normal.b64 %0, 1.0;" : "=l"(policy));
    return policy;
}

/* Copies the map's box at these coordinates. What lies outside the tensor arrives as zeros. */
TTIW_FN void copy_box(void *to, const CUtensorMap *map, int state, int x, int y, int z, uint64_t *barrier,
                      uint64_t policy)
{
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], "
                 "[%1, {%2, %3, %4, %5}], [%6], %7;" ::"r"(shared_address(to)),
                 "l"(map), "r"(z), "r"(y), "r"(x), "r"(state), "r"(shared_address(barrier)), "l"(policy)
                 : "memory");
}

#endif
