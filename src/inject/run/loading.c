#include "inject/run/loading.h"

#include <pthread.h>
#include <string.h>

/* Copies are never unloaded, as a graph may still use one. */
enum { COPY_LIMIT = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;

static bool is_for_this_machine(const struct replacement *stored, CUdevice device)
{
    static const char prefix[] = "libcuda.so.";
    char name[128] = "";
    int version = 0;
    const char *file = relay_file_name(), *release = text_starts(file, prefix) ? file + strlen(prefix) : "";
    const bool release_is_known = strspn(release, "0123456789") > 2; /* under WSL, the file's name lacks it */
    relay.device_name(name, sizeof name - 1, device);
    relay.driver_version(&version);
    return text_equal(name, stored->gpu) && version == stored->cuda_version &&
           (!release_is_known || text_equal(release, stored->driver));
}

static bool fill_table(const struct stocked *stocked, const struct original *original, char *code)
{
    const struct texts *variables = &stocked->conditions.variables;
    CUfunction function = original->handle;
    CUmodule module = NULL;
    if (variables->count && ((!original->context_id && relay.kernel_function(&function, original->handle)) ||
                             relay.function_module(&module, function)))
        return false;
    for (size_t i = 0; i < variables->count; i++) {
        CUdeviceptr address = 0;
        if (relay.find_variable(&address, &(size_t){0}, module, variables->items[i]))
            return false;
        memcpy(code + stocked->stored.table_offset + i * sizeof address, &address, sizeof address);
    }
    return true;
}

static bool configure(CUfunction function, int carveout, CUdevice device)
{
    int limit = 0, fixed = 0;
    return !relay.device_attribute(&limit, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device) &&
           !relay.function_attribute(&fixed, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function) &&
           !relay.set_function_attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         limit - fixed) &&
           (carveout < 0 || !relay.set_function_attribute(
                                function, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, carveout));
}

static bool find_offsets(CUfunction function, const struct conditions *conditions, size_t *offsets)
{
    for (size_t i = 0, size = 0; i < conditions->count; i++)
        if (relay.function_parameter(function, conditions->items[i].argument, &offsets[i], &size) ||
            (size_t)conditions->items[i].offset + conditions->items[i].bytes > size)
            return false;
    return true;
}

static CUfunction load(const struct stocked *stocked, const struct original *original, size_t *offsets)
{
    const struct replacement *stored = &stocked->stored;
    CUdevice device = 0;
    CUmodule module = NULL;
    CUfunction function = NULL;
    if (relay.context_device(&device) || !is_for_this_machine(stored, device))
        return NULL;
    char *code = arena_copy(&arena, stored->code, stored->code_size); /* the driver may read it later */
    /* In the relaxed mode, loading cannot spoil a graph that the program is recording. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    relay.exchange_recording_mode(&mode);
    const bool ok = fill_table(stocked, original, code) && !relay.load_module(&module, code) &&
                    !relay.module_function(&function, module, stored->symbol) &&
                    configure(function, stocked->conditions.carveout, device) &&
                    find_offsets(function, &stocked->conditions, offsets);
    relay.exchange_recording_mode(&mode);
    return ok ? function : NULL;
}

/* Null if there is none yet. `count` gets the number of the others. */
static const struct loaded *find_copy(const struct stocked *stocked, const struct original *owner,
                                      uint64_t context_id, size_t *count)
{
    const struct loaded *loaded = stocked->loaded;
    for (*count = 0; loaded && (loaded->context_id != context_id || loaded->owner != owner); ++*count)
        loaded = loaded->next;
    return loaded;
}

const struct loaded *loaded_find(struct stocked *stocked, const struct original *original,
                                 uint64_t context_id)
{
    const struct original *owner = stocked->conditions.variables.count ? original : NULL;
    size_t count = 0;
    const struct loaded *loaded = find_copy(stocked, owner, context_id, &count);
    if (!loaded && count < COPY_LIMIT) {
        pthread_mutex_lock(&lock);
        loaded = find_copy(stocked, owner, context_id, &count);
        if (!loaded) {
            size_t *offsets = arena_new(&arena, stocked->conditions.count, sizeof *offsets);
            const struct loaded copy = {load(stocked, original, offsets), offsets, context_id, owner,
                                        stocked->loaded};
            stocked->loaded = (struct loaded *)arena_copy(&arena, &copy, sizeof copy);
            loaded = stocked->loaded;
        }
        pthread_mutex_unlock(&lock);
    }
    return loaded && loaded->function ? loaded : NULL;
}
