// An exclusive prefix sum of 32-bit integers, which wraps round on overflow.
// scan_plain.cu has the definition, and tune_spaces/scan.yaml describes the parameters.
//
// A block scans a tile of BLOCK * ITEMS items. A thread holds its items as "rows" of WIDTH neighbours,
// so that each row is one coalesced access. Both arrays must be aligned to 4 * WIDTH bytes.

namespace scanning {

typedef unsigned long long index_t;

constexpr int rows = ITEMS / WIDTH;
constexpr int tile_items = BLOCK * ITEMS;
constexpr int warps = BLOCK / 32;
constexpr unsigned all_lanes = 0xffffffffu;

template <int Width> struct access;
template <> struct access<1> { typedef unsigned type; };
template <> struct access<2> { typedef uint2 type; };
template <> struct access<4> { typedef uint4 type; };
typedef access<WIDTH>::type vector;

union row {
    vector whole;
    unsigned item[WIDTH];
};

__device__ __forceinline__ unsigned warp_inclusive(unsigned value)
{
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
        const unsigned below = __shfl_up_sync(all_lanes, value, distance);
        value += threadIdx.x % 32 >= distance ? below : 0;
    }
    return value;
}

__device__ __forceinline__ unsigned warp_total(unsigned value)
{
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(all_lanes, value, distance);
    return value;
}

// Each method has `place`, where a thread's row starts in the tile, and `scan_rows`, which turns each
// row's sum into the sum of all that comes before it in the tile, and returns the tile's total.
#if METHOD_IS_tree
constexpr int leaves = BLOCK * rows;

__device__ __forceinline__ int place(int r)
{
    return (r * BLOCK + threadIdx.x) * WIDTH;
}

// The tree's strides are powers of two, so without help a warp's accesses crowd into few banks.
__device__ __forceinline__ int slot(int node)
{
#if LAYOUT_IS_pad16
    return node + node / 16;
#elif LAYOUT_IS_pad32
    return node + node / 32;
#elif LAYOUT_IS_swizzled
    return node ^ (node / 32 % 32);
#else
    return node;
#endif
}

// Blelloch's scan: sum up the tree, then hand the prefixes down.
__device__ __forceinline__ unsigned scan_rows(unsigned (&sums)[rows])
{
    __shared__ unsigned tree[leaves + (LAYOUT_IS_pad16 ? leaves / 16 : LAYOUT_IS_pad32 ? leaves / 32 : 0)];
    __shared__ unsigned total;
#pragma unroll
    for (int r = 0; r < rows; r++)
        tree[slot(r * BLOCK + threadIdx.x)] = sums[r];
    for (int stride = 1; stride < leaves; stride *= 2) {
        __syncthreads();
        for (int right = 2 * stride * (threadIdx.x + 1) - 1; right < leaves; right += 2 * stride * BLOCK)
            tree[slot(right)] += tree[slot(right - stride)];
    }
    if (threadIdx.x == 0) {
        total = tree[slot(leaves - 1)];
        tree[slot(leaves - 1)] = 0;
    }
    for (int stride = leaves / 2; stride > 0; stride /= 2) {
        __syncthreads();
        for (int right = 2 * stride * (threadIdx.x + 1) - 1; right < leaves; right += 2 * stride * BLOCK) {
            const unsigned left = tree[slot(right - stride)];
            tree[slot(right - stride)] = tree[slot(right)];
            tree[slot(right)] += left;
        }
    }
    __syncthreads();
#pragma unroll
    for (int r = 0; r < rows; r++)
        sums[r] = tree[slot(r * BLOCK + threadIdx.x)];
    return total;
}
#else
// A warp's rows lie together, so only one number a warp goes through shared memory.
__device__ __forceinline__ int place(int r)
{
    return ((threadIdx.x / 32 * rows + r) * 32 + threadIdx.x % 32) * WIDTH;
}

__device__ __forceinline__ unsigned scan_rows(unsigned (&sums)[rows])
{
    __shared__ unsigned warp_totals[warps];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned so_far = 0;
#pragma unroll
    for (int r = 0; r < rows; r++) {
        const unsigned inclusive = warp_inclusive(sums[r]);
        sums[r] = so_far + inclusive - sums[r];
        so_far += __shfl_sync(all_lanes, inclusive, 31);
    }
    if (lane == 0)
        warp_totals[warp] = so_far;
    __syncthreads();
    const unsigned inclusive = warp_inclusive(lane < warps ? warp_totals[lane] : 0);
    const unsigned before = __shfl_sync(all_lanes, inclusive, warp) - so_far;
#pragma unroll
    for (int r = 0; r < rows; r++)
        sums[r] += before;
    return __shfl_sync(all_lanes, inclusive, 31);
}
#endif

