// hgemm for Hopper. One producer thread asks the copy engine for slices, through tensor maps, and warpgroups of four
// consumer warps multiply them straight from shared memory with wgmma. Each stage has two barriers: `full` tells the
// consumers that a slice has landed, and `empty` tells the producer that they are done with it.
//
// The blocks of a cluster take neighbouring tiles. Each fetches a part of what they share, and multicasts it.
#include "barriers.cuh"
#include "hgemm_tiles.cuh"

// The same as cuda.h's CUtensorMap, without the time that cuda.h takes to compile.
struct alignas(64) tensor_map {
    char opaque[128];
};

namespace with_wgmma {

using namespace tiling;

constexpr int threads = 32 * (CONSUMERS + PRODUCERS);
constexpr int cluster_blocks = CLUSTER_M * CLUSTER_N;
constexpr int strips = BM / (16 * CONSUMERS); // of 64 rows, for each warpgroup

// Shared memory holds the stages, then two patches of 16 by 64 results for each consumer warp, then the barriers.
constexpr int patch_bytes = 16 * row_bytes;
constexpr int patches_start = STAGES * stage_bytes;
constexpr int full_start = patches_start + (EPILOGUE_IS_bulk ? 2 * CONSUMERS * patch_bytes : 0);
constexpr int empty_start = full_start + 8 * STAGES;

// The tiles of one block. Unless there is a block for every tile, it takes several in turn.
struct schedule {
    int rows, columns, slices; // the first two count a cluster's tiles as one
    int index = blockIdx.x / cluster_blocks;

    __device__ __forceinline__ bool is_done() const { return index >= rows * columns; }
    __device__ __forceinline__ void advance() { index += gridDim.x / cluster_blocks; }
    __device__ __forceinline__ position corner() const
    {
        const position at = tile_at<(BAND + CLUSTER_M - 1) / CLUSTER_M>(index, rows, columns);
        const int rank = blockIdx.x % cluster_blocks;
        return {(at.row * CLUSTER_M + rank % CLUSTER_M) * BM, (at.column * CLUSTER_N + rank / CLUSTER_M) * BN};
    }
};

// Fetches this block's part of Rows rows, for the Sharers blocks that `mask` names.
template <int Rows, int Sharers>
__device__ __forceinline__ void fetch(unsigned to, const tensor_map &map, position from, int part, int mask, unsigned full)
{
    const int row = part * (Rows / Sharers);
    if (Sharers == 1)
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                     ::"r"(to), "l"(&map), "r"(from.column), "r"(from.row), "r"(full) : "memory");
    else
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     " [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to + row * row_bytes), "l"(&map), "r"(from.column),
                     "r"(from.row + row), "r"(full), "h"((unsigned short)mask) : "memory");
}

__device__ __forceinline__ void produce(unsigned shared, schedule tiles, const tensor_map &a, const tensor_map &b)
{
    const int down = blockIdx.x % CLUSTER_M, across = blockIdx.x % cluster_blocks / CLUSTER_M;
    const int same_row = (1 | 1 << CLUSTER_M) << down, same_column = 3 << across * CLUSTER_M;
    barriers::ring_place<STAGES> at;
    // With SNAKE, every other tile goes through k backwards, and starts with what the L2 cache has seen last.
    for (bool backwards = false; !tiles.is_done(); tiles.advance(), backwards = SNAKE && !backwards) {
        const position corner = tiles.corner();
        for (int slice = 0; slice < tiles.slices; slice++, at.advance()) {
            const unsigned stage = shared + at.stage * stage_bytes, full = shared + full_start + 8 * at.stage;
            const int start = (backwards ? tiles.slices - 1 - slice : slice) * depth;
            barriers::wait(shared + empty_start + 8 * at.stage, at.parity ^ 1);
            barriers::arrive_expecting(full, stage_bytes);
            fetch<BM, CLUSTER_N>(stage, a, {corner.row, start}, across, same_row, full);
            fetch<BN, CLUSTER_M>(stage + a_bytes, b, {corner.column, start}, down, same_column, full);
        }
    }
}

