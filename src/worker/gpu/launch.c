#include "worker/gpu/launch.h"

#include <string.h>

enum {
    DEFAULT_SHARED_BYTES = 48 << 10,
    PORTABLE_CLUSTER_BLOCKS = 8,
    KEPT_REQUESTS = 16,
    ARGUMENT_SLOTS = 256
};

static bool load_module(struct gpu *gpu, const struct image *image, CUmodule *module)
{
    struct module_slot *slot = gpu->modules;
    for (struct module_slot *other = gpu->modules; other < gpu->modules + MODULE_SLOTS; other++) {
        if (other->module && key_equal(other->code_key, image->code_key)) {
            other->last_request = gpu->request;
            *module = other->module;
            return true;
        }
        slot = slot->module ? other : slot;
    }
    if (slot->module)
        return error_set(&gpu->err, ERROR_INPUT, "more than %d separate compilations are needed at once",
                         MODULE_SLOTS);
    gpu->beat(gpu, false);
    if (!gpu_check(gpu, driver.cuModuleLoadData(module, image->code), "loading the code"))
        return false;
    *slot = (struct module_slot){image->code_key, *module, gpu->request};
    return true;
}

void modules_trim(struct gpu *gpu)
{
    size_t loaded = 0;
    for (size_t i = 0; i < MODULE_SLOTS; i++)
        loaded += gpu->modules[i].module != NULL;
    uint64_t kept = loaded > MODULE_SLOTS / 4 ? 1 : KEPT_REQUESTS;
    for (struct module_slot *slot = gpu->modules; slot < gpu->modules + MODULE_SLOTS; slot++) {
        if (slot->module && gpu->request - slot->last_request >= kept) {
            driver.cuModuleUnload(slot->module);
            slot->module = NULL;
        }
    }
}

static int function_attribute(CUfunction function, CUfunction_attribute attribute)
{
    int value = 0;
    driver.cuFuncGetAttribute(&value, attribute, function);
    return value;
}

static int64_t volume(const int64_t sizes[3])
{
    return sizes[0] * sizes[1] * sizes[2];
}

static bool load_function(struct gpu *gpu, const struct plan *plan, const struct step *step,
                          CUfunction *function)
{
    CUmodule module = NULL;
    if (!load_module(gpu, plan->images[step->unit], &module) ||
        !gpu_check(gpu, driver.cuModuleGetFunction(function, module, step_kernel(plan, step)->symbol),
                   "loading the kernel"))
        return false;
    int fixed =
        step->launch.shared_bytes ? function_attribute(*function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) : 0;
    if (fixed + step->launch.shared_bytes > DEFAULT_SHARED_BYTES &&
        !gpu_check(gpu,
                   driver.cuFuncSetAttribute(*function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             (int)gpu->target.max_shared - fixed),
                   "raising the shared memory limit"))
        return false;
    return volume(step->launch.cluster) <= PORTABLE_CLUSTER_BLOCKS ||
           gpu_check(
               gpu,
               driver.cuFuncSetAttribute(*function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
               "allowing a large cluster");
}

static bool bind_symbols(struct gpu *gpu, const struct image *image, struct program *program)
{
    const struct workload *workload = program->dataset->workload;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        if (buffer->symbol < 0 || (size_t)buffer->symbol >= image->symbols.count ||
            !image->symbols.items[buffer->symbol])
            continue;
        CUmodule module = NULL;
        struct binding *binding = ARENA_PUSH(&gpu->arena, program->bindings, program->binding_count);
        binding->buffer = i;
        if (!load_module(gpu, image, &module) ||
            !gpu_check(gpu,
                       driver.cuModuleGetGlobal(&binding->address, &binding->bytes, module,
                                                image->symbols.items[buffer->symbol]),
                       "finding a symbol"))
            return false;
        uint64_t count = buffer->role == ROLE_SCRATCH ? program->plan->scratch_counts[i] : buffer->count;
        if (count > binding->bytes / type_bytes(buffer->type))
            return error_set(&gpu->err, ERROR_INPUT,
                             "the symbol %s is %zu bytes in the source, and its data is %llu", buffer->name,
                             binding->bytes, layout_of(buffer, count).plane_bytes);
    }
    return true;
}

bool program_load(struct gpu *gpu, const struct dataset *dataset, const struct plan *plan,
                  struct program *program)
{
    *program =
        (struct program){plan, dataset, arena_new(&gpu->arena, plan->step_count, sizeof(void *)), NULL, 0};
    for (size_t i = 0; i < plan->step_count; i++)
        if (!plan->steps[i].is_memset && !load_function(gpu, plan, &plan->steps[i], &program->functions[i]))
            return false;
    for (size_t i = 0; i < plan->unit_count; i++)
        if (!bind_symbols(gpu, plan->images[i], program))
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
        int blocks = 0, threads = (int)volume(step->launch.block);
        if (&step->launch == main_launch &&
            driver.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                &blocks, function, threads, (size_t)step->launch.shared_bytes) == CUDA_SUCCESS) {
            int warps = (threads + 31) / 32;
            result->occupancy = 32.0 * warps * blocks / (double)gpu->target.max_sm_threads;
        }
    }
}

