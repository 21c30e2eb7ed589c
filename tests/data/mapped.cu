// Copies a matrix of floats through a tensor map, in boxes of `tile` columns and 4 rows. One block takes each box.
#include <cuda.h>

struct job {
    float *y;
    unsigned tile;
    alignas(64) char map[128];
};

__device__ void copy_box(float *y, const void *map, unsigned tile)
{
    __shared__ __align__(128) float box[4 * 256];
    __shared__ unsigned long long landed;
    const unsigned barrier = __cvta_generic_to_shared(&landed), column = blockIdx.x * tile, row = blockIdx.y * 4;
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;"
                     "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%2], [%3, {%4, %5}], [%0];"
                     ::"r"(barrier), "r"(16 * tile), "r"((unsigned)__cvta_generic_to_shared(box)), "l"(map), "r"(column), "r"(row)
                     : "memory");
    __syncthreads();
    for (unsigned done = 0, tries = 0; !done && tries < 1000; tries++)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(barrier) : "memory");
    for (unsigned i = threadIdx.x; i < 4 * tile; i += blockDim.x)
        y[(row + i / tile) * gridDim.x * tile + column + i % tile] = box[i];
}

extern "C" __global__ void mapped(float *y, const __grid_constant__ CUtensorMap map, unsigned tile)
{
    copy_box(y, &map, tile);
}

extern "C" __global__ void mapped_by_pointer(float *y, const CUtensorMap *map, unsigned tile)
{
    copy_box(y, map, tile);
}

extern "C" __global__ void mapped_in_struct(const __grid_constant__ job work)
{
    copy_box(work.y, work.map, work.tile);
}
