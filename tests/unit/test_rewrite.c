/* What each rewrite does to a kernel's text, and above all when it must not. tests/gpu runs the results. */
#include "rewrite/fold.h"
#include "rewrite/rewrite.h"
#include "unit.h"

#define assert_lacks(text, piece) assert_null(strstr(text, piece))

static struct arena arena;
static struct error why;
static struct conditions conditions;

/* The kernel k(a, b, n), of 10 blocks of 64 threads, where n is 7. Its body starts with %a, %b, %n and the
 * global index %i loaded. */
struct setting {
    const char *before; /* the kernel */
    bool shares_allocation;
    enum variable_access variables;
};

static const char *rewrite_with(struct setting setting, const struct rewrite *const *chosen, int32_t choice,
                                const char *body)
{
    static const char zeros[8], ones[] = {1, 1, 1, 1};
    struct known_argument arguments[] = {
        {zeros, zeros, 8, &(struct known_pointer){0, 256, 1, 0}, 1},
        {zeros, zeros, 8, &(struct known_pointer){0, 4, setting.shares_allocation ? 1 : 2, 4}, 1},
        {"\7\0\0", ones, .size = 4}};
    struct rewriting rewriting = {.block = {64, 1, 1},
                                  .grid = {10, 1, 1},
                                  .arguments = arguments,
                                  .argument_count = 3,
                                  .variables = setting.variables};
    struct rewritten rewritten;
    for (; *chosen; chosen++)
        for (size_t i = 0; rewrites[i]; i++)
            rewriting.choices[i] = rewrites[i] == *chosen ? choice : rewriting.choices[i];
    const char *ptx = arena_printf(
        &arena,
        ".version 8.0\n.target sm_90\n.address_size 64\n%s\n.entry k(.param .u64 pa, .param .u64 pb, .param "
        ".u32 pn) {\n"
        ".reg .b64 %%a, %%b, %%d<9>; .reg .b32 %%n, %%i, %%t, %%c, %%w, %%r<9>; .reg .pred %%p<9>;\n"
        "ld.param.u64 %%a, [pa]; ld.param.u64 %%b, [pb]; ld.param.u32 %%n, [pn]; mov.u32 %%t, %%tid.x; "
        "mov.u32 %%c, %%ctaid.x;\n"
        "mov.u32 %%w, %%ntid.x; mad.lo.s32 %%i, %%c, %%w, %%t;\n%s\nret; }",
        setting.before ? setting.before : "", body);
    if (!rewrite_kernel(ptx, "k", &rewriting, 13, &arena, &rewritten, &why))
        return why.message;
    assert_true(conditions_read(rewritten.ptx, &arena, &conditions));
    return rewritten.ptx;
}

#define ONLY(...) ((const struct rewrite *const[]){__VA_ARGS__, NULL})

static const char *read_only(const char *body)
{
    return rewrite_with((struct setting){0}, ONLY(&rewrite_read_only), 1,
                        arena_printf(&arena, "ld.global.u32 %%r1, [%%a]; %s", body));
}

static void a_load_is_read_only_if_every_store_goes_elsewhere(void **state)
{
    (void)state;
    const char *ptx = read_only("mul.wide.s32 %d1, %i, 4; add.s64 %d2, %d1, %b; ld.global.u32 %r2, [%d2]; "
                                "red.global.add.u32 [%d2+4], %r1;");
    assert_contains(ptx, "ld.global.nc.u32 %r1, [%a]");
    assert_contains(ptx, "ld.global.u32 %r2");
    assert_contains(ptx, "// gputune read 0 0 8 0\n// gputune written 1 0 8 0\n// gputune written 1 0 8 1\n");
    assert_contains(read_only("st.shared.u32 [%r1], 1; cvta.local.u64 %d1, %d2; st.u32 [%d1], 1;"), ".nc");
}

