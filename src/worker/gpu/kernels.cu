// gputune's own kernels. The first part is also plain C, so that tests can run it with no GPU.
// A first run waits for them, so each is compiled alone, under its WITH_ macro, and all at once.

struct __align__(16) chunk {
    bits64 low, high;
};

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define FIRST_INDEX ((bits64)blockIdx.x * blockDim.x + threadIdx.x)
#define INDEX_STRIDE ((bits64)gridDim.x * blockDim.x)

PORTABLE void add_from_all(bits64 *total, bits64 part)
{
#pragma unroll 1
    for (int distance = 16; distance; distance /= 2)
        part += __shfl_down_sync(~0U, part, distance);
    if (part && threadIdx.x % 32 == 0)
        atomicAdd(total, part);
}

PORTABLE void raise_to(bits64 *largest, bits64 candidate)
{
    if (candidate > *(volatile bits64 *)largest)
        atomicMax(largest, candidate);
}
#endif

// SplitMix64's mixer. Each random value depends only on the seed and its index, and not on the launch shape.
PORTABLE bits64 scramble(bits64 bits)
{
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
}

PORTABLE bits64 fill_value(const struct fill_args *args, bits64 index)
{
    if (args->span == 1) // a constant, which may be a timed memset step
        return args->bits;
    bits64 random = scramble(args->seed + index * 0x9E3779B97F4A7C15ULL);
    if (args->encoding.format == FORMAT_INTEGER)
        return args->bits + (args->span ? __umul64hi(random, args->span) : random);
    double real = args->low + (args->high - args->low) * ((double)(random >> 11) * power_of_two(-53));
    bits64 bits = real_to_bits(args->encoding.format, real);
    // Rounding may reach the end of the range, which is excluded.
    return real_from_bits(args->encoding.format, bits) < args->high ? bits : args->bits;
}

#if !defined(__CUDACC__) || defined(WITH_fill)
KERNEL gputune_fill(struct fill_args args)
{
    unsigned size = args.encoding.bytes;
#pragma unroll 1
    for (bits64 plane = 0; plane < args.layout.planes; plane++) {
        char *data = (char *)args.base + GUARD_BYTES + plane * args.layout.stride;
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i * size < args.layout.plane_bytes; i += INDEX_STRIDE)
            scalar_store(data + i * size, size, fill_value(&args, plane * args.layout.plane_bytes + i));
    }
}
#endif

PORTABLE bool scalars_match(const struct compare_args *args, bits64 got, bits64 want, bits64 poison)
{
    // Poison marks what was never written, and on both sides it must be the same elements.
    if (args->comparison == COMPARE_BITS || got == poison || want == poison)
        return false;
    enum float_format format = args->encoding.format;
    return value_matches(real_from_bits(format, got), real_from_bits(format, want), args->atol, args->rtol);
}

// Only for 16 bytes that differ somewhere: looks at each scalar in them.
PORTABLE void compare_chunk(const struct compare_args *args, bits64 offset, struct chunk got, struct chunk want,
                            struct findings *found)
{
    unsigned size = args->encoding.bytes;
    bits64 mask = ~0ULL >> (64 - 8 * size);
    // The first guard band counts as the end of a plane before the first.
    bits64 within = offset + args->layout.stride - GUARD_BYTES;
    if (args->layout.planes == 1) // the same remainder, without a 64-bit division
        within -= offset < GUARD_BYTES ? 0 : args->layout.stride;
    else
        within %= args->layout.stride;
#pragma unroll 1
    for (unsigned byte = 0; byte < 16; byte += size) {
        bits64 have = (byte < 8 ? got.low : got.high) >> byte % 8 * 8 & mask;
        bits64 need = (byte < 8 ? want.low : want.high) >> byte % 8 * 8 & mask;
        if (have == need)
            continue;
        if (within + byte >= args->layout.plane_bytes) {
            found->first_overrun = found->first_overrun ? found->first_overrun : ~(offset + byte);
        } else if (args->comparison != COMPARE_GUARDS && !scalars_match(args, have, need, args->poison & mask)) {
            found->first_mismatch = found->first_mismatch ? found->first_mismatch : ~(offset + byte);
            found->mismatches++;
        }
    }
}

#if !defined(__CUDACC__) || defined(WITH_compare)
KERNEL gputune_compare(struct compare_args args)
{
    struct findings found = {0, 0, 0, 0}, *total = (struct findings *)args.findings;
    struct chunk poison = {args.poison, args.poison};
#pragma unroll 1
    for (bits64 i = FIRST_INDEX; i < layout_bytes(args.layout) / 16; i += INDEX_STRIDE) {
        struct chunk got = ((const struct chunk *)args.got)[i];
        struct chunk want = args.want ? ((const struct chunk *)args.want)[i] : poison;
        found.checksum += (want.low + 3 * want.high) * (2 * i + 1);
        if (got.low != want.low || got.high != want.high)
            compare_chunk(&args, 16 * i, got, want, &found);
    }
    add_from_all(&total->checksum, found.checksum);
    add_from_all(&total->mismatches, found.mismatches);
    if (found.first_mismatch || found.first_overrun) {
        raise_to(&total->first_mismatch, found.first_mismatch);
        raise_to(&total->first_overrun, found.first_overrun);
    }
}
#endif

