#include "inject/library/steps.h"

#include "base/clock.h"
#include "inject/library/activity.h"
#include "inject/library/faults.h"
#include "inject/library/log.h"
#include "inject/library/modules.h"
#include "inject/library/saving.h"
#include "inject/library/tensor_maps.h"
#include "inject/library/textures.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    POLL_US = 100,
    CLOCK_MARGIN_US = 500,
    EARLIER_WORK_TIMEOUTS = 6,
    CARVEOUT_ATTRIBUTE = 14 /* from CUDA 12.5 */
};

static const char *packed_parameters(void **extra)
{
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2)
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            return extra[1];
    return NULL;
}

/* False past the last one. The runtime passes a CUkernel where the driver's own users pass a CUfunction. */
static bool find_parameter(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    return inspector.function_parameter(function, index, offset, size) == CUDA_SUCCESS ||
           inspector.kernel_parameter(function, index, offset, size) == CUDA_SUCCESS;
}

void step_keep_parameters(struct step_launch *launch, void **parameters, void **extra, struct arena *arena)
{
    const char *packed = packed_parameters(extra);
    size_t offset = 0, size = 0;
    launch->parameters = NULL;
    launch->parameter_count = 0;
    for (size_t i = 0; (parameters || packed) && find_parameter(launch->function, i, &offset, &size); i++)
        *ARENA_PUSH(arena, launch->parameters, launch->parameter_count) =
            (struct parameter){arena_copy(arena, parameters ? parameters[i] : packed + offset, size), size};
}

void step_take_attribute(struct step_launch *launch, CUlaunchAttributeID id,
                         const CUlaunchAttributeValue *value)
{
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION && value->clusterDim.x)
        memcpy(launch->cluster, &value->clusterDim, sizeof launch->cluster);
    if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        launch->cooperative = value->cooperative;
    if ((int)id == CARVEOUT_ATTRIBUTE)
        memcpy(&launch->carveout, value, sizeof launch->carveout);
}

static CUfunction loaded_function(CUfunction launched, CUmodule *owner)
{
    CUfunction loaded = launched;
    if (inspector.function_module(owner, launched) != CUDA_SUCCESS &&
        inspector.kernel_function(&loaded, launched) == CUDA_SUCCESS)
        inspector.function_module(owner, loaded);
    return loaded;
}

static void log_launch(size_t job, const struct step_launch *launch, CUfunction loaded,
                       const struct module *module)
{
    int carveout = launch->carveout;
    size_t heap = 0, stack = 0;
    if (carveout == NO_CARVEOUT)
        inspector.function_attribute(&carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, loaded);
    inspector.limit(&heap, CU_LIMIT_MALLOC_HEAP_SIZE);
    inspector.limit(&stack, CU_LIMIT_STACK_SIZE);
    log_record("step=%zu %u %u %u %u %u %u %u %u %u %u %d %d %zu %zu %s %s", job, launch->grid[0],
               launch->grid[1], launch->grid[2], launch->block[0], launch->block[1], launch->block[2],
               launch->shared_bytes, launch->cluster[0], launch->cluster[1], launch->cluster[2],
               launch->cooperative, carveout + 1, heap, stack, module ? module->name : "-", launch->symbol);
}

static bool add_variables(struct regions *regions, const struct cubin *cubin, CUmodule owner,
                          struct error *err)
{
    for (size_t i = 0; i < cubin->variable_count; i++) {
        const char *symbol = cubin->variables[i].symbol;
        CUdeviceptr address = 0;
        size_t bytes = 0;
        if (inspector.find_variable(&address, &bytes, owner, symbol) == CUDA_SUCCESS && bytes &&
            !regions_add(regions, (struct region){.span = {address, bytes, MEMORY_VARIABLE}}, symbol, err))
            return false;
    }
    return true;
}

/* A pointer in a packed struct may be at any multiple of four bytes. */
static bool add_parameters(struct regions *regions, const struct step_launch *launch, struct error *err)
{
    uint64_t *words = NULL;
    size_t count = 0;
    for (size_t i = 0; i < launch->parameter_count; i++) {
        const struct parameter *parameter = &launch->parameters[i];
        struct buf hex = {0};
        buf_add_hex(&hex, parameter->bytes, parameter->size);
        log_record("parameter=%zu %s", regions->job, buf_text(&hex));
        buf_free(&hex);
        tensor_maps_log(regions->job, parameter->bytes, parameter->size);
        for (size_t at = 0; at + sizeof *words <= parameter->size; at += 4) {
            uint64_t *word = ARENA_PUSH(&regions->arena, words, count);
            memcpy(word, (const char *)parameter->bytes + at, sizeof *word);
            if (at % sizeof *word == 0 && !textures_add(regions, *word, err))
                return false;
        }
    }
    return !count || regions_add_pointers(regions, words, count, err);
}

static bool wait_for(CUstream stream, bool for_the_launch, struct error *err)
{
    uint64_t limit_ns = jobs_settings()->timeout_ns * (for_the_launch ? 1 : EARLIER_WORK_TIMEOUTS),
             start = clock_ns();
    CUresult status = CUDA_SUCCESS;
    while ((status = inspector.query(stream)) == CUDA_ERROR_NOT_READY) {
        if (clock_ns() - start > limit_ns)
            return error_set(
                err, ERROR_ANSWER,
                "%s had not ended after %s. A kernel that waits for the host or for a later launch "
                "cannot be captured; if it is only slow, raise --timeout",
                for_the_launch ? "it" : "the work before it", format_duration((double)limit_ns).text);
        usleep(POLL_US);
    }
    if (status == CUDA_SUCCESS)
        return true;
    if (!fault_text((int)status))
        return error_set(err, ERROR_MACHINE, "waiting for it gave CUDA error %d", (int)status);
    return error_set(err, ERROR_ANSWER, "%s %s in the program", for_the_launch ? "it" : "an earlier kernel",
                     fault_text((int)status));
}

bool step_save(struct job *job, const struct step_launch *launch, CUstream stream, struct error *err)
{
    CUmodule owner = NULL;
    CUfunction loaded = loaded_function(launch->function, &owner);
    int registers = 0;
    inspector.function_attribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, loaded);
    const struct module *module = modules_find(launch->function, owner, launch->symbol, (uint32_t)registers);
    log_launch(job->regions.job, launch, loaded, module);
    if (!module)
        return error_set(err, ERROR_MACHINE,
                         "its machine code was not seen, or could not be written to disk");
    if (!wait_for(stream, false, err) || !add_variables(&job->regions, &module->cubin, owner, err) ||
        !add_parameters(&job->regions, launch, err) || !save_before(&job->regions, stream, err))
        return false;
    /* Its activity record is the first after this time. The pauses allow for the GPU's clock being a little
     * out. */
    usleep(CLOCK_MARGIN_US);
    log_record("launched=%zu %" PRIu64, job->regions.job, activity_open_window(job->regions.job));
    usleep(CLOCK_MARGIN_US);
    return true;
}

bool step_finish(struct choice choice, CUstream stream, struct error *err)
{
    bool ok = wait_for(stream, true, err);
    usleep(CLOCK_MARGIN_US);
    activity_close_window(choice.job->regions.job);
    return ok && (!choice.is_last || save_after(&choice.job->regions, stream, err));
}