// wgmma's description of an operand: its address, 1024 bytes from each eight rows to the next, and the swizzle.
__device__ __forceinline__ unsigned long long describe(unsigned address)
{
    return (address & 0x3FFFF) / 16 | 1ull << 16 | 1024ull / 16 << 32 | 1ull << 62;
}

// PTX names every register of the sums.
#define NAMES_32 \
    "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
    ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define NAMES_64 NAMES_32 \
    ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
    ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define NAMES_128 NAMES_64 \
    ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79" \
    ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95" \
    ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
    ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define SUMS_4(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_32(i) SUMS_16(i), SUMS_16(i + 16)
#define SUMS_64(i) SUMS_32(i), SUMS_32(i + 32)
#define WGMMA(shape, names, a_name, b_name, adds_name, ...)                                                  \
    asm volatile("{ .reg .pred adds; setp.ne.b32 adds, " adds_name ", 0;"                                    \
                 "wgmma.mma_async.sync.aligned." shape ".f32.bf16.bf16 {" names "}, " a_name ", " b_name     \
                 ", adds, 1, 1, 0, 0; }"                                                                     \
                 : __VA_ARGS__                                                                               \
                 : "l"(a), "l"(b), "r"((int)adds))

// Starts the product of 64 by 16 of A and BN by 16 of B. Unless it `adds`, it replaces the sums.
__device__ __forceinline__ void multiply(float (&sums)[BN / 2], unsigned long long a, unsigned long long b, bool adds)
{
#if BN == 64
    WGMMA("m64n64k16", NAMES_32, "%32", "%33", "%34", SUMS_32(0));
#elif BN == 128
    WGMMA("m64n128k16", NAMES_64, "%64", "%65", "%66", SUMS_64(0));
#else
    WGMMA("m64n256k16", NAMES_128, "%128", "%129", "%130", SUMS_64(0), SUMS_64(64));
#endif
}

typedef float warpgroup_sums[strips][BN / 2];

__device__ __forceinline__ void multiply_slice(warpgroup_sums &sums, unsigned stage, int warpgroup, bool adds)
{
    const unsigned long long a = describe(stage + warpgroup * strips * 64 * row_bytes), b = describe(stage + a_bytes);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int piece = 0; piece < depth / 8; piece += 2)
#pragma unroll
        for (int strip = 0; strip < strips; strip++)
            multiply(sums[strip], a + strip * 64 * row_bytes / 16 + piece, b + piece, adds || piece);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Every producer of the cluster writes to this block's stage, so each warp tells them all.
__device__ __forceinline__ void release(unsigned shared, int stage)
{
    const int lane = threadIdx.x % 32;
    if (cluster_blocks == 1 && lane == 0)
        barriers::arrive(shared + empty_start + 8 * stage);
    if (cluster_blocks > 1 && lane < cluster_blocks)
        barriers::arrive_in_block(shared + empty_start + 8 * stage, lane);
}

// Hands 16 by 64 results to the copy engine, which stores them while the warp goes on, and stops at C's edges.
__device__ __forceinline__ void store_patch(const float *sums, unsigned patch, const tensor_map &c, position at)
{
    const int lane = threadIdx.x % 32;
    asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory"); // the store before the last, which had this patch
    __syncwarp();
#pragma unroll
    for (int piece = 0; piece < 8; piece += 2) {
        const float *eight = sums + 4 * piece;
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                     ::"r"(patch + swizzled(lane % 16, piece + lane / 16)), "r"(rounded_pair(eight[0], eight[1])),
                     "r"(rounded_pair(eight[2], eight[3])), "r"(rounded_pair(eight[4], eight[5])),
                     "r"(rounded_pair(eight[6], eight[7])) : "memory");
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
    if (lane == 0) {
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
                     ::"l"(&c), "r"(at.column), "r"(at.row), "r"(patch) : "memory");
    }
}

