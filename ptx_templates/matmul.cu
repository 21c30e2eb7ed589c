// C = A B in FP32, with no tensor cores. A is m by k, B is k by n, and all three are stored by rows.
// matmul_plain.cu has the definition, and tune_spaces/matmul.yaml describes the parameters.
//
// A block computes BM by BN of C, a warp WM by WN of that, and a thread TM by TN, in registers. Slices of A
// and B, BK deep, pass through shared memory. The matrices must be aligned to 16 bytes.

namespace multiplying {

constexpr int threads = (BM / TM) * (BN / TN);
constexpr int lanes_down = WM / TM, lanes_across = WN / TN;
constexpr int unroll = UNROLL;

// Leaves a thread 128 registers, or 255 for the largest tiles.
constexpr int resident_threads = TM * TN > 64 ? 256 : 512;
constexpr int resident_blocks = resident_threads > threads ? resident_threads / threads : 1;

constexpr int a_pitch = LAYOUT_IS_transposed ? BM + 4 : LAYOUT_IS_padded ? BK + 4 : BK;
constexpr int a_floats = (LAYOUT_IS_transposed ? BK : BM) * a_pitch;
constexpr int stage_floats = a_floats + BK * BN;

// A thread's rows and columns come in runs, each read from shared memory with one instruction.
constexpr int row_run = LAYOUT_IS_transposed && TM >= 4 ? 4 : 1;
constexpr int column_run = TN >= 4 ? 4 : 1;

template <int Count> struct alignas(4 * Count) floats {
    float at[Count];
};

template <int Count> __device__ __forceinline__ floats<Count> read(const float *address)
{
    return *reinterpret_cast<const floats<Count> *>(address);
}

template <typename Type, typename Distance> __device__ __forceinline__ Type *past(Type *address, Distance bytes)
{
    return (Type *)((char *)address + bytes);
}

__device__ __forceinline__ int a_slot(int row, int depth)
{
    return LAYOUT_IS_transposed ? depth * a_pitch + row : row * a_pitch + depth;
}

// Where a thread's first element is in the block's tile.
struct corner {
    int row, column;
};

// Neighbouring lanes form 2 by 2 squares, which lets shared memory serve each 16-byte read in half the time.
__device__ __forceinline__ corner thread_corner()
{
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    const int down = lanes_down == 1 ? 0 : lane % 2 + lane / (2 * lanes_across) * 2;
    const int across = lanes_down == 1 ? lane : lane / 2 % lanes_across;
    return {warp / (BN / WN) * WM + down * row_run, warp % (BN / WN) * WN + across * column_run};
}

__device__ __forceinline__ int row_offset(int i)
{
    return i / row_run * lanes_down * row_run + i % row_run;
}

__device__ __forceinline__ int column_offset(int j)
{
    return j / column_run * lanes_across * column_run + j % column_run;
}

// A thread's operands for one step along k.
struct operands {
    float a[TM], b[TN];
};

// Where a thread's first operands are in a stage. All its others are at constant distances from these.
struct source {
    const float *a, *b;

    __device__ __forceinline__ source moved(int bytes) const { return {past(a, bytes), past(b, bytes)}; }
};

__device__ __forceinline__ source source_in(const float *stage, corner at)
{
    return {stage + a_slot(at.row, 0), stage + a_floats + at.column};
}

__device__ __forceinline__ void read_b(operands &into, source from, int depth)
{
#pragma unroll
    for (int j = 0; j < TN; j += column_run) {
        const auto run = read<column_run>(from.b + depth * BN + column_offset(j));
#pragma unroll
        for (int e = 0; e < column_run; e++)
            into.b[j + e] = run.at[e];
    }
}

__device__ __forceinline__ operands read_operands(source from, int depth)
{
    operands read_in;
#pragma unroll
    for (int i = 0; i < TM; i += row_run) {
        const auto run = read<row_run>(from.a + a_slot(row_offset(i), depth));
#pragma unroll
        for (int e = 0; e < row_run; e++)
            read_in.a[i + e] = run.at[e];
    }
    read_b(read_in, from, depth);
    return read_in;
}

// Going to and fro, each multiplication shares an operand with the last, and so spares the register banks.
__device__ __forceinline__ void accumulate(float (&sums)[TM][TN], const operands &step)
{
#pragma unroll
    for (int product = 0; product < TM * TN; product++) {
        constexpr int inner = ORDER_IS_rows ? TN : TM;
        const int outer = product / inner, along = outer % 2 ? inner - 1 - product % inner : product % inner;
        const int i = ORDER_IS_rows ? outer : along, j = ORDER_IS_rows ? along : outer;
        sums[i][j] = fmaf(step.a[i], step.b[j], sums[i][j]);
    }
}

template <int Unroll> __device__ __forceinline__ void multiply_slice(float (&sums)[TM][TN], source from)
{
#if LAYOUT_IS_transposed
#pragma unroll Unroll
    for (int depth = 0; depth < BK; depth++)
        accumulate(sums, read_operands(from, depth));
#else
    // With A stored by rows, one read gives four steps' worth of a row.
#pragma unroll(Unroll + 3) / 4
    for (int depth = 0; depth < BK; depth += 4) {
        floats<4> of_a[TM];
#pragma unroll
        for (int i = 0; i < TM; i++)
            of_a[i] = read<4>(from.a + a_slot(row_offset(i), depth));
#pragma unroll
        for (int e = 0; e < 4; e++) {
            operands step;
#pragma unroll
            for (int i = 0; i < TM; i++)
                step.a[i] = of_a[i].at[e];
            read_b(step, from, depth + e);
            accumulate(sums, step);
        }
    }
#endif
}

template <int Count> __device__ __forceinline__ void copy_async(float *to, const float *from)
{
#if ASYNC
    const unsigned address = (unsigned)__cvta_generic_to_shared(to);
    if (Count == 4)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(from));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(address), "l"(from));
