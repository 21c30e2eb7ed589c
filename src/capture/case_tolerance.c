/*
 * The default tolerance follows a buffer's typical value. Under a memory pool, an output is a small part of
 * an allocation whose other values may be far larger, so there the values that the launch changed set it.
 */
#include "base/file.h"
#include "capture/case.h"
#include "inject/protocol.h"
#include "worker/tolerance.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { STRETCH_BYTES = 4096, STRETCH_COUNT = 256 };
static const double NOTABLY_SMALLER = 4;

/*
 * The geometric mean of evenly spaced stretches of the values after the launch, between two offsets. Given a
 * file `before`, only values that changed count.
 */
static struct magnitudes sample(enum scalar scalar, int before, int after, uint64_t start, uint64_t end)
{
    const size_t size = scalar_bytes(scalar);
    const uint64_t step = MAX((end - start) / STRETCH_COUNT / size * size, STRETCH_BYTES);
    struct magnitudes found = {0};
    double logarithms = 0;
    for (uint64_t at = start / size * size; at < end; at += step) {
        unsigned char was[STRETCH_BYTES], now[STRETCH_BYTES];
        ssize_t got = pread(after, now, sizeof now, (off_t)(REGION_HEADER_BYTES + at));
        if (before >= 0 && pread(before, was, sizeof was, (off_t)(REGION_HEADER_BYTES + at)) != got)
            break;
        for (size_t i = 0; got > 0 && i + size <= (size_t)got; i += size) {
            uint64_t bits = 0;
            memcpy(&bits, now + i, size);
            double value = fabs(float_decode(scalar, bits));
            bool counts = before < 0 || memcmp(was + i, now + i, size) != 0;
            if (counts && isfinite(value) && value > 0) {
                logarithms += log(value);
                found.count++;
            }
        }
    }
    found.typical = found.count ? exp(logarithms / (double)found.count) : 0;
    return found;
}

static int open_data(const struct captured_case *captured, size_t index, bool is_after)
{
    const char *path = path_join(captured->arena, captured->folder, case_file(captured, index, is_after));
    return open(path, O_RDONLY | O_CLOEXEC);
}

double case_tolerance(const struct captured_case *captured, size_t index)
{
    const struct seen_region *region = &captured->seen->regions[index];
    const enum scalar scalar = captured->usages[index].scalar;
    if (!region->end_of_changes || !scalar_is_float(scalar))
        return 0;
    int before = open_data(captured, index, false), after = open_data(captured, index, true);
    struct magnitudes changed = sample(scalar, before, after, region->first_change, region->end_of_changes);
    struct magnitudes all = sample(scalar, -1, after, 0, region->bytes);
    if (before >= 0)
        close(before);
    if (after >= 0)
        close(after);
    bool are_far_smaller = NOTABLY_SMALLER * changed.typical < all.typical;
    return are_far_smaller ? tolerance_default(scalar, changed, (struct magnitudes){0}).atol : 0;
}
