// hgemm with mma.sync, for sm_80 and later. Every warp both fetches, with cp.async, and multiplies.
#include "hgemm_tiles.cuh"

namespace with_mma {

using namespace tiling;

constexpr int threads = 32 * CONSUMERS;
constexpr int warp_rows = BM / 2, warp_columns = BN / (CONSUMERS / 2);

// Fetches Rows rows of one slice. What lies outside the matrix becomes zero.
template <int Rows>
__device__ __forceinline__ void fetch(unsigned to, const bfloat *matrix, int first_row, int rows, int start, int k)
{
    const int piece = threadIdx.x % 8, column = start + 8 * piece;
    if (k % 8 == 0) {
#pragma unroll
        for (int pass = 0; pass < Rows / (threads / 8); pass++) {
            const int row = pass * (threads / 8) + threadIdx.x / 8;
            const bool exists = first_row + row < rows && column < k;
            const bfloat *from = exists ? matrix + (size_t)(first_row + row) * k + column : matrix;
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to + swizzled(row, piece)), "l"(from),
                         "r"(exists ? 16 : 0));
        }
        return;
    }
    // The rows are not aligned, so they come one number at a time.
#pragma unroll 1
    for (int e = threadIdx.x; e < Rows * depth; e += threads) {
        const int row = e / depth, along = e % depth;
        const bool exists = first_row + row < rows && start + along < k;
        const bfloat number = exists ? matrix[(size_t)(first_row + row) * k + start + along] : 0;
        asm volatile("st.shared.u16 [%0], %1;" ::"r"(to + swizzled(row, along / 8) + along % 8 * 2), "h"(number));
    }
}

__device__ __forceinline__ void read_four_matrices(unsigned (&into)[4], unsigned address)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(into[0]), "=r"(into[1]), "=r"(into[2]), "=r"(into[3])
                 : "r"(address));
}

__device__ __forceinline__ void multiply(float (&sums)[4], const unsigned (&a)[4], const unsigned *b)
{
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

typedef float warp_sums[warp_rows / 16][warp_columns / 8][4];

__device__ __forceinline__ void multiply_slice(warp_sums &sums, unsigned stage, position warp)
{
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int piece = 0; piece < depth / 8; piece += 2) {
        unsigned a[warp_rows / 16][4], b[4];
#pragma unroll
        for (int i = 0; i < warp_rows / 16; i++)
            read_four_matrices(a[i], stage + swizzled(warp.row + 16 * i + lane % 16, piece + lane / 16));
#pragma unroll
        for (int j = 0; j < warp_columns / 8; j += 2) {
            const int row = warp.column + 8 * (j + lane / 16) + lane % 8;
            read_four_matrices(b, stage + a_bytes + swizzled(row, piece + lane / 8 % 2));
#pragma unroll
            for (int i = 0; i < warp_rows / 16; i++) {
                multiply(sums[i][j], a[i], b);
                multiply(sums[i][j + 1], a[i], b + 2);
            }
        }
    }
}

} // namespace with_mma

extern "C" __global__ void __launch_bounds__(with_mma::threads)
    hgemm_mma(unsigned short *c, const unsigned short *a, const unsigned short *b, int m, int n, int k)
{
    using namespace with_mma;
    extern __shared__ __align__(128) char mma_shared[];
    const unsigned stages = __cvta_generic_to_shared(mma_shared);
    const position tile = tile_at<BAND>(blockIdx.x, tiles_in(m, BM), tiles_in(n, BN));
    const position warp = {(int)threadIdx.x / 32 % 2 * warp_rows, (int)threadIdx.x / 64 * warp_columns};
    const int slices = tiles_in(k, depth);

    warp_sums sums = {};
#pragma unroll 1
    for (int slice = 1 - STAGES; slice < slices; slice++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        const int ahead = slice + STAGES - 1;
        if (ahead < slices) {
            const unsigned stage = stages + ahead % STAGES * stage_bytes;
            fetch<BM>(stage, a, tile.row * BM, m, ahead * depth, k);
            fetch<BN>(stage + a_bytes, b, tile.column * BN, n, ahead * depth, k);
        }
        asm volatile("cp.async.commit_group;");
        if (slice >= 0)
            multiply_slice(sums, stages + slice % STAGES * stage_bytes, warp);
    }
#pragma unroll
    for (int i = 0; i < warp_rows / 16; i++)
#pragma unroll
        for (int j = 0; j < warp_columns / 8; j++)
            store_fragment(sums[i][j], c, {tile.row * BM + warp.row + 16 * i, tile.column * BN + warp.column + 8 * j}, m, n);
}
