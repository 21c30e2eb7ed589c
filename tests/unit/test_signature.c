/* How kernels are named on the command line and in tables. */
#include "source/signature.h"
#include "unit.h"

static const char long_name[] =
    "void cub::detail::scan::DeviceScanKernel<cub::policy_hub<int, int, unsigned int>::Policy1000, "
    "thrust::normal_iterator<thrust::device_ptr<int> >, false>(int*, int)";

static void commas_in_brackets_separate_nothing(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct texts names = signature_split("blur<float, 4>, add(int, int),scan", &arena);
    assert_string_equal(texts_join(&names, &arena, "|"), "blur<float, 4>|add(int, int)|scan");
    arena_free(&arena);
}

static void a_shortened_name_still_finds_its_kernel(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(signature_shorten("void grid::blur<float, 4>(float*)", &arena),
                        "grid::blur<float, 4>");
    assert_string_equal(signature_shorten(long_name, &arena), "DeviceScanKernel<...>");
    assert_true(signature_contains(long_name, "DeviceScanKernel<...>"));
    assert_true(signature_contains(long_name, "Scan...int,int...false"));
    assert_false(signature_contains(long_name, "false...Scan"));
    arena_free(&arena);
}

static void variables_lose_the_namespaces_that_no_source_spells(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(
        signature_variable("_INTERNAL_8ff2a2b6_8_reach_cu_eb903ab0::(anonymous namespace)::hidden", &arena),
        "hidden");
    assert_string_equal(signature_variable("outer::gain", &arena), "outer::gain");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_in_brackets_separate_nothing),
        cmocka_unit_test(a_shortened_name_still_finds_its_kernel),
        cmocka_unit_test(variables_lose_the_namespaces_that_no_source_spells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