#endif
}

// Moves Rows by Columns of a matrix to shared memory, Width floats at a time, where element (r, c) goes to
// r * RowPitch + c * ColumnPitch. Neighbouring threads cover Span columns, then go on to the next row.
template <int Rows, int Columns, int Width, int Span, int RowPitch, int ColumnPitch> struct mover {
    static constexpr int passes = Rows * Columns / Width / threads;
    static_assert(passes * threads * Width == Rows * Columns, "the threads must share a slice evenly");

    const float *from;
    int pitch;
    float *to; // in the first stage
    floats<Width> held[passes];

    // All sizes are powers of two, so a piece's place is its thread's plus its pass's, which is a constant.
    static __device__ __forceinline__ int row(int piece) { return piece / (Span / Width) % Rows; }
    static __device__ __forceinline__ int column(int piece)
    {
        return piece % (Span / Width) * Width + piece / (Span / Width) / Rows * Span;
    }
    static __device__ __forceinline__ int slot(int piece) { return row(piece) * RowPitch + column(piece) * ColumnPitch; }

    __device__ __forceinline__ mover(const float *matrix, int matrix_pitch, float *shared)
        : from(matrix + (size_t)row(threadIdx.x) * matrix_pitch + column(threadIdx.x)), pitch(matrix_pitch),
          to(shared + slot(threadIdx.x))
    {
    }

    __device__ __forceinline__ const float *below(int rows) const { return past(from, (long long)pitch * (4 * rows)); }

    __device__ __forceinline__ void start(int stage)
    {
#pragma unroll
        for (int pass = 0; pass < passes; pass++) {
            const float *piece = below(row(pass * threads)) + column(pass * threads);
            if (ASYNC)
                copy_async<Width>(past(to, stage) + slot(pass * threads), piece);
            else
                held[pass] = read<Width>(piece);
        }
    }

    __device__ __forceinline__ void finish(int stage)
    {
#pragma unroll
        for (int pass = 0; pass < passes; pass++) {
            float *target = past(to, stage) + slot(pass * threads);
            if (ColumnPitch == 1)
                *reinterpret_cast<floats<Width> *>(target) = held[pass];
            else
#pragma unroll
                for (int e = 0; e < Width; e++)
                    target[e * ColumnPitch] = held[pass].at[e];
        }
    }
};

// Fetches slice after slice of both matrices: `start` asks for one, and `finish` waits for the oldest.
// A stage is named by its distance from the first, in bytes.
struct feed {
#if LAYOUT_IS_transposed
    mover<BM, BK, ASYNC ? 1 : WIDTH, 8, 1, a_pitch> a; // cp.async cannot transpose within a vector
#else
    mover<BM, BK, WIDTH, BK, a_pitch, 1> a;
#endif
    // Where it can, a thread stays within one row, and so needs only one address.
    static constexpr int b_span = threads * WIDTH / BK < 32 ? 32 : threads * WIDTH / BK > BN ? BN : threads * WIDTH / BK;
    mover<BK, BN, WIDTH, b_span, BN, 1> b;

    __device__ __forceinline__ void start(int stage)
    {
        a.start(stage);
        b.start(stage);
        a.from += BK;
        b.from = b.below(BK);
#if ASYNC
        asm volatile("cp.async.commit_group;");
#endif
    }

    __device__ __forceinline__ void finish(int stage)
    {
#if ASYNC
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
#else
        a.finish(stage);
        b.finish(stage);
#endif
        __syncthreads();
    }
};

__device__ __forceinline__ int stage_after(int stage)
{
    return STAGES == 2 ? 4 * stage_floats - stage : stage == 4 * (STAGES - 1) * stage_floats ? 0 : stage + 4 * stage_floats;
}

