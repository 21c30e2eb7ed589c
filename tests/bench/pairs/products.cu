// C = A B, where A is m by k, B is k by n, and all are stored by rows. C has the type RESULT.
#include "common.cuh"

#include <mma.h>

typedef RESULT result;

template <typename Sum>
__device__ Sum partial_product(const real *a, const real *b, int element, int n, int k, int first, int end)
{
    const int row = element / n, column = element % n;
    Sum sum = 0;
    for (int i = first; i < end; i++)
        sum += Sum(a[row * k + i]) * Sum(b[i * n + column]);
    return sum;
}

template <typename Sum> __global__ void product_scalar(result *c, const real *a, const real *b, int m, int n, int k)
{
    const int element = thread_index();
    if (element < m * n)
        c[element] = partial_product<Sum>(a, b, element, n, k, 0, k);
}

// Each layer of the grid adds a part of k to C, which must be zero.
extern "C" __global__ void product_split(wide *c, const real *a, const real *b, int m, int n, int k)
{
    const int element = thread_index(), part = (k + gridDim.y - 1) / gridDim.y, first = blockIdx.y * part;
    if (element < m * n)
        atomicAdd(&c[element], partial_product<wide>(a, b, element, n, k, first, min(first + part, k)));
}

// A block of one warp computes one element.
extern "C" __global__ void product_warp(result *c, const real *a, const real *b, int m, int n, int k)
{
    const int row = blockIdx.x / n, column = blockIdx.x % n;
    wide sum = 0;
    for (int i = threadIdx.x; i < k; i += 32)
        sum += wide(a[row * k + i]) * wide(b[i * n + column]);
    sum = warp_sum(sum);
    if (threadIdx.x == 0)
        c[blockIdx.x] = sum;
}

// Each product is rounded to `real` before it is added.
extern "C" __global__ void product_narrow(result *c, const real *a, const real *b, int m, int n, int k)
{
    const int element = thread_index(), row = element / n, column = element % n;
    if (row >= m)
        return;
    wide sum = 0;
    for (int i = 0; i < k; i++)
        sum += wide(a[row * k + i] * b[i * n + column]);
    c[element] = sum;
}

#if REAL_IS_float16 || REAL_IS_bfloat16
// A block of one warp computes 16 by 16 of C. All three sizes must be multiples of 16.
extern "C" __global__ void product_tensor(result *c, const real *a, const real *b, int m, int n, int k)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) float tile[16 * 16];
    const int top = blockIdx.y * 16, left = blockIdx.x * 16;
    fragment<matrix_a, 16, 16, 16, real, row_major> of_a;
    fragment<matrix_b, 16, 16, 16, real, row_major> of_b;
    fragment<accumulator, 16, 16, 16, float> sums;
    fill_fragment(sums, 0.0f);
    for (int i = 0; i < k; i += 16) {
        load_matrix_sync(of_a, a + top * k + i, k);
        load_matrix_sync(of_b, b + i * n + left, n);
        mma_sync(sums, of_a, of_b, sums);
    }
    store_matrix_sync(tile, sums, 16, mem_row_major);
    __syncthreads();
    for (int i = threadIdx.x; i < 16 * 16; i += 32)
        c[(top + i / 16) * n + left + i % 16] = tile[i];
}
#endif
