// The softmax of each row, in bfloat16 or float32, computed in float32.
// softmax_plain.cu has the definition, and tune_spaces/softmax.yaml describes the parameters.
//
// A team of threads takes a row: TEAM of them in each of CLUSTER blocks. Each holds ITEMS vectors of 16 bytes in its
// registers, and a row that fits there is read only once. Both arrays must be aligned to 16 bytes; rows need not be.
#include "barriers.cuh"

namespace softening {

constexpr int team_threads = TEAM * CLUSTER, team_warps = team_threads / 32;
constexpr unsigned all_lanes = 0xffffffffu;

// Leaves a thread registers for its vectors, and SPARE more.
constexpr int fitting_blocks = 65536 / (BLOCK * (4 * ITEMS + SPARE));
constexpr int most_blocks = 1024 / BLOCK * (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000 ? 2 : 1);
constexpr int resident_blocks = fitting_blocks < 1 ? 1 : fitting_blocks < most_blocks ? fitting_blocks : most_blocks;

#if REAL_IS_bfloat16
typedef unsigned short stored;
constexpr unsigned minus_infinities = 0xff80ff80u;

__device__ __forceinline__ float widened(stored number)
{
    return __uint_as_float((unsigned)number << 16);
}

// Number i of a word.
__device__ __forceinline__ float unpacked(unsigned word, int i)
{
    return __uint_as_float(i ? word & 0xffff0000u : word << 16);
}

__device__ __forceinline__ unsigned packed(float first, float last)
{
    unsigned word;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(last), "f"(first));
    return word;
}

__device__ __forceinline__ unsigned larger_numbers(unsigned word, unsigned other)
{
    asm("max.bf16x2 %0, %0, %1;" : "+r"(word) : "r"(other));
    return word;
}
#else
typedef unsigned stored;
constexpr unsigned minus_infinities = 0xff800000u;

__device__ __forceinline__ float widened(stored number)
{
    return __uint_as_float(number);
}

__device__ __forceinline__ float unpacked(unsigned word, int)
{
    return __uint_as_float(word);
}

__device__ __forceinline__ unsigned packed(float only, float)
{
    return __float_as_uint(only);
}

__device__ __forceinline__ unsigned larger_numbers(unsigned word, unsigned other)
{
    return __float_as_uint(fmaxf(__uint_as_float(word), __uint_as_float(other)));
}
#endif

constexpr int word_numbers = 4 / sizeof(stored), vector_numbers = 4 * word_numbers;

__device__ __forceinline__ float exponential(float x)
{
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x * 1.442695041f));
    return power;
}

// Of some numbers: the largest, and the sum of exp(number - largest). The largest starts finite, so that numbers that
// are masked with minus infinity add zero, and not NaN.
struct totals {
    float largest, sum;

    static __device__ __forceinline__ totals of_nothing() { return {-3.402823466e38f, 0}; }
    __device__ __forceinline__ void raise_to(float number)
    {
        const float raised = fmaxf(largest, number);
        sum *= exponential(largest - raised);
        largest = raised;
    }
    __device__ __forceinline__ void add(totals other)
    {
        raise_to(other.largest);
        sum += other.sum * exponential(other.largest - largest);
    }
};

template <int Lanes> __device__ __forceinline__ totals across_lanes(totals own)
{
    float largest = own.largest;
#pragma unroll
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(all_lanes, largest, distance));
    own.raise_to(largest);
#pragma unroll
    for (int distance = Lanes / 2; distance > 0; distance /= 2)
        own.sum += __shfl_xor_sync(all_lanes, own.sum, distance);
    return own;
}

// Returns a barrier that will complete when this block has the totals of all the cluster's warps.
__device__ __forceinline__ unsigned expect_totals()
{
#if CLUSTER > 1
    __shared__ unsigned long long received;
    const unsigned barrier = __cvta_generic_to_shared(&received);
    if (threadIdx.x == 0) {
        barriers::initialise(barrier, 1);
        barriers::arrive_expecting(barrier, team_warps * sizeof(totals));
        barriers::publish();
    }
    __syncwarp();
    asm volatile("barrier.cluster.arrive.relaxed.aligned;" ::: "memory");
    return barrier;
#else
    return 0;
#endif
}

// Each warp leaves its totals in the shared memory of every block of the team.
__device__ __forceinline__ totals across_team(totals own, int member, unsigned received)
{
    own = across_lanes<(TEAM < 32 ? TEAM : 32)>(own);
#if TEAM > 32
    __shared__ __align__(8) totals of_warps[BLOCK / TEAM][team_warps];
    totals *ours = of_warps[threadIdx.x / TEAM];
    const int lane = threadIdx.x % 32;
#if CLUSTER > 1
    asm volatile("barrier.cluster.wait.aligned;" ::: "memory"); // every block has its barrier
    if (lane < CLUSTER)
        asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.f32 [%0], {%1, %2}, [%3];"
                     ::"r"(barriers::in_block(__cvta_generic_to_shared(ours + member / 32), lane)), "f"(own.largest),
                     "f"(own.sum), "r"(barriers::in_block(received, lane)) : "memory");
    barriers::wait(received, 0);
#else
    if (lane == 0)
        ours[member / 32] = own;
    __syncthreads();
#endif
    own = ours[lane % team_warps];
#pragma unroll
    for (int warp = 32; warp < team_warps; warp += 32)
        own.add(ours[warp + lane]);
    own = across_lanes<(team_warps < 32 ? team_warps : 32)>(own);
