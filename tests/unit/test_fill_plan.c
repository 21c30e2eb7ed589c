/* The kernel made for a fill expression compiles with NVRTC, and gives the right values on the host. */
#include "compile/backend.h"
#include "space/instance.h"
#include "unit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GUARD_BYTES = 64, UNWRITTEN = 0xA5 };

/* Enough of CUDA for the kernel to run as C++, one thread after another. */
static const char host_shim[] = "#define __global__\n"
                                "#define __device__\n"
                                "static struct { unsigned x; } gridDim, blockDim, blockIdx, threadIdx;\n"
                                "static bool trapped;\n"
                                "static void __trap() { trapped = true; }\n";
static const char host_launcher[] =
    "extern \"C\" bool launch(unsigned grid, unsigned block, void *buffer, long long count) {\n"
    "    gridDim.x = grid, blockDim.x = block;\n"
    "    for (blockIdx.x = 0; blockIdx.x < grid; blockIdx.x++)\n"
    "        for (threadIdx.x = 0; threadIdx.x < block; threadIdx.x++)\n"
    "            gputune_fill_by_index(buffer, count);\n"
    "    return !trapped;\n"
    "}\n";

struct fixture {
    struct arena arena;
    struct target target;
    struct spec *spec;
    struct instance *instance;
    struct error err;
};

static int set_up(void **state)
{
    struct fixture *fixture = *state = memory_new(1, sizeof *fixture);
    fixture->target = target_typical(90);
    return 0;
}

static void close_space(struct fixture *fixture)
{
    instance_free(fixture->instance);
    spec_free(fixture->spec);
    fixture->instance = NULL;
    fixture->spec = NULL;
    fixture->err = (struct error){0};
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    close_space(fixture);
    arena_free(&fixture->arena);
    free(fixture);
    return 0;
}

/* The input with these keys, which is the second buffer; or null, with the error, if it is refused. */
static const struct buffer *open_input(struct fixture *fixture, const char *keys)
{
    static const char source[] = "__global__ void k(int *y, void *x) { *y = B; }\n";
    struct arena *arena = &fixture->arena;
    const char *space = arena_printf(arena,
                                     "source: k.cu\nkernel: k\nproblem: {n: 5}\nparameters: {B: [32]}\n"
                                     "launch: {block: B, grid: 1}\narguments:\n"
                                     "  - {name: y, type: int, count: 1, role: out}\n  - {name: x, %s}\n",
                                     keys);
    const struct bundle_file files[] = {{"k.yaml", space, strlen(space)}, {"k.cu", source, strlen(source)}};
    close_space(fixture);
    fixture->spec = spec_open_stored(files, COUNT_OF(files), &fixture->err);
    if (!fixture->spec)
        return NULL;
    const struct value *problem = spec_problem(fixture->spec, 0, arena);
    fixture->instance = instance_new(fixture->spec, problem, &fixture->target, &fixture->err);
    return fixture->instance ? &fixture->instance->workloads[0].buffers[1] : NULL;
}

static void assert_nvrtc_compiles(struct fixture *fixture, const struct unit *unit)
{
    struct toolchain toolchain;
    struct image image = {0};
    struct compiling compiling = {
        .toolchain = &toolchain, .unit = unit, .arena = &fixture->arena, .image = &image};
    assert_true(toolchain_choose(&(struct context){.helper_folder = "."}, &toolchain, &fixture->target,
                                 &fixture->arena, &fixture->err));
    assert_true(compile_with_nvrtc(&compiling, &fixture->err));
    if (!image.built)
        fail_msg("%s", image.log);
    assert_contains(image.ptx, ".entry gputune_fill_by_index");
    assert_null(strstr(image.ptx, "ld.local"));
}

static void *compile_for_host(struct fixture *fixture, const struct unit *unit)
{
    if (system("command -v c++ >/dev/null") != 0)
        skip();
    char folder[] = "/tmp/gputune-fill-XXXXXX";
    assert_non_null(mkdtemp(folder));
    const char *path = arena_printf(&fixture->arena, "%s/fill.so", folder);
    struct buf text = {0};
    buf_puts(&text, host_shim);
    unit_render(unit, &text);
    buf_puts(&text, host_launcher);
    FILE *compiler =
        popen(arena_printf(&fixture->arena, "c++ -ffp-contract=off -shared -fPIC -x c++ - -o %s", path), "w");
    assert_non_null(compiler);
    fputs(buf_finish(&text, &fixture->arena), compiler);
    void *library = pclose(compiler) == 0 ? dlopen(path, RTLD_NOW) : NULL;
    unlink(path);
    rmdir(folder);
    assert_non_null(library);
    return library;
}

/* Launches the plan's one step as the worker would. False if it traps. */
static bool launch_on_host(struct fixture *fixture, const struct plan *plan, void *address)
{
    const struct step *step = plan->steps;
    assert_int_equal(plan->step_count, 1);
    assert_int_equal(step->argument_count, 2);
    assert_int_equal(step->arguments[0].kind, ARGUMENT_BUFFER);
    assert_int_equal(step->arguments[0].pointers->buffer, 1);
    long long count = 0;
    memcpy(&count, step->arguments[1].bytes, sizeof count);
    void *library = compile_for_host(fixture, plan->units);
    bool (*launch)(unsigned, unsigned, void *, long long) = dlsym(library, "launch");
    bool ok = launch((unsigned)step->launch.grid[0], (unsigned)step->launch.block[0], address, count);
    dlclose(library);
    return ok;
}

