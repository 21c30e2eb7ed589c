// A batch of forward complex transforms of POINTS points, out of place and not scaled.
// fft_plain.cu has the definition, and tune_spaces/fft.yaml describes the parameters.
//
// This is Stockham's form, which needs no bit reversal. A thread holds RADIX points, `lanes` apart. Each pass
// does butterflies in registers and deals the results out through shared memory, so global memory is
// read once and written once. The arrays must be aligned to a complex number's size.

namespace transforming {

typedef REAL real;

struct alignas(2 * sizeof(real)) complex {
    real re, im;
};

constexpr int lanes = POINTS / RADIX; // threads for each transform
constexpr int row = RADIX > 16 ? RADIX : 16;
constexpr int slots = LAYOUT_IS_padded ? POINTS + POINTS / row : POINTS;

__device__ __forceinline__ complex operator*(complex a, complex b)
{
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// The first pass writes with a stride of RADIX, so without help a warp's accesses crowd into few banks.
__device__ __forceinline__ unsigned slot(unsigned point)
{
    return LAYOUT_IS_padded ? point + point / row : LAYOUT_IS_swizzled ? point ^ (point / row % 16) : point;
}

// exp(-2 pi i step / POINTS)
__device__ __forceinline__ complex root(unsigned step, const complex *__restrict__ table)
{
#if TWIDDLES_IS_table
    return table[step];
#else
    complex w;
#if FAST
    __sincosf(step * (-6.283185307179586f / POINTS), &w.im, &w.re);
#else
    sincospi(step * (real(-2) / POINTS), &w.im, &w.re);
#endif
    return w;
#endif
}

// Multiplies by exp(-2 pi i step / 32), for a step below 16 that is a constant once the loops are unrolled.
__device__ __forceinline__ complex rotate(complex value, int step)
{
    constexpr double cosines[9] = {1, 0.98078528040323044913, 0.92387953251128675613, 0.83146961230254523708,
                                   0.70710678118654752440, 0.55557023301960222474, 0.38268343236508977173,
                                   0.19509032201612826785, 0};
    if (step >= 8)
        value = {value.im, -value.re};
    return step % 8 ? value * complex{real(cosines[step % 8]), real(-cosines[8 - step % 8])} : value;
}

// A transform of Size points in registers: the even outputs come from sums, and the odd from differences.
template <int Size> __device__ __forceinline__ void butterfly(complex (&points)[Size])
{
    complex even[Size / 2], odd[Size / 2];
#pragma unroll
    for (int i = 0; i < Size / 2; i++) {
        const complex a = points[i], b = points[i + Size / 2];
        even[i] = {a.re + b.re, a.im + b.im};
        odd[i] = rotate({a.re - b.re, a.im - b.im}, i * 32 / Size);
    }
    butterfly(even);
    butterfly(odd);
#pragma unroll
    for (int i = 0; i < Size / 2; i++) {
        points[2 * i] = even[i];
        points[2 * i + 1] = odd[i];
    }
}

template <> __device__ __forceinline__ void butterfly<1>(complex (&)[1])
{
}

template <int Size>
__device__ __forceinline__ void twiddle(complex (&points)[Size], unsigned step, const complex *__restrict__ table)
{
    complex w[Size];
#pragma unroll
    for (int i = 1; i < Size; i++) {
        w[i] = TWIDDLES_IS_powers && i > 1 ? w[i / 2] * w[i - i / 2] : root(i * step, table);
        points[i] = points[i] * w[i];
    }
}

// Joins transforms of Done points into longer ones, then does the remaining passes. The last may have a smaller
// radix, of which a thread then does several butterflies.
template <int Done>
__device__ __forceinline__ void passes(complex (&held)[RADIX], complex *shared, unsigned lane, const complex *table)
{
    constexpr int size = POINTS / Done < RADIX ? POINTS / Done : RADIX, count = RADIX / size;
#pragma unroll
    for (int which = 0; which < count; which++) {
        complex points[size];
#pragma unroll
        for (int i = 0; i < size; i++)
            points[i] = held[which + i * count];
        if (Done > 1)
            twiddle(points, (lane + which * lanes) % Done * (POINTS / (Done * size)), table);
        butterfly(points);
#pragma unroll
        for (int i = 0; i < size; i++)
            held[which + i * count] = points[i];
    }
    if (Done * size == POINTS)
        return;
    if (Done > 1)
        __syncthreads();
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        shared[slot(lane / Done * Done * RADIX + lane % Done + i * Done)] = held[i];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        held[i] = shared[slot(lane + i * lanes)];
    passes<(Done * size < POINTS ? Done * size : POINTS)>(held, shared, lane, table);
}

template <> __device__ __forceinline__ void passes<POINTS>(complex (&)[RADIX], complex *, unsigned, const complex *)
{
}

} // namespace transforming

// Numbers are stored as a real part, then an imaginary one. `roots` holds exp(-2 pi i j / POINTS) for each j below
// POINTS, and is read only if TWIDDLES is `table`.
extern "C" __global__ void __launch_bounds__(transforming::lanes *PER_BLOCK)
    fft(REAL *__restrict__ out, const REAL *__restrict__ in, const REAL *__restrict__ roots, unsigned long long batch)
{
    using namespace transforming;
    extern __shared__ __align__(16) unsigned char fft_shared[];
    const unsigned lane = threadIdx.x % lanes, own = threadIdx.x / lanes;
    const unsigned long long transform = (unsigned long long)blockIdx.x * PER_BLOCK + own;

    // Threads past the batch's end repeat its last transform, as they must reach the barriers.
    const complex *from = reinterpret_cast<const complex *>(in) + min(transform, batch - 1) * POINTS + lane;
    complex held[RADIX];
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        held[i] = from[i * lanes];
    passes<1>(held, reinterpret_cast<complex *>(fft_shared) + own * slots, lane, reinterpret_cast<const complex *>(roots));
    if (transform >= batch)
        return;
    complex *to = reinterpret_cast<complex *>(out) + transform * POINTS + lane;
#pragma unroll
    for (int i = 0; i < RADIX; i++)
        to[i * lanes] = held[i];
}
