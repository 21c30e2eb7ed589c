#include "api/sharing.h"

#include "api/expectations.h"
#include "cuda/gpu_sharing.h"

#include <inttypes.h>
#include <string.h>

static bool wait_for_context(struct error *err)
{
    return driver_require(driver.cuCtxSynchronize(), "wait for the caller's work on the GPU", err);
}

bool sharing_copy(uint64_t to, uint64_t from, uint64_t bytes, bool is_on_host, struct error *err)
{
    if (bytes && is_on_host)
        memcpy((void *)to, (const void *)from, bytes);
    return !bytes || is_on_host ||
           (wait_for_context(err) &&
            driver_require(driver.cuMemcpyAsync(to, from, bytes, NULL), "copy the data", err) &&
            wait_for_context(err));
}

static bool make_memory(const struct sharing *sharing, struct shared_memory *memory, uint64_t bytes,
                        struct error *err)
{
    const bool is_made = sharing->call->is_on_host ? shared_memory_create(memory, bytes, err)
                                                   : gpu_sharing_create(memory, bytes, sharing->device, err);
    return is_made && gpu_sharing_map(memory, true, sharing->device, err);
}

/* The driver would take an unknown address for the host's, and the copy would end the process. */
static bool check_memory(const struct sharing *sharing, const struct buffer *buffer, uint64_t address,
                         uint64_t bytes, struct error *err)
{
    if (sharing->call->is_on_host || !bytes)
        return true;
    const uint64_t ends[] = {address, address + bytes - 1};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (driver.cuPointerGetAttribute(&(unsigned){0}, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, ends[i]) !=
            CUDA_SUCCESS)
            return error_set(err, ERROR_INPUT,
                             "%s does not point to %" PRIu64 " bytes that CUDA has allocated", buffer->name,
                             bytes);
    return true;
}

static bool copy_planes(struct sharing *sharing, const struct buffer *buffer, uint64_t address, uint64_t to,
                        struct error *err)
{
    const bool is_on_host = sharing->call->is_on_host;
    const uint64_t planes = MAX(buffer->planes, 1), plane_bytes = buffer_bytes(buffer) / planes;
    uint64_t *table = buffer->planes ? arena_new(&sharing->arena, planes, sizeof *table) : &address;
    if (buffer->planes && !(check_memory(sharing, buffer, address, planes * sizeof *table, err) &&
                            sharing_copy((uint64_t)table, address, planes * sizeof *table, is_on_host, err)))
        return false;
    for (uint64_t plane = 0; plane < planes; plane++)
        if (!check_memory(sharing, buffer, table[plane], plane_bytes, err) ||
            !sharing_copy(to + plane * plane_bytes, table[plane], plane_bytes, is_on_host, err))
            return false;
    return true;
}

static bool copy_inputs(struct sharing *sharing, const struct workload *workload, struct error *err)
{
    struct shared_memory *memory = &sharing->caller.live_data;
    if (!make_memory(sharing, memory, workload_live_offset(workload, workload->buffer_count), err))
        return false;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer *buffer = &workload->buffers[i];
        const uint64_t address = call_address(sharing->interface, sharing->call, i);
        if (address % scalar_bytes(buffer->type.scalar))
            return error_set(err, ERROR_INPUT,
                             "%s is at an address that is no multiple of its elements' size", buffer->name);
        if (buffer->is_live &&
            !copy_planes(sharing, buffer, address, memory->address + workload_live_offset(workload, i), err))
            return false;
    }
    return true;
}

static bool call_reference(void *self, size_t size, struct arena *arena, struct result *failure,
                           struct error *err)
{
    const struct sharing *sharing = self;
    gputune_error error = {.message = "it gave no reason"};
    (void)size;
    const int refused = sharing->reference(sharing->user, sharing->arguments, &error);
    if (refused)
        result_write_failure(failure, arena, OUTCOME_LAUNCH_FAILED, "%s", error.message);
    if (refused == GPUTUNE_INTERRUPTED)
        return error_set(err, ERROR_INTERRUPTED, "interrupted");
    return sharing->call->is_on_host ||
           driver_require(driver.cuCtxSynchronize(), "run the reference function", err);
}

/* The caller's own arguments, with each buffer's address changed to that of its copy. */
static bool make_arguments(struct sharing *sharing, const struct workload *workload, struct error *err)
{
    const struct interface *interface = sharing->interface;
    const size_t count = interface->spec->argument_count;
    const struct expectation *expectations =
        expectations_build(interface, sharing->call->problem, &sharing->arena, err);
    if (!expectations)
        return false;
    sharing->arguments = arena_copy(&sharing->arena, sharing->call->arguments, count * sizeof(void *));
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const struct buffer_origin origin = interface->origins[i];
        const uint64_t copy = sharing->caller.reference_data.address + workload_reference_offset(workload, i);
        if (origin.slot == NONE)
            continue;
        void **argument = &sharing->arguments[origin.slot];
        *argument =
            arena_copy(&sharing->arena, *argument, MAX(expectations[origin.slot].value.size, sizeof copy));
        memcpy((char *)*argument + origin.offset,
               &(uint64_t){workload->buffers[i].role == ROLE_SCRATCH ? 0 : copy}, sizeof copy);
    }
    return true;
}

bool sharing_open(struct sharing *sharing, const struct workload *workload, struct error *err)
{
    if (!(sharing->call->is_on_host || wait_for_context(err)) || !copy_inputs(sharing, workload, err))
        return false;
    if (!sharing->reference)
        return true;
    sharing->caller.reference = (struct reference_function){call_reference, sharing};
    return make_memory(sharing, &sharing->caller.reference_data,
                       workload_reference_offset(workload, workload->buffer_count), err) &&
           make_arguments(sharing, workload, err);
}

void sharing_close(struct sharing *sharing)
{
    gpu_sharing_close(&sharing->caller.live_data);
    gpu_sharing_close(&sharing->caller.reference_data);
    arena_free(&sharing->arena);
}
