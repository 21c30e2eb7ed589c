#include "core/data_kind.h"

static const struct data_kind_row rows[DATA_KIND_COUNT] = {
    [DATA_TIMING] = {"timing", "the timing data", .poison = POISON_NAN},
    [DATA_SIGNED] = {"signed", "signed data", POISON_HIGH, .varies = true, .is_signed = true},
    [DATA_NEGATIVE] = {"negative", "negative data", POISON_LOW, .varies = true, .is_signed = true,
                       .sums_drift = true},
    [DATA_SCALES] = {"scales", "data of changing amplitude", POISON_LOW, .varies = true, .is_faint = true,
                     .sums_drift = true},
    [DATA_SPARSE] = {"sparse", "sparse data", POISON_HIGH, .varies = true, .is_faint = true},
    [DATA_LARGEST_FIRST] = {"largest_first", "data with its largest value first", POISON_HIGH, .varies = true,
                            .is_faint = true},
    [DATA_LARGEST_LAST] = {"largest_last", "data with its largest value last", POISON_LOW, .varies = true,
                           .is_faint = true},
    [DATA_LARGEST_ELSEWHERE] = {"largest_elsewhere", "data with a few large values", POISON_NAN,
                                .varies = true, .is_faint = true},
    [DATA_SMALLEST_FIRST] = {"smallest_first", "data with its smallest value first", POISON_LOW,
                             .varies = true, .sums_drift = true},
    [DATA_SMALLEST_LAST] = {"smallest_last", "data with its smallest value last", POISON_HIGH, .varies = true,
                            .sums_drift = true},
    [DATA_HIGH_POISON] = {"high_poison", "data with large values around it and in its outputs",
                          .poison = POISON_HIGH},
    [DATA_LOW_POISON] = {"low_poison", "data with negative values around it and in its outputs",
                         .poison = POISON_LOW},
};

const struct data_kind_row *data_kind_row(enum data_kind kind)
{
    return &rows[kind];
}

static bool may_be_negative(const struct field *field)
{
    if (scalar_is_float(field->type.scalar))
        return field->range.lowest < 0;
    return scalar_is_signed(field->type.scalar) && (int64_t)field->range.bits < 0;
}

static bool has_signed_input(const struct workload *workload)
{
    for (const struct buffer *buffer = workload->buffers; buffer < workload->buffers + workload->buffer_count;
         buffer++)
        for (size_t i = 0; buffer_is_random(buffer) && i < buffer->field_count; i++)
            if (may_be_negative(&buffer->fields[i]))
                return true;
    return false;
}

bool data_kind_applies(enum data_kind kind, const struct workload *workload)
{
    if (!rows[kind].varies)
        return true;
    return workload_can_vary(workload) && (!rows[kind].is_signed || has_signed_input(workload));
}
