#include "worker/gpu/mismatch.h"

#include "worker/gpu/pattern.h"

#include <inttypes.h>

struct compare_args comparison_of(struct gpu *gpu, const struct dataset *dataset, size_t index, size_t field,
                                  enum check_level level)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = dataset_array(gpu, dataset, index);
    const struct kept *kept = &dataset->data->kept[index];
    struct compare_args args = {
        .got = array->base,
        .findings = gpu->reports.address + index * sizeof(struct findings),
        .layout = array->layout,
        .view = view_of(buffer, &buffer->fields[field]),
        .poison = array->poison,
        .comparison = COMPARE_GUARDS,
    };
    if (buffer->role == ROLE_IN && level >= CHECK_INPUTS) {
        args.want = kept->pristine;
        args.comparison = COMPARE_BITS;
    } else if (buffer_is_output(buffer) && level == CHECK_EVERYTHING && buffer->matching == MATCH_IN_PLACE) {
        const struct kept_field *own = &kept->fields[field];
        args.want = kept->expected;
        args.start = kept->pristine;
        args.noise_margin = dataset->data->noise_margin;
        args.noise = args.noise_margin > 0 && own->tolerance.nudge > 0 ? own->noise : 0;
        args.allowance = own->tolerance.allowance;
        args.comparison = COMPARE_WITHIN_TOLERANCE;
    }
    return args;
}

/* Where a byte of an allocation is. One in a guard band counts from the nearer plane. */
struct place {
    uint64_t plane;
    int64_t element;
    size_t field;
    uint32_t lane;
};

static struct place place_of(const struct buffer *buffer, struct layout layout, uint64_t offset)
{
    struct place place = {.plane = offset < GUARD_BYTES / 2
                                       ? 0
                                       : MIN((offset - GUARD_BYTES / 2) / layout.stride, layout.planes - 1)};
    int64_t byte = (int64_t)(offset - GUARD_BYTES - place.plane * layout.stride),
            size = type_bytes(buffer->type);
    place.element = (byte - (byte < 0 ? size - 1 : 0)) / size; /* rounded down, also before the start */
    uint32_t within = (uint32_t)(byte - place.element * size);
    while (place.field + 1 < buffer->field_count && buffer->fields[place.field + 1].offset <= within)
        place.field++;
    const struct field *field = &buffer->fields[place.field];
    place.lane = MIN((within - field->offset) / scalar_bytes(field->type.scalar), field->type.lanes - 1);
    return place;
}

/* As in "planes[3][17]", "points[5].y" or "hits[2].score". */
static const char *place_name(struct arena *arena, const struct buffer *buffer, struct place place)
{
    const struct field *field = &buffer->fields[place.field];
    struct buf name = {0};
    buf_puts(&name, buffer->name);
    if (buffer->planes)
        buf_printf(&name, "[%" PRIu64 "]", place.plane);
    buf_printf(&name, "[%" PRId64 "]", place.element);
    if (field->name)
        buf_printf(&name, ".%s", field->name);
    if (field->type.lanes > 1 && field->name)
        buf_printf(&name, "[%u]", place.lane);
    else if (field->type.lanes > 1)
        buf_printf(&name, ".%c", "xyzw"[place.lane]);
    return buf_finish(&name, arena);
}

bool report_overrun(struct gpu *gpu, const struct dataset *dataset, size_t index,
                    const struct findings *findings)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    struct layout layout = dataset_array(gpu, dataset, index)->layout;
    return result_fail(
        &gpu->result, &gpu->arena, OUTCOME_WRONG, "wrote %s, out of bounds: it has %llu elements",
        place_name(&gpu->arena, buffer, place_of(buffer, layout, ~findings->first_overrun / 8)),
        layout.plane_bytes / type_bytes(buffer->type));
}

const char *allowance_text(struct arena *arena, struct allowance allowance)
{
    struct buf text = {0};
    if (allowance.rtol > 0 || allowance.atol > 0)
        buf_printf(&text, "; rtol %.2g%s, atol %.2g", allowance.rtol,
                   allowance.state_rtol > 0 ? " of the change" : "", allowance.atol);
    if (allowance.ulps)
        buf_printf(&text, "; ulps %llu", allowance.ulps);
    return buf_finish(&text, arena);
}

static bool fetch_number(struct gpu *gpu, CUdeviceptr base, struct encoding encoding, uint64_t bit,
                         bits64 *bits)
{
    *bits = 0;
    bool ok = gpu_download(gpu, bits, base + bit / 8, encoding.bytes);
    *bits = *bits >> bit % 8 & number_mask(encoding);
    return ok;
}

static const char *extent_text(struct arena *arena, const struct buffer *buffer,
                               const struct findings *findings)
{
    uint64_t numbers = 0;
    for (size_t i = 0; i < buffer->field_count; i++)
        numbers += field_numbers(buffer, &buffer->fields[i]);
    return arena_printf(arena, "%llu of %" PRIu64 " values differ", findings->mismatches, numbers);
}

bool report_mismatch(struct gpu *gpu, const struct dataset *dataset, size_t index,
                     const struct findings *findings)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const uint64_t bit = ~findings->first_mismatch;
    const struct place place = place_of(buffer, dataset->arrays[index].layout, bit / 8);
    struct compare_args args = comparison_of(gpu, dataset, index, place.field, CHECK_EVERYTHING);
    const struct encoding encoding = args.view.encoding;
    bits64 got_bits = 0, want_bits = 0, poison = poison_at(args.poison, encoding, bit);
    double noise = 0;
    if (!fetch_number(gpu, args.got, encoding, bit, &got_bits) ||
        !fetch_number(gpu, args.want, encoding, bit, &want_bits) ||
        (args.noise &&
         !gpu_download(gpu, &noise, args.noise + tile_of(args.view, bit / 8) * sizeof noise, sizeof noise)))
        return false;
    struct arena *arena = &gpu->arena;
    enum scalar scalar = buffer->fields[place.field].type.scalar;
    struct short_text got = scalar_format(scalar, got_bits), want = scalar_format(scalar, want_bits);
    const char *element = place_name(arena, buffer, place), *extent = extent_text(arena, buffer, findings);
    if (buffer->role == ROLE_IN)
        return result_fail(&gpu->result, arena, OUTCOME_WRONG, "changed the input %s from %s to %s (%s)",
                           element, want.text, got.text, extent);
    bool may_be_unwritten = buffer->role == ROLE_OUT && poison;
    if (may_be_unwritten && got_bits == poison)
        return result_fail(&gpu->result, arena, OUTCOME_WRONG, "%s was not written; expected %s (%s)",
                           element, want.text, extent);
    /* A small integer may equal the poison by chance. */
    if (may_be_unwritten && want_bits == poison &&
        (encoding.bytes > 2 || isnan(number_value(encoding, poison))))
        return result_fail(&gpu->result, arena, OUTCOME_WRONG,
                           "%s is %s, and the reference leaves it unwritten (%s)", element, got.text, extent);
    args.allowance.atol = fmax(args.allowance.atol, args.noise_margin * noise);
    return result_fail(&gpu->result, arena, OUTCOME_WRONG, "%s is %s; expected %s (%s%s)", element, got.text,
                       want.text, extent, allowance_text(arena, args.allowance));
}