#endif
    return own;
}

__device__ __forceinline__ stored result_for(stored number, float largest, float scale)
{
    return packed(exponential(widened(number) - largest) * scale, 0);
}

#if METHOD_IS_vectors
union vector {
    uint4 whole;
    unsigned word[4];
};

// A thread's vectors are TEAM apart, and `left` counts the row's vectors from its first one on.
__device__ __forceinline__ void load(vector (&held)[ITEMS], const uint4 *from, int left)
{
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        held[item].whole = {minus_infinities, minus_infinities, minus_infinities, minus_infinities};
        if (item * TEAM < left)
            held[item].whole = from[item * TEAM];
    }
}

// Exponentials are what limits the kernel, so a row that does not fill the registers takes none for the rest.
__device__ __forceinline__ void take_in(totals &own, const vector (&held)[ITEMS], int left)
{
    unsigned largest = held[0].word[0];
#pragma unroll
    for (int word = 1; word < 4 * ITEMS; word++)
        largest = larger_numbers(largest, held[word / 4].word[word % 4]);
    own.raise_to(fmaxf(unpacked(largest, 0), unpacked(largest, word_numbers - 1)));
    float sums[2] = {};
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        if (item * TEAM >= left)
            break;
#pragma unroll
        for (int word = 0; word < 4; word++)
#pragma unroll
            for (int i = 0; i < word_numbers; i++)
                sums[word % 2] += exponential(unpacked(held[item].word[word], i) - own.largest);
    }
    own.sum += sums[0] + sums[1];
}

// Taking the exponentials again costs less than the registers that would keep them.
__device__ __forceinline__ void store(const vector (&held)[ITEMS], uint4 *to, int left, float largest, float scale)
{
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        if (item * TEAM >= left)
            break;
        vector results;
#pragma unroll
        for (int word = 0; word < 4; word++)
            results.word[word] = packed(exponential(unpacked(held[item].word[word], 0) - largest) * scale,
                                        exponential(unpacked(held[item].word[word], 1) - largest) * scale);
        to[item * TEAM] = results.whole;
    }
}

// While a large team waits for its slowest member, memory would stand idle. So the L2 cache fetches a later row.
__device__ __forceinline__ void fetch_ahead(const uint4 *from, int left, const void *end)
{
#if AHEAD && __CUDA_ARCH__ >= 900
    const uint4 *later = from + (AHEAD << 20) / 16;
    const int count = min(left, TEAM * ITEMS);
    if (threadIdx.x % TEAM == 0 && count > 0 && later + count <= end)
        asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(later), "r"(16 * count));
#endif
}
#endif

} // namespace softening

extern "C" __global__ void __launch_bounds__(BLOCK, softening::resident_blocks)
    softmax(softening::stored *__restrict__ out, const softening::stored *__restrict__ in, long long rows, int cols)
{
    using namespace softening;
    const unsigned received = expect_totals();
    const long long row = (long long)(blockIdx.x / CLUSTER) * (BLOCK / TEAM) + threadIdx.x / TEAM;
    const int member = blockIdx.x % CLUSTER * TEAM + threadIdx.x % TEAM;
    const int length = row < rows ? cols : 0; // a team with no row still meets the barriers
    const stored *const end = in + rows * cols;
    in += row * cols;
    out += row * cols;

    // The numbers before the first vector and after the last are loose. They are taken one at a time, and a thread asks
    // for its first one now, so as not to wait for memory twice. A large team starts its vectors on a cache line.
    constexpr int boundary = team_threads >= 128 ? 8 * vector_numbers : vector_numbers;
    const int head = METHOD_IS_vectors ? min((int)(-row * cols & boundary - 1), length) : length;
    const int vectors = (length - head) / vector_numbers, loose = length - vectors * vector_numbers;
    const auto place = [&](int i) { return i < head ? i : i + vectors * vector_numbers; };
    const stored first_loose = member < loose ? in[place(member)] : 0;
    const auto loose_number = [&](int i) { return i == member ? first_loose : in[place(i)]; };
    totals own = totals::of_nothing();
#if METHOD_IS_vectors
    constexpr int span = team_threads * ITEMS;
    const uint4 *from = reinterpret_cast<const uint4 *>(in + head);
    const int first = blockIdx.x % CLUSTER * TEAM * ITEMS + threadIdx.x % TEAM;
    int start = 0;
    vector held[ITEMS];
#pragma unroll 1
    for (;; start += span) {
        load(held, from + start + first, vectors - start - first);
        fetch_ahead(from + start + first, vectors - start - first, end);
        take_in(own, held, vectors - start - first);
        if (start + span >= vectors)
            break;
    }
#endif
#pragma unroll 1
    for (int i = member; i < loose; i += team_threads)
        own.add({widened(loose_number(i)), 1});

    const totals all = across_team(own, member, received);
    const float scale = 1 / all.sum;
#if METHOD_IS_vectors
    // A longer row is read again backwards: its end is still in the registers, and what came before is in the cache.
#pragma unroll 1
    for (;;) {
        store(held, reinterpret_cast<uint4 *>(out + head) + start + first, vectors - start - first, all.largest, scale);
        if ((start -= span) < 0)
            break;
        load(held, from + start + first, vectors - start - first);
    }
#endif
#pragma unroll 1
    for (int i = member; i < loose; i += team_threads)
        out[place(i)] = result_for(loose_number(i), all.largest, scale);
}
