#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <float.h>

// Data is stored as `real`, and arithmetic is in `wide`: double for double, and float for the others.
template <typename Type> struct widened { typedef float type; };
template <> struct widened<double> { typedef double type; };
typedef REAL real;
typedef widened<real>::type wide;

constexpr unsigned all_lanes = 0xffffffffu;

__device__ inline int thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__device__ inline int thread_count()
{
    return gridDim.x * blockDim.x;
}

// Both give every lane the result.
template <typename Type> __device__ Type warp_sum(Type value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(all_lanes, value, distance);
    return value;
}

__device__ inline wide warp_max(wide value)
{
    for (int distance = 16; distance > 0; distance /= 2)
        value = fmax(value, __shfl_xor_sync(all_lanes, value, distance));
    return value;
}
