#include "export/header_rewrites.h"

#include <inttypes.h>

void header_write_condition_helpers(struct header *header)
{
    header_put(header,
               "@_HOST_ unsigned long long $_bits_(const void *argument, size_t offset, size_t bytes)\n{\n"
               "    unsigned long long bits = 0;\n"
               "    memcpy(&bits, (const char *)argument + offset, bytes);\n"
               "    return bits;\n}\n\n"
               "/* Where the allocation starts; or zero. */\n"
               "@_HOST_ CUdeviceptr $_allocation_(CUdeviceptr pointer)\n{\n"
               "    CUdeviceptr start = 0;\n"
               "    cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, pointer);\n"
               "    return start;\n}\n\n");
}

static void refuse_if(struct header *header, const char *test)
{
    header_printf(header, "            if (%s)\n                status = CUDA_ERROR_INVALID_VALUE;\n", test);
}

void header_write_condition_tests(struct header *header, const struct conditions *conditions)
{
    struct arena *arena = header->arena;
    for (size_t i = 0; i < conditions->count; i++) {
        const struct condition *at = &conditions->items[i];
        if (at->kind == CONDITION_READ || at->kind == CONDITION_WRITTEN)
            header_printf(header,
                          "            const CUdeviceptr start_%zu = $_allocation_($_bits_(arguments[%u], "
                          "%u, 8) - %u);\n",
                          i, at->argument, at->offset, (unsigned)at->value);
    }
    for (size_t i = 0; i < conditions->count; i++) {
        const struct condition *at = &conditions->items[i];
        if (at->kind == CONDITION_VALUE || at->kind == CONDITION_ALIGNED)
            refuse_if(header, arena_printf(arena, "$_bits_(arguments[%u], %u, %u) %s %" PRIu64 "ull",
                                           at->argument, at->offset, at->bytes,
                                           at->kind == CONDITION_VALUE ? "!=" : "%", at->value));
        else
            refuse_if(header, arena_printf(arena, "!start_%zu", i));
        for (size_t k = 0; at->kind == CONDITION_READ && k < conditions->count; k++)
            if (conditions->items[k].kind == CONDITION_WRITTEN)
                refuse_if(header, arena_printf(arena, "start_%zu == start_%zu", i, k));
    }
}

void header_write_launch_changes(struct header *header, const struct conditions *conditions,
                                 const char *function)
{
    if (conditions->new_block)
        buf_printf(header->out,
                   "            launch.block[0] = %u, launch.block[1] = launch.block[2] = 1;\n"
                   "            launch.grid[0] = %u, launch.grid[1] = launch.grid[2] = 1;\n",
                   conditions->new_block, conditions->new_grid);
    if (conditions->carveout >= 0)
        buf_printf(header->out,
                   "            launch.carveout = %d;\n"
                   "            if (launch.enabled)\n"
                   "                cuFuncSetAttribute(%s, "
                   "CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, launch.carveout);\n",
                   conditions->carveout, function);
}

void note_lost_rewrites(struct entries *entries)
{
    struct arena *arena = &entries->arena;
    struct texts advice = {0};
    for (size_t i = 0; i < entries->spec->steps.count; i++) {
        struct conditions conditions;
        for (size_t k = 0; k < entries->count; k++)
            if (entry_conditions(&entries->items[k], entries->spec->steps.items[i].name, arena, &conditions))
                texts_merge(&advice, arena, &conditions.advice);
    }
    if (advice.count)
        texts_add(&entries->notes, arena,
                  arena_printf(arena,
                               "the winner's PTX is rewritten, and only a header with --embed has that code. "
                               "For the same in the source: %s",
                               texts_join(&advice, arena, "; ")));
}
