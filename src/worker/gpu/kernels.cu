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

PORTABLE bits64 scramble(bits64 bits)
{
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL;
    return bits ^ (bits >> 31);
}

PORTABLE bits64 fill_value(const struct fill_job *job, bits64 index)
{
    bits64 random = scramble(job->seed + index * 0x9E3779B97F4A7C15ULL);
    if (job->span == 1 || job->encoding.format == FORMAT_INTEGER)
        return job->bits + (job->span ? __umul64hi(random, job->span) : random);
    double real = job->low + (job->high - job->low) * ((double)(random >> 11) * power_of_two(-53));
    bits64 bits = real_to_bits(job->encoding.format, real);
    // Rounding may reach the end of the range, which is excluded.
    return real_from_bits(job->encoding.format, bits) < job->high ? bits : job->bits;
}

#if !defined(__CUDACC__) || defined(WITH_fill)
KERNEL gputune_fill(struct fill_job job)
{
    unsigned size = job.encoding.bytes;
#pragma unroll 1
    for (bits64 plane = 0; plane < job.layout.planes; plane++) {
        char *data = (char *)job.base + GUARD_BYTES + plane * job.layout.stride;
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i * size < job.layout.plane_bytes; i += INDEX_STRIDE)
            scalar_store(data + i * size, size, fill_value(&job, plane * job.layout.plane_bytes + i));
    }
}
#endif

PORTABLE bool scalars_match(const struct compare_job *job, bits64 got, bits64 want, bits64 poison)
{
    // Poison marks what was never written, and on both sides it must be the same elements.
    if (job->comparison == COMPARE_BITS || got == poison || want == poison)
        return false;
    enum float_format format = job->encoding.format;
    return value_matches(real_from_bits(format, got), real_from_bits(format, want), job->atol, job->rtol);
}

PORTABLE void compare_chunk(const struct compare_job *job, bits64 offset, struct chunk got, struct chunk want,
                            struct findings *found)
{
    unsigned size = job->encoding.bytes;
    bits64 mask = ~0ULL >> (64 - 8 * size);
    // The first guard band counts as the end of a plane before the first.
    bits64 within = offset + job->layout.stride - GUARD_BYTES;
    within = job->layout.planes == 1 ? within - (offset < GUARD_BYTES ? 0 : job->layout.stride) : within % job->layout.stride;
#pragma unroll 1
    for (unsigned byte = 0; byte < 16; byte += size) {
        bits64 have = (byte < 8 ? got.low : got.high) >> byte % 8 * 8 & mask;
        bits64 need = (byte < 8 ? want.low : want.high) >> byte % 8 * 8 & mask;
        if (have == need)
            continue;
        if (within + byte >= job->layout.plane_bytes) {
            found->first_overrun = found->first_overrun ? found->first_overrun : ~(offset + byte);
        } else if (job->comparison != COMPARE_GUARDS && !scalars_match(job, have, need, job->poison & mask)) {
            found->first_mismatch = found->first_mismatch ? found->first_mismatch : ~(offset + byte);
            found->mismatches++;
        }
    }
}

#if !defined(__CUDACC__) || defined(WITH_compare)
KERNEL gputune_compare(struct compare_job job)
{
    struct findings found = {0, 0, 0, 0}, *total = (struct findings *)job.findings;
    struct chunk poison = {job.poison, job.poison};
#pragma unroll 1
    for (bits64 i = FIRST_INDEX; i < layout_bytes(job.layout) / 16; i += INDEX_STRIDE) {
        struct chunk got = ((const struct chunk *)job.got)[i];
        struct chunk want = job.want ? ((const struct chunk *)job.want)[i] : poison;
        found.checksum += (want.low + 3 * want.high) * (2 * i + 1);
        if (got.low != want.low || got.high != want.high)
            compare_chunk(&job, 16 * i, got, want, &found);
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
KERNEL gputune_survey(struct survey_job job)
{
    struct survey found = {0, 0, 0, 0, 0, 0}, *total = (struct survey *)job.survey;
    unsigned size = job.encoding.bytes;
#pragma unroll 1
    for (bits64 plane = 0; plane < job.layout.planes; plane++) {
        const char *data = (const char *)job.base + GUARD_BYTES + plane * job.layout.stride;
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i * size < job.layout.plane_bytes; i += INDEX_STRIDE) {
            bits64 bits = scalar_load(data + i * size, size);
            if (bits == job.poison >> (64 - 8 * size))
                found.unwritten++;
            else if (job.encoding.format != FORMAT_INTEGER)
                survey_scalar(job.encoding.format, bits, &found);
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
KERNEL gputune_sweep(struct sweep_job job)
{
    bits64 seen = 0;
    for (bits64 i = FIRST_INDEX; i < job.bytes / 16; i += INDEX_STRIDE) {
        struct chunk chunk = ((const struct chunk *)job.base)[i];
        seen |= chunk.low | chunk.high;
    }
    if (seen)
        *(bits64 *)job.base = 0;
}
#endif

// Reads the same bytes again and again, past the L1 cache, to time the L2.
#ifdef WITH_reread
KERNEL gputune_reread(struct reread_job job)
{
    bits64 seen = 0;
#pragma unroll 1
    for (unsigned pass = 0; pass < job.passes; pass++) {
#pragma unroll 2
        for (unsigned i = FIRST_INDEX; i < job.bytes / 16; i += INDEX_STRIDE) {
            struct chunk chunk;
            asm volatile("ld.global.cg.v2.u64 {%0, %1}, [%2];" : "=l"(chunk.low), "=l"(chunk.high) : "l"(job.base + 16ULL * i));
            seen += chunk.low ^ chunk.high;
        }
    }
    if (seen == 1)
        *(bits64 *)job.base = 0;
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
KERNEL gputune_gate(struct gate_job job)
{
    volatile struct gate *gate = (volatile struct gate *)job.gate;
    for (bits64 start = now_ns(); (int)(gate->opened - job.ticket) < 0;) {
        if (now_ns() - start > job.patience_ns) {
            gate->gave_up = job.ticket;
            return;
        }
    }
}
#endif

template <typename Real> PORTABLE void multiply_add(struct arithmetic_job job)
{
    Real chains[8], factor = 1 - Real(job.rounds) * Real(1e-9), sum = 0;
    for (int i = 0; i < 8; i++)
        chains[i] = Real(threadIdx.x + i);
#pragma unroll 1
    for (unsigned round = 0; round < job.rounds; round++) {
#pragma unroll
        for (int i = 0; i < FLOPS_PER_ROUND / 2; i++)
            chains[i % 8] = fma(chains[i % 8], factor, Real(0.5));
    }
    for (int i = 0; i < 8; i++)
        sum += chains[i];
    if (sum < 0)
        *(bits64 *)job.sink = 0;
}

// With no rounds it is the empty kernel that shows the timer's floor.
#ifdef WITH_arithmetic
KERNEL gputune_arithmetic(struct arithmetic_job job)
{
    if (job.rounds && job.is_double)
        multiply_add<double>(job);
    else if (job.rounds)
        multiply_add<float>(job);
}
#endif
#endif
