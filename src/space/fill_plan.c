/* A fill by expression becomes a kernel, so that no data passes through the host. */
#include "base/embedded.h"
#include "expr/to_c.h"
#include "space/buffers.h"

#include <inttypes.h>

enum { SAMPLED_INDEXES = 256, FILL_THREADS = 256, FILL_BLOCKS = 1024 };

/* `count` is the scalars in one plane. With planes, `buffer` is the table of their addresses. */
static const char kernel_format[] =
    "extern \"C\" __global__ void gputune_fill_by_index(void *buffer, long long count)\n"
    "{\n"
    "    const encoding type = {%u, %u, false, %s}; // %s\n"
    "    const long long planes = %u, total = count * (planes ? planes : 1);\n"
    "    const long long stride = (long long)gridDim.x * blockDim.x, numbers = 8 * type.bytes / type.bits;\n"
    "    for (long long at = blockIdx.x * blockDim.x + threadIdx.x; at < total; at += stride) {\n"
    "        char *scalar = planes ? ((char **)buffer)[at / count] + at %% count * type.bytes\n"
    "                              : (char *)buffer + at * type.bytes;\n"
    "        bits64 bits = 0;\n"
    "        for (long long part = 0; part < numbers; part++) {\n"
    "            const long long i = at * numbers + part;\n"
    "            const auto value = %s;\n"
    "            if (isnan((double)value) || isinf((double)value)) fault();\n"
    "            const bits64 number = type.format == FORMAT_INTEGER ? (bits64)(long long)value\n"
    "                                                                : real_to_bits(type.format, "
    "(double)value);\n"
    "            bits |= (number & number_mask(type)) << part * type.bits;\n"
    "        }\n"
    "        scalar_store(scalar, type.bytes, bits);\n"
    "    }\n"
    "}\n";

/* The kernel's text is hashed into stored keys, so it holds names and no enum's number. */
static const char *format_name(enum float_format format)
{
    switch (format) {
    case FORMAT_HALF:
        return "FORMAT_HALF";
    case FORMAT_BFLOAT:
        return "FORMAT_BFLOAT";
    case FORMAT_SINGLE:
        return "FORMAT_SINGLE";
    case FORMAT_DOUBLE:
        return "FORMAT_DOUBLE";
    case FORMAT_E4M3:
        return "FORMAT_E4M3";
    case FORMAT_E5M2:
        return "FORMAT_E5M2";
    case FORMAT_E2M1:
        return "FORMAT_E2M1";
    case FORMAT_INTEGER:
        break;
    }
    return "FORMAT_INTEGER";
}

static bool try_index(const struct expr *fill, struct bindings bindings, enum scalar scalar, int64_t index,
                      struct error *err)
{
    struct value value;
    uint64_t bits = 0;
    bindings.index = index;
    if (expr_evaluate(fill, &bindings, &value, err)) {
        if (scalar_encode(scalar, value, &bits, err))
            return true;
        error_write_prefix(err, "%s: ", fill->place);
    }
    return error_hint(err, "that is the fill at i = %" PRId64, index);
}

/*
 * Tries the first indexes, and then some spread from the last one down, on the host, where an error can name
 * its index. At the others the kernel traps on a division by zero or a value that is not finite.
 */
static bool try_indexes(const struct expr *fill, struct bindings bindings, enum scalar scalar, int64_t total,
                        struct error *err)
{
    int64_t samples = MIN(total, SAMPLED_INDEXES);
    for (int64_t k = 0; k < samples; k++)
        if (!try_index(fill, bindings, scalar, k, err))
            return false;
    for (int64_t k = 0; k < samples; k++)
        if (!try_index(fill, bindings, scalar, total - 1 - k * (total / samples), err))
            return false;
    return true;
}

static const char *write_source(const struct expr *fill, const struct bindings *bindings,
                                const struct buffer *buffer, struct arena *arena, struct error *err)
{
    struct c_printer printer = {.prefix = "fill_"};
    struct buf value = {0}, text = {0};
    bool ok = expr_print_c(&printer, fill, bindings, &value, err);
    buf_printf(&text, "%s\nstatic __device__ int fault() { __trap(); return 0; }\n",
               embedded_text("src/core/scalars.h"));
    expr_print_c_helpers(&printer, "static __device__", "fault()", &text);
    const struct scalar_row *row = scalar_row(buffer->type.scalar);
    buf_printf(&text, kernel_format, row->encoding.bytes, row->encoding.bits,
               format_name(row->encoding.format), row->name, buffer->planes, buf_text(&value));
    buf_free(&value);
    const char *body = buf_finish(&text, arena);
    return ok ? body : NULL;
}

bool fill_plan_build(const struct expr *fill, const struct bindings *bindings, uint32_t index,
                     struct buffer *buffer, struct arena *arena, struct error *err)
{
    int64_t count = (int64_t)(buffer->count * buffer->type.lanes);
    struct source *source = arena_new(arena, 1, sizeof *source);
    source->name = fill->place;
    source->internal = true;
    int64_t numbers = count * MAX(buffer->planes, 1) * scalar_numbers(buffer->type.scalar);
    if (!try_indexes(fill, *bindings, buffer->type.scalar, numbers, err))
        return false;
    source->body = write_source(fill, bindings, buffer, arena, err);
    if (!source->body)
        return false;
    source->digest = key_of_text(source->body);

    struct plan *plan = &buffer->fill.plan;
    buffer->fill.kind = FILL_PLAN;
    plan->present = true;
    plan->images = arena_new(arena, 1, sizeof(void *));
    struct unit *unit = ARENA_PUSH(arena, plan->units, plan->unit_count);
    *unit = (struct unit){.source = source, .arch = (int32_t)bindings->device->arch};
    texts_add(&unit->kernels, arena, "gputune_fill_by_index");
    texts_add(&unit->options, arena, "--fmad=false"); /* Python rounds every operation */

    const struct argument arguments[] = {
        {.kind = ARGUMENT_BUFFER,
         .bytes = arena_new(arena, 1, sizeof(void *)),
         .size = sizeof(void *),
         .pointer_count = 1,
         .pointers = arena_copy(arena, &(struct pointer){.buffer = index}, sizeof(struct pointer))},
        {.kind = ARGUMENT_VALUE, .bytes = arena_copy(arena, &count, sizeof count), .size = sizeof count},
    };
    *ARENA_PUSH(arena, plan->steps, plan->step_count) = (struct step){
        .name = "",
        .place = fill->place,
        .launch = {.block = {FILL_THREADS, 1, 1}, .grid = {FILL_BLOCKS, 1, 1}, .cluster = {1, 1, 1}},
        .arguments = arena_copy(arena, arguments, sizeof arguments),
        .argument_count = COUNT_OF(arguments),
    };
    return true;
}
