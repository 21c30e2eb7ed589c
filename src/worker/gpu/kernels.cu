// gputune's own kernels are this file, data_kernels.cu, compare_kernels.cu and timing_kernels.cu, joined. All but
// the last are also plain C, so that tests can run them with no GPU.
// A first run waits for them, so each is compiled alone, under its WITH_ macro, and all at once.

struct __align__(16) chunk {
    bits64 low, high;
};

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define FOUR_BLOCKS_AN_SM __launch_bounds__(HELPER_THREADS, 4)
#define FIRST_INDEX ((bits64)blockIdx.x * blockDim.x + threadIdx.x)
#define INDEX_STRIDE ((bits64)gridDim.x * blockDim.x)

PORTABLE void add_from_all(bits64 *total, bits64 part)
{
#pragma unroll 1
    for (int distance = 16; distance; distance /= 2)
        part += __shfl_down_sync(~0U, part, distance);
    if (part && threadIdx.x % 32 == 0)
        atomicAdd(total, part);
}

PORTABLE void add_real_from_all(double *total, double part)
{
#pragma unroll 1
    for (int distance = 16; distance; distance /= 2)
        part += __shfl_down_sync(~0U, part, distance);
    if (part != 0 && threadIdx.x % 32 == 0)
        atomicAdd(total, part);
}

PORTABLE void raise_to(bits64 *largest, bits64 candidate)
{
    if (candidate > *(volatile bits64 *)largest)
        atomicMax(largest, candidate);
}
#endif

// SplitMix64's mixer.
PORTABLE bits64 scramble(bits64 bits)
{
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
}

PORTABLE bits64 random_at(bits64 seed, bits64 index)
{
    return scramble(seed + index * 0x9E3779B97F4A7C15ULL);
}

PORTABLE double fraction_of(bits64 random)
{
    return (double)(random >> 11) * power_of_two(-53);
}

// The bits of doubles that are not negative are in the same order as their values.
PORTABLE bits64 bits_of(double real)
{
    union real64 number;
    number.real = real;
    return number.bits;
}
