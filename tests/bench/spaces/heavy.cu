// A tiled matrix product, fully unrolled: slow to compile. n is a multiple of every tile.
extern "C" __global__ void __launch_bounds__(block_size_x *block_size_y)
    heavy(float *c, const float *a, const float *b, int n)
{
    constexpr int rows = block_size_y * tile_y, columns = block_size_x * tile_x;
    constexpr int threads = block_size_x * block_size_y;
    __shared__ float left[rows][depth + padding], right[depth][columns];
    const int thread = threadIdx.y * block_size_x + threadIdx.x;
    const int top = blockIdx.y * rows, first = blockIdx.x * columns;
    float sums[tile_y][tile_x] = {};
    for (int k = 0; k < n; k += depth) {
        for (int i = thread; i < rows * depth; i += threads)
            left[i / depth][i % depth] = a[(top + i / depth) * n + k + i % depth];
        for (int i = thread; i < depth * columns; i += threads)
            right[i / columns][i % columns] = b[(k + i / columns) * n + first + i % columns];
        __syncthreads();
#pragma unroll
        for (int d = 0; d < depth; d++)
#pragma unroll
            for (int y = 0; y < tile_y; y++)
#pragma unroll
                for (int x = 0; x < tile_x; x++)
                    sums[y][x] += left[y * block_size_y + threadIdx.y][d] * right[d][x * block_size_x + threadIdx.x];
        __syncthreads();
    }
#pragma unroll
    for (int y = 0; y < tile_y; y++)
#pragma unroll
        for (int x = 0; x < tile_x; x++)
            c[(top + y * block_size_y + threadIdx.y) * n + first + x * block_size_x + threadIdx.x] = sums[y][x];
}
