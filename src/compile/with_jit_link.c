#include "base/file.h"
#include "compile/backend.h"
#include "cuda/locate.h"
#include "cuda/nvrtc.h"
#include "source/ptx.h"

#include <string.h>

static struct jit_link jit_link;

static void append_log(struct buf *log, void *link, int (*measure)(void *, size_t *),
                       int (*copy)(void *, char *))
{
    size_t size = 0;
    if (!link || measure(link, &size) != 0 || !size)
        return;
    copy(link, buf_extend(log, size));
    buf_truncate(log, strlen(log->data));
}

/* Its own cache would hide ptxas's report. Before 12.5 it has none, and refuses the option. */
static bool create_link(const struct compiling *compiling, struct texts more, void **link)
{
    struct texts options = {0};
    texts_add(&options, compiling->arena, compiling_arch_option(compiling, false));
    for (size_t i = 0; i < more.count; i++)
        texts_add(&options, compiling->arena, more.items[i]);
    texts_add(&options, compiling->arena, "-no-cache");
    if (jit_link.create(link, (uint32_t)options.count, options.items) == 0)
        return true;
    if (*link)
        jit_link.destroy(link);
    *link = NULL;
    return jit_link.create(link, (uint32_t)options.count - 1, options.items) == 0;
}

struct input {
    int kind;
    const void *bytes;
    size_t size;
    const char *name;
};

static bool make_cubin(struct compiling *compiling, void *link, const struct input *inputs, size_t count)
{
    struct image *image = compiling->image;
    for (const struct input *input = inputs; input < inputs + count; input++)
        if (jit_link.add_data(link, input->kind, input->bytes, input->size, input->name) != 0)
            return false;
    if (jit_link.complete(link) != 0 || jit_link.cubin_size(link, &image->code_size) != 0)
        return false;
    char *code = arena_new(compiling->arena, image->code_size, 1);
    image->code = code;
    return jit_link.cubin(link, code) == 0;
}

static bool link_inputs(struct compiling *compiling, struct texts options, const struct input *inputs,
                        size_t count, struct error *err)
{
    const struct toolchain *toolchain = compiling->toolchain;
    struct image *image = compiling->image;
    struct buf log = {0};
    void *link = NULL;
    if (!jit_link.info_log && !jit_link_open(&jit_link, toolchain->nvrtc, toolchain->major, err))
        return false;
    image->built = create_link(compiling, options, &link) && make_cubin(compiling, link, inputs, count);
    buf_puts(&log, image->log);
    append_log(&log, link, jit_link.error_log_size, jit_link.error_log);
    append_log(&log, link, jit_link.info_log_size, jit_link.info_log);
    image->log = buf_finish(&log, compiling->arena);
    if (link)
        jit_link.destroy(&link);
    return true;
}

bool compile_ptx(struct compiling *compiling, struct error *err)
{
    struct image *image = compiling->image;
    struct buf text = {0};
    struct texts options = {0};
    unit_render(compiling->unit, &text);
    image->ptx = buf_finish(&text, compiling->arena);
    compiling->symbols = compiling->unit->kernels;
    image->built = compiling->unit->ptx_only;
    texts_add(&options, compiling->arena, "-Xptxas=-v");
    for (size_t i = 0; i < compiling->unit->options.count; i++)
        texts_add(&options, compiling->arena, compiling->unit->options.items[i]);
    const struct input ptx = {JIT_LINK_INPUT_PTX, image->ptx, strlen(image->ptx) + 1, "kernel.ptx"};
    return image->built || link_inputs(compiling, options, &ptx, 1, err);
}

static bool map_device_runtime(const struct compiling *compiling, struct mapping *library, struct error *err)
{
    const char *nvrtc = compiling->toolchain->nvrtc;
    if (file_map(device_runtime_path(compiling->arena, nvrtc), library, err))
        return true;
    error_write(err, ERROR_MACHINE, "%s calls the device runtime, and there is no libcudadevrt.a beside %s",
                compiling->unit->source->name, nvrtc);
    return error_hint(err, "it comes with the CUDA toolkit, and is cuda-cudart-static on conda-forge");
}

bool link_relocatable(struct compiling *compiling, struct error *err)
{
    const struct image *image = compiling->image;
    struct mapping runtime = {0};
    if (ptx_calls_device_runtime(image->ptx) && !map_device_runtime(compiling, &runtime, err))
        return false;
    const struct input inputs[] = {{JIT_LINK_INPUT_CUBIN, image->code, image->code_size, "kernel.cubin"},
                                   {JIT_LINK_INPUT_LIBRARY, runtime.bytes, runtime.size, "libcudadevrt.a"}};
    bool ok = link_inputs(compiling, (struct texts){0}, inputs, runtime.size ? 2 : 1, err);
    file_unmap(&runtime);
    return ok;
}