struct output {
    bfloat *c;
    const tensor_map &map;
    int m, n;
};

__device__ __forceinline__ void consume(unsigned shared, schedule tiles, int warp, output to)
{
    barriers::ring_place<STAGES> at;
    warpgroup_sums sums;
    for (int patch = 0; !tiles.is_done(); tiles.advance()) {
        // One slice's products stay in flight while the next is started.
        int last_stage = 0;
#pragma unroll 1
        for (int slice = 0; slice < tiles.slices; slice++, at.advance()) {
            barriers::wait(shared + full_start + 8 * at.stage, at.parity);
            multiply_slice(sums, shared + at.stage * stage_bytes, warp / 4, slice > 0);
            asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
            if (slice > 0)
                release(shared, last_stage);
            last_stage = at.stage;
        }
        const position corner = tiles.corner();
        asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
        release(shared, last_stage);
#pragma unroll
        for (int strip = 0; strip < strips; strip++) {
            const int row = corner.row + (warp / 4 * strips + strip) * 64 + warp % 4 * 16;
#pragma unroll
            for (int i = 0; i < BN / 2; i++) // no sum may be read before the wait
                asm volatile("" : "+f"(sums[strip][i])::"memory");
#if EPILOGUE_IS_bulk
#pragma unroll
            for (int column = 0; column < BN; column += 64, patch ^= 1)
                store_patch(sums[strip] + column / 2, shared + patches_start + (2 * warp + patch) * patch_bytes, to.map,
                            {row, corner.column + column});
#else
#pragma unroll
            for (int column = 0; column < BN; column += 8)
                store_fragment(sums[strip] + column / 2, to.c, {row, corner.column + column}, to.m, to.n);
#endif
        }
    }
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

__device__ __forceinline__ void meet_cluster()
{
    if (cluster_blocks > 1)
        asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

} // namespace with_wgmma

extern "C" __global__ void __launch_bounds__(with_wgmma::threads, 1)
    hgemm_wgmma(unsigned short *c, const __grid_constant__ tensor_map c_map, const __grid_constant__ tensor_map a_map,
                const __grid_constant__ tensor_map b_map, int m, int n, int k)
{
    using namespace with_wgmma;
    extern __shared__ __align__(1024) char wgmma_shared[];
    const unsigned shared = __cvta_generic_to_shared(wgmma_shared);
    const int warp = __shfl_sync(0xffffffffu, threadIdx.x / 32, 0); // tells the compiler that the lanes agree
    const schedule tiles = {tiles_in(m, BM * CLUSTER_M), tiles_in(n, BN * CLUSTER_N), tiles_in(k, depth)};
    const bool is_producer = threadIdx.x == 32 * CONSUMERS;
    if (is_producer) {
        asm volatile("prefetch.tensormap [%0]; prefetch.tensormap [%1];" ::"l"(&a_map), "l"(&b_map));
        for (int stage = 0; stage < STAGES; stage++) {
            barriers::initialise(shared + full_start + 8 * stage, 1);
            barriers::initialise(shared + empty_start + 8 * stage, CONSUMERS * cluster_blocks);
        }
        barriers::publish();
    }
    __syncthreads();
    meet_cluster();

    // A whole warpgroup of producers can give its registers to the consumers.
    constexpr bool moves_registers = PRODUCERS == 4 && CONSUMERS == 8;
    if (warp >= CONSUMERS) {
        if (moves_registers)
            asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (is_producer)
            produce(shared, tiles, a_map, b_map);
        __syncwarp();
    } else {
        if (moves_registers)
            asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        consume(shared, tiles, warp, {c, c_map, m, n});
    }
    meet_cluster(); // the other blocks may still arrive at this one's barriers
}
