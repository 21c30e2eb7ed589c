// A kernel for each finding of `gputune explain` that a kernel can cause.
#define KERNEL(name) extern "C" __global__ void name(float *y, const float *x, int n)
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL(strides)
{
    for (int i = INDEX; i < n; i += gridDim.x * blockDim.x)
        y[i] = 2 * x[i];
}

KERNEL(copies)
{
    ((float4 *)y)[INDEX] = ((const float4 *)x)[INDEX];
}

template <typename Real> __device__ float iterate(float start)
{
    Real a = start, b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 64
    for (int i = 0; i < 1024; i++)
        a = a * Real(0.999) + 1, b = b * Real(0.998) + 1, c = c * Real(0.997) + 1, d = d * Real(0.996) + 1;
    return a + b + c + d;
}

KERNEL(multiplies)
{
    y[INDEX] = iterate<float>(x[INDEX]);
}

KERNEL(multiplies_doubles)
{
    y[INDEX] = iterate<double>(x[INDEX]);
}

KERNEL(indexes_an_array)
{
    float table[128];
    const float value = x[INDEX];
    for (int i = 0; i < 128; i++)
        table[i] = value + i;
    y[INDEX] = table[(int)(value * 127)];
}

KERNEL(reads_a_column)
{
    __shared__ volatile float tile[256][32];
    tile[threadIdx.x][0] = x[INDEX];
    __syncthreads();
    float sum = 0;
    for (int i = 0; i < 16; i++)
        sum += tile[threadIdx.x ^ i][0];
    y[INDEX] = sum;
}

KERNEL(transposes)
{
    y[INDEX % 4096 * (n / 4096) + INDEX / 4096] = x[INDEX];
}

KERNEL(divides)
{
    float value = x[INDEX], sum = 0;
    for (int i = 1; i <= 64; i++)
        sum += 2 + sinf(value + i * 0.01f) / (value + i);
    y[INDEX] = sum;
}
