// Gives every thread the block's sum.
__device__ float block_sum(float value)
{
    __shared__ float warp_sums[BLOCK / 32];
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffffu, value, distance);
    if (threadIdx.x % 32 == 0)
        warp_sums[threadIdx.x / 32] = value;
    __syncthreads();
    float total = 0;
    for (int warp = 0; warp < BLOCK / 32; warp++)
        total += warp_sums[warp];
    __syncthreads();
    return total;
}
