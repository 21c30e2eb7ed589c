#include "worker/gpu/unordered.h"

#include <inttypes.h>
#include <stdlib.h>

/* For one buffer. Many nearly equal elements would otherwise take quadratic time. */
enum { LOOK_AHEAD_LIMIT = 30000000 };
static const double NARROW_SHARE = 1.0 / 64;

/* One number of an element. */
struct column {
    enum scalar scalar;
    uint32_t bit;
    struct allowance allowance;
};

struct columns {
    struct column *items;
    size_t count;
};

struct tally {
    uint64_t missing, looked_ahead;
    const char *first; /* as in "lacks 17" */
    double error;
};

/* Integers come first: they are exact, so sorting by them pairs the right elements where floats are nearly
 * tied. */
static struct columns columns_of(const struct buffer *buffer, const struct kept *kept, struct arena *arena)
{
    struct columns columns = {0};
    for (int floats = 0; floats <= 1; floats++) {
        for (size_t i = 0; i < buffer->field_count; i++) {
            const struct field *field = &buffer->fields[i];
            unsigned bits = scalar_encoding(field->type.scalar).bits;
            for (uint32_t bit = 0;
                 scalar_is_float(field->type.scalar) == floats && bit < 8 * type_bytes(field->type);
                 bit += bits)
                *ARENA_PUSH(arena, columns.items, columns.count) = (struct column){
                    field->type.scalar, 8 * field->offset + bit, kept->fields[i].tolerance.allowance};
        }
    }
    return columns;
}

static bits64 column_bits(const struct column *column, const char *element)
{
    struct encoding encoding = scalar_encoding(column->scalar);
    return scalar_load(element + column->bit / 8, encoding.bytes) >> column->bit % 8 & number_mask(encoding);
}

static int order_elements(const void *one, const void *other, void *context)
{
    const struct columns *columns = context;
    for (const struct column *column = columns->items; column < columns->items + columns->count; column++) {
        struct encoding encoding = scalar_encoding(column->scalar);
        bits64 a = number_rank(encoding, column_bits(column, one)),
               b = number_rank(encoding, column_bits(column, other));
        if (a != b)
            return a < b ? -1 : 1;
    }
    return 0;
}

static double element_error(const struct columns *columns, const char *got, const char *want)
{
    double error = 0;
    for (const struct column *column = columns->items; column < columns->items + columns->count; column++)
        error = fmax(error, number_error(scalar_encoding(column->scalar), column->allowance,
                                         column_bits(column, got), column_bits(column, want), 0));
    return error;
}

static const char *element_text(const struct columns *columns, const char *element, struct arena *arena)
{
    enum { SHOWN = 4 };
    struct texts numbers = {0};
    for (size_t i = 0; i < MIN(columns->count, SHOWN); i++)
        texts_add(
            &numbers, arena,
            arena_text(
                arena,
                scalar_format(columns->items[i].scalar, column_bits(&columns->items[i], element)).text));
    return arena_printf(arena, columns->count > 1 ? "an element with %s" : "%s",
                        texts_join(&numbers, arena, ", "));
}

static bool is_unwritten(const struct columns *columns, const char *element, uint64_t poison)
{
    const struct column *first = columns->items;
    return poison &&
           column_bits(first, element) == poison_at(poison, scalar_encoding(first->scalar), first->bit);
}

/* Rounding may have sorted nearly equal elements differently, so the match may be a little further on. */
static void bring_match_forward(const struct columns *columns, uint64_t size, char *got, const char *got_end,
                                const char *want, struct tally *tally)
{
    struct columns leading = {columns->items, 1};
    while (leading.count < columns->count && !scalar_is_float(columns->items[leading.count - 1].scalar))
        leading.count++;
    for (char *at = got; at < got_end && tally->looked_ahead < LOOK_AHEAD_LIMIT; at += size) {
        tally->looked_ahead += at != got;
        if (element_error(columns, at, want) <= 1) {
            for (uint64_t i = 0; at != got && i < size; i++) {
                char byte = got[i];
                got[i] = at[i];
                at[i] = byte;
            }
            return;
        }
        if (element_error(&leading, at, want) > 1)
            return;
    }
}

