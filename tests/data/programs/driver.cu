// The kernels that driver_program.c launches. The stand-in driver knows them by name, and does the same.
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 64
#endif
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__constant__ float factors[4];

extern "C" __global__ void scaled(float *y, const float *x, int n)
{
    if (INDEX < n)
        y[INDEX] = x[INDEX] * factors[INDEX % 4];
}

extern "C" __global__ void repack(unsigned long long bytes, const unsigned short *in, unsigned char **planes)
{
    for (int j = 0; j < 8 && INDEX < bytes / 8; j++) {
        planes[j][INDEX] = 0;
        for (int i = 0; i < 4; i++)
            planes[j][INDEX] |= (in[4 * INDEX + i] >> 2 * j & 3) << 2 * i;
    }
}

struct job {
    float factor;
    const float *x;
    int width, height;
    float *y;
};

template <int Unused> __global__ void gathers(job work)
{
    if (INDEX < work.width * work.height)
        work.y[INDEX] += work.factor * work.x[INDEX];
}
template __global__ void gathers<3>(job);
