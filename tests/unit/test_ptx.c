/* What the check needs to know of a module, read from its PTX. */
#include "source/ptx.h"
#include "unit.h"

static void variables_are_those_that_the_code_uses(void **state)
{
    (void)state;
    static const char ptx[] =
        ".global .align 4 .u32 next;\n"
        ".global .align 4 .u32 unused;\n"
        ".visible .global .attribute(.managed) .align 4 .b8 _ZN1a5tableE[8] = {1, 2};\n"
        ".global .align 1 .b8 $str[2] = {37};\n"
        ".const .align 4 .b8 weights[4];\n"
        ".entry k(.param .u64 .ptr .global .align 16 k_param_0) {\n"
        "ld.param.u64 %rd1, [k_param_0]; mov.u64 %rd2, $str; ld.const.u32 %r1, [weights];\n"
        "atom.global.add.u32 %r1, [next], 1; st.global.u32 [_ZN1a5tableE+4], %r1; }";
    struct arena arena = {0};
    struct texts names = ptx_device_variables(&arena, ptx);
    assert_string_equal(texts_join(&names, &arena, " "), "next _ZN1a5tableE");
    arena_free(&arena);
}

static void the_widest_access_is_to_global_memory(void **state)
{
    (void)state;
    assert_int_equal(ptx_widest_access("ld.param.u64 a, [p]; ld.shared.v4.f32 b, [s]; st.global.u16 [a], b;"),
                     2);
    assert_int_equal(ptx_widest_access("ld.global.nc.L2::128B.v4.f32 b, [a]; st.u8 [a], b;"), 16);
    assert_int_equal(ptx_widest_access("red.global.add.noftz.bf16x2 [a], b;"), 4);
    assert_int_equal(ptx_widest_access("wmma.load.a.sync.aligned.row.m16n16k16.global.f16 b, [a], 16;"), 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variables_are_those_that_the_code_uses),
        cmocka_unit_test(the_widest_access_is_to_global_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
