/* The findings of `gputune explain`, on invented evidence. */
#include "explain/rules/rules.h"
#include "unit.h"

static const struct target gpu = {.sms = 100,
                                  .max_sm_threads = 2048,
                                  .max_sm_blocks = 32,
                                  .max_sm_registers = 65536,
                                  .max_sm_shared = 200 << 10,
                                  .clock_khz = 1000000};
static const struct probe ceilings = {.flops_per_ns[MATH_FLOAT32] = 50000,
                                      .flops_per_ns[MATH_FLOAT64] = 1000,
                                      .flops_per_ns[MATH_BFLOAT16] = 800000,
                                      .floor_ns = 3000,
                                      .queueing_ns = 2000};

/* It takes 1 ms, or 1e8 SM cycles, fills the GPU, and moves a tenth of what it could. */
static struct evidence unremarkable(void)
{
    return (struct evidence){.target = &gpu,
                             .probe = &ceilings,
                             .time_ns = 1e6,
                             .unit = MATH_FLOAT32,
                             .copy_bytes_per_ns = 1000,
                             .bytes = 1e8,
                             .bytes_are_stated = true,
                             .launch = {.block = {256, 1, 1}, .grid = {80000, 1, 1}},
                             .registers = 32,
                             .occupancy = 1};
}

static void expect(struct evidence evidence, const char *ids, const char *words)
{
    struct arena arena = {0};
    struct explained variant = {.evidence = evidence};
    struct texts found = {0};
    rules_apply(&variant, &arena);
    for (size_t i = 0; i < variant.finding_count; i++) {
        texts_add(&found, &arena, variant.findings[i].finding.id);
        assert_true(strlen(variant.findings[i].finding.advice) > 0);
    }
    assert_string_equal(texts_join(&found, &arena, " "), ids);
    if (variant.finding_count)
        assert_contains(variant.findings->finding.evidence, words);
    arena_free(&arena);
}

static void test_filling(void **state)
{
    (void)state;
    struct evidence evidence = unremarkable();
    expect(evidence, "", "");
    evidence.launch.grid[0] = 1;
    expect(evidence, "underfilled", "1 block of 256 threads uses 1 of 100 SMs");
    evidence.launch.grid[0] = 101;
    expect(evidence, "underfilled", "99% of the SMs are idle in the last wave");
    evidence.launch.grid[0] = 100;
    expect(evidence, "underfilled", "12% of the GPU's thread slots");
    evidence.launch.grid[0] = 800;
    expect(evidence, "", "");
}

static void test_ceilings(void **state)
{
    (void)state;
    struct evidence evidence = unremarkable();
    evidence.bytes = 0.85e9;
    expect(evidence, "memory_bound", "can save 15% at most");
    evidence = unremarkable();
    evidence.flops = 4e10;
    expect(evidence, "compute_bound", "80% of the measured FP32 peak");
    evidence.flops = 9e8;
    expect(evidence, "", "");
    evidence.unit = MATH_FLOAT64;
    expect(evidence, "fp64_bound", "90% busy, and on this GPU FP32 is 50 times");
    evidence.unit = MATH_BFLOAT16;
    evidence.flops = 6e11;
    expect(evidence, "tensor_bound", "75% of the measured bfloat16");
    evidence.flops = 2e11; /* four times the FP32 peak */
    expect(evidence, "", "");
    evidence = unremarkable();
    evidence.time_ns = 4000;
    evidence.launch.grid[0] = 1;
    expect(evidence, "launch_bound", "shorter than its launch");
}

static void test_occupancy_names_its_limit(void **state)
{
    (void)state;
    struct evidence evidence = unremarkable();
    evidence.occupancy = 0.125;
    evidence.registers = 255;
    expect(evidence, "low_occupancy", "1 block of 256 threads, limited by registers (255 per thread)");
    evidence.registers = 32;
    evidence.launch.shared_bytes = 150 << 10;
    expect(evidence, "low_occupancy", "shared memory (150");
}

static void test_counters(void **state)
{
    (void)state;
    struct evidence evidence = unremarkable();
    evidence.counters = (const double[COUNTER_COUNT]){
        [COUNTER_SHARED_WAVEFRONTS] = 8e7, [COUNTER_SHARED_CONFLICTS] = 6e7, [COUNTER_INSTRUCTIONS] = 2.4e8};
    expect(evidence, "bank_conflicts compute_bound", "75% of shared memory's");
    evidence.counters =
        (const double[COUNTER_COUNT]){[COUNTER_GLOBAL_BYTES] = 1e8, [COUNTER_GLOBAL_SECTORS] = 2.5e7};
    expect(evidence, "uncoalesced", "8.0 times");
    evidence.counters = (const double[COUNTER_COUNT]){
        [COUNTER_GLOBAL_BYTES] = 1e8, [COUNTER_GLOBAL_SECTORS] = 2.5e7, [COUNTER_GLOBAL_REQUESTS] = 2.5e7};
    expect(evidence, "", ""); /* broadcasts */
    evidence.counters = (const double[COUNTER_COUNT]){[COUNTER_FP64_INSTRUCTIONS] = 1.25e7};
    expect(evidence, "fp64_bound", "80% busy");
    evidence.local_bytes = 64;
    expect(evidence, "fp64_bound", ""); /* local memory that is never touched */
    evidence.counters = NULL;
    expect(evidence, "spills", "64 bytes");
}

static void test_nothing_is_blamed_at_the_limit(void **state)
{
    (void)state;
    struct evidence evidence = unremarkable();
    evidence.bytes = 0.98e9;
    evidence.occupancy = 0.125;
    evidence.local_bytes = 64;
    evidence.launch.grid[0] = 101;
    evidence.counters = (const double[COUNTER_COUNT]){
        [COUNTER_SHARED_WAVEFRONTS] = 8e7, [COUNTER_SHARED_CONFLICTS] = 6e7, [COUNTER_GLOBAL_BYTES] = 1e9,
        [COUNTER_GLOBAL_SECTORS] = 1e8,    [COUNTER_LOCAL_SECTORS] = 1e7,    [COUNTER_INSTRUCTIONS] = 3e8};
    expect(evidence, "memory_bound", "more tuning cannot help, and more cores would not either");
}

static void test_builds_and_conditions(void **state)
{
    (void)state;
    struct evidence evidence = unremarkable();
    evidence.fast_math_ns = 0.97e6;
    expect(evidence, "", "");
    evidence.fast_math_ns = 0.25e6;
    evidence.throttle = "its power cap";
    expect(evidence, "precise_math throttled", "4.00 times");
    evidence.other_processes = 2;
    expect(evidence, "shared_gpu precise_math throttled", "2 other processes");
    evidence = unremarkable();
    evidence.is_debug = true;
    evidence.optimised_ns = 1.25e5;
    evidence.local_bytes = 400;
    expect(evidence, "debug_build", "8.0 times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_filling),
        cmocka_unit_test(test_ceilings),
        cmocka_unit_test(test_occupancy_names_its_limit),
        cmocka_unit_test(test_counters),
        cmocka_unit_test(test_nothing_is_blamed_at_the_limit),
        cmocka_unit_test(test_builds_and_conditions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
