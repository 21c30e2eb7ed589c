#include "real.cuh"

extern "C" __global__ void pooling(real *out, const real *in, int channels, int height, int width)
{
    const int out_height = (height + 1) / 2;
    const int out_width = (width + 1) / 2;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= channels * out_height * out_width)
        return;
    const int channel = i / (out_height * out_width);
    const int top = i / out_width % out_height * 2 - 1;
    const int left = i % out_width * 2 - 1;
    float largest = -FLT_MAX;
    for (int down = 0; down < 3; down++)
        for (int across = 0; across < 3; across++) {
            const int y = top + down, x = left + across;
            if (y >= 0 && y < height && x >= 0 && x < width)
                largest = fmaxf(largest, float(in[(channel * height + y) * width + x]));
        }
    out[i] = largest;
}
