// A sparse matrix in CSR form times a vector, on a stream of its own. The argument is the rows in thousands.
// The values are small whole numbers, so every order of summing gives the same bits.
#include "common.h"

#ifndef BLOCK_SIZE
#define BLOCK_SIZE 256
#endif
#ifndef LANES
#define LANES 2
#endif

__global__ void spmv(int rows, const int *starts, const int *columns, const float *values, const float *x, float *y)
{
    const int thread = blockIdx.x * BLOCK_SIZE + threadIdx.x, row = thread / LANES;
    float sum = 0;
    if (row < rows)
        for (int i = starts[row] + thread % LANES; i < starts[row + 1]; i += LANES)
            sum += values[i] * x[columns[i]];
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        sum += __shfl_down_sync(0xffffffff, sum, distance, LANES);
    if (row < rows && thread % LANES == 0)
        y[row] = sum;
}

int main(int, char **arguments)
{
    const int rows = 1000 * atoi(arguments[1]);
    int count = 0;
    int *starts = on_device<int>(rows + 1, [&](size_t row) { return count += row ? next_random() % 64 : 0; });
    int *columns = on_device<int>(count, [&](size_t i) { return (i / 32 + next_random() % 512) % rows; });
    float *values = on_device<float>(count, [](size_t) { return next_random() % 9; });
    float *x = on_device<float>(rows, [](size_t) { return next_random() % 9; }), *y;
    cudaMalloc(&y, rows * sizeof *y);
    cudaDeviceSynchronize();
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    const int blocks = (rows * LANES + BLOCK_SIZE - 1) / BLOCK_SIZE;
    run([&] { spmv<<<blocks, BLOCK_SIZE, 0, stream>>>(rows, starts, columns, values, x, y); }, stream);
    print_digest(y, rows * sizeof *y);
}
