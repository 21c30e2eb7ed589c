// What the rewrites must get exactly right: every kind of division, comparisons near the ends of the indexes' ranges, loops
// of many lengths, early returns, an array in local memory, a call, and a struct among the arguments.
struct Extra {
    short step;
    signed char bias;
    int *seen;
};

__noinline__ __device__ unsigned scramble(unsigned x)
{
    return x * 2654435761u >> 3;
}

extern "C" __global__ void arithmetic(long long *out, const int *in, int width, int height, int divisor, long long wide,
                                      float half, Extra extra)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * width + x;
    if (x >= width || y >= height)
        return;
    const int edges[] = {in[i], -in[i], int(0x80000000u), 0x7FFFFFFF, divisor, -divisor, divisor - 1, -1, 0, i};
    int value = edges[(x + 3 * y) % 10];
    unsigned bits = value;
    long long large = (long long)value << 32 | scramble(bits);
    unsigned long long sum = value / divisor + 3ull * (value % divisor) + 5ull * (bits / divisor) + 7ull * (bits % divisor);
    sum += large / divisor + 11 * (large % wide) + 13 * ((unsigned long long)large / wide) + (unsigned long long)large % divisor;
    sum += (size_t)i / divisor + 17 * (i % divisor) + (x - 5) / divisor + (long long)i / wide;
    sum += (threadIdx.x < blockDim.x - 1) + 2 * (blockIdx.y + 1 < gridDim.y) + 4 * (x <= width - 1) + 8 * (x - 1u < 5u);
    sum += __float_as_int((float)in[i] / (2 * half * half));
    for (int k = x % 37; k < 70; k += extra.step)
        sum = 3 * sum + in[(i + k) & 1023] + extra.bias;
    if (y == 2)
        atomicAdd(extra.seen, x);
    out[i] = sum;
}