PORTABLE void survey_scalar(enum float_format format, bits64 bits, struct survey *found)
{
    union real64 number;
    number.real = real_from_bits(format, bits);
    if (!isfinite(number.real)) {
        found->not_finite++;
    } else if (number.real != 0) {
        found->negative += number.real < 0;
        found->positive += number.real > 0;
        number.real = fabs(number.real);
        found->logarithms += number.bits >> 44;
        found->largest = number.bits > found->largest ? number.bits : found->largest;
    }
}

#if !defined(__CUDACC__) || defined(WITH_survey)
KERNEL gputune_survey(struct survey_args args)
{
    struct survey found = {0, 0, 0, 0, 0, 0}, *total = (struct survey *)args.survey;
    unsigned size = args.encoding.bytes;
#pragma unroll 1
    for (bits64 plane = 0; plane < args.layout.planes; plane++) {
        const char *data = (const char *)args.base + GUARD_BYTES + plane * args.layout.stride;
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i * size < args.layout.plane_bytes; i += INDEX_STRIDE) {
            bits64 bits = scalar_load(data + i * size, size);
            if (bits == args.poison >> (64 - 8 * size))
                found.unwritten++;
            else if (args.encoding.format != FORMAT_INTEGER)
                survey_scalar(args.encoding.format, bits, &found);
            else
                found.positive += bits != 0;
        }
    }
    add_from_all(&total->unwritten, found.unwritten);
    add_from_all(&total->not_finite, found.not_finite);
    add_from_all(&total->negative, found.negative);
    add_from_all(&total->positive, found.positive);
    add_from_all(&total->logarithms, found.logarithms);
    raise_to(&total->largest, found.largest);
}
#endif

#ifdef __CUDACC__
// Empties the L2 cache by reading: writing would leave dirty lines for the timed kernel to pay for.
#ifdef WITH_sweep
KERNEL gputune_sweep(struct sweep_args args)
{
    bits64 seen = 0;
    for (bits64 i = FIRST_INDEX; i < args.bytes / 16; i += INDEX_STRIDE) {
        struct chunk chunk = ((const struct chunk *)args.base)[i];
        seen |= chunk.low | chunk.high;
    }
    if (seen)
        *(bits64 *)args.base = 0;
}
#endif

// Reads the same bytes again and again, past the L1 cache, to time the L2.
#ifdef WITH_reread
KERNEL gputune_reread(struct reread_args args)
{
    bits64 seen = 0;
#pragma unroll 1
    for (unsigned pass = 0; pass < args.passes; pass++) {
#pragma unroll 2
        for (unsigned i = FIRST_INDEX; i < args.bytes / 16; i += INDEX_STRIDE) {
            struct chunk chunk;
            asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];" : "=l"(chunk.low), "=l"(chunk.high) : "l"(args.base + 16ULL * i));
            seen += chunk.low ^ chunk.high;
        }
    }
    if (seen == 1)
        *(bits64 *)args.base = 0;
}
#endif

PORTABLE bits64 now_ns()
{
    bits64 time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

// Holds the stream until the host has queued what follows. It gives up, in case the host waits for it.
#ifdef WITH_gate
KERNEL gputune_gate(struct gate_args args)
{
    volatile struct gate *gate = (volatile struct gate *)args.gate;
    for (bits64 start = now_ns(); (int)(gate->opened - args.ticket) < 0;) {
        if (now_ns() - start > args.patience_ns) {
            gate->gave_up = args.ticket;
            return;
        }
    }
}
#endif

template <typename Real> PORTABLE void multiply_add(struct arithmetic_args args)
{
    Real chains[8], factor = 1 - Real(args.rounds) * Real(1e-9), sum = 0;
    for (int i = 0; i < 8; i++)
        chains[i] = Real(threadIdx.x + i);
#pragma unroll 1
    for (unsigned round = 0; round < args.rounds; round++) {
#pragma unroll
        for (int i = 0; i < FLOPS_PER_ROUND / 2; i++)
            chains[i % 8] = fma(chains[i % 8], factor, Real(0.5));
    }
    for (int i = 0; i < 8; i++)
        sum += chains[i];
    if (sum < 0)
        *(bits64 *)args.sink = 0;
}

// With no rounds it is the empty kernel that shows the timer's floor.
#ifdef WITH_arithmetic
KERNEL gputune_arithmetic(struct arithmetic_args args)
{
    if (args.rounds && args.is_double)
        multiply_add<double>(args);
    else if (args.rounds)
        multiply_add<float>(args);
}
#endif
#endif
