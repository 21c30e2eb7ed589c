// The sum or the minimum of an array. reduce_plain.cu has the definition, and tune_spaces/reduce.yaml
// describes the parameters.
//
// One launch leaves a result for each block, and a second launch, of one block, reduces those. With no
// atomics, the result is the same every time. The input must be aligned to WIDTH bytes.

namespace reducing {

typedef unsigned long long index_t;
typedef REAL real;

template <int Bytes> struct access;
template <> struct access<4> { typedef unsigned type; };
template <> struct access<8> { typedef uint2 type; };
template <> struct access<16> { typedef uint4 type; };
typedef access<WIDTH>::type vector;

constexpr int vector_items = WIDTH / sizeof(real);
constexpr int tile_items = BLOCK * UNROLL * vector_items;

union pack {
    vector whole;
    real item[vector_items];
};

__device__ __forceinline__ real identity()
{
    return OP_IS_min ? __int_as_float(0x7f800000) : 0; // infinity, or zero
}

__device__ __forceinline__ real combine(real a, real b)
{
    return OP_IS_min ? fmin(a, b) : a + b;
}

__device__ __forceinline__ vector load(const vector *address)
{
#if LOAD_IS_ldg
    return __ldg(address);
#elif LOAD_IS_streaming
    return __ldcs(address);
#else
    return *address;
#endif
}

// Either method leaves the block's result in thread 0.
#if METHOD_IS_tree
__device__ __forceinline__ real reduce_block(real value)
{
    __shared__ real tree[BLOCK];
    tree[threadIdx.x] = value;
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            tree[threadIdx.x] = value = combine(value, tree[threadIdx.x + half]);
    }
    return value;
}
#else
__device__ __forceinline__ real reduce_warp(real value)
{
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(0xffffffffu, value, distance));
    return value;
}

__device__ __forceinline__ real reduce_block(real value)
{
    __shared__ real warps[BLOCK / 32];
    value = reduce_warp(value);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = value;
    __syncthreads();
    return reduce_warp(threadIdx.x < BLOCK / 32 ? warps[threadIdx.x] : identity());
}
#endif

} // namespace reducing

extern "C" __global__ void __launch_bounds__(BLOCK) reduce(REAL *out, const REAL *in, unsigned long long n)
{
    using namespace reducing;
    real value = identity();
    index_t start = (index_t)blockIdx.x * tile_items;
    for (; start + tile_items <= n; start += (index_t)gridDim.x * tile_items) {
        pack loaded[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
            loaded[u].whole = load(reinterpret_cast<const vector *>(in + start) + u * BLOCK + threadIdx.x);
#pragma unroll
        for (int u = 0; u < UNROLL; u++)
#pragma unroll
            for (int i = 0; i < vector_items; i++)
                value = combine(value, loaded[u].item[i]);
    }
    // The last, partial tile. Unrolled, its loads overlap, and the second launch is little else.
    if (start < n) {
        const int left = n - start;
#pragma unroll
        for (int i = threadIdx.x, u = 0; u < UNROLL * vector_items; u++, i += BLOCK)
            value = combine(value, i < left ? in[start + i] : identity());
    }
    value = reduce_block(value);
    if (threadIdx.x == 0)
        out[blockIdx.x] = value;
}
