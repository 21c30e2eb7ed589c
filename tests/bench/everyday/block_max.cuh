// Gives every thread the block's maximum.
__device__ float block_max(float value)
{
    __shared__ float tree[BLOCK];
    tree[threadIdx.x] = value;
    __syncthreads();
    for (int width = BLOCK / 2; width > 0; width /= 2) {
        if (threadIdx.x < width)
            tree[threadIdx.x] = fmaxf(tree[threadIdx.x], tree[threadIdx.x + width]);
        __syncthreads();
    }
    const float result = tree[0];
    __syncthreads();
    return result;
}
