#include "space/instance.h"
#include "unit.h"

/* The first argument's size is read before the second argument is found to be at fault. */
static const char half_read_t1[] =
    "{\"ConfigurationSpace\": {"
    "  \"TuningParameters\": [{\"Name\": \"A\", \"Type\": \"int\", \"Values\": [1, 2]}]},"
    " \"KernelSpecification\": {\"KernelName\": \"k\", \"KernelFile\": \"k.cu\", \"ProblemSize\": [200],"
    "  \"Arguments\": ["
    "   {\"Name\": \"y\", \"Type\": \"float\", \"MemoryType\": \"Vector\", \"Size\": \"ProblemSize[0]\"},"
    "   {\"Name\": \"x\", \"Type\": \"nonsense\", \"MemoryType\": \"Vector\", \"Size\": 8}]}}";

static void a_t1_file_whose_kernel_is_at_fault_can_only_be_counted(void **state)
{
    (void)state;
    const struct bundle_file files[] = {{"k.json", half_read_t1, sizeof half_read_t1 - 1}, {"k.cu", "", 0}};
    const struct target target = target_typical(90);
    struct arena arena = {0};
    struct error err;
    struct spec *spec = spec_open_stored(files, COUNT_OF(files), &err);
    assert_non_null(spec);
    const struct value *problem = spec_problem(spec, 0, &arena);
    struct space *space = spec_space(spec, problem, &target, &err);
    assert_int_equal(space->valid, 2);
    assert_null(instance_new(spec, problem, &target, &err));
    assert_string_equal(err.message, spec->unusable.message);
    assert_contains(err.message, "nonsense");
    space_free(space);
    spec_free(spec);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_t1_file_whose_kernel_is_at_fault_can_only_be_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