static void any_doubt_about_a_store_leaves_the_loads_alone(void **state)
{
    (void)state;
    static const char *const bodies[] = {
        "st.global.u32 [%a+4], 1;",
        "ld.global.u64 %d1, [%b]; st.global.u32 [%d1], 1;",
        "ld.global.u64 %d1, [%b]; selp.b64 %d2, %d1, %b, %p1; st.global.u32 [%d2], 1;",
        "selp.b64 %d2, %a, %b, %p1; st.global.u32 [%d2], 1;",
        "mov.u64 %d1, %b; again: st.global.u32 [%d1], 1; mov.u64 %d1, %a; @%p1 bra again;",
        "sub.s64 %d1, %a, %b; add.s64 %d2, %b, %d1; st.global.u32 [%d2], 1;",
        "ld.global.u64 %d1, [%b]; add.s64 %d2, %b, %d1; st.global.u32 [%d2], 1;",
        "ld.global.u64 %d1, [%b]; sub.s64 %d3, %d1, %b; add.s64 %d2, %b, %d3; st.global.u32 [%d2], 1;",
        "xor.b64 %d1, %b, 64; st.global.u32 [%d1], 1;",
        "atom.global.add.u32 %r2, [%a], 1;",
        "st.global.u32 [%b], 1; ld.volatile.global.u32 %r2, [%b];",
        "st.global.u32 [%b], 1; fence.acq_rel.gpu;",
        "st.global.u32 [%b], 1; ld.acquire.gpu.u32 %r2, [%b];",
        "invented.store [%b], 1;",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_lacks(read_only(bodies[i]), ".nc");
    const char *copy = "ld.global.u32 %r1, [%a]; st.global.u32 [%b], %r1;";
    assert_lacks(rewrite_with((struct setting){.shares_allocation = true}, ONLY(&rewrite_read_only), 1, copy),
                 ".nc");
    const struct setting storing = {.before = ".func put() { .reg .b64 %d; st.global.u32 [%d], 1; ret; }"};
    assert_lacks(rewrite_with(storing, ONLY(&rewrite_read_only), 1, "ld.global.u32 %r1, [%a]; call put;"),
                 ".nc");
}

static const char *folded(const char *body)
{
    return rewrite_with((struct setting){0}, ONLY(&rewrite_sizes, &rewrite_integers), 1, body);
}

static void ranges_decide_only_what_is_certain(void **state)
{
    (void)state;
    assert_contains(folded("setp.lt.s32 %p1, %i, 640;"), "setp.ne.u32 %p1, 1, 0");
    assert_contains(folded("setp.lt.s32 %p1, %i, 639;"), "setp.lt.s32 %p1");
    assert_contains(folded("setp.gt.s32 %p1, %i, 639;"), "setp.ne.u32 %p1, 0, 0");
    assert_contains(folded("sub.s32 %r1, %i, 1; setp.lt.u32 %p1, %r1, 640;"), "setp.lt.u32 %p1");
    assert_contains(folded("mul.lo.s32 %r1, %i, 4000000; setp.ge.s32 %p1, %r1, 0;"), "setp.ge.s32 %p1");
    assert_contains(
        folded("mov.u32 %r1, 0; more: add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, 99; @%p1 bra more;"),
        "setp.lt.s32 %p1");
    assert_contains(folded("mov.u32 %r1, 3; @%p2 ld.global.u32 %r1, [%a]; setp.eq.s32 %p1, %r1, 3;"),
                    "setp.eq.s32 %p1");
    assert_contains(folded("mov.u32 %r1, 3; invented %r2, %r1; setp.eq.s32 %p1, %r1, 3;"), "setp.eq.s32 %p1");
    assert_contains(folded("@%p2 mul.lo.s32 %r1, %n, %w;"), "@%p2 mov.b32 %r1, 0x1c0");
    assert_int_equal(conditions.items[0].value, 7);
    assert_int_equal(conditions.grid[0], 10);
}

static void division_by_a_constant_goes(void **state)
{
    (void)state;
    const char *ptx = folded("ld.global.u32 %r1, [%a]; div.s32 %r2, %r1, %n; cvt.u64.u32 %d1, %n; rem.u64 "
                             "%d2, %d3, %d1; div.s32 %r3, %n, %r1;");
    assert_lacks(ptx, "div.s32 %r2");
    assert_lacks(ptx, "rem.u64");
    assert_contains(ptx, "div.s32 %r3");
    assert_contains(folded("div.rn.f32 %r1, %r2, 0f40800000;"), "mul.rn.f32 %r1, %r2, 0f3E800000");
    assert_contains(folded("div.rn.f32 %r1, %r2, 0f40400000;"), "div.rn.f32");
}

static void rounding_cannot_change(void **state)
{
    (void)state;
    static const char apart[] =
        "ld.global.f32 %r1, [%a]; mul.f32 %r2, %r1, %r1; setp.lt.s32 %p1, %n, 9; @%p1 bra sum; "
        "sqrt.rn.f32 %r2, %r2; sum: add.f32 %r3, %r2, %r1;";
    assert_contains(folded(apart), "mul.rn.f32 %r2");
    assert_contains(
        folded("ld.global.f32 %r1, [%a]; mul.f32 %r2, %r1, %r1; neg.f32 %r3, %r2; add.f32 %r4, %r3, %r1;"),
        "mul.f32 %r2");
    folded(
        "cvt.rn.f32.s32 %r1, %n; ld.global.f32 %r2, [%a]; add.f32 %r3, %r1, %r2; ex2.approx.f32 %r4, %r3;");
    assert_int_equal(conditions.count, 1);
    folded("cvt.rn.f32.s32 %r1, %n; ld.global.f32 %r2, [%a]; div.approx.f32 %r3, %r2, %r1;");
    assert_int_equal(conditions.count, 0);
    folded("cvt.rn.f32.s32 %r1, %n; ld.global.f32 %r2, [%a]; mul.f32 %r3, %r1, %r1; add.f32 %r4, %r3, %r2;");
    assert_int_equal(conditions.count, 0);
    assert_contains(folded("cvt.rn.f32.u32 %r1, %w; rcp.approx.f32 %r2, %r1;"), "could change how it rounds");
    folded("add.s32 %r1, %t, %n; cvt.rn.f32.u32 %r2, %r1; rcp.approx.f32 %r3, %r2;");
    assert_int_equal(conditions.count, 1);
    /* The block is one thread high, so this index is a constant. */
    folded("mov.u32 %r4, %tid.y; add.s32 %r1, %r4, %n; cvt.rn.f32.u32 %r2, %r1; rcp.approx.f32 %r3, %r2;");
    assert_int_equal(conditions.count, 0);
}

static void fast_math_changes_only_float32(void **state)
{
    (void)state;
    const char *ptx = rewrite_with((struct setting){0}, ONLY(&rewrite_fast_math), 1,
                                   "div.rn.f32 %r1, %r2, %r3; sqrt.rn.f32 %r4, %r1; rcp.rn.f32 %r5, %r4; "
                                   "div.rn.f64 %d1, %d2, %d3;");
    assert_contains(ptx, "div.full.f32");
    assert_contains(ptx, "sqrt.approx.f32");
    assert_contains(ptx, "rcp.approx.f32");
    assert_contains(ptx, "div.rn.f64");
}

static void a_kernel_whose_blocks_may_wait_keeps_its_grid(void **state)
{
    (void)state;
    rewrite_with((struct setting){0}, ONLY(&rewrite_bounds), 1, "ld.global.u32 %r1, [%a];");
    assert_int_equal(conditions.grid[0], 0);
    rewrite_with((struct setting){0}, ONLY(&rewrite_bounds), 1, "ld.volatile.global.u32 %r1, [%a];");
    assert_int_equal(conditions.grid[0], 10);
}

static void check_reciprocal(uint64_t divisor, uint32_t bits, bool needs_addition)
{
    const struct reciprocal reciprocal = reciprocal_of(divisor, bits, needs_addition);
    const uint64_t most = needs_addition ? UINT64_MAX >> (64 - bits) : UINT64_C(1) << (bits - 1),
                   last = most - most % divisor;
    const uint64_t numbers[] = {0, 1, divisor - 1, divisor, last - 1, last, most - 1, most};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uint64_t high = (uint64_t)((unsigned __int128)numbers[i] * reciprocal.factor >> bits);
        high += needs_addition ? (numbers[i] - high) / 2 : 0;
        assert_int_equal(high >> reciprocal.shift, numbers[i] / divisor);
    }
}

