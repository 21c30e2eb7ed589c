#include "real.cuh"
#include "block_max.cuh"
#include "block_sum.cuh"

extern "C" __global__ void attention(real *out, const real *q, const real *k, const real *v, int keys)
{
    extern __shared__ float scores[];
    const int query = blockIdx.x;
    float largest = -FLT_MAX;
    for (int key = threadIdx.x; key < keys; key += BLOCK) {
        float product = 0;
        for (int d = 0; d < DEPTH; d++)
            product += float(q[query * DEPTH + d]) * float(k[key * DEPTH + d]);
        scores[key] = product * rsqrtf(DEPTH);
        largest = fmaxf(largest, scores[key]);
    }
    largest = block_max(largest);
    float sum = 0;
    for (int key = threadIdx.x; key < keys; key += BLOCK) {
        scores[key] = expf(scores[key] - largest);
        sum += scores[key];
    }
    const float total = block_sum(sum); // its barrier also publishes the scores
    for (int d = threadIdx.x; d < DEPTH; d += BLOCK) {
        float weighted = 0;
        for (int key = 0; key < keys; key++)
            weighted += scores[key] * float(v[key * DEPTH + d]);
        out[query * DEPTH + d] = weighted / total;
    }
}
