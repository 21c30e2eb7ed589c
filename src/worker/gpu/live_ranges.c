#include "worker/gpu/live_ranges.h"

#include "worker/gpu/live.h"
#include "worker/gpu/pattern.h"
#include "worker/gpu/survey.h"

/* Where only one end is given and the data lies beyond it, the range is that one value. */
static void complete_range(struct range *range, struct extremes data)
{
    if (isnan(range->low))
        range->low = fmin(data.least, nextafter(range->high, -INFINITY));
    if (isnan(range->high))
        range->high = nextafter(fmax(data.greatest, range->low), INFINITY);
    range->lowest = range->low;
}

static bool find_range(struct gpu *gpu, struct dataset *dataset, size_t index)
{
    const struct buffer *buffer = &dataset->workload->buffers[index];
    const struct array *array = &dataset->arrays[index];
    struct survey found;
    if (!live_queue_input(gpu, dataset, index) ||
        !survey_view(gpu, array, view_of(buffer, buffer->fields), array->base, 0, &found))
        return false;
    if (found.not_finite < field_numbers(buffer, buffer->fields))
        dataset->live_extremes[index] =
            (struct extremes){float_of_rank(buffer->type.scalar, ~found.lowest_rank),
                              float_of_rank(buffer->type.scalar, found.highest_rank)};
    complete_range(&buffer->fields->range, dataset->live_extremes[index]);
    return true;
}

bool live_find_ranges(struct gpu *gpu, struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->workload->buffer_count; i++) {
        const struct buffer *buffer = &dataset->workload->buffers[i];
        if (buffer->is_live && buffer_is_random(buffer) && !find_range(gpu, dataset, i))
            return false;
    }
    return true;
}