static void reciprocals_are_exact_at_the_ends(void **state)
{
    (void)state;
    for (uint32_t bits = 32; bits <= 64; bits += 32)
        for (uint64_t divisor = 3; divisor < UINT64_C(1) << (bits - 1); divisor += divisor / 100 + 1)
            for (int needs_addition = 0; needs_addition <= 1 && divisor & (divisor - 1); needs_addition++)
                check_reciprocal(divisor, bits, needs_addition);
}

static void threads_are_regrouped_only_if_they_cannot_tell(void **state)
{
    (void)state;
    static const char *const refusals[][2] = {
        {"bar.sync 0;", "has a barrier"},
        {"st.shared.u32 [%r1], 1;", "uses shared memory"},
        {"shfl.sync.idx.b32 %r1, %r2, 0, 31, -1;", "works across a warp"},
        {"mov.u32 %r1, %smid;", "reads %smid"},
        {"wait: atom.global.or.b32 %r1, [%a], 0; setp.eq.u32 %p1, %r1, 0; @%p1 bra wait;",
         "the result of an atomic"},
        {"ld.volatile.global.u32 %r1, [%a];", "orders its accesses"},
        {"invented;", "uses invented"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        assert_contains(rewrite_with((struct setting){0}, ONLY(&rewrite_items), 4, refusals[i][0]),
                        refusals[i][1]);
    assert_contains(
        rewrite_with((struct setting){0}, ONLY(&rewrite_items), 4, "atom.global.add.u32 %r1, [%a], %i;"),
        ".reqntid 64, 1, 1");
    assert_int_equal(conditions.new_grid, 3);
    rewrite_with((struct setting){0}, ONLY(&rewrite_threads), 32, refusals[2][0]);
    assert_int_equal(conditions.new_grid, 20);
}

static void only_counted_loops_are_unrolled(void **state)
{
    (void)state;
    static const char loop[] =
        "more: %s add.s32 %%r1, %%r1, %%w; setp.lt.s32 %%p1, %%r1, %%n; @%%p1 bra more;";
    static const char *const insides[] = {"ld.global.u32 %r2, [%a];", "ld.global.u32 %n, [%a];",
                                          "bar.sync 0;", "@%p2 ret;", "mov.u32 %n, %clock;"};
    for (size_t i = 0; i < COUNT_OF(insides); i++) {
        rewrite_with((struct setting){0}, ONLY(&rewrite_unroll), 4, arena_printf(&arena, loop, insides[i]));
        assert_int_equal(conditions.changes.count, i == 0);
    }
}

static void only_pointers_that_are_aligned_are_assumed_so(void **state)
{
    (void)state;
    const char *ptx = rewrite_with((struct setting){0}, ONLY(&rewrite_aligned), 1, "");
    assert_contains(ptx, "and.b64 %a, %a, -16");
    assert_lacks(ptx, "and.b64 %b");
    assert_int_equal(conditions.count, 1);
}

static void a_replacement_has_no_copy_of_the_programs_variables(void **state)
{
    (void)state;
    struct setting setting = {
        ".const .u32 w[2] = {1, 2}; .global .u32 unused; .global .u32 sum; .global .b8 $str[1];",
        .variables = VARIABLES_ELSEWHERE};
    const char *body = "ld.const.u32 %r1, [w+4]; st.global.u32 [sum], %r1; mov.u64 %d1, $str;";
    const char *ptx = rewrite_with(setting, ONLY(&rewrite_sizes), 1, body);
    assert_string_equal(texts_join(&conditions.variables, &arena, " "), "w sum");
    assert_contains(ptx,
                    "ld.const.u64 %gputune0, [gputune_variables+0];\n\tld.global.nc.u32 %r1, [%gputune0+4]");
    assert_contains(ptx, ".b8 $str[1]");
    assert_lacks(ptx, ".u32 sum");
    setting.variables = VARIABLES_FORBIDDEN;
    assert_contains(rewrite_with(setting, ONLY(&rewrite_sizes), 1, body), "the variable sum");
}

static void some_kernels_are_left_alone(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {".func f() { ret; }", "mov.u64 %d1, f;", "function pointers"},
        {".func f() { ret; } .global .u64 table[1] = {f};", "ld.global.u64 %d1, [table];",
         "function pointers"},
        {"", "call %d1, (), shape;", "function pointer"},
        {".extern .func (.param .b64 r) malloc(.param .b64 n);", "call (r), malloc, (n);", "device heap"},
        {".extern .func cudaLaunchDeviceV2();", "call cudaLaunchDeviceV2;", "child launches"},
        {".invented x y;", "", "not understood at `.invented x y;`"},
        {"", "add.s32 %r1, %r2 %r3;", "not understood"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(
            rewrite_with((struct setting){.before = cases[i][0]}, ONLY(&rewrite_sizes), 1, cases[i][1]),
            cases[i][2]);
    assert_lacks(
        rewrite_with((struct setting){.before = ".extern .func free(); .entry other() { call free; }"},
                     ONLY(&rewrite_sizes), 1, ""),
        "free");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_is_read_only_if_every_store_goes_elsewhere),
        cmocka_unit_test(any_doubt_about_a_store_leaves_the_loads_alone),
        cmocka_unit_test(ranges_decide_only_what_is_certain),
        cmocka_unit_test(division_by_a_constant_goes),
        cmocka_unit_test(rounding_cannot_change),
        cmocka_unit_test(fast_math_changes_only_float32),
        cmocka_unit_test(a_kernel_whose_blocks_may_wait_keeps_its_grid),
        cmocka_unit_test(reciprocals_are_exact_at_the_ends),
        cmocka_unit_test(threads_are_regrouped_only_if_they_cannot_tell),
        cmocka_unit_test(only_counted_loops_are_unrolled),
        cmocka_unit_test(only_pointers_that_are_aligned_are_assumed_so),
        cmocka_unit_test(a_replacement_has_no_copy_of_the_programs_variables),
        cmocka_unit_test(some_kernels_are_left_alone),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