// `left` counts the items from the tile's start to the array's end.
__device__ __forceinline__ void load_tile(row (&tile)[rows], const int *in, index_t left)
{
    if (left >= tile_items) {
#pragma unroll
        for (int r = 0; r < rows; r++) {
            const vector *from = reinterpret_cast<const vector *>(in + place(r));
            tile[r].whole = STREAMING ? __ldcs(from) : *from;
        }
        return;
    }
#pragma unroll
    for (int r = 0; r < rows; r++)
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            tile[r].item[i] = place(r) + i < (int)left ? in[place(r) + i] : 0;
}

__device__ __forceinline__ void store_tile(const row (&tile)[rows], unsigned before, int *out, index_t left)
{
    if (left >= tile_items) {
#pragma unroll
        for (int r = 0; r < rows; r++) {
            row shifted;
#pragma unroll
            for (int i = 0; i < WIDTH; i++)
                shifted.item[i] = tile[r].item[i] + before;
            vector *to = reinterpret_cast<vector *>(out + place(r));
            if (STREAMING)
                __stcs(to, shifted.whole);
            else
                *to = shifted.whole;
        }
        return;
    }
#pragma unroll
    for (int r = 0; r < rows; r++)
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            if (place(r) + i < (int)left)
                out[place(r) + i] = tile[r].item[i] + before;
}

__device__ __forceinline__ unsigned row_sum(const row &items)
{
    unsigned sum = 0;
#pragma unroll
    for (int i = 0; i < WIDTH; i++)
        sum += items.item[i];
    return sum;
}

// Scans a tile in place, and returns its total.
__device__ __forceinline__ unsigned scan_tile(row (&tile)[rows])
{
    unsigned sums[rows];
#pragma unroll
    for (int r = 0; r < rows; r++)
        sums[r] = row_sum(tile[r]);
    const unsigned total = scan_rows(sums);
#pragma unroll
    for (int r = 0; r < rows; r++)
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            const unsigned item = tile[r].item[i];
            tile[r].item[i] = sums[r];
            sums[r] += item;
        }
    return total;
}

__device__ __forceinline__ unsigned block_total(unsigned value)
{
    __shared__ unsigned warp_totals[warps];
    value = warp_total(value);
    if (threadIdx.x % 32 == 0)
        warp_totals[threadIdx.x / 32] = value;
    __syncthreads();
    return warp_total(threadIdx.x % 32 < warps ? warp_totals[threadIdx.x % 32] : 0);
}

__device__ __forceinline__ unsigned thread_total(const row (&tile)[rows])
{
    unsigned sum = 0;
#pragma unroll
    for (int r = 0; r < rows; r++)
        sum += row_sum(tile[r]);
    return sum;
}

#if CARRY_IS_levels
// The status is a Fenwick tree with 32 children to a node. At level L, tiles form groups of 32^L, and the word of a
// group's last tile collects the group's sum. The last of 32 groups needs none, as the level above covers it.
// A word's high half is the sum, and its low half counts the tiles that are in it so far.
constexpr int levels = 7;

// Leaves a thread registers for its items, and 32 more.
constexpr int thread_registers = ITEMS < 32 ? 64 : ITEMS + 32;
constexpr int resident_blocks = BLOCK * thread_registers > 65536 ? 1 : 65536 / (BLOCK * thread_registers);

__device__ __forceinline__ void publish(index_t *status, unsigned total)
{
    const unsigned level = threadIdx.x;
    if (level >= levels)
        return;
    const unsigned last = blockIdx.x | ((1u << 5 * level) - 1);
    if ((blockIdx.x >> 5 * level) % 32 != 31 && last < gridDim.x)
        atomicAdd(status + last, (index_t)total << 32 | 1);
}

// All that comes before a tile is in at most 31 groups of each level, and each warp waits for one level's.
// So no tile waits for another's wait, as it does in a look-back. It too counts on blocks starting in order.
__device__ __forceinline__ unsigned sum_before(const volatile index_t *status)
{
    __shared__ unsigned warp_sums[warps];
    const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned sum = 0;
#pragma unroll 1
    for (unsigned level = warp; level < levels; level += warps) {
        const unsigned group = blockIdx.x >> 5 * level;
        if (lane >= group % 32)
            continue;
        const volatile index_t *word = status + ((group - lane) << 5 * level) - 1;
        index_t seen = *word;
        while ((unsigned)seen != 1u << 5 * level)
            seen = *word;
        sum += seen >> 32;
    }
    sum = warp_total(sum);
    if (lane == 0)
        warp_sums[warp] = sum;
    __syncthreads();
    sum = 0;
#pragma unroll
    for (int other = 0; other < (warps < levels ? warps : levels); other++)
        sum += warp_sums[other];
    return sum;
}
#endif

#if PASSES == 1
// A tile's status is a sum and what kind of sum it is, in one word so that both arrive together.
// Zero, to which the caller clears it, means that there is no sum yet.
constexpr index_t own_total = 1ull << 32, running_total = 2ull << 32;

