// Barriers in shared memory, for sm_90 and later. One completes a phase when it has had all its arrivals, and all the
// bytes that it was told to expect from the copy engine. Each is named by its address in shared memory.
#pragma once

namespace barriers {

__device__ __forceinline__ void initialise(unsigned barrier, int arrivals)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

// Shows the new barriers to the copy engine and to the cluster's other blocks.
__device__ __forceinline__ void publish()
{
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

__device__ __forceinline__ void arrive(unsigned barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ __forceinline__ void arrive_expecting(unsigned barrier, int bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

// The same place in the shared memory of another block of the cluster.
__device__ __forceinline__ unsigned in_block(unsigned address, int rank)
{
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

__device__ __forceinline__ void arrive_in_block(unsigned barrier, int rank)
{
    asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(in_block(barrier, rank)) : "memory");
}

// Waits for the end of the phase with this parity. On a new barrier, a wait for parity 1 ends at once.
__device__ __forceinline__ void wait(unsigned barrier, int parity)
{
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                 ::"r"(barrier), "r"(parity) : "memory");
}

// A place in a ring of buffers, and the parity of the phase that its barriers are in on this lap.
template <int Stages> struct ring_place {
    int stage = 0, parity = 0;

    __device__ __forceinline__ void advance()
    {
        if (++stage == Stages) {
            stage = 0;
            parity ^= 1;
        }
    }
};

} // namespace barriers
