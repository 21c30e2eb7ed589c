// A templated stencil with a struct argument and constant memory. Its two images share one allocation, and the
// input starts a row into it. The argument is the image's side.
#include "common.h"

#ifndef BLOCK_X
#define BLOCK_X 16
#endif
#ifndef BLOCK_Y
#define BLOCK_Y 16
#endif
#ifndef ROWS_PER_THREAD
#define ROWS_PER_THREAD 1
#endif

namespace grid {

__constant__ float weights[3];

struct frame {
    int width, height;
    float scale;
    const float *in;
};

template <typename Real, int Rows> __global__ void stencil(frame image, Real *out)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, first = (blockIdx.y * blockDim.y + threadIdx.y) * Rows;
    for (int y = first; y < first + Rows && y < image.height && x < image.width; y++) {
        const float *at = image.in + (size_t)y * image.width + x;
        out[(size_t)y * image.width + x] =
            image.scale * (weights[0] * at[-image.width] + weights[1] * at[0] + weights[2] * at[image.width]);
    }
}

} // namespace grid

int main(int, char **arguments)
{
    const int side = atoi(arguments[1]);
    const float weights[3] = {1, -2, 3};
    const size_t padded = (size_t)side * (side + 2);
    float *both = on_device<float>(2 * padded, [](size_t) { return next_random() % 100; });
    cudaMemcpyToSymbol(grid::weights, weights, sizeof weights);
    const grid::frame image = {side, side, 0.5f, both + side};
    dim3 block(BLOCK_X, BLOCK_Y);
    dim3 blocks((side + block.x - 1) / block.x, (side + block.y * ROWS_PER_THREAD - 1) / (block.y * ROWS_PER_THREAD));
    run([&] { grid::stencil<float, ROWS_PER_THREAD><<<blocks, block>>>(image, both + padded); });
    print_digest(both, 2 * padded * sizeof *both);
}
