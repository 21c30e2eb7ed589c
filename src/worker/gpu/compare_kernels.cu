// The kernels that compare an output with the right one.

// `align` may have moved the buffer to any address.
PORTABLE struct chunk chunk_load(bits64 address)
{
    if (address % 16 == 0)
        return *(const struct chunk *)address;
    const bits64 *words = (const bits64 *)(address - address % 8);
    unsigned shift = (unsigned)(address % 8 * 8);
    struct chunk chunk = {words[0], words[1]};
    if (shift) {
        chunk.low = chunk.low >> shift | chunk.high << (64 - shift);
        chunk.high = chunk.high >> shift | words[2] << (64 - shift);
    }
    return chunk;
}

PORTABLE bool view_holds(struct view view, bits64 byte_in_plane)
{
    return view.element_bytes == view.encoding.bytes || byte_in_plane % view.element_bytes - view.offset < (bits64)view.lanes * view.encoding.bytes;
}

PORTABLE double error_at(const struct compare_args *args, bits64 bit, bits64 got, bits64 want)
{
    const struct encoding encoding = args->view.encoding;
    struct allowance allowance = args->allowance;
    bits64 poison = poison_at(args->poison, encoding, bit);
    // A NaN that was never written does not match one that was computed.
    bool one_is_unwritten = (got == poison || want == poison) && isnan(number_value(encoding, poison));
    if (args->comparison == COMPARE_BITS || one_is_unwritten)
        return ERROR_LIMIT;
    if (args->noise)
        allowance.atol = fmax(allowance.atol, args->noise_margin * ((const double *)args->noise)[tile_of(args->view, bit / 8)]);
    double start = args->start ? number_value(encoding, number_load(args->start, encoding, bit)) : 0;
    return number_error(encoding, allowance, got, want, start);
}

// Only for 16 bytes that differ somewhere: looks at each number in them.
PORTABLE void compare_chunk(const struct compare_args *args, bits64 offset, struct chunk got, struct chunk want,
                            struct findings *found)
{
    bits64 mask = number_mask(args->view.encoding);
    // The first guard band counts as the end of a plane before the first.
    bits64 within = offset + args->layout.stride - GUARD_BYTES;
    if (args->layout.planes == 1) // the same remainder, without a 64-bit division
        within -= offset < GUARD_BYTES ? 0 : args->layout.stride;
    else
        within %= args->layout.stride;
#pragma unroll 1
    for (unsigned bit = 0; bit < 128; bit += args->view.encoding.bits) {
        bits64 have = (bit < 64 ? got.low : got.high) >> bit % 64 & mask;
        bits64 need = (bit < 64 ? want.low : want.high) >> bit % 64 & mask;
        bits64 place = ~(8 * offset + bit);
        if (have == need)
            continue;
        if (within + bit / 8 >= args->layout.plane_bytes) {
            found->first_overrun = found->first_overrun ? found->first_overrun : place;
        } else if (args->comparison != COMPARE_GUARDS && view_holds(args->view, within + bit / 8)) {
            double error = error_at(args, ~place, have, need);
            found->error = bits_of(error) > found->error ? bits_of(error) : found->error;
            found->inexact += error > 0 && error <= 1;
            found->mismatches += error > 1;
            found->first_mismatch = error > 1 && !found->first_mismatch ? place : found->first_mismatch;
        }
    }
}

#if !defined(__CUDACC__) || defined(WITH_compare)
// Left alone, its rare path would take so many registers that the usual one could not keep the memory busy.
KERNEL FOUR_BLOCKS_AN_SM gputune_compare(struct compare_args args)
{
    struct findings found = {0, 0, 0, 0, 0, 0}, *total = (struct findings *)args.findings;
    struct chunk poison = {args.poison, args.poison};
#pragma unroll 1
    for (bits64 i = FIRST_INDEX; i < layout_bytes(args.layout) / 16; i += INDEX_STRIDE) {
        struct chunk got = chunk_load(args.got + 16 * i);
        struct chunk want = args.want ? ((const struct chunk *)args.want)[i] : poison;
        found.checksum += (want.low + 3 * want.high) * (2 * i + 1);
        if (got.low != want.low || got.high != want.high)
            compare_chunk(&args, 16 * i, got, want, &found);
    }
    add_from_all(&total->checksum, found.checksum);
    add_from_all(&total->mismatches, found.mismatches);
    add_from_all(&total->inexact, found.inexact);
    if (found.error || found.first_overrun) {
        raise_to(&total->error, found.error);
        raise_to(&total->first_mismatch, found.first_mismatch);
        raise_to(&total->first_overrun, found.first_overrun);
    }
}
#endif

PORTABLE double response_at(const struct noise_args *args, bits64 bit, bits64 index)
{
    const struct encoding encoding = args->view.encoding;
    double got = number_value(encoding, number_load(args->got, encoding, bit));
    double want = number_value(encoding, number_load(args->want, encoding, bit));
    double moved = fabs(got - want);
    // A state that passes its own nudge on to the output has not amplified any error.
    if (args->start) {
        bits64 start = number_load(args->start, encoding, bit);
        double nudged = number_value(encoding, nudge_number(&args->pattern, encoding, start, index));
        moved = fmin(moved, fabs(got - want - (nudged - number_value(encoding, start))));
    }
    // A step to the neighbouring value is only the output's own rounding.
    return moved - args->epsilon * fmax(fabs(got), fabs(want));
}

#if !defined(__CUDACC__) || defined(WITH_noise)
KERNEL gputune_noise(struct noise_args args)
{
    bits64 scalars = view_scalars(args.view, args.layout);
#pragma unroll 1
    for (bits64 plane = 0; plane < args.layout.planes; plane++) {
#pragma unroll 1
        for (bits64 i = FIRST_INDEX; i < scalars; i += INDEX_STRIDE) {
            bits64 offset = view_offset(args.view, args.layout, plane, i);
            double noise = response_at(&args, 8 * offset, plane * args.layout.plane_bytes + i);
            if (noise > 0 && isfinite(noise))
                raise_to((bits64 *)args.noise + tile_of(args.view, offset), bits_of(noise));
        }
    }
}
#endif
