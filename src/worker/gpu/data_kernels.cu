// The kernels that make data, and those that describe it.

PORTABLE bits64 draw(struct encoding encoding, struct interval interval, bits64 random)
{
    if (interval.span == 1)
        return interval.first;
    if (encoding.format == FORMAT_INTEGER)
        return interval.first + (interval.span ? __umul64hi(random, interval.span) : random);
    bits64 bits = real_to_bits(encoding.format, interval.low + (interval.high - interval.low) * fraction_of(random));
    // Rounding may reach the end of the range, which is excluded.
    return real_from_bits(encoding.format, bits) < interval.high ? bits : interval.first;
}

// Box and Muller's method.
PORTABLE double draw_normal(bits64 random)
{
    float radius = sqrtf(-2 * __logf(((float)(random >> 41) + 0.5F) * 0x1p-23F));
    return radius * __cosf(((float)(random & 0xFFFFFF) * 0x1p-23F - 1) * 3.14159265F);
}

// Runs of 1, 4, 16 and more places each add a random step, so the amplitude changes at every scale.
PORTABLE int halvings_at(const struct pattern *pattern, bits64 index)
{
    int sum = 0;
#pragma unroll 1
    for (unsigned level = 0; level < pattern->levels; level++)
        sum += (int)(random_at(~pattern->seed + level, index >> 2 * level) >> 56) - 128;
    int halvings = (int)(2.5F + 2 * (float)sum / (74 * sqrtf((float)pattern->levels))); // 74 is a step's deviation
    if (halvings < 0)
        return 0;
    return halvings < (int)pattern->depth ? halvings : (int)pattern->depth;
}

PORTABLE bits64 shrink(struct encoding encoding, bits64 bits, bits64 rest, int halvings)
{
    if (encoding.format == FORMAT_INTEGER)
        return rest + (encoding.is_signed ? (bits64)((long long)(bits - rest) >> halvings) : (bits - rest) >> halvings);
    double towards = real_from_bits(encoding.format, rest), real = real_from_bits(encoding.format, bits);
    return real_to_bits(encoding.format, towards + (real - towards) * power_of_two(-halvings));
}

PORTABLE bits64 encode_within(const struct pattern *pattern, struct encoding encoding, double real)
{
    return real_to_bits(encoding.format, fmin(fmax(real, pattern->bottom), pattern->top));
}

PORTABLE bits64 nudge_number(const struct pattern *pattern, struct encoding encoding, bits64 bits, bits64 index)
{
    double share = pattern->nudge * (2 * fraction_of(random_at(pattern->nudge_seed, index)) - 1);
    double real = real_from_bits(encoding.format, bits);
    return isfinite(real) ? encode_within(pattern, encoding, real * (1 + share)) : bits;
}

// `place` counts within the plane, and `index` through all of them.
PORTABLE bits64 pattern_number(const struct pattern *pattern, struct encoding encoding, bits64 place, bits64 index)
{
    bits64 random = random_at(pattern->seed, index);
    bool is_background = pattern->shape == SHAPE_SPARSE && random_at(pattern->place_seed, index) > pattern->chance;
    bits64 bits = draw(encoding, is_background ? pattern->background : pattern->values, random);
    if (pattern->shape == SHAPE_NORMAL)
        bits = encode_within(pattern, encoding, pattern->mean + pattern->deviation * draw_normal(random));
    if (pattern->shape == SHAPE_SCALES)
        bits = shrink(encoding, bits, pattern->rest, halvings_at(pattern, index));
    if (place + 1 == pattern->spike_place)
        bits = pattern->spike;
    if (pattern->nudge > 0)
        bits = nudge_number(pattern, encoding, bits, index);
    return bits & number_mask(encoding);
}

PORTABLE bits64 pattern_scalar(const struct fill_args *args, bits64 plane, bits64 scalar)
{
    const struct encoding encoding = args->view.encoding;
    bits64 numbers = encoding.bits < 8 ? 2 : 1, bits = 0;
    if (args->pattern.shape == SHAPE_KEPT) {
        bits = scalar_load((const char *)args->base + view_offset(args->view, args->layout, plane, scalar), encoding.bytes);
        bits64 index = plane * args->layout.plane_bytes + scalar;
        return args->pattern.nudge > 0 ? nudge_number(&args->pattern, encoding, bits, index) : bits;
    }
#pragma unroll 1
    for (bits64 part = 0; part < numbers; part++) {
        bits64 place = scalar * numbers + part, index = plane * args->layout.plane_bytes * numbers + place;
        bits |= pattern_number(&args->pattern, encoding, place, index) << part * encoding.bits;
    }
    return bits;
}

#if !defined(__CUDACC__) || defined(WITH_fill)
KERNEL gputune_fill(struct fill_args args)
{
    bits64 scalars = view_scalars(args.view, args.layout);
    // A constant may be a memset step, which is timed.
    bool is_constant = args.pattern.values.span == 1 && !args.pattern.seed;
#pragma unroll 1
    for (bits64 plane = 0; plane < args.layout.planes; plane++) {
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i < scalars; i += INDEX_STRIDE)
            scalar_store((char *)args.base + view_offset(args.view, args.layout, plane, i), args.view.encoding.bytes,
                         is_constant ? args.pattern.values.first : pattern_scalar(&args, plane, i));
    }
}
#endif

// The number at this bit of an allocation.
PORTABLE bits64 number_load(bits64 base, struct encoding encoding, bits64 bit)
{
    return scalar_load((const char *)base + bit / 8, encoding.bytes) >> bit % 8 & number_mask(encoding);
}

PORTABLE void note_size(struct sizes *sizes, double real)
{
    bits64 size = bits_of(fabs(real));
    sizes->negative += real < 0;
    sizes->positive += real > 0;
    sizes->logarithms += size >> 44;
    sizes->largest = size > sizes->largest ? size : sizes->largest;
}

