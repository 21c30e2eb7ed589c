// Work on each row of a matrix. A block takes a row, and is one warp, or one thread for the serial kernels.
#include "common.cuh"

struct moments {
    wide mean, variance;
};

__device__ moments two_pass_moments(const real *row, int columns)
{
    wide sum = 0, squares = 0;
    for (int j = threadIdx.x; j < columns; j += 32)
        sum += wide(row[j]);
    const wide mean = warp_sum(sum) / columns;
    for (int j = threadIdx.x; j < columns; j += 32)
        squares += (wide(row[j]) - mean) * (wide(row[j]) - mean);
    return {mean, warp_sum(squares) / columns};
}

// Each lane runs Welford's recurrence, and Chan's formula joins the lanes.
__device__ moments welford_moments(const real *row, int columns)
{
    wide count = 0, mean = 0, squares = 0;
    for (int j = threadIdx.x; j < columns; j += 32) {
        const wide value = wide(row[j]), deviation = value - mean;
        count += 1;
        mean += deviation / count;
        squares += deviation * (value - mean);
    }
    const wide row_mean = warp_sum(count * mean) / columns;
    return {row_mean, warp_sum(squares + count * (mean - row_mean) * (mean - row_mean)) / columns};
}

template <bool Welford> __device__ moments row_moments(const real *row, int columns)
{
    return Welford ? welford_moments(row, columns) : two_pass_moments(row, columns);
}

template <bool Welford> __global__ void variance(real *out, const real *x, int columns)
{
    const moments found = row_moments<Welford>(x + blockIdx.x * columns, columns);
    if (threadIdx.x == 0)
        out[blockIdx.x] = found.variance;
}

// In the kernels that work in place, a lane writes only the elements that it alone reads.
template <bool Welford> __global__ void standardise(real *x, int columns)
{
    real *row = x + blockIdx.x * columns;
    const moments found = row_moments<Welford>(row, columns);
    const wide scale = 1 / sqrt(found.variance + wide(1e-5));
    for (int j = threadIdx.x; j < columns; j += 32)
        row[j] = (wide(row[j]) - found.mean) * scale;
}

template <bool Fast> __global__ void rms_norm(real *x, int columns)
{
    real *row = x + blockIdx.x * columns;
    float squares = 0;
    for (int j = threadIdx.x; j < columns; j += 32)
        squares += float(row[j]) * float(row[j]);
    const float mean_square = warp_sum(squares) / columns + 1e-6f;
    for (int j = threadIdx.x; j < columns; j += 32)
        row[j] = Fast ? float(row[j]) * rsqrtf(mean_square) : float(row[j]) / sqrtf(mean_square);
}

template <bool Fast> __device__ float exponential(float x)
{
    return Fast ? __expf(x) : expf(x);
}

struct normaliser {
    float largest, sum;
};

template <bool Fast> __device__ normaliser two_pass_normaliser(const real *row, int columns)
{
    float largest = -FLT_MAX, sum = 0;
    for (int j = threadIdx.x; j < columns; j += 32)
        largest = fmaxf(largest, float(row[j]));
    largest = warp_max(largest);
    for (int j = threadIdx.x; j < columns; j += 32)
        sum += exponential<Fast>(float(row[j]) - largest);
    return {largest, warp_sum(sum)};
}

template <bool Fast> __global__ void softmax_three_pass(real *out, const real *x, int columns)
{
    const int start = blockIdx.x * columns;
    const normaliser found = two_pass_normaliser<Fast>(x + start, columns);
    for (int j = threadIdx.x; j < columns; j += 32) {
        const float weight = exponential<Fast>(float(x[start + j]) - found.largest);
        out[start + j] = Fast ? __fdividef(weight, found.sum) : weight / found.sum;
    }
}

extern "C" __global__ void softmax_online(real *out, const real *x, int columns)
{
    const int start = blockIdx.x * columns;
    float largest = -FLT_MAX, sum = 0;
    for (int j = threadIdx.x; j < columns; j += 32) {
        const float value = float(x[start + j]), next = fmaxf(largest, value);
        sum = sum * expf(largest - next) + expf(value - next);
        largest = next;
    }
    const float row_largest = warp_max(largest);
    const float scale = 1 / warp_sum(sum * expf(largest - row_largest));
    for (int j = threadIdx.x; j < columns; j += 32)
        out[start + j] = expf(float(x[start + j]) - row_largest) * scale;
}

template <bool Fast> __global__ void log_sum_exp(real *out, const real *x, int columns)
{
    const normaliser found = two_pass_normaliser<Fast>(x + blockIdx.x * columns, columns);
    if (threadIdx.x == 0)
        out[blockIdx.x] = found.largest + (Fast ? __logf(found.sum) : logf(found.sum));
}

// Of equal values, both take the first.
extern "C" __global__ void argmax_serial(int *out, const real *x, int columns)
{
    const real *row = x + blockIdx.x * columns;
    int best = 0;
    for (int j = 1; j < columns; j++)
        if (wide(row[j]) > wide(row[best]))
            best = j;
    out[blockIdx.x] = best;
}

extern "C" __global__ void argmax_shuffle(int *out, const real *x, int columns)
{
    const real *row = x + blockIdx.x * columns;
    int best = 0;
    wide largest = wide(row[0]);
    for (int j = threadIdx.x; j < columns; j += 32)
        if (wide(row[j]) > largest) {
            largest = wide(row[j]);
            best = j;
        }
    for (int distance = 16; distance > 0; distance /= 2) {
        const wide other = __shfl_xor_sync(all_lanes, largest, distance);
        const int other_best = __shfl_xor_sync(all_lanes, best, distance);
        if (other > largest || (other == largest && other_best < best)) {
            largest = other;
            best = other_best;
        }
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = best;
}

extern "C" __global__ void prefix_serial(real *out, const real *x, int columns)
{
    const int start = blockIdx.x * columns;
    wide sum = 0;
    for (int j = 0; j < columns; j++) {
        sum += wide(x[start + j]);
        out[start + j] = sum;
    }
}

extern "C" __global__ void prefix_parallel(real *out, const real *x, int columns)
{
    const int start = blockIdx.x * columns, lane = threadIdx.x;
    wide carry = 0;
    for (int first = 0; first < columns; first += 32) {
        const int j = first + lane;
        wide sum = j < columns ? wide(x[start + j]) : wide(0);
        for (int distance = 1; distance < 32; distance *= 2) {
            const wide earlier = __shfl_up_sync(all_lanes, sum, distance);
            if (lane >= distance)
                sum += earlier;
        }
        if (j < columns)
            out[start + j] = carry + sum;
        carry += __shfl_sync(all_lanes, sum, 31);
    }
}