bool program_queue_symbols(struct gpu *gpu, const struct program *program)
{
    for (const struct binding *at = program->bindings; at && at < program->bindings + program->binding_count;
         at++) {
        const struct array *array = dataset_array(gpu, program->dataset, at->buffer);
        uint64_t given = array->layout.plane_bytes;
        if (!gpu_queue_copy(gpu, at->address, array_plane(array, 0), given) ||
            (given < at->bytes &&
             !gpu_check(gpu, driver.cuMemsetD8Async(at->address + given, 0, at->bytes - given, gpu->stream),
                        "a memset")))
            return false;
    }
    return true;
}

bool program_queue_start(struct gpu *gpu, const struct program *program, enum restoring restoring)
{
    return dataset_fit_scratch(gpu, program->dataset, program->plan) &&
           dataset_queue_restore(gpu, program->dataset, restoring) && program_queue_symbols(gpu, program);
}

bool program_queue_collect(struct gpu *gpu, const struct program *program)
{
    for (const struct binding *at = program->bindings; at && at < program->bindings + program->binding_count;
         at++) {
        const struct array *array = dataset_array(gpu, program->dataset, at->buffer);
        if (!gpu_queue_copy(gpu, array_plane(array, 0), at->address, array->layout.plane_bytes))
            return false;
    }
    return true;
}

/* With the driver's own memset where it can, as that is what the user's program would call. */
static bool queue_memset(struct gpu *gpu, const struct dataset *dataset, const struct step *step)
{
    const struct array *array = dataset_array(gpu, dataset, step->buffer);
    enum scalar scalar = dataset->workload->buffers[step->buffer].type.scalar;
    uint64_t mask = UINT64_MAX >> (64 - 8 * scalar_bytes(scalar)), bytes = array->layout.plane_bytes;
    bool bytewise = (step->pattern & mask) == ((step->pattern & 0xFF) * (UINT64_MAX / 0xFF) & mask);
    if (!bytewise && scalar_bytes(scalar) != 4)
        return array_queue_fill(
            gpu, array,
            (struct fill_args){.bits = step->pattern, .span = 1, .encoding = scalar_encoding(scalar)});
    for (uint64_t plane = 0; bytes && plane < array->layout.planes; plane++) {
        CUdeviceptr address = array_plane(array, plane);
        CUresult status =
            bytewise ? driver.cuMemsetD8Async(address, (unsigned char)step->pattern, bytes, gpu->stream)
                     : driver.cuMemsetD32Async(address, (unsigned)step->pattern, bytes / 4, gpu->stream);
        if (!gpu_check(gpu, status, "a memset"))
            return false;
    }
    return true;
}

static CUresult queue_launch(struct gpu *gpu, CUfunction function, const struct launch *launch,
                             void **arguments)
{
    CUlaunchAttribute attributes[2];
    CUlaunchConfig config = {
        (unsigned)launch->grid[0],
        (unsigned)launch->grid[1],
        (unsigned)launch->grid[2],
        (unsigned)launch->block[0],
        (unsigned)launch->block[1],
        (unsigned)launch->block[2],
        (unsigned)launch->shared_bytes,
        gpu->stream,
        attributes,
        0,
    };
    if (volume(launch->cluster) > 1)
        attributes[config.numAttrs++] = (CUlaunchAttribute){
            .id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            .value.clusterDim = {(unsigned)launch->cluster[0], (unsigned)launch->cluster[1],
                                 (unsigned)launch->cluster[2]},
        };
    if (launch->cooperative)
        attributes[config.numAttrs++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    if (config.numAttrs)
        return driver.cuLaunchKernelEx(&config, function, arguments, NULL);
    return driver.cuLaunchKernel(function, config.gridDimX, config.gridDimY, config.gridDimZ,
                                 config.blockDimX, config.blockDimY, config.blockDimZ, config.sharedMemBytes,
                                 gpu->stream, arguments, NULL);
}

static bool queue_kernel(struct gpu *gpu, const struct dataset *dataset, const struct step *step,
                         CUfunction function)
{
    void *arguments[ARGUMENT_SLOTS];
    for (size_t i = 0; i < step->argument_count; i++) {
        const struct argument *argument = &step->arguments[i];
        arguments[i] = (char *)argument->bytes;
        dataset_bind_argument(gpu, dataset, argument);
    }
    CUresult status = queue_launch(gpu, function, &step->launch, arguments);
    return status == CUDA_SUCCESS ||
           gpu_check(gpu, status,
                     arena_printf(&gpu->arena, "the launch%s%s", step->name[0] ? " of " : "", step->name));
}

bool program_queue_steps(struct gpu *gpu, const struct program *program)
{
    for (size_t i = 0; i < program->plan->step_count; i++) {
        const struct step *step = &program->plan->steps[i];
        if (!(step->is_memset ? queue_memset(gpu, program->dataset, step)
                              : queue_kernel(gpu, program->dataset, step, program->functions[i])))
            return false;
    }
    gpu->last_launched = program;
    return true;
}
