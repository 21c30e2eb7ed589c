// Sums and dot products of whole arrays. The kernels that end in an atomic need a total of zero.
#include "common.cuh"

extern "C" __global__ void sum_serial(wide *total, const real *x, int n)
{
    wide sum = 0;
    for (int i = 0; i < n; i++)
        sum += wide(x[i]);
    *total = sum;
}

extern "C" __global__ void sum_kahan(wide *total, const real *x, int n)
{
    wide sum = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        const wide term = wide(x[i]) - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    *total = sum;
}

// For blocks of 256 threads.
extern "C" __global__ void sum_tree(wide *total, const real *x, int n)
{
    __shared__ wide tree[256];
    wide sum = 0;
    for (int i = thread_index(); i < n; i += thread_count())
        sum += wide(x[i]);
    tree[threadIdx.x] = sum;
    for (int width = 128; width > 0; width /= 2) {
        __syncthreads();
        if (threadIdx.x < width)
            tree[threadIdx.x] += tree[threadIdx.x + width];
    }
    if (threadIdx.x == 0)
        atomicAdd(total, tree[0]);
}

template <typename Sum> __device__ void add_warp(wide *total, Sum sum)
{
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, wide(sum));
}

template <typename Sum> __global__ void sum_shuffle(wide *total, const real *x, int n)
{
    Sum sum = 0;
    for (int i = thread_index(); i < n; i += thread_count())
        sum += wide(x[i]);
    add_warp(total, sum);
}

extern "C" __global__ void sum_atomics(wide *total, const real *x, int n)
{
    const int i = thread_index();
    if (i < n)
        atomicAdd(total, wide(x[i]));
}

extern "C" __global__ void dot_fused(wide *total, const real *x, const real *y, int n)
{
    wide sum = 0;
    for (int i = thread_index(); i < n; i += thread_count())
        sum = fma(wide(x[i]), wide(y[i]), sum);
    add_warp(total, sum);
}

extern "C" __global__ void dot_separate(wide *total, const real *x, const real *y, int n)
{
    float sum = 0;
    for (int i = thread_index(); i < n; i += thread_count())
        sum = __fadd_rn(sum, __fmul_rn(float(x[i]), float(y[i])));
    add_warp(total, sum);
}

// Each product is rounded to `real`.
extern "C" __global__ void dot_narrow_products(wide *total, const real *x, const real *y, int n)
{
    wide sum = 0;
    for (int i = thread_index(); i < n; i += thread_count())
        sum += wide(x[i] * y[i]);
    add_warp(total, sum);
}