/* Gives the planes end to end, or null if the kernel traps. */
static const void *run_fill(struct fixture *fixture, const char *keys)
{
    const struct buffer *buffer = open_input(fixture, keys);
    if (!buffer) {
        fail_msg("%s", fixture->err.message);
        return NULL;
    }
    assert_int_equal(buffer->fill.kind, FILL_PLAN);
    assert_nvrtc_compiles(fixture, buffer->fill.plan.units);

    size_t bytes = buffer->count * type_bytes(buffer->type), count = MAX(buffer->planes, 1);
    unsigned char **planes = arena_new(&fixture->arena, count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        planes[i] =
            memset(arena_new(&fixture->arena, bytes + GUARD_BYTES, 1), UNWRITTEN, bytes + GUARD_BYTES);
    if (!launch_on_host(fixture, &buffer->fill.plan, buffer->planes ? (void *)planes : planes[0]))
        return NULL;
    unsigned char *joined = arena_new(&fixture->arena, count, bytes);
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < GUARD_BYTES; k++)
            assert_int_equal(planes[i][bytes + k], UNWRITTEN);
        memcpy(joined + i * bytes, planes[i], bytes);
    }
    return joined;
}

static void assert_fills(void **state, const char *keys, const void *want, size_t size)
{
    const void *got = run_fill(*state, keys);
    assert_non_null(got);
    assert_memory_equal(got, want, size);
}

#define ASSERT_FILLS(keys, type, ...)                                                                        \
    assert_fills(state, keys, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}))

static void integers_follow_python(void **state)
{
    ASSERT_FILLS("type: int8, count: n, fill: (i - 3) // 2", int8_t, -2, -1, -1, 0, 0);
    ASSERT_FILLS("type: uint16, count: n, fill: 65535 - (i - n) % 3", uint16_t, 65534, 65533, 65535, 65534,
                 65533);
    /* Past 2^53, so that a detour through a double would show. */
    ASSERT_FILLS("type: int64, count: 2, fill: -(2 ** 62) - i", int64_t, -0x4000000000000000,
                 -0x4000000000000001);
}

static void floats_are_rounded_once(void **state)
{
    ASSERT_FILLS("type: float32, count: 3, fill: i / 3", float, 0, 1.0F / 3, 2.0F / 3);
    ASSERT_FILLS("type: float64, count: 3, fill: sqrt(i) if i else -0.1", double, -0.1, 1, sqrt(2));
    /* Each odd number lies halfway between two of the type's, and goes to the even one. */
    ASSERT_FILLS("type: half, count: 4, fill: 2048 + i", uint16_t, 0x6800, 0x6800, 0x6801, 0x6802);
    ASSERT_FILLS("type: bfloat16, count: 4, fill: -256 - i", uint16_t, 0xC380, 0xC380, 0xC381, 0xC382);
}

static void the_index_runs_through_lanes_and_planes(void **state)
{
    ASSERT_FILLS("type: float3, count: 2, fill: i / 2", float, 0, 0.5F, 1, 1.5F, 2, 2.5F);
    ASSERT_FILLS("type: short2, count: 2, planes: 3, fill: i", int16_t, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
}

static void more_elements_than_threads_are_all_filled(void **state)
{
    const int32_t *got = run_fill(*state, "type: int32, count: 600001, fill: 3 * i");
    assert_non_null(got);
    for (int32_t i = 0; got && i < 600001; i++)
        assert_int_equal(got[i], 3 * i);
}

static void faults_between_the_sampled_indexes_trap(void **state)
{
    assert_null(run_fill(*state, "type: int32, count: 100000, fill: 5 // (i - 54321)"));
    assert_null(run_fill(*state, "type: float32, count: 100000, fill: log(abs(i - 54321))"));
}

static void faults_at_a_sampled_index_are_refused(void **state)
{
    static const struct {
        const char *keys, *message, *hint;
    } rows[] = {
        {"type: int8, count: 200, fill: i", "128 does not fit int8", "i = 128"},
        {"type: uint32, count: 9, fill: i - 1", "-1 does not fit uint32", "i = 0"},
        {"type: int32, count: 9, fill: i / 2", "0.5 does not fit int32", "i = 1"},
        {"type: half, count: 100000, fill: i", "99999 does not fit float16", "i = 99999"},
        {"type: uchar4, count: 40, planes: 2, fill: i", "319 does not fit uint8", "i = 319"},
        {"type: int32, count: 9, fill: 1 // (i - 7)", "zero", "i = 7"},
        {"type: int32, count: 9, fill: i + B", "cannot depend on the parameter B", "same data"},
    };
    struct fixture *fixture = *state;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_null(open_input(fixture, rows[i].keys));
        assert_int_equal(fixture->err.kind, ERROR_INPUT);
        assert_contains(fixture->err.message, "k.yaml:8:");
        assert_contains(fixture->err.message, rows[i].message);
        assert_contains(fixture->err.hint, rows[i].hint);
    }
}

static void the_source_names_its_type(void **state)
{
    const struct buffer *buffer = open_input(*state, "type: bfloat16, count: 4, fill: i");
    assert_contains(buffer ? buffer->fill.plan.units->source->body : "",
                    "type = {2, 16, false, FORMAT_BFLOAT}; // bfloat16");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(integers_follow_python),
        TEST(floats_are_rounded_once),
        TEST(the_index_runs_through_lanes_and_planes),
        TEST(more_elements_than_threads_are_all_filled),
        TEST(faults_between_the_sampled_indexes_trap),
        TEST(faults_at_a_sampled_index_are_refused),
        TEST(the_source_names_its_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