// The fast way, with no bounds checks: for STAGES or more whole slices of a tile that lies within the matrices.
__device__ __forceinline__ void multiply_whole(float (&sums)[TM][TN], source from, feed slices, int count)
{
#if STAGES == 1
    for (int slice = 0; slice < count; slice++) {
        slices.start(0);
        slices.finish(0);
        multiply_slice<unroll>(sums, from);
        __syncthreads();
    }
#else
#pragma unroll
    for (int slice = 0; slice < STAGES - 1; slice++)
        slices.start(4 * slice * stage_floats);
    slices.finish(0);
    int reading = 0, writing = 4 * (STAGES - 1) * stage_floats;
#if PREFETCH
    operands step = read_operands(from, 0);
#endif
    // Each instruction here takes the turn of a multiplication, so the last slices, which fetch nothing, are left out.
#pragma unroll 1
    for (int left = count - (STAGES - 1); left > 0; left--) {
        slices.start(writing);
#if PREFETCH
        // Each step's operands are read during the step before, even across the barrier.
#pragma unroll unroll
        for (int depth = 1; depth < BK; depth++) {
            const operands next = read_operands(from.moved(reading), depth);
            accumulate(sums, step);
            step = next;
        }
#else
        multiply_slice<unroll>(sums, from.moved(reading));
#endif
        slices.finish(writing);
        writing = reading;
        reading = stage_after(reading);
#if PREFETCH
        const operands next = read_operands(from.moved(reading), 0);
        accumulate(sums, step);
        step = next;
#endif
    }
#if ASYNC
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
#endif
#pragma unroll 1
    for (int slice = 0; slice < STAGES - 1; slice++, reading = stage_after(reading))
        multiply_slice<1>(sums, from.moved(reading));
    __syncthreads();
#endif
}

// The slow way, for the end of k, small matrices and rows that are not aligned: what lies outside is zero.
__device__ __forceinline__ void multiply_checked(float (&sums)[TM][TN], float *shared, corner at, const float *a,
                                                 const float *b, int rows, int columns, int depths, int n, int k)
{
#pragma unroll 4
    for (int e = threadIdx.x; e < BM * BK; e += threads)
        shared[a_slot(e / BK, e % BK)] = e / BK < rows && e % BK < depths ? a[(size_t)(e / BK) * k + e % BK] : 0;
#pragma unroll 4
    for (int e = threadIdx.x; e < BK * BN; e += threads)
        shared[a_floats + e] = e / BN < depths && e % BN < columns ? b[(size_t)(e / BN) * n + e % BN] : 0;
    __syncthreads();
    multiply_slice<1>(sums, source_in(shared, at));
    __syncthreads();
}

// Stores the elements in rows `first.row` to `rows` - 1 of the tile, and columns likewise.
__device__ __forceinline__ void store(const float (&sums)[TM][TN], corner at, float *c, corner first, int rows,
                                      int columns, int n)
{
    // Storing the sums themselves as vectors would tie them to aligned registers, whose banks then clash in the
    // main loop. A factor that the compiler cannot foresee sets them free.
    const float one = min(n, 1);
#pragma unroll
    for (int i = 0; i < TM; i++)
#pragma unroll
        for (int j = 0; j < TN; j += column_run) {
            const int row = at.row + row_offset(i), column = at.column + column_offset(j);
            if (row < first.row || row >= rows || column < first.column || column >= columns)
                continue;
            float *target = c + (size_t)row * n + column;
            floats<column_run> run;
#pragma unroll
            for (int e = 0; e < column_run; e++)
                run.at[e] = one * sums[i][j + e];
            if (n % column_run == 0)
                *reinterpret_cast<floats<column_run> *>(target) = run;
            else
#pragma unroll
                for (int e = 0; e < column_run; e++)
                    if (column + e < columns)
                        target[e] = run.at[e];
        }
}

} // namespace multiplying

extern "C" __global__ void __launch_bounds__(multiplying::threads, multiplying::resident_blocks)
    matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int m, int n, int k)
{
    using namespace multiplying;
    extern __shared__ __align__(16) float matmul_shared[];
    const unsigned tiles_across = (n - 1) / BN + 1;
    const int own_row = blockIdx.x / tiles_across * BM, own_column = blockIdx.x % tiles_across * BN;

    // A tile that would cross an edge moves back inside, and stores only its own part.
    const bool fast = m >= BM && n >= BN && k >= STAGES * BK && n % WIDTH == 0 && k % WIDTH == 0;
    const int row = fast ? min(own_row, m - BM) : own_row, column = fast ? min(own_column, n - BN) : own_column;
    a += (size_t)row * k;
    b += column;

    const corner at = thread_corner();
    float sums[TM][TN] = {};
    if (fast)
        multiply_whole(sums, source_in(matmul_shared, at), feed{{a, k, matmul_shared}, {b, n, matmul_shared + a_floats}},
                       k / BK);
    for (int left = fast ? k % BK : k; left > 0; left -= BK)
        multiply_checked(sums, matmul_shared, at, a + (k - left), b + (size_t)(k - left) * n, m - row, n - column, left, n, k);
    store(sums, at, c + (size_t)row * n + column, {own_row - row, own_column - column}, m - row, n - column, n);
}
