// Functions of one element, or of a few neighbours, each in a precise way and a fast one.
#include "common.cuh"

__device__ float gelu_argument(float x)
{
    return 0.7978845608f * (x + 0.044715f * x * x * x);
}

template <bool Fast> struct gelu {
    static __device__ float of(float x)
    {
        if (Fast)
            return __fdividef(x, 1 + __expf(-2 * gelu_argument(x)));
        return 0.5f * x * (1 + tanhf(gelu_argument(x)));
    }
};

template <bool Fast> struct silu {
    static __device__ float of(float x) { return Fast ? __fdividef(x, 1 + __expf(-x)) : x / (1 + expf(-x)); }
};

template <bool Fast> struct hyperbolic_tangent {
    static __device__ float of(float x) { return Fast ? 1 - __fdividef(2, __expf(2 * x) + 1) : tanhf(x); }
};

template <bool Fast> struct sine {
    static __device__ float of(float x) { return Fast ? __sinf(x) : sinf(x); }
};

template <bool Fast> struct logarithm {
    static __device__ float of(float x) { return Fast ? __logf(x) : logf(x); }
};

// The exponential's series, by Horner's rule.
template <bool Fused> struct polynomial {
    static __device__ float of(float x)
    {
        const float coefficients[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
        float sum = 0;
        for (const float coefficient : coefficients)
            sum = Fused ? fmaf(sum, x, coefficient) : __fadd_rn(__fmul_rn(sum, x), coefficient);
        return sum;
    }
};

template <typename Function> __global__ void map(real *out, const real *x, int n)
{
    const int i = thread_index();
    if (i < n)
        out[i] = Function::of(float(x[i]));
}

extern "C" __global__ void sum_eight(real *out, const real *x, int n)
{
    const int i = thread_index();
    if (i >= n)
        return;
    float sum = 0;
    for (int j = 0; j < 8; j++)
        sum += float(x[8 * i + j]);
    out[i] = sum;
}

#if REAL_IS_float16 || REAL_IS_bfloat16
#if REAL_IS_float16
typedef __half2 real2;
#else
typedef __nv_bfloat162 real2;
#endif

extern "C" __global__ void sum_eight_packed(real *out, const real *x, int n)
{
    const int i = thread_index();
    if (i >= n)
        return;
    const real2 *pairs = reinterpret_cast<const real2 *>(x) + 4 * i;
    const real2 sums = __hadd2(__hadd2(pairs[0], pairs[1]), __hadd2(pairs[2], pairs[3]));
    out[i] = __hadd(sums.x, sums.y);
}
#endif
