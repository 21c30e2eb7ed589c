// What softmax means, with a warp for each row, and sums in double precision.

#if REAL_IS_bfloat16
typedef unsigned short stored;

__device__ float read(stored bfloat)
{
    return __uint_as_float((unsigned)bfloat << 16);
}

__device__ void write(stored &to, float number)
{
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(to) : "f"(number));
}
#else
typedef float stored;

__device__ float read(stored number)
{
    return number;
}

__device__ void write(stored &to, float number)
{
    to = number;
}
#endif

extern "C" __global__ void softmax_plain(stored *out, const stored *in, long long rows, int cols)
{
    const long long row = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / 32;
    const int lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    in += row * cols;
    out += row * cols;

    float largest = read(in[0]);
    for (int i = lane; i < cols; i += 32)
        largest = fmaxf(largest, read(in[i]));
    for (int distance = 16; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(0xffffffffu, largest, distance));

    double sum = 0;
    for (int i = lane; i < cols; i += 32)
        sum += expf(read(in[i]) - largest);
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_xor_sync(0xffffffffu, sum, distance);

    for (int i = lane; i < cols; i += 32)
        write(out[i], expf(read(in[i]) - largest) / (float)sum);
}
