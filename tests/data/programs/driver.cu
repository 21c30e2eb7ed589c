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

// Most of what it reads has no effect on its output.
extern "C" __global__ void finds(int *count, const int *x, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && x[i] == 42)
        atomicAdd(count, 1);
}

// With a factor of zero, only a NaN in y has any effect.
extern "C" __global__ void blends(float *y, float factor, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = i + factor * y[i];
}

// Its first double is large, and varies from run to run.
extern "C" __global__ void drifts(void *y, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        ((double *)y)[i] = i ? 1.0 / i : 1e9 * (1 + 1e-13 * (clock() % 64));
}
