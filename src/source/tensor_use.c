/*
 * From sm_70, an instruction is two 64-bit words, and the low 12 bits of the first are its opcode. NVIDIA
 * does not document them. tests/cli/test_math_units.py checks each row against the compiler.
 */
#include "source/tensor_use.h"

#include "source/cubin.h"

#include <string.h>

enum { OPCODE_MASK = 0xFFF, OPERAND_FORM = 0xC00, ZERO_REGISTER = 0xFF, ANY_LATER = 1000 };

static const struct instruction_row {
    unsigned opcode, ignored;
    int32_t first_arch, last_arch;
    bool is_by_warp;
    unsigned type_shift; /* of two bits in the second word, which choose among the units */
    enum math_unit units[4];
} rows[] = {
    /* HMMA, IMMA, DMMA and QMMA, from mma.sync and wmma */
    {0x23C, 0, 75, ANY_LATER, true, 18, {MATH_FLOAT16, MATH_BFLOAT16, MATH_TF32, MATH_TF32}},
    {0x237, 0, 75, ANY_LATER, true, 0, {MATH_INT8, MATH_INT8, MATH_INT8, MATH_INT8}},
    {0x23F,
     0,
     80,
     ANY_LATER,
     true,
     0,
     {MATH_FLOAT64_TENSOR, MATH_FLOAT64_TENSOR, MATH_FLOAT64_TENSOR, MATH_FLOAT64_TENSOR}},
    {0x27A, 0, 89, ANY_LATER, true, 0, {MATH_FP8, MATH_FP8, MATH_FP8, MATH_FP8}},
    /* HGMMA, IGMMA and QGMMA, from wgmma */
    {0x9F0, 0x400, 90, 90, false, 12, {MATH_FLOAT16, MATH_BFLOAT16, MATH_TF32, MATH_TF32}},
    {0x9F1, 0x400, 90, 90, false, 0, {MATH_INT8, MATH_INT8, MATH_INT8, MATH_INT8}},
    {0x9F3, 0x400, 90, 90, false, 0, {MATH_FP8, MATH_FP8, MATH_FP8, MATH_FP8}},
    /* From tcgen05.mma, which is told only at run time whether it has float16, bfloat16 or tf32 */
    {0x1EA, OPERAND_FORM, 100, 119, false, 8, {MATH_FLOAT16, MATH_INT8, MATH_FP8, MATH_FP8}},
};

static void note_instruction(const uint64_t words[2], int32_t arch, struct tensor_use *use)
{
    if ((words[0] >> 16 & 0xFF) ==
        ZERO_REGISTER) /* ptxas ends a group of wgmma with one that has no result */
        return;
    for (const struct instruction_row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if ((words[0] & OPCODE_MASK & ~row->ignored) != row->opcode || arch < row->first_arch ||
            arch > row->last_arch)
            continue;
        use->unit = MAX(use->unit, row->units[words[1] >> row->type_shift & 3]);
        use->is_by_warp &= row->is_by_warp;
    }
}

static void note_kernel(const struct image *image, const char *symbol, struct tensor_use *use)
{
    struct arena arena = {0};
    struct cubin cubin;
    const struct mapping file = {(const unsigned char *)image->code, image->code_size};
    if (cubin_open(&cubin, file, &arena, &(struct error){0})) {
        const struct mapping code = cubin_kernel_code(&cubin, symbol);
        const int32_t arch = cubin_arch(&cubin.elf).number;
        uint64_t words[2];
        for (size_t at = 0; at + sizeof words <= code.size; at += sizeof words)
            note_instruction(memcpy(words, code.bytes + at, sizeof words), arch, use);
    }
    arena_free(&arena);
}

struct tensor_use plan_tensor_use(const struct plan *plan)
{
    struct tensor_use use = {MATH_UNKNOWN, true};
    for (const struct step *step = plan->steps; step && step < plan->steps + plan->step_count; step++)
        if (!step->is_memset)
            note_kernel(plan->images[step->unit], step_kernel(plan, step)->symbol, &use);
    use.is_by_warp &= use.unit != MATH_UNKNOWN;
    return use;
}

enum math_unit plan_math_unit(const struct plan *plan, const struct workload *workload)
{
    const enum math_unit unit = workload->work_unit ? workload->work_unit : plan_tensor_use(plan).unit;
    if (unit)
        return unit;
    return workload_has_double_output(workload) ? MATH_FLOAT64 : MATH_FLOAT32;
}
