#include "worker/gpu/variables.h"

#include "cuda/demangle.h"

enum { COPY_ALIGNMENT = 16 };

bool variables_keep(struct gpu *gpu, struct module_slot *slot, const struct image *image)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < image->variables.count; i++) {
        struct variable variable = {.name = arena_text(&slot->arena, image->variables.items[i]),
                                    .initial = bytes};
        /* The machine code may have no use for one that the PTX names. */
        if (driver.cuModuleGetGlobal(&variable.address, &variable.bytes, slot->module, variable.name) !=
            CUDA_SUCCESS)
            continue;
        *ARENA_PUSH(&slot->arena, slot->variables, slot->variable_count) = variable;
        bytes += (variable.bytes + COPY_ALIGNMENT - 1) / COPY_ALIGNMENT * COPY_ALIGNMENT;
    }
    if (!gpu_reserve(gpu, &slot->initial_values, bytes))
        return result_fail(&gpu->result, &gpu->arena, OUTCOME_SKIPPED,
                           "out of GPU memory: a copy of its __device__ variables needs %s",
                           format_bytes(bytes).text);
    for (size_t i = 0; i < slot->variable_count; i++) {
        struct variable *variable = &slot->variables[i];
        variable->initial += slot->initial_values.address;
        if (!gpu_queue_copy(gpu, variable->initial, variable->address, variable->bytes))
            return false;
    }
    return true;
}

void variables_release(struct module_slot *slot)
{
    gpu_release(&slot->initial_values);
    arena_free(&slot->arena);
}

bool variables_queue_reset(struct gpu *gpu, struct variables variables)
{
    for (size_t i = 0; i < variables.count; i++)
        if (!gpu_queue_copy(gpu, variables.items[i].address, variables.items[i].initial,
                            variables.items[i].bytes))
            return false;
    return true;
}

static bool hash_copy(struct gpu *gpu, const struct variable *variable, CUdeviceptr copy,
                      struct digest *digest)
{
    unsigned word_bytes = (variable->address | variable->bytes) % 4 ? 1 : 4;
    /* The kernel skips a guard band, which a variable lacks. */
    struct digest_args args = {.base = copy - GUARD_BYTES,
                               .digest = gpu->reports.address,
                               .layout = {variable->bytes, 0, 1},
                               .element_bytes = word_bytes,
                               .word_bytes = word_bytes,
                               .is_ordered = true};
    return gpu_report(gpu, KERNEL_DIGEST, &args, variable->bytes / word_bytes, digest, sizeof *digest);
}

bool variables_find_changed(struct gpu *gpu, struct variables variables, struct texts *names)
{
    for (size_t i = 0; i < variables.count; i++) {
        const struct variable *variable = &variables.items[i];
        struct digest now, first;
        if (!hash_copy(gpu, variable, variable->address, &now) ||
            !hash_copy(gpu, variable, variable->initial, &first))
            return false;
        if (now.hash != first.hash)
            texts_add_once(names, &gpu->arena, demangle(&gpu->arena, variable->name));
    }
    return true;
}
