/* With the real NVRTC: no shortcut changes the code. */
#include "compile/compilation.h"
#include "compile/compiler.h"
#include "space/instance.h"
#include "unit.h"

enum { VARIANTS = 4 };

#define SPACE                                                                                                \
    "source: k.cu\nkernel: k\nparameters: {B: [32, 64, 128, 256]}\nlaunch: {block: B, grid: 1}\n"            \
    "arguments: [{name: x, type: float32, count: 256, role: inout}]\n"

struct outcome_of_compiling {
    struct key code[VARIANTS];
    bool precompiled;
};

/* One compiler takes all the variants, as in a long run; or each gets a new one, with no shortcuts. */
static struct outcome_of_compiling compile_variants(const struct spec *spec, bool shortcuts)
{
    struct outcome_of_compiling outcome = {0};
    struct arena arena = {0};
    struct error err;
    struct toolchain toolchain;
    struct context context = {.helper_path = "/proc/self/exe", .helper_folder = "."};
    struct pool *pool = NULL;
    const struct target target = target_typical(90);
    assert_true(toolchain_choose(&context, &toolchain, &target, &arena, &err));
    if (!toolchain.takes_shortcuts)
        skip();
    toolchain.takes_shortcuts = shortcuts;
    struct instance *instance = instance_new(spec, spec_problem(spec, 0, &arena), &target, &err);
    for (uint64_t i = 0; i < VARIANTS; i++) {
        if (!pool || !shortcuts) {
            pool_free(pool);
            pool = pool_new(&context, &toolchain, 1, 120 * UINT64_C(1000000000));
        }
        struct variant variant;
        struct result result;
        struct compilation compilation = {0};
        uint64_t point = space_nth(instance->space, i * (instance->space->valid / VARIANTS));
        assert_true(instance_variant(instance, space_values(instance->space, point, &arena), &arena, &variant,
                                     &result, &err));
        compilation_add_plan(&compilation, pool, variant.plans);
        assert_true(compilation_wait(&compilation, pool, &err));
        assert_null(compilation_failure(&compilation));
        outcome.code[i] = variant.plans->images[0]->code_key;
        outcome.precompiled |= strstr(variant.plans->images[0]->log, "using precompiled header") != NULL;
        compilation_release(&compilation, pool);
    }
    pool_free(pool);
    instance_free(instance);
    arena_free(&arena);
    return outcome;
}

static void assert_same_code(struct spec *spec, bool minimal, bool precompiled)
{
    assert_non_null(spec);
    struct outcome_of_compiling quick = compile_variants(spec, true), plain = compile_variants(spec, false);
    assert_int_equal(spec->sources[0]->source.self_contained, minimal);
    assert_int_equal(quick.precompiled, precompiled);
    assert_memory_equal(quick.code, plain.code, sizeof quick.code);
    assert_false(key_equal(quick.code[0], quick.code[1]));
    spec_free(spec);
}

static void check_source(const char *source, bool minimal, bool precompiled)
{
    const struct bundle_file files[] = {{"k.yaml", SPACE, strlen(SPACE)}, {"k.cu", source, strlen(source)}};
    assert_same_code(spec_open_stored(files, COUNT_OF(files), &(struct error){0}), minimal, precompiled);
}

static void precompiled_headers_give_the_same_cubins(void **state)
{
    (void)state;
    check_source("#include <stdint.h>\n#include <cub/block/block_scan.cuh>\n"
                 "__global__ void k(float *x) { using Scan = cub::BlockScan<float, B>; __shared__ "
                 "Scan::TempStorage room;\n"
                 "Scan(room).ExclusiveSum(x[threadIdx.x], x[uint8_t(threadIdx.x + __LINE__)]); }",
                 false, true);
}

static void minimal_compilation_gives_the_same_cubins(void **state)
{
    (void)state;
    assert_same_code(spec_open("repack", &(struct error){0}), true, false);
    check_source(
        "#include <math.h>\n__global__ void k(float *x) { printf(\"%f\", powf(sinf(x[B - 1]), M_PI)); }",
        true, false);
}

static void a_source_that_could_tell_is_compiled_plainly(void **state)
{
    (void)state;
    check_source("__global__ void k(float *x) {\n#ifdef CUDART_VERSION\n*x = B;\n#else\n*x = -B;\n#endif\n}",
                 false, false);
}

int main(int count, char **arguments)
{
    if (count == 2 && text_equal(arguments[1], COMPILER_ROLE)) {
        compiler_serve();
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precompiled_headers_give_the_same_cubins),
        cmocka_unit_test(minimal_compilation_gives_the_same_cubins),
        cmocka_unit_test(a_source_that_could_tell_is_compiled_plainly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
