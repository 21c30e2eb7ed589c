#include "worker/gpu/program.h"

#include "cuda/launching.h"

enum { KEPT_REQUESTS = 64 };

static void unload_module(struct module_slot *slot)
{
    driver.cuModuleUnload(slot->module);
    variables_release(slot);
    *slot = (struct module_slot){0};
}

static bool load_module(struct gpu *gpu, const struct image *image, struct module_slot **loaded)
{
    struct module_slot *slot = gpu->modules;
    for (struct module_slot *other = gpu->modules; other < gpu->modules + MODULE_SLOTS; other++) {
        if (other->module && key_equal(other->code_key, image->code_key)) {
            other->last_request = gpu->request;
            *loaded = other;
            return true;
        }
        if (slot->module) /* still looking for a free one */
            slot = other;
    }
    if (slot->module)
        return error_set(&gpu->err, ERROR_INPUT, "more than %d modules would have to be loaded at once",
                         MODULE_SLOTS);
    gpu->beat(gpu, false);
    CUmodule module = NULL;
    if (!gpu_check(gpu, driver.cuModuleLoadData(&module, image->code), "loading the code"))
        return false;
    *slot = (struct module_slot){.code_key = image->code_key,
                                 .module = module,
                                 .first_request = gpu->request,
                                 .last_request = gpu->request};
    *loaded = slot;
    if (variables_keep(gpu, slot, image))
        return true;
    unload_module(slot);
    return false;
}

void modules_trim(struct gpu *gpu)
{
    size_t loaded = 0;
    for (size_t i = 0; i < MODULE_SLOTS; i++)
        loaded += gpu->modules[i].module != NULL;
    uint64_t kept = loaded > MODULE_SLOTS / 4 ? 1 : KEPT_REQUESTS;
    for (struct module_slot *slot = gpu->modules; slot < gpu->modules + MODULE_SLOTS; slot++)
        if (slot->module && gpu->request - slot->last_request >= kept)
            unload_module(slot);
}

static int function_attribute(CUfunction function, CUfunction_attribute attribute)
{
    int value = 0;
    driver.cuFuncGetAttribute(&value, attribute, function);
    return value;
}

static bool load_kernel(struct gpu *gpu, const struct image *image, const char *symbol, CUfunction *function)
{
    struct module_slot *slot = NULL;
    return load_module(gpu, image, &slot) &&
           gpu_check(gpu, driver.cuModuleGetFunction(function, slot->module, symbol), "loading the kernel");
}

bool program_load_kernel(struct gpu *gpu, const struct image *image, CUfunction *function)
{
    return load_kernel(gpu, image, image->kernels->symbol, function);
}

static bool load_function(struct gpu *gpu, const struct plan *plan, const struct step *step,
                          CUfunction *function)
{
    return load_kernel(gpu, plan->images[step->unit], step_kernel(plan, step)->symbol, function) &&
           gpu_check(gpu, launching_allow(*function, &step->launch, &gpu->target),
                     "allowing its shared memory and cluster");
}

static bool bind_symbols(struct gpu *gpu, const struct image *image, CUmodule module, struct program *program)
{
    const struct workload *workload = program->dataset->workload;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        if (buffer->symbol < 0 || (size_t)buffer->symbol >= image->symbols.count ||
            !image->symbols.items[buffer->symbol])
            continue;
        struct binding *binding = ARENA_PUSH(&gpu->arena, program->bindings, program->binding_count);
        binding->buffer = i;
        if (!gpu_check(gpu,
                       driver.cuModuleGetGlobal(&binding->address, &binding->bytes, module,
                                                image->symbols.items[buffer->symbol]),
                       "finding a symbol"))
            return false;
        uint64_t count = buffer->role == ROLE_SCRATCH ? program->plan->scratch_counts[i] : buffer->count;
        if (count > binding->bytes / type_bytes(buffer->type))
            return error_set(&gpu->err, ERROR_INPUT,
                             "the symbol %s is %zu bytes in the source, and its data is %llu bytes",
                             buffer->name, binding->bytes, layout_of(buffer, count).plane_bytes);
    }
    return true;
}

static bool bind_variables(struct gpu *gpu, const struct image *image, struct program *program)
{
    struct module_slot *slot = NULL;
    if (!load_module(gpu, image, &slot))
        return false;
    program->has_new_code |= slot->first_request == gpu->request;
    for (size_t i = 0; i < slot->variable_count; i++)
        if (!image_has_symbol(image, slot->variables[i].name))
            *ARENA_PUSH(&gpu->arena, program->variables.items, program->variables.count) = slot->variables[i];
    return bind_symbols(gpu, image, slot->module, program);
}

bool program_load(struct gpu *gpu, struct dataset *dataset, const struct plan *plan, struct program *program)
{
    *program = (struct program){.plan = plan,
                                .dataset = dataset,
                                .functions = arena_new(&gpu->arena, plan->step_count, sizeof(void *))};
    for (size_t i = 0; i < plan->step_count; i++)
        if (!plan->steps[i].is_memset && !load_function(gpu, plan, &plan->steps[i], &program->functions[i]))
            return false;
    for (size_t i = 0; i < plan->unit_count; i++)
        if (!bind_variables(gpu, plan->images[i], program))
            return false;
    return true;
}

void program_note_resources(struct gpu *gpu, const struct program *program)
{
    struct result *result = &gpu->result;
    const struct launch *main_launch = plan_main_launch(program->plan);
    for (size_t i = 0; i < program->plan->step_count; i++) {
        const struct step *step = &program->plan->steps[i];
        if (step->is_memset)
            continue;
        const struct kernel *kernel = step_kernel(program->plan, step);
        CUfunction function = program->functions[i];
        uint32_t registers = kernel->registers
                                 ? kernel->registers
                                 : (uint32_t)function_attribute(function, CU_FUNC_ATTRIBUTE_NUM_REGS);
        result->registers = MAX(result->registers, registers);
        result->static_shared_bytes = MAX(result->static_shared_bytes, kernel->static_shared_bytes);
        result->local_bytes = MAX(result->local_bytes, kernel->local_bytes);
        int blocks = 0, threads = (int)dimensions_volume(step->launch.block);
        if (&step->launch == main_launch &&
            driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &blocks, function, threads, (size_t)step->launch.shared_bytes) == CUDA_SUCCESS) {
            int warps = (threads + 31) / 32;
            result->occupancy = 32.0 * warps * blocks / (double)gpu->target.max_sm_threads;
        }
    }
}
