// What hgemm means, with a warp for each element. The products are exact in float.

__device__ float widened(unsigned short bfloat)
{
    return __uint_as_float((unsigned)bfloat << 16);
}

extern "C" __global__ void hgemm_plain(unsigned short *c, const unsigned short *a, const unsigned short *b, int m, int n,
                                       int k)
{
    const size_t element = ((size_t)blockIdx.x * blockDim.x + threadIdx.x) / 32, row = element / n, column = element % n;
    if (row >= m)
        return;
    float sum = 0;
    for (int i = threadIdx.x % 32; i < k; i += 32)
        sum += widened(a[row * k + i]) * widened(b[column * k + i]);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(0xffffffffu, sum, distance);
    if (threadIdx.x % 32 == 0)
        asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(c[element]) : "f"(sum));
}
