#include "cuda/device.h"

#include "base/file.h"
#include "cuda/driver.h"

static const struct {
    CUdevice_attribute attribute;
    size_t offset;
} attributes[] = {
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, offsetof(struct target, sms)},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, offsetof(struct target, max_threads)},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, offsetof(struct target, max_shared)},
    {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, offsetof(struct target, l2_bytes)},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, offsetof(struct target, max_block[0])},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, offsetof(struct target, max_block[1])},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, offsetof(struct target, max_block[2])},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, offsetof(struct target, max_grid[0])},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, offsetof(struct target, max_grid[1])},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, offsetof(struct target, max_grid[2])},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, offsetof(struct target, max_registers)},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_threads)},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_blocks)},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_registers)},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, offsetof(struct target, max_sm_shared)},
    {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, offsetof(struct target, ecc)},
    {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, offsetof(struct target, watchdog)},
    {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, offsetof(struct target, clock_khz)},
    {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, offsetof(struct target, memory_clock_khz)},
    {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, offsetof(struct target, bus_bits)},
};

static int64_t attribute_of(CUdevice device, CUdevice_attribute attribute)
{
    int value = 0;
    driver.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

static void write_uuid(CUdevice device, struct target *target)
{
    CUuuid uuid = {{0}};
    struct buf text = {0};
    driver.cuDeviceGetUuid(&uuid, device);
    buf_puts(&text, "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        buf_printf(&text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
    text_copy(target->uuid, sizeof target->uuid, text.data);
    buf_free(&text);
}

bool device_describe(int index, struct target *target, struct error *err)
{
    int count = 0, version = 0;
    size_t memory = 0;
    CUdevice device = 0;
    driver.cuDeviceGetCount(&count);
    if (index >= count || driver.cuDeviceGet(&device, index) != CUDA_SUCCESS) {
        error_write(err, ERROR_MACHINE, "no device %d: there %s %d GPU%s, numbered from 0", index,
                    count == 1 ? "is" : "are", count, plural((uint64_t)count));
        return error_hint(err, "gputune devices lists them");
    }
    driver.cuDriverGetVersion(&version);
    driver.cuDeviceTotalMem(&memory, device);
    *target = (struct target){
        .cuda_version = version,
        .memory_bytes = (int64_t)memory,
        .through_windows = file_exists("/dev/dxg"),
        .arch = 10 * attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
    };
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        *(int64_t *)((char *)target + attributes[i].offset) = attribute_of(device, attributes[i].attribute);
    driver.cuDeviceGetName(target->name, sizeof target->name - 1, device);
    write_uuid(device, target);
    struct arena arena = {0};
    text_copy(target->driver, sizeof target->driver, driver_release(&arena));
    arena_free(&arena);
    return true;
}