// One warp adds up earlier tiles' totals, back to the nearest tile that knows its running total
// (Merrill and Garland's decoupled look-back). Like theirs, it counts on blocks starting in order.
__device__ __forceinline__ unsigned look_back(const volatile index_t *status)
{
    const int lane = threadIdx.x;
    unsigned sum = 0;
    for (int nearest = (int)blockIdx.x - 1;; nearest -= WINDOW) {
        index_t seen[WINDOW / 32];
#pragma unroll
        for (int part = 0; part < WINDOW / 32; part++) {
            const int tile = nearest - 32 * part - lane;
            seen[part] = tile >= 0 ? status[tile] : running_total;
        }
#pragma unroll
        for (int part = 0; part < WINDOW / 32; part++) {
            while (__any_sync(all_lanes, seen[part] == 0))
                if (seen[part] == 0)
                    seen[part] = status[nearest - 32 * part - lane];
            const unsigned finished = __ballot_sync(all_lanes, seen[part] >= running_total);
            if (!finished || lane < __ffs(finished))
                sum += (unsigned)seen[part];
            if (finished)
                return warp_total(sum);
        }
    }
}

// While blocks wait for each other, memory would stand idle. So each has the L2 cache fetch a later block's tile.
__device__ __forceinline__ void fetch_ahead(const int *in, index_t start, index_t n)
{
    const index_t later = start + (AHEAD << 20) / sizeof(int);
    if (!AHEAD || later + tile_items > n)
        return;
#if __CUDA_ARCH__ >= 900 && WIDTH == 4
    if (threadIdx.x % 32 == 0)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(in + later + threadIdx.x * ITEMS), "n"(128 * ITEMS));
#else
    for (int line = 32 * threadIdx.x; line < tile_items; line += 32 * BLOCK)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(in + later + line));
#endif
}
#else
// Both passes give a block the same run of whole tiles.
__device__ __forceinline__ index_t run_start(index_t block, index_t n)
{
    return (n + tile_items - 1) / tile_items * block / gridDim.x * tile_items;
}
#endif

} // namespace scanning

#if CARRY_IS_levels
extern "C" __global__ void __launch_bounds__(BLOCK, scanning::resident_blocks)
    scan_at_once(int *out, const int *in, unsigned long long n, unsigned long long *status)
{
    using namespace scanning;
    const index_t start = (index_t)blockIdx.x * tile_items;
    row tile[rows];
    load_tile(tile, in + start, n - start);
    fetch_ahead(in, start, n);
    // The total goes out before the scan, so that the others' have mostly arrived after it.
    publish(status, block_total(thread_total(tile)));
    scan_tile(tile);
    store_tile(tile, sum_before(status), out + start, n - start);
}
#elif PASSES == 1
extern "C" __global__ void __launch_bounds__(BLOCK)
    scan_at_once(int *out, const int *in, unsigned long long n, unsigned long long *status)
{
    using namespace scanning;
    __shared__ unsigned before;
    const index_t start = (index_t)blockIdx.x * tile_items;
    row tile[rows];
    load_tile(tile, in + start, n - start);
    fetch_ahead(in, start, n);
    const unsigned total = scan_tile(tile);
    if (threadIdx.x < 32) {
        volatile index_t *published = status;
        if (threadIdx.x == 0)
            published[blockIdx.x] = own_total | total;
        const unsigned sum = look_back(published);
        if (threadIdx.x == 0) {
            published[blockIdx.x] = running_total | (sum + total);
            before = sum;
        }
    }
    __syncthreads();
    store_tile(tile, before, out + start, n - start);
}
#else
extern "C" __global__ void __launch_bounds__(BLOCK) scan_totals(unsigned *totals, const int *in, unsigned long long n)
{
    using namespace scanning;
    const index_t end = run_start(blockIdx.x + 1, n);
    unsigned sum = 0;
    for (index_t start = run_start(blockIdx.x, n); start < end; start += tile_items) {
        row tile[rows];
        load_tile(tile, in + start, n - start);
        sum += thread_total(tile);
    }
    sum = block_total(sum);
    if (threadIdx.x == 0)
        totals[blockIdx.x] = sum;
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    scan_runs(int *out, const int *in, unsigned long long n, const unsigned *totals)
{
    using namespace scanning;
    unsigned before = 0;
    for (unsigned block = threadIdx.x; block < blockIdx.x; block += BLOCK)
        before += totals[block];
    before = block_total(before);
    const index_t end = run_start(blockIdx.x + 1, n);
    for (index_t start = run_start(blockIdx.x, n); start < end; start += tile_items) {
        row tile[rows];
        load_tile(tile, in + start, n - start);
        const unsigned total = scan_tile(tile);
        store_tile(tile, before, out + start, n - start);
        before += total;
        __syncthreads();
    }
}
#endif