PORTABLE void add_sizes_from_all(struct sizes *total, struct sizes part)
{
    add_from_all(&total->negative, part.negative);
    add_from_all(&total->positive, part.positive);
    add_from_all(&total->logarithms, part.logarithms);
    raise_to(&total->largest, part.largest);
}

PORTABLE void survey_number(const struct survey_args *args, bits64 bit, struct survey *found)
{
    const struct encoding encoding = args->view.encoding;
    bits64 bits = number_load(args->base, encoding, bit);
    double real = number_value(encoding, bits);
    if (args->poison && bits == poison_at(args->poison, encoding, bit)) {
        found->unwritten++;
        return;
    }
    if (!isfinite(real)) {
        found->not_finite++;
        return;
    }
    bits64 rank = number_rank(encoding, bits);
    found->highest_rank = rank > found->highest_rank ? rank : found->highest_rank;
    found->lowest_rank = ~rank > found->lowest_rank ? ~rank : found->lowest_rank;
    found->integer_sum += bits;
    found->sum += real;
    found->absolute_sum += fabs(real);
    double change = real - (args->start ? number_value(encoding, number_load(args->start, encoding, bit)) : 0);
    if (change != 0)
        note_size(&found->values, real);
    if (args->start && isfinite(change))
        note_size(&found->changes, change);
}

#if !defined(__CUDACC__) || defined(WITH_survey)
KERNEL gputune_survey(struct survey_args args)
{
    struct survey found = {0, 0, {0, 0, 0, 0}, {0, 0, 0, 0}, 0, 0, 0, 0, 0}, *total = (struct survey *)args.survey;
    bits64 scalars = view_scalars(args.view, args.layout);
#pragma unroll 1
    for (bits64 plane = 0; plane < args.layout.planes; plane++) {
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i < scalars; i += INDEX_STRIDE) {
#pragma unroll 1
            for (unsigned bit = 0; bit < 8U * args.view.encoding.bytes; bit += args.view.encoding.bits)
                survey_number(&args, 8 * view_offset(args.view, args.layout, plane, i) + bit, &found);
        }
    }
    add_from_all(&total->unwritten, found.unwritten);
    add_from_all(&total->not_finite, found.not_finite);
    add_sizes_from_all(&total->values, found.values);
    add_sizes_from_all(&total->changes, found.changes);
    add_from_all(&total->integer_sum, found.integer_sum);
    add_real_from_all(&total->sum, found.sum);
    add_real_from_all(&total->absolute_sum, found.absolute_sum);
    raise_to(&total->highest_rank, found.highest_rank);
    raise_to(&total->lowest_rank, found.lowest_rank);
}
#endif

// The elements' hashes are added, so their order plays no part unless each includes its index.
#if !defined(__CUDACC__) || defined(WITH_digest)
KERNEL gputune_digest(struct digest_args args)
{
    struct digest found = {0, 0}, *total = (struct digest *)args.digest;
    bits64 elements = args.layout.plane_bytes / args.element_bytes, mask = ~0ULL >> (64 - 8 * args.word_bytes);
#pragma unroll 1
    for (bits64 plane = 0; plane < args.layout.planes; plane++) {
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i < elements; i += INDEX_STRIDE) {
            bits64 start = GUARD_BYTES + plane * args.layout.stride + i * args.element_bytes;
            bits64 hash = random_at(plane, args.is_ordered ? i + 1 : 1);
#pragma unroll 1
            for (bits64 at = start; at < start + args.element_bytes; at += args.word_bytes) {
                bits64 word = scalar_load((const char *)args.base + at, args.word_bytes);
                hash = scramble(hash + word);
                found.extent = word == (args.poison >> at % 8 * 8 & mask) ? found.extent : plane * elements + i + 1;
            }
            found.hash += hash;
        }
    }
    add_from_all(&total->hash, found.hash);
    raise_to(&total->extent, found.extent);
}
#endif

// A word that should end as the poison says nothing either way.
#if !defined(__CUDACC__) || defined(WITH_unpoison)
KERNEL gputune_unpoison(struct unpoison_args args)
{
    struct writes found = {0, 0, 0}, *total = (struct writes *)args.writes;
    bits64 poison = args.poison >> (64 - 8 * args.word_bytes);
#pragma unroll 1
    for (bits64 i = FIRST_INDEX; args.offset + (i + 1) * args.word_bytes <= args.bytes; i += INDEX_STRIDE) {
        bits64 at = args.offset + i * args.word_bytes, got = scalar_load((const char *)args.got + at, args.word_bytes);
        if (got != poison) {
            found.end = at + args.word_bytes;
            found.repeats |= got == scalar_load((const char *)args.start + at, args.word_bytes);
        } else if (scalar_load((const char *)args.want + at, args.word_bytes) != poison) {
            found.first_unwritten = found.first_unwritten ? found.first_unwritten : ~at;
#pragma unroll 1
            for (bits64 byte = at; byte < at + args.word_bytes; byte++)
                ((char *)args.got)[byte] = ((const char *)args.start)[byte];
        }
    }
    raise_to(&total->end, found.end);
    raise_to(&total->first_unwritten, found.first_unwritten);
    raise_to(&total->repeats, found.repeats);
}
#endif

// Shared memory keeps what the last kernel left there, which is often just what a variant forgot to write.
#ifdef WITH_poison_shared
KERNEL gputune_poison_shared(struct poison_shared_args args)
{
    extern __shared__ unsigned words[];
    for (unsigned i = threadIdx.x; i < args.bytes / 4; i += blockDim.x)
        ((volatile unsigned *)words)[i] = args.poison;
}
#endif
