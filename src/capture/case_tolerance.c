/* An output may be a small part of an allocation, as under a pool, whose other values must not set its
 * tolerance. */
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

/* Samples the values after the launch, between two offsets. With a file `before`, only those that changed
 * count. */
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
            if (isfinite(value) && value > 0 && (before < 0 || memcmp(was + i, now + i, size) != 0)) {
                logarithms += log(value);
                found.count++;
            }
        }
    }
    found.typical = found.count ? exp(logarithms / (double)found.count) : 0;
    return found;
}

double case_tolerance(const struct captured_case *captured, size_t index)
{
    const struct seen_region *region = &captured->seen->regions[index];
    const enum scalar scalar = captured->usages[index].scalar;
    if (!region->end_of_changes || !scalar_is_float(scalar))
        return 0;
    int files[2];
    for (int is_after = 0; is_after < 2; is_after++)
        files[is_after] =
            open(path_join(captured->arena, captured->folder, case_file(captured, index, is_after)),
                 O_RDONLY | O_CLOEXEC);
    struct magnitudes changed =
                          sample(scalar, files[0], files[1], region->first_change, region->end_of_changes),
                      all = sample(scalar, -1, files[1], 0, region->bytes);
    for (int i = 0; i < 2; i++)
        if (files[i] >= 0)
            close(files[i]);
    return NOTABLY_SMALLER * changed.typical < all.typical
               ? tolerance_default(scalar, changed, (struct magnitudes){0}).atol
               : 0;
}
