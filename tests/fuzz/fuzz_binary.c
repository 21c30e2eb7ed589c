/* Fat binaries and cubins, and the ELF files and archives that hold them. */
#include "fuzz.h"
#include "jit/compatibility.h"
#include "jit/print.h"
#include "source/cubin.h"

static void unpack_small(void *context, const struct container *container)
{
    for (size_t i = 0; i < container->count; i++) {
        struct buf code = {0};
        if (container->code[i].full_size < 1 << 20)
            code_unpack(&container->code[i], &code, context);
        buf_free(&code);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct binary_report report;
    struct error err;
    const struct mapping file = {data, size};
    if (binary_judge(file, (struct audience){(const int32_t[]){75, 90}, 2, 12040}, &arena, &report, &err)) {
        report.path = "file";
        json_decref(binaries_json(&report, 1, false));
        fatbin_scan(file, (struct visitor){unpack_small, &err}, &err);
    }
    struct cubin cubin;
    if (cubin_open(&cubin, file, &arena, &err))
        for (size_t i = 0; i < cubin.kernels.count; i++)
            cubin_read_kernel(&cubin, cubin.kernels.items[i], &arena, &(struct kernel){0});
    arena_free(&arena);
    return 0;
}
