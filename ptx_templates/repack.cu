// Splits 16-bit words, each holding one 2-bit sample of 8 channels, into 8 planes.
// repack_plain.cu has the definition, and tune_spaces/repack.yaml describes the parameters.
//
// A thread takes GROUPS neighbouring groups, a "run", so that it writes GROUPS bytes to each plane.
// The input must be aligned to WIDTH bytes and the planes to GROUPS bytes, as cudaMalloc's are.

namespace repacking {

typedef unsigned long long index_t;

// A group as it is read: words 0 and 1, then words 2 and 3. Once packed: planes 0 to 3, then 4 to 7.
struct group {
    unsigned low, high;
};

constexpr int run_words = 2 * GROUPS; // of 32 bits
constexpr int tile_groups = BLOCK * GROUPS;

template <int Bytes> struct access;
template <> struct access<1> { typedef unsigned char type; };
template <> struct access<2> { typedef unsigned short type; };
template <> struct access<4> { typedef unsigned type; };
template <> struct access<8> { typedef uint2 type; };
template <> struct access<16> { typedef uint4 type; };
typedef access<WIDTH>::type load_type;
typedef access<GROUPS>::type store_type;

template <typename Type> __device__ __forceinline__ Type load(const Type *address)
{
#if LOAD_IS_ldg
    return __ldg(address);
#elif LOAD_IS_streaming
    return __ldcs(address);
#else
    return *address;
#endif
}

#if METHOD_IS_shift
__device__ __forceinline__ unsigned char sample_byte(const unsigned short (&words)[4], int plane)
{
    unsigned char packed = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        packed |= ((words[i] >> 2 * plane) & 3) << 2 * i;
    return packed;
}

__device__ __forceinline__ group pack(group in)
{
    const unsigned short words[4] = {(unsigned short)in.low, (unsigned short)(in.low >> 16),
                                     (unsigned short)in.high, (unsigned short)(in.high >> 16)};
    group out = {0, 0};
#pragma unroll
    for (int plane = 0; plane < 4; plane++) {
        out.low |= (unsigned)sample_byte(words, plane) << 8 * plane;
        out.high |= (unsigned)sample_byte(words, plane + 4) << 8 * plane;
    }
    return out;
}
#elif METHOD_IS_bfe
// One instruction each up to Pascal. Later GPUs have no such instructions, and emulate them.
__device__ __forceinline__ unsigned move_field(unsigned into, int to, unsigned from, int at)
{
    unsigned field;
    asm("bfe.u32 %0, %1, %2, 2;" : "=r"(field) : "r"(from), "r"(at));
    asm("bfi.b32 %0, %1, %0, %2, 2;" : "+r"(into) : "r"(field), "r"(to));
    return into;
}

__device__ __forceinline__ group pack(group in)
{
    group out = {0, 0};
#pragma unroll
    for (int plane = 0; plane < 4; plane++) {
#pragma unroll
        for (int i = 0; i < 4; i++) {
            unsigned pair = i < 2 ? in.low : in.high;
            out.low = move_field(out.low, 8 * plane + 2 * i, pair, 16 * (i % 2) + 2 * plane);
            out.high = move_field(out.high, 8 * plane + 2 * i, pair, 16 * (i % 2) + 2 * plane + 8);
        }
    }
    return out;
}
#else
// Swaps the bits under `mask` with those `distance` above them.
__device__ __forceinline__ unsigned delta_swap(unsigned bits, unsigned mask, int distance)
{
    unsigned differing = (bits ^ bits >> distance) & mask;
    return bits ^ differing ^ differing << distance;
}

// Takes four bytes as the rows of a 4 x 4 matrix of 2-bit fields.
__device__ __forceinline__ unsigned transpose_fields(unsigned rows)
{
    return delta_swap(delta_swap(rows, 0x00CC00CC, 6), 0x0000F0F0, 12);
}

// The four words' low bytes hold channels 0 to 3, and their high bytes channels 4 to 7.
__device__ __forceinline__ group pack(group in)
{
    return {transpose_fields(__byte_perm(in.low, in.high, 0x6420)), transpose_fields(__byte_perm(in.low, in.high, 0x7531))};
}
#endif

// One plane's bytes from up to four packed groups. The compiler shares the first two permutes between planes.
template <int Count> __device__ __forceinline__ unsigned gather(const group *packed, int plane)
{
    unsigned from[4] = {0, 0, 0, 0};
#pragma unroll
    for (int g = 0; g < Count; g++)
        from[g] = plane < 4 ? packed[g].low : packed[g].high;
    if (Count == 1)
        return from[0] >> 8 * (plane % 4);
    unsigned halves = plane % 4 < 2 ? 0x5140 : 0x7362;
    return __byte_perm(__byte_perm(from[0], from[1], halves), __byte_perm(from[2], from[3], halves), plane % 2 ? 0x7632 : 0x5410);
}

__device__ __forceinline__ void store_run(const unsigned (&words)[run_words], unsigned char *const (&planes)[8], index_t first_group)
{
    group packed[GROUPS];
#pragma unroll
    for (int g = 0; g < GROUPS; g++)
        packed[g] = pack({words[2 * g], words[2 * g + 1]});
#pragma unroll
    for (int plane = 0; plane < 8; plane++) {
        union {
            unsigned parts[(GROUPS + 3) / 4];
            store_type whole;
        } bytes;
#pragma unroll
        for (int part = 0; part < (GROUPS + 3) / 4; part++)
            bytes.parts[part] = gather<(GROUPS < 4 ? GROUPS : 4)>(packed + 4 * part, plane);
        *(store_type *)(planes[plane] + first_group) = bytes.whole;
    }
}

#if STAGING_IS_none
// Each thread reads its own run, so neighbouring threads' loads are a run apart.
__device__ __forceinline__ void load_run(const unsigned short *tile, unsigned (&words)[run_words])
{
    union {
        load_type pieces[8 * GROUPS / WIDTH];
        unsigned words[run_words];
    } run;
#pragma unroll
    for (int i = 0; i < 8 * GROUPS / WIDTH; i++)
        run.pieces[i] = load((const load_type *)tile + threadIdx.x * (8 * GROUPS / WIDTH) + i);
#pragma unroll
    for (int i = 0; i < run_words; i++)
        words[i] = run.words[i];
}
#else
// Threads read runs from shared memory with a stride of run_words, which in a linear layout lands
// many on one bank. Padding skips a word after each row of 32; swizzling permutes within the row.
__device__ __forceinline__ int staged_at(int word)
{
    return STAGING_IS_padded ? word + word / 32 : STAGING_IS_swizzled ? word ^ (word / 32 % run_words) : word;
}

// The block reads its tile with fully coalesced loads, and hands out the runs through shared memory.
__device__ __forceinline__ void load_run(const unsigned short *tile, unsigned (&words)[run_words])
{
    __shared__ unsigned staged[BLOCK * run_words + (STAGING_IS_padded ? BLOCK * run_words / 32 : 0)];
    if (UNROLL > 1)
        __syncthreads();
#pragma unroll
    for (int i = 0; i < 8 * GROUPS / WIDTH; i++) {
        union {
            load_type whole;
            unsigned words[WIDTH / 4];
        } piece;
        int position = i * BLOCK + threadIdx.x;
        piece.whole = load((const load_type *)tile + position);
#pragma unroll
        for (int k = 0; k < WIDTH / 4; k++)
            staged[staged_at(position * (WIDTH / 4) + k)] = piece.words[k];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < run_words; i++)
        words[i] = staged[staged_at(threadIdx.x * run_words + i)];
}
#endif

// The plain loop, which also finishes the last block's ragged part.
__device__ __forceinline__ void repack_group(const unsigned short *in, unsigned char *const *planes, index_t g)
{
    unsigned short words[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        words[i] = load(in + 4 * g + i);
#pragma unroll
    for (int plane = 0; plane < 8; plane++) {
        unsigned char packed = 0;
#pragma unroll
        for (int i = 0; i < 4; i++)
            packed |= ((words[i] >> 2 * plane) & 3) << 2 * i;
        planes[plane][g] = packed;
    }
}

} // namespace repacking

__global__ void __launch_bounds__(BLOCK) repack(unsigned long long bytes, const unsigned short *in, unsigned char *const *planes)
{
    using namespace repacking;
    const index_t groups = bytes / 8, first = blockIdx.x * (index_t)(tile_groups * UNROLL);
    if (WIDTH == 2 || first + tile_groups * UNROLL > groups) {
#pragma unroll 1
        for (int step = 0; step < GROUPS * UNROLL; step++)
            if (first + step * BLOCK + threadIdx.x < groups)
                repack_group(in, planes, first + step * BLOCK + threadIdx.x);
        return;
    }
    // All loads come first: the compiler must assume that a store to a plane could change the input.
    unsigned words[UNROLL][run_words];
    unsigned char *bases[8];
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        load_run(in + 4 * (first + u * tile_groups), words[u]);
#pragma unroll
    for (int plane = 0; plane < 8; plane++)
        bases[plane] = planes[plane];
#pragma unroll
    for (int u = 0; u < UNROLL; u++)
        store_run(words[u], bases, first + u * tile_groups + threadIdx.x * GROUPS);
}
