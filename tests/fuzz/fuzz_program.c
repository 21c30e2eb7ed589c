/* What `optimize` reads: a program's source for its constants, and what the program prints and copies. */
#include "fuzz.h"
#include "optimize/compare.h"
#include "optimize/knobs.h"
#include "source/branches.h"

#include <string.h>

static void find_knobs(const char *text, struct arena *arena)
{
    struct shape_count shape = {{.block = {256, 1, 1}}, .count = 1};
    struct kernel_profile kernels[] = {
        {.name = "flip<8>()", .total_ns = 2, .shapes = &shape, .shape_count = 1},
        {.name = "step", .total_ns = 1, .shapes = &shape, .shape_count = 1}};
    size_t count = 0;
    branches_announce(text, "", arena, &count);
    bool *heard = memset(arena_new(arena, count, sizeof *heard), true, count - count / 3);
    const struct token_list tokens = branches_heard(text, heard, arena);
    knobs_find(&tokens, 1,
               kernel_totals_of(&(struct program_profile){kernels, .count = COUNT_OF(kernels)}, arena),
               arena);
    constant_find(&tokens, "TILE", arena, &(struct site *){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    const size_t part = size / (BASELINE_RUNS + 1);
    const struct expected expected = {{{data, part}, {data + part, part}, {data + 2 * part, part}}};
    const struct mapping got = {data + size - part, part};
    const struct allowance allowance = {.rtol = -1, .atol = -1};
    compare_text(&expected, got, &allowance, &arena);
    compare_data(&expected, got, &allowance, &(bool){0}, &arena);
    find_knobs(arena_copy(&arena, data, size), &arena);
    arena_free(&arena);
    return 0;
}
