// out = factor * x + 1. WIDTH 4 needs aligned pointers, and FAULT makes a variant go wrong.
extern "C" __global__ void axpy(float *out, const float *x, float factor, int n)
{
    int i = (blockIdx.x * blockDim.x + threadIdx.x) * WIDTH;
    if (FAULT == 1)
        *(volatile float *)8 = 1;
    for (long long start = clock64(); FAULT == 2 && clock64() - start < 20000000000LL;)
        ;
    if (FAULT == 3 && i < n)
        const_cast<float *>(x)[i] += 1;
    if (WIDTH == 4 && i + 4 <= n) {
        float4 v = *(const float4 *)(x + i);
        *(float4 *)(out + i) = make_float4(factor * v.x + 1, factor * v.y + 1, factor * v.z + 1, factor * v.w + 1);
        return;
    }
    for (int k = i; k < i + WIDTH && k < n; k++)
        out[k] = factor * (FAULT == 4 ? fabsf(x[k]) : x[k]) + 1;
}