/* Walks both in order. Of two elements that do not match, the lesser has no match at all. */
static void match_sorted(struct gpu *gpu, struct columns *columns, const struct array *array, uint64_t size,
                         char *got, const char *want, struct tally *tally)
{
    const char *got_end = got + array->layout.plane_bytes, *want_end = want + array->layout.plane_bytes;
    while (got < got_end || want < want_end) {
        if (want < want_end)
            bring_match_forward(columns, size, got, got_end, want, tally);
        double error = got < got_end && want < want_end ? element_error(columns, got, want) : ERROR_LIMIT;
        bool is_extra = want == want_end || (got < got_end && order_elements(got, want, columns) < 0);
        const char *lone = is_extra ? got : want;
        got += error <= 1 || is_extra ? size : 0;
        want += error <= 1 || !is_extra ? size : 0;
        if (error <= 1) {
            tally->error = fmax(tally->error, error);
            continue;
        }
        tally->missing += !is_extra;
        if (!tally->first && !is_unwritten(columns, lone, array->poison))
            tally->first =
                arena_printf(&gpu->arena, is_extra ? "has %s, which the reference lacks" : "lacks %s",
                             element_text(columns, lone, &gpu->arena));
    }
}

/* Elements match within this share of their tolerances. */
static bool match_within(struct gpu *gpu, const struct dataset *dataset, size_t index, double share,
                         struct tally *tally)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = &dataset->arrays[index];
    const struct kept *kept = &dataset->data->kept[index];
    struct columns columns = columns_of(buffer, kept, &gpu->arena);
    for (size_t i = 0; i < columns.count; i++) {
        columns.items[i].allowance.rtol *= share;
        columns.items[i].allowance.atol *= share;
    }
    uint64_t bytes = array->layout.plane_bytes, size = type_bytes(buffer->type);
    char *got = malloc(2 * bytes);
    bool ok = got || error_set(&gpu->err, ERROR_MACHINE, "out of memory: sorting %s needs %s", buffer->name,
                               format_bytes(2 * bytes).text);
    for (uint64_t plane = 0; ok && plane < array->layout.planes; plane++) {
        char *want = got + bytes;
        ok = gpu_download(gpu, got, array_plane(array, plane), bytes) &&
             gpu_download(gpu, want, kept->expected + GUARD_BYTES + plane * array->layout.stride, bytes);
        if (!ok)
            break;
        qsort_r(got, buffer->count, size, order_elements, &columns);
        qsort_r(want, buffer->count, size, order_elements, &columns);
        match_sorted(gpu, &columns, array, size, got, want, tally);
    }
    free(got);
    tally->error *= share;
    return ok;
}

/* Within a wide tolerance, an element may take the only match that another has. A narrow one keeps them
 * apart. */
static bool match_on_host(struct gpu *gpu, const struct dataset *dataset, size_t index, struct tally *tally)
{
    struct tally narrow = {0};
    if (!match_within(gpu, dataset, index, 1, tally))
        return false;
    if (!tally->missing || tally->error == 0)
        return true;
    if (!match_within(gpu, dataset, index, NARROW_SHARE, &narrow))
        return false;
    if (narrow.missing < tally->missing)
        *tally = narrow;
    return true;
}

static bool digest_of(struct gpu *gpu, const struct buffer *buffer, const struct array *array,
                      CUdeviceptr base, struct digest *digest)
{
    unsigned size = type_bytes(buffer->type);
    struct digest_args args = {
        base, gpu->reports.address, array->layout, array->poison, size, (size | array->base) % 4 ? 1U : 4U,
        false};
    return gpu_report(gpu, KERNEL_DIGEST, &args, buffer->count, digest, sizeof *digest);
}

bool unordered_judge(struct gpu *gpu, const struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = &dataset->arrays[index];
    struct digest got, want;
    struct tally tally = {0};
    if (!digest_of(gpu, buffer, array, array->base, &got) ||
        !digest_of(gpu, buffer, array, dataset->data->kept[index].expected, &want) ||
        (got.hash != want.hash && !match_on_host(gpu, dataset, index, &tally)))
        return false;
    result_raise_error(&gpu->result, tally.missing ? ERROR_LIMIT : tally.error);
    if (tally.missing > buffer->max_mismatches)
        return result_fail(&gpu->result, &gpu->arena, OUTCOME_WRONG,
                           "%s %s (in any order, %" PRIu64 " of %llu elements have no match)", buffer->name,
                           tally.first ? tally.first : "differs", tally.missing,
                           buffer->count * array->layout.planes);
    /* Only this poison is unlikely to be some element's right value. */
    bool knows_extent =
        data_kind_row(dataset->data->kind)->poison == POISON_NAN && type_bytes(buffer->type) >= 4;
    return tally.missing || !knows_extent || got.extent == want.extent ||
           result_fail(
               &gpu->result, &gpu->arena, OUTCOME_WRONG,
               "%s has the right elements, but in its first %llu places; the reference uses the first %llu",
               buffer->name, got.extent, want.extent);
}
