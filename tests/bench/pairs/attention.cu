// One head of attention, of depth 64. A block takes a query.
#include "common.cuh"

constexpr int depth = 64;

__device__ float score(const real *q, const real *k, int key)
{
    float product = 0;
    for (int d = 0; d < depth; d++)
        product += float(q[blockIdx.x * depth + d]) * float(k[key * depth + d]);
    return product / 8;
}

// A thread for each component of the output. Shared memory holds all the scores.
extern "C" __global__ void attention_plain(real *out, const real *q, const real *k, const real *v, int keys)
{
    extern __shared__ float scores[];
    for (int key = threadIdx.x; key < keys; key += depth)
        scores[key] = score(q, k, key);
    __syncthreads();
    float largest = -FLT_MAX, sum = 0, weighted = 0;
    for (int key = 0; key < keys; key++)
        largest = fmaxf(largest, scores[key]);
    for (int key = 0; key < keys; key++)
        sum += expf(scores[key] - largest);
    for (int key = 0; key < keys; key++)
        weighted += expf(scores[key] - largest) / sum * float(v[key * depth + threadIdx.x]);
    out[blockIdx.x * depth + threadIdx.x] = weighted;
}

// One warp goes over the keys once, and rescales its sums as the maximum grows. A lane has two components.
extern "C" __global__ void attention_flash(real *out, const real *q, const real *k, const real *v, int keys)
{
    const int low = threadIdx.x, high = low + 32, start = blockIdx.x * depth;
    const float q_low = float(q[start + low]) / 8, q_high = float(q[start + high]) / 8;
    float largest = -FLT_MAX, sum = 0, weighted_low = 0, weighted_high = 0;
    for (int key = 0; key < keys; key++) {
        const float product = warp_sum(q_low * float(k[key * depth + low]) + q_high * float(k[key * depth + high]));
        const float next = fmaxf(largest, product), rescale = expf(largest - next), weight = expf(product - next);
        sum = sum * rescale + weight;
        weighted_low = weighted_low * rescale + weight * float(v[key * depth + low]);
        weighted_high = weighted_high * rescale + weight * float(v[key * depth + high]);
        largest = next;
    }
    out[start + low] = weighted_low / sum;
    out[start + high] = weighted_high / sum;
}
