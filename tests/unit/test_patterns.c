/* Each kind of data stays inside the space's range, and has the shape that it is there for. */
#include "../fake/host_kernels.h"
#include "space/instance.h"
#include "unit.h"
#include "worker/gpu/pattern.h"

enum { COUNT = 4096 };

struct drawn {
    double values[COUNT], least, greatest;
    size_t zeros;
};

static struct drawn draw_all(const char *keys, enum data_kind kind, double nudge)
{
    struct arena arena = {0};
    struct error err;
    const char *text =
        arena_printf(&arena,
                     "source: k.cu\nkernel: k\nlaunch: {block: 1, grid: 1}\narguments:\n"
                     "  - {name: x, count: %d, %s}\n  - {name: y, type: float, count: 1, role: out}\n",
                     strstr(keys, "x2") ? COUNT / 2 : COUNT, keys);
    const struct bundle_file files[] = {{"k.yaml", text, strlen(text)}, {"k.cu", "", 0}};
    const struct target target = target_typical(90);
    struct spec *spec = spec_open_stored(files, COUNT_OF(files), &err);
    struct instance *instance =
        spec ? instance_new(spec, spec_problem(spec, 0, &arena), &target, &err) : NULL;
    struct drawn drawn = {.least = INFINITY, .greatest = -INFINITY};
    if (!instance) {
        fail_msg("%s", err.message);
        return drawn;
    }
    const struct buffer *x = instance->workloads->buffers;
    const struct encoding encoding = scalar_encoding(x->type.scalar);
    struct pattern pattern = pattern_of(instance->workloads, x, x->fields, kind, 1);
    pattern.nudge = scalar_is_float(x->type.scalar) ? nudge : 0;
    for (size_t i = 0; i < COUNT; i++) {
        drawn.values[i] = number_value(encoding, pattern_number(&pattern, encoding, i, i));
        assert_true(isfinite(drawn.values[i]));
        drawn.least = fmin(drawn.least, drawn.values[i]);
        drawn.greatest = fmax(drawn.greatest, drawn.values[i]);
        drawn.zeros += drawn.values[i] == 0;
    }
    instance_free(instance);
    spec_free(spec);
    arena_free(&arena);
    return drawn;
}

static void every_kind_stays_in_the_range(void **state)
{
    (void)state;
    static const struct {
        const char *keys;
        double min, max;
    } rows[] = {
        {"type: float", -1, 1},
        {"type: float, min: 0", 0, 1},
        {"type: double, max: 9", 0, 9},
        {"type: bfloat16, min: 0.1, max: 0.3", 0.1, 0.3},
        {"type: half, min: -3, max: -2", -3, -2},
        {"type: half, min: -5, max: 0", -5, 0},
        {"type: float, min: -100, max: 0.5", -100, 0.5},
        {"type: float, fill: normal, std: 2, min: 0", 0, 8},
        {"type: float8_e4m3, min: -448, max: 448", -448, 448},
        {"type: float8_e5m2", -1, 1},
        {"type: float4_e2m1x2", -6, 7},
        {"type: int4x2", -8, 8},
        {"type: int, min: 5, max: 8", 5, 8},
        {"type: int8, min: -7, max: -2", -7, -2},
        {"type: uint8, max: 2", 0, 2},
        {"type: int64, min: -3, max: 1000", -3, 1000},
        {"type: uint64", 0, 0x1p65},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        for (enum data_kind kind = DATA_SIGNED; kind < DATA_HIGH_POISON; kind++) {
            for (int nudged = 0; nudged <= 1; nudged++) {
                struct drawn drawn = draw_all(rows[i].keys, kind, nudged * 0.01);
                if (drawn.least < rows[i].min || drawn.greatest >= rows[i].max)
                    fail_msg("%s, %s: %g to %g", rows[i].keys, data_kind_row(kind)->name, drawn.least,
                             drawn.greatest);
            }
        }
    }
}

static void only_the_signed_kinds_leave_the_timing_range(void **state)
{
    (void)state;
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++)
        assert_int_equal(draw_all("type: float", kind, 0).least < 0, data_kind_row(kind)->is_signed);
    assert_true(draw_all("type: float", DATA_NEGATIVE, 0).greatest < 0 &&
                draw_all("type: int", DATA_NEGATIVE, 0).greatest < 0);
}

static void extremes_are_where_their_kinds_say(void **state)
{
    (void)state;
    struct drawn first = draw_all("type: float", DATA_LARGEST_FIRST, 0),
                 last = draw_all("type: int, max: 9", DATA_LARGEST_LAST, 0);
    assert_true(first.values[0] > 0.9999 && first.values[1] < 1e-9 && !first.zeros);
    assert_true(last.values[COUNT - 1] == 8 && last.zeros == COUNT - 1);
    struct drawn smallest = draw_all("type: half", DATA_SMALLEST_LAST, 0);
    assert_true(smallest.values[COUNT - 1] == smallest.least && smallest.values[0] > 2 * smallest.least);
    assert_in_range(draw_all("type: float", DATA_SPARSE, 0).zeros, COUNT * 3 / 4, COUNT * 15 / 16);
}

static void normal_values_have_their_mean_and_deviation(void **state)
{
    (void)state;
    struct drawn drawn = draw_all("type: float, fill: normal, mean: 3, std: 0.5", DATA_TIMING, 0);
    double sum = 0, squares = 0;
    for (size_t i = 0; i < COUNT; i++) {
        sum += drawn.values[i];
        squares += (drawn.values[i] - 3) * (drawn.values[i] - 3);
    }
    assert_true(fabs(sum / COUNT - 3) < 0.03 && fabs(sqrt(squares / COUNT) - 0.5) < 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_stays_in_the_range),
        cmocka_unit_test(only_the_signed_kinds_leave_the_timing_range),
        cmocka_unit_test(extremes_are_where_their_kinds_say),
        cmocka_unit_test(normal_values_have_their_mean_and_deviation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
