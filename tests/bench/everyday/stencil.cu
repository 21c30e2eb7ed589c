#include "real.cuh"

extern "C" __global__ void stencil(real *out, const real *in, float rate, int width, int height)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    const int at = y * width + x;
    const float centre = in[at];
    const float west = x > 0 ? float(in[at - 1]) : 0;
    const float east = x < width - 1 ? float(in[at + 1]) : 0;
    const float north = y > 0 ? float(in[at - width]) : 0;
    const float south = y < height - 1 ? float(in[at + width]) : 0;
    out[at] = centre + rate * (west + east + north + south - 4 * centre);
}
