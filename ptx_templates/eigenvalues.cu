// All eigenvalues of a symmetric tridiagonal matrix, in rising order, by bisection.
// eigenvalues_plain.cu has the definition, and tune_spaces/eigenvalues.yaml describes the parameters.
//
// The number of eigenvalues below x is the number of negative pivots in T - x I. Each pivot needs the one before,
// so a count takes n times a division's latency however wide the GPU is. The only way to be quicker is to count
// fewer times: THREADS threads count at THREADS points of an eigenvalue's interval at once.

namespace bisecting {

constexpr unsigned all_lanes = 0xffffffffu;
constexpr int per_block = BLOCK / THREADS; // eigenvalues
constexpr int unroll = UNROLL;

struct interval {
    float low, high;
};

// A row as the recurrence takes it: the diagonal, and the square of the element to its left.
struct alignas(8) row {
    float diagonal, square;
};

struct matrix {
    const float *diagonal, *off_diagonal;
    int n;
    float scale; // a power of two that brings the norm near 1, so that no square overflows

    // A square is never zero. A zero pivot then gives an infinite one and no NaN, and the count stays right.
    __device__ __forceinline__ row operator[](int i) const
    {
        const float left = i > 0 ? off_diagonal[i - 1] * scale : 0;
        return {diagonal[i] * scale, fmaxf(left * left, 1e-30f)};
    }
};

__device__ __forceinline__ interval join_lanes(interval own)
{
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
        own.low = fminf(own.low, __shfl_xor_sync(all_lanes, own.low, distance));
        own.high = fmaxf(own.high, __shfl_xor_sync(all_lanes, own.high, distance));
    }
    return own;
}

// Gershgorin's interval, which holds every eigenvalue.
__device__ __forceinline__ interval spectrum(const float *diagonal, const float *off_diagonal, int n)
{
    __shared__ interval warps[BLOCK / 32];
    interval own = {diagonal[0], diagonal[0]};
#pragma unroll 4
    for (int i = threadIdx.x; i < n; i += BLOCK) {
        const float radius = (i > 0 ? fabsf(off_diagonal[i - 1]) : 0) + (i < n - 1 ? fabsf(off_diagonal[i]) : 0);
        own = {fminf(own.low, diagonal[i] - radius), fmaxf(own.high, diagonal[i] + radius)};
    }
    own = join_lanes(own);
    if (threadIdx.x % 32 == 0)
        warps[threadIdx.x / 32] = own;
    __syncthreads();
    return join_lanes(warps[threadIdx.x % (BLOCK / 32)]);
}

__device__ __forceinline__ void eliminate(row next, float x, float &pivot, unsigned &negatives)
{
#if DIVISION_IS_fast
    float reciprocal;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(reciprocal) : "f"(pivot));
    pivot = fmaf(-next.square, reciprocal, next.diagonal - x);
#else
    pivot = next.diagonal - x - next.square / pivot;
#endif
    negatives += __float_as_uint(pivot) >> 31;
}

__device__ __forceinline__ unsigned count_below(const matrix &rows, float x)
{
    float pivot = __int_as_float(0x7f800000); // infinite, so that the first row subtracts nothing
    unsigned negatives = 0;
#if STAGING_IS_shared
    constexpr int capacity = 2048;
    __shared__ __align__(16) row staged[capacity];
    for (int start = 0; start < rows.n; start += capacity) {
        const int count = min(capacity, rows.n - start);
        __syncthreads();
#pragma unroll 4
        for (int i = threadIdx.x; i < count; i += BLOCK)
            staged[i] = rows[start + i];
        __syncthreads();
#pragma unroll unroll
        for (int i = 0; i < count; i++)
            eliminate(staged[i], x, pivot, negatives);
    }
#else
#pragma unroll unroll
    for (int i = 0; i < rows.n; i++)
        eliminate(rows[i], x, pivot, negatives);
#endif
    return negatives;
}

// Cuts the interval into THREADS + 1 parts, and keeps the one that holds the eigenvalue of this rank.
__device__ __forceinline__ interval narrow(const matrix &rows, interval within, unsigned rank)
{
    const int own = threadIdx.x % THREADS;
    const float part = (within.high - within.low) * (1.0f / (THREADS + 1));
    const bool above = count_below(rows, fmaf(part, own + 1, within.low)) <= rank;
    const unsigned team = all_lanes >> (32 - THREADS) << (threadIdx.x % 32 - own);
    const int passed = __popc(__ballot_sync(all_lanes, above) & team);
    return {fmaf(part, passed, within.low), passed == THREADS ? within.high : fmaf(part, passed + 1, within.low)};
}

} // namespace bisecting

// Each result is within `tolerance` of the truth, or within about a millionth of the matrix's norm if that is more.
extern "C" __global__ void __launch_bounds__(BLOCK)
    eigenvalues(float *values, const float *__restrict__ diagonal, const float *__restrict__ off_diagonal, int n,
                float tolerance)
{
    using namespace bisecting;
    const interval all = spectrum(diagonal, off_diagonal, n);
    int exponent;
    frexpf(fmaxf(fmaxf(-all.low, all.high), 1e-30f), &exponent);
    const matrix rows = {diagonal, off_diagonal, n, ldexpf(1, -exponent)};
    const float enough = fmaxf(tolerance * rows.scale, 6e-8f);

    // Every thread does the same number of rounds, so that all reach the barriers.
    for (long long first = blockIdx.x * per_block; first < n; first += gridDim.x * per_block) {
        const unsigned rank = first + threadIdx.x / THREADS;
        interval within = {all.low * rows.scale, all.high * rows.scale};
        for (float width = fminf(within.high - within.low, 2); width > enough; width *= 1.0f / (THREADS + 1))
            within = narrow(rows, within, rank);
        if (rank < n && threadIdx.x % THREADS == 0)
            values[rank] = ldexpf(0.5f * (within.low + within.high), exponent);
    }
}
