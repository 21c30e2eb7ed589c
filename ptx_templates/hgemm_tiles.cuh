// What both forms of hgemm share: C = A B^T in bfloat16, summed in float. A is m by k, B is n by k, and all three
// are stored by rows. hgemm_plain.cu has the definition, and tune_spaces/hgemm.yaml describes the parameters.
//
// A block computes BM by BN of C. Slices of A and B, 64 deep, pass through STAGES buffers in shared memory. A row of
// a slice is then 128 bytes, and its 16-byte pieces are swizzled so that eight rows' pieces lie in different banks.
#pragma once

namespace tiling {

typedef unsigned short bfloat;

constexpr int depth = 64, row_bytes = 2 * depth;
constexpr int a_bytes = BM * row_bytes, stage_bytes = (BM + BN) * row_bytes;

__device__ __forceinline__ unsigned swizzled(int row, int piece)
{
    return row * row_bytes + (piece ^ row % 8) * 16;
}

__device__ __forceinline__ int tiles_in(int size, int tile)
{
    return (size - 1) / tile + 1;
}

struct position {
    int row, column;
};

// Tiles that run together should share rows of A and B in the L2 cache. So they go down a band of Band rows, and
// then on to the next column. Every other band runs backwards, to start with the columns that are still cached.
template <int Band> __device__ __forceinline__ position tile_at(int index, int rows, int columns)
{
    const int band = index / (Band * columns), within = index % (Band * columns);
    const int height = min(Band, rows - band * Band), column = within / height;
    return {band * Band + within % height, band % 2 ? columns - 1 - column : column};
}

__device__ __forceinline__ unsigned rounded_pair(float first, float second)
{
    unsigned pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

// The tensor cores leave a warp with 16 by 8 sums: in each lane two neighbours, and the two that are 8 rows below.
__device__ __forceinline__ void store_fragment(const float *sums, bfloat *c, position at, int m, int n)
{
    const int lane = threadIdx.x % 32, column = at.column + lane % 4 * 2;
#pragma unroll
    for (int half = 0; half < 2; half++) {
        const int row = at.row + lane / 4 + 8 * half;
        const unsigned pair = rounded_pair(sums[2 * half], sums[2 * half + 1]);
        bfloat *to = c + (size_t)row * n + column;
        if (row >= m || column >= n)
            continue;
        if (UNIT_IS_wgmma || n % 2 == 0) {
            *reinterpret_cast<unsigned *>(to) = pair;
            continue;
        }
        to[0] = pair;
        if (column + 1 < n)
            to[1] = pair >> 16;
    }
}

} // namespace tiling
