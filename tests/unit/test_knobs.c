/* Which constants are proposed for a kernel `k<4>` that ran with blocks of 16 by 8 threads, and of 256. */
#include "optimize/knobs.h"
#include "unit.h"

#define ADAPTS "__global__ void k(int n) { y[blockIdx.x * blockDim.x] = 1; }\n"

/* Each knob's name, or else its value; and then the other literals that it takes along. */
static const char *knobs_in(const char *source, struct arena *arena)
{
    struct shape_count shapes[] = {{{.block = {16, 8, 1}}, .count = 2}, {{.block = {256, 1, 1}}, .count = 1}};
    struct kernel_profile kernel = {
        .name = "void ns::k<4>(int)", .total_ns = 1, .shapes = shapes, .shape_count = 2};
    const struct token_list tokens = token_list_read(source, arena);
    const struct knobs knobs = knobs_find(
        &tokens, 1, kernel_totals_of(&(struct program_profile){&kernel, .count = 1}, arena), arena);
    struct buf text = {0};
    for (const struct knob *knob = knobs.items; knob && knob < knobs.items + knobs.count; knob++) {
        buf_printf(&text, "%s%s", text.size ? " " : "",
                   cursor_text(knob->definition ? knob->definition->name : knob->places->literal, arena));
        for (size_t i = 1; i < knob->place_count; i++)
            buf_printf(&text, ",%s", cursor_text(knob->places[i].literal, arena));
    }
    return buf_finish(&text, arena);
}

static void the_constants_that_shape_a_kernel(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"#define T (16)\n#define HOST 4\n__global__ void k() { __shared__ int s[T]; }\nint main() { "
         "f(HOST); }",
         "T"},
        {"enum { A = 2, B = 3 }; namespace n { struct C { static constexpr int D = 8; }; }\n"
         "__device__ int f() { return A * n::C::D; } __global__ void __launch_bounds__(128) k() { f(); }",
         "A D"},
        {"const int X = 16, Y = 8;\n#define ALL (X * Y)\n" ADAPTS "void f() { k<<<1, ALL>>>(1); }", "X Y"},
        {ADAPTS "void f(int n) { k<<<(n + 255) / 256, 256, 256 * 4>>>(n); }", "256,255,256,256"},
        {ADAPTS "void f(int n) { dim3 g(ceil(n / 16.0), (n + 7) / 8), b(16, 8); k<<<g, b>>>(n); }",
         "16,16.0 8,7,8"},
        {ADAPTS "void f() { dim3 b; b.x = 16; b.y = 8; int n = 256 * 16; k<<<n / b.x, b>>>(n); }", "b b"},
        {ADAPTS "void f(int t) { k<<<9, t>>>(0); } int main() { int threads = 256; f(threads); }", "threads"},
        {ADAPTS "void f() { cudaLaunchKernel((void *)k, dim3(4), dim3(256), args, 0, 0); }", "256"},
        {"template <int N> __global__ void k() {} template <int M> void f() { k<M><<<1, 1>>>(); } void g() { "
         "f<4>(); f<2>(); }",
         "4"},
        {"__global__ void k() {\n#pragma unroll 4\nfor (int i = 0; i < n; i += gridDim.x) y[i] = 0; } void "
         "f() { k<<<64, 1>>>(); }",
         "4 64"},
        {"#define SHARED 0\n__global__ void k() {\n#if SHARED\n#endif\n}", "SHARED"},
        /* And those that do not. */
        {"__global__ void k() { y[blockIdx.x * 256] = 0; } void f() { k<<<n / 256, 256>>>(); }", ""},
        {"const int N = 1024;" ADAPTS "void f() { k<<<N, 1>>>(N); }", ""},
        {"#define R 100\n__global__ void k() { for (int r = 0; r < R; r++) y[0] = x[0]; }", ""},
        {"#define R 9\n__global__ void k() { for (int r = 0; r < R; r++) { y[0] = 1; if (r == 0) y[1] = 2; } "
         "}",
         ""},
        {"#define R 9\n__global__ void k() { int r = 0; while (r < R) { y[0] = 1; r++; } }", ""},
        {"#define R 9\n__global__ void k() { for (int r = R; r > 0; r--) y[0] = 1; }", ""},
        {"#define W 3\nvoid log() { W; } __global__ void other() { W; } __global__ void k() { log(); }", ""},
        {"enum { CALL = 1, PUT = 2 }; __global__ void k() { if (kind == PUT) return; }", ""},
        {ADAPTS "void f() { for (int t = 256; t < 2048; t *= 2) k<<<1, t>>>(0); }", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct arena arena = {0};
        const char *found = knobs_in(rows[i][0], &arena);
        if (!text_equal(found, rows[i][1]))
            fail_msg("\"%s\", and not \"%s\", in %s", found, rows[i][1], rows[i][0]);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_constants_that_shape_a_kernel)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
